"""Layouts from the Linux kernel."""

from pathlib import Path

import drgn
import pandas as pd

from benchmarks.inputs import output_of, vmlinux
from benchmarks.job import Job
from explorer import dwarf

Members = tuple[int | None, dict[str, int]]


def layout(path: Path) -> Members:
    found = dwarf.load(path).layout("task_struct")
    named = found.frame.dropna(subset="name")
    return found.size, dict(zip(named["name"], named["bit_offset"].tolist(), strict=True))


def layout_with_drgn(path: Path) -> Members:
    program = drgn.Program()
    program.extra_module(path, create=True).try_file(path, force=True)
    found = program.type("struct task_struct")
    return found.size, {member.name: member.bit_offset for member in found.members if member.name}


def structs(path: Path) -> pd.DataFrame:
    return dwarf.load(path).structs()


def structs_with_pahole(path: Path) -> str:
    return output_of("pahole", "-F", "dwarf", "--sizes", path)


# pahole leaves out types that are local to a function or have no tag, so a family of names is compared.
COMPARED = ("inet_", "mm_", "net_", "sk_", "task_", "tcp_")


def our_sizes(frame: pd.DataFrame) -> set[tuple[str, int]]:
    rows = frame[frame["name"].str.startswith(COMPARED) & ~frame["name"].str.endswith(("_t", ")"))]
    return set(zip(rows["name"], rows["byte_size"].tolist(), strict=True))


def printed_sizes(printed: str) -> set[tuple[str, int]]:
    rows = (line.split() for line in printed.splitlines() if line.startswith(COMPARED))
    return {(name, int(size)) for name, size, _ in rows}


JOBS = [
    Job(
        name='vmlinux: load, then layout("task_struct")',
        peer_name="drgn",
        fetch=vmlinux,
        ours=layout,
        peer=layout_with_drgn,
        our_answer=tuple,
        peer_answer=tuple,
        target=1 / 4,
    ),
    Job(
        name="vmlinux: load, then structs()",
        peer_name="pahole -F dwarf --sizes",
        fetch=vmlinux,
        ours=structs,
        peer=structs_with_pahole,
        our_answer=our_sizes,
        peer_answer=printed_sizes,
        target=3,
        peer_runs=2,
    ),
]
