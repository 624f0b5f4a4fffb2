"""Bytes as source code spells them: C arrays, lists and Python bytes literals."""

import ast
import re
import warnings
from collections import Counter
from typing import NamedTuple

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
_SPACE_BETWEEN = re.compile(r"(?<=\w)\s(?=0[xX])")
_ELEMENT = re.compile(
    r"(?:\(\w[\w ]*\) ?)?(-?(?:0x[\da-f_]{1,32}|0b[01_]{1,80}|\d{1,24}))(?:[ul]{0,3}|[ui]\d\d?)"
    r"(?: <repeats (\d{1,12}) times>)?",
    re.IGNORECASE,
)
_OCTAL = re.compile(r"-?0\d")
# Tried in order, since "long int" is not an int.
_TYPE_SIZES = {
    r"u?int64(?:_t)?|[ui]64|long": 8,
    r"u?int16(?:_t)?|[ui]16|short": 2,
    r"u?int8(?:_t)?|[ui]8|char|bytes?|bytearray": 1,
    r"u?int32(?:_t)?|[ui]32|int|unsigned": 4,
}


class _Element(NamedTuple):
    spelled: str
    value: int
    repeats: int


def read(lines: Lines, order: str | None) -> list[Dump]:
    if any(quote in lines.text for quote in "'\"") and _BYTES_START.search(lines.text):
        return [_read_bytes_literal(lines)]
    has_brackets = "{" in lines.text or "[" in lines.text
    return _read_array(lines.without_comments, order) if has_brackets else []


def _read_bytes_literal(lines: Lines) -> Dump:
    pieces: list[bytes] = []
    for number, line in lines:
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


def _read_array(lines: Lines, order: str | None) -> list[Dump]:
    text = lines.text
    opening = _OPENING.search(text)
    if not opening:
        return []
    head = text[: opening.end() - 1]
    first_line = lines.line_at(opening.end())
    declaration = head.rstrip().rpartition("\n")[2][-200:]
    declared = next((n for kind, n in _TYPE_SIZES.items() if re.search(rf"\b(?:{kind})\b", declaration)), 0)
    body, closed, tail = text[opening.end() :].partition("}" if opening[0] == "{" else "]")
    if not declared and not _MARKED_NUMBER.search(body) and (lines.radix or _BARE_HEX.search(body)):
        return []
    if not closed:
        raise DecodeError("the array that starts here never ends", line=first_line)
    if re.search(r"[{\[]\s*-?\d[^\]]|\b0x", tail):
        raise DecodeError("more numbers follow this array; paste one array at a time", line=first_line)
    data, width = _pack(body, first_line, declared, "big" if order == "memory" else "little")
    if length := re.search(r"\[(\d{1,12})\]\s*=\s*$", declaration):
        REPEATS.check(int(length[1]) * width, f"line {first_line}")
        data = data.ljust(int(length[1]) * width, b"\0")
    order = order or ("words" if width > 1 else "memory")
    return [Dump(data, 0, "C array" if opening[0] == "{" else "list", order, line=first_line)]


def _pack(body: str, first_line: int, declared: int, order: ByteOrder) -> tuple[bytes, int]:
    """The elements' bytes and width. An array has few distinct spellings, so each is worked out once."""
    texts = body.replace("\n", ",").split(",")

    def error(text: str, cause: str) -> DecodeError:
        before = texts[: texts.index(text)]
        return DecodeError(cause, line=first_line + body.count("\n", 0, len(before) + sum(map(len, before))))

    uses = Counter(texts)
    elements: dict[str, list[_Element]] = {}
    for text in uses:
        try:
            elements[text] = [_element(each.strip()) for each in _SPACE_BETWEEN.split(text) if each.strip()]
        except ValueError:
            raise error(text, f"{quoted(text)} is not an integer") from None
    width = declared or _widest([each.spelled for found in elements.values() for each in found])
    REPEATS.check(width * sum((e.repeats - 1) * uses[text] for text in uses for e in elements[text]))
    limit = 1 << 8 * width
    packed = {}
    for text, found in elements.items():
        if unfit := [each.spelled for each in found if not -limit // 2 <= each.value < limit]:
            cause = f"{unfit[0]} does not fit in {8 * width} bits; declare the array's type, such as uint32_t"
            raise error(text, cause)
        packed[text] = b"".join((each.value % limit).to_bytes(width, order) * each.repeats for each in found)
    return b"".join([packed[text] for text in texts]), width


def _element(text: str) -> _Element:
    match = _ELEMENT.fullmatch(text)
    if not match:
        raise ValueError(text)
    return _Element(match[1], int(match[1], 8 if _OCTAL.match(match[1]) else 0), int(match[2] or 1))


def _widest(numbers: list[str]) -> int:
    """With no type declared, the digits of the longest hex or binary number give the element size."""
    bits_per_digit = {"0x": 4, "0b": 1}
    spelled = (number.lower().replace("_", "") for number in numbers)
    bits = max((bits_per_digit.get(number[:2], 0) * (len(number) - 2) for number in spelled), default=0)
    return next((width for width in (1, 2, 4) if bits <= 8 * width), 8)
