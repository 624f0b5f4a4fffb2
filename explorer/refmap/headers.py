"""What an object's header word says: its class, or where the collector has moved the object."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.errors import ExplorerError, whole_number
from explorer.refmap.heap import Heap
from explorer.refmap.objects import Hubs, Objects

_FORWARDED, _FORWARDED_LOW_HALF = 4, 0xE0E0E0E4


@dataclass(frozen=True)
class Headers:
    """Reads the header words of one image."""

    heap: Heap
    hubs: Hubs
    heap_objects: Objects

    def class_id(self, header: int, heap_base: int | None) -> int:
        """Return the label of the class that a header, or with the heap base a hub's address, names."""
        encoding = self.hubs.encoding
        word = whole_number(header, "the header")
        if heap_base is not None:
            position = (word & -8) - whole_number(heap_base, "heap_base") - encoding.bias
            if 0 <= position < len(self.heap) and position in self.hubs.position:
                return self.hubs.row_at(position)
        if (copy := self.forwarded_to(word, heap_base or 0)) is not None:
            place = f"{copy:#x}" if heap_base else f"the heap base + {copy:#x}"
            raise ExplorerError(
                f"the header {word:#x} is forwarded: the collector has moved the object, "
                f"and the copy is at {place}"
            )
        half = word >> 32 if encoding.header_offset and word >> 32 else word
        label = int(self.hubs.rows(np.array([half & 0xFFFFFFFF]))[0])
        if label < 0 or word >> 64 or (word >> 32 and self._headers_fill_a_long):
            raise ExplorerError(
                f"the header {word:#x} names no class of this image: the object starts elsewhere, "
                "has been moved or overwritten, or comes from another build"
            )
        return label

    def forwarded_to(self, header: int, heap_base: int = 0) -> int | None:
        """Return the address of an object's copy if this 64-bit header is forwarded, and otherwise None."""
        encoding, word = self.hubs.encoding, whole_number(header, "the header")
        if not 0 <= word < 1 << 64 or not word & _FORWARDED:
            return None
        if encoding.reference_shift:
            is_forwarded = word & 0xFFFFFFFF == _FORWARDED_LOW_HALF
            distance = word >> 32 << encoding.reference_shift
        else:
            distance = (word & -8) - (word >> 63 << 64)
            is_forwarded = self._headers_fill_a_long and abs(distance) < 1 << 47
        # The collector never copies into the image heap.
        if not is_forwarded or 0 <= distance < encoding.bias + len(self.heap):
            return None
        return whole_number(heap_base, "heap_base") + distance

    @cached_property
    def _headers_fill_a_long(self) -> bool:
        """In other builds a hash or a field lies beside the header, and says nothing about the class."""
        return not self.heap.word(self.heap_objects.position + 4).any()
