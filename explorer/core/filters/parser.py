"""Turns filter text into terms, checked against the columns of a table."""

import difflib
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core import limits
from explorer.core.filters import shown
from explorer.core.filters.columns import Display, Displays, Filterable
from explorer.core.filters.syntax import (
    AllOf,
    Among,
    AnyOf,
    Column,
    Compare,
    FilterError,
    Literal,
    Matches,
    Missing,
    Not,
    Term,
    holds_numbers,
)
from explorer.core.filters.tokens import Token, number, tokenize

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_METHOD = re.compile(r"(.*?)\.(?:str\.)?(\w+)")
_METHODS = "str.contains, str.startswith, str.endswith, str.match, str.fullmatch, isin, between, isna, notna"
_ANCHORS = {
    "contains": "{}",
    "match": "^(?:{})",
    "fullmatch": "^(?:{})$",
    "startswith": "^{}",
    "endswith": "{}$",
}
# Names that hold signs, in shapes that no comparison has.
_CODE_NAME = re.compile(
    r"""(?P<template>[A-Za-z_][\w:]*)<[^="']*>(?:::[^"']*)?"""  # Vec<u8>, std::vector<int>::at(long)
    r"""|\w+::[^\s("']*(?:\([^"']*\)(?: const)?)?"""  # Till::~Till(), Till::operator==
)
_ARITHMETIC = tuple("+-*/%^&|")
_DEEPEST = 100
_LONGEST_NUMBER = 100


def parse(text: str, frame: Filterable, displays: Displays | None = None) -> Term:
    """Return the terms of `text`; blank text passes every row. By default every column is on screen."""
    displays = {name: Display() for name in frame.columns} if displays is None else displays
    limits.FILTER.check(len(text))
    if half := re.search("[\ud800-\udfff]", text):
        raise FilterError("this is half of a character", text.encode(errors="replace").decode(), half.start())
    if not text.strip():
        return AllOf(())
    if is_code_name(text, frame):
        return shown.search(text.strip(), frame, displays)
    return _Parser(text, frame, displays).whole()


def is_code_name(text: str, frame: Filterable) -> bool:
    """Whether the whole text is a C++ or Rust name, which is searched for, signs and all."""
    name = _CODE_NAME.fullmatch(text.strip())
    return name is not None and name["template"] not in frame.columns


class _Parser:
    def __init__(self, text: str, frame: Filterable, displays: Displays) -> None:
        self.text = text
        self.frame = frame
        self.displays = displays
        self.tokens = list(tokenize(text))[::-1]
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[-1]

    def error(self, cause: str, token: Token) -> FilterError:
        return FilterError(cause, self.text, token.position)

    def missing_value_error(self, name: str, token: Token) -> FilterError:
        return self.error(f"write {name}.isna() or {name}.notna() to test for missing values", token)

    def accept(self, *kinds: str) -> Token | None:
        return self.tokens.pop() if self.next.kind in kinds else None

    def expect(self, wanted: str, *kinds: str) -> Token:
        if self.next.kind == "=" and "=" not in kinds:
            raise self.error("write == to compare", self.next)
        if token := self.accept(*kinds):
            return token
        names_a_column = not set(re.findall(r"\w+", self.text)).isdisjoint(self.frame.columns)
        hint = "" if names_a_column else "; to search for the text as it is, put it in quotes"
        raise self.error(f"expected {wanted}{hint}", self.next)

    def operand(self) -> Token:
        return self.expect("a column, a number or quoted text", "word", "string", "column")

    def whole(self) -> Term:
        term = self.any_of()
        self.expect('a comparison, "and" or "or"', "end")
        return term

    def joined(self, keyword: str, part: Callable[[], Term], join: type[AllOf | AnyOf]) -> Term:
        terms = [part()]
        while self.accept(keyword):
            terms.append(part())
        return terms[0] if len(terms) == 1 else join(tuple(terms))

    def any_of(self) -> Term:
        return self.joined("or", lambda: self.joined("and", self.nested, AllOf), AnyOf)

    def nested(self) -> Term:
        opening = self.accept("not", "(")
        if opening is None:
            return self.test()
        self.depth += 1
        if self.depth > _DEEPEST:
            raise self.error(f"a filter nests at most {_DEEPEST} deep", opening)
        if opening.kind == "not":
            term: Term = Not(self.nested())
        else:
            term = self.any_of()
            self.expect("a closing bracket", ")")
        self.depth -= 1
        return term

    def test(self) -> Term:
        first = self.operand()
        if self.next.kind in _MIRRORED:
            return self.comparisons(first)
        if negated := self.accept("not", "in"):
            if negated.kind == "not":
                self.expect('"in"', "in")
            among = self.among(self.column(first))
            return Not(among) if negated.kind == "not" else among
        if first.kind == "word" and (method := _METHOD.fullmatch(first.text)) and self.accept("("):
            term = self.method(self.column(Token("word", method[1], first.position)), method[2], first)
            self.expect("a closing bracket", ")")
            return term
        return self.bare(first)

    def bare(self, first: Token) -> Term:
        if self.is_column(first):
            if pd.api.types.is_bool_dtype(self.frame[first.text].dtype):
                return Compare(first.text, "==", True)
            if self.next.text.lower() == "is":
                raise self.missing_value_error(first.text, self.next)
            if holds_numbers(self.frame[first.text]) and self.next.text.startswith(_ARITHMETIC):
                raise self.error("a filter has no arithmetic; use pandas on .frame for that", self.next)
            return shown.search(first.text, self.frame, self.displays)
        words = [first]
        while word := self.accept("word"):
            words.append(word)
        return AllOf(tuple(shown.search(word.text, self.frame, self.displays) for word in words))

    def comparisons(self, left: Token) -> Term:
        terms = []
        while sign := self.accept(*_MIRRORED):
            right = self.operand()
            if left.kind == "string" or (left.kind == "word" and number(left.text) is not None):
                terms.append(self.compare(self.column(right), _MIRRORED[sign.kind], left))
            else:
                terms.append(self.compare(self.column(left), sign.kind, right))
            left = right
        return terms[0] if len(terms) == 1 else AllOf(tuple(terms))

    def compare(self, name: str, operator: str, other: Token) -> Term:
        if not self.is_column(other):
            values = self.literals(name, other)
            if operator in ("==", "!=") and (len(values) > 1 or isinstance(values[0], tuple)):
                among = Among(name, tuple(values))
                return among if operator == "==" else AllOf((Not(among), Not(Missing(name))))
            if isinstance(values[0], tuple):
                raise self.error(f"{name} holds lists, which can be compared only with == and !=", other)
            return Compare(name, operator, values[0])
        if holds_numbers(self.frame[name]) != holds_numbers(self.frame[other.text]):
            raise self.error(f"of {name} and {other.text}, one holds numbers and the other text", other)
        return Compare(name, operator, Column(other.text))

    def among(self, name: str) -> Term:
        closing = "]" if self.expect("a list, such as [1, 2]", "[", "(").kind == "[" else ")"
        values: list[Any] = []
        while not self.accept(closing):
            values += self.literals(name, self.operand())
            if self.next.kind != closing:
                self.expect(f"a comma or {closing}", ",")
        return Among(name, tuple(values))

    def method(self, name: str, method: str, token: Token) -> Term:
        if method in ("isna", "isnull"):
            return Missing(name)
        if method in ("notna", "notnull"):
            return Not(Missing(name))
        if method == "isin":
            return self.among(name)
        if method == "between":
            lowest = self.compare(name, ">=", self.operand())
            self.expect("a comma and the upper end", ",")
            return AllOf((lowest, self.compare(name, "<=", self.operand())))
        if method not in _ANCHORS:
            raise self.error(f"{method} is not a filter method; these are: {_METHODS}", token)
        if holds_numbers(self.frame[name]) and not self.displays.get(name, Display()).format:
            raise self.error(f"{name} holds numbers, and {method} needs text", token)
        return self.matches(name, method)

    def matches(self, name: str, method: str) -> Term:
        argument = self.expect("quoted text", "string")
        options = {"case": True, "regex": not method.endswith("with"), "na": False}
        while self.accept(","):
            option = self.operand()
            self.expect("=", "=")
            value = number(self.operand().text)
            if option.text not in options or not isinstance(value, bool) or (option.text == "na" and value):
                raise self.error("the options are case=, regex= (True or False) and na=False", option)
            options[option.text] = value
        pattern = _ANCHORS[method].format(argument.text if options["regex"] else re.escape(argument.text))
        try:
            pc.match_substring_regex(pa.array([""]), pattern)
        except pa.ArrowInvalid as error:
            raise self.error(f"{error}; add regex=False to look for plain text", argument) from None
        return shown.matching(
            Matches(name, pattern, options["case"]), self.frame[name], self.displays.get(name)
        )

    def holds_numbers(self, name: str) -> bool:
        return self.displays.get(name, Display()).is_number or holds_numbers(self.frame[name])

    def is_column(self, token: Token) -> bool:
        return token.kind != "string" and token.text in self.frame.columns

    def column(self, token: Token) -> str:
        if self.is_column(token):
            return token.text
        names = list(map(str, self.frame.columns))
        nearest = difflib.get_close_matches(token.text.lower(), names, n=1, cutoff=0.5)
        hint = f"did you mean {nearest[0]}?" if nearest else f"the columns are {', '.join(names)}"
        raise self.error(f"there is no column {token.text}; {hint}", token)

    def literals(self, name: str, token: Token) -> list[Any]:
        """The values that read like `token` on screen; if none does, the value that it spells."""
        column = self.frame[name]
        values = shown.values_shown_as(token.text, column, self.displays.get(name))
        if values and token.kind == "string" and not holds_numbers(column):
            is_held = token.text in self.displays[name].texts(column)
            return list(dict.fromkeys(values + [token.text] * is_held))
        return values or [self.literal(name, token)]

    def literal(self, name: str, token: Token) -> Literal:
        column = self.frame[name]
        is_spelt = token.kind == "word" or self.holds_numbers(name)
        value = number(token.text) if is_spelt and len(token.text) < _LONGEST_NUMBER else None
        if token.kind == "word" and token.text.lower() in ("none", "nan", "null"):
            raise self.missing_value_error(name, token)
        if self.holds_numbers(name):
            if value is None:
                raise self.error(f"{name} holds numbers; write one such as 16 or 0x10", token)
            return (
                int(value)
                if isinstance(value, float) and value.is_integer() and abs(value) < 2**64
                else value
            )
        if token.kind == "string":
            return token.text
        # An object column may hold numbers that are too wide for any other.
        if value is not None and column.dtype == object:
            return value
        if value is not None and name in self.displays and (column == token.text).any():
            return token.text
        raise self.error(f'{name} holds text; put the value in quotes: "{token.text}"', token)
