"""Times one side of a job in a fresh process, so that neither sees the other's memory or caches."""

import gc
import importlib
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from benchmarks.job import Job

T = TypeVar("T")

OUR_RUNS = 7


@dataclass(frozen=True)
class Measured:
    first: float
    median: float
    """Of the runs after the first, if there are any."""
    peak_mb: int
    answer: Any


def in_fresh_process(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def compare(module: str, number: int) -> tuple[Measured, Measured, Measured]:
    """Ours with an empty compile cache, ours with that cache filled, and the peer."""
    given = in_fresh_process(_fetch, module, number)
    peer_runs = _job(module, number).peer_runs
    with tempfile.TemporaryDirectory() as cache:
        cold = in_fresh_process(_measure, module, number, given, cache, True, 1)
        ours = in_fresh_process(_measure, module, number, given, cache, True, 1 + OUR_RUNS)
        peer = in_fresh_process(_measure, module, number, given, cache, False, peer_runs + (peer_runs > 1))
    return cold, ours, peer


def _job(module: str, number: int) -> Job:
    return importlib.import_module(module).JOBS[number]


def _fetch(module: str, number: int) -> Any:
    return _job(module, number).fetch()


def _measure(module: str, number: int, given: Any, cache: str, is_ours: bool, runs: int) -> Measured:
    os.environ["NUMBA_CACHE_DIR"] = cache
    job = _job(module, number)
    work, answer = (job.ours, job.our_answer) if is_ours else (job.peer, job.peer_answer)
    times = []
    for _ in range(runs):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = work(given)
        times.append(time.perf_counter() - start)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Measured(times[0], statistics.median(times[1:] or times), peak * 1024 // 10**6, answer(result))
