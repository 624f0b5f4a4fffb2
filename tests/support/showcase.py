"""An explorer made of every shared part, on made-up data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core import files
from explorer.core.errors import DecodeError
from explorer.core.scalars import parse_integer
from explorer.core.steps import Span, Step
from explorer.widgets import parts
from explorer.widgets.parts import Box, Column, Piece, hex_text

HOSTILE = ["<img src=x onerror=alert(1)>", "Vec<u8>", "$a$b", "=cmd()"]
TOP = 2**64 - 1


def numbered_frame(count):
    numbers = np.arange(count)
    return pd.DataFrame(
        {
            "number": numbers,
            "kind": pd.Categorical.from_codes(numbers % 2, ["store", "load"]),
            "address": np.uint64(TOP) - numbers.astype(np.uint64),
            "name": pd.Categorical.from_codes(numbers % 4, HOSTILE),
        }
    )


class Decimals:
    """Node n has the children 10n to 10n + 9, up to 9,999."""

    def __len__(self):
        return 9999

    def __contains__(self, node):
        return 1 <= node <= len(self)

    def roots(self):
        return np.arange(1, 10)

    def children(self, node):
        return np.arange(10 * node, 10 * node + 10 if node < 1000 else 0)

    def parent(self, node):
        return node // 10 or None

    def has_children(self, nodes):
        return nodes < 1000

    def describe(self, nodes):
        return pd.DataFrame({"node": [f"n{node}" for node in nodes]}, index=nodes)


def shouted(rows):
    return rows["kind"].astype("str").str.upper()


class TablePage(parts.TabPage):
    tab = "Table"

    def build(self):
        self.most = parts.Input("Most rows", width=8)
        self.facts = parts.Facts("Choose a row.")
        columns = [
            Column("number"),
            Column("kind"),
            Column("address", hex_text),
            Column("name"),
            Column("loud", lambda text: text[:2], derive=parts.named("shouted", shouted)),
        ]
        self.table = parts.Table("Numbers", columns, key=["number"], facets=["kind"])
        self.parts = [parts.Split(self.table, self.facts), self.most]
        self.derive(self.list_numbers, self.table, blame=self.most)
        self.derive(self.describe, self.facts)

    def list_numbers(self):
        numbers = self.host.subject.numbers
        if self.most.value:
            numbers = numbers.head(parse_integer(self.most.value, "the number of rows"))
        arrows = np.full(len(parts.run(numbers)), -1)
        if len(arrows) > 40:
            arrows[[1, 5, 8]] = 9, 3, 40
        self.table.show(numbers, arrows=arrows)

    def describe(self):
        link = Piece("to node 4321", action=lambda: self.host.show_node(4321))
        row = self.table.selected
        self.facts.show(
            {"address": hex_text(row["address"]), "name": row["name"], "link": link} if row else {}
        )


class TreePage(parts.TabPage):
    tab = "Tree"

    def build(self):
        self.table = parts.TreeTable("Nodes", [Column("node")], height=8)
        self.parts = [self.table]
        self.derive(self.list_nodes, self.table)

    def list_nodes(self):
        nodes = self.host.nodes
        self.table.show_tree(parts.named("nodes", nodes).describe(range(1, len(nodes) + 1)), nodes)


class StepsPage(parts.TabPage):
    tab = "Steps"

    def build(self):
        self.bytes = parts.Bytes("Data", lambda offset: self.stepper.go(offset // 4), height=4)
        spans = [Span(start, start + 4, f"word {start // 4}") for start in range(0, 200, 4)]
        self.bytes.show(bytes(range(200)), spans)
        self.stepper = parts.Stepper(bytes_view=self.bytes)
        self.stepper.show([Step("read", span, f"Read {span.label}.", {"cursor": span.end}) for span in spans])
        grid, bars, code = parts.Grid("Bits"), parts.Bars("Mix"), parts.Code("Source")
        grid.show([("0", [Box("tag", 1, "hue0"), Box("hole", 3, "gap"), Box(HOSTILE[0], 4, "hue1 lit")])], 8)
        bars.show(HOSTILE, {"loads": [4, 3, 2, 1], "stores": [1, 0, 2, 1]})
        code.show(HOSTILE, first=54, lit=55)
        self.parts = [self.stepper, self.bytes, grid, bars, code]


class Subject(NamedTuple):
    numbers: parts.Call
    measure: str


class Showcase(parts.Explorer):
    def __init__(self, count=1000, nodes=None):
        super().__init__("Showcase", takes_pastes=True, samples={"Short": "abc"})
        self.nodes = nodes or Decimals()
        self.numbers = parts.named("numbers", numbered_frame(count))
        measured = parts.Text()
        self.mount(measured)
        self.derive(lambda: setattr(measured, "value", self.subject.measure), measured)
        self.load(b"")

    def read(self, source):
        return Subject(
            self.numbers, f"{files.source_name(source)} has {len(files.read_source(source))} bytes"
        )

    def read_paste(self, text):
        if "?" in text:
            raise DecodeError("a question mark", line=1).advising("pass marks=True")
        return Subject(self.numbers, f"{len(text)} characters")

    def make_pages(self, subject):
        return [TablePage(self), TreePage(self), StepsPage(self)]

    @parts.redraws
    def show_node(self, node):
        self.open_page(TreePage)
        self.reveal(node)
