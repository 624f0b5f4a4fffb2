"""Loading and searching DWARF."""

import re
import resource
from pathlib import Path

import pandas as pd
from elftools.elf.elffile import ELFFile

from benchmarks.inputs import debug_python, output_of, vmlinux
from benchmarks.job import Job
from benchmarks.measuring import in_fresh_process
from explorer import dwarf, samples

MOST_BYTES_AN_ENTRY = 80


def find(path: Path) -> pd.DataFrame:
    return dwarf.load(path).find("task_struct")


def find_with_llvm(path: Path) -> str:
    return output_of("llvm-dwarfdump-19", "--name=task_struct", path)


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
        ours=find,
        peer=find_with_llvm,
        our_answer=our_offsets,
        peer_answer=printed_offsets,
        target=5,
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

    def peak() -> int:
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    entries(samples.path("dwarf/inventory"))
    before = peak()
    info = dwarf.load(path)
    count = len(info.entries)
    return (peak() - before - len(info.index.data)) / count


def memory_report() -> str:
    measured = in_fresh_process(bytes_an_entry, vmlinux())
    target = f"the target is at most {MOST_BYTES_AN_ENTRY}"
    return f"vmlinux: `load(...).entries` takes {measured:.0f} bytes an entry at its peak; {target}."


REPORTS = [memory_report]
