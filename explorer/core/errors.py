"""Everything the package raises."""

import operator
from collections.abc import Collection, Sequence
from typing import Any, Self, TypeVar

from explorer.core.steps import Step

T = TypeVar("T")


class ExplorerError(Exception):
    """The base class of every error that this package raises. Its message is written for the user."""

    _advice = ""

    @property
    def message(self) -> str:
        """What went wrong, without the advice that only a caller in Python can follow."""
        return super().__str__()

    def advising(self, advice: str) -> Self:
        """Add advice about Python arguments, which widgets leave out, and return the error."""
        self._advice = advice
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by attributes, since the constructors of subclasses take other things than `args`."""
        return _restored, (type(self), self.args), vars(self)

    def __str__(self) -> str:
        return f"{self.message}; {self._advice}" if self._advice else self.message


def _restored(kind: type[ExplorerError], arguments: tuple[Any, ...]) -> ExplorerError:
    return kind.__new__(kind, *arguments)


class LimitError(ExplorerError):
    """The input is past one of the stated limits."""


class DecodeError(ExplorerError):
    """The input is damaged.

    The damage is at the byte `offset`, or on the `line`, which counts from 1. `steps` holds the steps that
    the decoder took before it got there.
    """

    def __init__(
        self, cause: str, *, offset: int | None = None, line: int | None = None, steps: Sequence[Step] = ()
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.offset = offset
        self.line = line
        self.steps = steps

    @property
    def message(self) -> str:
        if self.line is not None:
            return f"line {self.line}: {self.cause}"
        return self.cause if self.offset is None else f"{self.cause} (at offset {self.offset:#x})"


def one_of(option: str, value: T, valid: Collection[T]) -> T:
    """Return `value`, or raise an error that lists what `option` accepts."""
    if value not in list(valid):
        raise ExplorerError(f"{option} is {value!r}; it must be one of {', '.join(map(repr, valid))}")
    return value


def whole_number(value: Any, name: str) -> int:
    """`value` as a Python int, if it is an integer of any kind."""
    try:
        return operator.index(value)
    except TypeError:
        raise ExplorerError(f"{name} must be an integer, not {value!r:.40}") from None
