"""Fills the compile cache from a second process, since numba compiles on one core only."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path

from explorer.core.threads import WORKERS

_on_compile: ContextVar[Callable[[], None] | None] = ContextVar("start warming", default=None)


@contextmanager
def in_background(job: str) -> Iterator[None]:
    """Run a job of `explorer.warm` in a process that ends with the block, or with this process."""
    command = [sys.executable, "-m", __name__, job]
    # From there it imports this very package, and nothing from the folder that the user is in.
    quiet, folder = subprocess.DEVNULL, Path(__file__).parents[2]
    environment = os.environ.copy()
    if cache := environment.get("NUMBA_CACHE_DIR"):
        environment["NUMBA_CACHE_DIR"] = os.path.abspath(cache)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd=folder, env=environment
    ) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def if_compiling(job: str) -> Iterator[ExitStack]:
    """Run `job` in the background from when the block first has to compile, if it ever does.

    The job ends with the block, unless the block takes it over with `pop_all` of the stack that it is given.
    """
    is_first = threading.Lock()
    with ExitStack() as stack:

        def start() -> None:
            if WORKERS > 1 and is_first.acquire(blocking=False):
                with suppress(OSError):  # the block compiles all that it needs by itself
                    stack.enter_context(in_background(job))

        token = _on_compile.set(start)
        try:
            yield stack
        finally:
            _on_compile.reset(token)


def note_compiling() -> None:
    """Start the job of the `if_compiling` around the caller, if there is one."""
    if start := _on_compile.get():
        start()


def _end_with_parent() -> None:
    """End this process once its input closes, which the system sees to however the parent ends."""

    def wait() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":
    _end_with_parent()
    getattr(import_module("explorer.warm"), sys.argv[1])()
