"""Interop types from DWARF, by the rules that Sulong applies to debug information."""

from collections.abc import Generator

import numpy as np

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import NESTING
from explorer.dwarf import DebugInfo
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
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


def _convert_all(info: DebugInfo, root: int) -> Type:
    """Without recursion, since types may nest far deeper than Python's stack."""
    done: dict[int, Type] = {}
    under_way = {root: _convert(info, root)}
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
            under_way[needed] = _convert(info, needed)
            NESTING.check(len(under_way), f"entry {needed}")
    return done[root]


def _convert(info: DebugInfo, entry: int) -> Conversion:
    name = info.types.type_name(entry)
    if entry < 0:
        return Untyped(name)
    tag = int(info.index.tag[entry])
    if tag in _TRANSPARENT:
        return (yield info.types.type_of(entry))
    if tag == _BASE:
        return Value(name, _base_kind(info, entry))
    if tag in _POINTERS:
        target = info.types.type_of(entry)
        role = info.catalogue.shapes.of([target], "role", complete=False)[0] if target >= 0 else sr.OTHER
        is_kept = role in (sr.STRUCT, sr.ARRAY, sr.FUNCTION)
        return Value(name, "pointer", info.types.type_name(target) if is_kept else None)
    if tag == _ARRAY:
        return (yield from _convert_array(info, entry))
    if sr.ROLES[tag] == sr.STRUCT:
        return (yield from _convert_struct(info, entry, _struct_name(info, entry, name)))
    return Untyped(name)


def _struct_name(info: DebugInfo, entry: int, spelt: str) -> str:
    """An unnamed struct goes by its typedef, as in the list of structs."""
    listed = spelt if info.index.name(entry) else str(info.catalogue.names(np.array([entry]))[0])
    return spelt if listed.startswith("(") else listed


def _base_kind(info: DebugInfo, entry: int) -> str | None:
    encoding = info.index.column([entry], "encoding").constant()[0]
    bits = int(info.catalogue.shapes.of([entry], "bit_size")[0])
    if encoding == _ATE_FLOAT:
        is_x86 = info.index.binary_of(int(info.index.unit[entry])).machine in _X86
        return {32: "float", 64: "double", 128: "fp80" if is_x86 else "fp128"}.get(bits)
    if encoding in _ATE_INTEGERS:
        return _INTEGERS.get(bits)
    return {_ATE_ADDRESS: "pointer", _ATE_BOOLEAN: "i1"}.get(encoding)


def _byte_size(info: DebugInfo, entry: int) -> int:
    """Zero if it is not known."""
    return _whole_bytes(info.catalogue.shapes.of([entry], "bit_size")[0]) if entry >= 0 else 0


def _whole_bytes(bits: int) -> int:
    return (max(int(bits), 0) + 7) // 8


def _convert_array(info: DebugInfo, entry: int) -> Conversion:
    element = info.types.type_of(entry)
    converted, size = (yield element), _byte_size(info, element)
    for length in reversed(info.types.dimensions(entry)):
        converted = Array(array_name(converted, length or 0), converted, size, length or 0)
        size = converted.byte_size
    return converted


def _convert_struct(info: DebugInfo, entry: int, name: str) -> Conversion:
    shape = info.catalogue.shapes.of([entry])[0]
    if shape["bit_size"] < 0 and shape["flags"] & sr.DECLARED:
        return Untyped(f"{name}, which this file only declares")
    if shape["bare"] not in (entry, -1):
        return (yield int(shape["bare"]))
    parts = members.read_members(info.catalogue.shapes, [entry], whole=False)
    parts = parts[(parts["kind"] <= members.BASE) & (parts["bit_offset"] >= 0)]
    byte_size = _whole_bytes(shape["bit_size"])
    starts = parts["bit_offset"] // 8
    converted = []
    for part, start in zip(parts, starts.tolist(), strict=True):
        declared = info.types.type_of(int(part["entry"]))
        title, size = info.index.name(int(part["entry"])) or "<anonymous>", _whole_bytes(part["bit_size"])
        if part["kind"] == members.BASE:
            base = int(part["bare"])
            title, size = f"super ({info.index.name(base) if base >= 0 else '?'})", _byte_size(info, base)
        if part["bit_size"] < 0:
            # The size is missing from the file. Zero would swallow all the members that follow.
            size = max(int(starts[starts > start].min(initial=byte_size)) - start, 1)
        bit_field = (
            (int(part["bit_offset"]) % 8, int(part["bit_size"])) if part["flags"] & sr.BIT_FIELD else None
        )
        inherited = bool(part["kind"] == members.BASE and info.index.tag[entry] == _CLASS)
        converted.append(Member(title, (yield declared), start, size, bit_field, inherited))
    return Struct(name, tuple(converted), byte_size)
