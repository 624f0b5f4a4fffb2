"""The layouts that differ between the open file and another build."""

import pandas as pd

from explorer import dwarf, samples
from explorer.core import files
from explorer.core.layouts import offset_text
from explorer.widgets.dwarf.layout_view import declaration_lines
from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import Choice, Code, Column, Content, Piece, Record, Source, Split, Stack, Table

_ROLES = {"new": "newer", "old": "older"}
_HOW = (
    "Open another build above. To see what a rebuild changes, open this same file there, rebuild and reload."
)
_SAMPLES = {
    "The small program's next revision": samples.path("dwarf/inventory-revised"),
    "The small program": samples.path("dwarf/inventory"),
}
_STYLES = {"added": "good", "removed": "error"}


class ComparePage(Page):
    tab = "Compare"
    table: Table

    def build(self) -> None:
        self._other: dwarf.DebugInfo | None = None
        self._source = Source(on_open=self.show, samples=_SAMPLES, label="Other build")
        self._role = Choice("It is", _ROLES, lambda _: self._compare(self._other))
        self._source.tools.parts = [*self._source.tools.parts, self._role]
        columns = [
            Column("name", render=lambda row: self._linked(row, "layout", row["name"])),
            Column("member", render=lambda row: self._linked(row, "entry", row["member"] or "")),
            Column("change", lambda change: Piece(change, _STYLES.get(change, ""))),
            Column("offset", render=lambda row: _change(row, "bit_offset"), right=True),
            Column("bytes", render=lambda row: _change(row, "bit_size"), right=True),
            Column("type", render=lambda row: _change(row, "type")),
        ]
        self.table = Table(
            "Changes",
            columns,
            on_select=self._choose,
            height=8,
            facets=["change", "name"],
            shortcuts={"Whole types": "member.isna()"},
        )
        self._codes = {side: Code(f"The {role} layout") for side, role in _ROLES.items()}
        self._sides = {side: Stack(self._codes[side]) for side in ("old", "new")}
        self._both = Split(self._sides["old"], self._sides["new"], 0.5)
        self.parts = [self._source, self.table, self._both]

    def fill(self, info: dwarf.DebugInfo) -> None:
        self._compare(self._other if len(info.index) else None)

    def show(self, other: files.Source | dwarf.DebugInfo) -> None:
        self.host.show_tab(self.tab)
        self._compare(
            other if isinstance(other, dwarf.DebugInfo) else dwarf.load(other, self.host.debug_dirs)
        )
        self._source.opened(other)

    def _builds(self, other: dwarf.DebugInfo) -> dict[str, dwarf.DebugInfo]:
        return {"old": self.host.info, "new": self.host.info, self._role.value: other}

    def _compare(self, other: dwarf.DebugInfo | None) -> None:
        changes = pd.DataFrame() if other is None else dwarf.diff(**self._builds(other))
        self._other = other or self._other
        self.table.empty = _HOW if other is None else "No layout differs between the two builds."
        path = other and other.binaries[0].path
        named = {"old": "info", "new": "info", self._role.value: repr(str(path)) if path else "other"}
        self.table.code = "dwarf.diff({old}, {new})".format(**named)
        self.table.show(changes)
        self._both.visible = False
        if len(shown := self.table.frame):
            self.table.select(shown.index[0])

    def _choose(self, row: Record) -> None:
        assert self._other is not None
        for side, build in self._builds(self._other).items():
            entry = row[f"{side}_layout"]
            self._sides[side].title = f"{_ROLES[side].capitalize()}: {build.name}"
            if entry is None:
                self._codes[side].show([Piece("It is not in this build.", "muted")])
            else:
                lines, member = build.layout(entry).lines(), row[f"{side}_entry"]
                lit = (
                    number
                    for number, (_, shown) in enumerate(lines)
                    if member is not None and shown == member
                )
                self._codes[side].show(declaration_lines(lines), lit=next(lit, None))
        self._both.visible = True

    def _linked(self, row: Record, column: str, text: str) -> Content:
        """The tree shows only the open file."""
        entry = row[f"{'old' if self._role.value == 'new' else 'new'}_{column}"]
        return text if entry is None or not text else self.link(entry, text)


def _change(row: Record, name: str) -> Content:
    values = [row[f"{side}_{name}"] for side in ("old", "new")]
    texts = [value if isinstance(value, str) else offset_text(value) for value in values if value is not None]
    return " → ".join(texts) if len(set(texts)) > 1 else Piece("".join(texts[:1]), "muted" * (len(texts) > 1))
