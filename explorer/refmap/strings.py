"""The text of an image's Strings."""

import numpy as np

from explorer.refmap.anchors import STRING, Anchors
from explorer.refmap.heap import Heap
from explorer.refmap.objects import Hubs, Objects


class Strings:
    def __init__(self, heap: Heap, anchors: Anchors, hubs: Hubs, objects: Objects) -> None:
        self._heap, self._anchors = heap, anchors
        self.hub = hubs.row_at(anchors.hub(STRING))
        self._coder_offset = None
        if anchors.arrays.codec == "latin-1":
            strings = objects.position[objects.hub == self.hub]
            self._coder_offset = self._find_coder(strings, int(hubs.instance_size[self.hub]))

    def texts(self, strings: np.ndarray, longest: int | None = None) -> list[str]:
        """Text that is cut after `longest` characters ends in an ellipsis."""
        starts, byte_counts = self._contents(strings)
        wide = np.full(len(strings), self._anchors.arrays.codec != "latin-1")
        if self._coder_offset is not None:
            wide = self._heap.field(strings + self._coder_offset, 1) == 1
        taken = byte_counts if longest is None else np.minimum(byte_counts, longest << wide)
        endings = np.where(taken < byte_counts, "…", "")
        rows = zip(starts.tolist(), taken.tolist(), wide.tolist(), endings.tolist(), strict=True)
        return [
            self._heap.take(start, count).decode("utf-16-le" if utf16 else "latin-1", "replace") + ending
            for start, count, utf16, ending in rows
        ]

    def _contents(self, strings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        anchors = self._anchors
        arrays = anchors.encoding.target(self._heap.word(strings + anchors.string_value_offset))
        lengths = self._heap.word(arrays + anchors.arrays.length_offset)
        return arrays + anchors.arrays.data_offset, lengths * anchors.arrays.element_size

    def _find_coder(self, strings: np.ndarray, string_size: int) -> int | None:
        """The byte that is only ever 0, or 1 for UTF-16, which takes an even number of bytes."""
        starts, byte_counts = self._contents(strings)
        # The other flag, hashIsZero, is set for the empty string and for those of NULs.
        telling = (byte_counts > 0) & (self._heap.word(starts) != 0)
        strings, odd = strings[telling], byte_counts[telling] % 2 == 1
        best, most = None, 0
        for offset in range(4, min(string_size, 64)):
            if self._heap.field(strings[:64] + offset, 1).max(initial=0) <= 1:
                values = self._heap.field(strings + offset, 1)
                if values.max(initial=0) == 1 and not values[odd].any() and values.sum() > most:
                    best, most = offset, values.sum()
        return best
