"""An Atari agent at play, with its Q-values beside the screen."""

from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from course_utils.display.style import BLUE, GREEN, GREY, ORANGE, VERMILION, label_source
from course_utils.display.video import ATARI_STEPS_PER_SECOND, ATARI_ZOOM, Clip, few_colours
from course_utils.dqn.agent import Policy
from course_utils.dqn.config import Config
from course_utils.dqn.console import Console
from course_utils.errors import CourseError

LETTER_WIDTH, LINE_HEIGHT, BAR_WIDTH, MARGIN = 6, 11, 70, 6  # pixels


@dataclass(frozen=True, repr=False)
class Playthrough:
    """One row for each step: what the agent saw, what it thought, and what followed."""

    action_names: list[str]
    screens: np.ndarray  # (steps, height, width, 3)
    states: np.ndarray  # (steps, 4, 84, 84)
    q: np.ndarray  # (steps, actions)
    actions: np.ndarray
    rewards: np.ndarray


def watch(config: Config, policy: Policy, steps: int = 300, seed: int = 0) -> Playthrough:
    """The first `steps` steps of one game."""
    if not config.is_atari or steps < 1:
        raise CourseError("watch needs an Atari agent and 1 step or more. For other agents, use play(run).")
    console = Console(config, seed)
    rows: list[tuple[np.ndarray, np.ndarray, np.ndarray, int, float]] = []
    while len(rows) < steps and not console.over:
        screen, state = console.screen(), console.state
        q = policy.q_values(state[None])
        action = int(policy.act(state[None], config.evaluation_epsilon, console.rng, q)[0])
        rows.append((screen, state, q[0], action, console.step(action)))
    return Playthrough(console.action_names * config.action_copies, *map(np.array, zip(*rows, strict=True)))


def film_q_values(game: Playthrough) -> Clip:
    """Every bar is on one scale, from the lowest Q-value of the clip to the highest."""
    lengths = BAR_WIDTH * (game.q - game.q.min()) / (np.ptp(game.q) or 1)
    font = ImageFont.load_default_imagefont()
    _, height, width, _ = game.screens.shape
    bars_at = width + 2 * MARGIN + LETTER_WIDTH * max(map(len, game.action_names))
    numbers_at = bars_at + BAR_WIDTH + MARGIN
    pitch = max(LINE_HEIGHT, min(2 * LINE_HEIGHT, (height - LINE_HEIGHT) // len(game.action_names)))
    tops = [pitch * (row + 1) for row in range(len(game.action_names))]

    panel = Image.new("RGB", (numbers_at + 6 * LETTER_WIDTH, max(height, tops[-1] + LINE_HEIGHT)), "white")
    ImageDraw.Draw(panel).text((width + MARGIN, 0), "Q(s, a). Orange: chosen", GREY, font)
    for name, top in zip(game.action_names, tops, strict=True):
        ImageDraw.Draw(panel).text((width + MARGIN, top), name, "black", font)

    pictures = []
    for step, screen in enumerate(game.screens):
        picture = panel.copy()
        picture.paste(Image.fromarray(screen))
        pen = ImageDraw.Draw(picture)
        for action, top in enumerate(tops):
            colour = ORANGE if action == game.actions[step] else BLUE
            pen.rectangle((bars_at, top + 2, bars_at + lengths[step, action], top + LINE_HEIGHT - 2), colour)
            pen.text((numbers_at, top), f"{game.q[step, action]:5.2f}", "black", font)
        pictures.append(few_colours(picture))
    return Clip(pictures, 1 / ATARI_STEPS_PER_SECOND, game.rewards.sum(), len(pictures), zoom=ATARI_ZOOM)


def plot_q_values(game: Playthrough) -> None:
    """The best and the worst Q-value at each step, and the screens where they differ least and most."""
    figure, panels = plt.subplot_mosaic(
        [["trace", "least", "most"]], figsize=(9.5, 3.2), width_ratios=(4, 1, 1)
    )
    best, worst, ax = game.q.max(axis=1), game.q.min(axis=1), panels["trace"]
    ax.plot(best, color=BLUE, label="best action")
    ax.fill_between(
        range(len(best)), worst, best, color=BLUE, alpha=0.2, linewidth=0, label="down to the worst"
    )
    for label, colour, steps in (
        ("points won", GREEN, game.rewards > 0),
        ("points lost", VERMILION, game.rewards < 0),
    ):
        if steps.any():
            ax.vlines(steps.nonzero()[0], 0, 1, colour, "--", label=label, transform=ax.get_xaxis_transform())
    ax.set(xlabel="Steps", ylabel="Q-value")
    figure.legend(loc="outside upper left", ncols=4)
    for name, step in (("least", (best - worst).argmin()), ("most", (best - worst).argmax())):
        panels[name].imshow(game.screens[step])
        panels[name].set_title(f"The choice matters\n{name}: step {step}", size=9)
        panels[name].axis("off")
    label_source(figure, "Live, one game")
    plt.show()
