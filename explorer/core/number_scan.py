"""The compiled reader of LEB128 numbers, which DWARF and WebAssembly share."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled

# In compiled code int() keeps a narrow or unsigned type, and mixing those gives floats.
widen: Any = np.int64
# An unsigned index spares the test for counting from the end, which matters in the hottest loops.
unsigned: Any = np.uint64


@compiled(helper=True)
def read_leb(data: np.ndarray, position: int, end: int, signed: bool) -> tuple[int, int]:
    """Return the low 64 bits of a LEB128 number and the position after it: past `end` if it is cut."""
    value = shift = 0
    while position < end:
        byte = widen(data[unsigned(position)])
        position += 1
        if shift < 64:
            value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            if signed and byte & 0x40 and shift < 64:
                value |= -1 << shift
            return value, position
    return 0, end + 1
