"""Puts a crash log and an image together: where the image was loaded, and whether it is the same build."""

from collections import Counter
from itertools import groupby

import numpy as np
import pandas as pd

from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError
from explorer.refmap.code_table import CodeTable
from explorer.refmap.crashes import Crash
from explorer.refmap.log_frames import IMAGE_CODE, LoggedFrame

NO_SAFEPOINT = "at no safepoint, so it has no stack map"
OTHER_CODE = "outside the image's code"
_PAGE = 4096
_VOTERS, _MOST_CANDIDATES = 32, 256
# With no names to compare, a load address is believed only if so few wrong ones would fit by chance.
_MOST_CHANCE_FITS = 0.05


class OtherBuildError(ExplorerError):
    """The crash log was not written by this image."""


def backtrace(table: CodeTable, crash: Crash) -> pd.DataFrame:
    """Return a row for each inline frame of the dump, as the code table describes it."""
    stack = crash.stack
    numbers, rows = _look_up(table, stack, load_shift(table, crash) if stack else 0)
    is_outside = rows["frame_size"].isna().to_numpy()
    notes = np.select([is_outside, rows["stack_map"].isna().to_numpy()], [OTHER_CODE, NO_SAFEPOINT], "")
    frames = [stack[number] for number in numbers.tolist()]
    rows = rows.assign(
        frame=numbers,
        ip=np.array([frame.ip for frame in frames], np.uint64),
        sp=np.array([frame.sp for frame in frames], np.uint64),
        address=nullable(rows["address"].to_numpy(), is_outside),
        note=pd.array(notes, "str"),
    )
    # The log names code that was compiled at run time, of which the image knows nothing.
    unnamed = [row for row in np.flatnonzero(rows["method"].isna()).tolist() if frames[row].calls]
    rows.loc[unnamed, "method"] = pd.array([frames[row].calls[-1].method for row in unnamed], "str")
    return rows[
        ["frame", "depth", "method", "line", "ip", "sp", "address", "frame_size", "stack_map", "note"]
    ]


def load_shift(table: CodeTable, crash: Crash) -> int:
    """Return what the process added to the file's addresses. A log from another build is refused."""
    code = table.code
    if crash.code_range is not None:
        size = crash.code_range.stop - crash.code_range.start
        shifts, is_sure = [crash.code_range.start - code.address], True
        if size != len(code.data):
            raise _other_build(f"its code has {size:,} bytes, and the image's has {len(code.data):,}")
    elif any(0 <= frame.ip - code.address < len(code.data) for frame in crash.stack):
        shifts, is_sure = [0], True
    else:
        shifts, votes = _likely_shifts(table, crash.stack)
        count = int((table.stack_map >= 0).sum())
        chance_fits = count / _PAGE * (count / len(code.data)) ** (votes - 1) if count else 1
        is_sure = chance_fits < _MOST_CHANCE_FITS or any(frame.calls for frame in crash.stack)
    differences = [_difference(table, crash, shift) for shift in shifts]
    fitting = [shift for shift, difference in zip(shifts, differences, strict=True) if not difference]
    if len(fitting) == 1 and is_sure:
        return fitting[0]
    # Only the innermost frame need not be at a safepoint, so it alone proves nothing.
    if not fitting and (len(crash.stack) > 1 or crash.code_range or shifts == [0]):
        raise _other_build(differences[0] if shifts else "its frames fit no load address")
    raise ExplorerError("the log does not say where the image was loaded, and has too few frames to tell")


def _other_build(difference: str) -> OtherBuildError:
    return OtherBuildError(f"the log comes from another build than this image: {difference}")


def _likely_shifts(table: CodeTable, stack: list[LoggedFrame]) -> tuple[list[int], int]:
    """Return the whole-page shifts that put the most frames on safepoints, and how many frames that is."""
    places = np.where(table.stack_map >= 0, table.address % _PAGE, -1)
    votes: Counter[int] = Counter()
    for ip, size in list(dict.fromkeys((frame.ip, frame.size) for frame in stack))[:_VOTERS]:
        rows = np.flatnonzero(places == ip % _PAGE)
        rows = rows[table.frame_size[rows] == size] if size else rows
        votes.update(ip - address for address in table.address[rows].tolist())
    most = max(votes.values(), default=0)
    return [shift for shift, count in votes.items() if count == most][:_MOST_CANDIDATES], most


def _look_up(table: CodeTable, stack: list[LoggedFrame], shift: int) -> tuple[np.ndarray, pd.DataFrame]:
    return table.lookup(np.array([(frame.ip - shift) % (1 << 64) for frame in stack], np.uint64))


def _difference(table: CodeTable, crash: Crash, shift: int) -> str:
    """Return the first thing in the log that the image, loaded with this shift, would not have printed."""
    for address, printed in crash.instructions:
        start = address - shift - table.code.address
        own = table.code.data[start : start + len(printed)].tobytes() if start >= 0 else b""
        if not printed.startswith(own):
            return f"the instruction bytes at {address:#x} are {printed.hex(' ')}, not {own.hex(' ')}"
    numbers, rows = _look_up(table, crash.stack, shift)
    columns = (rows[name].to_numpy(object, na_value=None) for name in ("method", "line", "frame_size"))
    for number, group in groupby(zip(numbers.tolist(), *columns, strict=True), lambda row: row[0]):
        frame, (_, methods, lines, sizes) = crash.stack[number], zip(*group, strict=True)
        # The end of the log may have cut the last size short.
        size = None if number and number == len(crash.stack) - 1 else frame.size
        if difference := _frame_difference(frame, size, list(zip(methods, lines, strict=True)), sizes[0]):
            return f"on line {frame.log_line}, {frame.ip:#x} {difference}"
    return ""


def _frame_difference(
    frame: LoggedFrame, size: int | None, chain: list[tuple[str | None, int | None]], own_size: int | None
) -> str:
    if own_size is None:
        return "is outside the image's code" if frame.kind == IMAGE_CODE and frame.calls else ""
    # A cut log may hold only part of a chain, so each call is sought on its own.
    for call in frame.calls:
        if len(chain) == 1 and chain[0][1] is None:
            is_known = chain[0][0] in (None, *(one.method for one in frame.calls))
        else:
            is_known = any(call.method == name and call.line in (line, None) for name, line in chain)
        if not is_known:
            return f"is in {_spelt(call.method, call.line)}, and the image has {_spelt(*chain[0])} there"
    return f"has a frame of {size} bytes, not {own_size}" if size and size != own_size else ""


def _spelt(method: str | None, line: int | None) -> str:
    return f"{method}" if line is None else f"{method}:{line}"
