"""Results that are worked out once, and yet belong to whoever asks for them."""

from collections.abc import Callable
from copy import copy
from typing import Any, Generic, Self, TypeVar, overload

import pandas as pd

T = TypeVar("T")


class cached_result(Generic[T]):
    """A `cached_property` for a public table, list or dict. Each read gives a copy that may be edited.

    A table's copy shares its columns with the original, and pandas copies one only when it is written to.
    Because the original is held, that also protects any arrays of ours that it was built over.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self._key = f"_original_{compute.__name__}"
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, owner: None, kind: type | None = None) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type | None = None) -> T: ...
    def __get__(self, owner: object, kind: type | None = None) -> Any:
        if owner is None:
            return self
        original = self.original(owner)
        return _own_table(original) if isinstance(original, pd.DataFrame) else copy(original)

    def __set__(self, owner: object, value: T) -> None:
        # `trace.events += 1` would otherwise hide the table from the object's own methods.
        name = self.compute.__name__
        raise AttributeError(f"{name} cannot be replaced; keep your edited copy in a variable")

    def original(self, owner: object) -> T:
        """Return the result without copying it, for our own code that reads it often and never edits it."""
        held = vars(owner)
        if self._key not in held:
            # Of two threads that both computed it, the first to finish wins.
            held.setdefault(self._key, self.compute(owner))
        return held[self._key]


def _own_table(original: pd.DataFrame) -> pd.DataFrame:
    table = original.copy(deep=False)
    for name, dtype in original.dtypes.items():
        # pandas does not see a change to a list in a cell.
        if pd.api.types.is_object_dtype(dtype):
            table[name] = pd.Series(list(map(copy, original[name].tolist())), original.index, object)
    return table
