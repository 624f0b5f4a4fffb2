"""A table of macros, with the whole definition of the chosen one."""

from explorer.widgets.dwarf.page import short_path
from explorer.widgets.parts import Column, Record, Stack, Table, Text

_NONE = "No macros were recorded. Build with gcc -g3, or with clang -g -fdebug-macro."


class MacroList(Stack):
    """Its owner gives `table` a call of `DebugInfo.macros`."""

    def __init__(self, height: int) -> None:
        columns = [
            Column("name", least=16),
            *map(Column, ("parameters", "definition")),
            Column(
                "file",
                short_path,
                keeps_end=True,
                title="Empty if the compiler or its command line defined it",
            ),
            *map(Column, ("line", "kind")),
        ]
        self.table = Table(
            "Macros",
            columns,
            key=["name", "file", "kind"],
            chooses_first=True,
            mark=lambda row: "muted" if row["kind"] == "undef" else "",
            height=height,
            empty=_NONE,
            example='kind == "define"',
        )
        self._whole = Text(style="code")
        super().__init__(self.table, self._whole)
        self.derive(self._spell_out, self._whole)

    def _spell_out(self) -> None:
        """A definition is often longer than its cell."""
        self._whole.value = _directive(row) if (row := self.table.selected) else ""


def _directive(macro: Record) -> str:
    return f"#{macro['kind']} {macro['name']}{macro['parameters'] or ''} {macro['definition'] or ''}".rstrip()
