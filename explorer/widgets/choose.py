"""Picks the explorer for a file by its content."""

import os
from contextlib import suppress
from typing import Any

import ipywidgets
import pandas as pd

import explorer
from explorer import ascend, dwarf, interop, refmap, wasm
from explorer.binary import SNIFF_SIZE, describe_foreign, is_dsym
from explorer.core import files
from explorer.core.dumps import Dump
from explorer.core.dumps.strays import first_stray_line
from explorer.core.errors import ExplorerError

_TITLES = {
    "Ascend": "AscendExplorer",
    "DWARF": "DwarfExplorer",
    "Reference maps": "RefMapExplorer",
    "Wasm trace": "WasmTraceExplorer",
    "Foreign reads": "ForeignReadExplorer",
}
_BY_TYPE = {
    (ascend.Kernel, Dump, pd.DataFrame): "AscendExplorer",
    (dwarf.DebugInfo,): "DwarfExplorer",
    (refmap.Image, refmap.Walk, refmap.Crash): "RefMapExplorer",
    (wasm.Trace, wasm.Diff): "WasmTraceExplorer",
    (interop.Read, interop.Struct, interop.Array): "ForeignReadExplorer",
}
# Kernels and native images are ELF files too, so DWARF comes last.
_BY_CONTENT = {
    ascend.recognises: "AscendExplorer",
    refmap.recognises: "RefMapExplorer",
    wasm.recognises: "WasmTraceExplorer",
    dwarf.recognises: "DwarfExplorer",
    refmap.recognises_log: "RefMapExplorer",
}
_KNOWN = (
    "ELF, Mach-O, PE and Wasm files, archives, V8 traces, GraalVM crash logs, "
    "and Ascend reports, logs, words or dumps"
)


class _AllExplorers(ipywidgets.Tab):
    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """A saved notebook keeps the preview of each."""
        previews = "".join(child._repr_mimebundle_()[0]["text/html"] for child in self.children)
        return {
            **super()._repr_mimebundle_(**options),
            "text/plain": "<all explorers>",
            "text/html": previews,
        }


def explore(source: Any = None) -> ipywidgets.DOMWidget:
    """The explorer for a path, bytes, lines of text or what a `load` returned; with none, all on samples."""
    if source is None:
        return _AllExplorers([getattr(explorer, name)() for name in _TITLES.values()], titles=list(_TITLES))
    is_text = isinstance(source, str) and ("\n" in source or ascend.is_report(source))
    if is_text and not os.path.isfile(source):
        source = source.encode(errors="replace")
    first = source[0] if isinstance(source, list) and source else source
    for types, name in _BY_TYPE.items():
        if isinstance(first, types):
            return getattr(explorer, name)(source)
    if is_dsym(source):
        return explorer.DwarfExplorer(source)
    for recognises, name in _BY_CONTENT.items():
        if recognises(source):
            return getattr(explorer, name)(source)
    head = files.read_source(source, SNIFF_SIZE)
    files.refuse_utf16(head)
    if described := describe_foreign(head):
        raise _unknown(source, "".join(described))
    if not head.strip() and len(head) < SNIFF_SIZE:
        raise _unknown(source, "empty")
    if b"\0" in head:
        raise _unknown(source, "in no format that we know; raw bytes go to AscendExplorer or RefMapExplorer")
    try:
        words = explorer.AscendExplorer(source)
    except ExplorerError as error:
        raise _unknown(
            source, f"text with no trace lines near its start, and not words either ({error})"
        ) from None
    if words.frame.empty and not words.asks_for_a_reading:
        raise _unknown(source, "text with no trace lines near its start, and no words")
    if line := _stray_line(files.read_text(source)):
        raise _unknown(
            source, f"text with more than words in it, as on line {line}; AscendExplorer picks the words out"
        )
    return words


def _stray_line(text: str) -> int | None:
    """Return a line that shows the text to be more than a dump. A table or a literal has its own syntax."""
    line = first_stray_line(text)
    with suppress(ExplorerError):
        if line and (dump := ascend.read_code(text)[0]).format != "bare hex":
            return line if dump.addressed and dump.format != "table" else None
    return line


def _unknown(source: files.Source, what: str) -> ExplorerError:
    return ExplorerError(f"{files.source_name(source)} is {what}. explore opens {_KNOWN}.")
