"""How one type lies in memory."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.columns import categorical
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.layouts import CACHE_LINE, GAP_KINDS, Field, bits_text
from explorer.core.results import cached_result
from explorer.dwarf.types import members
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import Catalogue, known
from explorer.dwarf.types.declaration import (
    Declaration,
    declaration_lines,
    enum_lines,
    is_spelled_out,
    read_declaration,
)
from explorer.dwarf.types.enumerators import number_column
from explorer.dwarf.types.layout_rows import BASES, Row, enumerator_rows, read_rows, type_note
from explorer.dwarf.types.resolve import choose_type, keywords

Expand = bool | int | str | Iterable[str]

# A type that is no struct has one row for its value, which an enum's enumerators follow.
_KINDS = (*members.KINDS, "value", "enumerator")


def read_layout(catalogue: Catalogue, name_or_id: str | int, expand: Expand) -> "Layout":
    copies = choose_type(catalogue, name_or_id)
    return Layout(catalogue, int(copies.first[0]), copies.name[0], expand)


class Layout:
    """How a type lies in memory, as `DebugInfo.layout` returns it.

    `frame` has a row for each member, base, gap and enumerator. Printing a layout gives its declaration.
    """

    def __init__(self, catalogue: Catalogue, entry: int, name: str, expand: Expand = False) -> None:
        self._catalogue = catalogue
        self.entry = entry
        """The id of the definition."""
        self.name = name
        shape = catalogue.finite_shape(entry, name)
        self._bits, self._is_struct = int(shape["bit_size"]), shape["role"] == sr.STRUCT
        self.byte_bits = catalogue.shapes.byte_bits
        """The bits in a byte: 8, or 16 on a machine whose addresses count such units."""
        self.size = None if self._bits < 0 else -(-self._bits // self.byte_bits)
        """In bytes, as `sizeof` gives it; None if the debug information does not tell."""
        self._rows = self._read(_opener(expand)).descendants()
        if not isinstance(expand, int | np.integer):
            self._check_paths([expand] if isinstance(expand, str) else expand)
        is_enum = any(row.kind == "variant" and row.depth == 0 for row in self._rows)
        self.kind = "enum" if is_enum else keywords(catalogue.index, np.array([entry]))[0]

    @cached_result
    def frame(self) -> pd.DataFrame:
        """A table with a row for each member, base, gap and enumerator, in memory order.

        Offsets count from the start of this type, whatever a row's `depth`. What is not known is missing.
        """

        def numbers(name: str) -> pd.arrays.IntegerArray:
            return known(np.array([getattr(row, name) for row in self._rows], np.int64))

        def texts(name: str) -> pd.api.extensions.ExtensionArray:
            return pd.array([getattr(row, name) for row in self._rows], "str")

        paths = [row.path if row.name and row.kind not in BASES else None for row in self._rows]
        columns = {
            "kind": categorical(np.array([_KINDS.index(row.kind) for row in self._rows], np.int8), _KINDS),
            **{name: texts(name) for name in ("name", "type")},
            **{name: numbers(name) for name in ("bit_offset", "bit_size")},
            "is_bit_field": np.array([row.is_bit_field for row in self._rows], bool),
            "depth": np.array([row.depth for row in self._rows], np.int64),
            "path": pd.array(paths, "str"),
            **{name: numbers(name) for name in ("entry", "type_entry")},
            "struct_entry": numbers("struct"),
            "note": texts("note"),
            "value": number_column(row.value for row in self._rows),
            "member": pd.array([_label(row) for row in self._rows], "str"),
            "offset": numbers("bit_offset") / self.byte_bits,
            "bytes": numbers("bit_size") / self.byte_bits,
        }
        return pd.DataFrame(columns)

    def fields(self, opened: Iterable[int] | None = None) -> list[Field]:
        """Return the fields that a byte map shows, each with its row of `frame` as its key.

        A row that is among `opened` is replaced by its members. By default, every row that has members in the
        frame is opened.
        """
        chosen = None if opened is None else set(opened)
        found, closed_at, variant = [], None, None
        for number, row in enumerate(self._rows):
            if closed_at is not None and row.depth > closed_at:
                continue
            variant = variant if row.depth else number if row.kind == "variant" else None
            is_open = bool(row.children) and (chosen is None or number in chosen or row.kind == "variant")
            closed_at = None if is_open else row.depth
            if not is_open and row.bit_offset >= 0 and row.bit_size > 0:
                is_plain = row.name and row.kind not in BASES
                label = row.path if is_plain else row.name or (row.kind != "member" and row.kind) or row.type
                found.append(Field(label or "", row.bit_offset, row.bit_size, row.kind, number, variant))
        return found

    @property
    def summary(self) -> str:
        """The size and the waste in words, such as "32 bytes; 2 holes of 9 bytes in all"."""
        holes, padding, unknown = (
            [row.bit_size for row in self._rows if row.depth == 0 and row.kind == kind] for kind in GAP_KINDS
        )
        text = partial(bits_text, byte_bits=self.byte_bits)
        said = ["size known only at run time" if self.size is None else text(self._bits)]
        if self.size is not None and self.byte_bits != 8:
            said[0] += f" of {self.byte_bits} bits"
        if holes:
            total = text(sum(holes))
            said.append(f"a hole of {total}" if len(holes) == 1 else f"{len(holes)} holes of {total} in all")
        said += [f"{text(bits)} of padding" for bits in padding]
        if unknown:
            said.append(f"{text(sum(unknown))} whose use is not known")
        return "; ".join(said)

    @property
    def heading(self) -> str:
        """The type's kind and name, such as "struct item"."""
        return self.name if self.kind == "type" else f"{self.kind} {self.name}"

    def declaration(self, cache_line: int = CACHE_LINE) -> str:
        """Return the type in its language's syntax, with each member's offset and size, in memory order."""
        return "\n".join(text for text, _ in self.lines(cache_line))

    def lines(
        self, cache_line: int = CACHE_LINE, opened: Iterable[int] | None = None
    ) -> list[tuple[str, int | None]]:
        """Return the declaration's lines, each with the id of the member that it declares.

        `opened` chooses the rows whose members are shown, as it does for `fields`.
        """
        if whole_number(cache_line, "cache_line") <= 0:
            raise ExplorerError(f"cache_line is a positive number of bytes, not {cache_line}")
        if not self._is_struct:
            said = "; ".join(filter(None, [self.summary, self._rows[0].note]))
            return enum_lines(self._rows[1:], self.heading, said)
        rows = self._rows if opened is None else [self._rows[number] for number in opened]
        return list(
            declaration_lines(self._declared, _printed_open(rows), self.heading, self.summary, cache_line)
        )

    @cached_property
    def _declared(self) -> Declaration:
        return read_declaration(self._catalogue, self._read(_printed_open(self._rows)))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the file, so that a worker process can return a layout at little cost."""
        declared = self._declared if self._is_struct else None
        return vars(self) | {"_catalogue": None, "_declared": declared}

    def __repr__(self) -> str:
        return self.declaration()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.declaration())}</pre>"

    def _read(self, opens: Callable[[Row], bool]) -> Row:
        if self._is_struct:
            return read_rows(self._catalogue, self.entry, self._bits, opens)
        value = Row("value", None, self.name, 0, self._bits, self.entry, self.entry, depth=0)
        value.note = type_note(self._catalogue, self.entry)
        rows = [value, *enumerator_rows(self._catalogue, self.entry)]
        return Row("member", None, None, 0, self._bits, children=rows)

    def _check_paths(self, paths: Iterable[str]) -> None:
        found = {row.path for row in self._rows} | {row.name for row in self._rows if row.kind in BASES}
        if missing := [path for path in paths if path not in found]:
            raise ExplorerError(f"{self.name} has no member {missing[0]!r} to expand")


def _printed_open(rows: list[Row]) -> Callable[[Row], bool]:
    keys = {(row.path, row.entry) for row in rows if row.children}
    return lambda row: (row.path, row.entry) in keys or is_spelled_out(row)


def _label(row: Row) -> str:
    if row.kind in ("member", "enumerator"):
        return row.name or "(anonymous)"
    return f"{row.kind} {row.name}" if row.name else row.kind


def _opener(expand: Expand) -> Callable[[Row], bool]:
    if isinstance(expand, int | np.integer):
        return lambda row: expand is True or row.depth < expand
    paths = (
        [expand] if isinstance(expand, str) else list(expand) if isinstance(expand, Iterable) else [expand]
    )
    if not all(isinstance(path, str) for path in paths):
        raise ExplorerError(f"expand is True, a number of levels or the paths of members, not {expand!r:.80}")
    # A base or an anonymous member has its owner's path, and what it holds may be on the way.
    return lambda row: any(not row.path or f"{path}.".startswith(f"{row.path}.") for path in paths)
