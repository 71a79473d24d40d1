"""The learning curve that grows in a notebook while seeds train."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, product
from time import monotonic, process_time

import matplotlib as mpl
from IPython.display import Image, display
from matplotlib.figure import Figure

from course_utils.analysis.curves import RECENT_EPISODES
from course_utils.display.progress import SAVED_IN_NOTEBOOK, Watcher
from course_utils.display.style import ALGORITHM_LABELS, GREY, SPARE_COLOURS, STYLE, label_source
from course_utils.tracebacks import show_stop_as

REDRAW_SECONDS = 1.0
DRAWING_TIME_SHARE = 0.04  # the cores are busy training
WAITING = "The curve begins when PyTorch has loaded and the first episode has ended."
SEED_LOOKS = list(product(("-", "--"), SPARE_COLOURS))  # the other colours stand for algorithms


class LiveCurve:
    """One figure, whose lines get new data, so that memory stays flat however long it is watched."""

    def __init__(self, watcher: Watcher, reloaded: int) -> None:
        self.watcher, config = watcher, watcher.config
        self.x = "step" if config.total_steps else "episode"
        self.name = f"{ALGORITHM_LABELS[config.algorithm]} · " if isinstance(config.algorithm, str) else ""
        with mpl.rc_context(STYLE | {"figure.constrained_layout.use": False}):
            self.figure = Figure(figsize=(8, 3.2))
            self.axes = self.figure.subplots()
            self.figure.subplots_adjust(left=0.1, right=0.86, top=0.9, bottom=0.19)
            self.lines = {
                seed: self.axes.plot([], [], dashes, color=colour, label=f"seed {seed}")[0]
                for seed, (dashes, colour) in zip(watcher.folders, cycle(SEED_LOOKS))
            }
            self.axes.set(xlabel=f"Training {self.x}s", ylabel=f"Return, mean of {RECENT_EPISODES} episodes")
            self.axes.set_xlim(0, config.total_steps or config.total_episodes)
            self.axes.xaxis.set_major_formatter("{x:,.0f}")
            self.waiting = self.axes.text(
                0.5, 0.5, WAITING, ha="center", color=GREY, transform=self.axes.transAxes
            )
            if len(self.lines) <= len(SEED_LOOKS):
                self.axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        earlier = f", {reloaded} of them reloaded from an earlier call" if reloaded else ""
        label_source(self.figure, f"Live, {len(self.lines)} seed{'s' * (len(self.lines) > 1)}{earlier}")

    def picture(self, state: str = "") -> Image:
        watcher = self.watcher
        watcher.read()
        for seed, log in watcher.episodes.items():
            self.lines[seed].set_data(log[self.x], log["return"].rolling(RECENT_EPISODES, 1).mean())
        begun = any(len(log) for log in watcher.episodes.values())
        self.waiting.set_visible(not begun)
        self.axes.tick_params(left=begun, labelleft=begun)
        self.axes.relim()
        self.axes.autoscale_view(scalex=False)
        title = f"{self.name}{state or f'{watcher.fraction:.0%}'}: {watcher.summary()}"
        self.axes.set_title(title, loc="left", fontsize=11)
        file = io.BytesIO()
        self.figure.savefig(file, format="png", dpi=100)
        return Image(file.getvalue(), alt=f"Learning curve. {title}")


@contextmanager
def live_curve(watcher: Watcher, reloaded: int) -> Iterator[Callable[[], None]]:
    curve = LiveCurve(watcher, reloaded)
    shown = display(curve.picture("Starting"), display_id=True)
    next_redraw = monotonic() + REDRAW_SECONDS

    def refresh() -> None:
        nonlocal next_redraw
        if monotonic() >= next_redraw:
            before = process_time()
            shown.update(curve.picture())
            next_redraw = monotonic() + max(REDRAW_SECONDS, (process_time() - before) / DRAWING_TIME_SHARE)

    try:
        yield refresh
    except KeyboardInterrupt as interrupt:
        shown.update(curve.picture("Stopped"))
        show_stop_as(interrupt, SAVED_IN_NOTEBOOK)
        raise
    shown.update(curve.picture("Done"))
