"""An AI Core error report, placed in the open kernels."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from explorer import ascend
from explorer.core.errors import ExplorerError
from explorer.widgets.ascend.texts import name_piece, short_name, word_text
from explorer.widgets.parts import (
    Choice,
    Code,
    Column,
    Content,
    Facts,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Text,
    TextArea,
    hex_text,
)


class ReportView(Stack):
    """`on_show` gets the position of a kernel among those in use, and an address in it."""

    def __init__(self, on_show: Callable[[int, int], object]) -> None:
        self._show = on_show
        self._kernels: list[ascend.Kernel] = []
        self.text = TextArea(
            "Error report",
            self.locate,
            placeholder="Paste the report's lines for each core, and the one with fault kernel_name=",
        )
        self.entry = Choice("Entry", [], lambda _: self.locate(self.text.value))
        columns = [Column("core"), Column("core_type"), Column("address", hex_text), Column("line")]
        columns.append(Column("function", name_piece))
        self.cores = Table("Cores", columns, on_select=self._describe, height=4, plain=True)
        self._note = Text(style="warning")
        self._facts = Facts()
        self._around = Code("Instructions around the address")
        self._result = Stack(self._note, Split(Stack(self.cores, self._facts), self._around))
        self._result.visible = False
        super().__init__(self.text, self.entry, self._result)

    def use(self, kernels: list[ascend.Kernel]) -> None:
        """An answer about other kernels must not stay on screen."""
        self._kernels = kernels
        self._result.visible = False
        names = [name for kernel in kernels if not kernel.is_damaged for name in kernel.entries]
        self.entry.options = {None: "as the report says"} | {name: short_name(name) for name in names}
        self.entry.value = self.entry.value if self.entry.value in names else None
        try:
            self.locate(self.text.value)
        except ExplorerError as error:
            self.text.show_error(str(error))

    def locate(self, report: str) -> None:
        if report.strip():
            self.cores.show(ascend.locate(self._kernels, report, self.entry.value))
            self.cores.select(0)
        self.text.value = report
        self._result.visible = bool(report.strip())

    def _describe(self, core: Record) -> None:
        self._note.value = core["note"]
        self._facts.show(self._facts_of(core))
        around = pd.DataFrame() if core["instructions"] is None else core["instructions"]
        lines: list[Content] = [
            [self._link(core, row.address), f"  {word_text(row.word)}  ", _meaning(row)]
            for row in around.itertuples()
        ]
        self._around.show(lines, lit=int(around["reported"].argmax()) if lines else None)
        self._around.visible = bool(lines)

    def _facts_of(self, core: Record) -> Iterator[tuple[str, Content]]:
        if core["function"]:
            yield (
                "near",
                [
                    self._link(core, core["address"]),
                    " ",
                    name_piece(core["function"]),
                    f" + {core['offset']:#x}",
                ],
            )
            frames = "\ninlined in ".join(map(str, core["inline_chain"]))
            yield "source", frames or Piece("no DWARF covers this address", "muted")
        if core["mte_address"] is not None:
            yield "memory unit", [self._link(core, core["mte_address"]), ", estimated from mte error info"]
        if core["error_code"] is not None:
            yield "error", f"{core['error_code']:#x} {core['error'] or ''}"
        yield "reported", f"current {core['current']:#x}\npc start {core['pc_start']:#x}"

    def _link(self, core: Record, address: int) -> Piece:
        kernel = next(
            n
            for n, each in enumerate(self._kernels)
            if each.name == core["kernel"] and core["entry"] in each.entries
        )
        return Piece(hex_text(address), action=partial(self._show, kernel, int(address)))


def _meaning(row: "pd.Series") -> str:
    name = row.name if pd.notna(row.name) else ""
    return name if pd.isna(row.target) else f"{name} {row.target:#x}"
