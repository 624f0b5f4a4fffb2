"""The compiled walk that gives entries their shapes, from the innermost types outwards.

A type is seen either by value or as what a pointer points at. The second stops at the first name, so
cycles end there, and a struct is the same whether or not a unit defines what it points at.
"""

from typing import Any, NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.intrinsics import prefetch
from explorer.core.number_scan import unsigned, widen
from explorer.dwarf.index.arrays import BLOCK_BITS, Lookup, Tables
from explorer.dwarf.index.form_reader import lower_bound
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.shape_attributes import (
    amount,
    has,
    mix,
    name_hash,
    range_count,
    read_slots,
    reference,
    start_member,
    start_scalar,
    stated_stride,
    unspecified_bits,
)

_BY_VALUE, _POINTED_AT = 0, 1
_FROM_MEMBERS = sr.LACKS_DEFINITION | sr.ENDLESS
_FROM_BASES = _FROM_MEMBERS | sr.HAS_VTABLE | sr.HAS_VIRTUAL_BASES | sr.LACKS_BASE
# A memo that is too small shows as types being visited over and over.
# A row may also make a visit for each entry by which it lies beyond all earlier rows, up to the most.
_VISITS_PER_ROW, _MOST_FOR_NEW_ENTRIES = 64, 4096
# The walk jumps about in a unit, so memory is fetched about a unit's structs ahead, a cache line at a time.
_FAR_ROWS, _NEAR_ROWS, _WIDEST_GAP, _ENTRIES_A_LINE = 512, 496, 256, 6


class Types(NamedTuple):
    tag: np.ndarray
    end: np.ndarray
    first_index: np.ndarray  # of arrays, by unit
    is_microsoft: np.ndarray  # by unit
    definitions: Lookup  # for the ids of declarations
    byte_bits: int


class Scratch(NamedTuple):
    slots: np.ndarray
    stack: np.ndarray
    memo: np.ndarray  # a power of two of shapes; each key has one place, and the newest stays
    keys: np.ndarray  # of the memo's shapes again, so close together that they stay in the cache
    # A count, then as many as fit of the declarations that were met without a definition.
    declared: np.ndarray


@compiled(helper=True)
def _key(entry: int, view: int) -> int:
    return 2 * (entry + 1) + view if entry >= 0 else 0


@compiled(helper=True)
def _clear(shape: Any, key: int) -> None:
    shape.key, shape.bare = key, -1
    shape.bit_size = shape.data_bits = shape.stride = shape.unsized_at = shape.count = sr.UNKNOWN
    shape.value_bits = shape.outer_stride = sr.UNKNOWN
    shape.fingerprint = shape.bit_offset = shape.link = shape.child = 0
    shape.alignment = shape.flags = shape.role = shape.own_role = 0


@compiled(helper=True)
def _definition(definitions: Lookup, entry: int) -> int:
    row = lower_bound(definitions.keys, 0, len(definitions.keys), entry)
    return definitions.values[row] if row < len(definitions.keys) and definitions.keys[row] == entry else -1


@compiled(helper=True)
def _start(shape: Any, tables: Tables, types: Types, slots: np.ndarray) -> None:
    entry, view = (shape.key >> 1) - 1, shape.key & 1
    number, tag = unsigned(tables.unit[unsigned(entry)]), types.tag[unsigned(entry)]
    unit, role = tables.units[number], widen(sr.ROLES[tag])
    present = read_slots(tables, entry, slots)
    target = reference(slots, present, sr.TYPE)
    shape.alignment = min(max(amount(slots, present, sr.ALIGNMENT, 1), 0), 1 << 30)
    is_in_bytes = has(present, sr.BYTE_SIZE)
    shape.bit_size = amount(
        slots, present, sr.BYTE_SIZE if is_in_bytes else sr.BIT_SIZE, types.byte_bits if is_in_bytes else 1
    )
    shape.value_bits = amount(slots, present, sr.BIT_SIZE, 1)
    if role != sr.SCALAR and not has(present, sr.ARTIFICIAL):
        shape.fingerprint = name_hash(tables.data, slots, present)
    is_stand_in = has(present, sr.SIGNATURE) and not is_in_bytes and not has(present, sr.TYPE)
    if is_stand_in or (view == _POINTED_AT and has(present, sr.SPECIFICATION)):
        target = reference(slots, present, sr.SIGNATURE if is_stand_in else sr.SPECIFICATION)
        role, shape.fingerprint = sr.ALIAS, 0
    elif role == sr.STRUCT and view == _BY_VALUE and has(present, sr.DECLARATION):
        target = _definition(types.definitions, entry)
        role = sr.ALIAS if target >= 0 else role
        shape.flags = 0 if target >= 0 else sr.DECLARED | sr.LACKS_DEFINITION
    elif role == sr.STRUCT:
        # Zig gives a packed struct no size, but the integer type that holds it.
        target = target if view == _BY_VALUE and shape.bit_size < 0 else -1
        if view == _BY_VALUE:
            shape.fingerprint, shape.data_bits, shape.child = 0, 0, entry + 1
    elif role == sr.FIELD or role == sr.BASE:
        start_member(shape, tables.data, slots, present, unit.big_endian, types.byte_bits)
        target = -1 if shape.flags & sr.STATIC else target
    elif role == sr.VARIANTS:
        target, shape.data_bits, shape.child = -1, 0, entry + 1
        shape.fingerprint = amount(slots, present, sr.DISCRIMINANT, 1)
    elif role == sr.ARRAY:
        shape.fingerprint, shape.child = has(present, sr.VECTOR), entry + 1
        # An array that lists no dimension is open.
        shape.count = 1 if types.end[entry] > entry + 1 else 0
    elif role == sr.RANGE:
        shape.count = range_count(slots, present, types.first_index[number], unit.address_size)
    elif role == sr.SCALAR:
        start_scalar(shape, slots, present, types.byte_bits)
        target = -1 if sr.IS_CONTAINER[tag] or has(present, sr.INDIRECT) else target
        shape.bit_size = sr.UNKNOWN if has(present, sr.INDIRECT) else shape.bit_size
    elif role == sr.FUNCTION:
        target = -1
    elif role == sr.POINTER or role == sr.MEMBER_POINTER:
        shape.fingerprint, shape.data_bits, view = 0, 8 * unit.address_size, _POINTED_AT
        # There the size turns on how the class inherits, and on pragmas that DWARF does not record.
        if role == sr.MEMBER_POINTER and types.is_microsoft[number]:
            shape.data_bits = sr.UNKNOWN
    elif role == sr.UNSPECIFIED:
        shape.fingerprint = 0
        shape.data_bits = unspecified_bits(tables.data, slots, present, 8 * unit.address_size)
    if role == sr.ARRAY or role == sr.RANGE:
        shape.stride = stated_stride(slots, present, types.byte_bits)
        is_stated = has(present, sr.BIT_STRIDE) or has(present, sr.BYTE_STRIDE)
        # Elements that only a running program can find are not counted, and so never listed.
        if has(present, sr.INDIRECT) or (is_stated and shape.stride < 0):
            shape.count = sr.UNKNOWN
    if role != sr.OTHER and role != sr.ALIAS and role < sr.FIELD:
        shape.bare, shape.role = entry, role
    shape.own_role, shape.link = role, _key(target, view)


@compiled(helper=True)
def _next_part(shape: Any, types: Types) -> int:
    """The key of what `shape` has yet to take in, or 0."""
    if shape.link != 0 or shape.child == 0:
        return shape.link
    end = types.end[unsigned((shape.key >> 1) - 1)]
    while shape.child < end:
        child = unsigned(shape.child)
        shape.child = types.end[child]
        role = sr.ROLES[types.tag[child]]
        if (role == sr.RANGE or role == sr.SCALAR) if shape.own_role == sr.ARRAY else role >= sr.FIELD:
            return _key(widen(child), _BY_VALUE)
    return 0


@compiled(helper=True)
def _take_type(shape: Any, inner: Any) -> None:
    role = shape.own_role
    shape.link = 0
    if role == sr.POINTER or role == sr.MEMBER_POINTER:
        shape.fingerprint = inner.fingerprint
        # A pointer to a method also holds the adjustment of `this`.
        shape.data_bits *= (
            2 if role == sr.MEMBER_POINTER and inner.role == sr.FUNCTION and shape.data_bits > 0 else 1
        )
        return
    if shape.alignment == 0 or role == sr.FIELD:
        shape.alignment = max(shape.alignment, inner.alignment)
    if role == sr.ARRAY:
        shape.fingerprint = mix(shape.fingerprint, inner.fingerprint)
        shape.flags |= inner.flags & _FROM_MEMBERS
        shape.stride = inner.bit_size if shape.stride < 0 else shape.stride
    elif role == sr.FIELD or role == sr.BASE:
        if not inner.flags & sr.ENDLESS:
            shape.bare, shape.role = inner.bare, inner.role
        shape.flags |= inner.flags & (_FROM_BASES if role == sr.BASE else _FROM_MEMBERS)
        shape.flags |= inner.flags & sr.DECLARED
        shape.flags |= sr.LACKS_BASE if role == sr.BASE and inner.bit_size < 0 else 0
        if shape.flags & sr.AWAITS_STORAGE:
            shape.bit_offset += max(inner.bit_size, 0)
            shape.flags ^= sr.AWAITS_STORAGE
        if shape.flags & sr.PLACED_BY_BIT and 0 <= inner.value_bits < inner.bit_size:
            shape.bit_size, shape.flags = inner.value_bits, shape.flags | sr.BIT_FIELD
        if not shape.flags & sr.BIT_FIELD:
            shape.bit_size = inner.data_bits if role == sr.BASE else inner.bit_size
        # Each compiler has its own name and type for the pointer to the vtable.
        if shape.flags & sr.COMPILER_MADE and inner.role == sr.POINTER:
            shape.flags |= sr.HAS_VTABLE
        else:
            shape.fingerprint = mix(shape.fingerprint, inner.fingerprint)
    elif role == sr.ALIAS or role == sr.OTHER:
        keeps_name = shape.key & 1 == _POINTED_AT and shape.fingerprint != 0 and inner.role != sr.SCALAR
        shape.fingerprint = shape.fingerprint if keeps_name else inner.fingerprint
        shape.bit_size, shape.data_bits, shape.bare = inner.bit_size, inner.data_bits, inner.bare
        shape.value_bits = inner.value_bits
        shape.count, shape.stride, shape.flags, shape.role = (
            inner.count,
            inner.stride,
            inner.flags,
            inner.role,
        )
    else:
        shape.bit_size = inner.bit_size if shape.bit_size < 0 else shape.bit_size
        shape.value_bits = inner.value_bits if shape.value_bits < 0 else shape.value_bits


@compiled(helper=True)
def _times(count: int, factor: int) -> int:
    is_known = count >= 0 and factor >= 0 and float(count) * factor < sr.MOST_BITS
    return count * factor if is_known else sr.UNKNOWN


@compiled(helper=True)
def _take_child(shape: Any, child: Any, pointer_bits: int, byte_bits: int) -> None:
    if shape.own_role == sr.ARRAY:
        shape.count = _times(shape.count, child.count)
        shape.fingerprint = mix(shape.fingerprint, child.count)
        shape.stride = shape.stride if child.stride < 0 else child.stride
        # One stride cannot describe rows that have gaps between them.
        if shape.outer_stride >= 0 and shape.outer_stride != _times(child.count, shape.stride):
            shape.count = sr.UNKNOWN
        shape.outer_stride = child.stride
    elif not child.flags & sr.STATIC:
        # A sum, because compilers list bases and members in different orders.
        shape.fingerprint += child.fingerprint
        shape.flags |= child.flags & _FROM_BASES
        if child.flags & sr.VIRTUAL:
            shape.flags |= sr.HAS_VIRTUAL_BASES | sr.HAS_VTABLE
            shape.data_bits = max(shape.data_bits, pointer_bits)
            shape.alignment = max(shape.alignment, pointer_bits // byte_bits)
            return
        shape.alignment = max(shape.alignment, child.alignment)
        if child.bit_size < 0:
            shape.unsized_at = max(shape.unsized_at, child.bit_offset)
        elif child.bit_size > 0:
            end = (child.bit_offset + child.bit_size + byte_bits - 1) & -byte_bits
            shape.data_bits = max(shape.data_bits, end)


@compiled(helper=True)
def _finish(shape: Any, byte_bits: int) -> None:
    role = shape.own_role
    if role == sr.ALIAS or role == sr.OTHER:
        return
    if role == sr.VARIANTS:
        shape.bit_size = shape.data_bits
    elif role == sr.STRUCT:
        if shape.unsized_at >= shape.data_bits or shape.data_bits >= sr.MOST_BITS:
            shape.data_bits = sr.UNKNOWN
    elif role < sr.FIELD:
        if shape.bit_size < 0:
            shape.bit_size = _times(shape.count, shape.stride) if role == sr.ARRAY else shape.data_bits
        shape.data_bits = shape.bit_size
    if not 0 <= shape.bit_offset < sr.MOST_BITS:
        shape.bit_offset = sr.UNKNOWN
    if role < sr.FIELD and shape.bit_size >= byte_bits:
        # What is packed shows it by a size that is no multiple of its members' alignment.
        dividing = (shape.bit_size & -shape.bit_size) // byte_bits
        is_natural = shape.alignment == 0 and role != sr.STRUCT
        shape.alignment = min(16 if is_natural else max(shape.alignment, 1), dividing)
        if role == sr.MEMBER_POINTER:
            shape.alignment = min(shape.alignment, 8)
    is_only_named = role == sr.STRUCT and shape.key & 1 == _POINTED_AT
    extent = 0 if is_only_named else mix(shape.bit_offset, shape.bit_size)
    shape.fingerprint = mix(mix(shape.fingerprint, widen(role)), extent)


@compiled(helper=True)
def _fetch_places(tables: Tables, types: Types, first: int, end: int) -> None:
    for entry in range(first, end, _ENTRIES_A_LINE):
        prefetch(tables.position, entry)
        prefetch(tables.abbreviation, entry)
        prefetch(tables.unit, entry)
        prefetch(types.end, entry)
        prefetch(types.tag, entry)


@compiled(helper=True)
def _fetch_bytes(tables: Tables, first: int, end: int) -> None:
    for entry in range(max(first, 0), min(end, len(tables.position)), _ENTRIES_A_LINE):
        at = unsigned(entry)
        position, unit = tables.position[at], tables.units[unsigned(tables.unit[at])]
        prefetch(tables.data, position)
        prefetch(tables.specs, tables.abbreviations[unsigned(tables.abbreviation[at])].first_spec)
        prefetch(tables.blocks, unit.first_block + (position - unit.start >> BLOCK_BITS))


@compiled(helper=True)
def _gap_after(ids: np.ndarray, row: int) -> tuple[int, int]:
    return ids[row], min(ids[row + 1], ids[row] + _WIDEST_GAP)


@compiled(helper=True)
def _fetch_ahead(tables: Tables, types: Types, ids: np.ndarray, row: int, last_visits: int) -> None:
    """Ask for the entries that rows will need: first for their places, and then for their bytes."""
    if row > 0 and ids[row] - ids[row - 1] > _WIDEST_GAP:
        # This is likely another unit's copy of the last type, with as many parts, most of them after it.
        first, end = ids[row] - last_visits, ids[row] + 3 * last_visits
        _fetch_places(tables, types, first, end)
        _fetch_bytes(tables, first, end)
    elif row + _FAR_ROWS + 1 < len(ids):
        _fetch_places(tables, types, *_gap_after(ids, row + _FAR_ROWS))
        _fetch_bytes(tables, *_gap_after(ids, row + _NEAR_ROWS))


@compiled
def read_shapes(
    tables: Tables, types: Types, ids: np.ndarray, first: int, scratch: Scratch, out: np.ndarray
) -> int:
    """Fill `out` from row `first` on. Gives the row at which the memo proved too small, or else the end."""
    stack, memo, keys = scratch.stack, scratch.memo, scratch.keys
    visits_left, visits, furthest = 2 * len(memo), 0, 0
    for row in range(first, len(ids)):
        _fetch_ahead(tables, types, ids, row, visits)
        new_entries = max(ids[row] - furthest, 0)
        visits_left += _VISITS_PER_ROW + min(new_entries, _MOST_FOR_NEW_ENTRIES) - visits
        visits, furthest = 0, furthest + new_entries
        top, landmark, wanted = 0, 0, _key(ids[row], _BY_VALUE)
        while True:
            # A type that holds itself is caught on meeting the one at the last power of two again.
            landmark = 0 if top < 2 else 1
            while 0 < 2 * landmark < top:
                landmark *= 2
            is_lost = wanted == 0 or top == len(stack) - 1 or (top > 0 and stack[landmark].key == wanted)
            shape, place = stack[unsigned(top)], unsigned(wanted & len(memo) - 1)
            is_new = keys[place] != wanted and not is_lost
            if is_new or is_lost:
                _clear(shape, wanted)
                shape.flags = sr.ENDLESS if is_lost and wanted != 0 else 0
            else:
                shape = memo[place]
            if is_new:
                _start(shape, tables, types, scratch.slots)
                if shape.flags & sr.LACKS_DEFINITION:
                    scratch.declared[0] += 1
                    scratch.declared[min(scratch.declared[0], len(scratch.declared) - 1)] = (wanted >> 1) - 1
            while True:
                if is_new:
                    wanted = _next_part(shape, types)
                    if wanted != 0:
                        break
                    _finish(shape, types.byte_bits)
                    if shape.own_role < sr.FIELD:
                        place = unsigned(shape.key & len(memo) - 1)
                        memo[place], keys[place] = shape, shape.key
                        visits += 1
                top, is_new = top - 1, True
                if top < 0:
                    break
                inner, shape = shape, stack[unsigned(top)]
                if shape.link != 0:
                    _take_type(shape, inner)
                else:
                    unit = tables.units[unsigned(tables.unit[unsigned((inner.key >> 1) - 1)])]
                    _take_child(shape, inner, 8 * unit.address_size, types.byte_bits)
            if visits > visits_left:
                return row
            if top < 0:
                break
            top += 1
        out[row] = shape
    return len(ids)
