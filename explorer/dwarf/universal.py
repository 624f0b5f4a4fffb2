"""The slices of a universal program. Their addresses overlap, so each answers for its own."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.core.errors import ExplorerError
from explorer.dwarf.index.index import Index
from explorer.dwarf.index.loading import Loaded

Method = TypeVar("Method", bound=Callable[..., pd.DataFrame])

_ENTRY_ARGUMENTS = ("id", "entry", "variable")
_CODE_TYPE = re.compile(
    r'(?:^\s*Code Type:\s*|"cpuType"\s*:\s*"|\batos\b.{0,500}? -arch\s+)([\w-]+)', re.MULTILINE
)


def split(whole: Loaded) -> dict[str, Loaded]:
    """Return each slice of a universal program by its architecture, or nothing for any other file."""
    programs = [binary for binary in whole.binaries if binary.arch and binary.has_final_addresses]
    if len(programs) < 2 or len({binary.arch for binary in programs}) < len(whole.binaries):
        return {}
    return {str(binary.arch): _slice(whole, binary) for binary in programs}


def _slice(whole: Loaded, binary: Binary) -> Loaded:
    companions = [found for found in whole.companions if found.binary.arch == binary.arch]
    files = [*whole.binaries, *(found.binary for found in whole.companions)]
    others = {file.name for file in files if file.arch != binary.arch}
    problems = [problem for problem in whole.problems if problem.source not in others]
    index = Index([source for source in whole.index.sources if source.binary.arch == binary.arch])
    return Loaded(index, [binary], companions, problems)


def named_in(report: str, binaries: Sequence[Binary]) -> str | None:
    """Return the architecture of the slice that a crash report names, by its UUID or else its code type."""
    digits = report.replace("-", "").lower()
    listed = [binary.arch for binary in binaries if binary.build_id and binary.build_id.hex() in digits]
    if not listed:
        kinds = {
            re.sub("[-_]", "", kind).lower().replace("x8664", "x86_64") for kind in _CODE_TYPE.findall(report)
        }
        listed = [binary.arch for binary in binaries if binary.arch in kinds]
    return listed[0] if len(listed) == 1 else None


def _first_numbers(whole: Index, arch: str) -> tuple[int, int]:
    """Return the id of a slice's first entry in the whole file, and the number of its first unit."""
    own = [number for number, source in enumerate(whole.sources) if source.binary.arch == arch]
    unit = int(np.searchsorted(whole.units["source"], min(own, default=0)))
    return int(np.searchsorted(whole.unit, unit)), unit


def symbol_entry(info: Any, symbol: str, address: int) -> int | None:
    """Return the id in the whole file of the entry behind a symbol, from the first slice that has it."""
    for arch, part in info.slices.items():
        has_symbol = any(found.address == address for found in part.address_names.called(symbol))
        if has_symbol and (entry := part.symbol_entry(symbol, address)) is not None:
            return int(entry) + _first_numbers(info.index, arch)[0]
    return None


def overlap_error(name: str, archs: Sequence[str]) -> ExplorerError:
    """Return the error for a question about addresses that no one slice was chosen for."""
    error = ExplorerError(f"{name} has slices for {' and '.join(archs)}, whose addresses overlap")
    return error.advising(f"ask one of them, such as .slices[{archs[-1]!r}]")


def per_slice(method: Method) -> Method:
    """Have a method of `DebugInfo` put its question to each slice of a universal program.

    The rows gain a `source`, and hold the whole file's ids. An entry, a unit or a crash report among the
    arguments settles which slice is meant.
    """
    signature = inspect.signature(method)

    @wraps(method)
    def ask(info: Any, *positional: Any, **named: Any) -> pd.DataFrame:
        if not info.slices:
            return method(info, *positional, **named)
        given = signature.bind(info, *positional, **named).arguments
        # Each slice reads the addresses, so an iterator must outlast the first.
        arguments = {name: list(v) if hasattr(v, "__next__") else v for name, v in list(given.items())[1:]}
        meant = _meant(info, arguments)
        frames, errors = [], []
        for arch in [meant] if meant else info.slices:
            try:
                frames.append(_answer(method, info, arch, arguments))
            except ExplorerError as error:
                # A name may exist in only one slice.
                errors.append(error)
        if not frames:
            raise errors[0]
        return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)

    return cast(Method, ask)


def _meant(info: Any, arguments: dict[str, Any]) -> str | None:
    index: Index = info.index
    for name, value in arguments.items():
        if name in _ENTRY_ARGUMENTS and value is not None:
            return index.binary_of(index.unit[index.checked(value)]).arch
        if name == "unit":
            return index.binary_of(index.checked_unit(value)).arch
        if name == "text" and isinstance(value, str):
            return named_in(value, info.binaries)
    return None


def _answer(method: Callable[..., pd.DataFrame], info: Any, arch: str, given: dict[str, Any]) -> pd.DataFrame:
    entry, unit = _first_numbers(info.index, arch)
    shifts = dict.fromkeys(_ENTRY_ARGUMENTS, entry) | {"unit": unit}
    own = {name: given[name] - shift for name, shift in shifts.items() if given.get(name) is not None}
    frame = method(info.slices[arch], **given | own)
    ids = {name: frame[name] + entry for name in frame.columns if name.rpartition("_")[2] == "entry"}
    return frame.assign(**ids, source=info.slices[arch].name)
