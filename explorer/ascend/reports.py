"""AI Core error reports, as the runtime logs them."""

import re
from bisect import bisect
from typing import NamedTuple

from explorer.core.errors import DecodeError
from explorer.core.pastes import clean_text

_NUMBER = r"\s*[:=]\s*(0x[0-9a-f]{1,16}|\d{1,20})\b"
_CORE = re.compile(r"core\s+id\s+is\s+(\d{1,9})\b", re.IGNORECASE)
_CORE_TYPE = re.compile(r"\b(aivec|aicore)(?:tor)?\s+(?:error|exception|timeout)", re.IGNORECASE)
_START = re.compile(r"pc\s+start" + _NUMBER, re.IGNORECASE)
_CURRENT = re.compile(r"\bcurrent(?:\s+pc)?" + _NUMBER, re.IGNORECASE)
_ERROR_CODE = re.compile(r"error\s+code" + _NUMBER, re.IGNORECASE)
_MTE_INFO = re.compile(r"mte\s+error\s+info" + _NUMBER, re.IGNORECASE)
_EXPLANATION = re.compile(r"errorStr:\s*(.{0,300}?)\s*(?:fixp_error|\[FUNC:|$)", re.MULTILINE)
_KERNEL_NAME = re.compile(
    r"fault\s+kernel_name\s*=\s*([^\s,]*)(?:,\s*(?:fault\s+kernel\s+info\s+ext|func_name)\s*=\s*([^\s,]*))?",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[\w.$/-]*\w")
_WORDING_BEFORE_CORE = 120


class CoreReport(NamedTuple):
    line: int
    core: int | None
    core_type: str | None
    """ "aivec" for a vector core, "aicore" for a cube core."""
    error_code: int | None
    explanation: str | None
    starts: tuple[int, ...]
    """Two when the core was running two tasks."""
    current: int
    mte_info: int | None
    kernel_names: tuple[str, ...]
    """In a compiled graph the first is a node's, and the function's follows."""


def is_report(text: str) -> bool:
    """Tell whether the text is an AI Core error report."""
    return _START.search(text) is not None


def read_report(text: str) -> list[CoreReport]:
    """One for each core. Fields are found by name, so their order and line breaks do not matter."""
    text = clean_text(text, "the error report")
    anchors = [match.start() for match in _CORE.finditer(text)]
    anchors = anchors or [match.start() for match in re.finditer(r"(?im)^.*\bcurrent\b", text)]
    named = {match.start(): names for match in _KERNEL_NAME.finditer(text) if (names := _names(match))}
    name_places = list(named)
    cores = []
    line, previous = 1, 0
    for start, end in zip(anchors, [*anchors[1:], len(text)], strict=False):
        line += text.count("\n", previous, start)
        before = text[max(previous, start - _WORDING_BEFORE_CORE) : start]
        # The name follows the lines of all the cores that ran the kernel.
        names = named[name_places[min(bisect(name_places, start), len(named) - 1)]] if named else ()
        if core := _read_core(line, before, text[start:end], names):
            cores.append(core)
        previous = start
    if not cores:
        raise DecodeError("the text is no AI Core error report: it lacks 'pc start:' and 'current:'", line=1)
    return cores


def _names(match: re.Match[str]) -> tuple[str, ...]:
    symbols = (_SYMBOL.match(text) for text in match.groups(""))
    return tuple(symbol[0] for symbol in symbols if symbol and symbol[0].lower() not in ("none", "null"))


def _read_core(line: int, before: str, text: str, kernel_names: tuple[str, ...]) -> CoreReport | None:
    starts, current = [_integer(digits) for digits in _START.findall(text)[:2]], _field(_CURRENT, text)
    if not starts and current is None and not _ERROR_CODE.search(text):
        return None
    if not starts or current is None:
        raise DecodeError(
            "this core's report is cut off: it needs both 'pc start:' and 'current:'", line=line
        )
    core, explanation = _CORE.match(text), _EXPLANATION.search(text)
    types = _CORE_TYPE.findall(before if core else text.partition("\n")[0])
    return CoreReport(
        line,
        int(core[1]) if core else None,
        types[-1].lower() if types else None,
        _field(_ERROR_CODE, text),
        explanation[1] if explanation else None,
        (starts[0], *filter(None, starts[1:])),
        current,
        _field(_MTE_INFO, text),
        kernel_names,
    )


def _field(pattern: re.Pattern[str], text: str) -> int | None:
    return _integer(match[1]) if (match := pattern.search(text)) else None


def _integer(digits: str) -> int:
    return int(digits, 16 if digits[:2].lower() == "0x" else 10) % (1 << 64)
