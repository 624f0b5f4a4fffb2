"""A table is maps of one kind, back to back. A map's index is its byte offset there."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from types import ModuleType
from typing import NamedTuple

from explorer.core.errors import DecodeError
from explorer.refmap import instance_maps, stack_maps
from explorer.refmap.records import Run

FORMATS: dict[str, ModuleType] = {"instance": instance_maps, "stack": stack_maps}
NO_MAP = -1

# Real tables are under 2 MB. Further in, the index is taken to be a position in some larger dump.
_LONGEST_TABLE = 4 << 20
_NEARBY = 16 << 10


class TableEntry(NamedTuple):
    start: int
    end: int
    runs: list[Run]

    @property
    def offsets(self) -> list[int]:
        return [offset for run in self.runs for offset in run.slots(run.offsets)]


def well_formed_maps(table: bytes, kind: str, reference_size: int) -> Iterator[TableEntry]:
    """The maps from the start of `table`, up to the first that GraalVM's encoder could not have written."""
    read, start = FORMATS[kind].read, 0
    while start < len(table):
        runs: list[Run] = []
        reached = None
        try:
            for record in read(table, start, reference_size):
                if type(record) is not Run or (kind == "stack" and not record.offsets and record.group == 1):
                    continue
                first = record.offsets.start
                if not record.offsets or first % 4:
                    return
                if record.derived_from is None:
                    if reached is not None and first < reached:
                        return
                    reached = record.offsets.stop
                runs.append(record)
        except DecodeError:
            return
        yield TableEntry(start, record.end, runs)
        start = record.end


def check_index(table: bytes, index: int, kind: str) -> None:
    if index == NO_MAP:
        raise DecodeError("index -1 means that there is no map, so there is nothing to walk")
    if index < 0:
        raise DecodeError(f"index {index} is negative; an index is a byte offset into the table")
    if index and index >= len(table):
        raise DecodeError(f"index {index} is past the end of the {len(table):,} bytes", offset=len(table))
    if index % (alignment := FORMATS[kind].ALIGNMENT):
        cause = f"index {index} is not a map's start: it is a byte offset, always a multiple of {alignment}"
        raise DecodeError(cause, offset=index)
    if 0 < index < _LONGEST_TABLE:
        bounds = _map_bounds(table, kind, _NEARBY if index < _NEARBY else _LONGEST_TABLE)
        after = bisect_right(bounds, index)
        # Bytes that are not maps may come first, as in a dump; then nothing speaks against the index.
        if after < len(bounds) and bounds[after - 1] != index:
            inside = f"it is inside the map from {bounds[after - 1]} to {bounds[after]}"
            raise DecodeError(f"index {index} is not a map's start: {inside}", offset=index)


@lru_cache(maxsize=4)
def _map_bounds(table: bytes, kind: str, limit: int) -> list[int]:
    """Cached, so that walking each map of a table in turn does not read the table once for each."""
    bounds = [0]
    for entry in well_formed_maps(table, kind, 4):
        bounds.append(entry.end)
        if entry.end >= limit:
            break
    return bounds
