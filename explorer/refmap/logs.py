"""The rows of memory that a crash log or a debugger session prints."""

import re
from dataclasses import replace

from explorer.core.dumps import Dump, parse_dumps
from explorer.core.errors import ExplorerError
from explorer.core.pastes import clean_text

# Rows as GraalVM and gdb print them, between any time stamp and any remark. Old logs have no 0x.
_ROW = re.compile(
    r"\b(?:0x([0-9a-f]{1,16})(?: <.{0,400}?>)?|([0-9a-f]{16})):"
    r"((?:\s++0x[0-9a-f]++)++|(?:\s++[0-9a-f]{16})++)\s*+(?:$|Cannot access|<-|[^\w<])",
    re.IGNORECASE,
)
_WORD_DIGITS = ({2}, {4}, {8}, {16})
_MOST_LISTED = 6


def has_rows(log: str) -> bool:
    """Return whether cleaned text has a row of words, as GraalVM and gdb print them."""
    return any(_row(line, 0)[0] for line in log.split("\n"))


def stretches(
    log: str, order: str | None = None, radix: str | None = None, address_radix: str | None = None
) -> list[Dump]:
    """The rows of words among everything else that a log holds; if it has none, it is some other dump."""
    log = clean_text(log, "the log", allow_nul=True)
    rows, width = [], 0
    for line in log.split("\n"):
        row, width = _row(line, width)
        rows.append(row)
    return parse_dumps("\n".join(rows) if any(rows) else log, order, radix=radix, address_radix=address_radix)


def _row(line: str, width_above: int) -> tuple[str, int]:
    """The line's row and the digits in each of its words; nothing for other lines, and for a cut row."""
    if found := _ROW.search(line):
        words = found[3].lower().replace("0x", "").split()
        is_cut = len(words) == 1 and len(words[0]) < width_above
        if set(map(len, words)) in _WORD_DIGITS and not is_cut:
            return f"0x{found[1] or found[2]}: 0x{' 0x'.join(words)}", len(words[0])
    return "", 0


def starting_at(found: list[Dump], address: int | None) -> tuple[Dump, int]:
    """The stretch that holds the most from `address` on, and that address; by default, the first row's."""
    if not found[0].addressed:
        return replace(found[0], address=address or 0), address or 0
    if address is None and len({one.address for one in found}) == 1:
        address = found[0].address
    holding = [one for one in found if address is not None and 0 <= address - one.address < len(one.data)]
    if address is not None and holding:
        # Of equal reads in a session, the last is the most recent.
        return max(reversed(holding), key=_end), address
    listed = ", ".join(f"{one.address:#x} to {_end(one):#x}" for one in found[:_MOST_LISTED])
    more = " and more" if len(found) > _MOST_LISTED else ""
    wanted = "give the address to start at" if address is None else f"{address:#x} is not among them"
    raise ExplorerError(f"the rows cover {listed}{more}; {wanted}")


def _end(stretch: Dump) -> int:
    return stretch.address + len(stretch.data)
