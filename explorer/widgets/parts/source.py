"""Where input comes from: a path, an upload, pasted text or a sample."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from explorer.core import files, limits
from explorer.core.errors import ExplorerError
from explorer.widgets.parts.content import Piece
from explorer.widgets.parts.controls import Button, Input, Menu, Receiver, TextArea
from explorer.widgets.parts.layout import Bar, Stack
from explorer.widgets.parts.part import Part, State


class _Upload(Receiver):
    kind = "upload"

    def __init__(self, on_file: Callable[[Path], object]) -> None:
        super().__init__()
        self._arrived = on_file

    def on_end(self) -> None:
        self._arrived(self.received())
        # The next upload may fail, so the file on screen keeps a spool of its own for "Reload".
        self._kept = self._spool

    def state(self) -> State:
        return {"label": "Upload"}


class Source(Stack):
    """`on_open` gets a path and `on_paste` text; leave out either to leave out its controls.

    A sample is a path to open, text to paste, or a function to call.
    """

    def __init__(
        self,
        *,
        on_open: Callable[[Path], object] | None = None,
        on_paste: Callable[[str], object] | None = None,
        samples: Mapping[str, Path | str | Callable[[], object]] | None = None,
        label: str = "File",
        path_hint: str = "a path on the kernel's machine",
        paste_label: str = "Paste",
        paste_hint: str = "",
    ) -> None:
        self._opened = on_open
        self._pasted = on_paste
        self._samples = samples or {}
        self.path: Path | None = None
        """The file last opened, which "Reload" reads again."""
        self.box = Input(label, self._open_typed, placeholder=path_hint)
        self.paste_area = TextArea(paste_label, self.paste, placeholder=paste_hint)
        self.paste_area.visible = bool(on_paste) and not on_open
        self._reload = Button("Reload", self.reload, title="Read the file again")
        self._reload.enabled = False
        controls: list[Part] = []
        if on_open:
            opener = Button("Open", lambda: self._open_typed(self.box.value))
            controls += [self.box, opener, self._reload, _Upload(self.open)]
        if on_open and on_paste:
            controls.append(Button("Paste", self._toggle_paste, title="Show or hide the paste area"))
        if samples:
            controls.append(Menu("Samples", self._sample_links))
        self.tools = Bar(*controls)
        super().__init__(self.tools, self.paste_area)

    def open(self, path: Path) -> None:
        assert self._opened is not None
        self._opened(path)
        self.opened(path)

    def reload(self) -> None:
        if self.path is not None:
            self.open(self.path)

    def opened(self, source: object) -> None:
        """Show in the box what code has loaded: a path, or anything else for no file."""
        self.path = files.source_path(source) if isinstance(source, str | os.PathLike) else None
        self.box.value = "" if self.path is None else files.visible_text(os.fsencode(self.path))
        self._reload.enabled = self.path is not None

    def paste(self, text: str) -> None:
        assert self._pasted is not None
        limits.PASTE.check(len(text))
        self.paste_area.value = text
        self.paste_area.visible = True
        self._pasted(text)
        self.opened(None)

    def _open_typed(self, text: str) -> None:
        # "Copy as path" on Windows adds the quotes.
        typed = text.strip().strip("\"'")
        if not typed:
            raise ExplorerError("type the path of a file, upload one, or choose a sample")
        self.open(Path(typed))

    def _toggle_paste(self) -> None:
        self.paste_area.visible = not self.paste_area.visible
        if self.paste_area.visible:
            self.paste_area.focus()

    def _sample_links(self) -> list[Piece]:
        return [Piece(name, action=partial(self._use, sample)) for name, sample in self._samples.items()]

    def _use(self, sample: Path | str | Callable[[], object]) -> None:
        if isinstance(sample, Path):
            self.open(sample)
        elif isinstance(sample, str):
            self.paste(sample)
        else:
            sample()
