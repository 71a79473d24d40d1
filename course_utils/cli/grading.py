"""`course grade`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def grade(
    assignment: Annotated[str, Argument(help="Its number or name, such as 01_tabular, or a master's path.")],
    submissions: Annotated[Path, Argument(help="A folder, or a download from Canvas, Moodle or Classroom.")],
    out: Annotated[Path | None, Option(help="Folder for the grades. [default: grades/ASSIGNMENT]")] = None,
    roster: Annotated[Path | None, Option(help="The platform's CSV export; gives upload.csv.")] = None,
    column: Annotated[str | None, Option(help="The roster's column for these grades.")] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Submissions at a time. [default: one per core]")
    ] = None,
    cell_seconds: Annotated[
        float | None, Option(min=0.1, help="Time for a cell. [default: the master's]")
    ] = None,
    memory_mb: Annotated[int, Option(min=100, help="Memory for a submission.")] = 2048,
    no_sandbox: Annotated[
        bool, Option("--no-sandbox", help="Let students' code do all that you can.")
    ] = False,
) -> None:
    """Grade a class. Run it again to go on, to add late work, or to take in new marks."""
    from course_utils.grading.batch import find_master, grade_class

    master = find_master(assignment)
    out = out or Path("grades", master.name)
    report = grade_class(
        master, submissions, out, roster, column, workers, cell_seconds, memory_mb, not no_sandbox
    )
    print(report)
