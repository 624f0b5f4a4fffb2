"""From a pasted backtrace to its frames, their source and their variables."""

from functools import partial

import pandas as pd

from explorer.binary.demangling import demangle
from explorer.core.errors import ExplorerError
from explorer.dwarf import DebugInfo, Entry
from explorer.dwarf.addresses.backtrace import OTHER_FILE
from explorer.dwarf.addresses.symbols import read_bias
from explorer.widgets.dwarf.page import Page, place_columns, short_path
from explorer.widgets.parts import (
    Bar,
    Choice,
    Column,
    Content,
    Input,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Text,
    TextArea,
    hex_text,
    plural,
)
from explorer.widgets.source_view import SourceView

_RETURNS = {None: "as the format says", True: "all", False: "none"}
_WITH_CODE = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine", "DW_TAG_lexical_block")
_LONGEST_QUOTED = 4000
_HINT = "From gdb, lldb, a sanitizer, Valgrind or the kernel; or a list such as 0x401136 main+0x1c"


class AddressesPage(Page):
    tab = "Addresses"
    table: Table

    def build(self) -> None:
        self._pasted = TextArea("Backtrace, log or addresses", self._update, placeholder=_HINT, lines=3)
        self._bias = Input(
            "Load bias", self._set_bias, placeholder="from the text, or 0", live=True, width=20
        )
        self._returns = Choice("Return addresses", _RETURNS, self._update)
        self._module = Input("This file is called", self._update, live=True, width=16)
        self._summary = Text(style="muted")
        columns = [
            Column("text_line", title="The line of the pasted text"),
            Column("address", hex_text, title="In the file; for a return address, one byte before it"),
            *place_columns(),
            Column("depth", title="0 is the innermost inline frame"),
            Column("qualified_name", render=self._function),
            Column("file", short_path),
            *map(Column, ("line", "column")),
            Column("symbol", demangle),
            Column("text", lambda text: Piece(text, "muted")),
        ]
        empty = "Paste a backtrace above, or follow “Variables” from a function in the tree."
        self.table = Table("Frames", columns, on_select=self._choose, height=7, empty=empty)
        variables = [
            Column("name", render=lambda row: self.link(row["entry"], row["name"] or "(unnamed)")),
            *map(Column, ("kind", "location", "type", "function", "expression")),
        ]
        self._variables = Table(
            "Variables",
            variables,
            mark=self._mark,
            height=8,
            empty="No variable is in scope here.",
            plain=True,
        )
        self._source = SourceView(around=3)
        self._detail = Split(
            Stack(self._variables, title="Variables of this frame and its callers"),
            Stack(self._source, title="Source"),
            0.55,
        )
        controls = Bar(self._bias, self._returns, self._module)
        self.parts = [self._pasted, controls, self._summary, self.table, self._detail]

    def fill(self, info: DebugInfo) -> None:
        self._module.placeholder = info.name
        try:
            self._update()
        except ExplorerError as error:
            # The frames of the file before must not stay under this one's name.
            self._show(info.backtrace(""))
            self._summary.value = Piece(str(error), "error")

    def offers(self, entry: Entry) -> list[Piece]:
        if entry.tag not in _WITH_CODE or not ("low_pc" in entry or "ranges" in entry):
            return []
        return [Piece("Variables", action=partial(self._show_entry, entry.id), title="Where its code starts")]

    def show(self, text: str, bias: str = "") -> None:
        self.host.show_tab(self.tab)
        self._pasted.value, self._bias.value, self._returns.value = text, bias, None
        self._update()

    def _show_entry(self, entry: int) -> None:
        ranges = self.host.info.ranges(entry)
        if ranges.empty:
            raise ExplorerError("this entry has no code; the linker may have discarded it")
        self.show(f"{ranges['low'].iloc[0]:#x}")

    def _set_bias(self, text: str) -> None:
        read_bias(text)
        self._update()

    def _update(self, changed: object = None) -> None:
        text, module = self._pasted.value, self._module.value.strip() or None
        options = {"bias": self._bias.value.strip() or None, "returns": self._returns.value, "module": module}
        frames = self.host.info.backtrace(text, **options)
        given = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
        self.table.code = f"info.backtrace({repr(text) if len(text) <= _LONGEST_QUOTED else 'text'}{given})"
        self._show(frames)

    def _show(self, frames: pd.DataFrame) -> None:
        self.table.show(frames)
        self._summary.value = self._summarise(frames) if self._pasted.value.strip() else ""
        self._detail.visible = False
        self._module.visible = bool(self._module.value or frames["note"].str.startswith(OTHER_FILE).any())
        shown = self.table.frame
        if len(known := shown.index[shown["entry"].notna() | shown["line"].notna()]):
            self.table.select(known[0])

    def _summarise(self, frames: pd.DataFrame) -> str:
        asked = frames[frames["depth"] == 0]
        found = asked["note"].isna()
        parts = [f"{found.sum():,} of {plural(len(asked), 'address', 'addresses')} found in this file."]
        if frames.attrs["bias"] and not self._bias.value.strip():
            parts.append(f"The function names in the text give a load bias of {frames.attrs['bias']:#x}.")
        elif not found.any() and not frames.attrs["bias"]:
            parts.append("If the program was loaded at another address, give its load bias.")
        if returns := (asked["is_return"] & found).sum():
            parts.append(f"{plural(returns, 'return address', 'return addresses')} moved back into the call.")
        return " ".join(parts)

    def _choose(self, row: Record) -> None:
        self._detail.visible = row["note"] is None
        if self._detail.visible:
            variables = self.host.info.variables_at(row["address"])
            self._variables.show(variables[variables["depth"] >= row["depth"]])
            self._source.show(self.host.info, row["file"], row["line"])

    def _function(self, row: Record) -> Content:
        if row["entry"] is None:
            return Piece(row["note"] or "no function entry", "muted", title=row["note"] or "")
        return self.link(row["entry"], row["qualified_name"] or "(unnamed)")

    @staticmethod
    def _mark(variable: Record) -> str:
        return "muted" if variable["kind"] == "optimised out" else ""
