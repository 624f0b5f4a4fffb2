"""The whole unwind table of a library, once the file is loaded."""

import re
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.inputs import output_of
from benchmarks.job import Job
from explorer import dwarf
from explorer.dwarf.unwind.rows import unwind_frame
from explorer.dwarf.unwind.tables import UnwindTables

_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
_loaded = cache(dwarf.load)


def installed(name: str) -> Path:
    if not (_LIBRARIES / name).is_file():
        raise FileNotFoundError("install Debian's libstdc++6-12-dbg")
    return _LIBRARIES / name


def unwind(path: Path) -> pd.DataFrame:
    """New tables for each run, so that nothing but the loading is kept."""
    return unwind_frame(UnwindTables(_loaded(path).binaries, []), path.name, None)


def printed_functions(printed: str) -> list[int]:
    return sorted(int(low, 16) for low, high in re.findall(r"pc=(\w+)\.\.(\w+)", printed) if low != high)


JOBS = [
    Job(
        name="libstdc++'s debug build: every unwind row, loading aside",
        peer_name="readelf -wF",
        fetch=lambda: installed("debug/libstdc++.so.6.0.30"),
        ours=unwind,
        peer=lambda path: output_of("readelf", "-wNF", path),
        our_answer=lambda rows: rows["function_address"].unique().tolist(),
        peer_answer=printed_functions,
        target=2,
    )
]
