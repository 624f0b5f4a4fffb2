"""Finds an entry again in another build, where ids and offsets have shifted."""

from typing import NamedTuple

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.type_names import TypeNames


class TrailStep(NamedTuple):
    """An entry as its parent would tell it from the other children."""

    tag: int
    name: str | None
    type: str
    rank: int
    """How many children with the same tag and name come before it."""


Trail = tuple[TrailStep, ...]


def trail_to(index: Index, types: TypeNames, entry: int) -> Trail:
    """Return the steps from the root of the entry's unit down to the entry."""
    steps = []
    for one in [*index.ancestors(entry), entry]:
        tag, name = int(index.tag[one]), index.name(one)
        rank = np.count_nonzero(_namesakes(index, int(index.parent[one]), tag, name) < one)
        steps.append(TrailStep(tag, name, _type_of(types, one), int(rank)))
    return tuple(steps)


def follow_trail(index: Index, types: TypeNames, trail: Trail) -> list[int]:
    """Return the id for each step, as far as the steps can be followed."""
    found = [-1]
    for step in trail:
        namesakes = _namesakes(index, found[-1], step.tag, step.name).tolist()
        likeliest = [*namesakes[step.rank : step.rank + 1], *namesakes]
        # Only its type tells an overload or an unnamed entry from the rest; any other may have been retyped.
        retyped = likeliest[0] if likeliest and step.name is not None else None
        entry = next((one for one in likeliest if _type_of(types, one) == step.type), retyped)
        if entry is None:
            break
        found.append(entry)
    return found[1:]


def _namesakes(index: Index, parent: int, tag: int, name: str | None) -> np.ndarray:
    children = index.roots if parent < 0 else index.children(parent)
    children = children[index.tag[children] == tag]
    names = index.names(children)
    return children[np.asarray(names.isna() if name is None else names == name, bool)]


def _type_of(types: TypeNames, entry: int) -> str:
    try:
        return types.summary(entry)
    except ExplorerError:
        return ""
