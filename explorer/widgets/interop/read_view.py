"""One load from a foreign object, stepped over its type's layout, above the outcome at every offset."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from explorer import interop
from explorer.core.errors import ExplorerError
from explorer.core.layouts import MapLine
from explorer.core.scalars import parse_integer
from explorer.core.steps import Step
from explorer.widgets.interop.arguments import ReadInputs, reads_back, text_of
from explorer.widgets.parts import (
    Bar,
    Box,
    Button,
    ByteMap,
    Call,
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
    Tracked,
    api,
    named,
    run,
    untracked,
)

# The table holds this many offsets at a time.
_WINDOW = 1 << 14
_MARKS = {"ok": ("✓", "hue2"), "warning": ("!", "warning"), "error": ("×", "muted")}
_NO_CACHE_LINES = 1 << 62
_LEGEND = "Click under a byte to load there: ✓ works, ! has a warning, × fails."


def check_request(type: Any, offset: int, load: str) -> None:
    """Raise if no read can be made with these arguments, whatever the object."""
    with suppress(interop.ForeignReadError):
        interop.read(None, type, offset, load)


class _Outcomes(Table):
    """Its chosen row is the offset, so a row that code chooses moves the load, as a click does."""

    def __init__(self, go_to: Callable[[int], None]) -> None:
        columns = [
            Column("offset"),
            Column("outcome", dress=_with_sign),
            Column("path"),
            Column("result"),
            Column("sulong_text", least=12),
            Column("note", least=16),
        ]
        super().__init__(
            "Outcomes",
            columns,
            key=["offset"],
            on_select=lambda row: go_to(row["offset"]),
            mark=lambda row: "muted" if row["outcome"] == "error" else "",
            shortcuts={"No errors": 'outcome != "error"'},
            example="offset > 8",
            height=10,
        )
        self._go_to = go_to

    def select(self, label: Any) -> None:
        super().select(label)
        if label is not None:
            self._go_to(label)


class ReadView(Stack):
    """`chosen_type` returns the call that makes the type, and is asked again when what it read changes.

    `leading` are further controls, put before the load kind.
    """

    _type = Tracked[Call]()
    _value = Tracked[Call]()
    _offset = Tracked[int | None]()
    _extent = Tracked[int](0)
    _surveyed = Tracked[range](range(0))
    _outcomes = Tracked[dict[int, str]]({})

    def __init__(
        self, chosen_type: Callable[[], Call], *leading: Part, inputs: ReadInputs | None = None
    ) -> None:
        self._chosen_type = chosen_type
        self.inputs = inputs or ReadInputs()
        self.offset_box = Input("Offset", placeholder="0", live=True, width=8)
        self._edit = Button("Edit the object", self._copy_to_box, title="Put the object in the box")
        self._reset = Button("Use an example", partial(self.inputs.use, None), title="Drop your object")
        self._verdict, self._window = Stack(), Text(style="muted")
        self._stepper = Stepper()
        self._map = ByteMap("Layout", lambda field: self.go_to(field.bit_offset // 8), 6, self._ruler)
        self.table = _Outcomes(self.go_to)
        layout = Split(Stack(self._map, Text(_LEGEND, "muted")), self._stepper, 0.55)
        answer = Stack(self._verdict, layout, self.table, self._window)
        body = Stack(self.inputs.literal, answer)
        super().__init__(Bar(*leading, self.inputs.load, self.offset_box, self._edit, self._reset), body)
        self.derive(self._take_offset, self._verdict, self._stepper, blame=self.offset_box)
        self.derive(self._take_type, body, self._edit, self._reset)
        body.derive(self._take_object, answer, blame=self.inputs.literal)
        answer.derive(self._draw_layout, self._map)
        answer.derive(self._choose_window, self._window)
        answer.derive(self._survey, self.table)
        answer.derive(self._choose_row, self.table)
        answer.derive(self._read, self._verdict, self._stepper)
        answer.derive(self._light, self._map)

    @untracked()
    def go_to(self, offset: int) -> None:
        """Load at this offset. If the box already means it, the user's spelling stays."""
        with suppress(ExplorerError):
            if self._typed_offset() == offset:
                return
        self.offset_box.value = str(offset)

    def _typed_offset(self) -> int:
        return parse_integer(self.offset_box.value.strip() or "0", "the offset")

    def _copy_to_box(self) -> None:
        self.inputs.literal.value = text_of(run(self._value))

    def _take_offset(self) -> None:
        self._offset = None
        offset = self._typed_offset()
        check_request(None, offset, "i8")
        self._offset = offset

    def _take_type(self) -> None:
        type = self._chosen_type()
        run(type)
        self._type = type

    def _take_object(self) -> None:
        box, untypable = self.inputs.literal, self.inputs.untypable
        if is_typed := bool(box.value.strip()):
            value, shown = named("value", api.interop.parse_literal(box.value)), box.value
        else:
            value = untypable or named("value", api.interop.example(self._type))
            shown = text_of(run(value))
        box.placeholder = "" if is_typed else shown or "Too large to show; type another to replace it"
        box.lines = min(max(shown.count("\n") + 1, 2), 6)
        self._edit.visible = not is_typed and reads_back(shown, run(value))
        self._reset.visible = is_typed or untypable is not None
        run(value)
        self._value = value

    def _draw_layout(self) -> None:
        type, load = run(self._type), self.inputs.load.value
        self._extent = extent = interop.extent(run(self._value), type, load)
        # Drawing reads the offset for the ruler, which is left to `_light`.
        with untracked():
            self._map.draw(interop.fields(type or interop.array(load), extent), extent, _NO_CACHE_LINES)

    def _choose_window(self) -> None:
        extent = self._extent
        start = min(max(self._offset or 0, 0), extent - 1) // _WINDOW * _WINDOW
        self._surveyed = wanted = range(start, min(start + _WINDOW, extent))
        note = f"Offsets {start:,} to {wanted.stop - 1:,} of {extent:,}; go to a later one for the next."
        self._window.value = note if extent > _WINDOW else ""

    def _survey(self) -> None:
        self.table.show(api.interop.outcomes(self._value, self._type, self.inputs.load.value, self._surveyed))
        with untracked():
            self._outcomes = dict(zip(self._surveyed, self.table.result["outcome"].tolist(), strict=True))

    def _choose_row(self) -> None:
        offset = self._offset
        # Choosing a row that the filter hides would lift the filter.
        is_listed = self.table.has(offset) and self.table.rows.locate(offset) is not None
        with untracked():
            chosen = self.table.selected
            if not (is_listed and chosen and chosen.id == offset):
                self.table.select(offset if is_listed else None)

    def _read(self) -> None:
        if self._offset is None:
            self._stepper.show([])
            return
        try:
            done = interop.read(run(self._value), run(self._type), self._offset, self.inputs.load.value)
        except interop.ForeignReadError as error:
            sentence = f"The load fails: {error}"
            self._verdict.parts = [Text(sentence, "error")]
            self._stepper.show([*error.steps, Step("fail", error.steps[-1].span, sentence, warning=True)])
        else:
            result = Text([Piece(done.path, "code strong"), " gives ", Piece(done.text, "code strong")])
            self._verdict.parts = [result, *(Text(s.text, "warning") for s in done.steps if s.warning)]
            self._stepper.show(done.steps)

    def _light(self) -> None:
        """Lighting draws the map again, so through `_ruler` this follows the outcomes and the offset too."""
        span = self._stepper.step and self._stepper.step.span
        if span and 0 <= span.start < self._extent:
            self._map.light(8 * span.start, 8 * (span.end - span.start))
        else:
            self._map.light(None)

    def _ruler(self, line: MapLine, line_bytes: int) -> list[Box]:
        boxes = []
        for offset in range(line.start, min(line.start + line_bytes, line.end)):
            outcome = self._outcomes.get(offset)
            mark, style = _MARKS.get(outcome or "", ("", "muted"))
            title = f"Load at offset {offset}" + (f": {outcome}" if outcome else "")
            boxes.append(
                Box(mark, 8, style + " lit" * (offset == self._offset), title, partial(self.go_to, offset))
            )
        return boxes


def _with_sign(row: Record, outcome: Content) -> Content:
    sign = _MARKS[row["outcome"]][0]
    return [Piece(f"{sign} ", "warning" if row["outcome"] == "warning" else ""), outcome]
