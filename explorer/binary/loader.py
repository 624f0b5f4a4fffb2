"""Opens a file by what it holds."""

import os
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from explorer.binary import archive, elf, foreign, wasm
from explorer.binary.model import Binary, Problem
from explorer.binary.relocations import next_free_address
from explorer.binary.sections import Section, Want
from explorer.binary.window import Window
from explorer.core import progress
from explorer.core.errors import DecodeError, ExplorerError, LimitError
from explorer.core.files import Source, open_source, read_source, source_name, source_path

_FORMATS = {elf.MAGIC: "elf", archive.MAGIC: "archive", archive.THIN_MAGIC: "archive", wasm.MAGIC: "wasm"}
_DEBUG_PREFIXES = (".debug_", ".gnu.debuglto_.debug_", ".gnu_debuglink", ".gnu_debugaltlink")
_THIN_MEMBERS_SHOWN = 5


def is_debug(section: Section) -> bool:
    return section.name.startswith(_DEBUG_PREFIXES) or section.name == "external_debug_info"


def container_format(source: Source) -> str | None:
    """One of "elf", "archive" and "wasm", or None."""
    return _format_of(read_source(source, foreign.SNIFF_SIZE))


def read_binary(source: Source, want: Want = is_debug) -> Binary:
    """An ELF file or Wasm module, with the contents of the sections that `want` accepts."""
    with open_source(source) as stream:
        binary = _read_one(Window.whole(stream, source_name(source)), _absolute_path(source), want)
        return _dated([binary], stream)[0]


def read_binaries(source: Source, want: Want = is_debug) -> list[Binary]:
    """As `read_binary`, but an archive gives its members. The list is never empty."""
    with open_source(source) as stream:
        window = Window.whole(stream, source_name(source))
        if _format_of(window.head(foreign.SNIFF_SIZE)) == "archive":
            return _dated(_read_members(window, _absolute_path(source), want), stream)
        return _dated([_read_one(window, _absolute_path(source), want)], stream)


def _dated(binaries: list[Binary], stream: BinaryIO) -> list[Binary]:
    for binary in binaries:
        if binary.path:
            binary.modified_ns = os.fstat(stream.fileno()).st_mtime_ns
    return binaries


def _absolute_path(source: Source) -> Path | None:
    path = source_path(source)
    return path and path.absolute()


def _format_of(head: bytes) -> str | None:
    if foreign.describe(head):
        return None
    return next((name for magic, name in _FORMATS.items() if head.startswith(magic)), None)


def _read_one(window: Window, path: Path | None, want: Want, first_address: int = 0) -> Binary:
    head = window.head(foreign.SNIFF_SIZE)
    match _format_of(head):
        case "elf":
            return elf.read_elf(window, path, want, first_address)
        case "wasm":
            return wasm.read_wasm(window, path, want)
        case "archive":
            raise ExplorerError(f"{window.name} is a static archive; take out a member with ar x")
    raise foreign.refusal(window.name, head)


def _read_members(window: Window, path: Path | None, want: Want) -> list[Binary]:
    """Members that cannot be read become problems of the first that can."""
    if window.head(len(archive.THIN_MAGIC)) == archive.THIN_MAGIC:
        names = ", ".join(name for name, _ in islice(archive.members(window), _THIN_MEMBERS_SHOWN))
        cause = "is a thin archive: it holds only the paths of its members"
        raise ExplorerError(f"{window.name} {cause}. Open one of those files, such as {names}")
    members, problems = [], []
    try:
        for _, member in archive.members(window):
            members.append(member)
    except DecodeError as error:
        problems.append(Problem(window.name, "archive", str(error)))
    binaries = []
    address = 0
    for member in progress.track(members, "Reading the archive", len(members)):
        try:
            binaries.append(_read_one(member, path, want, address))
        except LimitError:
            raise
        except ExplorerError as error:
            problems.append(Problem(member.name, "archive", str(error)))
        else:
            if binaries[-1].has_provisional_addresses:
                address = max(address, next_free_address(binaries[-1]))
    if not binaries:
        cause = f"no member that can be read: {problems[0].message}" if problems else "no members"
        raise ExplorerError(f"{window.name} is an archive with {cause}")
    binaries[0].problems += problems
    return binaries
