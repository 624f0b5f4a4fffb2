"""Holds the open trace, its module and the tabs."""

from functools import partial
from pathlib import Path

from explorer import samples, wasm
from explorer.core import files
from explorer.wasm import Diff, Trace
from explorer.wasm.trace import ModuleSource
from explorer.widgets.parts import Content, Explorer, Piece, Source, Table, Tabs, Text, plural, redraws
from explorer.widgets.wasm.calls import CallsPage, FunctionsPage
from explorer.widgets.wasm.comparing import DiffPage
from explorer.widgets.wasm.events import EventsPage, HistoryPage
from explorer.widgets.wasm.files import RecordPage, SkippedPage
from explorer.widgets.wasm.memory import MemoryPage
from explorer.widgets.wasm.page import Page

_SAMPLE_MODULE = samples.path("wasm/wordcount.wasm")
_SAMPLES = {
    "wordcount, with its planted bug": samples.path("wasm/wordcount.liftoff.txt.gz"),
    "wordcount under TurboFan, with inlining": samples.path("wasm/wordcount.turbofan.txt.gz"),
}


class WasmTraceExplorer(Explorer):
    """Explores a path, bytes, pasted lines, a `Trace` or a `Diff`; with none, a sample."""

    trace: Trace

    def __init__(
        self, source: files.Source | Trace | Diff | None = None, module: ModuleSource = None
    ) -> None:
        super().__init__("Wasm trace")
        self.source = Source(
            on_open=self._open,
            on_paste=lambda text: self._show_with_module(wasm.parse(text)),
            samples={name: partial(self.load, path, _SAMPLE_MODULE) for name, path in _SAMPLES.items()},
            label="Trace",
            path_hint="the output of node --trace-wasm-memory, plain, gzipped or Parquet",
            paste_hint="Trace lines",
        )
        self.module_source = Source(
            on_open=self.use_module, label="Module", path_hint="the .wasm file, for names and source lines"
        )
        self._notes = Text(style="warning")
        self._summary = Text(style="muted")
        self._events, self._history, self._memory = EventsPage(self), HistoryPage(self), MemoryPage(self)
        self._diff = DiffPage(self)
        pages = [self._events, self._history, self._memory, FunctionsPage(self), CallsPage(self), self._diff]
        self.pages: dict[str, Page] = {p.tab: p for p in (*pages, SkippedPage(self), RecordPage(self))}
        self.tabs = Tabs(self.pages, fill=lambda title: self.pages[title].fill(self.trace))
        self.mount(self.source, self.module_source, self._summary, self._notes, self.tabs)
        if source is None:
            source, module = next(iter(_SAMPLES.values())), module or _SAMPLE_MODULE
        self.load(source, module)

    @redraws
    def load(self, source: files.Source | Trace | Diff, module: ModuleSource = None) -> None:
        """Show another trace."""
        is_text = isinstance(source, str) and not files.names_a_file(source) and " " in source
        if isinstance(source, Trace | Diff):
            trace = source.a if isinstance(source, Diff) else source
            self._show(trace if module is None else trace.with_module(module))
        else:
            self._show(wasm.parse(str(source), module) if is_text else wasm.load(source, module))
        self.source.opened(None if is_text else source)
        if isinstance(source, Diff):
            self.compare(source.b, source.rule)

    @redraws
    def use_module(self, module: ModuleSource, *, partial: bool = False) -> None:
        """Name the events by this module, or with None by none."""
        self._show(self.trace.with_module(module, partial=partial))

    @redraws
    def filter(self, text: str) -> None:
        """Go to the events and filter them."""
        self._events.table.filter(text)
        self.tabs.open(self._events.tab)

    @redraws
    def reveal(self, event: int) -> None:
        """Go to the events and choose the one with this id."""
        self._events.table.select(event)
        self.tabs.open(self._events.tab)
        self._events.table.rows.focus()

    @redraws
    def show_history(self, address: int, width: int = 1, memory: int = 0, event: int | None = None) -> None:
        """List every access to these bytes, with `event` chosen."""
        self.tabs.open(self._history.tab)
        self._history.show(address, width, memory, event)

    @redraws
    def show_memory(self, address: int, event: int | None = None, memory: int = 0, width: int = 1) -> None:
        """Show these bytes as they stood after `event`, by default the last."""
        self.tabs.open(self._memory.tab)
        if self.trace.memories:
            self._memory.show(address, event, memory, width)

    @redraws
    def compare(self, other: files.Source | Trace, rule: str | None = None) -> None:
        """Show another trace beside this one, at their first difference."""
        self._diff.compare(other, rule)
        self.tabs.filled.add(self._diff.tab)
        self.tabs.open(self._diff.tab)

    @redraws
    def show_tab(self, title: str) -> None:
        self.tabs.open(title)

    @property
    def diff(self) -> Diff | None:
        """The comparison that the Diff tab last showed."""
        return self._diff.diff

    @property
    def main_table(self) -> Table:
        return self.pages[self.tabs.current].table or self._events.table

    def _open(self, path: Path) -> None:
        self._show_with_module(wasm.load(path))

    def _show_with_module(self, trace: Trace) -> None:
        """Keep the module if it fits the new trace. It is read again, since it may have been rebuilt."""
        path = self.module_source.path
        module = path if path and path.is_file() else self.trace.module
        try:
            self._show(trace.with_module(module))
        except wasm.ModuleMismatchError as error:
            self._show(trace)
            if path != _SAMPLE_MODULE:
                anyway = Piece("Use it where it fits", action=partial(self.use_module, module, partial=True))
                self._notes.value = [
                    f"{error.mismatch}, so it is set aside. ",
                    anyway,
                    "\n",
                    self._notes.value,
                ]

    def _show(self, trace: Trace) -> None:
        self.trace = trace
        self.tabs.filled.clear()
        self.tabs.fill(self._events.tab)
        self.tabs.open(self.tabs.current)
        self.module_source.opened(trace.module and trace.module.binary.path)
        self._notes.value = "\n".join(trace.notes)
        summary: list[Content] = [plural(len(trace.events), "event"), ", "]
        skipped = f"{plural(trace.skipped_count, 'line')} skipped"
        summary.append(
            Piece(skipped, action=partial(self.show_tab, "Skipped")) if trace.skipped_count else skipped
        )
        if untraced := len(trace.untraced_writes):
            words = f"{plural(untraced, 'load')} after an untraced write"
            summary += [", ", Piece(words, action=partial(self.show_tab, self._memory.tab))]
        self._summary.value = [*summary, f". {trace.outcome}" if trace.outcome else ""]
