"""Scans the first units of a large, compressed .debug_info while the rest of it is being unpacked.

One stream can be unpacked by one core only, which leaves the others idle. Nothing here judges damage: the
index reads all headers again afterwards, and keeps this work only if it finds the same units.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from explorer.binary import Binary
from explorer.binary.arrivals import Arrivals, followed_by
from explorer.core.threads import on_one_core
from explorer.dwarf.index.build import Scanner
from explorer.dwarf.index.pool import start_in
from explorer.dwarf.index.unit_headers import Header, HeaderReader
from explorer.dwarf.index.units import unit_records

_LEAST_BYTES = 1 << 24  # a smaller section is unpacked before much of it could be scanned
_STEPS = 32
_LONGEST_HEADER = 40


@contextmanager
def scanning_early() -> Iterator[dict[Binary, Scanner]]:
    """Yield a dictionary that gains a scanner for each such file that the block reads."""
    begun: dict[Binary, Scanner] = {}

    def follow(binary: Binary, arena: np.ndarray, arrivals: Arrivals) -> Callable[[], None] | None:
        info, abbrev = binary.section(".debug_info"), binary.section(".debug_abbrev")
        # The relocations of an object are applied only once it is whole.
        if binary.is_object or not (info and abbrev and info.compression and abbrev.compression):
            return None
        entries, tables = info.data, abbrev.data
        if entries is None or tables is None or entries.base is not arena or len(entries) < _LEAST_BYTES:
            return None
        scanner = begun[binary] = Scanner(len(entries))

        def scan() -> None:
            arrivals.wait(abbrev, len(tables) + 1)
            reader = HeaderReader(entries.data, binary.order, holds_types=False)
            for headers in _whole_units(reader, len(entries), lambda count: arrivals.wait(info, count)):
                units = unit_records(headers, start_in(arena, entries), binary.order)
                units["abbrev_start"] = start_in(arena, tables)
                units["abbrev_end"] = units["abbrev_start"] + len(tables)
                scanner.scan(arena, units)

        return lambda: on_one_core(scan)

    with followed_by(follow):
        yield begun


def _whole_units(reader: HeaderReader, byte_size: int, wait: Callable[[int], bool]) -> Iterator[list[Header]]:
    """Yield the headers of all units that are in place, as more arrive, until the unpacking ends."""
    headers: list[Header] = []
    start = 0
    for step in range(1, _STEPS):
        arrived = byte_size * step // _STEPS
        if not wait(arrived + _LONGEST_HEADER):
            return
        while (header := reader.header_at(start)) and header.end <= arrived:
            headers.append(header)
            start = header.end
        if headers:
            yield headers
