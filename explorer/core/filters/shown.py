"""Turns text as it reads on screen into tests of the values behind it."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core.filters.columns import Display, Displays, Filterable
from explorer.core.filters.masks import mask
from explorer.core.filters.syntax import (
    AllOf,
    Among,
    AnyOf,
    Compare,
    Matches,
    Not,
    Term,
    holds_lists,
    holds_numbers,
)
from explorer.core.filters.tokens import number

_BARE_HEX = re.compile(r"[0-9a-f]{1,16}", re.IGNORECASE)
_ELISION = "…"
_MOST_COMPARED = 20_000


def values_shown_as(text: str, column: pd.Series, display: Display | None) -> list[Any]:
    """Return the values whose text on screen is `text`, if the column has a format of its own."""
    if display is None or display.format is None:
        return []
    return [value for value, shown in display.texts(column).items() if shown == text]


def matching(test: Matches, column: pd.Series, display: Display | None) -> Term:
    """Widen a test of a column's values so that it also passes those whose text on screen matches."""
    if display is None or display.format is None:
        return test
    shown = _found(test, display.texts(column))
    if holds_numbers(column):
        return Among(test.column, tuple(shown))
    raw = set(_found(test, {value: str(value) for value in shown}))
    others = tuple(value for value in shown if value not in raw)
    return AnyOf((test, Among(test.column, others))) if others else test


def search(word: str, table: Filterable, displays: Displays) -> Term:
    """A bare word is part of any visible text, in any letter case, or the whole of any visible integer."""
    is_text = number(word) is None
    searched = (name for name, display in displays.items() if not (is_text and display.is_number))
    terms = (term for name in searched for term in _search_column(word, name, table[name], displays[name]))
    return AnyOf(tuple(terms))


def _search_column(word: str, name: str, column: pd.Series, display: Display) -> Iterator[Term]:
    test, value = Matches(name, re.escape(word), case=False), number(word)
    if not (display.is_number or holds_numbers(column)):
        yield test if display.format is None else _search_formatted(word, test, display.texts(column))
        return
    if type(value) in (int, float) and not pd.api.types.is_bool_dtype(column.dtype):
        yield Compare(name, "==", value or 0)
    if display.hexadecimal and _BARE_HEX.fullmatch(word):
        yield Compare(name, "==", int(word, 16))
    if display.format is not None:
        texts = display.texts(column)
        whole = Matches(name, rf"(^|\s){re.escape(word)}($|\s)", case=False)
        if found := _found(test if value is None else whole, texts):
            yield Among(name, tuple(found))


def _search_formatted(word: str, test: Matches, texts: dict[Any, str]) -> Term:
    """What a cell leaves out for lack of room is searched too, and so is a value typed in full."""
    searched = {
        value: f"{shown}\n{value}" if _ELISION in shown or value == word else shown
        for value, shown in texts.items()
    }
    found = _found(test, searched)
    is_plain = all(isinstance(value, str) for value in texts)
    if is_plain and found == _found(test, {value: value for value in texts}):
        return test
    return Among(test.column, tuple(found))


def _found(test: Matches, texts: dict[Any, str]) -> list[Any]:
    shown = pa.array(texts.values(), pa.large_string())
    passing = pc.match_substring_regex(shown, test.pattern, ignore_case=not test.case).to_pylist()
    return [value for value, passes in zip(texts, passing, strict=True) if passes]


def suggestions(term: Term, table: Filterable, displays: Displays) -> Iterator[str]:
    """Yield a sentence for each text that the filter compares with a column that never holds it."""
    match term:
        case AllOf(terms) | AnyOf(terms):
            for part in terms:
                yield from suggestions(part, table, displays)
        case Not(inner):
            yield from suggestions(inner, table, displays)
        case Compare(name, "==" | "!=", str(text)):
            if not mask(Compare(name, "==", text), table).any():
                yield _suggestion(name, text, table[name], displays.get(name) or Display())
        case Among(name, values):
            passing = table[name][mask(term, table)]
            passing = passing.astype("str") if holds_lists(passing) else passing
            held = set(passing.drop_duplicates().tolist())
            for value in values:
                if isinstance(value, str) and value not in held:
                    yield _suggestion(name, value, table[name], displays.get(name) or Display())


def _suggestion(name: str, text: str, column: pd.Series, display: Display) -> str:
    texts = display.texts(column)
    wanted = text.lower()
    by_spelling = {str(spelt).lower(): shown for value, shown in texts.items() for spelt in (value, shown)}
    # Comparing closely is slow, so in a long list only the names that start or end alike are tried.
    is_short = len(by_spelling) <= _MOST_COMPARED
    alike = [key for key in by_spelling if is_short or key[:3] == wanted[:3] or key[-3:] == wanted[-3:]]
    nearest = difflib.get_close_matches(wanted[:200], alike[:_MOST_COMPARED], n=1)
    nearest = nearest or sorted((key for key in by_spelling if wanted and wanted in key), key=len)[:1]
    absent = f'No row\'s {name} is "{text}"'
    if nearest:
        return f'{absent}; did you mean "{by_spelling[nearest[0]]}"?'
    examples = ", ".join(f'"{shown}"' for shown in list(texts.values())[:6])
    return f"{absent}; it holds {examples}{' and more' * (len(texts) > 6)}." if texts else f"{absent}."
