"""What an assignment shows for an answer that is still blank."""

import subprocess
import sys


def test_a_blank_is_one_line_and_a_librarys_error_keeps_its_traceback(tmp_path):
    cells = [
        "from course_utils.homework.checking import expect",
        "def double(x):\n    raise NotImplementedError",
        "expect(double(3), 6, 'For 3')",
        "import asyncio; asyncio.AbstractEventLoop().stop()",
    ]
    code = f"""
from IPython import InteractiveShell
shell = InteractiveShell.instance(ipython_dir={str(tmp_path)!r})
assert [shell.run_cell(cell).success for cell in {cells}] == [True, True, False, False]
"""
    shown = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True, check=True).stdout
    blank, *traceback = shown.decode().splitlines()
    assert blank.startswith("○ Your `double` is not written yet.")
    assert len(traceback) > 3 and "not written" not in "".join(traceback)
