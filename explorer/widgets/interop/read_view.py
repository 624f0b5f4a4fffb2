"""One load from a foreign object, stepped over its type's layout, beside the outcome at every offset."""

from functools import partial
from typing import Any

from explorer import interop
from explorer.core.layouts import Field, MapLine
from explorer.core.scalars import parse_integer
from explorer.core.steps import Step
from explorer.interop import Array, ForeignReadError, Struct
from explorer.interop.byte_layout import fields
from explorer.interop.foreign import has_elements
from explorer.interop.survey import extent
from explorer.widgets.parts import (
    Bar,
    Box,
    ByteMap,
    Choice,
    Column,
    Content,
    Input,
    Part,
    Piece,
    Record,
    Split,
    Stack,
    Stepper,
    Table,
    Text,
    TextArea,
)

# The table holds this many offsets at a time.
_WINDOW = 1 << 14
_MARKS = {"ok": ("✓", "hue2"), "warning": ("!", "warning"), "error": ("×", "muted")}
_NO_CACHE_LINES = 1 << 62
_LONGEST_SHOWN = 200_000
_HINT = '{"x": 1, "y": [float32(2.5)]}'


class ReadView(Stack):
    """`leading` are further controls, put before the load kind."""

    def __init__(self, *leading: Part) -> None:
        self.type: Array | Struct | None = None
        self.value: Any = None
        self.offset = 0
        self._surveyed = range(0)
        self.load = Choice("Load", interop.LOADS, lambda _: self._refresh(), "i32")
        self.offset_box = Input("Offset", self._type_offset, "0", live=True, width=8)
        self.is_edited = False
        self.literal = TextArea("Foreign object", self._edit)
        self.result = Text()
        self.warnings = Stack()
        self.stepper = Stepper(self._light)
        self.map = ByteMap("Layout", self._choose_field, lines=6, under=self._ruler)
        columns = [Column("offset"), Column("path"), Column("outcome", render=_outcome)]
        self.table = Table(
            "Outcomes",
            columns,
            on_select=lambda row: self._read(row["offset"]),
            shortcuts={"No errors": 'outcome != "error"'},
            example="offset > 8",
        )
        self.window = Text(style="muted")
        legend = Text("Click under a byte to load there: ✓ works, ! has a warning, × fails.", "muted")
        super().__init__(
            Bar(*leading, self.load, self.offset_box),
            self.literal,
            self.result,
            self.warnings,
            Split(Stack(self.stepper, self.map, legend), Stack(self.table, self.window), 0.52),
        )

    def show(self, type: Array | Struct | None, value: Any, offset: int = 0, load: str | None = None) -> None:
        self.is_edited &= value is self.value
        self.type, self.value, self.offset = type, value, offset
        self.load.value = load or self.load.value
        text = "" if has_elements(value) and len(value) > _LONGEST_SHOWN else interop.format_literal(value)
        is_shown = 0 < len(text) <= _LONGEST_SHOWN
        self.literal.value = text if is_shown else ""
        self.literal.placeholder = _HINT if is_shown else "Too large to show; type another to replace it"
        self.literal.lines = min(max(self.literal.value.count("\n") + 1, 2), 6)
        self._refresh()

    def show_type(self, type: Array | Struct | None) -> None:
        self.show(type, interop.example(type))

    def _edit(self, text: str) -> None:
        self.value, self.is_edited = interop.parse_literal(text), True
        self._refresh()

    def _refresh(self) -> None:
        self._extent = extent(self.value, self.type, self.load.value)
        self._surveyed = range(0)
        self._survey(self.offset)
        drawn = self.type or interop.array(self.load.value)
        self.map.draw(fields(drawn, self._extent), self._extent, _NO_CACHE_LINES)
        self.go_to(self.offset)

    def _survey(self, offset: int) -> None:
        start = min(max(offset, 0), self._extent - 1) // _WINDOW * _WINDOW
        if (wanted := range(start, min(start + _WINDOW, self._extent))) != self._surveyed:
            outcomes = interop.outcomes(self.value, self.type, self.load.value, wanted)
            self._outcomes = dict(zip(wanted, outcomes["outcome"].tolist(), strict=True))
            self.table.show(outcomes)
            self.table.code = f"interop.outcomes(value, type, {self.load.value!r}, {wanted})"
            self._surveyed = wanted
            note = f"Offsets {start:,} to {wanted[-1]:,} of {self._extent:,}; go to a later one for the next."
            self.window.value = note if self._extent > _WINDOW else ""

    def go_to(self, offset: int) -> None:
        self._survey(offset)
        self._read(offset)
        rows = self.table.rows
        # Choosing a row that the filter hides would clear the filter.
        if offset in self._surveyed and rows.position_of(offset) is not None:
            self.table.select(offset, notify=False)
        else:
            rows.selected = rows.position = None

    def _type_offset(self, text: str) -> None:
        self.go_to(parse_integer(text, "the offset"))
        self.offset_box.value = text

    def _choose_field(self, field: Field) -> None:
        self.go_to(field.bit_offset // 8)

    def _read(self, offset: int) -> None:
        try:
            done = interop.read(self.value, self.type, offset, self.load.value)
        except ForeignReadError as error:
            sentence = f"The load fails: {error}"
            steps = [*error.steps, Step("fail", error.steps[-1].span, sentence, warning=True)]
            self.result.value, self.result.style, warnings = sentence, "error", []
        else:
            steps, warnings = done.steps, [step.text for step in done.steps if step.warning]
            self.result.value = [Piece(done.path, "code strong"), " gives ", Piece(done.text, "code strong")]
            self.result.style = ""
        self.offset, self.offset_box.value = offset, str(offset)
        self.warnings.parts = [Text(warning, "warning") for warning in warnings]
        self.warnings.visible = bool(warnings)
        self.stepper.show(steps)

    def _light(self, index: int, step: Step) -> None:
        if step.span and 0 <= step.span.start < self._extent:
            self.map.light(8 * step.span.start, 8 * (step.span.end - step.span.start))
        else:
            self.map.light(None)

    def _ruler(self, line: MapLine, line_bytes: int) -> list[Box]:
        boxes = []
        for offset in range(line.start, min(line.start + line_bytes, line.end)):
            outcome = self._outcomes.get(offset)
            mark, style = _MARKS.get(outcome or "", ("", "muted"))
            title = f"Load at offset {offset}" + (f": {outcome}" if outcome else "")
            boxes.append(
                Box(mark, 8, style + " lit" * (offset == self.offset), title, partial(self.go_to, offset))
            )
        return boxes


def _outcome(row: Record) -> Content:
    if row["outcome"] == "error":
        return Piece(f"× {row['sulong_text'] or row['note']}", "muted", title=row["note"])
    if row["outcome"] == "ok":
        return row["result"]
    return [Piece(f"! {row['note'].partition(':')[0]}", "warning", title=row["note"]), f" {row['result']}"]
