"""Opens a trace that is too large for memory a part at a time."""

from collections.abc import Callable
from functools import partial

from explorer.core import files
from explorer.wasm import TraceTooLargeError
from explorer.widgets.parts import Call, Content, Piece, api, file_argument, named, run

Lines = tuple[int | None, int | None]


def read_what_fits(
    source: files.Source, modules: list[Call], lines: Lines | None, show: Callable[[Lines], object]
) -> tuple[Call, Content]:
    """Return the loaded trace, and for an excerpt, a note whose links `show` other lines."""
    reason = ""
    if lines is None:
        whole = named("trace", api.wasm.load(file_argument(source), *modules))
        try:
            run(whole)
            return whole, ""
        except TraceTooLargeError as error:
            lines, reason = (0, error.fitting_lines), "The trace is too large for this machine's memory. "
    part = named("trace", api.wasm.load(file_argument(source), *modules, lines=lines))
    run(part)
    start, stop = lines[0] or 0, lines[1] or 0
    count = stop - start
    links: dict[str, Lines] = {}
    if count <= 0:
        return part, "This is an excerpt of the file."
    if start:
        links["Earlier lines"] = (max(start - count, 0) if start > 0 else start - count, start)
    if stop:
        links["Later lines"] = (stop, stop + count or None)
    shown = (
        f"lines {start + 1:,} to {stop:,}"
        if start >= 0
        else f"{count:,} lines, from {-start:,} before the end"
    )
    ends: dict[str, Lines] = {"First lines": (0, count), "Last lines": (-count, None)}
    offers: list[Content] = [
        [" ", Piece(text, action=partial(show, other))] for text, other in (links | ends).items()
    ]
    return part, [f"{reason}These are {shown}.", *offers]
