"""The Ascend explorer."""

from explorer.widgets.ascend.explorer import AscendExplorer

__all__ = ["AscendExplorer"]
