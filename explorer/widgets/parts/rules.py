"""Keeps the answers on screen in step with their inputs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from explorer.widgets.parts.content import Piece
from explorer.widgets.parts.failures import culprit, explain
from explorer.widgets.parts.tracking import Reading

if TYPE_CHECKING:
    from explorer.widgets.parts.part import Part

Failure = tuple[BaseException, "Part"]
"""An error, and the part at which it is shown."""

_MOST_PASSES = 20


class Rule:
    """One piece of work, with the parts that it fills and what it read when it last ran."""

    def __init__(self, work: Callable[[], object], answers: Sequence["Part"], blame: "Part | None") -> None:
        self._work = work
        self._answers = answers
        self._blame = blame or answers[0]
        self._reading: Reading | None = None
        self._complained_at: Part | None = None

    @property
    def is_current(self) -> bool:
        return self._reading is not None and self._reading.is_current

    def forget(self) -> None:
        self._reading = None
        for answer in self._answers:
            answer.withheld_by.discard(self)
        if self._complained_at:
            self._complained_at.show_error(self, None)
            self._complained_at = None

    def run(self) -> Failure | None:
        self.forget()
        try:
            with Reading() as self._reading:
                self._work()
        except (Exception, KeyboardInterrupt) as error:
            for answer in self._answers:
                answer.withheld_by.add(self)
                answer.withdraw()
            again = Piece(" Try again", action=self.forget) if isinstance(error, KeyboardInterrupt) else ""
            place: Part = culprit(error) or self._blame
            place.show_error(self, [explain(error), again])
            self._complained_at = place
            return error, place
        return None


def settle(root: "Part") -> list[Failure]:
    """Run the rules on screen that are out of date, outermost first, and return what failed."""
    failures: dict[Rule, Failure | None] = {}
    for _ in range(_MOST_PASSES):
        has_run = False
        for part in root.on_screen():
            for rule in part.rules:
                if not rule.is_current:
                    failures[rule], has_run = rule.run(), True
        if not has_run:
            return [failure for failure in failures.values() if failure]
    raise RuntimeError("the rules of this explorer keep changing one another's inputs")
