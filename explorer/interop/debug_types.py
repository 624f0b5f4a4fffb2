"""Interop types from DWARF, by the rules that Sulong applies to debug information."""

from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import NESTING
from explorer.dwarf import DebugInfo
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.deep_types import Tables, held_entries
from explorer.dwarf.types.resolve import choose_type
from explorer.interop.types import Array, Member, Struct, Type, Untyped, Value, array_name

# These are fewer than the aliases of DWARF: Sulong gives no type to what is `restrict`.
_TRANSPARENT = {
    tag_code(name) for name in ("typedef", "template_alias", "const_type", "volatile_type", "atomic_type")
}
_POINTERS = {tag_code("pointer_type"), tag_code("reference_type")}
_BASE, _ARRAY, _CLASS = tag_code("base_type"), tag_code("array_type"), tag_code("class_type")
_ATE_ADDRESS, _ATE_BOOLEAN, _ATE_FLOAT = 1, 2, 4
_ATE_INTEGERS = (5, 6, 7, 8)
_INTEGERS = {1: "i1", 8: "i8", 16: "i16", 32: "i32", 64: "i64"}
_X86 = (3, 62)

# Yields the ids of the types that it is made of, and is sent their conversions.
Conversion = Generator[int, Type, Type]


def from_dwarf(info: DebugInfo, name: str | int) -> Array | Struct:
    """Return the type that Sulong gives a pointer to a struct, class, union or array in `info`.

    `name` is the type's name, or the id of its entry.
    """
    if not isinstance(info, DebugInfo):
        raise ExplorerError(f"info must be what dwarf.load returns, not {type(info).__name__}")
    copies = choose_type(info.catalogue, name)
    entry = int(copies.first[0])
    info.catalogue.finite_shape(entry, copies.name[0])
    converted = _convert_all(info, entry)
    if not isinstance(converted, Array | Struct):
        raise ExplorerError(
            f"{converted.name} is neither a struct nor an array, so Sulong gives it no such type"
        )
    return converted


class _Contents:
    """The shapes, members and names of all that a type holds, read at once."""

    def __init__(self, info: DebugInfo, root: int) -> None:
        shapes, index = info.catalogue.shapes, info.index
        self._shapes, self._roles = (
            Tables(shapes.of),
            Tables(partial(shapes.of, field="role", complete=False)),
        )
        self._members = Tables(partial(_placed_members, info))
        self._names = Tables(lambda structs: info.catalogue.names(structs).tolist())
        held = held_entries(shapes, np.array([root]))
        roles = sr.ROLES[index.tag[held]]
        self._shapes.read_ahead(held[roles < sr.FIELD])
        self._roles.read_ahead(index.column(held[roles == sr.POINTER], "type", inherit=True).reference)
        self._members.read_ahead(structs := held[roles == sr.STRUCT])
        self._names.read_ahead(structs[~index.name_column(structs).present])

    def shape(self, entry: int) -> np.void:
        return _one(self._shapes, entry)

    def role(self, entry: int) -> int:
        return int(_one(self._roles, entry))

    def listed_name(self, struct: int) -> str:
        return str(_one(self._names, struct))

    def members(self, struct: int) -> np.ndarray:
        return _one(self._members, struct)

    def byte_size(self, entry: int) -> int:
        """Zero if it is not known."""
        return _whole_bytes(self.shape(entry)["bit_size"]) if entry >= 0 else 0


def _one(tables: Tables, entry: int) -> Any:
    table, rows = tables.of(np.array([entry]))
    return table[rows[0]]


def _placed_members(info: DebugInfo, structs: np.ndarray) -> list[np.ndarray]:
    parts = members.read_members(info.catalogue.shapes, structs, whole=False)
    parts = parts[(parts["kind"] <= members.BASE) & (parts["bit_offset"] >= 0)]
    return np.split(parts, parts["owner"].searchsorted(np.arange(1, len(structs))))


def _convert_all(info: DebugInfo, root: int) -> Type:
    """Without recursion, since types may nest far deeper than Python's stack."""
    done: dict[int, Type] = {}
    contents = _Contents(info, root)
    under_way = {root: _convert(info, contents, root)}
    answer: Type | None = None
    while under_way:
        entry = next(reversed(under_way))
        try:
            needed = next(under_way[entry]) if answer is None else under_way[entry].send(answer)
        except StopIteration as finished:
            done[entry] = answer = finished.value
            del under_way[entry]
            continue
        if needed in under_way:
            raise DecodeError(
                f"the type of entry {needed} contains itself",
                offset=int(info.index.offsets(np.array([needed]))[0]),
            )
        if (answer := done.get(needed)) is None:
            under_way[needed] = _convert(info, contents, needed)
            NESTING.check(len(under_way), f"entry {needed}")
    return done[root]


def _convert(info: DebugInfo, contents: _Contents, entry: int) -> Conversion:
    if entry < 0:
        return Untyped(info.types.type_name(entry))
    tag = int(info.index.tag[entry])
    if tag in _TRANSPARENT:
        return (yield info.types.type_of(entry))
    if tag == _ARRAY:
        return (yield from _convert_array(info, contents, entry))
    name = info.types.type_name(entry)
    if tag == _BASE:
        return Value(name, _base_kind(info, entry, int(contents.shape(entry)["bit_size"])))
    if tag in _POINTERS:
        target = info.types.type_of(entry)
        role = contents.role(target) if target >= 0 else sr.OTHER
        is_kept = role in (sr.STRUCT, sr.ARRAY, sr.FUNCTION)
        return Value(name, "pointer", info.types.type_name(target) if is_kept else None)
    if sr.ROLES[tag] == sr.STRUCT:
        return (yield from _convert_struct(info, contents, entry, _struct_name(info, contents, entry, name)))
    return Untyped(name)


def _struct_name(info: DebugInfo, contents: _Contents, entry: int, spelt: str) -> str:
    """An unnamed struct goes by its typedef, as in the list of structs."""
    listed = spelt if info.index.name(entry) else contents.listed_name(entry)
    return spelt if listed.startswith("(") else listed


def _base_kind(info: DebugInfo, entry: int, bits: int) -> str | None:
    encoding = info.index.column([entry], "encoding").constant()[0]
    if encoding == _ATE_FLOAT:
        is_x86 = info.index.binary_of(int(info.index.unit[entry])).machine in _X86
        return {32: "float", 64: "double", 128: "fp80" if is_x86 else "fp128"}.get(bits)
    if encoding in _ATE_INTEGERS:
        return _INTEGERS.get(bits)
    return {_ATE_ADDRESS: "pointer", _ATE_BOOLEAN: "i1"}.get(encoding)


def _whole_bytes(bits: int) -> int:
    return (max(int(bits), 0) + 7) // 8


def _convert_array(info: DebugInfo, contents: _Contents, entry: int) -> Conversion:
    element = info.types.type_of(entry)
    converted, size = (yield element), contents.byte_size(element)
    for length in reversed(info.types.dimensions(entry)):
        converted = Array(array_name(converted, length or 0), converted, size, length or 0)
        size = converted.byte_size
    return converted


def _convert_struct(info: DebugInfo, contents: _Contents, entry: int, name: str) -> Conversion:
    shape = contents.shape(entry)
    if shape["bit_size"] < 0 and shape["flags"] & sr.DECLARED:
        return Untyped(f"{name}, which this file only declares")
    if shape["bare"] not in (entry, -1):
        return (yield int(shape["bare"]))
    parts = contents.members(entry)
    byte_size = _whole_bytes(shape["bit_size"])
    starts = parts["bit_offset"] // 8
    converted = []
    for part, start in zip(parts, starts.tolist(), strict=True):
        declared = info.types.type_of(int(part["entry"]))
        title, size = info.index.name(int(part["entry"])) or "<anonymous>", _whole_bytes(part["bit_size"])
        if part["kind"] == members.BASE:
            base = int(part["bare"])
            title, size = f"super ({info.index.name(base) if base >= 0 else '?'})", contents.byte_size(base)
        if part["bit_size"] < 0:
            # The size is missing from the file. Zero would swallow all the members that follow.
            size = max(int(starts[starts > start].min(initial=byte_size)) - start, 1)
        bit_field = (
            (int(part["bit_offset"]) % 8, int(part["bit_size"])) if part["flags"] & sr.BIT_FIELD else None
        )
        inherited = bool(part["kind"] == members.BASE and info.index.tag[entry] == _CLASS)
        converted.append(Member(title, (yield declared), start, size, bit_field, inherited))
    return Struct(name, tuple(converted), byte_size)
