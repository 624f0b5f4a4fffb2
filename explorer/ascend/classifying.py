"""Single words, each judged alone."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import index
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from explorer.ascend import msdebug
from explorer.ascend.chips import KINDS, MODES, OTHER, SCALAR, SIMT, UNITS, mode_code, mode_codes
from explorer.ascend.decoding import say_cut_off
from explorer.ascend.lengths import WORD, byte_sizes
from explorer.ascend.matching import KIND_TYPE, MODE_TYPE, WORD_MASK, Table, table_for, unit_column
from explorer.ascend.pasted import Code, read_code
from explorer.ascend.patterns import PatternSource, as_frame
from explorer.ascend.saved_words import WordList
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError

Words: TypeAlias = int | Iterable[int] | Iterable[str] | Code | list[Dump] | pd.DataFrame

TOO_WIDE = "(too wide)"

_LOW_64_BITS = (1 << 64) - 1


class _Input(NamedTuple):
    bits: np.ndarray
    known_bytes: np.ndarray
    reading: str = ""
    is_table: bool = False
    """A saved table may mix instruction sets, so its rows may be longer than one set reads."""


class _Reading(NamedTuple):
    """The words as one instruction set sees them."""

    rows: np.ndarray
    kinds: np.ndarray
    sizes: np.ndarray
    units: np.ndarray


def classify(
    words: Words,
    chip: str = "950",
    mode: str | None = None,
    patterns: PatternSource = None,
    *,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
    pattern_radix: str | None = None,
    strict: bool = True,
) -> pd.DataFrame:
    """Return a row for each instruction word in an int, several ints, text or a saved table.

    With no `mode`, every instruction set of the chip is tried, and the column `mode` names the set that the
    answer assumes. `as_scalar`, `as_simd` and `as_simt` then give the kind in each set, and `scalar_name`,
    `simd_name` and `simt_name` give the name.

    Text with two readings raises `AmbiguousError`, which says which of the keyword arguments settle it. A
    number that is wider than the instruction that it starts is refused. With `strict=False` it gets a row
    that is named "(too wide)" instead.
    """
    table = table_for(chip, patterns, pattern_radix)
    given = _read(words, partial(read_code, order=order, radix=radix, address_radix=address_radix))
    modes = mode_codes(table.chip) if mode is None else (mode_code(table.chip, mode),)
    readings = {each: _read_as(table, each, given) for each in modes}
    names, kinds, assumed = _combine(table, readings)
    in_mode = [assumed == each for each in modes]
    sizes = np.select(in_mode, [readings[each].sizes for each in modes])
    units = np.select(in_mode, [readings[each].units for each in modes])
    too_wide = (given.known_bytes > sizes) & (not given.is_table)
    if too_wide.any() and strict:
        raise ExplorerError(
            f"number {too_wide.argmax() + 1} has more than 32 bits, but does not start a "
            f"{MODES[assumed[too_wide][0]]} instruction that long; give the mode, or split it into words"
        )
    if too_wide.any():
        names = names.add_categories([TOO_WIDE])
        names[too_wide], kinds[too_wide] = TOO_WIDE, KINDS[OTHER]
    cut_off = given.known_bytes < WORD
    stop = np.full(len(sizes), SIMT if modes == (SIMT,) else SCALAR)
    flags, reported = msdebug.report(table.chip, np.where(cut_off | too_wide, 0, given.bits), stop)
    reported[too_wide] = sizes[too_wide]
    columns: dict[str, Any] = {
        "word": given.bits.astype(np.uint32),
        "name": say_cut_off(names, cut_off),
        "kind": kinds,
        "unit": unit_column(np.where(cut_off | too_wide, -1, units)),
        "byte_size": sizes,
        "mode": pd.Categorical.from_codes(assumed, dtype=MODE_TYPE),
    }
    if mode is None:
        for each, name in enumerate(MODES):
            codes = readings[each].kinds if each in readings else np.full(len(sizes), -1)
            columns[f"as_{name}"] = pd.Categorical.from_codes(codes, dtype=KIND_TYPE)
        for each, name in enumerate(MODES):
            rows = readings[each].rows if each in readings else np.full(len(sizes), -1)
            columns[f"{name}_name"] = table.names(rows)
    columns |= msdebug.columns(flags, reported, kinds, sizes)
    frame = pd.DataFrame(columns | {"bits": given.bits, "cut_off": cut_off}, copy=False)
    frame.attrs["chip"] = table.chip
    if given.reading:
        frame.attrs["reading"] = given.reading
    return frame


def explain(
    word: int,
    chip: str = "950",
    mode: str | None = None,
    patterns: PatternSource = None,
    *,
    pattern_radix: str | None = None,
) -> pd.DataFrame:
    """Return, for each instruction set that is tried, the pattern that `word` matches and its mask."""
    table = table_for(chip, patterns, pattern_radix)
    given = _from_numbers([word])
    rows = []
    for each in mode_codes(table.chip) if mode is None else (mode_code(table.chip, mode),):
        row, kind, size, unit = (int(column[0]) for column in _read_as(table, each, given))
        if row >= 0:
            found = table.rows[row]._replace(chip=table.chip, mode=MODES[each], kind=KINDS[kind], size=size)
            rows.append(found._replace(unit=UNITS[unit] if unit >= 0 else ""))
    return as_frame(rows)


def _read(words: Any, read: Callable[[Any], list[Dump]]) -> _Input:
    if isinstance(words, Code | pd.DataFrame):
        return _from_dumps(read(words))
    if isinstance(words, pd.Series | pd.Index):
        words = words.to_numpy()
    if isinstance(words, np.ndarray):
        if words.dtype.kind in "iu" and words.size and 0 <= words.min() <= words.max() <= WORD_MASK:
            return _Input(words.astype(np.uint64).ravel(), np.full(words.size, WORD))
        words = words.ravel().tolist()
    listed = list(words) if isinstance(words, Iterable) else [words]
    if listed and isinstance(listed[0], Dump):
        return _from_dumps(read_code(listed))
    if listed and all(isinstance(word, str) for word in listed):
        return _read("\n".join(listed), read)
    return _from_numbers(listed)


def _from_numbers(listed: Iterable[Any]) -> _Input:
    try:
        numbers = list(map(index, listed))
    except TypeError as error:
        raise ExplorerError(f"words must be integers or text: {error}") from None
    if numbers and not 0 <= min(numbers) <= max(numbers) < 1 << 128:
        raise ExplorerError("a word cannot be negative, or longer than any instruction")
    if not numbers or max(numbers) <= WORD_MASK:
        return _Input(np.array(numbers, dtype=np.uint64), np.full(len(numbers), WORD))
    known = [WORD if number <= WORD_MASK else 8 if number <= _LOW_64_BITS else 16 for number in numbers]
    return _Input(np.array([number & _LOW_64_BITS for number in numbers], dtype=np.uint64), np.array(known))


def _from_dumps(dumps: list[Dump]) -> _Input:
    if isinstance(dumps[0], WordList):
        numbers = (number for dump in dumps if isinstance(dump, WordList) for number in dump.numbers)
        return _from_numbers(numbers)._replace(reading=dumps[0].reading, is_table=dumps[0].is_table)
    padded = b"".join(dump.data + bytes(-len(dump.data) % WORD) for dump in dumps)
    known = np.concatenate([np.arange(len(dump.data), 0, -WORD).clip(max=WORD) for dump in dumps])
    return _Input(np.frombuffer(padded, dtype="<u4").astype(np.uint64), known, dumps[0].reading)


def _read_as(table: Table, mode: int, given: _Input) -> _Reading:
    sizes = byte_sizes(table.chip, mode, given.bits)
    rows = table.match(given.bits, mode, (given.known_bytes == WORD) & (sizes > WORD))
    rows[given.known_bytes < WORD] = -1
    return _Reading(rows, table.kinds(rows, given.bits, mode), sizes, table.units(rows, given.bits, mode))


def _combine(
    table: Table, readings: dict[int, _Reading]
) -> tuple[pd.Categorical, pd.Categorical, np.ndarray]:
    """Each word's name and kind, and the set they assume. The choice is made once per distinct outcome."""
    keys = np.zeros(len(next(iter(readings.values())).rows), dtype=np.int64)
    for reading in readings.values():
        keys = pd.factorize((keys * (len(table.rows) + 1) + reading.rows + 1) * len(KINDS) + reading.kinds)[0]
    examples = np.zeros(keys.max(initial=-1) + 1, dtype=np.int64)
    examples[keys] = np.arange(len(keys))
    choices = [
        _choose(table, [(int(r.kinds[at]), int(r.rows[at]), mode) for mode, r in readings.items()])
        for at in examples
    ]
    names, kinds, modes = map(list, zip(*choices, strict=True)) if choices else ([], [], [])
    all_kinds = pd.Index([*KINDS, *sorted(set(kinds) - set(KINDS))], dtype="str")
    return (
        pd.Categorical(pd.array(names, dtype="str")).take(keys),
        pd.Categorical(kinds, all_kinds).take(keys),
        np.array(modes, dtype=np.int8)[keys],
    )


def _choose(table: Table, options: list[tuple[int, int, int]]) -> tuple[str | None, str, int]:
    """Among (kind, row, mode). As in msdebug, each class's first row counts and the last class decides."""
    # Most words have a name in every set, so an encoding says nothing about which set is meant.
    matched = sorted(option for option in options if 0 <= option[1] < table.first_encoding)
    if not matched:
        kind, row, mode = options[0]
        return table.rows[row].name if row >= 0 else None, KINDS[kind], mode
    classes: dict[int, tuple[int, int]] = {}
    for kind, row, mode in matched:
        if kind != OTHER:
            classes.setdefault(kind, (row, mode))
    if not classes:
        _, row, mode = max(matched, key=lambda option: table.rows[option[1]].mask.bit_count())
        classes[OTHER] = row, mode
    names = "+".join(table.rows[row].name for row, _ in classes.values())
    return names, "+".join(KINDS[kind] for kind in classes), classes[max(classes)][1]
