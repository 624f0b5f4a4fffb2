"""From a pasted backtrace to its frames, their source and their variables."""

from contextlib import suppress
from functools import partial

import pandas as pd

from explorer.binary import demangle
from explorer.core.errors import ExplorerError
from explorer.dwarf import OTHER_BUILD, OTHER_FILE, Entry, Trail, read_bias
from explorer.widgets.dwarf.overview import OverviewPage
from explorer.widgets.dwarf.page import Page, passing_rows, place_columns, short_path
from explorer.widgets.dwarf.unwinding import rule_columns
from explorer.widgets.parts import (
    Bar,
    Call,
    Choice,
    Column,
    Content,
    Hex,
    Input,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Text,
    Tracked,
    blame,
    hex_text,
    plural,
    records_of,
    run,
    untracked,
)
from explorer.widgets.source_view import SourceView

_RETURNS = {None: "as the format says", True: "all", False: "none"}
_WITH_CODE = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine", "DW_TAG_lexical_block")
_BY_LINE = "The text gives no address, so these are the variables where the line's code starts."


def _has_any(frames: pd.DataFrame, column: str) -> bool:
    return column in frames and bool(frames[column].notna().any())


class AddressesPage(Page):
    tab = "Addresses"
    table: Table
    visited = Tracked[Trail | None]()
    """An entry whose variables the tree asked for. It stands in for the pasted text until that changes."""

    def build(self) -> None:
        self._pasted = self.host.pasted_backtrace
        self._text_set_aside = ""
        self._bias = Input("Load bias", placeholder="from the text, or 0", live=True, width=20)
        self._returns = Choice("Return addresses", _RETURNS)
        self._module = Input("This file is called", live=True, width=16)
        self._summary = Text(style="muted")
        self.table = Table(
            "Frames",
            key=["text", "depth", "qualified_name"],
            mark=lambda row: "" if row["found_by"] else "muted",
            height=7,
            empty="Paste a backtrace or type file.c:120 above, or follow “Variables” from the tree.",
        )
        variables = [
            Column("name", dress=self._into_tree),
            *map(Column, ("kind", "location", "type")),
            Column("function", keeps_end=True),
            Column("expression"),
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
        self._note = Text(style="warning")
        self._doubt, self._unwinding = Text(style="muted"), Text(style="muted")
        self._detail = Split(
            Stack(self._doubt, self._variables, title="Variables of this frame and its callers"),
            Stack(self._source, title="Source"),
            0.55,
        )
        self._controls = Bar(self._bias, self._returns, self._module)
        self.parts = [
            self._pasted,
            self._controls,
            self._summary,
            self.table,
            self._note,
            self._detail,
            self._unwinding,
        ]
        self.derive(self._list_frames, self.table, self._summary, blame=self._pasted)
        self.derive(self._show_note, self._note)
        self.derive(self._list_variables, self._variables, self._doubt)
        self.derive(self._show_unwinding, self._unwinding)
        self.derive(self._show_source, self._source)

    def offers(self, entry: Entry) -> list[Piece]:
        if entry.tag not in _WITH_CODE or not ("low_pc" in entry or "ranges" in entry):
            return []
        return [Piece("Variables", action=partial(self._show_entry, entry.id), title="Where its code starts")]

    def show(self, text: str, bias: str = "") -> None:
        """Look up this text, as if the user had pasted it."""
        if not isinstance(text, str):
            raise ExplorerError(f"a backtrace is text, not {type(text).__name__}")
        self._pasted.on_change(text)
        self._bias.value, self._returns.value, self.visited = bias, None, None

    def visit(self, trail: Trail | None) -> None:
        """Show the frames where an entry's code starts, and leave the pasted text as it is."""
        self.visited, self._text_set_aside = trail, self._pasted.value

    def _show_entry(self, entry: int) -> None:
        if self.host.info.ranges(entry).empty:
            raise ExplorerError("this entry has no code; the linker may have discarded it")
        self.visit(self.host.info.trail(entry))
        self.host.show_tab(self.tab)

    def _list_frames(self) -> None:
        if self._pasted.value != self._text_set_aside:
            self.visited = None
        self._controls.visible = self.visited is None
        self._module.placeholder = self.host.info.name
        call = self._pasted_frames() if self.visited is None else self._visited_frames(self.visited)
        self.table.show(call, self._columns(run(call)))
        self._choose_first_known()

    def _pasted_frames(self) -> Call:
        bias, module = self._bias.value.strip(), self._module.value.strip()
        self._module.visible = bool(module)
        with blame(self._bias):
            shift = Hex(read_bias(bias)) if bias else None
        options = {"bias": shift, "returns": self._returns.value, "module": module or None}
        given = {name: value for name, value in options.items() if value is not None}
        call = self.host.call.backtrace(self._pasted.value, **given)
        frames = run(call)
        self._summary.value = self._summarise(frames) if self._pasted.value.strip() else ""
        self._module.visible = bool(module or frames["note"].str.startswith(OTHER_FILE).any())
        return call

    def _visited_frames(self, trail: Trail) -> Call:
        info, name = self.host.info, trail[-1].name or "the block"
        found = info.follow(trail)
        starts = info.ranges(found[-1])["low"].tolist() if len(found) == len(trail) else []
        words = f"Where the code of {name} starts." if starts else f"This build has no code for {name}."
        back = "Back to the pasted text" if self._pasted.value.strip() else "Close"
        self._summary.value = [words, "  ", Piece(back, action=partial(self.visit, None))]
        call = self.host.call.backtrace(hex_text(starts[0]) if starts else "")
        frames = run(call)
        owners = frames["owner"][frames["entry"].isin(found)].tolist() if "owner" in frames else []
        return call.query(f"owner == {owners[0]}") if owners else call

    def _columns(self, frames: pd.DataFrame) -> list[Column]:
        running = Column("runtime_address", hex_text, title="That address plus the load bias")
        return [
            *[Column("frame", title="The number that the text gives it")] * _has_any(frames, "frame"),
            Column("address", hex_text, title="In the file; for a return address, one byte before it"),
            *[running] * any(frames.attrs["biases"]),
            *[Column("source")] * (len(self.host.info.binaries) > 1),
            *place_columns(),
            Column("depth", title="0 is the innermost inline frame"),
            Column("qualified_name", dress=self._into_tree, keeps_end=True, least=28),
            Column("file", short_path, keeps_end=True),
            *map(Column, ("line", "column")),
            *[Column("shared_with", title="The other functions at this address")]
            * _has_any(frames, "shared_with"),
            *[Column("note", least=30)] * _has_any(frames, "note"),
            Column("symbol", demangle),
            Column("text_line", title="The line of the pasted text"),
            Column("text", lambda text: Piece(text, "muted")),
        ]

    @untracked()
    def _choose_first_known(self) -> None:
        rows = passing_rows(self.table)
        known = rows.index[rows["entry"].notna() | rows["line"].notna()]
        if self.table.selected is None and len(rows):
            self.table.select(known[0] if len(known) else rows.index[0])

    def _summarise(self, frames: pd.DataFrame) -> str:
        asked = frames.drop_duplicates("asked")
        found = asked["found_by"].notna()
        parts = [f"{found.sum():,} of {plural(len(asked), 'frame')} found in this file."]
        is_other_build = frames["note"].str.endswith(OTHER_BUILD).any()
        if is_other_build:
            parts.append("The text does not fit this file; open the build that printed it.")
        if len(biases := frames.attrs["biases"]) > 1:
            parts.append(f"The text holds {len(biases):,} runs, each with its own load bias.")
        elif frames.attrs["bias"] and not self._bias.value.strip():
            parts.append(f"The text gives a load bias of {frames.attrs['bias']:#x}.")
        elif asked["address"].notna().any() and not (found.any() or frames.attrs["bias"] or is_other_build):
            parts.append("If the program was loaded at another address, give its load bias.")
        if returns := frames["address"][frames["is_return"] & frames["found_by"].notna()].nunique():
            parts.append(f"{plural(returns, 'return address', 'return addresses')} moved back into the call.")
        return " ".join(parts)

    @property
    def _found_frame(self) -> Record | None:
        row = self.table.selected
        return row if row and row["found_by"] else None

    def _show_note(self) -> None:
        """Repeat the chosen frame's note in full, since its column may be out of view."""
        row = self.table.selected
        self._note.value = (row and row["note"]) or ""

    def _list_variables(self) -> None:
        row = self._found_frame
        self._detail.visible = row is not None
        self._doubt.value = (
            _BY_LINE if row and row["found_by"] == "line" and row["address"] is not None else ""
        )
        if row is None or row["address"] is None:
            self._variables.show(None, empty="Several copies of this code fit, so its variables are unknown.")
        else:
            owner = {"owner": row["owner"]} if row.get("owner") else {}
            variables = self.host.call.variables_at(Hex(row["address"]), **owner)
            self._variables.show(variables.query(f"depth >= {row['depth']}"))

    def _show_unwinding(self) -> None:
        frame, self._unwinding.value = self.table.selected, ""
        if frame is None or (address := frame["address"]) is None:
            return
        # A file may have no unwind table, which the File tab explains.
        with suppress(ExplorerError):
            rows = self.host.info.unwind(address)
            rows = rows[(rows["low"] <= address) & (address < rows["high"])]
            for row in records_of(rows[rows["source"] == frame["source"]] if self.host.info.slices else rows):
                rules = ", ".join(f"{name} {row[name]}" for name in rule_columns(row) if row[name])
                show = partial(self._open_unwinding, row["low"], row["source"])
                self._unwinding.value = [
                    f"To find the caller: {rules or 'unknown'}.  ",
                    Piece("Unwind table", action=show),
                ]

    def _open_unwinding(self, low: int, source: str) -> None:
        self.host.page(OverviewPage).show_unwinding(low, source)

    def _show_source(self) -> None:
        if row := self._found_frame:
            self._source.show(self.host.info, row["file"], row["line"])

    def _into_tree(self, row: Record, name: Content) -> Content:
        return self.link(row["entry"], name)

    @staticmethod
    def _mark(variable: Record) -> str:
        return "muted" if variable["kind"] == "optimised out" else ""
