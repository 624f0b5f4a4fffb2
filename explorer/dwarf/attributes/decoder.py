"""Decodes stored values into what they mean, and into text."""

import struct
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.core.reader import Reader
from explorer.core.steps import Span
from explorer.dwarf.attributes import list_scan, typed_constants
from explorer.dwarf.attributes.entry import Attribute, Entry, ListRow
from explorer.dwarf.attributes.expressions import EMPTY, address_text, expression_text, read_expression
from explorer.dwarf.attributes.list_text import row_texts
from explorer.dwarf.attributes.lists import is_list, read_lists
from explorer.dwarf.index.attribute_column import Column, Stored
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.names.type_names import TypeNames
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import (
    ENUMERATIONS,
    EXPRESSION_ATTRIBUTES,
    FILE_ATTRIBUTES,
    LIST_ATTRIBUTES,
    LOCATION_ATTRIBUTES,
    attribute_codes,
    attribute_name,
    enumeration_name,
)
from explorer.dwarf.spec.tags import tag_name

_NEED_CONTEXT = typed_constants.TYPED | typed_constants.SMALL | {typed_constants.HIGH_PC}
_OFFSETS = attribute_codes("stmt_list macro_info")
_IDS = attribute_codes("GNU_dwo_id GNU_odr_signature")
_TYPES = attribute_codes("type containing_type signature")
_WHY_UNKNOWN = {
    forms.UNIT_REFERENCE: "no entry starts at offset {:#x} of the unit",
    forms.SECTION_REFERENCE: "no entry starts at offset {:#x}",
    forms.SHARED_REFERENCE: "the entry at {:#x} of the shared file is not at hand",
    forms.SIGNATURE: "no type unit has the signature {:#018x}",
    forms.SHARED_STRING_OFFSET: "the string at {:#x} of the shared file is not at hand",
    forms.ADDRESS_INDEX: "address number {} is in the program's own address table, which is not at hand",
    forms.STRING_INDEX: "string number {} is not at hand",
    forms.STRING_OFFSET: "there is no string at {:#x}",
    forms.LINE_STRING_OFFSET: "there is no string at {:#x}",
    forms.RANGES_INDEX: "list number {} is not at hand",
    forms.LOCATIONS_INDEX: "list number {} is not at hand",
}


class Decoded(NamedTuple):
    kind: str
    value: Any
    text: str
    target: int | None = None


def _unknown(reason: str) -> Decoded:
    return Decoded("unknown", None, f"<unknown: {reason}>")


class AttributeDecoder:
    def __init__(self, index: Index, types: TypeNames, files: LineTables) -> None:
        self._index = index
        self._types = types
        self._files = files

    def entry(self, entry: int) -> Entry:
        index = self._index
        number, first = int(index.unit[entry]), int(index.position[entry])
        unit = index.units[number]
        source, base = index.sources[unit["source"]], int(unit["section_start"])
        reader = Reader(index.data.data, first, name="the entry")
        reader.uleb128()
        start = reader.position
        attributes: dict[str, Attribute] = {}
        for code, stored in index.stored(entry):
            name = attribute_name(code)
            is_bytes = forms.MEANING[stored.form] in (forms.STRING, forms.BLOCK, forms.EXPRESSION)
            raw = self._bytes(stored) if is_bytes else typed_constants.exact(stored.kind, stored.raw)
            kind, value, text, target = self.decode(entry, code, stored)
            span = Span(start - base, stored.end - base, name)
            key = f"{name} ({len(attributes)})" if name in attributes else name
            attributes[key] = Attribute(
                name, forms.FORM_NAMES[stored.form], kind, raw, value, text, span, target
            )
            start = stored.end
        return Entry(
            id=entry,
            source=source.name,
            unit=number,
            section=source.binary.sections[unit["section"]].name,
            offset=first - base,
            parent=int(index.parent[entry]) if index.depth[entry] else None,
            depth=int(index.depth[entry]),
            tag=tag_name(int(index.tag[entry])),
            name=index.name(entry),
            data=index.data[first:start].tobytes(),
            attributes=attributes,
        )

    def decode(self, entry: int, code: int, stored: Stored) -> Decoded:
        """Decode an attribute that `entry` has or inherits."""
        unit = int(self._index.unit[stored.holder])
        if stored.kind == forms.UNKNOWN:
            return self._explain_unknown(stored)
        if stored.kind == forms.STRING:
            text = self._index.string(stored) or ""
            return Decoded("string", text, text)
        if stored.kind == forms.REFERENCE:
            return Decoded("reference", stored.value, self._describe(stored.value, code), stored.value)
        if stored.kind == forms.FLAG:
            return Decoded("flag", stored.value != 0, "true" if stored.value else "false")
        if stored.kind in (forms.BLOCK, forms.EXPRESSION):
            return self._block(entry, unit, code, stored)
        kind, value = stored.kind, stored.value
        if code in LIST_ATTRIBUTES or code in _NEED_CONTEXT:
            column = Column.of(self._index.data, stored)
            if code in LIST_ATTRIBUTES and is_list(self._index, column)[0]:
                return self._list(unit, column, code in LOCATION_ATTRIBUTES)
            kind, value = (
                int(part[0])
                for part in typed_constants.interpret(self._index, np.array([entry]), code, column)
            )
        return self._number(entry, unit, code, kind, typed_constants.exact(kind, value))

    def _explain_unknown(self, stored: Stored) -> Decoded:
        if stored.form == 0:
            return _unknown("the entry that it would inherit from is not at hand")
        reason = _WHY_UNKNOWN.get(int(forms.MEANING[stored.form]))
        width = int(forms.STORAGE[stored.form])
        if width in (forms.OFFSET_SIZED, forms.REFERENCE_SIZED):
            width = int(self._index.units["offset_size"][self._index.unit[stored.holder]])
        if reason is None or self._index.pool.is_unknown(stored.end - max(width, 1), stored.end):
            return _unknown("it needs a relocation that could not be applied")
        return _unknown(reason.format(typed_constants.exact(stored.kind, stored.raw)))

    def _number(self, entry: int, unit: int, code: int, kind: int, number: int) -> Decoded:
        if kind == forms.UNKNOWN:
            return _unknown("it counts from a low_pc that is not known")
        if kind == forms.ADDRESS:
            return Decoded("address", number, address_text(self._index.binary_of(unit), number))
        if kind == forms.OFFSET or code in _OFFSETS:
            return Decoded("offset", number, f"{number:#x}")
        if code in FILE_ATTRIBUTES:
            path = self._files.name(unit, number)
            if path is None and number == 0:
                return Decoded("file", None, "no file")
            return Decoded("file", path, path) if path else _unknown(f"the line table has no file {number}")
        if code in ENUMERATIONS:
            name = enumeration_name(code, number)
            return Decoded("enumeration", name, name)
        if code in _IDS:
            return Decoded("constant", number, f"{number:#018x}")
        is_bits = code in typed_constants.TYPED and kind != forms.SIGNED
        if is_bits and (real := self._as_float(entry, number.to_bytes(8, "little"), "little")):
            return real
        return Decoded("constant", number, f"{number} ({number:#x})" if number > 0xFFFF else str(number))

    def _bytes(self, stored: Stored) -> bytes:
        return self._index.data[stored.value : stored.value + stored.raw].tobytes()

    def _block(self, entry: int, unit: int, code: int, stored: Stored) -> Decoded:
        if stored.kind == forms.EXPRESSION or code in EXPRESSION_ATTRIBUTES:
            operations = read_expression(self._index, unit, stored.value, stored.raw)
            target = next(
                (operation.target for operation in operations if operation.target is not None), None
            )
            return Decoded("expression", operations, expression_text(operations) or EMPTY, target)
        if self._index.pool.is_unknown(stored.value, stored.end):
            return _unknown("it needs a relocation that could not be applied")
        data, order = self._bytes(stored), self._index.binary_of(unit).order
        if code in typed_constants.TYPED:
            scalars = typed_constants.scalar_types(self._index, np.array([entry]))
            if scalars.is_integer[0] and scalars.width[0] == len(data) <= 32:
                number = int.from_bytes(data, order, signed=bool(scalars.is_signed[0]))
                return Decoded("constant", number, str(number))
            if real := self._as_float(entry, data, order):
                return real
        return Decoded("block", data, data.hex(" "))

    def _as_float(self, entry: int, data: bytes, order: str) -> Decoded | None:
        """gcc stores a float as a block, and clang as the integer with its bits."""
        (encoding,), (width,) = typed_constants.scalar_types(self._index, np.array([entry]))
        if encoding != typed_constants.ATE_FLOAT or width not in (4, 8) or len(data) < width:
            return None
        (number,) = struct.unpack_from(("<" if order == "little" else ">") + "fd"[width // 8], data)
        return Decoded("constant", number, str(np.float32(number) if width == 4 else number))

    def _list(self, unit: int, column: Column, locations: bool) -> Decoded:
        stored, rows = read_lists(self._index, column, locations=locations), []
        texts = row_texts(self._index, column, stored, locations)
        for (_, state, low, high, position, length), text in zip(stored.tolist(), texts, strict=True):
            is_located = locations and state != list_scan.DAMAGED
            expression = read_expression(self._index, unit, position, length) if is_located else None
            bounds = [typed_constants.exact(forms.ADDRESS, bound) for bound in (low, high)]
            low, high = bounds if state == list_scan.BOUNDED else (None, None)
            rows.append(ListRow(low, high, expression, text))
        text = "\n".join(row.text for row in rows) or EMPTY
        return Decoded("locations" if locations else "ranges", tuple(rows), text)

    def _describe(self, target: int, code: int) -> str:
        """What a link to an entry reads as."""
        with suppress(ExplorerError):
            if (
                name := self._types.type_name(target)
                if code in _TYPES
                else self._types.qualified_name(target)
            ):
                return name
        return f"{tag_name(int(self._index.tag[target]))} at {self._index.offsets(np.array([target]))[0]:#x}"
