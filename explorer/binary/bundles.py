"""Apple's .dSYM bundles: folders that hold a program's DWARF in one Mach-O file."""

import os
from contextlib import suppress
from pathlib import Path

from explorer.core.errors import ExplorerError
from explorer.core.files import Source, source_path

_INSIDE = ("Contents", "Resources", "DWARF")


def is_dsym(source: Source) -> bool:
    """Return whether `source` is the folder of a .dSYM bundle."""
    path = source_path(source)
    return path is not None and os.path.isdir(path.joinpath(*_INSIDE))


def dwarf_files(bundle: Path) -> list[Path]:
    """Return the files that a bundle holds, leaving out those that Finder and zip add."""
    return [path for path in listed(bundle.joinpath(*_INSIDE)) if not path.name.startswith(".")]


def file_in(source: Source) -> Source:
    """Return the file inside a .dSYM bundle. Any other source comes back as it is."""
    path = source_path(source)
    if path is None or not is_dsym(path):
        return source
    found = dwarf_files(path)
    if len(found) != 1:
        advice = f"; open one of them, such as {found[0]}" if found else "; run dsymutil again"
        raise ExplorerError(f"the bundle {path.name} holds {len(found) or 'no'} DWARF files{advice}")
    return found[0]


def bundle_of(path: Path) -> Path | None:
    """Return the .dSYM bundle that a file lies in, if any."""
    return path.parents[len(_INSIDE)] if path.parent.parts[-len(_INSIDE) :] == _INSIDE else None


def listed(folder: Path) -> list[Path]:
    """Return what a folder holds, which is nothing if it cannot be read."""
    with suppress(OSError, ValueError):
        return sorted(folder.iterdir())
    return []
