"""From a path as users type it to the variables or fields that it names."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.core.errors import ExplorerError
from explorer.dwarf.globals.flatten import follow_path
from explorer.dwarf.globals.variables import STATIC, Statics
from explorer.dwarf.names.mangled import symbol_addresses
from explorer.dwarf.names.search import find_typed
from explorer.dwarf.names.typed import as_shown, outside_brackets
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.places import Places, concatenate

_TUPLE_FIELD = re.compile(r"\.(?=\d+\b)")
_MOST_CUTS = 16


def places_named(
    catalogue: Catalogue, binaries: list[Binary], statics: Statics, roots: Places, path: str
) -> Places:
    """Return the parts of `roots` that a path names. Its variable may be named as for `find`."""
    if not isinstance(path, str):
        raise ExplorerError(f"a path is text such as 'config.ports[2]', not {path!r:.80}")
    path = as_shown(path).removeprefix("&").lstrip()
    # Names may hold dots and brackets themselves, so any of those may be where the fields begin.
    cuts = [token.start() for token in outside_brackets(path) if token[0] in ".["][:_MOST_CUTS]
    heads = [path, *(path[:cut] for cut in reversed(cuts))]
    names = pd.Series(statics.name.take(roots.rows["root"]))
    for head, is_meant in _readings(catalogue, binaries, statics, heads):
        if len(rows := np.flatnonzero(is_meant[roots.rows["root"]])):
            is_rust = catalogue.shapes.is_rust[catalogue.index.unit[roots.rows["entry"][rows[0]]]]
            rest = _TUPLE_FIELD.sub(".__", path[len(head) :]) if is_rust else path[len(head) :]
            return _followed(catalogue, roots.take(rows), names[rows].fillna("(unnamed)"), rest)
    raise ExplorerError(f"no variable with a fixed address is named {heads[-1][:200]!r}")


def _readings(
    catalogue: Catalogue, binaries: list[Binary], statics: Statics, heads: list[str]
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each start of a path with the variables that it may mean, from the surest reading on."""
    segments = statics.segments[statics.segments["storage"] == STATIC]

    def at_symbol(name: str) -> np.ndarray:
        is_there = np.isin(segments["address"], symbol_addresses(binaries, name))
        return np.isin(np.arange(len(statics.entry)), segments["variable"][is_there])

    for head in heads:
        yield head, np.asarray(statics.name == head)
        # A symbol such as `calls.0` is not the field 0 of `calls`.
        if "." in head:
            yield head, at_symbol(head)
    for head in heads:
        yield head, np.isin(statics.entry, find_typed(catalogue.index, head, [tag_code("variable")]))
        yield head, at_symbol(head)


def _followed(catalogue: Catalogue, roots: Places, names: pd.Series, rest: str) -> Places:
    """Of several variables that fit a short name, only some may have the fields."""
    if not rest:
        return roots
    found, errors = [], []
    for name in names.unique():
        try:
            found.append(follow_path(catalogue, roots.take(np.flatnonzero(names == name)), name + rest))
        except ExplorerError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return concatenate(found)
