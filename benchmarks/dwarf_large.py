"""Later questions about large programs, against our own load, and the memory of the largest answers."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.addresses import random_addresses
from benchmarks.inputs import ceph_osd, debug_python, vmlinux
from benchmarks.measuring import in_fresh_process, peak_bytes
from explorer import dwarf
from explorer.dwarf.index.broken_links import suspects

CEPH_NAMES = {"plain": "OSDMap", "qualified": "OSDService::get_map", "mangled": "_ZN3OSD8shutdownEv"}
KERNEL_NAMES = {"plain": "mm_struct", "qualified": "task_struct::pid"}
MOST_GIGABYTES = 3


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(question: str, measured: float, most: float, form: str) -> str:
    return f"| {question} | {form.format(measured)} | {form.format(most)}{' missed' * (measured > most)} |"


def timed_load(path: Path) -> tuple[dwarf.DebugInfo, float]:
    """Load a file, after a smaller one has brought in the compiled code."""
    small = dwarf.load(debug_python())
    _ = small.referrers("_object"), small.find("main"), small.problems, suspects(small.index)
    start = time.perf_counter()
    return dwarf.load(path), time.perf_counter() - start


def later_finds(path: Path, names: dict[str, str]) -> list[str]:
    info, load = timed_load(path)
    rows = []
    for kind, name in names.items():
        assert len(info.find(name)), name
        share = seconds_of(partial(info.find, name)) / load
        rows.append(row(f"{path.name}: a later `find`, {kind}", share, 0.05, "{:.1%} of `load`"))
    return rows


def layouts(path: Path) -> list[str]:
    info, _ = timed_load(path)

    def layout(name: str) -> None:
        with suppress(dwarf.AmbiguousTypeError):
            info.layout(name)

    layout("OSDService")
    ratio = seconds_of(partial(layout, "iterator")) / seconds_of(partial(layout, "OSD"))
    return [row(f'{path.name}: `layout("iterator")`', ratio, 5, '{:.2g} times `layout("OSD")`')]


def first_answers(path: Path) -> list[str]:
    info, load = timed_load(path)
    questions = {"referrers": lambda: info.referrers("OSDService"), "problems": lambda: info.problems}
    return [
        row(f"{path.name}: the first `{name}`", seconds_of(ask) / load, 1, "{:.2g} times `load`")
        for name, ask in questions.items()
    ]


def million_lookups(path: Path) -> list[str]:
    dwarf.load(path).lookup(random_addresses(path, 1_000_000)[1])
    return [row(f"{path.name}: a million lookups", peak_bytes() / 1e9, MOST_GIGABYTES, "{:.2f} GB")]


def qualified_table(path: Path) -> list[str]:
    dwarf.load(path).table("subprogram", "qualified_name")
    question = f'{path.name}: `table("subprogram", "qualified_name")`'
    return [row(question, peak_bytes() / 1e9, MOST_GIGABYTES, "{:.2f} GB")]


def report() -> str:
    rows = ["| Question | Measured | Target, at most |", "|---|--:|--:|"]
    rows += in_fresh_process(later_finds, vmlinux(), KERNEL_NAMES)
    rows += in_fresh_process(later_finds, ceph_osd(), CEPH_NAMES)
    for measure in (layouts, first_answers, million_lookups, qualified_table):
        rows += in_fresh_process(measure, ceph_osd())
    return "\n".join(rows)


REPORTS = [report]
