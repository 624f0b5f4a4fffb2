"""Reads lists of macros (DWARF 5, section 6.3, and DWARF 4, section 6.3)."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, widen
from explorer.dwarf.index.form_reader import read_fixed

# The codes up to `_END_FILE` mean the same in both sections. Each UNDEF follows its DEFINE.
_END, _DEFINE, _UNDEF, _START_FILE, _END_FILE, _DEFINE_STRP, _UNDEF_STRP, _IMPORT = range(8)
_DEFINE_SUP, _UNDEF_SUP, _IMPORT_SUP, _DEFINE_STRX, _UNDEF_STRX = range(8, 13)
_VENDOR_EXTENSION = 0xFF
_WIDE_OFFSETS, _HAS_LINE_TABLE, _HAS_OPERAND_TABLE = 1, 2, 4

DEFINE, UNDEF, IMPORT, IMPORT_SHARED = range(4)
SOUND, BAD_VERSION, CUT_OFF, UNKNOWN_CODE, TOO_DEEP, LOST_TEXT = range(6)
MOST_INCLUDES = 1024

# A list to read. `file` is the number of the file that is open when it starts, or -1.
LIST = np.dtype(
    [(field, np.int64) for field in ("start", "end", "unit", "file", "is_macinfo", "is_shared", "fault")]
)
# `value` is the position of a macro's text, or an import's offset. `position` is that of the record.
RECORD = np.dtype([(field, np.int64) for field in ("list", "kind", "file", "line", "value", "position")])


@compiled
def read_lists(
    data: np.ndarray, units: np.ndarray, lists: np.ndarray, files: np.ndarray, out: np.ndarray
) -> int:
    """Fill `out` as far as it has room, and return the number of records. `files` is scratch space."""
    count = 0
    for number in range(len(lists)):
        own = lists[number]
        unit, position, end = units[own.unit], own.start, own.end
        version, width, depth, files[0], own.fault = 0, 4, 0, own.file, SOUND
        if not own.is_macinfo:
            version, width, position = _read_header(data, position, end, unit.big_endian)
            if not 4 <= version <= 5:
                own.fault = BAD_VERSION
                continue
        while position < end and data[position] != _END:
            start, code, kind, line, value = position, widen(data[position]), -1, 0, 0
            position += 1
            if code == _END_FILE:
                depth = max(depth - 1, 0)
            elif _END_FILE < code < _VENDOR_EXTENSION if own.is_macinfo else code > _UNDEF_STRX:
                own.fault = UNKNOWN_CODE
                break
            elif code in (_IMPORT, _IMPORT_SUP):
                kind = IMPORT if code == _IMPORT else IMPORT_SHARED
                value, position = read_fixed(data, position, end, width, unit.big_endian)
            else:
                line, position = read_leb(data, position, end, False)
                if code != _START_FILE:
                    value, position = _read_text(data, unit, own, code, version, width, position)
                    is_undef = code in (_UNDEF, _UNDEF_STRP, _UNDEF_SUP, _UNDEF_STRX)
                    kind = -1 if code == _VENDOR_EXTENSION or value < 0 else UNDEF if is_undef else DEFINE
                    own.fault = LOST_TEXT if value < 0 else own.fault
                elif depth + 1 < len(files):
                    depth += 1
                    files[depth], position = read_leb(data, position, end, False)
                else:
                    own.fault = TOO_DEEP
                    break
            if kind >= 0 and position <= end:
                if count < len(out):
                    record = out[count]
                    record.list, record.kind, record.file = number, kind, files[depth]
                    record.line, record.value, record.position = line, value, start
                count += 1
        if position >= end:
            own.fault = CUT_OFF
    return count


@compiled(helper=True)
def _read_header(data: np.ndarray, position: int, end: int, big_endian: int) -> tuple[int, int, int]:
    """Return the version, the width of offsets and the position of the first record."""
    version, position = read_fixed(data, position, end, 2, big_endian)
    flags, position = read_fixed(data, position, end, 1, big_endian)
    width = 8 if flags & _WIDE_OFFSETS else 4
    position += width if flags & _HAS_LINE_TABLE else 0
    if flags & _HAS_OPERAND_TABLE:
        described, position = read_fixed(data, position, end, 1, big_endian)
        for _ in range(described):
            forms, position = read_leb(data, position + 1, end, False)
            position += forms if 0 <= forms <= end else end
    return version, width, position


@compiled(helper=True)
def _read_text(
    data: np.ndarray, unit: Any, own: Any, code: int, version: int, width: int, position: int
) -> tuple[int, int]:
    """Return the position of a record's text, or -1, and the position after the record."""
    if code <= _UNDEF or code == _VENDOR_EXTENSION:
        start = position
        while position < own.end and data[position]:
            position += 1
        return start, position + 1
    # Before version 5 had a code for it, gcc's split files put an index where the offset belongs.
    if code >= _DEFINE_STRX or (version == 4 and unit.is_split):
        row, position = read_leb(data, position, own.end, False)
        offset, last = -1, unit.str_offsets_end
        if unit.str_offsets_base >= 0 and 0 <= row < (last - unit.str_offsets_base) // unit.offset_size:
            field = unit.str_offsets_base + row * unit.offset_size
            offset, _ = read_fixed(data, field, last, unit.offset_size, unit.big_endian)
    else:
        offset, position = read_fixed(data, position, own.end, width, unit.big_endian)
    start, end = unit.str_start, unit.str_end
    if own.is_shared or code in (_DEFINE_SUP, _UNDEF_SUP):
        start, end = unit.shared_str_start, unit.shared_str_end
    return start + offset if 0 <= offset < end - start else -1, position
