"""A program's structs, classes and unions: their names, and which are copies of one another."""

from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from explorer.core.columns import nullable
from explorer.core.limits import NESTING
from explorer.core.ragged import first_rows
from explorer.core.threads import run_in_threads
from explorer.dwarf.index.attribute_column import as_strings
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.names.qualified import (
    KEYWORDS,
    coded_qualified_names,
    enclosing,
    qualified_names,
    scope_prefixes,
)
from explorer.dwarf.names.type_names import TypeNames
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed, type_names, types_of
from explorer.dwarf.types.shapes import STRUCT_TAGS, Shapes, is_definition

Strings: TypeAlias = pd.api.extensions.ExtensionArray

TYPEDEF = tag_code("typedef")
_ENUM = tag_code("enumeration_type")
# By tag code.
_IS_QUALIFIER = sr.ROLES == sr.ALIAS
_IS_QUALIFIER[TYPEDEF] = False
_STANDS_FOR_ITS_TYPE = (sr.ROLES == sr.ALIAS) | (sr.ROLES == sr.OTHER)
_STANDS_FOR_ITS_TYPE[sr.FUNCTION_TAGS] = False


class Copies(NamedTuple):
    """Types grouped with their copies.

    Each of `ids` belongs to a group. For each group there is its first id, its name and its number of copies.
    """

    ids: np.ndarray
    group: np.ndarray
    first: np.ndarray
    name: Strings
    counts: np.ndarray


def known(values: np.ndarray) -> pd.arrays.IntegerArray:
    """A column in which what is negative is missing."""
    return nullable(values.astype(np.int64), values < 0)


def whole_bytes(bits: np.ndarray, byte_bits: int = 8) -> pd.arrays.IntegerArray:
    """Return sizes rounded up to bytes of `byte_bits`; those that are negative are missing."""
    return known(np.where(bits < 0, sr.UNKNOWN, -(-bits // byte_bits)))


class Catalogue:
    """The types of a program, with their names, their shapes and their copies in other units."""

    def __init__(self, index: Index, types: TypeNames, files: LineTables) -> None:
        self.index = index
        self.types = types
        self.files = files
        self.shapes = Shapes(index)

    def type_names(self, ids: np.ndarray) -> Strings:
        """Return the name of each entry's type."""
        return type_names(self.index, self.types, types_of(self.index, ids))

    def declared_at(self, ids: np.ndarray, prefix: str = "decl") -> dict[str, Strings]:
        """Return the columns file and line, which say where each of some entries is declared."""
        codes, paths = self.files.names(self.index.column(ids, f"{prefix}_file", inherit=True))
        lines = self.index.column(ids, f"{prefix}_line", inherit=True).constant()
        return {"file": pd.array(paths, "str").take(codes, allow_fill=True), "line": known(lines)}

    def is_variant(self, ids: np.ndarray) -> np.ndarray:
        """Tell which structs are variants of a Rust enum, which Rust describes as structs inside it."""
        if not self.shapes.is_rust.any():
            return np.zeros(len(ids), bool)
        is_nested = sr.ROLES[self.index.tags_of(self.index.parent[ids])] == sr.STRUCT
        return is_nested & self.shapes.is_rust[self.index.unit[ids]]

    def is_struct_typed(self, entry: int) -> bool:
        """Return whether an entry is a struct or has one as its type. This compiles nothing."""
        index = self.index
        bare = look_through(index, np.array([entry]), lambda ids: _STANDS_FOR_ITS_TYPE[index.tag[ids]])
        return bool(sr.ROLES[index.tags_of(bare)[0]] == sr.STRUCT)

    def finite_shape(self, entry: int, name: str) -> np.void:
        """Return the shape of a type, or refuse one that holds itself or nests past the limit."""
        shape: np.void = self.shapes.of([entry])[0]
        if shape["flags"] & sr.ENDLESS:
            raise NESTING.error(f"{name}, entry {entry}, holds itself or is that deep")
        return shape

    def struct_around(self, member: int) -> int | None:
        """Return the struct around an entry, or None if that struct is only a declaration."""
        found = enclosing(self.index, np.array([member]), STRUCT_TAGS)
        return int(found[0]) if found[0] >= 0 and is_definition(self.index, found)[0] else None

    def first_copy(self, struct: int) -> int | None:
        """Return the id that stands for a definition and all of its copies in `structs`."""
        copies = self.structs
        return next(iter(copies.first[copies.group[copies.ids == struct]].tolist()), None)

    @cached_property
    def structs(self) -> Copies:
        """Every definition of a struct in the program, grouped with its copies."""
        ids = self.index.with_tag(*STRUCT_TAGS)
        return self.copies(ids[is_definition(self.index, ids) & ~self.is_variant(ids)])

    def copies(self, ids: np.ndarray) -> Copies:
        """Group some types by qualified name and layout."""
        jobs = [lambda: self._coded_names(ids), lambda: self.shapes.of(ids, "fingerprint")]
        (codes, names), fingerprints = run_in_threads(jobs, "Reading types")
        group, keys = pd.factorize(mixed(fingerprints, codes))
        rows = first_rows(group, len(keys))
        return Copies(ids, group, ids[rows], names.take(codes[rows]), np.bincount(group, minlength=len(keys)))

    def names(self, ids: np.ndarray) -> Strings:
        """Return qualified names. A type without one is called after its typedef, or else its variable."""
        codes, names = self._coded_names(ids)
        return names.take(codes)

    def _coded_names(self, ids: np.ndarray) -> tuple[np.ndarray, Strings]:
        codes, names = coded_qualified_names(self.index, ids)
        found = [pd.Series(names)]

        def give(rows: np.ndarray, texts: Strings) -> None:
            more, distinct = pd.factorize(texts)
            codes[rows] = np.where(more >= 0, more + sum(map(len, found)), -1)
            found.append(pd.Series(distinct))

        for before, namers, after in (
            ("", lambda some: _first_of(self._typedefs, some), ""),
            ("typeof(", lambda some: _first_of(self._variables, some), ")"),
            ("enum {", self._first_enumerators, ", ...}"),
        ):
            if len(unnamed := np.flatnonzero(codes < 0)):
                givers = namers(ids[unnamed])
                names = pd.Series(qualified_names(self.index, givers[givers >= 0]))
                give(unnamed[givers >= 0], (before + names + after).array)
        if len(unnamed := np.flatnonzero((codes < 0) & np.isin(self.index.tag[ids], list(KEYWORDS)))):
            give(unnamed, self._anonymous_names(ids[unnamed]))
        if len(unnamed := np.flatnonzero(codes < 0)):
            give(unnamed, type_names(self.index, self.types, ids[unnamed]))
        merged, names = pd.factorize(pd.concat(found).array)
        return merged[codes], names

    def _first_enumerators(self, ids: np.ndarray) -> np.ndarray:
        return np.where((self.index.tag[ids] == _ENUM) & self.index.has_children(ids), ids + 1, -1)

    def _anonymous_names(self, ids: np.ndarray) -> Strings:
        """Such as `outer::(anonymous union)`."""
        return pd.Series(as_strings(scope_prefixes(self.index, ids).chunks)).str.removesuffix("::").array

    @cached_property
    def _typedefs(self) -> pd.Series:
        return self._by_type(self.index.with_tag(TYPEDEF))

    @cached_property
    def _variables(self) -> pd.Series:
        ids = self.index.with_tag("variable")
        return self._by_type(ids[self.index.depth[ids] == 1])

    def _by_type(self, ids: np.ndarray) -> pd.Series:
        """The first of `ids` to have each struct or enum as its type, under qualifiers and stand-ins."""
        index = self.index
        targets = look_through(index, types_of(index, ids), lambda types: _IS_QUALIFIER[index.tag[types]])
        in_type_unit = index.column(targets, "signature").reference
        targets = np.where(in_type_unit >= 0, in_type_unit, targets)
        tags = index.tags_of(targets)
        is_kept = (sr.ROLES[tags] == sr.STRUCT) | (tags == _ENUM)
        targets, rows = np.unique(targets[is_kept], return_index=True)
        return pd.Series(ids[is_kept][rows], targets)


def _first_of(by_type: pd.Series, ids: np.ndarray) -> np.ndarray:
    return np.append(by_type.to_numpy(), -1)[by_type.index.get_indexer(ids)]
