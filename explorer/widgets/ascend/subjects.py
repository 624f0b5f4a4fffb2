"""What the explorer can be given, each as recorded calls."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer import ascend
from explorer.core import files
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import Call, Hex, api, file_argument, named, run

_SHARED_COLUMNS = ("word", "name", "kind", "mode", "byte_size", "bits")
_CODE_COLUMNS = ("msdebug_kind", "msdebug_size", "msdebug_differs", "cut_off")
_LOG_COLUMNS = ("line", "address", "pipe", "mnemonic", "operands")
_HEAD = 4096
_MOST_NUMBERS_SPELT = 1000


@dataclass(eq=False)
class Words:
    """Text, bytes, dumps or numbers that have not yet been decoded."""

    words: Call
    are_numbers: bool = False


@dataclass(eq=False)
class Log:
    """A simulator log that has not yet been decoded, since the user may still choose its chip."""

    source: Call


@dataclass(eq=False)
class Decoded:
    """A table that `classify`, `sweep`, `load_log` or a kernel has returned."""

    rows: Call
    is_log: bool


@dataclass(eq=False)
class Kernels:
    """The kernels of one file, as recorded calls for all of them and for each."""

    every: Call
    each: dict[tuple[str, int], Call]
    """By name and number among namesakes, which outlast a rebuild as positions do not."""


@dataclass(eq=False)
class Report:
    """An error report, which does not replace kernels that are open, since it is about them."""

    text: Call


Subject = Words | Log | Decoded | Kernels | Report


def of_text(text: str, call: Call | None = None) -> Subject:
    if ascend.content_kind(text[:_HEAD].encode(errors="replace")) == "log":
        return Log(named("text", call or text))
    return (
        Report(named("report", call or text))
        if ascend.is_report(text)
        else Words(named("words", call or text))
    )


def of_source(source: Any) -> Subject:
    if isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        return _of_file(source)
    if isinstance(source, pd.DataFrame):
        return _of_table(source)
    if isinstance(source, ascend.Kernel):
        kernel = named("kernel", source)
        return Kernels(kernel, {(source.name, 1): kernel})
    if isinstance(source, np.ndarray | pd.Series | pd.Index) and source.dtype.kind in "iu":
        return _of_numbers(np.ravel(source))
    listed = list(source) if isinstance(source, Iterable) else [source]
    if listed and all(isinstance(each, ascend.Kernel) for each in listed):
        return _of_kernels(named("kernels", listed))
    if listed and isinstance(listed[0], Dump):
        return Words(named("dumps", listed))
    if all(isinstance(word, str) for word in listed):
        return Words(named("words", "\n".join(listed)))
    return _of_numbers(np.array(listed, dtype=object).ravel())


def _of_file(source: files.Source) -> Subject:
    kind, path = ascend.content_kind(source), file_argument(source)
    if kind == "kernels":
        return _of_kernels(named("kernels", api.ascend.load(path)))
    if kind == "log":
        return Log(path)
    code = api.ascend.load_code(path)
    return of_text(run(code), code) if kind == "text" else Words(named("words", code))


def _of_kernels(kernels: Call) -> Kernels:
    seen: Counter[str] = Counter()
    each = {}
    for number, kernel in enumerate(run(kernels)):
        seen[kernel.name] += 1
        each[kernel.name, seen[kernel.name]] = named("kernel", kernels[number])
    return Kernels(kernels, each)


def _of_numbers(numbers: np.ndarray) -> Words:
    if len(numbers) > _MOST_NUMBERS_SPELT:
        return Words(named("words", numbers), are_numbers=True)
    spelt = [Hex(n) if isinstance(n, int | np.integer) else n for n in numbers.tolist()]
    return Words(named("words", spelt), are_numbers=True)


def _of_table(frame: pd.DataFrame) -> Decoded:
    is_log = "cycle" in frame
    needed = (*_SHARED_COLUMNS, *(_LOG_COLUMNS if is_log else _CODE_COLUMNS))
    if missing := [name for name in needed if name not in frame]:
        lacks = ", ".join(missing[:3])
        raise ExplorerError(
            f"a table must come from classify, sweep, load_log or a kernel; this one lacks {lacks}"
        )
    # The copy costs nothing until the user edits their table, and then keeps ours as it was.
    rows = named("log" if is_log else "rows", frame.copy(deep=False))
    return Decoded(rows if frame.index.is_unique else rows.reset_index(drop=True), is_log)


def given(**options: Any) -> dict[str, Any]:
    """Return the keyword arguments that are not None, so that the code spells only those."""
    return {name: value for name, value in options.items() if value is not None}
