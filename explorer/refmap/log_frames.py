"""The stack traces of a crash log."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from explorer.core.columns import optional_integers

_FRAME = re.compile(
    r"(?:(?<!\S)([ACDIJ])\s++)?\bR?SP\s++(?:0x)?([0-9a-f]{16})\s++R?IP\s++(?:0x)?([0-9a-f]{16})\b"
    r"\s*+(?:(?:size=|FrameSize\s++)(\d{1,9})\b)?\s*+(?:\[([^\]]{1,200})\])?"
    r"\s*+(?:([^\s()]++)\(([^():]*+)(?::(-?\d{1,9}))?\))?",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"\bStacktrace\b( for the failing)?|(?<!failing )(?<!current )(?<!for )\bThread (?:0x)?([0-9a-f]{16}):",
    re.IGNORECASE,
)
# The collector names the frame that it could not walk, just before its fatal error.
REPORTED_FRAME = re.compile(r"\bip: 0x([0-9a-f]{1,16}),?\s++sp: 0x([0-9a-f]{1,16})\b", re.IGNORECASE)
IMAGE_CODE = "image code"
_KINDS = {"A": IMAGE_CODE, "J": "run-time code", "D": "deoptimised", "C": "native"}


class SourceCall(NamedTuple):
    """A method that a frame runs, which may be inlined into the next."""

    method: str | None
    file: str | None
    line: int | None
    log_line: int


@dataclass
class LoggedFrame:
    """One frame on the stack, with its `calls` from the innermost outwards."""

    sp: int
    ip: int
    log_line: int
    size: int | None = None
    kind: str | None = None
    calls: list[SourceCall] = field(default_factory=list)


def has_frame(text: str) -> bool:
    """Return whether the text has a line of a GraalVM stack trace."""
    return bool(_FRAME.search(text) or REPORTED_FRAME.search(text))


def count_named(lines: list[str]) -> int:
    """Return how many of the lines are frames with the whole name of a method."""
    return sum(bool((found := _FRAME.search(line)) and found[6]) for line in lines if "(" in line)


def failing_frames(text: str, first_line: int) -> list[LoggedFrame]:
    """Return the failing thread's frames. Old logs list them up to three times, with other details."""
    frames: dict[tuple[int, int], LoggedFrame] = {}
    reported, previous, is_other_thread = [], None, False
    for number, line in enumerate(text.split("\n"), first_line):
        if found := _FRAME.search(line):
            if not is_other_thread:
                place = int(found[2], 16), int(found[3], 16)
                frame = frames.setdefault(place, LoggedFrame(*place, number))
                _add_details(frame, found, number, is_listed_anew=frame is not previous)
                previous = frame
        elif "possible caller" in line and not is_other_thread:
            # The crash came in a prologue, so the first walk went astray after the innermost frame.
            frames = dict(list(frames.items())[:1])
        elif found := _HEADING.search(line):
            previous, is_other_thread = None, bool(found[2]) or (is_other_thread and not found[1])
        elif found := REPORTED_FRAME.search(line):
            reported = [LoggedFrame(int(found[2], 16), int(found[1], 16), number)]
    return list(frames.values()) or reported


def _add_details(frame: LoggedFrame, found: re.Match[str], number: int, *, is_listed_anew: bool) -> None:
    letter, _, _, size, code_name, method, file, line = found.groups()
    # Any other size was cut short.
    if size and int(size) % 8 == 0:
        frame.size = int(size)
    if code_name:
        frame.kind = IMAGE_CODE if code_name.lower() == IMAGE_CODE else _KINDS["J"]
    frame.kind = _KINDS.get((letter or "").upper(), frame.kind)
    if method:
        file = None if file.lower() in ("", "unknown source", "native method") else file
        call = SourceCall(method, file, int(line) if line and int(line) >= 0 else None, number)
        if is_listed_anew:
            frame.calls.clear()
        frame.calls.append(call)


def frame_table(frames: list[LoggedFrame]) -> pd.DataFrame:
    """Return a row for each call of each frame, and one for a frame that names none."""
    rows = [
        (number, depth, frame, call)
        for number, frame in enumerate(frames)
        for depth, call in enumerate(frame.calls or [SourceCall(None, None, None, frame.log_line)])
    ]
    numbers, depths, holders, calls = zip(*rows, strict=True) if rows else ((), (), (), ())
    return pd.DataFrame(
        {
            "frame": pd.array(numbers, "int64"),
            "depth": pd.array(depths, "int64"),
            "method": pd.array([call.method for call in calls], "str"),
            "file": pd.array([call.file for call in calls], "str"),
            "line": optional_integers((call.line for call in calls), "Int64"),
            "ip": pd.array([frame.ip for frame in holders], "uint64"),
            "sp": pd.array([frame.sp for frame in holders], "uint64"),
            "frame_size": optional_integers((frame.size for frame in holders), "Int64"),
            "kind": pd.array([frame.kind for frame in holders], "str"),
            "log_line": pd.array([call.log_line for call in calls], "int64"),
        }
    )
