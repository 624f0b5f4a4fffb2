"""Where two runs part."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError, one_of
from explorer.core.files import Source
from explorer.core.results import cached_result
from explorer.wasm import vocabulary
from explorer.wasm.columns import values
from explorer.wasm.comparison import align, prepare
from explorer.wasm.comparison.align import Side
from explorer.wasm.comparison.prepare import Stream
from explorer.wasm.loading import load
from explorer.wasm.parsing import skipped_lines
from explorer.wasm.trace import Trace

RULES = ("effects", "v8")
VERDICTS = ("same", "differs", "omitted", "uncompared")
_SAME, _DIFFERS, _OMITTED, _UNCOMPARED = range(len(VERDICTS))

# Each reason has one verdict.
_REASONS = {
    "": _SAME,
    "direction": _DIFFERS,
    "address": _DIFFERS,
    "index": _DIFFERS,
    "memory": _DIFFERS,
    "type": _DIFFERS,
    "value": _DIFFERS,
    "NaN payload": _DIFFERS,
    "function": _DIFFERS,
    "only in a": _DIFFERS,
    "only in b": _DIFFERS,
    "atomic, which TurboFan does not trace": _OMITTED,
    "presumed atomic; the module would tell": _OMITTED,
    "reference, which Liftoff does not trace": _OMITTED,
    "not traced in the other run": _OMITTED,
    "the text has no bits": _UNCOMPARED,
    "inlining lost the direction": _UNCOMPARED,
    "only one lane was printed": _UNCOMPARED,
    "a reference's address varies": _UNCOMPARED,
}
_CODE = {reason: code for code, reason in enumerate(_REASONS)}
_VERDICT_OF_REASON = np.array(list(_REASONS.values()), np.int8)
_SHOWN = ("line", "kind", "function", "address", "global_index", "type", "bits", "int_value", "float_value")


class IncomparableError(ExplorerError):
    """The traces have no sort of line in common."""


@dataclass(frozen=True)
class Difference:
    """`a` and `b` are event ids; one is None if that trace has no such event."""

    stream: str
    a: int | None
    b: int | None
    reason: str
    pair: int
    """Its row in `pairs`."""


class _Pairs(NamedTuple):
    stream: np.ndarray
    a: np.ndarray
    b: np.ndarray
    reason: np.ndarray

    def rows_with(self, verdict: int) -> np.ndarray:
        """The rows of any verdict but "same"."""
        odd = np.flatnonzero(self.reason != _CODE[""])
        return odd[_VERDICT_OF_REASON[self.reason[odd]] == verdict]


@dataclass(frozen=True, eq=False, repr=False)
class Diff:
    """Each table has a row for a pair of events, by their ids `a` and `b`, and is indexed as `pairs` is."""

    a: Trace
    b: Trace
    rule: str
    first: Difference | None
    _pairs: _Pairs

    @cached_result
    def pairs(self) -> pd.DataFrame:
        """The whole alignment, with a `verdict` on each row."""
        return pd.DataFrame(_pair_columns(self._pairs), copy=False)

    @cached_result
    def frame(self) -> pd.DataFrame:
        """The differences."""
        return self._detailed("differs")

    @cached_result
    def omitted(self) -> pd.DataFrame:
        """Events that the other run's tier or flags do not print."""
        return self._detailed("omitted")

    @cached_result
    def uncompared(self) -> pd.DataFrame:
        """Pairs that agree as far as their text goes, which is not far enough to be sure."""
        return self._detailed("uncompared")

    @property
    def notes(self) -> list[str]:
        """Whatever limits the answer."""
        notes = [
            f"{trace.name} has cut or torn lines, whose events are missing from it."
            for trace in (self.a, self.b)
            if (trace.skipped["reason"] != skipped_lines.OUTPUT).any()
        ]
        if presumed := np.count_nonzero(
            self._pairs.reason == _CODE["presumed atomic; the module would tell"]
        ):
            notes.append(f"{presumed:,} accesses that TurboFan lacks are taken for atomics; give the module.")
        return notes

    def column(self, name: str, side: str) -> Callable[[pd.DataFrame], pd.Series]:
        """Return a function that gives any rows of `pairs` a column of their events in trace "a" or "b".

        `name` is a column of `events`, or "value". The function suits `DataFrame.assign`.
        """
        events = getattr(self, one_of("side", side, ("a", "b"))).events
        one_of("name", name, [*events.columns, "value"])
        needed = ["int_value", "float_value", "type", "bits"] if name == "value" else [name]

        def of_pairs(pairs: pd.DataFrame) -> pd.Series:
            ids = pairs[side].to_numpy(np.int64, na_value=vocabulary.ABSENT)
            taken = {column: events[column].array.take(ids, allow_fill=True) for column in needed}
            rows = pd.DataFrame(taken, pairs.index, copy=False)
            return values(rows) if name == "value" else rows[name]

        return of_pairs

    def __repr__(self) -> str:
        counts = np.bincount(_VERDICT_OF_REASON[self._pairs.reason], minlength=len(VERDICTS))
        tally = ", ".join(f"{count:,} {verdict}" for verdict, count in zip(VERDICTS, counts, strict=True))
        return "\n".join([f"<Diff by {self.rule}: {tally}; first: {self.first}>", *self.notes])

    def _detailed(self, verdict: str) -> pd.DataFrame:
        rows = self._pairs.rows_with(VERDICTS.index(verdict))
        pairs = _Pairs(*(column[rows] for column in self._pairs))
        columns = _pair_columns(pairs)
        del columns["verdict"]
        for column in _SHOWN:
            for side, trace, ids in (("a", self.a, pairs.a), ("b", self.b, pairs.b)):
                held = trace.events[column].array
                if column == "line":
                    held = nullable(held.to_numpy(), np.zeros(len(held), bool))
                columns[f"{column}_{side}"] = held.take(ids, allow_fill=True)
        return pd.DataFrame(columns, rows, copy=False)


def _pair_columns(pairs: _Pairs) -> dict[str, Any]:
    return {
        "stream": categorical(pairs.stream, list(prepare.STREAMS)),
        "a": nullable(pairs.a, pairs.a == vocabulary.ABSENT),
        "b": nullable(pairs.b, pairs.b == vocabulary.ABSENT),
        "verdict": categorical(_VERDICT_OF_REASON.take(pairs.reason), VERDICTS),
        "reason": categorical(pairs.reason - 1, list(_REASONS)[1:]),
    }


def diff(a: Trace | Source, b: Trace | Source, rule: str = "effects") -> Diff:
    """Compare two traces, memory and globals each in their own order.

    `"effects"` compares what the program did, leaves out which function did it, and realigns after
    extra events. `"v8"` compares entry by entry, function index included, as V8's fuzzer does.
    """
    one_of("rule", rule, RULES)
    a, b = (trace if isinstance(trace, Trace) else load(trace) for trace in (a, b))
    streams = {name: (prepare.stream(a, name), prepare.stream(b, name)) for name in prepare.STREAMS}
    shared = [name for name, both in streams.items() if all(len(events.ids) for events in both)]
    if not shared and len(a.events) and len(b.events):
        raise IncomparableError(
            f"{a.name} and {b.name} trace different things; record both with the same flags"
        )
    # Calls are not effects, but for traces of nothing else they are all there is to compare.
    if "memory" in shared or "globals" in shared:
        del streams["calls"]

    parts = []
    for number, (name, both) in enumerate(streams.items()):
        is_untraced = bool(shared) and name not in shared and rule == "effects"
        left, right, reasons = _compare(name, both, rule, is_untraced)
        streamed = np.full(len(left), number, np.int8)
        parts.append(_Pairs(streamed, both[0].event_ids(left), both[1].event_ids(right), reasons))
    pairs = _in_order([part for part in parts if len(part.a)] or parts[:1])
    return Diff(a, b, rule, _first_difference(pairs), pairs)


def _in_order(parts: list[_Pairs]) -> _Pairs:
    if len(parts) == 1:
        return parts[0]
    order = np.argsort(np.concatenate([np.maximum.accumulate(part.a) for part in parts]), kind="stable")
    return _Pairs(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


def _first_difference(pairs: _Pairs) -> Difference | None:
    differing = pairs.rows_with(_DIFFERS)
    if not len(differing):
        return None
    pair = int(differing[0])
    stream, a, b, reason = (int(column[pair]) for column in pairs)
    ids = (None if event == vocabulary.ABSENT else event for event in (a, b))
    return Difference(list(prepare.STREAMS)[stream], next(ids), next(ids), list(_REASONS)[reason], pair)


def _compare(
    name: str, streams: tuple[Stream, Stream], rule: str, is_untraced: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row in each stream of every pair, and its reason."""
    both = [prepare.side(events, name) for events in streams]
    counts = [len(events.ids) for events in streams]
    narrowed = [np.zeros(count, bool) for count in counts]
    if rule == "v8" or is_untraced or not any(counts):
        entries = np.arange(max(counts))
        left, right = (np.where(entries < count, entries, vocabulary.ABSENT) for count in counts)
        omitted = np.zeros(len(left), bool)
    else:
        narrowed = prepare.allow_for_tiers(name, streams, both)
        left, right, omitted = (
            np.empty(sum(counts), np.int64),
            np.empty(sum(counts), np.int64),
            np.empty(sum(counts), bool),
        )
        count = align.align(both[0], both[1], left, right, omitted)
        left, right, omitted = left[:count], right[:count], omitted[:count]

    reasons = np.zeros(len(left), np.int8)
    is_paired = (left >= 0) & (right >= 0)
    pair_count = np.count_nonzero(is_paired)
    # Where nothing had to be realigned, the columns compare as they stand.
    is_prefix = is_paired[:pair_count].all()
    rows = (slice(pair_count),) * 2 if is_prefix else (left[is_paired], right[is_paired])
    odd = np.flatnonzero(_needs_a_look(streams, both, narrowed, rows, rule))
    odd = odd if is_prefix else np.flatnonzero(is_paired)[odd]
    if len(odd):
        reasons[odd] = _pair_reasons(name, streams, both, narrowed, (left[odd], right[odd]), rule)
    for own, rows_here, rows_there, label in ((both[0], left, right, "a"), (both[1], right, left, "b")):
        prepare.settle_atomics(own, rows_here, rows_there, omitted)
        lone = np.flatnonzero(rows_there < 0)
        is_presumed = own.omitted[rows_here[lone]] == align.PERHAPS
        reasons[lone] = _first_that_holds(
            len(lone),
            {
                "not traced in the other run": is_untraced,
                f"only in {label}": ~omitted[lone],
                "reference, which Liftoff does not trace": name == "globals",
                "presumed atomic; the module would tell": is_presumed,
                "atomic, which TurboFan does not trace": True,
            },
        )
    return left, right, reasons


def _needs_a_look(
    streams: tuple[Stream, Stream], both: list[Side], narrowed: list[np.ndarray], rows: tuple, rule: str
) -> np.ndarray:
    """Most pairs are plainly the same, and this is far cheaper than asking each for its reason."""
    fields = [[side.place, side.memory, side.shape, side.low, side.high] for side in both]
    if rule == "v8":
        fields = [[*own, events.printed("function")] for own, events in zip(fields, streams, strict=True)]
    unequal = [a[rows[0]] != b[rows[1]] for a, b in zip(*fields, strict=True)]
    inexact = [
        (~events.has("bits") | (side.known != ~0) | is_narrowed)[own]
        for events, side, is_narrowed, own in zip(streams, both, narrowed, rows, strict=True)
    ]
    return reduce(np.logical_or, unequal + inexact)


def _pair_reasons(
    name: str,
    streams: tuple[Stream, Stream],
    both: list[Side],
    narrowed: list[np.ndarray],
    rows: tuple,
    rule: str,
) -> np.ndarray:
    def either(flags: list[np.ndarray]) -> np.ndarray:
        return flags[0][rows[0]] | flags[1][rows[1]]

    def unequal(values: list[np.ndarray]) -> np.ndarray:
        return values[0][rows[0]] != values[1][rows[1]]

    (a, b), (i, j) = both, rows
    shape = (a.shape[i] ^ b.shape[j]) & a.known[i] & b.known[j]
    value = (unequal([a.low, b.low]) | unequal([a.high, b.high])) & a.has_value[i] & b.has_value[j]
    is_number = [
        ~np.isnan(events.float_bits().view(np.float64)) | events.has("int_value") for events in streams
    ]
    is_number = [rows | (events.column("width") > 8) for rows, events in zip(is_number, streams, strict=True)]
    is_reference = either([events.column("type") >= vocabulary.REF for events in streams])
    lost_bits = either([~events.has("bits") & ~events.has("int_value") for events in streams])
    return _first_that_holds(
        len(shape),
        {
            "direction": shape & prepare.DIRECTION != 0,
            "address" if name == "memory" else "index": unequal([a.place, b.place]),
            "memory": unequal([a.memory, b.memory]),
            "type": shape != 0,
            "value": value & either(is_number),
            "NaN payload": value,
            "function": rule == "v8" and unequal([events.printed("function") for events in streams]),
            "inlining lost the direction": either(
                [e.column("kind") == vocabulary.GLOBAL_UNKNOWN for e in streams]
            ),
            "a reference's address varies": rule == "effects" and is_reference,
            "the text has no bits": name != "calls" and lost_bits & ~is_reference,
            "only one lane was printed": either(narrowed),
        },
    )


def _first_that_holds(count: int, conditions: dict[str, np.ndarray | bool]) -> np.ndarray:
    reasons = np.zeros(count, np.int8)
    for reason, holds in reversed(conditions.items()):
        np.copyto(reasons, _CODE[reason], where=holds)
    return reasons
