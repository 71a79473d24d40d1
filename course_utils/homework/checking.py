"""The three calls that an assignment's checks are written in. They load nothing heavier than NumPy."""

from course_utils.checks.compare import expect
from course_utils.checks.exercise import Mistake
from course_utils.checks.note import Note
from course_utils.tracebacks import shorten_tracebacks

__all__ = ["expect", "passed", "require"]

shorten_tracebacks()  # every assignment imports this module before its first answer


def require(condition: object, diagnosis: str, evidence: str = "") -> None:
    """The class summary counts equal diagnoses, so a student's own numbers belong in `evidence`."""
    if not condition:
        raise Mistake(diagnosis, evidence)


def passed() -> None:
    """Ends the visible part of a check."""
    Note("passed", "This check passes.").show()
