"""What the checks of `verify` have in common."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec.tags import tag_name


class Fault(NamedTuple):
    """A row of `verify`. `other_entry` is a second entry that the message is about. -1 is no entry."""

    check: str
    entry: int
    message: str
    other_entry: int = -1


def each(chosen: np.ndarray, *columns: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Yield the chosen rows of some columns as Python numbers."""
    return zip(*(column[chosen].tolist() for column in columns), strict=True)


def describer(index: Index, ids: EntryIds) -> Callable[[int], str]:
    """Return a function that gives any of these entries as its tag and name, such as `subprogram main`."""
    ids = np.unique(ids)
    names = dict(zip(ids.tolist(), index.names(ids).fillna("").tolist(), strict=True)) if len(ids) else {}
    return lambda entry: f"{tag_name(int(index.tag[entry])).removeprefix('DW_TAG_')} {names[entry]}".rstrip()
