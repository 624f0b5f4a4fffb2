"""The tabs for counts by function and for the call tree."""

from functools import partial

import numpy as np
import pandas as pd

from explorer.wasm import Trace
from explorer.widgets.parts import Column, Content, Piece, Record, Table, Text, Tree
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.page import Page

_COUNTS = ("calls", "loads", "stores", "bytes", "globals")


class FunctionsPage(Page):
    tab = "Functions"
    table: Table

    def build(self) -> None:
        columns = [
            Column("function"),
            Column("name", render=self._name, right=False),
            *(Column(name, "{:,}".format) for name in _COUNTS),
            Column(
                "doubtful", "{:,}".format, title="Accesses that inlining may have put in the wrong function"
            ),
        ]
        self.table = Table(
            "Functions",
            columns,
            mark=lambda row: "warning" if row["doubtful"] else "",
            example="stores > 100",
            code="trace.functions",
        )
        self.parts = [
            Text("These count traced accesses, not time. A name leads to its events.", "muted"),
            self.table,
        ]

    def fill(self, trace: Trace) -> None:
        self.table.show(trace.functions)

    def _name(self, row: Record) -> Content:
        if row["function"] is None:
            return Piece("unknown", action=partial(self.host.filter, 'attribution == "unknown"'))
        events = partial(self.host.filter, f"function == {row['function']}")
        doubt = Piece(" ?", "warning", title=cells.ATTRIBUTION_HINTS["doubtful"]) if row["doubtful"] else ""
        name = row["name"] or f"function {row['function']}"
        return [Piece(cells.brief_name(name), action=events, title=name), doubt]


class _CallTree:
    def __init__(self, calls: pd.DataFrame) -> None:
        self._calls = calls
        parents = calls["parent"].to_numpy(np.int64, na_value=-1)
        order = np.argsort(parents, kind="stable")
        self._parents, self._ids = parents[order], calls.index.to_numpy()[order]

    def roots(self) -> np.ndarray:
        return self.children(-1)

    def children(self, node: int) -> np.ndarray:
        return self._ids[slice(*self._parents.searchsorted([node, node + 1]))]

    def parent(self, node: int) -> int | None:
        parent = self.describe(np.array([node]))["parent"].iloc[0]
        return None if parent is pd.NA else int(parent)

    def has_children(self, nodes: np.ndarray) -> np.ndarray:
        return self._parents.searchsorted(nodes + 1) > self._parents.searchsorted(nodes)

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        return self._calls.iloc[self._calls.index.searchsorted(nodes)]


class CallsPage(Page):
    tab = "Calls"

    def build(self) -> None:
        columns = [
            Column("function", lambda function: cells.function_label(self.host.trace, function), right=False),
            Column("id", render=lambda call: self.link(call.id, str(call.id)), right=True),
            Column("events", render=self._events, right=True, title="The events from the call to its end"),
            Column("result", render=_result, right=True),
            Column("ending", title="Unwound: ended with no return, by a tail call, an exception or a trap"),
            Column("depth"),
            Column("tier"),
        ]
        empty = "This trace has no call lines. Record with --trace-wasm, or calls=True."
        self.tree = Tree("Calls", columns, empty=empty, height=18)
        self.parts = [self.tree]

    def fill(self, trace: Trace) -> None:
        self.tree.show(_CallTree(trace.calls))
        if len(self.tree.nodes) == 1:
            self.tree.expand(0)

    def _events(self, call: Record) -> Content:
        if call["last"] is None:
            return ""
        last_line = self.host.trace.events["line"].iloc[call["last"]]
        inside = partial(self.host.filter, f"{call['line']} <= line <= {last_line}")
        return Piece(f"{call['events']:,}", action=inside, title="Show only these events")


def _result(call: Record) -> Content:
    return cells.value_text(Record(call, bits=None, kind="return"))
