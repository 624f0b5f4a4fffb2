"""Reads at once all that lies below a deeply nested type, since each reading has a fixed cost."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from explorer.core.errors import LimitError
from explorer.core.limits import NESTING
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.shapes import Shapes

T = TypeVar("T")

# Down to this level only what is asked for is read, which spares ordinary types the search for the rest.
DEEP = 32

_HAS_PARTS = np.isin(sr.ROLES, (sr.STRUCT, sr.VARIANTS))
_HOLDS_ITS_TYPE = np.isin(sr.ROLES, (sr.ALIAS, sr.ARRAY, sr.FIELD, sr.BASE))


def held_entries(shapes: Shapes, types: np.ndarray) -> EntryIds:
    """Return some types with the members, bases and types that they hold by value, at any depth.

    This only foresees what will be asked for, so no answer may depend on its being exact.
    """
    index, seen = shapes.index, {-1}
    # A shape is read no deeper than this.
    for step in range(2 * NESTING.most + 2):
        if not (unseen := set(types.tolist()) - seen):
            break
        ids = np.fromiter(unseen, np.int64, len(unseen))
        tags = index.tag[ids]
        structs = ids[_HAS_PARTS[tags]]
        owners, children = index.children_of(structs)
        roles = sr.ROLES[index.tag[children]]
        is_field = (roles == sr.FIELD) | (roles == sr.BASE)
        fields = children[is_field]
        seen.update(unseen, fields.tolist())
        typed = np.concatenate([ids[_HOLDS_ITS_TYPE[tags]], fields])
        found = [index.column(typed, "type", inherit=True).reference, children[roles == sr.VARIANTS]]
        if len(empty := structs[np.bincount(owners[is_field], minlength=len(structs)) == 0]):
            # A shape costs as much as all that lies below it, and `stood_for` matches every declaration once.
            found.append(shapes.of(empty, "bare") if step < DEEP else shapes.stood_for(empty))
        types = np.concatenate(found)
    return np.array(sorted(seen)[1:], np.int64)


class Tables(Generic[T]):
    """Gives a table about some keys: the one that was read ahead if it has them all, or else a new one."""

    def __init__(self, read: Callable[[np.ndarray], T]) -> None:
        self._read = read
        self._ahead: tuple[np.ndarray, T] | None = None

    def read_ahead(self, keys: np.ndarray) -> None:
        """Read the table of all the keys that may be asked for from now on."""
        # A type that is past a limit may never be asked for.
        with suppress(LimitError):
            if len(keys := np.unique(keys)):
                self._ahead = keys, self._read(keys)

    def of(self, keys: np.ndarray) -> tuple[T, np.ndarray]:
        """Return a table, and the place of each key among those that the table was read for."""
        if self._ahead is not None:
            known, table = self._ahead
            groups = known.searchsorted(keys)
            if (known.take(groups, mode="clip") == keys).all():
                return table, groups
        groups, distinct = pd.factorize(keys)
        return self._read(distinct), groups
