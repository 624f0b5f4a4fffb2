"""Rows from a crash log or a debugger, with a map of the image laid over them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from explorer import refmap
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import (
    Bar,
    Call,
    Choice,
    Hex,
    Input,
    Piece,
    Readings,
    Split,
    Stack,
    TabPage,
    Text,
    TextArea,
    api,
    blame,
    named,
    run,
    untracked,
)
from explorer.widgets.refmap.fields import address_in, number_in
from explorer.widgets.refmap.objects_page import ObjectsPage
from explorer.widgets.refmap.overlay_view import OverlayView

if TYPE_CHECKING:
    from explorer.widgets.refmap.explorer import RefMapExplorer  # noqa: F401

_MAPS = {"header": "the class in its header", "class": "a class, by name", "frame": "a stack map, by index"}
_HOW_TO = (
    "Paste the words of an object or of a stack frame. With no rows, an address and the heap base "
    "show that object of the image heap, as it was built."
)


class DumpFields:
    """What the user knows of a crash. The explorer owns these, so that another image is judged by them."""

    def __init__(self, on_rows: Callable[[str], object]) -> None:
        hint = "0x7f3a64001a40: 0x000000000065d442 0x000000000041c2b8"
        self.rows = TextArea("Log or gdb rows", on_rows, placeholder=hint, lines=9)
        self.dump = Choice("Dump", {0: "1"})
        self._read: tuple[str, Call] | None = None
        self.readings = Readings()
        self.laid = Choice("Lay over it", _MAPS)
        self.class_name = Input("Class", placeholder="such as java.util.HashMap$Node")
        self.index = Input("Stack map", placeholder="as in the code table", width=18)
        self.address = Input("Starts at", placeholder="the first row", width=18)
        self.stack_pointer = Input("Stack pointer", placeholder="as in the log", width=18)
        self.heap_base = Input("Heap base", placeholder="as in the log", width=18)
        self.header = Input("Header word", placeholder="0x65d442", width=18)

    def crash(self) -> Call | None:
        """Return the chosen dump of the log in `rows`, or None while that is empty."""
        text = self.rows.value
        self.dump.visible = False
        if not text.strip():
            return None
        if self._read is None or self._read[0] != text:
            # With a line end, one line is never taken for a path.
            self._read = (
                text,
                named("crashes", api.refmap.read_log(named("log", text + "\n" * ("\n" not in text)))),
            )
        crashes = run(self._read[1])
        self.dump.options = {
            row: f"{row + 1}: {one.cause or 'no cause given':.60}" for row, one in enumerate(crashes)
        }
        self.dump.visible = len(crashes) > 1
        if self.dump.value >= len(crashes):
            self.dump.value = 0
        return self._read[1][self.dump.value]


class DumpPage(TabPage["RefMapExplorer"]):
    tab = "Crash dump"

    def build(self) -> None:
        self._fields = fields = self.host.dump_fields
        self._seen, self._hint, self._header_class = Text(style="muted"), Text(_HOW_TO, "muted"), Text()
        self._verdict = Text()
        self.view = OverlayView(self._follow, self.host.show_class, plain_slots=False)
        self.table = self.view.slots
        inputs = Stack(
            fields.rows,
            fields.readings,
            self._seen,
            Bar(fields.laid, fields.class_name, fields.index),
            Bar(fields.address, fields.stack_pointer, fields.heap_base),
            Bar(fields.header, self._header_class),
        )
        self.parts = [Split(inputs, Stack(self._hint, self._verdict, self.view), 0.46)]
        self.derive(self._lay, self.view, self._seen, self._hint, self._verdict, blame=fields.rows)
        self.view.body.derive(self._go_to_broken, self.view.stepper)
        self.derive(self._name_header, self._header_class, blame=fields.header)

    def link_laying(self, laid: str, which: str) -> Piece:
        """Return a link that opens this tab with the map of a "class" or of a "frame" chosen."""
        return Piece("lay over a dump", action=partial(self._choose_map, laid, which))

    def _choose_map(self, laid: str, which: str) -> None:
        fields = self._fields
        fields.laid.value = laid
        (fields.index if laid == "frame" else fields.class_name).value = which
        self.host.show_tab(self.tab)

    def _follow(self, position: int) -> None:
        self.host.page(ObjectsPage).follow(position)

    def _lay(self) -> None:
        fields = self._fields
        fields.class_name.visible = fields.laid.value == "class"
        fields.index.visible = fields.stack_pointer.visible = fields.laid.value == "frame"
        fields.address.visible = fields.laid.value != "frame"
        fields.readings.clear()
        overlay = self._over_rows() if fields.rows.value.strip() else self._in_image_heap()
        self.view.visible, self._hint.visible = overlay is not None, overlay is None
        reading = "" if overlay is None else run(overlay).reading
        self._seen.value = reading and f"Seen as {reading}."
        self._verdict.value = ""
        if overlay is not None:
            slots = run(overlay).slots
            self._verdict.value = Piece(refmap.verdict(slots), "strong")
            self._verdict.style = "warning" if slots["is_broken"].any() else "note"
            self.view.show(self.host.opened_image, overlay)

    def _go_to_broken(self) -> None:
        slots, _ = self.view.overlay.slots, self.view.attempt
        with untracked():
            shown = (
                row
                for row in slots.index[slots["is_broken"]]
                if self.view.slots.arrangement.position_of(row) is not None
            )
            if (first := next(shown, None)) is not None:
                self.view.go_to_offset(slots["offset"].at[first])

    def _over_rows(self) -> Call:
        fields, image = self._fields, self.host.opened_image.call
        map: list[str | int]
        if fields.laid.value == "frame":
            lay, map, start = api.refmap.lay_frame, self._stack_map(), {"sp": fields.stack_pointer}
        else:
            map = [self._class()] if fields.laid.value == "class" else []
            lay, start = api.refmap.lay, {"address": fields.address}
        typed = {name: address_in(field) for name, field in (start | {"heap_base": fields.heap_base}).items()}
        addresses = {name: Hex(value) for name, value in typed.items() if value is not None}

        def read(**reading: str) -> Call:
            overlay = lay(image, named("log", fields.rows.value), *map, **addresses, **reading)
            run(overlay)
            return overlay

        return fields.readings.read(fields.rows.value, read)

    def _in_image_heap(self) -> Call | None:
        fields = self._fields
        address = None if fields.laid.value == "frame" else address_in(fields.address)
        heap_base = address_in(fields.heap_base)
        if address is None or heap_base is None:
            return None
        overlay = api.refmap.object_at(self.host.opened_image.call, Hex(address), heap_base=Hex(heap_base))
        with blame(fields.address):
            run(overlay)
        return overlay

    def _class(self) -> str | int:
        """Return the typed name, or the typed label, which tells apart classes of one name."""
        typed = self._fields.class_name.value.strip()
        with blame(self._fields.class_name):
            if not typed:
                raise ExplorerError("type the name of a class, or choose one under Classes")
            name = int(typed) if typed.isdecimal() and len(typed) < 20 else typed
            self.host.opened_image.image.class_id(name)
        return name

    def _stack_map(self) -> list[str | int]:
        """Return the typed index, or nothing if the code table is to give it."""
        with blame(self._fields.index):
            if (index := number_in(self._fields.index)) is None:
                if refmap.has_frames(self._fields.rows.value):
                    return []
                raise ExplorerError("type the index of a stack map, or choose one under Stack maps")
            if fault := run(self.host.opened_image.stack_map(index).attempt()).fault:
                raise fault
        return [index]

    def _name_header(self) -> None:
        fields = self._fields
        self._header_class.value = ""
        if (word := address_in(fields.header)) is not None:
            typed = address_in(fields.heap_base)
            heap_base = refmap.heap_base(fields.rows.value) if typed is None else typed
            name = self.host.opened_image.image.class_of(word, heap_base)
            self._header_class.value = Piece(name, "code strong")
