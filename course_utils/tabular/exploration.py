"""Choosing actions from Q-values. Each row belongs to a different run."""

import numpy as np

from course_utils.errors import CourseError


def greedy(q_values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The best action of each row. Ties are broken at random, where `argmax` would always take the first."""
    if q_values.ndim < 2:
        raise CourseError("greedy takes all the rows at once, and gives an action for each.")
    is_best = q_values == q_values.max(axis=1, keepdims=True)
    return (is_best * rng.random(q_values.shape)).argmax(axis=1)


def epsilon_greedy(q_values: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """One action a row: any action with probability epsilon, otherwise a greedy one."""
    runs, action_count = q_values.shape
    explores = rng.random(runs) < epsilon
    return np.where(explores, rng.integers(action_count, size=runs), greedy(q_values, rng))
