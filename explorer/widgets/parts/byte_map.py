"""Fields drawn on the bytes that they take up, with the cache lines marked."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, pairwise

from explorer.core.layouts import (
    CACHE_LINE,
    GAP_KINDS,
    Cell,
    Field,
    MapLine,
    bits_text,
    map_lines,
    offset_text,
)
from explorer.widgets.parts.content import Content, Piece, hue, plural
from explorer.widgets.parts.panels import Box, Grid

# All of a grid travels, so a long map is shown a part at a time.
_MOST_LINES = 12
_MOST_LANES = 6
_SMALL = 64


class ByteMap(Grid):
    """Fields that overlap, as in a union, stand one under the other. `on_click` gets the `Field`.

    `under(line, line_bytes)` gives a further row of boxes for each line.
    """

    narrowest = "0px"

    def __init__(
        self,
        label: str,
        on_click: Callable[[Field], object] | None = None,
        lines: int = _MOST_LINES,
        under: Callable[[MapLine, int], list[Box]] | None = None,
    ) -> None:
        super().__init__(label)
        self._clicked = on_click
        self._height = lines
        self._under = under
        self.draw([], 0)

    def draw(
        self, fields: Sequence[Field], byte_size: int, cache_line: int = CACHE_LINE, byte_bits: int = 8
    ) -> None:
        self._fields, self._cache_line, self._byte_bits = fields, cache_line, byte_bits
        self._line_bytes = 8 if byte_size <= _SMALL else 16
        self._lines = map_lines(fields, byte_size, self._line_bytes, byte_bits)
        colours = count()
        self._styles = ["gap" if field.kind in GAP_KINDS else hue(next(colours)) for field in fields]
        self._top = 0
        self.light(None)

    def light(self, bit_offset: int | None, bit_size: int = 0, key: object = None) -> None:
        """Outline some bits, cutting fields where they end; with a `key`, only in the field that has it."""
        self._lit = range(0) if bit_offset is None else range(bit_offset, bit_offset + bit_size)
        self._lit_key = key
        top = self._top
        if bit_offset is not None:
            line = bisect_right(self._lines, bit_offset // self._byte_bits, key=lambda line: line.start) - 1
            top = top if top <= line < top + self._height else line - 1
        self._scroll(top)

    def _scroll(self, top: int) -> None:
        self._top = max(min(top, len(self._lines) - self._height), 0)
        self.show(self._rows() if self._lines else [], self._byte_bits * self._line_bytes)

    def _rows(self) -> Iterator[tuple[Content, list[Box]]]:
        width, end = self._byte_bits * self._line_bytes, self._top + self._height
        yield "", [Box(f"+{column}", self._byte_bits, "plain") for column in range(self._line_bytes)]
        if self._top:
            yield "", [self._pager(f"↑ {plural(self._lines[self._top].start, 'earlier byte')}", -1)]
        for line in self._lines[self._top : end]:
            if line.start and line.start % self._cache_line == 0:
                yield "", [Box(f"cache line {line.start // self._cache_line}", width, "plain rule")]
            label = (
                str(line.start)
                if line.end - line.start <= self._line_bytes
                else f"{line.start}…{line.end - 1}"
            )
            lanes = [
                lane
                for number, lane in enumerate(line.lanes)
                if number < _MOST_LANES or self._holds_key(lane)
            ]
            for number, lane in enumerate(lanes or [[]]):
                yield Piece("or", "muted") if number else label, list(self._boxes(line, lane))
            if hidden := len(line.lanes) - len(lanes):
                yield "", [Box(f"and {hidden:,} more that overlap", width, "plain")]
            if self._under:
                yield "", self._under(line, self._line_bytes)
        if end < len(self._lines):
            yield (
                "",
                [self._pager(f"↓ {plural(self._lines[-1].end - self._lines[end].start, 'more byte')}", 1)],
            )

    def _holds_key(self, lane: list[Cell]) -> bool:
        return self._lit_key is not None and any(
            self._fields[cell.number].key == self._lit_key for cell in lane
        )

    def _pager(self, text: str, direction: int) -> Box:
        return Box(
            text,
            self._byte_bits * self._line_bytes,
            "muted",
            action=partial(self._scroll, self._top + direction * self._height),
        )

    def _boxes(self, line: MapLine, lane: list[Cell]) -> Iterator[Box]:
        reached, origin = 0, self._byte_bits * line.start
        for number, start, end in lane:
            if start > reached:
                yield Box("", start - reached, "plain")
            field, reached = self._fields[number], end
            size = bits_text(field.bit_size, self._byte_bits)
            title = f"{field.label}: {size} at {offset_text(field.bit_offset, self._byte_bits)}"
            action = partial(self._clicked, field) if self._clicked else None
            lit = self._lit if self._lit_key in (None, field.key) else range(0)
            cuts = sorted(
                {start, end}
                | {edge - origin for edge in (lit.start, lit.stop) if start < edge - origin < end}
            )
            for left, right in pairwise(cuts):
                text = field.label if origin + left == field.bit_offset else f"…{field.label}"
                style = self._styles[number] + " lit" * (origin + left in lit)
                yield Box(text, right - left, style, title, action)
