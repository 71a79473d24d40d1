"""Diagrams for lesson 08: the frame stack, a convolution, the Nature CNN and the frame replay."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.lib.stride_tricks import sliding_window_view

from course_utils.display.sketch import Point, arrow, blank, box, tint, write
from course_utils.display.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION, label_source

PALE = "#BBBBBB"


def draw_frame_stack() -> None:
    """Sixteen frames, four steps, four pictures, one state."""
    ax = blank(plt.subplots(figsize=(9.5, 3.9))[1], 11, 4.5)
    for y, name in (
        (4.15, "action"),
        (3.4, "frames\n210 × 160 × 3"),
        (1.9, "pictures\n84 × 84"),
        (0.45, "state\n4 × 84 × 84"),
    ):
        write(ax, (0, y), name, ha="left", color=GREY)
    box(ax, (6.35, 0.45), (9, 0.65), "$s_t$: the last four pictures, stacked, oldest first", GREEN)
    for step, (when, after) in enumerate(pairwise(("t-4", "t-3", "t-2", "t-1", "t"))):
        left = 2.1 + 2.3 * step
        box(ax, (left + 0.78, 4.15), (2.02, 0.42), f"hold $a_{{{when}}}$", ORANGE)
        picture = box(ax, (left + 1.3, 1.9), (0.8, 0.8), f"$\\phi_{{{after}}}$", BLUE)
        arrow(ax, picture, (left + 1.3, 0.78))
        for frame in range(4):
            used = frame >= 2
            shape = box(
                ax, (left + 0.52 * frame, 3.4), (0.44, 0.6), str(4 * step + frame + 1), BLUE if used else PALE
            )
            if used:
                arrow(ax, shape, picture, BLUE)
    write(ax, (2.4, 2.55), "grey, max,\nshrink", color=BLUE, size=9)
    plt.show()


def draw_convolution() -> None:
    """A 2 × 2 filter that responds to a left edge, at one of its places."""
    picture = np.zeros((5, 5), dtype=int)
    picture[1:4, 2:4] = 1
    weights = np.array([[-1, 1], [-1, 1]])
    result = (sliding_window_view(picture, weights.shape) * weights).sum(axis=(2, 3))
    figure, ax = plt.subplots(figsize=(8.5, 3.1))
    blank(ax, 18, 6.4)
    _draw_numbers(ax, (0.3, 5.3), picture, "picture", marked=(1, 1, 2))
    _draw_numbers(ax, (7.6, 4.3), weights, "filter", marked=(0, 0, 2))
    _draw_numbers(ax, (13.4, 4.8), result, "feature map", marked=(1, 1, 1))
    write(ax, (6.45, 3.3), "×", size=16)
    arrow(ax, (9.9, 3.3), (13.1, 3.3), ORANGE)
    write(ax, (11.5, 3.8), "and add up")
    write(ax, (9.3, 1.1), "the same four weights\nat every place", color=GREY)
    label_source(figure, "An example with made-up numbers")
    plt.show()


def _draw_numbers(
    ax: Axes, corner: Point, numbers: np.ndarray, title: str, marked: tuple[int, int, int]
) -> None:
    left, top = corner
    write(ax, (left + numbers.shape[1] / 2, top + 0.5), title, weight="bold")
    for (row, column), value in np.ndenumerate(numbers):
        colour = VERMILION if value > 0 else BLUE if value < 0 else PALE
        box(ax, (left + column + 0.5, top - row - 0.5), (0.9, 0.9), f"{value}".replace("-", "−"), colour)
    row, column, side = marked
    ax.add_patch(
        Rectangle((left + column, top - row - side), side, side, fill=False, color=ORANGE, linewidth=3)
    )


def draw_nature_cnn() -> None:
    """The layers and their settings. The sizes of the maps are left for the student to work out."""
    ax = blank(plt.subplots(figsize=(9.5, 3.2))[1], 12, 4)
    middle = 2.3
    stacks = (
        (1.0, 1.5, 4, GREEN, "state", "4 × 84 × 84\ndivided by 255"),
        (3.5, 1.0, 6, BLUE, "conv1", "32 filters of 8 × 8\nstride 4, ReLU"),
        (5.75, 0.62, 9, BLUE, "conv2", "64 filters of 4 × 4\nstride 2, ReLU"),
        (7.85, 0.48, 9, BLUE, "conv3", "64 filters of 3 × 3\nstride 1, ReLU"),
    )
    for x, side, sheets, colour, _, _ in stacks:
        for shift in 0.07 * (np.arange(sheets)[::-1] - (sheets - 1) / 2):
            corner = (x + shift - side / 2, middle + shift - side / 2)
            ax.add_patch(Rectangle(corner, side, side, facecolor=tint(colour), edgecolor=colour))
    box(ax, (9.75, middle), (0.3, 2.3), "", BLUE)
    for row in range(4):
        box(ax, (11.3, middle + 0.63 - 0.42 * row), (1.0, 0.36), f"$Q(s, a_{row})$", PURPLE, fontsize=9)
    heads = [(9.75, "hidden", "512 units\nReLU"), (11.3, "output", "one unit for\neach action")]
    for x, name, settings in [(x, name, settings) for x, *_, name, settings in stacks] + heads:
        write(ax, (x, 3.75), name, weight="bold")
        write(ax, (x, 0.6), settings, size=9)
    for start, end in ((1.95, 2.75), (4.25, 5.1), (6.4, 7.25), (8.45, 9.55), (9.95, 10.75)):
        arrow(ax, (start, middle), (end, middle))
    write(ax, (8.98, middle + 0.22), "flatten", size=9, color=GREY)
    plt.show()


def draw_frame_replay() -> None:
    """Two overlapping windows on one row of pictures."""
    ax = blank(plt.subplots(figsize=(9, 2.3))[1], 11, 2.7)
    write(ax, (0, 1.35), "stored,\nonce each", ha="left", color=GREY)
    for index in range(9):
        box(ax, (1.9 + index, 1.35), (0.85, 0.7), f"$\\phi_{index + 1}$", BLUE if 2 <= index <= 6 else PALE)
    box(ax, (5.4, 2.15), (3.85, 0.5), "state $s$", GREEN)
    box(ax, (6.4, 0.55), (3.85, 0.5), "next state $s'$", PURPLE)
    write(ax, (7.5, 2.15), "stacked when the transition is drawn", ha="left", color=GREY, size=9)
    plt.show()
