"""The source files that debug information names, when they are at hand."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from explorer.binary.companions import moved_paths, regular_files
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike, read_source

# The path comes from the binary, so it may name anything.
_LARGEST = 32 << 20
# Unpacking or checking out gives a binary and its sources slightly different times.
_GRACE_SECONDS = 60


@dataclass(frozen=True)
class SourceText:
    path: Path
    """Where the file was found, which need not be where it was compiled."""
    lines: list[str]
    is_newer: bool
    """It changed after the binary did, so its lines may have moved."""

    def line(self, number: int) -> str | None:
        """Lines count from 1."""
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else None


def read_source_text(
    file: str, binary: Path | None, source_dirs: Iterable[PathLike] = ()
) -> SourceText | None:
    """Look under `source_dirs`, then where the file was compiled, then in and above the binary's folder."""
    recorded = Path(file.replace("\\", "/"))
    chosen = [Path(os.path.expanduser(folder)) for folder in source_dirs]
    own = [binary.parent] if binary else []
    candidates = [*moved_paths(recorded, chosen), *(folder / recorded for folder in own), recorded]
    for path in regular_files([*candidates, *moved_paths(recorded, own)]):
        try:
            status = path.stat()
            if status.st_size > _LARGEST:
                continue
            text = read_source(path, status.st_size).decode("utf-8-sig", "backslashreplace")
        except (ExplorerError, OSError):
            continue
        built = os.path.getmtime(binary) if binary and os.path.exists(binary) else status.st_mtime
        # Compilers count only line feeds, where splitlines() would also split at form feeds.
        lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        return SourceText(path, lines, status.st_mtime > built + _GRACE_SECONDS)
    return None
