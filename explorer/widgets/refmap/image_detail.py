"""What is chosen in an image: a map to step through, laid over an object or a frame if there is one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.core.steps import Span
from explorer.refmap import Image, Overlay
from explorer.refmap.records import POINTER_SIZE
from explorer.widgets.parts import Bytes, Column, Content, Piece, Record, Stack, Table, Text, hex_text, hue
from explorer.widgets.refmap.walk_view import Map, WalkView

_STATUS_STYLES = {"null": "muted", "misaligned": "error", "not an object": "error"}
_SLOT_STYLES = {"field": hue(2), "element": hue(2), "compressed": hue(2), "monitor": hue(3)}
_SLOT_STYLES |= {"pointer": hue(0), "derived": hue(4)}


class ImageDetail(Stack):
    def __init__(self, image: Image, on_follow: Callable[[int], object]) -> None:
        self._image, self._followed = image, on_follow
        self.overlay: Overlay | None = None
        self.heading = Text()
        self.view = view = WalkView(self._follow_walk, narrow=True)
        columns = [
            Column("offset"),
            Column("role"),
            Column("value", hex_text),
            Column("holds", render=self._holds),
        ]
        self.slots = Table(
            "Slots", columns, on_select=self._choose_slot, height=6, empty="No references.", plain=True
        )
        self.bytes = Bytes("Object", self._choose_byte, height=4, styles=_SLOT_STYLES)
        self._contents = Stack(view.grid, self.slots, self.bytes, title="Slots")
        self._walk = Stack(view.fault, view.stepper, view.bytes, self._contents, view.stop_bar)
        super().__init__(self.heading, self._walk)

    def show_hint(self, hint: str) -> None:
        self.heading.value, self.overlay, self._walk.visible = Piece(hint, "muted"), None, False
        self.slots.show(pd.DataFrame())

    def show_map(self, heading: Content, map: Map, overlay: Overlay | None = None) -> None:
        self.heading.value, self.overlay, self._walk.visible = heading, overlay, True
        self._contents.title = "Slots" if overlay is None else "Slots, and the bytes that hold them"
        self.view.grid.visible = overlay is None
        self.slots.visible = self.bytes.visible = overlay is not None
        if overlay is not None:
            self.slots.show(overlay.slots)
            self.bytes.show(overlay.data, self._spans, (overlay.walk.base + overlay.data_offset) % (1 << 64))
            map = replace(map, base=overlay.walk.base)
        self.view.show(map)

    def _holds(self, slot: Record) -> Content:
        if slot["status"] != "valid":
            return Piece(slot["status"], _STATUS_STYLES.get(slot["status"], "warning"))
        title = f"A valid reference to position {slot['position']:#x}"
        link = Piece(slot["class_name"], action=partial(self._followed, slot["position"]), title=title)
        return link if slot["text"] is None else [link, f" “{slot['text']}”"]

    def _span(self, offset: int, role: str) -> Span:
        assert self.overlay is not None
        is_pointer = role in ("pointer", "derived")
        start = offset - self.overlay.data_offset
        return Span(start, start + (POINTER_SIZE if is_pointer else self._image.reference_size), role)

    def _slots_between(self, start: int, stop: int) -> list[tuple[int, Span]]:
        assert self.overlay is not None
        slots = self.overlay.slots
        starts = slots["offset"].to_numpy() - self.overlay.data_offset
        rows = np.flatnonzero((starts > start - POINTER_SIZE) & (starts < stop))
        near = zip(rows.tolist(), slots["offset"].take(rows), slots["role"].take(rows), strict=True)
        return [(row, self._span(offset, role)) for row, offset, role in near]

    def _spans(self, start: int, stop: int) -> list[Span]:
        return [span for _, span in self._slots_between(start, stop)]

    def _light(self, slot: Record) -> None:
        span = self._span(slot["offset"], slot["role"])
        self.bytes.light(span if 0 <= span.start < len(self.bytes.data) else None)

    def _choose_slot(self, slot: Record) -> None:
        # An array's elements come after the slots of the map, and have no steps.
        if slot.id < len(self.view.trail.offsets):
            self.view.go_to_slot(slot.id)
        self._light(slot)

    def _choose_byte(self, position: int) -> None:
        for row, span in self._slots_between(position, position + 1):
            if position < span.end:
                self.slots.select(row)

    def _follow_walk(self, visited: int, visiting: bool) -> None:
        if self.overlay is not None and visiting:
            self.slots.select(visited - 1, notify=False)
            assert self.slots.selected is not None
            self._light(self.slots.selected)
