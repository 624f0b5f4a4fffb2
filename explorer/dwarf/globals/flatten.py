"""Objects flattened to all of their fields, and the part of an object that a path names."""

import re
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from explorer.core import limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.memory import check_room
from explorer.core.ragged import first_rows, spread
from explorer.dwarf.types.bulk_names import mixed
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.descent import Descent, children
from explorer.dwarf.types.elements import Elements
from explorer.dwarf.types.places import Places, concatenate, in_tree_order

_NUMBER = r"-?(?:0x[0-9a-fA-F]{1,16}|[0-9]{1,19})"
_SUBSCRIPT = re.compile(rf"\[\s*(?:({_NUMBER})|({_NUMBER})?\s*:\s*({_NUMBER})?)\s*\]")
_WORTH_COUNTING = 500_000
_LEAST_BYTES_A_ROW = 200


class Flat(NamedTuple):
    """In tree order. `hidden` counts the elements of an array that was too large to list."""

    places: Places
    depth: np.ndarray
    is_leaf: np.ndarray
    hidden: np.ndarray


class _Step:
    """What lies one level under some places. `repeats` counts the elements of the arrays around each."""

    def __init__(
        self,
        descent: Descent,
        level: Places,
        repeats: np.ndarray,
        is_open: np.ndarray | bool,
        max_elements: int | None,
    ) -> None:
        is_open = np.full(len(level.rows), is_open)
        self._fields, self._elements = descent.fields(level), descent.elements(level)
        count = self._elements.count
        self._repeats = np.ones(len(count)) if max_elements is None else repeats * np.maximum(count, 1)
        self._is_open = is_open
        self.is_leaf = (self._fields.counts == 0) & (count == 0)
        self.hidden = count * ~(is_open & (max_elements is None or self._repeats <= max_elements))
        self.element_counts = count - self.hidden
        self.child_counts = self._fields.counts * is_open + self.element_counts

    def children(self, element_counts: np.ndarray) -> tuple[np.ndarray, Places, np.ndarray]:
        """Return the fields and so many first elements of each place, with their parents and repeats."""
        owners, rows = self._fields.of(np.flatnonzero(self._is_open))
        arrays, numbers = spread(0, element_counts)
        above, level = children(self._fields, owners, rows, self._elements, arrays, numbers)
        return above, level, self._repeats[above]


def _check_size(
    step_at: Callable[[Places, np.ndarray, int], _Step], step: _Step, depth: int, count: float
) -> None:
    """Refuse an answer that has `count` rows down to `step` and is too large with all that lies below.

    This is quick at any size, because one place stands for all those of its level that are alike.
    """
    weights: np.ndarray = np.ones(len(step.hidden))
    while more := weights @ step.child_counts:
        limits.FIELDS.check(int(count := count + more))
        limits.NESTING.check(depth := depth + 1, "a variable's type")
        above, level, repeats = step.children(step.element_counts.clip(max=1))
        alike = (level.rows[name] for name in ("type", "bare", "bit_size"))
        groups, _ = pd.factorize(mixed(*alike, repeats.view(np.int64)))
        weights = np.bincount(groups, (weights * step.element_counts.clip(1))[above])
        rows = first_rows(groups, len(weights))
        step = step_at(level.take(rows), repeats[rows], depth)
    check_room(count * _LEAST_BYTES_A_ROW)


def flatten(
    catalogue: Catalogue,
    level: Places,
    max_elements: int,
    opens: Callable[[Places, int], np.ndarray | bool],
    whole_roots: bool = False,
) -> Flat:
    """Arrays are opened as long as they and those around them give at most `max_elements` elements.

    With `whole_roots`, an array at the top is opened whatever its size.
    """
    descent = Descent(catalogue)

    def step_at(level: Places, repeats: np.ndarray, depth: int) -> _Step:
        most = None if whole_roots and depth == 0 else max_elements
        return _Step(descent, level, repeats, opens(level, depth), most)

    levels, parents = [level], [np.zeros(len(level.rows), np.int64)]
    leaves: list[np.ndarray] = []
    hidden: list[np.ndarray] = []
    repeats, count = np.ones(len(level.rows)), len(level.rows)
    is_checked = False
    while True:
        progress.announce(f"Listing fields: {count:,} so far")
        limits.NESTING.check(depth := len(leaves), "a variable's type")
        step = step_at(level, repeats, depth)
        leaves.append(step.is_leaf)
        hidden.append(step.hidden)
        if not (more := step.child_counts.sum(dtype=float)):
            break
        if not is_checked and count + more > _WORTH_COUNTING:
            _check_size(step_at, step, depth, count)
            is_checked = True
        above, level, repeats = step.children(step.element_counts)
        count += len(above)
        levels.append(level)
        parents.append(above)
    order = in_tree_order(parents)
    depths = np.repeat(np.arange(len(levels), dtype=np.int16), list(map(len, parents)))
    return Flat(
        concatenate(levels).take(order),
        depths[order],
        np.concatenate(leaves)[order],
        np.concatenate(hidden)[order],
    )


def follow_path(catalogue: Catalogue, level: Places, path: str) -> Places:
    """The parts of some objects that `path` names. Its subscripts may be slices, or the last ones absent."""
    found, pending = [], [(level, np.zeros(len(level.rows), np.int64), path)]
    deepest, descent = "", Descent(catalogue)
    while pending:
        level, starts, rest = pending.pop()
        # Each place's own step is what its path has after that of the place it was reached from.
        steps = np.array(
            [text[start:] for text, start in zip(level.paths.to_pylist(), starts.tolist(), strict=True)],
            object,
        )
        for step in {
            step for step in steps if re.match(r"$|[.\[]", rest[len(step) :]) and rest.startswith(step)
        }:
            chosen, left = level.take(np.flatnonzero(steps == step)), rest[len(step) :]
            while left.startswith("["):
                chosen, left = _subscripted(descent.elements(chosen), chosen, left)
            deepest = chosen.paths[0].as_py() if len(chosen.rows) else deepest
            if not left:
                found.append(chosen)
                continue
            fields = descent.fields(chosen)
            owners, rows = fields.every()
            pending.append((fields.at(owners, rows), pc.utf8_length(chosen.paths).to_numpy()[owners], left))
    if not found:
        raise ExplorerError(
            f"{deepest} has no field that leads to {path[:200]!r}"
            if deepest
            else f"no global is named {path[:200]!r}"
        )
    return concatenate(found)


def _subscripted(elements: Elements, arrays: Places, text: str) -> tuple[Places, str]:
    """The elements that the subscripts at the start of `text` choose, and the rest of it."""
    chosen, rest = [], text
    for place in np.flatnonzero(elements.count).tolist():
        axes, rest = [], text
        for indices, step in elements.dimensions(place):
            wanted = indices
            if match := _SUBSCRIPT.match(rest):
                only, first, end = (
                    None if number is None else int(number, 16 if "x" in number else 10)
                    for number in match.groups()
                )
                if only is not None and only not in indices:
                    name = arrays.paths[place].as_py()
                    raise ExplorerError(
                        f"{name} has no index {only}: they run from {indices[0]} to {indices[-1]}"
                    )
                first, end = (first, end) if only is None else (only, only + 1)
                start = indices.start if first is None else min(max(first, indices.start), indices.stop)
                wanted, rest = (
                    range(start, indices.stop if end is None else max(min(end, indices.stop), start)),
                    rest[match.end() :],
                )
            axes.append((wanted.start - indices.start, len(wanted), step))
        limits.FIELDS.check(
            reduce(lambda total, axis: total * axis[1], axes, int(elements.count.astype(bool).sum()))
        )
        numbers = reduce(
            np.add.outer, (np.arange(first, first + count) * step for first, count, step in axes)
        )
        chosen.append(np.stack(np.broadcast_arrays(place, numbers.ravel())))
    if rest == text:
        name = arrays.paths[0].as_py() if len(arrays.rows) else "an empty slice"
        if _SUBSCRIPT.match(text):
            raise ExplorerError(f"{name} has no known elements, so it takes no subscript")
        raise ExplorerError(
            f"{text[:40]!r} is no subscript for {name}; an array takes one such as [3] or [10:20]"
        )
    return elements.at(*np.concatenate(chosen, axis=1)), rest
