"""The indexes of a .dwp file, which say what part of each section belongs to a unit (DWARF 5, 7.3.5)."""

import numpy as np

from explorer.core.reader import ByteOrder, Reader

# Section ids by index version. Those of macros are left out.
_SECTIONS = {
    2: {1: "info", 2: "types", 3: "abbrev", 4: "line", 5: "locations", 6: "str_offsets"},
    5: {1: "info", 3: "abbrev", 4: "line", 5: "locations", 6: "str_offsets", 8: "ranges"},
}


def read_package_index(data: np.ndarray, order: ByteOrder) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each kind of section, the offsets and sizes of the units' parts."""
    reader = Reader(data.data, order=order, name="the package's index")
    version = reader.unsigned(4)
    # Version 5 has two bytes of version and two of padding where the GNU format has four of version.
    version = 5 if version == 5 << 16 and order == "big" else version
    if version not in _SECTIONS:
        raise reader.error(f"has version {version}, and we read versions 2 and 5")
    column_count, row_count, slot_count = (reader.unsigned(4) for _ in range(3))
    reader.skip(12 * slot_count)

    def table(rows: int) -> np.ndarray:
        words = np.frombuffer(reader.take(4 * rows * column_count), "<u4" if order == "little" else ">u4")
        return words.reshape(rows, column_count).astype(np.int64)

    ids, offsets, sizes = table(1)[0].tolist(), table(row_count), table(row_count)
    names = _SECTIONS[version]
    return {names[code]: (offsets[:, at], sizes[:, at]) for at, code in enumerate(ids) if code in names}
