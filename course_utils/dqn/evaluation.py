"""Plays a policy without learning, and compares what it predicted with what it then received."""

from collections.abc import Generator
from math import ceil, inf, log, nan
from typing import NamedTuple

import numpy as np

from course_utils.dqn.agent import Policy
from course_utils.dqn.atari import MAX_EPISODE_STEPS, PausingAtariEnvironments
from course_utils.dqn.config import Config
from course_utils.dqn.setup import env_seeds, learner_reward, make_environments

PARALLEL_EPISODES = 16
UNSEEN_WEIGHT = 0.05  # a state counts only if less than this share of its discount lies past a time limit


class Evaluation(NamedTuple):
    returns: list[float]  # raw, one per finished episode
    predicted_q: float  # mean over visited states of max Q, in unscaled reward units
    realised_return: float  # mean discounted return that followed those same states

    @property
    def mean_return(self) -> float:
        return float(np.mean(self.returns)) if self.returns else nan

    def __repr__(self) -> str:
        spread = f"from {min(self.returns, default=nan):.0f} to {max(self.returns, default=nan):.0f}"
        return f"Mean return {self.mean_return:.1f} over {len(self.returns)} episodes ({spread})"


def realised_returns(
    reward: np.ndarray, terminal: np.ndarray, cut: np.ndarray, discount: float
) -> np.ndarray:
    """The discounted return from each (turn, environment); NaN where a time limit hides too much of it."""
    horizon = inf if discount == 1 else ceil(log(UNSEEN_WEIGHT) / log(discount)) if discount else 1
    returns = np.empty(reward.shape)
    following = np.zeros(reward.shape[1])
    steps_seen = np.zeros(reward.shape[1])
    for turn in reversed(range(len(reward))):
        following = reward[turn] + discount * np.where(terminal[turn] | cut[turn], 0, following)
        steps_seen = np.where(terminal[turn], inf, np.where(cut[turn], 0, steps_seen) + 1)
        returns[turn] = np.where(steps_seen >= horizon, following, nan)
    return returns


def play_episodes(
    config: Config, policy: Policy, rng: np.random.Generator, episodes: int, steps: int | None = None
) -> Generator[None, None, Evaluation]:
    """Plays `episodes` episodes, or for `steps` steps if given. Yields wherever it would wait.

    Each environment has a quota, because taking the first episodes to end would favour short ones.
    """
    if steps:  # few environments, so that each has the time for a long game
        count = min(PARALLEL_EPISODES, ceil(steps / MAX_EPISODE_STEPS))
        quota, turns = np.full(count, inf), steps / count
    else:
        count = min(PARALLEL_EPISODES, episodes)
        quota, turns = np.bincount(np.arange(episodes) % count).astype(float), inf
    envs = (PausingAtariEnvironments if config.is_atari and not steps else make_environments)(config, count)
    observation = envs.reset(env_seeds(rng, count))
    score = np.zeros(count)
    returns: list[float] = []
    history: list[tuple[np.ndarray, ...]] = []

    while (active := quota > 0).any() and len(history) < turns:
        yield from policy.look_at(observation)
        q = policy.q_values(observation)
        envs.send(policy.act(observation, config.evaluation_epsilon, rng, q), active)
        yield
        observation, reward, terminal, ended, restarted = envs.receive()
        history.append((q.max(axis=1), reward, terminal, ended, active & ~restarted))
        score += reward
        if (finished := ended & active).any():
            returns += score[finished].tolist()
            score[finished] = 0
            quota -= finished

    predicted, reward, terminal, ended, visited = map(np.array, zip(*history, strict=True))
    realised = realised_returns(learner_reward(config, reward), terminal, ended, config.discount)
    counted = visited & ~np.isnan(realised)
    if not counted.any():
        return Evaluation(returns, nan, nan)
    scale = config.reward_scale
    return Evaluation(
        returns, float(predicted[counted].mean()) / scale, float(realised[counted].mean()) / scale
    )


def evaluate(config: Config, policy: Policy, rng: np.random.Generator, episodes: int) -> Evaluation:
    """`play_episodes`, in one go."""
    playing = play_episodes(config, policy, rng, episodes)
    try:
        while True:
            next(playing)
    except StopIteration as end:
        return end.value
