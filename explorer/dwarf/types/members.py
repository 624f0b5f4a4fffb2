"""The members, bases and gaps of many structs at once."""

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.layouts import GAP_KINDS, find_gaps
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.shapes import Shapes
from explorer.dwarf.types.virtual_bases import place_virtual_bases

KINDS = ("member", "base", "virtual base", "discriminant", "variant", *GAP_KINDS)
MEMBER, BASE, VIRTUAL_BASE, DISCRIMINANT, VARIANT, HOLE, PADDING, UNKNOWN = range(len(KINDS))

PART = np.dtype(
    [
        ("owner", np.int64),  # a row of the structs that were asked about
        ("entry", np.int64),  # -1 for a gap
        ("bare", np.int64),  # see `SHAPE`, as for the next four
        ("bit_offset", np.int64),
        ("bit_size", np.int64),
        ("flags", np.int16),
        ("role", np.int8),
        ("kind", np.int8),
    ]
)
_VARIANT_PART, _VARIANT = tag_code("variant_part"), tag_code("variant")
_DEEPEST_VARIANTS = 64


def read_members(shapes: Shapes, structs: ArrayLike, whole: ArrayLike = True) -> np.ndarray:
    """`PART` records of what some definitions hold, by owner and then as declared. Statics are left out.

    A `whole` object has its virtual bases, direct or not; one that is itself a base has none.
    """
    index, structs = shapes.index, as_ids(structs)
    owners, entries = _fields(index, structs)
    found = shapes.of(entries)
    parts = np.zeros(len(entries), PART)
    parts["owner"], parts["entry"] = owners, entries
    for name in ("bare", "bit_offset", "bit_size", "flags", "role"):
        parts[name] = found[name]
    holders = index.tag[index.parent[entries]]
    parts["kind"][found["own_role"] == sr.BASE] = BASE
    parts["kind"][(holders == _VARIANT_PART)] = DISCRIMINANT
    # Rust wraps each variant's fields in a struct as large as the whole enum.
    is_rust = shapes.is_rust[index.unit[entries]]
    parts["kind"][(holders == _VARIANT) & is_rust & (parts["role"] == sr.STRUCT)] = VARIANT
    # Objective-C's runtime places a class's variables, and clang gives each the offset 0.
    is_objective_c = index.column(structs, "APPLE_runtime_class").present[owners]
    parts["bit_offset"][is_objective_c & (parts["kind"] == MEMBER)] = sr.UNKNOWN

    sharing = np.unique(owners[found["flags"] & (sr.VIRTUAL | sr.HAS_VIRTUAL_BASES) != 0])
    sharing = sharing[np.broadcast_to(whole, len(structs))[sharing]]
    parts = parts[found["flags"] & (sr.STATIC | sr.VIRTUAL) == 0]
    if not len(sharing):
        return parts
    virtual = [
        (owner, base.entry, base.bare, bit_offset, base.bit_size, base.flags, sr.STRUCT, VIRTUAL_BASE)
        for owner, placed in zip(sharing, place_virtual_bases(shapes, structs[sharing]), strict=True)
        for base, bit_offset in placed
    ]
    parts = np.concatenate([parts, np.array(virtual, PART)])
    return parts[np.argsort(parts["owner"], kind="stable")]


def count_members(index: Index, structs: np.ndarray) -> int:
    """How many fields some structs hold together, at the cost of reading each distinct one once."""
    distinct, uses = np.unique(structs, return_counts=True)
    return int(uses[_fields(index, distinct)[0]].sum())


def _fields(index: Index, structs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Member and base entries with their owners' rows, including those inside variant parts."""
    owners, parents = np.arange(len(structs)), structs
    found = []
    for _ in range(_DEEPEST_VARIANTS):
        rows, children = index.children_of(parents)
        roles = sr.ROLES[index.tag[children]]
        is_field, goes_on = (roles == sr.FIELD) | (roles == sr.BASE), roles == sr.VARIANTS
        found.append(np.stack([owners[rows[is_field]], children[is_field]]))
        owners, parents = owners[rows[goes_on]], children[goes_on]
        if not len(parents):
            break
    owners, entries = np.concatenate(found, axis=1)
    order = np.lexsort((entries, owners)) if len(found) > 1 else slice(None)
    return owners[order], entries[order]


def read_gaps(shapes: Shapes, parts: np.ndarray, bit_sizes: np.ndarray) -> np.ndarray:
    """`PART` records of the bits that none of `parts` uses, in objects of `bit_sizes`."""
    variants = parts[parts["kind"] == VARIANT]
    if len(variants):
        fields = read_members(shapes, variants["bare"])
        fields["bit_offset"] = shifted(fields["bit_offset"], variants["bit_offset"][fields["owner"]])
        fields["owner"] = variants["owner"][fields["owner"]]
        parts = np.concatenate([parts[parts["kind"] != VARIANT], fields])
    owner, start, size = parts["owner"], parts["bit_offset"], parts["bit_size"]
    # An open array ends the hole before it, though it has no bits. Rust puts what is empty anywhere.
    is_open = (parts["role"] == sr.ARRAY) & ~shapes.is_rust[shapes.index.unit[parts["entry"]]]
    counts = (start >= 0) & ((size != 0) | is_open)
    found = find_gaps(bit_sizes.clip(0), owner[counts], start[counts], (start + size.clip(0))[counts])

    def any_part(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(owner[chosen], minlength=len(bit_sizes))[found.owner] > 0

    # Bits are not called unused if something of unknown place or size may lie in them.
    is_virtual = parts["kind"] == VIRTUAL_BASE
    # Microsoft's ABI keeps a pointer to the virtual bases, which clang does not describe.
    is_microsoft = shapes.is_microsoft[shapes.index.unit[parts["entry"]]]
    in_doubt = any_part((start < 0) & (~is_virtual | is_microsoft))
    hides_bases = any_part(((start < 0) & is_virtual) | (parts["flags"] & sr.LACKS_BASE != 0))
    in_doubt |= hides_bases & (found.is_tail | (found.start == 0))
    # gcc leaves out the members of a transparent union, and bit-fields without names are never listed.
    in_doubt |= ~any_part(np.ones(len(parts), bool)) & (found.end > shapes.byte_bits)
    if (is_unsized := (size < 0) & (start >= 0)).any():
        unsized = set(zip(owner[is_unsized].tolist(), start[is_unsized].tolist(), strict=True))
        for row in np.flatnonzero(any_part(is_unsized)).tolist():
            in_doubt[row] |= (found.owner[row], found.start[row]) in unsized
    gaps = np.zeros(len(found.owner), PART)
    gaps["owner"], gaps["bit_offset"], gaps["bit_size"] = found.owner, found.start, found.end - found.start
    gaps["entry"] = gaps["bare"] = -1
    gaps["kind"] = np.where(in_doubt, UNKNOWN, np.where(found.is_tail, PADDING, HOLE))
    return gaps


def shifted(offsets: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Sums of offsets, unknown where either is."""
    sums = offsets + by
    return np.where((offsets < 0) | (by < 0) | (sums >= sr.MOST_BITS), sr.UNKNOWN, sums)
