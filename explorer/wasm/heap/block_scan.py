"""The compiled walk that finds the block at each accessed address, and the accesses that miss theirs."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.wasm.heap.blocks import Blocks
from explorer.wasm.vocabulary import ABSENT, STORE

FAULTS = ("write past a block", "use after free", "double free", "invalid free", "write before a block")
PAST_THE_END, USE_AFTER_FREE, DOUBLE_FREE, INVALID_FREE, BEFORE_THE_START = range(len(FAULTS))

_PAGE_BITS = 16
# Padding and a header lie within so many bytes after a block, and a run of stores skips no more.
_NEAR = 16
_FARTHEST_CELLS = 256


class Events(NamedTuple):
    kind: np.ndarray
    owner: np.ndarray
    position: np.ndarray
    address: np.ndarray
    width: np.ndarray
    value: np.ndarray
    """The value, if it is of a pointer's size, and otherwise 0."""
    is_checked: np.ndarray
    """It is an access to the heap's memory, and not the allocator's own."""


class Cells(NamedTuple):
    """The heap, cut wherever any block starts or ends."""

    start: np.ndarray
    block: np.ndarray
    """The latest block over each cell, or ABSENT."""


class Found(NamedTuple):
    """A row for each event. ABSENT is none."""

    block: np.ndarray
    """The block that is accessed, or misused."""
    fault: np.ndarray
    pointee: np.ndarray
    """The live block that the event's value points into."""


class Copies(NamedTuple):
    """A row for each memory.copy that may have read the heap, in order."""

    event: np.ndarray
    """Its first store."""
    source: np.ndarray
    length: np.ndarray
    freed_block: np.ndarray
    """The freed block that it read, or ABSENT."""


@compiled(helper=True)
def _cell_at(cells: Cells, address: int) -> int:
    low, high = 0, len(cells.start) if address >= cells.start[0] else 0
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cells.start[middle] <= address else (low, middle)
    return low - 1


@compiled(helper=True)
def _is_live(blocks: Blocks, block: int, event: int) -> bool:
    return block != ABSENT and bool(blocks.freed[block] > event)


@compiled(helper=True)
def _cover(blocks: Blocks, cells: Cells, block: int) -> bool:
    """Lay a new block over its cells. Returns whether any of them was in use."""
    first, overlaps = _cell_at(cells, blocks.start[block]), False
    for cell in range(first, max(_cell_at(cells, blocks.end[block]), first + 1)):
        earlier = cells.block[cell]
        if _is_live(blocks, earlier, blocks.born[block]) and blocks.size[earlier]:
            overlaps = True
        cells.block[cell] = block
    return overlaps


@compiled(helper=True)
def _live_block_at(blocks: Blocks, cells: Cells, address: int, event: int) -> int:
    cell = _cell_at(cells, address)
    return int(cells.block[cell]) if cell >= 0 and _is_live(blocks, cells.block[cell], event) else ABSENT


@compiled(helper=True)
def _live_block_below(blocks: Blocks, cells: Cells, cell: int, event: int) -> int:
    for below in range(cell, max(cell - _FARTHEST_CELLS, -1), -1):
        if _is_live(blocks, cells.block[below], event):
            return int(cells.block[below])
    return ABSENT


@compiled(helper=True)
def _judge(
    blocks: Blocks, cells: Cells, event: int, address: int, width: int, is_store: bool, limit: int
) -> tuple[int, int]:
    """Return the block and the fault of one access."""
    cell = _cell_at(cells, address)
    if cell < 0:
        return ABSENT, ABSENT
    block = int(cells.block[cell])
    if _is_live(blocks, block, event):
        return block, PAST_THE_END if is_store and address + width > blocks.end[block] else ABSENT
    below = _live_block_below(blocks, cells, cell, event)
    is_near = below != ABSENT and address < blocks.end[below] + _NEAR
    # What an older block left in the padding of a newer one says nothing about this access.
    if block != ABSENT and not (is_near and blocks.born[below] > blocks.freed[block]):
        return block, USE_AFTER_FREE
    # Another page may be one that the program took for itself. Reading a little too far is how strlen works.
    if (
        is_store
        and below != ABSENT
        and address < limit
        and address >> _PAGE_BITS == (blocks.end[below] - 1) >> _PAGE_BITS
    ):
        return below, PAST_THE_END
    return ABSENT, ABSENT


@compiled(helper=True)
def _goes_on_from(events: Events, last: int, event: int) -> bool:
    """Whether a store is the next of a run: it adjoins the last, or is the next turn of a loop."""
    gap = events.address[event] - events.address[last] - events.width[last]
    is_next_turn = events.position[event] == events.position[last] and 0 <= gap < _NEAR
    return bool(events.owner[event] == events.owner[last] and (gap == 0 or is_next_turn))


@compiled
def find_blocks(
    events: Events, blocks: Blocks, cells: Cells, limit: int, found: Found, copies: Copies
) -> int:
    """Fill in `found` and the copies' `freed_block`. No byte from `limit` on is known to be the heap's.

    Returns the first event at which the allocator gave out bytes that were still in use, or ABSENT.
    """
    born, copy, overlap, last_overrun = 0, 0, ABSENT, ABSENT
    for event in range(len(events.kind)):
        if born < len(blocks.born) and blocks.born[born] == event:
            if _cover(blocks, cells, born) and overlap == ABSENT:
                overlap = event
            born += 1
        found.pointee[event] = _live_block_at(blocks, cells, events.value[event], event)
        if not events.is_checked[event]:
            continue
        if copy < len(copies.event) and copies.event[copy] == event:
            block, fault = _judge(blocks, cells, event, copies.source[copy], 1, False, limit)
            copies.freed_block[copy] = block if fault == USE_AFTER_FREE else ABSENT
            copy += 1
        is_store = events.kind[event] == STORE
        block, fault = _judge(
            blocks, cells, event, events.address[event], events.width[event], is_store, limit
        )
        # A run of stores that has left its block is still that block's, whatever it goes on to hit.
        if is_store and last_overrun != ABSENT and _goes_on_from(events, last_overrun, event):
            block, fault = found.block[last_overrun], PAST_THE_END
        if fault == PAST_THE_END:
            last_overrun = event
        found.block[event], found.fault[event] = block, fault
    return overlap
