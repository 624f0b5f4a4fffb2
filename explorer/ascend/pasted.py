"""Pasted code. In bare hex, a group of 8 digits or any 0x or 0b number is a word."""

import re
from dataclasses import replace

import pandas as pd

from explorer.ascend.lengths import LONGEST_INSTRUCTION, WORD
from explorer.ascend.saved_words import WordList, read_csv, read_frame
from explorer.ascend.tables import read_parquet
from explorer.core.ambiguity import AmbiguousError
from explorer.core.dumps import Dump, bare, parse_dumps
from explorer.core.dumps.columns import SECTION_HEADING
from explorer.core.dumps.dump import group_bytes
from explorer.core.dumps.radix import could_be_decimal
from explorer.core.errors import ExplorerError
from explorer.core.files import is_parquet
from explorer.core.limits import CODE
from explorer.core.pastes import clean_text

Code = str | bytes | bytearray | memoryview | Dump

_WORD_DIGITS = 2 * WORD
_INSTRUCTION_DIGITS = (_WORD_DIGITS, 2 * _WORD_DIGITS, 2 * LONGEST_INSTRUCTION)
_SAYS_SOMETHING = re.compile(r"(?m)^[ \t]*+(?!#|//)\S")
_ELF_MAGIC = b"\x7fELF\x02\x01\x01"
_BINARY_WORD = re.compile("[01]{32}")
_SPACED_BITS = re.compile(r"(?<!\w)(?:[01]{4}(?:[ _]?[01]{4}){7})(?!\w)")
_NOT_A_WORD = "is not a word; write 8 hex digits, or start it with 0x"


def read_code(
    source: Code | list[Dump] | pd.DataFrame,
    order: str | None = None,
    *,
    radix: str | None = None,
    address_radix: str | None = None,
) -> list[Dump]:
    """Return a `Dump` for each unbroken stretch of bytes in `source`. Each says how it was read."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, radix)
    if isinstance(source, str):
        source = clean_text(source, "the dump")
    if isinstance(source, str) and not _SAYS_SOMETHING.search(source):
        return [Dump(b"", 0, "nothing")]
    if isinstance(source, str):
        if table := read_csv(source, radix):
            return table
        text, notes = _code_sections_only(source)
        if radix == "binary":
            text, radix = _SPACED_BITS.sub(lambda bits: "0b" + re.sub("[ _]", "", bits[0]), text), "hex"
        first, *others = parse_dumps(
            text, order, radix=radix, address_radix=address_radix, read_bare=_read_bare
        )
        return [replace(first, notes=first.notes + notes), *others]
    if isinstance(source, Dump):
        return [source]
    if isinstance(source, list) and source and all(isinstance(each, Dump) for each in source):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        CODE.check(len(source))
        if is_parquet(source):
            return read_frame(read_parquet(bytes(source)), radix)
        if bytes(source[: len(_ELF_MAGIC)]) == _ELF_MAGIC:
            raise ExplorerError("these bytes are an ELF file, with headers before the code").advising(
                "open it with load"
            )
        return [Dump(bytes(source), 0, "bytes")]
    raise ExplorerError(f"expected bytes or the text of a dump, not {type(source).__name__}")


def _code_sections_only(text: str) -> tuple[str, tuple[str, ...]]:
    """`objdump -s` prints every section. The other lines are blanked, so that line numbers hold."""
    if "of section .text" not in text and "of section '.text" not in text:
        return text, ()
    kept, others, is_code = [], 0, True
    for line in text.split("\n"):
        if heading := SECTION_HEADING.match(line):
            is_code = heading[2].startswith(".text")
            others += not is_code
        kept.append(line if is_code else "")
    return "\n".join(kept), ("sections other than .text are left out",) if others else ()


def _read_bare(text: bare.BareHex, order: str | None) -> Dump:
    if not (text.lines.radix or text.order or order):
        text = _with_binary_words(text)
    text.refuse_if_decimal(order)
    if text.lines.radix == "decimal":
        text, order = text._replace(groups=[*map(hex, text.decimal_numbers())], order=None), None
    elif text.lines.radix == "hex" and order != "memory" and _lost_leading_zeros(text.groups):
        text = text._replace(groups=[f"0x{group}" for group in text.groups])
    groups = text.groups
    plain_widths = {len(group) for group in groups if "x" not in group}
    has_numbers = any("x" in group for group in groups)
    # The last line of `xxd -p` can have 8 digits too.
    is_stream = not has_numbers and (max(plain_widths) > _WORD_DIGITS or _WORD_DIGITS not in plain_widths)
    if (order or text.order) == "memory" or is_stream:
        return bare.read(text, order)
    if has_numbers:
        groups = _as_instructions(text)
    *whole, last = groups
    cut = last if len(last) in (2, 4, 6) else ""
    whole += [] if cut else [last]
    widths = set(map(len, whole))
    if not widths <= (set(_INSTRUCTION_DIGITS) if has_numbers else {_WORD_DIGITS}):
        raise text.error(next(g for g in whole if len(g) not in _INSTRUCTION_DIGITS), _NOT_A_WORD)
    data = group_bytes(whole, "words") + bytes.fromhex(cut)
    format = "decimal numbers" if text.lines.radix == "decimal" else "bare hex"
    if cut or widths == {_WORD_DIGITS}:
        return Dump(data, 0, format, "words", text.notes, text.first_line)
    numbers = tuple(int(group, 16) for group in whole)
    return WordList(data, 0, format, "words", text.notes, text.first_line, numbers=numbers)


def _with_binary_words(text: bare.BareHex) -> bare.BareHex:
    """A run of 32 zeros and ones is a word in binary. In groups of 4 or 8 they may be hex as well."""
    groups, widths = text.groups, set(map(len, text.groups))
    if widths in ({4}, {8}) and set(digits := "".join(groups)) == {"0", "1"} and len(digits) % 32 == 0:
        readings = {"Binary": {"radix": "binary"}, "Hex": {"radix": "hex"}}
        raise AmbiguousError("these zeros and ones may be binary or hex", readings, line=text.first_line)
    # A longer run of hex digits shows that the text is a stream of bytes.
    if 32 in widths and all(len(g) <= _WORD_DIGITS or "x" in g or _BINARY_WORD.fullmatch(g) for g in groups):
        return text._replace(
            groups=[f"0x{int(g, 2):08x}" if _BINARY_WORD.fullmatch(g) else g for g in groups]
        )
    return text


def _lost_leading_zeros(groups: list[str]) -> bool:
    """A spreadsheet takes hex with no letter for a number, and drops the zeros before it."""
    widths = set(map(len, groups))
    return could_be_decimal(groups) and (len(widths) > 1 or min(widths) % 2 == 1)


def _as_instructions(text: bare.BareHex) -> list[str]:
    """The groups, with each 0x number padded to an instruction's length."""
    groups: list[str] = []
    previous = ""
    for group in text.groups:
        digits = group.removeprefix("0x")
        if digits != group:
            width = next((width for width in _INSTRUCTION_DIGITS if len(digits) <= width), 0)
            if not width:
                raise text.error(group, "is longer than any instruction")
            groups.append(digits.zfill(width))
        elif len(group) <= _WORD_DIGITS:
            groups.append(group)
        elif len(previous) == len(f"0x{group}") and "x" in previous and len(group) == 2 * _WORD_DIGITS:
            # Simulator logs print a 16-byte instruction as two numbers, the low one first and alone with 0x.
            groups[-1] = group + groups[-1]
        else:
            raise text.error(group, _NOT_A_WORD)
        previous = group
    return groups
