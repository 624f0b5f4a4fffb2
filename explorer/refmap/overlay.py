"""A map laid over the bytes of an object or a stack frame: what each of its slots holds."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.ragged import group_starts, spread
from explorer.refmap import logs
from explorer.refmap.anchors import CLASS, STRING
from explorer.refmap.heap import OBJECT_ALIGNMENT
from explorer.refmap.image import Image
from explorer.refmap.records import POINTER_SIZE, as_slot
from explorer.refmap.walking import Walk, as_bytes, walk

STATUSES = (
    "not in the dump",
    "null",
    "misaligned",
    "needs the heap base",
    "outside the image heap",
    "valid",
    "not an object",
)
_LONGEST_TEXT = 200
_FAR_AWAY = 1 << 40


@dataclass(frozen=True)
class Overlay:
    """`data` starts `data_offset` bytes from the object's start or from the stack pointer."""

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
    """An object of the image heap as it was built. With `heap_base`, `position` is a run-time address."""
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
    text = image.strings.texts(np.array([position]))[0] if label == image.strings.hub else None
    walked = image.walk(label, base=position)
    return Overlay(name, label, position, text, _object_slots(image, label, walked, data), walked, data)


def lay(
    image: Image,
    dump: bytes | str,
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
    found, address = _locate(dump, address, order=order, radix=radix, address_radix=address_radix)
    heap_base = _heap_base(dump, heap_base)
    data = found.data[address - found.address :]
    if name is not None:
        label = image.class_id(name)
    elif len(data) < (needed := image.layout.header_offset + 4):
        raise ExplorerError(f"the header needs {needed} bytes, and the dump has {len(data)}")
    else:
        label = image.header_class_id(int.from_bytes(data[:8], "little"), heap_base)
    walked = image.walk(label, base=address)
    slots = _object_slots(image, label, walked, data)
    return Overlay(
        Image.classes.original(image)["name"].iat[label],
        label,
        None,
        None,
        slots,
        walked,
        data,
        0,
        _reading(dump, found),
    )


def lay_frame(
    image: Image,
    dump: bytes | str,
    index: int,
    *,
    sp: int | None = None,
    heap_base: int | None = None,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
) -> Overlay:
    """Lay the image's stack map `index` over the frame at `sp`; by default the log's, or the first row.

    `order`, `radix` and `address_radix` are as for `parse_dump`.
    """
    found, sp = _locate(
        dump,
        logs.stack_pointer(dump) if sp is None else sp,
        order=order,
        radix=radix,
        address_radix=address_radix,
    )
    heap_base = _heap_base(dump, heap_base)
    walked = walk(image.stack_table, index, kind="stack", reference_size=image.reference_size, base=sp)
    slots = [as_slot(offset) for offset in walked.offsets]
    compressed = np.array([slot.compressed for slot in slots], bool)
    derived = np.array([slot.derived_from is not None for slot in slots], bool)
    offsets = np.array(slots, np.int64)
    widths = np.where(compressed, image.reference_size, POINTER_SIZE)
    values, missing = _values(np.frombuffer(found.data, np.uint8), offsets + (sp - found.address), widths)
    roles = np.select([derived, compressed], ["derived", "compressed"], "pointer")
    judged = _judge(image, values, missing, full=~compressed, derived=derived, heap_base=heap_base)
    frame = _with_texts(image, pd.DataFrame({"offset": offsets, "role": roles, **judged}))
    return Overlay(
        None, None, None, None, frame, walked, found.data, found.address - sp, _reading(dump, found)
    )


def slot_contents(slots: pd.DataFrame) -> pd.Series:
    """Say what each of an overlay's `slots` holds: a valid reference's class and text, or its status."""
    quoted = (" “" + slots["text"] + "”").fillna("")
    return (slots["class_name"] + quoted).fillna(slots["status"].astype("str"))


def references(image: Image) -> pd.DataFrame:
    """Every slot of every object in the image heap that is not null, and where it leads."""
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
    values, missing = _values(image.heap.data, holders + offsets, size)
    used = np.flatnonzero(values)
    used = used[np.argsort(holders[used], kind="stable")]
    judged = _judge(image, values[used], missing[used])
    return pd.DataFrame({"holder": holders[used], "offset": offsets[used], **judged})


def _locate(dump: bytes | str, address: int | None, **reading: str | None) -> tuple[Dump, int]:
    found = logs.stretches(dump, **reading) if isinstance(dump, str) else [Dump(as_bytes(dump), 0, "bytes")]
    return logs.starting_at(found, None if address is None else whole_number(address, "the address"))


def _heap_base(dump: bytes | str, given: int | None) -> int | None:
    return logs.heap_base(dump) if given is None else whole_number(given, "heap_base")


def _reading(dump: bytes | str, found: Dump) -> str:
    return found.reading if isinstance(dump, str) else ""


def _object_slots(image: Image, label: int, walked: Walk, data: bytes) -> pd.DataFrame:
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
    judged = _judge(image, *_values(np.frombuffer(data, np.uint8), places, size))
    return _with_texts(image, pd.DataFrame({"offset": places, "role": pd.array(roles, "str"), **judged}))


def _values(data: np.ndarray, starts: np.ndarray, widths: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    missing = (starts < 0) | (starts + widths > len(data))
    values = np.zeros(len(starts), np.uint64)
    for place in range(int(np.max(widths, initial=0)) if len(data) else 0):
        digit = data.take(starts + place, mode="clip") * (~missing & (place < widths))
        values |= digit.astype(np.uint64) << np.uint64(8 * place)
    return values, missing


def _judge(
    image: Image,
    values: np.ndarray,
    missing: np.ndarray,
    *,
    full: np.ndarray | np.bool = np.False_,
    derived: np.ndarray | np.bool = np.False_,
    heap_base: int | None = None,
) -> dict[str, object]:
    """The columns that describe slot values. A `full` pointer includes the heap base."""
    encoding, objects = image.hubs.encoding, image.heap_objects
    base = np.uint64((heap_base or 0) % (1 << 64))
    from_base = np.where(full, values - base, values << np.uint64(encoding.reference_shift))
    positions = np.minimum(from_base, _FAR_AWAY).astype(np.int64) - encoding.bias
    rows = objects.containing(positions)
    tests = [
        missing,
        values == 0,
        ~derived & (np.where(full, values, from_base) % OBJECT_ALIGNMENT != 0),
        np.broadcast_to(full & (heap_base is None), values.shape),
        (positions < 0) | (positions >= len(image.heap)),
        (rows >= 0) & (derived | (objects.position[rows] == positions)),
    ]
    statuses = np.select(tests, range(len(tests)), len(tests))
    invalid = statuses != STATUSES.index("valid")
    names = image.objects["class_name"].array
    return {
        "value": nullable(values, missing),
        "status": categorical(statuses, STATUSES),
        "class_name": names.take(np.where(invalid, -1, rows), allow_fill=True),
        "position": nullable(objects.position[rows], invalid),
    }


def _with_texts(image: Image, slots: pd.DataFrame) -> pd.DataFrame:
    """Adds the text of each String, and the name of each Class."""
    texts = pd.Series(None, slots.index, "str")
    for name, offset in ((STRING, None), (CLASS, image.layout.hub_name_offset)):
        chosen = slots["class_name"] == name
        strings = slots["position"][chosen].to_numpy(np.int64)
        if offset is not None:
            strings = image.hubs.encoding.target(image.heap.word(strings + offset))
        texts.iloc[np.flatnonzero(chosen)] = image.strings.texts(strings, _LONGEST_TEXT)
    return slots.assign(class_name=slots["class_name"].astype("str"), text=texts)
