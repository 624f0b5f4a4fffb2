"""The items of a table's menus: a column's values to filter by, and the ways to export."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from explorer.core import export, filters
from explorer.core.files import unused_path
from explorer.widgets.parts.answer import Answer, Arrangement
from explorer.widgets.parts.column import Column
from explorer.widgets.parts.content import Content, Piece, plural

_MOST_CHOICES = 200
_LONGEST_ECHO = 600


def clause_for(column: Column, value: Any, answer: Answer) -> str:
    """Return the filter for one value, spelt as on screen unless another value reads the same there."""
    if isinstance(value, str) and column.format:
        text = column.text(value)
        texts = answer.displays[column.name].texts(answer[column.name])
        is_unique = list(texts.values()).count(text) == 1 and (text == value or text not in texts)
        value = text if is_unique and text and "…" not in text else value
    spelt_in_hex = column.hexadecimal or bool(
        type(value) is int and column.format and column.text(value).lstrip("0") == f"{value:x}" and value > 9
    )
    return filters.equals_clause(column.name, value, hexadecimal=spelt_in_hex)


def choices(arranged: Arrangement, name: str, narrow: Callable[[str, str], object]) -> Iterator[Content]:
    """Yield the column's values, commonest first, among the rows that pass the rest of the filter."""
    answer = arranged.answer
    rest = filters.with_clause(arranged.filter_text, answer, name, "", answer.displays)
    passing = Arrangement(answer, rest).passing
    counts = (answer[name] if passing is None else answer[name].take(passing)).value_counts()
    counts = counts[counts > 0]
    column = next((column for column in answer.shown if column.name == name), Column(name))

    def choose(value: Any) -> None:
        narrow(name, clause_for(column, value, answer))

    yield Piece(f"Any {name}", action=partial(narrow, name, ""))
    for value, count in zip(counts.index[:_MOST_CHOICES].tolist(), counts.tolist(), strict=False):
        yield [Piece(column.text(value), "code", partial(choose, value)), Piece(f"{count:,}", "muted")]
    if len(counts) > _MOST_CHOICES:
        yield Piece(f"{len(counts) - _MOST_CHOICES:,} rarer values: type one in the filter", "muted")


def exports(arranged: Arrangement, label: str, tell: Callable[[Content], object]) -> list[Content]:
    def save(suffix: str) -> None:
        path = unused_path(Path.cwd() / (label.lower().replace(" ", "-") + suffix))
        export.save(arranged.frame(), path)
        tell([f"Saved {plural(len(arranged), 'row')} to ", Piece(str(path), "code")])

    code = arranged.code()
    echo = Piece(code.rpartition("\n")[2][:_LONGEST_ECHO], "code")
    return [
        Piece("Save as CSV", action=partial(save, ".csv")),
        Piece("Save as Parquet", action=partial(save, ".parquet")),
        Piece("Copy as code", action=partial(tell, ["Copied code that ends in ", echo]), copies=code),
    ]
