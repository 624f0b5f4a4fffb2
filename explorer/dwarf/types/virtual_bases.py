"""Where virtual bases lie in a whole object.

DWARF leaves that to the vtable, so this follows the Itanium C++ ABI (section 2.4). The ABI turns on things
that DWARF does not record, so each reading is tried, and an offset is given only if all the readings
that add up to the class's size agree on it. Under Microsoft's ABI the offsets are left unknown.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer.binary.relocation_kinds import EM_386
from explorer.dwarf.names.qualified import qualified_names
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.shapes import Shapes

# A diamond of plain bases doubles the subobjects at each level.
_MOST_SUBOBJECTS = 200
_MOST_READINGS = 256
_DEEPEST = 64


class Base(NamedTuple):
    entry: int
    bare: int
    bit_offset: int
    bit_size: int
    flags: int


class _Class(NamedTuple):
    """`key` is the same for copies. Sizes are in bits."""

    key: tuple[str | None, int]
    size: int
    data: int
    alignment: int
    flags: int
    bases: list[Base]
    has_own_vtable: bool
    members_end: int


class _Subobject(NamedTuple):
    """It lies `offset` into the virtual base `anchor`, or with no anchor into the whole object."""

    type: _Class
    anchor: tuple | None
    offset: int
    base: Base | None


def place_virtual_bases(shapes: Shapes, classes: np.ndarray) -> Iterator[list[tuple[Base, int]]]:
    """For each class, its virtual bases with their offsets in bits, which may be unknown."""
    known = _read_hierarchies(shapes, classes)
    for entry in classes.tolist():
        unit = shapes.index.unit[entry]
        pointer = 8 * int(shapes.index.units["address_size"][unit])
        binary = shapes.index.binary_of(unit)
        # On i386, only Windows aligns a double to 8 bytes.
        most_alignment = 32 if binary.machine == EM_386 and not binary.is_for_windows else sr.MOST_BITS
        placed = _Hierarchy(known, entry, pointer, most_alignment).place()
        yield [(base, sr.UNKNOWN) for base, _ in placed] if shapes.is_microsoft[unit] else placed


def _read_hierarchies(shapes: Shapes, classes: np.ndarray) -> dict[int, _Class]:
    index, known = shapes.index, {-1: _Class((None, 0), -1, -1, 8, sr.LACKS_BASE, [], False, 0)}
    while len(classes := np.array(sorted(set(classes.tolist()) - known.keys()), np.int64)):
        rows, children = index.children_of(classes)
        is_part = sr.ROLES[index.tag[children]] >= sr.FIELD
        rows, children = rows[is_part], children[is_part]
        parts = shapes.of(children)
        is_base = parts["own_role"] == sr.BASE
        is_member = ~is_base & (parts["flags"] & sr.STATIC == 0)
        own_vtables = set(rows[~is_base & (parts["flags"] & sr.HAS_VTABLE != 0)].tolist())
        ends = np.zeros(len(classes), np.int64)
        np.maximum.at(ends, rows[is_member], (parts["bit_offset"] + parts["bit_size"])[is_member])
        found = shapes.of(classes)[["fingerprint", "bit_size", "data_bits", "alignment", "flags"]].tolist()
        for row, (entry, name) in enumerate(
            zip(classes.tolist(), qualified_names(index, classes).fillna(""), strict=True)
        ):
            fingerprint, size, data, alignment, flags = found[row]
            known[entry] = _Class(
                (name, fingerprint),
                size,
                data,
                shapes.byte_bits * max(alignment, 1),
                flags,
                [],
                row in own_vtables,
                int(ends[row]),
            )
        bases = parts[is_base][["bare", "bit_offset", "bit_size", "flags"]].tolist()
        for owner, entry, base in zip(
            classes[rows[is_base]].tolist(), children[is_base].tolist(), bases, strict=True
        ):
            known[owner].bases.append(Base(entry, *base))
        classes = parts["bare"][is_base]
    return known


def _rounded(bits: int, alignment: int) -> int:
    return -(-bits // alignment) * alignment


class _Hierarchy:
    """A reading is the offset of each virtual base so far, by key, and where the data then ends."""

    def __init__(self, known: dict[int, _Class], entry: int, pointer: int, most_alignment: int) -> None:
        self._known = known
        self._whole = known[entry]
        self._pointer = pointer
        self._most_alignment = most_alignment
        self._subobjects = self._walk(self._whole)
        self._primaries: dict[tuple, tuple | None] = {}
        self._sharing: dict[tuple, _Subobject] = {}

    def place(self) -> list[tuple[Base, int]]:
        virtual = {one.type.key: one.base for one in self._subobjects if one.base and _is_virtual(one)}
        virtual |= {self._known[base.bare].key: base for base in self._whole.bases if base.flags & sr.VIRTUAL}
        is_known = len(self._subobjects) < _MOST_SUBOBJECTS and all(
            one.type.data >= 0 for one in self._subobjects
        )
        readings = self._readings() if is_known else []
        offsets = ({reading.get(key, sr.UNKNOWN) for reading in readings} for key in virtual)
        return [
            (base, found.pop() if len(found) == 1 else sr.UNKNOWN)
            for base, found in zip(virtual.values(), offsets, strict=True)
        ]

    def _walk(self, whole: _Class) -> list[_Subobject]:
        """In inheritance graph order: depth first, and each virtual base only where it is first met."""
        found: list[_Subobject] = []
        seen, waiting = set(), [_Subobject(whole, None, 0, None)]
        while waiting and len(found) < _MOST_SUBOBJECTS:
            one = waiting.pop()
            if _is_virtual(one):
                if one.type.key in seen:
                    continue
                seen.add(one.type.key)
            found.append(one)
            for base in reversed(one.type.bases):
                inner = self._known[base.bare]
                place = (
                    (inner.key, 0) if base.flags & sr.VIRTUAL else (one.anchor, one.offset + base.bit_offset)
                )
                waiting.append(_Subobject(inner, *place, base))
        return found

    def _primary(self, owner: _Class) -> tuple | None:
        """The virtual base whose pointer to the vtable a class uses as its own, if it does."""
        plain = (base for base in owner.bases if not base.flags & sr.VIRTUAL)
        if owner.has_own_vtable or any(base.flags & sr.HAS_VTABLE for base in plain):
            return None
        if owner.key not in self._primaries and owner.flags & sr.HAS_VIRTUAL_BASES:
            self._primaries[owner.key] = None
            inner = self._walk(owner)[1:]
            taken = {self._primary(one.type) for one in reversed(inner)}
            dynamic = (one.type for one in inner if _is_virtual(one) and one.type.flags & sr.HAS_VTABLE)
            nearly_empty = [base.key for base in dynamic if self._sizes(base) == {self._pointer}]
            self._primaries[owner.key] = min(nearly_empty, key=taken.__contains__, default=None)
        return self._primaries.get(owner.key)

    def _readings(self) -> list[dict]:
        """The offsets of the virtual bases, in each way of laying them out that gives the class's size."""
        for one in self._subobjects:
            if (primary := self._primary(one.type)) is not None:
                self._sharing.setdefault(primary, one)
        readings = [(self._with_primaries({None: 0}), end) for end in self._data_ends(self._whole)]
        for one in self._subobjects:
            if _is_virtual(one) and one.type.key not in self._sharing:
                readings = [added for offsets, end in readings for added in self._add(one.type, offsets, end)]
                if len(readings) > _MOST_READINGS:
                    return []
        alignment = min(max(one.type.alignment for one in self._subobjects), self._most_alignment)
        return [
            offsets
            for offsets, end in readings
            if _rounded(max([end, *(at + size for _, at, size in self._empty(offsets))]), alignment)
            == self._whole.size
        ]

    def _with_primaries(self, offsets: dict) -> dict:
        """A primary base lies where the first subobject to claim it does."""
        for _ in self._sharing:
            for key, user in self._sharing.items():
                if user.anchor in offsets:
                    offsets[key] = offsets[user.anchor] + user.offset
        return offsets

    def _empty(self, offsets: dict) -> set[tuple[tuple, int, int]]:
        """The type, offset and size of the empty subobjects that have a place."""
        placed = (one for one in self._subobjects if one.type.data == 0 and one.anchor in offsets)
        return {(one.type.key, offsets[one.anchor] + one.offset, one.type.size) for one in placed}

    def _data_ends(self, owner: _Class, depth: int = 0) -> set[int]:
        """Where a class's own data may end. Its padding is reused unless it is a POD."""
        if not owner.bases and not owner.flags & sr.HAS_VTABLE:
            return {owner.data, owner.size} if owner.data else {0}
        plain = (base for base in owner.bases if base.bit_size > 0)
        last = max(plain, key=lambda base: base.bit_offset, default=None)
        if last is None or last.bit_offset < owner.members_end or depth == _DEEPEST:
            return {owner.data}
        return {last.bit_offset + size for size in self._sizes(self._known[last.bare], depth + 1)}

    def _sizes(self, owner: _Class, depth: int = 0) -> set[int]:
        """The room that a class may take as a base: its data, and any empty bases beyond that."""
        empty = (one for one in self._walk(owner) if one.anchor is None and one.type.data == 0)
        reach = max((one.offset + one.type.size for one in empty), default=0)
        return {max(end, reach) for end in self._data_ends(owner, depth)}

    def _add(self, base: _Class, offsets: dict, end: int) -> list[tuple[dict, int]]:
        """An empty base is tried at 0 first. Two empty subobjects of one type never share an offset."""
        taken, alignment = self._empty(offsets), min(base.alignment, self._most_alignment)
        offset = 0 if base.data == 0 else _rounded(end, alignment)
        while taken & self._empty(own := self._with_primaries({base.key: offset})):
            offset = _rounded(max(end, offset + 1), alignment)
        return [(offsets | own, offset + size if base.data else end) for size in self._sizes(base)]


def _is_virtual(one: _Subobject) -> bool:
    return one.base is not None and bool(one.base.flags & sr.VIRTUAL)
