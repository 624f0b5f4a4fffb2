"""The lines that `record` adds to a trace, and what they say about the events around them.

A mark is `#explorer` and a JSON list, whose first item is its kind. A store that the recorder prints has a
sign before its opcode: `+` for an instruction or `@` for the host, behind `&` if it continues a write.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from explorer.core.errors import DecodeError
from explorer.wasm import vocabulary
from explorer.wasm.runs import Instance, Run

MARK = "#explorer ["
ARGUMENT_COLUMNS = ["line", "first", "second", "third", "fourth"]


def mark_line(*fields: Any) -> bytes:
    """Return the line of a mark."""
    return f"{MARK}{json.dumps(fields, separators=(',', ':'))[1:]}\n".encode()


def read_opcode(word: str) -> tuple[str, int, bool]:
    """Return the opcode that a word spells, its origin, and whether it continues a write."""
    signed = word.removeprefix("&")
    origin = {"+": vocabulary.INSTRUCTION, "@": vocabulary.HOST}.get(signed[:1])
    return (unquote(signed[1:]), origin, signed != word) if origin else (word, vocabulary.V8, False)


@dataclass
class Recorded:
    """What the marks of a trace say. It is empty for a trace made by hand."""

    run: Run | None = None
    instances: list[Instance] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    arguments: list[list[int]] = field(default_factory=list)
    """The line of each `arguments` mark, and its values."""
    copies: list[list[int]] = field(default_factory=list)
    """The line of each `source` mark, and the address and length of what the next memory.copy reads."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Recorded":
        """Rebuild the record from the JSON in which it was saved."""
        run = fields["run"] and Run.from_json(fields["run"])
        instances = list(map(Instance.from_json, fields["instances"]))
        return cls(run, instances, fields["notes"], fields["arguments"], fields.get("copies", []))

    def within(self, lines: range) -> "Recorded":
        """Return what holds for an excerpt."""
        arguments, copies = (
            [row for row in rows if row[0] in lines] for rows in (self.arguments, self.copies)
        )
        return replace(self, arguments=arguments, copies=copies)

    def copies_by_store(self, events: pd.DataFrame) -> pd.DataFrame:
        """Return the `address` and `length` of what each copy read, under the id of its first store."""
        table = pd.DataFrame(self.copies, columns=["line", "address", "length"], dtype="int64")
        ids = events["line"].to_numpy().searchsorted(table.pop("line").to_numpy())
        return table.set_axis(ids)[(ids < len(events)) & ~pd.Index(ids).duplicated()]

    def arguments_by_call(self, events: pd.DataFrame) -> pd.DataFrame:
        """Return the values of the `arguments` marks, each under the id of the call just before it."""
        table = pd.DataFrame(self.arguments, columns=ARGUMENT_COLUMNS, dtype="uint64")
        ids = events["line"].to_numpy().searchsorted(table.pop("line").to_numpy(np.int64)) - 1
        is_call = np.append(events["kind"].array.codes, vocabulary.ABSENT)[ids] == vocabulary.CALL
        return table.set_axis(ids)[is_call]


class MarkReader:
    """Reads the marks in order, and with them gives each event its instance and its original position."""

    def __init__(self) -> None:
        self.recorded = Recorded()
        self._anchors: dict[int, list[list[int]]] = {}
        # From each of these printed positions on: the instance, and what turns a position into the original.
        self._starts, self._instances, self._shifts = [0], [vocabulary.ABSENT], [0]
        self._stretches = np.array([self._starts, self._instances, self._shifts])
        self._entered = vocabulary.ABSENT

    def read(self, marks: list[tuple[int, bytes]]) -> list[tuple[int, int]]:
        """Take in the (line, JSON) marks. Returns the line and the instance of those of the kind `enter`."""
        entries = []
        for line, text in marks:
            try:
                kind, *fields = json.loads(b"[" + text)
                if kind == "enter":
                    entries.append((line, int(np.int32(fields[0]))))
                else:
                    self._take(line, kind, fields)
            except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
                raise DecodeError(f"a line that record added is damaged: {error}", line=line) from None
        if len(self._starts) > self._stretches.shape[1]:
            self._stretches = np.array([self._starts, self._instances, self._shifts])
        return entries

    def _take(self, line: int, kind: str, fields: list[Any]) -> None:
        recorded = self.recorded
        if kind == "run":
            recorded.run = Run.from_json(*fields)
        elif kind == "note":
            recorded.notes += [] if fields[0] in recorded.notes else [str(fields[0])]
        elif kind == "arguments":
            recorded.arguments.append([line, *(int(fields[n]) % 2**64 for n in range(4))])
        elif kind == "source":
            recorded.copies.append([line, *(int(fields[n]) % 2**56 for n in range(2))])
        elif kind == "anchors":
            self._anchors.setdefault(fields[0], []).extend(fields[1])
        elif kind == "instance":
            base, end, copy, *described = fields
            # At the base 0, the positions have been restored already.
            moved = self._anchors[copy] if base else []
            anchors = np.array([[0, 0], *moved], np.int64) + np.array([int(base), 0])
            self._starts += [*anchors[:, 0].tolist(), int(np.int64(end))]
            self._shifts += [*(anchors[:, 1] - anchors[:, 0]).tolist(), 0]
            self._instances += [len(recorded.instances)] * len(anchors) + [vocabulary.ABSENT]
            recorded.instances.append(Instance.from_json(described))

    def place(self, columns: dict[str, np.ndarray], rows: slice, entries: list[tuple[int, int]]) -> None:
        """Fill in `instance` and restore `position` in these rows, which are the last so far."""
        starts, instances, shifts = self._stretches
        numbers, positions = pd.factorize(columns["position"][rows])
        stretch = starts.searchsorted(positions, "right") - 1
        columns["position"][rows] = (positions + shifts[stretch]).astype(np.uint32)[numbers]
        columns["instance"][rows] = instances[stretch].astype(np.int32)[numbers]

        # A mark follows the call line that it is about, which may be the last row of the block before.
        first = max(rows.start - 1, 0)
        calls = first + np.flatnonzero(columns["kind"][first : rows.stop] == vocabulary.CALL)
        lines, entered = np.array([(0, self._entered), *entries]).T
        since = columns["line"][first : rows.stop].searchsorted(lines) - 1 + first
        columns["instance"][calls] = entered[np.searchsorted(since, calls, "right") - 1]
        self._entered = entered[-1]
