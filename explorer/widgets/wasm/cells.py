"""How an event reads in a sentence, and a long name anywhere."""

import math
import re
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from explorer.wasm import Trace, nans
from explorer.widgets.parts import Content, Piece, Record, hex_text, records_of, shortened

ATTRIBUTION_HINTS = {
    "doubtful": "TurboFan may have inlined this from another function; give the module to find out",
    "repaired": "Inlined: V8 printed the outer function, and the module shows the true one",
    "unknown": "No single instruction of the module fits this line",
}
LONGEST_NAME = 60
_DEEPEST_FOLDED = 32


@lru_cache(1024)
def brief_name(name: str) -> str:
    """Return a long C++ or Rust name without its return type, template arguments and parameters."""
    if len(name) <= LONGEST_NAME:
        return name
    for _ in range(_DEEPEST_FOLDED):
        name, folded = re.subn(r"(?<=\w)<[^<>]*>", "\0", name)
        if not folded:
            break
    name = re.sub(r"\([^()]+\)( const)?$", "(…)", name)
    name = re.sub(r"^([\w:*&\0]+ )+(?=[\w:]+\0)", "", name)
    return shortened(name.replace("\0", "<…>"), LONGEST_NAME)


def event_record(trace: Trace, event: int) -> Record:
    return records_of(trace.events.iloc[event : event + 1])[0]


def function_label(trace: Trace, function: int) -> str:
    return f"{function} {brief_name(trace.function_names.get(function, ''))}".strip()


def function_text(trace: Trace, event: Record) -> Content:
    attribution = event["attribution"]
    if event["function"] is None and event.get("origin") == "host":
        return "the host"
    if event["function"] is None:
        return Piece("?", "warning", title=ATTRIBUTION_HINTS.get(attribution, "Its call is not in the trace"))
    label = function_label(trace, event["function"])
    if attribution in ("trusted", "contradicted"):
        return label
    if attribution == "doubtful":
        return [label, Piece(" ?", "warning", title=ATTRIBUTION_HINTS[attribution])]
    return [
        label,
        Piece(f" (inlined in {event['printed_function']})", "muted", title=ATTRIBUTION_HINTS[attribution]),
    ]


def place_text(event: Record) -> str:
    if event["global_index"] is not None:
        return f"global {event['global_index']}"
    if event["address"] is None:
        return ""
    return (f"{event['memory']}:" if event["memory"] else "") + hex_text(event["address"])


def bits_text(event: Record) -> str:
    bits = (event["bits_high"] or 0) << 64 | event["bits"]
    return f"0x{bits:0{2 * (event['width'] or 0)}x}"


def nan_text(row: Record) -> str:
    """Return "nan" or "-nan" if the value of an event or a call is a NaN that has no bits in the text."""
    return _nan_text(np.float64(row["float_value"]).tobytes())


@lru_cache(16)
def _nan_text(bits: bytes) -> str:
    nan = nans(pd.DataFrame({"float_value": np.frombuffer(bits)})).iloc[0]
    return "" if pd.isna(nan) else str(nan)


def value_text(event: Record) -> Content:
    number = event["float_value"]
    if event["int_value"] is not None:
        return str(event["int_value"])
    if event["bits"] is not None:
        if event["bits_high"] is not None:
            return bits_text(event)
        return str(np.float32(number) if event["type"] == "f32" else number)
    if math.isnan(number) and (nan := nan_text(event)):
        return nan
    if not math.isnan(number):
        return Piece(f"≈{number}", title="The text has no bits for this value")
    return "" if event["kind"] in ("call", "return") else Piece("?", "muted", title="The text has no bits")


def source_text(event: Record) -> str:
    if event.get("source_line") is None:
        return ""
    return f"{PurePosixPath(event['source_file'] or '?').name}:{event['source_line']}"


def summary(trace: Trace, event: Record) -> Content:
    """An event in a line."""
    where = f", {source}" if (source := source_text(event)) else ""
    verb = event["opcode"] if event.get("origin") in ("instruction", "host") else event["kind"]
    words = " ".join(filter(None, [verb, place_text(event), event["type"]]))
    value = value_text(event)
    return [words, value and [" ", value], " in ", function_text(trace, event), where]


def lines(contents: list[Content]) -> Content:
    return [["\n" * bool(row), line] for row, line in enumerate(contents)]


def opcode_text(event: Record) -> Content:
    if event["opcode"] and event["attribution"] == "doubtful":
        return Piece(f"{event['opcode']} ?", "muted", title=ATTRIBUTION_HINTS["doubtful"])
    return event["opcode"] or ""
