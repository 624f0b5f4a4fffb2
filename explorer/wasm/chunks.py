"""Reads trace text, plain or gzipped, in chunks of whole lines, and scans them on all cores."""

import codecs
import gzip
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, BinaryIO

from explorer.core.errors import DecodeError
from explorer.core.files import refuse_utf16
from explorer.core.threads import WORKERS
from explorer.wasm.blocks import Block, Workspace

CHUNK_BYTES = 2 << 20
GZIP_MAGIC = b"\x1f\x8b"
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)

# Of a line longer than a chunk only the end is kept, since a trace line can follow program output.
_KEPT_TAIL = 1024


def unzipped(stream: BinaryIO) -> Any:
    is_gzipped = stream.read(2) == GZIP_MAGIC
    stream.seek(0)
    return gzip.GzipFile(fileobj=stream) if is_gzipped else stream


def read_blocks(stream: BinaryIO, *, pasted: bool = False) -> Iterator[Block]:
    """The blocks in order. Each is overwritten once the next is asked for.

    A file's last line may be cut if no newline follows it, whereas `pasted` text seldom ends in one.
    """
    size = stream.seek(0, 2)
    stream.seek(0)
    text = unzipped(stream)
    capacity = min(CHUNK_BYTES, size + _KEPT_TAIL + 1) if text is stream else CHUNK_BYTES
    chunks = _Chunks(text)
    spare: list[Workspace] = []
    running: deque[tuple[Workspace, Future[Block]]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        while running or not chunks.ended:
            while not chunks.ended and len(running) <= WORKERS:
                space = spare.pop() if spare else Workspace(capacity)
                offset, length, is_cut = chunks.fill(space.chunk)
                scanning = pool.submit(copy_context().run, space.scan, offset, length, is_cut and not pasted)
                running.append((space, scanning))
            space, scanning = running.popleft()
            yield scanning.result()
            spare.append(space)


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
