"""The tab that records a new trace."""

import os
import shlex

from explorer import wasm
from explorer.core.errors import ExplorerError
from explorer.wasm import Trace
from explorer.widgets.parts import Bar, Button, Choice, Input, Text, Toggle
from explorer.widgets.wasm.page import Page

_ANY_PROGRAM = "the path of a .wasm module or a script"


class RecordPage(Page):
    tab = "Record"

    def build(self) -> None:
        self._program = Input("Run")
        self._export = Input("Export", placeholder="main", width=12)
        self._arguments = Input("Arguments", width=16)
        self._module = Input("Its module", placeholder="the .wasm that a script runs", width=30)
        self._stdin = Input("Input", placeholder="text for stdin", width=16)
        self._folder = Input("Folder", placeholder="none is opened", width=16)
        self._instrument = Toggle("Bulk and host writes", value=True)
        self._tier = Choice("Tier", ["liftoff", "turbofan", "mixed"])
        self._calls, self._globals = Toggle("Calls", value=True), Toggle("Globals")
        self._node = Input("Node", value="node", width=16)
        buttons = [
            Button("Record", lambda: self.host.load(self._record()), title="Run it and show its trace"),
            Button("Record and compare", self._compare, title="Run it and diff with the open trace"),
        ]
        self.parts = [
            Text(
                "Runs the program under Node on the kernel's machine, for up to a minute. "
                "A WASI module sees only the Folder, as its root.",
                "muted",
            ),
            Bar(self._program, self._export, self._arguments),
            Bar(self._module, self._stdin, self._folder),
            Bar(self._tier, self._calls, self._globals, self._instrument, self._node, *buttons),
        ]
        self.derive(self._suggest_program, self._program)

    def _suggest_program(self) -> None:
        self._program.placeholder = self._module_path() or _ANY_PROGRAM

    def _module_path(self) -> str:
        module = self.host.trace.module
        return str(module.binary.path or "") if module else ""

    def _compare(self) -> None:
        self.host.compare(self._record())

    def _record(self) -> Trace:
        if not (program := self._program.value.strip() or self._module_path()):
            raise ExplorerError("type the path of the module or script to run")
        try:
            # On Windows a backslash is part of a path, and escapes nothing.
            typed = self._arguments.value
            arguments = shlex.split(typed.replace("\\", "\\\\") if os.name == "nt" else typed)
        except ValueError as error:
            raise ExplorerError(f"the arguments cannot be read: {error}") from None
        return wasm.record(
            program,
            arguments,
            export=self._export.value.strip() or None,
            module=self._module.value.strip() or None,
            stdin=self._stdin.value,
            folders={"/": folder} if (folder := self._folder.value.strip()) else None,
            instrument=self._instrument.value,
            tier=self._tier.value,
            calls=self._calls.value,
            globals=self._globals.value,
            node=self._node.value.strip(),
        )
