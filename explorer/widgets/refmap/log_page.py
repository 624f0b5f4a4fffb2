"""What a crash log says by itself: its frames, its registers and its heap chunks."""

from typing import TYPE_CHECKING

from explorer.refmap import Crash
from explorer.widgets.parts import Bar, Choice, Column, Facts, Table, TabPage, Text, hex_text, run
from explorer.widgets.refmap.opened_image import OpenedImage

if TYPE_CHECKING:
    from explorer.widgets.refmap.explorer import RefMapExplorer  # noqa: F401

_DEPTH = Column("depth", title="0 is the innermost call; each is inlined into the next of its frame")
_FRAME = [
    Column("frame"),
    _DEPTH,
    Column("method", keeps_end=True, least=28),
    Column("line"),
    Column("ip", hex_text),
    Column("sp", hex_text),
]
_COLUMNS = {
    "frames": [*_FRAME, Column("frame_size"), Column("stack_map"), Column("note")],
    "registers": [Column("name"), Column("value", hex_text), Column("note")],
    "heap chunks": [*(Column(name, hex_text) for name in ("start", "first", "top", "end")), Column("space")],
}
_ALONE = "Open the native image that wrote this log, and each frame's slots are judged."
_NO_LOG = "Paste a crash log in the Stack tab, or open one as a file."


class LogPage(TabPage["RefMapExplorer"]):
    tab = "Crash log"
    table: Table

    def build(self) -> None:
        self._listed = Choice("List", _COLUMNS.keys())
        self._facts, self._hint = Facts(), Text(style="muted")
        self.table = Table("Log details", height=14)
        self.parts = [self._hint, self._facts, Bar(self.host.dump_fields.dump, self._listed), self.table]
        self.derive(self._describe, self._facts, self._hint)
        self.derive(self._list, self.table)

    def _describe(self) -> None:
        chosen = self.host.dump_fields.crash()
        has_image = isinstance(self.host.subject, OpenedImage)
        self._hint.value = _NO_LOG if chosen is None else "" if has_image else _ALONE
        crash: Crash = Crash("") if chosen is None else run(chosen)
        code = crash.code_range
        facts = {
            "Cause": crash.cause,
            "Built by": crash.version,
            "No map for": crash.reported_ip and hex_text(crash.reported_ip),
            "Heap base": crash.heap_base and hex_text(crash.heap_base),
            "Code": code and f"{code.start:#x} to {code.stop:#x}",
        }
        self._facts.show({label: value for label, value in facts.items() if value})

    def _list(self) -> None:
        crash, listed, subject = self.host.dump_fields.crash(), self._listed.value, self.host.subject
        if crash is None:
            self.table.show(None, empty="No log.")
            return
        frames = subject.call.backtrace(crash) if isinstance(subject, OpenedImage) else crash.frames
        rows = {"frames": frames, "registers": crash.register_table, "heap chunks": crash.chunks}[listed]
        self.table.show(rows, _COLUMNS[listed], empty=f"The log lists no {listed}.")
