"""Search by name and tag, and the jump to an offset."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.core.errors import ExplorerError
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.widgets.dwarf.page import Host, short_tag
from explorer.widgets.parts import (
    Column,
    Content,
    Input,
    Menu,
    Piece,
    Record,
    Stack,
    Table,
    Text,
    Toggle,
    hex_text,
)

# As llvm-dwarfdump and readelf print them: 0x0000002a:, <0x2a> or <1><2a>:
_OFFSET = re.compile(r"(?:<\d+>)?[<(]?(?:0x)?([0-9a-f]{1,15})[>)]?:?", re.IGNORECASE)
_MOST_INSPECTED = 100_000


class Finder(Stack):
    """Itself the list of hits, shown only while there is a search. `controls` go in the tab's bar."""

    def __init__(self, host: Host, visit: Callable[[int], None], on_toggle: Callable[[bool], None]) -> None:
        self._host = host
        self._visit = visit
        self._toggled = on_toggle
        self._tag: str | None = None
        self._name = Input("Search", lambda _: self.repeat(), placeholder="all or part of a name")
        self._regex = Toggle("regex", lambda _: self.repeat())
        self._tags = Menu("Any tag", self._tag_choices)
        self._offset = Input("Offset", self._jump, placeholder="0x2a", width=10)
        self.controls = [self._name, self._regex, self._tags, self._offset]
        self._summary = Text(style="muted")
        columns = [
            Column("tag", render=self._tag_cell),
            Column("name"),
            Column("type", render=lambda row: host.info.types.summary(row.id)),
            Column("within", render=self._parent_name),
            Column("offset", hex_text),
        ]
        self.hits = Table(
            "Hits",
            columns,
            on_select=lambda row: visit(row.id),
            height=5,
            empty="No entry matches.",
            example="depth == 1",
            facets=["tag"],
        )
        super().__init__(self._summary, self.hits)
        self.visible = False

    def search(self, name: str | None, tag: str | int | None, regex: bool) -> None:
        if not isinstance(name, str | None):
            raise ExplorerError(f"the name to find must be text, not {type(name).__name__}")
        self._tag = tag_name(tag_code(tag)) if tag else None
        self._name.value, self._regex.value = name or "", bool(regex)
        self.repeat()

    def carry_over(self) -> None:
        """Search a file that was just opened. A mistake left in the box must not stop it from opening."""
        self._offset.value = ""
        try:
            self.repeat()
        except ExplorerError:
            self._show(None, "", "")

    def repeat(self) -> None:
        """Run the search that the controls describe."""
        name, tag, regex = self._name.value.strip(), self._tag, self._regex.value
        self._tags.label = short_tag(tag) if tag else "Any tag"
        info = self._host.info
        if not name:
            self._show(tag and info.table(tag), f"Every {tag}.", f"info.table({tag!r})")
            return
        hits = info.find(name, tag, regex)
        summary = f"Names that match {name}." if regex else f"Entries named {name}."
        if not regex and hits.empty:
            summary = f"Nothing has exactly that name; these names contain {name}."
            name, regex = f"(?i){re.escape(name)}", True
            hits = info.find(name, tag, regex)
        arguments = [repr(name), *[f"tag={tag!r}"] * bool(tag), *["regex=True"] * regex]
        self._show(hits, summary if len(hits) else "", f"info.find({', '.join(arguments)})")

    def _show(self, hits: pd.DataFrame | None, summary: str, code: str) -> None:
        self.visible = hits is not None
        self._toggled(self.visible)
        self._summary.value = [summary, "  ", Piece("Close", action=partial(self.search, "", None, False))]
        self.hits.code = code
        self.hits.show(pd.DataFrame() if hits is None else hits, keep_filter=False)
        if hits is not None and len(hits):
            # Users are after the definition, of which there is often one among many declarations.
            self.hits.select(hits.index[np.argmin(self._are_declarations(hits.index[:_MOST_INSPECTED]))])

    def _are_declarations(self, ids: ArrayLike) -> np.ndarray:
        return self._host.info.index.column(ids, "declaration").flag

    def _tag_cell(self, row: Record) -> Content:
        declared = self._are_declarations([row.id])[0]
        return [short_tag(row["tag"]), Piece(" declared" if declared else "", "muted")]

    def _parent_name(self, row: Record) -> str:
        return "" if row["parent"] is None else self._host.info.index.name(row["parent"]) or ""

    def _tag_choices(self) -> Iterator[Content]:
        yield Piece("Any tag", action=partial(self._choose_tag, None))
        counts = np.bincount(self._host.info.index.tag)
        for name, count in sorted((tag_name(code), counts[code]) for code in np.flatnonzero(counts).tolist()):
            yield [
                Piece(short_tag(name), "code", partial(self._choose_tag, name)),
                Piece(f"{count:,}", "muted"),
            ]

    def _choose_tag(self, tag: str | None) -> None:
        self._tag = tag
        self.repeat()

    def _jump(self, text: str) -> None:
        if not text.strip():
            return
        if not (match := _OFFSET.fullmatch(text.strip())):
            raise ExplorerError("write the offset in hex, such as 0x2a")
        info, offset = self._host.info, int(match[1], 16)
        hits = info.at_offset(offset)
        if len(hits) > 1:
            self._show(
                hits, f"Several sections have an entry at {offset:#x}.", f"info.at_offset({offset:#x})"
            )
        elif len(hits):
            self._visit(int(hits.index[0]))
        elif near := info.index.at_offset(offset):
            self._visit(near[0])
            raise ExplorerError(f"no entry starts at {offset:#x}; the nearest is shown")
        else:
            raise ExplorerError(f"{offset:#x} is outside every unit")
