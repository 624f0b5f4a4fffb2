"""The compiled loops over an image's code table: its entries, and the chains of inlined calls."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import widen

BYTES_PER_INDEX_SLOT = 256
NOTHING = -1
DAMAGED = -1

# The layouts of one frame in a chain.
MARKED, PLAIN, WITH_ID, WITH_BCI_AND_ID, BY_METHOD = range(5)

# From GraalVM 25.3 these open an entry whose chain lies near its index slot's default chain.
_AT_DEFAULT, _BYTE_FROM_DEFAULT, _SHORT_FROM_DEFAULT = 0x2F, 0x3F, 0x4F
_DEOPTIMISATION_ENTRY = 1
_END_OF_CHAIN, _FRAME_FOLLOWS = -1, -2
_WITH_LOCALS = -1
_CONTINUES, _RADIX = 192, 64
_DEEPEST_CHAIN = 1000


class Entries(NamedTuple):
    """A row for each entry. `size_field` is 0 where the entry leaves the frame size unchanged."""

    position: np.ndarray
    offset: np.ndarray
    size_field: np.ndarray
    stack_map: np.ndarray
    chain: np.ndarray


class Frames(NamedTuple):
    """A row for each frame of each chain. `owner` is the index of a class, or in `BY_METHOD` of a method."""

    owner: np.ndarray
    name: np.ndarray
    line_field: np.ndarray


@compiled(helper=True)
def _fixed(data: np.ndarray, position: int, width: int, signed: bool) -> tuple[int, int]:
    """Return a little-endian number and the position after it, which is past the data if it is cut."""
    value = 0
    if width and position + width <= len(data):
        for place in range(width):
            value |= widen(data[position + place]) << 8 * place
        if signed and value >> 8 * width - 1:
            value -= 1 << 8 * width
    return value, position + width


@compiled(helper=True)
def _number(data: np.ndarray, position: int) -> tuple[int, int]:
    """Return a number of the stack maps' signed kind, and the position after it as `_fixed` does."""
    value, weight = 0, 1
    while 0 <= position < len(data):
        byte = widen(data[position])
        value += byte * weight
        position += 1
        if byte < _CONTINUES:
            return (value >> 1) ^ -(value & 1), position
        weight *= _RADIX
    return 0, len(data) + 1


@compiled
def scan_entries(data: np.ndarray, defaults: np.ndarray, deoptimisation_bytes: int, out: Entries) -> int:
    """Fill `out` and return the number of entries, or `DAMAGED` unless they end with the data."""
    position = offset = 0
    for row in range(len(out.position)):
        out.position[row], out.offset[row] = position, offset
        flags, position = _fixed(data, position, 1, False)
        distance, position = _fixed(data, position, 1, False)
        marker = 0
        if len(defaults) and flags in (_AT_DEFAULT, _BYTE_FROM_DEFAULT, _SHORT_FROM_DEFAULT):
            marker = flags
            flags, position = _fixed(data, position, 1, False)
        out.size_field[row], position = _fixed(data, position, 1 << (flags & 3) >> 1, True)
        position += 1 << (flags >> 2 & 3) >> 1
        map_kind = flags >> 4 & 3
        stack_map, position = _fixed(data, position, 2 * max(map_kind - 1, 0), False)
        out.stack_map[row] = stack_map if map_kind else NOTHING
        chain = NOTHING
        if flags >> 6 and marker in (0, _AT_DEFAULT):
            chain, position = _fixed(data, position, 4, True)
        elif marker:
            if offset // BYTES_PER_INDEX_SLOT >= len(defaults):
                return DAMAGED
            chain, position = _fixed(data, position, (marker - _AT_DEFAULT) >> 4, True)
            chain += defaults[offset // BYTES_PER_INDEX_SLOT]
        out.chain[row] = chain
        if flags >> 6 == _DEOPTIMISATION_ENTRY:
            position += deoptimisation_bytes
        if distance == 0:
            return row + 1 if position == len(data) else DAMAGED
        offset += distance
    return DAMAGED


@compiled(helper=True)
def _frame(data: np.ndarray, position: int, layout: int) -> tuple[int, int, int, int, int]:
    """Return a frame's owner, name and line field, where its shared successor is, and where it ends."""
    owner, position = _number(data, position)
    second, position = _number(data, position)
    third, position = _number(data, position)
    if layout == MARKED:
        return owner, second, third, NOTHING, position
    for _ in range(2 if layout == WITH_BCI_AND_ID else 1 if layout == WITH_ID else 0):
        _, position = _number(data, position)
    name, line = (0, second) if layout == BY_METHOD else (max(second, -second - 1), third)
    successor = NOTHING
    if (third if layout == BY_METHOD else second) < 0:
        successor, position = _number(data, position)
    return owner, name, line, successor, position


@compiled
def scan_chains(
    data: np.ndarray, layout: int, starts: np.ndarray, depths: np.ndarray, ends: np.ndarray, out: Frames
) -> int:
    """Find the depth and the end of each chain, and return the number of frames, or `DAMAGED`.

    The frames go to `out` as far as it has room. A chain that lists local variables gets the depth 0.
    """
    total = 0
    for chain in range(len(starts)):
        position, successor, depth = widen(starts[chain]), NOTHING, 0
        first, _ = _number(data, position)
        is_done = first != _FRAME_FOLLOWS if layout == MARKED else first == _WITH_LOCALS
        while not is_done:
            first, after = _number(data, position)
            if layout == MARKED:
                owner, name, line, _, end = _frame(data, after, layout)
                following, after = _number(data, end)
                is_done = following == _END_OF_CHAIN
                position = after if is_done else end
                if first != _FRAME_FOLLOWS:
                    return DAMAGED
            else:
                if successor != NOTHING:
                    owner, name, line, successor, end = _frame(data, successor, layout)
                elif first < 0:
                    owner, name, line, successor, end = _frame(data, -first - 2, layout)
                    position = after
                else:
                    owner, name, line, successor, end = _frame(data, position, layout)
                    position = end
                is_done, line = line < 0, abs(line)
            if end > len(data) or min(owner, name) < 0 or depth == _DEEPEST_CHAIN:
                return DAMAGED
            if total < len(out.owner):
                out.owner[total], out.name[total], out.line_field[total] = owner, name, line
            total += 1
            depth += 1
        depths[chain], ends[chain] = depth, position
    return total
