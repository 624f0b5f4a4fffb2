"""Hex digits with no addresses: typed by hand, or from `xxd -p` and `od -An`."""

import re
from typing import NamedTuple

from explorer.core.dumps.dump import NUMBER_DIGITS, Dump, group_bytes, quoted, unfinished_repeat
from explorer.core.dumps.lines import Lines, batches
from explorer.core.dumps.radix import could_be_decimal, hex_or_decimal
from explorer.core.errors import DecodeError, one_of

_TOKEN = re.compile(r"""\\x[^\s\\,;'"]*|[^\s\\,;:|'"`()\[\]{}，、；]+|\\""")
_GROUP = re.compile(r"(0x|\\x)?([0-9a-f][0-9a-f_]*)(?:h|u?l{0,2})", re.IGNORECASE)
PLAIN_HEX = re.compile(r"[\s,]*+(?:(?:0[xX])?+[0-9a-fA-F]++(?:[\s,]++|$))*+")
_WORD_START = re.compile(r"0[xb]|\d\w{6}|[0-9a-f]{8}", re.IGNORECASE)
_BINARY = re.compile(r"0b_*[01][01_]*")
_SPACED_BINARY = re.compile(r"0b(?:[01]{4}(?: [01]{4}){7}|[01]{8}(?: [01]{8}){3})\b")
_MOST_BITS = 128
_DIGITS_TO_FIND = 40
# A hyphen or a slash separates only where it stands between groups: -1 must not pass for 1.
_JOINER = re.compile(r"(?<=\w)[-/](?=\w)|(?<=\s)[-/](?=\s)")
_LABEL = re.compile(r"\s*(?:Out\[\d+\]:|(?![0-9a-fA-F]+\b)[A-Za-z_][\w ]{0,40}[:=])|\s*bytes\.fromhex")
_LOOKS_LIKE_DATA = re.compile(r"0[xX]\w*|(?=\w*\d)[0-9a-fA-F]*\w?[0-9a-fA-F]*")
# A column's heading, or a list as Python prints it.
_DECIMAL_SETTING = re.compile(r'\A\s*+"?(?:word|bits|value|mask)"? *\n|\[\s*+\d++\s*+[,\]]')

# Row labels, then at least the four spaces that pandas puts before the values.
_PRINTED_SERIES = re.compile(r"\s*+(?:\d{1,7}+ {4,}+\d++\s*+)++(?:(?:Name|dtype): .*\s*+)?")


class BareHex(NamedTuple):
    groups: list[str]
    """Hex digits in lower case. Those that were written as a 0x or 0b number start with 0x."""
    lines: Lines
    first_line: int
    notes: tuple[str, ...]
    order: str | None
    """The byte order, if a command above the digits gives it away."""

    def error(self, group: str, cause: str) -> DecodeError:
        """About the first place where `group` stands."""
        return DecodeError(f"{quoted(group.removeprefix('0x'))} {cause}", line=self._line_of(group))

    def refuse_if_decimal(self, order: str | None) -> None:
        """Ask for the radix, unless something shows that the digits are hex. An even machine width does."""
        if self.lines.radix or self.order or order or not could_be_decimal(self.groups):
            return
        widths = set(map(len, self.groups))
        is_even = len(widths) == 1 and widths <= set(NUMBER_DIGITS)
        if max(widths) > 1 and (not is_even or _DECIMAL_SETTING.search(self.lines.text)):
            uneven = (group for group in self.groups if len(group) not in (1, *NUMBER_DIGITS))
            example = next(uneven, max(self.groups, key=len))
            raise hex_or_decimal(example, self._line_of(example))

    def decimal_numbers(self) -> list[int]:
        """Return the groups as numbers, taking those without 0x for decimal."""
        for group in self.groups:
            if not (len(group) <= 18 if "x" in group else could_be_decimal([group.lstrip("0") or "0"])):
                raise self.error(group, "is not a decimal number of up to 64 bits")
        return [int(group, 16 if "x" in group else 10) for group in self.groups]

    def _line_of(self, group: str) -> int:
        digits = group.removeprefix("0x")
        end = "(?![0-9a-fx])" if len(digits) <= _DIGITS_TO_FIND else ""
        spelled = re.compile("(?<![0-9a-f])" + "_*".join(digits[:_DIGITS_TO_FIND]) + end)
        places = (n for n, line in self.lines if n >= self.first_line and spelled.search(line.lower()))
        return next(places, self.first_line)


def read(text: BareHex, order: str | None) -> Dump:
    """Plain digits are in memory order; 0x numbers as wide as a machine's are little-endian."""
    if text.lines.radix == "decimal":
        return _read_decimal(text, order)
    digits = text.groups
    numbers = "".join(digits).count("x")
    if numbers:
        digits = [group[2:].zfill(2) if "x" in group else group for group in digits]
    widths = set(map(len, digits))
    if any(width % 2 for width in widths):
        raise text.error(next(group for group in digits if len(group) % 2), "has an odd number of hex digits")
    text.refuse_if_decimal(order)
    are_words = numbers == len(digits) and widths <= set(NUMBER_DIGITS) and widths != {2}
    order = order or text.order or ("words" if are_words else "memory")
    if order == "words" and max(widths) > max(NUMBER_DIGITS):
        digits = re.findall(".{1,8}", "".join(digits))
    return Dump(group_bytes(digits, order), 0, "bare hex", order, text.notes, text.first_line)


def _read_decimal(text: BareHex, order: str | None) -> Dump:
    """The numbers are bytes, 32-bit words or 64-bit words: the narrowest that holds them all."""
    numbers = text.decimal_numbers()
    width = next(width for width in (1, 4, 8) if max(numbers) < 1 << 8 * width)
    order = order or ("words" if width > 1 else "memory")
    data = group_bytes([f"{number:0{2 * width}x}" for number in numbers], order)
    return Dump(data, 0, f"decimal {8 * width}-bit numbers", order, text.notes, text.first_line)


def scan(lines: Lines) -> BareHex:
    """The groups of digits, without comments and titles."""
    if lines.ran(r"\bod\b.* -(?:[bcdfilos]\b|t ?[acdfou])"):
        raise DecodeError("this od output is not hex; dump again with -tx1", line=1)
    if _PRINTED_SERIES.fullmatch(lines.text):
        raise DecodeError("this looks like a printed pandas column; paste it without its index", line=1)
    one_of("the radix of bare numbers", lines.radix, (None, "hex", "decimal"))
    lines = lines.without_comments
    is_alone = "\n" not in lines.text.strip()
    groups: list[str] = []
    first_line = title_end = 0
    for start, batch in batches(lines.every):
        if groups and PLAIN_HEX.fullmatch(joined := " ".join(batch)):
            groups += _plain_groups(joined)
            continue
        for number, line in enumerate(batch, start + 1):
            found = _groups(line, number, may_be_title=not groups, may_be_remark=not is_alone)
            title_end = number if found is None else title_end
            first_line = first_line if groups else number
            groups += found or ()
    if not groups:
        raise DecodeError("the text holds no hex digits or dump", line=next(iter(lines), (1, ""))[0])
    notes = (f"took the text up to line {title_end} for a title",) if title_end else ()
    order = "words" if lines.ran(r"\bod\b.* -(?:x|t ?x(?!1|C))") else None
    order = "memory" if lines.ran(r"\bxxd\b.* -p") else order
    return BareHex(_with_binary_as_hex(groups), lines, first_line, notes, order)


def _plain_groups(text: str) -> list[str]:
    return _SPACED_BINARY.sub(lambda bits: bits[0].replace(" ", ""), text.lower()).replace(",", " ").split()


def _groups(line: str, number: int, *, may_be_title: bool, may_be_remark: bool) -> list[str] | None:
    """None for a title."""
    if PLAIN_HEX.fullmatch(line):
        return _plain_groups(line)
    if line.strip() == "*":
        raise unfinished_repeat(number)
    tokens = _tokens(line)
    matches = {token: _GROUP.fullmatch(token) for token in dict.fromkeys(tokens)}
    stray = next((token for token, match in matches.items() if not match), None)
    if may_be_remark and _LABEL.match(line) and 0 < len("".join(tokens)) < 8:
        # "Length: 16" is a remark about the data, not part of it.
        stray = line
    if may_be_title and _is_title(line, stray):
        return None
    if stray is not None:
        raise DecodeError(f"{quoted(stray)} is not hex; start a comment with #", line=number)
    plain = {token: _without_marks(match) for token, match in matches.items() if match}
    return [plain[token] for token in tokens]


def _without_marks(match: re.Match[str]) -> str:
    prefix, digits = (match[1] or "").lower(), match[2].lower()
    if not prefix and _BINARY.fullmatch(digits) and "_" in digits and len(digits.replace("_", "")) != 8:
        return _binary_as_hex(digits)
    return prefix.removeprefix("\\x") + digits.replace("_", "")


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


def _with_binary_as_hex(groups: list[str]) -> list[str]:
    """0b000000 is also a group of hex digits, and is one when it is as wide as a word or its neighbours."""
    doubtful = set(re.findall(r" (0b[01]+)(?!\S)", " " + " ".join(groups)))
    if not doubtful:
        return groups
    hex_widths = {len(group) for group in set(groups) if not group.startswith(("0b", "0x"))} | {8, 16}
    binary = {g: _binary_as_hex(g) for g in doubtful if len(g) not in hex_widths and len(g) - 2 <= _MOST_BITS}
    return list(map(binary.get, groups, groups)) if binary else groups


def _binary_as_hex(number: str) -> str:
    bits = number[2:].replace("_", "")
    return f"0x{int(bits, 2):0{(len(bits) + 7) // 8 * 2}x}"
