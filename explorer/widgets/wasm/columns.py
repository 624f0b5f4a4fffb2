"""The columns of the tables that list events and calls."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.wasm import Trace
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Piece,
    Record,
    api,
    hex_text,
    hue,
    linked,
    plain,
    shortened,
)
from explorer.widgets.wasm import cells

_KIND_HUES = {"load": 0, "store": 1, "global.get": 5, "global.set": 4, "call": 2, "return": 2}

ID = Column("id", is_label=True, is_number=True, title="The event's index in .events")
VALUE = Column("value", derive=api.wasm.values, is_number=True, right=True)


def name_column(trace: Trace, name: str = "function_name") -> Column:
    """Long names are folded, but those that would then read alike keep their ends instead."""
    brief = {full: cells.brief_name(full) for full in trace.function_names.values()}
    uses = Counter(brief.values())
    labels = {
        full: shortened(full, cells.LONGEST_NAME) if uses[text] > 1 else text for full, text in brief.items()
    }
    if all(full == label for full, label in labels.items()):
        return Column(name, least=12, keeps_end=True)
    return Column(name, lambda full: Piece(labels[full], title=full), least=12, keeps_end=True)


def event_columns(
    trace: Trace, to_writer: Callable[[Record], object], call: Call | None = None
) -> list[Column]:
    """A column that would be empty or the same throughout is left out. `call` gives the trace itself."""
    events = trace.events
    no_integer = events["int_value"].array.isna() & ~events["bits"].array.isna()
    has_only_bits = np.isnan(events["float_value"].to_numpy()[no_integer]).any()
    wanted = [
        (ID, True),
        (Column("kind", dress=_coloured), True),
        (Column("function", dress=_doubted), True),
        (name_column(trace), bool(trace.function_names)),
        (Column("instance"), len(trace.instances) > 1),
        (Column("memory"), trace.memories not in ([], [0])),
        (Column("address", hex_text), True),
        (Column("type"), True),
        (replace(VALUE, dress=partial(_value, to_writer), title="A load's value leads to its writer"), True),
        (Column("bits_high", hex_text), _holds_any(events["bits_high"])),
        (Column("bits", hex_text), has_only_bits),
        *([(_user_source(call), trace.runs_library_code)] if call is not None else []),
        (Column("source", dress=_with_path, derive=api.wasm.sources), trace.has_source_lines),
        (Column("variable"), True),
        *([(_block(trace, call), len(trace.allocations))] if call is not None else []),
        (Column("global_index"), _holds_any(events["global_index"])),
        (Column("opcode", dress=_opcode), len(events["opcode"].cat.categories)),
        (Column("position", hex_text), True),
        (Column("attribution"), (events["attribution"] != "trusted").any()),
        (Column("tier"), True),
        (Column("line"), True),
    ]
    return [column for column, is_wanted in wanted if is_wanted]


def _user_source(trace: Call) -> Column:
    return Column("user_source", derive=trace.user_sources, title="The innermost line outside library code")


def _block(trace: Trace, call: Call) -> Column:
    blocks = trace.allocations
    sizes, sources = blocks["byte_size"], blocks["allocated_source"].fillna("the host")

    def described(block: int) -> str:
        return f"{block}: {sizes[block]:,} B from {sources[block]}"

    return Column("block", described, derive=call.blocks, title="The heap block, by its id", right=False)


def _holds_any(column: pd.Series) -> bool:
    return not column.array.isna().all()


def _coloured(event: Record, kind: Content) -> Content:
    return Piece(plain(kind), hue(_KIND_HUES[event["kind"]]) if event["kind"] in _KIND_HUES else "warning")


def _doubted(event: Record, number: Content) -> Content:
    hint = cells.ATTRIBUTION_HINTS.get(event["attribution"])
    if event["function"] is None and event.get("origin") == "host":
        return Piece("·", "muted", title="The host wrote this outside any import")
    if event["function"] is None:
        return Piece("?", "warning", title=hint or "Its call is not in the trace")
    if event["attribution"] == "repaired":
        return [Piece("↳ ", "muted", title=f"Inlined in {event['printed_function']}. {hint}"), number]
    return [number, Piece(" ?", "warning", title=hint)] if hint else number


def _value(to_writer: Callable[[Record], object], event: Record, number: Content) -> Content:
    if event["bits_high"] is not None:
        number = Piece("→", "muted", title="A vector: see bits_high and bits")
    elif event["value"] is None:
        is_nan = event["bits"] is not None
        number = Piece("⚠", "warning", title="A NaN: see bits") if is_nan else cells.value_text(event)
    elif event["bits"] is None and event["int_value"] is None:
        number = [Piece("≈", title="The text has no bits for this value"), number]
    if event["kind"] != "load":
        return number
    return linked(number, partial(to_writer, event), "Go to the store that wrote this value")


def _with_path(event: Record, source: Content) -> Content:
    return Piece(plain(source), title=event["source_file"] or "")


def _opcode(event: Record, opcode: Content) -> Content:
    return cells.opcode_text(event)
