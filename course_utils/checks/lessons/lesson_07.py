"""Lesson 07: the interval on a difference."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_utils.analysis.statistics import degrees_of_freedom, t_multiplier, welch_interval
from course_utils.checks.compare import expect
from course_utils.checks.exercise import Exercise

# Unequal in size and in spread, so that every mistake gives its own interval.
CASES = [([10.0, 14.0, 18.0], [1.0, 2.0, 4.0, 5.0]), ([-3.0, 0.0, 1.0, 2.0, 5.0], [20.0, 8.0])]


def verify_welch_interval(attempt: Callable[..., Any]) -> None:
    for a, b in CASES:
        expect(
            attempt(np.array(a), np.array(b)),
            welch_interval(np.array(a), np.array(b)),
            given=f"For a = {a} and b = {b}",
            mistakes=mistaken_intervals(np.array(a), np.array(b)),
        )


def mistaken_intervals(a: np.ndarray, b: np.ndarray) -> dict[str, tuple[float, float]]:
    sizes, variances = np.array([len(a), len(b)]), np.array([a.var(ddof=1), b.var(ddof=1)])
    gap, noise, t = a.mean() - b.mean(), variances / sizes, t_multiplier(degrees_of_freedom(a, b))
    error = np.sqrt(noise.sum())
    pooled = np.sqrt(np.average(variances, weights=sizes - 1) * (1 / sizes).sum())
    margins = {
        "`np.var` divides by n unless you pass `ddof=1`, which makes the interval too narrow.": (
            t * np.sqrt(a.var() / len(a) + b.var() / len(b))
        ),
        "You use the spread of single runs. Divide each variance by its number of runs.": (
            t * np.sqrt(variances.sum())
        ),
        "The groups may differ in size: divide each variance by its own group's.": (
            t * np.sqrt(variances.sum() / len(a))
        ),
        "You add two standard errors. Add the variances, then take one root.": t * np.sqrt(noise).sum(),
        "You put standard deviations under the root. Square them first.": (
            t * np.sqrt((np.sqrt(variances) / sizes).sum())
        ),
        "`np.var` is s² already. Don't square it again.": t * np.sqrt((variances**2 / sizes).sum()),
        "The square root is missing from the standard error.": t * noise.sum(),
        "That reaches one standard error each way. Multiply by t.": error,
        "1.96 is right only for very many runs. Use `t_multiplier`.": 1.96 * error,
        "You count n + m − 2 degrees of freedom. Use `degrees_of_freedom(a, b)`.": (
            t_multiplier(sizes.sum() - 2) * error
        ),
        "That is the pooled interval, which assumes equal spreads. Keep the two variances apart.": (
            t_multiplier(sizes.sum() - 2) * pooled
        ),
        "Return the low end first.": -t * error,
    }
    return {diagnosis: (gap - margin, gap + margin) for diagnosis, margin in margins.items()} | {
        "You subtract the wrong way round: it is a minus b.": (-gap - t * error, -gap + t * error),
        "You return the gap and the margin. Return the two ends.": (gap, t * error),
    }


EXERCISES = [
    Exercise(
        welch_interval,
        verify_welch_interval,
        hints={
            "How do I get s²?": "`np.var(a, ddof=1)`, and n is `len(a)`.",
            "Where does t come from?": "`t_multiplier(degrees_of_freedom(a, b))`. Both are imported above.",
        },
    )
]
