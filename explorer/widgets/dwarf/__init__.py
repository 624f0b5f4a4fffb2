"""The DWARF explorer: a tab to a module."""

from explorer.widgets.dwarf.explorer import DwarfExplorer

__all__ = ["DwarfExplorer"]
