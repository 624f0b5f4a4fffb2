"""The Wasm stacks of V8, Firefox, wasmtime, wasmer and WasmEdge. All count from the file's start."""

import re

from explorer.dwarf.addresses.formats.frame import HEX, NUMBER, Formats, Frame, frame_of, reader

_OFFSET = rf"0x(?P<offset>{HEX})"
_INDEX = r"\[(?P<function_index>\d{1,9})\]"
# V8 writes `at f (where)` or `at where`, Firefox `f@where`, and Chrome's console `$f @ where`.
_CALLER = r"(?:\bat (?:async )?(?:(?P<called>.+) \()?|^\s*(?P<named>[^@]*?) ?@ ?|^\s*)"
_BROWSER = re.compile(
    rf"{_CALLER}(?P<module>[^\s()@]*?)"
    rf"(?::?wasm-function{_INDEX}(?::{_OFFSET}|:(?P<within>\d{{1,9}}))?|(?<=\.wasm):0x(?P<short>{HEX}))\)?$"
)
_CONSOLE = re.compile(rf"^\s*\$(?P<function>\S.*?)\s+@\s+(?P<module>\S+):{_OFFSET}$")
_MADE_UP_NAME = re.compile(r"func\d+|<(?:wasm function \d+|anonymous)>|wasm-function\[\d+\]")
_WASMER = rf"\bat (?P<function>.+) \((?P<module>[^\s()]+){_INDEX}:{_OFFSET}\)"
_WASMTIME = re.compile(rf"(?<!\S){NUMBER}:\s+{_OFFSET} - (?P<module>[^\s:!]+)!(?P<function>.+)")
_WASMEDGE = rf"In instruction: .*Bytecode offset: {_OFFSET}"
_SCRIPT = (
    r"(?:^\s*at (?:(?P<function>.+) \()?|^(?P<named>[^\s@]*)@)"
    r"(?:node:\S+|\S+\.(?:[cm]?js|ts|html)\b\S*|\[\w+\]\S*|<anonymous>):\d+:\d+\)?$"
)


def _own_name(name: str | None) -> str | None:
    """Return a function's name without the module's before it, or None if the engine made it up."""
    name = (name or "").rpartition(".wasm.")[2].removeprefix("$")
    return None if not name or _MADE_UP_NAME.fullmatch(name) else name


def _browser(lines: list[str], at: int) -> Frame | None:
    if match := _CONSOLE.search(lines[at]):
        return frame_of(match, function=_own_name(match["function"]), counts_from="wasm file")
    if not (match := _BROWSER.search(lines[at])):
        return None
    frame = frame_of(match, function=_own_name(match["called"] or match["named"]), counts_from="wasm file")
    if match["within"]:
        return frame._replace(offset=int(match["within"]), counts_from="wasm function")
    return frame._replace(offset=int(match["short"], 16)) if match["short"] else frame


def _wasmtime(lines: list[str], at: int) -> Frame | None:
    match = _WASMTIME.search(lines[at])
    return frame_of(match, function=_own_name(match["function"]), counts_from="wasm file") if match else None


_script = reader(_SCRIPT, note="JavaScript, which this file does not describe")

FORMATS: Formats = [
    *((mark, _browser) for mark in ("wasm-function", ".wasm:0x", "$")),
    ("]:0x", reader(_WASMER, counts_from="wasm file")),
    ("!", _wasmtime),
    ("Bytecode offset", reader(_WASMEDGE, counts_from="wasm file")),
    *((mark, _script) for mark in ("at ", "@")),
]
