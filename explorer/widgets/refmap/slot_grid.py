"""An object or a stack frame as a grid of slots, which fill in as the walk goes."""

from collections.abc import Callable, Sequence
from functools import partial

from explorer.refmap import Slot
from explorer.widgets.parts import Box, Grid, hue

POINTER_SIZE = 8

_CELL = 4
_ROW_BYTES = 32
_MOST_ROWS = 10
# Slots further than this from the current one in the walk are off the grid.
_NEARBY = _MOST_ROWS * _ROW_BYTES // _CELL


class SlotGrid(Grid):
    def __init__(self, on_click: Callable[[int], object]) -> None:
        super().__init__("Slots")
        self._clicked = on_click
        self.plan([], "instance", POINTER_SIZE)

    def plan(
        self,
        offsets: Sequence[int],
        kind: str,
        reference_size: int,
        size: int = 0,
        monitor: int | None = None,
    ) -> None:
        """`offsets` are those of the whole walk; `size` is the object's, if known."""
        self._offsets, self._kind, self._reference_size, self._monitor = (
            offsets,
            kind,
            reference_size,
            monitor,
        )
        self._first_row = min(min(offsets, default=0), 0) // _ROW_BYTES
        self._end = size or max(offsets, default=0) // _ROW_BYTES * _ROW_BYTES + _ROW_BYTES

    def fill(self, visited: int, visiting: bool) -> None:
        nearby = range(max(visited - _NEARBY, 0), min(visited + _NEARBY, len(self._offsets)))
        cells = {self._offsets[nth] // _CELL * _CELL: nth for nth in nearby}
        rows = range(self._first_row, -(-self._end // _ROW_BYTES))
        if rows[_MOST_ROWS:]:
            # Too many to show them all, so only rows with slots are.
            current = self._offsets[max(visited - 1, 0)] // _ROW_BYTES if self._offsets else 0
            nearest = sorted({cell // _ROW_BYTES for cell in cells}, key=lambda row: abs(row - current))
            shown = sorted(nearest[:_MOST_ROWS])
        else:
            shown = list(rows)
        boxes = [
            (str(row * _ROW_BYTES), self._row(row * _ROW_BYTES, cells, visited, visiting)) for row in shown
        ]
        self.show(boxes, _ROW_BYTES // _CELL)

    def _row(self, offset: int, cells: dict[int, int], visited: int, visiting: bool) -> list[Box]:
        boxes, end = [], min(offset + _ROW_BYTES, self._end)
        while offset < end:
            if (nth := cells.get(offset)) is None:
                whole = offset % self._reference_size == 0 and offset + _CELL not in cells
                width = self._reference_size if whole else _CELL
                box = Box("", width // _CELL, "gap", f"Offset {offset} is not in the map")
            else:
                box = self._slot(nth, visited, visiting, (end - offset) // _CELL)
            boxes.append(box)
            offset += box.width * _CELL
        return boxes

    def _slot(self, nth: int, visited: int, visiting: bool, room: int) -> Box:
        offset = self._offsets[nth]
        slot = offset if isinstance(offset, Slot) else Slot(offset)
        is_pointer = self._kind == "stack" and not slot.compressed
        name, colour = ("ptr", 0) if is_pointer else ("ref", 2)
        if slot.derived_from is not None:
            name, colour = f"@{slot.derived_from}", 4
        elif slot == self._monitor:
            name, colour = "lock", 3
        width = min((POINTER_SIZE if is_pointer else self._reference_size) // _CELL, max(room, 1))
        lit = " lit" if visiting and nth == visited - 1 else ""
        text, style = (f"{slot} {name}", hue(colour) + lit) if nth < visited else (str(slot), "muted")
        title = f"Offset {slot}, {'visited' if nth < visited else 'not yet visited'}"
        return Box(text, width, style, title, partial(self._clicked, nth))
