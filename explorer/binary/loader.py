"""Opens a file by what it holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from explorer.binary import archive, bundles, elf, foreign, wasm
from explorer.binary.model import Binary, Problem
from explorer.binary.relocations import next_free_address
from explorer.binary.sections import Section, Want
from explorer.binary.signatures import format_of
from explorer.binary.window import Window
from explorer.core import progress
from explorer.core.errors import DecodeError, ExplorerError, LimitError
from explorer.core.files import Source, open_source, read_source, source_name, source_path
from explorer.core.memory import if_out_of_memory

_DEBUG_PREFIXES = (".debug_", ".gnu.debuglto_.debug_", ".gnu_debuglink", ".gnu_debugaltlink")
_THIN_MEMBERS_SHOWN = 5


def is_debug(section: Section) -> bool:
    """Return whether a section holds debug information or unwind tables, or names the file that does."""
    return section.name.startswith(_DEBUG_PREFIXES) or section.name in (".eh_frame", "external_debug_info")


def container_format(source: Source) -> str | None:
    """Return "elf", "mach-o", "universal", "pe", "coff", "wasm" or "archive", or None for anything else."""
    return format_of(read_source(bundles.file_in(source), foreign.SNIFF_SIZE))


@if_out_of_memory("ask for fewer sections with want=")
def read_binary(source: Source, want: Want = is_debug) -> Binary:
    """Read a file that holds one binary, with the contents of the sections that `want` accepts."""
    with _opened(source) as (window, path):
        return _dated([_read_one(window, path, want)], window.stream)[0]


def read_binaries(source: Source, want: Want = is_debug, arch: str | None = None) -> list[Binary]:
    """Read a file's one binary, an archive's members or a universal file's slices. There is at least one.

    With `arch`, such as "arm64", only that slice of a universal file is read.
    """
    with _opened(source) as (window, path):
        problems: list[Problem] = []
        slices = _slices(window, arch)
        parts = [part for piece in slices for part in _members(piece, problems)]
        if parts == slices and len(parts) == 1:
            binaries = [_read_one(parts[0], path, want)]
        else:
            binaries = _read_parts(window, parts, path, want, problems)
        if slices == [window] and arch not in (None, binaries[0].arch):
            raise _no_such_slice(window, arch, [binaries[0].machine_name])
        return _dated(binaries, window.stream)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Window, Path | None]]:
    file = bundles.file_in(source)
    path = _absolute_path(file)
    # The file in a bundle has the same name as its program.
    name = source_name((path and bundles.bundle_of(path)) or file)
    with open_source(file) as stream:
        yield Window.whole(stream, name), path


def _dated(binaries: list[Binary], stream: BinaryIO) -> list[Binary]:
    for binary in binaries:
        if binary.path:
            binary.modified_ns = os.fstat(stream.fileno()).st_mtime_ns
    return binaries


def _absolute_path(source: Source) -> Path | None:
    path = source_path(source)
    return path and path.absolute()


def _format_in(window: Window) -> str | None:
    return format_of(window.head(foreign.SNIFF_SIZE))


def _read_one(window: Window, path: Path | None, want: Want, first_address: int = 0) -> Binary:
    """The readers that need another library are imported only for their own files."""
    match _format_in(window):
        case "elf":
            return elf.read_elf(window, path, want, first_address)
        case "wasm":
            return wasm.read_wasm(window, path, want)
        case "mach-o":
            from explorer.binary.macho import read_macho

            return read_macho(window, path, want, first_address)
        case "pe":
            from explorer.binary.pe import read_pe

            return read_pe(window, path, want)
        case "coff":
            from explorer.binary.coff import read_coff

            return read_coff(window, path, want, first_address)
        case "archive":
            raise ExplorerError(f"{window.name} is a static archive; take out a member with ar x")
        case "universal":
            raise ExplorerError(f"{window.name} is a universal file; take out a slice with lipo -thin")
    raise foreign.refusal(window.name, window.head(foreign.SNIFF_SIZE))


def _slices(window: Window, arch: str | None) -> list[Window]:
    """Return the wanted slices of a universal file, or else all of the file."""
    if _format_in(window) != "universal":
        return [window]
    from explorer.binary.macho import slices

    found = slices(window)
    if not found:
        raise ExplorerError(f"{window.name} is a universal file with no slices")
    if not (wanted := [part for name, part in found if arch in (None, name)]):
        raise _no_such_slice(window, arch, [name for name, _ in found])
    return wanted


def _no_such_slice(window: Window, arch: str | None, present: list[str]) -> ExplorerError:
    return ExplorerError(f"{window.name} has no slice for {arch!r:.80}; it is for {' and '.join(present)}")


def _members(window: Window, problems: list[Problem]) -> list[Window]:
    """Return the members of an archive, as far as they can be found, or else all of the file."""
    if _format_in(window) != "archive":
        return [window]
    if window.head(len(archive.THIN_MAGIC)) == archive.THIN_MAGIC:
        names = ", ".join(name for name, _ in islice(archive.members(window), _THIN_MEMBERS_SHOWN))
        cause = "is a thin archive: it holds only the paths of its members"
        raise ExplorerError(f"{window.name} {cause}. Open one of those files, such as {names}")
    members = []
    try:
        for _, member in archive.members(window):
            members.append(member)
    except DecodeError as error:
        problems.append(Problem(window.name, "archive", str(error)))
    return members


def _read_parts(
    whole: Window, parts: list[Window], path: Path | None, want: Want, problems: list[Problem]
) -> list[Binary]:
    """Members and slices that cannot be read become problems of the first that can."""
    is_archive = _format_in(whole) == "archive"
    binaries = []
    address = 0
    for part in progress.track(
        parts, "Reading the archive" if is_archive else "Reading the slices", len(parts)
    ):
        try:
            binaries.append(_read_one(part, path, want, address))
        except LimitError:
            raise
        except ExplorerError as error:
            problems.append(Problem(part.name, "archive" if is_archive else "universal file", str(error)))
        else:
            if binaries[-1].has_provisional_addresses:
                address = max(address, next_free_address(binaries[-1]))
    if not binaries:
        cause = f"no member that can be read: {problems[0].message}" if problems else "no members"
        raise ExplorerError(
            f"{whole.name} is {'an archive' if is_archive else 'a universal file'} with {cause}"
        )
    binaries[0].problems += problems
    return binaries
