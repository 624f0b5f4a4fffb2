"""The explorer of GraalVM reference maps."""

from explorer.widgets.refmap.explorer import RefMapExplorer

__all__ = ["RefMapExplorer"]
