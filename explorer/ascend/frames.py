"""The code ranges in `.debug_frame` (DWARF 5, section 6.4.1). The unwinding rules are of no use here."""

from collections.abc import Iterator

from explorer.core.reader import Reader

_DWARF64 = 0xFFFFFFFF


def frame_ranges(section: memoryview, address_size: int) -> Iterator[tuple[int, int]]:
    """The address and length of each frame description entry."""
    reader = Reader(section, name=".debug_frame")
    while reader.remaining:
        length, offset_size = reader.unsigned(4), 4
        if length == _DWARF64:
            length, offset_size = reader.unsigned(8), 8
        entry = Reader(
            section, reader.position, end=reader.position + length, name="an entry of .debug_frame"
        )
        reader.skip(length)
        if length and entry.signed(offset_size) != -1:
            yield entry.unsigned(address_size), entry.unsigned(address_size)
