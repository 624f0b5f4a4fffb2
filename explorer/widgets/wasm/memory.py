"""The hex view of memory as it stood after an event."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import pandas as pd

from explorer.core.scalars import parse_integer
from explorer.core.steps import Span
from explorer.wasm import Trace
from explorer.widgets.parts import (
    Bar,
    Button,
    Bytes,
    Choice,
    Column,
    Content,
    Facts,
    Input,
    Piece,
    Record,
    Slider,
    Split,
    Stack,
    Table,
    Text,
    hex_text,
    hue,
)
from explorer.widgets.parts.rows import records_of
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.page import Page

_STYLES = {"stored": hue(1), "initial": "muted", "observed": hue(0), "untraced": "error", "unknown": "gap"}
_MEANINGS = {
    "stored": "a traced store wrote it",
    "initial": "as the module starts: a data segment, or zero",
    "observed": "only seen by a load",
    "untraced": "a load contradicted the replay, so something untraced wrote it",
    "unknown": "the trace does not show it",
}
_CAVEAT = (
    "V8 does not trace memory.copy, memory.fill, atomic updates or the host. "
    "What they wrote shows here only once a load has read it."
)
# The view scrolls over this much of a memory; typing an address reaches the rest of a 64-bit one.
_WINDOW = 1 << 32
_WASM_PAGE = 1 << 16


class _Replayed:
    """Memory as the hex view takes it. Only the bytes on screen are replayed."""

    def __init__(self, trace: Trace, event: int, memory: int, base: int, length: int) -> None:
        self._read = partial(trace.memory_at, event, memory=memory)
        self._base, self._length = base, length
        self._last: tuple[tuple[int, int], pd.DataFrame] | None = None

    def __len__(self) -> int:
        return self._length

    def _frame(self, start: int, stop: int) -> pd.DataFrame:
        if not self._last or self._last[0] != (start, stop):
            self._last = (start, stop), self._read(self._base + start, stop - start)
        return self._last[1]

    def __getitem__(self, part: slice) -> list[int | None]:
        return self._frame(part.start, part.stop)["value"].to_numpy(object, na_value=None).tolist()

    def spans(self, start: int, stop: int) -> Iterator[Span]:
        frame = self._frame(start, stop)
        for label, run in groupby(map(_state, frame["state"], frame["untraced_write"])):
            length = len(list(run))
            yield Span(start, start + length, label)
            start += length


def _state(state: str, is_untraced: bool) -> str:
    return "untraced" if is_untraced else state


class MemoryPage(Page):
    tab = "Memory"
    table: Table

    def build(self) -> None:
        self._address = Input("Address", self._typed_address, width=18)
        self._event = Input("After event", lambda text: self._go(parse_integer(text, "The event")), width=10)
        self._memory = Choice("Memory", [0], lambda memory: self._point(self._chosen, 1))
        self.slider = Slider("Time", self._go)
        back = Button("Back", lambda: self._go(max(self.slider.value - 1, 0)))
        onward = Button("Next", lambda: self._go(min(self.slider.value + 1, self.slider.last)))
        self._now = Text()
        self.bytes = Bytes(
            "Memory bytes",
            lambda offset: self._point(self.bytes.address + offset, 1),
            height=16,
            styles=_STYLES,
        )
        self._facts = Facts()
        legend = Text(
            [Piece(state, f"badge {style}", title=_MEANINGS[state]) for state, style in _STYLES.items()]
        )
        self.table = Table("Untraced writes", on_select=self._show_load, height=6, plain=True)
        self._untraced = Stack(self.table, title="Loads that reveal an untraced write")
        controls = Bar(self._address, self._memory, self._event, back, onward, self.slider)
        beside = Stack(self._facts, self._untraced, Text(_CAVEAT, "muted"))
        self._view = Stack(controls, self._now, Split(Stack(self.bytes, legend), beside, 0.65))

    def fill(self, trace: Trace) -> None:
        self.table.columns = [
            Column("id", render=lambda load: str(load.id), right=True),
            Column("load", render=partial(cells.summary, trace)),
        ]
        self.table.show(trace.untraced_writes)
        self._untraced.visible = len(trace.untraced_writes) > 0
        self.parts = [self._view if trace.memories else Text("This trace has no loads or stores.", "muted")]
        if trace.memories:
            self._memory.options = {memory: str(memory) for memory in trace.memories}
            self._memory.visible = len(trace.memories) > 1
            self.slider.last = len(trace.events) - 1
            self._highest = int(trace.events["address"].max())
            first = cells.event_record(trace, trace.events["address"].first_valid_index())
            self.show(first["address"], None, first["memory"], 1)

    def show(self, address: int, event: int | None, memory: int, width: int) -> None:
        event = self.slider.last if event is None else event
        self.host.trace.memory_at(event, address, width, memory)  # Refuses before anything changes.
        self._memory.value, self.slider.value = memory, event
        self._point(address, width)

    def _typed_address(self, text: str) -> None:
        self.show(parse_integer(text, "The address"), self.slider.value, self._memory.value, 1)

    def _show_load(self, load: Record) -> None:
        self.show(load["address"], load.id, load["memory"], load["width"])

    def _go(self, event: int) -> None:
        top = self.bytes.top
        self.show(self._chosen, event, self._memory.value, self._width)
        self.bytes.top = top

    def _point(self, address: int, width: int) -> None:
        trace, event, memory = self.host.trace, self.slider.value, self._memory.value
        self._chosen, self._width = address, width
        self._address.value, self._event.value = hex_text(address), str(event)
        self._now.value = [
            "After ",
            self.link(event),
            ": ",
            cells.summary(trace, cells.event_record(trace, event)),
        ]

        base, top = address - address % _WINDOW, self.bytes.top
        length = min((max(self._highest, address) - base) // _WASM_PAGE * _WASM_PAGE + _WASM_PAGE, _WINDOW)
        replayed = _Replayed(trace, event, memory, base, length)
        self.bytes.show(replayed, replayed.spans, base)
        self.bytes.top = top
        self.bytes.light(Span(address - base, address - base + width))
        self._describe(records_of(trace.memory_at(event, address, 1, memory))[0])

    def _describe(self, byte: Record) -> None:
        trace, address, state = (
            self.host.trace,
            byte["address"],
            _state(byte["state"], byte["untraced_write"]),
        )
        history = partial(self.host.show_history, address, self._width, self._memory.value)
        facts: dict[str, Content] = {
            "byte": [f"{address:#x}  ", Piece("history", action=history)],
            "value": "??" if byte["value"] is None else f"{byte['value']:#04x} ({byte['value']})",
            "state": f"{state}: {_MEANINGS[state]}",
        }
        if byte["event"] is not None:
            summary = cells.summary(trace, cells.event_record(trace, byte["event"]))
            facts["set by" if state == "stored" else "seen by"] = [self.link(byte["event"]), ": ", summary]
        self._facts.show(facts)
