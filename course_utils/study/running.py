"""Carries a study out on this machine, stage after stage."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from course_utils.actions import RUNS_HOME
from course_utils.analysis.study_results import FINISHED, StudyResults
from course_utils.errors import CourseError
from course_utils.runs.folder import refuse_other_settings, sole_writer, write_json
from course_utils.runs.identity import fingerprint, settings_digest, stored_settings
from course_utils.runs.pool import Job, train_jobs
from course_utils.study.definition import Study, folder_name
from course_utils.study.folder import FAILURE_FILE, STUDY_FILE, STUDY_FORMAT, note_failure, read_progress
from course_utils.study.mirror import Mirror
from course_utils.study.results import load_results
from course_utils.study.stages import Planned, every_run
from course_utils.study.status import progress_bar


def run_study(
    study: Study, out: Path | str | None = None, workers: int | None = None, tensorboard: bool = False
) -> StudyResults:
    """Trains whatever the study still needs. Called again, it resumes, and tries failed runs once more."""
    if not isinstance(study, Study):
        raise CourseError(f'run_study needs a study, such as preset("classroom"), not {study!r}.')
    out = folder_by_content(study) if out is None else Path(out)
    carry_out(study, out, workers, tensorboard)
    return load_results(out)


def carry_out(study: Study, out: Path, workers: int | None = None, tensorboard: bool = False) -> None:
    mirror, tried = Mirror(out, tensorboard), set[Planned]()
    refuse_other_runs(study, out)
    with sole_writer(out):
        store(study, out)
        while due := [run for run in unfinished(study, out) if run not in tried]:
            tried.update(due)
            with progress_bar(study, out, due) as refresh:
                train_runs(study, out, due, workers, refresh, mirror)
        mirror.update([out / run.folder for run in read_progress(study, out).records], final=True)


def unfinished(study: Study, out: Path) -> list[Planned]:
    return [run for run, record in read_progress(study, out).records.items() if record.state != FINISHED]


def jobs_for(study: Study, out: Path, runs: Iterable[Planned]) -> list[Job]:
    """The seeds of one arm share a config, so that the pool sizes it up once."""
    seedless = {run: replace(run, seed=0) for run in runs}
    configs = {cell: cell.config(study) for cell in set(seedless.values())}
    return [Job(configs[cell], run.seed, out / run.folder) for run, cell in seedless.items()]


def train_runs(
    study: Study,
    out: Path,
    runs: list[Planned],
    workers: int | None,
    watch: Callable[[], None],
    mirror: Mirror,
) -> None:
    jobs = jobs_for(study, out, runs)
    folders = [job.folder for job in jobs]
    for folder in folders:
        (folder / FAILURE_FILE).unlink(missing_ok=True)

    def on_failure(folder: Path, error: BaseException) -> None:
        with suppress(OSError):  # on a full disk the run stays unfinished, which blocks its stage too
            note_failure(folder, error)

    def watch_and_mirror() -> None:
        watch()
        mirror.update(folders)

    train_jobs(jobs, workers, watch_and_mirror, on_failure)
    mirror.update(folders, final=True)


def refuse_other_runs(study: Study, out: Path) -> None:
    """Seeds, games and arms may come and go. The settings of a run that is there may not change."""
    if out.is_file() or (out / "config.json").exists():
        raise CourseError(f"{out} is a file or a single run. Name a folder for the study.")
    begun = [run for run in read_progress(study, out).records if (out / run.folder / "config.json").exists()]
    jobs_for(study, out, every_run(study))  # a faulty initializer file must show before any training
    for job in jobs_for(study, out, begun):
        refuse_other_settings(job.folder, stored_settings(job.config))
    if not begun and any(out.glob("selection/*/*/*/config.json")):
        raise CourseError(f"{out} holds another study, with no run in common. Choose another folder.")


def store(study: Study, out: Path) -> None:
    write_json(out / STUDY_FILE, {"format_version": STUDY_FORMAT, "study": study.stored()})


def folder_by_content(study: Study) -> Path:
    """Named after the settings and any code of your own, so that a changed cell never meets an old run."""
    jobs = jobs_for(study, Path(), [run for run in every_run(study) if run.seed == study.seeds[0]])
    digest = fingerprint([settings_digest(job.config) for job in jobs])[:8]
    return RUNS_HOME / f"study-{folder_name(study.name)}-{digest}"
