"""The base of all parts: a Python object whose state the browser draws."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from explorer.widgets.parts.content import Content, Piece, pieces, printable
from explorer.widgets.parts.rules import Rule

State = dict[str, Any]

_LONGEST_TEXT = 20_000
_numbers = itertools.count(1)


class Part:
    """One element of an explorer's screen, such as a table or a button.

    Assigning to any of its attributes redraws it. The browser's event `x` calls its method `on_x`.
    """

    kind: ClassVar[str]
    """Names the class in static/main.js that draws it."""
    draws_errors: ClassVar[bool] = False
    """Whether the part has a place for its errors. For any other, they are drawn where the part stands."""

    def __init__(self) -> None:
        self.id = str(next(_numbers))
        self.visible = True
        self.focus_requests = 0
        self.rules: list[Rule] = []
        self.errors: dict[object, Content] = {}
        self.withheld_by: set[Rule] = set()
        self._notice: _Notice | None = None
        self._actions: dict[int, Callable[[], object]] = {}
        self._older_actions: dict[int, Callable[[], object]] = {}
        self._drawn: State | None = None

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__["_drawn"] = None
        super().__setattr__(name, value)

    def state(self) -> State:
        """Return what the browser needs to draw the part, as JSON. Numbers from a file travel as text."""
        return {}

    def children(self) -> Sequence["Part"]:
        """Return the parts that lie directly inside this one."""
        return ()

    def focus(self) -> None:
        """Move the keyboard focus to this part."""
        self.focus_requests += 1

    def derive(self, work: Callable[[], object], *answers: "Part", blame: "Part | None" = None) -> None:
        """Have `work` fill `answers` while this part is on screen, and again when an input of it changes.

        Its inputs are the `Tracked` attributes that it reads, such as a field's `value` or a table's
        `selected`. If it fails, the answers leave the screen, and the error is shown under the field that is
        to `blame`, or else in their place.
        """
        self.rules.append(Rule(work, answers, blame))

    def show_error(self, owner: object, message: Content | None) -> None:
        """Show a message here on behalf of `owner`, or with None take that owner's message away."""
        errors = {other: shown for other, shown in self.errors.items() if other is not owner}
        self.errors = errors if message is None else errors | {owner: message}
        self._notice = _Notice(self.error) if self.errors and not self.draws_errors else None

    @property
    def error(self) -> Content:
        """The newest error message that is shown at this part, or an empty string."""
        return next(reversed(self.errors.values()), "")

    def withdraw(self) -> None:
        """Forget what was worked out here and within, since what it rests on has failed."""
        for rule in self.rules:
            rule.forget()
        for child in self.children():
            child.withdraw()

    def on_action(self, number: int) -> None:
        """Run the action of the link that the user clicked, by the number that `register` gave it."""
        # A click can cross a redraw on its way here, so the links of the drawing before still work.
        if action := self._actions.get(number) or self._older_actions.get(number):
            action()

    def encode(self, content: Content, longest: int = _LONGEST_TEXT) -> list[Any]:
        """Return text and `Piece`s as JSON for the browser, with very long text cut short."""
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
        """Return the number by which the browser asks for `action`."""
        if action is None:
            return None
        number = next(_numbers)
        self._actions[number] = action
        return number

    def _shown_children(self) -> Iterator["Part"]:
        for child in self.children():
            if child._notice:
                yield child._notice
            if child.visible and not child.withheld_by:
                yield child

    def on_screen(self) -> Iterator["Part"]:
        """Yield this part and then the visible ones inside it."""
        yield self
        for child in self._shown_children():
            yield from child.on_screen()

    def drawing(self) -> State:
        """Return all that the browser is sent for this part: its kind, its state and its children's ids."""
        if self._drawn is None:
            self._older_actions, self._actions = self._actions, {}
            self._drawn = {"kind": self.kind, "focus": self.focus_requests, **self.state()}
        return self._drawn | {"children": [child.id for child in self._shown_children()]}


class _Notice(Part):
    kind = "text"

    def __init__(self, message: Content) -> None:
        super().__init__()
        self._message = message

    def state(self) -> State:
        return {"value": self.encode(self._message), "style": "error"}
