"""Episodes as animated images, which need no display, codec or ffmpeg."""

import base64
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from PIL import Image

from course_utils.display.progress import in_notebook
from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.dqn.agent import Policy
    from course_utils.dqn.config import Config
    from course_utils.dqn.console import Console

PICTURES_PER_SECOND = 25
ATARI_STEPS_PER_SECOND = 15
ATARI_ZOOM = 2
MAX_PIXELS = 1_000 * 600 * 400  # held in memory: 1,000 pictures of the lander, or 7,000 of an Atari game
NOTEBOOK_SECONDS = 30  # a notebook stores its clips
REWRITE_SECONDS = 0.5
FORMATS = {".gif": "GIF", ".webp": "WEBP", ".png": "PNG"}


@dataclass(frozen=True, repr=False)
class Clip:
    pictures: list[Image.Image]
    picture_seconds: float
    score: float
    steps: int
    whole: bool = True  # False if the pictures end before the episode
    zoom: int = 1

    def encode(self, image_format: str) -> bytes:
        durations = [round(1000 * self.picture_seconds)] * (len(self.pictures) - 1) + [1000]
        first, *rest = self.pictures
        file = io.BytesIO()
        first.save(
            file, image_format, save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
        )
        return file.getvalue()

    def save(self, path: Path | str) -> None:
        path = Path(path)
        if path.suffix.lower() not in FORMATS:
            raise CourseError(f"Cannot write a clip as {path.name}. End the name with {', '.join(FORMATS)}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        size = (self.zoom * self.pictures[0].width, self.zoom * self.pictures[0].height)
        enlarged = [picture.resize(size) for picture in self.pictures] if self.zoom > 1 else self.pictures
        path.write_bytes(replace(self, pictures=enlarged).encode(FORMATS[path.suffix.lower()]))

    def __repr__(self) -> str:
        shown = (
            "" if self.whole else f" (showing the first {len(self.pictures) * self.picture_seconds:.0f} s)"
        )
        return f"Return {self.score:.0f} in {self.steps:,} steps{shown}"

    def _repr_html_(self) -> str:
        most = round(NOTEBOOK_SECONDS / self.picture_seconds)
        shown = (
            self if len(self.pictures) <= most else replace(self, pictures=self.pictures[:most], whole=False)
        )
        data = base64.b64encode(shown.encode("GIF")).decode()
        size = f'width="{self.zoom * self.pictures[0].width}" style="image-rendering: pixelated"'
        look = f" {size}" if self.zoom > 1 else ""  # the browser enlarges it for free
        return f'<img src="data:image/gif;base64,{data}" alt="One episode"{look}><div>{shown!r}</div>'


Moment = tuple[float, Callable[[], np.ndarray]]  # a step's reward, and how to draw the screen after it


def announced(moments: Iterable[Moment]) -> Iterator[Moment]:
    """The same moments, with a line to watch in a notebook until they end."""
    from course_utils.display.status_line import StatusLine  # the command line needs no IPython

    line, score = StatusLine("Playing", REWRITE_SECONDS), 0.0
    for step, moment in enumerate(moments):
        score += moment[0]
        line.offer(f"Playing: step {step:,}, return {score:.0f}")
        yield moment
    line.erase()


def record(moments: Iterable[Moment], steps_per_second: float, zoom: int = 1) -> Clip:
    stride = max(round(steps_per_second / PICTURES_PER_SECOND), 1)
    pictures: list[Image.Image] = []
    score, step, pixels = 0.0, 0, 0
    for step, (reward, draw) in enumerate(announced(moments) if in_notebook() else moments):
        score += reward
        if step % stride == 0 and pixels < MAX_PIXELS:
            pictures.append(few_colours(Image.fromarray(draw())))
            pixels += pictures[-1].width * pictures[-1].height
    return Clip(pictures, stride / steps_per_second, score, step, len(pictures) > step // stride, zoom)


def few_colours(picture: Image.Image) -> Image.Image:
    return picture.convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)


def gym_moments(env: Any, act: Callable[[Any], int], seed: int) -> Iterator[Moment]:
    observation, _ = env.reset(seed=seed)
    yield 0.0, env.render
    over = False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        over = terminated or truncated
        yield float(reward), env.render


def film(env: str | gym.Env, act: Callable[[Any], int], seed: int = 0) -> Clip:
    """One episode in which `act(observation)` chooses every action."""
    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):  # pygame would look for a screen and a speaker
        os.environ.setdefault(driver, "dummy")
    with closing(gym.make(env, render_mode="rgb_array") if isinstance(env, str) else env) as opened:
        if opened.render_mode != "rgb_array":
            raise CourseError("This environment draws no pictures: make it with render_mode='rgb_array'.")
        return record(gym_moments(opened, act, seed), opened.metadata.get("render_fps", PICTURES_PER_SECOND))


def atari_moments(console: "Console", act: Callable[[Any], int]) -> Iterator[Moment]:
    yield 0.0, console.screen
    while not console.over:
        yield console.step(act(console.state)), console.screen


def film_agent(config: "Config", policy: "Policy", seed: int) -> Clip:
    from course_utils.dqn.environments import make_gym_env

    rng = np.random.default_rng(seed)

    def act(observation: np.ndarray) -> int:
        action = policy.act(np.array([observation], dtype=np.float32), config.evaluation_epsilon, rng)
        return int(action[0]) % (policy.action_count // config.action_copies)

    if config.is_atari:
        from course_utils.dqn.console import Console

        return record(atari_moments(Console(config, seed), act), ATARI_STEPS_PER_SECOND, ATARI_ZOOM)
    return film(make_gym_env(config, render_mode="rgb_array"), act, seed)
