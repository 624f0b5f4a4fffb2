"""A simulator log: the trace, and its hottest addresses."""

from functools import partial

import pandas as pd

from explorer import ascend
from explorer.widgets import parts
from explorer.widgets.ascend.detail import Detail
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.texts import KIND, WORD
from explorer.widgets.parts import Column, Content, Piece, Record, api, hex_text, linked, plural, run

_LINES_LISTED = 8
_MOST_PIPES = 40
_INSTRUCTION = (Column("pipe"), WORD, Column("mnemonic"), KIND)


class TracePage(AscendPage):
    tab = "Trace"

    def build(self) -> None:
        # The explorer shows this above the tabs. It is kept here so that another log starts with a new one.
        chips = {None: "as the log shows"} | {chip: chip for chip in ascend.CHIPS}
        self.chip = parts.Choice("Chip", chips, value=self.host.given_chip)
        self.table = parts.Table(
            "Trace",
            [Column("cycle"), Column("address", hex_text), *_INSTRUCTION, Column("mode")],
            key=["line"],
            chooses_first=True,
            height=18,
            example="400 <= cycle < 500",
            facets=["pipe", "unit", "kind", "mnemonic"],
        )
        self._detail = Detail()
        self.parts = [parts.Split(self.table, self._detail, share=0.62)]
        self.derive(lambda: self.table.show(self.host.opened), self.table)
        self.derive(self._describe, self._detail)

    def _describe(self) -> None:
        if (row := self.table.selected) is None:
            self._detail.clear()
            return
        logged = f"{row['mnemonic'] or ''} {row['operands']}".strip() or Piece("no mnemonic", "muted")
        chip = self.host.chip_of(self.host.opened)
        self._detail.show(row, chip, self.host.patterns, {f"line {row['line']:,}": logged})


class HottestPage(AscendPage):
    tab = "Hottest"

    def build(self) -> None:
        columns = [
            Column("address", hex_text, self._link),
            Column("executions"),
            Column("share", "{:.1%}".format),
        ]
        self.table = parts.Table("Hottest addresses", [*columns, *_INSTRUCTION], key=["address"])
        self._pipes = parts.Bars("Instructions by pipe")
        self.parts = [parts.Split(self.table, parts.Stack(self._pipes, title="Instructions by pipe"), 0.62)]
        self.derive(self._rank, self.table, self._pipes)

    def _rank(self) -> None:
        self.table.show(api.ascend.hottest(self.host.opened))
        pipes = run(self.host.opened)["pipe"].value_counts().head(_MOST_PIPES)
        self._pipes.show(pipes.index.tolist(), {"instructions": pipes.tolist()})

    def _link(self, row: Record, address: Content) -> Content:
        return linked(address, partial(self._show_in_trace, row["address"]), "Show these in the trace")

    def _show_in_trace(self, address: int) -> None:
        self.host.open_page(TracePage).table.set_filter(f"address == {address:#x}")


def log_summary(log: pd.DataFrame) -> Content:
    lines = log.attrs.get("skipped", ())
    listed = ", ".join(map(str, lines[:_LINES_LISTED])) + "…" * (len(lines) > _LINES_LISTED)
    skipped = f"Skipped {plural(len(lines), 'line')} without a whole instruction: {listed}."
    chip = f", of chip {log.attrs['chip']}" if "chip" in log.attrs else ""
    return [f"{plural(len(log), 'instruction')} logged{chip}. ", Piece(skipped, "warning") if lines else ""]
