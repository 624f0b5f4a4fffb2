"""Splits a filter into words, strings and signs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.core.filters.syntax import FilterError

_TOKEN = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<string>r?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”))
    | (?P<column>`[^`]*`)
    | (?P<sign>==|!=|<=|>=|&&|\|\||[<>=()\[\],&|~!])
    | (?P<word>[^\s<>=()\[\],&|~!"'`]+)
    """,
    re.VERBOSE,
)
_KEYWORDS = {"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not"}
_KEYWORDS |= {word: word for word in ("and", "or", "not", "in")}


@dataclass(frozen=True)
class Token:
    kind: str
    """`word`, `string`, `column`, `end`, or the sign or keyword itself."""
    text: str
    position: int


def tokenize(text: str) -> Iterator[Token]:
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            raise FilterError("this quote is never closed", text, position)
        kind, found = match.lastgroup, match[0]
        if kind == "string":
            # Other escapes stay as typed, so that "\d" reaches a regular expression.
            body = found[2:-1] if found[0] == "r" else re.sub(r"""\\([\\"'])""", r"\1", found[1:-1])
            yield Token("string", body, position)
        elif kind == "column":
            yield Token("column", found[1:-1], position)
        elif kind != "space":
            yield Token(_KEYWORDS.get(found.lower(), found if kind == "sign" else "word"), found, position)
        position = match.end()
    yield Token("end", "", position)


def number(word: str) -> int | float | None:
    """The value of a word that spells a number or a truth value."""
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    if not re.match(r"[-+]?(\.?\d|inf$)", word):
        return None
    for read in (lambda: int(word, 0), lambda: int(word), lambda: float(word)):
        try:
            return read()
        except ValueError:
            continue
    return None
