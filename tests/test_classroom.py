import os
import subprocess
import sys

import gymnasium as gym
import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from course_utils.classroom import doctor
from course_utils.classroom.hosted import ADDRESS_LINE, FIRST_CELL, set_repository
from course_utils.classroom.notebook_files import read_notebook
from course_utils.classroom.refresh import WIDGET_VIEW, refresh
from course_utils.classroom.start import FIRST_LESSON, SOURCE, lay_out, material
from course_utils.display.ticker import Ticker
from course_utils.errors import CourseError
from course_utils.grading.sandbox import find_sandbox

NOTEBOOKS = [path for path in material() if path.suffix == ".ipynb"]


def first_cell(path):
    return next(cell.source for cell in read_notebook(path).cells if cell.cell_type == "code")


def save(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[new_code_cell(cell) for cell in cells]), path)
    return path


def test_laying_out_again_keeps_edits_and_restores_what_is_missing(tmp_path):
    first, second, *_ = lay_out(tmp_path / "aulas de RL, três")
    first.write_text("my work")
    second.unlink()
    assert lay_out(tmp_path / "aulas de RL, três") == [second]
    assert first.read_text() == "my work"


@pytest.mark.slow
def test_start_opens_the_first_lesson_whose_links_work(lab, tmp_path):
    page = lab.open(tmp_path / "aulas de RL, três")
    assert FIRST_LESSON in page.url
    assert (tmp_path / "aulas de RL, três").samefile(psutil.Process(lab.server.pid).cwd())  # for terminals
    assert not page.get_by_text("official Jupyter news").count()
    page.get_by_role("link", name="Troubleshooting", exact=True).click()
    page.locator(".jp-MarkdownViewer").get_by_role("heading", name="Troubleshooting").wait_for()


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.as_posix())
def test_every_notebook_starts_with_the_cell_for_hosted_notebooks(notebook):
    assert ADDRESS_LINE.sub('REPOSITORY = ""', first_cell(SOURCE / notebook)) == FIRST_CELL


def test_the_first_cell_does_nothing_where_the_course_is_installed(monkeypatch, capsys):
    monkeypatch.setattr("IPython.get_ipython", pytest.fail)
    exec(FIRST_CELL, {})
    assert capsys.readouterr() == ("", "")


def test_the_first_cell_asks_for_the_address_elsewhere(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(AssertionError, match="Fill in REPOSITORY"):
        exec(FIRST_CELL, {})


def test_the_address_can_be_set_and_changed(tmp_path):
    notebooks = [save(tmp_path / name / "a.ipynb", FIRST_CELL) for name in ("assignments", "notebooks")]
    set_repository("https://example.org/old.git", tmp_path)
    assert set_repository("https://example.org/new.git", tmp_path) == notebooks
    assert first_cell(notebooks[0]) == FIRST_CELL.replace('= ""', '= "https://example.org/new.git"')


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("git@example.org:course.git", "plain address"),
        ('https://example.org/a"b', "plain address"),
        ("https://example.org/$NAME", "plain address"),
        ("https://name:token@example.org/course.git", "every student would see"),
        ("https://example.org/course.git", "no lessons"),
    ],
)
def test_a_bad_address_or_folder_is_refused(address, cause, tmp_path):
    with pytest.raises(CourseError, match=cause):
        set_repository(address, tmp_path)


@pytest.mark.slow
def test_refresh_stores_static_outputs_and_leaves_no_files(tmp_path, capfd):
    cells = ["open('litter', 'w').close(); 6 * 7", "import ipywidgets; ipywidgets.IntSlider()"]
    cells.append("print(1, flush=True); print(2); display(3); print(4)")
    refresh(lesson := save(tmp_path / "lesson.ipynb", *cells))
    (number,), (slider,), mixed = (cell.outputs for cell in read_notebook(lesson).cells)
    assert [output.get("text") for output in mixed] == ["1\n2\n", None, "4\n"]
    assert number.data["text/plain"] == "42" and WIDGET_VIEW not in slider.data
    assert list(tmp_path.iterdir()) == [lesson]
    assert "without encryption" not in capfd.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "cause"), [("1 / 0", "failed"), ("import warnings; warnings.warn('x')", "warned")]
)
def test_refresh_keeps_a_lesson_that_goes_wrong(cell, cause, tmp_path):
    lesson = save(tmp_path / "lesson.ipynb", cell)
    before = lesson.read_bytes()
    with pytest.raises(CourseError, match=cause):
        refresh(lesson)
    assert lesson.read_bytes() == before


def test_the_ticker_reports_the_last_whole_episode_and_a_stop():
    with (
        pytest.raises(KeyboardInterrupt) as stop,
        Ticker(gym.make("CartPole-v1", max_episode_steps=3)) as env,
    ):
        for _ in range(2):
            env.reset(seed=0)
            assert [env.step(0)[3] for _ in range(3)] == [False, False, True]
        raise KeyboardInterrupt
    assert env.text == "Step 6: episode 2 scored 3"
    assert "Run the cell again" in stop.value._render_traceback_()[0]


def test_commands_print_to_a_pipe_on_windows():
    program = "from course_utils import cli; cli.app = lambda *_, **__: print(chr(947), 'ok'); cli.main()"
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([sys.executable, "-c", program], env=env).strip() == b"? ok"


def test_doctor_passes_without_a_sandbox_and_says_so(capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert doctor.report(lambda: find_sandbox(secret=[]).program)
    *_, grading, verdict = capsys.readouterr().out.splitlines()
    assert grading.startswith("note") and "need" in grading and "sandbox" in grading
    assert verdict == "This machine is ready."


def test_doctor_explains_an_unsupported_platform_and_a_missing_piece(capsys, monkeypatch):
    monkeypatch.setattr(doctor.platform, "system", lambda: "Linux")
    monkeypatch.setattr(doctor.platform, "machine", lambda: "aarch64")
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    assert not doctor.report()
    system, notebooks = (line for line in capsys.readouterr().out.splitlines() if line.startswith("PROBLEM"))
    assert "Box2D" in system and "Arm Linux" in system
    assert "ipywidgets" in notebooks and "uv sync" in notebooks
