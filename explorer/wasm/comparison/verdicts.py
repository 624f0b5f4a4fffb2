"""Where two runs part."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError, one_of
from explorer.core.files import Source
from explorer.core.memory import if_any_is_out_of_memory, if_out_of_memory
from explorer.core.results import cached_result
from explorer.wasm import vocabulary
from explorer.wasm.columns import values
from explorer.wasm.comparison import outcomes, prepare
from explorer.wasm.comparison.prepare import Stream
from explorer.wasm.comparison.reasons import (
    CODE,
    DIFFERS,
    LOST_OR_ATOMIC,
    REASONS,
    VERDICT_OF_REASON,
    VERDICTS,
    compare,
)
from explorer.wasm.loading import load
from explorer.wasm.parsing import skipped_lines
from explorer.wasm.trace import ModuleSource, Trace, as_module

RULES = ("effects", "v8")
_STREAMS = [*prepare.STREAMS, "outcome"]
_SHOWN = ("line", "kind", "function", "address", "global_index", "type", "bits", "int_value", "float_value")
_IN_PARTS = "compare parts that were loaded with lines=(start, stop)"


class IncomparableError(ExplorerError):
    """The two traces cannot be compared, because they were recorded with no tracing flag in common."""


@dataclass(frozen=True)
class Difference:
    """One place where two runs differ.

    `a` and `b` are the ids of the events. One is None if that trace has no such event, and both are None if
    the difference is in how the runs ended.
    """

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
        odd = np.flatnonzero(self.reason != CODE[""])
        return odd[VERDICT_OF_REASON[self.reason[odd]] == verdict]


@if_any_is_out_of_memory(_IN_PARTS)
@dataclass(frozen=True, eq=False, repr=False)
class Diff:
    """The comparison of two traces, as `diff` returns it. Start with `verdict`, `notes` and `first`.

    A row of any of its tables is a pair of events, whose ids are `a` and `b`. All share the index of `pairs`.
    """

    a: Trace
    b: Trace
    rule: str
    first: Difference | None
    _pairs: _Pairs

    @cached_result
    def pairs(self) -> pd.DataFrame:
        """A table of all the events of both runs, side by side, with a `verdict` on each pair."""
        return pd.DataFrame(_pair_columns(self._pairs), copy=False)

    @cached_result
    def frame(self) -> pd.DataFrame:
        """A table of the pairs that differ, each with the `reason` and the columns of both events."""
        return self._detailed("differs")

    @cached_result
    def omitted(self) -> pd.DataFrame:
        """A table of the events with no partner because the other run's tier or flags print none."""
        return self._detailed("omitted")

    @cached_result
    def uncompared(self) -> pd.DataFrame:
        """A table of the pairs whose text does not settle whether the runs agree."""
        return self._detailed("uncompared")

    @cached_result
    def runs(self) -> pd.DataFrame:
        """A row for each run: its name, export, arguments, tier and outcome, as far as its trace says."""
        return outcomes.run_table(self.a, self.b)

    @property
    def verdict(self) -> str:
        """One of "different", "same" and "unknown".

        It is "same" only if something was compared and nothing is in doubt. `notes` lists the doubts.
        """
        reasons = set(np.flatnonzero(self._counts * (VERDICT_OF_REASON == DIFFERS)).tolist())
        for side, other in (("a", self.b), ("b", self.a)):
            if _has_lost_lines(other):
                reasons.discard(CODE[f"only in {side}"])
        # Parts from the middle of two runs may start at different moments.
        if self.a.lacks_start or self.b.lacks_start:
            reasons &= {CODE[reason] for reason in outcomes.REASONS}
        return "different" if reasons else "unknown" if self.notes else "same"

    @cached_result
    def notes(self) -> list[str]:
        """A sentence for each thing that leaves the answer in doubt."""
        notes = [
            f"{trace.name} has cut or torn lines, whose events are missing from it."
            for trace in (self.a, self.b)
            if _has_lost_lines(trace)
        ]
        odd = np.flatnonzero(self._pairs.reason)
        # Globals have a flag of their own, and a trace without it is still whole.
        is_optional = (self._pairs.stream[odd] == _STREAMS.index("globals")) & (
            self._pairs.reason[odd] == CODE["not traced in the other run"]
        )
        counts = np.bincount(self._pairs.reason[odd[~is_optional]], minlength=len(REASONS))
        for reason, count in zip(REASONS, counts.tolist(), strict=True):
            events = f"{count:,} event{'s' * (count != 1)}"
            if count and reason == LOST_OR_ATOMIC:
                notes.append(
                    f"TurboFan lacks {events}. Only the module can tell a lost access from an atomic."
                )
            elif count and REASONS[reason] != DIFFERS:
                notes.append(f"{events} could not be compared: {reason}.")
        has_results = all(t.run and (t.run.result or t.run.trap) for t in (self.a, self.b))
        if not len(self._pairs.reason) and not has_results:
            notes.append("Neither trace has an event, so nothing was compared.")
        return notes + outcomes.outcome_doubts(self.a, self.b)

    @cached_property
    def _counts(self) -> np.ndarray:
        """How many pairs have each reason."""
        return np.bincount(self._pairs.reason, minlength=len(REASONS))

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
        counts = np.bincount(VERDICT_OF_REASON, self._counts).astype(np.int64)
        tally = ", ".join(f"{count:,} {verdict}" for verdict, count in zip(VERDICTS, counts, strict=True))
        return "\n".join(
            [f"<Diff by {self.rule}: {self.verdict}; {tally}; first: {self.first}>", *self.notes]
        )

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
        "stream": categorical(pairs.stream, _STREAMS),
        "a": nullable(pairs.a, pairs.a == vocabulary.ABSENT),
        "b": nullable(pairs.b, pairs.b == vocabulary.ABSENT),
        "verdict": categorical(VERDICT_OF_REASON.take(pairs.reason), VERDICTS),
        "reason": categorical(pairs.reason - 1, list(REASONS)[1:]),
    }


@if_out_of_memory(_IN_PARTS)
def diff(a: Trace | Source, b: Trace | Source, rule: str = "effects", module: ModuleSource = None) -> Diff:
    """Compare the events and the outcomes of two runs, memory and globals each in their own order.

    The rule "effects" compares what the program did but not which function did it, and finds its place again
    after extra events. The rule "v8" compares entry by entry, function index included, as V8's fuzzer does.
    `module` names the events of both traces, and tells atomics from other accesses.
    """
    one_of("rule", rule, RULES)
    module = as_module(module)
    a, b = (
        load(trace, module)
        if not isinstance(trace, Trace)
        else trace.with_module(module)
        if module
        else trace
        for trace in (a, b)
    )
    shared = [name for name in prepare.STREAMS if prepare.is_traced(a, name) and prepare.is_traced(b, name)]
    if not shared and len(a.events) and len(b.events):
        raise IncomparableError(
            f"{a.name} and {b.name} trace different things; record both with the same flags"
        )
    has_effects = "memory" in shared or "globals" in shared
    # The writes that recording adds have no partner in a trace of the untouched module.
    only_printed = rule == "v8" or not all(trace.run and trace.run.instrumented for trace in (a, b))

    parts = []
    for number, name in enumerate(prepare.STREAMS):
        both = prepare.stream(a, name), prepare.stream(b, name)
        if name == "calls" and has_effects:
            # Calls are not effects, but what the outermost ones return is the program's result.
            if name not in shared or rule == "v8":
                continue
            both = both[0].outermost_returns(), both[1].outermost_returns()
        if name == "memory" and only_printed and any("origin" in trace.events for trace in (a, b)):
            added = both[0].only(both[0].is_added()), both[1].only(both[1].is_added())
            if rule == "effects" and any(len(events.ids) for events in added):
                parts.append(_paired(number, added, rule, is_untraced=True))
            both = both[0].only(~both[0].is_added()), both[1].only(~both[1].is_added())
        parts.append(_paired(number, both, rule, bool(shared) and name not in shared and rule == "effects"))
    pairs = _in_order([part for part in parts if len(part.a)] or parts[:1])
    if reason := outcomes.outcome_difference(a.run, b.run):
        last = (_STREAMS.index("outcome"), vocabulary.ABSENT, vocabulary.ABSENT, CODE[reason])
        pairs = _Pairs(
            *(np.append(old, np.array(new, old.dtype)) for old, new in zip(pairs, last, strict=True))
        )
    return Diff(a, b, rule, _first_difference(pairs), pairs)


def _has_lost_lines(trace: Trace) -> bool:
    return bool((trace.skipped["reason"] != skipped_lines.OUTPUT).any())


def _paired(number: int, both: tuple[Stream, Stream], rule: str, is_untraced: bool) -> _Pairs:
    left, right, reasons = compare(_STREAMS[number], both, rule, is_untraced)
    return _Pairs(
        np.full(len(left), number, np.int8), both[0].event_ids(left), both[1].event_ids(right), reasons
    )


def _in_order(parts: list[_Pairs]) -> _Pairs:
    if len(parts) == 1:
        return parts[0]
    order = np.argsort(np.concatenate([np.maximum.accumulate(part.a) for part in parts]), kind="stable")
    return _Pairs(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


def _first_difference(pairs: _Pairs) -> Difference | None:
    differing = pairs.rows_with(DIFFERS)
    if not len(differing):
        return None
    pair = int(differing[0])
    stream, a, b, reason = (int(column[pair]) for column in pairs)
    ids = (None if event == vocabulary.ABSENT else event for event in (a, b))
    return Difference(_STREAMS[stream], next(ids), next(ids), list(REASONS)[reason], pair)
