"""Reads the frames of a backtrace, whichever tool printed it. Each module here reads a family of formats."""

import re

import pandas as pd

from explorer.core.columns import optional_integers
from explorer.core.pastes import clean_text
from explorer.dwarf.addresses.formats import (
    apple,
    checkers,
    debuggers,
    kernels,
    languages,
    lists,
    native,
    wasm,
)
from explorer.dwarf.addresses.formats.frame import Formats, Frame
from explorer.dwarf.addresses.formats.log_prefixes import without_prefixes

# The first reader that accepts a line has it, so the looser patterns come last.
_FRAMES = [
    *wasm.FORMATS,
    *kernels.FORMATS,
    *native.FORMATS,
    *debuggers.FORMATS,
    *checkers.FORMATS,
    *apple.FORMATS,
    *languages.FORMATS,
]
_STOPS = [*debuggers.STOPS, *checkers.STOPS, *kernels.STOPS]
# A variable under `bt full` may hold any text.
_VARIABLE = re.compile(r"\s+\w+ = ")
# Frames of C++ templates run long, but what we look for stands near the two ends.
_LONGEST_LINE = 2000


def find_frames(text: str) -> list[Frame]:
    """Return the text's frames. Failing those, return where a program stopped, or else any numbers."""
    text = clean_text(text, "the backtrace", allow_nul=True).encode(errors="backslashreplace").decode()
    lines = without_prefixes([_shortened(line.rstrip()) for line in text.split("\n")])
    frames = _read(["" if _VARIABLE.match(line) else line for line in lines], _FRAMES)
    if all(frame.note for frame in frames):
        others = apple.json_frames(text) or _read(lines, _STOPS) or _read(lines, lists.FORMATS)
        taken = {frame.text_line for frame in frames}
        frames += [frame for frame in others if frame.text_line not in taken]
        return sorted(frames, key=lambda frame: frame.text_line)
    return languages.with_go_signal(apple.with_images(frames, lines), lines)


def read_frames(text: str) -> pd.DataFrame:
    """Return a row for each frame of a pasted backtrace, with what the text alone says of it.

    No binary is needed. `offset` is measured from what `counts_from` names, such as the module.
    """
    frames = [frame for frame in find_frames(text) if frame.is_certain]

    def texts(field: str) -> pd.api.extensions.ExtensionArray:
        return pd.array([getattr(frame, field) for frame in frames], "str")

    table = pd.DataFrame(
        {
            "text_line": pd.array([frame.text_line for frame in frames], "int64"),
            "frame": optional_integers((frame.number for frame in frames), "Int64"),
            "address": optional_integers(frame.address for frame in frames),
            **{field: texts(field) for field in ("function", "file")},
            "line": optional_integers((frame.line for frame in frames), "Int64"),
            "module": texts("module"),
            "offset": optional_integers(frame.offset for frame in frames),
            **{field: texts(field) for field in ("counts_from", "text")},
        }
    )
    return table.assign(counts_from=table["counts_from"].mask(table["offset"].isna()))


def _shortened(line: str) -> str:
    half = _LONGEST_LINE // 2
    # The odd bracket keeps what is left of a name from being taken for a whole one.
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} {{… {line[-half:]}"


def _read(lines: list[str], formats: Formats) -> list[Frame]:
    frames, text = [], "\n".join(lines)
    formats = [(mark, read) for mark, read in formats if mark in text]
    for at, line in enumerate(lines if formats else ()):
        for mark, read in formats if line else ():
            if mark in line and (found := read(lines, at)):
                for frame in found if isinstance(found, list) else [found]:
                    frames.append(frame._replace(text_line=at + 1, text=frame.text or line.strip()))
                break
    return frames
