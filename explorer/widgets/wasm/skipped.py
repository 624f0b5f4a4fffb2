"""The tab for the lines that gave no event."""

from explorer import wasm
from explorer.widgets.parts import Table
from explorer.widgets.wasm.page import Page


class SkippedPage(Page):
    tab = "Skipped"
    table: Table

    def build(self) -> None:
        self.table = Table(
            "Skipped lines",
            key=["reason", "text"],
            mark=lambda row: "" if row["reason"] == wasm.OUTPUT else "warning",
            empty="Every line was read.",
            facets=["reason"],
        )
        self.parts = [self.table]
        self.derive(lambda: self.table.show(self.host.subject.trace.skipped), self.table)
