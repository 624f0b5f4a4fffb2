"""One map, pasted as bytes or built from typed offsets."""

from dataclasses import replace

from explorer.core.dumps import parse_dump
from explorer.core.scalars import parse_integer
from explorer.refmap import encode
from explorer.refmap.notation import format_offsets, parse_offsets
from explorer.widgets.parts import Bar, Choice, Input, Split, Stack, Text, TextArea
from explorer.widgets.refmap.walk_view import Map, WalkView

_ORDERS = {None: "as detected", "memory": "memory order", "words": "little-endian words"}
_HINTS = {
    "instance": "type them to build a map: 8 16 24 40",
    "stack": "16 24, compressed c:40, derived 48@24",
}
_MOST_ECHOED = 2000


class MapPage(Stack):
    """`paste_area` holds the map's bytes as text; typed offsets rewrite it."""

    def __init__(self, paste_area: TextArea) -> None:
        self._paste_area = paste_area
        self._from_offsets = False
        self.view = view = WalkView()
        self.map_kind = Choice("Kind", {"instance": "instance map", "stack": "stack map"}, self._reread)
        self.size = Choice("References", {8: "8 bytes", 4: "4 bytes"}, self._reread)
        self.order = Choice("Hex is in", _ORDERS, lambda _: self.paste(paste_area.value))
        self.index = Input("Index", self._set_index, "0", live=True, width=6)
        self.base = Input("Base", self._set_base, "0", live=True, width=18)
        self.object_size = Input("Object size", self._set_object_size, placeholder="any", live=True, width=6)
        self.offsets = Input("Offsets", self._build, live=True)
        self.reading = Text(style="muted")
        slots = Stack(view.grid, view.stop_bar, title="Slots")
        super().__init__(
            self.reading,
            Bar(self.map_kind, self.size, self.order, self.index, self.base, self.object_size),
            Bar(self.offsets),
            view.fault,
            Split(Stack(view.stepper, view.bytes), slots),
        )

    def configure(self, index: int, kind: str, reference_size: int, base: int) -> None:
        self.index.value, self.base.value = str(index), hex(base)
        self.map_kind.value, self.size.value = kind, reference_size
        self.view.map = Map(b"", index, kind, reference_size, base)

    def paste(self, text: str) -> None:
        dump = parse_dump(text, self.order.value)
        self._show(replace(self.view.map, data=dump.data))
        self.reading.value = f"Seen as {dump.reading}."

    def show_bytes(self, data: bytes) -> None:
        self._show(replace(self.view.map, data=data))
        self._echo(data)

    def _echo(self, data: bytes) -> None:
        group = 4 if self.map_kind.value == "instance" else 1
        self._paste_area.value = data.hex(" ", -group) if len(data) <= _MOST_ECHOED * 8 else ""
        self.order.value, self.reading.value = None, ""

    def _show(self, map: Map) -> None:
        self.view.show(map)
        self._from_offsets = False
        offsets = self.view.whole.offsets
        self.offsets.value = format_offsets(offsets) if len(offsets) <= _MOST_ECHOED else ""
        self.offsets.placeholder = _HINTS[map.kind]

    def _build(self, text: str) -> None:
        self._from_offsets = True
        data = encode(parse_offsets(text), kind=self.map_kind.value, reference_size=self.size.value)
        self.view.show(replace(self.view.map, data=data, index=0))
        self.index.value = "0"
        self._echo(data)

    def _reread(self, _: object) -> None:
        """Whichever the user gave last, bytes or offsets, stays as it is."""
        self.view.map = replace(self.view.map, kind=self.map_kind.value, reference_size=self.size.value)
        if self._from_offsets:
            self.offsets.on_change(self.offsets.value)
        else:
            self._show(self.view.map)

    def _set_index(self, text: str) -> None:
        self._show(replace(self.view.map, index=parse_integer(text or "0", "the index")))

    def _set_base(self, text: str) -> None:
        self.view.show(replace(self.view.map, base=parse_integer(text or "0", "the base")))

    def _set_object_size(self, text: str) -> None:
        size = parse_integer(text, "the object size") if text.strip() else None
        self.view.show(replace(self.view.map, object_size=size))
