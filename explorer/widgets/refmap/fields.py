"""Reads the numbers that the user types."""

from explorer.core.scalars import parse_integer
from explorer.widgets.parts import Input, blame


def number_in(field: Input, bare_radix: int = 10) -> int | None:
    """Return the number in `field`, or None if it is empty. A mistake is shown under the field."""
    if not field.value.strip():
        return None
    with blame(field):
        return parse_integer(field.value, f"“{field.label}”", bare_radix=bare_radix)


def address_in(field: Input) -> int | None:
    """Return the number in `field`, which is hex with or without 0x."""
    return number_in(field, 16)
