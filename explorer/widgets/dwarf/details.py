"""The chosen entry's attributes and bytes."""

from collections.abc import Callable
from functools import partial

from explorer.core.steps import Span
from explorer.dwarf import Attribute, Entry
from explorer.widgets.parts import (
    Bar,
    Bytes,
    Content,
    Facts,
    Piece,
    Stack,
    Text,
    Toggle,
    Tracked,
    hex_text,
    hue,
)

_LONGEST_RAW = 32
_CODE = "abbreviation code"


class Details(Stack):
    """Call `show` from a rule, which then also follows the toggle and the attribute that is lit."""

    lit = Tracked[tuple[int, str] | None]()
    """An entry's id, and the name of the attribute of it whose bytes are lit."""

    def __init__(self, follow: Callable[[int], None]) -> None:
        self._follow = follow
        self._heading = Text(style="grow")
        self._raw = Toggle("raw forms")
        self._offers = Text()
        self._attributes = Facts("This entry has no attributes.")
        self._bytes = Bytes("Bytes of the entry", self._light_at, per_line=8, height=6, text=True)
        super().__init__(Bar(self._heading, self._raw), self._offers, self._attributes, self._bytes)

    def show(self, entry: Entry, offers: list[Piece]) -> None:
        self._id = entry.id
        place = f"  {entry.section}+{entry.offset:#x}, id {entry.id}"
        self._heading.value = [Piece(entry.tag, "code strong"), Piece(place, "muted")]
        self._offers.value = [[offer, "   "] for offer in offers]
        self._spans = {
            name: Span(row.span.start - entry.offset, row.span.end - entry.offset, _short(name))
            for name, row in entry.attributes.items()
        }
        code_end = min((span.start for span in self._spans.values()), default=len(entry.data))
        stored = [span for span in self._spans.values() if span.end > span.start]
        # An attribute's label has the colour of its bytes.
        self._hues = {span.label: hue(number) for number, span in enumerate(stored)}
        spans = [Span(0, code_end, _CODE), *stored]
        self._bytes.show(entry.data, spans, entry.offset, {_CODE: "muted"} | self._hues)
        self._bytes.light(next((span for name, span in self._spans.items() if self._is_lit(name)), None))
        self._attributes.show((self._label(row), self._value(row)) for row in entry.attributes.values())

    def _is_lit(self, name: str) -> bool:
        return self.lit == (self._id, name)

    def _light(self, name: str | None) -> None:
        self.lit = None if name is None else (self._id, name)

    def _light_at(self, offset: int) -> None:
        self._light(
            next((name for name, span in self._spans.items() if span.start <= offset < span.end), None)
        )

    def _label(self, row: Attribute) -> Piece:
        style = f"quiet swatch {self._hues.get(_short(row.name), '')} {'lit' * self._is_lit(row.name)}"
        return Piece(
            _short(row.name), style, partial(self._light, row.name), f"{row.name}, {row.form}: show its bytes"
        )

    def _value(self, row: Attribute) -> Content:
        value = [self._linked(row.text, row.target)]
        if row.kind == "expression" and row.value and any(step.target is not None for step in row.value):
            value = [piece for step in row.value for piece in (", ", self._linked(step.text, step.target))][
                1:
            ]
        if self._raw.value:
            raw = hex_text(row.raw) if isinstance(row.raw, int) else row.raw[:_LONGEST_RAW].hex(" ")
            cut = "…" if isinstance(row.raw, bytes) and len(row.raw) > _LONGEST_RAW else ""
            value.append(Piece(f"  {row.form} {raw}{cut}", "muted"))
        return value

    def _linked(self, text: str, target: int | None) -> Content:
        return text if target is None else Piece(text, action=partial(self._follow, target))


def _short(attribute: str) -> str:
    return attribute.removeprefix("DW_AT_")
