"""The compiled loops over the rows of location lists."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, widen
from explorer.dwarf.index.form_reader import read_fixed, width_in
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.operations import OPERANDS, OPERATION_NAMES, WASM_FIXED_GLOBAL

# What is found in an expression, as bits.
ENTRY_VALUE, CUT_SHORT, UNDEFINED_OPERATION = 1, 2, 4

_FIRST_OF_VENDORS = 0xE0
_WASM_INDEX = forms.UNDEFINED - 1
_STORAGE = {
    **dict.fromkeys(("uleb", "sleb", "register", "index", "type"), forms.ULEB),
    **dict.fromkeys(("block", "expression"), forms.COUNTED_ULEB),
    "short_block": forms.COUNTED_1,
    "address": forms.ADDRESS_SIZED,
    "global": forms.REFERENCE_SIZED,
    "wasm_index": _WASM_INDEX,
}


def _storages(code: int) -> list[int]:
    if code not in OPERATION_NAMES:
        return [forms.UNDEFINED, 0]
    kinds = OPERANDS.get(OPERATION_NAMES[code], ())
    return [*(_STORAGE.get(kind) or int(kind[-1]) for kind in kinds), 0, 0][:2]


_OPERAND_STORAGE = np.array([_storages(code) for code in range(256)])
_IS_ENTRY_VALUE = np.array([OPERATION_NAMES.get(code, "").endswith("entry_value") for code in range(256)])


@compiled(helper=True)
def _survey(data: np.ndarray, unit: Any, position: int, end: int) -> int:
    found = 0
    while position < end:
        code = widen(data[position])
        position += 1
        if _OPERAND_STORAGE[code, 0] == forms.UNDEFINED:
            # A vendor's operation is no fault, but the length of its operands is not known.
            return found if code >= _FIRST_OF_VENDORS else found | UNDEFINED_OPERATION
        found |= ENTRY_VALUE if _IS_ENTRY_VALUE[code] else 0
        number = 0
        for side in range(2):
            storage = width_in(unit, _OPERAND_STORAGE[code, side])
            if storage == _WASM_INDEX:
                storage = 4 if number == WASM_FIXED_GLOBAL else forms.ULEB
            if storage >= 0 or storage == forms.COUNTED_1:
                number, position = read_fixed(data, position, end, storage if storage >= 0 else 1, 0)
            else:
                number, position = read_leb(data, position, end, False)
            if storage == forms.COUNTED_1 or storage == forms.COUNTED_ULEB:
                position = position + number if 0 <= number <= end - position else end + 1
    return found | CUT_SHORT if position > end else found


@compiled
def survey_expressions(
    data: np.ndarray,
    units: np.ndarray,
    owners: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    found: np.ndarray,
) -> None:
    """Set `found` to the bits that describe each expression. `owners` are the numbers of their units."""
    for row, start in enumerate(starts):
        found[row] = _survey(data, units[owners[row]], start, start + lengths[row])


@compiled
def measure_overlaps(
    lows: np.ndarray,
    highs: np.ndarray,
    scopes: np.ndarray,
    bounds: np.ndarray,
    scope_lows: np.ndarray,
    scope_highs: np.ndarray,
    shared: np.ndarray,
) -> None:
    """Add to `shared` how many bytes of each range lie in its scope.

    The ranges of a scope are those from `bounds[scope]` up to `bounds[scope + 1]`.
    """
    for row, scope in enumerate(scopes):
        for piece in range(bounds[scope], bounds[scope + 1]):
            low, high = max(lows[row], scope_lows[piece]), min(highs[row], scope_highs[piece])
            if low < high:
                shared[row] += high - low
