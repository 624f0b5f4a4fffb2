"""The rows of one layout, with as many of its nested members as are wanted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from explorer.core import limits
from explorer.core.errors import DecodeError
from explorer.core.layouts import bits_text
from explorer.core.reader import Reader
from explorer.dwarf.attributes import typed_constants
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import types_of
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.deep_types import DEEP, held_entries
from explorer.dwarf.types.enumerators import enumerators_of, exact_numbers

BASES = ("base", "virtual base")
UNPLACED_ELEMENTS = "the debug information does not say where its elements lie"

_VARIANT = tag_code("variant")
_A_RANGE = 1  # DW_DSC_range


@dataclass
class Row:
    """Offsets count from the outermost type. What is unknown or absent is negative."""

    kind: str
    name: str | None
    type: str | None
    bit_offset: int
    bit_size: int
    entry: int = -1
    type_entry: int = -1
    struct: int = -1
    """The definition that holds this row's own members."""
    is_bit_field: bool = False
    note: str | None = None
    value: int | None = None
    """The number that an enumerator stands for."""
    depth: int = -1
    path: str = ""
    children: list["Row"] = field(default_factory=list)

    def descendants(self) -> list["Row"]:
        found, waiting = [], self.children[::-1]
        while waiting:
            found.append(waiting.pop())
            waiting += found[-1].children[::-1]
        return found


class _Holder(NamedTuple):
    """All that decides which parts a row has."""

    struct: int
    is_base: bool
    bit_size: int

    @classmethod
    def of(cls, kind: str, struct: int, bit_size: int) -> "_Holder":
        # What a variant leaves free, the discriminant or another variant may use.
        return cls(struct, kind in BASES, 0 if kind == "variant" else bit_size)


# A `PART` record as a tuple, with the id of its type, its name and the name of its type.
_Part = tuple[tuple, int, str | None, str | None]


def read_rows(catalogue: Catalogue, struct: int, bit_size: int, opens: Callable[[Row], bool]) -> Row:
    """The row of the whole, with its children. Variants are always opened."""
    whole = Row("member", None, None, 0, bit_size, struct=struct)
    level, count = [whole], 0
    parts: dict[_Holder, list[_Part]] = {}
    while level:
        limits.NESTING.check(level[0].depth, f"the type at entry {struct}")
        count += members.count_members(catalogue.index, np.array([row.struct for row in level]))
        limits.LAYOUT_ROWS.check(count, f"the type at entry {struct}")
        holders = [_Holder.of(row.kind, row.struct, row.bit_size) for row in level]
        wanted = holders + _holders_below(catalogue, level) if level[0].depth == DEEP else holders
        if unread := [holder for holder in dict.fromkeys(wanted) if holder not in parts]:
            parts |= _read_parts(catalogue, unread, is_outermost=level[0] is whole)
        for outer, holder in zip(level, holders, strict=True):
            outer.children = [_row(catalogue, outer, part) for part in parts[holder]]
        level = [row for outer in level for row in outer.children if row.struct >= 0]
        level = [row for row in level if row.kind == "variant" or opens(row)]
    for row in whole.descendants():
        if row.kind == "variant" and row.bit_offset >= 0:
            spans = [(inner.bit_offset, inner.bit_size) for inner in row.children if inner.bit_size > 0]
            row.bit_offset = min((start for start, _ in spans), default=row.bit_offset)
            row.bit_size = (
                max((start + size for start, size in spans), default=row.bit_offset) - row.bit_offset
            )
    return whole


def enumerator_rows(catalogue: Catalogue, enum: int) -> list[Row]:
    """Return a row for each enumerator of a type, as declared. They take no room."""
    index = catalogue.index
    _, ids = enumerators_of(index, np.array([enum]))
    limits.LAYOUT_ROWS.check(len(ids), f"the type at entry {enum}")
    rows = []
    for entry, name, value in zip(
        ids.tolist(), index.names(ids).fillna(""), exact_numbers(index, ids), strict=True
    ):
        note = "its value is not known" if value is None else f"= {value}"
        rows.append(
            Row(
                "enumerator",
                name,
                None,
                sr.UNKNOWN,
                sr.UNKNOWN,
                entry,
                note=note,
                value=value,
                depth=0,
                path=name,
            )
        )
    return rows


def _holders_below(catalogue: Catalogue, level: list[Row]) -> list[_Holder]:
    held = held_entries(catalogue.shapes, np.array([row.struct for row in level]))
    structs = held[sr.ROLES[catalogue.index.tag[held]] == sr.STRUCT]
    parts = members.read_members(catalogue.shapes, structs, whole=False)
    inner = parts[parts["role"] == sr.STRUCT][["kind", "bare", "bit_size"]]
    return [_Holder.of(members.KINDS[kind], struct, bit_size) for kind, struct, bit_size in inner.tolist()]


def _read_parts(
    catalogue: Catalogue, holders: list[_Holder], is_outermost: bool
) -> dict[_Holder, list[_Part]]:
    index, shapes = catalogue.index, catalogue.shapes
    structs, are_bases, sizes = map(np.array, zip(*holders, strict=True))
    parts = members.read_members(shapes, structs, ~are_bases)
    if is_outermost and catalogue.is_variant(structs)[0]:
        shared = members.read_members(shapes, index.parent[structs])
        parts = np.concatenate([shared[shared["kind"] == members.DISCRIMINANT], parts])
    parts = np.concatenate([parts, members.read_gaps(shapes, parts, sizes)])
    parts = parts[_screen_order(parts, len(holders))]
    entries, is_base = parts["entry"], np.isin(parts["kind"], (members.BASE, members.VIRTUAL_BASE))
    is_wrapper = is_base | (parts["kind"] == members.VARIANT)
    type_ids = types_of(index, entries)
    names = index.column(np.where(is_wrapper, type_ids, entries), "name", inherit=True).strings()
    texts = (column.to_numpy(object, na_value=None) for column in (names, catalogue.type_names(entries)))
    found: dict[_Holder, list[_Part]] = {holder: [] for holder in holders}
    listed = zip(parts.tolist(), type_ids.tolist(), *texts, strict=True)
    for owner, part in zip(parts["owner"].tolist(), listed, strict=True):
        found[holders[owner]].append(part)
    return found


def _row(catalogue: Catalogue, outer: Row, part: _Part) -> Row:
    (_, entry, bare, bit_offset, bit_size, flags, role, kind), type_id, name, type_name = part
    byte_bits = catalogue.shapes.byte_bits
    row = Row(members.KINDS[kind], name, type_name, bit_offset, bit_size, entry, type_id)
    row.bit_offset = sr.UNKNOWN if min(bit_offset, outer.bit_offset) < 0 else bit_offset + outer.bit_offset
    row.struct = bare if role == sr.STRUCT and not flags & sr.DECLARED else -1
    row.is_bit_field, row.depth = bool(flags & sr.BIT_FIELD), outer.depth + 1
    row.path = outer.path if name is None or row.kind in BASES else f"{outer.path}.{name}".removeprefix(".")
    if row.kind == "member" and row.struct < 0 and bit_size > 0:
        row.is_bit_field |= bit_size % byte_bits != 0 or max(bit_offset, 0) % byte_bits != 0
    row.note = _note(catalogue, row, flags) or (type_note(catalogue, bare) if role == sr.ARRAY else None)
    return row


def _screen_order(parts: np.ndarray, owners: int) -> np.ndarray:
    """By offset, and what has none last. The parts of an enum stay as they were declared."""
    is_enum = np.bincount(parts["owner"][parts["kind"] == members.VARIANT], minlength=owners) > 0
    offsets = np.where(parts["bit_offset"] < 0, sr.MOST_BITS, parts["bit_offset"])
    return np.lexsort((parts["bit_size"] != 0, offsets * ~is_enum[parts["owner"]], parts["owner"]))


def _note(catalogue: Catalogue, row: Row, flags: int) -> str | None:
    if row.kind == "unknown":
        return "may be used by something whose place or size is not known"
    if row.entry >= 0 and catalogue.index.tag[holder := int(catalogue.index.parent[row.entry])] == _VARIANT:
        return _selector(catalogue, holder)
    if flags & sr.DECLARED:
        return "its type is only declared, so its size is not known"
    if row.kind == "virtual base" and row.bit_offset >= 0:
        return "here in a whole object, by the ABI; in a derived class it may lie elsewhere"
    if row.bit_offset < 0:
        return "its offset is known only at run time"
    if row.bit_size < 0:
        return "its size is not known"
    return "empty" if row.kind == "base" and row.bit_size == 0 else None


def type_note(catalogue: Catalogue, type_id: int) -> str | None:
    """Say what is unusual about an array: that its elements are packed, or that they cannot be placed."""
    shape = catalogue.shapes.of([type_id])[0]
    count, stride = int(shape["count"]), int(shape["stride"])
    if shape["role"] != sr.ARRAY or count == 0 or stride == 0:
        return None
    if min(count, stride) < 0 or count * stride > shape["bit_size"]:
        return UNPLACED_ELEMENTS
    byte_bits = catalogue.shapes.byte_bits
    return f"{count:,} elements of {bits_text(stride, byte_bits)}" if stride % byte_bits else None


def _listed_selector(listed: bytes, is_signed: bool) -> str:
    """Ada chooses a variant by several values and ranges (DWARF 5, section 5.7.10)."""
    reader, choices = Reader(listed), []
    number = reader.sleb128 if is_signed else reader.uleb128
    try:
        while reader.remaining:
            choices.append(f"{number()} to {number()}" if reader.unsigned(1) == _A_RANGE else str(number()))
    except DecodeError:
        return "its discriminants cannot be read"
    return f"discriminant {', '.join(choices)}"


def _selector(catalogue: Catalogue, variant: int) -> str | None:
    index, ids = catalogue.index, np.array([variant])
    column = index.column(ids, "discr_value")
    if (listed := index.column(ids, "discr_list")).is_block[0]:
        return _listed_selector(listed.block(0), typed_constants.scalar_types(index, ids).is_signed[0])
    if not column.present[0]:
        return "any other discriminant" if index.column(index.parent[ids], "discr").present[0] else None
    if column.is_block[0]:
        is_signed = bool(typed_constants.scalar_types(index, ids).is_signed[0])
        value = int.from_bytes(column.block(0), index.binary_of(index.unit[variant]).order, signed=is_signed)
    else:
        kinds, values = typed_constants.interpret(index, ids, attribute_code("discr_value"), column)
        value = typed_constants.exact(int(kinds[0]), int(values[0]))
    return f"discriminant {value:#x}" if value > 0xFFFF else f"discriminant {value}"
