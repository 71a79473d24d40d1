"""A line in a notebook that rewrites itself while a loop runs."""

from time import monotonic

from IPython.display import Pretty, display


class StatusLine:
    def __init__(self, text: str, pause_seconds: float) -> None:
        self.handle = display(Pretty(text), display_id=True)  # None outside a notebook
        self.pause_seconds, self.rewritten_at = pause_seconds, monotonic()

    def offer(self, text: str) -> None:
        """Shows the text, unless the line has only just changed."""
        if monotonic() - self.rewritten_at >= self.pause_seconds:
            self.rewrite(text)

    def rewrite(self, text: str) -> None:
        if self.handle:
            self.handle.update(Pretty(text))
        self.rewritten_at = monotonic()

    def erase(self) -> None:
        if self.handle:
            self.handle.update({}, raw=True)
