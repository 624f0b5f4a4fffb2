"""The one tab of the foreign reads: where the type comes from, above the read."""

from typing import TYPE_CHECKING, NamedTuple

from explorer import interop
from explorer.core.errors import ExplorerError
from explorer.widgets.interop.arguments import type_call
from explorer.widgets.interop.read_view import ReadView
from explorer.widgets.parts import (
    Call,
    Choice,
    Column,
    Table,
    TabPage,
    Tracked,
    api,
    named,
    run,
    shortened,
    untracked,
)

if TYPE_CHECKING:
    from explorer.widgets.interop.explorer import ForeignReadExplorer

_FROM_FILE, _NAMED, _GIVEN = "from the file", "named", "given"
_LONGEST_NAME = 40
_SHAPE = api.interop.struct(
    "shape",
    tag="i8",
    w="double",
    pts=api.interop.array(api.interop.struct("point", x="i32", y="i32"), 3),
    raw=api.interop.array("i8", 6),
    next=api.interop.pointer("struct shape"),
    tail=api.interop.array("i16"),
)
_READY_MADE = {
    "struct shape": named("c_type", _SHAPE),
    "no type": named("c_type", None),
    **{f"{kind}[]": named("c_type", api.interop.array(kind)) for kind in interop.LOADS},
}


class TypeFile(NamedTuple):
    """A file with DWARF, its structs, and the entry of the type to begin with."""

    info: Call
    structs: Call
    first: int


class ReadPage(TabPage["ForeignReadExplorer"]):
    """The one tab of the foreign read explorer: a type, an object, and the load that is stepped through."""

    tab = "Read"

    _given = Tracked[Call | None]()
    _name = Tracked[str | int | None]()
    """A type of the file that the list of structs lacks, such as an array."""

    def __init__(self, host: "ForeignReadExplorer", file: TypeFile | None) -> None:
        super().__init__(host)
        self.structs.visible = file is not None
        if file:
            self.type_choice.value = _FROM_FILE
            self.structs.show(file.structs)
            self.structs.select(file.first if self.structs.has(file.first) else self.structs.result.index[0])

    def build(self) -> None:
        self.type_choice = Choice("Type", _READY_MADE)
        self.structs = Table(
            "Structs",
            [Column("name"), Column("kind"), Column("byte_size")],
            key=["name", "file"],
            chooses_first=True,
            on_select=lambda _: setattr(self.type_choice, "value", _FROM_FILE),
            height=4,
        )
        self.view = ReadView(self._chosen_type, self.type_choice, inputs=self.host.inputs)
        self.table = self.view.table
        self.parts = [self.structs, self.view]
        self.derive(self._list_structs, self.structs)
        self.derive(self._list_types, self.type_choice)

    def use_type(self, type: interop.Array | interop.Struct | None) -> None:
        """Read through a type that came from code."""
        name = next((name for name, call in _READY_MADE.items() if run(call) == type), _GIVEN)
        if type is not None and name == _GIVEN:
            self._given = type_call(type)
        self.type_choice.value = name

    def use_entry(self, entry: int, name: str | int) -> None:
        """Read through the type of the file that `name` led to."""
        if self.structs.has(entry):
            self.structs.select(entry)
            self.type_choice.value = _FROM_FILE
        else:
            self._name, self.type_choice.value = name, _NAMED

    def _list_structs(self) -> None:
        if file := self.host.subject:
            with untracked():
                # A struct that was only the first to pass the filter is kept on a reload too.
                if self.structs.selected:
                    self.structs.select(self.structs.selected.id)
            self.structs.show(file.structs)

    def _list_types(self) -> None:
        names = {}
        if self.host.subject:
            names[_FROM_FILE] = self.structs.selected["name"] if self.structs.selected else "no struct"
        if self._name is not None:
            names[_NAMED] = str(self._name)
        if self._given is not None:
            names[_GIVEN] = run(self._given).name
        more = {origin: f"{shortened(name, _LONGEST_NAME)} ({origin})" for origin, name in names.items()}
        self.type_choice.options = more | {name: name for name in _READY_MADE}

    def _chosen_type(self) -> Call:
        origin = self.type_choice.value
        if origin in _READY_MADE:
            return _READY_MADE[origin]
        if origin == _GIVEN:
            assert self._given is not None
            return self._given
        file, row = self.host.subject, self.structs.selected
        assert file is not None
        if origin == _NAMED:
            return named("c_type", api.interop.from_dwarf(file.info, self._name))
        if row is None:
            raise ExplorerError("no struct is chosen; clear the filter above, or choose another type")
        return named("c_type", api.interop.from_dwarf(file.info, row.id))
