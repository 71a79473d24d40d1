"""One line in place of a notebook's traceback: after the stop button, and for an answer left blank."""

import sys
from traceback import walk_tb
from typing import Any


def show_stop_as(error: BaseException | None, message: str) -> None:
    """If `error` is a stop, IPython shows the message in place of a traceback."""
    if isinstance(error, KeyboardInterrupt):
        _show_as(error, message)


def shorten_tracebacks() -> None:
    """From now on, in every cell of this notebook. Outside one it does nothing."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.set_custom_exc((KeyboardInterrupt, NotImplementedError), _show)


def _show(shell: Any, kind: type, error: BaseException, traceback: Any, tb_offset: Any = None) -> None:
    if not hasattr(error, "_render_traceback_"):
        show_stop_as(error, "Stopped. Run the cell again: the cells below may need it.")
    *_, (frame, _) = walk_tb(traceback)
    if kind is NotImplementedError and not error.args and frame.f_globals is shell.user_global_ns:
        advice = "Replace its `raise NotImplementedError`, and run its cell again."
        _show_as(error, f"○ Your `{frame.f_code.co_qualname}` is not written yet. {advice}")
    shell.showtraceback((kind, error, traceback))


def _show_as(error: BaseException, message: str) -> None:
    vars(error)["_render_traceback_"] = lambda: [message]  # IPython's hook
