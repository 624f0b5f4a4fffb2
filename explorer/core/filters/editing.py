"""Writes what a user clicked into the filter's text, so that the box always tells the whole filter."""

import re

from explorer.core.filters.columns import Displays, Filterable
from explorer.core.filters.parser import is_code_name, parse
from explorer.core.filters.syntax import AllOf, AnyOf, Column, Compare, Not, Term
from explorer.core.filters.tokens import tokenize


def equals_clause(column: str, value: object, *, hexadecimal: bool = False) -> str:
    if value is None:
        return f"{column}.isna()"
    if isinstance(value, int | float):
        literal = hex(value) if hexadecimal and isinstance(value, int) else repr(value)
    else:
        literal = _quoted(str(value))
    return f"{column if column.isidentifier() else f'`{column}`'} == {literal}"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'([\\"])', r"\\\1", text) + '"'


def with_clause(
    text: str, frame: Filterable, column: str, clause: str, displays: Displays | None = None
) -> str:
    """`text` with `clause`, which may be empty, in place of the conditions that are about `column` alone."""
    # Alone, a name such as Vec<u8> is a search; joined to more it would read as comparisons.
    parts = [_quoted(text.strip())] if is_code_name(text, frame) else _conditions(text)
    kept = [part for part in parts if not _is_about(part, column, frame, displays)]
    return " and ".join(filter(None, [*kept, clause]))


def _is_about(text: str, column: str, frame: Filterable, displays: Displays | None) -> bool:
    # A bare word may happen to be found in one column alone.
    return column in text and _columns(parse(text, frame, displays)) == {column}


def _conditions(text: str) -> list[str]:
    """The parts of `text` that its outermost "and"s join."""
    parts, start, depth = [], 0, 0
    for token in tokenize(text):
        depth += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
        if depth == 0 and token.kind == "or":
            return [f"({text.strip()})"]
        if token.kind == "end" or (depth == 0 and token.kind == "and"):
            parts.append(text[start : token.position].strip())
            start = token.position + len(token.text)
    return parts


def _columns(term: Term) -> set[str]:
    match term:
        case AllOf(terms) | AnyOf(terms):
            return set().union(*map(_columns, terms))
        case Not(inner):
            return _columns(inner)
        case Compare(name, _, Column(other)):
            return {name, other}
    return {term.column}
