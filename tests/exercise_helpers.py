"""What every lesson's check tests share."""

import linecache
import sys
from collections.abc import Callable, Mapping

from course_utils.checks.lessons import find_exercise


def edited_answer(name: str, *edits: str) -> Callable:
    """The worked answer as a student would own it, after the replacements old, new, old, new..."""
    exercise = find_exercise(name)
    source = exercise.answer_source
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source, f"{old!r} is not in the answer to {name}"
        source = source.replace(old, new)
    namespace = vars(sys.modules[exercise.answer.__module__]) | {"__name__": "student"}
    cell = f"cell-{hash(source)}"
    linecache.cache[cell] = (len(source), None, source.splitlines(keepends=True), cell)  # as IPython does
    exec(compile(source, cell, "exec"), namespace)
    return namespace[name]


def assert_check_diagnoses(name: str, *, also_right: list[Callable], wrong: Mapping[str, Callable]) -> None:
    """`wrong` maps a phrase to an attempt. Its diagnosis, and no other attempt's, must hold that phrase."""
    exercise = find_exercise(name)
    assert also_right and wrong
    for attempt in (exercise.answer, edited_answer(name), *also_right):
        verdict = exercise.judge(attempt)
        assert verdict.status == "passed", verdict

    def unattempted(*args, **kwargs):
        raise NotImplementedError

    assert exercise.judge(unattempted).status == "unattempted"
    assert exercise.judge(lambda *args, **kwargs: None).status == "wrong"

    verdicts = {phrase: exercise.judge(attempt) for phrase, attempt in wrong.items()}
    for phrase, verdict in verdicts.items():
        assert verdict.status == "wrong", (phrase, verdict)
        assert [found for found in wrong if found in verdict.diagnosis] == [phrase], (phrase, verdict)
