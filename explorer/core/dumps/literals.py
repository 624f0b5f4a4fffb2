"""Bytes as source code spells them: C arrays, lists and Python bytes literals."""

import ast
import re
import warnings

from explorer.core.dumps.bare import without_comments
from explorer.core.dumps.dump import Dump, quoted
from explorer.core.dumps.lines import Lines
from explorer.core.errors import DecodeError
from explorer.core.limits import REPEATS
from explorer.core.reader import ByteOrder

_BYTES_START = re.compile(r"""(?:^|[=(:])[ \t]*+[bB]['"]""", re.MULTILINE)
_BYTES_OR_COMMENT = re.compile(r"""[bB]['"]|#""")
_BYTES = re.compile(r"""(?<!\w)[bB](?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_BYTES_SURROUNDINGS = re.compile(r"(?:[\w\[\] ]*+[=:])?(?:bytearray|bytes|[\s()+\\])*+(?:#.*)?")
_OPENING = re.compile(r"\{|(?:^|[=(:])[ \t]*\[(?=\s*-?\d)", re.MULTILINE)
_MARKED_NUMBER = re.compile(r"\b0x|\b0b[01]{8}|<repeats", re.IGNORECASE)
# What no list of decimal bytes has: a leading zero, a hex letter, eight digits, or no commas.
_BARE_HEX = re.compile(r"\b(?:0\d|\d*[a-f][\da-f]*\b|\d{8}\b)|\w\s+\w", re.IGNORECASE)
_SEPARATOR = re.compile(r",|(?<=\w)\s(?=0[xX])")
_ELEMENT = re.compile(
    r"(?:\(\w[\w ]*\) ?)?(-?(?:0x[\da-f_]{1,32}|0b[01_]{1,80}|\d{1,24}))(?:[ul]{0,3}|[ui]\d\d?)"
    r"(?: <repeats (\d{1,12}) times>)?",
    re.IGNORECASE,
)
# Tried in order, since "long int" is not an int.
_TYPE_SIZES = {
    r"u?int64(?:_t)?|[ui]64|long": 8,
    r"u?int16(?:_t)?|[ui]16|short": 2,
    r"u?int8(?:_t)?|[ui]8|char|bytes?|bytearray": 1,
    r"u?int32(?:_t)?|[ui]32|int|unsigned": 4,
}


def read(lines: Lines, order: str | None) -> list[Dump]:
    if _BYTES_START.search("\n".join(line for _, line in lines.numbered)):
        return [_read_bytes_literal(lines)]
    return _read_array(without_comments(lines), order)


def _read_bytes_literal(lines: Lines) -> Dump:
    pieces: list[bytes] = []
    for number, line in lines.numbered:
        if line.lstrip().startswith("#") or not (pieces or _BYTES_START.search(line)):
            continue
        position, outside = 0, ""
        while (start := _BYTES_OR_COMMENT.search(line, position)) and start[0] != "#":
            literal = _BYTES.match(line, start.start())
            if not literal:
                raise DecodeError("the bytes literal never ends", line=number)
            pieces.append(_evaluate(literal[0], number))
            outside += line[position : literal.start()]
            position = literal.end()
        outside += line[position:]
        if not _BYTES_SURROUNDINGS.fullmatch(outside):
            raise DecodeError(f"{quoted(outside)} is not part of a bytes literal", line=number)
    return Dump(b"".join(pieces), 0, "Python bytes")


def _evaluate(literal: str, line: int) -> bytes:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal)
    except (SyntaxError, ValueError):
        raise DecodeError("the bytes literal has a bad escape or a non-ASCII letter", line=line) from None


def _read_array(numbered: list[tuple[int, str]], order: str | None) -> list[Dump]:
    text = "\n".join(line for _, line in numbered)
    opening = _OPENING.search(text)
    if not opening:
        return []
    head = text[: opening.end() - 1]
    index = head.count("\n")
    first_line = numbered[index][0]
    declaration = head.rstrip().rpartition("\n")[2][-200:]
    declared = next((n for kind, n in _TYPE_SIZES.items() if re.search(rf"\b(?:{kind})\b", declaration)), 0)
    body, closed, tail = text[opening.end() :].partition("}" if opening[0] == "{" else "]")
    if not declared and not _MARKED_NUMBER.search(body) and _BARE_HEX.search(body):
        return []
    if not closed:
        raise DecodeError("the array that starts here never ends", line=first_line)
    if re.search(r"[{\[]\s*-?\d[^\]]|\b0x", tail):
        raise DecodeError("more numbers follow this array; paste one array at a time", line=first_line)
    rows = [
        (number, list(filter(None, map(str.strip, _SEPARATOR.split(line)))))
        for (number, _), line in zip(numbered[index:], body.split("\n"), strict=False)
    ]
    data, width = _pack(rows, declared, "big" if order == "memory" else "little")
    if length := re.search(r"\[(\d{1,12})\]\s*=\s*$", declaration):
        REPEATS.check(int(length[1]) * width, f"line {first_line}")
        data = data.ljust(int(length[1]) * width, b"\0")
    order = order or ("words" if width > 1 else "memory")
    return [Dump(data, 0, "C array" if opening[0] == "{" else "list", order, line=first_line)]


def _pack(rows: list[tuple[int, list[str]]], declared: int, order: ByteOrder) -> tuple[bytes, int]:
    """The elements' bytes and width. An array has few distinct spellings, so each is worked out once."""
    lines = {text: number for number, texts in reversed(rows) for text in texts}
    elements = {text: _element(text, number) for text, number in lines.items()}
    width = declared or _widest([spelled for spelled, _, _ in elements.values()])
    packed = {}
    for text, (spelled, value, _) in elements.items():
        if not -(1 << 8 * width - 1) <= value < 1 << 8 * width:
            cause = f"{spelled} does not fit in {8 * width} bits; declare the array's type, such as uint32_t"
            raise DecodeError(cause, line=lines[text])
        packed[text] = (value % (1 << 8 * width)).to_bytes(width, order)
    REPEATS.check(width * sum(elements[text][2] - 1 for _, texts in rows for text in texts))
    return b"".join(packed[text] * elements[text][2] for _, texts in rows for text in texts), width


def _element(text: str, line: int) -> tuple[str, int, int]:
    """The number as it is spelled, its value and how often it repeats."""
    if match := _ELEMENT.fullmatch(text):
        try:
            return match[1], int(match[1], 8 if re.match(r"-?0\d", match[1]) else 0), int(match[2] or 1)
        except ValueError:
            pass
    raise DecodeError(f"{quoted(text)} is not an integer", line=line)


def _widest(numbers: list[str]) -> int:
    """With no type declared, the digits of the longest hex or binary number give the element size."""
    bits_per_digit = {"0x": 4, "0b": 1}
    spelled = (number.lower().replace("_", "") for number in numbers)
    bits = max((bits_per_digit.get(number[:2], 0) * (len(number) - 2) for number in spelled), default=0)
    return next((width for width in (1, 2, 4) if bits <= 8 * width), 8)
