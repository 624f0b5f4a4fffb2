"""The tabs for counts by function and for the call tree."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.widgets.parts import Column, Content, Piece, Record, Table, Text, TreeTable, linked, run
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.cells import nan_text
from explorer.widgets.wasm.columns import ID, VALUE, name_column
from explorer.widgets.wasm.page import Page, same_event

_COUNTS = ("calls", "loads", "stores", "bytes", "globals")


class FunctionsPage(Page):
    tab = "Functions"
    table: Table

    def build(self) -> None:
        self.table = Table(
            "Functions",
            key=["function"],
            mark=lambda row: "warning" if row["doubtful"] else "",
            example="stores > 100",
        )
        hint = Text("These count traced accesses, not time. A function leads to its events.", "muted")
        self.parts = [hint, self.table]
        self.derive(self._list_functions, self.table)

    def _list_functions(self) -> None:
        doubts = "Accesses that inlining may have put in the wrong function"
        columns = [
            Column("function", dress=self._number),
            replace(name_column(self.host.trace, "name"), dress=self._to_events),
            *(Column(name, "{:,}".format) for name in _COUNTS),
            Column("doubtful", "{:,}".format, title=doubts),
        ]
        self.table.show(self.host.subject.trace.functions, columns)

    def _number(self, row: Record, number: Content) -> Content:
        if row["function"] is None:
            unknown = partial(self.host.show_events, 'attribution == "unknown"')
            return Piece("?", "warning", unknown, cells.ATTRIBUTION_HINTS["unknown"])
        doubt = Piece(" ?", "warning", title=cells.ATTRIBUTION_HINTS["doubtful"]) if row["doubtful"] else ""
        return [self._to_events(row, number), doubt]

    def _to_events(self, row: Record, text: Content) -> Content:
        return linked(text, partial(self.host.show_events, f"function == {row['function']}"))


class _CallTree:
    def __init__(self, calls: pd.DataFrame) -> None:
        self._calls = calls
        parents = calls["parent"].to_numpy(np.int64, na_value=-1)
        order = np.argsort(parents, kind="stable")
        self._parents, self._ids = parents[order], calls.index.to_numpy()[order]

    def __len__(self) -> int:
        return len(self._calls)

    def __contains__(self, node: int) -> bool:
        return 0 <= node < 2**63 and node in self._calls.index

    def roots(self) -> np.ndarray:
        return self.children(-1)

    def children(self, node: int) -> np.ndarray:
        return self._ids[slice(*self._parents.searchsorted([node, node + 1]))]

    def parent(self, node: int) -> int | None:
        parent = self._calls["parent"].iloc[self._calls.index.searchsorted(node)]
        return None if parent is pd.NA else int(parent)

    def has_children(self, nodes: np.ndarray) -> np.ndarray:
        return self._parents.searchsorted(nodes + 1) > self._parents.searchsorted(nodes)

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        return self._calls.iloc[self._calls.index.searchsorted(nodes)]


class CallsPage(Page):
    tab = "Calls"
    table: TreeTable

    def build(self) -> None:
        self.table = TreeTable(
            "Calls",
            [],
            key=same_event,
            empty="This trace has no call lines. Run Node with --trace-wasm, or tick Calls under Record.",
            example='ending == "unwound"',
            facets=["ending"],
            height=18,
        )
        self.parts = [self.table]
        self.derive(self._list_calls, self.table)

    def _list_calls(self) -> None:
        trace, calls = self.host.trace, self.host.subject.trace.calls
        columns = [
            *[name_column(trace)] * bool(trace.function_names),
            Column("function", right=bool(trace.function_names)),
            replace(ID, dress=lambda call, text: self.link(call.id, str(call.id))),
            Column("events", dress=self._to_events, title="The events from the call to its end"),
            replace(VALUE, name="result", dress=_rounded),
            Column("ending", title="Unwound: ended with no return, by a tail call, an exception or a trap"),
            Column("depth"),
            Column("tier"),
        ]
        self.table.show_tree(calls, _CallTree(run(calls)), columns)
        if len(self.table.tree.nodes) == 1:
            self.table.tree.expand(0)

    def _to_events(self, call: Record, count: Content) -> Content:
        inside = partial(self.host.show_events, f"{call.id} <= id <= {call['last']}")
        return linked(count, inside, "Show only these events")


def _rounded(call: Record, result: Content) -> Content:
    if call["result"] is None:
        return nan_text(call)
    is_float = isinstance(call["result"], float)
    return [Piece("≈", title="V8 prints six decimal places"), result] if is_float else result
