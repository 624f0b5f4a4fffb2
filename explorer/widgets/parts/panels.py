"""Parts that only show something: text, facts, code, a grid of boxes, a bar chart."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from explorer.widgets.parts.content import Content, Piece, hue
from explorer.widgets.parts.part import Part, State


class Text(Part):
    """A paragraph; it takes no room while empty. `style` is muted, code, or a box: note, warning, error."""

    kind = "text"

    def __init__(self, value: Content = "", style: str = "") -> None:
        super().__init__()
        self.value = value
        self.style = style

    def state(self) -> State:
        return {"value": self.encode(self.value), "style": self.style}


class Facts(Part):
    """Labelled values, one to a line, wrapping so that nothing is clipped."""

    kind = "facts"

    def __init__(self, empty: str = "") -> None:
        super().__init__()
        self.empty = empty
        self.show([])

    def show(self, facts: Mapping[str, Content] | Iterable[tuple[Content, Content]]) -> None:
        self.facts = list(facts.items() if isinstance(facts, Mapping) else facts)

    def state(self) -> State:
        facts = [[self.encode(label), self.encode(value)] for label, value in self.facts]
        return {"facts": facts, "empty": self.empty}


class Code(Part):
    """Lines of source, numbered from `first` if that is given. Line `lit`, or else that index, is marked."""

    kind = "code"

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label = label
        self.show([])

    def show(self, lines: Sequence[Content], first: int | None = None, lit: int | None = None) -> None:
        self.lines, self.first, self.lit = lines, first, lit

    def state(self) -> State:
        lines = [self.encode(line, 500) for line in self.lines]
        return {"label": self.label, "lines": lines, "first": self.first, "lit": self.lit}


@dataclass(frozen=True)
class Box:
    content: Content = ""
    width: int = 1
    """In columns of the grid."""
    style: str = ""
    """A `hue`, gap (hatched), plain (no frame), muted, warning or error; add lit to outline it."""
    title: str = ""
    action: Callable[[], object] | None = None


class Grid(Part):
    """Labelled rows of boxes on equal columns: bits, slots, byte maps. Keep it small: it all travels."""

    kind = "grid"
    narrowest = "1ch"
    """The least width of a column."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label = label
        self.show([], 1)

    def show(self, rows: Iterable[tuple[Content, Sequence[Box]]], columns: int) -> None:
        self.rows, self.columns = list(rows), columns

    def state(self) -> State:
        rows = [[self.encode(label), [self._box(box) for box in boxes]] for label, boxes in self.rows]
        return {"label": self.label, "rows": rows, "columns": self.columns, "narrowest": self.narrowest}

    def _box(self, box: Box) -> list[object]:
        return [self.encode(box.content, 200), box.width, box.style, box.title, self.register(box.action)]


class Bars(Part):
    """A horizontal bar chart, stacked when there are several series."""

    kind = "bars"

    def __init__(self, label: str, unit: str = "") -> None:
        super().__init__()
        self.label = label
        self.unit = unit
        self.show([], {})

    def show(self, labels: Sequence[Content], series: Mapping[str, Sequence[int]], grey: str = "") -> None:
        """A bar per label; each series has an amount for each. The one called `grey` takes no colour."""
        self.labels, self.series = labels, series
        self._styles = {name: "grey" if name == grey else hue(number) for number, name in enumerate(series)}

    def state(self) -> State:
        stacks = [list(map(int, amounts)) for amounts in zip(*self.series.values(), strict=True)]
        longest = max(map(sum, stacks), default=0) or 1
        bars = [
            {
                "label": self.encode(label, 200),
                "total": f"{sum(amounts):,} {self.unit}".strip(),
                "segments": [
                    [round(100 * amount / longest, 2), f"{name}: {amount:,}", self._styles[name]]
                    for name, amount in zip(self.series, amounts, strict=True)
                ],
            }
            for label, amounts in zip(self.labels, stacks, strict=True)
        ]
        legend = [Piece(name, f"badge {style}") for name, style in self._styles.items()]
        return {"label": self.label, "bars": bars, "legend": self.encode(legend if len(legend) > 1 else [])}
