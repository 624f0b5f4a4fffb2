"""RefMapExplorer: where the input comes from, and which tabs show it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer import refmap, samples
from explorer.binary import SNIFF_SIZE, container_format, describe_foreign
from explorer.core import files, limits
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, whole_number
from explorer.refmap import Crash, Image, Walk
from explorer.widgets.parts import Call, Explorer, TabPage, Text, api, file_argument, named, redraws, run
from explorer.widgets.refmap.classes_page import ClassesPage
from explorer.widgets.refmap.code_page import CodePage
from explorer.widgets.refmap.dump_page import DumpFields, DumpPage
from explorer.widgets.refmap.log_page import LogPage
from explorer.widgets.refmap.map_page import MapFields, MapPage
from explorer.widgets.refmap.objects_page import ObjectsPage
from explorer.widgets.refmap.opened_image import OpenedImage
from explorer.widgets.refmap.stack_page import StackPage
from explorer.widgets.refmap.strings_page import StringsPage
from explorer.widgets.refmap.table_pages import MapsPage, StackMapsPage

_NODE = "02000000 08000000 03000000 28000000 01000000"
_MAPS = {
    "HashMap$Node, 8-byte references": (_NODE, "instance", 8),
    "HashMap$Node, 4-byte references": ("02000000 08000000 03000000 18000000 01000000", "instance", 4),
    "A damaged map": ("03000000 08000000 03000000 10000000 01000000", "instance", 8),
    "A stack map": ("20 04 10 03 d0 01 02 00 00", "stack", 4),
    "A stack map with derived pointers": ("10 02 11 04 04 01 20 02 00 00", "stack", 4),
}
_LOGGED_ORDER = 0x7F3A64001A40
_IMAGE_PAGES = (
    ClassesPage,
    MapsPage,
    StackMapsPage,
    CodePage,
    ObjectsPage,
    StringsPage,
    LogPage,
    StackPage,
    DumpPage,
)

MapSource = files.Source | Image | Walk | Dump | Crash | list[int] | list[Crash]
Subject = OpenedImage | Crash | Call | str
"""An image, a whole crash log, the bytes of one map, or the text of a dump of them."""


class RefMapExplorer(Explorer[Subject]):
    """Steps through GraalVM reference maps.

    `source` is a native image (a path, bytes or an `Image`), a crash log (a path, text or what `read_log`
    returned), or one map: bytes, a dump, a `Walk` or a list of offsets. A log that is given while an image
    is open is laid over that image. The other arguments are those of `refmap.walk`, and apply to a map.
    """

    def __init__(
        self,
        source: MapSource | None = None,
        index: int = 0,
        *,
        kind: str = "instance",
        reference_size: int = 8,
        base: int = 0,
    ) -> None:
        choices = {name: partial(self._use_map, *sample) for name, sample in _MAPS.items()}
        super().__init__(
            "Reference maps",
            takes_pastes=True,
            samples={
                **choices,
                "A made-up image, with a crash log": self._use_crash,
                "That image, with a segfault": self._use_segfault,
            },
            path_hint="a native image, a crash log, or a file with a map",
            paste_label="Map bytes",
            paste_hint=f"{_NODE}, any dump, or a crash log",
        )
        self.source.paste_area.lines = 2
        self.map_fields, self.dump_fields = MapFields(), DumpFields(self._notice_log)
        self.map_fields.configure(index, kind, reference_size, base)
        self._summary = Text(style="muted")
        self.mount(self._summary)
        self.derive(self._summarise, self._summary)
        self.load(_NODE if source is None else source)

    @redraws
    def load(self, source: MapSource) -> None:
        """Show another image, log or map. A `Walk` brings its own index, kind, reference size and base."""
        if isinstance(source, Walk):
            self.map_fields.configure(source.index, source.kind, source.reference_size, source.base)
        super().load(source)

    def read(self, source: Any) -> Subject:
        if isinstance(source, Image):
            return OpenedImage(named("image", source))
        crashes = source if isinstance(source, list) else [source]
        if crashes and all(isinstance(one, Crash) for one in crashes):
            return Crash("\n".join(one.text for one in crashes))
        if isinstance(source, Walk | Dump):
            return named("data", source.data)
        if isinstance(source, list | tuple | range | set | np.ndarray | pd.Series):
            kind, size = self.map_fields.kind.value, self.map_fields.size.value
            return named("data", refmap.encode(source, kind=kind, reference_size=size))
        if container_format(source) or describe_foreign(files.read_source(source, SNIFF_SIZE)):
            image = named("image", api.refmap.load(file_argument(source)))
            run(image)
            return OpenedImage(image)
        return Crash(files.read_text(source)) if refmap.recognises_log(source) else _read_map(source)

    def read_paste(self, text: str) -> Subject:
        # The page reads the text, since its controls have a say in how.
        return Crash(text) if refmap.is_log(text) else text

    def make_pages(self, subject: Subject) -> Sequence[TabPage[Any]]:
        if isinstance(subject, OpenedImage):
            return [page(self) for page in _IMAGE_PAGES]
        return [LogPage(self) if isinstance(subject, Crash) else MapPage(self)]

    def show_subject(self, subject: Subject, *arguments: Any, **options: Any) -> None:
        if isinstance(subject, Crash):
            self.dump_fields.rows.value = subject.text
            if isinstance(self._subject, OpenedImage):
                self.source.box.value = str(self.source.path or "")
                self._open_log()
                return
        was_log = isinstance(self._subject, Crash)
        # Bytes or typed offsets are walked, whichever came last. An emptied box is not new bytes.
        if not (isinstance(subject, str) and not subject.strip()):
            self.map_fields.origin.value = "bytes"
        super().show_subject(subject, *arguments, **options)
        if was_log and isinstance(subject, OpenedImage):
            self._open_log()

    def _edit_paste(self, text: str) -> None:
        if isinstance(self._subject, OpenedImage) and self._body.visible and refmap.is_log(text):
            self.source.paste_area.value, self.source.paste_area.visible = "", False
            self.show_subject(Crash(text))
        else:
            super()._edit_paste(text)

    def _open_log(self) -> None:
        self._body.visible = True
        self.show_tab(StackPage.tab if refmap.has_frames(self.dump_fields.rows.value) else DumpPage.tab)

    def _notice_log(self, text: str) -> None:
        """A whole log needs nothing typed, so it does not wait in the Crash dump tab for an address."""
        fields = self.dump_fields
        is_waiting = fields.laid.value == "header" and not fields.address.value.strip()
        if self.tab_area.current == DumpPage.tab and is_waiting and refmap.has_frames(text):
            self.tab_area.open(StackPage.tab)

    def _summarise(self) -> None:
        self._summary.value = self.subject.summary() if isinstance(self.subject, OpenedImage) else ""

    def _use_map(self, text: str, kind: str, reference_size: int) -> None:
        self.map_fields.configure(0, kind, reference_size, 0)
        self.source.paste(text)

    def _use_crash(self) -> None:
        self.load(samples.path("refmap/shop.elf"))
        self.dump_fields.laid.value = "header"
        self.lay(files.read_text(samples.path("refmap/crash.log")), address=_LOGGED_ORDER)

    def _use_segfault(self) -> None:
        self.load(samples.path("refmap/shop.elf"))
        self.load(samples.path("refmap/segfault.log"))

    @property
    def opened_image(self) -> OpenedImage:
        """Return the open image as the tabs share it, or raise an error if none is open."""
        if not isinstance(self.subject, OpenedImage):
            raise ExplorerError("open a native image first")
        return self.subject

    @property
    def image(self) -> Image | None:
        """The open image, or None while one map or a log alone is shown."""
        return self.subject.image if isinstance(self.subject, OpenedImage) else None

    @redraws
    def show_class(self, name: str | int) -> None:
        """Step through the map of the class with this name, or with this label in `image.classes`."""
        label = self.opened_image.image.class_id(name)
        self.open_page(ClassesPage).table.select(label)

    @redraws
    def show_object(self, position: int) -> None:
        """Show the object that starts at this position of the image heap."""
        refmap.object_at(self.opened_image.image, position)
        self.page(ObjectsPage).choose(position)

    @redraws
    def lay(self, rows: str, address: int | None = None) -> None:
        """Put `rows` in the Crash dump tab, and lay a map over the object at `address`.

        With no address, a log that lists frames goes to the Stack tab, where each is laid under its map.
        """
        _ = self.opened_image
        if not isinstance(rows, str):
            raise ExplorerError(f"the rows must be text, not {type(rows).__name__}")
        fields = self.dump_fields
        fields.address.value = "" if address is None else hex(whole_number(address, "the address"))
        fields.rows.on_change(rows)
        if fields.laid.value == "frame":
            fields.laid.value = "header"
        is_stack = address is None and fields.laid.value == "header" and refmap.has_frames(rows)
        self.tab_area.open(StackPage.tab if is_stack else DumpPage.tab)


def _read_map(source: files.Source) -> Call | str:
    data = files.read_source(source, limits.PASTE.most + 1)
    limits.PASTE.check(len(data), f"{files.source_name(source)} is not a program, so it is read as one map")
    files.refuse_utf16(data)
    # Every map has a zero byte, and no dump does.
    is_text = files.source_path(source) is not None and b"\0" not in data
    return files.read_text(data) if is_text else named("data", data)
