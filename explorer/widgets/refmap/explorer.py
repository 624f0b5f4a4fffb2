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
from explorer.refmap import Image, Walk
from explorer.widgets.parts import Call, Explorer, TabPage, Text, api, file_argument, named, redraws, run
from explorer.widgets.refmap.classes_page import ClassesPage
from explorer.widgets.refmap.dump_page import DumpFields, DumpPage
from explorer.widgets.refmap.map_page import MapFields, MapPage
from explorer.widgets.refmap.objects_page import ObjectsPage
from explorer.widgets.refmap.opened_image import OpenedImage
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
_IMAGE_PAGES = (ClassesPage, MapsPage, StackMapsPage, ObjectsPage, DumpPage)

MapSource = files.Source | Image | Walk | Dump | list[int]
Subject = OpenedImage | Call | str
"""An image, the bytes of one map, or the text of a dump of them."""


class RefMapExplorer(Explorer[Subject]):
    """Steps through GraalVM reference maps.

    `source` is a native image (a path, bytes or an `Image`), or one map: bytes, a dump, a `Walk` or a list of
    offsets. The other arguments are those of `refmap.walk`, and apply to a map.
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
            samples={**choices, "A made-up image, with a crash log": self._use_crash},
            path_hint="a native image, or a file with a map",
            paste_label="Map bytes",
            paste_hint=f"{_NODE}, or any dump",
        )
        self.source.paste_area.lines = 2
        self.map_fields, self.dump_fields = MapFields(), DumpFields()
        self.map_fields.configure(index, kind, reference_size, base)
        self._summary = Text(style="muted")
        self.mount(self._summary)
        self.derive(self._summarise, self._summary)
        self.load(_NODE if source is None else source)

    @redraws
    def load(self, source: MapSource) -> None:
        """Show another image or map. A `Walk` brings its own index, kind, reference size and base."""
        if isinstance(source, Walk):
            self.map_fields.configure(source.index, source.kind, source.reference_size, source.base)
        super().load(source)

    def read(self, source: Any) -> Subject:
        if isinstance(source, Image):
            return OpenedImage(named("image", source))
        if isinstance(source, Walk | Dump):
            return named("data", source.data)
        if isinstance(source, list | tuple | range | set | np.ndarray | pd.Series):
            kind, size = self.map_fields.kind.value, self.map_fields.size.value
            return named("data", refmap.encode(source, kind=kind, reference_size=size))
        if container_format(source) or describe_foreign(files.read_source(source, SNIFF_SIZE)):
            image = named("image", api.refmap.load(file_argument(source)))
            run(image)
            return OpenedImage(image)
        return _read_map(source)

    def read_paste(self, text: str) -> Subject:
        # The page reads the text, since its controls have a say in how.
        return text

    def make_pages(self, subject: Subject) -> Sequence[TabPage[Any]]:
        return [page(self) for page in _IMAGE_PAGES] if isinstance(subject, OpenedImage) else [MapPage(self)]

    def show_subject(self, subject: Subject, *arguments: Any, **options: Any) -> None:
        # Bytes or typed offsets are walked, whichever came last. An emptied box is not new bytes.
        if not (isinstance(subject, str) and not subject.strip()):
            self.map_fields.origin.value = "bytes"
        super().show_subject(subject, *arguments, **options)

    def _summarise(self) -> None:
        self._summary.value = self.subject.summary() if isinstance(self.subject, OpenedImage) else ""

    def _use_map(self, text: str, kind: str, reference_size: int) -> None:
        self.map_fields.configure(0, kind, reference_size, 0)
        self.source.paste(text)

    def _use_crash(self) -> None:
        self.load(samples.path("refmap/shop.elf"))
        self.dump_fields.laid.value = "header"
        self.lay(files.read_text(samples.path("refmap/crash.log")), address=_LOGGED_ORDER)

    @property
    def opened_image(self) -> OpenedImage:
        if not isinstance(self.subject, OpenedImage):
            raise ExplorerError("open a native image first")
        return self.subject

    @property
    def image(self) -> Image | None:
        """The open image, or None while one map is shown."""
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
        """Put `rows` in the Crash dump tab, and lay a map over the object at `address`."""
        _ = self.opened_image
        if not isinstance(rows, str):
            raise ExplorerError(f"the rows must be text, not {type(rows).__name__}")
        fields = self.dump_fields
        fields.address.value = "" if address is None else hex(whole_number(address, "the address"))
        fields.rows.on_change(rows)
        if fields.laid.value == "frame":
            fields.laid.value = "header"
        self.tab_area.open(DumpPage.tab)


def _read_map(source: files.Source) -> Call | str:
    data = files.read_source(source, limits.PASTE.most + 1)
    limits.PASTE.check(len(data), f"{files.source_name(source)} is not an ELF file, so it is read as one map")
    files.refuse_utf16(data)
    # Every map has a zero byte, and no dump does.
    is_text = files.source_path(source) is not None and b"\0" not in data
    return files.read_text(data) if is_text else named("data", data)
