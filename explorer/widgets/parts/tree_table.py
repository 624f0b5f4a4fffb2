"""A table whose rows are drawn as a tree, until the user filters or sorts them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.widgets.parts.answer import Answer, Arrangement
from explorer.widgets.parts.calls import Call
from explorer.widgets.parts.column import Column
from explorer.widgets.parts.rows import Rows
from explorer.widgets.parts.table import Table
from explorer.widgets.parts.tracking import untracked
from explorer.widgets.parts.tree import Tree, TreeSource


class TreeTable(Table):
    """Its frame holds every node, open or not. The first column carries the indent."""

    def __init__(self, label: str, columns: Sequence[Column], **options: Any) -> None:
        self._is_tree = False
        super().__init__(label, columns, **options)
        self.tree = Tree(label, self.rows.height, self._listener)

    @untracked()
    def show_tree(self, call: Call, source: TreeSource, columns: Sequence[Column] | None = None) -> None:
        """Show the rows of `call` as `source` nests them. The call is run only when all rows are needed."""
        self.tree.show(source)
        self._is_tree = True
        self._show(Answer(call, columns or self._columns, source.describe(np.empty(0, np.int64))))

    def show(self, *arguments: Any, **options: Any) -> bool:
        self._is_tree = False
        return super().show(*arguments, **options)

    def has(self, label: Any) -> bool:
        return self.tree.has(label) if self._is_tree else super().has(label)

    def _rows_for(self, arranged: Arrangement) -> Rows:
        return self.tree if self._is_tree and arranged.is_as_given else self._flat_rows

    def _total(self) -> int:
        return len(self.tree.source) if self._is_tree else super()._total()
