"""The compiled scans that build the index."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, unsigned, widen
from explorer.dwarf.index import arrays
from explorer.dwarf.index.form_reader import seek, width_in
from explorer.dwarf.spec import forms

AT_NAME = 0x03
AT_SPECIFICATION = 0x47
AT_ABSTRACT_ORIGIN = 0x31
AT_SIGNATURE = 0x69

_LAST_CODE = 0xFFFF  # of tags and attributes, vendors' included
_MOST_ATTRIBUTES = 1000


@compiled(helper=True)
def _read_specs(
    data: np.ndarray, unit: Any, position: int, abbreviation: Any, specs: np.ndarray, first: int, fill: bool
) -> tuple[int, int]:
    """The count of an abbreviation's specs, the closing one included, or 0 for damage; and their end."""
    end = unit.abbrev_end
    gap = name_bits = 0
    last_variable = link = own_name = -1
    for row in range(first, first + _MOST_ATTRIBUTES):
        name, position = read_leb(data, position, end, False)
        form, position = read_leb(data, position, end, False)
        constant = 1
        if form == forms.IMPLICIT_CONST:
            constant, position = read_leb(data, position, end, True)
        if position > end or not 0 <= name <= _LAST_CODE:
            break
        is_last = name == 0 and form == 0
        if fill:
            form = form if 0 <= form < forms.FORM_COUNT else 0
            spec = specs[row]
            spec.name, spec.form, spec.constant, spec.gap = name, form, constant, gap
            name_bits |= 1 << (name & 63)
            if name == AT_ABSTRACT_ORIGIN or (link < 0 and name in (AT_SPECIFICATION, AT_SIGNATURE)):
                link = row
            own_name = row if name == AT_NAME and own_name < 0 else own_name
            width = width_in(unit, widen(forms.STORAGE[form]))
            if is_last:
                abbreviation.first_spec, abbreviation.end_spec = first, row
                abbreviation.name_bits, abbreviation.link_spec, abbreviation.name_spec = (
                    name_bits,
                    link,
                    own_name,
                )
                abbreviation.fixed_width = gap if last_variable < 0 else -1
            if width >= 0:
                gap += width
            else:
                if last_variable < 0:
                    abbreviation.first_variable = row
                else:
                    specs[last_variable].next_variable = row
                last_variable, gap = row, 0
        if is_last:
            return row + 1 - first, position
    return 0, position


@compiled
def scan_abbreviations(
    data: np.ndarray,
    units: np.ndarray,
    tables: np.ndarray,
    abbreviations: np.ndarray,
    specs: np.ndarray,
    budget: int,
    fill: bool,
) -> None:
    """Read each of `tables` up to its end or its first damage, and at most `budget` specs in all.

    It runs twice: to count, then to `fill` exact arrays.
    """
    for table in tables:
        unit = units[table.unit]
        end = unit.abbrev_end
        position = unit.abbrev_start + unit.abbrev_offset
        count = spec_count = last_code = 0
        table.is_sound, table.is_sorted = unit.abbrev_start <= position < end, True
        while table.is_sound and position < end and not (fill and count == table.count):
            code, position = read_leb(data, position, end, False)
            if code == 0:
                break
            tag, position = read_leb(data, position, end, False)
            has_children, position = read_leb(data, position, end, False)
            abbreviation = abbreviations[table.first + count if fill else 0]
            first_spec = table.first_spec + spec_count
            added, position = _read_specs(data, unit, position, abbreviation, specs, first_spec, fill)
            budget -= added
            if added == 0 or budget < 0 or not 0 < tag <= _LAST_CODE or not 0 <= has_children <= 1:
                table.is_sound = False
                break
            if fill:
                abbreviation.code, abbreviation.tag, abbreviation.has_children = code, tag, has_children
            table.is_sorted &= code > last_code
            count, spec_count, last_code = count + 1, spec_count + added, code
        table.count, table.spec_count = count, spec_count


@compiled(helper=True)
def _find_abbreviation(abbreviations: np.ndarray, first: int, count: int, code: int) -> int:
    if 0 < code <= count and abbreviations[unsigned(first + code - 1)].code == code:
        return first + code - 1
    low, high = first, first + count
    while low < high:
        middle = (low + high) >> 1
        if abbreviations[middle].code < code:
            low = middle + 1
        else:
            high = middle
    return low if low < first + count and abbreviations[low].code == code else -1


@compiled(helper=True)
def _fill_blocks(blocks: np.ndarray, unit: Any, positions: arrays.Positions, first: int, end: int) -> None:
    """Record where a unit's entries start, given their rows. A block in which none starts stays zero."""
    origin, first_block = unit.start, unit.first_block
    starts = later = 0
    # Going backwards, the last write to each block is the whole truth, so the loop needs no branch.
    for row in range(end - 1, first - 1, -1):
        offset = positions[unsigned(row)] - origin
        number = offset >> arrays.BLOCK_BITS
        starts, later = starts * (number == later) | 1 << (offset & arrays.BLOCK_MASK), number
        block = blocks[unsigned(first_block + number)]
        block.starts, block.entries_before = starts, row - first


@compiled
def scan_entries(
    data: np.ndarray,
    units: np.ndarray,
    first_unit: int,
    end_unit: int,
    abbreviations: np.ndarray,
    specs: np.ndarray,
    entries: arrays.Entries,
    entry: int,
    blocks: np.ndarray,
    deepest: int,
) -> int:
    """Write the entries of some units from row `entry` on, and set each unit's count, fault and blocks.

    Returns the row after them, or -1 if there is no room for them.
    """
    for number in range(first_unit, end_unit):
        unit = units[number]
        position, end = unit.root_position, unit.end
        first_abbreviation, abbreviation_count = unit.first_abbreviation, unit.abbreviation_count
        first = whole = entry
        start, parent, depth, fault = position, -1, 0, arrays.SOUND
        while position < end:
            start = position
            code, position = widen(data[unsigned(position)]), position + 1
            if code >= 0x80:
                code, position = read_leb(data, start, end, False)
            if code == 0 and position <= end:
                if parent >= 0:
                    entries.end[parent] = entry
                    parent, depth = widen(entries.parent[parent]), depth - 1
                continue
            # After damage the unfinished child of the root is dropped: half a struct would mislead.
            whole = entry if depth <= 1 else whole
            row = _find_abbreviation(abbreviations, first_abbreviation, abbreviation_count, code)
            if row < 0 or depth > deepest or (depth == 0 and entry > first):
                fault = arrays.BAD_CODE if row < 0 else arrays.TOO_DEEP if depth else arrays.SECOND_ROOT
                break
            abbreviation = abbreviations[unsigned(row)]
            if abbreviation.fixed_width >= 0:
                position += abbreviation.fixed_width
            else:
                position = seek(data, unit, specs, abbreviation, widen(abbreviation.end_spec), position)
            if not 0 <= position <= end:
                fault = arrays.BAD_FORM if position < 0 else arrays.OVERRUN
                break
            if entry >= len(entries.tag):
                return -1
            at = unsigned(entry)
            entries.position[at], entries.abbreviation[at] = start, row
            entries.unit[at], entries.tag[at] = number, abbreviation.tag
            entries.parent[at], entries.depth[at], entries.end[at] = parent, depth, entry + 1
            parent = entry if abbreviation.has_children else parent
            depth += abbreviation.has_children
            entry += 1
        # Some producers leave out the closing nulls, so open entries count only in a unit cut short.
        if fault == arrays.SOUND and depth > 0 and unit.is_cut:
            fault = arrays.OVERRUN
        entry = entry if fault == arrays.SOUND else whole
        while parent >= 0:
            entries.end[parent] = entry
            parent = widen(entries.parent[parent])
        _fill_blocks(blocks, unit, entries.position, first, entry)
        unit.entry_count, unit.fault, unit.fault_position = entry - first, fault, start
    return entry


@compiled
def list_children(end: np.ndarray, parents: np.ndarray, rows: np.ndarray, children: np.ndarray) -> int:
    """Count the children of `parents`; as far as there is room, write them and their parents' rows."""
    count = 0
    for row, parent in enumerate(parents):
        child = parent + 1
        while parent >= 0 and child < end[parent]:
            if count < len(children):
                rows[count], children[count] = row, child
            count += 1
            child = widen(end[child])
    return count
