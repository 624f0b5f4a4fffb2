"""ForeignReadExplorer: where the type comes from."""

import os
from typing import Any

from explorer import dwarf, interop, samples
from explorer.core.errors import ExplorerError
from explorer.core.files import Source as FileSource
from explorer.dwarf import DebugInfo
from explorer.interop import Array, Read, Struct, array, struct
from explorer.interop.reading import check_request
from explorer.widgets.interop.read_view import ReadView
from explorer.widgets.parts import Choice, Column, Explorer, Record, Source, Table, redraws

_SHAPE = struct(
    "shape",
    tag="i8",
    w="double",
    pts=array(struct("point", x="i32", y="i32"), 3),
    raw=array("i8", 6),
    next=interop.pointer("struct shape"),
    tail=array("i16"),
)
_ZERO_FILLED_OFFSET = 44
_TYPES: dict[str, Array | Struct | None] = {
    _SHAPE.name: _SHAPE,
    "no type": None,
    **{f"{kind}[]": array(kind) for kind in interop.LOADS},
}


class ForeignReadExplorer(Explorer):
    """Steps through what a C load does to a foreign object under Sulong.

    The arguments are those of `interop.read`. In place of the value, the first may also be a type, a `Read`,
    or a file with DWARF (a path or a `DebugInfo`), and then `type` may name one of its structs.
    """

    def __init__(
        self, value: Any = None, type: Array | Struct | str | None = None, offset: int = 0, load: str = "i32"
    ) -> None:
        super().__init__("Foreign reads")
        self.info: DebugInfo | None = None
        self._types = dict(_TYPES)
        self.source = Source(
            on_open=self.load,
            samples={"The structs of shapes.c": samples.path("interop/shapes.o")},
            path_hint="a binary with DWARF, to take a struct from",
        )
        columns = [Column("name"), Column("kind"), Column("byte_size")]
        self.structs = Table(
            "Structs", columns, on_select=self._choose_struct, height=4, code="info.structs()"
        )
        self.structs.visible = False
        self.type_choice = Choice("Type", self._types, lambda name: self.view.show_type(self._types[name]))
        self.view = ReadView(self.type_choice)
        self.mount(self.source, self.structs, self.view)
        self._start(value, type, offset, load)

    @redraws
    def _start(self, value: Any, type: Any, offset: int, load: str) -> None:
        if isinstance(value, Read):
            value, type, offset, load = value.request
        elif isinstance(value, Array | Struct):
            value, type = None, value
        elif _is_file(value):
            offset, self.view.load.value = check_request(None, offset, load), load
            self.load(value, type)
            self.view.go_to(offset)
            return
        elif value is None and type is None:
            type, offset = _SHAPE, offset or _ZERO_FILLED_OFFSET
        self.show(interop.example(type) if value is None else value, type, offset, load)

    @redraws
    def show(self, value: Any, type: Array | Struct | None, offset: int = 0, load: str | None = None) -> None:
        offset = check_request(type, offset, load or self.view.load.value)
        self.view.show(type, value, offset, load)
        name = "no type" if type is None else type.name
        self._types = _TYPES | {name: type}
        self.type_choice.options = {name: name[:40] for name in self._types}
        self.type_choice.value = name

    @redraws
    def load(self, source: FileSource | DebugInfo, name: str | int | None = None) -> None:
        """List the structs of a file, and take the one named; or else the one on screen, or the first."""
        info = source if isinstance(source, DebugInfo) else dwarf.load(source)
        structs = info.structs()
        if structs.empty:
            raise ExplorerError(f"{info.name} describes no structs; build it with -g")
        if name is None:
            before = self.structs.selected and self.structs.selected["name"]
            entry = structs.index[(structs["name"] == before).to_numpy().argmax()]
        else:
            entry = info.layout(name).entry
        self._show_struct(info, entry)
        self.info, self.structs.visible = info, True
        self.structs.show(structs)
        if entry in structs.index:
            self.structs.select(entry, notify=False)
        self.source.opened(source)

    def _choose_struct(self, row: Record) -> None:
        assert self.info is not None
        self._show_struct(self.info, row.id)

    def _show_struct(self, info: DebugInfo, entry: int) -> None:
        type = interop.from_dwarf(info, entry)
        # A struct that was only rebuilt keeps the user's place and object.
        view = self.view
        is_same = view.type is not None and view.type.name == type.name and info is not self.info
        value = view.value if is_same and view.is_edited else interop.example(type)
        self.show(value, type, view.offset if is_same else 0)

    @property
    def main_table(self) -> Table:
        return self.view.table


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike | DebugInfo) or (
        isinstance(value, bytes) and dwarf.recognises(value)
    )
