"""Checks for lesson 02: the Q-learning update and ε-greedy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_utils.checks.compare import expect, expect_shape, show
from course_utils.checks.exercise import Exercise, Mistake
from course_utils.tabular.exploration import epsilon_greedy
from course_utils.tabular.td_control import q_learning_update

ROWS = 4000
SHARE_TOLERANCE = 0.035  # over four standard errors of a share of ROWS draws


def verify_q_learning_update(attempt: Callable[..., Any]) -> None:
    q_value, reward = np.array([2.0, 4.0]), np.array([1.0, -2.0])
    next_q_values = np.array([[0.0, 10.0, 2.0], [-4.0, -8.0, -6.0]])
    best = next_q_values.max(axis=1)
    target = reward + 0.5 * best

    def update(*terminated: bool) -> Any:
        return attempt(q_value.copy(), reward.copy(), next_q_values.copy(), np.array(terminated), 0.1, 0.5)

    def towards(goal: np.ndarray) -> np.ndarray:
        return q_value + 0.1 * (goal - q_value)

    case = "For Q = [2, 4], r = [1, -2], next Q = [[0, 10, 2], [-4, -8, -6]], α = 0.1 and γ = 0.5"
    expect(
        update(False, False),
        towards(target),
        given=case,
        mistakes={
            "You return the target itself. Move only a fraction α of the way to it.": target,
            "You return only the change. Add it to the old estimate.": towards(target) - q_value,
            "You add α × target. The TD error is the target minus the old estimate.": q_value + 0.1 * target,
            "You move away from the target. Check the sign of the TD error.": 2 * q_value - towards(target),
            "The discount is missing.": towards(reward + best),
            "You use the lesson's `DISCOUNT`. Use the argument, `discount`.": towards(reward + 0.95 * best),
            "You discount the reward too. Only the next value waits a step.": towards(0.5 * (reward + best)),
            "You take one maximum over all the runs. Each has its own: `axis=1`.": towards(reward + 0.5 * 10),
            "You average the next actions. Take the best.": towards(
                reward + 0.5 * next_q_values.mean(axis=1)
            ),
            "`argmax` gives the number of the best action. Its value is `max`.": (
                towards(reward + 0.5 * next_q_values.argmax(axis=1))
            ),
            "The next value is dropped though the episode goes on. Keep it with `1 - terminated`.": towards(
                reward
            ),
        },
    )
    expect(
        update(True, False),
        towards(np.array([reward[0], target[1]])),
        given=f"{case}, where the first run terminated",
        mistakes={
            "Your target bootstraps from a terminal state. There it is the reward alone.": towards(target),
            "You lose the last reward. Multiply only the next value by 1 − d.": towards(target * [0, 1]),
            "One run's ending stops all of them. Each has its own `terminated`.": towards(reward),
        },
    )
    rng = np.random.default_rng(0)
    one_action = rng.normal(size=4), rng.normal(size=4), rng.normal(size=(4, 1)), np.arange(4) == 2
    expected = q_learning_update(*one_action, 0.7, 0.9)
    expect(attempt(*one_action, 0.7, 0.9), expected, "For 4 runs, one next action, α = 0.7 and γ = 0.9")


def verify_epsilon_greedy(attempt: Callable[..., Any]) -> None:
    def choose(q_values: Any, epsilon: float, seed: int = 0) -> np.ndarray:
        actions = attempt(np.array(q_values, dtype=float), epsilon, np.random.default_rng(seed))
        expect_shape(actions, (len(q_values),), f"For {len(q_values)} runs, one action each")
        return np.asarray(actions)

    def shares(row: list[int], epsilon: float) -> np.ndarray:
        actions = choose([row] * ROWS, epsilon)
        if actions.dtype.kind not in "iu" or not np.isin(actions, range(len(row))).all():
            raise Mistake(
                f"Actions must be integers that number a column, here 0 to {len(row) - 1}.",
                f"Got {show(np.unique(actions))}, of type {actions.dtype}.",
            )
        return np.bincount(actions, minlength=len(row)) / ROWS

    def expect_shares(row: list[int], epsilon: float, right: list[float], diagnosis: str) -> None:
        got = shares(row, epsilon)
        if not np.allclose(got, right, atol=SHARE_TOLERANCE):
            evidence = f"For Q = {row} and ε = {epsilon}, the actions' shares are {show(got.round(2))}"
            raise Mistake(diagnosis, f"{evidence}; expected about {show(np.round(right, 2))}.")

    row = [1, 2, 9, 3]
    if set(choose([row] * 50, 1)) == {2} != set(choose([row] * 50, 0)):
        raise Mistake("You have it the wrong way round: ε is the chance of exploring.")
    expect(
        choose([[1, 5, 2], [7, 0, 3], [-4, -2, -1], [0, 6, 1]], 0),
        [1, 0, 2, 1],
        given="For Q = [[1, 5, 2], [7, 0, 3], [-4, -2, -1], [0, 6, 1]] and ε = 0",
        mistakes={"You return the best value. Return the number of its action.": [5, 7, -1, 6]},
    )
    if all(set(choose([row] * 50, 1, seed)) == {2} for seed in range(5)):
        raise Mistake("You never explore.", "With ε = 1 every run still took the best action.")
    if shares(row, 1).max() == 1:
        raise Mistake("All the runs share one random action. Draw one each, with `size=runs`.")
    expect_shares(row, 1, [0.25] * 4, "Exploring must give every action the same chance, the best included.")
    expect_shares(
        [*row, 0, 0],
        1,
        [1 / 6] * 6,
        "Not every task has four actions. Read their number from `q_values.shape`.",
    )
    if shares(row, 0.4)[2] == 1 or np.allclose(shares(row, 0.4), 0.25, atol=SHARE_TOLERANCE):
        raise Mistake("One coin decides for all the runs. Toss one each: `rng.random(runs)`.")
    expect_shares(row, 0.4, [0.1, 0.1, 0.7, 0.1], "You explore too often, or too seldom.")
    expect_shares(
        [5, 0, 5], 0, [0.5, 0, 0.5], "Ties always go to the same action. Use `greedy(q_values, rng)`."
    )
    if not np.array_equal(choose([row] * 50, 0.5), choose([row] * 50, 0.5)):
        raise Mistake("The same seed gives different actions. Draw from `rng`, not from `np.random`.")


EXERCISES = [
    Exercise(
        q_learning_update,
        verify_q_learning_update,
        hints={
            "Where do I start?": "Three lines: each run's best next value, the target, "
            "and the old estimate moved towards the target.",
            "`if terminated:` raises an error": "It is an array, with one entry a run. Multiply the next "
            "value by `1 - terminated`, which is 0 where the episode ended and 1 elsewhere.",
        },
    ),
    Exercise(
        epsilon_greedy,
        verify_epsilon_greedy,
        hints={
            "How do I toss a coin for each run?": "`rng.random(runs) < epsilon` is true with chance ε.",
            "How do I mix the two kinds of action?": "Make both for every run, then pick with "
            "`np.where(explores, random_actions, greedy_actions)`.",
        },
    ),
]
