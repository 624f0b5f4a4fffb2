"""Python values in the role of another language's objects."""

import numbers
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.reader import sign_extend
from explorer.interop.errors import ForeignReadError

_MOST_ITEMS = 3
_LONGEST_TEXT = 40


def brief(value: Any) -> str:
    """A value in a few words, at a cost that does not grow with it."""
    if isinstance(value, str | bytes | bytearray):
        return repr(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)
    if isinstance(value, Mapping):
        items, brackets = (f"{_item(name)}: {_item(value[name])}" for name in value), "{}"
    elif has_elements(value):
        items, brackets = (_item(plain(element)) for element in value), "[]"
    elif isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length():,} bits"
    elif value is None or isinstance(value, numbers.Number):
        return repr(value)
    else:
        return f"<{type(value).__name__}>"
    listed = ", ".join(islice(items, _MOST_ITEMS)) + ", …" * (len(value) > _MOST_ITEMS)
    return brackets[0] + listed + brackets[1]


def _item(value: Any) -> str:
    return "{…}" if isinstance(value, Mapping) else "[…]" if has_elements(value) else brief(value)


def plain(value: Any) -> Any:
    """A numpy scalar as Python's own; a float32 keeps its exact value."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biufU":
        return float(value) if value.dtype.kind == "f" else value.item()
    return value


def has_elements(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence | pd.Series) and not isinstance(value, str)


def read_element(holder: Any, index: int, *, last: bool) -> Any:
    # Sulong prints the unsigned index as a Java long.
    shown = sign_extend(index, 64)
    if not has_elements(holder):
        verb = "read" if last else "acess"  # Sulong's own spelling
        cause = f"element {index} is needed, but {brief(holder)} is not an array"
        raise ForeignReadError(cause, f"Cannot {verb} array element {shown}")
    if index >= len(holder):
        why = "; a negative offset counts as a huge one" if index >> 48 else ""
        cause = f"there is no element {index} in an array of length {len(holder)}{why}"
        raise ForeignReadError(cause, f"Invalid array index {shown}")
    return plain(holder.iloc[index] if isinstance(holder, pd.Series) else holder[index])


def read_member(holder: Any, name: str, *, last: bool) -> Any:
    missing, unreadable = f"Member '{name}' not found", f"Cannot read member '{name}'"
    if last:
        # On the last read Sulong has the two messages the wrong way round.
        missing, unreadable = unreadable, missing
    if not _has_members(holder):
        raise ForeignReadError(f"member {name} is needed, but {brief(holder)} has no members", unreadable)
    if not has_member(holder, name):
        hint = "; Sulong steps through a base only if the derived type is a class" * name.startswith(
            "super ("
        )
        raise ForeignReadError(f"{brief(holder)} has no member {name}{hint}", missing)
    return plain(holder[name] if isinstance(holder, Mapping | np.void | pd.Series) else getattr(holder, name))


def has_member(holder: Any, name: str) -> bool:
    if isinstance(holder, np.void):
        return name in (holder.dtype.names or ())
    return name in holder if isinstance(holder, Mapping | pd.Series) else hasattr(holder, name)


def _has_members(value: Any) -> bool:
    if has_elements(value):
        return isinstance(value, pd.Series) or hasattr(value, "_fields")
    return value is not None and not isinstance(value, str | numbers.Number)
