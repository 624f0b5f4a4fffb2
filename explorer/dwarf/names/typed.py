"""Takes apart a name as a user, a debugger or a demangler writes it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.core import limits

# An operator's symbol is no bracket, and the type of a conversion is no scope.
_OPERATOR = r"\boperator\b\s*(?:\(\)|\[\]|->\*?|<=>|<<=?|>>=?|[<>]=?|,)?"
_TOKENS = re.compile(rf"{_OPERATOR}|'\\?.'|->|::|[<>()\[\]{{}} .,]")
_OPENING, _CLOSING = frozenset("<([{"), frozenset(">)]}")
# From what demanglers write to what DWARF has.
_DEMANGLERS_WORDS = (
    (re.compile(r"\[abi:\w+\]"), ""),
    (re.compile(r"\b_GLOBAL__N_1\b"), "(anonymous namespace)"),
    (re.compile(r"(?<=\w)::<(?!impl )"), "<"),
    (re.compile(r"\bstd::(string|i?o?stream)::(~?)\1\b"), r"std::\1::\2basic_\1"),
)
# What compilers and linkers add to the symbol of a copy, a part, a version or a static local.
_SYMBOL_SUFFIX = re.compile(
    r"(?: ?\[clone [.\w]+\]|@@?[\w.]+|::h[0-9a-f]{16}"
    r"|\.(?:cold|part|isra|constprop|lto_priv|localalias|llvm|__uniq|abi0)(?:\.\d+)?)$"
)
_AFTER_PARAMETERS = re.compile(r"(?: ?(?:const|volatile|&&?|noexcept))*")
_MADE_FOR = re.compile(r"(?:[\w-]+ ){1,4}(?:for|to) ")
_SPACE_IN_OPERATOR = re.compile(r"^operator\s+(?=[^\w\s:])")
_LEADING_QUALIFIERS = re.compile(r"^(?:(?:const|volatile|restrict|_Atomic) )+")
_RUST_ARRAY = re.compile(r"\[+(.+?)(?:; \d+\])+")
_DECLARATOR = re.compile(r"\[| [*&]| \((?!anonymous)| const\b")
# Keywords, the classes that mangling abbreviates, and the words that demanglers add.
_VARYING = re.compile(
    r"void|bool|w?char\w*|short|int|long|(?:un)?signed|float|double|const|volatile|struct|class|true|false"
    r"|std|__cxx11|basic_\w+|allocator|i?o?stream|string|operator|anonymous|namespace|lambda|abi"
    r"|closure|shim|impl|as|for|dyn|mut|[iuf]\d+|[iu]size|str|vtable|typeinfo|virtual|override|thunk|offset"
)
_MOST_SUFFIXES = 8


class TypedName(NamedTuple):
    """For `int ns::Box<int>::get(char) const`, the parts are `ns`, `Box<int>` and `get`."""

    parts: tuple[str, ...]
    parameters: str | None
    """Such as `(char) const`."""
    is_rooted: bool
    """Whether it began with `::`, so that no scope is left out before it."""

    @property
    def qualified(self) -> str:
        return "::".join(self.parts)


def as_shown(typed: str) -> str:
    """Return a name without the space around it, and with escapes for what is not Unicode."""
    limits.NAME.check(len(typed))
    return typed.strip().encode(errors="backslashreplace").decode()


def outside_brackets(text: str) -> Iterator[re.Match[str]]:
    """Yield the separators, operators and outermost brackets of a name, skipping what brackets hold."""
    depth = 0
    for token in _TOKENS.finditer(text):
        depth -= token[0] in _CLOSING
        if depth <= 0:
            yield token
        depth = max(depth, 0) + (token[0] in _OPENING)


def split_scopes(name: str) -> tuple[str, ...]:
    """Return the parts of a qualified name."""
    parts, start, is_conversion = [], 0, False
    for token in outside_brackets(name):
        if token[0] == "::" and not is_conversion:
            parts.append(name[start : token.start()])
            start = token.end()
        elif token[0] == "(" or token[0].startswith("operator"):
            is_conversion = token[0] == "operator " and name[token.end() :][:1].isidentifier()
    return (*parts, name[start:])


def without_suffixes(symbol: str) -> str:
    """Return the name of what a symbol such as `f.isra.0` or `f@@GLIBC_2.2.5` was made from."""
    for _ in range(_MOST_SUFFIXES):
        symbol = _SYMBOL_SUFFIX.sub("", symbol)
    return symbol


def read_typed(text: str) -> TypedName:
    """Read a name, leaving out any return type, ABI tags, quotes, and words such as `vtable for`."""
    text = without_suffixes(text)
    for pattern, replacement in _DEMANGLERS_WORDS:
        text = pattern.sub(replacement, text)
    if quoted := re.fullmatch(r"['`\"]([^'\"]+)['`\"](::.+)?", text):
        text = quoted[1] + (quoted[2] or "")
    if made_for := _MADE_FOR.match(text):
        text = text[made_for.end() :]
    tokens, parameters = list(outside_brackets(text)), None
    opened = [token.start() for token in tokens if token[0] == "("]
    closed = [token.end() for token in tokens if token[0] == ")"]
    if opened and closed and opened[-1] and _AFTER_PARAMETERS.fullmatch(text, closed[-1]):
        text, parameters = text[: opened[-1]].rstrip(), text[opened[-1] :]
        text = text[_after_return_type(text) :].lstrip("*&")
    parts = split_scopes(text.removeprefix("::"))
    parts = tuple(_SPACE_IN_OPERATOR.sub("operator", part.strip()) for part in parts)
    return TypedName(parts, parameters, text.startswith("::"))


def stem(part: str) -> str:
    """Return one part of a name without its template arguments or parameters."""
    starts = (token.start() for token in outside_brackets(part) if token[0] in "<(" and token.start())
    return part[: next(starts, None)].rstrip()


def base_type(spelled: str) -> str:
    """Return the named type that a spelling such as `const struct item *[4]` is built on."""
    if in_rust := _RUST_ARRAY.fullmatch(spelled):
        return in_rust[1]
    spelled = _LEADING_QUALIFIERS.sub("", spelled)
    ends = (token.start() for token in outside_brackets(spelled) if _DECLARATOR.match(spelled, token.start()))
    return spelled[: next(ends, None)].rstrip("*& ")


def telling_words(name: str) -> list[str]:
    """Return the words that every spelling of a name holds, even a mangled one."""
    return [
        word for word in dict.fromkeys(re.findall(r"\b[A-Za-z_]\w*", name)) if not _VARYING.fullmatch(word)
    ]


def _after_return_type(name: str) -> int:
    start = 0
    for token in outside_brackets(name):
        if token[0].startswith("operator"):
            break
        if token[0] == " " and not name.startswith(("const::", "<"), token.end()):
            start = token.end()
    return start
