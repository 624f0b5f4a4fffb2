"""The base of all parts: a Python object whose state the browser draws."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from explorer.widgets.parts.content import Content, Piece, pieces, printable

State = dict[str, Any]

_LONGEST_TEXT = 20_000
_numbers = itertools.count(1)


class Part:
    """Assigning any attribute redraws the part. The browser's event `x` calls the method `on_x`."""

    kind: ClassVar[str]
    """Names the class in static/main.js that draws it."""

    def __init__(self) -> None:
        self.id = str(next(_numbers))
        self.visible = True
        self.focus_requests = 0
        self._actions: dict[int, Callable[[], object]] = {}
        self._older_actions: dict[int, Callable[[], object]] = {}
        self._drawn: State | None = None

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__.update({"_drawn": None, name: value})

    def state(self) -> State:
        """What the browser needs to draw the part, as JSON. Numbers from a file travel as text."""
        return {}

    def children(self) -> Sequence["Part"]:
        return ()

    def focus(self) -> None:
        """Move the keyboard here."""
        self.focus_requests += 1

    def show_error(self, message: str) -> bool:
        """Offered the error that the part's own event raised; True if the part shows it."""
        return False

    def on_action(self, number: int) -> None:
        # A click can cross a redraw on its way here, so the links of the drawing before still work.
        if action := self._actions.get(number) or self._older_actions.get(number):
            action()

    def encode(self, content: Content, longest: int = _LONGEST_TEXT) -> list[Any]:
        return [
            printable(piece, longest) if isinstance(piece, str) else self._encode_piece(piece, longest)
            for piece in pieces(content)
        ]

    def _encode_piece(self, piece: Piece, longest: int) -> State:
        encoded = {
            "style": piece.style,
            "title": printable(piece.title, _LONGEST_TEXT),
            "copies": piece.copies,
            "action": self.register(piece.action),
        }
        return {"text": printable(piece.text, longest)} | {
            key: value for key, value in encoded.items() if value
        }

    def register(self, action: Callable[[], object] | None) -> int | None:
        """The number by which the browser asks for `action`."""
        if action is None:
            return None
        number = next(_numbers)
        self._actions[number] = action
        return number

    def walk(self) -> Iterator[tuple["Part", State]]:
        """This part and the visible ones inside it, each with its state."""
        if self._drawn is None:
            self._older_actions, self._actions = self._actions, {}
            self._drawn = {"kind": self.kind, "focus": self.focus_requests, **self.state()}
        drawn = self._drawn
        shown = [child for child in self.children() if child.visible]
        yield self, drawn | {"children": [child.id for child in shown]}
        for child in shown:
            yield from child.walk()
