"""The table of a program's macros, each once however many units include it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.binary import Problem
from explorer.core import limits
from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError
from explorer.dwarf.index.attribute_column import strings_at
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.macros import macro_scan
from explorer.dwarf.macros.macro_scan import IMPORT, IMPORT_SHARED, LIST, RECORD
from explorer.dwarf.names.search import matcher

_ATTRIBUTES = {"macros": "macro", "GNU_macros": "macro", "macro_info": "macinfo"}
_FAULTS = {
    macro_scan.BAD_VERSION: "it is outside its section, or its version is not 4 or 5",
    macro_scan.CUT_OFF: "it is cut off",
    macro_scan.UNKNOWN_CODE: "it has a record of an unknown kind",
    macro_scan.TOO_DEEP: "its includes nest too deeply",
    macro_scan.LOST_TEXT: "it names strings that are not in the file",
}
# gcc's lists import others, and dwz moves parts of both into further ones.
_MOST_IMPORT_LEVELS = 8
_PARTS = r"(?s)^(?P<name>[^ (]*)(?P<parameters>\([^)]*\))? ?(?P<definition>.*)"


def read_records(index: Index, lists: np.ndarray, earlier_count: int = 0) -> np.ndarray:
    """Return the records of some lists. The limit counts them together with those read earlier."""
    arguments = index.data, index.units, lists, np.empty(macro_scan.MOST_INCLUDES, np.int64)
    count = macro_scan.read_lists(*arguments, np.empty(0, RECORD))
    limits.MACROS.check(earlier_count + count)
    records = np.empty(count, RECORD)
    macro_scan.read_lists(*arguments, records)
    return records


class Macros:
    """Nothing is read until it is needed. `problems` has the damage that reading came upon."""

    def __init__(self, index: Index, files: LineTables) -> None:
        self._index, self._files = index, files
        self.problems: list[Problem] = []

    def frame(self, name: str | None, regex: bool) -> pd.DataFrame:
        """Return the table of `DebugInfo.macros`."""
        if not isinstance(name, str | None):
            raise ExplorerError(f"a macro's name must be text, not {type(name).__name__}")
        table = self._table
        if name is None:
            return table.copy(deep=False)
        names = table["name"]
        return table[matcher(name)(pa.array(names, pa.large_string())) if regex else names == name.strip()]

    @cached_property
    def _table(self) -> pd.DataFrame:
        index, problems = self._index, dict[Problem, None]()
        levels = [(np.empty(0, RECORD), np.empty(0, np.int64)), *self._levels(problems)]
        records, units = map(np.concatenate, zip(*levels, strict=True))
        has_place = records["line"] > 0
        file_codes, paths = self._paths(units, np.where(has_place, records["file"], -1))
        places, positions = pd.factorize(records["value"])
        text_codes, texts = pd.factorize(strings_at(index.data, positions))
        keys = {
            "text": text_codes[places],
            "kind": records["kind"],
            "file": file_codes,
            "line": records["line"],
        }
        rows = np.flatnonzero(~pd.DataFrame(keys).duplicated().to_numpy())
        rows = rows[np.argsort(units[rows], kind="stable")]
        parts = pd.Series(texts, dtype="str").str.extract(_PARTS).take(keys["text"][rows])
        is_define = records["kind"][rows] == macro_scan.DEFINE
        sections, offsets = self._sections(records["position"][rows])
        self.problems = list(problems)
        return pd.DataFrame(
            {
                "name": parts["name"].array,
                "parameters": parts["parameters"].replace("", None).array,
                "definition": parts["definition"].where(is_define).array,
                "kind": categorical(records["kind"][rows], ["define", "undef"]),
                "file": paths.take(file_codes[rows], allow_fill=True),
                "line": nullable(records["line"][rows], ~has_place[rows]),
                "entry": index.unit_roots[units[rows]],
                "section": sections,
                "offset": offsets,
            }
        )

    def _levels(self, problems: dict[Problem, None]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the macros of the units' own lists, then of those that they import, each with its unit."""
        index, lists, total = self._index, self._own_lists(problems), 0
        for _ in range(_MOST_IMPORT_LEVELS):
            if not len(lists):
                return
            records = read_records(index, lists, total)
            total += len(records)
            for own in lists[lists["fault"] != macro_scan.SOUND]:
                message = (
                    f"a list of macros of unit {own['unit']} cannot be read in full: {_FAULTS[own['fault']]}"
                )
                problems[self._problem(own, message)] = None
            is_import = records["kind"] >= IMPORT
            yield records[~is_import], lists["unit"][records["list"][~is_import]]
            lists = self._imported(records[is_import], lists, problems)

    def _own_lists(self, problems: dict[Problem, None]) -> np.ndarray:
        index, parts = self._index, [np.empty(0, LIST)]
        for attribute, kind in _ATTRIBUTES.items():
            column = index.column(index.unit_roots, attribute)
            units = np.flatnonzero(column.is_offset)
            column, lists = column.take(units), np.zeros(len(units), LIST)
            lists["unit"], lists["file"], lists["is_macinfo"] = units, -1, kind == "macinfo"
            starts, ends = self._windows(lists)
            if len(column.end):
                index.pool.redirect(column.end - index.units["offset_size"][units], starts, ends)
            parts.append(_placed(lists, starts, ends, column.value))
        lists = np.concatenate(parts)
        packages = [n for n, source in enumerate(index.sources) if source.binary.section(".debug_cu_index")]
        is_packed = np.isin(index.units["source"][lists["unit"]], packages)
        for own in lists[is_packed][:1]:
            problems[
                self._problem(own, "the macros in a .dwp file are not read; keep the .dwo files instead")
            ] = None
        return lists[~is_packed]

    def _imported(
        self, imports: np.ndarray, holders: np.ndarray, problems: dict[Problem, None]
    ) -> np.ndarray:
        """Return the lists that some records import, once for each file that they are imported into."""
        lists, pool = holders[imports["list"]], self._index.pool
        lists["file"] = imports["file"]
        lists["is_shared"] |= imports["kind"] == IMPORT_SHARED
        starts, ends = self._windows(lists)
        pool.redirect(imports["position"] + 1, starts, ends)
        lists = _placed(lists, starts, ends, imports["value"])
        # In a .dwo file gcc leaves every import at 0, and gives each list a section of its own, in order.
        is_lost = lists["start"] == holders["start"][imports["list"]]
        for unit in np.unique(lists["unit"][is_lost]).tolist():
            rows = np.flatnonzero(is_lost & (lists["unit"] == unit))
            sections = self._index.sources[self._index.units["source"][unit]].sections("macro")[1:]
            if len(sections) == len(rows):
                lists["start"][rows], lists["end"][rows] = np.array([pool.span(s) for s in sections]).T
                is_lost[rows] = False
            else:
                message = f"the macros that unit {unit} imports cannot be found, and are left out"
                problems[self._problem(lists[rows[0]], message)] = None
        lists = lists[~is_lost]
        keys = pd.DataFrame({"start": lists["start"], "file": self._paths(lists["unit"], lists["file"])[0]})
        return lists[~keys.duplicated().to_numpy()]

    def _windows(self, lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the section of each list starts and ends in the pool."""
        index = self._index
        codes, kinds = pd.factorize(
            index.units["source"][lists["unit"]] * 4 + lists["is_shared"] * 2 + lists["is_macinfo"]
        )
        windows = []
        for kind in kinds.tolist():
            source = index.sources[kind // 4]
            windows.append(
                index.pool.window(source.shared if kind & 2 else source, "macinfo" if kind & 1 else "macro")
            )
        starts, ends = np.array(windows, np.int64).reshape(-1, 2)[codes].T
        return starts.copy(), ends.copy()

    def _sections(self, positions: np.ndarray) -> tuple[pd.Categorical, np.ndarray]:
        """Return the section of each record, and its offset there."""
        pool, sources = self._index.pool, self._index.sources
        held = [s for source in sources for s in source.sections("macro", "macinfo") if s.byte_size]
        held.sort(key=pool.span)
        starts = np.array([pool.span(section)[0] for section in held], np.int64)
        rows = starts.searchsorted(positions, "right") - 1
        codes, names = pd.factorize(pd.Series([section.name for section in held], dtype="str"))
        return categorical(codes[rows], names), positions - starts[rows]

    def _paths(
        self, units: np.ndarray, files: np.ndarray
    ) -> tuple[np.ndarray, pd.api.extensions.ExtensionArray]:
        """Return a code for the path of each of some units' file numbers, or -1, and the paths by code."""
        index = self._index
        tables = self._files.of_unit[units]
        if len(split := np.unique(units[index.units["is_split"][units] != 0])):
            # clang numbers the files of a split unit's macros by another table than those of its entries.
            is_gcc = pd.Series(index.column(index.unit_roots[split], "producer").strings()).str.startswith(
                "GNU"
            )
            tables[np.isin(units, split[~is_gcc.to_numpy()])] = -1
        if not len(units):
            return units, pd.array([], "str")
        codes, paths = pd.factorize(self._files.paths(tables, files))
        return codes, paths

    def _problem(self, own: np.void, message: str) -> Problem:
        source = self._index.sources[self._index.units["source"][own["unit"]]]
        return source.problem(source.spelling.format("macinfo" if own["is_macinfo"] else "macro"), message)


def _placed(lists: np.ndarray, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Set where some lists lie, from their sections and their offsets there."""
    lists["start"], lists["end"] = (
        np.where((offsets >= 0) & (offsets < ends - starts), starts + offsets, ends),
        ends,
    )
    return lists
