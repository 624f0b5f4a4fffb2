"""The compiled search for entries whose name or type may lead nowhere."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, widen
from explorer.dwarf.index.arrays import Tables
from explorer.dwarf.index.form_reader import read_fixed, seek
from explorer.dwarf.index.value_scan import entry_at, read_value
from explorer.dwarf.spec import forms

_AT_NAME, _AT_TYPE = 0x03, 0x49
_STRING, _STRP, _REF4 = 0x08, 0x0E, 0x13


@compiled
def mark_suspects(tables: Tables, numbers: np.ndarray, is_suspect: np.ndarray) -> None:
    """Mark the entries of some units whose own name, type or link is unknown, or whose link leads forwards.

    Every cycle of links has one that leads forwards.
    """
    data, specs = tables.data, tables.specs
    has_relocations = len(tables.unknown.keys) > 0
    for number in numbers:
        unit = tables.units[number]
        for entry in range(unit.first_entry, unit.first_entry + unit.entry_count):
            abbreviation, position = tables.abbreviations[tables.abbreviation[entry]], tables.position[entry]
            for row in range(widen(abbreviation.first_spec), widen(abbreviation.end_spec)):
                spec, is_link = specs[row], row == abbreviation.link_spec
                if not (is_link or spec.name == _AT_TYPE or (spec.name == _AT_NAME and spec.form != _STRING)):
                    continue
                # The two commonest forms are judged without finding out what they lead to.
                is_plain = spec.form == _REF4 or (
                    spec.form == _STRP and not is_link and unit.offset_size == 4
                )
                if is_plain and not has_relocations:
                    start = read_leb(data, position, unit.end, False)[1]
                    start = seek(data, unit, specs, abbreviation, row, start)
                    raw = read_fixed(data, start, unit.end, 4, unit.big_endian)[0]
                    if spec.form == _STRP:
                        is_sound = raw < unit.str_end - unit.str_start
                    else:
                        target = entry_at(tables.blocks, unit, raw)
                        is_sound = target >= 0 and (target < entry or not is_link)
                else:
                    kind, value, _, _, _ = read_value(tables, entry, row)
                    is_sound = kind == forms.REFERENCE and value < entry if is_link else kind != forms.UNKNOWN
                if not is_sound:
                    is_suspect[entry] = True
