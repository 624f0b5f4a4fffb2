"""Sizes, offsets and fingerprints of many entries at once."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.core.limits import NESTING
from explorer.core.threads import WORKERS, map_in_threads
from explorer.dwarf.index.arrays import Lookup
from explorer.dwarf.index.index import Index, as_ids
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
        lacking = self._read(ids, np.arange(len(ids)), field, out, definitions)
        if complete and len(lacking) and not is_matched:
            self._read(ids, lacking, field, out, self._definitions)
        return out

    @cached_property
    def _definitions(self) -> Lookup:
        return _match_declarations(self.index)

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
    ) -> np.ndarray:
        """Fill some rows of `out`, and give those that met a declaration."""
        types = Types(
            self.index.tag, self.index.end, self.first_index, self.is_microsoft, definitions, self.byte_bits
        )

        def read(piece: np.ndarray) -> np.ndarray:
            found, done, room = np.empty(len(piece), sr.SHAPE), 0, _FIRST_MEMO
            # A level of nesting is a struct and its member.
            slots, stack = np.empty(sr.SLOT_COUNT, sr.SLOT), np.empty(2 * NESTING.most + 2, sr.SHAPE)
            while done < len(piece):
                scratch = Scratch(slots, stack, np.zeros(room, sr.SHAPE))
                done, room = read_shapes(self.index.tables, types, ids[piece], done, scratch, found), 4 * room
            out[piece] = found if field is None else found[field]
            return piece[found["flags"] & sr.LACKS_DEFINITION != 0]

        step = min(max(len(rows) // (4 * WORKERS), _FEWEST_IN_PIECE), _MOST_IN_PIECE)
        pieces = [rows[start : start + step] for start in range(0, max(len(rows), 1), step)]
        return np.concatenate(map_in_threads(read, pieces, "Reading types"))


def is_definition(index: Index, ids: np.ndarray) -> np.ndarray:
    stands_in = index.column(ids, "signature").present | index.column(ids, "abstract_origin").present
    return ~index.column(ids, "declaration").flag & ~stands_in


def is_local(index: Index, ids: np.ndarray) -> np.ndarray:
    return np.isin(index.tags_of(index.parent[ids]), _FUNCTION_SCOPES)


def _match_declarations(index: Index) -> Lookup:
    """The definition of each declared struct. Where those of one name differ in size, there is none."""
    ids = index.with_tag(*STRUCT_TAGS)
    ids = ids[~is_local(index, ids)]
    names, _ = coded_qualified_names(index, ids)
    ids, names = ids[names >= 0], names[names >= 0]
    defines = is_definition(index, ids)
    sizes = pd.Series(index.column(ids[defines], "byte_size").constant()).groupby(names[defines])
    first = np.full(len(ids), -1)
    first[names[defines][::-1]] = ids[defines][::-1]
    first[sizes.min().index[sizes.min() != sizes.max()]] = -1
    matched = ~defines & (first[names] >= 0)
    return Lookup(ids[matched], first[names[matched]])
