"""One attribute of many entries."""

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core.files import visible_text
from explorer.core.limits import Limit
from explorer.core.reader import Reader
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.arrays import EntryIds, Positions
from explorer.dwarf.index.string_scan import copy_strings, match_strings
from explorer.dwarf.spec import forms

# Rows that one thread takes at a time: their scratch arrays stay in the cache.
CHUNK = 1 << 16
# A small file can point any number of entries at one huge string.
_CHUNK_TEXT = Limit(f"the text of {CHUNK:,} entries' names", 1 << 29, "bytes")
_STR = pd.StringDtype("pyarrow", np.nan)


def chunks(count: int) -> list[slice]:
    return [slice(start, min(start + CHUNK, count)) for start in range(0, max(count, 1), CHUNK)]


def string_at(data: np.ndarray, position: int) -> str:
    return visible_text(Reader(data.data, position).c_string())


def as_strings(pieces: list[pa.Array]) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.ArrowStringArray(pa.chunked_array(pieces, pa.large_string()), dtype=_STR)


def strings_at(data: np.ndarray, positions: Positions) -> pd.api.extensions.ExtensionArray:
    """The strings at positions in the pool; missing for -1."""
    return string_column(data, positions).strings()


def string_column(data: np.ndarray, positions: Positions) -> "Column":
    """Return the same as `strings_at`, as a column that belongs to no entries."""
    kinds = np.where(positions >= 0, forms.STRING, forms.ABSENT).astype(np.uint8)
    return Column(data, kinds, positions, *[positions[:0]] * 4)


class Stored(NamedTuple):
    """One attribute of one entry, as a row of a `Column`. `end` is the position after it."""

    kind: int
    value: int
    raw: int
    form: int
    holder: int
    end: int


@dataclass(frozen=True)
class Column:
    """`kind` holds the kinds of `forms`, which say what each `value` is.

    `raw` is the number as stored, or a block's length. `holder` is the entry that has the attribute.
    """

    data: np.ndarray
    kind: np.ndarray
    value: np.ndarray
    raw: np.ndarray
    form: np.ndarray
    holder: EntryIds
    end: Positions

    @classmethod
    def of(cls, data: np.ndarray, stored: Stored) -> "Column":
        return cls(data, *np.array(stored, np.int64)[:, None])

    @property
    def present(self) -> np.ndarray:
        return self.kind != forms.ABSENT

    @property
    def is_constant(self) -> np.ndarray:
        return (self.kind >= forms.CONSTANT) & (self.kind <= forms.SIGNED)

    @property
    def is_block(self) -> np.ndarray:
        return (self.kind == forms.BLOCK) | (self.kind == forms.EXPRESSION)

    @property
    def is_offset(self) -> np.ndarray:
        """For attributes that are always offsets, which were stored as constants before version 4."""
        return (self.kind == forms.OFFSET) | self.is_constant

    @property
    def flag(self) -> np.ndarray:
        return (self.kind == forms.FLAG) & (self.value != 0)

    @property
    def reference(self) -> EntryIds:
        """Entry ids, or -1."""
        return np.where(self.kind == forms.REFERENCE, self.value, -1)

    @property
    def unsigned(self) -> np.ndarray:
        return self.value.view(np.uint64)

    @property
    def _parts(self) -> tuple[np.ndarray, ...]:
        return self.kind, self.value, self.raw, self.form, self.holder, self.end

    def take(self, rows: np.ndarray) -> "Column":
        return Column(self.data, *(part[rows] if len(part) else part for part in self._parts))

    def row(self, row: int) -> Stored:
        return Stored._make(int(part[row]) if len(part) else 0 for part in self._parts)

    def rows(self) -> list[Stored]:
        """Return every row as `row` would."""
        parts = (part.tolist() if len(part) else repeat(0) for part in self._parts)
        return list(map(Stored, *parts)) if len(self.kind) else []

    def constant(self, default: int = -1) -> np.ndarray:
        return np.where(self.is_constant, self.value, default)

    def block(self, row: int) -> bytes:
        return self.data[self.value[row] :][: self.raw[row]].tobytes()

    def string(self, row: int) -> str | None:
        return string_at(self.data, int(self.value[row])) if self.kind[row] == forms.STRING else None

    def strings(self) -> pd.api.extensions.ExtensionArray:
        return as_strings(self.arrow_chunks().chunks)

    def arrow_chunks(self) -> pa.ChunkedArray:
        return pa.chunked_array(map_in_threads(self.arrow_strings, chunks(len(self.kind)), "Reading names"))

    def arrow_strings(self, rows: slice = slice(None)) -> pa.Array:
        kinds, positions = self.kind[rows], self.value[rows]
        ends, text = np.zeros(len(kinds) + 1, np.int64), np.empty(16 * len(kinds) + 64, np.uint8)
        done = 0
        while (done := copy_strings(self.data, kinds, positions, done, ends, text)) < len(kinds):
            _CHUNK_TEXT.check(len(text))
            text.resize(2 * len(text), refcheck=False)
        text.resize(ends[-1], refcheck=False)
        buffers = [np.packbits(kinds == forms.STRING, bitorder="little"), ends, text]
        stored = pa.Array.from_buffers(pa.large_binary(), len(kinds), list(map(pa.py_buffer, buffers)))
        if text.max(initial=0) < 0x80:
            return stored.view(pa.large_string())
        coded = stored.dictionary_encode()
        return pa.array(map(visible_text, coded.dictionary.to_pylist()), pa.large_string()).take(
            coded.indices
        )

    def equals(self, wanted: bytes) -> np.ndarray:
        matches = np.zeros(len(self.kind), bool)
        if 0 not in wanted:
            match_strings(
                self.data, self.kind, self.value, np.frombuffer(bytearray(wanted + b"\0"), np.uint8), matches
            )
        return matches
