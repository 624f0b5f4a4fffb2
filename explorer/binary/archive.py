"""Static archives, in the GNU, BSD and Microsoft variants."""

import struct
from collections.abc import Iterator

from explorer.binary.window import Window
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text

MAGIC = b"!<arch>\n"
THIN_MAGIC = b"!<thin>\n"

_HEADER = struct.Struct("16s32x10s2s")
_LONG_NAMES = b"//"
_LONGEST_NAME = 4096
_BSD_LONG_NAME = b"#1/"
_SYMBOL_INDEXES = (
    b"/",
    b"/SYM64/",
    b"__.SYMDEF",
    b"__.SYMDEF SORTED",
    b"__.SYMDEF_64",
    b"__.SYMDEF_64 SORTED",
    b"/<ECSYMBOLS>/",
)


def members(window: Window) -> Iterator[tuple[str, Window]]:
    """The name and the bytes of each member. In a thin archive the names are paths and there are no bytes."""
    is_thin = window.head(len(THIN_MAGIC)) == THIN_MAGIC
    long_names = b""
    position = len(MAGIC)
    while position < window.byte_size:
        name, size_text, end_mark = _HEADER.unpack(window.read(position, _HEADER.size, "a member's header"))
        if end_mark != b"`\n" or not size_text.strip().isdigit():
            raise DecodeError(f"{window.name} has a damaged member header", offset=position)
        name, start, size = name.rstrip(), position + _HEADER.size, int(size_text)
        if is_thin and name not in (_LONG_NAMES, *_SYMBOL_INDEXES):
            size = 0
        position = start + size + size % 2
        if name == _LONG_NAMES:
            long_names = window.read(start, size, "the member names")
            continue
        if name.startswith(_BSD_LONG_NAME) and name[3:].isdigit():
            length = min(int(name[3:]), size)
            name = window.read(start, length, "a member's name").rstrip(b"\0")
            start, size = start + length, size - length
        elif name.startswith(b"/") and name[1:].isdigit():
            offset = int(name[1:])
            name = long_names[offset : offset + _LONGEST_NAME].partition(b"\n")[0].partition(b"\0")[0]
        if name not in _SYMBOL_INDEXES:
            text = visible_text(name.removesuffix(b"/"))
            yield text, window.part(start, size, f"{window.name}({text})")
