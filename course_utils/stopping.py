"""What a notebook shows after its stop button is pressed."""

from typing import Any


def show_stop_as(error: BaseException | None, message: str) -> None:
    """If `error` is that stop, IPython shows the message in place of a traceback."""
    if isinstance(error, KeyboardInterrupt):
        vars(error)["_render_traceback_"] = lambda: [message]


def shorten_stops() -> None:
    """From now on a stop is one line in any cell of this notebook, whatever library it lands in."""
    from IPython import get_ipython

    if shell := get_ipython():
        shell.set_custom_exc((KeyboardInterrupt,), _show_stop)


def _show_stop(shell: Any, kind: type, stop: BaseException, traceback: Any, tb_offset: Any = None) -> None:
    if not hasattr(stop, "_render_traceback_"):
        show_stop_as(stop, "Stopped. Run the cell again: the cells below may need it.")
    shell.showtraceback((kind, stop, traceback))
