"""DWARF debug information as tables and trees."""

from explorer.binary.companions import DebugDirs
from explorer.dwarf.addresses.formats import read_frames
from explorer.dwarf.addresses.lookup import line_flags
from explorer.dwarf.addresses.placing import OTHER_BUILD, OTHER_FILE
from explorer.dwarf.addresses.symbols import read_bias
from explorer.dwarf.attributes.entry import Attribute, Entry, ListRow
from explorer.dwarf.attributes.expressions import Operation
from explorer.dwarf.info import DebugInfo, coverage_changes, diff, growth, load, recognises
from explorer.dwarf.lines.source_text import SourceText
from explorer.dwarf.names.trails import Trail
from explorer.dwarf.spec.tags import tag_code, tag_name
from explorer.dwarf.tag_codes import Tag, decode_tag, decode_tags
from explorer.dwarf.types.layout import Layout
from explorer.dwarf.types.resolve import AmbiguousTypeError

__all__ = [
    "OTHER_BUILD",
    "OTHER_FILE",
    "AmbiguousTypeError",
    "Attribute",
    "DebugDirs",
    "DebugInfo",
    "Entry",
    "Layout",
    "ListRow",
    "Operation",
    "SourceText",
    "Tag",
    "Trail",
    "coverage_changes",
    "decode_tag",
    "decode_tags",
    "diff",
    "growth",
    "line_flags",
    "load",
    "read_bias",
    "read_frames",
    "recognises",
    "tag_code",
    "tag_name",
]
