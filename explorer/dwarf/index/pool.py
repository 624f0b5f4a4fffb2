"""The files and archive members that hold entries, and the pool of their bytes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from explorer.binary import Binary, Problem, Section
from explorer.dwarf.index.arrays import Lookup

# How a file spells its sections' names.
PLAIN, SPLIT, EARLY_LTO = ".debug_{}", ".debug_{}.dwo", ".gnu.debuglto_.debug_{}"

_POOLED = (
    *("info", "types", "abbrev", "line", "str", "line_str", "str_offsets"),
    *("addr", "ranges", "rnglists", "loc", "loclists", "macro", "macinfo"),
)
_NOTHING = np.empty(0, np.uint8)


@dataclass(eq=False)
class Source:
    """One set of debug sections. `shared` is the dwz file that they lean on."""

    binary: Binary
    name: str
    spelling: str = PLAIN
    shared: "Source | None" = None

    def sections(self, *kinds: str) -> list[Section]:
        """The readable sections of some kinds, such as "info"."""
        named = (section for kind in kinds for section in self.binary.named(self.spelling.format(kind)))
        return [section for section in named if section.data is not None]

    def data(self, kind: str) -> np.ndarray:
        found = self.sections(kind)
        return bytes_of(found[0]) if found else _NOTHING

    def problem(self, where: str, message: str) -> Problem:
        return Problem(self.name, where, message)


def bytes_of(section: Section) -> np.ndarray:
    assert section.data is not None
    return section.data


class Pool:
    """The debug sections of all sources as one array, so that compiled code needs no other."""

    def __init__(self, sources: list[Source]) -> None:
        sections = [section for source in sources for section in source.sections(*_POOLED)]
        self.data = _join_arenas(list(dict.fromkeys(source.binary for source in sources)))
        self._starts = {section: start_in(self.data, bytes_of(section)) for section in sections}
        self._ends = dict(self.span(section) for section in sections if len(bytes_of(section)))
        touched = np.concatenate([np.empty((0, 2), np.int64), *map(self._unknown_spans, sections)])
        self.unknown = Lookup.sort(touched[:, 1], touched[:, 0])
        moved = [s.relocated + self.span(s)[0] for s in sections if s.relocated is not None]
        fields = np.concatenate([np.empty(0, np.int64), *moved])
        self.relocated = Lookup.sort(fields + 1, fields)
        pairs = [pair for source in sources for pair in self._redirects(source)]
        self.redirects = Lookup.sort(*np.array(pairs, np.int64).reshape(-1, 2).T)

    def span(self, section: Section) -> tuple[int, int]:
        start = self._starts[section]
        return start, start + len(bytes_of(section))

    def window(self, source: Source | None, kind: str) -> tuple[int, int]:
        """Where a source's section of some kind lies. One of strings is cut after its last whole string."""
        if source is None or not (found := source.sections(kind)):
            return 0, 0
        start, end = self.span(found[0])
        if kind in ("str", "line_str") and start < end and self.data[end - 1]:
            end = start + self.data[start:end].tobytes().rfind(0) + 1
        return start, end

    def redirect(self, fields: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        """Correct the windows of the offsets at `fields` that count in another section of the same name."""
        keys, targets = self.redirects
        if len(keys):
            rows = np.searchsorted(keys, fields).clip(max=len(keys) - 1)
            moved = keys[rows] == fields
            starts[moved] = targets[rows[moved]]
            ends[moved] = [self._ends.get(start, start) for start in starts[moved].tolist()]

    def is_unknown(self, start: int, end: int) -> bool:
        ends, starts = self.unknown
        return bool(len(ends) and (starts[np.searchsorted(ends, start + 1) :][:1] < end).any())

    def _unknown_spans(self, section: Section) -> np.ndarray:
        return section.unknown + self.span(section)[0]

    def _redirects(self, source: Source) -> Iterable[tuple[int, int]]:
        for section in source.sections("info", "types", "loc", "loclists", "macro"):
            if section.targets is not None:
                for offset, number in zip(*(part.tolist() for part in section.targets), strict=True):
                    target = self._starts.get(source.binary.sections[number])
                    if target is not None:
                        yield self.span(section)[0] + offset, target


def _join_arenas(binaries: list[Binary]) -> np.ndarray:
    """One array with the bytes of all of `binaries`, which then share it and let go of their own."""
    if len(binaries) == 1:
        return binaries[0].arena
    whole, start = np.empty(sum(len(binary.arena) for binary in binaries), np.uint8), 0
    for binary in binaries:
        arena = whole[start : start + len(binary.arena)]
        arena[:] = binary.arena
        for section in binary.sections:
            if section.data is not None:
                section.data = arena[start_in(binary.arena, section.data) :][: len(section.data)]
        binary.arena, start = arena, start + len(arena)
    return whole


def start_in(whole: np.ndarray, part: np.ndarray) -> int:
    """Return the row of `whole` at which a view of it starts."""
    return part.ctypes.data - whole.ctypes.data if len(part) else 0
