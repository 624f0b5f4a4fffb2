"""Says why a line is not an event: it is the program's own output, or it is cut or torn.

V8 writes call lines, and on Node 24 memory lines, in several pieces. Worker threads mix their pieces,
and a full pipe drops some.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.wasm import vocabulary

OUTPUT = "not a trace line"
TORN = "torn: pieces of several trace lines"
FRAGMENT = "torn: a piece of a trace line"
CUT = "cut or damaged: the trace line is incomplete"
DISAGREES = "cut or damaged: the value is incomplete, or its decimal and bits disagree"
UNFINISHED = "cut: the text ends with no newline, so the value may be incomplete"
INTERLEAVED = "torn: the value may belong to another thread's line"

_SHOWN_BYTES = 200

_ACCESS = r"(liftoff|turbofan)\s+func"
_DEPTH = r"\d+:\s+(\.\.\.)?"
_CALL = rf"{_DEPTH}[~*]wasm-function\["
# V8 pads a depth to four places. Program output is less likely to end like a return if that is required.
_RETURN = r"(   \d|  \d\d| \d\d\d|\d\d\d\d): +(\.\.\.)?\}( -> |$)"
_TYPE = r"(i8|i16|i32|i64|f32|f64|s128):"
_VALUE_PIECE = rf"^\s*({_TYPE}|-?[\d.]* / [0-9a-f]+($|lif|tur| ))"
_PIECE = (
    rf"{_VALUE_PIECE}|^\s*\d+:\s*(\.\.\.)?[~*}}]|^ +\d+:( |$)|^[~}}]\s+\d+:|^\}}? -> |wasm-function\[|\d val:"
)
_TORN_PREFIX = rf"{_PIECE}|^\s*[~*}}]\s*$|(liftoff|turbofan)\s*(f|fu|fun)?$"
_COLOUR = r"\x1b\[[0-9;]*[mK]"

# The first that matches gives the reason.
_REASONS = (
    (rf"\S.*{_ACCESS}|val:.*\d:  |^\s*\d+:\s+\d+:\s|\S.*{_CALL}.*{_CALL}", TORN),
    (rf"^\s*{_ACCESS}.* val: *\S", DISAGREES),
    (rf"^\s*(liftoff|turbofan)\b|^\s*{_CALL}|^(l|li|lif|lift|lifto|liftof|turbo?f?a?)$", CUT),
    (_PIECE, FRAGMENT),
)


def _matches(lines: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(lines, pattern).to_numpy(zero_copy_only=False)


def tidy(lines: pa.Array) -> list[tuple[int, bytes]]:
    """The rows that may hold a trace line among other text, each with that line alone.

    Program output with no newline lands in front of a trace line. Terminals add colour, and web pages
    no-break spaces.
    """
    plain = pc.replace_substring(pc.replace_substring_regex(lines, _COLOUR, ""), "\xa0", " ")
    starts = pc.find_substring_regex(plain, rf"{_ACCESS}|{_CALL}|{_RETURN}").to_numpy()
    is_changed = pc.binary_length(plain).to_numpy() != pc.binary_length(lines).to_numpy()
    rows = np.flatnonzero((starts > 0) | ((starts == 0) & is_changed))
    found = list(zip(plain.take(rows).to_pylist(), starts[rows].tolist(), strict=True))
    is_torn = _matches(pa.array([line[:start] for line, start in found], pa.binary()), _TORN_PREFIX)
    kept = zip(rows.tolist(), found, is_torn, strict=True)
    return [(row, line[start:]) for row, (line, start), torn in kept if not torn]


class OwedValues:
    """Finds lines that look whole but came while another thread owed a value. It sees the chunks in order.

    Node 24 writes a line's head and its value apart. Between a head that lost its value and the value
    that turns up alone, any head can be followed by the other thread's value.
    """

    def __init__(self) -> None:
        self._owed = 0
        self._has_threads = False

    def suspects(self, events: np.ndarray, numbers: np.ndarray, lines: pa.Array, is_last: bool) -> np.ndarray:
        """Rows of `events`, given the rejected lines among them and their numbers."""
        if not len(lines) and not self._owed:
            return np.empty(0, np.intp)
        heads, ends = (
            pc.count_substring_regex(lines, piece).to_numpy() for piece in ("val:", " / [0-9a-f]{2}")
        )
        balance = np.append(0, np.cumsum(heads - ends)) + self._owed
        owed = balance - np.minimum(np.minimum.accumulate(balance), 0)
        self._owed = owed[-1]
        self._has_threads |= bool((np.diff(owed) < 0).any())
        if is_last or not self._has_threads:
            # A value that never turns up was simply lost, and harms no other line.
            owed -= np.minimum.accumulate(owed[::-1])[::-1]
        return np.flatnonzero(
            (owed > 0)[np.searchsorted(numbers, events["line"])] & (events["dialect"] == vocabulary.NODE_24)
        )


def describe(numbers: np.ndarray, lines: pa.Array, reason: str | None = None) -> pa.Table:
    """The rows of `skipped` for these lines, with the reason that their text shows unless one is given."""
    if reason:
        reasons = pa.repeat(reason, len(lines))
    else:
        first = np.select([_matches(lines, pattern) for pattern, _ in _REASONS], range(len(_REASONS)), -1)
        reasons = pa.array([OUTPUT, *(text for _, text in _REASONS)]).take(first + 1)
    text = pc.binary_slice(lines, 0, _SHOWN_BYTES)
    return pa.table({"line": numbers.astype(np.int64), "reason": reasons, "text": text})
