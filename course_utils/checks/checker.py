"""`check`, the one name that a student needs for the exercises."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

from IPython.display import Code, display

from course_utils.checks.exercise import Exercise, Verdict
from course_utils.checks.lessons import find_exercise
from course_utils.checks.note import Note
from course_utils.checks.printing import first_lines
from course_utils.errors import CourseError
from course_utils.tracebacks import show_stop_as

Attempt = TypeVar("Attempt", bound=Callable[..., Any])

PROBLEMS = {"unattempted": "is not written yet", "wrong": "is not right yet"}
PRINTED_LINES = 20
STILL_PRINTS = "It still prints. Take the `print` out, as the cells below may call it thousands of times."


class Checker:
    """`check(f)` tests your function, `check.choose(f)` puts it to work, `check.answer("f")` shows ours.

    After `check.fallback = False`, or with COURSE_FALLBACK=off in the environment, an exercise that does
    not pass stops the notebook.
    """

    def __init__(self) -> None:
        self.fallback = os.environ.get("COURSE_FALLBACK") != "off"

    def __call__(self, attempt: Callable[..., Any]) -> None:
        """Tests the function or class against the exercise of the same name."""
        exercise, verdict = self._judge(attempt, PRINTED_LINES)
        name = exercise.name
        if attempt is exercise.answer:
            advice = "Run the cell that defines your own again, then check that."
            Note("unattempted", f"This `{name}` is the course's version.", (advice,)).show()
        elif verdict.status == "passed":
            Note("passed", f"Your `{name}` passes.", (verdict.diagnosis,)).show()
        else:
            advice = verdict.diagnosis or "Replace `raise NotImplementedError` and run the cell again."
            hints = {**exercise.hints, "I want to see the answer": f'Run `check.answer("{name}")`.'}
            headline = f"Your `{name}` {PROBLEMS[verdict.status]}."
            Note(verdict.status, headline, (advice, verdict.evidence), hints).show()

    def choose(self, attempt: Attempt) -> Attempt:
        """Your own function, untouched, if it passes; otherwise the course's. Says which."""
        exercise, verdict = self._judge(attempt, printed_lines=0)
        name = exercise.name
        if verdict.status == "passed" and attempt is not exercise.answer:
            Note("passed", f"Using your `{name}`.", (verdict.diagnosis,)).show()
            return attempt
        reason = f": yours {PROBLEMS[verdict.status]}" if verdict.status in PROBLEMS else ""
        Note("unattempted", f"Using the course's `{name}`{reason}.").show()
        return cast(Attempt, exercise.answer)

    def answer(self, exercise: str | Callable[..., Any]) -> None:
        """Shows the worked answer, which is the very code that the course runs."""
        found = find_exercise(exercise) if isinstance(exercise, str) else _exercise_of(exercise)
        display(Code(found.answer_source, language="python"))

    def _judge(self, attempt: Callable[..., Any], printed_lines: int) -> tuple[Exercise, Verdict]:
        exercise = _exercise_of(attempt)
        try:
            with first_lines(printed_lines) as printed:
                verdict = exercise.judge(attempt)
        except KeyboardInterrupt as stop:
            show_stop_as(stop, f"Stopped while checking {exercise.name}. Does a loop in it never end?")
            raise
        if verdict.status != "passed" and not self.fallback:
            problem = f"Your {exercise.name} {PROBLEMS[verdict.status]}, and the fallback is off."
            raise CourseError("\n".join(filter(None, [problem, verdict.diagnosis, verdict.evidence])))
        if verdict.status == "passed" and printed.lines:
            verdict = replace(verdict, diagnosis=STILL_PRINTS)
        return exercise, verdict


def _exercise_of(attempt: Any) -> Exercise:
    if not (callable(attempt) and hasattr(attempt, "__name__")):
        raise CourseError(
            f"The check got a value of type {type(attempt).__name__}. Pass the function or class itself, "
            "with no brackets or quotes: check(discounted_return)."
        )
    return find_exercise(attempt.__name__)
