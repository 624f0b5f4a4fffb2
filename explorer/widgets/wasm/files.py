"""The tabs for lines that gave no event, and for recording a new trace."""

import shlex

from explorer import wasm
from explorer.binary import container_format
from explorer.core.errors import ExplorerError
from explorer.wasm import Trace
from explorer.wasm.parsing.skipped_lines import OUTPUT
from explorer.widgets.parts import Bar, Button, Choice, Input, Table, Text, Toggle
from explorer.widgets.wasm.page import Page


class SkippedPage(Page):
    tab = "Skipped"
    table: Table

    def build(self) -> None:
        self.table = Table(
            "Skipped lines",
            mark=lambda row: "" if row["reason"] == OUTPUT else "warning",
            empty="Every line was read.",
            facets=["reason"],
            code="trace.skipped",
        )
        self.parts = [self.table]

    def fill(self, trace: Trace) -> None:
        self.table.show(trace.skipped)


class RecordPage(Page):
    tab = "Record"

    def build(self) -> None:
        self._program = Input("Run", placeholder="the path of a .wasm module or a script")
        self._export = Input("Export", placeholder="main", width=12)
        self._arguments = Input("Arguments", width=16)
        self._tier = Choice("Tier", ["liftoff", "turbofan", "mixed"])
        self._calls, self._globals = Toggle("Calls", value=True), Toggle("Globals")
        self._node = Input("Node", value="node", width=16)
        buttons = [
            Button("Record", lambda: self.host.load(self._record()), title="Run it and show its trace"),
            Button("Record and compare", self._compare, title="Run it and diff with the open trace"),
        ]
        self.parts = [
            Text("Runs the program under Node on the kernel's machine, for up to a minute.", "muted"),
            Bar(self._program, self._export, self._arguments),
            Bar(self._tier, self._calls, self._globals, self._node, *buttons),
        ]

    def fill(self, trace: Trace) -> None:
        if trace.module and trace.module.binary.path and not self._program.value:
            self._program.value = str(trace.module.binary.path)

    def _compare(self) -> None:
        self.host.compare(self._record())

    def _record(self) -> Trace:
        if not (program := self._program.value.strip()):
            raise ExplorerError("type the path of the module or script to run")
        try:
            arguments = shlex.split(self._arguments.value)
        except ValueError as error:
            raise ExplorerError(f"the arguments cannot be read: {error}") from None
        return wasm.record(
            program,
            arguments,
            export=self._export.value.strip() or None,
            module=None if container_format(program) else self.host.trace.module,
            tier=self._tier.value,
            calls=self._calls.value,
            globals=self._globals.value,
            node=self._node.value.strip(),
        )
