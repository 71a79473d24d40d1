"""One module a lesson, named `lesson_NN`, each with a list called EXERCISES."""

from collections.abc import Iterator
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules

from course_utils.checks.exercise import Exercise
from course_utils.errors import unknown_name


def all_exercises(mentioning: str = "") -> Iterator[Exercise]:
    """Imports only the lessons whose source has that text, so a check in NumPy never waits for PyTorch."""
    for module in sorted(found.name for found in iter_modules(__path__)):
        if mentioning in files(__name__).joinpath(f"{module}.py").read_text(encoding="utf-8"):
            yield from import_module(f"{__name__}.{module}").EXERCISES


def find_exercise(name: str) -> Exercise:
    wanted = name.removeprefix("my_")
    for exercise in all_exercises(mentioning=wanted):
        if exercise.name == wanted:
            return exercise
    raise unknown_name("exercise", name, (exercise.name for exercise in all_exercises()))
