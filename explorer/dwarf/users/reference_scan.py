"""Every reference from one entry to another, in attributes and inside expressions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from explorer.core import limits
from explorer.core.ragged import spread
from explorer.core.threads import map_in_threads
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.attributes.expressions import Operation, read_expression
from explorer.dwarf.attributes.lists import read_lists
from explorer.dwarf.index.attribute_column import chunks
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import (
    EXPRESSION_ATTRIBUTES,
    LOCATION_ATTRIBUTES,
    attribute_code,
    attribute_codes,
)
from explorer.dwarf.spec.operations import OPERANDS, OPERATION_NAMES
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr

_LEAVING_UNIT = (forms.SECTION_REFERENCE, forms.SHARED_REFERENCE, forms.SIGNATURE)
# The two commonest kinds of reference each lead to one kind of entry, and most questions need only one.
_TO_TYPES, _WITHIN_CODE, _OTHERS = range(3)
_TYPE, _LINKS = (
    attribute_code("type"),
    set(attribute_codes("abstract_origin specification call_origin object_pointer")),
)
_CODE = "subprogram inlined_subroutine lexical_block label variable formal_parameter call_site GNU_call_site"
_IS_CODE = np.isin(np.arange(1 << 16), list(map(tag_code, _CODE.split())))
_IS_TYPE = (sr.ROLES != sr.OTHER) & (sr.ROLES < sr.FIELD)
_BASE_TYPE = tag_code("base_type")
_VALUES = [tag_code(name) for name in ("variable", "formal_parameter", "constant", "dwarf_procedure")]


def _operations_with(*kinds: str) -> np.ndarray:
    operands = (OPERANDS.get(OPERATION_NAMES.get(code, ""), ()) for code in range(256))
    return np.array([any(kind in kinds for kind in listed) for listed in operands])


_NAMES_TYPE, _NAMES_VALUE = _operations_with("type"), _operations_with("local2", "local4", "global")


class References(NamedTuple):
    user: np.ndarray
    target: np.ndarray
    attribute: np.ndarray

    @classmethod
    def join(cls, some: list["References"]) -> "References":
        nothing = cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.uint16))
        return cls._make(np.concatenate(parts) for parts in zip(nothing, *some, strict=True))

    @classmethod
    def of(cls, users: np.ndarray, targets: np.ndarray, attribute: int) -> "References":
        return cls(
            users.astype(np.int32), targets.astype(np.int32), np.full(len(users), attribute, np.uint16)
        )

    def take(self, rows: np.ndarray) -> "References":
        return References._make(part[rows] for part in self)


class AttributeReferences:
    """Reads only the entries and attributes that could refer to what is asked about, and each only once."""

    def __init__(self, index: Index) -> None:
        self._index, self._chunks = index, chunks(len(index))
        self._read: dict[tuple[int, int], References] = {}
        specs, abbreviations = index.tables.specs, index.tables.abbreviations
        meanings = forms.MEANING.take(specs["form"], mode="clip")
        leaves_unit = np.isin(meanings, _LEAVING_UNIT) | (specs["form"] == forms.INDIRECT)
        # `sibling` only helps a reader to skip ahead, so it does not count.
        codes = set(np.unique(specs["name"][leaves_unit | (meanings == forms.UNIT_REFERENCE)]).tolist())
        self._codes = codes - {0, attribute_code("sibling")}
        before = np.append(0, np.cumsum(leaves_unit))
        before = np.append(
            0, np.cumsum(before[abbreviations["end_spec"]] > before[abbreviations["first_spec"]])
        )
        firsts = index.units["first_abbreviation"]
        self._looks_out = before[firsts + index.units["abbreviation_count"]] > before[firsts]

    def to(self, targets: np.ndarray) -> References:
        """Return the references to any of `targets`."""
        index, tags = self._index, self._index.tag[targets]
        is_near = self._looks_out.copy()
        is_near[index.unit[targets]] = True
        is_needed = {
            _TO_TYPES: not _IS_CODE[tags].all(),
            _WITHIN_CODE: not _IS_TYPE[tags].all(),
            _OTHERS: True,
        }
        pieces = [
            (number, kind)
            for number, rows in enumerate(self._chunks)
            if is_near[index.unit[rows.start] : index.unit[rows.stop - 1] + 1].any()
            for kind in is_needed
            if is_needed[kind]
        ]
        is_target = np.zeros(len(index), bool)
        is_target[targets] = True

        def among(piece: tuple[int, int]) -> References:
            if piece not in self._read:
                self._read[piece] = self._scan(self._chunks[piece[0]], piece[1])
            return self._read[piece].take(np.flatnonzero(is_target.take(self._read[piece].target)))

        return References.join(map_in_threads(among, pieces, "Reading references"))

    def _scan(self, rows: slice, kind: int) -> References:
        index, found = self._index, []
        codes = {_TO_TYPES: {_TYPE}, _WITHIN_CODE: _LINKS, _OTHERS: self._codes - {_TYPE}}[kind] & self._codes
        for code, ids in _holders(index, rows, codes):
            if code in _LINKS:
                ids = ids[_IS_CODE[index.tag[ids]] == (kind == _WITHIN_CODE)]
            targets = index.column(ids, code).reference
            found.append(References.of(ids[targets >= 0], targets[targets >= 0], code))
        return References.join(found)


def expression_references(index: Index, targets: np.ndarray) -> References:
    """Those to any of `targets`. Typed operations name base types, and implicit pointers name variables."""
    tags = index.tag[targets]
    is_type = bool((tags == _BASE_TYPE).any())
    if not len(targets := targets[(tags == _BASE_TYPE) | np.isin(tags, _VALUES)]):
        return References.join([])
    codes = EXPRESSION_ATTRIBUTES & set(np.unique(index.tables.specs["name"]).tolist())
    positions, wanted = np.sort(index.position[targets]), set(targets.tolist())

    def read(rows: slice) -> References:
        found = []
        for code, ids in _holders(index, rows, codes):
            column = index.column(ids, code)
            spans = [np.stack([ids, column.value, column.raw])[:, column.is_block]]
            if code in LOCATION_ATTRIBUTES:
                lists = read_lists(index, column, locations=True)
                lists = lists[lists["state"] != list_scan.DAMAGED]
                spans.append(np.stack([ids[lists["list"]], lists["expression"], lists["length"]]))
            users, starts, lengths = np.concatenate(spans, axis=1)
            pairs = {
                (users[row], target)
                for row in _suspects(index, index.unit[users], starts, lengths, positions, is_type).tolist()
                for target in _targets(
                    read_expression(index, index.unit[users[row]], starts[row], lengths[row])
                )
                if target in wanted
            }
            users, named = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
            found.append(References.of(users, named, code))
        return References.join(found)

    return References.join(map_in_threads(read, chunks(len(index)), "Reading expressions"))


def _holders(index: Index, rows: slice, codes: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    """For each attribute, the entries among `rows` that may have it."""
    names = index.tables.abbreviations["name_bits"][index.tables.abbreviation[rows]]
    any_name = int(np.bitwise_or.reduce(names))
    for code in sorted(codes):
        if any_name >> (code & 63) & 1:
            yield code, rows.start + np.flatnonzero(names >> (code & 63) & 1)


def _suspects(
    index: Index,
    units: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    wanted: np.ndarray,
    is_type: bool,
) -> np.ndarray:
    """The expressions with a byte that, if it were an operation, might name one of the `wanted` positions.

    Decoding is slow, and this spares all but a few.
    """
    rows, positions = spread(starts, lengths.clip(0), limits.FIELDS)
    is_operation = (_NAMES_TYPE if is_type else _NAMES_VALUE)[index.data[positions]]
    rows, positions = rows[is_operation], positions[is_operation]
    following = index.data.take(positions[:, None] + np.arange(1, 9), mode="clip").astype(np.int64)
    offsets = []
    if is_type:
        # A number in LEB128, after a register or a size if the operation has one.
        for skipped in range(3):
            digits = following[:, skipped : skipped + 4]
            is_part = np.cumsum(digits < 0x80, axis=1) - (digits < 0x80) == 0
            offsets.append((digits & 0x7F) * is_part @ (1 << 7 * np.arange(4)))
    else:
        for width in (2, 4, 8):
            weights = 1 << 8 * np.arange(width)
            offsets += [following[:, :width] @ weights, following[:, :width] @ weights[::-1]]
    bases = [index.units[field][units[rows]] for field in ("start", "info_start")[: 1 if is_type else 2]]
    named = np.array([base + offset for base in bases for offset in offsets])
    is_wanted = wanted.take(np.searchsorted(wanted, named), mode="clip") == named
    return np.unique(rows[is_wanted.any(axis=0)])


def _targets(operations: tuple[Operation, ...]) -> Iterator[int | None]:
    for operation in operations:
        yield operation.target
        if operation.name.endswith("entry_value"):
            yield from _targets(operation.operands[0])
