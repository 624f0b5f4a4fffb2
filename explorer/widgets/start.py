"""`explore`, and its one box that takes any file or paste."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets
import pandas as pd

import explorer
from explorer.core import files
from explorer.widgets import choose
from explorer.widgets.parts import (
    Button,
    Call,
    Column,
    Explorer,
    Table,
    TabPage,
    Text,
    api,
    hex_text,
    named,
    redraws,
)

_SAMPLES = {
    "Ascend instruction words": "AscendExplorer",
    "The DWARF of a small program": "DwarfExplorer",
    "A GraalVM reference map": "RefMapExplorer",
    "A Wasm trace with a bug": "WasmTraceExplorer",
    "A foreign read under Sulong": "ForeignReadExplorer",
}
# These keep a pasted report or log when its binary is opened, and the other way round.
_JOIN_EVIDENCE = ("AscendExplorer", "RefMapExplorer")


def explore(source: Any = None) -> ipywidgets.DOMWidget:
    """Return the right explorer for a path, bytes, pasted text, or what a `load` returned.

    With no argument, return a box that takes any file or paste and opens its explorer, which is then the
    box's `view`. A backtrace gets that box too, with its frames listed, so that you can open its program.
    """
    if source is None:
        return Start()
    name = choose.explorer_for_text(source) if choose.is_pasted(source) else choose.explorer_for(source)
    return Start(source) if name == choose.BACKTRACE else getattr(explorer, name)(source)


class Start(ipywidgets.VBox):
    """One box for any file or paste, above the explorer that it has opened."""

    def __init__(self, source: Any = None) -> None:
        super().__init__()
        self._box = _Box(self._show)
        self.children = [self._box]
        if source is not None:
            self.load(source)

    @property
    def view(self) -> Explorer[Any]:
        """The explorer on screen. For a backtrace with no binary yet, its `frame` lists the frames."""
        view: Explorer[Any] = self.children[-1]
        return view

    @property
    def frame(self) -> pd.DataFrame:
        """The rows on screen, which are those of `view`."""
        return self.view.frame

    def load(self, source: Any) -> None:
        """Open a path, bytes, pasted text or a loaded object, as the box does."""
        self._box.load(source)

    def _show(self, view: Explorer[Any] | None) -> None:
        self.children = [self._box] if view is None else [self._box, view]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        preview = self.view._repr_mimebundle_()[0]["text/html"]
        return {**super()._repr_mimebundle_(**options), "text/plain": "<explore>", "text/html": preview}


class _FramesPage(TabPage["_Box"]):
    tab = "Frames"
    table: Table

    def build(self) -> None:
        columns = [Column("frame"), Column("address", hex_text), Column("function")]
        columns += [Column("file", keeps_end=True), Column("line"), Column("module", keeps_end=True)]
        self.table = Table("Frames", [*columns, Column("offset", hex_text)], height=10)
        self._hint = Text("Open the program that printed this above, for its source and variables.", "note")
        self.parts = [self._hint, self.table]
        self.derive(self._list_frames, self.table, self._hint)

    def _list_frames(self) -> None:
        text = self.host.subject
        self.table.visible = self._hint.visible = text is not None
        self.table.show(None if text is None else api.dwarf.read_frames(text))


class _Box(Explorer[Call | None]):
    """Its own subject is a backtrace that waits for its binary. All else goes to another explorer."""

    def __init__(self, show: Callable[[Explorer[Any] | None], None]) -> None:
        super().__init__(
            "Explore",
            takes_pastes=True,
            samples={title: partial(self._use_sample, name) for title, name in _SAMPLES.items()},
            path_hint="a program, library, object, kernel, native image, trace or log",
            paste_hint="or paste instruction words, a backtrace, a trace, an error report or a crash log",
        )
        self._show = show
        self._view: Any = None
        self._is_sample = False
        self._backtrace: str | None = None
        self._another = Button("Open or paste something else", self._clear)
        self.mount(self._another)
        self._clear()

    def make_pages(self, subject: Call | None) -> list[_FramesPage]:
        return [_FramesPage(self)]

    @redraws
    def load(self, source: Any) -> None:
        if choose.is_pasted(source):
            self.show_subject(self.read_paste(source), text=source)
        else:
            self.show_subject(self.read(source), source)
            self._fold(self.subject is None)

    def read(self, source: Any) -> Call | None:
        name = choose.explorer_for(source)
        return self._open(name, files.read_text(source) if name == choose.BACKTRACE else source)

    def read_paste(self, text: str) -> Call | None:
        try:
            return self._open(choose.explorer_for_text(text), text) if text.strip() else None
        except explorer.ExplorerError:
            # The explorer below would pass for the answer to this text.
            self._show(None)
            raise

    def _open(self, name: str, source: Any) -> Call | None:
        current = "" if self._is_sample else type(self._view).__name__
        if name == choose.BACKTRACE:
            self._backtrace = source
            if current != "DwarfExplorer":
                self._show(None)
                return named("text", source)
        elif name == current and name in _JOIN_EVIDENCE:
            self._view.load(source)
        else:
            self._view, self._is_sample = getattr(explorer, name)(source), False
        self._show(self._view)
        if self._backtrace and isinstance(self._view, explorer.DwarfExplorer):
            self._view.backtrace(self._backtrace)
        return None

    def _use_sample(self, name: str) -> None:
        self._view, self._is_sample = getattr(explorer, name)(), True
        self._show(self._view)
        self._clear()
        self._fold(True)

    def _fold(self, is_folded: bool) -> None:
        """The explorer below has a box of its own for its kind of file, so this one makes way."""
        self.source.visible, self._another.visible = not is_folded, is_folded

    @redraws
    def _clear(self) -> None:
        self.show_subject(None)
        self.source.paste_area.visible = True
        self._fold(False)
