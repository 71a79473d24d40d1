"""`course start`: lays the course out if need be, and opens the first lesson in JupyterLab."""

import os
import shutil
from pathlib import Path

from course_utils.errors import CourseError

PACKAGE = Path(__file__).resolve().parents[1]
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "pyproject.toml").is_file() else None
SOURCE = CHECKOUT or PACKAGE
# Only these reach a student, whatever else an instructor's checkout holds.
MATERIAL = ("notebooks/*.ipynb", "assignments/*.ipynb", "docs/*.*")
DEFAULT_FOLDER = Path("deep-q-course")
FIRST_LESSON = "notebooks/00_welcome.ipynb"
LAB_SETTINGS = Path(__file__).with_name("lab_settings")  # no pop-up about news over the first lesson


def material(source: Path = SOURCE) -> list[Path]:
    """The lessons, the assignments and the manual, in reading order and relative to `source`."""
    found = (path for pattern in MATERIAL for path in sorted(source.glob(pattern)))
    return [path.relative_to(source) for path in found if not path.name.startswith(".")]


def lay_out(folder: Path) -> list[Path]:
    """Copies the files that the folder lacks, and returns them. A student's file is never replaced."""
    if folder.is_file():
        raise CourseError(f"{folder} is a file. Name a folder for the lessons.")
    missing = [path for path in material() if not (folder / path).exists()]
    for path in missing:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SOURCE / path, folder / path)
    return [folder / path for path in missing]


def start_course(folder: Path | None, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    if folder is None:
        folder = CHECKOUT or (Path() if Path(FIRST_LESSON).is_file() else DEFAULT_FOLDER)
    if copied := lay_out(folder):
        print(f"Copied {len(copied)} files to {folder}, and replaced none.", flush=True)
    os.chdir(folder)  # JupyterLab's terminals open where it was started, whatever its root
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={Path.cwd()}",
            f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}",
            f"--LabApp.app_settings_dir={LAB_SETTINGS}",
            *options,
        ]
    )
