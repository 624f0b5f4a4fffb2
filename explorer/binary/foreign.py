"""Names the files that we do not read, and says what to do with them."""

from explorer.core.errors import ExplorerError

SNIFF_SIZE = 1024

_UNPACK = "; unpack it first"
_FAT_OR_JAVA = b"\xca\xfe\xba\xbe"
# A Java class keeps its version, 45 or more, where a universal binary keeps its number of parts.
_FIRST_JAVA_VERSION = 45

_DESCRIPTIONS: list[tuple[bytes | tuple[bytes, ...], str, str]] = [
    (b"MZ", "a DOS program, or a PE file that is cut off or damaged", ""),
    (b"Microsoft C/C++ MSF", "a PDB file (Windows)", "; open its program for the sections and symbols"),
    (b"MDMP\x93\xa7", "a minidump", "; open the program that crashed"),
    (b"\0\0\xff\xff\0\0", "a stub of an import library", "; open the DLL"),
    (b"\0\0\xff\xff\1\0", "an object for MSVC's link-time code generation", "; build it without /GL"),
    ((b"\x01\xdf", b"\x01\xf7"), "an XCOFF file (AIX)", ""),
    ((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"), "LLVM bitcode", "; link it, or build it without -flto"),
    (b"\0asm\x0d\0\x01\0", "a Wasm component", "; take out its core modules with wasm-tools"),
    (b"\x1f\x8b", "gzip-compressed", _UNPACK),
    (b"\xfd7zXZ\0", "xz-compressed", _UNPACK),
    (b"\x28\xb5\x2f\xfd", "zstd-compressed", _UNPACK),
    (b"BZh", "bzip2-compressed", _UNPACK),
    (b"PK\x03\x04", "a zip file", _UNPACK),
    (b"!<arch>\ndebian-binary", "a Debian package", "; unpack it with dpkg-deb -x"),
    (b"\xed\xab\xee\xdb", "an RPM package", _UNPACK),
    (b"#!", "a script", "; open the program that it runs"),
    ((b"/* GNU ld script", b"INPUT(", b"GROUP"), "a linker script", "; open the library that it names"),
]


def describe(head: bytes) -> tuple[str, str] | None:
    """Say what a file that starts with `head` is, with advice, if we know its format but do not read it."""
    if head.startswith(_FAT_OR_JAVA) and int.from_bytes(head[6:8]) >= _FIRST_JAVA_VERSION:
        return "a Java class file", ""
    return next(((what, advice) for magic, what, advice in _DESCRIPTIONS if head.startswith(magic)), None)


def refusal(name: str, head: bytes) -> ExplorerError:
    plain = "empty" if not head else "of an unknown format" if b"\0" in head else "text"
    what, advice = describe(head) or (plain, "")
    return ExplorerError(
        f"{name} is {what}, not an ELF, Mach-O, PE, COFF or Wasm file or a static archive{advice}"
    )
