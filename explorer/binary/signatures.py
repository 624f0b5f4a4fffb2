"""Tells from a file's first bytes which container it is, without importing any reader."""

from explorer.binary import archive, elf, foreign, wasm

BIG_OBJECT = b"\0\0\xff\xff\x02\0"

_BIG_OBJECT_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_COFF_MACHINES = (b"\x4c\x01", b"\x64\x86", b"\x64\xaa", b"\x41\xa6", b"\xc4\x01")
_MAGICS: dict[str, bytes | tuple[bytes, ...]] = {
    "elf": elf.MAGIC,
    "archive": (archive.MAGIC, archive.THIN_MAGIC),
    "wasm": wasm.MAGIC,
    "mach-o": (b"\xfe\xed\xfa\xce", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa\xcf", b"\xcf\xfa\xed\xfe"),
    "universal": (b"\xca\xfe\xba\xbe\0\0", b"\xca\xfe\xba\xbf\0\0"),
}
_LONGEST_DOS_STUB = 1 << 15


def format_of(head: bytes) -> str | None:
    """Return the name of the container that starts with `head`, or None if we do not read it."""
    if _is_pe(head):
        return "pe"
    if foreign.describe(head):
        return None
    if _is_coff(head):
        return "coff"
    return next((name for name, magic in _MAGICS.items() if head.startswith(magic)), None)


def pe_signature_offset(head: bytes) -> int:
    """Return where the DOS header says that the PE header starts."""
    return int.from_bytes(head[60:64], "little")


def _is_pe(head: bytes) -> bool:
    """A signature that lies past `head` is checked when the file is read."""
    offset = pe_signature_offset(head)
    return (
        head.startswith(b"MZ") and 0 < offset < _LONGEST_DOS_STUB and b"PE\0\0".startswith(head[offset:][:4])
    )


def _is_coff(head: bytes) -> bool:
    """An object has no magic number, but it has no optional header either, and then a section's name."""
    if head.startswith(BIG_OBJECT):
        return head[12:28] == _BIG_OBJECT_CLASS
    return head.startswith(_COFF_MACHINES) and head[16:18] == b"\0\0" and head[20:21] in (b".", b"/")
