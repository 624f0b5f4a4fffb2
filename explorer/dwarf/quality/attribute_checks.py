"""Finds attributes that lead nowhere or to the wrong thing: references, file indices and lists."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from explorer.core.threads import map_in_threads
from explorer.dwarf.attributes import list_scan
from explorer.dwarf.attributes.lists import read_lists
from explorer.dwarf.index.attribute_column import Column, chunks
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines import line_scan
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.quality.bodies import survey, tag_set
from explorer.dwarf.quality.faults import Fault, describer, each
from explorer.dwarf.quality.location_scan import CUT_SHORT, UNDEFINED_OPERATION
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code, tag_name

Check = Callable[[str, Column], Iterator[Fault]]

_FIRST_OF_VENDORS = 0x4080
_IS_TYPE = tag_set("template_alias", "template_type_parameter", "namelist")
_IS_TYPE[[code for code in range(0x100) if tag_name(code).endswith(("_type", "_typedef"))]] = True
_IS_TYPE[tag_code("thrown_type")] = False
# What the entry that an attribute refers to must be, and how a message calls that.
_TARGETS = {
    "type": (_IS_TYPE, "a type"),
    "containing_type": (_IS_TYPE, "a type"),
    "signature": (_IS_TYPE, "a type"),
    "object_pointer": (tag_set("formal_parameter"), "a parameter"),
    "discr": (tag_set("member"), "a member"),
    # An indirect call may name the variable that holds its target.
    "call_origin": (tag_set("subprogram", "entry_point", "variable", "formal_parameter"), "a function"),
}
# An origin or a specification has the tag of the entry that names it, or one of the same family.
_FAMILIES = (
    ("subprogram", "inlined_subroutine", "entry_point", "GNU_call_site", "call_site"),
    ("variable", "member", "formal_parameter", "constant", "GNU_call_site_parameter", "call_site_parameter"),
    ("structure_type", "class_type"),
)
_FAMILY = np.arange(1 << 16)
for _tags in _FAMILIES:
    _FAMILY[tag_set(*_tags)] = tag_code(_tags[0])


class AttributeChecks:
    """Each check takes an attribute's name, and its column for entries that all have it."""

    def __init__(self, index: Index, files: LineTables) -> None:
        self._index, self._files = index, files

    def faults(self) -> Iterator[Fault]:
        """Run every check over the whole file."""
        index = self._index
        checks: dict[str, Check] = {
            **dict.fromkeys((*_TARGETS, "abstract_origin", "specification", "import"), self._references),
            **dict.fromkeys(("decl_file", "call_file"), self._file_indices),
            **dict.fromkeys(("location", "frame_base", "ranges"), self._lists),
            "sibling": self._siblings,
            "high_pc": self._bounds,
        }
        carriers = {name: self._abbreviations_with(name) for name in checks}

        def check_some(rows: slice) -> list[Fault]:
            used, found = index.tables.abbreviation[rows].astype(np.intp), list[Fault]()
            for name, check in checks.items():
                if len(ids := rows.start + np.flatnonzero(carriers[name][used])):
                    found += check(name, index.column(ids, name))
            return found

        return chain(*map_in_threads(check_some, chunks(len(index)), "Checking attributes"))

    def _abbreviations_with(self, attribute: str) -> np.ndarray:
        tables = self._index.tables
        specs = np.flatnonzero(tables.specs["name"] == attribute_code(attribute))
        first, end = (
            np.searchsorted(specs, tables.abbreviations[edge]) for edge in ("first_spec", "end_spec")
        )
        return first < end

    def _dangling(self, name: str, column: Column) -> Iterator[Fault]:
        # A reference into another file, or one that awaits a relocation, is unknown but not wrong.
        is_lost = (column.kind == forms.UNKNOWN) & (forms.MEANING[column.form] == forms.UNIT_REFERENCE)
        if not len(self._index.pool.unknown.keys):
            is_lost |= (column.kind == forms.UNKNOWN) & (
                forms.MEANING[column.form] == forms.SECTION_REFERENCE
            )
        for entry, offset in each(is_lost, column.holder, column.raw):
            yield Fault("reference", entry, f"DW_AT_{name} holds {offset:#x}, where no entry starts")

    def _references(self, name: str, column: Column) -> Iterator[Fault]:
        yield from self._dangling(name, column)
        if name == "import":
            return
        ids, targets = column.holder, column.reference
        own, theirs = self._index.tag[ids], self._index.tags_of(targets)
        if name in _TARGETS:
            fits, wanted = _TARGETS[name][0][theirs], _TARGETS[name][1]
        else:
            fits, wanted = _FAMILY[own] == _FAMILY[theirs], "an entry of its own kind"
        # A class that brings its own vtable is its own containing type.
        is_circular = (targets == ids) & (name != "containing_type")
        is_wrong = (targets >= 0) & (theirs < _FIRST_OF_VENDORS) & (~fits | is_circular)
        describe = describer(self._index, targets[is_wrong])
        for entry, target in each(is_wrong, ids, targets):
            what = "the entry itself" if target == entry else f"{describe(target)}, which is not {wanted}"
            yield Fault("reference", entry, f"DW_AT_{name} refers to {what}", target)

    def _siblings(self, name: str, column: Column) -> Iterator[Fault]:
        # The last child's sibling may be the null entry that ends the list, which has no id.
        index, ids, targets = self._index, column.holder, column.reference
        is_last = index.end[ids] == index.end[np.where(index.parent[ids] >= 0, index.parent[ids], ids)]
        yield from self._dangling(name, column.take(np.flatnonzero(~is_last)))
        for entry, target in each((targets >= 0) & (targets != index.end[ids]), ids, targets):
            yield Fault("reference", entry, "DW_AT_sibling does not refer to the next sibling", target)

    def _file_indices(self, name: str, column: Column) -> Iterator[Fault]:
        index, numbers = self._index, column.constant(0)
        units = index.unit[column.holder]
        tables = self._files.of_unit[units]
        # A split unit's files are listed with its skeleton, which may not be at hand.
        is_unlisted = (tables < 0) & (numbers != 0) & (index.units["is_split"][units] == 0)
        for entry, number in each(is_unlisted, column.holder, numbers):
            yield Fault("file index", entry, f"DW_AT_{name} is {number}, but the unit has no line table")
        rows, headers = np.flatnonzero(tables >= 0), self._files.tables
        last, is_read = last_files(headers)[tables[rows]], has_file_list(headers)[tables[rows]]
        is_beyond = is_read & (numbers[rows] != 0) & ((numbers[rows] > last) | (numbers[rows] < 0))
        for entry, number, most in each(is_beyond, column.holder[rows], numbers[rows], last):
            message = f"DW_AT_{name} is {number}, but the line table's last file is {most}"
            yield Fault("file index", entry, message)

    def _bounds(self, _: str, high: Column) -> Iterator[Fault]:
        low = self._index.column(high.holder, "low_pc")
        is_reversed = np.where(high.kind == forms.ADDRESS, high.unsigned < low.unsigned, False)
        # Linkers mark discarded code with the last address or the one before.
        is_reversed &= (low.kind == forms.ADDRESS) & (low.value & 0xFFFFFFFE != 0xFFFFFFFE)
        for entry, start, end in each(is_reversed, high.holder, low.unsigned, high.unsigned):
            yield Fault("reversed range", entry, f"DW_AT_high_pc is {end:#x}, below DW_AT_low_pc, {start:#x}")

    def _lists(self, name: str, column: Column) -> Iterator[Fault]:
        index = self._index
        if name == "ranges":
            # Before version 5, a split unit's range lists are with its skeleton, which may not be at hand.
            units = index.unit[column.holder]
            is_alone = (index.units["is_split"][units] != 0) & (index.units["skeleton"][units] == units)
            column = column.take(np.flatnonzero(~is_alone | (index.units["version"][units] >= 5)))
        ids, rows = column.holder, read_lists(index, column, locations=name != "ranges")
        holders, lows, highs = ids[rows["list"]], rows["low"].view(np.uint64), rows["high"].view(np.uint64)
        is_damaged, is_bounded = (rows["state"] == state for state in (list_scan.DAMAGED, list_scan.BOUNDED))
        for entry, offset in each(is_damaged, holders, column.unsigned[rows["list"]]):
            message = f"the list of DW_AT_{name} at {offset:#x} runs past its section or has an undefined row"
            yield Fault("list", entry, message)
        if not len(index.pool.unknown.keys):
            is_indexed = np.isin(forms.MEANING[column.form], (forms.RANGES_INDEX, forms.LOCATIONS_INDEX))
            for entry, number in each(is_indexed & (column.kind == forms.UNKNOWN), ids, column.raw):
                yield Fault("list", entry, f"DW_AT_{name} is list {number}, which the unit does not have")
        for entry, low, high in each(is_bounded & (lows > highs), holders, lows, highs):
            yield Fault(
                "reversed range", entry, f"a row of DW_AT_{name} runs from {low:#x} back to {high:#x}"
            )
        if name != "ranges":
            whole = ids, column.value, column.raw
            listed = holders, rows["expression"], rows["length"]
            parts = (np.append(a[column.is_block], b[is_bounded]) for a, b in zip(whole, listed, strict=True))
            yield from self._expressions(name, *parts)

    def _expressions(self, name: str, ids: np.ndarray, *places: np.ndarray) -> Iterator[Fault]:
        found = survey(self._index, ids, *places)
        for bit, words in (
            (CUT_SHORT, "ends inside an operation"),
            (UNDEFINED_OPERATION, "has an operation that DWARF does not define"),
        ):
            for entry in np.unique(ids[found & bit != 0]).tolist():
                yield Fault("expression", entry, f"an expression of DW_AT_{name} {words}")


def last_files(tables: np.ndarray) -> np.ndarray:
    """Return the highest file index of each line table. Since version 5, files count from 0."""
    return tables["file_count"] - (tables["version"] >= 5)


def has_file_list(tables: np.ndarray) -> np.ndarray:
    """Tell which line tables have a header that could be read."""
    return np.isin(tables["fault"], (line_scan.SOUND, line_scan.BAD_PROGRAM))
