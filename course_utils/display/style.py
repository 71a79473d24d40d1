"""One look for every figure of the course. The colours are Okabe and Ito's colour-blind-safe set."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure, SubFigure
from matplotlib.rcsetup import cycler

from course_utils.tracebacks import shorten_tracebacks

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#555555",
)
ALGORITHM_COLOURS = {"dqn": BLUE, "double_dqn": VERMILION, "deep_q": GREEN}
SPARE_COLOURS = [colour for colour in PALETTE if colour not in ALGORITHM_COLOURS.values()]
ALGORITHM_LABELS = {"dqn": "DQN", "double_dqn": "Double DQN", "deep_q": "Deep Q-learning"}

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.figsize": (8, 3.6),
    "font.size": 10,
    "legend.frameon": False,
}


def use_style() -> None:
    """A notebook's look: that of its figures, and one line where a traceback would say no more."""
    mpl.rcParams.update(STYLE)
    shorten_tracebacks()


def label_source(figure: Figure | SubFigure, source: str) -> None:
    """Says under a figure whether it is live, a reference run or published, and on how many seeds."""
    figure.supxlabel(source, x=0.995, ha="right", fontsize=8, color=GREY)
