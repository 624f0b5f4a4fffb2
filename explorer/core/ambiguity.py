"""The refusal of a text that can be read in more than one way."""

from collections.abc import Mapping
from typing import Any

from explorer.core.errors import DecodeError


class AmbiguousError(DecodeError):
    """The text has several readings that give different results, and nothing in it says which is meant.

    `readings` maps a short label for each to the keyword arguments that choose it. Call the same function
    again with one of them added.
    """

    def __init__(
        self, cause: str, readings: Mapping[str, Mapping[str, Any]] | None = None, *, line: int | None = None
    ) -> None:
        super().__init__(cause, line=line)
        self.readings = {label: dict(arguments) for label, arguments in (readings or {}).items()}
        spelled = (", ".join(f"{k}={v!r}" for k, v in each.items()) for each in self.readings.values())
        self.advising(f"pass {' or '.join(spelled)}")
