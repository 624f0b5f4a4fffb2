"""The `lines=` of `load`: which lines of a trace are read."""

from collections.abc import Callable, Sequence

from explorer.core.errors import ExplorerError, whole_number

Lines = Sequence[int | None] | None

ALL_LINES = range(1, 2**62)


def line_numbers(lines: Lines, count_lines: Callable[[], int]) -> range:
    """Return the numbers, from 1, of the lines in a slice. Only a negative end needs them counted."""
    if lines is None:
        return ALL_LINES
    if not isinstance(lines, tuple | list) or len(lines) != 2:
        raise ExplorerError(f"lines is {lines!r}; it must be (start, stop), as in a slice")
    start, stop = (None if end is None else whole_number(end, "each end of lines") for end in lines)
    is_from_end = (start or 0) < 0 or (stop or 0) < 0
    return (range(1, count_lines() + 1) if is_from_end else ALL_LINES)[start:stop]
