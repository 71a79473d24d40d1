"""`course study …`"""

import shutil
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.study import Study

app = typer.Typer(help="The initializer study: plan, run, status, report.", no_args_is_help=True)

Named = Annotated[
    str,
    Argument(
        metavar="[STUDY]",
        help="A TOML file, a study's folder, or thesis, gpu-hour, classroom, lander-grid or tiny-atari.",
    ),
]
Out = Annotated[Path | None, Option(help="The study's folder. [default: my-runs/study-NAME]")]
Seeds = Annotated[list[str] | None, Option(help="Other seeds: 1 2 3, or 101-120.")]
Games = Annotated[str | None, Option(help="Other games for stages 1 and 2, between commas.")]
FinalGames = Annotated[str | None, Option(help="Other games for stage 3, between commas, or none.")]
Weights = Annotated[str | None, Option(help="Other weight initializers, between commas.")]
Biases = Annotated[str | None, Option(help="Other bias initializers, between commas.")]
Frames = Annotated[
    float | None, Option(min=1, help="A run's length, as in 5e6. Stage 3 keeps its proportion.")
]
Changes = Annotated[list[str] | None, Option("--set", help="Settings of every run, as NAME=VALUE.")]
Workers = Annotated[int | None, Option(min=1, help="Runs at a time. [default: what cores and memory allow]")]


@app.command()
def plan(
    context: typer.Context,
    study: Named = "thesis",
    out: Out = None,
    seeds: Seeds = None,
    games: Games = None,
    final_games: FinalGames = None,
    weights: Weights = None,
    biases: Biases = None,
    frames: Frames = None,
    changes: Changes = None,
    measure: Annotated[bool, Option("--measure", help="Train briefly here, and estimate the time.")] = False,
    workers: Workers = None,
) -> None:
    """List a study's runs, with their frames, memory and disk."""
    from course_utils.study.budget import plan_text

    chosen, folder = study_and_folder(context.params)
    print(plan_text(chosen, folder), flush=True)
    if measure:
        from course_utils.study.timing import time_text

        print(time_text(chosen, workers))


@app.command()
def run(
    context: typer.Context,
    study: Named = "thesis",
    out: Out = None,
    seeds: Seeds = None,
    games: Games = None,
    final_games: FinalGames = None,
    weights: Weights = None,
    biases: Biases = None,
    frames: Frames = None,
    changes: Changes = None,
    workers: Workers = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also write TensorBoard's files.")] = False,
    slurm: Annotated[bool, Option("--slurm", help="Submit to Slurm instead of training here.")] = False,
    slurm_set: Annotated[
        list[str] | None, Option(help="As NAME=VALUE, such as partition=gpu. Implies --slurm.")
    ] = None,
) -> None:
    """Carry a study out. The same command again resumes, and tries failed runs once more."""
    from course_utils.study.results import describe_scale
    from course_utils.study.running import carry_out, unfinished
    from course_utils.study.status import status_text

    chosen, folder = study_and_folder(context.params)
    if slurm or slurm_set:
        from course_utils.study.slurm import submit

        if workers:
            raise CourseError("On Slurm, say how many runs share a job with --slurm-set runs_per_job=N.")
        print(submit(chosen, folder, tensorboard))
        return
    print(f"{describe_scale(chosen)} Training into {folder}.", flush=True)
    carry_out(chosen, folder, workers, tensorboard)
    print(status_text(chosen, folder))
    if unfinished(chosen, folder):
        raise typer.Exit(1)
    print(f'Next: course study report "{folder}"')


@app.command()
def status(context: typer.Context, study: Named = "thesis", out: Out = None) -> None:
    """Show how far a study has come, its winners so far, and any failed runs."""
    from course_utils.study.folder import stored_study
    from course_utils.study.status import status_text

    _, folder = study_and_folder(context.params)
    stored = stored_study(folder)
    print(status_text(stored, folder))
    if (folder / "slurm").exists() and shutil.which("squeue"):
        from course_utils.study.slurm import queue_text

        print(queue_text(stored, folder))


@app.command()
def report(
    context: typer.Context,
    study: Named = "thesis",
    out: Out = None,
    to: Annotated[
        Path | None, Option(help="Where to write it. [default: report, in the study's folder]")
    ] = None,
    thesis_scores: Annotated[
        bool, Option("--thesis-scores", help="Report on the thesis's published scores instead.")
    ] = False,
    reference: Annotated[
        bool, Option("--reference", help="Report on the course's own runs instead.")
    ] = False,
) -> None:
    """Write a self-contained HTML page and CSV tables, for a study that is finished or not."""
    from course_utils.actions import RUNS_HOME
    from course_utils.analysis.published import thesis_results
    from course_utils.display.study_page import write_report
    from course_utils.study.results import load_results, reference_study

    if thesis_scores + reference + (study != "thesis" or out is not None) > 1:
        raise CourseError("Choose one of a study, --thesis-scores and --reference. --to says where to write.")
    if thesis_scores:
        results, home = thesis_results(), RUNS_HOME / "thesis-scores"
    elif reference:
        results, home = reference_study(), RUNS_HOME / "reference-study"
    else:
        _, home = study_and_folder(context.params)
        results = load_results(home)
    print(f"{results}\nWrote {write_report(results, to or home / 'report')}, with its tables beside it.")


def study_and_folder(options: dict[str, Any]) -> tuple["Study", Path]:
    from course_utils.cli import parse_seeds, parse_setting
    from course_utils.study.choice import chosen_study

    changes: dict[str, Any] = {
        "settings": dict(map(parse_setting, options.get("changes") or [])),
        "slurm": dict(map(parse_setting, options.get("slurm_set") or [])),
    }
    for key in ("games", "final_games", "weights", "biases"):
        if (text := options.get(key)) is not None:
            changes[key] = [
                name for name in map(str.strip, text.split(",")) if name.lower() not in ("", "none")
            ]
    if options.get("seeds"):  # cut off far past the limit, so that a mistyped range is refused at once
        changes["seeds"] = list(islice(chain.from_iterable(map(parse_seeds, options["seeds"])), 100_000))
    if options.get("frames"):
        changes["frames"] = options["frames"]
    study, folder = chosen_study(options["study"], changes)
    return study, Path(options["out"] or folder)
