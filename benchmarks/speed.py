"""The course beside Stable-Baselines3. Run it on an idle machine; docs/benchmarks.md gives the method.

python benchmarks/speed.py lander | keras
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter

import typer

from course_utils.analysis.run import load_run
from course_utils.runs.processes import ONE_THREAD

SEEDS = (201, 202)  # neither tuned on nor in a reference set
ALGORITHMS = ("dqn", "double_dqn")
KERAS_STEPS = 15_000


def output_of(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | ONE_THREAD, capture_output=True, text=True, check=True
    ).stdout


def peer(job: str, *arguments: object, seed: int) -> dict[str, float]:
    return json.loads(output_of(Path(__file__).with_name("peer.py"), job, seed, *map(json.dumps, arguments)))


def course(recipe: str, *changes: str, seed: int) -> dict[str, float]:
    """`seconds` is training, with its evaluations and checkpoints; the command adds start-up and the test."""
    with TemporaryDirectory() as out:
        start = perf_counter()
        output_of("-m", "course_utils", "train", recipe, "--seeds", seed, "--set", *changes, "--out", out)
        command_seconds = perf_counter() - start
        run = load_run(Path(out, f"seed-{seed}"))
    assert run.result
    return {"seconds": run.result["seconds"], "command_seconds": command_seconds, "score": run.test_score}


def shown(label: str, *results: dict[str, float]) -> dict[str, float]:
    """Prints each seed's figures, and returns their means."""
    columns = {name: [result[name] for result in results] for name in results[0]}
    figures = (f"{name} {' and '.join(f'{x:.1f}' for x in values)}" for name, values in columns.items())
    print(f"{label}: {'; '.join(figures)}", flush=True)
    return {name: mean(values) for name, values in columns.items()}


def time_recipe(recipe: str, algorithm: str) -> dict[str, float]:
    results = [course(recipe, f"algorithm={algorithm}", seed=seed) for seed in SEEDS]
    return shown(f"{recipe}, {algorithm}", *results)


def compare_at_equal_work() -> None:
    settings = (f"total_steps={KERAS_STEPS}", "evaluation_period_steps=none", "test_episodes=1")
    with ThreadPoolExecutor(1) as other_core:
        running = other_core.submit(peer, "lander_keras", KERAS_STEPS, seed=SEEDS[0])
        seconds = {
            change: course("lander-keras", *settings, change, seed=SEEDS[0])["seconds"]
            for change in ("accelerate=true", "accelerate=false")
        }
    theirs = running.result()["seconds"]
    print(f"lander-keras's work in Stable-Baselines3: {KERAS_STEPS / theirs:.0f} steps/s")
    for change, ours in seconds.items():
        print(f"lander-keras, {change}: {KERAS_STEPS / ours:.0f} steps/s, {theirs / ours:.2f} times as many")


def compare_recipes() -> None:
    with ThreadPoolExecutor(1) as other_core:
        zoo = other_core.submit(peer, "zoo_lander", seed=SEEDS[0])
        times = {name: (time_recipe("lander", name), time_recipe("cartpole", name)) for name in ALGORITHMS}
    theirs = shown("Stable-Baselines3 with RL Zoo's lander settings", zoo.result())["seconds"]
    for algorithm, (lander, cartpole) in times.items():
        for clock in ("seconds", "command_seconds"):
            print(
                f"{algorithm}, by {clock}: the lander is done {theirs / lander[clock]:.1f} times sooner, "
                f"and cartpole takes {cartpole[clock] / lander[clock]:.0%} of its time"
            )


if __name__ == "__main__":
    app = typer.Typer(add_completion=False)
    app.command("lander")(compare_recipes)
    app.command("keras")(compare_at_equal_work)
    app()
