"""Rows from a crash log or a debugger, with a map of the image laid over them."""

from collections.abc import Callable
from contextlib import suppress

from explorer.core.errors import ExplorerError
from explorer.core.scalars import parse_integer
from explorer.refmap import Image, Overlay, lay, lay_frame, logs, object_at
from explorer.widgets.parts import Bar, Choice, Input, Piece, Stack, Text, TextArea

_MAPS = {"header": "the class in its header", "class": "a class, by name", "frame": "a stack map, by index"}
HOW_TO = (
    "Paste the words of an object or of a stack frame. With no rows, an address and the heap base "
    "show that object of the image heap, as it was built."
)


class DumpTab(Stack):
    def __init__(self, image: Image, on_overlay: Callable[[Overlay], object]) -> None:
        self._image, self._laid = image, on_overlay
        self.overlay: Overlay | None = None
        hint = "0x7f3a64001a40: 0x000000000065d442 0x000000000041c2b8"
        self.rows = TextArea("Log or gdb rows", self.refresh, placeholder=hint, lines=9)
        self.address = Input("Starts at", self.refresh, placeholder="the first row", width=18)
        self.heap_base = Input("Heap base", self.refresh, placeholder="as in the log", width=18)
        self.source = Choice("Lay over it", _MAPS, self.refresh)
        self.class_name = Input("Class", self.refresh, placeholder="java.util.HashMap$Node")
        self.index = Input("Stack map", self.refresh, "0", width=8)
        self.reading = Text(style="muted")
        self.header = Input("Header word", self._name_header, placeholder="0x65d442", width=18)
        self.header_class = Text()
        super().__init__(
            self.rows,
            Bar(self.address, self.heap_base),
            Bar(self.source, self.class_name, self.index),
            self.reading,
            Bar(self.header, self.header_class),
        )
        self.refresh()

    def refresh(self, _: object = None) -> None:
        self.class_name.visible, self.index.visible = (
            self.source.value == "class",
            self.source.value == "frame",
        )
        for field in (self.rows, self.address, self.heap_base, self.class_name, self.index):
            field.error = ""
        address, heap_base = _address(self.address), _address(self.heap_base)
        if not self.rows.value.strip():
            self.reading.value = ""
            if address is not None and heap_base is not None:
                self.overlay = object_at(self._image, address, heap_base=heap_base)
                self._laid(self.overlay)
            return
        if self.source.value == "frame":
            index = parse_integer(self.index.value, "the stack map's index")
            overlay = lay_frame(self._image, self.rows.value, index, sp=address, heap_base=heap_base)
        else:
            name = self.class_name.value.strip() if self.source.value == "class" else None
            overlay = lay(self._image, self.rows.value, name, address=address, heap_base=heap_base)
        self.reading.value = f"Seen as {overlay.reading}."
        self.overlay = overlay
        self._laid(overlay)

    def take_input(self, earlier: "DumpTab") -> None:
        for name in ("rows", "address", "heap_base", "source", "class_name", "index"):
            getattr(self, name).value = getattr(earlier, name).value
        # The rows may not suit this image; changing a field then shows why.
        with suppress(ExplorerError):
            self.refresh()

    def _name_header(self, _: str) -> None:
        self.header_class.value = ""
        if (word := _address(self.header)) is not None:
            heap_base = _address(self.heap_base) or logs.heap_base(self.rows.value)
            self.header_class.value = Piece(self._image.class_of(word, heap_base), "code strong")


def _address(field: Input) -> int | None:
    return parse_integer(field.value, f"“{field.label}”", bare_radix=16) if field.value.strip() else None
