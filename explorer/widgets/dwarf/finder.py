"""Search by name and tag, and the jump to an offset."""

import re
import weakref
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.dwarf import DebugInfo, tag_code, tag_name
from explorer.widgets.dwarf.macros import MacroList
from explorer.widgets.dwarf.page import Host, passing_rows, short_tag
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Hex,
    Input,
    Menu,
    Piece,
    Stack,
    Table,
    Text,
    Toggle,
    Tracked,
    hex_text,
    run,
    untracked,
)

# As llvm-dwarfdump and readelf print them: 0x0000002a:, <0x2a> or <1><2a>:
_OFFSET = re.compile(r"(?:<\d+>)?[<(]?(?:0x)?([0-9a-f]{1,15})[>)]?:?", re.IGNORECASE)
_MOST_INSPECTED = 100_000

_Query = tuple[str, str | None, bool]


class Finder(Stack):
    """Itself the list of hits, shown only while there is a search. `controls` go in the tab's bar."""

    tag = Tracked[str | None]()
    _shared_offset = Tracked[int | None]()
    """An offset at which several sections have an entry. Those are listed until the next search."""

    def __init__(self, host: Host, tree: Table, visit: Callable[[int], None]) -> None:
        self._host, self._tree, self._visit = host, tree, visit
        self._query: _Query | None = None
        self._searched: weakref.ref[DebugInfo] | None = None
        self._hit_in_tree: int | None = None
        self.name = Input("Search", placeholder="all or part of a name")
        self.regex = Toggle("regex")
        self._tags = Menu("Any tag", self._tag_choices)
        self._offset = Input("Offset", self._jump, placeholder="0x2a", width=10)
        self.controls = [self.name, self.regex, self._tags, self._offset]
        self._summary = Text(style="muted")
        self.hits = Table(
            "Hits",
            key=lambda old: None,
            mark=lambda row: "muted" if row["declaration"] else "",
            height=5,
            empty="No entry matches.",
            example='type == "int"',
            facets=["tag"],
        )
        self.macros = MacroList(height=3)
        super().__init__(self._summary, self.hits, self.macros)

    def search(self, name: str | None, tag: str | int | None, regex: bool) -> None:
        """Start a new search, with no filter on its hits."""
        if not isinstance(name, str | None):
            raise ExplorerError(f"the name to find must be text, not {type(name).__name__}")
        self.tag = tag_name(tag_code(tag)) if tag else None
        self.regex.value, self._query = bool(regex), None
        self.name.on_change(name or "")
        self.hits.set_filter("")
        self.macros.table.set_filter("")

    def list_hits(self) -> None:
        """Run the search that the controls describe, and choose its first definition."""
        info, query = self._host.info, (self.name.value.strip(), self.tag, self.regex.value)
        is_reload = query == self._query and self._searched is not None and self._searched() is not info
        if query != self._query:
            self._shared_offset = None
        self._query, self._searched, self._hit_in_tree = query, weakref.ref(info), None
        self._tags.label = short_tag(self.tag) if self.tag else "Any tag"
        hits, macros, summary = self._find(*query)
        self.macros.visible = macros is not None and len(run(macros)) > 0
        self.macros.table.show(macros if self.macros.visible else None)
        self.hits.visible = not (self.macros.visible and hits is not None and run(hits).empty)
        self.visible = hits is not None
        self._summary.value = [summary, "  ", Piece("Close", action=partial(self.search, "", None, False))]
        self.hits.show(hits, self._columns())
        if hits is not None and not is_reload:
            self._choose_definition()

    def keep_in_step(self) -> None:
        """Reveal a hit that has just been chosen, and otherwise mark the hit that the tree is at."""
        hit = self.hits.selected
        if hit is not None and hit.id != self._hit_in_tree:
            self._visit(hit.id)
        elif hit is None and self._lists(self._hit_in_tree):
            self._tree.select(None)
        chosen = self._tree.selected
        self._hit_in_tree = chosen.id if chosen and self._lists(chosen.id) else None
        self.hits.select(self._hit_in_tree)

    def _lists(self, entry: int | None) -> bool:
        return self.hits.has(entry) and self.hits.rows.locate(entry) is not None

    def _find(self, name: str, tag: str | None, regex: bool) -> tuple[Call | None, Call | None, str]:
        """Return the calls for the entries and for the macros that fit, and a sentence about them."""
        call, tagged = self._host.call, {"tag": tag} if tag else {}
        if (offset := self._shared_offset) is not None:
            return call.at_offset(Hex(offset)), None, f"Several sections have an entry at {offset:#x}."
        if not name:
            return call.table(tag) if tag else None, None, f"Every {tag}."
        pattern = name if regex else None
        if regex:
            summary = f"Names that match {name}."
        elif len(run(hits := call.find(name, **tagged))):
            summary = f"Entries {'named' if (run(hits)['name'] == name).all() else 'that fit'} {name}."
        elif not tag and len(self._host.info.macros(name)):
            summary = f"Macros named {name}."
        else:
            pattern = f"(?i){re.escape(name)}"
            summary = f"Nothing has exactly that name; these names contain {name}."
        macros = call.macros(name)
        if pattern is not None:
            hits, macros = call.find(pattern, **tagged, regex=True), call.macros(pattern, regex=True)
        has_any = len(run(hits)) or (not tag and len(run(macros)))
        return hits, None if tag else macros, summary if has_any else ""

    def _columns(self) -> list[Column]:
        call = self._host.call
        return [
            Column("tag", short_tag),
            Column("name", keeps_end=True),
            Column("type", derive=call.entry_types),
            Column(
                "within", derive=call.parent_names, title="Its class, namespace or function", keeps_end=True
            ),
            Column("offset", hex_text),
            Column("declaration", lambda flag: "yes" * flag, derive=call.are_declarations, right=False),
        ]

    @untracked()
    def _choose_definition(self) -> None:
        """Users are after the definition, of which there is often one among many declarations and calls."""
        if len(hits := passing_rows(self.hits).head(_MOST_INSPECTED)):
            self.hits.select(self._host.info.likeliest(hits))

    def _tag_choices(self) -> Iterator[Content]:
        yield Piece("Any tag", action=partial(setattr, self, "tag", None))
        counts = np.bincount(self._host.info.index.tag)
        for name, count in sorted((tag_name(code), counts[code]) for code in np.flatnonzero(counts).tolist()):
            yield [
                Piece(short_tag(name), "code", partial(setattr, self, "tag", name)),
                Piece(f"{count:,}", "muted"),
            ]

    def _jump(self, text: str) -> None:
        if not text.strip():
            return
        if not (match := _OFFSET.fullmatch(text.strip())):
            raise ExplorerError("write the offset in hex, such as 0x2a")
        info, offset = self._host.info, int(match[1], 16)
        hits = info.at_offset(offset)
        if len(hits) > 1:
            self._shared_offset = offset
        elif len(hits):
            self._visit(int(hits.index[0]))
        elif near := info.index.at_offset(offset):
            # The visit reads the tree's selection, so this message goes when the user moves on.
            self._visit(near[0])
            raise ExplorerError(f"no entry starts at {offset:#x}; the nearest is shown")
        else:
            raise ExplorerError(f"{offset:#x} is outside every unit")
