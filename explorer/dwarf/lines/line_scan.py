"""The compiled readers of line tables (DWARF 5, section 6.2): their headers and their programs."""

from typing import Any, NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, widen
from explorer.dwarf.index.arrays import Lookup
from explorer.dwarf.index.form_reader import read_fixed, read_form
from explorer.dwarf.index.value_scan import look_up, touches
from explorer.dwarf.spec import forms

# Why a table could not be read to its end.
SOUND, BAD_LENGTH, BAD_VERSION, BAD_HEADER, BAD_PROGRAM = range(5)

# A table has its own version and offset size, which need not be its unit's.
TABLE = np.dtype(
    [
        (field, np.int64)
        for field in (
            *("unit", "start", "end", "big_endian", "address_size", "version", "offset_size", "program"),
            *("instruction_length", "operations", "default_is_stmt", "line_base", "line_range"),
            *("opcode_base", "opcode_lengths"),
            *("first_directory", "directory_count", "first_file", "file_count", "fault", "fault_position"),
        )
    ]
)
# A directory or a file. `name` is the position of its text and `checksum` that of its MD5, or -1.
PATH = np.dtype([("name", np.int64), ("directory", np.int64), ("checksum", np.int64)])
MD5_SIZE = 16

IS_STMT, BASIC_BLOCK, END_SEQUENCE, PROLOGUE_END, EPILOGUE_BEGIN, ADDRESS_UNKNOWN = (1 << n for n in range(6))

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN, _NEGATE_STMT = range(7)
_SET_BASIC_BLOCK, _CONST_ADD_PC, _FIXED_ADVANCE_PC, _SET_PROLOGUE_END, _SET_EPILOGUE_BEGIN = range(7, 12)
_END_SEQUENCE, _SET_ADDRESS, _SET_DISCRIMINATOR = 1, 2, 4
_PATH, _DIRECTORY_INDEX, _MD5 = 1, 2, 5
_FORM_STRING, _FORM_UDATA = 0x08, 0x0F


class Rows(NamedTuple):
    address: np.ndarray
    table: np.ndarray
    file: np.ndarray
    line: np.ndarray
    column: np.ndarray
    discriminator: np.ndarray
    flags: np.ndarray

    @classmethod
    def allocate(cls, count: int) -> "Rows":
        types = (np.uint64, np.int32, np.uint32, np.uint32, np.uint32, np.uint32, np.uint8)
        return cls(*(np.empty(count, dtype) for dtype in types))


@compiled(helper=True)
def _read_fields(data: np.ndarray, table: Any) -> int:
    """Fill in the header's fixed fields. Returns the position of the directories, or -1."""
    table.fault, table.offset_size = BAD_LENGTH, 4
    length, position = read_fixed(data, table.start, table.end, 4, table.big_endian)
    if length == 0xFFFFFFFF:
        table.offset_size = 8
        length, position = read_fixed(data, position, table.end, 8, table.big_endian)
    if not 2 <= length <= table.end - position:
        return -1
    table.fault, table.end = BAD_VERSION, position + length
    table.version, position = read_fixed(data, position, table.end, 2, table.big_endian)
    if not 2 <= table.version <= 5:
        return -1
    table.fault = BAD_HEADER
    position += 2 * (table.version >= 5)
    length, position = read_fixed(data, position, table.end, table.offset_size, table.big_endian)
    if not 6 <= length <= table.end - position:
        return -1
    table.program, table.instruction_length = position + length, data[position]
    position += table.version >= 4
    table.operations = max(widen(data[position]), 1) if table.version >= 4 else 1
    table.default_is_stmt, table.line_base = data[position + 1] != 0, np.int8(data[position + 2])
    table.line_range, table.opcode_base = data[position + 3], data[position + 4]
    # Opcodes count from 1.
    table.opcode_lengths = position + 4
    position = table.opcode_lengths + table.opcode_base
    return position if table.opcode_base and position <= table.program else -1


@compiled(helper=True)
def _read_path(
    data: np.ndarray, unknown: Lookup, unit: Any, table: Any, formats: int, field_count: int, position: int
) -> tuple[int, int, int, int]:
    """The name, directory and checksum of one entry, and the position after it."""
    name, directory, checksum = -1, 0, -1
    for field in range(field_count):
        content, form = field + 1, _FORM_UDATA if field else _FORM_STRING
        if table.version >= 5:
            content, formats = read_leb(data, formats, table.end, False)
            form, formats = read_leb(data, formats, table.end, False)
        start = position
        form, raw, position = read_form(data, table, form if 0 <= form < forms.FORM_COUNT else 0, position)
        kind = widen(forms.MEANING[form])
        if content == _DIRECTORY_INDEX:
            directory = raw
        elif content == _MD5 and position == start + MD5_SIZE:
            checksum = start
        elif content == _PATH and kind == forms.STRING:
            name = start
        elif content == _PATH and kind >= forms.STRING_OFFSET and not touches(unknown, start, position):
            kind, value = look_up(data, unknown, unit, kind, raw)
            name = value if kind == forms.STRING else -1
    return name, directory, checksum, position


@compiled
def read_headers(
    data: np.ndarray, unknown: Lookup, units: np.ndarray, tables: np.ndarray, paths: np.ndarray
) -> int:
    """Complete each table's record. Count the directories and files, and write those there is room for."""
    total = 0
    for table in tables:
        position = _read_fields(data, table)
        for is_files in range(2 if position >= 0 else 0):
            first, formats, field_count, count = total, 0, 4 if is_files else 1, table.program
            if table.version >= 5:
                field_count, formats = read_fixed(data, position, table.end, 1, 0)
                position = formats
                # The formats, and then the count.
                for _ in range(2 * field_count + 1):
                    count, position = read_leb(data, position, table.end, False)
            while total - first != count and position <= table.program:
                start = position
                if table.version < 5 and position < table.program and data[position] == 0:
                    position += 1
                    break
                unit = units[table.unit]
                name, directory, checksum, position = _read_path(
                    data, unknown, unit, table, formats, field_count, start
                )
                if position == start:
                    position = table.end + 1
                if total < len(paths):
                    paths[total].name, paths[total].directory = name, directory
                    paths[total].checksum = checksum
                total += 1
            if position > table.program:
                break
            if is_files:
                table.first_file, table.file_count, table.fault = first, total - first, SOUND
            else:
                table.first_directory, table.directory_count = first, total - first
        table.fault_position = table.start
    return total


@compiled(helper=True)
def _run_program(data: np.ndarray, unknown: Lookup, table: Any, number: int, rows: Rows, count: int) -> int:
    position, end, ended = table.program, table.end, count
    address = operation = column = discriminator = 0
    file = line = 1
    flags = table.default_is_stmt
    while position < end:
        start, opcode = position, widen(data[position])
        position += 1
        advance, emits = 0, opcode == _COPY
        if opcode >= table.opcode_base or opcode == _CONST_ADD_PC:
            if table.line_range == 0:
                position = end + 1
                break
            emits = opcode >= table.opcode_base
            advance, step = divmod((opcode if emits else 255) - table.opcode_base, table.line_range)
            line += (table.line_base + step) * emits
        elif opcode == _EXTENDED:
            length, operands = read_leb(data, position, end, False)
            position = operands + length if 0 <= length <= end - operands else end + 1
            opcode = widen(data[operands]) if length and position <= end else 0
            if opcode == _END_SEQUENCE:
                flags, emits = flags | END_SEQUENCE, True
            elif opcode == _SET_ADDRESS:
                address, operation = read_fixed(data, operands + 1, end, length - 1, table.big_endian)[0], 0
                flags &= ~ADDRESS_UNKNOWN
            elif opcode == _SET_DISCRIMINATOR:
                discriminator = read_leb(data, operands + 1, position, False)[0]
        elif _ADVANCE_PC <= opcode <= _SET_COLUMN:
            operand, position = read_leb(data, position, end, opcode == _ADVANCE_LINE)
            advance = operand if opcode == _ADVANCE_PC else 0
            line += operand if opcode == _ADVANCE_LINE else 0
            file = operand if opcode == _SET_FILE else file
            column = operand if opcode == _SET_COLUMN else column
        elif opcode == _NEGATE_STMT:
            flags ^= IS_STMT
        elif opcode == _FIXED_ADVANCE_PC:
            operand, position = read_fixed(data, position, end, 2, table.big_endian)
            address, operation = address + operand, 0
        elif opcode == _SET_BASIC_BLOCK:
            flags |= BASIC_BLOCK
        elif _SET_PROLOGUE_END <= opcode <= _SET_EPILOGUE_BEGIN:
            flags |= PROLOGUE_END if opcode == _SET_PROLOGUE_END else EPILOGUE_BEGIN
        elif opcode != _COPY:
            for _ in range(data[table.opcode_lengths + opcode]):
                position = read_leb(data, position, end, False)[1]
        if table.operations > 1:
            advance, operation = divmod(operation + advance, table.operations)
        address += advance * table.instruction_length
        if touches(unknown, start, position):
            flags |= ADDRESS_UNKNOWN
        if emits:
            rows.address[count], rows.table[count], rows.flags[count] = address, number, flags
            rows.file[count], rows.line[count], rows.column[count] = file, line, column
            rows.discriminator[count], discriminator = discriminator, 0
            count += 1
            if flags & END_SEQUENCE:
                address = operation = column = 0
                file = line = 1
                flags, ended = table.default_is_stmt, count
            flags &= IS_STMT | ADDRESS_UNKNOWN
    if position > end or ended < count:
        table.fault, table.fault_position = BAD_PROGRAM, min(position, end)
    return ended


@compiled
def run_programs(
    data: np.ndarray, unknown: Lookup, tables: np.ndarray, numbers: np.ndarray, rows: Rows
) -> int:
    """Write and count the rows of whole sequences. No program has more rows than bytes."""
    count = 0
    for number in numbers:
        count = _run_program(data, unknown, tables[number], number, rows, count)
    return count
