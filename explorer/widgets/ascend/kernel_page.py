"""The instructions of a kernel."""

import re
from collections.abc import Iterator
from itertools import product
from operator import contains, eq

from explorer import ascend
from explorer.core.errors import ExplorerError
from explorer.widgets.ascend.function_pages import function_link
from explorer.widgets.ascend.listing import Listing
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.texts import full_name, name_piece, plain_name, short_name
from explorer.widgets.parts import Choice, Column, Content, Piece, Record, Table, Toggle, plural, run

# Letters alone, such as "add", are a name.
_ADDRESS = re.compile(r"(?=.*\d)(?:0x)?[0-9a-f]{1,16}", re.IGNORECASE)


class KernelPage(AscendPage):
    tab = "Instructions"

    def build(self) -> None:
        # The explorer shows this above the tabs. It is kept here so that another file starts with a new one.
        self.choice = Choice("Kernel", [])
        self._index = Table(
            "Go to function",
            [Column("name", name_piece, keeps_end=True), Column("mode")],
            on_select=lambda function: self.listing.go_to(function["address"], focus=False),
            height=4,
            plain=True,
        )
        self.listing = Listing(self._index, describe=self._describe, height=18)
        self.table = self.listing.table
        self._by_line = Toggle("Source lines")
        self.listing.table.tools.parts = [*self.listing.table.tools.parts, self._by_line]
        self.parts = [self.listing]
        self.derive(self._list, self.listing)
        self.listing.derive(self._mark_function, self._index)

    def _list(self) -> None:
        kernel = run(call := self.host.opened)
        self._index.visible = kernel.chip in ascend.CHIPS
        self._index.show(call.functions)
        if kernel.chip not in ascend.CHIPS:
            self.listing.table.show(None, empty=f"Chip {kernel.chip} has no instruction table.")
            return
        functions = kernel.functions
        code = list(zip(functions["address"].tolist(), map(kernel.code, functions["name"]), strict=True))
        self._by_line.visible = kernel.binary.section(".debug_info") is not None
        lines_of = call if self._by_line.visible and self._by_line.value else None
        self.listing.show(
            call.instructions, kernel.chip, kernel.patterns, code, "No code.", lines_of=lines_of
        )

    def _mark_function(self) -> None:
        row, marked = self.listing.table.selected, self._index.selected
        if not (row and marked and row["function"] == marked["name"]):
            functions = self._index.result
            self._index.select(functions.index[functions["name"] == row["function"]][0] if row else None)

    def _describe(self, row: Record) -> dict[str, Content]:
        kernel = run(self.host.opened)
        facts: dict[str, Content] = {}
        is_call = row["kind"] in ("call", "launch") and row["target"] is not None
        if is_call and (callee := kernel.function_at(row["target"])):
            facts["callee"] = function_link(callee, self.host.go_to)
        if frames := kernel.source_frames(row["address"]):
            facts["source"] = "\ninlined in ".join(map(str, frames))
        return facts


def address_of(kernel: ascend.Kernel, place: int | str) -> int:
    """Return the address that is given in hex, or that of the first function with `place` in its name."""
    if not isinstance(place, str):
        return place
    functions = kernel.functions
    addresses = dict(zip(functions["name"].tolist(), functions["address"].tolist(), strict=True))
    if place in addresses:
        return int(addresses[place])
    if _ADDRESS.fullmatch(place):
        return int(place, 16)
    # A whole name beats a part of one: Run is not RunAll.
    for fits, spelling in product((eq, str.endswith, contains), (short_name, plain_name, full_name, str)):
        if found := next((name for name in addresses if fits(spelling(name), place)), None):
            return int(addresses[found])
    raise ExplorerError(f"no function has {place!r} in its name")


def kernel_summary(kernel: ascend.Kernel) -> Iterator[Content]:
    functions = kernel.functions
    yield [name_piece(kernel.name), f": chip {kernel.chip}, {plural(len(functions), 'function')}"]
    if kernel.chip in ascend.CHIPS:
        yield f", {plural(int(functions['instructions'].sum()), 'instruction')}. "
    else:
        yield Piece(". There is no instruction table for this chip, so its code is not decoded. ", "warning")
    if assumed := int((functions["mode_from"] == "assumed").sum()):
        yield Piece(f"The instruction set of {plural(assumed, 'function')} is assumed. ", "warning")
    for problem in kernel.problems[:3]:
        yield Piece(f"{problem.where}: {problem.message}. ", "warning")
