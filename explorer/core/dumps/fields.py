"""What follows the address on one line: groups of digits, then a text column or an instruction."""

import re
from typing import NamedTuple

from explorer.core.dumps.dump import NUMBER_DIGITS, group_bytes

_AS_TEXT = bytes(code if 0x20 <= code < 0x7F else ord(".") for code in range(256))
_SINGLY_SPACED = re.compile(r"\s*+((?:[0-9a-fA-F]{2})++)(?!\S)((?: (?:[0-9a-fA-F]{2})++(?!\S))*+)")
_NEXT_GROUP = re.compile(r"\s*((?:[0-9a-fA-F]{2})++)(?!\S)")
_BETWEEN_BARS = re.compile(r"((?:\s+[0-9a-fA-F]{2})++)\s+\|(.+)")
_NUMBERS = re.compile(r"\s*+\{?((?:\s*+0[xXbB][0-9a-fA-F]++,?)++)\s*+\}?\s*+(?:Cannot access memory.*|#.*)?")
_WIDEST_ROW = 256
_TELLING_TEXT = 4


class Fields(NamedTuple):
    groups: list[str]
    tail: str
    confirmed: tuple[str, ...] = ()
    """The readings under which the tail is these bytes as text: "memory", "words" or "bits"."""


def numbers(body: str) -> list[str] | None:
    """The hex digits of a debugger's 0x or 0b values, if they are padded to one width."""
    match = _NUMBERS.fullmatch(body)
    if not match:
        return None
    values = match[1].lower().replace(",", " ").split()
    if all(re.fullmatch("0b(?:[01]{8}){1,8}", value) for value in values):
        values = [f"0x{int(value, 2):0{len(value) // 4}x}" for value in values]
    groups = [value[2:] for value in values if re.fullmatch("0x[0-9a-f]+", value)]
    padded = len(groups) == len(values) and len(set(map(len, groups))) == 1
    return groups if padded and len(groups[0]) in NUMBER_DIGITS else None


def instruction(body: str) -> Fields | None:
    """A listing's line. Its width or the gap before it tells a mnemonic such as `fadd` from the bytes."""
    match = _SINGLY_SPACED.match(body)
    if not match or len(match[1]) not in NUMBER_DIGITS:
        return None
    groups = match[0].split()
    count = next((index for index, group in enumerate(groups) if len(group) != len(groups[0])), len(groups))
    return Fields(groups[:count], " ".join([*groups[count:], body[match.end() :]]).strip())


def with_text(body: str, *, expect_text: bool = True) -> Fields | None:
    """A hex dump's line. Text can look like more hex, so the split is checked against the bytes."""
    if bars := _BETWEEN_BARS.fullmatch(body):
        return Fields(bars[1].split(), bars[2].rstrip().removesuffix("|"), ("memory",))
    match = _SINGLY_SPACED.match(body)
    if not match:
        return None
    usual = checked(match[0].split(), body[match.end() :])
    if usual.confirmed or not (usual.tail or expect_text):
        return _by_alignment(usual, body)
    groups: list[str] = []
    position = 0
    while len(groups) < _WIDEST_ROW and (match := _NEXT_GROUP.match(body, position)):
        groups.append(match[1])
        position = match.end()
        other = checked(groups, body[position:])
        if other.confirmed and (len(other.tail) > 2 or len(groups) > len(usual.groups)):
            return _by_alignment(other, body)
    # With its text column cut away, hexdump -C still has a wider gap after eight bytes.
    halves = len(usual.groups) == 8 and set(map(len, groups)) == {2} and not body[position:].strip()
    if halves:
        return Fields(groups, "")
    return checked(usual.groups, usual.tail, whole=False) if len(usual.tail) >= _TELLING_TEXT else usual


def _by_alignment(found: Fields, body: str) -> Fields:
    """Where the text fits both orders, a partial group tells: `xxd -e` pads it on the left."""
    first, last = found.groups[0], found.groups[-1]
    if len(found.confirmed) < 2 or "  " not in body or (len(last) == len(first) and len(found.groups) > 1):
        return found
    before = len(" ".join(["", *found.groups[:-1]]))
    if body.startswith("   ", before):
        return found._replace(confirmed=("words",))
    return found._replace(confirmed=("memory",)) if len(last) < len(first) else found


def bits(groups: list[str]) -> bytes:
    return bytes(int(group, 2) for group in groups)


def checked(groups: list[str], tail: str, *, whole: bool = True) -> Fields:
    """Compares the text column with the bytes. Unless it must be `whole`, its end may have been cut away."""
    text = tail.strip().encode("ascii", "replace").lower()
    squeezed = text.replace(b" ", b"")
    readings = {order: group_bytes(groups, order) for order in ("memory", "words")}
    if len(text) <= len(groups) and all(re.fullmatch("[01]{8}", group) for group in groups):
        readings["bits"] = bits(groups)
    shown = {name: data.translate(_AS_TEXT).strip().lower() for name, data in readings.items()}
    confirmed = [name for name in shown if (shown[name] if whole else shown[name][: len(text)]) == text]
    # Mail and web pages squeeze runs of spaces.
    confirmed = confirmed or [name for name in shown if shown[name].replace(b" ", b"") == squeezed]
    return Fields(groups, tail.strip(), tuple(confirmed))
