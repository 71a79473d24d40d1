"""A study's figures. They are made without pyplot, so a cell shows one by ending with it."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from course_utils.analysis.curves import Curve
from course_utils.analysis.published import published_scores
from course_utils.analysis.run import Run
from course_utils.analysis.study_results import Stage
from course_utils.analysis.study_tables import DIAGNOSTICS, ranking
from course_utils.display import style
from course_utils.display.curves import BAND_LEGEND, draw_group, legend_line
from course_utils.dqn.atari import FRAMES_PER_STEP

WIDTH = 9.6
MOST_SEEDS_DRAWN = 5  # with more, a band takes the place of the single seeds
INITIALIZER_COLOURS = {
    "truncated_uniform": style.BLUE,
    "xavier_uniform": style.GREEN,
    "xavier_normal": style.ORANGE,
    "he_uniform": style.VERMILION,
    "zero": style.PURPLE,
}
OTHER_COLOURS = [style.SKY, style.GREY, "#882255", "#999933", "#332288", "#44AA99"]


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def arm_colours(stage: Stage) -> dict[str, str]:
    """An initializer keeps its colour from stage to stage. A pair has that of its weights."""
    others = [arm for arm in stage.arms if arm not in INITIALIZER_COLOURS]
    spare = {arm: OTHER_COLOURS[index % len(OTHER_COLOURS)] for index, arm in enumerate(others)}
    return {arm: INITIALIZER_COLOURS.get(arm.partition(" + ")[0]) or spare[arm] for arm in stage.arms}


def panels(
    titles: Sequence[str], height: float, columns: int = 3, **shared: Any
) -> tuple[Picture, list[Axes]]:
    columns = 2 if len(titles) == 4 and columns == 3 else min(columns, len(titles))
    rows = ceil(len(titles) / columns)
    figure = Picture((WIDTH, rows * height + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for ax in axes[len(titles) :]:
        ax.remove()
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title)
    return figure, axes[: len(titles)]


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)


def add_arm_legend(figure: Picture, stage: Stage) -> None:
    colours = arm_colours(stage)
    figure.legend(
        list(map(legend_line, colours.values())), list(colours), loc="outside upper center", ncols=4
    )


@mpl.rc_context(style.STYLE)
def plot_scores(stage: Stage, source: str) -> Picture:
    """Every run's test score, game by game."""
    published = published_scores()["random"]
    one_task = len({runs[0].settings.get("env") for runs in stage.runs.values() if runs}) == 1  # so one scale
    figure, axes = panels(stage.games, 0.75 + 0.3 * len(stage.arms), sharey=True, sharex=one_task)
    for ax, game in zip(axes, stage.games, strict=True):
        rows = stage.finished[stage.finished["game"] == game]
        for row, (arm, colour) in enumerate(arm_colours(stage).items()):
            if len(scores := rows.loc[rows["arm"] == arm, "score"]):
                # Equal scores must not hide each other.
                spread = np.linspace(-0.2, 0.2, len(scores) + 2)[1:-1]
                ax.plot(scores, row + spread, "o", color=colour, alpha=0.7, markersize=5, markeredgewidth=0)
                ax.vlines(scores.mean(), row - 0.35, row + 0.35, color=colour, linewidth=2)
        if game in published:
            ax.axvline(published[game], color=style.GREY, linewidth=0.8, linestyle="--")
        ax.set_xlabel("Test score")
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.xaxis.set_major_formatter("{x:,g}")
    name_rows(axes[0], stage.arms)
    random = " Dashed: random play." if published.index.isin(stage.games).any() else ""
    style.label_source(figure, f"Dot: a seed. Bar: the mean.{random}\n{source}")
    return figure


@mpl.rc_context(style.STYLE)
def plot_ranking(stage: Stage, source: str, table: pd.DataFrame | None = None) -> Picture:
    """Each arm's interquartile mean, and its gap to the first. `table` saves computing `ranking` again."""
    table = ranking(stage) if table is None else table
    titles = {"IQM": "Interquartile mean", "Gap": f"Minus that of {table.index[0]}"}
    figure, axes = panels(list(titles.values()), 0.9 + 0.3 * len(table), sharey=True)
    colours = INITIALIZER_COLOURS | arm_colours(stage)
    for ax, column in zip(axes, titles, strict=True):
        for row, (arm, values) in enumerate(table.iterrows()):
            colour = colours.get(str(arm), style.GREY)
            ax.plot(values[[f"{column} low", f"{column} high"]], [row, row], color=colour, linewidth=2)
            ax.plot(values[column], row, "o", color=colour)
        ax.set_xlabel("Normalised score")
    axes[1].axvline(0, color=style.GREY, linewidth=0.8)
    name_rows(axes[0], list(table.index))
    style.label_source(figure, f"Line: 95% stratified bootstrap interval.\n{source}")
    return figure


@mpl.rc_context(style.STYLE)
def plot_curves(stage: Stage, source: str) -> Picture:
    """Validation scores over training: the thesis's figures 4.2 to 4.4."""
    figure, axes = panels(stage.games, 2.7)
    for ax, game in zip(axes, stage.games, strict=True):
        draw_log(ax, stage, game, "evaluations", "mean_return")
        ax.set_ylabel("Validation score")
    return with_legends(figure, stage, source)


@mpl.rc_context(style.STYLE)
def plot_diagnostics(stage: Stage, source: str) -> Picture:
    """What could explain a difference, with a row for each game."""
    cells = [(game, column) for game in stage.games for column in DIAGNOSTICS]
    figure, axes = panels([DIAGNOSTICS[column] for _, column in cells], 2.1, len(DIAGNOSTICS))
    for ax, (game, column) in zip(axes, cells, strict=True):
        draw_log(ax, stage, game, "diagnostics", column)
        if column in ("q_spread", "update_ratio") and ax.dataLim.ymax > 10 * ax.dataLim.minposy:
            ax.set_yscale("log")
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_formatter(NullFormatter())
        if column == "q_spread":
            ax.set_ylabel(game)
    return with_legends(figure, stage, source)


def draw_log(ax: Axes, stage: Stage, game: str, log: str, column: str) -> None:
    colours, groups = arm_colours(stage), stage.groups(game)
    is_atari = any(run.settings.get("network") == "nature_cnn" for runs in groups.values() for run in runs)

    def line(run: Run) -> Curve:
        rows = getattr(run, log).dropna(subset=column)
        return Curve(rows["step"].to_numpy() * (FRAMES_PER_STEP if is_atari else 1), rows[column].to_numpy())

    for arm, runs in groups.items():
        draw_group(ax, [each for each in map(line, runs) if len(each.x)], colours[arm], has_many_seeds(stage))
    if not ax.has_data():
        ax.text(0.5, 0.5, "nothing recorded", transform=ax.transAxes, ha="center", color=style.GREY)
        ax.set(xticks=[], yticks=[])
        return
    ax.set_xlabel("Frames" if is_atari else "Steps")
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.update_datalim([(0, 0)], updatey=False)
    ax.autoscale_view()


def has_many_seeds(stage: Stage) -> bool:
    return stage.scores["seed"].nunique() > MOST_SEEDS_DRAWN


def with_legends(figure: Picture, stage: Stage, source: str) -> Picture:
    add_arm_legend(figure, stage)
    around = BAND_LEGEND if has_many_seeds(stage) else "Thin lines: seeds."
    style.label_source(figure, f"Thick line: median, dotted where runs are missing. {around}\n{source}")
    return figure
