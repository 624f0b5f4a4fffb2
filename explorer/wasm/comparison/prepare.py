"""Prepares the events of two traces for comparison."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.comparison.align import NEVER, PERHAPS, SURELY, Side
from explorer.wasm.trace import Trace

STREAMS = {
    "memory": (vocabulary.LOAD, vocabulary.STORE),
    "globals": (vocabulary.GLOBAL_GET, vocabulary.GLOBAL_UNKNOWN),
    "calls": (vocabulary.CALL, vocabulary.RETURN),
}

# The fields of a Side's shape.
DIRECTION, _TYPE = 0xF, 0x1FF0
_EXACT_TYPE = 0x1F00
_INTEGER, _FLOAT, _VECTOR, _REFERENCE = range(4)


class Stream(NamedTuple):
    """The memory events of a trace, or those of its globals or calls."""

    trace: Trace
    ids: np.ndarray

    def column(self, name: str) -> np.ndarray:
        return (
            self._rows(plain(self.trace.events, name))
            if len(self.ids)
            else plain(self.trace.events[:0], name)
        )

    def has(self, name: str) -> np.ndarray:
        return self._rows(present(self.trace.events, name))

    def printed(self, name: str) -> np.ndarray:
        return self.column(f"printed_{name}" if f"printed_{name}" in self.trace.events else name)

    def named(self, name: str, pattern: str) -> np.ndarray:
        """Where a categorical column matches."""
        matches = self.trace.events[name].cat.categories.str.contains(pattern)
        return (
            np.append(matches, False)[self.column(name)] if matches.any() else np.zeros(len(self.ids), bool)
        )

    def float_bits(self) -> np.ndarray:
        return self._rows(self.trace.events["float_value"].to_numpy()).view(np.uint64)

    def is_added(self) -> np.ndarray:
        """Where an event is a write that recording made visible, and that V8 itself does not print."""
        has_any = "origin" in self.trace.events
        return self.named("origin", "^(?!v8)") if has_any else np.zeros(len(self.ids), bool)

    def only(self, chosen: np.ndarray) -> "Stream":
        return self if chosen.all() else self._replace(ids=self.ids[chosen])

    def outermost_returns(self) -> "Stream":
        return self.only((self.column("kind") == vocabulary.RETURN) & (self.column("depth") == 1))

    def event_ids(self, rows: np.ndarray) -> np.ndarray:
        """ABSENT stays so."""
        return (
            rows if len(self.ids) == len(self.trace.events) else np.append(self.ids, vocabulary.ABSENT)[rows]
        )

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.ids) == len(values) else values[self.ids]


def stream(trace: Trace, name: str) -> Stream:
    return Stream(trace, np.flatnonzero(_is_in(trace, name)))


def _is_in(trace: Trace, name: str) -> np.ndarray:
    kind, (first, last) = trace.events["kind"].array.codes, STREAMS[name]
    return (kind >= first) & (kind <= last)


def is_traced(trace: Trace, name: str) -> bool:
    """Only a recording can say that a stream with no events was traced."""
    return bool(trace.run and name in trace.run.traced) or bool(_is_in(trace, name).any())


def side(events: Stream, name: str) -> Side:
    """With nothing marked as omitted."""
    count = len(events.ids)
    place, shape, known, low, high, has_value = (
        _memory_values(events) if name == "memory" else _plain_values(events, name)
    )
    return Side(
        *(place, events.column("memory"), shape, known, low, high, has_value),
        omitted=np.zeros(count, np.int8),
        is_ordinary=np.zeros(count, bool),
        next_kept=np.zeros(count, np.int64),
        site=np.zeros(count, np.int64),
        site_is_paired=np.zeros(1, bool),
    )


def _memory_values(events: Stream) -> tuple[np.ndarray, ...]:
    type_, low, has_value = events.column("type"), events.column("bits"), events.has("bits")
    if not has_value.all():
        # An f64 that lost its bits may have kept its whole decimal.
        floats = events.float_bits()
        has_decimal = ~has_value & ~np.isnan(floats.view(np.float64))
        low, has_value = np.where(has_decimal, floats, low), has_value | has_decimal
    shape = (type_.astype(np.int16) << 4 & _TYPE) | events.column("kind")
    known = ~(np.int16(_TYPE) * (type_ == vocabulary.ABSENT))
    return events.column("address"), shape, known, low, events.column("bits_high"), has_value


def _plain_values(events: Stream, name: str) -> tuple[np.ndarray, ...]:
    """Globals and results, whose type may not have been printed."""
    kind, type_ = events.column("kind"), events.column("type").astype(np.int64)
    is_integer, is_vector, is_reference = (
        events.has("int_value"),
        type_ == vocabulary.V128,
        type_ >= vocabulary.REF,
    )
    value_class = np.select([is_integer, is_vector, is_reference], [_INTEGER, _VECTOR, _REFERENCE], _FLOAT)
    # V8 tells references apart only by whether they may be null; their type numbers vary from run to run.
    exact_type = np.where(is_reference, events.named("type", r"^\(ref (?!null)"), type_ & 0xF)
    known = np.where((type_ == vocabulary.ABSENT) | (type_ == vocabulary.REF), ~_EXACT_TYPE, ~0)
    known[kind == vocabulary.GLOBAL_UNKNOWN] &= ~DIRECTION
    integers = events.column("int_value").view(np.uint64)
    low = np.select([is_integer, is_vector], [integers, events.column("bits")], events.float_bits())
    place = events.column("global_index" if name == "globals" else "function").astype(np.uint64)
    if name == "calls" and (kind == vocabulary.RETURN).all():
        # Two builds number their functions differently, and may still give the same results.
        place[:] = 0
    shape = kind | value_class << 4 | exact_type << 8
    return (
        place,
        shape.astype(np.int16),
        known.astype(np.int16),
        low,
        events.column("bits_high"),
        ~is_reference,
    )


def allow_for_tiers(name: str, streams: tuple[Stream, Stream], sides: list[Side]) -> list[np.ndarray]:
    """Mark in `sides` what the other trace's tier leaves out. Returns the loads of each that it narrowed."""
    narrowed = [np.zeros(len(events.ids), bool) for events in streams]
    if name == "globals":
        for events, other, own in zip(streams, streams[::-1], sides, strict=True):
            own.is_ordinary[:] = own.has_value
            is_liftoff = other.trace.events["tier"].array.codes == vocabulary.LIFTOFF
            if (is_liftoff & (other.trace.dialects == vocabulary.NODE_25)).any():
                own.omitted[events.column("type") >= vocabulary.REF] = SURELY
    is_liftoff = [events.column("tier") == vocabulary.LIFTOFF for events in streams]
    if name != "memory" or all(rows.all() and len(rows) for rows in is_liftoff):
        return narrowed

    for row, (events, own) in enumerate(zip(streams, sides, strict=True)):
        is_atomic = is_liftoff[row] & events.named("opcode", "atomic") & ~events.is_added()
        own.is_ordinary[:] = ~is_liftoff[row] | (events.has("opcode") & ~is_atomic)
        if not is_liftoff[1 - row].all() or not len(is_liftoff[1 - row]):
            own.omitted[is_atomic] = SURELY
    if not all((events.trace.dialects[events.ids] == vocabulary.NODE_26).all() for events in streams):
        _number_sites(streams, sides)
        for row in range(2):
            if not is_liftoff[1 - row].all():
                _mark_possible_atomics(streams[row], sides[row], sides[1 - row])
        narrowed = _narrow_widening_loads(streams, sides)
    return narrowed


def _number_sites(streams: tuple[Stream, Stream], sides: list[Side]) -> None:
    keys = [
        events.column("function").astype(np.int64) << 32 | events.column("position") for events in streams
    ]
    numbers, sites = pd.factorize(np.concatenate(keys))
    for row, site in enumerate(np.split(numbers, [len(keys[0])])):
        sides[row] = sides[row]._replace(site=site, site_is_paired=np.zeros(len(sites), bool))


def _mark_possible_atomics(events: Stream, own: Side, other: Side) -> None:
    """With no opcode to go by, an aligned integer access that TurboFan never printed may be an atomic."""
    is_shared = np.bincount(other.site[other.is_ordinary], minlength=len(own.site_is_paired))[own.site] > 0
    is_aligned = own.place.astype(np.uint8) & (events.column("width") - np.uint8(1)) == 0
    could_be = ~own.is_ordinary & ~is_shared & is_aligned & events.has("int_value")
    own.omitted[could_be & (own.omitted == NEVER)] = PERHAPS
    if could_be.any():
        kept = np.where(own.omitted == NEVER, np.arange(len(could_be)), len(could_be))
        np.minimum.accumulate(kept[::-1], out=own.next_kept[::-1])


def settle_atomics(own: Side, rows: np.ndarray, partners: np.ndarray, omitted: np.ndarray) -> None:
    """Correct `omitted` now that all pairs are known: an atomic keeps lacking a partner once it has begun to.

    It may have had partners until the other run changed tier. Then one miss alone is no evidence.
    """
    lone = np.flatnonzero(partners < 0)
    lone = lone[own.omitted[rows[lone]] == PERHAPS]
    if not len(lone):
        return
    sites, site_count = own.site[rows[lone]], len(own.site_is_paired)
    first_miss = np.full(site_count, len(rows))
    np.minimum.at(first_miss, sites, lone)
    paired = np.flatnonzero((rows >= 0) & (partners >= 0))
    paired_sites = own.site[rows[paired]]
    is_later = paired > first_miss[paired_sites]
    against = np.bincount(paired_sites[is_later], minlength=site_count)
    against[paired_sites[~is_later]] += 1
    omitted[lone] = (np.bincount(sites, omitted[lone], site_count) > against)[sites]


def _narrow_widening_loads(streams: tuple[Stream, Stream], sides: list[Side]) -> list[np.ndarray]:
    """TurboFan on Node 18 to 22 prints one lane of a widening load, so only that lane can be compared."""
    lane = np.full(len(sides[0].site_is_paired), vocabulary.ABSENT, np.int8)
    wide = []
    for events, own in zip(streams, sides, strict=True):
        types, is_load = events.column("type"), events.column("kind") == vocabulary.LOAD
        is_old = events.trace.dialects[events.ids] == vocabulary.NODE_16
        prints_lanes = is_old & (events.column("tier") == vocabulary.TURBOFAN)
        is_lane = prints_lanes & is_load & (types < vocabulary.I64)
        lane[own.site[is_lane]] = types[is_lane]
        wide.append(~prints_lanes & is_load & (types == vocabulary.I64))
    for row, is_wide in enumerate(wide):
        own = sides[row] = sides[row]._replace(low=sides[row].low.copy())
        is_wide[is_wide] = lane[own.site[is_wide]] != vocabulary.ABSENT
        lane_type = lane[own.site[is_wide]].astype(np.int64)
        own.shape[is_wide] = own.shape[is_wide] & ~_TYPE | lane_type << 4
        own.low[is_wide] &= (np.uint64(1) << 8 * vocabulary.WIDTHS[lane_type].astype(np.uint64)) - np.uint64(
            1
        )
    return wide
