"""Picks the explorer for a file or a paste by its content."""

import difflib
import os
import re
from contextlib import suppress
from typing import Any

import pandas as pd

import explorer
from explorer import ascend, dwarf, interop, refmap, wasm
from explorer.binary import SNIFF_SIZE, describe_foreign, is_dsym
from explorer.core import files, limits
from explorer.core.dumps import Dump
from explorer.core.dumps.strays import first_stray_line
from explorer.core.errors import ExplorerError

BACKTRACE = "backtrace"
"""Stands for the explorer of a backtrace, which has no binary yet."""

_BY_TYPE = {
    (ascend.Kernel, Dump, pd.DataFrame): "AscendExplorer",
    (dwarf.DebugInfo,): "DwarfExplorer",
    (refmap.Image, refmap.Walk, refmap.Crash): "RefMapExplorer",
    (wasm.Trace, wasm.Diff): "WasmTraceExplorer",
    (interop.Read, interop.Struct, interop.Array): "ForeignReadExplorer",
}
# Kernels and native images are ELF files too, so DWARF comes after them.
_BY_CONTENT = {
    ascend.recognises: "AscendExplorer",
    refmap.recognises: "RefMapExplorer",
    wasm.recognises: "WasmTraceExplorer",
    dwarf.recognises: "DwarfExplorer",
    refmap.recognises_log: "RefMapExplorer",
}
_KNOWN = (
    "We open compiled programs, libraries and objects (ELF, Mach-O, PE and Wasm), backtraces, V8 traces, "
    "GraalVM crash logs, and Ascend reports, logs, words or dumps"
)
_SOURCE_CODE = re.compile(r".*\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|rs|go|zig|swift|s|cu|java)", re.IGNORECASE)
_ONE_ARRAY = re.compile(r"[^;(){}]*+\{[^;(){}]*+\};?\s*+(?:unsigned int \w+_len = \d+;\s*)?")
_FRAME_FIELDS = ["frame", "address", "function", "line", "module"]
_ONE_WORD = re.compile(r"0[xb]\w+|[0-9a-f]{8,}", re.IGNORECASE)


class UnknownInputError(ExplorerError):
    """No explorer opens this file or text."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only hide the message."""
        return [str(self)]


def is_pasted(source: Any) -> bool:
    """Tell text from a path. One word that is no number is taken for a path, perhaps a mistyped one."""
    if not isinstance(source, str) or os.path.exists(os.path.expanduser(source)):
        return False
    has_words = len(source.split()) > 1 or _ONE_WORD.fullmatch(source.strip()) is not None
    return "\n" in source or ascend.is_report(source) or (has_words and not files.names_a_file(source))


def explorer_for_text(text: str) -> str:
    """Return the name of the explorer for pasted text, or `BACKTRACE`."""
    limits.PASTE.check(len(text))
    return _by_content(text.encode(errors="replace"), "The text")


def explorer_for(source: Any) -> str:
    """Return the name of the explorer for a path, bytes or a loaded object, or `BACKTRACE`."""
    first = source[0] if isinstance(source, list) and source else source
    for types, name in _BY_TYPE.items():
        if isinstance(first, types):
            return name
    if is_dsym(source):
        return "DwarfExplorer"
    try:
        files.read_source(source, 0)
    except ExplorerError as error:
        raise UnknownInputError(f"{error}{_nearest_file(source)}") from None
    return _by_content(source, files.source_name(source))


def _nearest_file(source: Any) -> str:
    with suppress(OSError, ValueError, TypeError):
        folder, name = os.path.split(os.path.expanduser(source))
        for near in difflib.get_close_matches(name, os.listdir(folder or "."), n=1):
            return f"; did you mean {os.path.join(folder, near)}?" * (near != name)
    return ""


def _by_content(source: files.Source, name: str) -> str:
    for recognises, found in _BY_CONTENT.items():
        if recognises(source):
            return found
    head = files.read_source(source, SNIFF_SIZE)
    files.refuse_utf16(head)
    if described := describe_foreign(head):
        raise _unknown(name, "".join(described))
    if not head.strip() and len(head) < SNIFF_SIZE:
        raise _unknown(name, "empty")
    if b"\0" in head:
        raise _unknown(name, "in no format that we know; raw bytes go to AscendExplorer or RefMapExplorer")
    return _by_text(source, name)


def _by_text(source: files.Source, name: str) -> str:
    data = files.read_source(source, limits.PASTE.most + 1)
    limits.PASTE.check(len(data), f"{name} is text, and no trace or log that we know")
    text = files.read_text(data)
    if _SOURCE_CODE.fullmatch(name) and not _ONE_ARRAY.fullmatch(text):
        raise _unknown(name, "source code; compile it with -g, and open what the compiler made")
    # A number alone is taken for a word, and a name alone could be anything.
    if (dwarf.read_frames(text)[_FRAME_FIELDS].notna().sum(axis=1) > 1).any():
        return BACKTRACE
    try:
        words = explorer.AscendExplorer(data)
    except ExplorerError as error:
        what = f"text with no trace lines near its start, and not words either ({error.message})"
        raise _unknown(name, what) from None
    if words.frame.empty and not words.asks_for_a_reading:
        raise _unknown(name, "text with no trace lines near its start, and no words")
    if line := _stray_line(text):
        what = f"text with more than words in it, as on line {line}; AscendExplorer picks the words out"
        raise _unknown(name, what)
    return "AscendExplorer"


def _stray_line(text: str) -> int | None:
    """Return a line that shows the text to be more than a dump. A table or a literal has its own syntax."""
    line = first_stray_line(text)
    with suppress(ExplorerError):
        if line and (dump := ascend.read_code(text)[0]).format != "bare hex":
            return line if dump.addressed and dump.format != "table" else None
    return line


def _unknown(name: str, what: str) -> ExplorerError:
    return UnknownInputError(f"{name} is {what}. {_KNOWN}.")
