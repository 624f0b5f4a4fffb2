"""What takes the space, as a table and a chart."""

from collections.abc import Callable
from typing import Any

from explorer.core import files
from explorer.core.errors import one_of
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.footprint import FootprintView
from explorer.widgets.dwarf.page import Page, short_path, short_tag
from explorer.widgets.parts import (
    Bar,
    Bars,
    Choice,
    Column,
    Content,
    Record,
    Split,
    Stack,
    Table,
    Text,
    hex_text,
    plain,
    records_of,
    run,
)

_SUBJECTS = {"entries": "the file and its debug data", "footprint": "flash and RAM"}
_GROUPINGS = {
    "section": "section",
    "unit": "unit",
    "tag": "tag",
    "file": "declaring file",
    "stack": "stack frame",
    "type": "repeated type",
}
_MEANINGS = {
    "section": "All sections, also those of separate debug files. byte_size is unpacked, or in memory.",
    "unit": "Each unit's entries, and beside them its line table.",
    "tag": "The entries, without the strings and lists that they point at. A link goes to the largest.",
    "file": "An entry counts for the file that declares it, or else the entry around it.",
    "type": "repeated_bytes is what all but one copy of a definition take. dwz and type units save most.",
    "stack": "Each function's own frame, with its return address. A dynamic one grows further as it runs.",
}
_FORMATS: dict[str, Callable[[Any], Content]] = {
    "share": "{:.1%}".format,
    "tag": short_tag,
    "address": hex_text,
    "is_dynamic": lambda flag: "yes" if flag else "no",
    **dict.fromkeys(("name", "file", "source"), short_path),
    **dict.fromkeys(("section", "type", "kind", "unit"), str),
}
_BARS = 20


class SizesPage(Page):
    tab = "Sizes"
    table: Table

    def build(self) -> None:
        self._by = Choice("By", _GROUPINGS)
        self._meaning = Text(style="muted grow")
        # The groupings have different columns, so each keeps its own filter and order.
        self._tables = {
            by: Table("Sizes", key=[_naming(by)], height=17, example="byte_size > 256") for by in _GROUPINGS
        }
        self.table = self._tables[self._by.value]
        self._list = Stack()
        self._chart = Bars("The largest", "bytes")
        both = Split(self._list, self._chart, 0.55)
        self._subject = Choice("Show", _SUBJECTS)
        self._entries = Stack(Bar(self._subject, self._by, self._meaning), both)
        self.footprint = FootprintView(self, self._subject)
        self._shown = Stack()
        self.parts = [self._shown]
        self.derive(self._arrange, self._shown)
        self._entries.derive(self._measure, both)
        self._chart.derive(self._draw, self._chart)

    def show(self, by: str) -> None:
        self._by.value, self._subject.value = one_of("by", by, _GROUPINGS), "entries"
        self.host.tab_area.open(self.tab)

    def show_footprint(self, by: str, within: str, old: files.Source | DebugInfo | None) -> None:
        self.footprint.show(by, within, old)
        self._subject.value = "footprint"
        self.host.tab_area.open(self.tab)

    def _arrange(self) -> None:
        is_footprint = self._subject.value == "footprint"
        self._shown.parts = [self.footprint if is_footprint else self._entries]
        self.table = self.footprint.table if is_footprint else self._tables[self._by.value]

    def _measure(self) -> None:
        by = self._by.value
        table, self._meaning.value = self._tables[by], _MEANINGS[by]
        self._list.parts = [table]
        sizes = self.host.call.stack_use() if by == "stack" else self.host.call.sizes(by)
        columns = [
            Column(
                name,
                _FORMATS.get(name, "{:,}".format),
                self._linked if name == _naming(by) else None,
                keeps_end=name in (_naming(by), "source"),
            )
            for name in run(sizes).columns
            if name != "entry"
        ]
        table.show(sizes, columns)

    def _draw(self) -> None:
        by = self._by.value
        top = (
            self._tables[by]
            .frame.dropna(subset="byte_size")
            .nlargest(_BARS, "repeated_bytes" if by == "type" else "byte_size")
        )
        sizes = top["byte_size"]
        series = {"frame" if by == "stack" else "entries": sizes}
        if by == "section":
            stored = top["stored_size"].where(top["stored_size"] < sizes, sizes)
            series = {"stored": stored, "more once unpacked or loaded": sizes - stored}
        elif by == "type":
            series = {"one copy": sizes - top["repeated_bytes"], "repeats": top["repeated_bytes"]}
        shown = {name: amounts.tolist() for name, amounts in series.items() if amounts.any()}
        self._chart.show([self._label(row) for row in records_of(top)] if shown else [], shown)

    def _label(self, row: Record) -> Content:
        naming = _naming(self._by.value)
        name = row[naming]
        nameless = hex_text(row["address"]) if "address" in row else f"unit {row.get('unit')}"
        return self._linked(row, nameless if name is None else _FORMATS[naming](name))

    def _linked(self, row: Record, words: Content) -> Content:
        return self.link(row.get("entry"), words, row[_naming(self._by.value)] or plain(words))


def _naming(by: str) -> str:
    """Return the column that names the rows of a grouping."""
    return "name" if by in ("unit", "stack") else by
