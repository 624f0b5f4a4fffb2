"""The index: every entry's place in the tree, and its attributes on demand."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.binary import Binary, Problem
from explorer.core.errors import ExplorerError
from explorer.core.threads import map_in_threads
from explorer.dwarf.index import arrays, build, value_scan
from explorer.dwarf.index.arrays import EntryIds, Lookup, Positions, Tables, Values
from explorer.dwarf.index.attribute_column import CHUNK, Column, Stored, as_strings, chunks, string_at
from explorer.dwarf.index.codes import ids_where, ids_with
from explorer.dwarf.index.entry_scan import AT_NAME, list_children
from explorer.dwarf.index.pool import Pool, Source
from explorer.dwarf.index.unit_bases import settle_units
from explorer.dwarf.index.units import read_units
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import NEVER_INHERITED, attribute_code, enumeration_name
from explorer.dwarf.spec.tags import tag_code

T = TypeVar("T")

_ASSEMBLER = 0x8001


def as_ids(ids: ArrayLike) -> EntryIds:
    """Ids in the one array type that compiled code is built for."""
    array = np.asarray(ids, np.int64).ravel()
    return array if array.flags.writeable else array.copy()


class Index:
    """`tag`, `parent` (-1 for a root), `depth`, `end`, `unit` and `position` are arrays by entry id."""

    def __init__(self, sources: list[Source], begun: build.Scanner | None = None) -> None:
        """`begun` has scanned the first units of the first source already."""
        self.sources = sources
        self.problems: list[Problem] = []
        self.pool = Pool(sources)
        self.data = self.pool.data
        self.units = units = read_units(sources, self.pool, self.problems)
        if not (begun and begun.can_go_on_with(units)):
            begun = build.Scanner(int((units["end"] - units["start"]).sum()))
        entries, blocks, abbreviations, specs = begun.scan(self.data, units)
        self.problems += build.describe_faults(units, sources)
        self.position, _, self.unit, self.parent, self.end, self.tag, self.depth = entries
        # For each unit the id of its root, or -1 if it has no entries.
        self.unit_roots = np.where(units["entry_count"] > 0, units["first_entry"], -1)
        self.roots = self.unit_roots[self.unit_roots >= 0]
        type_units = np.flatnonzero(np.isin(units["unit_type"], (arrays.TYPE, arrays.SPLIT_TYPE)))
        self.tables = Tables(
            *(self.data, units, abbreviations, specs, entries.position, entries.abbreviation, entries.unit),
            blocks=blocks,
            units_by_end=Lookup.sort(units["end"], np.arange(len(units))),
            units_by_signature=Lookup.sort(units["signature"][type_units], type_units),
            unknown=self.pool.unknown,
            redirects=self.pool.redirects,
        )
        is_partial = self.tags_of(self.unit_roots) == tag_code("partial_unit")
        settle_units(units, is_partial, lambda attribute: self.column(self.unit_roots, attribute))

    def __len__(self) -> int:
        return len(self.tag)

    def checked(self, entry: int) -> int:
        """An id that came from a user."""
        if isinstance(entry, bool) or not hasattr(entry, "__index__") or np.ndim(entry):
            raise ExplorerError(f"an entry's id is an integer, such as the index of .entries, not {entry!r}")
        if not 0 <= entry < len(self):
            raise ExplorerError(f"there is no entry {entry}: the file has {len(self):,}, counted from 0")
        return int(entry)

    def checked_unit(self, unit: int) -> int:
        """Return the number of a unit that came from a user."""
        count = len(self.units)
        if isinstance(unit, bool) or not isinstance(unit, int | np.integer) or not 0 <= unit < count:
            raise ExplorerError(
                f"there is no unit {unit!r}: the file has {count:,}, counted from 0 as in .units"
            )
        return int(unit)

    def binary_of(self, unit: int) -> Binary:
        """The file that gives meaning to a unit's addresses."""
        return self.sources[self.units["source"][self.units["skeleton"][unit]]].binary

    @cached_property
    def languages(self) -> list[str]:
        """Each unit's language, such as "DW_LANG_C11", or an empty string."""
        codes = self.column(self.unit_roots, "language").constant(0)
        # dwz leaves the language out of partial units; the units that import them tell it.
        if (silent := (self.units["unit_type"] == arrays.PARTIAL) & (codes == 0)).any():
            stated = set(codes[codes != 0].tolist()) - {_ASSEMBLER}
            imports = self.with_tag("imported_unit")
            targets = self.column(imports, "import").reference
            importers, imported = self.unit[imports[targets >= 0]], self.unit[targets[targets >= 0]]
            while (learning := (codes[imported] == 0) & (codes[importers] != 0)).any():
                codes[imported[learning]] = codes[importers[learning]]
            # Some are used without being imported.
            codes[silent & (codes == 0)] = stated.pop() if len(stated) == 1 else 0
        names = {
            code: enumeration_name(attribute_code("language"), code) for code in set(codes.tolist()) - {0}
        }
        return [names.get(code, "") for code in codes.tolist()]

    def tags_of(self, ids: ArrayLike) -> np.ndarray:
        """Tag codes; 0 for an id of -1."""
        ids = as_ids(ids)
        return np.where(ids >= 0, self.tag[ids], 0) if len(self) else np.zeros(len(ids), np.uint16)

    def with_tag(self, *tags: str | int) -> EntryIds:
        return ids_with(self.tag, list(map(tag_code, tags)))

    def likely_to_have(self, *attributes: str, tag: str | None = None) -> EntryIds:
        """Return the entries, of a tag or of any, that state one of some attributes, and a few more."""
        bits = np.bitwise_or.reduce(1 << (np.array(list(map(attribute_code, attributes))) & 63))
        fits = self.tables.abbreviations["name_bits"] & bits != 0
        if tag is not None:
            fits &= self.tables.abbreviations["tag"] == tag_code(tag)
        return ids_where(self.tables.abbreviation, fits.take)

    def children_of(self, parents: ArrayLike) -> tuple[np.ndarray, EntryIds]:
        """For each child of any of `parents`: its parent's row among them, and its id."""
        parents, nothing = as_ids(parents), np.empty(0, np.int64)
        count = list_children(self.end, parents, nothing, nothing)
        rows, children = np.empty(count, np.int64), np.empty(count, np.int64)
        list_children(self.end, parents, rows, children)
        return rows, children

    def children(self, entry: int) -> EntryIds:
        return self.children_of([entry])[1]

    def has_children(self, ids: ArrayLike) -> np.ndarray:
        return self.end[as_ids(ids)] > as_ids(ids) + 1

    def ancestors(self, entry: int) -> list[int]:
        """From the unit's root down to the entry's parent."""
        found = []
        while (entry := int(self.parent[entry])) >= 0:
            found.append(entry)
        return found[::-1]

    def offsets(self, ids: EntryIds | slice) -> np.ndarray:
        """Offsets in the entries' sections."""
        offsets = self.units["section_start"][self.unit[ids]]
        return np.subtract(self.position[ids], offsets, out=offsets).view(np.uint64)

    def at_offset(self, offset: int) -> list[int]:
        """In each section that is long enough, the entry at `offset` or else the nearest before it."""
        units = self.units
        starts, ends = units["start"] - units["section_start"], units["end"] - units["section_start"]
        holding = units[(starts <= offset) & (offset < ends) & (units["entry_count"] > 0)]
        return [self._nearest(unit, unit["section_start"] + offset) for unit in holding]

    def at_position(self, position: int) -> int | None:
        """The entry that starts exactly at a position in the pool."""
        ends, numbers = self.tables.units_by_end
        for number in numbers[np.searchsorted(ends, position, "right") :][:1]:
            if self.unit_roots[number] >= 0:
                entry = self._nearest(self.units[number], position)
                return entry if self.position[entry] == position else None
        return None

    def _nearest(self, unit: np.void, position: int) -> int:
        positions = self.position[unit["first_entry"] :][: unit["entry_count"]]
        return int(unit["first_entry"] + max(np.searchsorted(positions, position, "right") - 1, 0))

    def column(self, ids: ArrayLike, attribute: str | int, inherit: bool = False) -> Column:
        """An attribute of many entries; an id of -1 has none.

        `inherit` looks on through abstract_origin, specification and signature.
        """
        code = attribute_code(attribute)
        reach = (
            value_scan.ORIGINS_AND_SIGNATURES if inherit and code not in NEVER_INHERITED else value_scan.OWN
        )
        return self._read(as_ids(ids), code, reach)

    def _read(self, ids: EntryIds, code: int, reach: int) -> Column:
        out = Values.allocate(len(ids), with_ends=len(self.pool.redirects.keys) > 0)

        def read(rows: slice) -> None:
            value_scan.read_values(
                self.tables, ids[rows], code, reach, Values._make(part[rows] for part in out)
            )

        if len(ids) <= CHUNK:
            value_scan.read_values(self.tables, ids, code, reach, out)
        else:
            map_in_threads(read, chunks(len(ids)), "Reading attributes")
        return Column(self.data, *out)

    def map_names(
        self, function: Callable[[EntryIds, Column], T], ids: EntryIds | None, attribute: str = "name"
    ) -> list[T]:
        """Call `function` with some ids and their names until all of `ids`, or all entries, are done."""

        def read(rows: slice) -> T:
            some = np.arange(rows.start, rows.stop) if ids is None else as_ids(ids[rows])
            return function(some, self._read(some, attribute_code(attribute), value_scan.ORIGINS))

        return map_in_threads(read, chunks(len(self if ids is None else ids)), "Reading names")

    def names(self, ids: ArrayLike | None = None) -> pd.api.extensions.ExtensionArray:
        """Own names, or those inherited through abstract_origin or specification."""
        chosen = None if ids is None else as_ids(ids)
        return as_strings(self.map_names(lambda _, names: names.arrow_strings(), chosen))

    def name_column(self, ids: ArrayLike) -> Column:
        """Return the same names as `names` does, but as their places in the pool."""
        return self._read(as_ids(ids), AT_NAME, value_scan.ORIGINS)

    def name(self, entry: int) -> str | None:
        return self.name_column(entry).string(0)

    def stored(self, entry: int) -> list[tuple[int, Stored]]:
        """The codes and values of an entry's own attributes, in file order."""
        abbreviation = self.tables.abbreviations[self.tables.abbreviation[entry]]
        codes = self.tables.specs["name"][abbreviation["first_spec"] : abbreviation["end_spec"]].tolist()
        out = Values.allocate(len(codes), with_ends=True)
        value_scan.read_values(
            self.tables, np.full(len(codes), entry), value_scan.EACH_IN_TURN, value_scan.OWN, out
        )
        return list(zip(codes, map(Stored, *(part.tolist() for part in out)), strict=True))

    def string(self, stored: Stored) -> str | None:
        return string_at(self.data, stored.value) if stored.kind == forms.STRING else None

    def windows(self, column: Column, kind: str) -> tuple[Positions, Positions]:
        """The parts of the pool that a column's offsets count in; `kind` is one of `arrays.WINDOWS`."""
        owners = self.unit[column.holder]
        starts, ends = self.units[f"{kind}_start"][owners], self.units[f"{kind}_end"][owners]
        if len(column.end):
            self.pool.redirect(column.end - self.units["offset_size"][owners], starts, ends)
        return starts, ends
