"""Follows the stack pointer through machine code, for the frames whose size the unwind table does not show.

Once a function sets up a frame pointer, its table describes that and leaves out the room for its variables.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import capstone
import numpy as np

from explorer.binary import Binary
from explorer.binary.relocation_kinds import EM_386, EM_AARCH64, EM_ARM, EM_RISCV, EM_X86_64
from explorer.core.reader import sign_extend

_STACK_POINTERS = ("sp", "rsp", "esp")
# By the size of a word, since r11 is a frame pointer on Arm and a scratch register on x86-64.
_FRAME_POINTERS = {4: ("ebp", "s0", "fp", "r7", "r11"), 8: ("rbp", "x29", "s0", "fp")}
_CONDITION = "(?:eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_JUMP = re.compile(r"jmp|b|br|bx|j|jr|tb[bh]|ret\w*|ud2")
_BRANCH = re.compile(rf"j(?!al)\w+|b\.?{_CONDITION}[zu]?|[ct]bn?z")
_WRITE_BACK = re.compile(r"\[sp(?:, #(\S+)\]!|\], #(\S+))$")
_PLUS = re.compile(r"\[(\w+)(?: ([-+]) (\w+))?\]")
_NUMBER = re.compile(r"#?(-?(?:0x[0-9a-f]+|\d+))")
_ADDS = dict.fromkeys(("add", "adds", "addw", "addi", "addiw", "addi16sp"), 1)
_ADDS |= dict.fromkeys(("sub", "subs", "subw"), -1)
_MOVES = ("mov", "movs", "movw", "mv", "li")
# These name a register first and yet leave it as it is.
_READS = re.compile(r"cmp|test|push|st\w+|s[bhwd]|s[wd]sp")
_LONGEST_LOOK_BACK = 24
_CALL_ALIGNMENT = 16


class Depth(NamedTuple):
    """The most bytes that a frame takes, apart from any that are decided as it runs. None is not known."""

    byte_size: int | None
    is_dynamic: bool | None


UNKNOWN = Depth(None, None)


class _Instruction(NamedTuple):
    address: int
    byte_size: int
    mnemonic: str
    operands: str


class _Value(NamedTuple):
    """`base` plus `offset`. The base is "sp", "frame", nothing for a number, or that of a value below."""

    base: str
    offset: int = 0


_ANYTHING, _BELOW_STACK = _Value("anything"), _Value("below")


class CodeReader:
    """Disassembles the code of one file."""

    def __init__(self, binary: Binary, named_by: Binary, engines: dict[tuple[int, int], capstone.Cs]) -> None:
        self._binary, self._named_by, self._engines = binary, named_by, engines

    def depth(self, low: int, high: int, start: int | None) -> Depth:
        """Follow some code from a depth of `start` bytes, or with None from the entry of a function."""
        if self._binary.machine == EM_386 and self._binary.is_for_windows:
            # There a call may move the stack pointer, as those of __stdcall functions and stack probes do.
            return UNKNOWN
        if start is None:
            start = self._binary.address_size if self._binary.machine in (EM_386, EM_X86_64) else 0
        code: list[_Instruction] = []
        for first, end, mode in self._runs(low, high):
            section, offset = self._binary.place(first) or (None, 0)
            if mode is None or section is None or section.data is None:
                return UNKNOWN
            stored = section.data[offset : offset + end - first].tobytes()
            code += map(_Instruction._make, self._engine(mode).disasm_lite(stored, first))
        walk = _Walk(code, self._binary.address_size, self._binary.machine == EM_386)
        return walk.deepest(start) if code else UNKNOWN

    def _engine(self, mode: tuple[int, int]) -> capstone.Cs:
        if mode not in self._engines:
            self._engines[mode] = capstone.Cs(*mode)
            self._engines[mode].skipdata = True
        return self._engines[mode]

    def _runs(self, low: int, high: int) -> Iterator[tuple[int, int, tuple[int, int] | None]]:
        """Yield the stretches of instructions in some code, each with capstone's architecture and mode."""
        binary, is_wide = self._binary, self._binary.address_size == 8
        if binary.machine != EM_ARM or binary.order == "big":
            riscv = capstone.CS_MODE_RISCV64 if is_wide else capstone.CS_MODE_RISCV32
            modes = {
                EM_386: (capstone.CS_ARCH_X86, capstone.CS_MODE_32),
                EM_X86_64: (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
                EM_AARCH64: (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
                EM_RISCV: (capstone.CS_ARCH_RISCV, riscv | capstone.CS_MODE_RISCVC),
            }
            yield low, high, modes.get(binary.machine)
            return
        starts, letters = self._mapping
        first, end = starts.searchsorted(np.uint64(low), "right") - 1, starts.searchsorted(np.uint64(high))
        edges = [low, *starts[first + 1 : end].tolist(), high]
        for row, letter in enumerate(letters[first:end] if first >= 0 else ()):
            if letter != "d":
                mode = capstone.CS_MODE_THUMB if letter == "t" else capstone.CS_MODE_ARM
                yield edges[row], edges[row + 1], (capstone.CS_ARCH_ARM, mode)

    @cached_property
    def _mapping(self) -> tuple[np.ndarray, list[str]]:
        """Where Arm's mapping symbols say that Arm code (a), Thumb code (t) and data (d) begin."""
        symbols = self._named_by.symbols
        named = zip(symbols.address.tolist(), symbols.names(), symbols.section.tolist(), strict=True)
        marks = sorted(
            (address, name[1])
            for address, name, home in named
            if name[:2] in ("$a", "$t", "$d") and self._named_by.sections[home].is_code
        )
        return np.array([address for address, _ in marks], np.uint64), [letter for _, letter in marks]


class _Walk:
    """One pass over a function in address order. A branch hands its depth on to its target."""

    def __init__(self, code: list[_Instruction], word_size: int, is_i386: bool) -> None:
        self._code, self._word_size, self._is_i386 = code, word_size, is_i386
        self._depth = 0

    def deepest(self, depth: int) -> Depth:
        deepest = settled = depth
        is_dynamic = is_doubtful = has_jumped = is_leaving = False
        depths: dict[int, int] = {}
        passed: dict[int, tuple[int, int]] = {}
        at_calls = set()
        for row, (address, _, stored, operands) in enumerate(self._code):
            if has_jumped:
                depth, has_jumped, is_leaving = depths.get(address, settled), False, False
            elif self._code[row - 1].mnemonic == "call":
                # Where a branch arrives at another depth, the call does not return to drop its arguments.
                depth = depths.get(address, depth)
            depths[address] = self._depth = depth = max(depth, depths.get(address, depth))
            passed[address], mnemonic = (row, deepest), _plain(stored)
            if self._is_i386 and mnemonic == "call" and not self._finds_own_address(row):
                at_calls.add(depth % _CALL_ALIGNMENT)
            if "sp" in operands or "push" in mnemonic or "pop" in mnemonic or mnemonic == "leave":
                after = self._stack_pointer(row, mnemonic, operands)
                is_dynamic |= after == _BELOW_STACK
                # A return to the frame pointer begins an epilogue, where the stack only shrinks.
                is_leaving |= after.base == "frame"
                is_doubtful |= after.base != "sp" and not is_leaving
                depth = depth - after.offset if after.base == "sp" else 0 if after.base == "frame" else depth
                deepest, has_jumped = max(deepest, depth), mnemonic == "pop" and "pc" in operands
            elif (has_jumped := bool(_JUMP.fullmatch(mnemonic))) or _BRANCH.fullmatch(mnemonic):
                target = self._target(address, stored, operands)
                if target in passed and depth > depths[target] > 0:
                    # The loop takes more stack each time, as one that probes a large frame does.
                    first, before = passed[target]
                    limit = self._probed_to(first, row)
                    is_doubtful |= limit.base != "sp"
                    if limit != _ANYTHING:
                        depth = depths[target] - limit.offset
                        deepest = max(before, depth)
                elif target is not None and target not in passed:
                    depths[target] = max(depth, depths.get(target, depth))
                # Jump tables and exceptions lead to code that no branch names, at the depth of the body.
                settled = max(settled, depth)
        # An i386 function that returns a struct pops a word of its caller's, which shows only as a misfit.
        is_askew = bool(at_calls) and len(at_calls | {deepest % _CALL_ALIGNMENT}) > 1
        return UNKNOWN if (is_doubtful or is_askew) and not is_dynamic else Depth(deepest, is_dynamic)

    def _probed_to(self, first: int, last: int) -> _Value:
        """Return the limit that a loop compares the stack pointer with, as of the loop's start."""
        for _, _, mnemonic, operands in self._code[first:last]:
            left, _, right = operands.partition(", ")
            if mnemonic == "cmp" and left in _STACK_POINTERS:
                limit = self._operand(right, first, _LONGEST_LOOK_BACK)
                return limit if limit.base == "sp" else _BELOW_STACK
        return _ANYTHING

    def _finds_own_address(self, row: int) -> bool:
        """Tell whether an i386 call only fetches the program counter, which is then popped or added to."""
        return any(
            mnemonic in ("pop", "add") and not operands.startswith("esp")
            for _, _, mnemonic, operands in self._code[row + 1 : row + 2]
        )

    @staticmethod
    def _target(address: int, mnemonic: str, operands: str) -> int | None:
        last = operands.rpartition(" ")[2]
        if (number := _number(last)) is None:
            return None
        # Only RISC-V's branches are printed as distances; Arm's have a # and x86's start with j.
        is_distance = not last.startswith("#") and (mnemonic == "j" or not mnemonic.startswith("j"))
        return address + number if is_distance else number

    def _stack_pointer(self, row: int, mnemonic: str, operands: str) -> _Value:
        """Return the stack pointer after an instruction, in terms of what it was before."""
        if mnemonic in ("push", "pop", "vpush", "vpop", "pushfq", "popfq", "pushfd", "popfd"):
            size = _bytes_of_list(operands) if "{" in operands else self._word_size
            return _Value("sp", -size if "push" in mnemonic else 0 if self._reads_own_address(row) else size)
        if mnemonic == "leave":
            return _Value("frame")
        if moved := _WRITE_BACK.search(operands):
            return _Value("sp", int(moved[1] or moved[2], 0))
        if operands.startswith("sp!"):
            return _Value("sp", _bytes_of_list(operands) * (-1 if "stm" in mnemonic else 1))
        if operands.partition(",")[0] in _STACK_POINTERS and not _READS.fullmatch(mnemonic):
            return self._result(row, _LONGEST_LOOK_BACK)
        return _Value("sp")

    def _reads_own_address(self, row: int) -> bool:
        """Tell whether a pop takes back the return address of a call to itself, as i386 code does."""
        call = self._code[row - 1]
        is_next = call.mnemonic == "call" and _number(call.operands) == self._code[row].address
        return is_next and self._word_size == 4

    def _result(self, row: int, reach: int) -> _Value:
        """Return what an instruction leaves in its first operand."""
        mnemonic, (target, *sources) = _plain(self._code[row].mnemonic), self._code[row].operands.split(", ")
        shift = _number(sources.pop().removeprefix("lsl ")) if sources and sources[-1][:4] == "lsl " else 0
        if not sources or shift is None:
            return _ANYTHING
        if mnemonic == "lea" and (sum_ := _PLUS.fullmatch(sources[0])):
            left, amount = self._operand(sum_[1], row, reach), _number(sum_[3] or "0")
            return _ANYTHING if amount is None else _moved(left, -amount if sum_[2] == "-" else amount)
        if mnemonic == "lui" and (upper := _number(sources[0])) is not None:
            return _Value("", sign_extend(upper, 20) << 12)
        if mnemonic in ("movk", "movt") and (part := _number(sources[0])) is not None:
            # Arm builds a large number 16 bits at a time.
            lower, shift = self._operand(target, row, reach // 2), 16 if mnemonic == "movt" else shift
            return _ANYTHING if lower.base else _Value("", lower.offset & ~(0xFFFF << shift) | part << shift)
        if mnemonic not in (*_MOVES, *_ADDS, "and", "andi", "bic"):
            return _ANYTHING
        right = self._operand(sources[-1], row, reach // 2)
        if mnemonic in _MOVES:
            return right if right.base else _Value("", right.offset << shift)
        left = self._operand(sources[0] if len(sources) > 1 else target, row, reach // 2)
        if mnemonic in _ADDS and not right.base:
            return _moved(left, _ADDS[mnemonic] * (right.offset << shift))
        if mnemonic in _ADDS:
            return _BELOW_STACK if left.base in ("sp", "below") and _ADDS[mnemonic] < 0 else _ANYTHING
        # Rounding down takes at most the alignment, less what the stack is already aligned to.
        is_even = self._word_size == 8 and (self._depth - left.offset) % _CALL_ALIGNMENT == 0
        given = _CALL_ALIGNMENT if is_even else self._word_size
        alignment = right.offset + 1 if mnemonic == "bic" else -right.offset & 0xFFFFFFFF
        is_rounding = not right.base and left.base and 0 < alignment <= 1 << 16
        return _moved(left, min(given - alignment, 0)) if is_rounding else _ANYTHING

    def _operand(self, text: str, row: int, reach: int) -> _Value:
        """Return an operand's value before an instruction, from the instructions shortly before it."""
        if (number := _number(text)) is not None or text == "zero":
            return _Value("", sign_extend(number or 0, 8 * self._word_size))
        if text in _STACK_POINTERS:
            return _Value("sp")
        is_frame = text in _FRAME_POINTERS[self._word_size]
        # Writing a 32-bit half sets the whole register.
        names = (text, "e" + text[1:], "w" + text[1:]) if text[0] in "rx" else (text,)
        for earlier in range(row - 1, max(row - 1 - reach, -1), -1):
            mnemonic, operands = _plain(self._code[earlier].mnemonic), self._code[earlier].operands
            if _JUMP.fullmatch(mnemonic) or _BRANCH.fullmatch(mnemonic):
                break
            if operands.partition(",")[0] in names and not _READS.fullmatch(mnemonic):
                value = self._result(earlier, reach)
                return _Value("frame") if value.base == "sp" and is_frame else value
        return _Value("frame") if is_frame else _ANYTHING


def _moved(value: _Value, amount: int) -> _Value:
    return value if value in (_ANYTHING, _BELOW_STACK) else _Value(value.base, value.offset + amount)


def _plain(mnemonic: str) -> str:
    """Drop the marks of compressed and wide encodings, and x86's prefixes."""
    return mnemonic.removeprefix("c.").removesuffix(".w").rpartition(" ")[2]


def _number(text: str) -> int | None:
    found = _NUMBER.fullmatch(text)
    return sign_extend(int(found[1], 0), 64) if found else None


def _bytes_of_list(operands: str) -> int:
    """Return the size of a list of Arm's registers, such as {r4, lr} or {d8, d9}."""
    return sum(8 if name.startswith("d") else 4 for name in operands.partition("{")[2].split(", "))


def code_readers(binaries: Iterable[Binary]) -> dict[Binary, CodeReader]:
    """Return a reader for each of some files of one architecture. A debug file lends its program symbols."""
    listed: list[Binary] = list(binaries)
    engines: dict[tuple[int, int], capstone.Cs] = {}
    if listed[0].is_object:
        return {binary: CodeReader(binary, binary, engines) for binary in listed}
    return dict.fromkeys(listed, CodeReader(listed[0], listed[-1], engines))
