"""Lets a thread work on the start of a compressed section while the rest is still being unpacked."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from explorer.binary.model import Binary
from explorer.binary.sections import Section


class Arrivals:
    """How much of each compressed section of one file is in place."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._counts: dict[Section, int | None] = {}

    def note(self, section: Section, byte_count: int | None) -> None:
        """Say how many of a section's bytes are in place, or with None that no more will come."""
        with self._changed:
            self._counts[section] = byte_count
            self._changed.notify_all()

    def wait(self, section: Section, byte_count: int) -> bool:
        """Wait until so many bytes are in place. Return False once the unpacking has ended, well or badly."""
        with self._changed:
            while (count := self._counts.get(section, 0)) is not None and count < byte_count:
                self._changed.wait()
            return count is not None


# It is given a file and its arena before anything is unpacked, and may return a job to run meanwhile. The
# job starts after all the others have, so it can wait for any section.
Follower = Callable[[Binary, np.ndarray, Arrivals], Callable[[], None] | None]

follower: ContextVar[Follower | None] = ContextVar("follower of unpacking", default=None)


@contextmanager
def followed_by(given: Follower) -> Iterator[None]:
    """Offer each file that the block reads to a follower."""
    token = follower.set(given)
    try:
        yield
    finally:
        follower.reset(token)
