"""The file itself: its header, sections, symbols, producers, companions and problems."""

from functools import partial
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import Column, Content, Facts, Piece, Record, Table, Tabs, hex_text, plural

_COMPANIONS_NAMED = 4
_KINDS = {"object": "relocatable object", "shared": "shared object or position-independent executable"}
_ROLES = {"debug": "Debug file", "shared": "Shared dwz file", "split": "Split DWARF"}


def _count_text(count: int) -> str:
    return f"{count:,}"


class OverviewPage(Page):
    tab = "File"

    def build(self) -> None:
        self._facts = Facts()
        sections = [
            Column("name"),
            *map(Column, ("type", "flags")),
            *(Column(name, hex_text) for name in ("address", "file_offset")),
            Column("stored_size", _count_text, title="Bytes in the file"),
            Column("byte_size", _count_text, title="Bytes once unpacked, or in memory"),
            *map(Column, ("compression", "source")),
        ]
        symbols = [
            Column("address", hex_text),
            Column("byte_size", _count_text),
            *map(Column, ("type", "binding", "section")),
            Column("name", render=self._symbol_link, title="Demangled"),
            Column("symbol", title="As stored"),
            Column("source"),
        ]
        producers = [
            *map(Column, ("units", "language", "version")),
            Column("producer", render=lambda row: self.link(row["entry"], row["producer"])),
        ]
        files = [*map(Column, ("source", "role", "kind", "machine", "build_id", "path"))]
        # Each with the name of the table in DebugInfo.
        self._names = {"Sections": "sections", "Symbols": "symbols", "Producers": "producers"}
        self._names |= {"Files": "headers", "Problems": "problems"}
        table = partial(self._table, height=11)
        self._tables = {
            "Sections": table("Sections", sections, facets=["type"]),
            "Symbols": table(
                "Symbols", symbols, facets=["type", "binding", "section"], empty="It has no symbols."
            ),
            "Producers": table("Producers", producers, empty="No unit names its compiler."),
            "Files": table("Files", files),
            "Problems": table("Problems", None, empty="Everything was read.", on_select=self._spell_out),
        }
        self._problem = Facts()
        self._tabs = Tabs(self._tables, self._open, fill=self._fill_table)
        self.parts = [self._facts, self._tabs, self._problem]

    def fill(self, info: DebugInfo) -> None:
        self._facts.show(_describe(info))
        self._tabs.filled.clear()
        self._tabs.open("Problems" if len(info.index) and len(info.problems) else self._tabs.current)

    def show_problems(self) -> None:
        self.host.show_tab(self.tab)
        self._tabs.open("Problems")

    def _table(self, title: str, columns: list[Column] | None, **options: Any) -> Table:
        return Table(title, columns, code=f"info.{self._names[title]}", **options)

    def _open(self, title: str) -> None:
        self._problem.show([])
        self.table = self._tables[title]

    def _fill_table(self, title: str) -> None:
        self._tables[title].show(getattr(self.host.info, self._names[title]))

    def _spell_out(self, problem: Record) -> None:
        """A message is often longer than its cell."""
        self._problem.show({"Message": problem["message"]})

    def _symbol_link(self, row: Record) -> Content:
        if row["section"] is None or not len(self.host.info.index):
            return row["name"]
        return Piece(row["name"], "quiet", partial(self._reveal_symbol, row), "Show in the tree")

    def _reveal_symbol(self, row: Record) -> None:
        entry = self.host.info.symbol_entry(row["symbol"], row["address"])
        if entry is None:
            raise ExplorerError(f"no entry describes {row['name']}")
        self.host.reveal(entry)


def _describe(info: DebugInfo) -> list[tuple[Content, Content]]:
    first, units = info.binaries[0], info.units
    container = "Wasm" if first.format == "wasm" else f"{8 * first.address_size}-bit {first.order}-endian ELF"
    what = f"{container} {_KINDS.get(first.kind, first.kind)} for {first.machine_name}"
    if len(info.binaries) > 1:
        what = f"Static archive of {len(info.binaries):,} members; the first is a {what}"
    facts: list[tuple[Content, Content]] = [("Format", what)]
    if first.entry or first.flags:
        facts.append(("Header", f"entry point {first.entry:#x}, flags {first.flags:#x}"))
    if first.build_id:
        facts.append(("Build ID", Piece(first.build_id.hex(), "code")))
    versions = ", ".join(map(str, sorted(set(units["version"]))))
    amount = f"{plural(len(info.index), 'entry', 'entries')} in {plural(len(units), 'unit')}"
    facts.append(("DWARF", f"version {versions}; {amount}" if len(units) else "none"))
    named = info.companions[:_COMPANIONS_NAMED]
    facts += [(_ROLES[found.role], Piece(found.binary.shown_path or "", "code")) for found in named]
    if others := len(info.companions) - len(named):
        facts.append(("", f"and {others:,} more, listed under Files"))
    return facts
