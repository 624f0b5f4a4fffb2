"""The unwind table, with the instructions behind the chosen row."""

from collections.abc import Iterable

from explorer.widgets.dwarf.page import Host
from explorer.widgets.parts import Column, Hex, Record, Stack, Table, hex_text, run, untracked

_ADDRESSES = ("function_address", "low", "high")
_TITLES = {
    "cfa": "The canonical frame address: the stack pointer as it was before the call",
    "offset": "Where the row's instructions start in the section",
}


def rule_columns(names: Iterable[str]) -> list[str]:
    """Return those columns of `DebugInfo.unwind` that hold a rule."""
    others = (*_ADDRESSES, "cfa_register", "cfa_offset", "source", "section", "offset", "byte_size")
    return [name for name in names if name not in others]


class Unwinding(Stack):
    """Lists all rules of the open file. Its own rules run only while it is on screen."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.table = Table(
            "Unwind", key=["low", "source"], chooses_first=True, height=8, example="cfa_offset > 256"
        )
        columns = [
            Column("offset", hex_text),
            Column("bytes", least=12),
            *map(Column, ("instruction", "operands", "part")),
            Column("address", hex_text, title="Where its effect begins"),
        ]
        self._instructions = Table(
            "Instructions",
            columns,
            key=lambda old: None,
            mark=self._mark,
            height=6,
            plain=True,
            empty="Choose a row.",
        )
        self._row_start: int | None = None
        super().__init__(
            self.table, Stack(self._instructions, title="The instructions of this row's function")
        )
        self.derive(self._list_rules, self.table)
        self.derive(self._list_instructions, self._instructions)

    def choose(self, low: int, source: str) -> None:
        """Choose the row that starts at an address."""
        rows = self.table.result
        self.table.select(rows.index[(rows["low"] == low) & (rows["source"] == source)][0])

    def _list_rules(self) -> None:
        call = self._host.call.unwind()
        columns = [Column(name, hex_text) for name in _ADDRESSES]
        columns += [Column(name, title=_TITLES.get(name, "")) for name in rule_columns(run(call).columns)]
        columns += [Column("section"), Column("offset", hex_text, title=_TITLES["offset"])]
        self.table.show(call, columns + [Column("source")] * (len(self._host.info.binaries) > 1))

    def _list_instructions(self) -> None:
        if (row := self.table.selected) is None:
            self._instructions.show(None)
            return
        self._row_start = row["low"]
        call = self._host.call.unwind_instructions(Hex(row["low"]))
        self._instructions.show(
            call.query(f"source == {row['source']!r}") if self._host.info.slices else call
        )
        self._scroll_to(row["offset"])

    @untracked()
    def _scroll_to(self, offset: int) -> None:
        steps = self._instructions.result
        self._instructions.select(next(iter(steps.index[steps["offset"] == offset]), None))

    def _mark(self, instruction: Record) -> str:
        return "" if instruction["address"] == self._row_start else "muted"
