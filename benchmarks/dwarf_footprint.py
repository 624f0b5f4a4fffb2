"""What it costs to charge every loaded byte to a source file."""

import pandas as pd
from elftools.elf.elffile import ELFFile

from benchmarks.addresses import Question, lookup, random_addresses
from benchmarks.inputs import vmlinux
from benchmarks.job import Job
from explorer import dwarf
from explorer.binary.sections import SHF_ALLOC


def by_file(question: Question) -> pd.DataFrame:
    return dwarf.load(question[0]).footprint("file")


def loaded_bytes(_: pd.DataFrame) -> int:
    """The lookups only set the pace, so the answer to agree with comes from the section headers."""
    with vmlinux().open("rb") as file:
        return sum(s["sh_size"] for s in ELFFile(file).iter_sections() if s["sh_flags"] & SHF_ALLOC)


JOBS = [
    Job(
        name="vmlinux: load, then footprint by file",
        peer_name="our load and 100,000 lookups",
        fetch=lambda: random_addresses(vmlinux(), 100_000),
        ours=by_file,
        peer=lookup,
        our_answer=lambda frame: int(frame["byte_size"].sum()),
        peer_answer=loaded_bytes,
        target=1 / 3,
    )
]
