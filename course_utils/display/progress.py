"""Progress while seeds train: a bar in a terminal, a live curve in a notebook. Both read the run folders."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from time import monotonic

import pandas as pd
from tqdm import tqdm

from course_utils.analysis.curves import RECENT_EPISODES
from course_utils.analysis.run import read_log
from course_utils.dqn.config import Config
from course_utils.dqn.schedules import Clock, fraction_done
from course_utils.tracebacks import show_stop_as

SAVED_IN_NOTEBOOK = "Stopped and saved. Run the cell again to resume."


class Watcher:
    """The logs of several seeds so far. A seed's files are read again only when they have changed."""

    def __init__(self, config: Config, folders: dict[int, Path]) -> None:
        self.config, self.folders = config, folders
        self.episodes: dict[int, pd.DataFrame] = {}
        self.done = dict.fromkeys(folders, 0.0)
        self.finished: set[int] = set()
        self.sizes: dict[int, int] = {}

    def read(self) -> None:
        for seed in self.folders.keys() - self.finished:
            folder = self.folders[seed]
            if (folder / "result.json").exists():
                self.finished.add(seed)
            size = sum(path.stat().st_size for path in folder.glob("*.csv"))
            if size != self.sizes.get(seed, 0):
                self.sizes[seed] = size
                episodes = self.episodes[seed] = read_log(folder, "episodes", finished=False)
                learning = read_log(folder, "learning", finished=False)
                steps = max([0, *episodes["step"].tail(1), *learning["step"].tail(1)])
                self.done[seed] = fraction_done(self.config, Clock(steps, len(episodes)))

    @property
    def fraction(self) -> float:
        return sum(self.done.values()) / len(self.done)

    def summary(self) -> str:
        recent = [log["return"].tail(RECENT_EPISODES).mean() for log in self.episodes.values() if len(log)]
        score = f", recent return {sum(recent) / len(recent):.0f}" if recent else ""
        return f"{len(self.finished)} of {len(self.folders)} seeds finished{score}"


def in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def progress_display(
    config: Config, folders: dict[int, Path], reloaded: int
) -> AbstractContextManager[Callable[[], None]]:
    """A context that gives the function to call for a refresh."""
    watcher = Watcher(config, folders)
    if in_notebook():
        from course_utils.display.live import live_curve

        return live_curve(watcher, reloaded)
    return progress_bar(watcher, reloaded)


@contextmanager
def progress_bar(watcher: Watcher, reloaded: int) -> Iterator[Callable[[], None]]:
    if reloaded:
        print(f"{reloaded} of {len(watcher.folders)} seeds had already finished.", file=sys.stderr)
    watcher.read()
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    nothing_to_do = reloaded == len(watcher.folders)
    with tqdm(
        total=1.0, initial=watcher.fraction, bar_format=layout, disable=nothing_to_do, smoothing=0
    ) as bar:

        def read() -> tuple[float, str]:
            watcher.read()
            return watcher.fraction, watcher.summary()

        with kept_up_to_date(bar, read) as refresh:
            yield refresh


@contextmanager
def kept_up_to_date(bar: tqdm, read: Callable[[], tuple[float, str]]) -> Iterator[Callable[[], None]]:
    """Gives a function to call often, which now and then moves the bar to what `read` says."""
    pause = 1 if sys.stderr.isatty() or in_notebook() else 10  # a log file needs few lines
    last_drawn = 0.0

    def refresh(final: bool = False) -> None:
        nonlocal last_drawn
        if final or monotonic() - last_drawn >= pause:
            (bar.n, summary), last_drawn = read(), monotonic()
            bar.set_postfix_str(summary, refresh=not final)

    try:
        yield refresh
    except KeyboardInterrupt as interrupt:
        if in_notebook():
            show_stop_as(interrupt, SAVED_IN_NOTEBOOK)
        else:
            bar.write("Stopped and saved. The same command again resumes.", file=sys.stderr)
        raise
    refresh(final=True)
