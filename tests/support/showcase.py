"""An explorer made of every shared part, on made-up data."""

import numpy as np
import pandas as pd

from explorer.core.errors import DecodeError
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


class Showcase(parts.Explorer):
    def __init__(self, count=1000):
        super().__init__("Showcase")
        self.source = parts.Source(
            on_open=self.measure_file, on_paste=self.measure_text, samples={"Short": "abc"}
        )
        self.measured = parts.Text()
        self.facts = parts.Facts("Choose a row.")
        columns = [Column("number"), Column("kind"), Column("address", hex_text), Column("name")]
        self.table = parts.Table("Numbers", columns, on_select=self.describe, facets=["kind"])
        arrows = np.full(count, -1)
        arrows[[1, 5, 8]] = 9, 3, 40
        self.table.show(numbered_frame(count), arrows=arrows)
        self.tree = parts.Tree("Nodes", [Column("node")], height=8)
        self.tree.show(Decimals())
        self.bytes = parts.Bytes("Data", lambda offset: self.stepper.go(offset // 4), height=4)
        spans = [Span(start, start + 4, f"word {start // 4}") for start in range(0, 200, 4)]
        self.bytes.show(bytes(range(200)), spans)
        self.stepper = parts.Stepper(bytes_view=self.bytes)
        self.stepper.show([Step("read", span, f"Read {span.label}.", {"cursor": span.end}) for span in spans])
        grid, bars, code = parts.Grid("Bits"), parts.Bars("Mix"), parts.Code("Source")
        grid.show([("0", [Box("tag", 1, "hue0"), Box("hole", 3, "gap"), Box(HOSTILE[0], 4, "hue1 lit")])], 8)
        bars.show(HOSTILE, {"loads": [4, 3, 2, 1], "stores": [1, 0, 2, 1]})
        code.show(HOSTILE, first=54, lit=55)
        self.tabs = parts.Tabs(
            {
                "Table": parts.Split(self.table, self.facts),
                "Tree": self.tree,
                "Steps": parts.Stack(self.stepper, self.bytes, grid, bars, code),
            }
        )
        self.mount(self.source, self.measured, self.tabs)

    def measure_file(self, path):
        self.measured.value = f"{path.name} has {len(path.read_bytes())} bytes"

    def measure_text(self, text):
        if "?" in text:
            raise DecodeError("a question mark", line=1)
        self.measured.value = f"{len(text)} characters"

    def describe(self, record):
        link = Piece("to node 4321", action=lambda: self.reveal(4321))
        self.facts.show({"address": hex_text(record["address"]), "name": record["name"], "link": link})

    @parts.redraws
    def reveal(self, node):
        self.tabs.open("Tree")
        self.tree.reveal(node)
        self.tree.focus()

    @property
    def main_table(self):
        return self.table
