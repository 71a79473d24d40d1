"""Checks a training loop by watching it, so that the verdict needs no training and no luck.

The loop gets a scripted environment, and a replay and an optimizer that take notes. The optimizer
leaves the weights alone, so the greedy action and the right gradient are known at every step.
"""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from course_utils.checks import probes
from course_utils.checks.compare import expect, show
from course_utils.checks.exercise import Mistake
from course_utils.dqn.plain import ReplayBuffer, Settings, Transition
from course_utils.dqn.replay import Batch
from course_utils.dqn.targets import deep_q_target

SETTINGS = Settings(steps=14, discount=0.75, epsilon=0.0, batch_size=4)
EPISODE_STEPS = 3
ACTION_COUNT = 3
RIGHT = "right"
WRONG_ORDER = "Part 2: the order is `Transition(state, action, reward, discount, next_state)`."


class ScriptedEnv(gym.Env):
    """No observation comes twice. Episodes end by termination and by time limit in turn."""

    def __init__(self, step_limit: int) -> None:
        self.observation_space = gym.spaces.Box(-1, 1, (2,))
        self.action_space = gym.spaces.Discrete(ACTION_COUNT, seed=0)
        self.step_limit, self.age, self.shown = step_limit, EPISODE_STEPS, 0
        self.history: list[Transition] = []
        self.scores: list[float] = []

    def observe(self) -> np.ndarray:
        self.shown += 1
        self.observation = np.array([np.cos(self.shown), np.sin(self.shown)], dtype=np.float32)
        return self.observation

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        if 0 < self.age < EPISODE_STEPS:
            raise Mistake("You reset in the middle of an episode. Reset only when one is over.")
        self.age, self.score = 0, 0.0
        return self.observe(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.refuse_bad_step(action)
        state, reward = self.observation, float(len(self.history) % 5 + 1)
        self.age += 1
        self.score += reward
        ended = self.age == EPISODE_STEPS
        terminated = ended and len(self.scores) % 2 == 0
        if ended:
            self.scores.append(self.score)
        discount = 0.0 if terminated else SETTINGS.discount
        self.history.append(Transition(state, int(action), reward, discount, self.observe()))
        return self.observation, reward, terminated, ended and not terminated, {}

    def refuse_bad_step(self, action: Any) -> None:
        if not isinstance(action, int | np.integer):
            raise Mistake(
                "`env.step` needs an action's number as a plain integer, such as `int(q.argmax())`.",
                f"It got {action!r}.",
            )
        if not 0 <= action < ACTION_COUNT:
            raise Mistake(
                "Part 1: this task has no such action. Each task has its own number: `env.action_space.n`.",
                f"With {ACTION_COUNT} actions on offer, `env.step` got {action}.",
            )
        if len(self.history) == self.step_limit:
            raise Mistake("Your loop goes on past `settings.steps`, which counts steps, not episodes.")
        if self.age == EPISODE_STEPS:
            cause = "a termination" if len(self.scores) % 2 else "a time limit (`truncated`)"
            moment = f"after {cause}" if self.scores else "at the very start"
            raise Mistake(f"You step without calling `env.reset()` {moment}.")


class WatchedReplay(ReplayBuffer):
    def __init__(self) -> None:
        super().__init__(capacity=1_000)
        self.batches: list[Batch] = []

    def add(self, transition: Transition) -> None:
        if [np.ndim(part) for part in transition] != [1, 0, 0, 0, 1]:
            raise Mistake(WRONG_ORDER)
        super().add(transition)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        if len(self) < SETTINGS.batch_size:
            raise Mistake("You sample too early. Wait until the replay holds `settings.batch_size` items.")
        self.batches.append(super().sample(size, rng))
        return self.batches[-1]


class WatchedOptimizer:
    def __init__(self, network: nn.Linear) -> None:
        self.network, self.zero_grad = network, network.zero_grad
        self.gradients: list[Tensor] = []

    def step(self) -> None:
        gradient = self.network.weight.grad
        if gradient is None or not gradient.any():
            raise Mistake(
                "There is no gradient when `optimizer.step()` runs. "
                "The order is `zero_grad()`, `loss.backward()`, `step()`."
            )
        self.gradients.append(gradient.clone())


class Trial:
    """One short run of a loop, and everything that it did."""

    def __init__(self, loop: Callable[..., Any], settings: Settings) -> None:
        self.network = nn.Linear(2, ACTION_COUNT, bias=False)
        self.network.load_state_dict({"weight": torch.tensor([[2.0, 0.0], [-1.0, 2.0], [-1.0, -2.0]])})
        self.env, self.replay = ScriptedEnv(settings.steps), WatchedReplay()
        self.optimizer = WatchedOptimizer(self.network)
        self.asked_for_target = False
        rng = np.random.default_rng(0)
        self.scores = loop(self.env, self.network, self.optimizer, self.replay, self.target, settings, rng)
        if len(self.env.history) < settings.steps:
            raise Mistake(
                "Your loop stops early. Is the `return` inside it, or a `break`?",
                f"It took {len(self.env.history)} of {settings.steps} steps.",
            )

    def target(self, batch: Batch, online: nn.Module, target: nn.Module) -> Tensor:
        self.asked_for_target = True
        return deep_q_target(batch, online, target)

    def greedy_actions(self) -> list[int]:
        return [int(self.network(torch.tensor(step.state)).argmax()) for step in self.env.history]

    def actions(self) -> list[int]:
        return [step.action for step in self.env.history]


def verify_training_loop(attempt: Callable[..., Any]) -> None:
    greedy = Trial(attempt, SETTINGS)
    exploring = Trial(attempt, SETTINGS._replace(steps=40, epsilon=1.0))
    verify_memory(greedy)
    verify_acting(greedy, exploring)
    verify_learning(exploring)  # where the action taken is often not the best one
    if not exploring.asked_for_target:
        raise Mistake("Part 3: call the argument `compute_target`, so that your loop works with any target.")
    mistakes = {"Part 4: set the score back to 0 when an episode ends.": np.cumsum(greedy.env.scores)}
    expect(greedy.scores, greedy.env.scores, "For the scores of the finished episodes", mistakes)


def verify_memory(trial: Trial) -> None:
    stored, happened = list(trial.replay.transitions), trial.env.history
    if len(stored) != len(happened):
        raise Mistake(
            "Part 2: add exactly one transition for every step, an episode's last step included.",
            f"After {len(happened)} steps the replay holds {len(stored)}.",
        )
    kept, real = (Transition._make(map(np.array, zip(*steps, strict=True))) for steps in (stored, happened))
    if np.array_equal(kept.state, kept.next_state):
        raise Mistake("Part 2: you store the same state twice. Move on to `next_state` only after storing.")
    if np.array_equal(kept.state[0], kept.state[1]):
        raise Mistake("Part 4: `state` stays the same from step to step. Set `state = next_state`.")
    if not np.array_equal(kept.state[:EPISODE_STEPS], real.state[:EPISODE_STEPS]):
        raise Mistake(WRONG_ORDER)
    if not np.array_equal(kept.state, real.state):
        raise Mistake("Part 4: a new episode must start from the state that `env.reset()` returns.")
    if not np.array_equal(kept.next_state, real.next_state):
        raise Mistake("Part 2: store the `next_state` that `env.step` returned, before any reset.")
    expect(kept.action, real.action, "For the stored actions")
    expect(kept.reward, real.reward, "For the stored rewards")
    goes_on = np.arange(1, len(happened) + 1) % EPISODE_STEPS != 0
    expect(
        kept.discount,
        real.discount,
        f"For the stored discounts, with γ = {SETTINGS.discount}, a termination at step {EPISODE_STEPS} "
        f"and a time limit at step {2 * EPISODE_STEPS}",
        {
            "Part 2: you treat a time limit as the task's end. Only `terminated` makes the discount 0.": (
                SETTINGS.discount * goes_on
            ),
            "Part 2: you would bootstrap from a terminal state. Store a discount of 0 there.": (
                np.full(len(happened), SETTINGS.discount)
            ),
            "Part 2: `DISCOUNT` belongs to the probes. Store `settings.discount`.": (
                probes.DISCOUNT * (real.discount > 0)
            ),
            "Part 2: you store a flag. Store the discount itself: `settings.discount`, or 0.": (
                real.discount == 0
            ),
        },
    )


def verify_acting(greedy: Trial, exploring: Trial) -> None:
    if greedy.actions() != greedy.greedy_actions():
        raise Mistake(
            "Part 1: with ε = 0, take the action with the highest Q-value. Is your comparison reversed?",
            f"You took {show(greedy.actions())}; the best were {show(greedy.greedy_actions())}.",
        )
    if exploring.actions() == exploring.greedy_actions():
        raise Mistake("Part 1: your agent never explores, even with `settings.epsilon` at 1.")
    if len(set(exploring.actions())) < ACTION_COUNT:
        raise Mistake("Part 1: exploring must reach every action. There are `env.action_space.n` of them.")


def verify_learning(trial: Trial) -> None:
    gradients, batches = trial.optimizer.gradients, trial.replay.batches
    steps = len(trial.env.history)
    if not gradients:
        raise Mistake("Part 3: the network never learns, since `optimizer.step()` is never called.")
    if len(gradients) < steps - SETTINGS.batch_size or len(gradients) != len(batches):
        raise Mistake(
            "Part 3: draw one fresh batch and make one update at every step, once there is enough to draw.",
            f"In {steps} steps you drew {len(batches)} batches and made {len(gradients)} updates.",
        )
    if any(len(batch.reward) != SETTINGS.batch_size for batch in batches):
        raise Mistake("Part 3: a batch must have `settings.batch_size` transitions.")

    got = torch.stack(gradients)
    candidates = [candidate_gradients(trial.network, batch) for batch in batches]
    by_diagnosis = {key: torch.stack([found[key] for found in candidates]) for key in candidates[0]}
    right = by_diagnosis.pop(RIGHT)
    if proportional(got, right):
        return
    by_diagnosis["gradients pile up from one update to the next. Call `optimizer.zero_grad()`."] = (
        right.cumsum(dim=0)
    )
    by_diagnosis["your update climbs the loss. Look for a stray minus sign."] = -right
    for diagnosis, wrong in by_diagnosis.items():
        if proportional(got, wrong):
            raise Mistake(f"Part 3: {diagnosis}")
    raise Mistake("Part 3: the loss should be the mean squared gap between the target and Q(s, a).")


def candidate_gradients(network: nn.Linear, batch: Batch) -> dict[str, Tensor]:
    """The gradient of the right loss, and of each usual wrong one."""
    q, target = network(batch.state), deep_q_target(batch, network, network)
    predicted = q[range(len(q)), batch.action]
    leaky_target = batch.reward + batch.discount * network(batch.next_state).amax(dim=1)
    errors = {
        RIGHT: target - predicted,
        "you train the best action's Q-value. Train that of the action taken, `batch.action`.": (
            target - q.amax(dim=1)
        ),
        "shapes (batch,) and (batch, 1) broadcast to a square in your loss. Add `.squeeze(1)`.": (
            target - predicted.unsqueeze(1)
        ),
        "a gradient leaks through your target. Get it from `compute_target`.": leaky_target - predicted,
    }
    return {
        diagnosis: torch.autograd.grad(error.square().mean(), network.weight, retain_graph=True)[0]
        for diagnosis, error in errors.items()
    }


def proportional(a: Tensor, b: Tensor) -> bool:
    """A sum for a mean, or a factor of a half, changes the step size and nothing else."""
    return torch.allclose(a / a.norm(), b / b.norm(), atol=1e-4)
