"""Nature DQN beside Stable-Baselines3, in frames a second. docs/benchmarks.md gives the method.

python benchmarks/atari.py [GAME ...] [--device cuda --runs 16 --steps 20000]
"""

import os
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated, NamedTuple

import numpy as np
import typer
from speed import SEEDS, output_of, peer

from course_utils import load_runs, recipes
from course_utils.dqn.atari import FRAMES_PER_STEP, AtariEnvironments

GAMES = ["breakout", "seaquest", "enduro", "riverraid"]  # a still screen, a busy one, and two that scroll
WARMUP_STEPS = 1_600
CORES = os.cpu_count() or 1


class Layout(NamedTuple):
    envs: int
    threads: int
    processes: bool  # one for each emulator


def peer_speed(game: str, runs: int, steps: int, layout: Layout, device: str) -> float:
    def one_run(seed: int) -> float:
        return peer("nature_dqn", game, WARMUP_STEPS, steps, *layout, device, seed=seed)["steps_per_second"]

    with ThreadPoolExecutor(runs) as side_by_side:
        return FRAMES_PER_STEP * sum(side_by_side.map(one_run, range(SEEDS[0], SEEDS[0] + runs)))


def course_speed(game: str, runs: int, steps: int, device: str, accelerate: bool) -> float:
    """Through the command, logs and checkpoints included, from the first logged update to the last."""
    period = steps // 8
    total = WARMUP_STEPS + period + steps
    settings = (
        f"env={game} device={device} accelerate={accelerate} warmup_steps={WARMUP_STEPS} total_steps={total} "
        f"replay_steps={total} log_period_steps={period} evaluation_period_steps=none keep_best=false "
        "test_episodes=0"
    )
    with TemporaryDirectory() as out:
        seeds = f"{SEEDS[0]}-{SEEDS[0] + runs - 1}"
        command = (
            f"-m course_utils train atari-nature --seeds {seeds} --workers {runs} --set {settings} --out"
        )
        output_of(*command.split(), out)
        spans = [run.learning.iloc[-1] - run.learning.iloc[0] for run in load_runs(out)]
    return FRAMES_PER_STEP * sum(span.step / span.seconds for span in spans)


def emulator_speed(game: str, steps: int) -> float:
    """Random play on every core, with no network."""

    def play(seed: int) -> float:
        games, rng = AtariEnvironments(recipes.atari_nature(env=game), 16), np.random.default_rng(seed)
        games.reset(range(16))
        start = perf_counter()
        for _ in range(steps // 16):
            games.send(rng.integers(games.action_count, size=16))
            games.receive()
        return steps / (perf_counter() - start)

    with ThreadPoolExecutor(CORES) as side_by_side:
        return FRAMES_PER_STEP * sum(side_by_side.map(play, range(CORES)))


def best_layout(game: str, runs: int, steps: int, device: str) -> tuple[float, Layout]:
    threads = max(CORES // runs, 1)
    layouts = [Layout(16, threads, False), Layout(1, threads, False)]
    if threads > 1:
        layouts.append(Layout(4, threads, True))
    speeds = {layout: peer_speed(game, runs, steps, layout, device) for layout in layouts}
    print(f"{game}, {runs} at once, the peer:", *(f"{x:.0f} with {layout};" for layout, x in speeds.items()))
    return max((speed, layout) for layout, speed in speeds.items())


def compare(
    games: Annotated[list[str] | None, typer.Argument()] = None,
    device: str = "cpu",
    runs: Annotated[int, typer.Option(help="How many run at once, after one alone.")] = CORES,
    steps: Annotated[int, typer.Option(help="Timed per run; twice as many on the fast path.")] = 1_600,
) -> None:
    layouts: dict[int, Layout] = {}  # by number of runs, chosen on the first game
    for game in games or GAMES:
        print(f"{game}, emulators alone: {emulator_speed(game, steps):.0f}", flush=True)
        for count in (1, runs):
            if count in layouts:
                theirs, paths = peer_speed(game, count, steps, layouts[count], device), [True]
            else:
                (theirs, layouts[count]), paths = best_layout(game, count, steps, device), [True, False]
            for accelerate in paths:
                ours = course_speed(game, count, 2 * steps if accelerate else steps, device, accelerate)
                print(
                    f"{game}, {count} at once, {accelerate=}: {ours:.0f} against {theirs:.0f}, "
                    f"{ours / theirs:.2f} times as many",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(compare)
