"""Dumps with an address column: xxd, hexdump -C, objdump, readelf, debuggers and crash logs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from explorer.core.ambiguity import AmbiguousError
from explorer.core.dumps import fields
from explorer.core.dumps.bare import PLAIN_HEX
from explorer.core.dumps.dump import Dump, Row, group_bytes, join_rows, quoted, unfinished_repeat
from explorer.core.dumps.fields import Fields
from explorer.core.dumps.lines import Lines
from explorer.core.dumps.radix import could_be_decimal, hex_or_decimal
from explorer.core.dumps.runs import Run, Shape, folded
from explorer.core.errors import DecodeError

SECTION_HEADING = re.compile(r"\s*(Contents|Hex dump) of section '?([^\s:']*)")

_MARKER = r"\s*+(?:[-=]?>\s*+)?"
_DEBUGGER = re.compile(_MARKER + r"0[xX]([0-9a-fA-F]{1,16})(?: <.*?>)?:(\s.*|)")
_COLON = re.compile(_MARKER + r"([0-9a-fA-F]{1,16}):(\s.*|)")
_READELF = re.compile(r"\s*+0[xX]([0-9a-fA-F]{8,16})( .*)")
_SPACED = re.compile(r"\s*+([0-9a-fA-F]{4,16})(?! <.*>:\s*$)(\s.*|)")
# hexdump -C, objdump -s and readelf -x with the text cut away: the address is unlike the groups after it.
_WITHOUT_TEXT = re.compile(
    r"\s*+[0-9a-f]{4,16} (?: +[0-9a-f]{2})+\s*"
    r"|\s++(?:[0-9a-f]{3}|0x00[0-9a-f]{5,13})0(?: [0-9a-f]{8}){2,4}\s*",
    re.IGNORECASE,
)
_NO_BYTES = re.compile(r"\s*(?:R_\w+|Cannot access memory)")
_ORPHAN = re.compile(r"\s*+(?:\S{1,18}\s++)?(?:(?:0x)?(?:[0-9a-fA-F]{2})++(?:\s++|$)){3}")
_HEADER_LINES = 5
_SURELY_BARE_LINES = 100


class _Line(NamedTuple):
    number: int
    address: str
    fields: Fields
    elision: str
    """The `*` or `...` that stood before this line."""


def read(lines: Lines, order: str | None) -> list[Dump]:
    """Nothing, if no line starts with an address."""
    layout = _find_layout(lines)
    if not layout:
        return []
    pattern, kind = layout
    rows = list(_rows(lines, pattern, kind))
    if not rows:
        raise DecodeError("the dump has addresses but no bytes", line=next(iter(lines))[0])
    if pattern is _DEBUGGER and kind == "dump":
        rows = _in_hex(rows, lines.radix)
    format, found = _describe(rows, pattern, kind, lines, order)
    reading = found if found == "bits" else order or found
    is_xxd = format.startswith("xxd")
    if is_xxd and (lines.address_radix == "decimal" or lines.ran(r"\bxxd\b.* -d\b")):
        with suppress(ValueError):
            return _join(rows, 10, format, reading)
    dumps = _join(rows, 16, format, reading)
    if not is_xxd or lines.address_radix:
        return dumps
    has_open_length = any(row.elision for row in rows) and not lines.ran(r"\bxxd\b")
    decimal = []
    if len(dumps) > 1 or has_open_length:
        with suppress(ValueError, DecodeError):
            decimal = _join(rows, 10, format, reading)
    if len(decimal) != 1:
        return dumps
    if len(dumps) == 1 and dumps[0].data != decimal[0].data:
        raise AmbiguousError(
            "the addresses may be hex (xxd -a) or decimal (xxd -a -d), and so '*' may stand for more lines "
            "or for fewer; include the command",
            {
                f"{radix.title()} addresses ({len(found[0].data):,} bytes)": {"address_radix": radix}
                for radix, found in (("hex", dumps), ("decimal", decimal))
            },
            line=rows[0].number,
        )
    return dumps if len(dumps) == 1 else decimal


def _in_hex(rows: list[_Line], radix: str | None) -> list[_Line]:
    """A debugger's decimal words look like hex once a web page has squeezed the tabs between them."""
    groups = [group for row in rows for group in row.fields.groups]
    has_text = any(row.fields.tail for row in rows)
    if radix == "hex" or has_text or set(map(len, groups)) != {8} or not could_be_decimal(groups):
        return rows
    if radix != "decimal":
        raise hex_or_decimal(groups[0], rows[0].number)
    return [row._replace(fields=Fields([f"{int(g):08x}" for g in row.fields.groups], "")) for row in rows]


def _find_layout(lines: Lines) -> tuple[re.Pattern[str], str] | None:
    """The address pattern, and whether "numbers", a "listing" or a "dump" follows it."""
    for _, line in islice(lines, _HEADER_LINES):
        if heading := SECTION_HEADING.match(line):
            return _SPACED if heading[1] == "Contents" else _READELF, "dump"
    refusal = None
    bare_lines = 0
    for number, line in lines:
        bare_lines += bool(PLAIN_HEX.fullmatch(re.split("#|//|;", line, maxsplit=1)[0] or "?"))
        if bare_lines > _SURELY_BARE_LINES:
            break
        for pattern in (_DEBUGGER, _COLON):
            if (match := pattern.fullmatch(line)) and match[2].strip():
                if kind := _kind_after_colon(line, match[2], pattern):
                    if refusal and refusal[0] is pattern:
                        raise refusal[1]
                    return pattern, kind
                if pattern is _DEBUGGER or re.search(r"\d", match[1]):
                    refusal = refusal or (pattern, _unreadable(number, match[2]))
        for pattern in (_READELF, _SPACED):
            if (match := pattern.fullmatch(line)) and (
                _has_text_column(match[2]) or _WITHOUT_TEXT.fullmatch(line)
            ):
                return pattern, "dump"
    if refusal:
        raise refusal[1]
    return None


def _kind_after_colon(line: str, body: str, pattern: re.Pattern[str]) -> str | None:
    if fields.numbers(body):
        return "numbers"
    found = fields.with_text(body)
    if not found:
        return None
    if found.confirmed:
        return "dump"
    apart = "\t" in line or line[0] in " -=" or not _could_be_text(found)
    if apart and re.match(r"[A-Za-z<(]|\.[a-z]", found.tail):
        return "listing"
    # gdb separates decimal values by tabs, and lldb prints one a line.
    decimal = pattern is _DEBUGGER and len(found.groups) == 1 and len(found.groups[0]) < 16
    return "dump" if _could_be_text(found) and not decimal else None


def _has_text_column(body: str) -> bool:
    """Bare hex looks the same, unless a text column follows the digits."""
    found = fields.with_text(body)
    if not found or not found.tail:
        return False
    if found.confirmed:
        return not re.fullmatch(r"[0-9a-fA-F]+", found.tail) or "  " in body.strip()
    return len(found.tail) == sum(map(len, found.groups)) // 2 >= 8 and ".." in found.tail


def _could_be_text(found: Fields) -> bool:
    """True also of a text column that is stale because the user edited the digits."""
    tail = found.tail
    return bool(found.confirmed) or len(tail) <= sum(map(len, found.groups)) // 2 or tail.startswith("#")


def _unreadable(number: int, body: str) -> DecodeError:
    if re.match(r"\s*(?:<not available>|[A-Za-z][\w.]*(?:\s|$))", body):
        cause = "this listing shows no bytes; dump them with objdump -s, or open the file itself"
    else:
        cause = f"{quoted(body)} is not hex of one width; in a debugger, read memory with x/xb, x/xw or x/xg"
    return DecodeError(cause, line=number)


def _rows(lines: Lines, pattern: re.Pattern[str], kind: str) -> Iterator[_Line]:
    elision, elided_at = "", 0
    previous = None
    for number, line in folded(lines, partial(_shape, pattern, kind), partial(_read_run, pattern, kind)):
        if isinstance(line, _Line):
            yield line
            continue
        match = pattern.fullmatch(line)
        if line.strip() == "*" or (kind == "listing" and line.strip() == "..."):
            elision, elided_at = line.strip(), number
        elif not match:
            if kind != "listing" and _ORPHAN.match(line):
                raise DecodeError(f"{quoted(line)} has no address like the other lines", line=number)
            if line.startswith("Disassembly of section") and elision == "...":
                elision = ""
        elif not match[2].strip():
            if previous and pattern is _SPACED:
                yield _Line(number, match[1], Fields([], ""), elision)
                elision = ""
        elif not _NO_BYTES.match(match[2]):
            found = _fields(match[2], kind, previous)
            if found:
                yield _Line(number, match[1], found, elision)
                elision, previous = "", found
            elif previous or re.search(r"\d", match[1]):
                raise _unreadable(number, match[2])
    if elision == "*":
        raise unfinished_repeat(elided_at)


def _shape(pattern: re.Pattern[str], kind: str, line: str) -> Shape | None:
    found = (match := pattern.fullmatch(line)) and _fields(match[2], kind, None)
    if not found or len(set(map(len, found.groups))) > 1:
        return None
    digits, count = len(found.groups[0]), len(found.groups)
    prefix = "0[xX]" if match and match[2].lstrip()[:2].lower() == "0x" else ""
    return Shape(rf"(?:[ \t]++{prefix}[0-9a-fA-F]{{{digits}}}){{{count}}}(?!\S)", [digits * count // 2])


def _read_run(pattern: re.Pattern[str], kind: str, run: Run) -> _Line | None:
    """Where the text column decides the byte order, lines that it does not bear out are read one by one."""
    found = Fields(run.values.lower().replace("0x", "").split(), run.tails.strip())
    if kind == "dump" and pattern is _COLON and found.tail:
        found = fields.checked(found.groups, found.tail)
        if not found.confirmed:
            return None
    return _Line(run.line, run.address, found, "")


def _fields(body: str, kind: str, previous: Fields | None) -> Fields | None:
    if kind == "listing":
        return fields.instruction(body)
    if groups := fields.numbers(body):
        return Fields(groups, "", ("words",))
    found = fields.with_text(body, expect_text=previous is None or bool(previous.tail))
    if not found or found.confirmed:
        return found
    *whole, last = map(len, found.groups)
    regular = len(set(whole)) <= 1 and last <= max(whole, default=last)
    set_apart = not found.tail or f"  {found.tail}" in body or len(found.tail) >= 8
    return found if regular and set_apart and _could_be_text(found) else None


def _describe(
    rows: list[_Line], pattern: re.Pattern[str], kind: str, lines: Lines, order: str | None
) -> tuple[str, str]:
    """The format's name and its reading."""
    first = rows[0].fields
    digits = len(first.groups[0])
    if kind == "listing":
        if all(_is_placeholder(row.fields) for row in rows):
            raise _unreadable(rows[0].number, first.tail)
        big = any(re.search(r"file format \S*big", line) for _, line in islice(lines, _HEADER_LINES))
        name = "debugger disassembly" if pattern is _DEBUGGER else "objdump -d"
        widest = max(len(row.fields.groups[0]) for row in rows)
        return name, "memory" if big or widest == 2 else "words"
    if pattern is _READELF:
        return "readelf -x", "memory"
    if pattern is _SPACED:
        return "hexdump -C" if digits == 2 else "objdump -s", "memory"
    if kind == "numbers":
        wide = any(len(row.fields.groups[0]) > 2 for row in rows)
        return "gdb, lldb or crash log rows", "words" if wide else "memory"
    if pattern is _DEBUGGER or (len(rows[0].address) == digits == 16 and not first.tail):
        is_words = digits >= 8 and first.confirmed != ("memory",)
        return "gdb, lldb or crash log rows", "words" if is_words else "memory"
    return _describe_xxd(rows, digits, lines, order)


def _is_placeholder(found: Fields) -> bool:
    return found.tail.startswith("<not available>") and not "".join(found.groups).strip("0")


def _describe_xxd(rows: list[_Line], digits: int, lines: Lines, order: str | None) -> tuple[str, str]:
    names = {"memory": "xxd", "words": "xxd -e", "bits": "xxd -b"}
    possible = set(names)
    for row in rows:
        possible &= set(row.fields.confirmed or ("memory", "words"))
        if not possible:
            raise DecodeError(
                "the text column gives another byte order than the lines before", line=row.number
            )
    if len(possible) == 1:
        (reading,) = possible
    elif lines.ran(r"\bxxd\b"):
        reading = "words" if lines.ran(r"\bxxd\b.* -e") else "memory"
    elif order or digits < 8:
        # Groups of two bytes are what xxd prints when it is given no option.
        reading = order or "memory"
    else:
        _refuse_if_order_matters(rows, digits)
        reading = "memory"
    return names[reading], reading


def _refuse_if_order_matters(rows: list[_Line], digits: int) -> None:
    groups = [group for row in rows for group in row.fields.groups]
    if group_bytes(groups, "words") != group_bytes(groups, "memory"):
        grouped = f"xxd -g{digits // 2}"
        raise AmbiguousError(
            f"these may be little-endian words (xxd -e) or bytes in memory order ({grouped}), and no text "
            "column says which; include the command",
            {"Words (xxd -e)": {"order": "words"}, f"Memory order ({grouped})": {"order": "memory"}},
            line=rows[0].number,
        )


def _join(rows: list[_Line], radix: int, format: str, reading: str) -> list[Dump]:
    decoded: list[Row] = []
    for row in rows:
        groups = row.fields.groups
        data = fields.bits(groups) if reading == "bits" else group_bytes(groups, reading)
        filler = b""
        if row.elision and decoded:
            filler = decoded[-1].data if row.elision == "*" else b"\0"
        decoded.append(Row(row.number, int(row.address, radix), data, filler))
    return join_rows(decoded, format, "memory" if reading == "bits" else reading)
