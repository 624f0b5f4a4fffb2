"""Notices which inputs a piece of work has read, so that it is done again when one of them changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, overload

from explorer.widgets.parts.calls import Call

T = TypeVar("T")

_COMPARED_BY_VALUE = (str, int, float, bool, bytes, range)


@dataclass(eq=False)
class _Cell:
    value: Any
    version: int = 0


_cells_read: ContextVar[set[_Cell] | None] = ContextVar("cells read", default=None)


class Tracked(Generic[T]):
    """An attribute that is an input: whatever read it is out of date once it is given another value."""

    def __init__(self, default: Any = None) -> None:
        self._default = default

    def __set_name__(self, kind: type, name: str) -> None:
        self._slot = f"_tracked_{name}"

    def _cell(self, owner: object) -> _Cell:
        cell: _Cell = vars(owner).setdefault(self._slot, _Cell(self._default))
        return cell

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type) -> T: ...
    def __get__(self, owner: object, kind: type) -> Any:
        if owner is None:
            return self
        cell = self._cell(owner)
        if (cells := _cells_read.get()) is not None:
            cells.add(cell)
        return cell.value

    def __set__(self, owner: object, value: T) -> None:
        cell = self._cell(owner)
        if not _is_same(cell.value, value):
            cell.value = value
            cell.version += 1

    def touch(self, owner: object) -> None:
        """Count the attribute as changed, although its value is the same."""
        self._cell(owner).version += 1


def _is_same(old: Any, new: Any) -> bool:
    if old is new or type(old) is not type(new):
        return old is new
    if type(old) is tuple:
        return len(old) == len(new) and all(map(_is_same, old, new))
    return isinstance(old, (*_COMPARED_BY_VALUE, Call)) and bool(old == new)


class Reading:
    """The tracked attributes that were read within a `with` block, as they stood at its end."""

    def __enter__(self) -> Self:
        self._cells: set[_Cell] = set()
        self._token = _cells_read.set(self._cells)
        return self

    def __exit__(self, *error: object) -> None:
        _cells_read.reset(self._token)
        self._versions = {cell: cell.version for cell in self._cells}

    @property
    def is_current(self) -> bool:
        return all(cell.version == version for cell, version in self._versions.items())


@contextmanager
def untracked() -> Iterator[None]:
    """Read attributes without coming to depend on them."""
    with Reading():
        yield
