"""A unit's line table, beside its source."""

from functools import partial

from explorer.dwarf import Entry
from explorer.widgets.dwarf.page import Page, place_columns, short_path
from explorer.widgets.parts import Column, Piece, Split, Stack, Table, api, hex_text
from explorer.widgets.source_view import SourceView


class LinesPage(Page):
    tab = "Lines"
    table: Table

    def build(self) -> None:
        self._units = Table("Units", key=["name"], chooses_first=True, height=11, empty="There are no units.")
        columns = [
            Column("address", hex_text),
            *place_columns(),
            Column("file", short_path, keeps_end=True),
            *map(Column, ("line", "column")),
            Column(
                "function",
                dress=lambda row, name: self.link(row["entry"], name),
                title="The innermost function at the address",
                keeps_end=True,
            ),
            Column("flags", derive=api.dwarf.line_flags),
            Column("discriminator"),
        ]
        self.table = Table(
            "Lines",
            columns,
            key=["file", "line", "column"],
            chooses_first=True,
            mark=lambda row: "muted" if row["discarded"] or row["end_sequence"] else "",
            height=11,
            empty="This unit has no line rows.",
            example="line == 42 and is_stmt",
            facets=["file", "function"],
        )
        self._source = SourceView(around=3)
        self.parts = [Split(self._units, self.table, 0.33), Stack(self._source, title="Source")]
        self.derive(self._list_units, self._units)
        self.derive(self._list_lines, self.table)
        self.derive(self._show_source, self._source)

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

    def _list_units(self) -> None:
        columns = [Column("name", short_path, keeps_end=True)] + [Column("source")] * (
            len(self.host.info.binaries) > 1
        )
        self._units.show(self.host.call.units.query("kind in ['compile', 'skeleton']"), columns)

    def _list_lines(self) -> None:
        if unit := self._units.selected:
            self.table.show(self.host.call.lines(unit.id))
        else:
            self.table.show(None, empty="Choose a unit.")

    def _show_source(self) -> None:
        if row := self.table.selected:
            self._source.show(self.host.info, row["file"], row["line"])
        else:
            self._source.clear("Choose a row to see its source.")
