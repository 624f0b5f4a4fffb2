"""The compiled reader of range lists and location lists (DWARF 5, sections 2.6.2 and 2.17.3)."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb
from explorer.dwarf.index.arrays import Lookup
from explorer.dwarf.index.form_reader import read_fixed
from explorer.dwarf.index.value_scan import read_indexed, touches

# What a row says. A DAMAGED row ends its list.
BOUNDED, DEFAULT, UNKNOWN, DISCARDED, DAMAGED = range(5)
ROW = np.dtype([(field, np.int64) for field in ("list", "state", "low", "high", "expression", "length")])

# Entry kinds as location lists number them. Range lists have no default, so their later codes are one less.
_END, _BASE_INDEX, _TWO_INDEXES, _INDEX_LENGTH, _OFFSETS, _DEFAULT, _BASE, _BOUNDS, _LENGTH, _VIEWS = range(
    10
)
_NONE, _ULEB, _INDEX, _ADDRESS = range(4)
_OPERANDS = np.array(
    [
        *[(_NONE, _NONE), (_INDEX, _NONE), (_INDEX, _INDEX), (_INDEX, _ULEB), (_ULEB, _ULEB)],
        *[(_NONE, _NONE), (_ADDRESS, _NONE), (_ADDRESS, _ADDRESS), (_ADDRESS, _ULEB), (_ULEB, _ULEB)],
    ]
)


@compiled(helper=True)
def _read_operand(
    data: np.ndarray, unknown: Lookup, unit: Any, operand: int, position: int, end: int
) -> tuple[bool, int, int]:
    """Whether the operand is known, its value, and the position after it."""
    if operand == _NONE:
        return True, 0, position
    # The split lists that came before version 5 have four bytes where it has a LEB128 number.
    if operand == _ADDRESS or (operand == _ULEB and unit.version < 5):
        width = unit.address_size if operand == _ADDRESS else 4
        value, after = read_fixed(data, position, end, width, unit.big_endian)
    else:
        value, after = read_leb(data, position, end, False)
    is_known = not touches(unknown, position, after)
    if operand == _INDEX and is_known:
        base, width = unit.addr_base, unit.address_size
        is_known, value = read_indexed(data, unknown, unit, base, unit.addr_end, width, value)
    return is_known, value, after


@compiled
def read_lists(
    data: np.ndarray,
    unknown: Lookup,
    relocated: Lookup,
    units: np.ndarray,
    owners: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    has_expressions: bool,
    most: int,
    rows: np.ndarray,
) -> int:
    """Count the rows of the lists at `starts`, giving up after `most`; write those there is room for."""
    count = 0
    for number, owner in enumerate(owners):
        unit, position, end = units[owner], starts[number], ends[number]
        base, base_is_known = unit.base_address, unit.base_is_known != 0
        highest = -1 if unit.address_size == 8 else (1 << 8 * unit.address_size) - 1
        has_kinds = unit.version >= 5 or (has_expressions and unit.is_split != 0)
        state = BOUNDED
        while state != DAMAGED and count <= most:
            kind, start = _BOUNDS, position
            if has_kinds:
                kind, position = read_fixed(data, position, end, 1, 0)
                kind += not has_expressions and kind >= _DEFAULT
            if kind > (_VIEWS if has_expressions else _LENGTH):
                kind, position = _END, end + 1
            low = high = length = 0
            is_known = True
            for side in range(2):
                known, value, position = _read_operand(
                    data, unknown, unit, _OPERANDS[kind, side], position, end
                )
                low, high, is_known = high, value, is_known and known
            if not has_kinds:
                # In an object, an empty range at the very start of the code also reads as two zeros.
                is_end = low == high == 0 and not touches(relocated, start, position)
                kind = _END if is_end else _BASE if low == highest else _OFFSETS
                low = high if kind == _BASE else low
            if position <= end:
                if kind == _END:
                    break
                if kind in (_BASE, _BASE_INDEX):
                    base, base_is_known = low, is_known
                if kind in (_BASE, _BASE_INDEX, _VIEWS):
                    continue
            if has_expressions and unit.version >= 5:
                length, position = read_leb(data, position, end, False)
            elif has_expressions:
                length, position = read_fixed(data, position, end, 2, unit.big_endian)
            origin = base if kind == _OFFSETS else low
            if kind == _OFFSETS:
                low, high, is_known = base + low, base + high, is_known and base_is_known
            elif kind in (_INDEX_LENGTH, _LENGTH):
                high += low
            if not 0 <= length <= end - position:
                state = DAMAGED
            elif kind == _DEFAULT or not is_known:
                state = DEFAULT if kind == _DEFAULT else UNKNOWN
            else:
                # Linkers point discarded code at the last address or the one before.
                state = (
                    DISCARDED if origin == highest or origin == highest - 1 or low == highest - 1 else BOUNDED
                )
            if count < len(rows):
                row = rows[count]
                row.list, row.state, row.low, row.high = number, state, low & highest, high & highest
                row.expression, row.length = position, length
            count += 1
            position += length
    return count
