"""Lets the user say, with one click, which reading of an ambiguous text is meant."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from explorer.core.ambiguity import AmbiguousError
from explorer.widgets.parts.content import Content, Piece
from explorer.widgets.parts.controls import Field
from explorer.widgets.parts.failures import blame, offering
from explorer.widgets.parts.part import State

T = TypeVar("T")


class _Chosen(NamedTuple):
    text: object
    labels: tuple[str, ...]


class Readings(Field):
    """Asks which reading is meant, and then says which was chosen. It takes no room otherwise.

    Put it near the text, outside the answers of the rule that calls `read`.
    """

    kind = "text"

    def __init__(self, label: str = "Reading") -> None:
        super().__init__(label, None, None)
        self._note: Content = ""

    def read(self, text: object, attempt: Callable[..., T]) -> T:
        """Return `attempt(**arguments)`, with the arguments of the reading that the user chose for `text`.

        Call this in a rule, and have `attempt` run its call. A choice holds for that text alone.
        """
        self.clear()
        chosen = self.value.labels if self.value and self.value.text == text else ()
        arguments: dict[str, Any] = {}
        # Settling one doubt can bring out another.
        used: tuple[str, ...] = ()
        while True:
            try:
                return attempt(**arguments)
            except AmbiguousError as error:
                label = chosen[len(used)] if len(used) < len(chosen) else ""
                if label not in error.readings:
                    offers = (self._link(each, _Chosen(text, (*used, each))) for each in error.readings)
                    with blame(self):
                        raise offering(error, *offers) from None
                arguments, used = arguments | error.readings[label], (*used, label)
                self._note = [
                    f"You chose the reading “{'; '.join(used)}”. ",
                    self._link("Choose again", None),
                ]

    def clear(self) -> None:
        """Say nothing, for a rule that has no text to read this time."""
        self._note = ""

    def _link(self, words: str, chosen: _Chosen | None) -> Piece:
        return Piece(words, action=partial(self.on_change, chosen))

    def state(self) -> State:
        return {"value": self.encode(self._note), "style": "muted"}
