"""Sends each kind of input to its view."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from explorer import ascend, samples
from explorer.ascend.chips import CHIPS, MODES, chip_table, mode_code
from explorer.ascend.loading import content_kind
from explorer.ascend.patterns import PatternSource, read_patterns
from explorer.ascend.reports import is_report
from explorer.ascend.tables import require_columns
from explorer.core import files, limits
from explorer.core.errors import ExplorerError, whole_number
from explorer.widgets.ascend.code_view import CodeView
from explorer.widgets.ascend.kernel_view import KernelView
from explorer.widgets.ascend.log_view import LogView
from explorer.widgets.parts import Bar, Choice, Explorer, Input, Source, Stack, Table, redraws

_SHARED_COLUMNS = ("word", "name", "kind", "mode", "byte_size", "bits")
_CODE_COLUMNS = ("msdebug_kind", "msdebug_size", "msdebug_differs", "cut_off")
_LOG_COLUMNS = ("line", "address", "pipe", "mnemonic", "operands")
_WORDS = """\
4020000d 41600000  # a conditional jump, and END
07260650 418e019c  # these mean different things in scalar and in SIMT code
41260000           # and this matches a pattern of each
0x15e0000515520000 # a vector launch takes two words"""
_DUMP = """\
 0040 01000200 00004041 00010407 01c00200  ......@A........
 0050 fdff2040 50062607 02002040 01000200  .. @P.&... @....
 0060 00006041                             ..`A"""


class AscendExplorer(Explorer):
    """Words, a dump, kernels or a simulator log; with nothing, some sample words.

    `source` is what `classify`, `sweep`, `load` or `load_log` takes or returns. `contiguous` reads words as
    one stretch of code; by default dumps and bytes are, and bare words are not. A kernel names its own chip.
    """

    def __init__(
        self,
        source: Any = None,
        chip: str | None = None,
        mode: str | None = None,
        patterns: PatternSource = None,
        *,
        contiguous: bool | None = None,
    ) -> None:
        super().__init__("Ascend")
        kernel = samples.path("ascend/synthetic.o")
        self.source = Source(
            on_open=self.load,
            on_paste=self._show_text,
            path_hint="a kernel, a library with kernels in it, a dump or a simulator log",
            paste_hint="words in hex or 0b binary, or the output of xxd, hexdump, objdump or a debugger",
            samples={
                "Words": _WORDS,
                "An objdump -s dump": _DUMP,
                "A synthetic 950 kernel": kernel,
                "That kernel, with an error report": partial(self._show_crash_sample, kernel),
                "A synthetic simulator log": samples.path("ascend/instr_log.dump"),
            },
        )
        self.chip = Choice("Chip", CHIPS, self._option_changed, chip_table(chip or "950"))
        self._patterns = read_patterns(patterns)
        named = str(patterns) if isinstance(patterns, str | os.PathLike) and "\n" not in str(patterns) else ""
        self._pattern_box = Input(
            "Patterns", self._use_patterns, named, placeholder="your CSV of names", width=20
        )
        self.code_view, self.kernel_view, self.log_view = (
            CodeView(self._option_changed),
            KernelView(),
            LogView(),
        )
        self.code_view.mode.value = None if mode is None else MODES[mode_code("950", mode)]
        self.view: CodeView | KernelView | LogView = self.code_view
        self._options, self._body = Bar(), Stack()
        self.mount(self.source, self._options, self._body)
        self.load(_WORDS if source is None else source)
        if contiguous is not None and self.view is self.code_view:
            self.code_view.contiguous.value = contiguous
            self._redo()

    @property
    def main_table(self) -> Table:
        return self.view.table

    @property
    def kernel(self) -> ascend.Kernel | None:
        """The kernel on screen, if one is."""
        return self.kernel_view.kernel if self.view is self.kernel_view else None

    @redraws
    def load(self, source: Any) -> None:
        if isinstance(source, str) and not files.names_a_file(source):
            return self.source.paste(source)
        source = list(source) if isinstance(source, Iterator | tuple | set) else source
        listed = source if isinstance(source, list) else [source]
        if listed and all(isinstance(each, ascend.Kernel) for each in listed):
            self._patterns = self._patterns or listed[0].patterns
            self._show_kernels(listed)
        elif isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
            self._show_file(source)
        elif isinstance(source, pd.DataFrame):
            self._show_table(source)
        else:
            self._show_code(source)
        self.source.paste_area.visible = False
        self.source.opened(source)

    @redraws
    def go_to(self, place: int | str) -> None:
        """Select the instruction at an address, or in a kernel the first one of a named function."""
        place = place if isinstance(place, str) else whole_number(place, "the address")
        if self.view is self.kernel_view:
            self.kernel_view.go_to(place)
        elif self.view is self.code_view and isinstance(place, int) and "target" in self.frame:
            self.code_view.listing.go_to(place)
        else:
            raise ExplorerError(
                "go_to takes an address in contiguous code, or an address or name in a kernel"
            )

    @redraws
    def locate(self, report: str) -> None:
        """Show where an AI Core error report points in the open kernels."""
        if self.view is not self.kernel_view:
            raise ExplorerError("this is an error report: open the kernel or library that it is about first")
        self.kernel_view.tabs.open("Error report")
        self.kernel_view.report.text.value = report
        self.kernel_view.report.locate(report)

    def _show_file(self, source: files.Source) -> None:
        kind = content_kind(source)
        if kind == "kernels":
            self._show_kernels(ascend.load(source, patterns=self._patterns))
        elif kind == "log":
            self._show_log(source)
        else:
            data = files.read_source(source, limits.CODE.most + 1)
            limits.CODE.check(len(data))
            if kind == "text":
                self._show_text(files.read_text(data))
            else:
                self._show_code(data)

    def _show_text(self, text: str) -> None:
        head = text[:4096].encode(errors="replace")
        if content_kind(head) == "log":
            self._show_log(text.encode(errors="replace"))
        elif is_report(text):
            self.locate(text)
        else:
            self._show_code(text)

    def _show_table(self, frame: pd.DataFrame) -> None:
        own = _LOG_COLUMNS if "cycle" in frame else _CODE_COLUMNS
        require_columns(frame, (*_SHARED_COLUMNS, *own), "classify, sweep, load_log or a kernel")
        chip = self.chip.value = frame.attrs.get("chip", self.chip.value)
        view = self.log_view if "cycle" in frame else self.code_view
        view.show(frame, chip, self._patterns)
        self._switch(view, None)

    def _show_code(self, source: Any) -> None:
        self.code_view.show(source, self.chip.value, self._patterns)
        self._switch(self.code_view, partial(self._show_code, source))

    def _show_log(self, source: files.Source) -> None:
        self.log_view.show(
            ascend.load_log(source, self.chip.value, self._patterns), self.chip.value, self._patterns
        )
        self._switch(self.log_view, partial(self._show_log, source))

    def _show_kernels(self, kernels: list[ascend.Kernel]) -> None:
        self.kernel_view.show([kernel.with_patterns(self._patterns) for kernel in kernels])
        self._switch(self.kernel_view, partial(self._show_kernels, kernels))

    def _show_crash_sample(self, kernel: Path) -> None:
        self.load(kernel)
        self.locate(files.read_text(samples.path("ascend/report.txt")))

    def _switch(self, view: CodeView | KernelView | LogView, redo: Callable[[], None] | None) -> None:
        """`redo` decodes the same input again, after an option has changed."""
        self.view, self._redo = view, redo or (lambda: None)
        self.chip.visible = redo is not None and view is not self.kernel_view
        self._pattern_box.visible = redo is not None
        self._options.parts = [self.chip, *view.controls, self._pattern_box]
        self._body.parts = [view]

    def _option_changed(self, _: object) -> None:
        self._redo()

    def _use_patterns(self, path: str) -> None:
        self._patterns = read_patterns(path.strip().strip("\"'") or None)
        self._redo()
