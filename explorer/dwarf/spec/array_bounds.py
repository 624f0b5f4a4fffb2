"""How the bounds of an array's dimension give its length (DWARF 5, section 5.13)."""

from explorer.dwarf.spec import forms

OPEN, NOT_CONSTANT = -2, -1
_COUNTING_FROM_ONE = tuple(
    f"DW_LANG_{name}" for name in ("Fortran", "Ada", "Cobol", "Pascal", "Modula", "PLI", "Julia")
)

# The kind of an attribute, as in `forms`, and its value.
Bound = tuple[int, int]


def first_index(language: str) -> int:
    """Return the index at which a language's arrays start, unless they state a lower bound."""
    return int(language.startswith(_COUNTING_FROM_ONE))


def dimension_length(count: Bound, lower: Bound, upper: Bound, first: int, address_size: int) -> int:
    """Return a dimension's length, or `OPEN` for one like `char rest[]`, or `NOT_CONSTANT`.

    `first` is the language's first index. The walk over shapes compiles this function as it stands.
    """
    if forms.CONSTANT <= count[0] <= forms.SIGNED:
        # LLVM's metadata gives an open dimension the count -1.
        return count[1] if count[1] >= 0 else OPEN
    if upper[0] == forms.ABSENT:
        return OPEN if count[0] == forms.ABSENT else NOT_CONSTANT
    if lower[0] != forms.ABSENT:
        if not forms.CONSTANT <= lower[0] <= forms.SIGNED:
            return NOT_CONSTANT
        first = lower[1]
    if not forms.CONSTANT <= upper[0] <= forms.SIGNED:
        return NOT_CONSTANT
    # An empty array's bound of -1 is stored without a sign, as wide as an address.
    if address_size < 8 and upper[1] == (1 << 8 * address_size) - 1:
        return 0
    return max(upper[1] - first + 1, 0)
