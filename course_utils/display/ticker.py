"""A line to watch while a student's own loop trains."""

from time import monotonic
from typing import Any

import gymnasium as gym
from IPython.display import Pretty, display

from course_utils.tracebacks import show_stop_as

REWRITE_SECONDS = 0.2


class Ticker(gym.Wrapper):
    """The same environment, which also reports its latest episode in a line that rewrites itself."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.steps, self.episodes, self.score = 0, 0, 0.0
        self.text, self.rewritten_at = "Starting", monotonic()
        self.line = display(Pretty(self.text), display_id=True)

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, _ = result = self.env.step(action)
        self.steps += 1
        self.score += float(reward)
        if terminated or truncated:
            self.episodes += 1
            self.text = f"Step {self.steps:,}: episode {self.episodes} scored {self.score:.0f}"
            self.score = 0.0
            if monotonic() - self.rewritten_at >= REWRITE_SECONDS:
                self.rewrite()
        return result

    def __exit__(self, *exception: Any) -> bool:
        self.rewrite()
        show_stop_as(exception[1], "Stopped. Run the cell again to train from the start.")
        return super().__exit__(*exception)

    def rewrite(self) -> None:
        if self.line:  # there is none outside a notebook
            self.line.update(Pretty(self.text))
        self.rewritten_at = monotonic()
