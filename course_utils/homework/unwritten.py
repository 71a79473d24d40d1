"""In a notebook, an answer that is still blank gets one line in place of a traceback."""

import sys
from traceback import walk_tb
from typing import Any


def shorten_unwritten() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    show_traceback = shell.showtraceback  # `set_custom_exc` has room for one handler, and stops have it

    def show(*arguments: Any, **options: Any) -> None:
        error = sys.exception()
        if isinstance(error, NotImplementedError) and not error.args:
            *_, (frame, _) = walk_tb(error.__traceback__)
            if frame.f_globals is shell.user_global_ns:  # libraries raise it too
                message = (
                    f"○ Your `{frame.f_code.co_qualname}` is not written yet. "
                    "Replace its `raise NotImplementedError`, and run its cell again."
                )
                vars(error)["_render_traceback_"] = lambda: [message]
        show_traceback(*arguments, **options)

    shell.showtraceback = show
