"""A map laid over the bytes of an object: what each of its slots holds."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.memory import if_out_of_memory
from explorer.core.ragged import group_starts, spread
from explorer.refmap import logs
from explorer.refmap.anchors import CLASS, STRING
from explorer.refmap.crashes import Crash, dumps_in
from explorer.refmap.image import Image
from explorer.refmap.judging import judge, slot_values
from explorer.refmap.walking import Walk, as_bytes

_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Overlay:
    """A reference map laid over the bytes of an object or a stack frame.

    `slots` is a table of what each slot holds. `data` holds the bytes, which start `data_offset` bytes from
    the object's start or from the stack pointer.
    """

    class_name: str | None
    class_id: int | None
    """Its label in the image's classes. Both are None for a stack frame."""
    position: int | None
    """Where the object is in the image heap, if it was taken from there."""
    text: str | None
    """The text of a String from the image heap."""
    slots: pd.DataFrame = field(repr=False, compare=False)
    walk: Walk = field(repr=False)
    data: bytes = field(repr=False)
    data_offset: int = field(default=0, repr=False)
    reading: str = field(default="", repr=False)
    """How pasted text was understood."""


def object_at(image: Image, position: int, *, heap_base: int | None = None) -> Overlay:
    """Return the `Overlay` of an object in the image heap, as it was when the image was built.

    If `heap_base` is given, `position` is taken as a run-time address.
    """
    objects, position = image.heap_objects, whole_number(position, "position")
    if heap_base is not None:
        position -= whole_number(heap_base, "heap_base") + image.layout.bias
    if not 0 <= position < len(image.heap):
        raise ExplorerError(f"position {position:#x} is outside the image heap's {len(image.heap):#x} bytes")
    row = int(objects.containing(np.array([position]))[0])
    if row < 0:
        raise ExplorerError(f"there is no object at position {position:#x}")
    label, start = int(objects.hub[row]), int(objects.position[row])
    name = Image.classes.original(image)["name"].iat[label]
    if start != position:
        raise ExplorerError(
            f"position {position:#x} is {position - start} bytes into the {name} at {start:#x}"
        )
    data = image.heap.take(position, int(objects.byte_size[row]))
    text = image.string_reader.texts(np.array([position]))[0] if label == image.string_reader.hub else None
    walked = image.walk(label, base=position)
    return Overlay(name, label, position, text, _object_slots(image, label, walked, data), walked, data)


def lay(
    image: Image,
    dump: bytes | str | Crash,
    name: str | int | None = None,
    *,
    address: int | None = None,
    heap_base: int | None = None,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
) -> Overlay:
    """Lay a class's map over bytes, or over rows from a crash log or a debugger.

    The object starts at `address`, or else at the first row. Without `name`, its header gives the class.
    `order`, `radix` and `address_radix` are as for `parse_dump`.
    """
    found, address, crash, heap_base = locate(
        dump, address, heap_base, order=order, radix=radix, address_radix=address_radix
    )
    data = found.data[address - found.address :]
    if name is not None:
        label = image.class_id(name)
    elif len(data) < (needed := image.layout.header_offset + 4):
        raise ExplorerError(f"the header needs {needed} bytes, and the dump has {len(data)}")
    else:
        label = image.header_class_id(int.from_bytes(data[:8], "little"), heap_base)
    walked = image.walk(label, base=address)
    slots = _object_slots(image, label, walked, data, heap_base, crash)
    return Overlay(
        Image.classes.original(image)["name"].iat[label],
        label,
        None,
        None,
        slots,
        walked,
        data,
        0,
        found.reading if crash else "",
    )


def slot_contents(slots: pd.DataFrame) -> pd.Series:
    """Say what each of an overlay's `slots` holds: a valid reference's class and text, or its status."""
    quoted = (" “" + slots["text"] + "”").fillna("")
    return (slots["class_name"] + quoted).fillna(slots["status"].astype("str"))


@if_out_of_memory("ask for single objects with object_at")
def references(image: Image) -> pd.DataFrame:
    """Return a row for every slot in the image heap that is not null, with where it leads."""
    objects, hubs, size = image.heap_objects, image.hubs, image.reference_size
    # In a damaged image a map may reach beyond its objects.
    ends = (hubs.instance_size + hubs.data_offset).tolist()
    maps = [
        offsets[: bisect_left(offsets, end)]
        for offsets, end in zip(Image.classes.original(image)["offsets"], ends, strict=True)
    ]
    counts = np.array(list(map(len, maps)))
    flat = np.array([offset for offsets in maps for offset in offsets], np.int64)
    field_rows, nth = spread(0, counts[objects.hub])
    field_offsets = flat[group_starts(counts)[objects.hub[field_rows]] + nth]
    lengths = image.heap.word(objects.position + image.layout.array_length_offset)
    element_rows, nth = spread(0, lengths * hubs.has_reference_elements[objects.hub])
    element_offsets = hubs.data_offset[objects.hub[element_rows]] + nth * size
    holders = objects.position[np.concatenate([field_rows, element_rows])]
    offsets = np.concatenate([field_offsets, element_offsets])
    values, missing = slot_values(image.heap.data, holders + offsets, size)
    used = np.flatnonzero(values)
    used = used[np.argsort(holders[used], kind="stable")]
    judged = judge(image, values[used], missing[used])
    return pd.DataFrame({"holder": holders[used], "offset": offsets[used], **judged})


def locate(
    dump: bytes | str | Crash,
    address: int | None,
    heap_base: int | None,
    *,
    is_frame: bool = False,
    **reading: str | None,
) -> tuple[Dump, int, Crash | None, int | None]:
    """Return the rows that hold `address`, that address, the log's dump that has them, and its heap base."""
    address = None if address is None else whole_number(address, "the address")
    heap_base = None if heap_base is None else whole_number(heap_base, "heap_base")
    if not isinstance(dump, str | Crash):
        return *logs.starting_at([Dump(as_bytes(dump), 0, "bytes")], address), None, heap_base
    crashes = [dump] if isinstance(dump, Crash) else dumps_in(dump)
    crash = crashes[0]
    if len(crashes) > 1:
        printing = [one for one in crashes if one.memory]
        holding = (
            one
            for one in printing
            if address is None or any(0 <= address - rows.address < len(rows.data) for rows in one.memory)
        )
        crash = next(holding, printing[0] if printing else crash)
    if address is None and is_frame:
        address = crash.stack_pointer
    found, address = logs.starting_at(logs.stretches(crash.text, **reading), address)
    return found, address, crash, crash.heap_base if heap_base is None else heap_base


def _object_slots(
    image: Image,
    label: int,
    walked: Walk,
    data: bytes,
    heap_base: int | None = None,
    crash: Crash | None = None,
) -> pd.DataFrame:
    monitor, size = (
        Image.classes.original(image)["monitor_offset"].fillna(-1).iat[label],
        image.reference_size,
    )
    offsets: Sequence[int] = walked.offsets
    roles = ["monitor" if offset == monitor else "field" for offset in offsets]
    if image.hubs.has_reference_elements[label]:
        # The collector finds an array's elements by its length, not by a map.
        at, first = image.layout.array_length_offset, int(image.hubs.data_offset[label])
        length = int.from_bytes(data[at : at + 4], "little")
        elements = range(first, len(data) - size + 1, size)[:length]
        offsets, roles = [*offsets, *elements], roles + ["element"] * len(elements)
    places = np.array(offsets, np.int64)
    judged = judge(
        image, *slot_values(np.frombuffer(data, np.uint8), places, size), heap_base=heap_base, crash=crash
    )
    return with_texts(image, pd.DataFrame({"offset": places, "role": pd.array(roles, "str"), **judged}))


def with_texts(image: Image, slots: pd.DataFrame) -> pd.DataFrame:
    """Return the slots with the text of each String, and the name of each Class."""
    texts = pd.Series(None, slots.index, "str")
    for name, offset in ((STRING, None), (CLASS, image.layout.hub_name_offset)):
        chosen = slots["class_name"] == name
        strings = slots["position"][chosen].to_numpy(np.int64)
        if offset is not None:
            strings = image.hubs.encoding.target(image.heap.word(strings + offset))
        texts.iloc[np.flatnonzero(chosen)] = image.string_reader.texts(strings, _LONGEST_TEXT)
    return slots.assign(class_name=slots["class_name"].astype("str"), text=texts)
