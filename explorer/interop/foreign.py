"""Python values in the role of another language's objects."""

import numbers
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer.core.reader import sign_extend
from explorer.interop.errors import ForeignReadError

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxdict, _BRIEF.maxlist, _BRIEF.maxother = 1, 3, 4, 40


def brief(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length():,} bits"
    return _BRIEF.repr(value)


def plain(value: Any) -> Any:
    """A numpy scalar as Python's own; a float32 keeps its exact value."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biufU":
        return float(value) if value.dtype.kind == "f" else value.item()
    return value


def has_elements(value: Any) -> bool:
    return (
        value.ndim > 0
        if isinstance(value, np.ndarray)
        else isinstance(value, Sequence) and not isinstance(value, str)
    )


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
    return plain(holder[index])


def read_member(holder: Any, name: str, *, last: bool) -> Any:
    missing, unreadable = f"Member '{name}' not found", f"Cannot read member '{name}'"
    if last:
        # On the last read Sulong has the two messages the wrong way round.
        missing, unreadable = unreadable, missing
    if isinstance(holder, Mapping):
        if name in holder:
            return plain(holder[name])
    elif isinstance(holder, np.void):
        if name in (holder.dtype.names or ()):
            return plain(holder[name])
    elif not _has_attributes(holder):
        raise ForeignReadError(f"member {name} is needed, but {brief(holder)} has no members", unreadable)
    elif hasattr(holder, name):
        return plain(getattr(holder, name))
    is_base = name.startswith("super (")
    hint = " (GraalVM 25.0 looks for the members of a class's base on the same object)" if is_base else ""
    raise ForeignReadError(f"{brief(holder)} has no member {name}{hint}", missing)


def _has_attributes(value: Any) -> bool:
    if has_elements(value):
        return hasattr(value, "_fields")
    return value is not None and not isinstance(value, str | numbers.Number)
