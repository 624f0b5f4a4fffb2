"""Pairs the events of one stream, and gives each pair the reason for its verdict."""

from functools import reduce

import numpy as np

from explorer.wasm import vocabulary
from explorer.wasm.comparison import align, outcomes, prepare
from explorer.wasm.comparison.align import Side
from explorer.wasm.comparison.prepare import Stream

VERDICTS = ("same", "differs", "omitted", "uncompared")
SAME, DIFFERS, OMITTED, UNCOMPARED = range(len(VERDICTS))

LOST_OR_ATOMIC = "lost, or an atomic; the module would tell"
# Each reason has one verdict.
REASONS = {
    "": SAME,
    "direction": DIFFERS,
    "address": DIFFERS,
    "index": DIFFERS,
    "memory": DIFFERS,
    "type": DIFFERS,
    "value": DIFFERS,
    "NaN payload": DIFFERS,
    "function": DIFFERS,
    "only in a": DIFFERS,
    "only in b": DIFFERS,
    **dict.fromkeys(outcomes.REASONS, DIFFERS),
    "atomic, which TurboFan does not trace": OMITTED,
    "reference, which Liftoff does not trace": OMITTED,
    "not traced in the other run": OMITTED,
    "after the other run was cut short": OMITTED,
    LOST_OR_ATOMIC: UNCOMPARED,
    "the text has no bits": UNCOMPARED,
    "inlining lost the direction": UNCOMPARED,
    "only one lane was printed": UNCOMPARED,
    "a reference's address varies": UNCOMPARED,
}
CODE = {reason: code for code, reason in enumerate(REASONS)}
VERDICT_OF_REASON = np.array(list(REASONS.values()), np.int8)


def compare(
    name: str, streams: tuple[Stream, Stream], rule: str, is_untraced: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row in each stream of every pair, and its reason."""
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
    for own, rows_here, rows_there, label, other in (
        (both[0], left, right, "a", streams[1].trace),
        (both[1], right, left, "b", streams[0].trace),
    ):
        prepare.settle_atomics(own, rows_here, rows_there, omitted)
        lone = np.flatnonzero(rows_there < 0)
        may_be_atomic = own.omitted[rows_here[lone]] == align.PERHAPS
        reasons[lone] = _first_that_holds(
            len(lone),
            {
                "not traced in the other run": is_untraced,
                "after the other run was cut short": other.lacks_end
                and lone > np.flatnonzero(rows_there >= 0).max(initial=-1),
                f"only in {label}": ~omitted[lone],
                "reference, which Liftoff does not trace": name == "globals",
                LOST_OR_ATOMIC: may_be_atomic,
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
    if name == "calls":
        # V8 prints a float result to six places, but a recording has the whole of it.
        is_exact = all(events.trace.run and events.trace.run.result for events in streams)
        lost_bits = either([rows & ~e.has("int_value") for rows, e in zip(is_number, streams, strict=True)])
        lost_bits &= not is_exact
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
            "the text has no bits": lost_bits & ~is_reference,
            "only one lane was printed": either(narrowed),
        },
    )


def _first_that_holds(count: int, conditions: dict[str, np.ndarray | bool]) -> np.ndarray:
    reasons = np.zeros(count, np.int8)
    for reason, holds in reversed(conditions.items()):
        np.copyto(reasons, CODE[reason], where=holds)
    return reasons
