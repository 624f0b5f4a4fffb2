"""A type as Sulong sees it, laid out for a byte map."""

from collections import deque
from dataclasses import replace

import numpy as np

from explorer.core.layouts import Field, find_gaps
from explorer.interop.types import Array, Struct, Type

_MOST_FIELDS = 4000
_MOST_ELEMENTS = 256
_FAR = 1 << 56


def fields(type: Array | Struct, extent: int) -> list[Field]:
    """Return the values and the padding in a type's first `extent` bytes, in order.

    Each has a `label`, a `bit_offset` and a `bit_size`. A long array stays in one piece.
    """
    extent = min(extent, _FAR)
    found: list[Field] = []
    pending: deque[tuple[str, Type, int, int]] = deque([("", type, 0, extent)])
    while pending:
        path, part, start, size = pending.popleft()
        size = min(size, extent - start)
        has_room = len(found) + len(pending) < _MOST_FIELDS and len(path) < 200
        if has_room and isinstance(part, Struct) and part.members:
            for member in part.members:
                label, offset = f"{path}.{member.name}", start + member.offset
                if member.bit_field:
                    found.append(Field(label, 8 * offset + member.bit_field[0], member.bit_field[1]))
                else:
                    pending.append((label, member.type, offset, member.byte_size or size - member.offset))
        elif has_room and isinstance(part, Array) and 0 < size <= part.element_size * _MOST_ELEMENTS:
            offsets = enumerate(range(start, start + size, part.element_size))
            pending += [(f"{path}[{row}]", part.element, at, part.element_size) for row, at in offsets]
        elif size > 0:
            found.append(Field(path or part.name, 8 * start, 8 * size))
    found = [replace(field, label=_shortened(field)) for field in found if field.bit_offset < 8 * extent]
    edges = np.array([(0, field.bit_offset, field.bit_end) for field in found], np.int64).reshape(-1, 3)
    gaps = find_gaps(np.array([8 * extent]), *edges.T)
    holes = zip(gaps.start.tolist(), gaps.end.tolist(), strict=True)
    found += [Field("padding", start, end - start, "hole") for start, end in holes]
    return sorted(found, key=lambda field: field.bit_offset)


def _shortened(field: Field) -> str:
    """A one-byte element has room for its index alone; the first of them names the array."""
    label = field.label.removeprefix(".")
    if field.bit_size != 8 or not label.endswith("]"):
        return label
    array, bracket, index = label.rpartition("[")
    return array if array and index == "0]" else bracket + index
