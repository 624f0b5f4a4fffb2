"""What takes the space, in the file and in its entries."""

from collections.abc import Sequence
from posixpath import normpath

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.tables import section_table
from explorer.core.errors import one_of
from explorer.core.ragged import first_rows
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.attribute_column import chunks
from explorer.dwarf.index.index import Index
from explorer.dwarf.index.tables import unit_frame
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.dwarf.types.catalogue import Catalogue, Copies, known
from explorer.dwarf.types.copies import base_names
from explorer.dwarf.types.resolve import keywords
from explorer.dwarf.types.shapes import is_definition

GROUPINGS = ("section", "unit", "tag", "file", "type")

_HEADERS, _NULLS, _NO_FILE = "(unit headers)", "(null entries)", "(no file)"
_NAMESPACE = tag_code("namespace")
_UNNAMED = r"\(anonymous \w+\)$"
_FILES_AT_ONCE = 1 << 21


def size_frame(
    catalogue: Catalogue, by: str, opened: Sequence[Binary], companions: Sequence[Binary]
) -> pd.DataFrame:
    one_of("by", by, GROUPINGS)
    if by == "section":
        frame = _by_section(opened, companions)
    else:
        frame = {"unit": _by_unit, "tag": _by_tag, "file": _by_file, "type": _by_type}[by](catalogue)
    total = (
        frame["byte_size"].to_numpy(float).sum() if by == "section" else _unit_bytes(catalogue.index).sum()
    )
    frame.insert(
        frame.columns.get_loc("byte_size") + 1, "share", frame["byte_size"].to_numpy(float) / max(total, 1)
    )
    order = "repeated_bytes" if by == "type" else "byte_size"
    return frame.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def _by_section(opened: Sequence[Binary], companions: Sequence[Binary]) -> pd.DataFrame:
    """A debug file repeats the headers of the program's sections, which count once."""
    table = section_table([*opened, *companions])
    own = sum(bool(section.type) for binary in opened for section in binary.sections)
    table = table[(table.index < own) | ~table["flags"].str.contains("A")]
    groups = table.rename(columns={"name": "section"}).groupby("section", sort=False)
    sums = groups.agg(
        byte_size=("byte_size", "sum"), stored_size=("stored_size", "sum"), sections=("byte_size", "count")
    )
    return sums.reset_index()


def _unit_bytes(index: Index) -> np.ndarray:
    return index.units["end"] - index.units["start"]


def _by_unit(catalogue: Catalogue) -> pd.DataFrame:
    index, tables = catalogue.index, catalogue.files
    units = unit_frame(index).rename(columns={"entry_count": "entries"}).reset_index()
    # A line table that several units share counts for the one that owns it.
    units["line_bytes"] = 0
    units.loc[tables.tables["unit"], "line_bytes"] = (tables.tables["end"] - tables.tables["start"]).clip(0)
    return units[["unit", "name", "byte_size", "entries", "line_bytes", "kind", "source", "entry"]]


def _extents(index: Index, ids: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The bytes from each entry up to the entry `ends`, less the null entries that close its ancestors."""
    units = index.unit[ids]
    is_last = ends == (index.units["first_entry"] + index.units["entry_count"])[units]
    ends = ends - is_last
    stops = np.where(is_last, index.units["end"][units], index.position[ends])
    return (stops - index.position[ids] - (index.depth[ids] - index.depth[ends] * ~is_last)).clip(1)


def _own_bytes(index: Index, ids: np.ndarray) -> np.ndarray:
    return (
        _extents(index, ids, ids + 1)
        - index.tables.abbreviations["has_children"][index.tables.abbreviation[ids]]
    )


def _tally(index: Index, groups: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """By group of entries: their bytes, their number, and the id of the largest."""

    def tally(rows: slice) -> np.ndarray:
        ids, largest = np.arange(rows.start, rows.stop), np.full(count, -1)
        sizes = _own_bytes(index, ids)
        np.maximum.at(largest, groups[rows], sizes.clip(max=1 << 30) << 32 | (1 << 32) - 1 - ids)
        sums = np.bincount(groups[rows], sizes, count).astype(np.int64)
        return np.stack([sums, np.bincount(groups[rows], minlength=count), largest])

    found = np.array(map_in_threads(tally, chunks(len(index)), "Measuring entries"))
    largest = found[:, 2].max(axis=0)
    entries = np.where(largest < 0, -1, (1 << 32) - 1 - (largest & (1 << 32) - 1))
    return {"byte_size": found[:, 0].sum(axis=0), "entries": found[:, 1].sum(axis=0), "entry": entries}


def _with_framing(index: Index, key: str, labels: list[str], sums: dict[str, np.ndarray]) -> pd.DataFrame:
    """With the bytes that belong to no entry, so that the rows add up to the units."""
    headers = int(
        (np.minimum(index.units["root_position"], index.units["end"]) - index.units["start"]).clip(0).sum()
    )
    nulls = int(_unit_bytes(index).sum() - headers - sums["byte_size"].sum())
    columns = {
        key: pd.array([*labels, _HEADERS, _NULLS], "str"),
        "byte_size": np.append(sums["byte_size"], [headers, nulls]),
        "entries": np.append(sums["entries"], [0, 0]),
        "entry": known(np.append(sums["entry"], [-1, -1])),
    }
    frame = pd.DataFrame(columns)
    return frame[frame["byte_size"] > 0]


def _by_tag(catalogue: Catalogue) -> pd.DataFrame:
    index = catalogue.index
    tags = np.unique(index.tables.abbreviations["tag"])
    numbers = np.zeros(1 << 16, np.uint16)
    numbers[tags] = np.arange(len(tags))
    sums = _tally(index, numbers[index.tag], len(tags))
    return _with_framing(index, "tag", [tag_name(tag) for tag in tags.tolist()], sums)


def _by_file(catalogue: Catalogue) -> pd.DataFrame:
    """An entry that names no file, nor inherits one, counts for the nearest around it that does."""
    index, paths = catalogue.index, {_NO_FILE: 0}
    groups = np.zeros(len(index), np.int32)
    for start in range(0, len(index), _FILES_AT_ONCE):
        ids = np.arange(start, min(start + _FILES_AT_ONCE, len(index)))
        # Everyone adds to a namespace, wherever it was first opened.
        named = np.where(index.tag[ids] == _NAMESPACE, -1, ids)
        codes, found = catalogue.files.names(index.column(named, "decl_file", inherit=True))
        groups[ids] = np.array([*(paths.setdefault(normpath(path), len(paths)) for path in found), 0])[codes]
    lacking = np.flatnonzero((groups == 0) & (index.depth > 1))
    lacking = lacking[np.argsort(index.depth[lacking], kind="stable")]
    for level in np.split(lacking, np.flatnonzero(np.diff(index.depth[lacking])) + 1):
        groups[level] = groups[index.parent[level]]
    return _with_framing(index, "file", list(paths), _tally(index, groups, len(paths)))


def _apart_by_place(catalogue: Catalogue, copies: Copies) -> Copies:
    """Name the types that have no name, typedef or variable after their file and line."""
    is_unnamed = pd.Series(copies.name).str.contains(_UNNAMED).to_numpy()[copies.group]
    places = catalogue.declared_at(copies.ids[is_unnamed])
    spelled = " at " + pd.Series(base_names(places["file"])) + ":" + pd.Series(places["line"]).astype("str")
    codes = np.zeros(len(copies.ids), np.int64)
    codes[is_unnamed], endings = pd.factorize(spelled.array)
    codes += is_unnamed
    group, keys = pd.factorize(copies.group * (len(endings) + 1) + codes)
    rows = first_rows(group, len(keys))
    names = pd.Series(copies.name.take(copies.group[rows])) + pd.array(["", *endings], "str").take(
        codes[rows]
    )
    return Copies(copies.ids, group, copies.ids[rows], names.array, np.bincount(group, minlength=len(keys)))


def _by_type(catalogue: Catalogue) -> pd.DataFrame:
    """A definition's bytes are those of all the entries in it, but for the types that it holds."""
    index = catalogue.index
    enums = index.with_tag("enumeration_type")
    kinds = [catalogue.structs, catalogue.copies(enums[is_definition(index, enums)])]
    kinds = [_apart_by_place(catalogue, copies) for copies in kinds]
    ids = np.concatenate([copies.ids for copies in kinds])
    sizes = _extents(index, ids, index.end[ids])
    rows = pd.Index(ids).get_indexer(index.parent[ids])
    np.subtract.at(sizes, rows[rows >= 0], sizes[rows >= 0].copy())
    found = []
    for copies, own in zip(kinds, np.split(sizes, [len(kinds[0].ids)]), strict=True):
        totals, largest = np.zeros((2, len(copies.first)), np.int64)
        np.add.at(totals, copies.group, own)
        np.maximum.at(largest, copies.group, own)
        columns = {
            "type": copies.name,
            "kind": pd.array(keywords(index, copies.first), "str"),
            "byte_size": totals,
            "copies": copies.counts,
            "repeated_bytes": totals - largest,
            "entry": known(copies.first),
        }
        found.append(pd.DataFrame(columns))
    return pd.concat(found).astype({"kind": "category"})
