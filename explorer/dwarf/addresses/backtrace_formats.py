"""Finds the code addresses in backtraces and logs, whichever tool printed them."""

import re
from typing import NamedTuple

from explorer.core.pastes import clean_text


class Mention(NamedTuple):
    """An address as the text gives it."""

    line: int
    text: str
    number: int
    counts_from: str = "runtime"
    """One of runtime, file (the load bias is already gone), position (in a Wasm file) and symbol."""
    symbol: str | None = None
    """What `number` counts from, or else the function that the text says it lies in."""
    symbol_size: int | None = None
    module: str | None = None
    is_return: bool = False
    is_certain: bool = True
    """False for a number in running text, which may be anything."""


_HEX = r"[0-9a-fA-F]{1,16}\b"
_RUNTIME = rf"0[xX](?P<runtime>{_HEX})"
_NAME = r"[\w.$@]{1,500}"
_FUNCTION = r"[\w.$@:~]{1,500}"
_FILE = r"[^\s()\[\]+`]{1,500}(?:\+[^\s()\[\]+`0]{0,99}){0,3}"
_FRAME = r"#(?P<frame>\d{1,9})\s+"
_IN_FILE = rf"(?P<module>{_FILE}) ?\+ ?0x(?P<file>{_HEX})"
_IN_SYMBOL = rf"(?<![\w.$@])(?P<symbol>{_NAME})\+0x(?P<offset>{_HEX})"
_NAMED = rf"(?P<name>{_FUNCTION})"
_MODULE = rf"(?P<module>{_FILE})"

_V8_WASM = rf"wasm-function\[\d+\]:0x(?P<position>{_HEX})"
_SEGFAULT = rf"\bip[ :](?P<runtime>{_HEX}) sp[ :](?:.{{0,99}} in {_MODULE}\[)?"
_ANDROID = rf"{_FRAME}pc (?P<file>{_HEX})\s+(?P<module>\S+)"
# systemd-coredump puts spaces around the plus, and the sanitizers do not.
_FRAME_IN_FILE = rf"{_FRAME}0x{_HEX} .{{0,999}}\({_IN_FILE}\)"
_LLDB = rf"frame #(?P<frame>\d{{1,9}}): {_RUNTIME}(?: {_MODULE}`{_NAMED}?)?"
_SANITIZER = rf"{_FRAME}{_RUNTIME}(?: in {_NAMED})?"
# Unlike the sanitizers, gdb pads addresses to the width of a pointer and prints arguments.
_GDB = rf"(?=#\d+\s+0x(?:\w{{16}}\b|\w{{8}}\b(?:.* \(|\s*$))){_SANITIZER}(?:.* from (?P<module>\S+)\s*$)?"
_VALGRIND = rf"==\s+(?:at|by) {_RUNTIME}: {_NAMED}?(?:.*\(in (?P<module>[^)]+)\))?"
_RUST = rf"^\s*\d+:\s+{_RUNTIME} - (?P<name>.+?)(?:::h[0-9a-f]{{16}})?\s*$"
_GLIBC_IN_FILE = rf"(?<!\S){_MODULE}\(\+0x(?P<file>{_HEX})\) ?\[0x"
_GLIBC_IN_SYMBOL = rf"(?<!\S){_MODULE}\({_IN_SYMBOL}\) ?\[0x"
_GLIBC = rf"(?<!\S){_MODULE}(?:\(\) ?)?\[{_RUNTIME}\]\s*$"
_HOTSPOT = rf"\[{_IN_FILE}\]"
_LINUX = rf"{_IN_SYMBOL}/0x(?P<size>{_HEX})(?: \[(?P<module>[\w-]+))?"
_PERF = rf"^\s*{_HEX} {_IN_SYMBOL} \((?P<module>[^)\[]+)?"

# Whether a format's addresses are return addresses. Some tools step back into the call themselves.
_NEVER, _AFTER_FRAME_0, _ALWAYS, _UNLESS_PC = range(4)

# The first that matches a line reads it. A pattern is tried only on lines that hold its mark.
_FORMATS = [
    (mark, re.compile(pattern), returns)
    for mark, pattern, returns in (
        ("wasm-function", _V8_WASM, _NEVER),
        (" ip", _SEGFAULT, _NEVER),
        (" pc ", _ANDROID, _NEVER),
        (" + 0x", _FRAME_IN_FILE, _AFTER_FRAME_0),
        ("frame #", _LLDB, _AFTER_FRAME_0),
        ("+0x", _FRAME_IN_FILE, _NEVER),
        ("#", _GDB, _AFTER_FRAME_0),
        ("#", _SANITIZER, _NEVER),
        ("==", _VALGRIND, _NEVER),
        (" - ", _RUST, _ALWAYS),
        ("[0x", _GLIBC_IN_FILE, _ALWAYS),
        ("[0x", _GLIBC_IN_SYMBOL, _ALWAYS),
        ("[0x", _GLIBC, _ALWAYS),
        ("+0x", _HOTSPOT, _NEVER),
        ("/0x", _LINUX, _UNLESS_PC),
        ("+0x", _PERF, _NEVER),
    )
]
_BASES = {"runtime": "runtime", "file": "file", "position": "position", "offset": "symbol"}
_PROGRAM_COUNTER = re.compile(r"\b(?:[RE]?IP|NIP|pc|epc|PC is at)\b|\(P\)\s*$")
_LOOSE = re.compile(rf"{_IN_SYMBOL}|\b0[xX](?P<runtime>{_HEX})|\b(?P<bare>[0-9a-fA-F]{{8,16}})\b")
_LISTED = re.compile(
    rf"(?:0[xX])?({_HEX})|(?P<symbol>[A-Za-z_.$][\w.$@]*(?:::[\w~]+)*)(?:\+(?P<offset>0[xX]{_HEX}|\d{{1,19}}))?"
)
_SEPARATORS = re.compile(r"[\s,;\[\]'\"]+")
# Frames of C++ templates run long, but what we look for stands near the two ends.
_LONGEST_LINE = 2000


def find_mentions(text: str) -> list[Mention]:
    text = clean_text(text, "the backtrace", allow_nul=True)
    mentions: list[Mention] = []
    before, innermost = "", None
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        frame = _framed(number, line, "<signal handler called>" in before)
        if frame is None:
            if found := _listed(number, line) or _loose(number, line):
                mentions += found
                innermost = None
        elif innermost and _is_inline_caller(frame, innermost, before):
            mentions[-1] = mentions[-1]._replace(symbol=frame.symbol)
        else:
            mentions.append(innermost := frame)
        before = line
    return mentions


def _is_inline_caller(frame: Mention, innermost: Mention, line_before: str) -> bool:
    """Some tools print an address again for each inline frame. Recursion repeats the function as well."""
    is_repeat = frame.number == innermost.number and frame.counts_from == innermost.counts_from != "symbol"
    # For the caller of an inline frame, lldb may print the start of the inlined code instead.
    return "[inlined]" in line_before or (is_repeat and frame.symbol != innermost.symbol)


def _listed(number: int, line: str) -> list[Mention]:
    """A line of nothing but addresses. As for addr2line, bare digits are hex."""
    words = list(filter(None, _SEPARATORS.split(line)))
    mentions = []
    for word in words:
        if not (match := _LISTED.fullmatch(word)):
            return []
        if match[1]:
            mentions.append(Mention(number, word, int(match[1], 16)))
        elif match["offset"] or len(words) == 1:
            offset = match["offset"] or "0"
            amount = int(offset, 10 if offset.isdigit() else 16)
            symbol = match["symbol"] or word
            mentions.append(Mention(number, word, amount, "symbol", symbol, is_certain=bool(match["offset"])))
        else:
            return []
    # Beside numbers with 0x, a short one without is a row's number.
    if any(word.lower().startswith("0x") for word in words):
        return [mention for mention in mentions if not (mention.text.isdigit() and len(mention.text) < 8)]
    return mentions


def _framed(number: int, line: str, after_signal: bool) -> Mention | None:
    half = _LONGEST_LINE // 2
    short = line if len(line) <= _LONGEST_LINE else f"{line[:half]} {line[-half:]}"
    for mark, pattern, returns in _FORMATS:
        if mark in short and (match := pattern.search(short)):
            fields = match.groupdict()
            group = next(name for name in _BASES if fields.get(name))
            is_return = (
                returns == _ALWAYS
                or (returns == _AFTER_FRAME_0 and int(fields["frame"]) > 0)
                or (returns == _UNLESS_PC and not _PROGRAM_COUNTER.search(short))
            )
            size = int(fields["size"], 16) if fields.get("size") else None
            symbol = fields.get("symbol") or fields.get("name")
            place = int(fields[group], 16), _BASES[group], symbol, size, fields.get("module")
            return Mention(number, short.strip(), *place, is_return and not after_signal)
    return None


def _loose(number: int, line: str) -> list[Mention]:
    shown = line[:_LONGEST_LINE].strip()
    return [
        Mention(number, shown, int(match["offset"], 16), "symbol", match["symbol"], is_certain=False)
        if match["symbol"]
        else Mention(number, shown, int(match["runtime"] or match["bare"], 16), is_certain=False)
        for match in _LOOSE.finditer(line)
    ]
