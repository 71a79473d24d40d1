"""A line to watch while a student's own loop trains."""

from typing import Any

import gymnasium as gym

from course_utils.display.status_line import StatusLine
from course_utils.tracebacks import show_stop_as

REWRITE_SECONDS = 0.2


class Ticker(gym.Wrapper):
    """The same environment, which also reports its latest episode in a line that rewrites itself."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.steps, self.episodes, self.score = 0, 0, 0.0
        self.text = "Starting"
        self.line = StatusLine(self.text, REWRITE_SECONDS)

    def step(self, action: Any) -> Any:
        _, reward, terminated, truncated, _ = result = self.env.step(action)
        self.steps += 1
        self.score += float(reward)
        if terminated or truncated:
            self.episodes += 1
            self.text = f"Step {self.steps:,}: episode {self.episodes} scored {self.score:.0f}"
            self.score = 0.0
            self.line.offer(self.text)
        return result

    def __exit__(self, *exception: Any) -> bool:
        self.line.rewrite(self.text)
        show_stop_as(exception[1], "Stopped. Run the cell again to train from the start.")
        return super().__exit__(*exception)
