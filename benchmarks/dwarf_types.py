"""Layouts from the Linux kernel and from Ceph."""

import json
import sys
from functools import partial
from pathlib import Path

import drgn
import pandas as pd

from benchmarks.inputs import ceph_osd, output_of, vmlinux
from benchmarks.job import Job
from explorer import dwarf

Members = tuple[int | None, dict[str, int]]


def layout(name: str, path: Path) -> Members:
    found = dwarf.load(path).layout(name)
    named = found.frame.dropna(subset="name")
    return found.size, dict(zip(named["name"], named["bit_offset"].tolist(), strict=True))


def layout_with_drgn(path: Path) -> Members:
    program = drgn.Program()
    program.extra_module(path, create=True).try_file(path, force=True)
    found = program.type("struct task_struct")
    return found.size, {member.name: member.bit_offset for member in found.members if member.name}


DRGN_SCRIPT = """
import drgn, json, sys
program = drgn.Program()
program.extra_module(sys.argv[1], create=True).try_file(sys.argv[1], force=True)
found = program.type("class OSDService")
print(json.dumps([found.size, {member.name: member.bit_offset for member in found.members if member.name}]))
"""


def layout_with_drgn_process(path: Path) -> Members:
    return json.loads(output_of(sys.executable, "-c", DRGN_SCRIPT, path))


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
        ours=partial(layout, "task_struct"),
        peer=layout_with_drgn,
        our_answer=tuple,
        peer_answer=tuple,
        target=1 / 2,
    ),
    Job(
        name='ceph-osd: load, then layout("OSDService")',
        peer_name="drgn, as a process",
        fetch=ceph_osd,
        ours=partial(layout, "OSDService"),
        peer=layout_with_drgn_process,
        our_answer=tuple,
        peer_answer=tuple,
        target=1.5,
    ),
    Job(
        name="vmlinux: load, then structs()",
        peer_name="pahole -F dwarf --sizes",
        fetch=vmlinux,
        ours=structs,
        peer=structs_with_pahole,
        our_answer=our_sizes,
        peer_answer=printed_sizes,
        target=8,
        peer_runs=2,
    ),
]
