"""The stepper over one map's bytes, with a stop point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.core.errors import DecodeError
from explorer.core.scalars import parse_integer
from explorer.core.steps import Span, Step
from explorer.refmap import walk
from explorer.refmap.trail import Trail
from explorer.widgets.parts import Bar, Bytes, Input, Stepper, Text, hex_text, hue, plural
from explorer.widgets.refmap.slot_grid import SlotGrid

_STYLES = {"run count": hue(1), "offset": hue(0), "gap": hue(0), "count": hue(2), "end": hue(1)}
_STYLES |= {"derived gap": hue(4), "derived count": hue(3), "distance": hue(5)}


@dataclass(frozen=True)
class Map:
    """The arguments of `walk`, and the slot to mark as the monitor."""

    data: bytes
    index: int = 0
    kind: str = "instance"
    reference_size: int = 8
    base: int = 0
    object_size: int | None = None
    monitor: int | None = None

    def walked(self, stop: int | None = None) -> tuple[Trail, DecodeError | None]:
        visitor = None if stop is None else lambda address: address != self.base + stop
        try:
            done = walk(
                self.data,
                self.index,
                kind=self.kind,
                reference_size=self.reference_size,
                base=self.base,
                visitor=visitor,
                object_size=self.object_size,
            )
        except DecodeError as fault:
            if isinstance(fault.steps, Trail):
                return fault.steps, fault
            return Trail(self.data, self.kind, self.base), fault
        return done.steps, None


class _ThenFault(Sequence[Step]):
    """The steps of a walk, and one more that explains why it could not go on."""

    def __init__(self, trail: Trail, fault: DecodeError, unit: int) -> None:
        span = None if fault.offset is None else Span(fault.offset, fault.offset + unit, "fault")
        self._trail, self._last = trail, Step("fault", span, f"The walk ends here: {fault}.", warning=True)

    def __len__(self) -> int:
        return len(self._trail) + 1

    def __getitem__(self, index: Any) -> Any:
        return self._last if index in (-1, len(self._trail)) else self._trail[index]


class WalkView:
    """The parts, for an explorer to arrange. `on_visit(visited, visiting)` follows the stepper."""

    def __init__(
        self, on_visit: Callable[[int, bool], object] | None = None, *, narrow: bool = False
    ) -> None:
        self._visited, self._narrow = on_visit, narrow
        self.bytes = Bytes("Map", self._go_to_byte, height=4, styles=_STYLES)
        self.stepper = Stepper(self._follow, bytes_view=self.bytes, format=_format_state, empty="No map yet.")
        self.grid = SlotGrid(self.go_to_slot)
        self.stop = Input("Stop at offset", self._set_stop, placeholder="none", live=True, width=6)
        self.outcome = Text(style="muted")
        self.fault = Text()
        self.stop_bar = Bar(self.stop, self.outcome)
        self._stop_offset: int | None = None
        self.map = Map(b"")
        self.trail = self.whole = Trail(b"", "instance", 0)

    def show(self, map: Map) -> None:
        self.whole, fault = map.walked()
        self.map, self.trail = map, self.whole
        if self._stop_offset is not None:
            self.trail, fault = map.walked(self._stop_offset)
        slots = plural(len(self.trail.offsets), "slot")
        if self.trail.stopped:
            self.outcome.value = f"The visitor stops the walk after {slots}."
        else:
            self.outcome.value = f"{slots} before the fault." if fault else f"The walk completes: {slots}."
        self.fault.value = f"The walk fails: {fault}." if fault else self.whole.first_oddity
        self.fault.style = "error" if fault else "warning"
        self.bytes.per_line = 8 if self._narrow or map.kind == "stack" else 16
        self.bytes.show(map.data, self.whole.spans)
        self.grid.plan(self.whole.offsets, map.kind, map.reference_size, map.object_size or 0, map.monitor)
        unit = 4 if map.kind == "instance" else 1
        self.stepper.show(_ThenFault(self.trail, fault, unit) if fault else self.trail)

    @property
    def frame(self) -> pd.DataFrame:
        """The slots that the walk visits."""
        offsets = [int(offset) for offset in self.trail.offsets]
        addresses = [(self.map.base + offset) % (1 << 64) for offset in offsets]
        return pd.DataFrame({"offset": pd.Series(offsets), "address": pd.Series(addresses, dtype="uint64")})

    @property
    def visited(self) -> int:
        index = self.stepper.index
        return self.trail.visited(index) if index < len(self.trail) else len(self.trail.offsets)

    def go_to_slot(self, nth: int) -> None:
        is_walked = nth < len(self.trail.offsets)
        self.stepper.go(self.trail.step_visiting(nth) if is_walked else len(self.stepper.steps))

    def _go_to_byte(self, position: int) -> None:
        if (step := self.trail.step_reading(position)) is not None:
            self.stepper.go(step)

    def _set_stop(self, text: str) -> None:
        self._stop_offset = parse_integer(text, "the stop point") if text.strip() else None
        self.show(self.map)
        if self.trail.stopped:
            self.stepper.go(len(self.trail))

    def _follow(self, index: int, step: Step) -> None:
        visiting = step.action == "visit slot"
        self.grid.fill(self.visited, visiting)
        if self._visited:
            self._visited(self.visited, visiting)


def _format_state(name: str, value: Any) -> str:
    return hex_text(value) if name == "address" else str(value)
