"""A kernel by function: who calls each, and what it is made of."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from explorer import ascend
from explorer.widgets import parts
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.texts import SET_NAMES, full_name, name_piece, short_name, whole_name_piece
from explorer.widgets.parts import Column, Content, Piece, Record, hex_text, linked, run

_MOST_BARS = 200
_MOST_CALLS = 30
_MOST_SERIES = 6
_MIXES = {
    "unit": "unit",
    "name": "name",
    "kind": "kind",
    "flow": "kind, control flow only",
    "byte_size": "byte size",
}
_GREY = {"name": "unnamed", "unit": "unknown"}


def function_link(name: str, go_to: Callable[[str], object]) -> Piece:
    return Piece(short_name(name), action=partial(go_to, name), title=name)


class FunctionsPage(AscendPage):
    tab = "Functions"

    def build(self) -> None:
        columns = [
            Column("name", whole_name_piece, keeps_end=True),
            Column("address", hex_text),
            Column("instructions"),
        ]
        columns += [Column("mode"), Column("mode_from", title="How the instruction set is known")]
        self.table = parts.Table("Functions", columns, key=["name"], chooses_first=True, facets=["mode"])
        self._facts = parts.Facts("Choose a function to see who calls or launches it.")
        self.parts = [parts.Split(self.table, self._facts)]
        self.derive(lambda: self.table.show(self.host.opened.functions), self.table)
        self.derive(self._describe, self._facts)

    def _describe(self) -> None:
        if (function := self.table.selected) is None:
            self._facts.show([])
            return
        kernel, name, source = run(self.host.opened), function["name"], function["mode_from"]
        facts: dict[str, Content] = {
            "function": Piece(full_name(name), action=partial(self.host.go_to, name), title=name),
            "range": f"{function['byte_size']:,} bytes from {function['address']:#x}",
            "found in": function["found_in"],
        }
        if function["mode"]:
            calls = kernel.calls
            known = source if source == "assumed" else f"known from the {source}"
            facts["instruction set"] = f"{SET_NAMES[function['mode']]}, {known}"
            facts["callers"] = self._links(kernel.callers(name), "caller")
            facts["calls and launches"] = self._links(calls[calls["caller"] == name], "callee")
        self._facts.show(facts)

    def _links(self, calls: pd.DataFrame, other_end: str) -> Content:
        lines: list[Content] = []
        for call in calls.head(_MOST_CALLS).itertuples():
            other = getattr(call, other_end)
            site = Piece(hex_text(call.address), action=partial(self.host.go_to, int(call.address)))
            named = function_link(other, self.host.go_to) if pd.notna(other) else "not known"
            lines.append([site, f" {call.name} ", named, "\n"])
        more = f"and {len(calls) - _MOST_CALLS:,} more" if len(calls) > _MOST_CALLS else ""
        return [lines, more] if lines else Piece("none", "muted")


class MixPage(AscendPage):
    tab = "Mix"

    def build(self) -> None:
        self._by = parts.Choice("Count by", _MIXES)
        self.table = parts.Table("Mix", key=["function"], height=8, empty="The code is not decoded.")
        self._bars = parts.Bars("Instruction mix")
        self._note = parts.Text(style="muted")
        self.parts = [self._by, self.table, self._bars, self._note]
        self.derive(self._count, self.table)
        self.derive(self._draw, self._bars, self._note)

    def _count(self) -> None:
        kernel, by = self.host.opened, self._by.value
        if run(kernel).chip not in ascend.CHIPS:
            self.table.show(None)
            return
        mix = kernel.mix().drop(columns="other") if by == "flow" else kernel.mix(by)
        function = Column("function", name_piece, self._link, is_label=True, keeps_end=True)
        self.table.show(mix, [function, *map(Column, run(mix).columns)])

    def _link(self, row: Record, name: Content) -> Content:
        return linked(name, partial(self.host.go_to, row.id))

    def _draw(self) -> None:
        """Draw the largest of the functions that pass the filter."""
        mix, passing = self.table.result, self.table.arrangement.passing
        names = (
            (mix if passing is None else mix.take(passing))
            .sum(axis=1)
            .sort_values(ascending=False, kind="stable")
            .index
        )
        shown = mix.loc[names[:_MOST_BARS]]
        apart = _MOST_SERIES - (len(mix.columns) > _MOST_SERIES)
        series = {column: shown[column].tolist() for column in mix.columns[:apart]}
        if len(mix.columns) > apart:
            series["rest"] = shown.iloc[:, apart:].sum(axis=1).tolist()
        labels = [function_link(name, self.host.go_to) for name in shown.index]
        self._bars.show(labels, series, grey=_GREY.get(self._by.value, "other"))
        self._note.value = f"The {len(shown)} largest of {len(names):,} functions." * (
            len(names) > len(shown)
        )
