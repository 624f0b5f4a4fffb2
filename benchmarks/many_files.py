"""How the recipe of docs/many-files.md scales from one worker to two, on a kernel's modules."""

import importlib
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from benchmarks.inputs import kernel_modules

PAGE = Path(__file__).parents[1] / "docs" / "many-files.md"


def save_scripts(folder: Path) -> None:
    """Write the page's scripts into a folder, under the names that the page gives them."""
    for name, script in re.findall(r"`(\w+\.py)`:\n\n```py\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.M):
        (folder / name).write_text(script)


def process_pool(workers: int) -> Executor:
    return ProcessPoolExecutor(workers, get_context("spawn"))


@contextmanager
def dask_cluster(workers: int) -> Iterator[Executor]:
    import dask
    from dask.distributed import Client

    dask.config.set({"distributed.worker.profile.enabled": False})
    with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as client:
        yield client.get_executor(pure=False)


def report() -> str:
    paths = kernel_modules()
    rows = [f"| `structs` of {len(paths):,} modules | One worker | Two | Ratio |", "|---|--:|--:|--:|"]
    with tempfile.TemporaryDirectory() as folder:
        save_scripts(Path(folder))
        sys.path.insert(0, folder)
        recipe, sizes = importlib.import_module("survey"), set()
        recipe.ask(paths[0])
        for name, start_workers in {"A process pool": process_pool, "Dask": dask_cluster}.items():
            seconds = []
            for workers in (1, 2):
                start = time.perf_counter()
                with start_workers(workers) as executor:
                    sizes.add(len(recipe.survey(paths, executor)))
                seconds.append(time.perf_counter() - start)
            rows.append(
                f"| {name} | {seconds[0]:.1f} s | {seconds[1]:.1f} s | {seconds[0] / seconds[1]:.2f} |"
            )
        sys.path.remove(folder)
    return "\n".join(rows + ["ANSWERS DIFFER"] * (len(sizes) > 1))


REPORTS = [report]
