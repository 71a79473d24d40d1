"""What a check says: a coloured box in a notebook, plain text elsewhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

from IPython.display import display

# The box keeps the page's own text colour, so it reads in light and dark themes.
MARKS = {"passed": ("✓", "#009E73"), "unattempted": ("○", "#0072B2"), "wrong": ("✗", "#D55E00")}


@dataclass(frozen=True, repr=False)
class Note:
    status: str
    headline: str
    lines: tuple[str, ...] = ()
    hints: Mapping[str, str] = field(default_factory=dict)

    def show(self) -> None:
        display(self)

    def __repr__(self) -> str:
        return "\n".join([f"{MARKS[self.status][0]} {self.headline}", *filter(None, self.lines)])

    def _repr_html_(self) -> str:
        mark, colour = MARKS[self.status]
        parts = [f"<b>{mark} {_html(self.headline)}</b>"]
        parts += [f"<div>{_html(line)}</div>" for text in self.lines for line in text.splitlines()]
        parts += [
            f"<details><summary>Hint: {_html(confusion)}</summary>{_html(advice)}</details>"
            for confusion, advice in self.hints.items()
        ]
        style = (
            f"border-left: 4px solid {colour}; background: {colour}14; padding: 6px 12px; line-height: 1.7"
        )
        return f'<div style="{style}">{"".join(parts)}</div>'


def _html(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
