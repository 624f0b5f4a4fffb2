"""From code addresses to functions, inline chains and lines."""

import hashlib
import subprocess
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import ceph_osd, debug_python, vmlinux
from benchmarks.job import Job
from explorer import dwarf
from explorer.binary import read_binary

Question = tuple[Path, list[int]]


def random_addresses(path: Path, count: int) -> Question:
    text = read_binary(path, lambda section: False).section(".text")
    assert text
    offsets = np.random.default_rng(9).integers(0, text.byte_size, count)
    return path, [text.address + offset for offset in offsets.tolist()]


def outside_thunks(path: Path, count: int) -> Question:
    """Return random addresses that are in no C++ thunk.

    Where only a discarded copy of a thunk is described, we use that and llvm-symbolizer names no function.
    """
    drawn = random_addresses(path, count + count // 10)[1]
    symbols = dwarf.load(path).lookup(drawn).groupby("asked")["symbol"].last()
    return path, list(compress(drawn, ~symbols.str.match("_ZT[hvc]")))[:count]


def lookup(question: Question) -> pd.DataFrame:
    path, addresses = question
    return dwarf.load(path).lookup(addresses)


def symbolize(question: Question) -> str:
    path, addresses = question
    command = ["llvm-symbolizer-19", "--functions=short", f"--obj={path}"]
    listed = "\n".join(map(hex, addresses))
    return subprocess.run(command, input=listed, capture_output=True, text=True, check=True).stdout


def our_frames(frame: pd.DataFrame) -> str:
    """In llvm-symbolizer's words."""
    frame = frame.fillna({"function": "??", "file": "??", "line": 0, "column": 0})
    rows = frame[["function", "file", "line", "column"]].itertuples(index=False)
    return printed_frames("\n".join("{}\n{}:{}:{}".format(*row) for row in rows))


def printed_frames(printed: str) -> str:
    return hashlib.sha256(" ".join(printed.split()).encode()).hexdigest()


JOBS = [
    Job(
        name="vmlinux: load, then lookup of 100,000 random addresses",
        peer_name="llvm-symbolizer-19",
        fetch=lambda: random_addresses(vmlinux(), 100_000),
        ours=lookup,
        peer=symbolize,
        our_answer=our_frames,
        peer_answer=printed_frames,
        target=2,
    ),
    Job(
        name="ceph-osd: load, then lookup of 100,000 random addresses",
        peer_name="llvm-symbolizer-19",
        fetch=lambda: outside_thunks(ceph_osd(), 100_000),
        ours=lookup,
        peer=symbolize,
        our_answer=our_frames,
        peer_answer=printed_frames,
        target=5,
        peer_runs=2,
    ),
    Job(
        name="python3.11d: load, then lookup of 100,000 random addresses",
        peer_name="llvm-symbolizer-19",
        fetch=lambda: random_addresses(debug_python(), 100_000),
        ours=lookup,
        peer=symbolize,
        our_answer=our_frames,
        peer_answer=printed_frames,
        target=2,
    ),
]
