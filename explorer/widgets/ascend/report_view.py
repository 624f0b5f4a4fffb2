"""An AI Core error report, placed in the open kernels."""

from collections.abc import Callable
from functools import partial

from explorer import ascend
from explorer.core.errors import ExplorerError
from explorer.widgets.ascend.texts import name_piece, short_name, word_text
from explorer.widgets.parts import (
    Choice,
    Code,
    Column,
    Content,
    Facts,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Text,
    TextArea,
    hex_text,
)
from explorer.widgets.parts.rows import records_of
from explorer.widgets.source_view import SourceView


class ReportView(Stack):
    """`on_show` gets the position of a kernel among those in use, and an address in it."""

    def __init__(self, on_show: Callable[[int, int], object]) -> None:
        self._show = on_show
        self._kernels: list[ascend.Kernel] = []
        self.text = TextArea(
            "Error report",
            self.locate,
            placeholder="Paste the report's lines for each core, and the one with fault kernel_name=",
        )
        self.entry = Choice("Entry", [], lambda _: self.locate(self.text.value))
        self.cores = Table("Cores", on_select=self._describe, height=4, plain=True)
        self._note = Text(style="warning")
        self._facts = Facts()
        self._source = SourceView()
        self._around = Code("Instructions around the address")
        self._result = Stack(self._note, Split(Stack(self.cores, self._facts, self._source), self._around))
        self._result.visible = False
        super().__init__(self.text, self.entry, self._result)

    def use(self, kernels: list[ascend.Kernel]) -> None:
        """An answer about other kernels must not stay on screen."""
        self._kernels = kernels
        self._result.visible = False
        names = [name for kernel in kernels if not kernel.is_damaged for name in kernel.entries]
        self.entry.options = {None: "as the report says"} | {name: short_name(name) for name in names}
        self.entry.value = self.entry.value if self.entry.value in names else None
        try:
            self.locate(self.text.value)
        except ExplorerError as error:
            self.text.show_error(str(error))

    def locate(self, report: str) -> None:
        if report.strip():
            cores = ascend.locate(self._kernels, report, self.entry.value)
            columns = [Column("core"), Column("core_type"), Column("address", hex_text)]
            columns += [Column("line")] if cores["line"].notna().any() else []
            in_doubt = (cores["candidates"] > 1).any()
            self.cores.columns = [*columns, Column("entry" if in_doubt else "function", name_piece)]
            self.cores.show(cores)
            self.cores.select(0)
        self.text.value = report
        self._result.visible = bool(report.strip())

    def _describe(self, core: Record) -> None:
        self._note.value = core["note"]
        self._around.visible = core["instructions"] is not None
        self._source.clear()
        facts: dict[str, Content] = self._place(core) if core["function"] else {}
        if core["error_code"] is not None:
            facts["error"] = f"{core['error_code']:#x} {core['error'] or ''}"
        facts["reported"] = f"current {core['current']:#x}\npc start {core['pc_start']:#x}"
        self._facts.show(facts)

    def _place(self, core: Record) -> dict[str, Content]:
        """Show the instructions and the source at the core's address, and return the facts about them."""
        number, kernel = next(
            (number, kernel)
            for number, kernel in enumerate(self._kernels)
            if kernel.name == core["kernel"] and core["entry"] in kernel.entries
        )

        def link(address: int) -> Piece:
            return Piece(hex_text(address), action=partial(self._show, number, address))

        if (around := core["instructions"]) is not None:
            lines: list[Content] = [[link(row["address"]), _spelled(row)] for row in records_of(around)]
            self._around.show(lines, lit=int(around["reported"].argmax()))
        facts: dict[str, Content] = {
            "near": [link(core["address"]), " ", name_piece(core["function"]), f" + {core['offset']:#x}"],
            "source": Piece("no DWARF covers this address", "muted"),
        }
        if (frames := core["inline_chain"]) and (info := kernel.debug_info):
            shows = [partial(self._source.show, info, frame.file, frame.line) for frame in frames]
            links = [Piece(str(frame), action=show) for frame, show in zip(frames, shows, strict=True)]
            facts["source"] = [links[0], [["\ninlined in ", outer] for outer in links[1:]]]
            # The inner frames are usually in the toolkit's headers; the user's own line is the one at hand.
            at_hand = [bool(frame.file and info.source_text(frame.file)) for frame in frames]
            shows[at_hand.index(any(at_hand))]()
        if core["mte_address"] is not None:
            facts["memory unit"] = [link(core["mte_address"]), ", estimated from mte error info"]
        return facts


def _spelled(row: Record) -> str:
    target = "" if row["target"] is None else f" {row['target']:#x}"
    return f"  {word_text(row['word'])}  {row['name'] or ''}{target}"
