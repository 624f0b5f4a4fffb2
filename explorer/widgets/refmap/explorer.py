"""RefMapExplorer: where the input comes from, and which page shows it."""

import gc
from functools import partial

import numpy as np
import pandas as pd

from explorer import refmap, samples
from explorer.binary import container_format, foreign
from explorer.core import files, limits
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, one_of, whole_number
from explorer.core.files import names_a_file
from explorer.refmap import Image, Walk
from explorer.refmap.records import REFERENCE_SIZES
from explorer.refmap.tables import FORMATS
from explorer.widgets.parts import Explorer, Source, redraws
from explorer.widgets.refmap.image_page import ImagePage
from explorer.widgets.refmap.map_page import MapPage

_NODE = "02000000 08000000 03000000 28000000 01000000"
_MAPS = {
    "HashMap$Node, 8-byte references": (_NODE, "instance", 8),
    "HashMap$Node, 4-byte references": ("02000000 08000000 03000000 18000000 01000000", "instance", 4),
    "A damaged map": ("03000000 08000000 03000000 10000000 01000000", "instance", 8),
    "A stack map": ("20 04 10 03 d0 01 02 00 00", "stack", 4),
    "A stack map with derived pointers": ("10 02 11 04 04 01 20 02 00 00", "stack", 4),
}
_LOGGED_ORDER = 0x7F3A64001A40

MapSource = files.Source | Image | Walk | Dump | list[int]


class RefMapExplorer(Explorer):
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
        super().__init__("Reference maps")
        choices = {name: partial(self._use_map, *sample) for name, sample in _MAPS.items()}
        self.source = Source(
            on_open=self.load,
            on_paste=self._paste,
            samples={**choices, "A made-up image, with a crash log": self._use_crash},
            path_hint="a native image, or a file with a map",
            paste_label="Map bytes",
            paste_hint=f"{_NODE}, or any dump",
        )
        self.source.paste_area.lines = 2
        self.map_page = MapPage(self.source.paste_area)
        self.page: MapPage | ImagePage = self.map_page
        kind, size = one_of("kind", kind, FORMATS), one_of("reference_size", reference_size, REFERENCE_SIZES)
        self.map_page.configure(whole_number(index, "index"), kind, size, whole_number(base, "base"))
        self.load(_NODE if source is None else source)

    @redraws
    def load(self, source: MapSource) -> None:
        if isinstance(source, str) and not names_a_file(source):
            self.source.paste(source)
            return
        if isinstance(source, Walk):
            self.map_page.configure(source.index, source.kind, source.reference_size, source.base)
            self._show_map(source.data)
        elif isinstance(source, list | tuple | range | set | np.ndarray | pd.Series):
            map = self.map_page.view.map
            self._show_map(refmap.encode(source, kind=map.kind, reference_size=map.reference_size))
        elif isinstance(source, Dump):
            self._show_map(source.data)
        elif isinstance(source, Image):
            self._show_image(source)
        elif container_format(source) or foreign.describe(files.read_source(source, foreign.SNIFF_SIZE)):
            self._show_image(refmap.load(source))
        else:
            self._open_map(source)
        self.source.opened(source)

    def _open_map(self, source: files.Source) -> None:
        data = files.read_source(source, limits.PASTE.most + 1)
        limits.PASTE.check(
            len(data), f"{files.source_name(source)} is not an ELF file, so it is read as one map"
        )
        files.refuse_utf16(data)
        # Every map has a zero byte, and no dump does.
        if files.source_path(source) is None or b"\0" in data:
            self._show_map(data)
        else:
            self.source.paste(files.read_text(data))

    def _show(self, page: MapPage | ImagePage) -> None:
        self.page = page
        self.source.paste_area.visible = page is self.map_page
        self.mount(self.source, page)

    def _show_image(self, image: Image) -> None:
        earlier = self.page if isinstance(self.page, ImagePage) else None
        if earlier:
            # A page's parts refer to one another, so only the collector frees the heaps of those before.
            gc.collect()
        self._show(ImagePage(image, earlier))

    def _show_map(self, data: bytes) -> None:
        self.map_page.show_bytes(data)
        self._show(self.map_page)

    def _paste(self, text: str) -> None:
        self.map_page.paste(text)
        self._show(self.map_page)

    def _use_map(self, text: str, kind: str, reference_size: int) -> None:
        self.map_page.configure(0, kind, reference_size, 0)
        self.source.paste(text)

    def _use_crash(self) -> None:
        self.load(samples.path("refmap/shop.elf"))
        self.lay(files.read_text(samples.path("refmap/crash.log")), address=_LOGGED_ORDER)

    @property
    def _image_page(self) -> ImagePage:
        if not isinstance(self.page, ImagePage):
            raise ExplorerError("open a native image first")
        return self.page

    @property
    def image(self) -> Image | None:
        return self.page.image if isinstance(self.page, ImagePage) else None

    @redraws
    def show_class(self, name: str | int) -> None:
        self._image_page.choose_class(name)

    @redraws
    def show_object(self, position: int) -> None:
        self._image_page.choose_object(position)

    @redraws
    def lay(self, rows: str, address: int | None = None) -> None:
        """Put `rows` in the crash dump tab, and lay a map over the object at `address`."""
        dump = self._image_page.dump
        dump.rows.value, dump.address.value = rows, "" if address is None else hex(address)
        self._image_page.tabs.open("Crash dump")
        dump.refresh()

    @property
    def frame(self) -> pd.DataFrame:
        """In an image, the table of the open tab; else the slots that the walk visits."""
        return self.page.table.frame if isinstance(self.page, ImagePage) else self.page.view.frame

    @property
    def selection(self) -> pd.Series | None:
        """In an image, the chosen row; else the slot last visited."""
        if isinstance(self.page, ImagePage):
            return self.page.table.selection
        visited = self.page.view.visited
        return self.frame.astype(object).iloc[visited - 1] if visited else None
