"""What a memory holds before the first event, as far as the module says."""

from typing import NamedTuple

import numpy as np

from explorer.binary.wasm import Module
from explorer.core.reader import Reader
from explorer.wasm.memory.replay import INITIAL, UNKNOWN
from explorer.wasm.module import opcodes
from explorer.wasm.module.instruction_scan import list_body
from explorer.wasm.module.instructions import Code

BLOCK = 16
_PAGE = 1 << 16
_I32_CONST = 0x41


class Initial(NamedTuple):
    """By default, nothing is known."""

    segments: tuple[tuple[int, bytes], ...] = ()
    zeroed_bytes: int | None = None
    """The memory's first size, if all of it outside the segments is zero, as is all that it grows by."""
    unknown: tuple[range, ...] = ()
    """Where a memory.init that leaves no line puts a passive segment."""

    def image(self, blocks: np.ndarray, highest: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the value and state of each byte in these ascending blocks.

        An access to the address `highest` shows that the memory has grown to hold that page.
        """

        def bytes_below(address: int) -> int:
            block, within = divmod(address, BLOCK)
            count = int(blocks.searchsorted(np.uint64(min(block, 2**64 - 1))))
            return count * BLOCK + (within if count < len(blocks) and blocks[count] == block else 0)

        value, state = np.zeros(len(blocks) * BLOCK, np.uint8), np.zeros(len(blocks) * BLOCK, np.int8)
        if self.zeroed_bytes is not None:
            state[: bytes_below(max(self.zeroed_bytes, (highest // _PAGE + 1) * _PAGE))] = INITIAL
        for start, data in self.segments:
            places = np.arange(bytes_below(start), bytes_below(start + len(data)))
            offsets = (blocks[places // BLOCK] * np.uint64(BLOCK) - np.uint64(start)).view(np.int64)
            value[places] = np.frombuffer(data, np.uint8)[offsets + places % BLOCK]
            state[places] = INITIAL
        for span in self.unknown:
            state[bytes_below(span.start) : bytes_below(span.stop)] = UNKNOWN
        return value, state


def initial_memory(module: Module, index: int, sees_bulk_writes: bool) -> Initial:
    """Return how one of the module's memories starts."""
    if index >= len(module.memories):
        return Initial()
    memory = module.memories[index]
    active = [segment for segment in module.segments if segment.memory == index and not segment.is_passive]
    # A segment that is placed at run time, or by a memory.init that leaves no line, could lie anywhere.
    has_passive = any(segment.is_passive for segment in module.segments)
    unknown = _init_destinations(module, index) if has_passive and not sees_bulk_writes else ()
    if unknown is None or any(segment.address is None for segment in active):
        return Initial()
    # A recording has an imported memory's segments as stores, since the memory was there before them.
    if memory.imported and sees_bulk_writes:
        return Initial()
    segments = tuple((segment.address or 0, segment.data) for segment in active)
    return Initial(segments, None if memory.imported else memory.initial_bytes, unknown)


def _init_destinations(module: Module, index: int) -> tuple[range, ...] | None:
    """The bytes that each memory.init writes, or None unless all their operands are constants."""
    code, data, found = Code(module), np.frombuffer(module.data, np.uint8), []
    for site in code.with_opcodes([opcodes.MEMORY_INIT]):
        body = code.body(site.function)
        positions, codes = np.empty((2, len(body)), np.int64)
        row = int(
            positions[: list_body(data, body.start, body.stop, positions, codes)].searchsorted(site.position)
        )
        if codes[max(row - 3, 0) : row].tolist() != [_I32_CONST] * 3:
            return None
        start, _, length = (
            Reader(module.data, at + 1).sleb128() % 2**32 for at in positions[row - 3 : row].tolist()
        )
        found += [range(start, start + length)] if site.operand == index else []
    return None if code.unread_functions() else tuple(found)
