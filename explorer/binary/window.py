"""Bounded reads from a file, or from the part of it that is one archive member."""

import io
import os
import threading
from dataclasses import dataclass, field, replace
from typing import BinaryIO, Self

import numpy as np

from explorer.core.errors import DecodeError, ExplorerError


@dataclass(frozen=True)
class Window:
    """Several threads may read at once."""

    stream: BinaryIO
    name: str
    start: int
    byte_size: int
    _seek_lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def whole(cls, stream: BinaryIO, name: str) -> Self:
        return cls(stream, name, 0, stream.seek(0, os.SEEK_END))

    def part(self, offset: int, count: int, name: str) -> Self:
        self.check(offset, count, name)
        return replace(self, name=name, start=self.start + offset, byte_size=count)

    def check(self, offset: int, count: int, what: str) -> None:
        if offset + count > self.byte_size:
            cause = f"{what} would end at byte {offset + count:,} of {self.byte_size:,}"
            raise DecodeError(f"{self.name} is cut off or damaged: {cause}", offset=offset)

    def head(self, count: int) -> bytes:
        return self.read(0, min(count, self.byte_size), "its start")

    def read(self, offset: int, count: int, what: str) -> bytes:
        self.check(offset, count, what)
        buffer = bytearray(count)
        self.read_into(buffer, offset)
        return bytes(buffer)

    def read_into(self, buffer: np.ndarray | bytearray, offset: int) -> None:
        rest = memoryview(buffer)  # type: ignore[arg-type]
        position = self.start + offset
        while len(rest):
            try:
                count = self._read_some(rest, position)
            except OSError as error:
                raise ExplorerError(f"cannot read {self.name}: {error.strerror}") from None
            if not count:
                raise ExplorerError(f"{self.name} shrank while it was being read; load it again")
            rest, position = rest[count:], position + count

    def _read_some(self, buffer: memoryview, position: int) -> int:
        if isinstance(self.stream, io.BufferedReader) and hasattr(os, "preadv"):
            return os.preadv(self.stream.fileno(), [buffer], position)
        with self._seek_lock:
            self.stream.seek(position)
            return self.stream.readinto(buffer)  # type: ignore[attr-defined]
