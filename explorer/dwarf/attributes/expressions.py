"""Reads DWARF expressions and writes them out with register names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from explorer.binary import Binary
from explorer.core.errors import DecodeError
from explorer.core.reader import Reader
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec.operations import (
    BREG0,
    NUMBERED_REGISTERS,
    OPERANDS,
    OPERATION_NAMES,
    REG0,
    WASM_FIXED_GLOBAL,
    WASM_PLACES,
)
from explorer.dwarf.spec.registers import register_name

UNREADABLE = "unreadable"
EMPTY = "(empty)"

_REFERENCES = ("type", "local2", "local4", "global")
_OF_THE_UNIT = (*_REFERENCES, "address", "index")
_DEEPEST = 8  # entry values hold expressions, which real ones never nest further


@dataclass(frozen=True)
class Operation:
    """One operation of a DWARF expression, with its operands.

    An operand that cannot be known is None. An index is replaced by its address, and a reference by the id of
    its entry. Bytes that cannot be decoded become one last operation named `UNREADABLE`.
    """

    name: str
    operands: tuple[Any, ...]
    text: str
    offset: int
    """From the start of the expression, which is what branches count in."""
    register: str | None = None
    target: int | None = None


def expression_text(operations: tuple[Operation, ...]) -> str:
    return ", ".join(operation.text for operation in operations)


def address_text(binary: Binary, address: int) -> str:
    """In an object file an address means a section and an offset."""
    place = binary.place(address) if binary.has_provisional_addresses else None
    return f"{address:#x}" if place is None else f"{place[0].name}+{place[1]:#x}"


def read_expression(index: Index, unit: int, position: int, length: int) -> tuple[Operation, ...]:
    """The expression at a position in the pool."""
    return _UnitParser(index, int(unit)).parse(int(position), int(length), 0)


def read_plain_expression(binary: Binary, stored: bytes) -> tuple[Operation, ...]:
    """Return an expression that belongs to no unit, as those of unwind tables do."""
    return _Parser(binary, stored, binary.address_size, 4).parse(0, len(stored), 0)


class ExpressionTexts:
    """The texts of many expressions. Most are repeats, so each is read once for all that can share it."""

    def __init__(self, index: Index) -> None:
        self._data = index.data.data
        self._parser: Callable[[int], _UnitParser] = lru_cache(1)(partial(_UnitParser, index))
        self._binary_of: Callable[[int], Binary] = cache(index.binary_of)
        self._in_file: dict[tuple[Binary, bytes], str] = {}
        self._in_unit: dict[tuple[int, bytes], str] = {}
        # Relocations can give the same bytes another meaning in another place.
        self._can_share = not len(index.pool.unknown.keys) and not len(index.pool.redirects.keys)

    def text(self, unit: int, position: int, length: int) -> str:
        stored = bytes(self._data[position : position + length])
        in_file, in_unit = (self._binary_of(unit), stored), (unit, stored)
        if text := self._in_file.get(in_file) or self._in_unit.get(in_unit):
            return text
        parser = self._parser(unit)
        parser.used_unit = False
        text = expression_text(parser.parse(position, length, 0)) or EMPTY
        if self._can_share and parser.used_unit:
            self._in_unit[in_unit] = text
        elif self._can_share:
            self._in_file[in_file] = text
        return text


class _Parser:
    def __init__(
        self, binary: Binary, data: bytes | memoryview, address_size: int, reference_size: int
    ) -> None:
        self._binary, self._data = binary, data
        self._address_size, self._reference_size = address_size, reference_size
        self.used_unit = False
        """Whether an operand was read whose meaning depends on the unit."""

    def parse(self, start: int, length: int, depth: int) -> tuple[Operation, ...]:
        reader = Reader(self._data, start, end=start + length, order=self._binary.order, name="it")
        operations = []
        while reader.remaining:
            position = reader.position
            try:
                operations.append(self._operation(reader, position - start, depth))
            except DecodeError as error:
                rest = bytes(reader.data[position : reader.end])
                text = f"<unreadable, as {error.cause}: {rest[:32].hex(' ')}>"
                return (*operations, Operation(UNREADABLE, (rest,), text, position - start))
        return tuple(operations)

    def _operation(self, reader: Reader, offset: int, depth: int) -> Operation:
        code = reader.unsigned(1)
        if (name := OPERATION_NAMES.get(code)) is None:
            raise reader.error(f"has the unknown operation {code:#x}")
        operands: list[Any] = []
        words: list[str] = []
        register = target = None
        if REG0 <= code < BREG0 + NUMBERED_REGISTERS:
            register = register_name(self._binary.machine, (code - REG0) % NUMBERED_REGISTERS)
            words.append(register)
        for kind in OPERANDS.get(name, ()):
            start = reader.position
            self.used_unit |= kind in _OF_THE_UNIT
            value = self._stored(reader, kind, operands)
            if kind == "expression":
                if depth == _DEEPEST:
                    raise reader.error("nests too deeply")
                value = self.parse(reader.position - len(value), len(value), depth + 1)
                return Operation(name, (value,), f"{name}({expression_text(value)})", offset)
            if self._is_unknown(start, reader.position):
                value = None
            elif kind == "index":
                value = self._indexed_address(value)
            elif kind == "type" and value == 0:
                operands.append(None)
                words.append("generic")
                continue
            elif kind in _REFERENCES:
                value = target = self._entry(kind, value, start)
            operands.append(value)
            words.append("<unknown>" if value is None else self._word(name, kind, value))
            register = words[-1] if kind == "register" else register
        joint = "" if "breg" in name else " "
        return Operation(
            name, tuple(operands), f"{name} {joint.join(words)}".rstrip(), offset, register, target
        )

    def _stored(self, reader: Reader, kind: str, earlier: list[Any]) -> Any:
        match kind:
            case "address":
                return reader.unsigned(self._address_size)
            case "global":
                return reader.unsigned(self._reference_size)
            case "sleb":
                return reader.sleb128()
            case "block" | "expression":
                return reader.take(reader.uleb128())
            case "short_block":
                return reader.take(reader.unsigned(1))
            case "wasm_index" if earlier == [WASM_FIXED_GLOBAL]:
                return reader.unsigned(4)
            case "uleb" | "register" | "index" | "type" | "wasm_index":
                return reader.uleb128()
        width = int(kind[-1])
        return reader.signed(width) if kind.startswith("s") else reader.unsigned(width)

    def _is_unknown(self, start: int, end: int) -> bool:
        return False

    def _indexed_address(self, row: int) -> int | None:
        return None

    def _entry(self, kind: str, offset: int, field: int) -> int | None:
        return None

    def _word(self, name: str, kind: str, value: Any) -> str:
        if isinstance(value, bytes):
            return value.hex(" ")
        if kind == "register":
            return register_name(self._binary.machine, value)
        if kind in ("address", "index"):
            return f"{value:#x}" if "const" in name else address_text(self._binary, value)
        if name == "DW_OP_WASM_location" and kind == "u1" and value < len(WASM_PLACES):
            return WASM_PLACES[value]
        if (kind == "sleb" and name != "DW_OP_consts") or name in ("DW_OP_bra", "DW_OP_skip"):
            return f"{value:+}"
        return f"{value:#x}" if value > 0xFFFF else str(value)


class _UnitParser(_Parser):
    """Adds the operands that refer to a unit's addresses and entries."""

    def __init__(self, index: Index, unit: int) -> None:
        self._index, self._unit = index, index.units[unit]
        reference_size = int(self._unit["address_size" if self._unit["version"] == 2 else "offset_size"])
        super().__init__(
            index.binary_of(unit), index.data.data, int(self._unit["address_size"]), reference_size
        )

    def _is_unknown(self, start: int, end: int) -> bool:
        return self._index.pool.is_unknown(start, end)

    def _indexed_address(self, row: int) -> int | None:
        base, width = int(self._unit["addr_base"]), int(self._unit["address_size"])
        start, end = base + row * width, base + (row + 1) * width
        if base < 0 or end > self._unit["addr_end"] or self._index.pool.is_unknown(start, end):
            return None
        return int.from_bytes(self._index.data[start:end].tobytes(), self._binary.order)

    def _entry(self, kind: str, offset: int, field: int) -> int | None:
        window = ("info_start", "info_end") if kind == "global" else ("start", "end")
        starts, ends = (np.array([self._unit[edge]]) for edge in window)
        self._index.pool.redirect(np.array([field]), starts, ends)
        position = int(starts[0]) + offset
        return self._index.at_position(position) if position < ends[0] else None

    def _word(self, name: str, kind: str, value: Any) -> str:
        if kind in _REFERENCES:
            return f"<{self._index.name(value) or hex(self._index.offsets(np.array([value]))[0])}>"
        return super()._word(name, kind, value)
