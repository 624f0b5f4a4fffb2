"""First, back, play, next, last and a slider over a list of steps."""

from collections.abc import Callable, Sequence

from explorer.core.steps import Step
from explorer.widgets.parts.bytes import Bytes
from explorer.widgets.parts.content import Content
from explorer.widgets.parts.part import Part, State
from explorer.widgets.parts.tracking import Tracked, untracked


class Stepper(Part):
    """Shows each step's sentence and state, and lights its span in `bytes_view`.

    `steps` may be a lazy sequence. `format(name, value)` shows one value of the decoder's state.
    """

    kind = "stepper"
    steps = Tracked[Sequence[Step]](())
    index = Tracked[int](0)

    def __init__(
        self,
        on_step: Callable[[int, Step], object] | None = None,
        *,
        bytes_view: Bytes | None = None,
        format: Callable[[str, object], Content] = lambda name, value: str(value),
        empty: str = "No steps.",
    ) -> None:
        super().__init__()
        self.empty = empty
        self._stepped = on_step
        self._bytes_view = bytes_view
        self._format = format

    @property
    def step(self) -> Step | None:
        return self.steps[self.index] if len(self.steps) else None

    @untracked()
    def show(self, steps: Sequence[Step], at: int = 0) -> None:
        self.steps = steps
        self.go(at)

    @untracked()
    def go(self, index: int) -> None:
        self.index = max(0, min(index, len(self.steps) - 1))
        step = self.step
        if self._bytes_view:
            self._bytes_view.light(step.span if step else None)
        if step and self._stepped:
            self._stepped(self.index, step)

    def on_go(self, index: int) -> None:
        self.go(index)

    def state(self) -> State:
        step = self.step or Step("", None, self.empty)
        values = [
            [name, self.encode(self._format(name, value))]
            for name, value in step.state.items()
            if value is not None
        ]
        return {
            "index": self.index,
            "count": len(self.steps),
            "text": self.encode(step.text),
            "warning": step.warning,
            "values": values,
        }
