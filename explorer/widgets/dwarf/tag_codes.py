"""Decodes pasted tag codes; it needs no file."""

from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import Column, Table, api, hex_text


class TagCodesPage(Page):
    tab = "Tag codes"
    table: Table

    def build(self) -> None:
        pasted = self.host.pasted_tag_codes
        columns = [
            Column("text"),
            Column("name", title="Empty where no tag has the code"),
            Column("code", hex_text, title="The low 16 bits"),
            Column("version", title="The bits above the tag, where old LLVM metadata keeps its version"),
            Column("sulong_name", title="What Sulong's DwTagRecord.decode gives"),
            Column("is_descriptor", title="What Sulong's DwTagRecord.isDwarfDescriptor gives", right=False),
        ]
        self.table = Table(
            "Tag codes",
            columns,
            key=["text"],
            mark=lambda row: "" if row["name"] else "muted",
            height=12,
            empty="Paste codes above.",
        )
        self.parts = [pasted, self.table]
        self.derive(lambda: self.table.show(api.dwarf.decode_tags(pasted.value)), self.table, blame=pasted)
