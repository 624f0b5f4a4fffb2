"""What every dump reader returns, and the joining of addressed rows into it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from explorer.core.errors import DecodeError
from explorer.core.limits import REPEATS

ORDERS = ("memory", "words")
NUMBER_DIGITS = (2, 4, 8, 16)


@dataclass(frozen=True)
class Dump:
    """The bytes of a pasted dump, in memory order, and how the text was read to get them.

    `data` holds the bytes, `address` is that of the first one, and `format` names the tool that printed them.
    """

    data: bytes
    address: int
    """Of the first byte; 0 when the text has no addresses."""
    format: str
    order: str = "memory"
    """Whether groups of digits were taken as written ("memory") or as little-endian numbers ("words")."""
    notes: tuple[str, ...] = ()
    """What was assumed or skipped."""
    line: int = 1
    addressed: bool = False

    @property
    def reading(self) -> str:
        """A sentence for the user that says which format and byte order the text was read in."""
        order = "bytes in memory order" if self.order == "memory" else "little-endian words"
        return "; ".join([f"{self.format}, read as {order}", *self.notes])


class Row(NamedTuple):
    line: int
    address: int
    data: bytes
    filler: bytes = b""
    """What repeats between the row before and this one, where the tool left lines out."""


def group_bytes(groups: Sequence[str], order: str) -> bytes:
    if order == "memory":
        return bytes.fromhex("".join(groups))
    return bytes.fromhex("".join(reversed(groups)))[::-1]


def join_rows(rows: Iterable[Row], format: str, order: str) -> list[Dump]:
    """One dump for each stretch of rows whose addresses follow on."""
    runs: list[tuple[Row, bytearray]] = []
    end = repeated = 0
    for row in rows:
        if row.filler and runs:
            count, rest = divmod(row.address - end, len(row.filler))
            if count < 0 or rest:
                raise DecodeError("the lines left out before this one do not fit its address", line=row.line)
            repeated += row.address - end
            REPEATS.check(repeated, f"line {row.line}")
            runs[-1][1].extend(row.filler * count)
        elif not runs or row.address != end:
            runs.append((row, bytearray()))
        runs[-1][1].extend(row.data)
        end = row.address + len(row.data)
        if end > 1 << 64:
            raise DecodeError("the address does not fit in 64 bits", line=row.line)
    return [
        Dump(bytes(data), first.address, format, order, line=first.line, addressed=True)
        for first, data in runs
    ]


def quoted(text: str) -> str:
    """A piece of the input, short enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")


def unfinished_repeat(line: int) -> DecodeError:
    cause = "'*' stands for repeated lines, and no addresses around it say how many; dump again with -v"
    return DecodeError(cause, line=line)
