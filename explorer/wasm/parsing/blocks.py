"""Turns one chunk of lines into events and skipped lines."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core.files import visible_text
from explorer.core.text_scan import PADDING, overlapping_words
from explorer.wasm import vocabulary
from explorer.wasm.parsing import skipped_lines
from explorer.wasm.parsing.line_scan import scan
from explorer.wasm.parsing.marks import MARK

# The shortest lines of each sort, `1:}` and `x`, bound how many a chunk can hold.
_SHORTEST_EVENT, _SHORTEST_REJECT, _SHORTEST_WITH_WORD = 4, 2, 16
_REMEMBERED_HEADS = 1 << 12
# V8 prints six significant digits.
_DECIMAL_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Block:
    """Lines count from 0 at the chunk's start. A reference's `type` is REF + 1 + its index in `types`."""

    offset: int
    length: int
    line_count: int
    events: np.ndarray
    words: list[bytes]
    types: list[str]
    skipped: pa.Table | None
    marks: list[tuple[int, bytes]]
    """The lines that `record` added, each with its JSON."""


class Scanned(NamedTuple):
    length: int
    line_count: int
    events: np.ndarray
    disagreeing: np.ndarray
    """The rows whose float's decimal is not its bits."""
    rejected_numbers: np.ndarray
    rejected_lines: pa.Array
    skipped: list[pa.Table]
    marks: list[tuple[int, bytes]]


class Workspace:
    """The buffers for one chunk. Reusing them saves more time in page faults than the scan takes."""

    def __init__(self, capacity: int) -> None:
        self._buffer = bytearray(capacity + 2 * PADDING)
        self.chunk = memoryview(self._buffer)[PADDING:-PADDING]
        self._events = np.empty(capacity // _SHORTEST_EVENT + 1, vocabulary.EVENT)
        self._rejects = np.empty(capacity // _SHORTEST_REJECT + 1, vocabulary.SPAN)
        self._words = np.empty(capacity // _SHORTEST_WITH_WORD + 1, vocabulary.WORD)
        self._slots = np.empty((1 << len(self._words).bit_length()) + 1, np.int32)
        self._heads = np.zeros(_REMEMBERED_HEADS, vocabulary.EVENT)

    def scan(self, length: int) -> Scanned:
        """The part of the work that needs nothing from earlier chunks."""
        events, rejects, line_count = self._scan(length)
        lines = self._pieces(rejects["start"], rejects["end"])
        marks = []
        if len(lines) and (is_mark := pc.match_substring(lines, MARK).to_numpy(zero_copy_only=False)).any():
            texts = (line.partition(MARK.encode())[2] for line in lines.filter(is_mark).to_pylist())
            marks = list(zip(rejects["line"][is_mark].tolist(), texts, strict=True))
            rejects, lines = rejects[~is_mark], lines.filter(~is_mark)
        if len(lines) and (tidied := skipped_lines.tidy(lines)):
            first_numbers, starts, ends = (rejects[name].copy() for name in ("line", "start", "end"))
            for row, line in tidied:
                self._buffer[starts[row] : ends[row]] = line.rjust(ends[row] - starts[row])
            events, rejects, line_count = self._scan(length)
            rejects = rejects[np.isin(rejects["line"], first_numbers)]
            lines = lines.take(np.searchsorted(first_numbers, rejects["line"]))
        described = [skipped_lines.describe(rejects["line"], lines)] if len(lines) else []
        return Scanned(
            length, line_count, events, self._read_floats(events), rejects["line"], lines, described, marks
        )

    def block(
        self, scanned: Scanned, offset: int, is_last: bool, is_cut: bool, owed: skipped_lines.OwedValues
    ) -> Block:
        length, line_count, events, disagreeing, rejected_numbers, rejected_lines, parts, marks = scanned
        suspects = owed.suspects(events, rejected_numbers, rejected_lines, is_last)
        doubts = {skipped_lines.DISAGREES: disagreeing, skipped_lines.INTERLEAVED: suspects}
        if is_cut and marks and marks[-1][0] == line_count - 1 and not marks[-1][1].endswith((b"}]", b'"]')):
            marks.pop()
        ends_in_event = len(events) and events["line"][-1] == line_count - 1
        if is_cut and ends_in_event and events["flags"][-1] & vocabulary.OPEN_ENDED:
            doubts[skipped_lines.UNFINISHED] = np.array([len(events) - 1])
        if dropped := {reason: rows for reason, rows in doubts.items() if len(rows)}:
            for reason, rows in dropped.items():
                numbers = events["line"][rows]
                parts.append(skipped_lines.describe(numbers, self._lines(length, numbers), reason))
            events = np.delete(events, np.concatenate(list(dropped.values())))

        spans = self._words[["start", "end"]][: self._slots[-1]].tolist()
        words = [bytes(self._buffer[start:end]) for start, end in spans]
        skipped = pa.concat_tables(parts).sort_by("line") if parts else None
        return Block(offset, length, line_count, events, words, self._name_references(events), skipped, marks)

    def _scan(self, length: int) -> tuple[np.ndarray, np.ndarray, int]:
        self._slots[:] = self._heads["text_end"] = 0
        text = overlapping_words(self._buffer)
        tables = self._slots, self._words, self._heads
        counts = scan(text, PADDING, PADDING + length, self._events, self._rejects, *tables)
        return self._events[: counts[0]], self._rejects[: counts[1]], counts[2]

    def _pieces(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """Copies of these spans of the buffer, which are in order and apart."""
        if not len(starts):
            return pa.array([], pa.binary())
        bounds = np.column_stack([starts, ends]).astype(np.int32).ravel()
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self._buffer)]
        with_gaps = pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)
        return with_gaps.take(np.arange(0, len(bounds), 2))

    def _lines(self, length: int, numbers: np.ndarray) -> pa.Array:
        ends = PADDING + np.flatnonzero(np.frombuffer(self.chunk[:length], np.uint8) == ord("\n"))
        return self._pieces(np.append(PADDING, ends + 1)[numbers], ends[numbers])

    def _read_floats(self, events: np.ndarray) -> np.ndarray:
        """Fill in the floats that have no bits. Returns the rows whose bits are not their decimal."""
        rows = np.flatnonzero(events["flags"] & (vocabulary.FLOAT_FROM_TEXT | vocabulary.FLOAT_TO_CHECK) > 0)
        if not len(rows):
            return rows
        texts = self._pieces(events["text_start"][rows], events["text_end"][rows])
        printed = texts.cast(pa.string()).cast(pa.float64()).to_numpy()
        has_bits = events["flags"][rows] & vocabulary.HAS_BITS > 0
        marked = printed.view(np.uint64) | np.isnan(printed) * vocabulary.PRINTED_NAN
        events["float_value"][rows[~has_bits]] = marked.view(np.float64)[~has_bits]
        with np.errstate(all="ignore"):
            agrees = np.isclose(printed, events["float_value"][rows], rtol=_DECIMAL_TOLERANCE, atol=0)
        return rows[has_bits & ~agrees]

    def _name_references(self, events: np.ndarray) -> list[str]:
        rows = np.flatnonzero(events["type"] == vocabulary.REF)
        if not len(rows):
            return []
        names = pc.dictionary_encode(self._pieces(events["text_start"][rows], events["text_end"][rows]))
        events["type"][rows] = vocabulary.REF + 1 + names.indices.to_numpy()
        return [
            visible_text(name) or vocabulary.TYPES[vocabulary.REF] for name in names.dictionary.to_pylist()
        ]
