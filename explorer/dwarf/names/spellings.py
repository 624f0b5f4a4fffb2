"""A type's name as source code has it, matched against the longer one that a compiler writes."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Strings: TypeAlias = pd.api.extensions.ExtensionArray

# From gcc's spellings and C's to clang's and C++'s, and then without spaces.
_NEUTRAL = (
    (r"\b(long long|long|short|__int128) unsigned\b", r"unsigned \1"),
    (r"\b(long|short) int\b", r"\1"),
    (r"\b_Bool\b", "bool"),
    (r"\(void\)", "()"),
    (r"\b(\d+)[UL]+\b", r"\1"),
    (r"\((?:unsigned )?(?:short|int|long|long long)\)(-?\d)", r"\1"),
    (r"\b(?:struct|class|union|enum) ", ""),
    (r"([<,] ?)([\w: ]+) const\b", r"\1const \2"),
    (r"\b(?:__complex__|_Complex|complex) (?:float|double|long double)\b", "complex"),
)
# Source leaves out the libraries' default arguments. No others may be left out: tuple<int> is no
# shorthand for tuple<int, char>.
_HAS_DEFAULTS = re.compile(
    r"std::(?:__\w+::)?(?:vector|deque|unique_ptr|basic_\w+"
    r"|(?:forward_)?list|(?:unordered_)?(?:multi)?(?:map|set))$"
    r"|(?:alloc|std::collections|hashbrown)::[\w:]+$"
)
_DEFAULT = re.compile(
    r"std::(?:allocator|char_traits|default_delete|equal_to|hash|less)<(?!void>)"
    r"|alloc::alloc::Global|std::[\w:]+::RandomState"
)
_EAST_CONST = re.compile(r"[<(,] ?|[>)]|(?<=[\w>]) const\b")
_LONGEST_TEMPLATE = 100
_LONGEST_TYPED = 2000
_INLINE_IN_ARGUMENT = r"([<,(](?:const)?std::)(?:__cxx11|__1|__2|__ndk1)::"
_ARGUMENT_START = re.compile(r"(?<=[<,(\[&])(?=[A-Za-z_])")
_ANY_SCOPES = r"(?:\w+::|\(anonymousnamespace\)::)*"
_STRINGS = r"basic_(string(?:_view)?)<char(?:,std::char_traits<char>(?:,std::allocator<char>)?)?>"


def neutral(names: Strings) -> Strings:
    """Return type names without what differs between C and C++, or between gcc and clang."""
    codes, distinct = pd.factorize(names)
    texts = pa.array(distinct, pa.large_string())
    for pattern, replacement in _NEUTRAL:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return pd.array(pc.replace_substring(texts, " ", ""), "str").take(codes, allow_fill=True)


def is_shorthand(typed: str, names: Strings) -> np.ndarray:
    """Tell for which qualified names `typed` stands, as `std::vector<int>` or `Option<Box<str>>` do."""
    if len(typed) > _LONGEST_TYPED:
        return np.zeros(len(names), bool)
    codes, distinct = pd.factorize(names)
    wanted = _plain(pd.array([const_first(typed)], "str"))[0]
    pattern = _ANY_SCOPES.join(map(re.escape, _ARGUMENT_START.split(wanted)))
    pattern = f"^{pattern}$" if wanted.startswith("::") else f"::{pattern}$"
    whole = ("::" + _plain(distinct)).tolist()
    spellings = pd.Series(whole + [_without_defaults(name) for name in whole], dtype="str")
    fits = spellings.str.contains(pattern).to_numpy().reshape(2, -1).any(axis=0)
    return np.append(fits, False)[codes]


def const_first(name: str) -> str:
    """Rewrite each argument such as `Box<int> const` as `const Box<int>`, which compilers prefer."""
    pieces, starts, done = [""], [0], 0
    for mark in _EAST_CONST.finditer(name):
        pieces.append(name[done : mark.start()])
        done = mark.end()
        if mark[0] == " const":
            pieces[starts[-1]] += "const "
            continue
        if mark[0][0] in ">)," and len(starts) > 1:
            starts.pop()
        if mark[0][0] in "<(,":
            starts.append(len(pieces))
        pieces.append(mark[0])
    return "".join(pieces) + name[done:]


def _plain(names: Strings) -> pd.Series:
    packed = pd.Series(neutral(names)).str.replace(_INLINE_IN_ARGUMENT, r"\1", regex=True)
    return packed.str.replace(_STRINGS, r"\1", regex=True)


def _without_defaults(name: str) -> str:
    opened: list[list[str]] = [[""]]  # the arguments so far of each template that is not yet closed
    for token in re.split(r"(->|[<>,])", name):
        arguments = opened[-1]
        if token == "<":
            opened.append([""])
        elif token == ",":
            arguments.append("")
        elif token == ">" and len(opened) > 1:
            opened.pop()
            has_defaults = _HAS_DEFAULTS.search(opened[-1][-1][-_LONGEST_TEMPLATE:])
            while has_defaults and len(arguments) > 1 and _DEFAULT.match(arguments[-1]):
                arguments.pop()
            opened[-1][-1] += f"<{','.join(arguments)}>"
        else:
            arguments[-1] += token
    return "<".join(map(",".join, opened))
