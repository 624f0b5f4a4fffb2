"""The explorer for V8's Wasm traces."""

from explorer.widgets.wasm.explorer import WasmTraceExplorer

__all__ = ["WasmTraceExplorer"]
