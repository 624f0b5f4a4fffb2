"""Sizes, offsets and fingerprints of many entries at once."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.core.limits import NESTING
from explorer.core.threads import WORKERS, map_in_threads
from explorer.dwarf.index.arrays import Lookup
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.names.keys import keys_of_column, name_keys
from explorer.dwarf.names.qualified import coded_qualified_names
from explorer.dwarf.spec import array_bounds
from explorer.dwarf.spec.forms import STRING
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.shape_scan import Scratch, Types, read_shapes

STRUCT_TAGS = np.flatnonzero(sr.ROLES == sr.STRUCT).tolist()

_FUNCTION_SCOPES = [*sr.FUNCTION_TAGS, tag_code("lexical_block")]
_NO_DEFINITIONS = Lookup(np.empty(0, np.int64), np.empty(0, np.int64))
_FEWEST_IN_PIECE, _MOST_IN_PIECE = 1 << 8, 1 << 16
_FIRST_MEMO = 1 << 14
_FEW_DECLARATIONS, _MOST_ROUNDS = 1 << 13, 6
_EM_TI_C2000 = 141


class Shapes:
    def __init__(self, index: Index) -> None:
        self.index = index
        machines = {source.binary.machine for source in index.sources}
        self.byte_bits = 16 if _EM_TI_C2000 in machines else 8
        """The bits in the unit that the machine's sizes and addresses count."""

    def of(self, ids: ArrayLike, field: str | None = None, *, complete: bool = True) -> np.ndarray:
        """A `SHAPE` record for each type or member, or one field of each. Anything else stands for its type.

        With `complete`, a struct that its unit only declares is looked for in the others.
        """
        ids = as_ids(ids)
        out = np.empty(len(ids), sr.SHAPE if field is None else sr.SHAPE[field])
        # This is asked only once, since another thread may match the declarations in the meantime.
        is_matched = complete and "_definitions" in vars(self)
        definitions = self._definitions if is_matched else _NO_DEFINITIONS
        lacking, declared = self._read(ids, np.arange(len(ids)), field, out, definitions)
        # A few types need only the declarations that they meet, whose definitions may lead to further ones.
        for rounds_left in range(_MOST_ROUNDS, -1, -1):
            if is_matched or not complete or not len(lacking):
                break
            if declared is None or not rounds_left:
                definitions, is_matched = self._definitions, True
            elif len(declared := np.setdiff1d(declared, definitions.keys)):
                more = _match_declarations(self.index, declared)
                definitions = Lookup.sort(*map(np.append, definitions, more))
            else:
                break
            lacking, declared = self._read(ids, lacking, field, out, definitions)
        return out

    def stood_for(self, structs: np.ndarray) -> np.ndarray:
        """Return the entries that the stand-ins and declarations among some structs lead to, or -1."""
        found = [self.index.column(structs, link).reference for link in ("signature", "abstract_origin")]
        declared = structs[self.index.column(structs, "declaration").flag & (found[0] < 0)]
        if len(declared) and len((definitions := self._definitions).keys):
            found.append(definitions.values.take(definitions.keys.searchsorted(declared), mode="clip"))
        return np.concatenate(found)

    @cached_property
    def _definitions(self) -> Lookup:
        return _match_declarations(self.index, None)

    @cached_property
    def is_rust(self) -> np.ndarray:
        """By unit."""
        return np.array([language == "DW_LANG_Rust" for language in self.index.languages], bool)

    @cached_property
    def is_microsoft(self) -> np.ndarray:
        """By unit, whether C++ follows Microsoft's ABI, as its file's mangled names show."""
        index = self.index
        if not any(source.binary.is_for_windows for source in index.sources):
            return np.zeros(len(index.units), bool)
        ids = index.with_tag("subprogram", "variable")
        names = index.column(ids, "linkage_name")
        rows = np.flatnonzero(names.kind == STRING)
        units = index.unit[ids[rows[index.data[names.value[rows]] == ord("?")]]]
        return np.isin(index.units["source"], index.units["source"][units])

    @cached_property
    def first_index(self) -> np.ndarray:
        """By unit, what the indices of arrays start at."""
        return np.array([array_bounds.first_index(language) for language in self.index.languages], np.int64)

    def _read(
        self, ids: np.ndarray, rows: np.ndarray, field: str | None, out: np.ndarray, definitions: Lookup
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Fill some rows of `out`. Return those that met declarations, and these if they are few."""
        types = Types(
            self.index.tag, self.index.end, self.first_index, self.is_microsoft, definitions, self.byte_bits
        )

        def read(piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            declared = np.zeros(_FEW_DECLARATIONS + 1, np.int64)
            found, done, room = np.empty(len(piece), sr.SHAPE), 0, _FIRST_MEMO
            # A level of nesting is a struct and its member.
            slots, stack = np.empty(sr.SLOT_COUNT, sr.SLOT), np.empty(2 * NESTING.most + 2, sr.SHAPE)
            while done < len(piece):
                scratch = Scratch(slots, stack, np.empty(room, sr.SHAPE), np.zeros(room, np.int64), declared)
                done, room = read_shapes(self.index.tables, types, ids[piece], done, scratch, found), 4 * room
            out[piece] = found if field is None else found[field]
            return piece[found["flags"] & sr.LACKS_DEFINITION != 0], declared[1 : declared[0] + 1]

        step = min(max(len(rows) // (4 * WORKERS), _FEWEST_IN_PIECE), _MOST_IN_PIECE)
        pieces = [rows[start : start + step] for start in range(0, max(len(rows), 1), step)]
        lacking, met = map(np.concatenate, zip(*map_in_threads(read, pieces, "Reading types"), strict=True))
        return lacking, met if len(met) < _FEW_DECLARATIONS else None


def is_definition(index: Index, ids: np.ndarray) -> np.ndarray:
    defines, rows = ~index.column(ids, "declaration").flag, np.flatnonzero(ids >= 0)
    # Few entries have a link of any kind, which their abbreviation tells at once.
    rows = rows[index.tables.abbreviations["link_spec"][index.tables.abbreviation[ids[rows]]] >= 0]
    for link in ("signature", "abstract_origin"):
        defines[rows] &= ~index.column(ids[rows], link).present
    return defines


def is_local(index: Index, ids: np.ndarray) -> np.ndarray:
    return np.isin(index.tags_of(index.parent[ids]), _FUNCTION_SCOPES)


def _match_declarations(index: Index, declared: np.ndarray | None) -> Lookup:
    """Return the definition of each of some declared structs, or of all of them.

    It is -1 where there is none, or where those of one name differ in size.
    """
    if declared is None:
        structs = index.with_tag(*STRUCT_TAGS)
    else:
        keys = keys_of_column(index.column(declared, "name", inherit=True))
        structs = name_keys(index).candidates(keys, STRUCT_TAGS)
    defines = is_definition(index, structs)
    defined = structs[defines & ~is_local(index, structs)]
    declared = structs[~defines] if declared is None else declared
    codes, names = coded_qualified_names(index, np.concatenate([defined, declared]))
    given, wanted = codes[: len(defined)], codes[len(defined) :]
    sizes = pd.Series(index.column(defined, "byte_size").constant()).groupby(given)
    first = np.full(len(names) + 1, -1)
    first[given[::-1]] = defined[::-1]
    first[sizes.min().index[sizes.min() != sizes.max()]] = -1
    return Lookup(declared, np.where((wanted < 0) | is_local(index, declared), -1, first[wanted]))
