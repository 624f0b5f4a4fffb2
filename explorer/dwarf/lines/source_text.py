"""The source files that debug information names, when they are at hand."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from explorer.binary import Binary
from explorer.binary.companions import local_path, moved_paths, regular_files
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike, read_source

# The path comes from the binary, so it may name anything.
_LARGEST = 32 << 20
# The times of the bundled files only tell the order in which they were installed.
_SAMPLES = Path(__file__).resolve().parents[2] / "samples"


@dataclass(frozen=True)
class SourceText:
    """A source file as it is now, and whether that is what the loaded build was compiled from."""

    path: Path
    """Where the file was found, which need not be where it was compiled."""
    lines: list[str]
    is_newer: bool
    """It was written after the binary that was loaded, even if that has been rebuilt since."""
    matches_checksum: bool | None
    """It has the MD5 that DWARF 5 records for it. This is None where the compiler recorded none."""

    @property
    def is_changed(self) -> bool:
        """Whether the file has changed since the build, so that its lines may have moved.

        The checksum in the DWARF decides this. If there is none, the time of the last change does.
        """
        return self.is_newer if self.matches_checksum is None else not self.matches_checksum

    def line(self, number: int) -> str | None:
        """Return the text of the line with this number, counting from 1."""
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else None


def read_source_text(
    file: str, binary: Binary, checksums: set[bytes], source_dirs: Iterable[PathLike] = ()
) -> SourceText | None:
    """Look under `source_dirs`, then where the file was compiled, then in and above the binary's folder.

    The first file that has the recorded checksum is taken, or else the first of all.
    """
    recorded = local_path(file)
    chosen = [Path(os.path.expanduser(folder)) for folder in source_dirs]
    own = [binary.folder] if binary.folder else []
    candidates = [*moved_paths(recorded, chosen), *(folder / recorded for folder in own), recorded]
    first = None
    for path in regular_files([*candidates, *moved_paths(recorded, own)]):
        found = _read(path, binary, checksums)
        if found and found.matches_checksum is not False:
            return found
        first = first or found
    return first


def _read(path: Path, binary: Binary, checksums: set[bytes]) -> SourceText | None:
    try:
        status = path.stat()
        if status.st_size > _LARGEST:
            return None
        data = read_source(path, status.st_size)
    except (ExplorerError, OSError):
        return None
    # Compilers count only line feeds, where splitlines() would also split at form feeds.
    unix = data.replace(b"\r\n", b"\n")
    lines = unix.decode("utf-8-sig", "backslashreplace").removesuffix("\n").split("\n")
    is_newer = status.st_mtime_ns > binary.modified_ns and not path.resolve().is_relative_to(_SAMPLES)
    if not checksums:
        return SourceText(path, lines, is_newer, None)
    # A checkout on another system changes the line ends, which moves no line.
    spellings = (data, unix, unix.replace(b"\n", b"\r\n"))
    digests = {hashlib.md5(spelling, usedforsecurity=False).digest() for spelling in spellings}
    return SourceText(path, lines, is_newer, checksums <= digests)
