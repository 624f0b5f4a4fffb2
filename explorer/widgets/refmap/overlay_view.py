"""A map laid over an object or a stack frame: its steps, what each slot holds, and the bytes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.core.steps import Span
from explorer.refmap import Overlay
from explorer.widgets.parts import (
    Bytes,
    Call,
    Column,
    Content,
    Piece,
    Record,
    Stack,
    Table,
    Text,
    Tracked,
    api,
    hex_text,
    hue,
    plain,
    run,
)
from explorer.widgets.refmap.opened_image import OpenedImage
from explorer.widgets.refmap.slot_grid import POINTER_SIZE
from explorer.widgets.refmap.walk_view import WalkView

_STATUS_STYLES = {"null": "muted", "not in the dump": "muted", "in a chunk's used part": ""}
_SLOT_STYLES = {"field": hue(2), "element": hue(2), "compressed": hue(2), "monitor": hue(3)}
_SLOT_STYLES |= {"pointer": hue(0), "derived": hue(4)}
_LONGEST_TEXT = 300


def contents_column(on_reference: Callable[[int], object]) -> Column:
    """Return the column that says what each slot holds. Its links call `on_reference` with a position."""

    def dress(slot: Record, contents: Content) -> Content:
        if slot["status"] != "valid":
            style = "error" if slot["is_broken"] else _STATUS_STYLES.get(slot["status"], "warning")
            return Piece(plain(contents), style)
        name, position = slot["class_name"], slot["position"]
        title = f"A valid reference to the {name} at position {position:#x}"
        link = Piece(name, action=partial(on_reference, position), title=title)
        return [link, plain(contents).removeprefix(name)]

    return Column("holds", dress=dress, derive=api.refmap.slot_contents, keeps_end=True, least=22)


class OverlayView(WalkView):
    """Links call `on_reference` with a position, or `on_class` with a label. Plain slots have no filter."""

    _call = Tracked[Call]()

    def __init__(
        self, on_reference: Callable[[int], object], on_class: Callable[[int], object], *, plain_slots: bool
    ) -> None:
        super().__init__()
        self._on_class = on_class
        columns = [
            Column("offset"),
            Column("role"),
            Column("value", hex_text),
            contents_column(on_reference),
        ]
        example = 'status != "valid"'
        self.slots = Table(
            "Slots", columns, height=6, empty="No references.", example=example, plain=plain_slots
        )
        self._heading = Text()
        self._held = Bytes("Object", self._choose_byte, per_line=8, height=4, styles=_SLOT_STYLES)
        contents = Stack(self.slots, self._held, title="Slots, and the bytes that hold them")
        self.body.parts = [self._heading, self.fault, self.stepper, self.bytes, contents]
        self.body.derive(self._list_slots, contents)
        self.keep_in_step(self.slots)
        self.body.derive(self._light_slot, self._held)

    def show(self, opened: OpenedImage, overlay: Call) -> None:
        self.map, self._call = opened.map_of(run(overlay)), overlay

    def withdraw(self) -> None:
        super().withdraw()
        self._call = None  # type: ignore[assignment]

    @property
    def overlay(self) -> Overlay:
        """The overlay on screen."""
        overlay: Overlay = run(self._call)
        return overlay

    def _list_slots(self) -> None:
        overlay = self.overlay
        self._heading.value = self._describe(overlay)
        self.slots.show(self._call.slots)
        self._held.show(overlay.data, self._spans, (overlay.walk.base + overlay.data_offset) % (1 << 64))

    def _describe(self, overlay: Overlay) -> Content:
        walk, text = overlay.walk, overlay.text
        if overlay.class_id is None:
            return Piece(f"Stack map {walk.index} over the frame at {walk.base:#x}", "strong")
        return [
            Piece(overlay.class_name or "", "code strong", partial(self._on_class, overlay.class_id)),
            f" at {'' if overlay.position is None else 'position '}{walk.base:#x}",
            "" if text is None else f" “{text[:_LONGEST_TEXT]}{'…' * (len(text) > _LONGEST_TEXT)}”",
        ]

    def go_to_offset(self, offset: int) -> None:
        """Choose the slot at this offset, and so go to the step that visits it."""
        nth = self.overlay.slots["offset"].tolist().index(offset)
        self._go_to_slot(nth)
        self.slots.select(nth)

    def _span(self, offset: int, role: str) -> Span:
        start = offset - self.overlay.data_offset
        size = POINTER_SIZE if role in ("pointer", "derived") else self.overlay.walk.reference_size
        return Span(start, start + size, role)

    def _slots_between(self, start: int, stop: int) -> list[tuple[int, Span]]:
        slots = self.overlay.slots
        starts = slots["offset"].to_numpy() - self.overlay.data_offset
        rows = np.flatnonzero((starts > start - POINTER_SIZE) & (starts < stop))
        near = zip(rows.tolist(), slots["offset"].take(rows), slots["role"].take(rows), strict=True)
        return [(row, self._span(offset, role)) for row, offset, role in near]

    def _spans(self, start: int, stop: int) -> list[Span]:
        return [span for _, span in self._slots_between(start, stop)]

    def _light_slot(self) -> None:
        slot = self.slots.selected
        span = self._span(slot["offset"], slot["role"]) if slot else None
        self._held.light(span if span and 0 <= span.start < len(self._held.data) else None)

    def _choose_byte(self, position: int) -> None:
        for row, span in self._slots_between(position, position + 1):
            if position < span.end:
                self.slots.select(row)
