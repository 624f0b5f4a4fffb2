"""Finds device ELF files: on their own, or wherever a host file or an archive embeds them."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from explorer.ascend.chips import chip_table
from explorer.ascend.functions import code_sections
from explorer.ascend.kernel import Kernel
from explorer.ascend.logs import is_log
from explorer.ascend.patterns import PatternSource, read_patterns
from explorer.ascend.reports import is_report
from explorer.binary import container_format, read_binary
from explorer.binary.window import Window
from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.files import (
    Source,
    open_source,
    read_source,
    read_text,
    refuse_utf16,
    source_name,
    source_path,
)
from explorer.core.limits import CODE
from explorer.core.memory import if_out_of_memory

# 64-bit little-endian ELF for machine 0x1029; an embedded one must also have a header of the right size.
_START = re.compile(rb"\x7fELF\x02\x01.{12}\x29\x10", re.DOTALL)
_HEADER = re.compile(_START.pattern + rb".{32}\x40\x00.{4}\x40\x00.{4}", re.DOTALL)
_HEADER_SIZE = 64
_SECTION_TABLE = struct.Struct("<40xQ10xHH")
_CHUNK = 16 << 20
_HOST_SECTION = re.compile(r"\.ascend\.kernel\.[^.]*\.(.+)")
_HOST_SYMBOL = re.compile(r"_binary_(.+)_o_start")
_ENOUGH_TO_RECOGNISE = 4096
_ENOUGH_FOR_A_REPORT = 1 << 16
_REPORT_WORDS = (b"pc start:", b"current_pc=")


@if_out_of_memory("load one kernel's own file")
def load(
    path: Source, chip: str | None = None, patterns: PatternSource = None, *, pattern_radix: str | None = None
) -> list[Kernel]:
    """Return the kernels in a device ELF file, or in a host library, executable or archive.

    Each kernel's header names its chip, and `chip` overrides that.
    """
    chip, extra = None if chip is None else chip_table(chip), read_patterns(patterns, pattern_radix)
    with open_source(path) as stream:
        window = Window.whole(stream, source_name(path))
        if _START.match(window.head(_HEADER_SIZE)):
            name = PurePath(window.name).stem if source_path(path) else ""
            kernel = Kernel(window.head(window.byte_size), name, 0, chip, extra)
            code_sections(kernel.binary)  # A lone kernel that is damaged is refused here.
            return [kernel]
        images = list(_embedded(window))
    if not images:
        raise ExplorerError(
            f"{window.name} holds no Ascend kernel (an ELF file for machine 0x1029)"
        ).advising("use sweep for raw code or a dump, and load_log for a simulator log")
    names = _host_names(path, [offset for offset, _ in images])
    return [Kernel(data, names.get(offset, ""), offset, chip, extra) for offset, data in images]


def load_code(path: Source) -> str | bytes:
    """Return the text of a file of words or of a dump, or else its bytes, for `classify` and `sweep`."""
    data = read_source(path, CODE.most + 1)
    CODE.check(len(data))
    return read_text(data) if content_kind(data) == "text" else data


def recognises(source: Source) -> bool:
    """Tell whether this is a kernel, a host file that holds kernels, a simulator log or an error report."""
    head = read_source(source, _ENOUGH_TO_RECOGNISE)
    if _START.match(head) or is_log(head):
        return True
    if b"\0" not in head and _holds_report(read_source(source, CODE.most)):
        return True
    with suppress(ExplorerError):
        host = read_binary(source, lambda section: False)
        if any("aicore" in s.name or _HOST_SECTION.match(s.name) for s in host.sections):
            return True
        if b"_o_start\0" in host.symbols.strings:
            with open_source(source) as stream:
                return any(_embedded(Window.whole(stream, host.name)))
    return False


def content_kind(source: Source) -> str:
    """Say which function reads a file.

    The answer is "kernels" for `load`, "log" for `load_log`, and "text" or "code" for `sweep`.
    """
    head = read_source(source, _ENOUGH_TO_RECOGNISE)
    refuse_utf16(head)
    if container_format(head):
        return "kernels"
    if is_log(head):
        return "log"
    return "code" if re.search(rb"[\0-\x08]", head) else "text"


def _holds_report(text: bytes) -> bool:
    """A report may follow a long log. A plain search finds it sooner than the pattern of all its wordings."""
    starts = {0, *(max(text.find(word), 0) for word in _REPORT_WORDS)}
    return any(is_report(text[start : start + _ENOUGH_FOR_A_REPORT].decode("latin-1")) for start in starts)


def _embedded(window: Window) -> Iterator[tuple[int, bytes]]:
    """Kernels sit at any offset, in sections of several kinds, so the whole file is searched."""
    end = 0
    starts = range(0, window.byte_size, _CHUNK)
    for start in progress.track(starts, "Looking for kernels", len(starts)):
        chunk = window.read(start, min(_CHUNK + _HEADER_SIZE, window.byte_size - start), "a piece")
        while header := _HEADER.search(chunk, max(end - start, 0)):
            offset = start + header.start()
            table, entry_size, count = _SECTION_TABLE.unpack_from(header[0])
            length = table + entry_size * count
            if not _HEADER_SIZE <= length <= window.byte_size - offset:
                # It is listed, and says what is wrong when opened; its neighbours stay readable.
                length = _HEADER_SIZE
            yield offset, window.read(offset, length, "a kernel")
            end = offset + length


def _host_names(source: Source, offsets: list[int]) -> dict[int, str]:
    """The names that the host file gives to the kernels at `offsets`."""
    try:
        host = read_binary(source, lambda section: False)
    except ExplorerError:
        return {}
    names: dict[int, str] = {}
    for section in host.sections:
        if match := _HOST_SECTION.fullmatch(section.name):
            inside = [at for at in offsets if 0 <= at - section.file_offset < section.stored_size]
            names |= {at: match[1] if len(inside) == 1 else f"{match[1]}@{at:x}" for at in inside}
    if b"_o_start\0" in host.symbols.strings:
        for row, name in enumerate(host.symbols.names()):
            if (match := _HOST_SYMBOL.fullmatch(name)) and (
                place := host.place(int(host.symbols.address[row]))
            ):
                names[place[0].file_offset + place[1]] = match[1]
    return names
