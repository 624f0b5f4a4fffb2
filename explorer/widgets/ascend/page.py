"""The base of the Ascend explorer's tabs."""

from typing import TYPE_CHECKING

from explorer.widgets.parts import Table, TabPage

if TYPE_CHECKING:
    from explorer.widgets.ascend.explorer import AscendExplorer


class AscendPage(TabPage["AscendExplorer"]):
    host: "AscendExplorer"
    table: Table
