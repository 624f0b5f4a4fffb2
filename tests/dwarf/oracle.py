"""What llvm-dwarfdump says of a file's entries."""

import codecs
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property

from tests.support import needs

_UNIT = re.compile(r"^0x(\w+): (?:Compile|Type) Unit: (.*)", re.MULTILINE)
_ENTRY = re.compile(r"^0x(\w+): ( *)(DW_TAG_\w+).*\n((?: .*\n)*)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"^ +(DW_AT_\w+) \[(DW_FORM_\w+)\]\t\((.*(?:\n(?! +DW_AT_).+)*)\)$", re.MULTILINE)
_NAME = re.compile(r"DW_AT_name \[\w+\]\t\((.*)\)")
_ORIGIN = re.compile(r"DW_AT_(?:abstract_origin|specification) \[(\w+)\]\t\((.*)\)")
_QUOTED = re.compile(r'"(.*)"')


@dataclass
class Unit:
    offset: int
    header: str
    entries: dict

    def field(self, name):
        found = re.search(rf"{name} = 0x(\w+)", self.header)
        return found and int(found[1], 16)


@dataclass
class Entry:
    unit: Unit
    offset: int
    depth: int
    tag: str
    body: str

    @cached_property
    def attributes(self):
        """The name, form and printed value of each."""
        return _ATTRIBUTE.findall(self.body)


def dump(path):
    """The entries of a file, .debug_info before .debug_types."""
    tool = needs.tool("llvm-dwarfdump-19", "llvm-dwarfdump")
    # It fails over a split file's ranges, which lie in another file, but prints all the rest.
    command = [tool, "--verbose", "--debug-info", "--debug-types", path]
    pieces = _UNIT.split(
        subprocess.run(command, capture_output=True, text=True, errors="backslashreplace").stdout
    )
    entries = []
    for offset, header, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        unit = Unit(int(offset, 16), header, {})
        for at, indent, tag, body in _ENTRY.findall(text):
            entries.append(Entry(unit, int(at, 16), len(indent) // 2, tag, body))
            unit.entries[entries[-1].offset] = entries[-1]
    return entries


def shared_offsets(path):
    """Where each attribute stands that points into a dwz shared file, and its offset there, by readelf."""
    printed = needs.run("readelf", "--debug-dump=info,no-follow-links", path)
    found = re.findall(r"<(\w+)> +DW_AT_\w+ *: (?:<alt |<|\(alt indirect string, offset: )(0x\w+|0)", printed)
    return {int(place, 16): int(offset, 16) for place, offset in found}


def unquote(printed):
    found = _QUOTED.search(printed)
    return found and codecs.escape_decode(found[1].encode())[0].decode("utf-8", "backslashreplace")


def referenced_offset(printed):
    return int(re.search(r"(?:\{|^)0x(\w+)", printed)[1], 16)


def names(entries):
    """Each entry's own name, or the one that it inherits, within one file."""
    by_offset = {entry.offset: entry for entry in entries if entry.unit.field("type_signature") is None}

    def name(entry):
        if own := _NAME.search(entry.body):
            return unquote(own[1])
        if origin := _ORIGIN.search(entry.body):
            home = by_offset if origin[1] == "DW_FORM_ref_addr" else entry.unit.entries
            return name(home[referenced_offset(origin[2])])
        return None

    return list(map(name, entries))
