"""Rebuilds what ships in `course_utils/data`: `python -m course_utils.runs.packing lander`."""

import json
import lzma
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

from course_utils.analysis.reference import DATA, REFERENCE_SETS, ReferenceSet, by_algorithm, packed_path
from course_utils.analysis.run import (
    FORMAT_VERSION,
    LOG_COLUMNS,
    OPTIONAL_LOGS,
    Run,
    load_run,
    read_description,
)
from course_utils.dqn.games import is_game
from course_utils.errors import CourseError, unknown_name
from course_utils.runs.folder import write_json

AGENT_FILES = ("config.json", "result.json", "model.safetensors", *(f"{log}.csv" for log in LOG_COLUMNS))
AGENT_GROUPS = {"lander": "Double DQN", "pong": "DQN"}
PONG_AGENT = ReferenceSet(
    "Pong",
    "atari-quick",
    range(101, 102),
    by_algorithm("DQN"),
    shared="total_steps=1100000 weight_init=xavier_uniform bias_init=zero return_steps=5 "
    "learning_rate=0.0002 final_learning_rate_fraction=0.2 epsilon_end=0.01 epsilon_decay_steps=60000 "
    "evaluation_period_steps=50000 evaluation_episodes=6",
)


def pack_run(folder: Path) -> dict[str, Any]:
    run = load_run(folder)
    logs = {log: getattr(run, log).to_dict("list") for log in LOG_COLUMNS}
    return read_description(folder) | {"result": run.result} | logs


def pack(path: Path, groups: dict[str, list[Path]], commands: list[str]) -> None:
    packed = {label: [pack_run(folder) for folder in folders] for label, folders in groups.items()}
    content = {"format_version": FORMAT_VERSION, "commands": commands, "groups": packed}
    path.write_bytes(lzma.compress(json.dumps(content, separators=(",", ":")).encode()))


def ship_agent(folder: Path, name: str, agents: Path = DATA / "agents") -> None:
    """Copies a finished run for `trained_agent(name)`. An Atari agent is stored in float16."""
    run = load_run(folder)
    if not run.finished:
        raise CourseError(f"{folder} has not finished. Train it again first.")
    with TemporaryDirectory() as scratch:  # a failure must leave the shipped agent as it was
        draft = Path(scratch)
        for file in AGENT_FILES:
            if (folder / file).exists() or Path(file).stem not in OPTIONAL_LOGS:
                shutil.copyfile(folder / file, draft / file)
        if is_game(run.settings["env"]):
            halve_and_test_again(load_run(draft))
        home = agents / name
        home.mkdir(parents=True, exist_ok=True)
        for file in AGENT_FILES:
            (home / file).unlink(missing_ok=True)
        for path in draft.iterdir():
            shutil.copyfile(path, home / path.name)


def halve_and_test_again(run: Run) -> None:
    """Rounded weights may play differently, so the reloaded ones take the run's own test."""
    from safetensors.torch import load, save

    from course_utils.dqn.evaluation import evaluate
    from course_utils.dqn.setup import Stream, random_stream
    from course_utils.runs.agents import load_agent

    assert run.folder and run.result and run.seed is not None
    model = run.folder / "model.safetensors"
    weights = {name: tensor.half() for name, tensor in load(model.read_bytes()).items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise CourseError("This agent has weights that float16 cannot hold. Its training has diverged.")
    model.write_bytes(save(weights))
    config, policy = load_agent(run)
    rng, episodes = random_stream(run.seed, Stream.TEST), config.test_episodes
    returns = evaluate(config, policy, rng, episodes).returns if episodes else []
    tests = {"test_returns": returns, "float32_test_returns": run.result["test_returns"]}
    write_json(run.folder / "result.json", run.result | tests)


def run_course(arguments: list[str]) -> None:
    """After Ctrl-C it waits for the runs to save themselves, where `subprocess.run` would kill them."""
    command = subprocess.Popen([sys.executable, "-m", "course_utils", *arguments])
    try:
        command.wait()
    finally:
        if status := command.wait():
            sys.exit(status)


def train_set(name: str, plan: ReferenceSet) -> tuple[dict[str, list[Path]], list[str]]:
    """Trains it in my-runs/reference, or resumes it. Returns each group's runs, and the commands."""
    commands = plan.commands(Path("my-runs", "reference", name))
    lines = [" ".join(["course", *arguments]) for arguments in commands.values()]
    for line, arguments in zip(lines, commands.values(), strict=True):
        print(line, flush=True)
        run_course(arguments)
    folders = [[out / f"seed-{seed}" for seed in plan.seeds] for out in commands]
    return dict(zip(plan.groups, folders, strict=True)), lines


def rebuild(name: str) -> None:
    """Train a reference set, or the Pong agent, and pack it."""
    plans = REFERENCE_SETS | {"pong": PONG_AGENT}
    if name not in plans:
        sys.exit(str(unknown_name("reference set", name, plans)))
    groups, lines = train_set(name, plans[name])
    if name in REFERENCE_SETS:
        pack(packed_path(name), groups, lines)
    if name in AGENT_GROUPS:
        ship_agent(groups[AGENT_GROUPS[name]][0], name)  # the first seed, not the best


if __name__ == "__main__":
    typer.run(rebuild)
