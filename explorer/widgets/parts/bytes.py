"""A virtual hex view with coloured, labelled spans."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from explorer.core.steps import Span
from explorer.widgets.parts.content import Piece, hue
from explorer.widgets.parts.part import State
from explorer.widgets.parts.window import Window

Spans = Sequence[Span] | Callable[[int, int], Iterable[Span]]


class Bytes(Window):
    """Spans and clicks count from the start of the data; `address` only numbers the lines.

    `styles` gives the style of the spans with a label; other labels take the hues in turn.
    Beside the bytes stand the labels of the spans, or with `text` the bytes as ASCII.
    """

    kind = "bytes"

    def __init__(
        self,
        label: str,
        on_click: Callable[[int], object] | None = None,
        *,
        per_line: int = 16,
        height: int = 8,
        text: bool = False,
        styles: dict[str, str] | None = None,
    ) -> None:
        super().__init__(label, height, "No bytes.")
        self.per_line = per_line
        self._text = text
        self._fixed_styles = styles or {}
        self._clicked = on_click
        self.show(b"")

    def show(
        self, data: Any, spans: Spans = (), address: int = 0, styles: dict[str, str] | None = None
    ) -> None:
        """`data` has a length, and slices that yield bytes, or None for a byte that is not known.

        Where spans are many, pass a function that yields those between a start and a stop.
        """
        self.data, self.spans, self.address = data, spans, address
        self.lit: Span | None = None
        self.top = 0
        self._styles = self._fixed_styles | (styles or {})

    def light(self, span: Span | None) -> None:
        self.lit = span
        if span:
            self.scroll_to(span.start // self.per_line)

    def on_click(self, offset: int) -> None:
        if self._clicked and offset < len(self.data):
            self._clicked(offset)

    def count(self) -> int:
        return -(-len(self.data) // self.per_line)

    def _style(self, span: Span) -> str:
        return self._styles.setdefault(span.label, hue(len(self._styles)))

    def lines(self, start: int, stop: int) -> list[State]:
        first, last = start * self.per_line, min(stop * self.per_line, len(self.data))
        spans = self.spans(first, last) if callable(self.spans) else self.spans
        near = [span for span in spans if span.start < last and span.end > first]
        values = list(self.data[first:last])
        return [
            self._line(offset, values[offset - first : offset - first + self.per_line], near)
            for offset in range(first, last, self.per_line)
        ]

    def _line(self, offset: int, values: list[int | None], near: list[Span]) -> State:
        end = offset + len(values)
        spans = [span for span in near if span.start < end and span.end > offset]
        if self._text:
            shown = (chr(value) if value is not None and 0x20 <= value < 0x7F else "·" for value in values)
            beside = [Piece("".join(shown), "muted")]
        else:
            starting = {span.label: span for span in spans if span.start >= offset and span.label}
            beside = [Piece(span.label, f"badge {self._style(span)}") for span in starting.values()]
        digits = max(4, len(f"{self.address + len(self.data) - 1:x}"))
        return {
            "address": f"{self.address + offset:0{digits}x}",
            "hex": "".join("??" if value is None else f"{value:02x}" for value in values),
            "spans": [
                [span.start - offset, span.end - offset, self._style(span), span.label] for span in spans
            ],
            "beside": self.encode(beside, 60),
        }

    def state(self) -> State:
        lit = self.lit and [self.lit.start, self.lit.end]
        return super().state() | {"perLine": self.per_line, "lit": lit, "clickable": bool(self._clicked)}
