"""Trains the course's own study, or resumes it, and packs it: `python -m course_utils.study.packing`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from course_utils.actions import RUNS_HOME
from course_utils.analysis.reference import packed_path
from course_utils.errors import CourseError
from course_utils.runs.packing import pack
from course_utils.study.definition import Study
from course_utils.study.files import preset
from course_utils.study.folder import read_progress
from course_utils.study.results import REFERENCE_PRESET
from course_utils.study.running import carry_out, unfinished
from course_utils.study.status import status_text


def pack_study(study: Study, out: Path, path: Path) -> None:
    arms: dict[str, list[Path]] = {}
    for run in read_progress(study, out).records:
        arms.setdefault(run.folder.rpartition("/")[0], []).append(out / run.folder)
    pack(path, arms, [f"course study run {study.name}"])


def rebuild(out: Annotated[Path, typer.Argument()] = RUNS_HOME / f"study-{REFERENCE_PRESET}") -> None:
    study, path = preset(REFERENCE_PRESET), packed_path(REFERENCE_PRESET)
    try:
        carry_out(study, out)
    except CourseError as error:
        sys.exit(f"Error: {error}")
    if unfinished(study, out):
        sys.exit(status_text(study, out))
    pack_study(study, out, path)
    print(f"Packed {out} into {path}: {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    typer.run(rebuild)
