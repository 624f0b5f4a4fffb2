"""The type and the object of a read, as calls that copied code can make again."""

import dataclasses
from itertools import count
from typing import Any

from explorer import interop
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import Call, Choice, TextArea, Tracked, api, given, named

_LONGEST_SHOWN = 200_000
_MOST_SPELT = 2000
_DEEPEST_SPELT = 40


class _TooLargeError(Exception):
    pass


def type_call(type: interop.Array | interop.Struct) -> Call:
    """Record a type that came from code as the constructors of its parts, unless it has too many."""
    spelt = count()

    def record(part: Any, depth: int) -> Any:
        if isinstance(part, tuple):
            return tuple(record(item, depth + 1) for item in part)
        if not dataclasses.is_dataclass(part):
            return part
        if next(spelt) > _MOST_SPELT or depth > _DEEPEST_SPELT:
            raise _TooLargeError
        values = (record(getattr(part, field.name), depth + 1) for field in dataclasses.fields(part))
        return getattr(api.interop, part.__class__.__name__)(*values)

    try:
        return named("c_type", record(type, 0))
    except _TooLargeError:
        return given("c_type", type)


def text_of(value: Any) -> str:
    """Return the object as text, or nothing if it is too large to show."""
    if interop.extent(value, interop.array("i8"), "i8") > _LONGEST_SHOWN:
        return ""
    text = interop.format_literal(value)
    return text if len(text) <= _LONGEST_SHOWN else ""


class ReadInputs:
    """The object and the kind of load, which outlast the type and the file that it came from."""

    untypable = Tracked[Call | None]()
    """An object from code that no text stands for. It is read while the box is empty."""

    def __init__(self) -> None:
        self.load = Choice("Load", interop.LOADS, value="i32")
        self.literal = TextArea("Foreign object")

    def use(self, value: Any) -> None:
        """Take an object from code, or with None go back to an example of the type."""
        text = "" if value is None else text_of(value)
        is_typable = value is None or reads_back(text, value)
        self.literal.value = text if is_typable else ""
        self.untypable = None if is_typable else given("value", value)


def reads_back(text: str, value: Any) -> bool:
    try:
        parsed = interop.parse_literal(text)
    except ExplorerError:
        return False
    # Equality would take 1 for True, and would never take a NaN.
    return type(parsed) is type(value) and repr(parsed) == repr(value)
