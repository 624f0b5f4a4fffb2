"""Foreign objects that fit a type, for a user who has none at hand."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any

from explorer.interop.survey import FLEXIBLE_BYTES
from explorer.interop.types import Array, Struct, Type, Value

_FLEXIBLE_LENGTH = 6
# Past these, the parts of an example are made only when they are read.
_MOST_VALUES = 20_000
_DEEPEST = 20


def example(type: Array | Struct | None) -> Any:
    """Return an object that fits `type` at every offset, with values that can be told apart.

    It is made of lists and dicts. In a very large or deep type, parts of it are a sequence or a mapping
    that makes its items as they are read.
    """
    numbers = count(1)
    room = _MOST_VALUES

    def make(types: list[Type], depth: int) -> Any:
        nonlocal room
        room -= 1
        part = _part(types, next(numbers) if not isinstance(types[-1], Array | Struct) else room)
        if depth > _DEEPEST or not isinstance(part, _Elements | _Members) or len(part) > room:
            return part
        if isinstance(part, _Members):
            return {name: make(namesakes, depth + 1) for name, namesakes in part.types.items()}
        if part.type.byte_size > 8 * room:
            return part
        return [make([part.type.element], depth + 1) for _ in range(len(part))]

    if type is None:
        return [1, -2, 2.5, True]
    if isinstance(type, Array) and not type.length:
        return [make([type.element], 1) for _ in range(_FLEXIBLE_LENGTH)]
    return make([type], 0)


def _part(types: list[Type], number: int) -> Any:
    """Unnamed structs and unions share one name, so one object stands for all the `types` of a name."""
    type = types[-1]
    if isinstance(type, Struct):
        return _Members([each for each in types if isinstance(each, Struct)], number)
    if isinstance(type, Array):
        return _Elements(type, number)
    kind = type.kind if isinstance(type, Value) else None
    if kind == "pointer":
        return {"id": number}
    if kind == "i1":
        return True
    if kind in ("float", "double", "fp80", "fp128"):
        return number % (1 << 22) + 0.5
    return number % 128 if kind == "i8" else number % 32768


class _Elements(Sequence[Any]):
    def __init__(self, type: Array, number: int) -> None:
        self.type, self._number = type, number

    def __len__(self) -> int:
        flexible = max(_FLEXIBLE_LENGTH, -(-FLEXIBLE_BYTES // max(self.type.element_size, 1)))
        return min(self.type.length, (1 << 63) - 1) or flexible

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return _part([self.type.element], self._number + range(len(self))[index])

    def __repr__(self) -> str:
        return f"<an example of {self.type.name}>"


class _Members(Mapping[str, Any]):
    def __init__(self, structs: list[Struct], number: int) -> None:
        self._name, self._number = structs[-1].name, number
        self._structs = structs

    @cached_property
    def types(self) -> Mapping[str, list[Type]]:
        first, *others = (struct.types_by_name for struct in self._structs)
        if not others:
            return first
        merged = {name: list(types) for name, types in first.items()}
        for name, types in (pair for other in others for pair in other.items()):
            merged.setdefault(name, []).extend(types)
        return merged

    def __len__(self) -> int:
        return len(self.types)

    def __iter__(self) -> Iterator[str]:
        return iter(self.types)

    def __getitem__(self, name: str) -> Any:
        return _part(self.types[name], self._number + sum(name.encode(errors="replace")))

    def __repr__(self) -> str:
        return f"<an example of {self._name}>"
