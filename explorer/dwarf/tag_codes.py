"""Tag codes, one or a pasted list, and how GraalVM's Sulong reads them in old LLVM metadata."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from explorer.core.errors import DecodeError, ExplorerError, whole_number
from explorer.core.pastes import clean_text
from explorer.core.reader import sign_extend
from explorer.dwarf.spec.tags import (
    HI_USER,
    LLVM_PSEUDO,
    LO_USER,
    PREFIX,
    STANDARD,
    TAG_NAMES,
    tag_code,
)

# LLVM 3.6 keeps the tag at the start of a string, as in !{!"0x11\0012\00clang", ...}.
_METADATA_NODE = re.compile(r"!\{\s*(?:i(?:32|64)\s+(-?\d+)|(?:metadata\s+)?!\"(0x[0-9a-fA-F]+)(?:\\00|\"))?")
# Comments, a title such as "Tag codes:", and the type that LLVM writes before an operand.
_NOT_A_CODE = re.compile(r"#.*|//.*|/\*.*?(?:\*/|$)|^[^\d_]*:\s*$|\bi(?:32|64)\b")
_BARE_HEX = re.compile(r"[0-9a-f]{1,16}", re.IGNORECASE)
_MODULE = re.compile(r"; ModuleID|target triple|!llvm\.dbg\.cu")
_WORD = re.compile(r"[^\s,;\[\](){}\"']+")
_TYPES = {"name": "str", "code": "int64", "version": "int64", "sulong_name": "str", "is_descriptor": "bool"}

_VERSION_SHIFT = 16
# Sulong's DwTagRecord stops at DWARF 4, leaves out three tags of DWARF 3, and misspells one.
_SULONG_CODES = (
    {code for code in STANDARD if code <= 0x43} - {0x3B, 0x3C, 0x3D}
    | {*LLVM_PSEUDO, 0x4081, 0x4101, 0x4102, 0x4103, 0x4106, 0x4107, 0x4108, 0x4200}
    | {LO_USER, HI_USER}
)
_SULONG_NAMES = {code: TAG_NAMES[code].removeprefix(PREFIX).upper() for code in _SULONG_CODES}
_SULONG_NAMES[0x1D] = "INLINE_SUBROUTINE"


@dataclass(frozen=True)
class Tag:
    """A decoded tag code, with its DWARF name and what Sulong makes of it."""

    name: str | None
    """The standard's or the vendor's name; None when the code has none."""
    code: int
    """The low 16 bits."""
    version: int
    """The bits above those. Old LLVM metadata keeps its debug version there, from 4 to 12."""
    sulong_name: str
    """What `DwTagRecord.decode` gives."""
    is_descriptor: bool
    """What `DwTagRecord.isDwarfDescriptor` gives."""


def decode_tag(code: int | str) -> Tag:
    """Return the `Tag` that a 64-bit value stands for, whether the value is signed or not.

    The value may also be text: a decimal number, a tag's name, or hex such as 0x11 or 2e.
    """
    if isinstance(code, str):
        number = re.fullmatch(r"\s*([+-]?(?:(0x)[0-9a-f]{1,32}|[0-9]{1,32}))l?\s*", code, re.IGNORECASE)
        if number or not _BARE_HEX.fullmatch(code.strip()):
            code = int(number[1], 16 if number[2] else 10) if number else tag_code(code)
        else:
            code = int(code, 16)
    value = whole_number(code, "a tag code")
    if not -(1 << 63) <= value < 1 << 64:
        raise ExplorerError(f"{value:#x} does not fit in 64 bits, so it is not a tag code")
    low, version = value & HI_USER, value % (1 << 64) >> _VERSION_SHIFT
    is_real_tag = low in _SULONG_NAMES and low not in (LO_USER, HI_USER)
    is_descriptor = sign_extend(value, 64) > 0 and version != 0 and is_real_tag
    return Tag(TAG_NAMES.get(low), low, version, _SULONG_NAMES.get(low, "UNKNOWN"), is_descriptor)


def decode_tags(text: str) -> pd.DataFrame:
    """Return a row for each tag code or tag name in `text`.

    In a metadata node of old LLVM, only the first operand is read.
    """
    if not isinstance(text, str):
        raise ExplorerError(f"decode_tags takes text, not {type(text).__name__}; decode_tag takes a number")
    text = clean_text(text, "the list of tags")
    words, is_module = [], bool(_MODULE.search(text))
    tags: dict[str, Tag] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for word in _words(line, is_module):
            try:
                tags[word] = tags.get(word) or decode_tag(word)
            except ExplorerError as error:
                raise DecodeError(str(error), line=number) from None
            words.append(word)
    distinct = pd.DataFrame(map(vars, tags.values()), pd.Index(tags, "str", name="text"), list(_TYPES))
    return distinct.astype(_TYPES).loc[words].reset_index()


def _words(line: str, is_module: bool) -> Iterator[str]:
    """In a whole LLVM module, only the metadata holds tags."""
    if node := _METADATA_NODE.search(line):
        yield from filter(None, [node[1] or node[2]])
    elif not is_module:
        yield from _WORD.findall(_NOT_A_CODE.sub("", line))
