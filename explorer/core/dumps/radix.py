"""Numbers without 0x that may be decimal, as pandas and spreadsheets save them."""

import re
from collections.abc import Iterable

from explorer.core.ambiguity import AmbiguousError
from explorer.core.dumps.dump import quoted

RADIXES = {"hex": 16, "decimal": 10, "octal": 8, "characters": 0}
RADIX_NAMES = {radix: name for name, radix in RADIXES.items()}

_DECIMAL = re.compile("0|[1-9][0-9]{0,19}")


def could_be_decimal(numbers: Iterable[str]) -> bool:
    """Return whether all fit 64 bits in decimal. A letter or a leading zero shows that they are hex."""
    return all(_DECIMAL.fullmatch(number) and int(number) < 1 << 64 for number in numbers)


def hex_or_decimal(number: str, line: int, argument: str = "radix", place: str = "") -> AmbiguousError:
    """Return the error that asks which radix is meant, with `number` as its example."""
    cause = f"{place}{quoted(number)} may be hex or decimal ({int(number):#x}), and nothing says which"
    readings = {"Hex": {argument: "hex"}, "Decimal": {argument: "decimal"}}
    return AmbiguousError(f"{cause}; start hex numbers with 0x", readings, line=line)
