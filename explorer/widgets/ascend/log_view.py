"""A simulator log: the trace, and its hottest addresses."""

from functools import partial

import pandas as pd

from explorer import ascend
from explorer.ascend.patterns import Pattern
from explorer.widgets.ascend.detail import Detail
from explorer.widgets.ascend.texts import KIND, WORD
from explorer.widgets.parts import (
    Bars,
    Column,
    Content,
    Part,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Tabs,
    Text,
    hex_text,
    plural,
)

_LINES_LISTED = 8


class LogView(Stack):
    def __init__(self) -> None:
        self.controls: list[Part] = []
        self._status = Text(style="muted")
        columns = [
            Column("cycle"),
            Column("address", hex_text),
            Column("pipe"),
            WORD,
            Column("mnemonic"),
            KIND,
        ]
        self.table = Table(
            "Trace",
            [*columns, Column("mode")],
            on_select=self._describe,
            height=18,
            example="400 <= cycle < 500",
            facets=["pipe", "kind", "mnemonic"],
            code="log",
        )
        self._detail = Detail()
        columns = [
            Column("address", self._address_link),
            Column("executions"),
            Column("share", "{:.1%}".format),
        ]
        self.hottest = Table(
            "Hottest addresses",
            [*columns, Column("pipe"), WORD, Column("mnemonic"), KIND],
            code="ascend.hottest(log)",
        )
        self._pipes = Bars("Instructions by pipe")
        pages = {
            "Trace": Split(self.table, self._detail, share=0.62),
            "Hottest": Split(self.hottest, Stack(self._pipes, title="Instructions by pipe"), share=0.62),
        }
        self.tabs = Tabs(pages, self._opened)
        super().__init__(self._status, self.tabs)

    def show(self, log: pd.DataFrame, chip: str, patterns: tuple[Pattern, ...]) -> None:
        self._log, self._chip, self._patterns, self._is_ranked = log, chip, patterns, False
        self.table.show(log)
        self._detail.clear()
        if self.table.rows.count():
            self.table.rows.pick(0)
        self._status.value = [
            f"{plural(len(log), 'instruction')} logged. ",
            _skipped(log.attrs.get("skipped", ())),
        ]
        self._opened(self.tabs.current)

    def _opened(self, title: str) -> None:
        if title == "Hottest" and not self._is_ranked:
            self.hottest.show(ascend.hottest(self._log))
            pipes = self._log["pipe"].value_counts().head(40)
            self._pipes.show(pipes.index.tolist(), {"instructions": pipes.tolist()})
            self._is_ranked = True

    def _address_link(self, address: int) -> Piece:
        return Piece(hex_text(address), action=partial(self._only, address), title="Show these in the trace")

    def _only(self, address: int) -> None:
        self.table.filter(f"address == {address:#x}")
        self.tabs.open("Trace")
        self.table.rows.pick(0)

    def _describe(self, row: Record) -> None:
        logged = f"{row['mnemonic'] or ''} {row['operands']}".strip() or Piece("no mnemonic", "muted")
        self._detail.show(row, self._chip, self._patterns, {f"line {row['line']:,}": logged})


def _skipped(lines: tuple[int, ...]) -> Content:
    listed = ", ".join(map(str, lines[:_LINES_LISTED])) + "…" * (len(lines) > _LINES_LISTED)
    return (
        Piece(f"Skipped {plural(len(lines), 'line')} without a whole instruction: {listed}.", "warning")
        if lines
        else ""
    )
