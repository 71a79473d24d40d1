"""The runs and agents that ship with the course, and the commands that made them."""

import json
import lzma
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from course_utils.analysis.run import LOG_COLUMNS, Run, load_run
from course_utils.errors import unknown_name

DATA = Path(__file__).parents[1] / "data"
THREE_ALGORITHMS = {"Deep Q-learning": "deep_q", "DQN": "dqn", "Double DQN": "double_dqn"}
# Textbook DQN, with none of the classroom recipe's aids. No true Q-value can exceed 1 / (1 − γ) = 100.
PLAIN_CARTPOLE = (
    "num_envs=2 total_steps=20000 hidden_units=128,128 layer_norm=false weight_init=he_uniform discount=0.99 "
    "return_steps=1 reward_scale=1 learning_rate=0.001 final_learning_rate_fraction=1 batch_size=32 "
    "steps_per_update=4 epsilon_end=0.05 epsilon_decay_steps=4000 evaluation_period_steps=2000 "
    "evaluation_episodes=3 keep_best=false test_episodes=10 log_period_steps=250"
)


@dataclass(frozen=True)
class ReferenceSet:
    title: str
    recipe: str
    seeds: range
    groups: dict[str, str]  # a label, and the settings that it changes
    shared: str = ""  # the settings changed for every group

    def commands(self, home: Path) -> dict[Path, list[str]]:
        """For each group, its folder under `home` and the arguments of `course` that fill it."""
        commands, seeds = {}, f"{self.seeds[0]}-{self.seeds[-1]}"
        for number, changes in enumerate(self.groups.values(), start=1):
            out = home / f"group-{number}"
            words = f"train {self.recipe} --seeds {seeds} --set {self.shared} {changes}".split()
            commands[out] = [*words, "--out", out.as_posix()]
        return commands


def by_algorithm(*labels: str) -> dict[str, str]:
    return {label: f"algorithm={THREE_ALGORITHMS[label]}" for label in labels or THREE_ALGORITHMS}


REFERENCE_SETS = {
    "lander": ReferenceSet("LunarLander, classroom recipe", "lander", range(101, 131), by_algorithm()),
    "cartpole": ReferenceSet("CartPole, classroom recipe", "cartpole", range(101, 131), by_algorithm()),
    "duplicated-actions": ReferenceSet(
        "LunarLander, every action offered four times",
        "lander",
        range(101, 111),
        by_algorithm("DQN", "Double DQN"),
        shared="action_copies=4 return_steps=1 target_period_updates=25 total_steps=80000 "
        "epsilon_decay_steps=20000 evaluation_period_steps=8000 test_episodes=10",
    ),
    "insper": ReferenceSet(
        "LunarLander, the Insper experiment", "lander-keras", range(101, 106), by_algorithm()
    ),
    "target-period": ReferenceSet(
        "The target period, on CartPole with a plain network",
        "cartpole",
        range(101, 111),
        {f"C = {period:,}": f"target_period_updates={period}" for period in (1, 10, 100, 1000)},
        shared=f"{PLAIN_CARTPOLE} algorithm=dqn",
    ),
    "replay-target": ReferenceSet(
        "Replay and target network, on CartPole with a plain network",
        "cartpole",
        range(101, 111),
        {
            "Replay and target network": "algorithm=dqn",
            "Replay only": "algorithm=deep_q",
            "Target network only": "algorithm=dqn replay_steps=32",
            "Neither": "algorithm=deep_q replay_steps=32",
        },
        shared=f"{PLAIN_CARTPOLE} target_period_updates=100",
    ),
}


def packed_path(name: str) -> Path:
    return DATA / f"{name}.json.xz"


def reference_names() -> list[str]:
    return [name for name in REFERENCE_SETS if packed_path(name).exists()]


def reference(name: str) -> dict[str, list[Run]]:
    """A shipped set of runs, by group: `reference("lander")["DQN"]`."""
    if name not in reference_names():
        raise unknown_name("reference set", name, reference_names())
    return {label: list(runs) for label, runs in unpack(packed_path(name)).items()}


def trained_agent(name: str) -> Run:
    """A shipped run that comes with its weights, for `play` and `evaluate`."""
    folders = {path.parent.name: path.parent for path in DATA.glob("agents/*/config.json")}
    if name not in folders:
        raise unknown_name("trained agent", name, folders)
    return load_run(folders[name])


@cache
def unpack(path: Path) -> dict[str, list[Run]]:
    """Reads what `runs.packing` wrote."""
    groups = json.loads(lzma.decompress(path.read_bytes()))["groups"]
    return {label: [unpack_run(run) for run in runs] for label, runs in groups.items()}


def unpack_run(packed: dict[str, Any]) -> Run:
    logs: dict[str, Any] = {
        log: pd.DataFrame(np.array([packed[log][name] for name in columns], dtype=float).T, columns=columns)
        for log, columns in LOG_COLUMNS.items()
        if log in packed
    }
    return Run(packed["settings"], packed["seed"], result=packed["result"], **logs)
