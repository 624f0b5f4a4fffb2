"""The parts that every explorer is made of. docs/architecture.md shows how they fit together."""

from explorer.widgets.parts.byte_map import ByteMap
from explorer.widgets.parts.bytes import Bytes
from explorer.widgets.parts.content import Content, Piece, hex_text, hue, plural
from explorer.widgets.parts.controls import Button, Choice, Input, Menu, Slider, TextArea, Toggle
from explorer.widgets.parts.explorer import Explorer, redraws
from explorer.widgets.parts.heat import HeatMap
from explorer.widgets.parts.layout import Bar, Split, Stack, Tabs
from explorer.widgets.parts.page import TabPage
from explorer.widgets.parts.panels import Bars, Box, Code, Facts, Grid, Text
from explorer.widgets.parts.part import Part
from explorer.widgets.parts.rows import Column, Record
from explorer.widgets.parts.source import Source
from explorer.widgets.parts.stepper import Stepper
from explorer.widgets.parts.table import Table
from explorer.widgets.parts.tree import Tree, TreeSource

__all__ = [
    "Bar", "Bars", "Box", "Button", "ByteMap", "Bytes", "Choice", "Code", "Column", "Content", "Explorer",
    "Facts", "Grid", "HeatMap", "Input", "Menu", "Part", "Piece", "Record", "Slider", "Source", "Split",
    "Stack", "Stepper", "TabPage", "Table", "Tabs", "Text", "TextArea", "Toggle", "Tree", "TreeSource",
    "hex_text", "hue", "plural", "redraws",
]  # fmt: skip
