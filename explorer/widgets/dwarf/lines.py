"""A unit's line table, beside its source."""

from functools import partial

import pandas as pd

from explorer.core.errors import DecodeError
from explorer.dwarf import DebugInfo, Entry
from explorer.widgets.dwarf.page import Page, place_columns, short_path
from explorer.widgets.parts import Column, Content, Piece, Record, Split, Stack, Table, hex_text
from explorer.widgets.source_view import SourceView

_FLAGS = ("is_stmt", "basic_block", "prologue_end", "epilogue_begin", "end_sequence", "discarded")
_NO_ROWS = "This unit has no line rows."


class LinesPage(Page):
    tab = "Lines"
    table: Table

    def build(self) -> None:
        self._units = Table(
            "Units",
            on_select=self._choose_unit,
            height=11,
            empty="There are no units.",
            code="info.units",
        )
        columns = [
            Column("address", hex_text),
            *place_columns(),
            Column("file", short_path),
            *map(Column, ("line", "column")),
            Column("function", render=self._function, title="The innermost function at the address"),
            Column("flags", render=lambda row: " ".join(flag for flag in _FLAGS if row[flag])),
            Column("discriminator"),
        ]
        self.table = Table(
            "Lines",
            columns,
            on_select=self._choose_row,
            mark=lambda row: "muted" if row["discarded"] or row["end_sequence"] else "",
            height=11,
            example="line == 42 and is_stmt",
            facets=["file", "function"],
        )
        self._source = SourceView(around=3)
        self.parts = [Split(self._units, self.table, 0.3), Stack(self._source, title="Source")]

    def fill(self, info: DebugInfo) -> None:
        units = info.units
        self._units.columns = [Column("name", short_path)] + [Column("source")] * (len(info.binaries) > 1)
        self._units.show(units[units["kind"].isin(["compile", "skeleton"])])
        self._show(pd.DataFrame(), _NO_ROWS)
        if len(shown := self._units.frame):
            self._units.select(shown.index[0])

    def offers(self, entry: Entry) -> list[Piece]:
        if entry.tag not in ("DW_TAG_compile_unit", "DW_TAG_skeleton_unit"):
            return []
        unit = int(self.host.info.index.units["skeleton"][entry.unit])
        if self.host.info.index.units["is_split"][unit]:
            return []
        return [Piece("Line table", action=partial(self._show_unit, unit))]

    def _show_unit(self, unit: int) -> None:
        self.host.show_tab(self.tab)
        self._units.select(unit)

    def _choose_unit(self, unit: Record) -> None:
        self.table.code = f"info.lines({unit.id})"
        try:
            self._show(self.host.info.lines(unit.id), _NO_ROWS)
        except DecodeError as error:
            self._show(pd.DataFrame(), str(error))

    def _show(self, rows: pd.DataFrame, empty: str) -> None:
        self.table.empty = empty
        self.table.show(rows)
        self._source.clear("Choose a row to see its source.")
        if len(shown := self.table.frame):
            self.table.select(shown.index[0])

    def _choose_row(self, row: Record) -> None:
        self._source.show(self.host.info, row["file"], row["line"])

    def _function(self, row: Record) -> Content:
        return "" if row["entry"] is None else self.link(row["entry"], row["function"] or "(unnamed)")
