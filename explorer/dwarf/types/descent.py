"""Steps from many objects in memory to their fields and elements, a level at a time."""

from functools import partial

import numpy as np

from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.deep_types import DEEP, Tables, held_entries
from explorer.dwarf.types.elements import ArrayTable, Elements
from explorer.dwarf.types.fields import Fields, FieldTable
from explorer.dwarf.types.places import Places, concatenate


class Descent:
    """One walk down through some objects. `as_declared` is that of `FieldTable`."""

    def __init__(self, catalogue: Catalogue, as_declared: bool = False) -> None:
        self._shapes = catalogue.shapes
        self._structs = Tables(partial(FieldTable, catalogue, as_declared=as_declared))
        self._arrays = Tables(partial(ArrayTable, catalogue))
        self._steps = 0

    def fields(self, level: Places) -> Fields:
        """Return the fields of the structs among some places."""
        self._step(level)
        return Fields(level, *self._structs.of(_structs(level.rows)))

    def elements(self, level: Places) -> Elements:
        """Return the elements of the arrays among some places."""
        self._step(level)
        return Elements(level, *self._arrays.of(_arrays(level.rows)))

    def _step(self, level: Places) -> None:
        self._steps += 1
        # Most walks ask for both fields and elements at each level.
        if self._steps != 2 * DEEP:
            return
        shapes, index = self._shapes, self._shapes.index
        held = held_entries(shapes, level.rows["bare"])
        roles = sr.ROLES[index.tag[held]]
        # The fields of bases and anonymous members are listed with those of the struct around them.
        named = held[(roles == sr.FIELD) & index.name_column(held).present]
        inner = shapes.of(np.append(named, index.column(held[roles == sr.ARRAY], "type", True).reference))
        self._structs.read_ahead(np.concatenate([[-1], _structs(level.rows), _structs(inner)]))
        self._arrays.read_ahead(np.concatenate([[-1], _arrays(level.rows), _arrays(inner)]))


def _structs(rows: np.ndarray) -> np.ndarray:
    return np.where(rows["role"] == sr.STRUCT, rows["bare"], -1)


def _arrays(rows: np.ndarray) -> np.ndarray:
    return np.where((rows["role"] == sr.ARRAY) & (rows["flags"] & sr.ENDLESS == 0), rows["bare"], -1)


def children(
    fields: Fields,
    owners: np.ndarray,
    rows: np.ndarray,
    elements: Elements,
    arrays: np.ndarray,
    numbers: np.ndarray,
) -> tuple[np.ndarray, Places]:
    """Return the row of each one's parent, and some fields and elements of one level as the next."""
    if not len(arrays):
        return owners, fields.at(owners, rows)
    if not len(owners):
        return arrays, elements.at(arrays, numbers)
    parents = np.concatenate([owners, arrays])
    order = np.argsort(parents, kind="stable")
    return parents[order], concatenate([fields.at(owners, rows), elements.at(arrays, numbers)]).take(order)
