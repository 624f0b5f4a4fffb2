"""Global and static variables as fields with addresses, and the field at an address."""

from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from explorer.binary.symbols import STT_OBJECT
from explorer.core import limits
from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.ragged import group_starts, rows_of_groups, spread
from explorer.dwarf.addresses.lookup import section_columns
from explorer.dwarf.addresses.symbols import AddressNames, read_bias
from explorer.dwarf.globals.field_at import covering, fields_at
from explorer.dwarf.globals.flatten import Flat, flatten
from explorer.dwarf.globals.paths import places_named
from explorer.dwarf.globals.variables import STATIC, STORAGES, Statics, read_statics, symbol_size
from explorer.dwarf.index.attribute_column import as_strings
from explorer.dwarf.names.qualified import enclosing
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import type_names
from explorer.dwarf.types.catalogue import Catalogue, Strings, known
from explorer.dwarf.types.deep_types import DEEP, Tables, held_entries
from explorer.dwarf.types.layout_rows import UNPLACED_ELEMENTS
from explorer.dwarf.types.places import Places, objects

MAX_ELEMENTS = 64

_KINDS = ("field", "padding", "symbol")


def with_runtime_addresses(frame: pd.DataFrame, bias: int | str) -> pd.DataFrame:
    """Add where each row was in a program that ran `bias` bytes above its addresses in the file."""
    if shift := read_bias(bias):
        place = frame.columns.get_loc("address") + 1
        frame.insert(place, "runtime_address", frame["address"] + np.uint64(shift))
    return frame


class Globals:
    """A program's variables with a fixed place, on which `DebugInfo.globals` and `globals_at` rest."""

    def __init__(self, catalogue: Catalogue, names: AddressNames) -> None:
        self._catalogue = catalogue
        self._names = names
        self._byte = catalogue.shapes.byte_bits

    @cached_property
    def _statics(self) -> Statics:
        return read_statics(self._catalogue, self._names.binaries)

    @property
    def placed(self) -> Statics:
        """The variables that have a fixed place, without their fields."""
        return self._statics

    @cached_property
    def _variables(self) -> Places:
        statics = self._statics
        variables = objects(self._catalogue, statics.entry, statics.type, statics.name.fillna("(unnamed)"))
        # The symbol has the size where gcc never completes `int table[];`, or no unit defines a class.
        rows, segments = variables.rows, statics.segments
        is_open = (rows["role"] == sr.ARRAY) & (rows["bit_size"] == 0) | (rows["flags"] & sr.DECLARED != 0)
        is_whole = (segments["storage"] == STATIC) & (segments["end"] == sr.MOST_BITS)
        for variable, address, *_ in segments[is_open[segments["variable"]] & is_whole].tolist():
            name = self._catalogue.index.name(statics.entry[variable]) or ""
            size = max(
                (symbol_size(binary, address, name) or 0 for binary in self._names.binaries), default=0
            )
            if 0 < self._byte * size < sr.MOST_BITS:
                rows["bit_size"][variable] = self._byte * size
        return variables

    @cached_property
    def _origins(self) -> dict[str, Strings]:
        """What tells namesakes apart. A variable that the compiler made has the file of its function."""
        catalogue, index, ids = self._catalogue, self._catalogue.index, self._statics.entry
        own, outer = (
            pd.Series(catalogue.declared_at(entries)["file"])
            for entries in (ids, enclosing(index, ids, sr.FUNCTION_TAGS))
        )
        units = index.names(index.unit_roots[index.unit[ids]])
        return {
            "file": pd.Categorical(own.fillna(outer)),
            "unit_name": pd.Categorical(pd.array(units, "str")),
        }

    def __len__(self) -> int:
        return len(self._statics.entry)

    def frame(
        self, path: str | None, max_elements: int, depth: int | None, variable: int | None
    ) -> pd.DataFrame:
        """Return the variables and their fields. The arguments are those of `DebugInfo.globals`."""
        max_elements = whole_number(max_elements, "max_elements")
        levels = limits.NESTING.most + 1 if depth is None else whole_number(depth, "depth")
        # Literals, which some compilers describe as variables, have no name.
        is_wanted = ~self._statics.name.isna()
        if variable is not None:
            is_wanted &= self._statics.entry == whole_number(variable, "variable")
            if not is_wanted.any():
                raise ExplorerError(f"entry {variable} is not the variable_entry of any global")
        roots = self._variables.take(np.flatnonzero(is_wanted))
        if path is not None:
            roots = places_named(self._catalogue, self._names.binaries, self._statics, roots, path)
        whole = path is not None and len(roots.paths.unique()) == 1
        shapes, texts, levels_with_arrays = self._catalogue.shapes, Tables(self._are_text), count(1)

        def opens(places: Places, level: int) -> np.ndarray | bool:
            arrays = np.where(places.rows["role"] == sr.ARRAY, places.rows["type"], -1)
            if level >= levels or (whole and level == 0) or (arrays < 0).all():
                return level < levels
            if next(levels_with_arrays) == DEEP:
                held = held_entries(shapes, places.rows["type"])
                held = held[sr.ROLES[shapes.index.tag[held]] < sr.FIELD]
                texts.read_ahead(np.append(held[shapes.of(held, "role") == sr.ARRAY], -1))
            are_text, groups = texts.of(arrays)
            return ~are_text[groups]

        flat = flatten(self._catalogue, roots, max_elements, opens, whole)
        rows = flat.places.rows
        segments = self._segments_of(rows)
        addresses = segments["address"] + ((rows["bit_offset"] - segments["start"]) // self._byte).view(
            np.uint64
        )
        is_lost = (segments["variable"] < 0) | (rows["bit_offset"] < 0)
        is_static = (segments["storage"] == STATIC) & ~is_lost
        columns = self._describe(flat.places)
        columns = {"name": columns.pop("name"), "address": nullable(addresses, ~is_static)} | columns
        columns |= {"depth": flat.depth, "is_leaf": flat.is_leaf, "hidden_elements": flat.hidden}
        columns["storage"] = categorical(
            np.where(is_lost, len(STORAGES), segments["storage"]), [*STORAGES, "no one place"]
        )
        if (~is_static & ~is_lost).any():
            columns["storage_offset"] = nullable(addresses.copy(), is_static | is_lost)
        files = [binary for binary in self._names.binaries if binary.sections_are_in_memory]
        sections = section_columns(files, addresses, linked=True)
        for column in sections.values():
            column[~is_static] = None
        return pd.DataFrame(columns | sections | {"note": self._notes(flat)}, copy=False)

    def _notes(self, flat: Flat) -> pd.Categorical:
        """Say why a row has no size or no elements, or why its type is in doubt."""
        rows, byte = flat.places.rows, self._byte
        is_unplaced = (rows["role"] == sr.ARRAY) & flat.is_leaf & (rows["bit_size"] > 0)
        is_disputed = self._statics.is_disputed[rows["root"]] & (flat.depth == 0)
        reasons = {
            "another unit defines it with another type, and the file does not say which won": is_disputed,
            "its size is not known": rows["bit_size"] < 0,
            UNPLACED_ELEMENTS: is_unplaced,
            f"addresses and sizes count units of {byte} bits": (flat.depth == 0) & (byte != 8),
        }
        codes = np.select(list(reasons.values()), list(np.arange(len(reasons), dtype=np.int8)), np.int8(-1))
        return categorical(codes, list(reasons))

    def _are_text(self, types: np.ndarray) -> np.ndarray:
        """A string constant reads better as one row."""
        names = pd.Series(type_names(self._catalogue.index, self._catalogue.types, types))
        return names.str.startswith("const char[").to_numpy()

    def entries_at(self, path: str) -> np.ndarray:
        """Return the ids of the variables or members that a path such as `config.ports[2].id` ends in."""
        places = places_named(self._catalogue, self._names.binaries, self._statics, self._variables, path)
        return np.unique(places.rows["entry"]).astype(np.int64)

    def _segments_of(self, rows: np.ndarray) -> np.ndarray:
        """The segment that holds all of each place; where none does, `variable` is -1."""
        segments = self._statics.segments
        counts = np.bincount(segments["variable"], minlength=len(self))
        found = segments.take(group_starts(counts)[rows["root"]])
        split = np.flatnonzero(counts[rows["root"]] > 1)
        which, candidates = rows_of_groups(counts, rows["root"][split], limits.FIELDS)
        is_reached = segments["start"][candidates] <= rows["bit_offset"][split[which]]
        found[split[which[is_reached]]] = segments[candidates[is_reached]]
        ends = rows["bit_offset"] + rows["bit_size"].clip(0)
        found["variable"][(rows["bit_offset"] < found["start"]) | (ends > found["end"])] = -1
        return found

    def _describe(self, places: Places) -> dict[str, Any]:
        catalogue, statics, rows = self._catalogue, self._statics, places.rows
        first_bit, sizes = rows["bit_offset"].clip(0) % self._byte, rows["bit_size"]
        is_bytes = (rows["flags"] & sr.BIT_FIELD == 0) & (first_bit == 0) & (sizes.clip(0) % self._byte == 0)
        return {
            "name": as_strings([places.paths]),
            "byte_size": nullable(-(-(first_bit + sizes) // self._byte), sizes < 0),
            "type": type_names(catalogue.index, catalogue.types, rows["type"]),
            "bit_offset": nullable(first_bit, is_bytes),
            "bit_size": nullable(sizes.copy(), is_bytes | (sizes < 0)),
            "variable": statics.name.take(rows["root"]),
            "function": statics.function.take(rows["root"]),
            "entry": known(rows["entry"]),
            "variable_entry": known(statics.entry[rows["root"]]),
            "type_entry": known(rows["type"]),
            **{name: column.take(rows["root"]) for name, column in self._origins.items()},
        }

    def at(self, addresses: np.ndarray, every: bool) -> pd.DataFrame:
        """Return the innermost field at each address, or with `every` all the fields that overlap there."""
        distinct, which = np.unique(addresses, return_inverse=True)
        segments = self._statics.segments
        segments = segments[segments["storage"] == STATIC]
        ends = np.minimum(segments["end"], self._variables.rows["bit_size"][segments["variable"]])
        lengths = (-((segments["start"] - ends) // self._byte)).clip(0).astype(np.uint64)
        asked, rows = covering(distinct, segments["address"], segments["address"] + lengths)
        bits = (
            self._byte * (distinct[asked] - segments["address"][rows]).astype(np.int64)
            + segments["start"][rows]
        )
        hits, places, is_gap = fields_at(
            self._catalogue, self._variables.take(segments["variable"][rows]), bits
        )
        asked, bits = asked[hits], bits[hits]
        # Bytes that one member of a union leaves free are not padding if another uses them.
        is_used = np.bincount(asked[~is_gap], minlength=len(distinct)) > 0
        kept = np.flatnonzero(~is_gap | ~is_used[asked])
        counts = np.bincount(asked[kept], minlength=len(distinct))
        shown = counts[which].clip(1) if every else np.ones(len(which), np.int64)
        given, rows = spread(group_starts(counts)[which], shown, limits.FIELDS)
        rows = np.where(counts[which[given]] > 0, np.append(kept, -1)[rows], -1)

        offsets = known(bits // self._byte - places.rows["bit_offset"] // self._byte)
        found = self._describe(places) | {"offset": offsets, "kind": pd.array(is_gap.astype(np.int8), "Int8")}
        columns = {name: column.take(rows, allow_fill=True) for name, column in found.items()}
        kinds = columns.pop("kind").to_numpy(np.int8, na_value=-1)
        self._add_symbols(columns, kinds, distinct, which[given], counts == 0)
        leading = {"address": addresses[given], **{name: columns.pop(name) for name in ("name", "offset")}}
        trailing = {"kind": categorical(kinds, _KINDS), "matches": counts[which[given]], "asked": given}
        return pd.DataFrame(leading | columns | trailing, copy=False)

    def _add_symbols(
        self,
        columns: dict[str, Any],
        kinds: np.ndarray,
        addresses: np.ndarray,
        which: np.ndarray,
        lacking: np.ndarray,
    ) -> None:
        """Data that the debug information does not describe may still have a symbol."""
        names, starts = self._names.symbols_around(addresses[lacking], STT_OBJECT)
        is_named = ~names.isna()
        if not self._names.binaries[0].states_symbol_sizes:
            # Such a symbol reaches to the next, over any literals. Its variable shows where it really ends.
            segments = self._statics.segments
            is_sized = self._variables.rows["bit_size"][segments["variable"]] > 0
            is_named &= ~np.isin(starts, segments["address"][is_sized & (segments["storage"] == STATIC)])
        numbers = np.full(len(addresses), -1)
        numbers[lacking] = np.where(is_named, np.arange(len(names)), -1)
        if len(rows := np.flatnonzero(numbers[which] >= 0)):
            symbols = names.take(numbers[which], allow_fill=True)
            for name in ("name", "variable"):
                columns[name] = pd.Series(columns[name]).fillna(pd.Series(symbols)).array
            columns["offset"][rows] = (addresses[lacking] - starts).astype(np.int64)[numbers[which[rows]]]
            kinds[rows] = _KINDS.index("symbol")
