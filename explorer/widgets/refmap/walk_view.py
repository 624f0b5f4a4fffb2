"""The stepper over one map's bytes, with a stop point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from explorer.core.steps import Span, Step
from explorer.refmap import Attempt
from explorer.widgets.parts import (
    Bar,
    Bytes,
    Call,
    Hex,
    Input,
    Stack,
    Stepper,
    Table,
    Text,
    Tracked,
    api,
    hex_text,
    hue,
    plural,
    run,
    untracked,
)
from explorer.widgets.refmap.fields import number_in
from explorer.widgets.refmap.slot_grid import SlotGrid

_STYLES = {"run count": hue(1), "offset": hue(0), "gap": hue(0), "count": hue(2), "end": hue(1)}
_STYLES |= {"derived gap": hue(4), "derived count": hue(3), "distance": hue(5)}


@dataclass(frozen=True)
class Map:
    """The arguments of `try_walk`, and the slot to mark as the monitor."""

    data: Call
    index: int = 0
    kind: str = "instance"
    reference_size: int = 8
    base: int = 0
    object_size: int | None = None
    monitor: int | None = None

    def attempt(self, stop_at: int | None = None) -> Call:
        """Return the recorded call of `try_walk` for this map."""
        optional = {"base": Hex(self.base) or None, "object_size": self.object_size, "stop_at": stop_at}
        given = {name: value for name, value in optional.items() if value is not None}
        return api.refmap.try_walk(
            self.data, self.index, kind=self.kind, reference_size=self.reference_size, **given
        )


class _ThenFault(Sequence[Step]):
    """The steps of a walk, and one more that explains why it could not go on."""

    def __init__(self, attempt: Attempt, unit: int) -> None:
        fault = attempt.fault
        assert fault is not None
        span = None if fault.offset is None else Span(fault.offset, fault.offset + unit, "fault")
        self._steps = attempt.steps
        self._last = Step("fault", span, f"The walk ends here: {fault.message}.", warning=True)

    def __len__(self) -> int:
        return len(self._steps) + 1

    def __getitem__(self, index: Any) -> Any:
        return self._last if index in (-1, len(self._steps)) else self._steps[index]


class WalkView(Stack):
    """Steps through `map`, which a rule of its page sets.

    A subclass rearranges `body`, and adds there the rules that need the walk, which is `attempt`.
    """

    map = Tracked[Map]()
    attempt = Tracked[Call]()

    def __init__(self, *, narrow: bool = True) -> None:
        self._is_narrow = narrow
        self.bytes = Bytes("Map", self._go_to_byte, height=4, styles=_STYLES)
        self.stepper = Stepper(bytes_view=self.bytes, format=_format_state)
        self.grid = SlotGrid(self._go_to_slot)
        self.stop = Input("Stop at offset", placeholder="none", live=True, width=6)
        self.outcome, self.fault = Text(style="muted"), Text()
        self.body = Stack(self.fault, self.stepper, self.bytes, Stack(self.grid, title="Slots"))
        super().__init__(self.body, Bar(self.stop, self.outcome))
        self.derive(self._walk, self.body, self.outcome)
        self.grid.derive(self._fill_grid, self.grid)

    def withdraw(self) -> None:
        super().withdraw()
        # The recorded calls hold the image, which may be large and no longer open.
        self.map = self.attempt = None  # type: ignore[assignment]

    def _walk(self) -> None:
        map, stop_at = self.map, number_in(self.stop)
        self.attempt = map.attempt(stop_at)
        attempt: Attempt = run(self.attempt)
        steps, fault = attempt.steps, attempt.fault
        whole = run(map.attempt()).steps if steps.stopped else steps
        slots = plural(len(steps.offsets), "slot")
        if steps.stopped:
            self.outcome.value = f"The visitor stops the walk after {slots}."
        else:
            self.outcome.value = f"{slots} before the fault." if fault else f"The walk completes: {slots}."
        self.fault.value = f"The walk fails: {fault.message}." if fault else whole.first_oddity
        self.fault.style = "error" if fault else "warning"
        self.bytes.per_line = 8 if self._is_narrow or map.kind == "stack" else 16
        self.bytes.show(run(map.data), whole.spans)
        self.grid.plan(whole.offsets, map.kind, map.reference_size, map.object_size or 0, map.monitor)
        told = _ThenFault(attempt, 4 if map.kind == "instance" else 1) if fault else steps
        self.stepper.show(told, len(steps) if steps.stopped else 0)

    @property
    def _visited(self) -> int:
        steps, index = run(self.attempt).steps, self.stepper.index
        return int(steps.visited(index)) if index < len(steps) else len(steps.offsets)

    def _fill_grid(self) -> None:
        _ = self.map  # Two maps with one walk can differ in their monitor slot.
        step = self.stepper.step
        self.grid.fill(self._visited, step is not None and step.action == "visit slot")

    def _go_to_slot(self, nth: int) -> None:
        steps = run(self.attempt).steps
        self.stepper.go(steps.step_visiting(nth) if nth < len(steps.offsets) else len(steps))

    def _go_to_byte(self, position: int) -> None:
        if (step := run(self.attempt).steps.step_reading(position)) is not None:
            self.stepper.go(step)

    def keep_in_step(self, slots: Table) -> None:
        """Make the chosen row of `slots` the slot last visited, whichever of the two the user moves."""

        @untracked()
        def is_at(nth: int) -> bool:
            # An array's elements, and slots past the stop point, have no steps; they go with the last one.
            return min(nth + 1, len(run(self.attempt).steps.offsets)) == self._visited

        def follow_row() -> None:
            if slots.selected and not is_at(slots.selected.id):
                with untracked():
                    self._go_to_slot(slots.selected.id)

        def follow_step() -> None:
            last, rows = self._visited - 1, slots.arrangement
            with untracked():
                if not (slots.selected and is_at(slots.selected.id)):
                    slots.select(last if last >= 0 and rows.position_of(last) is not None else None)

        self.body.derive(follow_row, self.stepper)
        self.body.derive(follow_step, self.stepper)


def _format_state(name: str, value: Any) -> str:
    return hex_text(value) if name == "address" else str(value)
