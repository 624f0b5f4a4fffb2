"""What changed between two releases of libstdc++."""

import re
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks.inputs import input_folder, output_of
from benchmarks.job import Job
from explorer import dwarf

LIBRARIES = {"libstdc++6-11-dbg": "libstdc++.so.6.0.29", "libstdc++6-12-dbg": "libstdc++.so.6.0.30"}


def debug_builds() -> list[Path]:
    """Return the debug builds of Debian's libstdc++ from gcc 11 and gcc 12."""
    folder = input_folder()
    for package in LIBRARIES:
        if not (folder / package).is_dir():
            output_of("apt-get", "download", package, cwd=str(folder))
            archive = next(folder.glob(f"{package}_*.deb"))
            output_of("dpkg-deb", "--extract", archive, folder / package)
            archive.unlink()
    return [next((folder / package).rglob(name)) for package, name in LIBRARIES.items()]


def diff(paths: list[Path]) -> pd.DataFrame:
    return dwarf.diff(*paths)


def abidiff(paths: list[Path]) -> str:
    # Its exit status is not 0 when it finds changes.
    return subprocess.run(["abidiff", *paths], capture_output=True, text=True, check=False).stdout


def our_removed(frame: pd.DataFrame) -> set[str]:
    return set(frame["symbol"][frame["change"] == "removed"].dropna())


def printed_removed(printed: str) -> set[str]:
    return set(re.findall(r"_Z\w+", "".join(re.findall(r"^  \[D\] .*\{(.*\})", printed, re.MULTILINE))))


JOBS = [
    Job(
        name="libstdc++ 11 against 12: load both, then diff",
        peer_name="abidiff",
        fetch=debug_builds,
        ours=diff,
        peer=abidiff,
        our_answer=our_removed,
        peer_answer=printed_removed,
        target=10,
        peer_runs=1,
    )
]
