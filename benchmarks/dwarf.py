"""Loading and searching DWARF."""

import re
from functools import partial
from pathlib import Path

import pandas as pd
from elftools.elf.elffile import ELFFile

from benchmarks.inputs import ceph_osd, debug_python, output_of, vmlinux
from benchmarks.job import Job
from benchmarks.measuring import in_fresh_process, peak_bytes
from explorer import dwarf, samples

MOST_BYTES_AN_ENTRY = 80


def find(name: str, path: Path) -> pd.DataFrame:
    return dwarf.load(path).find(name)


def find_with_llvm(name: str, path: Path) -> str:
    return output_of("llvm-dwarfdump-19", f"--name={name}", path)


def entries(path: Path) -> pd.DataFrame:
    return dwarf.load(path).entries


def walk_with_pyelftools(path: Path) -> list[int]:
    with path.open("rb") as stream:
        units = ELFFile(stream).get_dwarf_info().iter_CUs()
        return [entry.offset for unit in units for entry in unit.iter_DIEs() if not entry.is_null()]


def our_offsets(frame: pd.DataFrame) -> tuple[int, int]:
    return len(frame), int(frame.offset.sum())


def printed_offsets(printed: str) -> tuple[int, int]:
    return listed_offsets([int(offset, 16) for offset in re.findall(r"^0x(\w+): ", printed, re.MULTILINE)])


def listed_offsets(offsets: list[int]) -> tuple[int, int]:
    return len(offsets), sum(offsets)


JOBS = [
    Job(
        name='vmlinux: load, then find("task_struct")',
        peer_name="llvm-dwarfdump-19 --name",
        fetch=vmlinux,
        ours=partial(find, "task_struct"),
        peer=partial(find_with_llvm, "task_struct"),
        our_answer=our_offsets,
        peer_answer=printed_offsets,
        target=10,
    ),
    Job(
        name='ceph-osd: load, then find("OSDService")',
        peer_name="llvm-dwarfdump-19 --name",
        fetch=ceph_osd,
        ours=partial(find, "OSDService"),
        peer=partial(find_with_llvm, "OSDService"),
        our_answer=our_offsets,
        peer_answer=printed_offsets,
        target=8,
        peer_runs=2,
    ),
    Job(
        name="python3.11d: load(...).entries",
        peer_name="a pyelftools walk",
        fetch=debug_python,
        ours=entries,
        peer=walk_with_pyelftools,
        our_answer=our_offsets,
        peer_answer=listed_offsets,
        target=200,
        peer_runs=1,
    ),
]


def bytes_an_entry(path: Path) -> float:
    """How far `load(path).entries` raises the peak of a fresh process, the debug sections aside."""
    entries(samples.path("dwarf/inventory"))
    before = peak_bytes()
    info = dwarf.load(path)
    count = len(info.entries)
    return (peak_bytes() - before - len(info.index.data)) / count


def memory_report() -> str:
    measured = in_fresh_process(bytes_an_entry, vmlinux())
    target = f"the target is at most {MOST_BYTES_AN_ENTRY}"
    return f"vmlinux: `load(...).entries` takes {measured:.0f} bytes an entry at its peak; {target}."


REPORTS = [memory_report]
