"""Gathers blocks into the columns of `events`, and the lines that were skipped."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from explorer.core.columns import categorical, nullable
from explorer.core.errors import LimitError
from explorer.core.files import visible_text
from explorer.core.memory import total_bytes
from explorer.wasm import vocabulary
from explorer.wasm.parsing import skipped_lines
from explorer.wasm.parsing.blocks import Block
from explorer.wasm.parsing.excerpts import ALL_LINES
from explorer.wasm.parsing.marks import MarkReader, Recorded, read_opcode

MOST_LISTED = 100_000
"""How many lines of program output `skipped` lists, and how many damaged ones. The rest are counted."""

_COPIED = ["kind", "tier", "dialect", "function", "position", "index", "width", "flags"]
_COPIED += ["address", "bits", "int_value", "float_value"]
_BYTES_AN_EVENT = 100


@dataclass(frozen=True)
class Printed:
    """What the text of a trace says, before calls are matched or a module is consulted."""

    events: pd.DataFrame
    dialects: np.ndarray
    skipped: pd.DataFrame
    skipped_count: int
    names: list[tuple[int, str]]
    recorded: Recorded = field(default_factory=Recorded)
    lacks_start: bool = False
    """Whether `lines=` left out events before the first."""
    lacks_end: bool = False
    """Whether `lines=` left out events after the last."""

    @property
    def inlining(self) -> bool:
        """False if we know that it was off."""
        return self.recorded.run.inlining if self.recorded.run else True


class TraceTooLargeError(LimitError):
    """The trace does not fit this machine's memory, though an excerpt of `fitting_lines` lines would."""

    def __init__(self, message: str, fitting_lines: int = 0) -> None:
        super().__init__(message)
        self.fitting_lines = fitting_lines


def check_fits_in_memory(event_count: int) -> None:
    memory = total_bytes()
    if event_count * _BYTES_AN_EVENT > memory * 3 // 4:
        raise TraceTooLargeError(
            f"the trace has over {event_count:,} events, more than this machine's memory holds",
            memory // 4 // _BYTES_AN_EVENT,
        ).advising("load a part with lines=(start, stop), or convert it with wasm.to_parquet and query that")


class Table:
    """Only the events and skipped lines whose numbers are in `wanted` are kept."""

    def __init__(self, wanted: range = ALL_LINES) -> None:
        self.line_count = self.event_count = 0
        self._wanted, self._marks = wanted, MarkReader()
        self._lacks_start = self._lacks_end = False
        self._opcodes: dict[bytes, int] = {}
        self._types = {name: code for code, name in enumerate(vocabulary.TYPES)}
        self._names: dict[bytes, None] = {}
        self._skipped: list[tuple[int, str, str]] = []
        self._skipped_counts = {True: 0, False: 0}
        self._start_columns()

    def _start_columns(self) -> None:
        self.row_count = 0
        dtypes = {name: vocabulary.EVENT[name] for name in (*_COPIED, "bits_high", "word", "type")}
        dtypes |= {"line": np.dtype(np.int64), "instance": np.dtype(np.int32)}
        self._columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}

    @property
    def ends_in_call(self) -> bool:
        """Whether the last row is a call, whose instance the next block may yet give."""
        return bool(self.row_count and self._columns["kind"][self.row_count - 1] == vocabulary.CALL)

    def append(self, block: Block, expected_blocks: float = 1) -> None:
        """`expected_blocks` is about how many such blocks there are in all, so that columns seldom move."""
        events = block.events
        rows = slice(self.row_count, self.row_count + len(events))
        if rows.stop > len(self._columns["line"]):
            self._grow(max(int(len(events) * expected_blocks * 1.25), rows.stop * 3 // 2), rows.stop)
        columns = self._columns
        for name in _COPIED:
            columns[name][rows] = events[name]
        np.add(events["line"], np.int64(self.line_count + 1), out=columns["line"][rows])
        if len(events) and columns["width"][rows].max() > 8:
            columns["bits_high"][rows] = events["bits_high"]
        columns["type"][rows] = self._type_codes(block)
        columns["word"][rows] = np.array([*map(self._opcode, block.words), vocabulary.ABSENT], np.int32).take(
            events["word"]
        )
        entries = self._marks.read([(self.line_count + line + 1, text) for line, text in block.marks])
        if self._marks.recorded.instances:
            self._marks.place(columns, rows, entries)
        else:
            columns["instance"][rows] = vocabulary.ABSENT
        if block.skipped:
            self._note_skipped(block)
        self.row_count += self._keep_wanted(rows)
        self.event_count += len(events)
        self.line_count += block.line_count

    def _keep_wanted(self, rows: slice) -> int:
        first, stop = self._columns["line"][rows].searchsorted([self._wanted.start, self._wanted.stop])
        count = max(int(stop - first), 0)
        if self._wanted != ALL_LINES:
            self._lacks_start |= bool(first)
            self._lacks_end |= bool(stop < rows.stop - rows.start)
            for column in self._columns.values():
                column[rows][:count] = column[rows][first : first + count]
            self._columns["bits_high"][rows][count:] = 0
        return count

    def _grow(self, wanted: int, needed: int) -> None:
        check_fits_in_memory(min(needed, len(self._wanted)))
        # One block for all columns gets huge pages; faulting in small ones costs a quarter of a load.
        aligned = wanted + -wanted % 8
        sizes = [aligned * column.itemsize for column in self._columns.values()]
        pieces = np.split(np.zeros(sum(sizes), np.uint8), np.cumsum(sizes[:-1]))
        for (name, column), piece in zip(list(self._columns.items()), pieces, strict=True):
            self._columns[name] = piece.view(column.dtype)
            self._columns[name][: self.row_count] = column[: self.row_count]

    def _opcode(self, word: bytes) -> int:
        if word[:1].isdigit() and b'"' in word:
            self._names[word] = None
            return vocabulary.ABSENT
        return self._opcodes.setdefault(word, len(self._opcodes))

    def _type_codes(self, block: Block) -> np.ndarray:
        if not block.types:
            return block.events["type"]
        named = [self._types.setdefault(name, len(self._types)) for name in block.types]
        return np.array([*range(len(vocabulary.TYPES)), *named, vocabulary.ABSENT])[block.events["type"]]

    def _note_skipped(self, block: Block) -> None:
        assert block.skipped is not None
        number, wanted = pc.field("line") + (self.line_count + 1), self._wanted
        inside = block.skipped.filter((number >= wanted.start) & (number < wanted.stop))
        for is_output, count in self._skipped_counts.items():
            rows = inside.filter((pc.field("reason") == skipped_lines.OUTPUT) == is_output)
            self._skipped_counts[is_output] += len(rows)
            listed = rows.slice(0, max(MOST_LISTED - count, 0)).to_pydict()
            for line, reason, text in zip(*listed.values(), strict=True):
                self._skipped.append((self.line_count + line + 1, reason, visible_text(text)))

    def take_events(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The events gathered since the last call, and the dialect of each."""
        columns = {name: column[: self.row_count] for name, column in self._columns.items()}
        self._start_columns()
        words = [read_opcode(visible_text(word)) for word in self._opcodes]
        opcodes = pd.Index([name for name, _, _ in words], dtype="str")
        if not self._marks.recorded.instances:
            del columns["instance"]
        # Lines that were picked out of a recording have its stores, but not its instances.
        if "instance" in columns or any(origin != vocabulary.V8 for _, origin, _ in words):
            signs = np.array([*(sign for _, *sign in words), (vocabulary.V8, False)], np.int8)
            columns["origin"], columns["continues"] = (sign[columns["word"]] for sign in signs.T)
            columns["dialect"][columns["origin"] != vocabulary.V8] = vocabulary.ABSENT
        if not opcodes.is_unique:  # several words can spell one opcode
            renumbered, opcodes = opcodes.factorize()
            columns["word"] = np.append(renumbered, vocabulary.ABSENT)[columns["word"]]
        return _events_frame(columns, opcodes, list(self._types)), columns["dialect"]

    def finish(self) -> Printed:
        names = []
        for word in self._names:
            index, _, name = word.partition(b"]")
            if index.isdigit() and len(index) <= 10:
                names.append((int(index), visible_text(name.lstrip()[1:])))
        skipped = skipped_frame(sorted(self._skipped))
        skipped_count = sum(self._skipped_counts.values())
        recorded = self._marks.recorded.within(self._wanted)
        return Printed(
            *self.take_events(), skipped, skipped_count, names, recorded, self._lacks_start, self._lacks_end
        )


def skipped_frame(rows: list) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=["line", "reason", "text"])
    return frame.astype({"line": "int64", "reason": "str", "text": "str"})


def _events_frame(columns: dict[str, np.ndarray], opcodes: pd.Index, types: list[str]) -> pd.DataFrame:
    kind, flags, width, index = columns["kind"], columns["flags"], columns["width"], columns["index"]
    is_call, not_memory = kind >= vocabulary.CALL, kind > vocabulary.STORE
    not_global = is_call | ~not_memory
    no_bits = flags & vocabulary.HAS_BITS == 0

    def index_unless(missing: np.ndarray) -> pd.arrays.IntegerArray:
        return nullable(np.zeros(len(index), index.dtype) if missing.all() else index.copy(), missing)

    frame = {
        "line": columns["line"],
        "kind": categorical(kind, vocabulary.KINDS),
        "tier": categorical(columns["tier"], vocabulary.TIERS),
        "function": nullable(columns["function"], kind == vocabulary.RETURN),
        "position": nullable(columns["position"], is_call),
        "opcode": categorical(columns["word"], opcodes),
        "depth": index_unless(~is_call),
        "memory": nullable(index, not_memory),
        "address": nullable(columns["address"], not_memory.copy()),
        "global_index": index_unless(not_global),
        "type": categorical(columns["type"], types),
        "width": nullable(width, width == 0),
        "bits": nullable(columns["bits"], no_bits),
        "bits_high": nullable(columns["bits_high"], no_bits | (width <= 8)),
        "int_value": nullable(columns["int_value"], flags & vocabulary.HAS_INTEGER == 0),
        "float_value": columns["float_value"],
    }
    if "origin" in columns:
        has_no_place = (columns["origin"] == vocabulary.HOST) & (columns["position"] == 0)
        frame["function"] = nullable(columns["function"], (kind == vocabulary.RETURN) | has_no_place)
        frame["position"] = nullable(columns["position"], is_call | has_no_place)
        if "instance" in columns:
            frame["instance"] = nullable(columns["instance"], columns["instance"] == vocabulary.ABSENT)
        frame["origin"] = categorical(columns["origin"], vocabulary.ORIGINS)
        frame["continues"] = columns["continues"].astype(bool)
    return pd.DataFrame(frame, copy=False)
