"""How much of their scopes the variables of a Linux kernel have locations for."""

import json
from pathlib import Path

import pandas as pd

from benchmarks.inputs import output_of, vmlinux
from benchmarks.job import Job
from explorer import dwarf

SUMS = {
    "scope_bytes": "",
    "covered_bytes": " covered by DW_AT_location",
    "entry_value_bytes": " covered by DW_OP_entry_value",
}


def coverage(path: Path) -> pd.DataFrame:
    return dwarf.load(path).coverage()


def statistics(path: Path) -> str:
    return output_of("llvm-dwarfdump-19", "--statistics", path)


def our_sums(frame: pd.DataFrame) -> list[int]:
    return [int(frame[name].sum()) for name in SUMS]


def printed_sums(printed: str) -> list[int]:
    figures = json.loads(printed)
    return [figures[f"sum_all_variables(#bytes in parent scope{words})"] for words in SUMS.values()]


JOBS = [
    Job(
        name="vmlinux: load, then coverage",
        peer_name="llvm-dwarfdump-19 --statistics",
        fetch=vmlinux,
        ours=coverage,
        peer=statistics,
        our_answer=our_sums,
        peer_answer=printed_sums,
        target=3,
    )
]
