"""Reads the contents of sections straight into their final buffers."""

import struct
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from explorer.binary.arrivals import Arrivals, follower
from explorer.binary.compression import check_claim, decompress
from explorer.binary.model import Binary
from explorer.binary.sections import SHF_COMPRESSED, Section
from explorer.binary.window import Window
from explorer.core import limits
from explorer.core.errors import DecodeError
from explorer.core.memory import check_room, out_of_memory
from explorer.core.threads import run_in_threads

_METHODS = {1: "zlib", 2: "zstd"}
_GNU_HEADER = struct.Struct(">4sQ")
# A small file may expand as far as it likes, up to this.
_ALWAYS_UNPACKED = 64 << 20
_PIECE = 8 << 20
# Below this, starting threads costs more than it saves.
_WORTH_THREADS = 2 << 20


def read_compression_header(window: Window, binary: Binary, section: Section) -> None:
    """Give a compressed section its method, its true size and its standard name."""
    if section.flags & SHF_COMPRESSED:
        header = _compression_header(binary)
        method, section.byte_size = header.unpack(window.read(section.file_offset, header.size, section.name))
        section.compression = _METHODS.get(method, f"type {method}")
    elif section.name.startswith(".zdebug_"):
        section.name = section.name.replace(".z", ".", 1)
        if section.stored_size >= _GNU_HEADER.size:
            magic, size = _GNU_HEADER.unpack(window.read(section.file_offset, _GNU_HEADER.size, section.name))
            if magic == b"ZLIB":
                section.compression, section.byte_size = "zlib-gnu", size


def read_contents(window: Window, binary: Binary, sections: list[Section]) -> np.ndarray:
    """Set `data` on each of `sections`, or report why not. Returns the one buffer that holds them all."""
    sections = [section for section in sections if _is_plausible(window, binary, section)]
    # Headers that all claim the same bytes would otherwise multiply a small file without bound.
    if sum(section.stored_size for section in sections) > 2 * window.byte_size:
        raise DecodeError(f"{binary.name} is damaged: its sections overlap")
    unpacked = sum(section.byte_size for section in sections)
    if unpacked > _ALWAYS_UNPACKED:
        limits.EXPANSION.check(
            unpacked // window.byte_size, f"{binary.name} would unpack to {unpacked:,} bytes"
        )
    try:
        check_room(unpacked)
        arena, arrivals = _allocate(sections), Arrivals()
        tasks: list[Callable[[], None]] = []
        for section in sorted(sections, key=lambda section: -section.byte_size):
            tasks += _tasks(window, binary, section, arrivals)
        if (follow := follower.get()) and (job := follow(binary, arena, arrivals)):
            tasks.append(job)
        if len(arena) < _WORTH_THREADS:
            for task in tasks:
                task()
        else:
            run_in_threads(tasks, "Reading sections")
    except MemoryError:
        raise out_of_memory(f"the sections of {binary.name}").advising("load a smaller file") from None
    return arena


def read_table(window: Window, binary: Binary, offset: int, byte_size: int, what: str) -> np.ndarray:
    """Return bytes that lie in no section. If they are outside the file, report that and return none."""
    try:
        return np.frombuffer(window.read(offset, byte_size, what), np.uint8)
    except DecodeError as error:
        binary.report(what.removeprefix("the "), str(error))
        return np.empty(0, np.uint8)


def records(data: np.ndarray | None, fields: str, binary: Binary) -> np.ndarray:
    """The whole records in `data`. `fields` reads "name:type name:type"."""
    record = _record_type(fields, binary.order)
    if data is None:
        return np.empty(0, record)
    return data[: len(data) - len(data) % record.itemsize].view(record)


@cache
def _record_type(fields: str, order: str) -> np.dtype:
    prefix = "<" if order == "little" else ">"
    return np.dtype([(name, prefix + kind) for name, kind in (field.split(":") for field in fields.split())])


def _allocate(sections: list[Section]) -> np.ndarray:
    """Sections with one name lie back to back, as a linker would lay them."""
    arena = np.empty(sum(section.byte_size for section in sections), np.uint8)
    offset = 0
    for section in sorted(sections, key=lambda section: section.name):
        section.data = arena[offset : offset + section.byte_size]
        offset += section.byte_size
    return arena


def _compression_header(binary: Binary) -> struct.Struct:
    order = "<" if binary.order == "little" else ">"
    return struct.Struct(order + ("I4xQ8x" if binary.address_size == 8 else "II4x"))


def _is_plausible(window: Window, binary: Binary, section: Section) -> bool:
    try:
        window.check(section.file_offset, section.stored_size, "it")
        if section.compression:
            limits.SECTION.check(section.byte_size, f"{section.name} in {binary.name}")
            check_claim(section.compression, section.stored_size, section.byte_size)
    except DecodeError as error:
        _give_up(binary, section, error)
        return False
    return True


def _give_up(binary: Binary, section: Section, error: DecodeError) -> None:
    binary.report(section.name, f"the section cannot be read: {error}")
    section.data = None


def _tasks(window: Window, binary: Binary, section: Section, arrivals: Arrivals) -> list[Callable[[], None]]:
    if section.compression:
        return [partial(_unpack, window, binary, section, arrivals)]
    assert section.data is not None
    # A PE file leaves out the zeros that a section ends with.
    data, section.data[section.stored_size :] = section.data[: section.stored_size], 0
    return [
        partial(window.read_into, data[start : start + _PIECE], section.file_offset + start)
        for start in range(0, len(data), _PIECE)
    ]


def _unpack(window: Window, binary: Binary, section: Section, arrivals: Arrivals) -> None:
    assert section.compression and section.data is not None
    header = _GNU_HEADER if section.compression == "zlib-gnu" else _compression_header(binary)
    packed_size = max(section.stored_size - header.size, 0)
    try:
        packed = window.part(section.file_offset + header.size, packed_size, window.name)
        decompress(packed, section.compression, section.data, partial(arrivals.note, section))
    except DecodeError as error:
        section.data[:] = 0
        _give_up(binary, section, error)
    finally:
        arrivals.note(section, None)
