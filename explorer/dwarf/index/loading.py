"""Gathers everything that holds a program's DWARF: archive members, debug files, shared and split files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from explorer.binary import Binary, Problem, Section, is_debug, read_binaries, read_binary
from explorer.binary import companions as search
from explorer.binary.initial_memory import holds_variables
from explorer.core import files, progress
from explorer.core.errors import ExplorerError, LimitError
from explorer.dwarf.index import arrays
from explorer.dwarf.index.build import Scanner
from explorer.dwarf.index.early_scan import scanning_early
from explorer.dwarf.index.index import Index
from explorer.dwarf.index.pool import EARLY_LTO, PLAIN, SPLIT, Source
from explorer.dwarf.spec import forms


@dataclass(frozen=True)
class Companion:
    """A file that was read besides the one that was opened. `role` is "debug", "shared" or "split"."""

    role: str
    binary: Binary


@dataclass
class Loaded:
    index: Index
    binaries: list[Binary]
    companions: list[Companion]
    problems: list[Problem]


def load_all(source: files.Source, debug_dirs: search.DebugDirs, arch: str | None = None) -> Loaded:
    with scanning_early() as begun:
        return _Loader(read_binaries(source, _is_kept, arch), debug_dirs).load(begun)


def _is_kept(section: Section) -> bool:
    """The file may be gone by the time that a variable's value or a stack frame's size is asked for."""
    return is_debug(section) or holds_variables(section) or (section.is_code and section.is_allocated)


def load_binaries(binaries: list[Binary], debug_dirs: search.DebugDirs = None) -> Loaded:
    return _Loader(binaries, debug_dirs).load({})


def _spelling(binary: Binary, spellings: Sequence[str] = (PLAIN, SPLIT, EARLY_LTO)) -> str | None:
    """How the sections that hold a file's entries are named, if it has any."""
    for spelling in spellings:
        named = binary.named(spelling.format("info")) + binary.named(spelling.format("types"))
        if any(section.has_bytes and section.byte_size for section in named):
            return spelling
    return None


def _lost_strings(index: Index) -> list[Problem]:
    """A string section that was removed or cut would otherwise show only as entries without names."""
    kinds = [index.column(index.roots, attribute).kind for attribute in ("name", "producer", "comp_dir")]
    lost = index.roots[(np.array(kinds) == forms.UNKNOWN).any(axis=0)]
    counts = Counter(index.units["source"][index.unit[lost]].tolist())
    message = "{:,} units name strings that are not in the file; those names are shown as missing"
    return [
        index.sources[number].problem(".debug_str", message.format(count)) for number, count in counts.items()
    ]


@dataclass
class _Skeleton:
    """A unit in search of its split half."""

    unit: int
    source: Source
    dwo_id: int
    dwo_name: str
    places: Iterator[Path | Binary]
    rejected: list[str] = field(default_factory=list)


class _Loader:
    def __init__(self, binaries: list[Binary], debug_dirs: search.DebugDirs) -> None:
        self._binaries = binaries
        self._debug_dirs = debug_dirs
        self._companions: list[Companion] = []
        self._problems: list[Problem] = []
        self._opened_as: dict[Binary, Binary] = {}
        self._split: dict[Path | Binary, Source | str] = {}
        self._packages: dict[Binary, list[Path]] = {}
        self._name_counts: Counter[str] = Counter()

    def load(self, begun: dict[Binary, Scanner]) -> Loaded:
        sources = [source for binary in self._binaries for source in self._sources_of(binary)]
        index = self._add_split_units(Index(sources, begun.get(sources[0].binary) if sources else None))
        read = [*self._binaries, *(companion.binary for companion in self._companions)]
        problems = [problem for binary in read for problem in binary.problems]
        problems += [*self._problems, *index.problems]
        if not sources:
            problems = self._explain_absence() + problems
        problems = problems or _lost_strings(index)
        return Loaded(index, self._binaries, self._companions, problems)

    def _source(self, binary: Binary, spelling: str) -> Source:
        """Members of an archive, and split files in different folders, may share a name."""
        self._name_counts[binary.name] += 1
        count = self._name_counts[binary.name]
        return Source(binary, binary.name if count == 1 else f"{binary.name} #{count}", spelling)

    def _sources_of(self, opened: Binary) -> list[Source]:
        binary = opened
        if _spelling(opened) is None and (found := search.find_debug_file(opened, self._debug_dirs)):
            binary = found
            self._companions.append(Companion("debug", found))
        if (spelling := _spelling(binary)) is None:
            return []
        self._opened_as[binary] = opened
        source = self._source(binary, spelling)
        if shared := search.find_shared_file(binary, self._debug_dirs):
            self._companions.append(Companion("shared", shared))
            source.shared = self._source(shared, PLAIN)
            return [source, source.shared]
        return [source]

    def _explain_absence(self) -> list[Problem]:
        first = self._binaries[0]
        name = first.name.partition("(")[0] if len(self._binaries) > 1 else first.name
        if elsewhere := next(filter(None, (binary.dwarf_elsewhere for binary in self._binaries)), None):
            return [Problem(name, ".debug_info", elsewhere)]
        if first.is_object and len(self._binaries) > 1:
            return [Problem(name, ".debug_info", "no member has DWARF; compile them with -g")]
        if first.kind == "core":
            message = "it is a core file, which holds no DWARF; open the program that dumped it"
            return [Problem(first.name, ".debug_info", message)]
        message = "the file has no DWARF: it was stripped, or compiled without -g. Rebuild it with -g"
        if first.arch and not first.is_object:
            message += " and run dsymutil, or put its .dSYM beside it or in one of debug_dirs"
        elif not first.is_object:
            message += ", install its debug package, or name the folder of its debug file in debug_dirs"
        return [Problem(name, ".debug_info", message)]

    def _add_split_units(self, index: Index) -> Index:
        """Try the likeliest file for every skeleton at once; ids show only once the files are indexed."""
        own = index.sources
        used: list[Source] = []
        waiting = self._skeletons(index)
        while waiting:
            listed = progress.track(waiting, "Reading split files", len(waiting))
            trials = [(skeleton, source) for skeleton in listed if (source := self._next_file(skeleton))]
            if not trials:
                break
            index = Index([*own, *dict.fromkeys([*used, *(source for _, source in trials)])])
            split = index.units[index.units["unit_type"] == arrays.SPLIT_COMPILE]
            homes = (index.sources[number] for number in split["source"].tolist())
            present, waiting = set(zip(homes, split["signature"].tolist(), strict=True)), []
            for skeleton, source in trials:
                if (source, skeleton.dwo_id) in present:
                    used.append(source)
                else:
                    skeleton.rejected.append(f"{source.binary.name} is from another build, or damaged")
                    waiting.append(skeleton)
        used = list(dict.fromkeys(used))
        self._companions += [Companion("split", s.binary) for s in used if s.binary not in self._opened_as]
        return index if index.sources == own + used else Index(own + used)

    def _skeletons(self, index: Index) -> list[_Skeleton]:
        units = np.flatnonzero(index.units["unit_type"] == arrays.SKELETON)
        if not len(units):
            return []
        attributes = ("dwo_name", "GNU_dwo_name", "comp_dir")
        new, old, folders = (index.column(index.unit_roots[units], attribute) for attribute in attributes)
        skeletons = []
        for row, unit in enumerate(units.tolist()):
            source, name = (
                index.sources[index.units["source"][unit]],
                new.string(row) or old.string(row) or "",
            )
            places = self._places(source.binary, name, folders.string(row))
            skeletons.append(_Skeleton(unit, source, int(index.units["signature"][unit]), name, places))
        return skeletons

    def _places(self, binary: Binary, dwo_name: str, comp_dir: str | None) -> Iterator[Path | Binary]:
        if _spelling(binary, [SPLIT]):
            yield binary
        holders = list(dict.fromkeys([self._opened_as.get(binary, binary), binary]))
        for holder in holders:
            if holder not in self._packages:
                self._packages[holder] = search.dwp_paths(holder, self._debug_dirs)
            yield from self._packages[holder]
        for holder in holders:
            yield from search.dwo_paths(holder, dwo_name, comp_dir, self._debug_dirs)

    def _next_file(self, skeleton: _Skeleton) -> Source | None:
        for place in skeleton.places:
            if place not in self._split:
                self._split[place] = self._open_split(place)
            if isinstance(found := self._split[place], Source):
                return found
            skeleton.rejected.append(found)
        reasons = "; ".join(dict.fromkeys(skeleton.rejected)) or "it was not found"
        message = (
            f"the entries of unit {skeleton.unit} are in the split file {skeleton.dwo_name}, but {reasons}. "
            "Put it, or the .dwp, beside the program or in one of debug_dirs"
        )
        self._problems.append(skeleton.source.problem(skeleton.dwo_name, message))
        return None

    def _open_split(self, place: Path | Binary) -> Source | str:
        """The file's split sections, or why there are none."""
        try:
            binary = place if isinstance(place, Binary) else read_binary(place)
        except LimitError:
            raise
        except ExplorerError as error:
            return f"{files.source_name(str(place))} cannot be read: {error}"
        return (
            self._source(binary, SPLIT) if _spelling(binary, [SPLIT]) else f"{binary.name} has no split DWARF"
        )
