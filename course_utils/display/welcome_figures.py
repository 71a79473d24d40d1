"""The pictures of lesson 00."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

from course_utils.analysis.tasks import TASKS
from course_utils.display.sketch import arrow, blank, box, write
from course_utils.display.style import ALGORITHM_COLOURS, BLUE, GREY, ORANGE, PURPLE, SKY, label_source

OBSERVED = (
    "position, sideways",
    "position, height",
    "velocity, sideways",
    "velocity, upwards",
    "tilt",
    "spin",
    "left leg is down",
    "right leg is down",
)
ACTIONS = ("do nothing", "side engine, turning left", "main engine", "side engine, turning right")
# Each lesson's title, the question that it leaves for the next, and its colour.
ROUTE = (
    ("Welcome", "What makes\nan action good?", GREY),
    ("The Bellman equation", "What if the rules\nare unknown?", PURPLE),
    ("Q-learning with a table", "What if the states\nwon't fit in a table?", PURPLE),
    ("Networks as Q-tables", "Who gives the network\nthe right answers?", PURPLE),
    ("Deep Q-learning", "Why does it learn,\nthen fall apart?", ALGORITHM_COLOURS["deep_q"]),
    ("DQN", "Why are its\nvalues too high?", ALGORITHM_COLOURS["dqn"]),
    ("Double DQN", "Is it really better,\nor was it luck?", ALGORITHM_COLOURS["double_dqn"]),
    ("Comparing agents", "Can it learn\nfrom pixels alone?", GREY),
    ("Atari from pixels", "Which weights should\nit start from?", BLUE),
    ("Initializers", "Does that choice\nchange the score?", BLUE),
    ("The initializer study", "What will you\nfind out next?", GREY),
)
ASSIGNMENT_AFTER = {2: 1, 4: 2, 5: 3, 7: 4, 10: 5}  # lesson: assignment
STOPS_PER_ROW = 4


def draw_lander(picture: np.ndarray, observation: np.ndarray) -> None:
    figure, (screen, numbers) = plt.subplots(1, 2, figsize=(9, 3.6), width_ratios=(3, 2))
    screen.imshow(picture)
    screen.axis("off")
    screen.set_title("What you see")
    pad = np.array([300, 282])  # the pixel of position (0, 0)
    lander = pad + observation[:2] * (300, -200)
    arrow(screen, tuple(pad), (lander[0], pad[1]), SKY, arrowstyle="-", linestyle=":", shrinkA=0, shrinkB=0)
    arrow(screen, (lander[0], pad[1]), tuple(lander), SKY, shrinkA=0, shrinkB=12)
    write(screen, (lander[0] + 10, (lander[1] + pad[1]) / 2), "height", color=SKY, ha="left")
    write(screen, (pad[0], pad[1] + 45), "land between the flags", color=GREY)

    numbers.axis("off")
    numbers.set(title="What the agent sees", xlim=(0, 1), ylim=(len(OBSERVED) + len(ACTIONS) + 1.2, -0.8))
    for row, (name, value) in enumerate(zip(OBSERVED, observation, strict=True)):
        write(numbers, (0.17, row), f"{value:+.2f}", ha="right", family="monospace", weight="bold")
        write(numbers, (0.22, row), name, ha="left")
    first_row = len(OBSERVED) + 1.7
    write(numbers, (0, first_row - 1.2), "What it can do", ha="left", size=11)
    for action, name in enumerate(ACTIONS):
        write(numbers, (0.17, first_row + action), str(action), ha="right", family="monospace", weight="bold")
        write(numbers, (0.22, first_row + action), name, ha="left")
    label_source(figure, "Live, one moment of one episode")
    plt.show()


def plot_episode_scores(scores: Mapping[str, Sequence[float]]) -> None:
    figure, ax = plt.subplots(figsize=(8, 2.4))
    for row, values in enumerate(scores.values()):
        heights = row + np.linspace(-0.18, 0.18, len(values))
        ax.scatter(values, heights, color=(GREY, ORANGE)[row % 2], alpha=0.75, linewidths=0)
    solved = TASKS["LunarLander-v3"].solved_score
    assert solved is not None
    ax.axvline(solved, color=GREY, linestyle="--", linewidth=1)
    write(ax, (solved, -0.5), "a good landing", color=GREY, va="bottom")
    ax.set_yticks(range(len(scores)), [f"{name}\nmean {np.mean(each):.0f}" for name, each in scores.items()])
    ax.set(xlabel="Score of an episode", ylim=(len(scores) - 0.5, -0.5))
    label_source(figure, "Live, one dot for each episode")
    plt.show()


def draw_course_map() -> None:
    rows = -(-len(ROUTE) // STOPS_PER_ROW)
    width, height = 2.5 * STOPS_PER_ROW, 1.75 * rows - 0.4
    ax = blank(plt.subplots(figsize=(9, 0.9 * height + 0.1))[1], width, height)
    stops = []
    for number, (title, question, colour) in enumerate(ROUTE):
        row, column = divmod(number, STOPS_PER_ROW)
        x, y = 1.25 + 2.5 * column, height - 0.68 - 1.75 * row
        stops.append((x, y, box(ax, (x, y), (2.15, 1.25), "", colour)))
        write(ax, (x - 0.95, y + 0.44), f"{number:02}", color=colour, weight="bold", ha="left")
        if number in ASSIGNMENT_AFTER:
            label = f"Assignment {ASSIGNMENT_AFTER[number]:02}"
            box(ax, (x + 0.38, y + 0.45), (1.25, 0.24), label, ORANGE, fontsize=8.5)
        write(ax, (x, y + 0.12), title, weight="bold", size=9.5)
        write(ax, (x, y - 0.3), question, style="italic", size=9)
    for (x, y, stop), (next_x, next_y, next_stop) in pairwise(stops):
        if y == next_y:
            arrow(ax, stop, next_stop)
        else:
            between = (y + next_y) / 2
            ax.plot([x, x, next_x], [y - 0.64, between, between], color=GREY, linewidth=1.3)
            arrow(ax, (next_x, between), next_stop, shrinkA=0)
    plt.show()
