"""A crash log, read without its image."""

import os
import re
from functools import cached_property
from itertools import pairwise

import pandas as pd

from explorer.core import files, limits
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError
from explorer.core.line_breaks import TERMINAL_WIDTHS, join_wrapped, unescape_breaks
from explorer.core.pastes import clean_text
from explorer.core.results import cached_result
from explorer.refmap import log_chunks, log_frames, logs

# Sixteen digits, or fewer with no padding: a padded number that is shorter has been cut.
_ADDRESS = r"(?:0x)?([0-9a-f]{16}|[1-9a-f][0-9a-f]{5,14})\b"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SEGFAULT = _pattern(r"SegfaultHandler caught [^\]\n]*+")
_FATAL_ERROR = _pattern(r"\bFatal error(?::| in |\s*$)[^\n]*+")
_SIGNAL = _pattern(r"siginfo: [^\n]*+")
_STACK = _pattern(rf"top\s++of\s++stack\s*+\(sp={_ADDRESS}\)|Raw Stacktrace:")
_HEAP_BASE = _pattern(rf"heap[ \t]++base[^\w\n]++{_ADDRESS}")
_HEAP_BASE_HINTS = (
    _pattern(rf"\s{_ADDRESS} is the heap base"),
    _pattern(r"IsolateTL = \(Word\) (?:\d++\s++\(?)?(?:0x)?([0-9a-f]{16})\b"),
)
_IMAGE_HEAP = _pattern(rf"ReadOnly(?: Primitives)?: {_ADDRESS} ")
_CODE = _pattern(r"AOT compiled code(?::| is mapped at) 0x([0-9a-f]{16}) - 0x([0-9a-f]{16})")
_VERSION = _pattern(r"\bVersion: ([^\n]*GraalVM[^\n]*)")
_INSTRUCTIONS = _pattern(r"Printing instructions \(ip=")
_REGISTERS = _pattern(r"General purpose register (?:set )?values:")
_BYTE_ROW = _pattern(r"0x([0-9a-f]{16}):((?: ++0x[0-9a-f]{2}\b)++)")
_REGISTER = _pattern(
    r"(?<!\S)(R[A-D]X|R[SD]I|R[BSI]P|[RX]\d\d?|EFL|SP|PC|LR|FP)[ \t]++(?:0x)?([0-9a-f]{16})\b"
    r"(?![ \t]++R?IP\b)[ \t]*+([^\n]*+)(?:\n[^\n]{0,80}?(is an object of type \S++))?"
)
_LINE_START = _pattern(
    r"(?:^|\s\s)(?:R?SP (?:0x)?[0-9a-f]{16}|\|?0x[0-9a-f]{16}[:|]|R\w\w? +(?:0x)?[0-9a-f]{16})"
)
# A quick test, which most lines of a program's own output fail.
_MAY_MATTER = re.compile(r"0x|[0-9a-f]{12}|fatal error|segfault|raw stacktrace|heap +base")
_PAGE = 4096
_LARGEST_BIAS = 1 << 28


class Crash:
    """One dump of a crash log. Whatever the log does not state is None, or an empty table.

    `text` is the dump's part of the log, which starts on the log's line `first_line`.
    """

    def __init__(self, text: str, first_line: int = 1) -> None:
        self.text, self.first_line = text, first_line

    def __repr__(self) -> str:
        return f"<Crash {self.cause or 'of unknown cause':.80}: {len(self.stack)} frames>"

    @cached_property
    def cause(self) -> str | None:
        """The log's words for what happened."""
        lines = (pattern.search(self.text) for pattern in (_SEGFAULT, _SIGNAL))
        segfault = "; ".join(found[0].strip() for found in lines if found)
        return segfault or ((found := _FATAL_ERROR.search(self.text)) and found[0].strip()) or None

    @cached_property
    def version(self) -> str | None:
        """The version of GraalVM that built the image."""
        return found[1].strip() if (found := _VERSION.search(self.text)) else None

    @cached_property
    def stack(self) -> list[log_frames.LoggedFrame]:
        """The failing thread's frames as records, from which `frames` is made."""
        return log_frames.failing_frames(self.text, self.first_line)

    @cached_result
    def frames(self) -> pd.DataFrame:
        """A table with a row for each call on the failing thread.

        Inlined calls share a `frame`, and the one with depth 0 is the innermost.
        """
        return log_frames.frame_table(self.stack)

    @cached_result
    def register_table(self) -> pd.DataFrame:
        """A table of the registers, each with its `name`, its `value` and the log's `note` on it."""
        first: dict[str, tuple[int, str]] = {}
        for found in _REGISTER.finditer(self.text):
            name = found[1].upper()
            # A line of a stack trace also names these, so they count only after other registers.
            if name not in ("SP", "RIP") or (first and not (name == "SP" and "RSP" in first)):
                note = "; ".join(filter(None, (found[3].strip(), found[4])))
                first.setdefault(name, (int(found[2], 16), note))
        return pd.DataFrame(
            {
                "name": pd.array(list(first), "str"),
                "value": pd.array([value for value, _ in first.values()], "uint64"),
                "note": pd.array([note for _, note in first.values()], "str"),
            }
        )

    @property
    def registers(self) -> dict[str, int]:
        """The value of each register, by its name in capitals."""
        table = Crash.register_table.original(self)
        return dict(zip(table["name"], table["value"].tolist(), strict=True))

    @cached_result
    def chunks(self) -> pd.DataFrame:
        """A table of the heap chunks that the log lists. A chunk's objects lie from `first` up to `top`."""
        return log_chunks.chunk_table(log_chunks.read_chunks(self.text, self.first_line))

    @cached_property
    def heap_base(self) -> int | None:
        """The address that compressed references count from. Old logs have it only in a register."""
        for pattern in (_HEAP_BASE, *_HEAP_BASE_HINTS):
            if (found := pattern.search(self.text)) and int(found[1], 16):
                return int(found[1], 16)
        # Native code may have put anything in the register.
        base = self.registers.get("R27" if "PC" in self.registers else "R14", 0)
        heap = _IMAGE_HEAP.search(self.text)
        is_near = not heap or 0 <= int(heap[1], 16) - base < _LARGEST_BIAS
        return base if base and base % _PAGE == 0 and is_near else None

    @cached_property
    def stack_pointer(self) -> int | None:
        """The stack pointer of the innermost frame."""
        found = _STACK.search(self.text)
        if found and found[1]:
            return int(found[1], 16)
        return self.stack[0].sp if self.stack else self.registers.get("RSP")

    @cached_property
    def code_range(self) -> range | None:
        """The addresses of the image's compiled code in the process."""
        found = _CODE.search(self.text)
        return range(int(found[1], 16), int(found[2], 16) + 1) if found else None

    @cached_property
    def reported_ip(self) -> int | None:
        """The address for which the collector found no reference map, if that was the fatal error."""
        return int(found[1], 16) if (found := log_frames.REPORTED_FRAME.search(self.text)) else None

    @cached_property
    def instructions(self) -> list[tuple[int, bytes]]:
        """The address and the bytes of each printed row of machine code."""
        heading = _INSTRUCTIONS.search(self.text)
        rows = _BYTE_ROW.findall(self.text, heading.end()) if heading else []
        return [(int(address, 16), bytes.fromhex(row.lower().replace("0x", ""))) for address, row in rows]

    @cached_property
    def memory(self) -> list[Dump]:
        """The stretches of memory that the dump prints."""
        return logs.stretches(self.text) if logs.has_rows(self.text) else []


Log = str | os.PathLike[str] | Crash


def is_log(text: str) -> bool:
    """Return whether the text holds some part of a GraalVM crash log."""
    return _has_evidence(clean_text(text, "the log", allow_nul=True))


def has_frames(text: str) -> bool:
    """Return whether the text holds a line of a GraalVM stack trace, as `lay_stack` needs."""
    return log_frames.has_frame(clean_text(text, "the log", allow_nul=True))


def _has_evidence(text: str) -> bool:
    marks = (_SEGFAULT, _STACK, _HEAP_BASE, _HEAP_BASE_HINTS[0], _CODE, _INSTRUCTIONS, _REGISTERS)
    return (
        any(mark.search(text) for mark in marks) or log_frames.has_frame(text) or log_chunks.has_chunk(text)
    )


def read_log(text: str | os.PathLike[str]) -> list[Crash]:
    """Return a `Crash` for each dump in the text, or the file, of a GraalVM segfault or fatal-error log.

    The log may be cut at either end, and may have time stamps and other output in it.
    """
    if isinstance(text, os.PathLike) or (isinstance(text, str) and files.names_a_file(text)):
        data = files.read_source(text, limits.PASTE.most + 1)
        limits.PASTE.check(len(data))
        text = files.read_text(data)
    crashes = dumps_in(text)
    if not _has_evidence(crashes[0].text):
        raise ExplorerError("the text is no GraalVM crash log: it has no frames, stack, chunks or heap base")
    return crashes


def crashes_of(log: Log) -> list[Crash]:
    """Return the dumps of a log that may have been read already."""
    return [log] if isinstance(log, Crash) else read_log(log)


def dumps_in(text: str) -> list[Crash]:
    """Split any text where a new dump begins. Text with no dump in it stays whole."""
    lines = _whole_lines(unescape_breaks(clean_text(text, "the log", allow_nul=True)))
    # A fatal error is printed again after its dump, so a heading counts only once something follows it.
    starts, heading, has_content, has_stack = [0], None, False, False
    for row, line in enumerate(lines):
        if not _MAY_MATTER.search(line.lower()):
            continue
        is_segfault, is_reported = _SEGFAULT.search(line), log_frames.REPORTED_FRAME.search(line)
        if is_segfault or is_reported or _FATAL_ERROR.search(line):
            follows_report = heading is not None and log_frames.REPORTED_FRAME.search(lines[heading])
            heading = heading if follows_report else row
            if not is_segfault:
                continue
        elif not (_has_evidence(line) or (heading is not None and _REGISTER.search(line))):
            continue
        is_stack = bool(_STACK.search(line))
        if has_content and (heading is not None or (is_stack and has_stack)):
            starts.append(row if heading is None else heading)
            has_stack = False
        heading, has_content, has_stack = None, True, has_stack or is_stack
    return [Crash("\n".join(lines[start:end]), start + 1) for start, end in pairwise([*starts, len(lines)])]


def _whole_lines(text: str) -> list[str]:
    """A terminal has wrapped the log if joining its longest lines to the next completes more frames."""
    lines = text.split("\n")
    width = max((len(line) for line in lines if "0000" in line), default=0)
    if width not in TERMINAL_WIDTHS:
        return lines
    joined = join_wrapped(lines, width, lambda _, following: _LINE_START.search(following)).split("\n")
    return joined if log_frames.count_named(joined) > log_frames.count_named(lines) else lines


def heap_base(log: object) -> int | None:
    """Return the heap base of the first dump in the text of a crash log, or None."""
    return dumps_in(log)[0].heap_base if isinstance(log, str) else None


def recognises_log(source: files.Source) -> bool:
    """Return whether a file is text with a GraalVM crash log in it, which may follow much other output."""
    if b"\0" in files.read_source(source, _PAGE):
        return False
    data = files.read_source(source, limits.PASTE.most + 1)
    return len(data) <= limits.PASTE.most and is_log(files.read_text(data))
