"""The tabs that list events: all of them under a heat map, and the history of an address."""

from itertools import pairwise
from typing import Any

from explorer.core import filters
from explorer.core.scalars import parse_integer
from explorer.wasm import Trace
from explorer.widgets.parts import Bar, Button, HeatMap, Input, Record, Split, Table, Text, hex_text, plural
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.detail import EventDetail
from explorer.widgets.wasm.page import Page


class _EventList(Page):
    table: Table

    def make_list(self, label: str, empty: str, **options: Any) -> Split:
        self.detail = EventDetail(self)
        self.table = Table(
            label, on_select=self.detail.show, mark=self._mark, empty=empty, height=14, **options
        )
        return Split(self.table, self.detail, 0.62)

    def fill(self, trace: Trace) -> None:
        self.table.columns = cells.event_columns(trace, self.detail.go_to_writer)
        self.detail.clear()

    def _mark(self, event: Record) -> str:
        is_load = event["kind"] == "load"
        return "warning" if is_load and event.id in self.host.trace.untraced_writes.index else ""


class EventsPage(_EventList):
    tab = "Events"

    def build(self) -> None:
        self.heat_map = HeatMap(
            "Accesses by address and time", self._narrow, unit="accesses", empty="No loads or stores to draw."
        )
        events = self.make_list(
            "Events",
            "This trace has no events.",
            on_filter=self._draw_heat,
            example='kind == "store" and 0x400 <= address < 0x800',
            facets=["kind", "tier", "function", "type"],
            code="trace.events",
        )
        # The filter serves the heat map too, and needs the whole width.
        self.table.parts = [part for part in self.table.parts if part is not self.table.tools]
        self.parts = [self.table.tools, self.heat_map, events]

    def fill(self, trace: Trace) -> None:
        super().fill(trace)
        self.table.show(trace.events)
        self._draw_heat()

    def _draw_heat(self) -> None:
        heat = self._heat = self.host.trace.heat_map(self.table.rows.passing)
        starts = heat.addresses.tolist()
        breaks = [row for row, (low, high) in enumerate(pairwise(starts), 1) if high - low > heat.block_bytes]
        periods = [f"line {line:,}" for line in heat.lines[:-1].tolist()]
        self.heat_map.show(heat.counts, list(map(hex_text, starts)), periods, breaks)

    def _narrow(self, rows: range, columns: range) -> None:
        heat, events = self._heat, self.host.trace.events
        low, high = int(heat.addresses[rows[0]]), int(heat.addresses[rows[-1]]) + heat.block_bytes
        first, last = heat.lines[columns[0]], heat.lines[columns.stop]
        text = filters.with_clause(self.table.applied, events, "address", f"{low:#x} <= address < {high:#x}")
        self.table.filter(filters.with_clause(text, events, "line", f"{first} <= line < {last}"))


class HistoryPage(_EventList):
    tab = "History"

    def build(self) -> None:
        self._address = Input("Address", lambda text: self._typed(), placeholder="0x414", width=18)
        self._width = Input("Bytes", lambda text: self._typed(), "1", width=6)
        self._memory = Input("Memory", lambda text: self._typed(), "0", width=3)
        self._summary = Text(style="muted")
        history = self.make_list(
            "History", "Type an address, or follow an event's history link.", facets=["kind"]
        )
        self.parts = [
            Bar(self._address, self._width, self._memory, Button("Show", self._typed), self._summary),
            history,
        ]

    def fill(self, trace: Trace) -> None:
        super().fill(trace)
        self._memory.visible = len(trace.memories) > 1
        self._memory.value, self._summary.value = str(min(trace.memories, default=0)), ""
        self.table.show(trace.events.iloc[:0])

    def show(self, address: int, width: int, memory: int, event: int | None = None) -> None:
        history = self.host.trace.history(address, width, memory)
        self._address.value, self._width.value, self._memory.value = (
            hex_text(address),
            str(width),
            str(memory),
        )
        stores = int((history["kind"] == "store").sum())
        counts = f"{plural(stores, 'store')} and {plural(len(history) - stores, 'load')}"
        self._summary.value = f"{counts} touch these bytes."
        self.table.empty = "No traced access touches these bytes."
        self.table.code = f"trace.history({address:#x}, {width}, {memory})"
        self.table.show(history, keep_filter=False)
        self.detail.clear()
        if event in history.index:
            self.table.select(event)
            self.table.rows.focus()

    def _typed(self) -> None:
        self.show(
            *(parse_integer(box.value, box.label) for box in (self._address, self._width, self._memory))
        )
