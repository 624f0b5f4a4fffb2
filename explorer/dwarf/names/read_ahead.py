"""Spells thousands of types, with their entries read in bulk beforehand and not one at a time."""

from itertools import pairwise

import numpy as np
import pandas as pd

from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import Stored
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import coded_qualified_names
from explorer.dwarf.names.type_names import SPELLED_FROM_PARTS, TypeNames
from explorer.dwarf.spec.tags import tag_code

_PARTS = [
    tag_code(name)
    for name in ("formal_parameter", "GNU_formal_parameter_pack", "subrange_type", "generic_subrange")
]
_MOST_LEVELS = 24


class ReadAhead(TypeNames):
    """Gives the same names as `types` for any type, and gives them sooner for those of `type_ids`."""

    def __init__(self, index: Index, type_ids: EntryIds, types: TypeNames) -> None:
        super().__init__(index, types.keeps_typedefs)
        self._runs = types._runs
        self._ids, self._parents = _spelled_from(index, type_ids)
        codes, names = coded_qualified_names(index, self._ids)
        listed = [*names.tolist(), None]
        self._qualified = dict(zip(self._ids.tolist(), map(listed.__getitem__, codes.tolist()), strict=True))
        rows, children = index.children_of(self._parents)
        edges, flat = np.searchsorted(rows, np.arange(len(self._parents) + 1)).tolist(), children.tolist()
        groups = (flat[start:stop] for start, stop in pairwise(edges))
        self._families = dict(zip(self._parents.tolist(), groups, strict=True))
        self._columns: dict[tuple[str, bool], dict[int, Stored]] = {}

    def qualified_name(self, entry: int) -> str | None:
        return self._qualified[entry] if entry in self._qualified else super().qualified_name(entry)

    def _children(self, entry: int) -> list[int]:
        return self._families[entry] if entry in self._families else super()._children(entry)

    def _find(self, entry: int, attribute: str, inherit: bool = True) -> Stored | None:
        if entry not in self._qualified:
            return super()._find(entry, attribute, inherit)
        if (found := self._columns.get((attribute, inherit))) is None:
            column = self._index.column(self._ids, attribute, inherit)
            rows = np.flatnonzero(column.present)
            found = dict(zip(self._ids[rows].tolist(), column.take(rows).rows(), strict=True))
            self._columns[attribute, inherit] = found
        return found.get(entry)


def _spelled_from(index: Index, ids: EntryIds) -> tuple[EntryIds, EntryIds]:
    """Return the entries that the names of some types are likely to need, and those that are not leaves."""
    seen, opened = pd.Index([], np.int64), [np.empty(0, np.int64)]
    for _ in range(_MOST_LEVELS):
        ids = pd.unique(ids[ids >= 0])
        if not len(ids := ids[seen.get_indexer(ids) < 0]):
            break
        seen = seen.append(pd.Index(ids))
        opened.append(ids := ids[np.isin(index.tag[ids], [*SPELLED_FROM_PARTS, *_PARTS])])
        _, children = index.children_of(ids)
        links = (index.column(ids, name, inherit=True).reference for name in ("type", "abstract_origin"))
        ids = np.concatenate([*links, children[np.isin(index.tag[children], _PARTS)]])
    return seen.to_numpy(), np.concatenate(opened)
