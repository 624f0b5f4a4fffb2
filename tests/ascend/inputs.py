"""Kernels for the tests: written here byte by byte, or taken from pinned packages."""

import struct
from pathlib import Path

from explorer import samples
from tests.support.needs import wheel

SAMPLE = samples.path("ascend/synthetic.o")
CASES = Path(__file__).with_name("cases")
END, RET, NOP, SEND, OTHER = 0x41600000, 0x4061F000, 0x41400000, 0xC0000017, 0x00020001
SIMT_END = (0x06A6001C, 0)
FLAGS = {"950": 0x990000, "910B": 0x930000, "310P": 0x8A0000, "310B": 0x950000}
GLOBAL, WEAK = 0x12, 0x22


def package(name):
    version = "0.0.3" if name == "dgl-ascend" else "26.2.0.post2"
    return wheel(f"{name}=={version}", "manylinux2014_aarch64", "manylinux_2_28_aarch64")


def real_kernel(pattern):
    return next(package("mx-driving-a5" if "950" in pattern else "mx-driving").rglob(f"{pattern}*.o"))


def code(*words):
    return struct.pack(f"<{len(words)}I", *words)


def jump(words, opcode=0x40200000):
    return opcode | words & 0xFFFF


def constant(register, value):
    opcodes = (0x07000000, 0x07410000, 0x07810000)
    return [opcode | register << 17 | value >> 16 * part & 0xFFFF for part, opcode in enumerate(opcodes)]


def launch(distance, length, first=0x15400000, second=0x15E00005):
    """Six instructions and the launch. `distance` counts words from the first of them."""
    prologue = [0x020C0880, *constant(5, distance), 0x02CA0202, 0x000A5301]
    return [*prologue, first | 5 << 16, second | length << 5]


def elf(text, symbols=(), frames=(), chip="950", relocations=None):
    """`symbols` are (name, address, size[, info]); with `relocations`, the file is an unlinked object."""
    strings, table = b"\0", bytes(24)
    for name, address, size, *info in symbols:
        section = 0 if address is None else 1
        table += struct.pack("<IBBHQQ", len(strings), *info or [GLOBAL], 0, section, address or 0, size)
        strings += name.encode() + b"\0"
    frame = struct.pack("<Ii8x", 12, -1) + b"".join(struct.pack("<IIQQ", 20, 0, *each) for each in frames)
    names = b"\0.text\0.symtab\0.strtab\0.debug_frame\0.rela.text\0.shstrtab\0"
    rela = b"".join(struct.pack("<QIIq", *each) for each in relocations or ())
    sections = [
        (b".text", 1, 6, 0, 0, text),
        (b".symtab", 2, 0, 3, 1, table),
        (b".strtab", 3, 0, 0, 0, strings),
        (b".debug_frame", 1, 0, 0, 0, frame),
        (b".rela.text", 4, 0, 2, 1, rela),
        (b".shstrtab", 3, 0, 0, 0, names),
    ]
    body, headers = b"", bytes(64)
    for name, kind, flags, link, info, data in sections:
        place = (names.index(name + b"\0"), kind, flags, 0, 64 + len(body), len(data))
        headers += struct.pack("<IIQQQQIIQQ", *place, link, info, 1, 24 if kind in (2, 4) else 0)
        body += data
    kind = 2 if relocations is None else 1
    fields = (kind, 0x1029, 1, 0, 0, 64 + len(body), FLAGS[chip], 64, 0, 0, 64, 7, 6)
    return b"\x7fELF\x02\x01\x01" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + headers


def cells(frame, *columns):
    """Rows as tuples, with None for what is missing."""
    picked = frame[list(columns)].astype(object)
    return list(picked.where(picked.notna(), None).itertuples(index=False, name=None))
