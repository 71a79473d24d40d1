"""`course refresh`: runs a lesson as a student would, and stores its outputs for committing."""

from pathlib import Path
from tempfile import TemporaryDirectory

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert.preprocessors import CoalesceStreamsPreprocessor
from traitlets.config import Config

from course_utils.classroom.notebook_files import read_notebook, write_notebook
from course_utils.errors import CourseError

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"  # stored, it shows as an error until the cell is run
ENCRYPTED = Config(KernelManager={"transport_encryption": "auto"})  # or the kernel warns that it is not


def refresh(lesson: Path) -> None:
    """Replaces the lesson's outputs. After an error or a warning the file stays as it was."""
    notebook, saved = read_notebook(lesson), lesson.read_bytes()
    with TemporaryDirectory(ignore_cleanup_errors=True) as empty:  # so that no earlier run is reloaded
        client = NotebookClient(notebook, config=ENCRYPTED, record_timing=False, store_widget_state=False)
        try:
            client.execute(cwd=empty)
        except CellExecutionError as error:
            raise CourseError(f"{lesson} failed, and was left as it was.\n{error}") from error
    CoalesceStreamsPreprocessor().preprocess(notebook, {})  # nbclient's own would move text past a figure
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise CourseError(f"{lesson} warned, and was left as it was.\n{cell.source}\n\n{output.text}")
            output.get("data", {}).pop(WIDGET_VIEW, None)
        if cell.cell_type == "code":  # without the lines that have erased themselves
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    if lesson.read_bytes() != saved:
        raise CourseError(f"{lesson} was edited while it ran, and was left as it is. Refresh it again.")
    write_notebook(notebook, lesson)
