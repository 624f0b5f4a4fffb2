"""The table of instructions with its jump arrows, and the panel beside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from explorer import ascend
from explorer.ascend.flow import jump_rows
from explorer.ascend.lengths import LONGEST_INSTRUCTION
from explorer.ascend.patterns import Pattern
from explorer.core.errors import ExplorerError
from explorer.core.steps import Span
from explorer.widgets.ascend.detail import Detail
from explorer.widgets.ascend.texts import KIND, WORD
from explorer.widgets.parts import (
    Bytes,
    Column,
    Content,
    Part,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    hex_text,
    plural,
)
from explorer.widgets.parts.rows import records_of

_MOST_LINKS = 12
_MOST_LOOP_BARS = 8


class Listing(Split):
    """`describe` adds facts about the chosen row, and the parts `above` stand over them."""

    def __init__(
        self, *above: Part, describe: Callable[[Record], dict[str, Content]] = lambda row: {}, height: int
    ) -> None:
        self._describe = describe
        self.table = Table(
            "Instructions",
            on_select=self._chosen,
            mark=_mark,
            height=height,
            empty="Paste words or a dump, open a kernel, or choose a sample.",
            example='kind == "branch"',
            facets=["kind", "mode", "function"],
            shortcuts={"msdebug differs": "msdebug_differs == True"},
        )
        self.detail = Detail()
        self.bytes = Bytes("Code", self._byte_clicked, per_line=8, height=3, styles={"": "muted"})
        super().__init__(self.table, Stack(*above, self.detail, self.bytes), share=0.66)
        self.bytes.visible = False

    def show(
        self,
        frame: pd.DataFrame,
        chip: str,
        patterns: tuple[Pattern, ...],
        code: Sequence[tuple[int, bytes]] = (),
        keep_place: bool = True,
    ) -> None:
        """`code` holds the stretches of bytes that the rows were decoded from, each with its address."""
        is_code = "target" in frame
        arrows = jump_rows(frame) if is_code else None
        frame = ascend.mark_loops(frame) if is_code else frame
        self._frame, self._chip, self._patterns, self._code = frame, chip, patterns, code
        before = self.table.selected if keep_place else None
        self.table.columns = list(self._columns(frame, chip))
        self.table.show(frame, arrows=arrows)
        self.detail.clear()
        self.bytes.visible = False
        if before and self.table.rows.position_of(before.id) is not None:
            self.table.select(before.id)
        elif self.table.rows.count():
            self.table.rows.pick(0)

    def go_to(self, address: int, *, focus: bool = True) -> None:
        label = self._row_at(address)
        if label is None:
            raise ExplorerError(f"no instruction is at {address:#x}")
        self.table.select(label)
        if focus:
            self.table.rows.focus()

    def link(self, address: int) -> Piece:
        if self._row_at(address) is None:
            return Piece(hex_text(address), "muted", title="Outside this code")
        return Piece(hex_text(address), action=partial(self.go_to, address))

    def _row_at(self, address: int) -> int | None:
        starts, sizes = self._frame["address"].to_numpy(), self._frame["byte_size"].to_numpy()
        if not 0 <= address < 1 << 64 or not len(starts):
            return None
        row = int(starts.searchsorted(np.uint64(address), side="right")) - 1
        if not 0 <= address - int(starts[row]) < sizes[row]:
            # Only the stretches of a pasted dump can be out of order.
            row = int((starts == address).argmax())
        return self._frame.index[row] if 0 <= address - int(starts[row]) < sizes[row] else None

    def _columns(self, frame: pd.DataFrame, chip: str) -> Iterator[Column]:
        if "loop_depth" in frame:
            yield Column("address", hex_text)
            yield Column("loop", render=_loop_bars, right=False, title="A bar for each loop around the row")
        yield from (WORD, Column("name"), KIND, Column("byte_size"))
        if "as_simt" in frame and chip == "950":
            yield Column("mode", title="The instruction set that this answer assumes")
        yield Column("target", self.link)
        yield Column("msdebug", render=_msdebug, title="What msdebug reports, where that differs")
        if "function" in frame and frame["mode"].nunique() > 1:
            yield Column("mode")

    def _chosen(self, row: Record) -> None:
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
                if self.bytes.data is not data:
                    self.bytes.show(data, partial(self._spans, address), address)
                self.bytes.light(Span(offset, min(offset + row["byte_size"], len(data))))
                self.bytes.visible = True
                return

    def _spans(self, base: int, start: int, stop: int) -> Iterator[Span]:
        addresses = self._frame["address"]
        near = self._frame[addresses.between(max(base, base + start - LONGEST_INSTRUCTION), base + stop - 1)]
        for row in records_of(near):
            yield Span(row["address"] - base, row["address"] - base + row["byte_size"], row["name"] or "")

    def _byte_clicked(self, offset: int) -> None:
        self.go_to(self.bytes.address + offset, focus=False)


def _mark(row: Record) -> str:
    starts_block = "block" in row and row["block"] == row["address"]
    trouble = "error" if row["cut_off"] else "warning" if row["msdebug_differs"] else ""
    return f"{'start' * starts_block} {trouble}".strip()


def _loop_bars(row: Record) -> Piece:
    depth = min(row["loop_depth"], _MOST_LOOP_BARS)
    is_head = row["loop"] == row["address"]
    return Piece("│" * (depth - is_head) + "┌" * is_head, title=f"In {plural(row['loop_depth'], 'loop')}")


def _msdebug(row: Record) -> str:
    return f"≠ {row['msdebug_kind']}, {row['msdebug_size']}" if row["msdebug_differs"] else ""
