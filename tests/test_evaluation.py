from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch

from course_utils import recipes
from course_utils.dqn.agent import Policy
from course_utils.dqn.evaluation import evaluate, realised_returns


class Corridor(gym.Env):
    """Pays 1 a step, for a number of steps drawn from `lengths`."""

    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, lengths):
        self.lengths = lengths

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.np_random.choice(self.lengths)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        return np.zeros(1, np.float32), 1.0, self.left == 0, False, {}


def constant_policy(value):
    network = torch.nn.Linear(1, 2)
    network.bias.data[:] = value
    return Policy(network, 2)


def column(*values):
    return np.array(values)[:, None]


def test_realised_returns_stop_at_a_terminal_state():
    terminal = column(False, True, False, True)
    returns = realised_returns(column(1.0, 2.0, 4.0, 8.0), terminal, terminal, 0.5)
    assert returns.ravel().tolist() == [2.0, 2.0, 8.0, 8.0]


def test_states_near_a_time_limit_are_left_out():
    cut = column(*[False] * 6, True)
    returns = realised_returns(np.ones((7, 1)), np.zeros_like(cut), cut, 0.5).ravel()
    assert returns[:3].tolist() == [2 - 0.5**6, 2 - 0.5**5, 2 - 0.5**4]  # 0.5⁵ is the first power under 5%
    assert np.isnan(returns[3:]).all()


def test_prediction_and_return_are_both_in_unscaled_reward_units():
    config = recipes.cartpole(env=partial(Corridor, [3]), discount=0.5, reward_scale=0.1)
    result = evaluate(config, constant_policy(0.4), np.random.default_rng(0), episodes=21)
    assert result.returns == [3.0] * 21
    assert result.predicted_q == pytest.approx(4.0)
    assert result.realised_return == pytest.approx((1.75 + 1.5 + 1) / 3)


def test_short_episodes_are_not_favoured():
    config = recipes.cartpole(env=partial(Corridor, [1, 99]))
    scores = [evaluate(config, constant_policy(0), np.random.default_rng(seed), 17) for seed in range(30)]
    assert np.mean([score.mean_return for score in scores]) == pytest.approx(50, abs=7)


def test_an_episode_that_would_never_end_is_cut():
    config = recipes.cartpole(env=partial(Corridor, [-1]))
    assert evaluate(config, constant_policy(0), np.random.default_rng(0), 1).returns == [5_000]


def test_the_network_is_asked_only_when_an_environment_acts_greedily():
    network, asked = torch.nn.Linear(1, 3), []
    network.load_state_dict({"weight": torch.zeros(3, 1), "bias": torch.tensor([0.0, 1.0, 0.0])})
    network.register_forward_hook(lambda *_: asked.append(True))
    policy, states, rng = Policy(network, 3), np.zeros((3000, 1), np.float32), np.random.default_rng(0)
    assert np.bincount(policy.act(states, 1.0, rng)) / 3000 == pytest.approx([1 / 3] * 3, abs=0.03)
    assert not asked
    assert np.bincount(policy.act(states, 0.3, rng)) / 3000 == pytest.approx([0.1, 0.8, 0.1], abs=0.03)
    assert len(asked) == 1
