"""Reads that succeed in Sulong without giving what C would. Each warning opens with its name and a colon."""

from collections.abc import Iterator
from typing import Any

from explorer.core.scalars import BYTE_SIZES, FLOATS, INTEGERS
from explorer.interop.conversion import MANAGED_POINTER, Converted
from explorer.interop.foreign import brief
from explorer.interop.types import Member, Value


def dropped_remainder(offset: int, load: str) -> Iterator[str]:
    if rest := offset % BYTE_SIZES[load]:
        yield f"dropped remainder: with no type, offset {offset} reads the same element as {offset - rest}"


def zero_fill(read: int, wanted: int) -> str:
    return f"zero fill: the array ends after {read} of the {wanted} bytes, and the high bytes are zero"


def of_member(member: Member, declared: Value, load: str) -> Iterator[str]:
    if member.bit_field:
        first, width = member.bit_field
        yield (
            f"bit-field read unmasked: {member.name} is a {width}-bit field from bit {first}, but it is "
            "neither shifted nor masked, and other fields in the same bytes are not read"
        )
    if declared.kind and BYTE_SIZES[load] > declared.byte_size:
        yield (
            f"wide load of a narrow member: the load takes {BYTE_SIZES[load]} bytes and {member.name} has "
            f"{declared.byte_size}; what follows it is not read"
        )


def of_conversion(value: Any, declared: str | None, load: str, converted: Converted) -> Iterator[str]:
    if converted.result == MANAGED_POINTER:
        if isinstance(value, int | float):
            yield f"boxed number: the result points at the number {brief(value)}, and is not that address"
        return
    if converted.exact or isinstance(value, str):
        return
    if declared is None:
        crosses = isinstance(value, float) != (load in FLOATS)
    else:
        crosses = declared != load and not {declared, load} <= {*INTEGERS, "i1"}
    if crosses:
        yield f"numeric conversion: {brief(value)} becomes {converted.value!r} by value, where C takes bits"
    elif load in INTEGERS and value not in (converted.value, converted.bits):
        # C, too, keeps only the low bytes when it loads part of a wider integer.
        is_part = isinstance(value, int) and BYTE_SIZES.get(declared or "", 0) > BYTE_SIZES[load]
        if not is_part:
            yield f"lossy conversion: {brief(value)} does not fit {load}, and becomes {converted.value}"
