"""Atari games under the protocol of Mnih et al. (2015), on ale-py's C++ emulator threads."""

from collections.abc import Sequence

import numpy as np
from ale_py import ALEInterface, LoggerMode
from ale_py.vector_env import AtariVectorEnv

from course_utils.dqn.config import Config
from course_utils.dqn.environments import Outcome

FRAMES_PER_STEP = 4
MAX_EPISODE_STEPS = 108_000 // FRAMES_PER_STEP  # half an hour of play


class AtariEnvironments:
    stacked_frames = 4
    observation_shape: tuple[int, ...] = (4, 84, 84)

    def __init__(self, config: Config, count: int) -> None:
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.emulators = AtariVectorEnv(
            str(config.env),
            count,
            frameskip=FRAMES_PER_STEP,
            max_num_frames_per_episode=(config.max_episode_steps or MAX_EPISODE_STEPS) * FRAMES_PER_STEP,
            noop_max=30,
            repeat_action_probability=0.0,
            use_fire_reset=False,
            reward_clipping=False,  # the learner clips; scores stay raw
            episodic_life=False,  # it would restart the whole game at the first lost life
        )
        self.distinct_actions = len(self.emulators.ale.get_action_set())
        self.action_count = self.distinct_actions * config.action_copies

    def reset(self, seeds: Sequence[int]) -> np.ndarray:
        observation, info = self.emulators.reset(seed=np.array(seeds))
        self.lives = info["lives"]
        self.ended = np.zeros(len(seeds), dtype=bool)
        return observation

    def send(self, actions: np.ndarray, active: np.ndarray | None = None) -> None:
        self.emulators.send(actions % self.distinct_actions)

    def receive(self) -> Outcome:
        observation, reward, terminated, truncated, info = self.emulators.recv()
        restarted, self.ended = self.ended, terminated | truncated
        life_lost = (info["lives"] < self.lives) & ~restarted
        self.lives = info["lives"]
        return Outcome(observation, reward.astype(float), terminated | life_lost, self.ended, restarted)


class PausingAtariEnvironments:
    """The same games, each on its own, so that one that has finished need not play on beside the rest."""

    def __init__(self, config: Config, count: int) -> None:
        self.games = [AtariEnvironments(config, 1) for _ in range(count)]
        self.latest: dict[int, Outcome] = {}

    def reset(self, seeds: Sequence[int]) -> np.ndarray:
        return np.concatenate([game.reset([seed]) for game, seed in zip(self.games, seeds, strict=True)])

    def send(self, actions: np.ndarray, active: np.ndarray) -> None:
        self.playing = active.nonzero()[0].tolist()
        for i in self.playing:
            self.games[i].send(actions[i : i + 1])

    def receive(self) -> Outcome:
        self.latest |= {i: self.games[i].receive() for i in self.playing}
        return Outcome(*map(np.concatenate, zip(*self.latest.values(), strict=True)))
