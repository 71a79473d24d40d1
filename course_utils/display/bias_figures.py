"""Pictures of maximisation bias. One estimator has DQN's colour, and two have Double DQN's."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

from course_utils.display.style import ALGORITHM_COLOURS, GREEN, GREY, label_source
from course_utils.tabular.overestimation import GAMBLE_MEAN, BiasRuns, EstimatorErrors, PolynomialFits

SINGLE, DOUBLE = ALGORITHM_COLOURS["dqn"], ALGORITHM_COLOURS["double_dqn"]


def plot_estimator_errors(errors: EstimatorErrors) -> None:
    figure, axes = plt.subplots(figsize=(9.5, 3.2))
    places = np.arange(len(errors.action_counts))
    for offset, values, colour, label in (
        (-0.2, errors.single, SINGLE, "the max: one estimate picks and values"),
        (0.2, errors.double, DOUBLE, "double: one picks, another values"),
    ):
        bars = axes.bar(places + offset, values.mean(axis=1), 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="{:z.2f}", fontsize=8, color=colour, padding=2)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xticks(places, map(str, errors.action_counts))
    axes.set(xlabel="number of actions, all truly worth 0", ylabel="mean estimate of the best")
    axes.margins(y=0.1)
    axes.use_sticky_edges = False
    axes.legend(loc="upper left")
    repetitions = errors.single.shape[1]
    label_source(figure, f"Live, {repetitions:,} repetitions; after van Hasselt et al. (2016), figure 1")
    plt.show()


def plot_polynomial_fits(rows: Sequence[PolynomialFits]) -> None:
    figure, grid = plt.subplots(len(rows), 2, figsize=(9, 0.6 + 1.8 * len(rows)), sharex=True, squeeze=False)
    for fits, (left, right) in zip(rows, grid, strict=True):
        left.plot(fits.states, fits.estimates, color=GREY, linewidth=0.6, alpha=0.5)
        left.plot([], color=GREY, linewidth=0.6, label="each action's fit")
        left.plot(fits.states, fits.true_value, color=GREEN, linewidth=2, label="true value")
        left.plot(fits.states, fits.estimates.max(axis=1), color=SINGLE, label="the fits' maximum")
        left.set(title=f"{fits.name}, fitted with degree {fits.degree}", ylabel="value")
        lowest = max(fits.estimates.min(), -fits.estimates.max())  # deep dips never win a max
        left.set_ylim(bottom=lowest - 0.2)
        right.axhline(0, color=GREY, linewidth=0.8)
        for error, colour, name in (
            (fits.single_error, SINGLE, "maximum"),
            (fits.double_error, DOUBLE, "double"),
        ):
            right.plot(fits.states, error, color=colour, label=f"{name}: mean {error.mean():+.2f}")
        right.set_ylabel("error")
        right.legend(loc="lower center", bbox_to_anchor=(0.5, 0.95), ncols=2)
    for axes in grid[-1]:
        axes.set_xlabel("state")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    label_source(figure, "Exact, no randomness; after van Hasselt et al. (2016), figure 2")
    plt.show()


def plot_bias_runs(*results: BiasRuns) -> None:
    figure, (choices, values) = plt.subplots(1, 2, figsize=(9, 3.2))
    for result in results:
        colour, label = (DOUBLE, "Double Q-learning") if result.double else (SINGLE, "Q-learning")
        episodes = np.arange(1, result.went_left.shape[1] + 1)
        choices.plot(episodes, result.went_left.mean(axis=0), color=colour, label=label)
        values.plot(episodes, result.left_value.mean(axis=0), color=colour)
    choices.axhline(results[0].epsilon / 2, color=GREY, linestyle="--", label="exploration alone")
    values.axhline(GAMBLE_MEAN, color=GREY, linestyle="--", label="true value")
    choices.set(title="Runs that go left, to gamble", xlabel="episode", ylim=(0, 1))
    choices.yaxis.set_major_formatter(PercentFormatter(1))
    values.set(title="Mean estimate of Q(A, left)", xlabel="episode")
    choices.legend()
    values.legend()
    runs = len(results[0].went_left)
    label_source(figure, f"Live, {runs:,} runs each; after Sutton and Barto (2018), example 6.7")
    plt.show()
