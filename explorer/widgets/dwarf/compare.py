"""The types, functions and variables that differ between the open file and another build."""

import os
from functools import partial

import numpy as np
import pandas as pd

from explorer import samples
from explorer.core import files
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.layout_view import declaration_lines
from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import (
    Bar,
    Button,
    Call,
    Choice,
    Code,
    Column,
    Content,
    Piece,
    Record,
    Source,
    Split,
    Stack,
    Table,
    Text,
    Tracked,
    api,
    named,
    plain,
    run,
)

_AGES = {"old": "older", "new": "newer"}
_SINCE = "What changed since I opened it"
_HOW = f"Open another build above, or rebuild this file and press “{_SINCE}”."
_SAMPLES = {
    "The small program's next revision": samples.path("dwarf/inventory-revised"),
    "The small program": samples.path("dwarf/inventory"),
}
_SHORTCUTS = {
    "Breaks callers": "breaks",
    "Whole types": "member.isna() and symbol.isna()",
    "Functions and variables": "symbol.notna()",
}
_STYLES = {"added": "good", "removed": "error"}


class ComparePage(Page):
    tab = "Compare"
    table: Table

    first_build: Call
    """The open file as it was before any reload."""

    other = Tracked[Call | None]()
    _builds = Tracked[dict[str, DebugInfo]]()

    def build(self) -> None:
        self._source = Source(
            on_open=self.show, on_clear=partial(self._use, None), samples=_SAMPLES, label="Other build"
        )
        self._role = Choice("The other build is", {None: "automatic", **_AGES})
        self._since = Button(_SINCE, self._compare_with_first, title="Read the file again, and compare")
        self._direction = Text(style="muted grow")
        self.table = Table(
            "Changes",
            key=["name", "member", "change", "symbol"],
            chooses_first=True,
            height=8,
            empty="No type, function or variable differs between the two builds.",
            facets=["change", "kind", "name"],
            shortcuts=_SHORTCUTS,
        )
        self._codes = {side: Code(f"The {age} layout") for side, age in _AGES.items()}
        self._sides = {side: Stack(code) for side, code in self._codes.items()}
        self._both = Split(self._sides["old"], self._sides["new"], 0.5)
        self.parts = [self._source, Bar(self._since, self._role, self._direction), self.table, self._both]
        self.derive(self._compare, self.table, self._direction)
        self.derive(self._show_layouts, self._both)

    def show(self, other: files.Source | DebugInfo) -> None:
        self._use(self.host.loaded("other", other), other)
        self.host.tab_area.open(self.tab)

    def _use(self, other: Call | None, source: object = None) -> None:
        self.other = other
        self._source.opened(source)

    def _compare_with_first(self) -> None:
        if self.host.source.path is not None:
            self.host.source.reload()
            self._use(self.first_build, run(self.first_build))
        elif path := _path(self.host.info):
            self.show(path)
        self._role.value = None

    def _compare(self) -> None:
        info = self.host.info
        self._since.enabled = _path(info) is not None
        self._builds, self._direction.value = {}, ""
        if (other := self.other) is None:
            self.table.show(None, empty=_HOW)
            return
        build = run(other)
        is_same_file = other is self.first_build or (_path(info) is not None and _path(info) == _path(build))
        # Of two readings of one file, the earlier is the older build.
        is_earlier = is_same_file and build.read_at < info.read_at
        calls = [other, self.host.call] if is_earlier else [self.host.call, other]
        names = [run(call).name for call in calls]
        if is_same_file:
            names = [f"{names[0]} as it was", f"{names[1]} as it was read last"]
            if _contents_differ(info, build):
                # No path leads to that build any more.
                calls[0] = named("earlier", run(calls[0]))
        if self._role.value == ("new" if is_earlier else "old"):
            calls, names = calls[::-1], names[::-1]
        changes = api.dwarf.diff(*calls)
        self.table.show(changes, self._columns(run(changes)))
        self._builds = dict(zip(_AGES, map(run, calls), strict=True))
        self._direction.value = f"From {names[0]} to {names[1]}.{_verdict(run(changes))}"
        for (side, age), name in zip(_AGES.items(), names, strict=True):
            self._sides[side].title = f"{age.capitalize()}: {name}"

    def _columns(self, changes: pd.DataFrame) -> list[Column]:
        has_bits = any((changes[name] % 8).any() for name in changes if "_bit_" in name)
        measures = ["value", "offset", "byte_size", *["bit_offset", "bit_size"] * has_bits, "type"]
        measures = [name for name in measures if changes[[f"old_{name}", f"new_{name}"]].count().any()]
        return [
            Column("name", dress=partial(self._linked, None), keeps_end=True),
            Column("member", dress=partial(self._linked, "entry"), keeps_end=True),
            Column("change", lambda change: Piece(change, _STYLES.get(change, ""))),
            Column(
                "breaks", _breaks, title="Whether code that was compiled against the older build is affected"
            ),
            *(
                Column(f"{side}_{measure}", dress=partial(_muted_if_same, measure))
                for measure in measures
                for side in _AGES
            ),
            Column("through", dress=self._through, title="An exported function or variable that leads to it"),
            Column("kind"),
        ]

    def _show_layouts(self) -> None:
        row = self.table.selected
        self._both.visible = row is not None
        if row is None:
            return
        for side, build in self._builds.items():
            if (entry := row[f"{side}_layout"]) is None:
                self._codes[side].show(_symbol_lines(build, row, side))
                continue
            lines, member = build.layout(entry).lines(), row[f"{side}_entry"]
            lit = (
                number for number, (_, shown) in enumerate(lines) if member is not None and shown == member
            )
            self._codes[side].show(declaration_lines(lines), lit=next(lit, None))

    def _linked(self, column: str | None, row: Record, words: Content) -> Content:
        """The tree shows only the open file. A name leads to its type, function or variable."""
        column = column or ("layout" if row["symbol"] is None else "entry")
        side = "old" if self._builds.get("old") is self.host.info else "new"
        return self.link(row[f"{side}_{column}"], words)

    def _through(self, row: Record, words: Content) -> Content:
        return self.link(row["through_entry"] if self._builds.get("old") is self.host.info else None, words)


def _verdict(changes: pd.DataFrame) -> str:
    if changes.empty:
        return ""
    count, open_cases = int(changes["breaks"].sum()), int(changes["breaks"].isna().sum())
    return f" Changes that break callers: {count:,} of {len(changes):,}" + (
        f", and {open_cases:,} more may." if open_cases else "."
    )


def _breaks(breaks: bool) -> Content:
    return Piece("yes", "error") if breaks else Piece("no", "muted")


def _symbol_lines(build: DebugInfo, row: Record, side: str) -> list[Content]:
    """Return the declaration and the symbol of a function or variable, if this build has it."""
    if row["symbol"] is None or row["change"] == ("added" if side == "old" else "removed"):
        return [Piece("It is not in this build.", "muted")]
    symbol = Piece(f"/* symbol {row['symbol']} */", "muted")
    if (entry := row[f"{side}_entry"]) is None:
        return [Piece("The debug information does not describe it.", "muted"), symbol]
    declared = entry if row["kind"] == "function" else build.types.type_of(entry)
    return [f"{build.types.declaration(declared, row['name'])};", symbol]


def _path(build: DebugInfo) -> str | None:
    path = build.binaries[0].path if build.binaries else None
    return None if path is None else os.path.abspath(path)


def _contents_differ(*builds: DebugInfo) -> bool:
    first, second = (
        [section.data for binary in build.binaries for section in binary.sections if section.data is not None]
        for build in builds
    )
    return len(first) != len(second) or not all(map(np.array_equal, first, second))


def _muted_if_same(measure: str, row: Record, words: Content) -> Content:
    return Piece(plain(words), "muted") if row[f"old_{measure}"] == row[f"new_{measure}"] else words
