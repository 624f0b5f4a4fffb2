"""The tables of `DebugInfo.footprint`: the pieces of the loaded sections, named and added up."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.binary import demangle
from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError, one_of
from explorer.core.ragged import first_rows
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.footprint.claims import Variables
from explorer.dwarf.footprint.folders import level, tidy_path
from explorer.dwarf.footprint.pieces import IS_DATA, KINDS, PADDING, Pieces
from explorer.dwarf.footprint.regions import CODE, DATA
from explorer.dwarf.footprint.templates import template_name
from explorer.dwarf.globals.variables import Statics
from explorer.dwarf.lines.line_tables import join_path
from explorer.dwarf.names.qualified import enclosing, qualified_names
from explorer.dwarf.names.typed import without_suffixes
from explorer.dwarf.types.catalogue import Catalogue, Strings, known
from explorer.dwarf.types.shape_records import FUNCTION_TAGS

GROUPINGS = ("section", "symbol", "file", "function", "template", "folder")
SIZES = ["byte_size", "stored_size", "ram_size"]

_NO_FILE = "(no source file)"
_MANGLED = ("_Z", "_R")
_CLONE = r"\.(cold|part|isra|constprop|lto_priv|localalias|llvm)\b.*"


def check_grouping(by: str, within: str) -> None:
    """Refuse an unknown grouping, or a folder that the grouping has no use for."""
    if one_of("by", by, GROUPINGS) != "folder" and within:
        raise ExplorerError(f"within names a folder or file, so it needs by='folder', not {by!r}")


class Footprint:
    """Each table is worked out on its first use."""

    def __init__(self, code: AddressMap, catalogue: Catalogue, statics: Statics) -> None:
        self._catalogue = catalogue
        self._pieces = Pieces(code, Variables.of(catalogue, statics))
        self._regions = self._pieces.regions
        self._is_archive = len(code.names.opened) > 1

    def frame(self, by: str, within: str) -> pd.DataFrame:
        """Return the table of `DebugInfo.footprint`."""
        frame = level(self.rows(by), within, SIZES) if by == "folder" else self.rows(by)
        return frame.sort_values(["byte_size", "name"], ascending=[False, True], ignore_index=True)

    def rows(self, by: str) -> pd.DataFrame:
        """Return the rows of a grouping in no order. Those of "folder" are each function of each file."""
        frame: pd.DataFrame = getattr(self, f"_by_{by}")
        if not self._regions.knows_stored:
            frame = frame.assign(stored_size=pd.Series(dtype="Int64"))
        first = ["name", *["kind"] * ("kind" in frame), *SIZES]
        return frame[[*first, *frame.columns.difference(first, sort=False)]]

    @cached_property
    def _by_section(self) -> pd.DataFrame:
        whole, regions = self._pieces.whole, self._regions
        frame = self._summed(whole, whole["region"].to_numpy())
        frame = frame[SIZES].assign(name=regions.name, **self._addresses(frame))
        keys = ["name"] if self._is_archive else ["name", "address", "load_address"]
        return frame.groupby(keys, sort=False, dropna=False, as_index=False)[SIZES].sum()

    @cached_property
    def _by_symbol(self) -> pd.DataFrame:
        whole = self._pieces.whole
        entries = np.maximum(whole["function"], whole["variable"]).to_numpy()
        symbols = whole["symbol"].to_numpy()
        keys = self._owner_keys(whole, np.where(symbols >= 0, -1, entries))
        frame = self._summed(whole.assign(entry=entries), keys)
        found = self._pieces.symbols.names(frame["symbol"].to_numpy()).reset_index(drop=True)
        described = self._described(
            frame.assign(entry=frame["entry"].mask(frame["symbol"] >= 0, -1), symbol=-1)
        )
        is_gap = frame["kind"] >= PADDING
        columns = {
            "name": _each_distinct(demangle, found["symbol"]).fillna(described["name"]),
            "kind": described["kind"],
            "section": self._regions.name.take(frame["region"]),
            **{name: pd.Series(column).mask(is_gap) for name, column in self._addresses(frame).items()},
            **found,
            "entry": known(frame["entry"].to_numpy()),
        }
        if self._is_archive:
            columns["source"] = pd.Series(self._regions.source.take(frame["region"])).mask(is_gap)
        return frame[SIZES].assign(**columns)

    @cached_property
    def _by_file(self) -> pd.DataFrame:
        pieces = self._pieces.cut(self._pieces.file_edges)
        codes, files = self._files(pieces)
        frame = self._summed(pieces[["start", "region"]].assign(file=codes), codes)
        return frame[SIZES].assign(name=files.take(frame["file"]))

    @cached_property
    def _by_function(self) -> pd.DataFrame:
        pieces = self._pieces.cut(self._pieces.call_edges)
        entries, is_inlined = self._pieces.origins(pieces)
        keys = self._owner_keys(pieces, entries) * 2 + is_inlined
        frame = self._summed(pieces.assign(entry=entries, is_inlined=is_inlined), keys)
        frame = frame[SIZES].assign(
            inlined_size=frame["byte_size"] * frame["is_inlined"], **self._described(frame)
        )
        return _merged(frame, ["name", "kind", "file", "line"], inlined_size="sum", entry="first")

    @cached_property
    def _by_template(self) -> pd.DataFrame:
        frame = self._by_symbol.sort_values("byte_size", ascending=False, kind="stable")
        instances = frame["symbol"].fillna(frame["name"]).str.replace(_CLONE, "", regex=True)
        shared = _each_distinct(template_name, instances.where(frame["kind"].isin(KINDS[:PADDING])))
        shared.index = frame.index
        # What is no template keeps a row of its own, even if it has a namesake.
        own = np.where(shared.isna(), frame.index, -1)
        frame = frame.assign(name=shared.fillna(frame["name"]), instances=instances, own=own)
        return _merged(frame, ["name", "kind", "own"], instances="nunique", entry="first").drop(columns="own")

    @cached_property
    def _by_folder(self) -> pd.DataFrame:
        pieces = self._pieces.cut(self._pieces.file_edges, self._pieces.call_edges)
        (entries, _), (codes, files) = self._pieces.origins(pieces), self._files(pieces)
        keys = self._owner_keys(pieces, entries) * len(files) + codes
        frame = self._summed(pieces.assign(entry=entries, file=codes), keys)
        leaves = frame[SIZES].assign(**self._described(frame)).assign(file=files.take(frame["file"]))
        return _merged(leaves, ["name", "kind", "file"], entry="first")

    def _summed(self, pieces: pd.DataFrame, keys: np.ndarray) -> pd.DataFrame:
        """Return the first of the pieces with each key, with the sizes of them all."""
        codes, distinct = pd.factorize(keys)
        frame = pieces.take(first_rows(codes, len(distinct))).reset_index(drop=True)
        for name, sizes in self._pieces.sizes(pieces).items():
            sums = np.zeros(len(distinct), np.int64)
            np.add.at(sums, codes, sizes.to_numpy())
            frame[name] = sums
        return frame

    def _owner_keys(self, pieces: pd.DataFrame, entries: np.ndarray) -> np.ndarray:
        """Number the pieces by entry, or else by symbol, or else by their kind and their section's name."""
        symbols = pieces["symbol"].to_numpy()
        return np.select(
            [entries >= 0, symbols >= 0], [3 * entries, 3 * symbols + 1], 3 * self._gaps(pieces) + 2
        )

    def _gaps(self, pieces: pd.DataFrame) -> np.ndarray:
        """Return the row of `_gap_names` that each piece would go by if nothing claimed it."""
        return self._sections[0][pieces["region"]] * len(KINDS) + pieces["kind"].to_numpy()

    @cached_property
    def _sections(self) -> tuple[np.ndarray, Strings]:
        return pd.factorize(self._regions.name)

    @cached_property
    def _gap_names(self) -> Strings:
        names = [f"({kind} in {section})" for section in self._sections[1] for kind in KINDS]
        return pd.array(names, "str")

    def _described(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Name some pieces after their `entry`, or else their symbol, or else their section."""
        index, entries = self._catalogue.index, frame["entry"].to_numpy()
        codes, ids = pd.factorize(entries)
        linked = pd.Series(index.column(ids, "linkage_name", inherit=True).strings())
        linked = linked.where(linked.str.startswith(_MANGLED))
        names = _each_distinct(demangle, linked).fillna(pd.Series(qualified_names(index, ids)))
        places = pd.DataFrame(self._catalogue.declared_at(ids))
        found = places.assign(name=names, file=_each_distinct(tidy_path, places["file"]))
        found = found.take(codes).reset_index(drop=True)
        symbols = self._pieces.symbols.names(np.where(found["name"].isna(), frame["symbol"], -1))["symbol"]
        # The parts and clones that a compiler makes of a function, such as f.cold, count for the function.
        symbols = _each_distinct(without_suffixes, symbols)
        # A string literal has an entry but no name, and so goes by its section, like a gap.
        gaps = pd.Series(self._gap_names.take(self._gaps(frame)))
        return found.assign(
            name=found["name"].fillna(_each_distinct(demangle, symbols)).fillna(gaps),
            kind=pd.array(KINDS, "str").take(frame["kind"]),
            entry=known(entries),
        )

    def _files(self, pieces: pd.DataFrame) -> tuple[np.ndarray, Strings]:
        """Return the distinct names of the view by file, and before them each piece's row."""
        codes, paths = self._pieces.line_files(pieces)
        rest = pieces[codes < 0]
        rows, ids = pd.factorize(np.maximum(rest["function"], rest["variable"]).to_numpy())
        names = pd.Series(self._declaring_files(ids).take(rows))
        if self._is_archive:
            unnamed = pd.Series(self._regions.source.take(rest["region"])).str.replace(r".*/", "", regex=True)
        else:
            unnamed = _NO_FILE
        gaps = pd.Series(self._gap_names.take(self._gaps(rest)))
        names = names.fillna(gaps.mask(rest["kind"].to_numpy() <= IS_DATA, unnamed))
        codes[codes < 0] = len(paths) + np.arange(len(rest))
        merged, files = pd.factorize(_each_distinct(tidy_path, pd.concat([pd.Series(paths), names])).array)
        return merged[codes], files

    def _declaring_files(self, ids: np.ndarray) -> Strings:
        """What the compiler made up, such as `__func__`, has the file of its function or else of its unit."""
        catalogue, index = self._catalogue, self._catalogue.index
        files = pd.Series(catalogue.declared_at(ids)["file"])
        rows = np.flatnonzero(files.isna() & (ids >= 0))
        outer = pd.Series(catalogue.declared_at(enclosing(index, ids[rows], FUNCTION_TAGS))["file"], rows)
        roots = index.unit_roots[index.unit[ids[rows]]]
        parts = (index.column(roots, name).strings().fillna("") for name in ("comp_dir", "name"))
        units = pd.Series([join_path(*pair) or None for pair in zip(*parts, strict=True)], rows, "str")
        return files.fillna(outer).fillna(units).array

    def _addresses(self, frame: pd.DataFrame) -> dict[str, pd.arrays.IntegerArray]:
        """Return where some pieces start in memory, and where their bytes are stored in firmware."""
        regions, starts, homes = self._regions, frame["start"].to_numpy(), frame["region"].to_numpy()
        is_placed = np.array([not region.binary.is_object for region in regions.all], bool)
        is_placed &= regions.spaces & (CODE | DATA) != 0
        return {
            "address": nullable(regions.addresses(starts, homes), ~is_placed[homes]),
            "load_address": regions.load_address[homes] + (starts - regions.start[homes]).astype(np.uint64),
        }


def _merged(frame: pd.DataFrame, keys: list[str], **others: str) -> pd.DataFrame:
    """Add up the rows that agree in `keys`, such as the copies of an inline function in many units."""
    groups = frame.groupby(keys, sort=False, dropna=False, as_index=False)
    return groups.agg(dict.fromkeys(SIZES, "sum") | others)


def _each_distinct(change: Callable[[str], str | None], texts: pd.Series) -> pd.Series:
    """Apply a function to some texts, once for each that is distinct. What is missing stays so."""
    codes, distinct = pd.factorize(texts)
    return pd.Series(pd.array(list(map(change, distinct.tolist())), "str").take(codes, allow_fill=True))
