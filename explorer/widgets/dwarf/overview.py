"""The file itself: its header, sections, symbols, companions, problems, quality, unwind table and macros."""

from functools import partial

from explorer.core.errors import ExplorerError
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.macros import MacroList
from explorer.widgets.dwarf.page import Page, short_path
from explorer.widgets.dwarf.quality import CoveragePanel, fault_table
from explorer.widgets.dwarf.unwinding import Unwinding
from explorer.widgets.parts import Call, Column, Content, Facts, Piece, Record, Table, Tabs, hex_text, plural

_COMPANIONS_NAMED = 4
_KINDS = {"object": "relocatable object", "shared": "shared object or position-independent executable"}
# The tables, each with its name in DebugInfo.
_NAMES = {
    "Sections": "sections",
    "Symbols": "symbols",
    "Producers": "producers",
    "Files": "headers",
    "Problems": "problems",
}
_ROLES = {"debug": "Debug file", "shared": "Shared dwz file", "split": "Split DWARF"}


def _count_text(count: int) -> str:
    return f"{count:,}"


class OverviewPage(Page):
    tab = "File"

    def build(self) -> None:
        self._facts = Facts()
        self._section_columns = [
            Column("name"),
            Column("segment"),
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
            Column("name", dress=self._symbol_link, title="Demangled"),
            Column("symbol", title="As stored"),
            Column("source"),
        ]
        producers = [
            *map(Column, ("units", "language", "version")),
            Column("producer", dress=lambda row, words: self.link(row["entry"], words)),
        ]
        files = [
            *map(Column, ("source", "role", "kind", "machine", "build_id")),
            Column("path", short_path, keeps_end=True),
        ]
        table = partial(Table, height=11)
        self._tables = {
            "Sections": table("Sections", self._section_columns, key=["name", "source"], facets=["type"]),
            "Symbols": table(
                "Symbols",
                symbols,
                key=["symbol", "source"],
                facets=["type", "binding", "section"],
                empty="It has no symbols.",
            ),
            "Producers": table("Producers", producers, key=["producer"], empty="No unit names its compiler."),
            "Files": table("Files", files, key=["source"]),
            "Problems": table("Problems", key=["where", "message"], empty="Everything was read."),
            "Verify": fault_table(self),
        }
        self._problem = Facts()
        self.coverage = CoveragePanel(self)
        self._unwinding, self._macros = Unwinding(self.host), MacroList(height=11)
        self._macros.derive(lambda: self._macros.table.show(self.host.call.macros()), self._macros.table)
        self._panes: dict[str, CoveragePanel | Unwinding | MacroList] = {
            "Coverage": self.coverage,
            "Unwind": self._unwinding,
            "Macros": self._macros,
        }
        self.lists = Tabs({**self._tables, **self._panes})
        self._is_new = True
        self.parts = [self._facts, self.lists, self._problem]
        self.derive(self._describe_file, self._facts)
        self.derive(self._list, *self._tables.values(), blame=self.lists)
        self.derive(self._spell_out, self._problem)

    def show_problems(self) -> None:
        self.host.show_tab(self.tab)
        self.lists.open("Problems")

    def show_unwinding(self, low: int, source: str) -> None:
        """Open the unwind table at the row that starts at an address."""
        self.lists.open("Unwind")
        self.host.show_tab(self.tab)
        self.host.settle()
        self._unwinding.choose(low, source)

    def _describe_file(self) -> None:
        info = self.host.info
        self._facts.show(_describe(info))
        if self._is_new and len(info.index) and len(info.problems):
            self.lists.open("Problems")
        self._is_new = False

    def _list(self) -> None:
        current = self.lists.current
        self.table = self._panes[current].table if current in self._panes else self._tables[current]
        # Only Mach-O has segments.
        sections = [column for column in self._section_columns if column.name in self.host.info.sections]
        for title, table in self._tables.items():
            call = self._call(title) if table is self.table else None
            table.show(call, sections if title == "Sections" else None)

    def _call(self, title: str) -> Call:
        return self.host.call.verify() if title == "Verify" else getattr(self.host.call, _NAMES[title])

    def _spell_out(self) -> None:
        """A message is often longer than its cell."""
        problem = self._tables["Verify" if self.lists.current == "Verify" else "Problems"].selected
        self._problem.show({"Message": problem["message"]} if problem else {})

    def _symbol_link(self, row: Record, name: Content) -> Content:
        if row["section"] is None or not name or not len(self.host.info.index):
            return name
        return Piece(row["name"], "quiet", partial(self._reveal_symbol, row), "Show in the tree")

    def _reveal_symbol(self, row: Record) -> None:
        entry = self.host.info.symbol_entry(row["symbol"], row["address"])
        if entry is None:
            raise ExplorerError(f"no entry describes {row['name']}")
        self.host.reveal(entry)


def _describe(info: DebugInfo) -> list[tuple[Content, Content]]:
    first, units = info.binaries[0], info.units
    container = first.format_name
    if first.sections_are_in_memory:
        container = f"{8 * first.address_size}-bit {first.order}-endian {container}"
    what = f"{container} {_KINDS.get(first.kind, first.kind)} for {first.machine_name}"
    if len(info.binaries) > 1 and len({binary.arch for binary in info.binaries}) > 1:
        what = f"Universal file of {len(info.binaries):,} objects; the first is a {what}"
    elif len(info.binaries) > 1:
        what = f"Static archive of {len(info.binaries):,} members; the first is a {what}"
    facts: list[tuple[Content, Content]] = [("Format", what)]
    if first.entry or first.flags:
        facts.append(("Header", f"entry point {first.entry:#x}, flags {first.flags:#x}"))
    if first.build_id:
        facts.append(("UUID" if first.arch else "Build ID", Piece(first.build_id.hex(), "code")))
    versions = ", ".join(map(str, sorted(set(units["version"]))))
    amount = f"{plural(len(info.index), 'entry', 'entries')} in {plural(len(units), 'unit')}"
    facts.append(("DWARF", f"version {versions}; {amount}" if len(units) else "none"))
    named = info.companions[:_COMPANIONS_NAMED]
    facts += [(_ROLES[found.role], Piece(found.binary.shown_path or "", "code")) for found in named]
    if others := len(info.companions) - len(named):
        facts.append(("", f"and {others:,} more, listed under Files"))
    return facts
