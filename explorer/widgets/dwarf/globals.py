"""Global variables with their fields, and the field at a data address."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from explorer.core.errors import ExplorerError, LimitError
from explorer.dwarf import Entry, read_bias
from explorer.widgets.dwarf.page import Page, place_columns, short_path
from explorer.widgets.parts import (
    Bar,
    Button,
    Call,
    Column,
    Content,
    Hex,
    Input,
    Piece,
    Record,
    Table,
    Text,
    Tracked,
    blame,
    hex_text,
    linked,
    plural,
    records_of,
    run,
    shortened,
)

_SHORTCUTS = {"Variables": "depth == 0", "Innermost fields": "is_leaf or hidden_elements > 0"}
# A click lists this many elements at most; a slice in the path box reaches the rest.
_MOST_ELEMENTS = 100_000
_ORIGIN = ["function", "file", "unit_name"]
_LEFT_OUT_IF_EMPTY = ("bit_offset", "bit_size", "hidden_elements", "note", *_ORIGIN)
_LONGEST_NAME = 80


@dataclass(frozen=True)
class _Namesake:
    """One of several variables of a name, by a row of it. Its id is that in the build `read_from`."""

    row: Record
    read_from: object


class GlobalsPage(Page):
    tab = "Globals"
    table: Table

    namesake = Tracked[_Namesake | None]()

    def build(self) -> None:
        self._path = Input("Show", placeholder="table[10:20].id")
        self._addresses = Input("At", placeholder="addresses in hex")
        self._bias = Input("Bias", placeholder="0", width=16)
        self._back = Button("All", partial(self.show, ""), title="Show all globals")
        self._which, self._misses = Text(style="note"), Text(style="note")
        self.table = self._fields = Table(
            "Globals",
            key=["name", *_ORIGIN],
            height=20,
            empty="No variable has a fixed address.",
            example="byte_size > 1024",
            facets=["section"],
            shortcuts=_SHORTCUTS,
        )
        self._found = Table(
            "Fields at addresses",
            key=["name", "offset"],
            mark=lambda row: "" if row["kind"] == "field" else "muted",
            height=8,
        )
        self._every: tuple[Call, int, Call] | None = None
        tools = Bar(self._path, self._addresses, self._bias, self._back)
        self.parts = [tools, self._misses, self._found, self._which, self._fields]
        self.derive(self._arrange, tools)
        self.derive(self._list_fields, self._fields, self._which, blame=self._path)
        self.derive(self._look_up, self._found, self._misses, blame=self._addresses)

    def offers(self, entry: Entry) -> list[Piece]:
        location = entry.attributes.get("DW_AT_location") if entry.tag == "DW_TAG_variable" else None
        if location is None or location.kind != "expression" or not location.value:
            return []
        last = location.value[-1]
        reveal = partial(self._reveal, entry.id, next(iter(last.operands), None))
        return [Piece("Fields and addresses", action=reveal)] * ("addr" in last.name)

    def show(self, path: str, namesake: _Namesake | None = None) -> None:
        if not isinstance(path, str):
            raise ExplorerError(f"a path is text such as 'config.ports[2]', not {path!r:.80}")
        self._path.value, self._addresses.value, self.namesake = path, "", namesake
        self.host.tab_area.open(self.tab)

    def _reveal(self, entry: int, address: int | None) -> None:
        self.show("")
        self.host.settle()
        if not len((every := self._fields.result).columns):
            return
        name = self.host.info.types.qualified_name(entry)
        # Only one of the copies of a variable is listed.
        is_copy = (every["name"] == name) & (every["address"].isna() | every["address"].isin([address]))
        rows = every.index[every["variable_entry"] == entry].append(every.index[is_copy])
        if not len(rows):
            raise ExplorerError(f"{name} has no address: the linker discarded it, or it is unknown")
        self._fields.select(rows[0])

    def _arrange(self) -> None:
        self._found.visible = bool(self._addresses.value.strip())
        self.table = self._found if self._found.visible else self._fields
        self._back.enabled = bool(self._path.value or self._addresses.value)

    def _bias_option(self) -> dict[str, int]:
        with blame(self._bias):
            bias = read_bias(self._bias.value)
        return {"bias": Hex(bias)} if bias else {}

    def _list_fields(self) -> None:
        path, options = self._path.value.strip(), self._bias_option()
        self._which.value = ""
        if path and (only := self._only(path)):
            options["variable"] = only["variable_entry"]
            self._which.value = self._say_which(only)
        call = self.host.call.globals(path, **options, values=False) if path else self._all(options)
        self._fields.show(call, self._columns(run(call)))

    def _all(self, options: dict[str, int]) -> Call:
        """Return the call for all globals. It is kept, so that coming back to them takes no time."""
        info, bias = self.host.call, options.get("bias", 0)
        if self._every is None or self._every[:2] != (info, bias):
            call = info.globals(**options, values=False)
            try:
                run(call)
            except LimitError:
                call = info.globals(depth=0, **options, values=False)
            self._every = info, bias, call
        return self._every[2]

    def _only(self, path: str) -> Record | None:
        """Return a row of the one namesake that was clicked, while the path is still within it."""
        if self.namesake is None:
            return None
        row = self.namesake.row
        if not f"{path}.".startswith((f"{row['variable']}.", f"{row['variable']}[")):
            return None
        if self.namesake.read_from is self.host.call:
            return row
        again = records_of(self.host.info.globals(row["variable"], depth=0, values=False))
        return next((new for new in again if all(new[name] == row[name] for name in _ORIGIN)), None)

    def _say_which(self, row: Record) -> Content:
        origin = ", ".join(shortened(row[name], _LONGEST_NAME) for name in _ORIGIN if row[name])
        everything = Piece("Show all of this name", action=partial(setattr, self, "namesake", None))
        return [f"Several variables are named {row['variable']}. This is the one in {origin}. ", everything]

    def _look_up(self) -> None:
        self._misses.value = ""
        if text := self._addresses.value.strip():
            call = self.host.call.globals_at(text, **self._bias_option(), every=True)
            self._found.show(call, self._columns(run(call)))
            if misses := int(run(call)["kind"].isna().sum()):
                self._misses.value = f"No variable or symbol is at {plural(misses, 'address', 'addresses')}."
        else:
            self._found.show(None)

    def _columns(self, frame: pd.DataFrame) -> list[Column]:
        """Return the columns of either table. Each shows those that its frame has."""
        columns = [
            Column("name", dress=lambda row, words: self.link(row["entry"], words), least=36, keeps_end=True),
            Column("runtime_address" if "runtime_address" in frame else "address", hex_text),
            Column("offset", title="Bytes into the field"),
            Column("kind"),
            *map(Column, ("byte_size", "type")),
            Column("value", derive=self.host.call.initial_values, title="What it starts as, in the file"),
            Column("hidden_elements", _elements, self._expander, title="Of an array that is not listed"),
            Column("note", lambda note: Piece(note, "muted")),
            Column("bit_offset", title="Of a bit-field: its first bit, from its first byte"),
            Column("bit_size", title="Of a bit-field"),
            Column("function", title="Of a static local variable", keeps_end=True),
            Column("file", short_path, title="Where the variable is declared", keeps_end=True),
            Column("unit_name", short_path, title="The unit that describes the variable", keeps_end=True),
            *place_columns(),
            Column("storage", lambda storage: Piece(storage, "muted" * (storage == "static"))),
            Column("storage_offset", hex_text),
        ]
        # Values are read only for the rows in view, so that the list opens as fast as without them.
        shown = {"value"} if "storage" in frame else set()
        shown |= {
            column.name for column in columns if column.name in frame and not _is_blank(frame[column.name])
        }
        return [column for column in columns if column.name in shown]

    def _expander(self, row: Record, words: Content) -> Content:
        return linked(words, partial(self._expand, row), "List them")

    def _expand(self, row: Record) -> None:
        path = row["name"] + f"[:{_MOST_ELEMENTS}]" * (row["hidden_elements"] > _MOST_ELEMENTS)
        variables = self.host.info.globals(depth=0, values=False)["variable"]
        has_namesakes = (variables == row["variable"]).sum() > 1
        self.show(path, _Namesake(row, self.host.call) if has_namesakes else None)
        self.host.settle()
        if len(listed := self._fields.result) > 1:
            # Choosing the first element lifts a filter that would hide it, and offers to put that back.
            self._fields.select(listed.index[1])


def _is_blank(column: pd.Series) -> bool:
    if column.name == "hidden_elements":
        return not column.any()
    return column.name in _LEFT_OUT_IF_EMPTY and not column.count()


def _elements(count: int) -> Content:
    return Piece(f"+ {plural(count, 'element')}", "badge") if count else ""
