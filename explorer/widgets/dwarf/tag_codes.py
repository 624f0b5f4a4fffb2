"""Decodes pasted tag codes; it needs no file."""

from explorer.dwarf import DebugInfo, decode_tags
from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import Column, Piece, Table, TextArea, hex_text

_EXAMPLE = "0x11, 786449, 0xC0100, 0xC0047, 0x4109, -1"


class TagCodesPage(Page):
    tab = "Tag codes"
    table: Table

    def build(self) -> None:
        label = "Tag codes in decimal or 0x hex, tag names, or old LLVM metadata lines"
        self._pasted = TextArea(label, self._decode, _EXAMPLE, lines=3)
        columns = [
            Column("text"),
            Column("name", render=lambda row: row["name"] or Piece("no such tag", "muted")),
            Column("code", hex_text, title="The low 16 bits"),
            Column("version", title="The bits above the tag, where old LLVM metadata keeps its version"),
            Column("sulong_name", title="What Sulong's DwTagRecord.decode gives"),
            Column("is_descriptor", title="What Sulong's DwTagRecord.isDwarfDescriptor gives", right=False),
        ]
        self.table = Table("Tag codes", columns, height=12, empty="Paste codes above.")
        self.parts = [self._pasted, self.table]

    def fill(self, info: DebugInfo) -> None:
        if self.table.frame.empty and not self._pasted.error:
            self._decode(self._pasted.value)

    def _decode(self, text: str) -> None:
        self.table.show(decode_tags(text))
        self.table.code = f"dwarf.decode_tags({text!r})"
