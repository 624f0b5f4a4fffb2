"""The text of AI Core error reports, as the runtime logs them.

A report is a series of messages, each with fields that are found by name. Their order and line breaks
therefore do not matter. Several processes may write their messages to one log at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from explorer.ascend.ranks import Core, Device, KernelName, name_cores
from explorer.ascend.wrapping import unwrapped
from explorer.core.errors import DecodeError
from explorer.core.line_breaks import unescape_breaks
from explorer.core.pastes import clean_text


def _pattern(text: str) -> re.Pattern[str]:
    """A space in `text` stands for any white space, and # for a separator and a number."""
    spelled = text.replace(" ", r"\s+").replace("#", r"\s*[:=]\s*(0x[0-9a-f]{1,16}|\d{1,20})\b(?!\.\.|…)")
    return re.compile(spelled, re.IGNORECASE)


_MESSAGE = _pattern(
    r"(?=[cefs])(?:(?P<core>core id is \d{1,9}\b)|(?P<extension>errcode:\s*\(|extend info:)"
    r"|(?P<name>fault kernel_name\s*=)|(?P<slot>show slot info)|(?P<stuck>show core info)"
    r"|(?P<fixed>error pc information)|(?P<listed>coreid\(\s*\d{1,9}\):))"
)
_IS_REPORT = _pattern(
    r"(?=[cp])(?:pc start#|core id is \d+,\s*error code#|current_pc#,\s*slot_id|core is currently stuck"
    r"|currentpc#,\s*fixedcurrentpc|coreid\(\s*\d+\): 0x)"
)
_PROCESS = _pattern(r"\bpid\s*[=:]\s*(\d{1,9})|\] [a-z]{2,12}\((\d{1,9}),|\[(rank\d{1,9})\]")
_DEVICE = _pattern(r"device\s*\((?:chipid:\s*(\d{1,9}),\s*dieid:\s*(\d{1,9})|(\d{1,9}))\)")
_SERIAL = _pattern(r"serial number is (\d{1,20})")
_CORE = _pattern(r"\Acore id is (\d+)|\bcore_?id\s*=\s*(\d{1,9})")
_CORE_TYPE = _pattern(r"\b(aivec|aicore)(?:tor)? (?:error|exception|timeout)|error of (aivec|aicore)")
_START = _pattern(r"pc(?: |_)start#|originalstartpc#")
_CURRENT = _pattern(r"\bcurrent(?: pc|_pc)?#|originalcurrentpc#")
_CODES = r"((?:0x[0-9a-f]{1,48}|\d{1,20})\b(?:\s*,\s*(?:0x[0-9a-f]{1,16}|\d{1,20})\b){0,63})"
_ERROR_CODE = _pattern(r"error code\s*[:=]\s*" + _CODES + r"(?!\.\.|…)")
_CUT_CODE = _pattern(r"error code\s*[:=]\s*\w+(?:\.\.|…)")
_ALL_CODES = _pattern(r"errcode:\s*\(" + _CODES + r"\)")
# A number that ends a line may have lost digits, unless the message goes on in the next.
_GOES_ON = r"(?=[^\S\n]*\S|\s*(?:[,.]|\w+(?: |_)error|dump info|pc(?: |_)start|current|para base|fsmId))"
_INFO = _pattern(r"\b(?:(vec|mte|ccu|su|cube|l1) error|(fixp_error[01])) info#" + _GOES_ON)
_IS_WHOLE = _pattern(_GOES_ON)
_ONLY_ON_950 = _pattern(r"\b(?:su|sc|l1) error info")
_RUNTIME_TEXT = _pattern(r"errorStr:\s*(.{0,400}?)\s*(?:fixp_error|subErrType|\[FUNC:|(?=\n)|\Z)")
_KERNEL_NAME = _pattern(
    r"kernel_name\s*=\s*([^\s,]*)"
    r"(?:,\s*(?:(?:fault )?kernel(?: |_)info(?: |_)ext|func_name)\s*=\s*([^\s,]*))?"
)
_SYMBOL = re.compile(r"[\w.$/-]*\w")
_DEVICE_ID, _SLOT, _TYPE, _FIXED = map(_pattern, ("device_id#", "slot_id#", "core_?type#", "fixedcurrentpc#"))
_FROM_START = _pattern("rawpcoffset#")
_LISTED = _pattern(r"coreid\(\s*(\d+)\):((?:[\t\x20]+(?:0x[0-9a-f]{1,16}|0)\b)*)")
_FIELDS = (
    *(_MESSAGE, _DEVICE, _CORE_TYPE, _ERROR_CODE, _ALL_CODES, _START, _CURRENT, _INFO, _SLOT),
    _pattern(r"kernel_name\s*=\s*[^\s,]+,|serial number is \d+,"),
)
_CORE_TYPES: dict[int | None, str] = {0: "aicore", 1: "aivec"}
_LONGEST_PREFIX = 600
_LONGEST_MESSAGE = 4000
_MOST_INTERLEAVED = 256
_MOST_950_CODE = 1023


@dataclass(eq=False, kw_only=True)
class CoreReport(Core):
    """What a report says about one core. A field is missing where the report is cut off before it."""

    core: int | None
    core_type: str | None
    """ "aivec" for a vector core, "aicore" for a cube core."""
    starts: tuple[int, ...]
    """Several when the core was running two tasks."""
    current: int | None
    chip: str = "910B"
    """The chip whose error bits and rules apply: "910B", which serves the older chips too, or "950"."""
    is_old_wording: bool = False
    is_timeout: bool = False
    bits: tuple[int, ...] | None = None
    printed_code: str = ""
    code_ends_line: bool = False
    """Nothing follows the error code, so it may have lost digits."""
    has_all_bits: bool = False
    is_extended: bool = False
    infos: dict[str, int] = field(default_factory=dict)
    """Each unit's `error info`, under the report's word for the unit."""
    runtime_text: str | None = None
    runtime_pc: int | None = None
    """The failing address as the runtime worked it out, where the report has nothing else about the core."""


class _Message(NamedTuple):
    kind: str
    line: int
    process: str | None
    before: str
    text: str


def is_report(text: str) -> bool:
    """Tell whether the text is an AI Core error report."""
    return _IS_REPORT.search(text) is not None


def read_cores(text: str) -> list[CoreReport]:
    """Return what the report says about each core, with the names of the kernel that it ran."""
    cores: list[CoreReport] = []
    events: list[Core | KernelName] = []
    slots: dict[tuple[str | None, int | None], str] = {}
    answered = []
    text = unescape_breaks(clean_text(text, "the error report"))
    for message in _messages(unwrapped(text, _FIELDS)):
        if message.kind == "extension":
            _extend(cores, message)
        elif message.kind == "slot":
            slots[message.process, _number(_SLOT, message.text)] = message.text
        elif message.kind == "name":
            device_id = _number(_DEVICE_ID, message.before.rpartition("\n")[2])
            events.append(KernelName(message.line, message.process, device_id, _names(message.text)))
        elif message.kind == "listed":
            listed = _listed_cores(message, cores[-1].device if cores else None)
            cores += listed
            events += listed
        elif message.kind == "fixed":
            answered.append(_answered_core(message))
        elif core := _stuck_core(message, slots) if message.kind == "stuck" else _failed_core(message):
            cores.append(core)
            events += [] if core.kernel_names else [core]
    _forget_cut_codes(cores)
    # The runtime's own answer applies a unit's rule to stale fields too, so it only stands in for ours.
    known = {(core.core, core.current) for core in cores}
    answered = [core for core in answered if (core.core, core.current) not in known]
    if not cores and not answered:
        raise DecodeError("the text is no AI Core error report: it lacks 'pc start:' and 'current:'", line=1)
    name_cores(sorted([*events, *answered], key=lambda event: event.line))
    return sorted(cores + answered, key=lambda core: core.line)


def _messages(text: str) -> Iterator[_Message]:
    marks = [(match.start(), match.lastgroup or "") for match in _MESSAGE.finditer(text)]
    if not any(kind in ("core", "stuck", "fixed") for _, kind in marks):
        # The user has left out the words before the addresses.
        marks = sorted(marks + [(m.start(), "core") for m in re.finditer(r"(?im)^.*\bcurrent\b", text)])
    line, previous = 1, 0
    for (start, kind), (end, _) in zip(marks, [*marks[1:], (len(text), "")], strict=False):
        line += text.count("\n", previous, start)
        before = text[max(previous, start - _LONGEST_PREFIX) : start]
        process = _PROCESS.search(text[max(start - _LONGEST_PREFIX, 0) : start].rpartition("\n")[2])
        body = text[start : min(end, start + _LONGEST_MESSAGE)]
        yield _Message(kind, line, process and "".join(process.groups("")), before, body)
        previous = start


def _failed_core(message: _Message) -> CoreReport | None:
    text = message.text
    code = _ERROR_CODE.search(text)
    if not (code or _START.search(text) or _CURRENT.search(text) or _CUT_CODE.search(text)):
        return None
    core = _core(message)
    wording = text.partition("\n")[0] if core.core is None else message.before
    if types := _CORE_TYPE.findall(wording):
        core.core_type = "".join(types[-1]).lower()
    if devices := _DEVICE.findall(wording):
        chip, die, old = devices[-1]
        core.device = Device(int(old), None) if old else Device(int(chip), int(die))
        core.is_old_wording = bool(old)
    core.serial = next(map(int, reversed(_SERIAL.findall(wording))), None)
    codes = _codes(code[1]) if code else []
    # The other chips print their code in hex.
    is_bit_number = code is not None and "x" not in code[1].lower() and 0 < max(codes) <= _MOST_950_CODE
    if _ONLY_ON_950.search(text) or (is_bit_number and "ccu error" not in text):
        core.chip, core.is_old_wording = "950", False
    core.bits = _bits(core.chip, codes) if code else None
    if code:
        core.printed_code, core.code_ends_line = code[1], not _IS_WHOLE.match(text, code.end())
    core.has_all_bits = core.chip == "950"
    _read_details(core, text)
    return core


def _forget_cut_codes(cores: list[CoreReport]) -> None:
    """A code with nothing after it, which is the start of another core's, would name the wrong error."""
    starts = {code[:length] for code in {core.printed_code for core in cores} for length in range(len(code))}
    for core in cores:
        if core.code_ends_line and not core.is_extended and core.printed_code in starts:
            core.bits = None


def _extend(cores: list[CoreReport], message: _Message) -> None:
    """Give the extended code to the latest core of its process that lacks one and starts alike."""
    if not (found := _ALL_CODES.search(message.text)):
        return
    for core in reversed(cores[-_MOST_INTERLEAVED:]):
        bits = _bits(core.chip, _codes(found[1]))
        repeated = bits if core.chip == "950" else tuple(bit for bit in bits if bit < 64)
        is_own = None in (core.process, message.process) or core.process == message.process
        if is_own and not core.is_extended and not core.is_timeout and core.bits in (None, repeated, bits):
            core.bits, core.has_all_bits, core.is_extended = bits, True, True
            _read_details(core, message.text)
            return


def _read_details(core: CoreReport, text: str) -> None:
    for unit, fixpipe, digits in _INFO.findall(text):
        core.infos.setdefault((unit or fixpipe).lower(), _integer(digits))
    if explanation := _RUNTIME_TEXT.search(text):
        core.runtime_text = explanation[1]


def _stuck_core(message: _Message, slots: dict[tuple[str | None, int | None], str]) -> CoreReport:
    """The line of the core's slot has its kernel and where that starts."""
    core, slot = _core(message), slots.get((message.process, _number(_SLOT, message.text)), "")
    device = _number(_DEVICE_ID, slot or message.text.partition("\n")[0])
    core.device = None if device is None else Device(device, None)
    core.is_timeout, core.starts, core.kernel_names = True, _starts(slot), _names(slot)
    return core


def _answered_core(message: _Message) -> CoreReport:
    core = _core(message)
    core.runtime_pc, offset = _number(_FIXED, message.text), _number(_FROM_START, message.text)
    if core.runtime_pc and offset is not None and offset <= core.runtime_pc:
        core.starts = core.starts or (core.runtime_pc - offset,)
    return core


def _listed_cores(message: _Message, device: Device | None) -> list[CoreReport]:
    """The oldest runtimes list only the codes, several to a line, under a line for the device."""
    if heading := _DEVICE.search(message.before):
        device = Device(int(heading[3] or heading[1]), None)
    first, codes = _LISTED.findall(message.text)[0]
    shared = replace(_core(message), device=device, is_old_wording=True)
    numbered = enumerate(map(_integer, codes.split()), int(first))
    return [replace(shared, core=core, bits=_bits(shared.chip, [code])) for core, code in numbered if code]


def _core(message: _Message) -> CoreReport:
    number = _CORE.search(message.text)
    return CoreReport(
        line=message.line,
        process=message.process,
        core=int(number[1] or number[2]) if number else None,
        core_type=_CORE_TYPES.get(_number(_TYPE, message.text)),
        starts=_starts(message.text),
        current=_number(_CURRENT, message.text),
    )


def _starts(text: str) -> tuple[int, ...]:
    """A task that is not there has the start 0."""
    starts = _numbers(_START, text)[:3]
    return tuple(dict.fromkeys(filter(None, starts))) or tuple(starts[:1])


def _names(text: str) -> tuple[str, ...]:
    found = _KERNEL_NAME.search(text)
    symbols = (_SYMBOL.match(name) for name in (found.groups("") if found else ()))
    return tuple(symbol[0] for symbol in symbols if symbol and symbol[0].lower() not in ("none", "null"))


def _codes(text: str) -> list[int]:
    return [int(code, 16 if "x" in code.lower() else 10) for code in text.split(",")]


def _bits(chip: str, codes: list[int]) -> tuple[int, ...]:
    """The 950 lists the numbers of the bits, or 0 for none. The others list masks of 64 bits each."""
    if chip == "950":
        return () if codes == [0] else tuple(dict.fromkeys(code % (1 << 64) for code in codes))
    mask = sum(code << 64 * place for place, code in enumerate(codes[:3]))
    return tuple(bit for bit in range(mask.bit_length()) if mask >> bit & 1)


def _numbers(pattern: re.Pattern[str], text: str) -> list[int]:
    return [_integer("".join(match.groups(""))) for match in pattern.finditer(text)]


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    return next(iter(_numbers(pattern, text)), None)


def _integer(digits: str) -> int:
    return int(digits, 16 if digits[:2].lower() == "0x" else 10) % (1 << 64)
