"""Checks the method of the project's runs: all there, on the student's seeds, alike but for the algorithm.

The files are a student's. Their settings are held against lists and limits before anything is built.
"""

from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from course_utils.analysis.fairness import describe_settings, varying_settings
from course_utils.analysis.run import Run, load_run
from course_utils.checks.exercise import Mistake
from course_utils.dqn.config import Config
from course_utils.errors import CourseError
from course_utils.homework.checking import require
from course_utils.homework.copies import note_copies
from course_utils.homework.seeds import FEWEST_SEEDS, MOST_SEEDS, seeds_for
from course_utils.runs.identity import stored_settings

RUNS = Path("04_runs")
ALGORITHMS = {"DQN": "dqn", "Double DQN": "double_dqn"}
FEWEST_EVALUATIONS, FEWEST_TEST_EPISODES = 4, 20
MOST_LAYERS, MOST_UNITS, MOST_EPISODE_STEPS = 4, 1024, 5_000
TOO_SHORT = "A run is shorter than the task asks."
UNMEASURED = (
    f"Each run needs {FEWEST_EVALUATIONS} evaluations and {FEWEST_TEST_EPISODES} test episodes, or more."
)


class Task(NamedTuple):
    envs: tuple[str, ...]  # by name only: an id such as "package:Id" would make Gymnasium import it
    fewest_steps: int


THIRD_ENVS = ("Acrobot-v1", "MountainCar-v0", "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1")
TASKS = {
    "lander": Task(("LunarLander-v3",), 100_000),
    "cartpole": Task(("CartPole-v1",), 40_000),
    "third": Task(THIRD_ENVS, 20_000),
}


def check_recipe(task: str, recipe: Config) -> None:
    """Says before the training what `checked_runs` would hold against the recipe after it."""
    require(isinstance(recipe, Config), "Return a recipe, such as `recipes.lander(...)`.", f"Got {recipe!r}.")
    _check_settings(stored_settings(recipe(algorithm="dqn")), "Your recipe has", TASKS[task])
    steps, period, fewest = recipe.total_steps, recipe.evaluation_period_steps, TASKS[task].fewest_steps
    if steps:  # a recipe that counts episodes may last any number of steps
        require(steps >= fewest, TOO_SHORT, f"Your recipe has total_steps={steps}. Use {fewest:,} or more.")
    require(
        period
        and (not steps or ceil(steps / period) >= FEWEST_EVALUATIONS)
        and recipe.test_episodes >= FEWEST_TEST_EPISODES,
        UNMEASURED,
        f"Your recipe has evaluation_period_steps={period}, total_steps={steps} "
        f"and test_episodes={recipe.test_episodes}.",
    )


def checked_runs(task: str, student: str, home: Path = RUNS) -> dict[str, list[Run]]:
    """The task's runs by algorithm, each list in order of seed. Raises Mistake if the method is unsound."""
    groups = {label: _load(home / task / algorithm) for label, algorithm in ALGORITHMS.items()}
    every_run = [run for runs in groups.values() for run in runs]
    note_copies(every_run, home)
    for label, runs in groups.items():
        require(
            len(runs) >= FEWEST_SEEDS,
            f"Each algorithm needs {FEWEST_SEEDS} runs or more, in their folder beside the notebook.",
            f"{home / task / ALGORITHMS[label]} holds {len(runs)}.",
        )
    seeds = seeds_for(student, max(map(len, groups.values())))
    for label, runs in groups.items():
        require(
            [run.seed for run in runs] == seeds,
            "Both algorithms must have the seeds of your name, with none left out and no others.",
            f"{label} has {[run.seed for run in runs]}; those of {student} are {seeds}.",
        )
        for run in runs:
            _check_settings(run.settings, f"{run.folder} has", TASKS[task])
            require(
                run.settings["algorithm"] == ALGORITHMS[label],
                "A run's algorithm is not the one that its folder names.",
                f"{run.folder} has {run.settings['algorithm']!r}.",
            )
            _check_record(run, TASKS[task])
    differing = {name: values for name, values in varying_settings(every_run).items() if name != "algorithm"}
    require(not differing, "The runs differ in more than the algorithm.", f"{describe_settings(differing)}.")
    return groups


def _load(folder: Path) -> list[Run]:
    found = sorted(path.parent for path in folder.glob("*/config.json"))
    require(len(found) <= MOST_SEEDS, f"The limit is {MOST_SEEDS} runs of each algorithm.", f"See {folder}.")
    try:
        runs = [load_run(path) for path in found]
    except CourseError as error:
        raise Mistake("A run's files are damaged or missing.", str(error)) from None
    return sorted(runs, key=lambda run: run.seed or 0)


def _check_settings(settings: dict[str, Any], where: str, task: Task) -> None:
    require(
        settings.get("env") in task.envs,
        "A run is on another environment than the task allows.",
        f"{where} {settings.get('env')!r}. Use {' or '.join(task.envs)}.",
    )
    complete = settings.keys() == Config.model_fields.keys()  # one that is left out could hide a difference
    require(complete, "A run's files are damaged or missing.", f"{where} settings missing, or unknown ones.")
    try:
        config = Config(**settings)
    except CourseError as error:
        raise Mistake("Use the course's own parts, by name: a run holds no code.", str(error)) from None
    require(
        len(config.hidden_units) <= MOST_LAYERS
        and max(config.hidden_units, default=0) <= MOST_UNITS
        and (config.max_episode_steps or 0) <= MOST_EPISODE_STEPS,
        f"The limits are {MOST_LAYERS} layers of {MOST_UNITS} units, and {MOST_EPISODE_STEPS} steps a game.",
        f"{where} hidden_units={config.hidden_units} and max_episode_steps={config.max_episode_steps}.",
    )


def _check_record(run: Run, task: Task) -> None:
    require(run.finished, "A run is unfinished. Train again, and it goes on.", f"See {run.folder}.")
    result = run.result or {}
    steps = run.episodes["step"].max() if len(run.episodes) else 0
    require(
        steps + MOST_EPISODE_STEPS >= task.fewest_steps <= result.get("steps", 0),
        TOO_SHORT,
        f"{run.folder} logged episodes for {steps:,.0f} steps. Train for {task.fewest_steps:,} or more.",
    )
    tested = len(result["test_returns"])
    require(
        len(run.evaluations) >= FEWEST_EVALUATIONS and tested >= FEWEST_TEST_EPISODES,
        UNMEASURED,
        f"{run.folder} has {len(run.evaluations)} and {tested}.",
    )
