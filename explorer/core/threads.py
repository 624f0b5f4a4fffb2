"""Spreads work that releases the GIL over the cores."""

import operator
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from explorer.core import progress

T = TypeVar("T")
R = TypeVar("R")

# A container sees all of its host's cores, so the count is capped.
WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)

_is_alone: ContextVar[bool] = ContextVar("keep to one thread", default=False)


def on_one_core(job: Callable[[], R]) -> R:
    """Run a job without letting it start threads, for when the other cores have more urgent work."""
    context = copy_context()
    context.run(_is_alone.set, True)
    return context.run(job)


def map_in_threads(function: Callable[[T], R], pieces: Sequence[T], message: str) -> list[R]:
    """Results in order, with progress under `message`. An interrupt takes effect between pieces."""
    if len(pieces) < 2 or _is_alone.get():
        return [function(piece) for piece in pieces]
    pool = ThreadPoolExecutor(WORKERS)
    try:
        futures = [pool.submit(copy_context().run, function, piece) for piece in pieces]
        return list(progress.track((future.result() for future in futures), message, len(futures)))
    finally:
        pool.shutdown(cancel_futures=True)


def run_in_threads(jobs: Sequence[Callable[[], Any]], message: str) -> list[Any]:
    """Do as `map_in_threads` does, for jobs that differ."""
    return map_in_threads(operator.call, jobs, message)
