"""The training loop, for every algorithm and environment of the course. Read `Trainer.train` first."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from math import inf, isfinite

import numpy as np
import torch

from course_utils.dqn import schedules
from course_utils.dqn.acceleration import fastest_learner, fastest_network
from course_utils.dqn.agent import Learner, Policy
from course_utils.dqn.config import Config
from course_utils.dqn.diagnostics import DIAGNOSED_STATES, diagnose, weight_change
from course_utils.dqn.environments import Outcome
from course_utils.dqn.evaluation import play_episodes
from course_utils.dqn.graphed import GraphedLearner, GraphedPolicy, GraphedReplay
from course_utils.dqn.hardware import choose_device
from course_utils.dqn.networks import build_network
from course_utils.dqn.replay import Replay
from course_utils.dqn.schedules import Clock, crossed
from course_utils.dqn.setup import Stream, env_seeds, learner_reward, make_environments, random_stream
from course_utils.dqn.targets import copy_weights
from course_utils.errors import CourseError

# A log's name and one row for it. A bare None lets the consumer attend to other runs while this one waits.
Report = tuple[str, dict[str, float]] | None
TURN_DONE: Report = ("turn", {})  # everything is consistent here, so a checkpoint may be taken


class Trainer:
    """Everything that one run consists of. `graphs` chooses the parts of `graphed.py`."""

    replay: Replay
    policy: Policy
    learner: Learner

    def __init__(self, config: Config, seed: int, graphs: bool = False) -> None:
        self.config, self.seed, self.clock = config, seed, Clock()
        self.rng = random_stream(seed, Stream.TRAINING)
        self.device = choose_device(config)
        self.envs = make_environments(config, config.num_envs)
        torch.manual_seed(int(self.rng.integers(2**63)))
        shape, actions = self.envs.observation_shape, self.envs.action_count
        online = fastest_network(config, build_network(config, shape, actions).to(self.device))
        self.best, self.best_score = deepcopy(online), -inf
        if graphs:
            self.replay = replay = GraphedReplay(config, shape, self.envs.stacked_frames, self.device)
            self.policy = GraphedPolicy(online, actions)
            self.learner = GraphedLearner(config, online, actions, replay)
        else:
            self.replay = Replay(config, shape, self.envs.stacked_frames, self.device)
            self.policy = Policy(online, actions)
            self.learner = fastest_learner(config, online, actions, self.replay)
        self.evaluating = False  # a checkpoint may be taken then too, and the evaluation begun again
        self.test_returns: list[float] = []
        self.last_update: tuple[torch.Tensor, torch.Tensor] | None = None

    def train(self) -> Iterator[Report]:
        """Deep Q-learning with experience replay. Saving and drawing are left to the consumer."""
        config, clock, learner, replay = self.config, self.clock, self.learner, self.replay
        if self.evaluating:
            yield from self.evaluate()
        observation = self.begin_episodes()

        while schedules.fraction_done(config, clock) < 1:
            before = replace(clock)

            # Act. Atari's emulators play the turn on their own threads while the network learns.
            yield from self.policy.look_at(observation)
            action = self.policy.act(observation, schedules.epsilon(config, clock), self.rng)
            self.envs.send(action)

            # Learn from the past.
            for _ in range(schedules.updates_due(config, clock)):
                if schedules.diagnosis_due(config, clock):
                    yield "diagnostics", self.diagnosed_update()
                else:
                    self.update()
                if crossed(config.target_period_updates, clock.updates - 1, clock.updates):
                    learner.update_target()
            yield None

            # Remember what happened.
            outcome = self.envs.receive()
            observation = outcome.observation
            reward = learner_reward(config, outcome.reward)
            replay.add(action, reward, outcome.terminal, observation, outcome.restarted)
            yield from self.count_steps_and_episodes(outcome)
            if crossed(config.target_period_episodes, before.episodes, clock.episodes):
                learner.update_target()

            yield from self.measure(before)
            yield TURN_DONE

    def begin_episodes(self) -> np.ndarray:
        count = self.config.num_envs
        observation = self.envs.reset(env_seeds(self.rng, count))
        self.policy.q_values(observation)  # refuses a network of the wrong shape, before any update
        self.replay.begin(observation)
        self.scores, self.lengths = np.zeros(count), np.zeros(count, dtype=int)
        return observation

    def update(self) -> None:
        batch = self.replay.sample(self.config.batch_size, self.rng)
        self.last_update = self.learner.update(batch, schedules.learning_rate(self.config, self.clock))
        self.clock.updates += 1

    def diagnosed_update(self) -> dict[str, float]:
        """The same update, with measurements of the network just before it and of how far it moves it."""
        rng = random_stream(self.seed, Stream.DIAGNOSTICS, self.clock.updates)
        states = self.replay.sample(DIAGNOSED_STATES, rng).state
        row = {"update": self.clock.updates, **diagnose(self.learner.online, states)}
        before = self.learner.optimizer.weights.clone()
        self.update()
        return row | weight_change(before, self.learner.optimizer.weights)

    def count_steps_and_episodes(self, outcome: Outcome) -> Iterator[Report]:
        self.clock.steps += self.config.num_envs - int(np.count_nonzero(outcome.restarted))
        self.scores += outcome.reward
        self.lengths += ~outcome.restarted
        for i in outcome.ended.nonzero()[0]:
            if self.clock.episodes == self.config.total_episodes:
                return
            self.clock.episodes += 1
            episode = {"episode": self.clock.episodes, "return": self.scores[i], "length": self.lengths[i]}
            yield "episodes", episode
            self.scores[i] = self.lengths[i] = 0

    def measure(self, before: Clock) -> Iterator[Report]:
        config, clock = self.config, self.clock
        is_last = schedules.fraction_done(config, clock) == 1
        if is_last or crossed(config.log_period_steps, before.steps, clock.steps):
            yield from self.report_learning()
        period = config.evaluation_period_steps
        if period and (is_last or crossed(period, before.steps, clock.steps)):
            yield from self.evaluate()

    def report_learning(self) -> Iterator[Report]:
        if self.last_update is None:
            return
        predicted, target = self.last_update
        loss, mean_q = float(self.learner.loss(predicted, target)), float(predicted.mean())
        if not isfinite(loss):
            raise CourseError(
                f"The loss became {loss} by step {self.clock.steps:,}: the Q-values diverged, or a target "
                "or a reward is not a finite number. Lower learning_rate or reward_scale; if the target "
                "function or the environment is your own, look there first."
            )
        epsilon = schedules.epsilon(self.config, self.clock)
        yield "learning", {"update": self.clock.updates, "epsilon": epsilon, "loss": loss, "mean_q": mean_q}

    def evaluate(self) -> Iterator[Report]:
        config, self.evaluating = self.config, True
        rng = random_stream(self.seed, Stream.EVALUATION, self.clock.steps)
        result = yield from play_episodes(
            config, self.policy, rng, config.evaluation_episodes, config.evaluation_steps
        )
        self.evaluating = False
        if result.mean_return >= self.best_score:
            self.best_score = result.mean_return
            copy_weights(self.learner.online, self.best)
        yield (
            "evaluations",
            {
                "mean_return": result.mean_return,
                "episodes": len(result.returns),
                "predicted_q": result.predicted_q,
                "realised_return": result.realised_return,
            },
        )

    def test(self) -> Iterator[None]:
        """Plays the kept agent on fresh episodes, and leaves their returns in `test_returns`."""
        if episodes := self.config.test_episodes:
            rng = random_stream(self.seed, Stream.TEST)
            result = yield from play_episodes(self.config, self.kept_policy(), rng, episodes)
            self.test_returns = result.returns

    def kept_policy(self) -> Policy:
        """The agent that the run leaves behind."""
        use_best = self.config.keep_best and self.best_score > -inf
        return self.policy.for_network(self.best) if use_best else self.policy
