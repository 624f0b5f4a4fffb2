"""The arrays that make up the index.

A *position* counts bytes in the pool, the one array that holds every debug section of every source.
An *offset* counts from a section or a unit, as in the file. Compiled code keeps all numbers in int64.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

EntryIds: TypeAlias = np.ndarray
"""Row numbers of entries, in file order across all sources. -1 stands for no entry."""
Positions: TypeAlias = np.ndarray
"""Places in the pool, in bytes."""

# Unit types (DWARF 5, section 7.5.1). Units of earlier versions are given the one that fits.
COMPILE, TYPE, PARTIAL, SKELETON, SPLIT_COMPILE, SPLIT_TYPE = range(1, 7)

# Why the scan of a unit stopped early.
SOUND, BAD_CODE, BAD_FORM, OVERRUN, SECOND_ROOT, TOO_DEEP = range(6)

# A unit is cut into blocks of 64 bytes, so that a position leads to its entry without a search.
BLOCK_BITS = 6
BLOCK_MASK = (1 << BLOCK_BITS) - 1
BLOCK = np.dtype(
    [
        ("starts", np.int64),  # a bit for each byte at which an entry starts
        ("entries_before", np.int32),  # in the unit
    ]
)

HEADER_FIELDS = (
    *("start", "end", "root_position", "version", "unit_type", "offset_size", "address_size"),
    "abbrev_offset",
    "signature",  # of a type unit; the id that pairs a skeleton with its split unit
    "type_offset",
    "is_cut",  # no unit follows where the header's length says, so entries may be missing
)
SCAN_FIELDS = (
    *("first_abbreviation", "abbreviation_count", "first_entry", "entry_count", "first_block"),
    *("fault", "fault_position"),
)
# The parts of the pool that a unit's offsets count in. Each has a `_start` and an `_end` field.
WINDOWS = (
    *("info", "abbrev", "line", "str", "line_str", "str_offsets", "addr", "ranges", "locations"),
    *("shared_info", "shared_str"),
)
UNIT = np.dtype(
    [
        (field, np.int64)
        for field in (
            *HEADER_FIELDS,
            *(f"{window}_{edge}" for window in WINDOWS for edge in ("start", "end")),
            *("source", "section", "section_start", "big_endian", "is_split"),
            "skeleton",  # the unit that holds this one's addresses and line rows: most often itself
            # The positions of the unit's tables of indexed values, or -1.
            *("str_offsets_base", "addr_base", "ranges_base", "locations_base"),
            *("base_address", "base_is_known"),
            *SCAN_FIELDS,
        )
    ]
)

ABBREVIATION_TABLE = np.dtype(
    [
        (field, np.int64)
        for field in ("unit", "first", "count", "first_spec", "spec_count", "is_sound", "is_sorted")
    ]
)
ABBREVIATION = np.dtype(
    [
        ("code", np.int64),
        ("name_bits", np.int64),  # bit `name % 64` of each attribute: a quick way to say no
        ("first_spec", np.int32),
        ("end_spec", np.int32),  # a spec with no name, which stands where the entry ends
        ("first_variable", np.int32),  # the first spec whose width varies, or else `end_spec`
        ("fixed_width", np.int32),  # of all the attributes together, or -1
        ("link_spec", np.int32),  # the reference through which the entry inherits, or -1
        ("name_spec", np.int32),  # the entry's own name, or -1
        ("tag", np.uint16),
        ("has_children", np.bool_),
    ],
    align=True,
)
SPEC = np.dtype(
    [
        ("constant", np.int64),  # the value of a form that takes no bytes
        ("next_variable", np.int32),
        ("gap", np.uint16),  # bytes since the last value whose width varies, or since the entry's code
        ("name", np.uint16),
        ("form", np.uint16),
    ]
)


class Entries(NamedTuple):
    """A row for each entry, in file order. Its descendants are the ids after its own and before `end`."""

    position: Positions
    abbreviation: np.ndarray
    unit: np.ndarray
    parent: EntryIds
    end: EntryIds
    tag: np.ndarray
    depth: np.ndarray

    @classmethod
    def allocate(cls, count: int) -> "Entries":
        types = (np.int64, np.int32, np.int32, np.int32, np.int32, np.uint16, np.int16)
        return cls(*(np.empty(count, dtype) for dtype in types))


class Lookup(NamedTuple):
    """Rows sorted by `keys`."""

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def sort(cls, keys: np.ndarray, values: np.ndarray) -> "Lookup":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order].astype(np.int64), values[order].astype(np.int64))


class Tables(NamedTuple):
    """All that compiled code needs to read a value."""

    data: np.ndarray
    units: np.ndarray
    abbreviations: np.ndarray
    specs: np.ndarray
    position: Positions
    abbreviation: np.ndarray
    unit: np.ndarray
    blocks: np.ndarray
    units_by_end: Lookup
    units_by_signature: Lookup
    unknown: Lookup  # the end and the start of each span that an unknown relocation touches
    redirects: Lookup  # where an offset stands that counts in one of several sections, and that one's start


class Values(NamedTuple):
    """Where compiled code puts the values it reads. `end` is left out when it is empty."""

    kind: np.ndarray
    value: np.ndarray
    raw: np.ndarray
    form: np.ndarray
    holder: EntryIds
    end: Positions

    @classmethod
    def allocate(cls, count: int, with_ends: bool = False) -> "Values":
        types = (np.uint8, np.int64, np.int64, np.uint16, np.int32)
        arrays = [np.empty(count, dtype) for dtype in types]
        return cls._make([*arrays, np.empty(count if with_ends else 0, np.int64)])
