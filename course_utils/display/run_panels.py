"""Figures of several panels, for reading what happened inside runs."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from course_utils.analysis import curves
from course_utils.analysis.groups import Groups, checked_groups, describe_seeds
from course_utils.analysis.run import Run
from course_utils.display.curves import (
    RUNAWAY_VALUE,
    describe_origin,
    describe_source,
    draw_group,
    group_colours,
    label_axes,
    legend_line,
    nothing_recorded,
    plot_runs,
    recorded_curves,
)
from course_utils.display.style import GREY, label_source
from course_utils.dqn import schedules
from course_utils.dqn.config import Config
from course_utils.errors import CourseError

VITAL_SIGNS = {
    "return": "Does it score?",
    "predicted_q": "What does it expect?",
    "loss": "How big are its errors?",
}


def plot_schedules(config: Config) -> None:
    """For a recipe whose length and ε are both set in steps."""
    assert config.total_steps
    figure, panels = plt.subplots(1, 2, figsize=(8, 2.4))
    steps = np.linspace(0, config.total_steps, 400, dtype=int)
    for ax, title, schedule in (
        (panels[0], "Exploration, ε", schedules.epsilon),
        (panels[1], "Learning rate, α", schedules.learning_rate),
    ):
        ax.plot(steps, [schedule(config, schedules.Clock(step)) for step in steps], color=GREY, linewidth=2)
        ax.set(title=title, xlabel="Steps", ylim=(0, None))
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    label_source(figure, "Exact, from the recipe")
    plt.show()


def plot_vital_signs(groups: Groups) -> None:
    figure, panels = plt.subplots(1, len(VITAL_SIGNS), figsize=(9.5, 3.2))
    for ax, (quantity, title) in zip(panels, VITAL_SIGNS.items(), strict=True):
        plot_runs(groups, quantity, ax=ax, title=title)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        legend = ax.get_legend()
        legend.set_visible(False)
    figure.legend(legend.legend_handles, list(groups), loc="outside upper left", ncols=len(groups))
    label_source(figure, describe_source(groups, band=False))
    plt.show()


def plot_side_by_side(
    groups: Groups, x: str = "steps", smoothing: int | None = None, highest_value: float | None = None
) -> None:
    """The return of every seed, with a panel for each group so that no collapse hides behind another.

    Given the highest value that a state can truly have, a second row holds the predictions against it.
    """
    groups = checked_groups(groups)
    windows = {"return": smoothing} | ({"predicted_q": 1} if highest_value else {})
    size = (9.5, 1 + 2.2 * len(windows))
    figure, grid = plt.subplots(
        len(windows), len(groups), figsize=size, sharex=True, sharey="row", squeeze=False
    )
    colours = group_colours(groups)
    for column, (label, runs) in zip(grid.T, groups.items(), strict=True):
        column[0].set_title(label, size=10)
        for ax, (quantity, window) in zip(column, windows.items(), strict=True):
            draw_group(ax, recorded_curves(runs, quantity, x, window), colours[label], band=False)
            label_axes(ax, quantity, x, window)
            ax.xaxis.set_major_locator(MaxNLocator(4))
            ax.label_outer()
        if highest_value:
            column[1].axhline(highest_value, color="black", linestyle="--", linewidth=1)
    if highest_value:
        grid[1, 0].set_yscale("symlog", linthresh=highest_value / 10)
        top = max(10 * highest_value, *(ax.dataLim.ymax for ax in grid[1]))  # a tick above the dashed line
        grid[1, 0].set_ylim(min(0, *(ax.dataLim.ymin for ax in grid[1])), top)
        grid[1, 0].yaxis.set_major_formatter("{x:g}")
        grid[1, 0].set_ylabel("Predicted Q\n(dashed: the most possible)")
    label_source(figure, describe_source(groups, band=False))
    plt.show()


def plot_promises(groups: Groups) -> None:
    """What each group's agents predicted, over what they then received."""
    groups = checked_groups(groups)
    figure, grid = plt.subplots(1, len(groups), figsize=(9.5, 3.3), sharey=True, squeeze=False)
    colours = group_colours(groups)
    for ax, (label, runs) in zip(grid[0], groups.items(), strict=True):
        steps, predicted = _median(runs, "predicted_q")
        _, realised = _median(runs, "realised_return")
        ax.plot(steps, predicted, color=colours[label], linewidth=2.2)
        ax.plot(steps, realised, color=GREY, linestyle="--")
        shading = {"color": colours[label], "alpha": 0.2, "linewidth": 0}
        ax.fill_between(steps, realised, predicted, predicted > realised, interpolate=True, **shading)
        ax.set(title=label, xlabel="Steps")
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        if predicted.max() > RUNAWAY_VALUE:
            ax.set_yscale("symlog", linthresh=100)
    grid[0, 0].set_ylabel("Discounted return")
    key = {
        "promised: predicted Q": legend_line(GREY),
        "delivered: realised return": Line2D([], [], color=GREY, linestyle="--"),
        "overestimation": Patch(color=GREY, alpha=0.2, linewidth=0),
    }
    figure.legend(list(key.values()), list(key), loc="outside upper left", ncols=len(key))
    medians = " Lines: medians." if any(len(runs) > 1 for runs in groups.values()) else ""
    label_source(figure, f"{describe_origin(groups)}, {describe_seeds(groups)}.{medians}")
    plt.show()


def _median(runs: Sequence[Run], quantity: str) -> curves.Curve:
    if not (lines := recorded_curves(runs, quantity, "steps", smoothing=1)):
        raise CourseError(nothing_recorded(quantity, "steps"))
    band = curves.band(lines)
    return curves.Curve(band.x, band.median)
