"""Trains runs side by side in worker processes, as many as the cores and the memory allow."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from joblib.externals.loky import BrokenProcessPool, cpu_count

from course_utils.dqn.config import Config
from course_utils.errors import CourseError
from course_utils.runs.folder import refuse_other_settings
from course_utils.runs.identity import stored_settings
from course_utils.runs.jobs import Job, Load, Needs, Task, next_load, plan_loads
from course_utils.runs.processes import WorkerProcess, worker_processes

MAX_SEEDS = 10_000
WATCH_SECONDS = 0.25
GRAPHS_SWITCH = "COURSE_CUDA_GRAPHS"
Failures = dict[Path, BaseException]


def seed_folders(out: Path, seeds: Iterable[int] | int) -> dict[int, Path]:
    folders: dict[int, Path] = {}
    for seed in seeds if isinstance(seeds, Iterable) else [seeds]:
        if not isinstance(seed, Integral) or seed < 0:
            raise CourseError(f"A seed is a whole number from 0 up, and {seed!r} is not.")
        folders[int(seed)] = out / f"seed-{seed}"
        if len(folders) > MAX_SEEDS:
            raise CourseError(f"One call trains at most {MAX_SEEDS:,} seeds.")
    if not folders:
        raise CourseError("There is no seed to train. Give at least one.")
    return folders


def unfinished_seeds(config: Config, out: Path, folders: dict[int, Path]) -> dict[int, Path]:
    """Refuses a folder that holds anything trained with other settings."""
    if out.is_file() or (out / "config.json").exists():
        raise CourseError(f"{out} is a file or a single run. Name a folder for the seed-N folders to go in.")
    settings = stored_settings(config)
    for description in sorted(out.glob("seed-*/config.json")):
        refuse_other_settings(description.parent, settings)
    return {seed: folder for seed, folder in folders.items() if not (folder / "result.json").exists()}


def train_seeds(
    config: Config, folders: dict[int, Path], workers: int | None, watch: Callable[[], None]
) -> None:
    """`train_jobs` for one config, raising the first seed's failure once the others have finished."""
    failures = train_jobs([Job(config, seed, folder) for seed, folder in folders.items()], workers, watch)
    if not failures:
        return
    seed = min(seed for seed, folder in folders.items() if folder in failures)
    error = failures[folders[seed]]
    if not isinstance(error, CourseError) or not folders[seed].exists():  # no folder: the config is at fault
        raise error
    others = f" ({len(failures)} of {len(folders)} seeds failed.)" if len(folders) > 1 else ""
    raise CourseError(f"Seed {seed}: {error}{others}") from None


def train_jobs(
    jobs: Iterable[Job],
    workers: int | None = None,
    watch: Callable[[], None] = lambda: None,
    on_failure: Callable[[Path, BaseException], None] = lambda folder, error: None,
) -> Failures:
    """Trains or resumes every job, and returns the errors of those that failed, by folder.

    `workers` is the most runs at a time, by default one for each core that this process may use. `watch` is
    called a few times a second. If it raises, and on Ctrl-C or SIGTERM, every run saves itself and then
    that exception, KeyboardInterrupt or SystemExit is raised. `on_failure` hears of each error as it arrives.
    """
    if workers is not None and workers < 1:
        raise CourseError(f"workers must be 1 or more, not {workers}.")
    jobs, workers = list(jobs), workers or cpu_count()
    processes = worker_processes(min(workers, len(jobs)))
    two_cores_each = 2 * len(processes) <= cpu_count()
    as_given, failures = {job.folder.resolve(): job.folder for job in jobs}, Failures()

    def note(errors: Failures) -> None:
        for folder, error in errors.items():
            failures[as_given[folder]] = error
            on_failure(as_given[folder], error)

    with noted_termination() as exit_if_terminated, TemporaryDirectory() as scratch:
        tasks, refusals = size_up(jobs, processes)
        note(refusals)
        waiting, stop_file = plan_loads(tasks, workers), Path(scratch) / "stop"
        running: dict[Future, tuple[Load, WorkerProcess]] = {}
        try:
            while waiting or running:
                exit_if_terminated()
                while load := next_load(waiting, [load for load, _ in running.values()], workers):
                    waiting.remove(load)
                    process = processes.pop(0)
                    running[process.submit("train_load", load, stop_file, two_cores_each)] = load, process
                for future in wait(running, WATCH_SECONDS, FIRST_COMPLETED).done:
                    load, process = running.pop(future)
                    if future.exception():  # not a run's error: the process itself is unfit
                        process.kill()
                    processes.insert(0, process)
                    note(failures_of(future, load))
                watch()
        finally:
            stop_file.touch()
            try:
                wait(running)
            except KeyboardInterrupt:  # a second interrupt does not wait for the checkpoints
                for _, process in running.values():
                    process.kill()
                raise
    return failures


def size_up(jobs: list[Job], processes: list[WorkerProcess]) -> tuple[list[tuple[Task, Needs]], Failures]:
    """Asks what each config needs. Only one process is asked, since asking a GPU takes memory there."""
    graphs = graphs_are_wanted()
    for process in () if graphs else processes[1:]:
        process.submit("prepare", None)  # so that they all import PyTorch at once
    known: dict[int, tuple[dict[str, Any], EnvSpec | None, Future]] = {}
    tasks, failures = [], Failures()
    for config, seed, folder in jobs:
        if id(config) not in known:
            spec = gym.registry.get(config.env) if isinstance(config.env, str) else None
            known[id(config)] = (
                stored_settings(config),
                spec,
                processes[0].submit("needs", config, spec, graphs),
            )
        settings, spec, answer = known[id(config)]
        job = Job(config, seed, folder.resolve())  # a kept worker may have another working folder
        if error := answer.exception():
            failures[job.folder] = explained(error)
        else:
            tasks.append((Task(job, settings, spec), answer.result()))
    return tasks, failures


def graphs_are_wanted() -> bool:
    value = os.environ.get(GRAPHS_SWITCH, "")
    if value not in ("", "0", "1"):
        raise CourseError(f"Set {GRAPHS_SWITCH} to 1 or 0, not {value!r}.")
    return value == "1"


def failures_of(future: Future, load: Load) -> Failures:
    if error := future.exception():
        folders = (task.job.folder for task in load.tasks)
        return {folder: explained(error) for folder in folders if not (folder / "result.json").exists()}
    return future.result()


def explained(error: BaseException) -> BaseException:
    if not isinstance(error, BrokenProcessPool):
        return error
    death = CourseError(
        "A worker process died, most often for lack of memory. Train again to resume, perhaps with "
        "fewer workers."
    )
    death.__cause__ = error
    return death


@contextmanager
def noted_termination() -> Iterator[Callable[[], None]]:
    """Holds SIGTERM back until the function that this gives is called, which then exits."""
    terminated = threading.Event()

    def exit_if_terminated() -> None:
        if terminated.is_set():
            raise SystemExit(128 + signal.SIGTERM)

    if threading.current_thread() is not threading.main_thread():  # only that one may set a handler
        yield exit_if_terminated
        return
    previous = signal.signal(signal.SIGTERM, lambda number, frame: terminated.set())
    try:
        yield exit_if_terminated
    finally:
        signal.signal(signal.SIGTERM, previous)
    exit_if_terminated()
