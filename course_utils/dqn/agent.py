"""The agent: two networks, how it acts, and one update."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from course_utils.dqn.config import Config
from course_utils.dqn.networks import QNetwork
from course_utils.dqn.optimizers import Adam, DeepMindRMSProp
from course_utils.dqn.replay import Batch
from course_utils.dqn.targets import TARGETS, copy_weights
from course_utils.errors import CourseError


class Policy:
    """Acts ε-greedily on a Q-network."""

    def __init__(self, network: QNetwork, action_count: int) -> None:
        self.network, self.action_count = network, action_count
        self.device = next(network.parameters()).device

    def look_at(self, observation: np.ndarray) -> Iterable[None]:
        """A policy on a shared GPU starts valuing here, and yields to other runs until that is done."""
        return ()

    @torch.no_grad()
    def q_values(self, observation: np.ndarray) -> np.ndarray:
        q = self.network(torch.from_numpy(observation).to(self.device))
        expect_shape(q, (len(observation), self.action_count), "network", "one row of Q-values per state")
        return q.cpu().numpy()

    def act(
        self, observation: np.ndarray, epsilon: float, rng: np.random.Generator, q: np.ndarray | None = None
    ) -> np.ndarray:
        """The network is not asked if its answer, `q`, is given, or if every environment explores."""
        coin, die = rng.random((2, len(observation)))
        action, greedy = (die * self.action_count).astype(np.int64), coin >= epsilon
        if not greedy.any():
            return action
        q = self.q_values(observation) if q is None else q
        return np.where(greedy, q.argmax(axis=1), action)

    def for_network(self, network: QNetwork) -> "Policy":
        return Policy(network, self.action_count)


class Learner:
    """Moves the online network's Q(s, a) towards the algorithm's target."""

    rmsprop = DeepMindRMSProp

    def __init__(self, config: Config, online: QNetwork, action_count: int) -> None:
        self.config, self.online = config, online
        # Keras also averages over the actions not taken, whose error is 0.
        self.mse_weight = 1 / action_count if config.loss == "keras_mse" else 1.0
        self.target = deepcopy(online).requires_grad_(False)
        self.compute_target = config.algorithm if callable(config.algorithm) else TARGETS[config.algorithm]
        parameters = [parameter for parameter in online.parameters() if parameter.requires_grad]
        self.optimizer = (
            Adam(parameters, config.adam_epsilon)
            if config.optimizer == "adam"
            else self.rmsprop(parameters, config.batch_size)
        )

    def update(self, batch: Batch, learning_rate: float | Tensor) -> tuple[Tensor, Tensor]:
        """One gradient step. Returns the predictions and their targets."""
        with torch.no_grad():
            target = self.compute_target(batch, self.online, self.target_network())  # (batch,)
        expect_shape(target, batch.reward.shape, "target function", "one number per transition")
        predicted = self.backpropagate(batch, target.float())
        self.optimizer.step(learning_rate)
        return predicted, target

    def backpropagate(self, batch: Batch, target: Tensor) -> Tensor:
        """Leaves the loss's gradient with the optimizer, and returns Q(s, a)."""
        q = self.online(batch.state)  # (batch, actions)
        predicted = q.gather(1, batch.action.unsqueeze(1)).squeeze(1)  # (batch,)
        self.optimizer.zero_grad()
        self.loss(predicted, target).backward()
        return predicted.detach()

    def loss(self, predicted: Tensor, target: Tensor) -> Tensor:
        if self.config.loss == "huber":
            return functional.huber_loss(predicted, target)
        return functional.mse_loss(predicted, target) * self.mse_weight

    def target_network(self) -> QNetwork:
        return self.target

    @torch.no_grad()
    def update_target(self) -> None:
        rule = self.config.target_update
        (rule if callable(rule) else copy_weights)(self.online, self.target)


def expect_shape(value: Any, shape: tuple[int, ...], part: str, meaning: str) -> None:
    """A wrong shape would broadcast, and train on nonsense without any error."""
    if not isinstance(value, Tensor):
        raise CourseError(f"Your {part} returned {type(value).__name__}. Return a tensor with {meaning}.")
    if value.shape != shape:
        raise CourseError(
            f"Your {part} returned shape {tuple(value.shape)}, but it must return {tuple(shape)}: {meaning}. "
            "Print the shape after each line; a missing .squeeze(1) or a wrong dim= is the usual cause."
        )
