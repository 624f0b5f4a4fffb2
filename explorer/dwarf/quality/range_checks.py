"""Finds code ranges that overlap those of a neighbour, or escape from those of a parent."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from explorer.dwarf.addresses.discarded_code import LiveCode
from explorer.dwarf.attributes.expressions import address_text
from explorer.dwarf.attributes.lists import Ranges, address_ranges
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.quality.bodies import Bodies, map_bodies
from explorer.dwarf.quality.faults import Fault, describer, each
from explorer.dwarf.spec.tags import tag_code


class Spans(NamedTuple):
    """Ranges of entries. Only the ranges of one group are compared with each other."""

    entry: EntryIds
    group: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def only(self, rows: np.ndarray) -> "Spans":
        """Return some of the ranges."""
        return Spans._make(part[rows] for part in self)


def range_faults(index: Index, live: LiveCode) -> Iterator[Fault]:
    """Check the units, functions, blocks and inlined calls whose code the linker kept."""
    functions, units = live.functions, index.unit_roots[live.units.row]
    # Units do overlap one another, since each claims the one copy of an inline function that was kept.
    for spans in (Spans(units, units, live.units.low, live.units.high), _rivals(index, functions)):
        yield from _overlaps(index, _outside_overlays(index, spans))
    homes = index.unit_roots[index.units["skeleton"][index.unit[functions.row]]]
    roots = np.unique(homes)
    rows, lows, highs = address_ranges(index, roots)
    inner = Spans(functions.row, homes, functions.low, functions.high)
    yield from _escapes(index, inner.only(np.isin(homes, roots[rows])), Ranges(roots[rows], lows, highs))
    kept = np.unique(functions.row)
    yield from chain(*map_bodies(index, kept, partial(_scope_faults, index, kept), "Checking ranges"))


def _files_of(index: Index, ids: EntryIds) -> np.ndarray:
    """Return the number of the source whose addresses each entry uses."""
    return index.units["source"][index.units["skeleton"][index.unit[ids]]]


def _rivals(index: Index, functions: Ranges) -> Spans:
    # Hand-written code has several ways into one function, and an assembler describes each as a function.
    is_assembled = np.array(["Assembler" in language for language in index.languages], bool)
    spans = Spans(functions.row, _files_of(index, functions.row), functions.low, functions.high)
    return spans.only(~is_assembled[index.unit[functions.row]])


def _outside_overlays(index: Index, spans: Spans) -> Spans:
    """The sections of an overlay take turns at the same addresses."""
    files, is_overlaid = _files_of(index, spans.entry), np.zeros(len(spans.entry), bool)
    for number in np.unique(files).tolist():
        code = (section for section in index.sources[number].binary.placed if section.is_code)
        reach = 0
        for start, end in sorted((section.address, section.address + section.byte_size) for section in code):
            if start < min(reach, end):
                is_overlaid |= (files == number) & (spans.low < min(reach, end)) & (spans.high > start)
            reach = max(reach, end)
    return spans.only(~is_overlaid)


def _scope_faults(index: Index, kept: EntryIds, bodies: Bodies) -> list[Fault]:
    ids, (rows, lows, highs) = bodies.ids, bodies.ranges
    is_function = bodies.tags == tag_code("subprogram")
    # A nested function has code of its own, which the linker may have discarded.
    inner = np.flatnonzero(~is_function[rows])
    inner = inner[np.isin(ids[bodies.nearest(rows[inner], is_function)], kept)]
    parents = bodies.nearest(rows[inner], bodies.byte_size > 0)
    spans = Spans(ids[rows[inner]], ids[parents], lows[inner], highs[inner])
    return [*_overlaps(index, spans), *_escapes(index, spans, Ranges(ids[rows], lows, highs))]


def _on_one_line(groups: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Renumber starts and ends so that their order within a group holds, and no two groups meet."""
    ranks = np.unique(np.append(lows, highs), return_inverse=True)[1].reshape(2, -1)
    return ranks + (groups.astype(np.int64) << 32)


def _overlaps(index: Index, spans: Spans) -> Iterator[Fault]:
    starts, ends = _on_one_line(spans.group, spans.low, spans.high)
    order = np.lexsort((ends, starts))
    # A linker that folds equal functions, or keeps one copy of an inline one, gives them the same range.
    order = order[(np.diff(starts[order], prepend=-1) != 0) | (np.diff(ends[order], prepend=-1) != 0)]
    spans, starts, ends = spans.only(order), starts[order], ends[order]
    reach = np.maximum.accumulate(ends)
    later = np.flatnonzero(starts[1:] < reach[:-1]) + 1
    first, second = spans.only(np.searchsorted(reach, reach[later - 1])), spans.only(later)
    describe = describer(index, np.append(first.entry, second.entry))
    once = np.unique(first.entry << 32 | second.entry, return_index=True)[1]
    for entry, _, low, high, other, _, other_low, other_high in each(once, *first, *second):
        whose = "its own range" if other == entry else describe(other)
        own, theirs = _text(index, entry, low, high), _text(index, other, other_low, other_high)
        yield Fault("overlapping ranges", entry, f"{own} overlaps {whose} at {theirs}", other)


def _escapes(index: Index, inner: Spans, outer: Ranges) -> Iterator[Fault]:
    """The group of an inner range is the id of the entry, among `outer`, that should hold it."""
    if not (count := len(inner.entry)):
        return
    starts, ends = _on_one_line(*map(np.append, inner[1:], outer))
    order = count + np.argsort(starts[count:], kind="stable")
    firsts, reach = starts[order], np.maximum.accumulate(ends[order])
    # A range may lie across several of its parent's that touch.
    runs = np.flatnonzero(np.append(True, firsts[1:] > reach[:-1]))
    run_ends = np.append(-1, np.maximum.reduceat(reach, runs))
    found = inner.only(ends[:count] > run_ends[np.searchsorted(firsts[runs], starts[:count], "right")])
    describe = describer(index, found.group)
    for entry, parent, low, high in each(np.unique(found.entry, return_index=True)[1], *found):
        message = f"{_text(index, entry, low, high)} is not within the code of {describe(parent)}"
        yield Fault("escaping range", entry, message, parent)


def _text(index: Index, entry: int, low: int, high: int) -> str:
    start = address_text(index.binary_of(index.unit[entry]), low)
    return f"{start} ({high - low:,} bytes)"
