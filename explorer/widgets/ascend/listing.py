"""The table of instructions with its jump arrows, and the panel beside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer import ascend
from explorer.core.errors import ExplorerError
from explorer.core.steps import Span
from explorer.widgets import parts
from explorer.widgets.ascend.detail import Detail
from explorer.widgets.ascend.texts import KIND, WORD
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Piece,
    Record,
    api,
    hex_text,
    plural,
    records_of,
    run,
)

_MOST_LINKS = 12
_MOST_LOOP_BARS = 8


class Listing(parts.Split):
    """`describe` adds facts about the chosen row, and the parts `above` stand over them."""

    def __init__(
        self,
        *above: parts.Part,
        describe: Callable[[Record], dict[str, Content]] = lambda row: {},
        height: int,
    ) -> None:
        self._describe = describe
        self._frame = self._earlier_frame = pd.DataFrame()
        self.table = parts.Table(
            "Instructions",
            key=self._same_row,
            chooses_first=True,
            mark=_mark,
            height=height,
            example='kind == "branch"',
            facets=["kind", "unit", "mode", "function"],
            shortcuts={"msdebug differs": "msdebug_differs == True"},
        )
        self.detail = Detail()
        self.bytes = parts.Bytes("Code", self._byte_clicked, per_line=8, height=3, styles={"": "muted"})
        super().__init__(self.table, parts.Stack(*above, self.detail, self.bytes), share=0.66)
        self.derive(self._show_chosen, self.detail, self.bytes)

    def show(
        self,
        rows: Call,
        chip: str,
        patterns: ascend.PatternSource,
        code: Sequence[tuple[int, bytes]] = (),
        empty: str = "Paste words or a dump, open a kernel, or choose a sample.",
        *,
        lines_of: Call | None = None,
    ) -> None:
        """Show the rows. `code` holds the stretches of bytes that they come from, each with its address.

        With `lines_of`, a kernel, each run of rows stands under its line of source.
        """
        is_code = "target" in run(rows)
        rows = api.ascend.mark_loops(rows) if is_code else rows
        rows = api.ascend.under_source_lines(rows, lines_of) if lines_of else rows
        frame = run(rows)
        self._earlier_frame, self._frame = self._frame, frame
        self._chip, self._patterns, self._code = chip, patterns, code
        arrows = ascend.jump_rows(frame) if is_code else None
        self.table.show(rows, list(self._columns(frame, chip)), empty=empty, arrows=arrows)
        self._earlier_frame = frame

    def go_to(self, address: int, *, focus: bool = True) -> None:
        label = self._row_at(address) if len(self.table.result) else None
        if label is None:
            raise ExplorerError(f"no instruction is at {address:#x}")
        self.table.select(label)
        if focus:
            self.table.rows.focus()

    def _same_row(self, old: Record) -> Any:
        """Return the label of the row at the same place in its function, or else at the same address."""
        earlier, frame = self._earlier_frame, self._frame
        if "target" not in earlier or "target" not in frame or old.id not in earlier.index:
            return old.id if old.id in frame.index else None
        address = int(earlier["address"][old.id])
        if "function" not in earlier or "function" not in frame:
            return self._row_at(address)
        was, now = (rows["address"][rows["function"] == old["function"]] for rows in (earlier, frame))
        if was.empty or now.empty:
            return None
        return self._row_at(min(address - int(was.iloc[0]) + int(now.iloc[0]), int(now.iloc[-1])))

    def link(self, address: int) -> Piece:
        if self._row_at(address) is None:
            return Piece(hex_text(address), "muted", title="Outside this code")
        return Piece(hex_text(address), action=partial(self.go_to, address))

    def _row_at(self, address: int) -> Any:
        starts, sizes = self._frame["address"].to_numpy(), self._frame["byte_size"].to_numpy()
        if not 0 <= address < 1 << 64 or not len(starts):
            return None
        row = int(starts.searchsorted(np.uint64(address), side="right")) - 1
        if not 0 <= address - int(starts[row]) < sizes[row]:
            # Only the stretches of a pasted dump can be out of order.
            row = int((starts == address).argmax())
        return self._frame.index[row] if 0 <= address - int(starts[row]) < sizes[row] else None

    def _columns(self, frame: pd.DataFrame, chip: str) -> Iterator[Column]:
        if "target" in frame:
            yield Column("address", hex_text)
            yield Column(
                "loop_depth", _depth, _loop_bars, right=False, title="How many loops are around the row"
            )
        yield from (WORD, Column("name", dress=_name, least=14), KIND, Column("unit"))
        # A kernel's rows need the room. The panel beside them has each one's size and instruction set.
        if "function" not in frame:
            yield Column("byte_size")
        if "as_simt" in frame and chip == "950":
            yield Column("mode", title="The instruction set that this answer assumes")
        yield Column("target", hex_text, lambda row, text: text and self.link(row["target"]))
        yield _MSDEBUG

    def _show_chosen(self) -> None:
        self.bytes.visible = False
        if (row := self.table.selected) is None:
            self.detail.clear()
            return
        if row.get("is_heading"):
            # A heading stands for the instruction under it.
            row = records_of(self._frame.loc[[-1 - row.id]])[0]
        facts: dict[str, Content] = {}
        if "target" in row:
            facts = dict(self._flow_facts(row))
            self._light(row)
        self.detail.show(row, self._chip, self._patterns, facts | self._describe(row))

    def _flow_facts(self, row: Record) -> Iterator[tuple[str, Content]]:
        if row["target"] is not None:
            yield "target", self.link(row["target"])
        elif row["kind"] in ("branch", "call", "launch"):
            yield "target", Piece("not known from the code", "muted")
        arrives = (self._frame["target"] == row["address"]).fillna(False)
        if sources := self._frame["address"][arrives].tolist():
            more = f"and {len(sources) - _MOST_LINKS:,} more" if len(sources) > _MOST_LINKS else ""
            yield "reached from", [[[self.link(source), " "] for source in sources[:_MOST_LINKS]], more]
        block: list[Content] = [self.link(row["block"])]
        if row["loop_depth"]:
            block += [", in the loop at ", self.link(row["loop"]), f" (depth {row['loop_depth']})"]
        yield "block", block

    def _light(self, row: Record) -> None:
        for address, data in self._code:
            offset = row["address"] - address
            if 0 <= offset < len(data):
                if self.bytes.data is not data or self.bytes.address != address:
                    self.bytes.show(data, partial(self._spans, address), address)
                self.bytes.light(Span(offset, min(offset + row["byte_size"], len(data))))
                self.bytes.visible = True
                return

    def _spans(self, base: int, start: int, stop: int) -> Iterator[Span]:
        addresses, longest = self._frame["address"], int(self._frame["byte_size"].max())
        near = self._frame[addresses.between(max(base, base + start - longest), base + stop - 1)]
        for row in records_of(near[near["byte_size"] > 0]):
            yield Span(row["address"] - base, row["address"] - base + row["byte_size"], row["name"] or "")

    def _byte_clicked(self, offset: int) -> None:
        self.go_to(self.bytes.address + offset, focus=False)


def _mark(row: Record) -> str:
    if row.get("is_heading"):
        return "start caption"
    starts_block = "block" in row and row["block"] == row["address"] and "is_heading" not in row
    is_unreadable = row["cut_off"] or row["name"] == ascend.TOO_WIDE
    trouble = "error" if is_unreadable else "warning" if row["msdebug_differs"] else ""
    return f"{'start' * starts_block} {trouble}".strip()


def _name(row: Record, text: Content) -> Content:
    return Piece(row["name"], "strong", title=row["source_file"] or "") if row.get("is_heading") else text


def _depth(depth: int) -> str:
    return str(depth or "")


def _loop_bars(row: Record, text: Content) -> Content:
    depth = min(row["loop_depth"], _MOST_LOOP_BARS)
    is_head = row["loop"] == row["address"]
    bars = "│" * (depth - is_head) + "┌" * is_head
    return text and [Piece(f"{text} ", "muted"), Piece(bars, title=f"In {plural(row['loop_depth'], 'loop')}")]


_MSDEBUG = Column(
    "msdebug",
    dress=lambda row, text: text and ["≠ ", text],
    derive=api.ascend.msdebug_difference,
    title="What msdebug reports, where that differs",
)
