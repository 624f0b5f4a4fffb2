"""Past these, input is refused at once. docs/limits.md lists them."""

from dataclasses import dataclass

from explorer.core.errors import LimitError


@dataclass(frozen=True)
class Limit:
    subject: str
    most: int
    unit: str

    def error(self, where: str = "") -> LimitError:
        place = f" ({where})" if where else ""
        return LimitError(f"{self.subject} is over the limit of {self.most:,} {self.unit}{place}")

    def check(self, amount: int, where: str = "") -> None:
        if amount > self.most:
            raise self.error(where)


PASTE = Limit("the pasted text", 64 << 20, "characters")
UPLOAD = Limit("the upload", 2 << 30, "bytes")
SECTION = Limit("a decompressed section", 8 << 30, "bytes")
EXPANSION = Limit("the expansion of compressed sections", 200, "times the file's size")
NESTING = Limit("nesting", 10_000, "levels")
MAP_SLOTS = Limit("the reference map", 1_000_000, "slots")
FILTER = Limit("the filter", 10_000, "characters")
NAME = Limit("the name", 1_000_000, "characters")
REPEATS = Limit("what a dump's '*' lines or repeat counts stand for", 64 << 20, "bytes")
LITERAL = Limit("a foreign value's literal", 1_000_000, "characters")
FIELDS = Limit("the number of fields in one answer", 30_000_000, "fields")
LAYOUT_ROWS = Limit("a layout with its nested members", 500_000, "rows")
UNWIND_RULES = Limit("an unwind table", 500_000_000, "rules")
MACROS = Limit("the macros of all units", 200_000_000, "records")
CODE = Limit("Ascend code or its dump", 64 << 20, "bytes")
