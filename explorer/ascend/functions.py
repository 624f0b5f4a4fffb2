"""Finds a kernel's functions and the instruction set of each, which no section records."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.ascend.chips import SCALAR, SIMD, SIMT
from explorer.ascend.lengths import WORD
from explorer.ascend.targets import NOP
from explorer.binary import Binary, Section
from explorer.binary.call_frames import read_fdes
from explorer.binary.symbols import STB_GLOBAL, STT_FUNC
from explorer.core.errors import DecodeError
from explorer.core.limits import CODE

_SUFFIX = re.compile(r"(_simt_entry|[._]vector[._]thread|_mix_ai[cv])(?:\.\d+|\$local)*$")
# (mode, words from the end, mask, value). SIMT comes late: a short set's last word but one can look like it.
_ENDINGS = (
    (SCALAR, 1, 0xFFFFFFFF, 0x41600000),  # END
    (SCALAR, 1, 0xFFE1F000, 0x4061F000),  # RET
    (SIMD, 1, 0xC000003F, 0xC0000017),  # SEND
    (SIMT, 2, 0x3FFE0001, 0x06A60000),  # SIMT_END
    (SIMT, 2, 0x3FFE003D, 0x0626001C),  # SIMT_RET
    (SCALAR, 1, 0xFFE00000, 0x40000000),  # JUMP, JUMPI
    (SIMT, 2, 0x3FFE0001, 0x01260000),  # SIMT_BRANCH
)


@dataclass
class Function:
    address: int
    code: memoryview
    symbol: str
    found_in: str
    is_global: bool = False
    mode: int = SCALAR
    mode_from: str = "chip"

    @property
    def end(self) -> int:
        return self.address + len(self.code)


def find_functions(binary: Binary, chip: str, launched: dict[int, int]) -> list[Function]:
    """In address order. `launched` gives the lengths that launches state, for code with no other record."""
    frames = dict(_frames(binary))
    symbols = binary.symbols
    named: dict[int, list[tuple[int, int, str, bool]]] = {}
    rows = (symbols.type == STT_FUNC).nonzero()[0]
    for name, section, address, size, binding in zip(
        symbols.names(rows),
        *(
            column[rows].tolist()
            for column in (symbols.section, symbols.address, symbols.byte_size, symbols.binding)
        ),
        strict=True,
    ):
        named.setdefault(section, []).append((address, size, name, binding == STB_GLOBAL))
    functions: list[Function] = []
    for section in code_sections(binary):
        if functions and section.address < functions[-1].end:
            raise DecodeError(
                f"{binary.name} is damaged: its code sections overlap", offset=section.file_offset
            )
        functions += _in_section(binary, section, named.get(section.index, []), frames, launched)
    if chip == "950":
        for function in functions:
            function.mode, function.mode_from = _mode(function)
    return functions


def unique_names(functions: list[Function]) -> list[str]:
    names = [function.symbol or f"sub_{function.address:x}" for function in functions]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name}@{f.address:x}" for name, f in zip(names, functions, strict=True)
    ]


def code_sections(binary: Binary) -> list[Section]:
    sections = [section for section in binary.sections if section.is_code and section.stored_size]
    CODE.check(sum(section.stored_size for section in sections), binary.name)
    for section in sections:
        if section.data is None or section.address + section.byte_size >= 1 << 64:
            cause = f"{binary.name} is cut off or damaged: {section.name} cannot be read"
            raise DecodeError(cause, offset=section.file_offset)
    return sorted(sections, key=lambda section: section.address)


def _frames(binary: Binary) -> Iterator[tuple[int, int]]:
    for section in binary.named(".debug_frame"):
        fdes, problems = read_fdes(binary, section)
        yield from zip(fdes["low"].tolist(), fdes["byte_size"].tolist(), strict=True)
        for problem in problems:
            binary.report(problem.where, problem.message)


def _in_section(
    binary: Binary,
    section: Section,
    named: list[tuple[int, int, str, bool]],
    frames: dict[int, int],
    launched: dict[int, int],
) -> Iterator[Function]:
    assert section.data is not None
    data, base = section.data.data, section.address
    section_end = base + len(data)
    # Later records win: a symbol over a frame, and among several names for one address the global one.
    records = {address: (size, "", "launch", False) for address, size in launched.items()}
    records |= {address: (size, "", ".debug_frame", False) for address, size in frames.items() if size}
    for address, size, name, is_global in sorted(named, key=lambda row: (row[1] > 0, row[3])):
        found_in = "symbol and .debug_frame" if address in frames else "symbol"
        records[address] = (size or frames.get(address, 0), name, found_in, is_global)
    starts = sorted(address for address in records if base <= address < section_end)
    covered = base
    for address, next_start in zip(starts, [*starts[1:], section_end], strict=False):
        size, name, found_in, is_global = records[address]
        if address < covered:
            continue
        yield from _unclaimed(data[covered - base : address - base], covered)
        covered = address + size if size else next_start
        if covered > section_end:
            binary.report(f"{address:#x}", f"the function here runs past the end of {section.name}")
            covered = section_end
        yield Function(address, data[address - base : covered - base], name, found_in, is_global)
    yield from _unclaimed(data[covered - base :], covered)


def _unclaimed(gap: memoryview, address: int) -> Iterator[Function]:
    """Code that no record covers, as in a stripped file, without the padding around it."""
    if len(gap) >= WORD:
        words = np.frombuffer(gap, "<u4", len(gap) // WORD)
        used = ((words != 0) & (words != NOP)).nonzero()[0]
        # Words with no way out among them are data, or padding of another kind.
        if len(used) and any((words & mask == value).any() for _, _, mask, value in _ENDINGS):
            start, end = WORD * int(used[0]), WORD * int(used[-1] + 1)
            # The second word of SIMT_END is zero, and is no padding.
            if _ending(gap[start : end + WORD]) == SIMT:
                end += WORD
            yield Function(address + start, gap[start:end], "", "no record")


def _mode(function: Function) -> tuple[int, str]:
    if suffix := _SUFFIX.search(function.symbol):
        return SIMT if "simt" in suffix[1] else SIMD if "vector" in suffix[1] else SCALAR, "name"
    # Unclaimed code may be several functions, so its end says nothing about its start.
    mode = None if function.found_in == "no record" else _ending(function.code)
    return (SCALAR, "assumed") if mode is None else (mode, "last instruction")


def _ending(code: memoryview) -> int | None:
    for mode, back, mask, value in _ENDINGS:
        if len(code) >= back * WORD and len(code) % (back * WORD) == 0:
            word = int.from_bytes(code[-back * WORD :][:WORD], "little")
            if word & mask == value:
                return mode
    return None
