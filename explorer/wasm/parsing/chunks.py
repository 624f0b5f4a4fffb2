"""Reads trace text, plain or gzipped, in chunks of whole lines, and scans them on all cores."""

import codecs
import gzip
import os
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, BinaryIO

from explorer.core import progress
from explorer.core.errors import DecodeError
from explorer.core.files import refuse_utf16
from explorer.core.threads import WORKERS
from explorer.wasm.parsing.blocks import Block, Workspace
from explorer.wasm.parsing.skipped_lines import OwedValues

CHUNK_BYTES = 2 << 20
GZIP_MAGIC = b"\x1f\x8b"
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)

# Of a line longer than a chunk only the end is kept, since a trace line can follow program output.
_KEPT_TAIL = 1024


def unzipped(stream: BinaryIO) -> Any:
    is_gzipped = stream.read(2) == GZIP_MAGIC
    stream.seek(0)
    return gzip.GzipFile(fileobj=stream) if is_gzipped else stream


def read_blocks(stream: BinaryIO, consume: Callable[[Block], None], *, workers: int = WORKERS) -> None:
    """Hand `consume` the blocks, in order and one at a time. A block is overwritten afterwards."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    text = unzipped(stream)
    capacity = min(CHUNK_BYTES, size + _KEPT_TAIL + 1) if text is stream else CHUNK_BYTES
    chunks, own, reading, turns = _Chunks(text), threading.local(), threading.Lock(), deque[threading.Event]()

    owed = OwedValues()

    # One thread takes a chunk all the way: moving it between cores' caches can cost more than the scan.
    def read_one() -> None:
        with reading:
            if chunks.ended:
                return
            if not hasattr(own, "space"):
                own.space = Workspace(capacity)
            offset, length, is_cut = chunks.fill(own.space.chunk)
            is_last = chunks.ended
            earlier, done = turns.pop() if turns else None, threading.Event()
            turns.append(done)
        try:
            scanned = own.space.scan(length)
            if earlier:
                earlier.wait()
            consume(own.space.block(scanned, offset, is_last, is_cut, owed))
        finally:
            done.set()

    def finished(pool: ThreadPoolExecutor) -> Iterator[None]:
        running: deque[Future[None]] = deque()
        while running or not chunks.ended:
            while not chunks.ended and len(running) < 2 * workers:
                running.append(pool.submit(copy_context().run, read_one))
            yield running.popleft().result()

    with ThreadPoolExecutor(workers) as pool:
        total = size // CHUNK_BYTES + 2 * workers if text is stream else None
        for _ in progress.track(finished(pool), "Reading the trace", total):
            pass


class _Chunks:
    def __init__(self, text: Any) -> None:
        self._text = text
        self._unfinished = b""
        self._offset = 0
        self.ended = False

    def fill(self, chunk: memoryview) -> tuple[int, int, bool]:
        """Put whole lines in `chunk`. Gives their offset and length, and whether a newline was added."""
        while True:
            kept = len(self._unfinished)
            chunk[:kept] = self._unfinished
            filled = kept + self._read_into(chunk[kept:-1])
            if self._offset == 0:
                refuse_utf16(bytes(chunk[:2]))
                if chunk[:3] == codecs.BOM_UTF8:
                    chunk[:3] = b"   "
            offset = self._offset
            if filled < len(chunk) - 1:
                self.ended = True
                is_cut = filled > 0 and chunk[filled - 1] != ord("\n")
                chunk[filled] = ord("\n")
                return offset, filled + is_cut, is_cut
            length = _whole_lines(chunk[:filled])
            consumed = length or filled - _KEPT_TAIL // 2
            self._unfinished = bytes(chunk[consumed:filled])
            self._offset += consumed
            if length:
                return offset, length, False

    def _read_into(self, room: memoryview) -> int:
        try:
            return self._text.readinto(room)
        except GZIP_ERRORS as error:
            raise DecodeError(f"the gzipped trace is damaged: {error}", offset=self._offset) from None


def _whole_lines(data: memoryview) -> int:
    for start in (max(len(data) - _KEPT_TAIL, 0), 0):
        if (newline := bytes(data[start:]).rfind(b"\n")) >= 0:
            return start + newline + 1
    return 0
