"""The image that an explorer has open, with the maps and names that its tabs share."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from explorer.refmap import Image, Overlay
from explorer.widgets.parts import Call, plural, run
from explorer.widgets.refmap.walk_view import Map


@dataclass(frozen=True)
class OpenedImage:
    """A native image that is open in the explorer, with what its tabs share."""

    call: Call

    @property
    def image(self) -> Image:
        """The `Image` itself."""
        image: Image = run(self.call)
        return image

    @cached_property
    def classes_call(self) -> Call:
        """The recorded call for the classes. The tabs share it, because each read copies the lists."""
        return self.call.classes

    @property
    def classes(self) -> pd.DataFrame:
        """The image's table of classes."""
        return run(self.classes_call)

    def instance_map(self, index: int) -> Map:
        """Return the map that starts at this byte of the table of instance maps."""
        return Map(self.call.table, index, "instance", self.image.reference_size)

    def stack_map(self, index: int) -> Map:
        """Return the map that starts at this byte of the table of stack maps."""
        return Map(self.call.stack_table, index, "stack", self.image.reference_size)

    def class_map(self, label: int) -> Map:
        """Return the map of the class with this label, with its size and its monitor slot."""
        classes = self.classes
        monitor = int(classes["monitor_offset"].fillna(0).iat[label]) or None
        map = self.instance_map(int(classes["map_index"].iat[label]))
        return replace(map, object_size=self.image.fixed_size(label), monitor=monitor)

    def map_of(self, overlay: Overlay) -> Map:
        """Return the map that an overlay was made with, based at the same address."""
        walk, label = overlay.walk, overlay.class_id
        return replace(self.stack_map(walk.index) if label is None else self.class_map(label), base=walk.base)

    def has_namesakes(self, name: str) -> bool:
        """Return whether several classes have this name."""
        return bool((self.classes["name"] == name).sum() > 1)

    def summary(self) -> str:
        """Say in words what the image holds, and which layout was inferred for it."""
        image, layout = self.image, self.image.layout
        shifted = f" >> {layout.reference_shift}" if layout.reference_shift else ""
        naming = "compressed offset" if layout.compressed_map_offsets else "index"
        return (
            f"{plural(len(self.classes), 'class', 'classes')}, {plural(len(image.objects), 'object')}. "
            f"Inferred: a reference has {image.reference_size} bytes "
            f"and is (position + {layout.bias:#x}){shifted}; classes name their maps by {naming}."
            f"{' The monitor slots could not be inferred.' if layout.hub_monitor_offset is None else ''}"
        )
