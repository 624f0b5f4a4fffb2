"""The types that Sulong gives to a pointer at a foreign object."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from explorer.core.errors import ExplorerError, one_of, whole_number
from explorer.core.scalars import BYTE_SIZES

_VALUE_SIZES = BYTE_SIZES | {"fp80": 10, "fp128": 16}


@dataclass(frozen=True)
class Value:
    """A number or a pointer. `kind` is None for a base type that Sulong does not know, such as __int128."""

    name: str
    kind: str | None
    pointee: str | None = None
    """The name of the struct, array or function that a pointer points at."""

    @property
    def byte_size(self) -> int:
        """The size of the value in bytes, or 0 if Sulong does not know its kind."""
        return _VALUE_SIZES[self.kind] if self.kind else 0


@dataclass(frozen=True)
class Untyped:
    """A part that has no type at all, which is what Sulong makes of an enum or a restrict pointer."""

    name: str


@dataclass(frozen=True, repr=False)
class Array:
    """An array type, as `array` and `from_dwarf` make it."""

    name: str
    element: "Type"
    element_size: int
    length: int
    """Zero if unknown. Reads never check it."""

    @property
    def byte_size(self) -> int:
        """The size of all the elements together, in bytes."""
        return self.element_size * self.length

    def __repr__(self) -> str:
        return f"<Array {self.name}>"


@dataclass(frozen=True)
class Member:
    """A member of a `Struct`, at `offset` bytes from its start."""

    name: str
    type: "Type"
    offset: int
    byte_size: int
    bit_field: tuple[int, int] | None = None
    """Its first bit within the byte at `offset`, and its width."""
    inherited: bool = False
    """The base of a `class`, whose members Sulong looks for on the same object."""

    def holds(self, offset: int) -> bool:
        """Return whether an offset lies in the member.

        A member with no size, such as a flexible array, holds every offset from its own onwards.
        """
        return self.offset <= offset and (not self.byte_size or offset < self.offset + self.byte_size)


@dataclass(frozen=True, repr=False)
class Struct:
    """A struct, class or union, with its members in the order of their declaration."""

    name: str
    members: tuple[Member, ...]
    byte_size: int

    def member_at(self, offset: int) -> Member | None:
        """Return the first member, in the order of declaration, that holds the offset."""
        starts, owners = self._stretches
        return owners[bisect_right(starts, offset)]

    @cached_property
    def _stretches(self) -> tuple[list[int], list[Member | None]]:
        """The offsets at which the member may change, and the member before, between and after them."""
        members = self.members
        starts = sorted({edge for m in members for edge in (m.offset, m.offset + m.byte_size)})
        waiting = sorted(range(len(members)), key=lambda number: members[number].offset, reverse=True)
        begun: list[int] = []
        owners: list[Member | None] = [None]
        for start in starts:
            while waiting and members[waiting[-1]].offset <= start:
                heapq.heappush(begun, waiting.pop())
            while begun and not members[begun[0]].holds(start):
                heapq.heappop(begun)
            owners.append(members[begun[0]] if begun else None)
        return starts, owners

    @cached_property
    def types_by_name(self) -> dict[str, list["Type"]]:
        """The types of the members that a foreign object has under each name, inherited ones included."""
        found: dict[str, list[Type]] = {}
        pending, bases = list(reversed(self.members)), set()
        while pending:
            member = pending.pop()
            if not (member.inherited and isinstance(member.type, Struct)):
                found.setdefault(member.name, []).append(member.type)
            elif id(member.type) not in bases:
                bases.add(id(member.type))
                pending += reversed(member.type.members)
        return found

    def __repr__(self) -> str:
        return f"<Struct {self.name}: {self.byte_size} bytes, {len(self.members)} members>"


Type: TypeAlias = Value | Untyped | Array | Struct
TypeLike: TypeAlias = Value | Array | Struct | str


def array(element: TypeLike, length: int | None = None) -> Array:
    """Return an array type whose elements are of a kind such as "i8", or of another type.

    With no length, the array is flexible.
    """
    element, length = _as_type(element), whole_number(length or 0, "length")
    if length < 0:
        raise ExplorerError(f"length is {length}; it cannot be negative")
    return Array(array_name(element, length), element, element.byte_size, length)


def array_name(element: Type, length: int) -> str:
    """As in C, the outer dimension is written first."""
    base, bracket, dimensions = (
        element.name.partition("[") if isinstance(element, Array) else (element.name, "", "")
    )
    return f"{base}[{length or ''}]{bracket}{dimensions[:200]}"


def pointer(to: str | None = None) -> Value:
    """Return a pointer type that carries the name of its target type. A read never follows it."""
    return Value(f"{to} *" if to else "pointer", "pointer", to)


def struct(*members: Any, **named: Any) -> Struct:
    """Return a struct type that is laid out as C does it on a 64-bit machine.

    An example is `struct("point", x="i32", y="i32")`, in which the name is optional. The members may also be
    given as a dict, or as tuples `(name, type)` or `(name, type, offset)`.
    """
    return _aggregate("struct", members, named)


def union(*members: Any, **named: Any) -> Struct:
    """Return a union type, whose members all lie at offset 0. The arguments are those of `struct`."""
    return _aggregate("union", members, named)


def _aggregate(keyword: str, listed: tuple[Any, ...], named: dict[str, Any]) -> Struct:
    title = keyword
    if listed and isinstance(listed[0], str):
        title, listed = f"{keyword} {listed[0]}", listed[1:]
    members: list[Member] = []
    end, alignment = 0, 1
    for name, given, *placed in _declarations([*listed, named]):
        type = _as_type(given)
        own_alignment = _alignment(type)
        offset = 0 if keyword == "union" else end + -end % own_alignment
        if placed and (offset := whole_number(placed[0], f"the offset of {name}")) < 0:
            raise ExplorerError(f"the offset of {name} is negative")
        members.append(Member(name, type, offset, type.byte_size))
        end, alignment = max(end, offset + type.byte_size), max(alignment, own_alignment)
    return Struct(title, tuple(members), end + -end % alignment)


def _declarations(groups: list[Any]) -> Iterator[tuple[Any, ...]]:
    for group in groups:
        if isinstance(group, Mapping):
            rows = [(name, *(rest if isinstance(rest, tuple) else [rest])) for name, rest in group.items()]
            yield from _declarations(rows)
        elif isinstance(group, list):
            yield from _declarations(group)
        elif isinstance(group, tuple) and len(group) in (2, 3) and isinstance(group[0], str):
            yield group
        else:
            raise ExplorerError(f"a member is (name, type) or (name, type, offset), not {group!r:.60}")


def _as_type(given: TypeLike) -> Value | Array | Struct:
    if isinstance(given, Value | Array | Struct):
        return given
    return Value(given, one_of("a type given by name", given, BYTE_SIZES))


def _alignment(type: Type) -> int:
    widest, pending, seen = 1, [type], set()
    while pending:
        if id(type := pending.pop()) in seen:
            continue
        seen.add(id(type))
        if isinstance(type, Struct):
            pending += [member.type for member in type.members]
        elif isinstance(type, Array):
            pending.append(type.element)
        elif isinstance(type, Value):
            widest = max(widest, 16 if type.kind == "fp80" else type.byte_size)
    return widest
