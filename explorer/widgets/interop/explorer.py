"""ForeignReadExplorer: its arguments, and the file that its structs come from."""

import os
from typing import Any

from explorer import dwarf, interop, samples
from explorer.core.errors import ExplorerError
from explorer.core.files import Source as FileSource
from explorer.dwarf import DebugInfo
from explorer.interop import Array, Read, Struct
from explorer.widgets.interop.arguments import ReadInputs
from explorer.widgets.interop.page import ReadPage, TypeFile
from explorer.widgets.interop.read_view import check_request
from explorer.widgets.parts import Explorer, api, file_argument, named, redraws, run

_ZERO_FILLED_OFFSET = 44


class ForeignReadExplorer(Explorer[TypeFile | None]):
    """Steps through what a C load does to a foreign object under Sulong.

    The arguments are those of `interop.read`. In place of the value, the first may also be a type, a `Read`,
    or a file with DWARF (a path or a `DebugInfo`), and then `type` may name one of its structs.
    """

    def __init__(
        self, value: Any = None, type: Array | Struct | str | None = None, offset: int = 0, load: str = "i32"
    ) -> None:
        super().__init__(
            "Foreign reads",
            samples={"The structs of shapes.c": samples.path("interop/shapes.o")},
            path_hint="a binary with DWARF, to take a struct from",
        )
        self.inputs = ReadInputs()
        self._start(value, type, offset, load)

    @redraws
    def _start(self, value: Any, type: Any, offset: int, load: str) -> None:
        if isinstance(value, Read):
            value, type, offset, load = value.request
        elif isinstance(value, Array | Struct):
            value, type = None, value
        check_request(None, offset, load)
        self.inputs.load.value = load
        if _is_file(value):
            self.load(value, type)
            self.page(ReadPage).view.go_to(offset)
            return
        self.show_subject(None)
        if value is None and type is None:
            self.page(ReadPage).view.go_to(offset or _ZERO_FILLED_OFFSET)
        else:
            self.show(value, type, offset)

    @property
    def info(self) -> DebugInfo | None:
        """The file whose structs are listed, if there is one."""
        return run(self.subject.info) if self.subject else None

    @redraws
    def show(self, value: Any, type: Array | Struct | None, offset: int = 0, load: str | None = None) -> None:
        """Show what `interop.read` does with these. A value of None stands for an example of the type."""
        load = load or self.inputs.load.value
        check_request(type, offset, load)
        self.inputs.use(value)
        self.inputs.load.value = load
        page = self.page(ReadPage)
        page.use_type(type)
        page.view.go_to(offset)

    @redraws
    def load(self, source: FileSource | DebugInfo, name: str | int | None = None) -> None:
        """List the structs of a file, and take the one named, or else the first.

        The object and the kind of load stay. For the same path again, so do the struct and the offset.
        """
        file = self.read(source)
        if name is None:
            self.show_subject(file, source)
            return
        # A name that Sulong gives no type is refused before anything changes.
        interop.from_dwarf(run(file.info), name)
        entry = run(file.info).layout(name).entry
        self.show_subject(file._replace(first=entry), source)
        self.page(ReadPage).use_entry(entry, name)

    def read(self, source: FileSource | DebugInfo) -> TypeFile:
        """Return the file with its structs, without changing anything on screen."""
        loaded = source if isinstance(source, DebugInfo) else api.dwarf.load(file_argument(source))
        info = named("info", loaded)
        structs = info.structs()
        if run(structs).empty:
            raise ExplorerError(f"{run(info).name} describes no structs; build it with -g")
        return TypeFile(info, structs, int(run(structs).index[0]))

    def make_pages(self, subject: TypeFile | None) -> list[ReadPage]:
        """Return the one tab."""
        return [ReadPage(self, subject)]


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike | DebugInfo) or (
        isinstance(value, bytes) and dwarf.recognises(value)
    )
