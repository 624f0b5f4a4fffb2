"""Compares the names of functions, which every tool and compiler spells in its own way."""

import re
from functools import lru_cache

from explorer.binary.demangling import demangle

Parts = tuple[str, ...]

_NAMELESS = re.compile(
    r"\?+|n/a|<(?:unknown|unnamed|null|redacted)>|\(below main\)|UnknownInlinedFun|_+lldb_unnamed_symbol.*"
)
# Rust's hashes and shims, symbol versions, and the suffixes that compilers give to a function's clones.
_DECORATION = re.compile(
    r"::h[0-9a-f]{16}\b|::\{shim:[^}]*\}|::(?=<(?!impl |lambda))|@[\w@.]+$|->"
    r"|\.(?:isra|constprop|part|cold|lto_priv|llvm|localalias|__uniq|abi0|\d+)\b"
)
_OPERATOR = re.compile(
    r"\boperator\b ?(\(\)|\[\]|<=>|->\*?|<<=?|>>=?|[-+*/%^&|~!=<>,]=?[-+&|]?(?<![<>=][-+&|]))?"
)
_BRACKET = re.compile(r"([<>()\[\]{}])")
_QUALIFIER = re.compile(r" (?:const|volatile|noexcept)\b|[&*]")
_NAMED_OPERATOR = re.compile(r"\boperator .*")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


@lru_cache(maxsize=1 << 14)
def name_parts(name: str | None) -> Parts:
    """Return a function's scopes and its own name, without return type, template arguments or parameters.

    A scope or closure that has no name is an empty part. There are no parts if the text names nothing.
    """
    if not name or _NAMELESS.fullmatch(name):
        return ()
    if name.startswith(("-[", "+[")):
        return (name,)
    # An operator's sign is written in hex, so that it is not taken for a bracket.
    text = _OPERATOR.sub(
        lambda found: f"operator{found[1].encode().hex()}" if found[1] else found[0],
        demangle(name, signature=False),
    )
    depth, kept = 0, []
    for piece in _BRACKET.split(_DECORATION.sub("", text)):
        if piece and piece in "<([{>)]}":
            depth += 1 if piece in "<([{" else -1
        elif depth == 0:
            kept.append(piece)
    words = _NAMED_OPERATOR.sub("operator", _QUALIFIER.sub("", "".join(kept))).split()
    return tuple(words[-1].split("::")) if words and depth == 0 else ()


def names_agree(printed: Parts, own: Parts) -> bool:
    """Tell whether two names can be those of one function. Either may lack its scopes."""
    if not printed or not own or not _leaves_agree(printed[-1], own[-1]):
        return False
    scopes = printed[-2:-1] + own[-2:-1]
    # Demanglers shorten some of the standard library's classes, as in std::string.
    if len(scopes) < 2 or printed[0] == "std" or not all(map(_IDENTIFIER.fullmatch, scopes)):
        return True
    return scopes[0] == scopes[1]


def _leaves_agree(printed: str, own: str) -> bool:
    if "operator" in (printed, own):
        return printed.startswith("operator") and own.startswith("operator")
    # Mach-O puts an underscore before a symbol. Ada, Swift and Zig write their scopes with dots.
    return printed.lstrip("_").replace(".", "__") == own.lstrip("_").replace(".", "__") or printed.endswith(
        f".{own}"
    )


def spelled_alike(first: str, second: str) -> bool:
    """Tell whether two names are the same, template arguments and parameters included, apart from spaces."""
    return first.replace(" ", "") == second.replace(" ", "")
