"""The explorer of Sulong's foreign reads."""

from explorer.widgets.interop.explorer import ForeignReadExplorer

__all__ = ["ForeignReadExplorer"]
