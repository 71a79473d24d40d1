"""A check calls a student's code many times, so a `print` in it would bury the verdict."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO


class FirstLines(StringIO):
    """Passes the first lines on as they come, and only counts the rest."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.screen, self.limit, self.lines = sys.stdout, limit, 0

    def write(self, text: str) -> int:
        if self.lines < self.limit:
            self.screen.write(text)
        self.lines += text.count("\n")
        return len(text)


@contextmanager
def first_lines(limit: int) -> Iterator[FirstLines]:
    with redirect_stdout(FirstLines(limit)) as printed:
        yield printed
    if printed.lines > limit > 0:
        print(f"… {printed.lines:,} lines in all")
