"""Where flash and RAM go, as a treemap over a table. It is a view of the Sizes tab."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from explorer import samples
from explorer.core import files
from explorer.core.errors import one_of
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.page import Page, short_path
from explorer.widgets.parts import (
    Bar,
    Call,
    Choice,
    Column,
    Content,
    Input,
    Piece,
    Record,
    Source,
    Stack,
    Table,
    Text,
    Tile,
    Tracked,
    Treemap,
    api,
    blame,
    hex_text,
    hue,
    linked,
    plural,
    records_of,
    run,
)

_GROUPINGS = {
    "folder": "folder, file and function",
    "section": "section",
    "symbol": "symbol",
    "file": "source file",
    "function": "function, with inlined code",
    "template": "template",
}
_MEASURES = {"byte_size": "in memory", "stored_size": "stored (flash)", "ram_size": "in RAM"}
_SAMPLES = {"The firmware's first release": samples.path("dwarf/firmware/thermostat-1.elf")}
_FORMATS: dict[str, Callable[[Any], Content]] = {
    **dict.fromkeys(("address", "load_address"), hex_text),
    **dict.fromkeys(("name", "kind", "section", "aliases", "line"), str),
    **dict.fromkeys(("file", "source"), short_path),
    **{f"{size}_change": "{:+,}".format for size in _MEASURES},
}
_HUES = {"folder": hue(0), "file": hue(5), "code": hue(2), "data": hue(1), None: hue(0)}
_MOST_TILES = 150


class FootprintView(Stack):
    """`switch` is the Sizes tab's choice between this view and the other."""

    old = Tracked[Call | None]()

    def __init__(self, page: Page, switch: Choice) -> None:
        self._page, self._host = page, page.host
        self._by, self._measure = Choice("Charge to", _GROUPINGS), Choice("Area", _MEASURES)
        self._within = Input("Within", placeholder="a folder or file")
        self._source = Source(
            on_open=self._open_old,
            on_clear=self._open_old,
            samples=_SAMPLES,
            label="Older build",
            path_hint="a path, to see what grew since",
        )
        self._summary = Text()
        self._map = Treemap("Treemap", self._leave, empty="No row has any such bytes.")
        # The groupings have different columns, so each keeps its own filter and order.
        self._tables = {
            by: Table("Footprint", key=["name"], height=10, empty="The file has no loaded sections.")
            for by in _GROUPINGS
        }
        self._list = Stack()
        self._answer = Stack(self._summary, self._map, self._list)
        super().__init__(Bar(switch, self._by, self._measure, self._within), self._source, self._answer)
        self.derive(self._fill, self._answer)
        self._map.derive(self._draw, self._map)

    @property
    def table(self) -> Table:
        """The table of the chosen grouping."""
        return self._tables[self._by.value]

    def show(self, by: str, within: str, old: files.Source | DebugInfo | None) -> None:
        """Set the inputs, as `DwarfExplorer.show_footprint` describes them."""
        one_of("by", by, _GROUPINGS)
        self._open_old(old)
        self._by.value, self._within.value = by, str(within)

    def _open_old(self, source: files.Source | DebugInfo | None = None) -> None:
        self.old = None if source is None else self._host.loaded("old", source)
        self._source.opened(source)

    def _go(self, path: str) -> None:
        self._within.value = path
        # A filter that found a folder would hide what is in it.
        self.table.set_filter("")

    def _leave(self) -> None:
        if self._by.value == "folder" and self._within.value:
            self._go(["", *self._trail()][-2])

    def _trail(self) -> list[str]:
        """Return the paths of the rows that lead from the top to the open folder or file."""
        trail, goal = [""], self._within.value.strip().rstrip("/")
        while trail[-1] != goal:
            paths = run(self._call(trail[-1]))["path"].dropna()
            trail.append(next((path for path in paths if goal.startswith(f"{path}/")), goal))
        return trail[1:] or [self._within.value] * bool(self._within.value)

    def _call(self, within: str) -> Call:
        arguments = [self._by.value, *[within] * bool(within)]
        if self.old is None:
            return self._host.call.footprint(*arguments)
        return api.dwarf.growth(self.old, self._host.call, *arguments)

    def _fill(self) -> None:
        self._within.visible = has_levels = self._by.value == "folder"
        within = self._within.value if has_levels else ""
        call = self._call(within)
        with blame(self._within) if within else nullcontext():
            frame = run(call)
        columns = [
            Column(name, _FORMATS.get(name, "{:,}".format), self._linked if name == "name" else None)
            for name in frame.columns
            if self._is_shown(frame, name)
        ]
        self._list.parts = [self.table]
        self.table.show(call, columns)
        self._summary.value = [self._crumbs() if has_levels else "", self._totals(frame)]

    def _is_shown(self, frame: pd.DataFrame, name: str) -> bool:
        """Of a comparison's nine sizes, only the measure on the map has its old and new value on screen."""
        if name in ("path", "symbol") or name.endswith("entry") or (len(frame) and not frame[name].count()):
            return False
        if name == "load_address":
            return bool((frame[name] != frame["address"]).any())
        return name[4:] not in _MEASURES or name[4:] == self._measure.value

    def _crumbs(self) -> Content:
        trail = ["", *self._trail()]
        names = ["All", *(path.removeprefix(f"{up}/" if up else "") for up, path in pairwise(trail))]
        links: list[Content] = [
            [Piece(name, action=partial(self._go, path)), " › "]
            for name, path in zip(names, trail[:-1], strict=False)
        ]
        return [links, Piece(names[-1], "strong"), ": "]

    def _totals(self, frame: pd.DataFrame) -> str:
        words = []
        for size, meaning in _MEASURES.items():
            sizes = frame[size if self.old is None else f"{size}_change"]
            total = f"{sizes.sum():,}" if self.old is None else f"{sizes.sum():+,}"
            words.append(f"{'unknown' if sizes.isna().any() else total + ' bytes'} {meaning}")
        return ", ".join(words)

    def _linked(self, row: Record, words: Content) -> Content:
        if path := row.get("path"):
            return linked(words, partial(self._go, path), path)
        entries = row.get("entry"), row.get("new_entry")
        return self._page.link(next((one for one in entries if one is not None), None), words, row["name"])

    def _draw(self) -> None:
        frame, size = self.table.frame, self._measure.value
        column = size if size in frame else f"{size}_change"
        if column not in frame:
            self._map.tiles = []
            return
        amounts = frame[column].fillna(0).abs().astype("int64")
        amounts = amounts[amounts > 0].sort_index()
        top = amounts.nlargest(_MOST_TILES)
        tiles = [self._tile(row, column, int(amounts.sum())) for row in records_of(frame.loc[top.index])]
        if rest := int(amounts.sum() - top.sum()):
            tiles.append(Tile(plural(len(amounts) - len(top), "smaller row"), rest, plural(rest, "byte")))
        self._map.tiles = sorted(tiles, key=lambda tile: -tile.amount)

    def _tile(self, row: Record, column: str, total: int) -> Tile:
        amount, kind, chosen = row[column], row.get("kind"), self.table.selected
        if column in _MEASURES:
            detail, style = f"{plural(amount, 'byte')}, {amount / total:.1%}", _HUES.get(kind, "grey")
        else:
            detail, style = f"{amount:+,} bytes", "error" if amount > 0 else "good"
        action = partial(self._go, row["path"]) if row.get("path") else partial(self.table.select, row.id)
        name = f"{row['name']}/" if kind == "folder" else row["name"]
        return Tile(name, abs(amount), detail, style, action, chosen is not None and chosen.id == row.id)
