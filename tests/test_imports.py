"""Imports between the parts of `course_utils` run one way, and the light parts stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import course_utils

PACKAGE = Path(course_utils.__file__).parent
ORDER = (
    "errors drafts tracebacks tabular dqn analysis runs checks display actions study classroom grading "
    "homework cli"
)


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("course_utils."):
            yield node.module.split(".")[1]


@pytest.mark.parametrize("part", ORDER.split())
def test_a_part_imports_only_those_before_it(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    allowed = {*ORDER.partition(part)[0].split(), part}
    assert files
    assert not {(path.name, name) for path in files for name in imported_parts(path) if name not in allowed}


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("cli", {"torch", "numpy", "pydantic"}),
        ("analysis.study_tables", {"torch", "matplotlib"}),
        ("runs.worker", {"IPython", "ipywidgets", "matplotlib", "numba"}),
    ],
)
def test_what_a_module_leaves_unimported(module, absent):
    code = f"import sys, course_utils.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not absent & set(loaded.split())
