"""Pasted code. In bare hex, a group of 8 digits or any 0x or 0b number is a word."""

from dataclasses import dataclass, replace

from explorer.ascend.lengths import LONGEST_INSTRUCTION, WORD
from explorer.core.dumps import Dump, bare, parse_dumps
from explorer.core.dumps.columns import SECTION_HEADING
from explorer.core.dumps.dump import quoted
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import CODE

Code = str | bytes | bytearray | memoryview | Dump

_WORD_DIGITS = 2 * WORD


@dataclass(frozen=True)
class WordList(Dump):
    numbers: tuple[int, ...] = ()
    """As they were written; one wider than a word is a whole instruction."""


def read_code(source: Code | list[Dump], order: str | None = None) -> list[Dump]:
    """The unbroken stretches of bytes in `source`, and how they were read."""
    if isinstance(source, str):
        text, notes = _code_sections_only(source)
        first, *others = parse_dumps(text, order, read_bare=_read_bare)
        return [replace(first, notes=first.notes + notes), *others]
    if isinstance(source, Dump):
        return [source]
    if isinstance(source, list) and source and all(isinstance(each, Dump) for each in source):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        CODE.check(len(source))
        return [Dump(bytes(source), 0, "bytes")]
    raise ExplorerError(f"expected bytes or the text of a dump, not {type(source).__name__}")


def _code_sections_only(text: str) -> tuple[str, tuple[str, ...]]:
    """`objdump -s` prints every section. The other lines are blanked, so that line numbers hold."""
    if "of section .text" not in text and "of section '.text" not in text:
        return text, ()
    kept, others, is_code = [], 0, True
    for line in text.splitlines():
        if heading := SECTION_HEADING.match(line):
            is_code = heading[2].startswith(".text")
            others += not is_code
        kept.append(line if is_code else "")
    return "\n".join(kept), ("sections other than .text are left out",) if others else ()


def _read_bare(text: bare.BareHex, order: str | None) -> Dump:
    is_word = [group.is_number or len(group.digits) == _WORD_DIGITS for group in text.groups]
    # The last line of `xxd -p` can have 8 digits too.
    is_stream = any(len(group.digits) > _WORD_DIGITS and not group.is_number for group in text.groups)
    if (order or text.order) == "memory" or is_stream or not any(is_word):
        return bare.read(text, order)
    last = text.groups[-1]
    data = b"".join(
        _bytes(group, word, group is last) for group, word in zip(text.groups, is_word, strict=True)
    )
    line = text.groups[0].line
    if not all(is_word):
        return Dump(data, 0, "bare hex", "words", text.notes, line)
    numbers = tuple(int(group.digits, 16) for group in text.groups)
    return WordList(data, 0, "bare hex", "words", text.notes, line, numbers=numbers)


def _bytes(group: bare.Group, is_word: bool, is_last: bool) -> bytes:
    digits = len(group.digits)
    if not is_word and is_last and digits % 2 == 0:
        return bytes.fromhex(group.digits)
    if not is_word:
        cause = f"{quoted(group.digits)} is not a word; write 8 hex digits, or start it with 0x"
        raise DecodeError(cause, line=group.line)
    if digits > 2 * LONGEST_INSTRUCTION:
        raise DecodeError(f"{quoted(group.digits)} is longer than any instruction", line=group.line)
    width = WORD if digits <= _WORD_DIGITS else 8 if digits <= 2 * _WORD_DIGITS else LONGEST_INSTRUCTION
    return int(group.digits, 16).to_bytes(width, "little")
