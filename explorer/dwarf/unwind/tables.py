"""Finds the unwind tables of a program, and the entry that covers each piece of its code."""

import operator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from explorer.binary import Binary, Problem, Section
from explorer.binary.call_frames import FDE, read_fdes
from explorer.binary.intervals import Intervals
from explorer.binary.symbols import NO_SECTION, STT_FUNC
from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.dwarf.index.pool import bytes_of
from explorer.dwarf.unwind import rule_scan
from explorer.dwarf.unwind.rule_scan import Results, Scratch

# Where both describe a function the first is used, as in gdb: the second need only be right at calls.
_SECTIONS = (".debug_frame", ".eh_frame")
_OTHER_FORMATS = {
    "__unwind_info": "Apple's compact unwind format",
    "__compact_unwind": "Apple's compact unwind format",
    ".pdata": "Windows' unwind format",
    ".ARM.exidx": "Arm's exception tables",
}
_FAULTS = {
    rule_scan.CUT_OFF: "an instruction is cut off",
    rule_scan.UNKNOWN_INSTRUCTION: "an instruction is not known",
    rule_scan.BAD_STATE: "states are restored that were not remembered, or too many are remembered",
    rule_scan.TOO_MANY_REGISTERS: "too many registers have rules",
    rule_scan.GOES_BACK: "an instruction moves to an address that it may not",
}
_BYTES_PER_ROW, _USUAL_SLOTS = 4, 24
_POSITIONS = ("start", "body", "end", "initial_start", "initial_end")
# An FDE whose offsets have become positions in its table's data. `section_address` is that of position 0.
_PLACED_FDE = np.dtype([*FDE.descr, ("home", np.int64), ("section_address", np.int64)])


class Home(NamedTuple):
    """A section of unwind entries, and the position at which it starts in its table's data."""

    binary: Binary
    section: Section
    start: int


class Run(NamedTuple):
    """What the instructions of some `fdes` give. `registers` names the slots from `FIRST_REGISTER` on."""

    fdes: np.ndarray
    results: Results
    registers: list[int]


class UnwindTable:
    """The FDEs for one architecture, in address order, from a file and its debug file or an archive."""

    def __init__(self, binaries: list[Binary]) -> None:
        self.binaries = binaries
        self.homes: list[Home] = []
        start = 0
        for name in _SECTIONS:
            for binary in binaries:
                for section in binary.named(name):
                    if section.data is not None:
                        self.homes.append(Home(binary, section, start))
                        start += len(section.data)
        self.problems: dict[Problem, None] = {}
        """What was found to be damaged in the parts that have been read."""

    @cached_property
    def data(self) -> np.ndarray:
        return np.concatenate([np.empty(0, np.uint8), *(bytes_of(home.section) for home in self.homes)])

    @cached_property
    def fdes(self) -> np.ndarray:
        parts = [np.empty((0, len(_PLACED_FDE.descr)), np.int64), *map(self._read, range(len(self.homes)))]
        table = np.concatenate(parts)
        fdes = table.view(_PLACED_FDE)[:, 0]
        kept = np.flatnonzero(self._is_real(fdes))
        kept = kept[np.unique(fdes["low"][kept], return_index=True)[1]]
        return table[kept].view(_PLACED_FDE)[:, 0]

    def covering(self, addresses: np.ndarray) -> np.ndarray:
        """Return the row in `fdes` for each address, or -1."""
        return self._ranges.covering(addresses)

    def around(self, address: int) -> np.ndarray:
        """Return the one FDE that covers an address, or none."""
        rows = self.covering(np.array([address], np.uint64))
        return self.fdes[rows[rows >= 0]]

    def run(self, fdes: np.ndarray, with_steps: bool = False) -> Run:
        """Run the instructions of some FDEs. If the results outgrow the room that was guessed, run again."""
        outcomes, is_big = np.zeros(len(fdes), rule_scan.OUTCOME), int(self.binaries[0].order == "big")
        room = (int((fdes["end"] - fdes["body"]).sum()) // _BYTES_PER_ROW + len(fdes), _USUAL_SLOTS, 0)
        while True:
            rows, slots, steps = room
            rules, scratch = np.zeros((slots, rows), np.int64), Scratch.allocate()
            out = Results(np.empty(rows, rule_scan.ROW), rules, np.empty(steps, rule_scan.STEP), outcomes)
            rows, steps = rule_scan.run_fdes(self.data, is_big, fdes, scratch, out) if len(fdes) else (0, 0)
            slots = int(np.count_nonzero(scratch.registers >= 0))
            needed = (rows, slots, steps * with_steps)
            if all(map(operator.le, needed, room)):
                break
            limits.UNWIND_RULES.check(rows * slots, self.binaries[0].name)
            room = needed
        for row in np.flatnonzero(outcomes["fault"]).tolist():
            (binary, section, start), outcome = self.homes[fdes["home"][row]], outcomes[row]
            message = (
                f"{_FAULTS[outcome['fault']]}, so some rules of the code at {fdes['low'][row]:#x} are unknown"
            )
            self.problems[
                Problem(binary.name, f"{section.name}+{outcome['position'] - start:#x}", message)
            ] = None
        results = Results(out.rows[:rows], rules[:slots, :rows], out.steps, outcomes)
        return Run(fdes, results, scratch.registers[rule_scan.FIRST_REGISTER : slots].tolist())

    @cached_property
    def _ranges(self) -> Intervals:
        lows = self.fdes["low"]
        return Intervals(lows, lows + self.fdes["byte_size"], np.arange(len(lows)))

    def _read(self, number: int) -> np.ndarray:
        """Return a section's records as plain numbers, which numpy copies much faster."""
        binary, section, start = self.homes[number]
        read, problems = read_fdes(binary, section)
        self.problems.update(dict.fromkeys(problems))
        table = np.empty((len(read), len(_PLACED_FDE.descr)), np.int64)
        table[:, : len(FDE.descr)] = read.view(np.int64).reshape(-1, len(FDE.descr))
        fdes = table.view(_PLACED_FDE)[:, 0]
        for field in _POSITIONS:
            fdes[field] += start
        fdes["home"], fdes["section_address"] = number, np.uint64(section.address).view(np.int64) - start
        return table

    def _is_real(self, fdes: np.ndarray) -> np.ndarray:
        """Tell real code from what a linker discarded, whose entries it leaves at address 0 or -1."""
        lows, sizes = fdes["low"], fdes["byte_size"]
        is_real = (sizes.view(np.int64) > 0) & (lows + sizes > lows)
        if not self.binaries[0].has_final_addresses:
            return is_real
        placed = [section for section in self.binaries[0].placed if section.byte_size]
        if placed:
            starts, extents = np.array([(s.address, s.byte_size) for s in placed], np.uint64).T
            rows = np.searchsorted(starts, lows, "right") - 1
            is_code = np.array([section.is_code for section in placed])
            is_real &= (rows >= 0) & (lows - starts[rows] < extents[rows]) & (is_code[rows] | (lows != 0))
        rivals = np.flatnonzero(is_real & (lows == 0))
        if len(rivals):
            is_real[rivals] = False
            is_real[rivals[self._real_at_zero(fdes[rivals])]] = True
        return is_real

    def _real_at_zero(self, rivals: np.ndarray) -> np.ndarray:
        """Firmware may have code at 0. Return the rows that fit its symbol, unless their rules differ."""
        rows = np.arange(len(rivals))
        for symbols in filter(len, (binary.symbols for binary in reversed(self.binaries))):
            is_there = (symbols.address == 0) & (symbols.type == STT_FUNC) & (symbols.section != NO_SECTION)
            rows = np.flatnonzero(np.isin(rivals["byte_size"], symbols.byte_size[is_there]))
            break
        programs = {self.data[fde["body"] : fde["end"]].tobytes() for fde in rivals[rows]}
        return rows if len(programs) == 1 else rows[:0]


class UnwindTables:
    """A table for each architecture of a file. Nothing is read until it is needed."""

    def __init__(self, opened: list[Binary], debug_files: list[Binary]) -> None:
        self._opened = opened
        ordered = sorted([*opened, *debug_files], key=_architecture)
        self.tables = [UnwindTable(list(group)) for _, group in groupby(ordered, _architecture)]

    @property
    def problems(self) -> list[Problem]:
        return [problem for table in self.tables for problem in list(table.problems)]

    def of(self, binary: Binary) -> UnwindTable | None:
        """Return the table for a file's architecture."""
        return next((t for t in self.tables if _architecture(t.binaries[0]) == _architecture(binary)), None)

    @property
    def other_format(self) -> str | None:
        """The section and format of the file's unwind data that is not DWARF's, if it has any."""
        for name, title in _OTHER_FORMATS.items():
            if any(binary.section(name) for binary in self._opened):
                return f"{name}, in {title}, which is not read"
        return None

    def readable(self, name: str) -> list[UnwindTable]:
        """Return the tables that have entries, or raise an error that says why the file has none."""
        if found := [table for table in self.tables if len(table.fdes)]:
            return found
        if problems := self.problems:
            raise ExplorerError(f"the unwind tables of {name} cannot be read: {': '.join(problems[0][1:])}")
        if other := self.other_format:
            raise ExplorerError(f"{name} has no .eh_frame or .debug_frame entries; it has only {other}")
        if any(not section.has_bytes for binary in self._opened for section in binary.named(".eh_frame")):
            raise ExplorerError(f"{name} is a debug file, and its unwind table is in the program; open that")
        raise ExplorerError(f"{name} has no unwind tables: there are no entries in .eh_frame or .debug_frame")


def _architecture(binary: Binary) -> tuple[str, int, str, int]:
    return binary.arch or "", binary.machine, binary.order, binary.address_size
