"""Lists the classes of an image heap, and then every object in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.refmap.anchors import BYTES, CHARS, CLASS, HUB_FIELD_OFFSETS, OBJECTS, STRING, Anchors
from explorer.refmap.heap import OBJECT_ALIGNMENT, Encoding, Heap, inference_error
from explorer.refmap.records import REFERENCE_SIZES

# A layout word is one of these, or else an instance's size, or negative for an array-like class.
SIZELESS_KINDS = {1: "primitive", 2: "interface", 3: "abstract"}
_PRIMITIVE_ELEMENTS = 1 << 30
_CONVINCING_RUN = 16


@dataclass(frozen=True)
class Hubs:
    """A row for each class, in order of position."""

    encoding: Encoding
    position: np.ndarray
    layout_word: np.ndarray

    @cached_property
    def instance_size(self) -> np.ndarray:
        """Zero where instances have no fixed size."""
        return np.where(self.layout_word > max(SIZELESS_KINDS), self.layout_word, 0)

    @cached_property
    def element_size(self) -> np.ndarray:
        """Zero where the class is not array-like."""
        return np.where(self.layout_word < 0, 1 << (self.layout_word & 3), 0)

    @cached_property
    def data_offset(self) -> np.ndarray:
        return np.where(self.layout_word < 0, self.layout_word >> 8 & 0xFFF, 0)

    @cached_property
    def has_reference_elements(self) -> np.ndarray:
        return (self.layout_word < 0) & (self.layout_word & _PRIMITIVE_ELEMENTS == 0)

    def row_at(self, position: int) -> int:
        return int(np.searchsorted(self.position, position))

    def rows(self, headers: np.ndarray) -> np.ndarray:
        """The class that each header names, or -1."""
        first, table = self._header_table
        cells = (headers.astype(np.uint32, copy=False) >> self.encoding.flag_bits) - first
        return table.take(cells, mode="clip") - 1

    @cached_property
    def _header_table(self) -> tuple[np.uint32, np.ndarray]:
        cells = (self.position + self.encoding.bias) // OBJECT_ALIGNMENT
        table = np.zeros(cells[-1] - cells[0] + 2, np.int32)
        table[cells - cells[0]] = np.arange(1, len(cells) + 1)
        return np.uint32(cells[0]), table


@dataclass(frozen=True)
class Objects:
    """A row for each object, in order of position. `hub` is a row of `Hubs`."""

    position: np.ndarray
    hub: np.ndarray
    byte_size: np.ndarray

    def where(self, chosen: np.ndarray) -> "Objects":
        return Objects(self.position[chosen], self.hub[chosen], self.byte_size[chosen])

    def containing(self, positions: np.ndarray) -> np.ndarray:
        """The row of the object around each position, or -1."""
        rows = np.searchsorted(self.position, positions, side="right") - 1
        return np.where(positions < self.position[rows] + self.byte_size[rows], rows, -1)


def find_objects(heap: Heap, anchors: Anchors) -> tuple[Hubs, Objects]:
    positions = _named_hubs(heap, anchors)
    layout_words = heap.signed_word(positions + _layout_word_offset(heap, anchors))
    candidates = Hubs(anchors.encoding, positions, layout_words)
    objects = _scan(heap, anchors, candidates)
    # With no shifts, a field that refers to Class looks like a hub's header. But it lies in another object.
    true = np.isin(positions, objects.position[objects.hub == candidates.row_at(anchors.hub(CLASS))])
    if not np.isin([anchors.hub(name) for name in anchors.places], positions[true]).all():
        raise inference_error("list classes", "the well-known classes lie inside other objects")
    hubs = Hubs(anchors.encoding, positions[true], layout_words[true])
    objects = objects.where(true[objects.hub])
    return hubs, replace(objects, hub=(np.cumsum(true, dtype=np.int32) - 1)[objects.hub])


def reference_size(hubs: Hubs, anchors: Anchors) -> int:
    row = hubs.row_at(anchors.hub(OBJECTS))
    if not hubs.has_reference_elements[row] or hubs.element_size[row] not in REFERENCE_SIZES:
        raise inference_error("layout word", "the elements of Object[] are not references of 4 or 8 bytes")
    return int(hubs.element_size[row])


def _named_hubs(heap: Heap, anchors: Anchors) -> np.ndarray:
    encoding = anchors.encoding
    mask, header, offset = encoding.header_mask, encoding.header(anchors.hub(CLASS)), encoding.header_offset
    hubs = heap.search(lambda words: words & mask == header, offset, OBJECT_ALIGNMENT) - offset
    strings = encoding.target(heap.word(hubs + anchors.hub_name_offset))
    arrays = encoding.target(heap.word(strings + anchors.string_value_offset))
    named = encoding.hub(heap.word(strings + offset)) == anchors.hub(STRING)
    array_class = BYTES if anchors.arrays.element_size == 1 else CHARS
    named &= encoding.hub(heap.word(arrays + offset)) == anchors.hub(array_class)
    # Further out, the header of an instance would not fit in a word.
    named &= encoding.header(hubs) >> 32 == 0
    if not named.any():
        raise inference_error("list classes", "no hub has a name")
    return hubs[named]


def _layout_word_offset(heap: Heap, anchors: Anchors) -> int:
    offsets = np.array(HUB_FIELD_OFFSETS)
    of_bytes, of_objects = (heap.word(anchors.hub(name) + offsets) for name in (BYTES, OBJECTS))
    # Bit 29 is left out: it tells arrays from hybrids, but only since hybrids have had kinds of their own.
    fits = offsets[(of_bytes & ~(1 << 29) == 0xC0000000 | anchors.arrays.data_offset << 8)]
    fits = fits[of_objects[offsets.searchsorted(fits)] >> 30 == 0b10]
    # The search reaches past the end of a small hub, into its neighbours; the hub's own field is first.
    if not len(fits):
        raise inference_error("layout word", "no field of the hubs of byte[] and Object[] describes them")
    return int(fits[0])


def _scan(heap: Heap, anchors: Anchors, hubs: Hubs) -> Objects:
    """Every aligned word that names a class starts an object, unless it does so by chance."""
    offset = anchors.encoding.header_offset
    starts = heap.search(lambda words: hubs.rows(words) >= 0, offset, OBJECT_ALIGNMENT) - offset
    headers = heap.word(starts + offset)
    rows = hubs.rows(headers)
    lengths = heap.word(starts + anchors.arrays.length_offset)
    sizes = (hubs.instance_size + hubs.data_offset)[rows] + hubs.element_size[rows] * lengths
    possible = (sizes > 0) & (starts + sizes <= len(heap))
    starts, headers, rows, sizes = starts[possible], headers[possible], rows[possible], sizes[possible]
    ends = starts + (sizes + OBJECT_ALIGNMENT - 1 & -OBJECT_ALIGNMENT)
    kept = _outermost(starts, ends)
    # Some builds append an identity hash to an object that has no room for it, and a hash can look like
    # a header. Objects alike in class, flags and padding all have one, or all lack it.
    flags = headers & ~anchors.encoding.header_mask
    likeness = (rows << anchors.encoding.flag_bits | flags) << 1 | (ends - starts - sizes >= 4)
    has_gap = starts[kept][1:] - ends[kept][:-1] == OBJECT_ALIGNMENT
    if has_gap.any():
        votes = np.bincount(likeness[kept][:-1], 2 * has_gap - 1, likeness.max() + 1)
        kept = _outermost(starts, ends + OBJECT_ALIGNMENT * (votes[likeness] > 0))
    found = Objects(starts[kept], rows[kept], (ends - starts)[kept])
    return found.where(~_strays(heap, anchors, hubs, found))


def _outermost(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which stretches do not start inside one that was kept before them."""
    kept = np.ones(len(starts), bool)
    covering = np.flatnonzero(ends[:-1] > starts[1:])
    afters = starts.searchsorted(ends[covering])
    # A stretch full of others that lie end to end is no array: it is noise over a run of true objects.
    tiled_before = np.concatenate([[0], np.cumsum(ends[:-1] == starts[1:])])
    tiled = tiled_before[afters - 1] - tiled_before[covering]
    noise = (tiled >= _CONVINCING_RUN) & (2 * tiled > afters - covering)
    kept[covering[noise]] = False
    resume = 0
    for row, after in zip(covering[~noise].tolist(), afters[~noise].tolist(), strict=True):
        if row >= resume:
            kept[row + 1 : after] = False
            resume = after
    return kept


def _strays(heap: Heap, anchors: Anchors, hubs: Hubs, objects: Objects) -> np.ndarray:
    """Instances that nothing adjoins or refers to. They are bytes of the collector's tables in a chunk."""
    apart = objects.position[1:] - (objects.position + objects.byte_size)[:-1] > OBJECT_ALIGNMENT
    strays = (hubs.instance_size[objects.hub] > 0) & (objects.hub != hubs.row_at(anchors.hub(CLASS)))
    strays[1:] &= apart
    strays[:-1] &= apart
    if strays.any():
        references = hubs.encoding.reference(objects.position[strays])
        strays[strays.copy()] = ~np.isin(references, heap.word(heap.holding(references)))
    return strays
