"""The kernels of one file: instructions, functions, the mix, and error reports."""

import re
from collections.abc import Iterator

import pandas as pd

from explorer.ascend import Kernel
from explorer.ascend.chips import CHIPS
from explorer.core.errors import ExplorerError
from explorer.widgets.ascend.function_pages import FunctionsPage, MixPage, function_link
from explorer.widgets.ascend.listing import Listing
from explorer.widgets.ascend.report_view import ReportView
from explorer.widgets.ascend.texts import name_piece, short_name
from explorer.widgets.parts import (
    Choice,
    Column,
    Content,
    Input,
    Piece,
    Record,
    Stack,
    Table,
    Tabs,
    Text,
    plural,
)

# Letters alone, such as "add", are a name.
_ADDRESS = re.compile(r"(?=.*\d)(?:0x)?[0-9a-f]{1,16}", re.IGNORECASE)


class KernelView(Stack):
    kernel: Kernel

    def __init__(self) -> None:
        self.kernels: list[Kernel] = []
        self.choice = Choice("Kernel", [], self.open_kernel)
        self.controls = [
            self.choice,
            Input("Go to", self._go_to_typed, placeholder="address or function", width=20),
        ]
        self._status = Text(style="muted")
        self._index = Table(
            "Go to function",
            [Column("function", render=lambda function: name_piece(function["name"])), Column("mode")],
            on_select=lambda function: self.listing.go_to(function["address"], focus=False),
            height=4,
            plain=True,
        )
        self.listing = Listing(self._index, describe=self._describe, height=18)
        self.table = self.listing.table
        self.table.code = "ascend.mark_loops(kernel.instructions)"
        self.functions = FunctionsPage(self.go_to)
        self.mix = MixPage(self.go_to)
        self.report = ReportView(self._show_crash)
        pages = {"Instructions": self.listing, "Functions": self.functions, "Mix": self.mix}
        self.tabs = Tabs(pages | {"Error report": self.report}, self._tab_opened)
        super().__init__(self._status, self.tabs)

    def show(self, kernels: list[Kernel]) -> None:
        """After a reload, the kernel of the same name stays open."""
        same = [n for n, kernel in enumerate(kernels) if self.kernels and kernel.name == self.kernel.name]
        number = same[0] if same else next((n for n, k in enumerate(kernels) if not k.is_damaged), 0)
        self._fill(kernels[number])
        self.kernels = kernels
        self.choice.options = {n: f"{short_name(k.name)} ({k.chip})" for n, k in enumerate(kernels)}
        self.choice.value, self.choice.visible = number, len(kernels) > 1
        self.report.use(kernels)

    def open_kernel(self, number: int) -> None:
        # If it is damaged, the list goes on naming the kernel that stays on screen.
        self.choice.value = self.kernels.index(self.kernel)
        self._fill(self.kernels[number])
        self.choice.value = number

    def go_to(self, place: int | str) -> None:
        """An address, or the name of a function."""
        if isinstance(place, str) and place.lower().startswith("0x") and _ADDRESS.fullmatch(place):
            place = int(place, 16)
        if isinstance(place, str):
            functions = self.kernel.functions
            named = functions[functions["name"] == place]
            named = named if len(named) else functions[functions["name"].str.contains(place, regex=False)]
            if not len(named):
                raise ExplorerError(f"no function has {place!r} in its name")
            place = int(named["address"].iloc[0])
        self.listing.go_to(place)
        self.tabs.open("Instructions")

    def _go_to_typed(self, text: str) -> None:
        text = text.strip()
        self.go_to(int(text, 16) if _ADDRESS.fullmatch(text) else text)

    def _show_crash(self, kernel: int, address: int) -> None:
        self.open_kernel(kernel)
        self.go_to(address)

    def _fill(self, kernel: Kernel) -> None:
        functions, has_table = kernel.functions, kernel.chip in CHIPS
        instructions = kernel.instructions if has_table else pd.DataFrame({"address": [], "byte_size": []})
        is_reloaded = bool(self.kernels) and kernel.name == self.kernel.name
        self.kernel = kernel
        self.table.empty = "No code." if has_table else f"Chip {kernel.chip} has no instruction table."
        self._index.show(functions)
        self._index.visible = has_table
        code = list(zip(functions["address"].tolist(), map(kernel.code, functions["name"]), strict=True))
        self.listing.show(instructions, kernel.chip, kernel.patterns, code, keep_place=is_reloaded)
        self.functions.show(kernel)
        self._status.value = list(_summary(kernel, len(instructions)))
        self._tab_opened(self.tabs.current)

    def _tab_opened(self, title: str) -> None:
        if title == "Mix":
            self.mix.show(self.kernel)

    def _describe(self, row: Record) -> dict[str, Content]:
        functions = self.kernel.functions
        self._index.select(functions.index[functions["name"] == row["function"]][0], notify=False)
        facts: dict[str, Content] = {}
        is_call = row["kind"] in ("call", "launch") and row["target"] is not None
        if is_call and (callee := self.kernel.function_at(row["target"])):
            facts["callee"] = function_link(callee, self.go_to)
        if frames := self.kernel.source_frames(row["address"]):
            facts["source"] = "\ninlined in ".join(map(str, frames))
        return facts


def _summary(kernel: Kernel, instructions: int) -> Iterator[Content]:
    yield [name_piece(kernel.name), f": chip {kernel.chip}, {plural(len(kernel.functions), 'function')}"]
    if kernel.chip in CHIPS:
        yield f", {plural(instructions, 'instruction')}. "
    else:
        yield Piece(". There is no instruction table for this chip, so its code is not decoded. ", "warning")
    if assumed := int((kernel.functions["mode_from"] == "assumed").sum()):
        yield Piece(f"The instruction set of {plural(assumed, 'function')} is assumed. ", "warning")
    for problem in kernel.problems[:3]:
        yield Piece(f"{problem.where}: {problem.message}. ", "warning")
