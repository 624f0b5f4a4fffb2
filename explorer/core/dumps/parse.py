"""Chooses the reader for a text."""

from collections.abc import Callable

from explorer.core.dumps import bare, columns, literals, od
from explorer.core.dumps.dump import ORDERS, Dump
from explorer.core.dumps.lines import split_lines
from explorer.core.dumps.radix import RADIXES
from explorer.core.errors import DecodeError, one_of

BareReader = Callable[[bare.BareHex, str | None], Dump]


def parse_dump(
    text: str, order: str | None = None, *, radix: str | None = None, address_radix: str | None = None
) -> Dump:
    """Return the bytes in a hex dump, a debugger's memory read, a literal or bare hex, as a `Dump`.

    `order` overrides the format's own byte order. "memory" takes each group of digits as it is written, and
    "words" takes it as a little-endian number. A gap in the addresses is an error; `parse_dumps` reads such
    text.

    A text with two readings raises `AmbiguousError`, which lists the arguments that settle it: `order`, the
    `radix` of numbers without 0x, or the `address_radix`. A radix is "hex", "decimal" or "octal". For the
    values that od prints, it may also be "characters".
    """
    first, *others = parse_dumps(text, order, radix=radix, address_radix=address_radix)
    if others:
        end = first.address + len(first.data)
        cause = f"the address is {others[0].address:#x}, but the lines before end at {end:#x}"
        raise DecodeError(f"{cause}; paste one stretch of memory, with no line missing", line=others[0].line)
    return first


def parse_dumps(
    text: str,
    order: str | None = None,
    *,
    radix: str | None = None,
    address_radix: str | None = None,
    read_bare: BareReader = bare.read,
) -> list[Dump]:
    """A dump for each unbroken stretch of memory in `text`, in the order written.

    `read_bare` lets a subject give bare hex a meaning of its own.
    """
    one_of("order", order, (None, *ORDERS))
    one_of("radix", radix, (None, *RADIXES))
    one_of("address_radix", address_radix, (None, "hex", "decimal", "octal"))
    lines = split_lines(text, radix, address_radix)
    return (
        od.read(lines, order)
        or columns.read(lines, order)
        or literals.read(lines, order)
        or [read_bare(bare.scan(lines), order)]
    )
