"""Checks for lesson 01: the return and a sweep of value iteration."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_utils.checks.compare import expect
from course_utils.checks.exercise import Exercise, Mistake
from course_utils.tabular.dynamic_programming import discounted_return, value_iteration_sweep


def verify_discounted_return(attempt: Callable[..., Any]) -> None:
    rewards = [1.0, 3.0, 8.0]
    expect(
        attempt(given := rewards.copy(), 0.5),
        4.5,
        given="For rewards [1, 3, 8] and γ = 0.5",
        mistakes={
            "You add the rewards without discounting them.": 12,
            "You discount the first reward too. Its weight is γ⁰ = 1.": 2.25,
            "Your weights run backwards: the last reward should count least.": 9.75,
            "Every reward gets the same γ. The power should grow: 1, γ, γ², …": 6,
            "Your weight stops shrinking after one step. The third reward gets γ².": 6.5,
            "Only the first reward counts. Is `return` inside the loop?": 1,
            "Only the last reward counts. Do you overwrite the total, where you should add to it?": 2,
            "You return the terms one by one. Add them up.": [1, 1.5, 2],
        },
    )
    if given != rewards:
        raise Mistake("You change the caller's list. `reversed(rewards)` leaves it as it was.")
    expect(attempt([0.0, -2.0, 0.0, 0.0, 10.0], 0.9), 4.761, "For rewards [0, -2, 0, 0, 10] and γ = 0.9")
    expect(attempt([5.0, 7.0], 0.0), 5, "For rewards [5, 7] and γ = 0")


def verify_value_iteration_sweep(attempt: Callable[..., Any]) -> None:
    q = np.array([[4.0, 2.0], [0.0, 8.0], [-2.0, -6.0]])
    reward = np.array([[1.0, 0.0], [0.0, 2.0], [-1.0, 3.0]])
    probability = np.array(
        [[[0.5, 0.5, 0], [0, 0.25, 0.75]], [[1, 0, 0], [0, 0.5, 0.5]], [[0.25, 0, 0.75], [0, 1, 0]]]
    )
    expected = value_iteration_sweep(q, probability, reward, 0.5)
    next_value = probability @ q.max(axis=1)
    overwritten = q.copy()
    for state, action in np.ndindex(q.shape):
        swept = value_iteration_sweep(overwritten, probability, reward, 0.5)
        overwritten[state, action] = swept[state, action]
    result = attempt(given := q.copy(), probability.copy(), reward.copy(), 0.5)
    if not np.array_equal(given, q):
        raise Mistake("You write into `q` while you still read from it. Build a new table, and return that.")
    expect(
        result,
        expected,
        given="For 3 states worth [4, 8, -2] at best, 2 actions and γ = 0.5",
        mistakes={
            "The discount is missing.": reward + next_value,
            "You discount the reward too. Only the next value waits a step.": 0.5 * (reward + next_value),
            "The reward is missing.": 0.5 * next_value,
            "You average the next actions. The agent will choose the best: take the maximum.": (
                reward + 0.5 * probability @ q.mean(axis=1)
            ),
            "`argmax` gives the number of the best action. Its value is `max`.": (
                reward + 0.5 * probability @ q.argmax(axis=1)
            ),
            "You take one maximum of the whole table. Each state has its own: `axis=1`.": reward
            + 0.5 * q.max(),
            "You use the value of the same state. Weigh the next states by `probability`.": (
                reward + 0.5 * q.max(axis=1, keepdims=True)
            ),
            "You return one value a state. Keep one for each action.": expected.max(axis=1),
            "You add the result to the old table. It replaces the old table.": q + expected,
            "You read from the new table while you fill it. Take every next value from `q`.": overwritten,
        },
    )
    rng = np.random.default_rng(0)
    larger = rng.normal(size=(5, 3)), rng.dirichlet(np.ones(5), size=(5, 3)), rng.normal(size=(5, 3))
    expected = value_iteration_sweep(*larger, 0.9)
    expect(attempt(*larger, 0.9), expected, "For 5 states, 3 actions and γ = 0.9")


EXERCISES = [
    Exercise(
        discounted_return,
        verify_discounted_return,
        hints={
            "Where do I start?": "`enumerate(rewards)` gives each reward with its delay k, from 0. "
            "Its weight is `discount**k`. (In Python `^` is not a power.)",
            "Can I do without powers?": "Walk from the last reward to the first, "
            "and apply G = r + γ G at each.",
        },
    ),
    Exercise(
        value_iteration_sweep,
        verify_value_iteration_sweep,
        hints={
            "Where do I start?": "From the inside of the formula. First find the best Q-value of every "
            "state, as an array of shape (states,).",
            "How do I sum over next states?": "`probability @ values` multiplies along the last axis and "
            "adds up: (states, actions, states) @ (states,) gives (states, actions). Loops are fine too.",
            "NumPy complains of a mismatch": "Each state's best is along its row: `q.max(axis=1)`.",
            "What about holes and the goal?": "They need no special case: in this model they lead only to "
            "themselves and pay 0.",
        },
    ),
]
