"""Each unit's line table: the names of its files, and its rows."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.binary import Problem
from explorer.core.ragged import spread
from explorer.dwarf.index import arrays
from explorer.dwarf.index.attribute_column import Column, strings_at
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.lines import line_scan
from explorer.dwarf.lines.line_scan import Rows
from explorer.dwarf.spec.forms import STRING

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")
# dwz writes this where a shared table has no one directory.
_DWZ_ROOT = "<dwz>"
_FAULTS = {
    line_scan.BAD_LENGTH: "it does not fit in its section",
    line_scan.BAD_VERSION: "its version is not one of 2 to 5",
    line_scan.BAD_HEADER: "its header is damaged",
    line_scan.BAD_PROGRAM: "its program breaks off inside a sequence",
}


def join_path(*parts: str) -> str:
    """Join paths of the machine that built the file, which may have run Windows."""
    path = ""
    for part in filter(None, parts):
        if not path or part.startswith("/") or _WINDOWS_ROOT.match(part):
            path = part
        else:
            separator = "\\" if "\\" in path and _WINDOWS_ROOT.match(path) else "/"
            path = path.removesuffix(separator) + separator + part
    return path


def _has_implied_table(index: Index) -> np.ndarray:
    """A .dwo opened alone. gcc repeats the unit's file list there, whereas clang's is another list."""
    units = index.units
    implied = (units["unit_type"] == arrays.SPLIT_COMPILE) & (units["skeleton"] == np.arange(len(units)))
    implied &= units["line_end"] > units["line_start"]
    if implied.any():
        producers = pd.Series(index.column(index.unit_roots, "producer").strings())
        implied &= producers.str.startswith("GNU").to_numpy()
    return implied


class LineTables:
    """`of_unit` gives each unit's row in `tables`, or -1. Nothing is read until it is needed."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._names: dict[tuple[int, int], str | None] = {}
        pointers = index.column(index.unit_roots, "stmt_list")
        comp_dirs = index.column(index.unit_roots, "comp_dir")
        # Type units share their compile unit's table, and only the latter names the directory.
        owners = np.flatnonzero(pointers.is_offset | _has_implied_table(index))
        owners = owners[np.argsort(comp_dirs.kind[owners] != STRING, kind="stable")]
        pointers = pointers.take(owners)
        self._sections, ends = index.windows(pointers, "line")
        starts = np.where(pointers.unsigned < 1 << 48, self._sections + pointers.value, ends).clip(max=ends)
        starts, first, numbers = np.unique(starts, return_index=True, return_inverse=True)
        self._sections = self._sections[first]
        self._comp_dirs = np.where(comp_dirs.kind == STRING, comp_dirs.value, -1)[owners[first]]
        self._tables = np.zeros(len(starts), line_scan.TABLE)
        self._tables["unit"], self._tables["start"], self._tables["end"] = owners[first], starts, ends[first]
        for field in ("big_endian", "address_size"):
            self._tables[field] = index.units[field][owners[first]]
        own = np.full(len(index.units), -1)
        own[owners] = numbers
        # A split unit's rows, and the files that its entries name, are its skeleton's.
        skeletons = index.units["skeleton"]
        self.of_unit = np.where(skeletons == np.arange(len(own)), own, own[skeletons])

    @property
    def tables(self) -> np.ndarray:
        return self._headers[0]

    @cached_property
    def _headers(self) -> tuple[np.ndarray, np.ndarray]:
        index, tables = self._index, self._tables.copy()
        arguments = (index.data, index.pool.unknown, index.units, tables)
        paths = np.zeros(line_scan.read_headers(*arguments, np.empty(0, line_scan.PATH)) + 1, line_scan.PATH)
        line_scan.read_headers(*arguments, paths)
        # The row that -1 selects.
        paths[-1]["name"] = paths[-1]["checksum"] = -1
        return tables, paths

    def fault(self, table: int) -> Problem | None:
        """What is wrong with a table, as far as it has been read."""
        record = self.tables[table]
        if record["fault"] == line_scan.SOUND:
            return None
        source = self._index.sources[self._index.units["source"][record["unit"]]]
        where = f".debug_line, table at {record['start'] - self._sections[table]:#x}"
        return source.problem(where, f"the line table cannot be read in full: {_FAULTS[record['fault']]}")

    @property
    def problems(self) -> list[Problem]:
        """Damage in the headers, and in the programs that have been run."""
        return list(filter(None, map(self.fault, np.flatnonzero(self.tables["fault"]).tolist())))

    def program_sizes(self, numbers: np.ndarray) -> np.ndarray:
        tables = self.tables[numbers]
        is_runnable = np.isin(tables["fault"], (line_scan.SOUND, line_scan.BAD_PROGRAM))
        return np.where(is_runnable, tables["end"] - tables["program"], 0)

    def run(self, numbers: ArrayLike) -> Rows:
        """The rows of some tables."""
        numbers = as_ids(numbers)
        sizes = self.program_sizes(numbers)
        rows = Rows.allocate(sizes.sum())
        index = self._index
        count = line_scan.run_programs(index.data, index.pool.unknown, self.tables, numbers[sizes > 0], rows)
        return Rows._make(part[:count] for part in rows)

    def name(self, unit: int, number: int) -> str | None:
        """The full path behind a file number that an entry of `unit` holds."""
        key = int(self.of_unit[unit]), number if number < 1 << 63 else -1
        if key not in self._names:
            (path,) = self.paths(np.array(key[:1]), key[1:])
            self._names[key] = path if isinstance(path, str) else None
        return self._names[key]

    def names(self, column: Column) -> tuple[np.ndarray, list[str]]:
        """For a column of decl_file or call_file: a code for each row, or -1, and the paths by code."""
        if not len(self._index):
            return np.full(len(column.holder), -1), []
        return self.coded_paths(self.of_unit[self._index.unit[column.holder]], column.constant(-1))

    def paths(self, tables: np.ndarray, numbers: ArrayLike) -> pd.api.extensions.ExtensionArray:
        """Full paths by table and file number; missing where there is none."""
        codes, paths = self.coded_paths(tables, numbers)
        return pd.array(paths, dtype="str").take(codes, allow_fill=True)

    @cached_property
    def every_file(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """For each file of each table: the table, its number there and a code; then the paths by code."""
        headers = self.tables
        tables, numbers = spread((headers["version"] < 5).astype(np.int64), headers["file_count"])
        return tables, numbers, *self.coded_paths(tables, numbers)

    def checksums(self, path: str) -> set[bytes]:
        """Return the MD5 digests that the units record for the source file with this full path."""
        positions, codes, paths = self._checksummed
        if path not in paths:
            return set()
        starts, size = positions[codes == paths[path]].tolist(), line_scan.MD5_SIZE
        # An assembler fills in zeros for the files that it was given no checksum for.
        return {self._index.data[start : start + size].tobytes() for start in starts} - {bytes(size)}

    @cached_property
    def _checksummed(self) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
        """The position of each checksum, the code of its file's path, and the codes by path."""
        headers, paths = self._headers
        rows = np.flatnonzero(paths["checksum"] >= 0)
        listing = np.flatnonzero(headers["file_count"] > 0)
        if not len(rows) or not len(listing):
            return rows, rows, {}
        tables = listing[np.searchsorted(headers["first_file"][listing], rows, "right") - 1]
        codes, texts = self.coded_paths(tables, rows - headers["first_file"][tables])
        return paths["checksum"][rows], codes, {text: code for code, text in enumerate(texts)}

    def coded_paths(self, tables: np.ndarray, numbers: ArrayLike) -> tuple[np.ndarray, list[str]]:
        """Return a code for the path of each table's file number, or -1, and the paths by code."""
        headers, paths = self._headers
        if not len(headers):
            return np.full(len(tables), -1), []
        # Before version 5 both lists count from 1, and directory 0 is the unit's.
        origins = (headers["version"] < 5).astype(np.int64)
        rows = as_ids(numbers) - origins[tables]
        exists = (tables >= 0) & (rows >= 0) & (rows < headers["file_count"][tables])
        codes, files = pd.factorize(np.where(exists, headers["first_file"][tables] + rows, -1))
        owners = np.zeros(len(files), np.int64)
        owners[codes] = tables
        own, rows = headers[owners], paths["directory"][files] - origins[owners]
        listed = (rows >= 0) & (rows < own["directory_count"])
        directories = paths["name"][np.where(listed, own["first_directory"] + rows, -1)]
        has_own_root = (own["version"] >= 5) & (own["directory_count"] > 0)
        own_roots = paths["name"][np.where(has_own_root, own["first_directory"], -1)]
        roots = np.where(self._comp_dirs[owners] >= 0, self._comp_dirs[owners], own_roots)
        # Since version 5, directory 0 is the unit's directory itself, so the two are not joined.
        roots[has_own_root & (rows == 0)] = -1
        path_codes, texts = pd.factorize(self._join(roots, directories, paths["name"][files]))
        return path_codes[codes], texts.tolist()

    def _join(self, *parts: np.ndarray) -> pd.api.extensions.ExtensionArray:
        """Most units name the same headers, so each distinct path is put together once."""
        codes, texts = pd.factorize(strings_at(self._index.data, np.concatenate(parts)))
        roots, directories, names = (codes + 1).reshape(3, -1)
        words = ["", *("" if text == _DWZ_ROOT else text for text in texts.tolist())]
        folders, folder_keys = pd.factorize(roots * len(words) + directories)
        rows, keys = pd.factorize(folders * len(words) + names)
        joined = [
            join_path(*(words[word] for word in divmod(key, len(words)))) for key in folder_keys.tolist()
        ]
        pairs = (divmod(key, len(words)) for key in keys.tolist())
        full = [join_path(joined[folder], words[name]) if name else None for folder, name in pairs]
        return pd.array(full, dtype="str").take(rows)
