"""What the value in a slot is: a sound reference, a broken one, or one that the evidence leaves open."""

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.refmap.crashes import Crash
from explorer.refmap.heap import OBJECT_ALIGNMENT
from explorer.refmap.image import Image

# The first status whose test a value passes is its own, so the order is that of the tests in `judge`.
STATUSES = (
    "not in the dump",
    "null",
    "misaligned",
    "impossible",
    "needs the heap base",
    "valid",
    "not an object",
    "beyond a chunk's top",
    "in a chunk's used part",
    "in a chunk being filled",
    "in no listed chunk",
    "outside the image heap",
)
BROKEN = ("misaligned", "impossible", "not an object", "beyond a chunk's top")
_UNPROVEN = ("needs the heap base", "in a chunk being filled", "in no listed chunk", "outside the image heap")
_FAR_AWAY = 1 << 40
# No process has memory in its first page, or beyond 48 bits.
_LOWEST_ADDRESS, _ADDRESS_SPACE = 4096, 1 << 48


def slot_values(
    data: np.ndarray, starts: np.ndarray, widths: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the little-endian number at each start, and whether it lies beyond the data."""
    missing = (starts < 0) | (starts + widths > len(data))
    values = np.zeros(len(starts), np.uint64)
    for place in range(int(np.max(widths, initial=0)) if len(data) else 0):
        digit = data.take(starts + place, mode="clip") * (~missing & (place < widths))
        values |= digit.astype(np.uint64) << np.uint64(8 * place)
    return values, missing


def judge(
    image: Image,
    values: np.ndarray,
    missing: np.ndarray,
    *,
    full: np.ndarray | np.bool = np.False_,
    derived: np.ndarray | np.bool = np.False_,
    heap_base: int | None = None,
    crash: Crash | None = None,
) -> dict[str, object]:
    """Return the columns that describe slot values. A `full` pointer includes the heap base."""
    encoding, objects = image.hubs.encoding, image.heap_objects
    has_base = np.bool(heap_base is not None)
    base = np.uint64((heap_base or 0) % (1 << 64))
    from_base = np.where(full, values - base, values << np.uint64(encoding.reference_shift))
    addresses, is_placed = from_base + base, full | has_base
    positions = np.minimum(from_base, _FAR_AWAY).astype(np.int64) - encoding.bias
    rows = objects.containing(positions)
    is_unmapped = (addresses < _LOWEST_ADDRESS) | (addresses >= _ADDRESS_SPACE)
    if crash and crash.code_range:
        is_unmapped |= (addresses >= crash.code_range.start) & (addresses < crash.code_range.stop)
    # The pages between the heap base and the image heap are kept empty, to catch uses of null.
    is_unreachable = (positions < 0) | (np.abs(from_base.view(np.int64)) >= _ADDRESS_SPACE)
    if image.reference_size == 4:
        is_unreachable |= from_base >> np.uint64(encoding.reference_shift + 32) != 0
    in_header, beyond_top, used, being_filled, has_chunks = _in_chunks(crash if has_base else None, addresses)
    tests = [
        missing,
        (values == 0) | (from_base == 0),
        ~derived & (addresses % OBJECT_ALIGNMENT != 0),
        ~derived & ((is_placed & is_unmapped) | ((~full | has_base) & is_unreachable) | in_header),
        full & ~has_base,
        (rows >= 0) & (derived | (objects.position[rows] == positions)),
        (positions >= 0) & (positions < len(image.heap)),
        ~derived & beyond_top,
        used,
        being_filled,
        has_chunks,
    ]
    statuses = np.select(
        [np.broadcast_to(test, values.shape) for test in tests], range(len(tests)), len(tests)
    )
    invalid = statuses != STATUSES.index("valid")
    names = Image.objects.original(image)["class_name"].array
    return {
        "value": nullable(values, missing),
        "status": categorical(statuses, STATUSES),
        "class_name": names.take(np.where(invalid, -1, rows), allow_fill=True),
        "position": nullable(objects.position[rows], invalid),
        "is_broken": np.isin(STATUSES, BROKEN)[statuses],
    }


def _in_chunks(crash: Crash | None, addresses: np.ndarray) -> tuple[np.ndarray | np.bool, ...]:
    """Tell which addresses are in a chunk's header, beyond a top, below a top, and in a chunk with none."""
    if crash is None or (chunks := Crash.chunks.original(crash)).empty:
        return (np.False_,) * 5
    start, first, top, end = (
        chunks[name].to_numpy(np.uint64, na_value=0) for name in ("start", "first", "top", "end")
    )

    def within(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
        begun, ended = (np.sort(bounds).searchsorted(addresses, side="right") for bounds in (lows, highs))
        return begun > ended

    known = top != 0
    return (
        within(start, first),
        within(top[known], end[known]),
        within(first[known], top[known]),
        within(first[~known], end[~known]),
        np.True_,
    )


def verdict(slots: pd.DataFrame) -> str:
    """Say how many of an overlay's or a stack's `slots` are broken, and how many the evidence leaves open."""
    printed = int((slots["status"] != "not in the dump").sum())
    broken, unproven = int(slots["is_broken"].sum()), int(slots["status"].isin(_UNPROVEN).sum())
    if not printed:
        return "The dump holds no slot to judge."
    noun = "slot" if printed == 1 else "slots"
    said = f"{broken:,} of {printed:,} {noun} {'is' if 1 in (broken, printed) else 'are'} broken."
    return f"{said} {unproven:,} cannot be judged from this dump." if unproven else said
