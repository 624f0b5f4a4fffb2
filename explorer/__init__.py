"""Explore Ascend code, DWARF, GraalVM reference maps and V8 Wasm traces in a notebook."""

from importlib import import_module
from typing import Any

from explorer.core.ambiguity import AmbiguousError
from explorer.core.errors import DecodeError, ExplorerError, LimitError

# Loaded on first use, so that a script that classifies a word never pays for the widgets.
_PACKAGES = ("ascend", "binary", "dwarf", "interop", "refmap", "samples", "wasm")
_HOMES = {
    "AscendExplorer": "widgets.ascend",
    "DwarfExplorer": "widgets.dwarf",
    "ForeignReadExplorer": "widgets.interop",
    "RefMapExplorer": "widgets.refmap",
    "WasmTraceExplorer": "widgets.wasm",
    "explore": "widgets.start",
    "ForeignReadError": "interop.errors",
    "Dump": "core.dumps",
    "parse_dump": "core.dumps",
}

__all__ = ["AmbiguousError", "DecodeError", "ExplorerError", "LimitError"]
__all__ += [*_PACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"explorer.{name}")
    if name in _HOMES:
        return getattr(import_module(f"explorer.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'explorer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
