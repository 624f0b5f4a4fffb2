"""The tabs that list events: all of them under a heat map, and the history of an address."""

from itertools import pairwise
from typing import Any

from explorer.core import filters
from explorer.widgets.parts import (
    Bar,
    Button,
    Column,
    HeatMap,
    Hex,
    Record,
    Stack,
    Table,
    Text,
    hex_text,
    plural,
    untracked,
)
from explorer.widgets.wasm.columns import event_columns
from explorer.widgets.wasm.detail import EventDetail
from explorer.widgets.wasm.page import Page, same_event
from explorer.widgets.wasm.place import Place


class _EventList(Page):
    table: Table

    def make_list(self, **options: Any) -> Stack:
        self.table = Table(self.tab, key=same_event, mark=self._mark, height=10, **options)
        return Stack(self.table, EventDetail(self, self.table))

    def _columns(self) -> list[Column]:
        return event_columns(self.host.trace, self.go_to_writer, self.host.subject.trace)

    def _mark(self, event: Record) -> str:
        if event.get("untraced_write"):
            return "warning"
        is_load = event["kind"] == "load"
        return "warning" if is_load and event.id in self.host.trace.untraced_writes.index else ""


class EventsPage(_EventList):
    tab = "Events"

    def build(self) -> None:
        self._heat_map = HeatMap(
            "Accesses by address and time", self._narrow, unit="accesses", empty="No loads or stores to draw."
        )
        events = self.make_list(
            empty="This trace has no events.",
            example='kind == "store" and 0x400 <= address < 0x800',
            facets=["kind", "tier", "function", "function_name", "type"],
        )
        # The filter serves the heat map too, and needs the whole width.
        self.table.parts = [part for part in self.table.parts if part is not self.table.tools]
        self.parts = [self.table.tools, self._heat_map, events]
        self.derive(self._list_events, events)
        self.derive(self._draw_heat, self._heat_map)

    def _list_events(self) -> None:
        self.table.show(self.host.subject.trace.events, self._columns())

    def _draw_heat(self) -> None:
        heat = self._heat = self.host.trace.heat_map(self.table.arrangement.passing)
        starts = heat.addresses.tolist()
        breaks = [row for row, (low, high) in enumerate(pairwise(starts), 1) if high - low > heat.block_bytes]
        periods = [f"line {line:,}" for line in heat.lines[:-1].tolist()]
        last_bytes = [hex_text(start + heat.block_bytes - 1) for start in starts]
        last_lines = [f"line {line - 1:,}" for line in heat.lines[1:].tolist()]
        self._heat_map.show(
            heat.counts, list(map(hex_text, starts)), periods, breaks, (last_bytes, last_lines)
        )

    def _narrow(self, rows: range, columns: range) -> None:
        heat, answer = self._heat, self.table.arrangement.answer
        low, high = int(heat.addresses[rows[0]]), int(heat.addresses[rows[-1]]) + heat.block_bytes
        clauses = {
            "address": f"{low:#x} <= address < {high:#x}",
            "line": f"{heat.lines[columns[0]]} <= line < {heat.lines[columns.stop]}",
        }
        text = self.table.box.value
        for column, clause in clauses.items():
            text = filters.with_clause(text, answer, column, clause, answer.displays)
        self.table.filter(text)


class HistoryPage(_EventList):
    tab = "History"

    def build(self) -> None:
        self.place = Place()
        self._summary = Text(style="muted")
        history = self.make_list(empty="No traced access touches these bytes.", facets=["kind"])
        # Any event brings the answer up to date with what was typed.
        show = Button("Show", lambda: None)
        self.parts = [Bar(*self.place.fields, show, self._summary), history]
        self.derive(self._list_accesses, history, self._summary)

    def _list_accesses(self) -> None:
        trace = self.host.trace
        memory = self.place.memory(trace)
        address, width = self.place.byte_range(trace)
        if not self.place.address.value.strip():
            self._summary.value = ""
            self.table.show(None, empty="Type an address, or follow an event's history link.")
            return
        history = self.host.subject.trace.history(Hex(address), width, memory, **self.place.instance(trace))
        doubt = Column(
            "contradicted_by", title="The load that shows that something untraced wrote these bytes"
        )
        self.table.show(history, [*self._columns(), *([doubt] if len(trace.untraced_writes) else [])])
        with untracked():
            kinds = self.table.result["kind"]
        stores = int((kinds == "store").sum())
        self._summary.value = (
            f"{plural(stores, 'store')} and {plural(len(kinds) - stores, 'load')} touch these bytes."
        )
