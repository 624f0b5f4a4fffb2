"""The hex view of memory as it stood after an event."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import pandas as pd

from explorer.core.steps import Span
from explorer.widgets.parts import (
    Bar,
    Button,
    Bytes,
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
    blame,
    hex_text,
    hue,
    records_of,
)
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.blocks import block_facts
from explorer.widgets.wasm.columns import event_columns
from explorer.widgets.wasm.frames import summary_with_caller
from explorer.widgets.wasm.page import Page, same_event
from explorer.widgets.wasm.place import Place, typed_number

_EARLIER = "written before these lines"
_STYLES = {
    "stored": hue(1),
    "initial": hue(2),
    "observed": hue(0),
    _EARLIER: hue(4),
    "untraced": "error",
    "unknown": "gap",
}
_MEANINGS = {
    "stored": "a traced store wrote it",
    "initial": "as the module starts: a data segment, or zero",
    "observed": "only seen by a load",
    _EARLIER: "the trace starts mid-run, and a load showed this value",
    "untraced": "a load contradicts the replay, so something untraced wrote it",
    "unknown": "the trace does not show it",
}
_CAVEAT = (
    "V8 does not trace memory.copy, memory.fill, atomic updates or the host. "
    "What they wrote shows here only once a load has read it. The Record tab makes them visible."
)
# The view scrolls over this much of a memory; typing an address reaches the rest of a 64-bit one.
_WINDOW = 1 << 32
_WASM_PAGE = 1 << 16


class _Replayed:
    """Memory as the hex view takes it. Only the bytes on screen are replayed."""

    def __init__(self, read: Callable[[int, int], pd.DataFrame], base: int, length: int) -> None:
        self._read = read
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
        self._place = Place()
        self._event = Input("After event", width=10)
        self._slider = Slider("Time", self._go)
        back, onward = Button("Back", partial(self._step, -1)), Button("Next", partial(self._step, 1))
        self._now = Text()
        self._bytes = Bytes("Memory bytes", self._choose_byte, height=16, styles=_STYLES)
        self._lit: tuple[int, int] | None = None
        self._facts = Facts()
        self._legend, self._caveat = Text(), Text(_CAVEAT, "muted")
        self.table = Table(
            "Untraced writes",
            key=same_event,
            on_select=lambda load: self.point(load["address"], load.id, load["memory"], load["width"] or 1),
            height=6,
            empty="No load contradicts the replay.",
        )
        controls = Bar(*self._place.fields, self._event, back, onward, self._slider)
        contents = Split(Stack(self._bytes, self._legend), Stack(self._facts, self._caveat), 0.65)
        self._view = Stack(controls, self._now, contents)
        self._view.derive(self._replay, self._now, contents)
        self._absence = Text("This trace has no loads or stores.", "muted")
        self.parts = [
            self._absence,
            self._view,
            Stack(self.table, title="Loads that reveal an untraced write"),
        ]
        self.derive(self._list_loads, self.table)

    def point(self, address: int, event: int | None, memory: int, width: int) -> None:
        """Fill in the fields, for a link or a caller. What the trace would refuse changes nothing."""
        trace = self.host.trace
        if event is not None:
            trace.memory_at(event, address, 0, memory)
        self._place.point(trace, address, width, memory, event)
        self._event.value = "" if event is None else str(event)

    def _go(self, event: int) -> None:
        self._event.value = str(event)

    def _step(self, by: int) -> None:
        last = self._slider.last
        self._go(min(max(typed_number(self._event, last) + by, 0), last))

    def _choose_byte(self, offset: int) -> None:
        trace = self.host.trace
        self._place.point(trace, self._bytes.address + offset, 1, self._place.memory(trace))

    def _list_loads(self) -> None:
        trace = self.host.trace
        self._view.visible, self._absence.visible = bool(trace.memories), not trace.memories
        self.table.show(self.host.subject.trace.untraced_writes, event_columns(trace, self.go_to_writer))
        self._caveat.visible = not (len(trace.instances) and trace.instances["is_complete"].all())
        self._legend.value = [
            Piece(state, f"badge {style}", title=_MEANINGS[state])
            for state, style in _STYLES.items()
            if state != _EARLIER or trace.is_excerpt
        ]
        if trace.memories:
            addresses = trace.events["address"]
            self._first, self._highest = int(addresses[addresses.first_valid_index()]), int(addresses.max())
            self._slider.last = len(addresses) - 1
            self._place.address.placeholder = hex_text(self._first)
            self._event.placeholder = str(self._slider.last)

    def _replay(self) -> None:
        trace = self.host.trace
        memory = self._place.memory(trace)
        address, width = self._place.byte_range(trace, self._first)
        event = typed_number(self._event, self._slider.last)
        instance = self._place.instance(trace).get("instance")
        read = partial(trace.memory_at, event, memory=memory, instance=instance)
        with blame(self._event):
            byte = records_of(read(address, 1))[0]
        self._slider.value = event
        summary = cells.summary(trace, cells.event_record(trace, event))
        self._now.value = ["After ", self.link(event), ": ", summary]
        self._show_bytes(address, width, read)
        self._describe(byte, width, memory)

    def _show_bytes(self, address: int, width: int, read: Callable[[int, int], pd.DataFrame]) -> None:
        base, top = address - address % _WINDOW, self._bytes.top
        length = min((max(self._highest, address) - base) // _WASM_PAGE * _WASM_PAGE + _WASM_PAGE, _WINDOW)
        replayed = _Replayed(read, base, length)
        self._bytes.show(replayed, replayed.spans, base)
        self._bytes.top = top
        self._bytes.light(Span(address - base, address - base + width))
        if self._lit == (address, width):
            # Going through time leaves the view where the user scrolled it.
            self._bytes.top = top
        self._lit = address, width

    def _describe(self, byte: Record, width: int, memory: int) -> None:
        trace, address = self.host.trace, byte["address"]
        state = _state(byte["state"], byte["untraced_write"])
        history = partial(self.host.show_history, address, width, memory, byte["event"])
        facts: dict[str, Content] = {
            "byte": [f"{address:#x}  ", Piece("history", action=history)],
            "value": "??" if byte["value"] is None else f"{byte['value']:#04x} ({byte['value']})",
            "state": f"{state}: {_MEANINGS[state]}",
        }
        if byte["event"] is not None:
            summary = summary_with_caller(trace, cells.event_record(trace, byte["event"]))
            facts["set by" if byte["state"] == "stored" else "seen by"] = [
                self.link(byte["event"]),
                ": ",
                summary,
            ]
        if byte["contradicted_by"] not in (None, byte["event"]):
            facts["in doubt"] = [self.link(byte["contradicted_by"]), ", the next access, loads another value"]
        self._facts.show(facts | block_facts(self, address, self._slider.value, memory))
