"""DWARF debug information as tables and trees."""

from explorer.dwarf.analysis.choosing import AmbiguousTypeError
from explorer.dwarf.analysis.layout import Layout
from explorer.dwarf.entry import Attribute, Entry, ListRow
from explorer.dwarf.expressions import Operation
from explorer.dwarf.info import DebugInfo, diff, load, recognises
from explorer.dwarf.pasted_tags import decode_tags
from explorer.dwarf.tags import Tag, decode_tag

__all__ = [
    "AmbiguousTypeError",
    "Attribute",
    "DebugInfo",
    "Entry",
    "Layout",
    "ListRow",
    "Operation",
    "Tag",
    "decode_tag",
    "decode_tags",
    "diff",
    "load",
    "recognises",
]
