"""The parts that every explorer is made of. docs/architecture.md shows how they fit together."""

from explorer.widgets.parts.byte_map import ByteMap
from explorer.widgets.parts.bytes import Bytes
from explorer.widgets.parts.calls import Call, Hex, api, file_argument, given, named, run, spelt_as
from explorer.widgets.parts.canvas import redraws
from explorer.widgets.parts.column import Column, Record, records_of
from explorer.widgets.parts.content import Content, Piece, hex_text, hue, linked, plain, plural, shortened
from explorer.widgets.parts.controls import Button, Choice, Input, Menu, Slider, TextArea, Toggle
from explorer.widgets.parts.explorer import Explorer
from explorer.widgets.parts.failures import blame, offering
from explorer.widgets.parts.heat import HeatMap
from explorer.widgets.parts.layout import Bar, Split, Stack, Tabs
from explorer.widgets.parts.notice import is_unattended
from explorer.widgets.parts.page import TabPage
from explorer.widgets.parts.panels import Bars, Box, Code, Facts, Grid, Text
from explorer.widgets.parts.part import Part
from explorer.widgets.parts.readings import Readings
from explorer.widgets.parts.source import Source
from explorer.widgets.parts.stepper import Stepper
from explorer.widgets.parts.table import Table
from explorer.widgets.parts.tracking import Tracked, untracked
from explorer.widgets.parts.tree import TreeSource
from explorer.widgets.parts.tree_table import TreeTable
from explorer.widgets.parts.treemap import Tile, Treemap

__all__ = [
    "Bar",
    "Bars",
    "Box",
    "Button",
    "ByteMap",
    "Bytes",
    "Call",
    "Choice",
    "Code",
    "Column",
    "Content",
    "Explorer",
    "Facts",
    "Grid",
    "HeatMap",
    "Hex",
    "Input",
    "Menu",
    "Part",
    "Piece",
    "Readings",
    "Record",
    "Slider",
    "Source",
    "Split",
    "Stack",
    "Stepper",
    "TabPage",
    "Table",
    "Tabs",
    "Text",
    "TextArea",
    "Tile",
    "Toggle",
    "Tracked",
    "TreeSource",
    "TreeTable",
    "Treemap",
    "api",
    "blame",
    "file_argument",
    "given",
    "hex_text",
    "hue",
    "is_unattended",
    "linked",
    "named",
    "offering",
    "plain",
    "plural",
    "records_of",
    "redraws",
    "run",
    "shortened",
    "spelt_as",
    "untracked",
]  # fmt: skip
