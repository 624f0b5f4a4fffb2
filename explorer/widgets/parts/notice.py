"""The running cell: whether anyone watches it, and progress in its output until its widget is on screen."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython import get_ipython
from IPython.display import display

from explorer.core import progress

_INTERVAL = 0.5


@contextmanager
def cell_notice() -> Iterator[None]:
    if get_ipython() is None:
        yield
        return
    handle: Any = None
    due = time.monotonic() + _INTERVAL

    def show(message: str, fraction: float | None) -> None:
        nonlocal handle, due
        if fraction is not None and time.monotonic() < due:
            return
        due = time.monotonic() + _INTERVAL
        bundle = {"text/plain": f"{message}…" if fraction is None else f"{message}: {fraction:.0%}"}
        if handle is None:
            handle = display(bundle, raw=True, display_id=True)
        else:
            handle.update(bundle, raw=True)

    try:
        with progress.reported_to(show):
            yield
    finally:
        if handle is not None:
            handle.update({"text/html": ""}, raw=True)


def is_unattended() -> bool:
    """Return whether a tool such as nbconvert runs the cell, so that its first output is also its last."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and kernel.get_parent().get("content", {}).get("allow_stdin") is False
