"""A kernel by function: who calls each, and what it is made of."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from explorer.ascend import Kernel
from explorer.ascend.chips import CHIPS
from explorer.widgets import parts
from explorer.widgets.ascend.texts import SET_NAMES, full_name, name_piece, short_name
from explorer.widgets.parts import Column, Content, Piece, Record, hex_text

GoTo = Callable[[int | str], object]

_MOST_BARS = 200
_MOST_CALLS = 30
_MOST_SERIES = 6
_MIXES = {"kind": "kind", "flow": "kind, control flow only", "name": "name", "byte_size": "byte size"}


def function_link(name: str, go_to: GoTo) -> Piece:
    return Piece(short_name(name), action=partial(go_to, name), title=name)


class FunctionsPage(parts.Split):
    def __init__(self, go_to: GoTo) -> None:
        self._go_to = go_to
        columns = [Column("name", name_piece), Column("address", hex_text), Column("instructions")]
        columns += [Column("mode"), Column("mode_from", title="How the instruction set is known")]
        self.table = parts.Table(
            "Functions", columns, on_select=self._describe, facets=["mode"], code="kernel.functions"
        )
        self._facts = parts.Facts("Choose a function to see who calls or launches it.")
        super().__init__(self.table, self._facts)

    def show(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.table.show(kernel.functions, keep_filter=False)
        self._facts.show([])
        if len(kernel.functions):
            self.table.select(0)

    def _describe(self, function: Record) -> None:
        name, source = function["name"], function["mode_from"]
        facts: dict[str, Content] = {
            "function": Piece(full_name(name), action=partial(self._go_to, name), title=name),
            "range": f"{function['byte_size']:,} bytes from {function['address']:#x}",
            "found in": function["found_in"],
        }
        if function["mode"]:
            calls = self._kernel.calls
            known = source if source == "assumed" else f"known from the {source}"
            facts["instruction set"] = f"{SET_NAMES[function['mode']]}, {known}"
            facts["callers"] = self._list(self._kernel.callers(name), "caller")
            facts["calls and launches"] = self._list(calls[calls["caller"] == name], "callee")
        self._facts.show(facts)

    def _list(self, calls: pd.DataFrame, other_end: str) -> Content:
        lines: list[Content] = []
        for call in calls.head(_MOST_CALLS).itertuples():
            other = getattr(call, other_end)
            site = Piece(hex_text(call.address), action=partial(self._go_to, int(call.address)))
            named = function_link(other, self._go_to) if pd.notna(other) else "not known"
            lines.append([site, f" {call.name} ", named, "\n"])
        more = f"and {len(calls) - _MOST_CALLS:,} more" if len(calls) > _MOST_CALLS else ""
        return [lines, more] if lines else Piece("none", "muted")


class MixPage(parts.Stack):
    def __init__(self, go_to: GoTo) -> None:
        self._go_to = go_to
        self._by = parts.Choice("Count by", _MIXES, lambda _: self.show(self._kernel))
        self._bars = parts.Bars("Instruction mix")
        self._note = parts.Text(style="muted")
        super().__init__(self._by, self._bars, self._note)

    def show(self, kernel: Kernel) -> None:
        self._kernel = kernel
        if kernel.chip not in CHIPS:
            self._bars.show([], {})
            self._note.value = "The code is not decoded."
            return
        mix = kernel.mix().drop(columns="other") if self._by.value == "flow" else kernel.mix(self._by.value)
        if len(mix.columns) > _MOST_SERIES:
            mix = mix.iloc[:, : _MOST_SERIES - 1].assign(rest=mix.iloc[:, _MOST_SERIES - 1 :].sum(axis=1))
        shown = mix.loc[mix.sum(axis=1).nlargest(_MOST_BARS).index]
        series = {str(column): shown[column].tolist() for column in shown}
        labels = [function_link(name, self._go_to) for name in shown.index]
        self._bars.show(labels, series, grey="unnamed" if self._by.value == "name" else "other")
        self._note.value = f"The {len(shown)} largest of {len(mix):,} functions." * (len(mix) > len(shown))
