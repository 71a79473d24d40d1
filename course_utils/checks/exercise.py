"""An exercise, and the verdict on one attempt at it."""

import inspect
import linecache
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from traceback import walk_tb
from typing import Any, Literal

from course_utils.checks.crashes import advice_on


class Mistake(Exception):
    """Raised by a check: what is probably wrong, and the numbers that show it."""

    def __init__(self, diagnosis: str, evidence: str = "") -> None:
        super().__init__(diagnosis, evidence)
        self.diagnosis, self.evidence = diagnosis, evidence

    def __str__(self) -> str:
        return f"{self.diagnosis}\n{self.evidence}".strip()

    def _render_traceback_(self) -> list[str]:  # IPython's hook: an assignment's check needs no traceback
        return [f"\x1b[31m✗ Not right yet.\x1b[0m {self}"]


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "unattempted", "wrong"]
    diagnosis: str = ""
    evidence: str = ""


@dataclass(frozen=True)
class Exercise:
    answer: Callable[..., Any]  # the function or class that the course itself uses
    verify: Callable[[Any], None]  # tries an attempt out, and raises Mistake
    hints: Mapping[str, str]  # what confuses the student: the help for it

    @property
    def name(self) -> str:
        return self.answer.__name__

    @property
    def answer_source(self) -> str:
        return inspect.getsource(self.answer)

    def judge(self, attempt: Callable[..., Any]) -> Verdict:
        try:
            with warnings.catch_warnings(action="ignore"):  # the verdict names the mistake behind one
                self.verify(attempt)
        except Mistake as mistake:
            return Verdict("wrong", mistake.diagnosis, mistake.evidence)
        except Exception as error:
            return self._explain_crash(attempt, error)
        return Verdict("passed")

    def _explain_crash(self, attempt: Callable[..., Any], error: Exception) -> Verdict:
        frames = list(walk_tb(error.__traceback__))
        own_frames = [entry for entry in frames if entry[0].f_globals.get("__name__") == attempt.__module__]
        described = f"{type(error).__name__}: {error}"
        if not own_frames:
            return Verdict(
                "wrong",
                "The check could not call your code, or use its result. "
                "Keep the names and the arguments that the exercise gives.",
                described,
            )
        frame, line_number = own_frames[-1]
        # PyTorch raises NotImplementedError too, for a module with no `forward`.
        if isinstance(error, NotImplementedError) and own_frames[-1] == frames[-1]:
            blank = frame.f_code.co_name
            begun = inspect.isclass(attempt) and blank != "__init__"
            return Verdict("unattempted", evidence=f"It is still there in `{blank}`." if begun else "")
        line = linecache.getline(frame.f_code.co_filename, line_number).strip()
        crash, place = f"Your code raised {described}", f"Line {line_number}: {line}"
        if advice := advice_on(error, line):
            return Verdict("wrong", advice, f"{crash}\n{place}")
        return Verdict("wrong", crash, place)
