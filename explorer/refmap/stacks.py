"""The frames that a crash log prints, each under the stack map that the code table gives it."""

import numpy as np
import pandas as pd

from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, whole_number
from explorer.refmap import matching
from explorer.refmap.crashes import Crash, Log, crashes_of
from explorer.refmap.image import Image
from explorer.refmap.judging import judge, slot_values, verdict
from explorer.refmap.overlay import Overlay, locate, with_texts
from explorer.refmap.records import POINTER_SIZE, as_slot
from explorer.refmap.walking import Walk, walk


def lay_frame(
    image: Image,
    dump: bytes | str | Crash,
    index: int | None = None,
    *,
    sp: int | None = None,
    heap_base: int | None = None,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
) -> Overlay:
    """Lay a stack map over the frame at `sp`, which by default is the log's innermost, or the first row.

    If the log lists the frame, the code table gives its map, and an `index` that disagrees is refused.
    Otherwise `index` is needed. `order`, `radix` and `address_radix` are as for `parse_dump`.
    """
    found, sp, crash, heap_base = locate(
        dump, sp, heap_base, is_frame=True, order=order, radix=radix, address_radix=address_radix
    )
    index, is_interrupted = _choose_map(image, crash, sp, index)
    walked = _walk(image, index, sp)
    slots = _frame_slots(image, [(walked, found, is_interrupted)], heap_base, crash)
    reading = found.reading if crash else ""
    return Overlay(None, None, None, None, slots, walked, found.data, found.address - sp, reading)


def lay_stack(image: Image, log: Log, *, heap_base: int | None = None) -> pd.DataFrame:
    """Return a row for each slot of every frame whose words the log prints, with `status` and `is_broken`.

    `log` is a log's text or path, or one `Crash`; the column `crash` numbers its dumps. A frame at no
    safepoint has no map and so no rows, which `stack_verdict` says. A log from another build is refused.
    """
    base = None if heap_base is None else whole_number(heap_base, "heap_base")
    tables = [_stack_slots(image, crash, base).assign(crash=number) for number, crash in _with_frames(log)]
    return pd.concat(tables, ignore_index=True)


def stack_verdict(image: Image, log: Log, *, heap_base: int | None = None) -> str:
    """Say how many slots of the log's stack are broken, and which frames could not be judged, and why."""
    sentences = [verdict(lay_stack(image, log, heap_base=heap_base))]
    for _, crash in _with_frames(log):
        frames = _frames(image, crash)
        is_printed = np.array([_rows_at(crash, sp) is not None for sp in frames["sp"].tolist()], bool)
        for frame in frames[(is_printed | (frames["frame"] == 0)) & (frames["note"] != "")].itertuples():
            which = "The innermost frame" if frame.frame == 0 else f"Frame {frame.frame}"
            sentences.append(f"{which}{_in_method(frame.method)} is {frame.note}.")
        if not is_printed.all():
            sentences.append(f"Frames whose words the log prints: {is_printed.sum()} of {len(frames)}.")
        if crash.reported_ip and crash.reported_ip != crash.stack[0].ip:
            address = (crash.reported_ip - matching.load_shift(image.code_table, crash)) % (1 << 64)
            method = _in_method(image.lookup([address])["method"].iat[-1])
            sentences.append(f"The address {crash.reported_ip:#x}{method} had no map for the collector.")
    return " ".join(sentences)


def _with_frames(log: Log) -> list[tuple[int, Crash]]:
    numbered = [(number, crash) for number, crash in enumerate(crashes_of(log)) if crash.stack]
    if not numbered:
        raise ExplorerError("the log lists no frames; paste its stack trace too")
    return numbered


def _in_method(method: object) -> str:
    return f", in {method}," if isinstance(method, str) else ""


def _frames(image: Image, crash: Crash) -> pd.DataFrame:
    """Return the innermost call of each frame, and whether the frame was stopped in the middle of one."""
    frames = image.backtrace(crash).drop_duplicates("frame")
    return frames.assign(is_interrupted=frames["stack_map"].isna().shift(fill_value=True))


def _rows_at(crash: Crash, sp: int) -> Dump | None:
    return next((rows for rows in crash.memory if 0 <= sp - rows.address < len(rows.data)), None)


def _walk(image: Image, index: int, sp: int) -> Walk:
    return walk(image.stack_table, index, kind="stack", reference_size=image.reference_size, base=sp)


def _stack_slots(image: Image, crash: Crash, heap_base: int | None) -> pd.DataFrame:
    frames = _frames(image, crash).dropna(subset="stack_map")
    columns = (frames[name].tolist() for name in ("stack_map", "sp", "is_interrupted"))
    laid, counts = [], []
    for index, sp, is_interrupted in zip(*columns, strict=True):
        if (rows := _rows_at(crash, sp)) is not None:
            laid.append((_walk(image, index, sp), rows, is_interrupted))
        counts.append(0 if rows is None else len(laid[-1][0].offsets))
    holders = frames.take(np.repeat(np.arange(len(frames)), counts)).reset_index(drop=True)
    slots = _frame_slots(image, laid, crash.heap_base if heap_base is None else heap_base, crash)
    return pd.concat([holders[["frame", "method", "line", "sp", "stack_map"]], slots], axis=1)


def _frame_slots(
    image: Image, frames: list[tuple[Walk, Dump, bool]], heap_base: int | None, crash: Crash | None
) -> pd.DataFrame:
    """Judge the slots of each walk in its rows.

    A slot below the stack pointer is a register that the callee saves, so an interrupted frame lacks it.
    """
    slots = [as_slot(offset) for walked, _, _ in frames for offset in walked.offsets]
    compressed = np.array([slot.compressed for slot in slots], bool)
    derived = np.array([slot.derived_from is not None for slot in slots], bool)
    offsets = np.array(slots, np.int64)
    widths = np.where(compressed, image.reference_size, POINTER_SIZE)
    values, missing = np.zeros(len(slots), np.uint64), np.zeros(len(slots), bool)
    end = 0
    for walked, rows, is_interrupted in frames:
        own = slice(end, end := end + len(walked.offsets))
        starts = np.where(
            is_interrupted & (offsets[own] < 0), -1, offsets[own] + (walked.base - rows.address)
        )
        values[own], missing[own] = slot_values(np.frombuffer(rows.data, np.uint8), starts, widths[own])
    roles = pd.array(np.select([derived, compressed], ["derived", "compressed"], "pointer"), "str")
    judged = judge(
        image, values, missing, full=~compressed, derived=derived, heap_base=heap_base, crash=crash
    )
    return with_texts(image, pd.DataFrame({"offset": offsets, "role": roles, **judged}))


def _choose_map(image: Image, crash: Crash | None, sp: int, given: int | None) -> tuple[int, bool]:
    """Return the frame's map, and whether it was interrupted. Only the code table overrules `given`."""
    frames = None
    if crash and crash.stack:
        try:
            frames = _frames(image, crash)
        except ExplorerError as error:
            if given is None or isinstance(error, matching.OtherBuildError):
                raise
    if frames is None or not int(frames["sp"].min()) <= sp <= int(frames["sp"].max()):
        if given is None:
            raise ExplorerError(
                f"the dump lists no frame at {sp:#x}, so the index of its stack map is needed"
            )
        return given, False
    for frame in frames[frames["sp"] == sp].itertuples():
        place = f"the frame at {sp:#x}{_in_method(frame.method)}"
        if frame.note:
            raise ExplorerError(f"{place} is {frame.note}").advising(
                "lay_stack lays the frames that have one"
            )
        index = whole_number(frame.stack_map, "the stack map")
        if given is not None and whole_number(given, "index") != index:
            raise ExplorerError(f"{place} has stack map {index} in the code table, not {given}")
        return index, bool(frame.is_interrupted)
    raise ExplorerError(f"{sp:#x} is inside a frame of the log, and is not the stack pointer of one")
