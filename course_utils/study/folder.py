"""A study on disk: study.json, and a folder for each run, whose files are the only record of progress."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from traceback import format_exception

from course_utils.analysis.run import Run, empty_log, load_run, read_json, read_result
from course_utils.analysis.study_results import FAILED, FINISHED, STARTED, WAITING
from course_utils.errors import CourseError
from course_utils.study.definition import Study
from course_utils.study.stages import Planned, Progress, Record, follow

STUDY_FILE, FAILURE_FILE = "study.json", "failure.txt"
STUDY_FORMAT = 1


def stored_study(out: Path) -> Study:
    path = out / STUDY_FILE
    if not path.is_file():
        raise CourseError(f"No study has been started in {out}. Start one with `course study run`.")
    content = read_json(path)
    if content.get("format_version") != STUDY_FORMAT or not isinstance(content.get("study"), dict):
        raise CourseError(f"{path} is damaged, or was written by a later version of the course.")
    if missing := Study.model_fields.keys() - content["study"].keys():  # a default could misdescribe the runs
        raise CourseError(f"{path} is damaged: it lacks {min(missing)}.")
    try:
        return Study(**content["study"])
    except CourseError as error:
        raise CourseError(f"{path}: {error}") from None


def read_progress(study: Study, out: Path, with_logs: bool = False) -> Progress:
    return follow(study, partial(read_record, out, with_logs))


def read_record(out: Path, with_logs: bool, planned: Planned) -> Record:
    folder = out / planned.folder
    started, result = (folder / "config.json").exists(), read_result(folder)
    run = load_run(folder) if with_logs and started else None
    if result:
        if not result["test_returns"]:
            raise CourseError(f"{folder} has no test episodes. Delete it, and run the study again.")
        scored = replace(run or Run({}, planned.seed, empty_log("episodes")), result=result)
        return Record(FINISHED, scored.test_score, scored if run else None)
    return Record(FAILED if (folder / FAILURE_FILE).exists() else STARTED if started else WAITING, run=run)


def note_failure(folder: Path, error: BaseException) -> None:
    """The cause on the first line, and for an unexpected error its traceback below."""
    if isinstance(error, CourseError):
        text = f"{error}\n"
    else:
        text = f"{type(error).__name__}: {error}\n\n{''.join(format_exception(error))}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FAILURE_FILE).write_text(text, encoding="utf-8")


def failures(progress: Progress, out: Path) -> dict[str, str]:
    """The cause of each, by the run's folder."""
    folders = [run.folder for run, record in progress.records.items() if record.state == FAILED]
    return {f: (out / f / FAILURE_FILE).read_text(encoding="utf-8").partition("\n")[0] for f in folders}
