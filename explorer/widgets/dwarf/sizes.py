"""What takes the space, as a table and a chart."""

from collections.abc import Callable
from typing import Any

from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.page import Page, short_path, short_tag
from explorer.widgets.parts import Bar, Bars, Choice, Column, Content, Record, Split, Table, Text
from explorer.widgets.parts.rows import records_of

_GROUPINGS = {
    "section": "section",
    "unit": "unit",
    "tag": "tag",
    "file": "declaring file",
    "type": "repeated type",
}
_MEANINGS = {
    "section": "All sections, also those of separate debug files. byte_size is unpacked, or in memory.",
    "unit": "Each unit's entries, and beside them its line table.",
    "tag": "The entries, without the strings and lists that they point at. A link goes to the largest.",
    "file": "An entry counts for the file that declares it, or else the entry around it.",
    "type": "repeated_bytes is what all but one copy of a definition take. dwz and type units save most.",
}
_BARS = 20


class SizesPage(Page):
    tab = "Sizes"
    table: Table

    def build(self) -> None:
        self._by = Choice("By", _GROUPINGS, self.show)
        self._meaning = Text(style="muted grow")
        self.table = Table("Sizes", on_filter=self._draw, height=17, example="share > 0.01")
        self._chart = Bars("The largest", "bytes")
        self.parts = [Bar(self._by, self._meaning), Split(self.table, self._chart, 0.55)]

    def fill(self, info: DebugInfo) -> None:
        self.show(self._by.value)

    def show(self, by: str) -> None:
        frame = self.host.info.sizes(by)
        self._by.value, self._meaning.value = by, _MEANINGS[by]
        key = "name" if by == "unit" else by
        counts = [name for name in frame.columns if name not in (key, by, "entry")]
        formats: dict[str, Callable[[Any], str]] = {"share": "{:.1%}".format, "kind": str, "source": str}
        self.table.columns = [
            Column(key, render=self._label),
            *(Column(name, formats.get(name, "{:,}".format)) for name in counts),
        ]
        self.table.code = f"info.sizes({by!r})"
        self.table.show(frame, keep_filter=False)
        self._draw()

    def _draw(self) -> None:
        by = self._by.value
        top = self.table.frame.nlargest(_BARS, "repeated_bytes" if by == "type" else "byte_size")
        sizes = top["byte_size"]
        series = {"entries": sizes}
        if by == "section":
            stored = top["stored_size"].where(top["stored_size"] < sizes, sizes)
            series = {"stored": stored, "more once unpacked or loaded": sizes - stored}
        elif by == "type":
            series = {"one copy": sizes - top["repeated_bytes"], "repeats": top["repeated_bytes"]}
        shown = {name: amounts.tolist() for name, amounts in series.items() if amounts.any()}
        self._chart.show([self._label(row) for row in records_of(top)] if shown else [], shown)

    def _label(self, row: Record) -> Content:
        by = self._by.value
        name = (row["name"] or f"unit {row['unit']}") if by == "unit" else row[by]
        text = short_path(name).text if by in ("unit", "file") else short_tag(name)
        return text if row.get("entry") is None else self.link(row["entry"], text, name)
