"""One entry with its attributes decoded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from explorer.core.columns import optional_integers
from explorer.core.errors import ExplorerError
from explorer.core.steps import Span
from explorer.dwarf.attributes.expressions import Operation
from explorer.dwarf.spec.attributes import attribute_code, attribute_name


@dataclass(frozen=True)
class ListRow:
    """One row of a range list or location list. `high` is exclusive; both bounds are None if unknown."""

    low: int | None
    high: int | None
    expression: tuple[Operation, ...] | None
    text: str


@dataclass(frozen=True)
class Attribute:
    """One decoded attribute of a DWARF entry.

    `value` is what it means, `text` is how it is shown, and `span` is where its bytes are. For a reference,
    `target` is the id of the entry that it refers to.
    """

    name: str
    form: str
    kind: str
    """address, constant, flag, string, reference, file, enumeration, block, expression, ranges, locations,
    offset or unknown."""
    raw: int | bytes
    """The number or the contents as stored, before any look-up."""
    value: Any
    """A number, text, bytes, an entry's id, a tuple of `Operation`s or of `ListRow`s; None if unknown."""
    text: str
    span: Span
    """In the entry's section, as its offset is."""
    target: int | None = None
    """The id of the entry that the value refers to."""


@dataclass(frozen=True, repr=False)
class Entry:
    """One DWARF entry with its attributes decoded, as `DebugInfo.entry` returns it.

    `entry["name"]` and `entry["DW_AT_name"]` both give an `Attribute`.
    """

    id: int
    source: str
    unit: int
    section: str
    offset: int
    parent: int | None
    depth: int
    tag: str
    name: str | None
    data: bytes
    """The entry's bytes, from its abbreviation code on, after relocation."""
    attributes: dict[str, Attribute] = field(hash=False)

    def get(self, attribute: str | int) -> Attribute | None:
        """Return the attribute with this name or number, or None if the entry does not have it."""
        return self.attributes.get(attribute_name(attribute_code(attribute)))

    def __contains__(self, attribute: str | int) -> bool:
        return self.get(attribute) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __getitem__(self, attribute: str | int) -> Attribute:
        if (found := self.get(attribute)) is None:
            has = ", ".join(self.attributes) or "no attributes"
            raise ExplorerError(f"entry {self.id} has no {attribute}; it has {has}")
        return found

    @property
    def frame(self) -> pd.DataFrame:
        """A table with a row for each of the entry's attributes."""
        rows = list(self.attributes.values())
        words = ("name", "form", "kind", "text")
        return pd.DataFrame(
            {word: pd.array([getattr(row, word) for row in rows], "str") for word in words}
            | {
                "value": pd.Series([row.value for row in rows], dtype=object),
                "raw": pd.Series([row.raw for row in rows], dtype=object),
                "target": optional_integers((row.target for row in rows), "Int64"),
                "offset": pd.Series([row.span.start for row in rows], dtype="uint64"),
                "byte_size": pd.Series([row.span.end - row.span.start for row in rows], dtype="int64"),
            }
        )

    def __repr__(self) -> str:
        width = max(map(len, self.attributes), default=0)
        indent = "\n" + " " * (width + 4)
        lines = [
            f"  {name:{width}}  {indent.join(row.text.splitlines())}" for name, row in self.attributes.items()
        ]
        return "\n".join([f"{self.tag} at {self.offset:#x} (entry {self.id})", *lines])
