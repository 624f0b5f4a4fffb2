"""Where input comes from: a path, an upload, pasted text or a sample."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from explorer.core import files
from explorer.core.errors import ExplorerError
from explorer.widgets.parts.content import Piece
from explorer.widgets.parts.controls import Button, Input, Menu, Receiver, TextArea
from explorer.widgets.parts.failures import blame, offering
from explorer.widgets.parts.layout import Bar, Stack
from explorer.widgets.parts.panels import Text
from explorer.widgets.parts.part import Part, State

Sample = Path | str | Callable[[], object]
"""A path to open, text to paste, or a function to call."""


class _Upload(Receiver):
    kind = "upload"

    def __init__(self, on_file: Callable[[Path], object]) -> None:
        super().__init__()
        self._arrived = on_file

    def on_end(self) -> None:
        self._arrived(self.received())
        # The next upload may fail, and the copied code of the file on screen still names its spool.
        self._kept = self._spool

    def holds(self, path: Path) -> bool:
        spools = (self._spool, getattr(self, "_kept", None))
        return any(spool and path.parent == Path(spool.name) for spool in spools)

    def state(self) -> State:
        return {"label": "Upload"}


class Source(Stack):
    """`on_open` gets a path and `on_paste` text; leave out either to leave out its controls.

    With `on_clear`, the file is optional: an empty box, or the Remove button, calls that.
    """

    def __init__(
        self,
        *,
        on_open: Callable[[Path], object] | None = None,
        on_paste: Callable[[str], object] | None = None,
        on_clear: Callable[[], object] | None = None,
        samples: Mapping[str, Sample] | None = None,
        label: str = "File",
        path_hint: str = "a path on the kernel's machine",
        paste_label: str = "Paste",
        paste_hint: str = "",
    ) -> None:
        self._opened, self._pasted, self._cleared = on_open, on_paste, on_clear
        self._samples = samples or {}
        self.box = Input(label, self._open_typed, placeholder=path_hint)
        self.paste_area = TextArea(paste_label, self.paste, placeholder=paste_hint)
        self.paste_area.visible = bool(on_paste) and not on_open
        self._reload = Button("Reload", self.reload)
        self._remove = Button("Remove", partial(self._open_typed, ""), title="Go on without this file")
        self._upload = _Upload(self.open)
        self._change = Text(style="warning")
        controls: list[Part] = []
        if on_open:
            opener = Button("Open", lambda: self._open_typed(self.box.value))
            controls += [self.box, opener, self._reload, *[self._remove] * bool(on_clear), self._upload]
        if on_open and on_paste:
            controls.append(Button("Paste", self._toggle_paste, title="Show or hide the paste area"))
        if samples:
            controls.append(Menu("Samples", self._sample_links))
        self.tools = Bar(*controls)
        super().__init__(self.tools, self.paste_area, self._change)
        self.opened(None)

    @property
    def field(self) -> Input:
        """The box that holds what is open, and so takes the blame for errors in it."""
        return self.box if self.text is None else self.paste_area

    def open(self, path: Path) -> None:
        assert self._opened is not None
        try:
            with blame(self.box):
                self._opened(path)
        except ExplorerError as error:
            if self.path is not None and path != self.path:
                name = files.source_name(self.path)
                raise offering(error, Piece(f"What is shown is still {name}.", "strong")) from None
            if self.path is not None or self.text is not None:
                raise offering(error, Piece("What is shown is the earlier input.", "strong")) from None
            raise

    def reload(self) -> None:
        if self.path is not None and self._reload.enabled:
            self.open(self.path)

    def opened(self, source: object) -> None:
        """Show in the box what has been loaded: a path, or anything else for no file."""
        self.path = files.source_path(source) if isinstance(source, str | os.PathLike) else None
        self.text: str | None = None
        is_upload = self.path is not None and self._upload.holds(self.path)
        self._stamp = _stamp(self.path)
        self.box.value = "" if self.path is None else files.visible_text(os.fsencode(self.path))
        self._reload.enabled = self.path is not None and not is_upload
        self._reload.title = "An upload is a copy: upload it again" if is_upload else "Read the file again"
        self._remove.enabled = source is not None

    def pasted(self, text: str) -> None:
        """Show that this text is what has been loaded."""
        self.opened(None)
        self.text = self.paste_area.value = text
        self.paste_area.visible = True

    def holds(self, source: object) -> bool:
        """Tell whether `source` is the open file again, or a new upload of it."""
        if self.path is None or not isinstance(source, str | os.PathLike):
            return False
        path = Path(os.path.expanduser(source))
        if self._upload.holds(path) and self._upload.holds(self.path):
            return path.name == self.path.name
        return os.path.abspath(path) == os.path.abspath(self.path)

    def paste(self, text: str) -> None:
        assert self._pasted is not None
        with blame(self.paste_area):
            self._pasted(text)

    def on_screen(self) -> Iterator[Part]:
        # Nothing tells us when a file is rebuilt, so look each time the screen is brought up to date.
        self._notice_change()
        return super().on_screen()

    def _notice_change(self) -> None:
        is_changed = _stamp(self.path) != self._stamp
        if is_changed and not self._change.value and self.path:
            words = f"{files.source_name(self.path)} has changed on disk; this is the file as it was opened. "
            self._change.value = [words, Piece("Show the new one", action=self.reload)]
        elif not is_changed and self._change.value:
            self._change.value = ""

    def _open_typed(self, text: str) -> None:
        # "Copy as path" on Windows adds the quotes.
        typed = text.strip().strip("\"'")
        if typed:
            self.open(Path(typed))
        elif self._cleared:
            self._cleared()
        else:
            raise ExplorerError("type the path of a file, upload one, or choose a sample")

    def _toggle_paste(self) -> None:
        self.paste_area.visible = not self.paste_area.visible
        if self.paste_area.visible:
            self.paste_area.focus()

    def _sample_links(self) -> list[Piece]:
        return [Piece(name, action=partial(self._use, sample)) for name, sample in self._samples.items()]

    def _use(self, sample: Sample) -> None:
        if isinstance(sample, Path):
            self.open(sample)
        elif isinstance(sample, str):
            self.paste(sample)
        else:
            sample()


def _stamp(path: Path | None) -> tuple[int, int] | None:
    try:
        status = None if path is None else path.stat()
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size)
