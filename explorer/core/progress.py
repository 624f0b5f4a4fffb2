"""Progress of long work: shown by the widget that asked for it, or else on a terminal after a second."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with a message and the fraction done, if known. It may raise to cancel the work.
Listener = Callable[[str, float | None], None]

_QUIET_SECONDS = 1.0
_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(message: str) -> None:
    """Say what is going on when there is no telling how long it takes."""
    if listener := _listener.get():
        listener(message, None)


def track(items: Iterable[T], message: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, reporting how many of `total` are done."""
    listener = _listener.get()
    remaining = enumerate(items)
    quiet_until = time.monotonic() + _QUIET_SECONDS
    for done, item in remaining:
        yield item
        if listener:
            listener(message, (done + 1) / total if total else None)
        elif time.monotonic() > quiet_until:
            from tqdm import tqdm

            # With `disable=None`, nothing is written unless stderr is a terminal.
            bar = tqdm(remaining, message, total, initial=done + 1, leave=False, delay=0.2, disable=None)
            for _, item in bar:
                yield item
