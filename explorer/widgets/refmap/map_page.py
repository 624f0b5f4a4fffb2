"""One map, given as bytes or built from typed offsets."""

from dataclasses import replace
from typing import TYPE_CHECKING

from explorer.core.errors import one_of, whole_number
from explorer.widgets.parts import (
    Bar,
    Call,
    Choice,
    Column,
    Input,
    Piece,
    Readings,
    Split,
    Stack,
    Table,
    TabPage,
    Text,
    api,
    blame,
    hex_text,
    named,
    run,
)
from explorer.widgets.refmap.fields import number_in
from explorer.widgets.refmap.walk_view import Map, WalkView

if TYPE_CHECKING:
    from explorer.widgets.refmap.explorer import RefMapExplorer  # noqa: F401

_ORDERS = {None: "as detected", "memory": "memory order", "words": "little-endian words"}
_HINTS = {
    "instance": "type them to build a map: 8 16 24 40",
    "stack": "16 24, compressed c:40, derived 48@24",
}


class MapFields:
    """How to read or build a map. The explorer owns these, so that they outlast a paste."""

    def __init__(self) -> None:
        self.kind = Choice("Kind", {"instance": "instance map", "stack": "stack map"})
        self.size = Choice("References", {8: "8 bytes", 4: "4 bytes"})
        self.index = Input("Index", value="0", live=True, width=6)
        self.base = Input("Base", value="0", live=True, width=18)
        self.object_size = Input("Object size", placeholder="any", live=True, width=6)
        self.origin = Choice("Walk", {"bytes": "the given bytes", "offsets": "the typed offsets"})
        self.offsets = Input("Offsets", self._prefer_offsets, live=True)

    def configure(self, index: int, kind: str, reference_size: int, base: int) -> None:
        self.kind.value = one_of("kind", kind, self.kind.options)
        self.size.value = int(one_of("reference_size", reference_size, sorted(self.size.options)))
        self.index.value = str(whole_number(index, "index"))
        self.base.value = hex(whole_number(base, "base"))

    def _prefer_offsets(self, text: str) -> None:
        self.origin.value = "offsets" if text.strip() else "bytes"


class MapPage(TabPage["RefMapExplorer"]):
    tab = "Map"
    table: Table

    def build(self) -> None:
        self._fields = fields = self.host.map_fields
        self._order, self._readings = Choice("Hex is in", _ORDERS), Readings()
        self._note = Text(style="muted")
        self.table = Table(
            "Visits",
            [Column("offset"), Column("address", hex_text)],
            height=6,
            empty="The walk visits no slot.",
            example="offset > 16",
        )
        self.view = view = WalkView(narrow=False)
        steps = Stack(view.stepper, view.bytes, Stack(view.grid, title="Slots"))
        view.body.parts = [view.fault, Split(steps, self.table)]
        view.body.derive(lambda: self.table.show(view.attempt.slots), self.table)
        view.keep_in_step(self.table)
        self.parts = [
            self._readings,
            self._note,
            Bar(fields.kind, fields.size, self._order, fields.index, fields.base, fields.object_size),
            Bar(fields.origin, fields.offsets),
            view,
        ]
        self.derive(self._choose_map, view, self._note)

    def _choose_map(self) -> None:
        fields = self._fields
        is_built = fields.origin.value == "offsets"
        fields.index.visible = not is_built
        self._order.visible = not is_built and isinstance(self.host.subject, str)
        fields.offsets.placeholder, self._note.value = _HINTS[fields.kind.value], ""
        self._readings.clear()
        map = Map(self._built() if is_built else self._given(), 0, fields.kind.value, fields.size.value)
        index = 0 if is_built else number_in(fields.index) or 0
        self.view.map = replace(
            map, index=index, base=number_in(fields.base) or 0, object_size=number_in(fields.object_size)
        )

    def _given(self) -> Call:
        given = self.host.subject
        if isinstance(given, Call):
            return given
        order = {"order": self._order.value} if self._order.value else {}

        def read(**reading: str) -> Call:
            dump = named("dump", api.parse_dump(named("text", given), **order | reading))
            self._note.value = f"Seen as {run(dump).reading}."
            return dump.data

        with blame(self.host.source.field):
            return self._readings.read(given, read)

    def _built(self) -> Call:
        fields = self._fields
        offsets = api.refmap.parse_offsets(fields.offsets.value)
        built = named(
            "data", api.refmap.encode(offsets, kind=fields.kind.value, reference_size=fields.size.value)
        )
        with blame(fields.offsets):
            spelt = run(built).hex(" ", -4 if fields.kind.value == "instance" else 1)
        self._note.value = ["The offsets encode as ", Piece(spelt, "code"), " ", Piece("Copy", copies=spelt)]
        return built
