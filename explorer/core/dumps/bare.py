"""Hex digits with no addresses: typed by hand, or from `xxd -p` and `od -An`."""

import re
from itertools import repeat
from string import hexdigits
from typing import NamedTuple

from explorer.core.dumps.dump import NUMBER_DIGITS, Dump, group_bytes, quoted, unfinished_repeat
from explorer.core.dumps.lines import Lines, tracked
from explorer.core.errors import DecodeError

_TOKEN = re.compile(r"""\\x[^\s\\,;'"]*|[^\s\\,;:|'"`()\[\]{}，、；]+|\\""")
_GROUP = re.compile(r"(0x|\\x)?([0-9a-f][0-9a-f_]*)(?:h|u?l{0,2})", re.IGNORECASE)
PLAIN_HEX = re.compile(r"[\s,]*+(?:(?:0x)?[0-9a-f]++(?:[\s,]++|$))*+", re.IGNORECASE)
_WORD_START = re.compile(r"0[xb]|\d\w{6}|[0-9a-f]{8}", re.IGNORECASE)
_BINARY = re.compile(r"0b[01_]+", re.IGNORECASE)
# A hyphen or a slash separates only where it stands between groups: -1 must not pass for 1.
_JOINER = re.compile(r"(?<=\w)[-/](?=\w)|(?<=\s)[-/](?=\s)")
_LABEL = re.compile(r"\s*(?:Out\[\d+\]:|(?![0-9a-fA-F]+\b)[A-Za-z_][\w ]{0,40}[:=])|\s*bytes\.fromhex")
_LINE_COMMENT = re.compile(r"#|//|(?<!\S)--\s")
_ANY_COMMENT = re.compile(r"[#/-]")
_LOOKS_LIKE_DATA = re.compile(r"0[xX]\w*|(?=\w*\d)[0-9a-fA-F]*\w?[0-9a-fA-F]*")


class Group(NamedTuple):
    line: int
    digits: str
    is_number: bool
    """Written with 0x or 0b. The digits are hex either way."""


class BareHex(NamedTuple):
    groups: list[Group]
    notes: tuple[str, ...]
    order: str | None
    """The byte order, if a command above the digits gives it away."""


def read(text: BareHex, order: str | None) -> Dump:
    """Plain digits are in memory order; 0x numbers as wide as a machine's are little-endian."""
    groups = text.groups
    digits = [group.digits.zfill(2) if group.is_number else group.digits for group in groups]
    for group, spelled in zip(groups, digits, strict=True):
        if len(spelled) % 2:
            raise DecodeError(f"{quoted(spelled)} has an odd number of hex digits", line=group.line)
    widths = set(map(len, digits))
    numbers = all(group.is_number for group in groups) and widths <= set(NUMBER_DIGITS)
    order = order or text.order or ("words" if numbers and widths != {2} else "memory")
    if order == "words" and max(widths) > max(NUMBER_DIGITS):
        digits = re.findall(".{1,8}", "".join(digits))
    return Dump(group_bytes(digits, order), 0, "bare hex", order, text.notes, groups[0].line)


def scan(lines: Lines) -> BareHex:
    """The groups of digits, without comments and titles."""
    if lines.ran(r"\bod\b.* -(?:[bcdfilos]\b|t ?[acdfou])"):
        raise DecodeError("this od output is not hex; dump again with -tx1", line=1)
    tokens: list[tuple[int, str]] = []
    titles = []
    for number, line in tracked(without_comments(lines)):
        if PLAIN_HEX.fullmatch(line):
            tokens += zip(repeat(number), line.replace(",", " ").split())
            continue
        if line.strip() == "*":
            raise unfinished_repeat(number)
        found = _tokens(line)
        stray = next((token for token in found if not _GROUP.fullmatch(token)), None)
        if len(lines.numbered) > 1 and _LABEL.match(line) and 0 < len("".join(found)) < 8:
            # "Length: 16" is a remark about the data, not part of it.
            stray = line
        if not tokens and _is_title(line, stray):
            titles.append(number)
        elif stray is None:
            tokens += [(number, token) for token in found]
        else:
            raise DecodeError(f"{quoted(stray)} is not hex; start a comment with #", line=number)
    if not tokens:
        raise DecodeError("the text holds no hex digits or dump", line=titles[0] if titles else 1)
    hex_widths = {len(token) for _, token in tokens if token[:2].lower() not in ("0b", "0x")}
    groups = [_group(number, token, hex_widths) for number, token in tokens]
    notes = (f"took the text up to line {titles[-1]} for a title",) if titles else ()
    order = "words" if lines.ran(r"\bod\b.* -(?:x|t ?x(?!1|C))") else None
    return BareHex(groups, notes, "memory" if lines.ran(r"\bxxd\b.* -p") else order)


def without_comments(lines: Lines) -> list[tuple[int, str]]:
    if not _ANY_COMMENT.search("\n".join(line for _, line in lines.numbered)):
        return lines.numbered
    kept = []
    opened = None
    for number, line in lines.numbered:
        pieces = []
        for piece in re.split(r"(/\*|\*/)", line):
            if opened:
                opened = None if piece == "*/" else opened
            elif piece == "/*":
                opened = number
            else:
                code, *comment = _LINE_COMMENT.split(piece, maxsplit=1)
                pieces.append(code)
                if comment:
                    break
        kept.append((number, " ".join(pieces)))
    if opened:
        raise DecodeError("the comment that starts here never ends", line=opened)
    return kept


def _tokens(line: str) -> list[str]:
    if label := _LABEL.match(line):
        line = line[label.end() :]
    first, *others = (_TOKEN.findall(_JOINER.sub(" ", piece)) for piece in line.split(";"))
    # A semicolon separates groups in a spreadsheet's row, and starts a comment in assembler.
    for tokens in others:
        is_data = all(_GROUP.fullmatch(token) for token in tokens)
        alike = first and tokens and len(tokens[0]) == len(first[-1])
        if tokens and not (alike and is_data) and not _WORD_START.match(tokens[0]):
            break
        if tokens and not first and line.lstrip().startswith("; "):
            break
        first += tokens
    return first


def _is_title(line: str, stray: str | None) -> bool:
    """Prose, as opposed to data with a typing mistake in it."""
    words = re.split(r"[\s,;]+", line.strip())
    if stray is None or _LOOKS_LIKE_DATA.fullmatch(words[0].lstrip("-+")):
        return False
    if line.rstrip().endswith(":"):
        return True
    data = [word for word in words if _LOOKS_LIKE_DATA.fullmatch(word)]
    return 2 * len(data) <= len(words) and not (data and len(words) < 3 and len(data[0]) >= 8)


def _group(line: int, token: str, hex_widths: set[int]) -> Group:
    if not token.strip(hexdigits) and not token.startswith(("0b", "0B")):
        return Group(line, token, False)
    bits = token[2:].replace("_", "")
    # 0b000000 is also a fine group of hex digits, and is one when it is as wide as its neighbours.
    is_hex = len(token) in hex_widths or len(token) in (8, 16) or not 0 < len(bits) <= 128
    if _BINARY.fullmatch(token) and not is_hex:
        return Group(line, f"{int(bits, 2):0{(len(bits) + 7) // 8 * 2}x}", True)
    match = _GROUP.fullmatch(token)
    assert match is not None
    return Group(line, match[2].replace("_", ""), (match[1] or "").lower() == "0x")
