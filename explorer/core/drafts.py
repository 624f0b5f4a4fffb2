"""Lets a first view leave out, for the moment, the parts whose decoders have yet to be compiled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from explorer.core.compiler import is_ready

_left_out: ContextVar[list[Any] | None] = ContextVar("left out of a draft", default=None)


@contextmanager
def drafting(is_allowed: bool) -> Iterator[list[Any]]:
    """Yield the list of functions that the block did without. If it has any, the result is only a draft."""
    left_out: list[Any] = []
    token = _left_out.set(left_out if is_allowed else None)
    try:
        yield left_out
    finally:
        _left_out.reset(token)


def leaves_out(function: Any) -> bool:
    """Return whether to do without what needs a compiled function. Outside `drafting` that is never so."""
    if (left_out := _left_out.get()) is None or is_ready(function):
        return False
    left_out.append(function)
    return True


def is_draft() -> bool:
    """Return whether the `drafting` around the caller has left something out."""
    return bool(_left_out.get())
