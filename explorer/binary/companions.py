"""Finds the files that hold a binary's debug data, and checks that they come from the same build.

The paths come from the file being read, so only regular files are ever opened, and none on another machine.
"""

import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import unquote

from explorer.binary import bundles
from explorer.binary.loader import is_debug, read_binaries, read_binary
from explorer.binary.model import Binary
from explorer.binary.sections import Want
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.files import PathLike, open_source, source_path, visible_text
from explorer.core.reader import Reader

DebugDirs = PathLike | Iterable[PathLike] | None
"""Folders laid out like /usr/lib/debug, or simply holding the files. None means the system's."""

# Says why a candidate is not the file that we are looking for, or None if it is.
_Objection = Callable[[Binary], str | None]

_SYSTEM_ROOT = "usr/lib/debug"
_LINKS = (".gnu_debuglink", ".gnu_debugaltlink", ".debug_sup", "external_debug_info")
_LONGEST_TAIL = 12
_CRC_STEP = 1 << 20


def find_debug_file(binary: Binary, debug_dirs: DebugDirs = None, want: Want = is_debug) -> Binary | None:
    """The separate debug file of a stripped binary, by build ID and then by its link; or its dSYM."""
    roots = debug_roots(binary, debug_dirs)
    if binary.format == "mach-o":
        return _find_dsym(binary, roots, want)
    name, crc = _debug_link(binary)
    if not name and (not binary.build_id or binary.dwarf_elsewhere):
        return None
    candidates = _by_build_id(binary.build_id, roots)
    if name:
        folders = _own_folders(binary)
        mirrored = [root / folder.relative_to(folder.anchor) for root in roots for folder in folders]
        searched = [*folders, *(folder / ".debug" for folder in folders), *mirrored, *roots]
        candidates += [folder / path for path in (local_path(name), _base_name(name)) for folder in searched]

    def objection(found: Binary) -> str | None:
        if binary.build_id and found.build_id:
            return _other_build("build ID", found.build_id, binary.build_id)
        if crc is not None:
            return _other_build("CRC", _crc(found), crc)
        if binary.format == "wasm":
            return None if _same_code(binary, found) else "is from another build: its code differs"
        return "has no build ID to check"

    what = f"debug file {_shown(name)}" if name else "debug file"
    if binary.build_id:
        what += f" (build ID {binary.build_id.hex()})"
    return _first_match(binary, what, candidates, objection, want)


def _find_dsym(binary: Binary, roots: list[Path], want: Want) -> Binary | None:
    """Look beside the program and beside each bundle, such as an .app, that it lies in."""
    if not binary.build_id or binary.kind == "dSYM":
        return None
    files = [binary.path, Path(os.path.realpath(binary.path))] if binary.path else []
    owners = [*files, *(parent for file in files for parent in file.parents if parent.suffix)]
    beside = [owner.with_name(f"{owner.name}.dSYM") for owner in owners]
    # Xcode's archives keep them in a folder of their own.
    folders = [*(owner.parent for owner in owners), *(owner / "dSYMs" for owner in owners), *roots]
    others = [path for folder in folders for path in bundles.listed(folder) if path.suffix == ".dSYM"]
    names, rejections = {path.name for path in beside}, []
    for bundle in dict.fromkeys([*beside, *roots, *others]):
        for path in regular_files(bundles.dwarf_files(bundle)):
            try:
                # Bundles of other programs are many and large, so the headers are read first.
                slices = {found.arch: found for found in read_binaries(path, lambda section: False)}
                found = slices.get(binary.arch)
                reason = (
                    _other_build("UUID", found.build_id, binary.build_id)
                    if found
                    else f"has no {binary.arch}"
                )
                if reason is None:
                    return read_binaries(path, want, binary.arch)[0]
            except ExplorerError as error:
                reason = f"cannot be read: {error}"
            if bundle.name in names:
                rejections.append(f"{_shown(bundle)} {reason}")
    if rejections:
        binary.report("companion", f"the dSYM was not used: {'; '.join(rejections)}")
    return None


def find_shared_file(binary: Binary, debug_dirs: DebugDirs = None, want: Want = is_debug) -> Binary | None:
    """The file into which dwz moved what `binary` shares with others; None if it names none."""
    name, identity = _shared_link(binary)
    if not name:
        return None
    roots, folders = debug_roots(binary, debug_dirs), _own_folders(binary)
    candidates = [folder / local_path(name) for folder in folders or [Path("/")]]
    # An unpacked package has the same layout as an installed one, under another root.
    candidates += [root / local_path(name.rpartition(f"{_SYSTEM_ROOT}/")[2]) for root in roots]
    candidates += _by_build_id(identity, roots) + [folder / _base_name(name) for folder in folders + roots]

    def objection(found: Binary) -> str | None:
        if binary.section(".gnu_debugaltlink"):
            return _other_build("build ID", found.build_id, identity)
        return _other_build("checksum", _supplement(found)[2], identity)

    return _first_match(binary, f"shared dwz file {_shown(name)}", candidates, objection, want)


def dwo_paths(
    binary: Binary, dwo_name: str, comp_dir: str | None, debug_dirs: DebugDirs = None
) -> list[Path]:
    """The files that may be a skeleton unit's .dwo, likeliest first. The caller checks the unit's ID."""
    folders = _own_folders(binary) + debug_roots(binary, debug_dirs)
    recorded = local_path(comp_dir or "") / local_path(dwo_name)
    as_recorded = [*(folder / recorded for folder in folders), recorded.absolute()]
    return regular_files([*as_recorded, *moved_paths(recorded, folders)])


def local_path(recorded: str) -> Path:
    """Return a path that a binary records, written on any system, as a path on this machine.

    Windows would take two leading slashes for a server's name and connect to it, so only one is kept.
    """
    return Path(re.sub(r"^/+(?:\?\?/+)*", "/", recorded.replace("\\", "/")))


def moved_paths(recorded: Path, folders: list[Path]) -> list[Path]:
    """Where a file may be now that its build tree has moved, longest match first.

    The tree's root may lie a little above a folder, but a bare file name is too weak a match for that.
    """
    parts = recorded.relative_to(recorded.anchor).parts[-_LONGEST_TAIL:]
    nearby = [*folders, *(parent for folder in folders for parent in folder.parents[:2])]
    tails = [parts[start:] for start in range(len(parts))]
    return [folder.joinpath(*tail) for tail in tails for folder in (nearby if len(tail) > 1 else folders)]


def dwp_paths(binary: Binary, debug_dirs: DebugDirs = None) -> list[Path]:
    """The files that may be the package of the binary's split units."""
    if binary.path is None:
        return []
    files = (binary.path, Path(os.path.realpath(binary.path)))
    names = [f"{name}.dwp" for file in files for name in (file.name, file.name.removesuffix(".debug"))]
    folders = _own_folders(binary) + debug_roots(binary, debug_dirs)
    return regular_files(folder / name for folder in folders for name in names)


def debug_roots(binary: Binary, debug_dirs: DebugDirs) -> list[Path]:
    if debug_dirs is None:
        above = [parent for folder in _own_folders(binary) for parent in (folder, *folder.parents[:-1])]
        unpacked = [parent / _SYSTEM_ROOT for parent in above if os.path.isdir(parent / _SYSTEM_ROOT)]
        return list(dict.fromkeys([*unpacked, Path("/", _SYSTEM_ROOT)]))
    listed = (
        [debug_dirs] if isinstance(debug_dirs, str) or not isinstance(debug_dirs, Iterable) else debug_dirs
    )
    return [path.absolute() for path in map(source_path, listed) if path]


def _own_folders(binary: Binary) -> list[Path]:
    """Where the binary seems to be, and where it is once symbolic links are followed."""
    if binary.path is None:
        return []
    return list(dict.fromkeys([binary.path.parent, Path(os.path.realpath(binary.path)).parent]))


def _by_build_id(build_id: bytes | None, roots: list[Path]) -> list[Path]:
    """The layout of distributions, then that of a debuginfod cache."""
    digits = build_id.hex() if build_id else ""
    names = [f".build-id/{digits[:2]}/{digits[2:]}.debug", f"{digits}/debuginfo"] if digits else []
    return [root / name for name in names for root in roots]


def regular_files(paths: Iterable[Path]) -> list[Path]:
    files = {os.path.realpath(path): None for path in dict.fromkeys(paths) if os.path.isfile(path)}
    return list(map(Path, files))


def _first_match(
    binary: Binary, what: str, candidates: list[Path], objection: _Objection, want: Want
) -> Binary | None:
    itself = regular_files([binary.path] if binary.path else [])
    rejections = []
    for path in regular_files(candidates):
        if path in itself:
            continue
        try:
            found = read_binary(path, lambda section: section.name in _LINKS or want(section))
            reason = objection(found)
        except ExplorerError as error:
            reason = f"cannot be read: {error}"
        if reason is None:
            return found
        rejections.append(f"{_shown(path)} {reason}")
    if rejections:
        binary.report("companion", f"the {what} was not used: {'; '.join(rejections)}")
    else:
        advice = "install its debug package, put the file beside this one, or name its folder in debug_dirs"
        binary.report("companion", f"the {what} was not found; {advice}")
    return None


def _other_build(what: str, found: bytes | None, expected: bytes) -> str | None:
    if found == expected:
        return None
    value = found.hex() if found else "missing"
    return f"is stale, from another build: its {what} is {value}, not {expected.hex()}"


def _crc(binary: Binary) -> bytes:
    assert binary.path
    crc = 0
    with open_source(binary.path) as stream:
        while piece := stream.read(_CRC_STEP):
            crc = zlib.crc32(piece, crc)
    return crc.to_bytes(4)


def _same_code(first: Binary, second: Binary) -> bool:
    """A Wasm link carries no checksum. The debug file usually keeps the code, which serves as one."""
    codes = [
        [binary.arena[s.file_offset :][: s.byte_size].tobytes() for s in binary.sections if s.is_code]
        for binary in (first, second)
    ]
    return second.format == "wasm" and codes[1] in ([], codes[0])


def _link_reader(binary: Binary, name: str) -> Reader:
    return Reader(binary.data(name).data, order=binary.order, name=name)


def _debug_link(binary: Binary) -> tuple[str, bytes | None]:
    """The name and CRC of the debug file."""
    try:
        if (reader := _link_reader(binary, ".gnu_debuglink")).remaining:
            name = _file_name(reader.c_string())
            reader.skip(-reader.position % 4)
            return name, reader.unsigned(4).to_bytes(4)
        if (reader := _link_reader(binary, "external_debug_info")).remaining:
            return unquote(_file_name(reader.take(reader.uleb128()))), None
    except DecodeError as error:
        binary.report("companion", str(error))
    return "", None


def _shared_link(binary: Binary) -> tuple[str, bytes]:
    try:
        if (reader := _link_reader(binary, ".gnu_debugaltlink")).remaining:
            return _file_name(reader.c_string()), reader.take(reader.remaining)
        is_the_shared_file, name, checksum = _supplement(binary)
    except DecodeError as error:
        binary.report("companion", str(error))
        return "", b""
    return ("" if is_the_shared_file else name), checksum


def _supplement(binary: Binary) -> tuple[bool, str, bytes]:
    """The fields of .debug_sup (DWARF 5, section 7.3.6)."""
    reader = _link_reader(binary, ".debug_sup")
    if not reader.remaining:
        return False, "", b""
    reader.skip(2)
    return bool(reader.unsigned(1)), _file_name(reader.c_string()), reader.take(reader.uleb128())


def _file_name(stored: bytes) -> str:
    """On Windows, `os.fsdecode` raises an error for bytes that are not UTF-8."""
    return stored.decode(sys.getfilesystemencoding(), "surrogateescape")


def _base_name(name: str) -> str:
    return local_path(name).name


def _shown(path: PathLike) -> str:
    return visible_text(os.fsencode(path))
