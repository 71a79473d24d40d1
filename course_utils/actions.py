"""What a notebook or the command line asks for: train, evaluate, play."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from course_utils.analysis.run import Run, load_run, load_runs
from course_utils.display.progress import progress_display
from course_utils.dqn.config import Config
from course_utils.errors import CourseError
from course_utils.runs.identity import settings_digest
from course_utils.runs.pool import seed_folders, train_seeds, unfinished_seeds

if TYPE_CHECKING:
    from course_utils.display.video import Clip
    from course_utils.dqn.evaluation import Evaluation

RUNS_HOME = Path("my-runs")
RunLike = Run | Sequence[Run] | Path | str


def default_folder(config: Config) -> Path:
    """Named after the settings and any code of your own, so that a change never meets an old run."""
    parts = (config.env, config.algorithm)
    label = "-".join(part if isinstance(part, str) else getattr(part, "__name__", "own") for part in parts)
    return RUNS_HOME / re.sub(r"[^\w-]+", "-", f"{label}-{settings_digest(config)}")


def train(
    config: Config,
    seeds: Iterable[int] | int = (1,),
    out: Path | str | None = None,
    workers: int | None = None,
) -> list[Run]:
    """Trains one run per seed, on all cores, and shows its progress.

    Called again, it resumes interrupted seeds and reloads finished ones.
    """
    if not isinstance(config, Config):
        raise CourseError(f"train needs a recipe, such as recipes.lander(), not {config!r}.")
    out = default_folder(config) if out is None else Path(out)
    folders = seed_folders(out, seeds)
    unfinished = unfinished_seeds(config, out, folders)
    with progress_display(config, folders, len(folders) - len(unfinished)) as refresh:
        if unfinished:
            train_seeds(config, unfinished, workers, refresh)
    return [replace(load_run(folder), parts=dict(config)) for folder in folders.values()]


def one_run(run: RunLike) -> Run:
    runs = load_runs(run) if isinstance(run, Path | str) else [run] if isinstance(run, Run) else run
    if len(runs) != 1:
        example = runs[0].folder if isinstance(run, Path | str) else "runs[0]"
        raise CourseError(f"That is {len(runs)} runs. Choose one, such as {example}.")
    return runs[0]


def evaluate(run: RunLike, episodes: int = 100, seed: int = 0) -> "Evaluation":
    """Plays a saved agent on fresh episodes."""
    from course_utils.dqn import evaluation
    from course_utils.dqn.acceleration import fastest_network
    from course_utils.dqn.hardware import one_thread
    from course_utils.dqn.setup import Stream, random_stream
    from course_utils.runs.agents import load_agent

    if episodes < 1 or seed < 0:
        raise CourseError(f"episodes must be 1 or more and seed 0 or more; got {episodes} and {seed}.")
    config, policy = load_agent(one_run(run))
    policy = policy.for_network(fastest_network(config, policy.network))
    with one_thread():
        return evaluation.evaluate(config, policy, random_stream(seed, Stream.PLAY), episodes)


def play(run: RunLike, seed: int = 0) -> "Clip":
    """One episode of a saved agent, as a clip that a notebook shows and `.save(path)` writes."""
    from course_utils.display.video import film_agent
    from course_utils.dqn.hardware import one_thread
    from course_utils.runs.agents import load_agent

    with one_thread():
        return film_agent(*load_agent(one_run(run)), seed)
