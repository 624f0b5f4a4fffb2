"""Buttons and fields. A field's `value` is an input that rules can read.

`on_change` is for a field that is a command, such as "Go to". It runs when the user acts, never when code
sets `value`.
"""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.widgets.parts.content import Content, Piece
from explorer.widgets.parts.part import Part, State
from explorer.widgets.parts.tracking import Tracked

# Longer text stays in the view that it was pasted into, rather than travelling back on every change.
_LONGEST_ECHO = 200_000


class Button(Part):
    kind = "button"

    def __init__(self, label: str, on_click: Callable[[], object], *, title: str = "") -> None:
        super().__init__()
        self.label = label
        self.title = title
        self.enabled = True
        self._clicked = on_click

    def on_click(self) -> None:
        self._clicked()

    def state(self) -> State:
        return {"label": self.label, "title": self.title, "enabled": self.enabled}


class Menu(Part):
    """A button with a list of links, which `items` makes each time the list is opened."""

    kind = "menu"

    def __init__(self, label: str, items: Callable[[], Iterable[Content]]) -> None:
        super().__init__()
        self.label = label
        self._make_items = items
        self._items: list[Content] = []

    def on_open(self) -> None:
        self._items = list(self._make_items())

    def state(self) -> State:
        items = [self.encode(item, 120) for item in self._items or [Piece("Nothing to choose", "muted")]]
        return {"label": self.label, "items": items}


class Field(Part):
    value = Tracked[Any]()

    def __init__(self, label: str, value: Any, on_change: Callable[[Any], object] | None) -> None:
        super().__init__()
        self.label = label
        self.value = value
        self._changed = on_change

    def on_change(self, value: Any) -> None:
        self.value = value
        # Entering the same path again reads the file again.
        Field.value.touch(self)
        if self._changed:
            self._changed(value)

    def state(self) -> State:
        return {"label": self.label, "value": self.value}


class Toggle(Field):
    kind = "toggle"

    def __init__(
        self, label: str, on_change: Callable[[bool], object] | None = None, value: bool = False
    ) -> None:
        super().__init__(label, value, on_change)


class Slider(Field):
    """A whole number from 0 to `last`."""

    kind = "slider"

    def __init__(self, label: str, on_change: Callable[[int], object] | None = None) -> None:
        super().__init__(label, 0, on_change)
        self.last = 0

    def state(self) -> State:
        return super().state() | {"last": self.last}


class Choice(Field):
    """One of `options`: a mapping from each value to its text, or just the values."""

    kind = "choice"

    def __init__(
        self,
        label: str,
        options: Mapping[Any, str] | Iterable[Any],
        on_change: Callable[[Any], object] | None = None,
        value: Any = ...,
    ) -> None:
        self.options = (
            dict(options) if isinstance(options, Mapping) else {item: str(item) for item in options}
        )
        super().__init__(label, next(iter(self.options), None) if value is ... else value, on_change)

    def on_choose(self, position: int) -> None:
        if 0 <= position < len(self.options):
            self.on_change(list(self.options)[position])

    def state(self) -> State:
        values = list(self.options)
        position = values.index(self.value) if self.value in values else -1
        return {"label": self.label, "options": list(self.options.values()), "value": position}


class Input(Field):
    """A line of text, reported on Enter, or as it is typed if `live`. Its errors appear under it.

    `width` is in characters; with none, the field takes the room that is left.
    """

    kind = "input"
    draws_errors = True

    def __init__(
        self,
        label: str,
        on_change: Callable[[str], object] | None = None,
        value: str = "",
        *,
        placeholder: str = "",
        live: bool = False,
        width: int | None = None,
    ) -> None:
        super().__init__(label, value, on_change)
        self.placeholder = placeholder
        self.live = live
        self.width = width

    def on_edit(self, value: str) -> None:
        """Typed but not yet entered; a button beside the field still sees it."""
        self.value = value

    def on_leave(self) -> None:
        """The user has gone elsewhere, so the answers catch up with what was typed, as after any event."""

    def state(self) -> State:
        return {
            "label": self.label,
            "value": self.value if len(self.value) <= _LONGEST_ECHO else None,
            "placeholder": self.placeholder,
            "live": self.live,
            "width": self.width,
            "error": self.encode(self.error),
        }


class Receiver(Part):
    """Takes what is too large for one message, in chunks. The spool is deleted with the part."""

    _spool: tempfile.TemporaryDirectory[str] | None = None

    def on_begin(self, size: int, name: str) -> None:
        limits.UPLOAD.check(size, "open it by its path instead")
        self._spool = tempfile.TemporaryDirectory(prefix="explorer-")
        self._expected = size
        self._received = Path(self._spool.name, Path(name).name)
        self._received.touch()

    def on_chunk(self, chunk: memoryview) -> None:
        with self._received.open("ab") as stream:
            stream.write(chunk)

    def received(self) -> Path:
        if self._received.stat().st_size != self._expected:
            raise ExplorerError("the upload did not arrive whole; try again")
        return self._received


class TextArea(Input, Receiver):
    """A paste area, reported as it is typed."""

    kind = "textarea"

    def __init__(
        self,
        label: str,
        on_change: Callable[[str], object] | None = None,
        value: str = "",
        *,
        placeholder: str = "",
        lines: int = 4,
    ) -> None:
        super().__init__(label, on_change, value, placeholder=placeholder, live=True)
        self.lines = lines

    def on_begin(self, size: int, name: str) -> None:
        limits.PASTE.check(size)
        super().on_begin(size, name)

    def on_end(self) -> None:
        self.on_change(self.received().read_text(encoding="utf-8"))

    def state(self) -> State:
        return super().state() | {"lines": self.lines}
