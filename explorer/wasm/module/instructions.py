"""The accesses and calls in a module's functions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.binary.wasm import Module
from explorer.wasm.module import opcodes
from explorer.wasm.module.instruction_scan import INSTRUCTION, scan_bodies


class Instruction(NamedTuple):
    row: int
    function: int
    position: int
    offset: int
    """From the start of the function's body."""
    opcode: int
    operand: int


class Code:
    def __init__(self, module: Module) -> None:
        spans = [(function.start or 0, function.end or 0) for function in module.functions]
        self._spans, bodies = spans, np.array(spans, dtype=np.int64).reshape(-1, 2)
        # The instructions that are kept, and those that open a block, take at least two bytes.
        found, blocks = (np.empty(len(module.data) // 2, dtype) for dtype in (INSTRUCTION, np.int64))
        self._read_until = np.empty(len(spans), np.int64)
        data = np.frombuffer(module.data, np.uint8)
        self._found = found[: scan_bodies(data, bodies, found, self._read_until, blocks)]
        self._positions = self._found["position"].copy()
        self._offsets = self._positions - bodies[self._found["function"], 0]
        self._followers: dict[int, list[Instruction]] = {}

    def body(self, function: int) -> range:
        """The positions in a function; none if it is imported or does not exist."""
        return range(*self._spans[function]) if function < len(self._spans) else range(0)

    def is_unread(self, function: int, position: int) -> bool:
        """Whether the place lies behind an instruction that we do not know."""
        return position in self.body(function) and position >= self._read_until[function]

    def unread_functions(self) -> list[int]:
        """Return the functions that hold an instruction that we do not know."""
        return [function for function, (_, end) in enumerate(self._spans) if self._read_until[function] < end]

    def with_opcodes(self, wanted: list[int]) -> list[Instruction]:
        return self._listed(np.isin(self._found["opcode"], wanted))

    def at_positions(self, positions: list[int]) -> dict[int, Instruction]:
        return {found.position: found for found in self._listed(np.isin(self._positions, positions))}

    def at_offsets(self, offsets: list[int]) -> list[Instruction]:
        """The accesses at these offsets, in any function."""
        return self._listed(
            np.isin(self._offsets, offsets) & np.isin(self._found["opcode"], [*opcodes.TRACED])
        )

    def first_in(self, function: int) -> list[Instruction]:
        """Those that can be reached with no access before them in the function."""
        return self.following(~function)

    def following(self, row: int) -> list[Instruction]:
        """Those that can be reached only by way of this access, with no other one needed in between."""
        if row not in self._followers:
            order, after = self._by_predecessor
            self._followers[row] = self._listed(order[after.searchsorted(row) : after.searchsorted(row + 1)])
        return self._followers[row]

    @cached_property
    def _by_predecessor(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self._found["after"], kind="stable")
        return order, self._found["after"][order]

    def _listed(self, chosen: np.ndarray) -> list[Instruction]:
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        listed = zip(rows.tolist(), self._found[rows].tolist(), self._offsets[rows].tolist(), strict=True)
        return [
            Instruction(row, function, position, offset, opcode, operand)
            for row, (function, position, opcode, operand, _), offset in listed
        ]
