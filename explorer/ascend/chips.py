"""The chips, their instruction sets and the many names they go by."""

import re

from explorer.core.errors import ExplorerError, one_of

CHIPS = ("950", "910B", "310P")
MODES = ("scalar", "simd", "simt")
SCALAR, SIMD, SIMT = range(3)
KINDS = ("branch", "call", "return", "launch", "other")
BRANCH, CALL, RETURN, LAUNCH, OTHER = range(5)
UNITS = ("scalar", "flow", "mte", "vector", "cube", "fixpipe")

_BY_FLAGS = {
    0x860000: "910",
    0x8A0000: "310P",
    0x930000: "910B",
    0x940000: "910B",
    0x950000: "310B",
    0x990000: "950",
    0x9A0000: "950",
}
_SPELLINGS = {
    "950": r"950(?:(?:PR|DT)(?:_\w{4})?)?|910D|910_95(?:\w\w)?|A5",
    "910B": r"910B(?:[1-4]|2C|4-1)?|910_93(?:\d\d)?|A2|A3",
    "310P": r"310P(?:[1-7](?:VIR\d\d)?)?",
}


def chip_from_flags(flags: int) -> str:
    """The chip that an ELF header's `e_flags` stands for, whether or not we have a table for it."""
    return _BY_FLAGS.get(flags, f"unknown (e_flags {flags:#x})")


def chip_table(chip: str | int) -> str:
    """Return the member of `CHIPS` whose tables serve a chip or SoC name, such as "Ascend910B3"."""
    spelled = re.sub(r"^ASCEND[ _-]?", "", str(chip).strip().upper())
    for table, pattern in _SPELLINGS.items():
        if re.fullmatch(pattern, spelled):
            return table
    raise ExplorerError(
        f"there is no instruction table for chip {chip}; the tables are for {', '.join(CHIPS)}, "
        "which also go by SoC names such as Ascend910B3"
    )


def mode_code(chip: str, mode: str) -> int:
    """The other chips have one instruction set and, as in msdebug, ignore the mode."""
    code = MODES.index(one_of("mode", mode.lower() if isinstance(mode, str) else mode, MODES))
    return code if chip == "950" else SCALAR


def mode_codes(chip: str) -> tuple[int, ...]:
    return (SCALAR, SIMD, SIMT) if chip == "950" else (SCALAR,)
