"""Finds an event's line again. A large trace's text is not kept, so its file is read anew."""

import bisect
from dataclasses import dataclass, field

from explorer.core.errors import ExplorerError
from explorer.core.files import Source, open_source, source_path, visible_text
from explorer.wasm.parsing.chunks import GZIP_ERRORS, unzipped

_LONGEST_SHOWN = 1000
_QUICKLY_UNZIPPED = 32 << 20


def _version(source: Source) -> tuple[int, int, int] | None:
    path = source_path(source)
    try:
        status = path.stat() if path else None
    except OSError:
        return (0, 0, 0)
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


@dataclass
class TraceText:
    source: Source
    chunks: list[tuple[int, int, int]] = field(default_factory=list)
    """The first line, offset and length of each."""

    def __post_init__(self) -> None:
        self._version = _version(self.source)
        self._cached: tuple[int, list[bytes]] = (-1, [])

    def line(self, number: int, quick: bool) -> str | None:
        """None if the file has changed since it was read, or if `quick` and the line is deep in a gzip."""
        chunk = bisect.bisect_left(self.chunks, (number + 1,)) - 1
        first_line, offset, length = self.chunks[chunk]
        cached, lines = self._cached
        if cached != chunk:
            if _version(self.source) != self._version:
                return None
            try:
                with open_source(self.source) as stream:
                    text = unzipped(stream)
                    if quick and text is not stream and offset > _QUICKLY_UNZIPPED:
                        return None
                    text.seek(offset)
                    lines = text.read(length).split(b"\n")
            except (ExplorerError, *GZIP_ERRORS):
                return None
            self._cached = chunk, lines
        found = lines[number - first_line : number - first_line + 1]
        return visible_text(found[0].rstrip()[-_LONGEST_SHOWN:]).lstrip("\ufeff") if found else None
