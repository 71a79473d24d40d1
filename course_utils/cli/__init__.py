"""The `course` command: argument parsing and nothing else. Imports wait until a command needs them."""

import json
import re
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from course_utils.cli import assignments, book, grading, study
from course_utils.errors import CourseError

app = typer.Typer(
    help="A course on deep Q-learning. Begin with `course start`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(study.app, name="study")
app.add_typer(assignments.app)
app.add_typer(grading.app)
app.add_typer(book.app)
LIST_OPTIONS = {"--seeds": r"\d", "--set": r"\w+="}  # and how each of their values begins


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, options_metavar="[DIR]"
)
def start(context: typer.Context) -> None:
    """Open the first lesson in JupyterLab, which gets any other options.

    With DIR, or outside a checkout, the lessons are first copied there. No file is ever overwritten.
    """
    from course_utils.classroom.start import start_course

    options = list(context.args)
    folder = Path(options.pop(0)) if options and not options[0].startswith("-") else None
    start_course(folder, options)


@app.command()
def doctor() -> None:
    """Check this machine, and say how to mend what is missing."""
    from course_utils.classroom.doctor import report
    from course_utils.grading.sandbox import find_sandbox

    raise typer.Exit(0 if report(lambda: find_sandbox(secret=[]).program) else 1)


@app.command()
def train(
    recipe: Annotated[str, Argument(help="cartpole, lander, lander-keras, atari-quick or atari-nature")],
    seeds: Annotated[list[str] | None, Option(help="One run each: 1 2 3, or 101-130. [default: 1]")] = None,
    changes: Annotated[list[str] | None, Option("--set", help="Settings to change, as NAME=VALUE.")] = None,
    out: Annotated[Path | None, Option(help="Folder for the runs. [default: a new one in my-runs]")] = None,
    workers: Annotated[int | None, Option(min=1, help="Runs at a time. [default: one per core]")] = None,
) -> None:
    """Train one run per seed. The same command again resumes, or does nothing."""
    from course_utils import actions, recipes

    config = recipes.named(recipe)(**dict(map(parse_setting, changes or [])))
    for run in actions.train(
        config, (seed for text in seeds or ["1"] for seed in parse_seeds(text)), out, workers
    ):
        tested = len((run.result or {})["test_returns"])
        score = f"mean return {run.test_score:.1f} over {tested} test episodes" if tested else "finished"
        print(f"{run.folder}: {score}")


@app.command()
def evaluate(
    run: Annotated[Path, Argument(help="A run's folder, such as DIR/seed-1.")],
    episodes: Annotated[int, Option(min=1, max=100_000)] = 100,
    seed: Annotated[int, Option(min=0, help="Chooses the episodes.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print mean_return and returns as JSON.")] = False,
    video: Annotated[Path | None, Option(help="Also film one episode, as .gif, .webp or .png.")] = None,
) -> None:
    """Play a saved agent on fresh episodes."""
    from course_utils import actions

    if video:
        actions.play(run, seed).save(video)
    result = actions.evaluate(run, episodes, seed)
    print(json.dumps({"mean_return": result.mean_return, "returns": result.returns}) if as_json else result)


@app.command()
def compare(
    folders: Annotated[
        list[Path] | None, Argument(help="One per group: runs, or a CSV or monitor file per seed.")
    ] = None,
    reference: Annotated[str | None, Option(help="Also compare a shipped set, such as lander.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print groups and differences as JSON.")] = False,
    html: Annotated[Path | None, Option(help="Also write a self-contained page with the curves.")] = None,
    solved_score: Annotated[float | None, Option(help="The mean return that solves the task.")] = None,
    random_score: Annotated[float | None, Option(help="The mean return of random play.")] = None,
) -> None:
    """Which group of runs ends higher, is faster, is more stable, overestimates less?"""
    from course_utils.analysis.gathering import gather_groups
    from course_utils.display import table

    groups = gather_groups(folders or [], reference)
    result = table.compare(groups, solved_score=solved_score, random_score=random_score)
    if html:
        from course_utils.display.comparison_page import write_page

        write_page(html, groups, result)
    print(json.dumps(result.as_json()) if as_json else result)


def parse_seeds(text: str) -> range:
    first, dash, last = text.partition("-")
    if not (first.isdecimal() and (not dash or (last.isdecimal() and int(first) <= int(last)))):
        raise CourseError(f"Cannot read the seed {text!r}. Write whole numbers, as in 1 2 3 or 101-130.")
    return range(int(first), int(last or first) + 1)


def parse_setting(text: str) -> tuple[str, Any]:
    """The config converts text to each setting's type; only None and the list of widths need help."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise CourseError(f"Cannot read --set {text}. Write NAME=VALUE, as in algorithm=double_dqn.")
    if name == "hidden_units":
        return name, value.strip("[]()").replace(",", " ").split()
    if value.lower() in ("none", "null"):
        return name, None
    return name, float(value) if re.fullmatch(r"[\d.]*\de[-+]?\d+", value) else value


def repeat_list_options(arguments: list[str]) -> list[str]:
    """`--seeds 1 2` becomes `--seeds 1 --seeds 2`, the only form that the parser knows."""
    repeated: list[str] = []
    for word in arguments:
        option = repeated[-2] if len(repeated) > 1 else ""
        if re.match(LIST_OPTIONS.get(option, "(?!)"), word):
            repeated.append(option)
        repeated.append(word)
    return repeated


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # on Windows, a pipe or a file has no γ
    # Jupyter's libraries spend seconds importing this optional checker of a format that no notebook has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app(repeat_list_options(sys.argv[1:]), prog_name="course")
    except (CourseError, OSError) as error:
        sys.exit(f"Error: {error}")
