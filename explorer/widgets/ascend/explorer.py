"""The controls that all kinds of input share, and the tabs for each kind."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from explorer import ascend, samples
from explorer.core import files, warming
from explorer.core.ambiguity import AmbiguousError
from explorer.core.errors import ExplorerError, one_of, whole_number
from explorer.widgets import parts
from explorer.widgets.ascend import subjects
from explorer.widgets.ascend.code_page import CodePage
from explorer.widgets.ascend.function_pages import FunctionsPage, MixPage
from explorer.widgets.ascend.kernel_page import KernelPage, address_of, kernel_summary
from explorer.widgets.ascend.log_pages import HottestPage, TracePage, log_summary
from explorer.widgets.ascend.report_page import ReportPage
from explorer.widgets.ascend.subjects import Decoded, Kernels, Log, Report, Subject, Words, given
from explorer.widgets.ascend.texts import SET_NAMES, short_name
from explorer.widgets.parts import Call, Choice, Input, Part, Tracked, api, blame, named, redraws, run

_ROWS = {None: "as detected", False: "one row per word", True: "contiguous code"}
_WORDS = """\
4020000d 41600000  # a conditional jump, and END
07260650 418e019c  # these mean different things in scalar and in SIMT code
41260000           # and this matches a pattern of each
0x15e0000515520000 # a vector launch takes two words"""
_DUMP = """\
 0040 01000200 00004041 00010407 01c00200  ......@A........
 0050 fdff2040 50062607 02002040 01000200  .. @P.&... @....
 0060 00006041                             ..`A"""


class AscendExplorer(parts.Explorer[Subject]):
    """A widget for Ascend words, dumps, kernels, error reports and simulator logs.

    `source` is whatever `classify`, `sweep`, `load` or `load_log` takes or returns. With none, some sample
    words are shown. `contiguous` reads words as one stretch of code; by default dumps and bytes are read so,
    and bare words are not. `chip` does not apply to a kernel, which names its own.
    """

    patterns_call = Tracked[Call | None]()
    """Gives the user's patterns, if there are any."""
    opened = Tracked[Call]()
    """Gives the kernel, the log or the table that the tabs are about."""

    def __init__(
        self,
        source: Any = None,
        chip: str | None = None,
        mode: str | None = None,
        patterns: ascend.PatternSource = None,
        *,
        contiguous: bool | None = None,
    ) -> None:
        kernel = samples.path("ascend/synthetic.o")
        super().__init__(
            "Ascend",
            takes_pastes=True,
            path_hint="a kernel, a library with kernels in it, a dump, an error report or a simulator log",
            paste_hint="an error report, words in hex or binary, or the output of xxd, objdump or a debugger",
            samples={
                "Words": _WORDS,
                "An objdump -s dump": _DUMP,
                "A synthetic 950 kernel": kernel,
                "That kernel, with an error report": partial(self._show_crash_sample, kernel),
                "A synthetic simulator log": samples.path("ascend/instr_log.dump"),
            },
        )
        mode = None if mode is None else one_of("mode", str(mode).lower(), SET_NAMES)
        self.chip = Choice("Chip", ascend.CHIPS, value=ascend.chip_table(chip or "950"))
        self.given_chip = None if chip is None else self.chip.value
        self.mode = Choice("Instruction set", {None: "not known"} | SET_NAMES, value=mode)
        self.contiguous = Choice("Read as", _ROWS, value=None if contiguous is None else bool(contiguous))
        self.report = parts.TextArea(
            "Error report",
            self._use_report,
            placeholder="Paste the report's lines for each core, and the one with fault kernel_name=",
        )
        self._go_to_box = Input("Go to", self._go_to_typed, placeholder="address or function", width=20)
        self._take_patterns(patterns)
        self._log_readings = parts.Readings("Chip of the log")
        self._options, self._status = parts.Bar(), parts.Text(style="muted")
        self.mount(self._options, self._pattern_readings, self._log_readings, self._status)
        self.derive(self._offer_options, self._options)
        self.derive(self._open_subject, self.tab_area, self._status)
        with warming.if_compiling("end_of_binary"):
            self.load(_WORDS if source is None else source)

    def _take_patterns(self, patterns: ascend.PatternSource) -> None:
        with suppress(AmbiguousError):
            ascend.read_patterns(patterns)
        is_path = isinstance(patterns, str | os.PathLike) and "\n" not in str(patterns)
        self._given_patterns = None if is_path or patterns is None else named("table", patterns)
        hint = "the table that was given" if self._given_patterns else "your CSV of names"
        self._pattern_box = Input("Patterns", value=str(patterns) * is_path, placeholder=hint, width=20)
        self._pattern_readings = parts.Readings("Reading of the patterns")

    @property
    def kernel(self) -> ascend.Kernel | None:
        """The kernel on screen, or None if something else is shown."""
        return run(self.opened) if isinstance(self.subject, Kernels) and self.opened else None

    @property
    def asks_for_a_reading(self) -> bool:
        """Whether the words or the log have several readings, and wait for the user to choose."""
        if isinstance(self.subject, Log):
            return bool(self._log_readings.error)
        return isinstance(self.subject, Words) and bool(self.page(CodePage).readings.error)

    @redraws
    def go_to(self, place: int | str) -> None:
        """Select the instruction at an address, or in a kernel the first one of a named function."""
        place = place if isinstance(place, str) else whole_number(place, "the address")
        if kernel := self.kernel:
            address = address_of(kernel, place)
            self.open_page(KernelPage).listing.go_to(address)
        elif CodePage.tab in self.tabs and isinstance(place, int) and "target" in self.frame:
            self.page(CodePage).listing.go_to(place)
        else:
            raise ExplorerError(
                "there are addresses only in contiguous code, and addresses and names in an open kernel"
            )

    @redraws
    def locate(self, report: str) -> None:
        """Explain an AI Core error report, and show where it points if kernels are open."""
        if not isinstance(report, str):
            raise ExplorerError(f"the error report must be text, not {type(report).__name__}")
        if self._has_kernels:
            self._use_report(report)
            self.tab_area.open(ReportPage.tab)
        else:
            self.show_subject(Report(named("report", report)), text=report)

    def read(self, source: Any) -> Subject:
        return subjects.of_source(source)

    def read_paste(self, text: str) -> Subject:
        return subjects.of_text(text)

    def make_pages(self, subject: Subject) -> Sequence[parts.TabPage[Any]]:
        if isinstance(subject, Kernels):
            return [KernelPage(self), FunctionsPage(self), MixPage(self), ReportPage(self)]
        if isinstance(subject, Log) or (isinstance(subject, Decoded) and subject.is_log):
            return [TracePage(self), HottestPage(self)]
        return [ReportPage(self) if isinstance(subject, Report) else CodePage(self)]

    def show_subject(self, subject: Subject, source: object = None, **options: Any) -> None:
        if isinstance(subject, Report) and self._has_kernels:
            self.locate(run(subject.text))
            self.source.box.value = str(self.source.path or "")
            return
        super().show_subject(subject, source, **options)
        if isinstance(subject, Report):
            # The report waits in this box for its kernel.
            self.report.value = run(subject.text)

    def _edit_paste(self, text: str) -> None:
        if self._has_kernels and ascend.is_report(text):
            self.source.paste_area.visible = False
            self.locate(text)
        else:
            super()._edit_paste(text)

    @property
    def _has_kernels(self) -> bool:
        return isinstance(self.subject, Kernels) and self._body.visible

    def _use_report(self, text: str) -> None:
        """An entry was chosen for one report, so it must not beat the entry that the next one names."""
        self.report.value = text
        if self._has_kernels:
            self.page(ReportPage).entry.value = None

    def _show_crash_sample(self, kernel: Path) -> None:
        self.load(kernel)
        self.locate(files.read_text(samples.path("ascend/report.txt")))

    def _go_to_typed(self, text: str) -> None:
        if text.strip():
            self.go_to(text.strip())

    def _offer_options(self) -> None:
        self._options.parts = (
            [] if isinstance(self.subject, Decoded | Report) else [*self._controls(), self._pattern_box]
        )

    def _controls(self) -> Iterator[Part]:
        subject = self.subject
        if isinstance(subject, Kernels):
            choice = self.page(KernelPage).choice
            choice.options = {key: f"{short_name(key[0])} ({run(k).chip})" for key, k in subject.each.items()}
            if choice.value not in subject.each:
                sound = (key for key, kernel in subject.each.items() if not run(kernel).is_damaged)
                choice.value = next(sound, next(iter(subject.each)))
            yield from [choice] * (len(subject.each) > 1)
            yield self._go_to_box
            return
        yield self.page(TracePage).chip if isinstance(subject, Log) else self.chip
        if isinstance(subject, Words):
            yield from [self.mode] * (self.chip.value == "950")
            yield self.contiguous
            yield from [self.page(CodePage).order] * isinstance(run(subject.words), str)

    def _open_subject(self) -> None:
        subject = self.subject
        self.opened, self._status.value = None, ""  # type: ignore[assignment]
        self._pattern_readings.clear()
        self._log_readings.clear()
        if isinstance(subject, Report):
            return
        if isinstance(subject, Decoded):
            # A table is decoded already, so it has no Patterns box to show an error under.
            self.opened, self.patterns_call = subject.rows, None
            with suppress(ExplorerError):
                self.patterns_call = self._read_patterns()
            self._status.value = log_summary(run(self.opened)) if subject.is_log else ""
            return
        self.patterns_call = self._read_patterns()
        if isinstance(subject, Kernels):
            kernel = subject.each[self.page(KernelPage).choice.value]
            with blame(self.source.field if len(subject.each) == 1 else self.tab_area):
                self.opened = self.with_patterns(kernel)
                self._status.value = list(kernel_summary(run(self.opened)))
        elif isinstance(subject, Log):
            with blame(self.source.field):
                self.opened = self._log_readings.read(subject, partial(self._read_log, subject))
                self._status.value = log_summary(run(self.opened))

    def _read_log(self, subject: Log, **reading: Any) -> Call:
        options = given(chip=self.page(TracePage).chip.value, patterns=self.patterns_call) | reading
        log = named("log", api.ascend.load_log(subject.source, **options))
        run(log)
        return log

    def with_patterns(self, kernel: Call) -> Call:
        """Return the call for this kernel with the user's patterns."""
        return kernel.with_patterns(self.patterns_call) if self.patterns_call else kernel

    def chip_of(self, rows: Call) -> str:
        """Return the chip that a table was decoded for."""
        return str(run(rows).attrs.get("chip") or self.chip.value)

    @property
    def patterns(self) -> ascend.PatternSource:
        """The instruction patterns from the Patterns box or the constructor, or None."""
        return run(self.patterns_call) if self.patterns_call else None

    def _read_patterns(self) -> Call | None:
        path = self._pattern_box.value.strip().strip("\"'")
        table = Path(path) if path else self._given_patterns
        if table is None:
            return None

        def attempt(**reading: Any) -> Call:
            patterns = named("patterns", api.ascend.read_patterns(table, **reading))
            run(patterns)
            return patterns

        with blame(self._pattern_box):
            return self._pattern_readings.read(files.read_source(path) if path else None, attempt)
