"""An AI Core error report, placed in the open kernels."""

from functools import partial

from explorer import ascend
from explorer.widgets import parts
from explorer.widgets.ascend.kernel_page import KernelPage
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.subjects import Kernels, given
from explorer.widgets.ascend.texts import name_piece, short_name, word_text
from explorer.widgets.parts import Column, Content, Piece, Record, api, hex_text, named, records_of, run
from explorer.widgets.source_view import SourceView


class ReportPage(AscendPage):
    tab = "Error report"

    _followed = parts.Tracked[tuple[Record, int] | None]()
    """A chosen core, and the frame of its inline chain that was clicked."""

    def build(self) -> None:
        self.entry = parts.Choice("Entry", [])
        self.table = parts.Table("Cores", key=["core", "entry"], chooses_first=True, height=4)
        self._note = parts.Text(style="warning")
        self._facts = parts.Facts()
        self._source = SourceView()
        self._around = parts.Code("Instructions around the address")
        beside = parts.Split(parts.Stack(self.table, self._facts, self._source), self._around)
        self._result = parts.Stack(self._note, beside)
        self.parts = [self.host.report, self.entry, self._result]
        self.derive(self._list_entries, self.entry)
        self.derive(self._locate, self._result, blame=self.host.report)
        self._result.derive(self._describe, self._facts, self._note, self._around, self._source)

    @property
    def _kernels(self) -> Kernels:
        kernels = self.host.subject
        assert isinstance(kernels, Kernels)
        return kernels

    def _list_entries(self) -> None:
        kernels = map(run, self._kernels.each.values())
        names = [name for kernel in kernels if not kernel.is_damaged for name in kernel.entries]
        self.entry.options = {None: "as the report says"} | {name: short_name(name) for name in names}
        if self.entry.value not in self.entry.options:
            self.entry.value = None

    def _locate(self) -> None:
        report, host = self.host.report.value, self.host
        self._result.visible = bool(report.strip())
        if not report.strip():
            self.table.show(None)
            return
        renamed = [host.with_patterns(kernel) for kernel in self._kernels.each.values()]
        kernels = renamed if host.patterns_call else self._kernels.every
        located = api.ascend.locate(kernels, named("report", report), **given(entry=self.entry.value))
        cores = self._cores = run(located)
        columns = [Column("core"), Column("core_type"), Column("address", hex_text)]
        columns += [Column("line")] if cores["line"].notna().any() else []
        in_doubt = (cores["candidates"] > 1).any()
        columns.append(Column("entry" if in_doubt else "function", name_piece, keeps_end=True))
        # A table within a cell can be neither searched nor exported.
        self.table.show(located.drop(columns="instructions"), columns)

    def _describe(self) -> None:
        core = self.table.selected
        self._note.value = core["note"] if core else ""
        self._around.visible = False
        self._source.clear()
        facts: dict[str, Content] = self._place(core) if core and core["function"] else {}
        if core and core["error_code"] is not None:
            facts["error"] = f"{core['error_code']:#x} {core['error'] or ''}"
        if core:
            facts["reported"] = f"current {core['current']:#x}\npc start {core['pc_start']:#x}"
        self._facts.show(facts)

    def _place(self, core: Record) -> dict[str, Content]:
        """Show the instructions and the source at the core's address, and return the facts about them."""
        key, kernel = next(
            (key, run(kernel))
            for key, kernel in self._kernels.each.items()
            if key[0] == core["kernel"]
            and not run(kernel).is_damaged
            and core["entry"] in run(kernel).entries
        )

        def link(address: int) -> Piece:
            return Piece(hex_text(address), action=partial(self._show_in_listing, key, address))

        if (around := self._cores["instructions"][core.id]) is not None:
            lines: list[Content] = [[link(row["address"]), _spelled(row)] for row in records_of(around)]
            self._around.show(lines, lit=int(around["reported"].argmax()))
            self._around.visible = True
        facts: dict[str, Content] = {
            "near": [link(core["address"]), " ", name_piece(core["function"]), f" + {core['offset']:#x}"],
            "source": self._inline_chain(core, kernel),
        }
        if core["mte_address"] is not None:
            facts["memory unit"] = [link(core["mte_address"]), ", estimated from mte error info"]
        return facts

    def _inline_chain(self, core: Record, kernel: ascend.Kernel) -> Content:
        """Show the source of one frame, and return links to them all."""
        if not (frames := core["inline_chain"]) or not (info := kernel.debug_info):
            return Piece("no DWARF covers this address", "muted")
        if self._followed and self._followed[0] is core:
            shown = frames[self._followed[1]]
        else:
            # The inner frames are usually in the toolkit's headers; the user's own line is the one at hand.
            shown = next((f for f in frames if f.file and info.source_text(f.file)), frames[0])
        self._source.show(info, shown.file, shown.line)
        inner, *outer = (
            Piece(str(frame), action=partial(setattr, self, "_followed", (core, number)))
            for number, frame in enumerate(frames)
        )
        return [inner, [["\ninlined in ", link] for link in outer]]

    def _show_in_listing(self, kernel: tuple[str, int], address: int) -> None:
        self.host.page(KernelPage).choice.value = kernel
        self.host.open_page(KernelPage).listing.go_to(address)


def _spelled(row: Record) -> str:
    target = "" if row["target"] is None else f" {row['target']:#x}"
    return f"  {word_text(row['word'])}  {row['name'] or ''}{target}"
