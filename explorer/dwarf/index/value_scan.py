"""The compiled reader of attribute values, for a whole column and for one entry alike."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.intrinsics import count_bits, prefetch
from explorer.core.number_scan import read_leb, unsigned, widen
from explorer.dwarf.index.arrays import BLOCK_BITS, BLOCK_MASK, Lookup, Tables, Values
from explorer.dwarf.index.entry_scan import AT_SIGNATURE
from explorer.dwarf.index.form_reader import lower_bound, read_fixed, read_form, seek
from explorer.dwarf.spec import forms

# In place of an attribute's name: row n reads the entry's nth attribute.
EACH_IN_TURN = -1
# How far to look for an attribute that an entry lacks.
OWN, ORIGINS, ORIGINS_AND_SIGNATURES = range(3)

MOST_HOPS = 32  # real chains have three or four; damage can make a cycle
_STAGE_ROWS = 6  # reading so many takes about as long as a fetch from memory


@compiled(helper=True)
def touches(spans: Lookup, start: int, end: int) -> bool:
    """Whether any of `spans`, which are starts keyed by ends, touches these bytes."""
    count = len(spans.keys)
    if count == 0 or start == end:
        return False
    row = lower_bound(spans.keys, 0, count, start + 1)
    return row < count and spans.values[row] < end


@compiled(helper=True)
def read_indexed(
    data: np.ndarray, unknown: Lookup, unit: Any, base: int, end: int, width: int, index: int
) -> tuple[bool, int]:
    """Whether row `index` of the table at `base` is known, and its value."""
    position = base + index * width
    if base < 0 or not 0 <= index < end or position + width > end:
        return False, 0
    value, after = read_fixed(data, position, end, width, unit.big_endian)
    return not touches(unknown, position, after), value


@compiled(helper=True)
def _unit_with_signature(units: np.ndarray, signatures: Lookup, signature: int, referrer: int) -> int:
    """Each object or split file has its own copy of a type unit, so the referrer's file is preferred."""
    keys, numbers = signatures
    first = lower_bound(keys, 0, len(keys), signature)
    if first == len(keys) or keys[first] != signature:
        return -1
    end = max(lower_bound(keys, first, len(keys) - first, signature + 1), first + 1)
    # A file's units are numbered in one run, so its copy is one of the referrer's two neighbours.
    nearest = lower_bound(numbers, first, end - first, referrer)
    for row in range(max(nearest - 1, first), min(nearest + 1, end)):
        if units[numbers[row]].source == units[referrer].source:
            return numbers[row]
    return numbers[first]


@compiled(helper=True)
def entry_at(blocks: np.ndarray, unit: Any, offset: int) -> int:
    """Return the id of the entry that starts exactly at an offset in a unit, or -1."""
    if not 0 <= offset < unit.end - unit.start:
        return -1
    block, bit = blocks[unsigned(unit.first_block + (offset >> BLOCK_BITS))], 1 << (offset & BLOCK_MASK)
    entry = unit.first_entry + block.entries_before + count_bits(block.starts & bit - 1)
    return entry if block.starts & bit else -1


@compiled(helper=True)
def _resolve_reference(tables: Tables, number: int, meaning: int, raw: int, start: int) -> int:
    """The id of the entry that starts exactly where a reference points, or -1."""
    unit = tables.units[unsigned(number)]
    target = unit.start + raw
    if meaning == forms.SIGNATURE:
        number = _unit_with_signature(tables.units, tables.units_by_signature, raw, number)
        if number < 0:
            return -1
        target = tables.units[number].start + tables.units[number].type_offset
    elif meaning != forms.UNIT_REFERENCE:
        base, end = unit.info_start, unit.info_end
        row = lower_bound(tables.redirects.keys, 0, len(tables.redirects.keys), start)
        if meaning == forms.SHARED_REFERENCE:
            base, end = unit.shared_info_start, unit.shared_info_end
        elif row < len(tables.redirects.keys) and tables.redirects.keys[row] == start:
            base, end = tables.redirects.values[row], len(tables.data)
        target = base + raw
        row = lower_bound(tables.units_by_end.keys, 0, len(tables.units), target + 1)
        if not 0 <= raw < end - base or row == len(tables.units):
            return -1
        number = tables.units_by_end.values[row]
    unit = tables.units[unsigned(number)]
    return entry_at(tables.blocks, unit, target - unit.start)


@compiled(helper=True)
def look_up(data: np.ndarray, unknown: Lookup, unit: Any, meaning: int, raw: int) -> tuple[int, int]:
    """The kind and value of a string, address or list that is given by offset or index."""
    if meaning >= forms.STRING_INDEX:
        base, end, width = unit.str_offsets_base, unit.str_offsets_end, unit.offset_size
        if meaning == forms.ADDRESS_INDEX:
            base, end, width = unit.addr_base, unit.addr_end, unit.address_size
        elif meaning == forms.RANGES_INDEX:
            base, end = unit.ranges_base, unit.ranges_end
        elif meaning == forms.LOCATIONS_INDEX:
            base, end = unit.locations_base, unit.locations_end
        is_known, raw = read_indexed(data, unknown, unit, base, end, width, raw)
        if not is_known:
            return forms.UNKNOWN, 0
        if meaning == forms.ADDRESS_INDEX:
            return forms.ADDRESS, raw
        if meaning != forms.STRING_INDEX:
            start = unit.ranges_start if meaning == forms.RANGES_INDEX else unit.locations_start
            return forms.OFFSET, base - start + raw
    start, end = unit.str_start, unit.str_end
    if meaning == forms.LINE_STRING_OFFSET:
        start, end = unit.line_str_start, unit.line_str_end
    elif meaning == forms.SHARED_STRING_OFFSET:
        start, end = unit.shared_str_start, unit.shared_str_end
    return (forms.STRING, start + raw) if 0 <= raw < end - start else (forms.UNKNOWN, 0)


@compiled(helper=True)
def _find_spec(specs: np.ndarray, abbreviation: Any, name: int) -> int:
    if abbreviation.name_bits >> (name & 63) & 1:
        for row in range(widen(abbreviation.first_spec), widen(abbreviation.end_spec)):
            if specs[row].name == name:
                return row
    return -1


@compiled(helper=True)
def read_value(tables: Tables, entry: int, wanted: int) -> tuple[int, int, int, int, int]:
    """The kind, value, stored number, form and end of one of an entry's attributes."""
    data, at = tables.data, unsigned(entry)
    number, abbreviation = widen(tables.unit[at]), tables.abbreviations[unsigned(tables.abbreviation[at])]
    unit, spec = tables.units[unsigned(number)], tables.specs[unsigned(wanted)]
    _, start = read_leb(data, tables.position[at], unit.end, False)
    start = seek(data, unit, tables.specs, abbreviation, wanted, start)
    form, raw, end = read_form(data, unit, widen(spec.form), start)
    raw = spec.constant if start == end else raw
    kind, value = widen(forms.MEANING[form]), raw
    if kind == forms.STRING:
        value = end - raw - 1
    elif kind == forms.BLOCK or kind == forms.EXPRESSION:
        value = end - raw
    elif touches(tables.unknown, start, end):
        kind, value = forms.UNKNOWN, 0
    elif kind >= forms.STRING_OFFSET:
        kind, value = look_up(data, tables.unknown, unit, kind, raw)
        if forms.STORAGE[form] == forms.ULEB_THEN_4:
            value += read_fixed(data, end - 4, end, 4, unit.big_endian)[0]
    elif kind >= forms.UNIT_REFERENCE:
        value = _resolve_reference(tables, number, kind, raw, start)
        kind = forms.REFERENCE if value >= 0 else forms.UNKNOWN
    return kind, value, raw, form, end


@compiled(helper=True)
def fetch_ahead(tables: Tables, ids: np.ndarray, row: int) -> None:
    """Ask early for what later rows will read. Each stage uses what the one before has brought in."""
    if row + 3 * _STAGE_ROWS >= len(ids):
        return
    entry = ids[unsigned(row + 3 * _STAGE_ROWS)]
    prefetch(tables.abbreviation, entry)
    prefetch(tables.position, entry)
    prefetch(tables.unit, entry)
    entry = ids[unsigned(row + 2 * _STAGE_ROWS)]
    if entry >= 0:
        prefetch(tables.abbreviations, tables.abbreviation[unsigned(entry)])
        prefetch(tables.data, tables.position[unsigned(entry)])
    entry = ids[unsigned(row + _STAGE_ROWS)]
    if entry >= 0:
        prefetch(
            tables.specs, tables.abbreviations[unsigned(tables.abbreviation[unsigned(entry)])].first_spec
        )


@compiled
def read_values(tables: Tables, ids: np.ndarray, name: int, reach: int, out: Values) -> None:
    """Read attribute `name` of each of `ids`. A negative id has no attributes."""
    for row, first in enumerate(ids):
        fetch_ahead(tables, ids, row)
        entry, kind = first, forms.ABSENT
        value = raw = form = end = 0
        for hop in range(MOST_HOPS if entry >= 0 else 0):
            abbreviation = tables.abbreviations[tables.abbreviation[entry]]
            if name == EACH_IN_TURN:
                wanted = abbreviation.first_spec + row
            else:
                wanted = _find_spec(tables.specs, abbreviation, name)
            is_link = wanted < 0
            if is_link:
                wanted = widen(abbreviation.link_spec)
                if wanted < 0 or reach == OWN:
                    break
                if reach == ORIGINS and tables.specs[wanted].name == AT_SIGNATURE:
                    break
            kind, value, raw, form, end = read_value(tables, entry, wanted)
            if not is_link:
                break
            is_lost = kind != forms.REFERENCE or hop == MOST_HOPS - 1
            entry, kind = (entry, forms.UNKNOWN) if is_lost else (value, forms.ABSENT)
            value = raw = form = 0
            if is_lost:
                break
        out.kind[row], out.value[row], out.raw[row] = kind, value, raw
        out.form[row], out.holder[row] = form, entry
        if len(out.end):
            out.end[row] = end
