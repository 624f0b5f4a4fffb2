"""What the bits of an AI Core's error code mean, and which unit each belongs to."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# The 910B's bit for a bad address in global memory, of which `mte error info` says more.
_BAD_ADDRESS = 23

# A later unit takes its bits from an earlier one.
_UNIT_BITS = {
    "910B": {
        "bus": "0-1 63 136",
        "scalar": "2-8 64 72 78-79 94-98 112 120-123 127 133-135 139-140",
        "cube": "9-19 114-115 126 142",
        "fetch": "20",
        "mte": "21-48 73-74 80-93 110-111 113 116-119 124-125 128-132 137-138 144",
        "vector": "49-62 65-71 75-77 145-190",
        "fixpipe": "100-108 141 143",
        "control": "99 109",
    },
    "950": {
        "cube": "0-63",
        "mte": "64-127",
        "l1": "128-191",
        "fixpipe": "161-173",
        "control": "192-255",
        "scalar": "256-319",
        "fetch": "256",
        "vector": "320-383",
    },
}
# By bits 26:24 of `mte error info`.
_MEMORY_ERRORS = {
    0: "it read poisoned data",
    1: "it read beyond L2",
    2: "a read got a bus error",
    3: "it read an address that is not mapped",
    5: "it wrote beyond L2",
    6: "a write got a bus error",
    7: "it wrote to an address that is not mapped",
}
_IS_WRITE = 4
_ACCESS = re.compile(r"\b(read) outside|\b(wrote) (?:outside|to)")


def unit_of(chip: str, bit: int) -> str | None:
    """Return the unit that sets an error bit on the 910B or the 950."""
    return _units(chip).get(bit)


def describe(chip: str, bits: Iterable[int], mte_info: int | None) -> tuple[str, str | None]:
    """Return a sentence for each bit, and "read" or "write" if the bits show which of the two failed."""
    sentences, accesses = [], set()
    for bit in bits:
        unit = unit_of(chip, bit)
        unknown = (
            f"An error of the {unit} unit that is not in our table" if unit else "An error of no known unit"
        )
        meaning = _meanings().get((chip, bit), unknown)
        accesses |= {"read" if read else "write" for read, _ in _ACCESS.findall(meaning)}
        cause = None if mte_info is None else mte_info >> 24 & 7
        if (chip, bit) == ("910B", _BAD_ADDRESS) and cause in _MEMORY_ERRORS:
            meaning += f": {_MEMORY_ERRORS[cause]}"
            accesses.add("write" if cause & _IS_WRITE else "read")
        sentences.append(f"{meaning} (bit {bit}).")
    return " ".join(sentences), accesses.pop() if len(accesses) == 1 else None


@cache
def _units(chip: str) -> dict[int, str]:
    return {
        bit: unit
        for unit, runs in _UNIT_BITS[chip].items()
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", runs)
        for bit in range(int(first), int(last or first) + 1)
    }


@cache
def _meanings() -> dict[tuple[str, int], str]:
    _, *rows = csv.reader(Path(__file__).with_name("error_bits.csv").read_text().splitlines())
    return {(chip, int(bit)): meaning for chip, bit, meaning in rows}
