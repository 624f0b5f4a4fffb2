"""The header of a line table (DWARF 5, section 6.2.4): its files, and what its program needs to run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.core.files import visible_text
from explorer.core.reader import ByteOrder, Reader

_DWARF64 = 0xFFFFFFFF
_LNCT_PATH = 1
_LNCT_DIRECTORY_INDEX = 2
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")

_FORM_STRING, _FORM_BLOCK, _FORM_STRP, _FORM_UDATA, _FORM_LINE_STRP = 0x08, 0x09, 0x0E, 0x0F, 0x1F
_FORM_STRX = 0x1A
_DATA_WIDTHS = {0x0B: 1, 0x05: 2, 0x06: 4, 0x07: 8, 0x1E: 16}
_STRX_WIDTHS = {0x25: 1, 0x26: 2, 0x27: 3, 0x28: 4}


class FileEntry(NamedTuple):
    name: str
    directory: int


@dataclass(frozen=True)
class LineHeader:
    version: int
    comp_dir: str
    directories: list[str]
    files: list[FileEntry | None]
    """By file number. Before version 5 those start at 1."""

    def file_name(self, number: int) -> str | None:
        """The full path of a file, as far as the table and its unit tell it."""
        entry = self.files[number] if 0 <= number < len(self.files) else None
        if entry is None:
            return None
        directory = self.directories[entry.directory] if entry.directory < len(self.directories) else ""
        # Directory 0 is the compilation directory itself, so the two are never joined.
        root = "" if entry.directory == 0 and directory else self.comp_dir
        return join_path(root, directory, entry.name)


def join_path(*parts: str) -> str:
    """Join paths of the machine that built the file, which may have run Windows."""
    path = ""
    for part in filter(None, parts):
        if not path or part.startswith("/") or _WINDOWS_ROOT.match(part):
            path = part
        else:
            separator = "\\" if "\\" in path and _WINDOWS_ROOT.match(path) else "/"
            path = path.removesuffix(separator) + separator + part
    return path


def read_line_header(
    line: np.ndarray,
    offset: int,
    *,
    order: ByteOrder,
    comp_dir: str | None,
    strings: np.ndarray,
    line_strings: np.ndarray,
    indexed_string: Callable[[int], str] | None = None,
    **ignored: object,
) -> LineHeader:
    """The table's own length and version decide its layout; they need not be those of its unit."""
    reader = Reader(line.data, offset, order=order, name="the line table")
    length, offset_size = reader.unsigned(4), 4
    if length == _DWARF64:
        length, offset_size = reader.unsigned(8), 8
    reader.end = min(reader.end, reader.position + length)
    version = reader.unsigned(2)
    if not 2 <= version <= 5:
        raise reader.error(f"has the unknown version {version}")
    reader.skip(2 * (version >= 5) + offset_size + (version >= 4) + 4)
    reader.skip(max(reader.unsigned(1) - 1, 0))
    if version < 5:
        directories = ["", *map(visible_text, iter(reader.c_string, b""))]
        return LineHeader(version, comp_dir or "", directories, [None, *_old_files(reader)])
    tables = {_FORM_STRP: strings, _FORM_LINE_STRP: line_strings}
    entries = _EntryReader(reader, offset_size, tables, indexed_string)
    # dwz writes a placeholder where the compilation directory would be.
    directories = ["" if entry.name == "<dwz>" else entry.name for entry in entries.read_list()]
    return LineHeader(version, comp_dir or "".join(directories[:1]), directories, [*entries.read_list()])


def _old_files(reader: Reader) -> list[FileEntry]:
    files = []
    while name := reader.c_string():
        directory, _time, _length = reader.uleb128(), reader.uleb128(), reader.uleb128()
        files.append(FileEntry(visible_text(name), directory))
    return files


@dataclass
class _EntryReader:
    """Version 5 describes each entry by a list of contents and forms."""

    reader: Reader
    offset_size: int
    string_tables: dict[int, np.ndarray]
    indexed_string: Callable[[int], str] | None

    def read_list(self) -> list[FileEntry]:
        reader = self.reader
        formats = [(reader.uleb128(), reader.uleb128()) for _ in range(reader.unsigned(1))]
        entries = []
        for _ in range(reader.uleb128()):
            values = {content: self._value(form) for content, form in formats}
            name, directory = values.get(_LNCT_PATH), values.get(_LNCT_DIRECTORY_INDEX, 0)
            if not isinstance(name, str) or not isinstance(directory, int):
                raise reader.error("lists a file without a readable path")
            entries.append(FileEntry(name, directory))
        return entries

    def _value(self, form: int) -> str | int | bytes:
        reader = self.reader
        if form in self.string_tables:
            table = self.string_tables[form].data
            text = Reader(table, reader.unsigned(self.offset_size), name="the line table's string section")
            return visible_text(text.c_string())
        if form in _DATA_WIDTHS:
            return reader.unsigned(_DATA_WIDTHS[form])
        if form == _FORM_UDATA:
            return reader.uleb128()
        if form == _FORM_STRING:
            return visible_text(reader.c_string())
        if form == _FORM_BLOCK:
            return reader.take(reader.uleb128())
        if self.indexed_string and (form == _FORM_STRX or form in _STRX_WIDTHS):
            return self.indexed_string(
                reader.uleb128() if form == _FORM_STRX else reader.unsigned(_STRX_WIDTHS[form])
            )
        raise reader.error(f"uses the form {form:#x}, which we do not read there")
