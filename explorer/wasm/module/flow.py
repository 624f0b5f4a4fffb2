"""One function's instructions, and the ways that control can take between them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.binary.wasm import Module
from explorer.binary.wasm_module import vector
from explorer.core.reader import Reader
from explorer.wasm.module import opcodes
from explorer.wasm.module.instruction_scan import list_body

UNREACHABLE, BLOCK, LOOP, IF, ELSE, TRY, CATCH, THROW, RETHROW, THROW_REF, END = 0, *range(2, 12)
BR, BR_IF, BR_TABLE, RETURN = range(0x0C, 0x10)
DELEGATE, CATCH_ALL, TRY_TABLE = 0x18, 0x19, 0x1F
TAIL_CALLS = (0x12, 0x13, 0x15)
_THROWS = (THROW, RETHROW, THROW_REF)
_MAY_THROW = {*_THROWS, *opcodes.CALLS, *opcodes.INDIRECT_CALLS}
_NEVER_FALL_THROUGH = {UNREACHABLE, BR, BR_TABLE, RETURN, *TAIL_CALLS, *_THROWS}
_BRANCHES = (BR, BR_IF, 0xD5, 0xD6)
_BRANCHES_ON_CASTS = (opcodes.GC + 24, opcodes.GC + 25)
_CATCHES_WITH_A_TAG = (0, 1)
_LONG_REFERENCES = (-0x1D, -0x1C)
_CONTROL = [*range(0x16), DELEGATE, CATCH_ALL, TRY_TABLE, *_BRANCHES, *_BRANCHES_ON_CASTS]


@dataclass
class _Block:
    opcode: int
    start: int
    leaving: list[int] = field(default_factory=list)
    """The instructions that branch to its label."""
    throwing: list[int] = field(default_factory=list)
    """The instructions in it that may throw."""
    handlers: list["_Block"] = field(default_factory=list)
    """The blocks to whose labels a `try_table` sends exceptions."""


class Body:
    """Instructions are counted from 0. A body with an instruction that we do not know has none."""

    def __init__(self, module: Module, function: int) -> None:
        self._data = module.data
        _, _, start, end = module.functions[function]
        start, end = start or 0, end or 0
        positions, codes = np.empty((2, end - start), np.int64)
        count = list_body(np.frombuffer(module.data, np.uint8), start, end, positions, codes)
        self.positions, self._codes = positions[:count], codes[:count]
        self.opcodes: list[int] = self._codes.tolist()

    def __len__(self) -> int:
        return len(self.opcodes)

    def at(self, position: int) -> int | None:
        """Return the instruction that starts at an offset in the file."""
        step = int(self.positions.searchsorted(position))
        return step if step < len(self) and self.positions[step] == position else None

    def having(self, codes: list[int]) -> list[int]:
        is_wanted = np.zeros(len(opcodes.IMMEDIATES), bool)
        is_wanted[codes] = True
        return list(np.flatnonzero(is_wanted[self._codes]).tolist())

    def immediates(self, step: int) -> Reader:
        reader = Reader(self._data, int(self.positions[step]) + 1)
        if self.opcodes[step] >= opcodes.PAGE:
            reader.uleb128()
        return reader

    def first_immediate(self, step: int) -> int:
        """Return the index that follows a one-byte opcode, such as that of a local or a callee."""
        byte = self._data[self.positions[step] + 1]
        return byte if byte < 0x80 else self.immediates(step).uleb128()

    @cached_property
    def joins(self) -> set[int]:
        """The instructions that a jump can reach, and the function's return."""
        return {len(self), *(to for step, targets in self._jumps.items() for to in targets if to != step + 1)}

    def successors(self, step: int) -> list[int]:
        """Return what can run next. `len(self)` stands for the function's return."""
        return self._jumps.get(step, [step + 1])

    def labels(self, step: int) -> list[int]:
        """Return how many blocks outwards each target of a branch lies."""
        opcode = self.opcodes[step]
        if opcode in _BRANCHES:
            return [self.first_immediate(step)]
        reader = self.immediates(step)
        if opcode == BR_TABLE:
            return [*{reader.uleb128() for _ in range(reader.uleb128() + 1)}]
        if opcode in _BRANCHES_ON_CASTS:
            reader.skip(1)
            return [reader.uleb128()]
        return []

    @cached_property
    def _jumps(self) -> dict[int, list[int]]:
        jumps: dict[int, list[int]] = {}
        blocks = [_Block(BLOCK, -1)]
        for step in self.having(_CONTROL):
            if not blocks:
                break
            opcode, block = self.opcodes[step], blocks[-1]
            jumps[step] = [] if opcode in _NEVER_FALL_THROUGH else [step + 1]
            if opcode in (BLOCK, LOOP, IF, TRY, TRY_TABLE):
                caught = self._catch_labels(step) if opcode == TRY_TABLE else []
                blocks.append(_Block(opcode, step, handlers=_labelled(blocks, caught)))
            elif opcode in (ELSE, CATCH, CATCH_ALL):
                jumps[step] = []
                block.leaving.append(step)
                for source in [block.start] if opcode == ELSE else block.throwing:
                    jumps.setdefault(source, []).append(step + 1)
                block.opcode = BLOCK
            elif opcode in (END, DELEGATE):
                blocks.pop()
                for source in block.leaving + [block.start] * (block.opcode == IF):
                    jumps[source].append(block.start if block.opcode == LOOP else step)
            elif opcode == RETURN:
                jumps[step] = [len(self)]
            elif opcode in _MAY_THROW:
                for outer in blocks:
                    if outer.opcode == TRY:
                        outer.throwing.append(step)
                    for handler in outer.handlers:
                        handler.leaving.append(step)
            else:
                for target in _labelled(blocks, self.labels(step)):
                    target.leaving.append(step)
        return jumps

    def _catch_labels(self, step: int) -> list[int]:
        reader, labels = self.immediates(step), []
        if reader.sleb128() in _LONG_REFERENCES:
            reader.sleb128()
        for _ in vector(reader):
            if reader.unsigned(1) in _CATCHES_WITH_A_TAG:
                reader.uleb128()
            labels.append(reader.uleb128())
        return labels


def _labelled(blocks: list[_Block], labels: list[int]) -> list[_Block]:
    return [blocks[-1 - label] for label in labels if label < len(blocks)]
