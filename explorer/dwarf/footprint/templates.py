"""The name that all instances of a template or generic function share."""

import re

from explorer.binary import demangle

_TOKEN = re.compile(
    r"\boperator ?(?:<=>|<<=|<<(?![\w:])|<=|<|>>=?|>=?|->\*?|\(\)|\[\]|[-+*/%^&|~!=,]+) ?|->|[<>]"
)
_GO_ARGUMENTS = re.compile(r"\[go\.shape\..*\]")
# Rust's `<T as Trait>::f` and `m::<impl T>::f`, and gcc's `<lambda()>`, are scopes and not arguments.
_SCOPE = re.compile(r"(?<![\w\]])(?<!::)<|<(?:impl |lambda\b|unnamed\b)")
_RUST_HASH = re.compile(r"(17|::)h[0-9a-f]{16}E?$")
_PARAMETERS = re.compile(r"(?<!operator)(?<=[^\s:])\((?!anonymous ).*")
_RETURN_TYPE = re.compile(r"^(?!<)(?:(?!operator|\(anonymous | for ).)* ")


def template_name(symbol: str) -> str | None:
    """Return the template that a symbol is an instance of, such as `std::vector<>::push_back`, or None."""
    plain = demangle(symbol, signature=False)
    shared = _without_arguments(plain)
    # Rust's instances may differ in no more than a hash, which is not part of the name.
    if _RUST_HASH.search(symbol):
        return _RUST_HASH.sub("", shared)
    if plain == symbol and "<>" in shared:
        # A Wasm module holds names that are demangled already.
        shared = _RETURN_TYPE.sub("", _PARAMETERS.sub("", shared))
        return shared if "<>" in shared else None
    return None if shared == plain else shared


def _without_arguments(name: str) -> str:
    """Empty each list of template arguments in a name."""
    kept, start, depth, operator_end = [], 0, 0, -1
    for token in _TOKEN.finditer(name):
        if token[0] == "<" and (
            depth or token.start() == operator_end or not _SCOPE.match(name, token.start())
        ):
            if not depth:
                kept.append(name[start : token.end()])
            depth += 1
        elif token[0] == ">" and depth:
            depth, start = depth - 1, token.start()
        elif token[0].startswith("operator"):
            operator_end = token.end()
    return name if depth else _GO_ARGUMENTS.sub("[]", "".join(kept) + name[start:])
