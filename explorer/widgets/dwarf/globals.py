"""Global variables with their fields, and the field at a data address."""

from functools import partial

import pandas as pd

from explorer.core.errors import ExplorerError, LimitError
from explorer.dwarf import DebugInfo, Entry
from explorer.dwarf.addresses.symbols import read_bias
from explorer.widgets.dwarf.page import Page, place_columns
from explorer.widgets.parts import Bar, Button, Column, Content, Input, Piece, Record, Table, hex_text, plural

_SHORTCUTS = {"Variables": "depth == 0", "Innermost fields": "is_leaf or hidden_elements > 0"}
# A click lists this many elements at most; a slice in the path box reaches the rest.
_MOST_ELEMENTS = 100_000


class GlobalsPage(Page):
    tab = "Globals"
    table: Table

    def build(self) -> None:
        self._path = Input("Show", self.show, placeholder="table[10:20].id")
        self._addresses = Input("At", self._show_at, placeholder="addresses in hex")
        self._bias = Input("Bias", self._set_bias, placeholder="0", width=14)
        self._back = Button("All", partial(self.show, ""), title="Show all globals")
        leading = [Column("name", render=self._name, least=46), Column("address", hex_text)]
        trailing = [
            Column("byte_size"),
            Column("type"),
            Column("bits", render=_bits, title="Of a bit-field: which bits, from its first byte"),
        ]
        function = Column("function", title="Of a static local variable")
        self._fields = Table(
            "Globals",
            [*leading, *trailing, *place_columns(), function, Column("storage", render=_storage)],
            height=20,
            empty="No variable has a fixed address.",
            example="byte_size > 1024",
            facets=["section"],
            shortcuts=_SHORTCUTS,
        )
        self._found = Table(
            "Fields at addresses",
            [
                *leading[::-1],
                Column("offset", title="Bytes into the field"),
                Column("kind"),
                *trailing,
                function,
            ],
            mark=lambda row: "" if row["kind"] == "field" else "muted",
            height=20,
        )
        self.table = self._fields
        self.parts = [Bar(self._path, self._addresses, self._bias, self._back), self._fields, self._found]

    def fill(self, info: DebugInfo) -> None:
        try:
            self._every, self._every_code = info.globals(), "info.globals()"
        except LimitError:
            self._every, self._every_code = info.globals(depth=0), "info.globals(depth=0)"
        self._list(self._every, "", self._every_code, keep_filter=True)

    def offers(self, entry: Entry) -> list[Piece]:
        location = entry.attributes.get("DW_AT_location") if entry.tag == "DW_TAG_variable" else None
        if location is None or location.kind != "expression" or not location.value:
            return []
        is_fixed = "addr" in location.value[-1].name
        return [Piece("Fields and addresses", action=partial(self._reveal, entry.id))] * is_fixed

    def show(self, path: str) -> None:
        self.host.show_tab(self.tab)
        if path.strip():
            self._list(self.host.info.globals(path), path, f"info.globals({path!r})")
        else:
            self._list(self._every, "", self._every_code)

    def _reveal(self, entry: int) -> None:
        self.show("")
        every, name = self._every, self.host.info.types.qualified_name(entry)
        # Only one of the copies of a variable is listed.
        rows = every.index[every["variable_entry"] == entry].append(every.index[every["name"] == name])
        if not len(rows):
            raise ExplorerError(f"{name} has no address: the linker discarded it, or it is unknown")
        self._fields.select(rows[0])

    def _list(self, frame: pd.DataFrame, path: str, code: str, keep_filter: bool = False) -> None:
        self._fields.show(frame, keep_filter=keep_filter)
        self._switch(self._fields, code, path, "")

    def _show_at(self, text: str) -> None:
        if not text.strip():
            return self.show("")
        bias = read_bias(self._bias.value)
        self._found.show(self.host.info.globals_at(text, bias, every=True), keep_filter=False)
        self._switch(self._found, f"info.globals_at({text!r}, {bias:#x}, every=True)", "", text)

    def _set_bias(self, text: str) -> None:
        read_bias(text)
        if self.table is self._found:
            self._show_at(self._addresses.value)

    def _switch(self, table: Table, code: str, path: str, addresses: str) -> None:
        self.table, table.code = table, code
        self._fields.visible, self._found.visible = table is self._fields, table is self._found
        self._path.value, self._addresses.value = path, addresses
        self._back.enabled = bool(path or addresses)

    def _name(self, row: Record) -> Content:
        if row["entry"] is None:
            return row["name"] or "no variable or symbol is here"
        name = self.link(row["entry"], row["name"])
        if not (hidden := row.get("hidden_elements")):
            return name
        path = row["name"] + f"[:{_MOST_ELEMENTS}]" * (hidden > _MOST_ELEMENTS)
        return [
            name,
            "  ",
            Piece(f"+ {plural(hidden, 'element')}", "badge", partial(self.show, path), "List them"),
        ]


def _bits(row: Record) -> str:
    if row["bit_size"] is None:
        return ""
    return str(row["bit_offset"]) + f"–{row['bit_offset'] + row['bit_size'] - 1}" * (row["bit_size"] > 1)


def _storage(row: Record) -> Content:
    offset = "" if row.get("storage_offset") is None else f" +{row['storage_offset']:#x}"
    return Piece(row["storage"] + offset, "muted" * (row["storage"] == "static"))
