"""Finds the tables of maps among an image's byte arrays, and the fields of a hub that speak of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.refmap.anchors import BYTES, HUB_FIELD_OFFSETS, STRING, Anchors
from explorer.refmap.heap import Heap, inference_error
from explorer.refmap.objects import Hubs, Objects
from explorer.refmap.tables import NO_MAP, TableEntry, well_formed_maps

# Stored continuations had this index for a while; like NO_MAP it must not be walked.
_CONTINUATION = -2
_MOST_SLOTS_PER_BYTE = 16
_SPARE_SLOTS = 1 << 16
_EMPTY_MAP = {"instance": 0xFFFFFFFF, "stack": 0xFFFF}


@dataclass(frozen=True)
class Table:
    position: int
    """Of the array's data."""
    data: bytes
    entries: list[TableEntry]


@dataclass(frozen=True)
class MapField:
    table: Table
    offset: int
    is_compressed_offset: bool
    indices: np.ndarray
    """Of each hub's map in the table; negative where it has none."""


def find_tables(
    heap: Heap, anchors: Anchors, hubs: Hubs, objects: Objects, kind: str, reference_size: int
) -> Iterator[Table]:
    """The byte arrays that hold the empty map and then, exactly to their end, maps that are not empty."""
    arrays = objects.position[objects.hub == hubs.row_at(anchors.hub(BYTES))]
    starts, lengths = arrays + anchors.arrays.data_offset, heap.word(arrays + anchors.arrays.length_offset)
    opens = (heap.word(starts) & _EMPTY_MAP[kind] == 0) & (lengths > 4)
    for start, length in zip(starts[opens].tolist(), lengths[opens].tolist(), strict=True):
        data = heap.take(start, length)
        entries: list[TableEntry] = []
        # Real tables have about one slot to the byte.
        slots_left = _SPARE_SLOTS + _MOST_SLOTS_PER_BYTE * length
        for entry in well_formed_maps(data, kind, reference_size):
            slots_left -= sum(len(run.offsets) for run in entry.runs)
            if slots_left < 0 or (entries and not entry.runs):
                break
            entries.append(entry)
        if entries and entries[-1].end == length:
            yield Table(start, data, entries)


def find_map_field(heap: Heap, anchors: Anchors, hubs: Hubs, tables: list[Table]) -> MapField:
    if not tables:
        raise inference_error("candidate tables", "no byte array is a table of instance maps")
    fits = [
        field
        for table in tables
        if len(table.entries) > 2
        for field in _fitting_fields(heap, anchors, hubs, table)
    ]
    if len(fits) != 1:
        several = f"several pairs of a table and a hub field fit ({len(fits)})"
        raise inference_error("index field", several if fits else "no field leads every hub to a map")
    return fits[0]


def _fitting_fields(heap: Heap, anchors: Anchors, hubs: Hubs, table: Table) -> Iterator[MapField]:
    starts = np.array([entry.start for entry in table.entries])
    value_offset = anchors.string_value_offset
    of_strings = {
        entry.start for entry in table.entries if any(value_offset in run.offsets for run in entry.runs)
    }
    table_address = anchors.encoding.bias + table.position
    for offset in HUB_FIELD_OFFSETS:
        for compressed in (False, True):
            scale, origin = (4, table_address) if compressed else (1, 0)
            # String is known to have one reference, which rules out most fields at once.
            if int(heap.word(anchors.hub(STRING) + offset)) * scale - origin not in of_strings:
                continue
            values = heap.signed_word(hubs.position + offset)
            has_map = (values != NO_MAP) & (values != _CONTINUATION)
            indices = np.where(has_map, (values & 0xFFFFFFFF) * scale - origin, values)
            if np.isin(indices[has_map], starts).all() and len(np.unique(indices[has_map])) > 2:
                yield MapField(table, offset, compressed, indices)


def find_monitor_field(heap: Heap, hubs: Hubs, field: MapField) -> int | None:
    """The one 16-bit field that always holds zero or a mapped slot of its class."""
    slots = [entry.start << 16 | slot for entry in field.table.entries for slot in entry.offsets]
    mapped = np.array(slots)
    # A sample rules out nearly every field.
    sample = np.linspace(0, len(hubs.position) - 1, 64, dtype=np.int64)
    offsets = np.arange(HUB_FIELD_OFFSETS.start, HUB_FIELD_OFFSETS.stop, 2)
    for rows in (sample, np.arange(len(hubs.position))):
        values = heap.field(hubs.position[rows] + offsets[:, None], 2)
        fits = ((values == 0) | np.isin(field.indices[rows] << 16 | values, mapped)).all(axis=1)
        offsets, values = offsets[fits], values[fits]
    varied = [int(offset) for offset, held in zip(offsets, values, strict=True) if len(np.unique(held)) > 2]
    return varied[0] if len(varied) == 1 else None
