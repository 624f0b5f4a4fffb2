"""Finds the arrays of the code table in the image heap, and the code that they describe."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from explorer.core.errors import DecodeError
from explorer.refmap.anchors import BYTES

if TYPE_CHECKING:
    from explorer.refmap.image import Image

_CODE_INFO = "com.oracle.svm.core.code.ImageCodeInfo"
_CLASSES, _STRINGS = "[Ljava.lang.Class;", "[Ljava.lang.String;"
_PAGE = 4096
_FURTHEST_START = 1 << 18
_LONGEST_NAME = 2000
# The table has an entry at least this often, so the code ends within this many bytes of the last.
_LONGEST_GAP = 256


def table_error(cause: str) -> DecodeError:
    """Return the error for a code table that cannot be read."""
    return DecodeError(f"cannot read the image's code table: {cause}")


@dataclass(frozen=True)
class Code:
    """The bytes of machine code, and the address in the file of the first."""

    address: int
    data: np.ndarray


@dataclass(frozen=True)
class CodeArrays:
    """What the image's `ImageCodeInfo` object holds."""

    words: np.ndarray
    """The object itself, as 64-bit words."""
    leading: list[np.ndarray]
    """The byte arrays before the stack maps. The index and the entries are among them."""
    chains: np.ndarray
    classes: list[str | None]
    names: list[str | None]
    methods: np.ndarray | None


def find_arrays(image: "Image") -> CodeArrays:
    """Tell the arrays apart by their classes and their order, which all versions share."""
    class_names = type(image).classes.original(image)["name"].to_numpy(object)
    objects, heap, layout = image.heap_objects, image.heap, image.layout
    rows = np.flatnonzero(np.isin(objects.hub, np.flatnonzero(class_names == _CODE_INFO)))
    if len(rows) != 1:
        raise table_error(f"the image heap has {len(rows)} objects of the class ImageCodeInfo, not one")
    position, size = int(objects.position[rows[0]]), int(objects.byte_size[rows[0]])

    def targets(slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positions = image.hubs.encoding.target(heap.word(slots))
        found = objects.containing(positions)
        is_object = (found >= 0) & (objects.position[found] == positions)
        return positions, np.where(is_object, class_names[objects.hub[found]], "")

    def contents(array: int) -> np.ndarray:
        start = array + layout.byte_array_data_offset
        return heap.data[start : start + int(heap.word(array + layout.array_length_offset))]

    def texts(array: int, name_offset: int | None) -> list[str | None]:
        first = array + image.hubs.data_offset[objects.hub[objects.containing(np.array([array]))[0]]]
        length = int(heap.word(array + layout.array_length_offset))
        strings, kinds = targets(first + image.reference_size * np.arange(length))
        if name_offset is not None:
            strings, _ = targets(strings + name_offset)
        read = image.string_reader.texts(strings, _LONGEST_NAME)
        return [text if kind else None for text, kind in zip(read, kinds, strict=True)]

    fields, kinds = targets(position + np.array(image.walk(int(objects.hub[rows[0]])).offsets, np.int64))
    order = kinds.tolist()
    if _CLASSES not in order or _STRINGS not in order:
        raise table_error("ImageCodeInfo has no arrays of classes and of method names")
    split = order.index(_CLASSES)
    before = [contents(array) for array in fields[:split][kinds[:split] == BYTES].tolist()]
    after = [contents(array) for array in fields[split:][kinds[split:] == BYTES].tolist()]
    if len(before) < 4:
        raise table_error(f"ImageCodeInfo has {len(before)} byte arrays before its classes, not 4 or more")
    return CodeArrays(
        np.frombuffer(heap.take(position, size), "<u8"),
        before[:-2],
        before[-1],
        texts(int(fields[split]), layout.hub_name_offset),
        texts(int(fields[order.index(_STRINGS)]), None),
        after[0] if after else None,
    )


def find_code(section: Code | None, words: np.ndarray, last: int, returns: np.ndarray) -> Code:
    """Return the part of the code section that the table describes.

    `last` is the offset of the table's last entry, and `returns` are those of its return addresses.
    """
    if section is None:
        raise table_error("the file holds no code section")
    room = len(section.data) - last
    fields = words.tolist()
    # The start and the size are neighbouring fields, but some linkers leave the start to a relocation.
    pairs = ((address - section.address, size) for address, size in pairwise(fields))
    stated = (
        pair for pair in pairs if 0 <= pair[0] < room and last <= pair[1] <= len(section.data) - pair[0]
    )
    start, size = next(stated, (None, 0))
    if start is None:
        size = next((field for field in fields if 0 <= field - last <= _LONGEST_GAP), last + 1)
        sample = returns[:: len(returns) // 500 + 1]
        starts = range(0, min(room, _FURTHEST_START), _PAGE)
        fitting = [start for start in starts if _share_after_calls(section.data, start + sample) > 0.5]
        if len(fitting) != 1:
            raise table_error(f"its return addresses follow calls at {len(fitting)} places in the code")
        start = fitting[0]
    return Code(section.address + start, section.data[start : start + size])


def _share_after_calls(code: np.ndarray, returns: np.ndarray) -> float:
    """Return the share of these offsets that follow a direct call of x86-64, or else of AArch64."""
    calls = (code.take(returns - 5, mode="clip") == 0xE8, code.take(returns - 1, mode="clip") >> 2 == 0x25)
    return max(int(is_call.sum()) for is_call in calls) / max(len(returns), 1)
