"""An AI Core error report: what it says alone, and where it points in the open kernels."""

from functools import partial

import pandas as pd

from explorer import ascend
from explorer.widgets import parts
from explorer.widgets.ascend.kernel_page import KernelPage
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.subjects import Kernels, Report, given
from explorer.widgets.ascend.texts import name_piece, short_name, word_text
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Piece,
    Record,
    api,
    blame,
    hex_text,
    named,
    plural,
    records_of,
    run,
)
from explorer.widgets.source_view import SourceView

_MOST_FINDINGS = 5
_BASES = {
    "unit": "the address that the failing unit recorded",
    "runtime": "the address that the runtime worked out",
    "current": "current, where the scalar unit had got to",
}
_NEXT_STEP = (
    "Open the kernel, or the library that holds it, to see the failing instruction and its source line."
)


class ReportPage(AscendPage):
    tab = "Error report"

    _followed = parts.Tracked[tuple[Record, int] | None]()
    """A chosen core, and the frame of its inline chain that was clicked."""

    def build(self) -> None:
        self.entry = parts.Choice("Entry", [])
        self.table = parts.Table("Cores", chooses_first=True, height=4)
        self._findings = parts.Stack()
        self._note = parts.Text(style="warning")
        self._facts = parts.Facts()
        self._source = SourceView()
        self._around = parts.Code("Instructions around the address")
        self._next_step = parts.Text(_NEXT_STEP, "muted")
        place = parts.Stack(self._around, self._source, self._next_step)
        self._result = parts.Stack(self.table, self._note, parts.Split(self._facts, place, share=0.55))
        self.derive(self._lay_out, self.entry)
        self.derive(self._explain, self._result, blame=self.host.report)
        self._result.derive(self._describe, self._facts, self._note, self._around, self._source)

    @property
    def _kernels(self) -> Kernels:
        kernels = self.host.subject
        assert isinstance(kernels, Kernels)
        return kernels

    def _lay_out(self) -> None:
        """A report with no kernel is in the paste area or a file, so it needs no box of its own."""
        is_alone = self._next_step.visible = isinstance(self.host.subject, Report)
        self.parts = [*([] if is_alone else [self.host.report, self.entry]), self._findings, self._result]
        if not is_alone:
            kernels = map(run, self._kernels.each.values())
            names = [name for kernel in kernels if not kernel.is_damaged for name in kernel.entries]
            self.entry.options = {None: "as the report says"} | {name: short_name(name) for name in names}
            if self.entry.value not in self.entry.options:
                self.entry.value = None

    def _explain(self) -> None:
        host, subject = self.host, self.host.subject
        self._findings.parts = []
        if isinstance(subject, Report):
            with blame(host.source.field):
                self._show(api.ascend.read_report(subject.text), [Column("offset", hex_text)])
            return
        self._result.visible = bool(host.report.value.strip())
        if not self._result.visible:
            self.table.show(None)
            return
        # What the text says stays on screen if the open kernels turn out to be the wrong ones.
        self._summarise(ascend.read_report(host.report.value))
        renamed = [host.with_patterns(kernel) for kernel in self._kernels.each.values()]
        kernels = renamed if host.patterns_call else self._kernels.every
        report = named("report", host.report.value)
        located = api.ascend.locate(kernels, report, **given(entry=self.entry.value))
        cores = self._cores = run(located)
        columns = [Column("address", hex_text)] + [Column("line")] * bool(cores["line"].notna().any())
        in_doubt = (cores["candidates"] > 1).any()
        columns.append(Column("entry" if in_doubt else "function", name_piece, keeps_end=True))
        # A table within a cell can be neither searched nor exported.
        self._show(located.drop(columns="instructions"), columns)

    def _show(self, call: Call, place: list[Column]) -> None:
        cores = run(call)
        names = ["process"] * (cores["process"].nunique() > 1) + ["device", "core", "core_type", "unit"]
        basis = Column("basis", title="Whether the failing unit recorded the address, or it is only current")
        self.table.show(call, [*map(Column, names), place[0], basis, *place[1:]])
        self._summarise(cores)

    def _summarise(self, cores: pd.DataFrame) -> None:
        found = ascend.findings(cores)
        shown = [parts.Text(_finding(row), "note") for row in records_of(found.head(_MOST_FINDINGS))]
        if len(found) > len(shown):
            shown.append(parts.Text(f"The table has {len(found) - len(shown):,} more.", "muted"))
        self._findings.parts = shown

    def _describe(self) -> None:
        core = self.table.selected
        self._note.value = core["note"] if core else ""
        self._around.visible = False
        self._source.clear()
        if core is None:
            self._facts.show({})
            return
        facts = self._place(core) if core.get("function") else {}
        reported = {"current": core["current"], "pc start": core["pc_start"]}
        facts |= {
            "rests on": _BASES.get(core["basis"], ""),
            "error": core["errors"],
            "failed access": core["access"] or "",
            "kernel": core["kernel_name"] or "",
            "reported": "\n".join(f"{word} {pc:#x}" for word, pc in reported.items() if pc is not None),
            "runtime's text": core["error"] or "",
        }
        self._facts.show({label: value for label, value in facts.items() if value})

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
            **self._source_facts(core, kernel),
            "near" if core["approximate"] else "failed at": [
                link(core["address"]),
                [" ", name_piece(core["function"]), f" + {core['offset']:#x}"],
            ],
        }
        if core["current_address"] is not None and not core["approximate"]:
            facts["scalar unit at"] = link(core["current_address"])
        return facts

    def _source_facts(self, core: Record, kernel: ascend.Kernel) -> dict[str, Content]:
        """Show the source of one frame, and return the user's own frame and links to them all."""
        if not (frames := core["inline_chain"]) or not (info := kernel.debug_info):
            return {"source": Piece("no DWARF covers this address", "muted")}
        own = ascend.own_frame(frames)
        shown = frames[self._followed[1]] if self._followed and self._followed[0] is core else own
        self._source.show(info, shown.file, shown.line)
        inner, *outer = (
            Piece(str(frame), action=partial(setattr, self, "_followed", (core, number)))
            for number, frame in enumerate(frames)
        )
        chain: Content = [inner, [["\ninlined in ", link] for link in outer]]
        return {"source": Piece(str(own), "strong"), "inline chain": chain} if outer else {"source": inner}

    def _show_in_listing(self, kernel: tuple[str, int], address: int) -> None:
        self.host.page(KernelPage).choice.value = kernel
        self.host.open_page(KernelPage).listing.go_to(address)


def _finding(row: Record) -> Content:
    """Return one failure, with all the cores that have it, in a few sentences."""
    who = plural(row["cores"], "core") if row["cores"] > 1 or row["core"] is None else f"Core {row['core']}"
    if devices := row["devices"]:
        who += f" of device{'s' * (len(devices) > 1)} {', '.join(map(str, devices))}"
    who += f", in {short_name(row['kernel_name'])}" if row["kernel_name"] else ""
    what = f"the {row['unit']} unit failed" if row["unit"] else "stopped"
    where = ""
    if row["basis"]:
        where = " near " if row["basis"] == "current" else " at "
        where += f"{row['address']:#x}" if "address" in row else f"offset {row['offset']:#x}"
        where += f" ({ascend.own_frame(row['inline_chain'])})" if row.get("inline_chain") else ""
        where += f" and {plural(row['places'] - 1, 'other place')}" * (row["places"] > 1)
    if row.get("candidates", 1) > 1:
        where += f", if the entry was {short_name(row['entry'])}"
    return [Piece(f"{who}: {what}{where}. ", "strong"), row["errors"]]


def _spelled(row: Record) -> str:
    target = "" if row["target"] is None else f" {row['target']:#x}"
    return f"  {word_text(row['word'])}  {row['name'] or ''}{target}"
