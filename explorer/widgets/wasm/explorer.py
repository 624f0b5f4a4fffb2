"""Holds the open trace, its module and the tabs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import traitlets

from explorer import samples, wasm
from explorer.core import drafts, files, warming
from explorer.core.errors import ExplorerError
from explorer.core.filters import FilterError
from explorer.wasm import Diff, ModuleSource, Trace
from explorer.widgets.parts import (
    Call,
    Content,
    Explorer,
    Piece,
    Source,
    TabPage,
    Text,
    api,
    file_argument,
    is_unattended,
    named,
    offering,
    plural,
    redraws,
    run,
    spelt_as,
)
from explorer.widgets.wasm.calls import CallsPage, FunctionsPage
from explorer.widgets.wasm.comparing import DiffPage
from explorer.widgets.wasm.events import EventsPage, HistoryPage
from explorer.widgets.wasm.excerpts import Lines, read_what_fits
from explorer.widgets.wasm.frames import frame_text, user_frame
from explorer.widgets.wasm.heap import AllocationsPage, FaultsPage
from explorer.widgets.wasm.memory import MemoryPage
from explorer.widgets.wasm.page import Subject
from explorer.widgets.wasm.recording import RecordPage
from explorer.widgets.wasm.skipped import SkippedPage

_SAMPLES = {
    name: (samples.path(f"wasm/{trace}.txt.gz"), samples.path(f"wasm/{trace.partition('.')[0]}.wasm"))
    for name, trace in {
        "wordcount, with its planted bug": "wordcount.liftoff",
        "wordcount under TurboFan, with inlining": "wordcount.turbofan",
        "accounts, with heap faults": "accounts",
    }.items()
}
_DRAFT_NOTE = "Source lines, variables and findings follow once their decoders are compiled."
_PAGES = (
    EventsPage,
    HistoryPage,
    MemoryPage,
    FaultsPage,
    AllocationsPage,
    FunctionsPage,
    CallsPage,
    DiffPage,
    SkippedPage,
)


class WasmTraceExplorer(Explorer[Subject]):
    """A widget for V8's traces of WebAssembly.

    The trace is a path, bytes, pasted lines, a `Trace` or a `Diff`. With none, a sample is shown. `module` is
    the `.wasm` file that was run, which gives the events their names and source lines.
    """

    def __init__(
        self, source: files.Source | Trace | Diff | None = None, module: ModuleSource = None
    ) -> None:
        super().__init__(
            "Wasm trace",
            takes_pastes=True,
            samples={name: partial(self.load, *paths) for name, paths in _SAMPLES.items()},
            label="Trace",
            path_hint="the output of node --trace-wasm-memory, plain, gzipped or Parquet",
            paste_hint="Trace lines",
        )
        self.module_source = Source(
            on_open=self.use_module,
            on_clear=partial(self.use_module, None),
            label="Module",
            path_hint="the .wasm file, for names and source lines",
        )
        self._summary, self._notes = Text(style="muted"), Text(style="warning")
        # What is typed there is a command, so it outlasts the trace.
        self._recorder = RecordPage(self)
        self._visited_tab = ""
        """The open tab, if a method went there to show something, rather than being asked for the tab."""
        self.mount(self.module_source, self._summary, self._notes)
        self.derive(self._summarise, self._summary, self._notes)
        if source is None:
            source, its_module = next(iter(_SAMPLES.values()))
            module = module or its_module
        with warming.if_compiling("end_of_trace" if module is None else "end_of_named_trace") as helpers:
            with drafts.drafting(is_allowed=not is_unattended()) as left_out:
                self.load(source, module)
            if left_out:
                draft = self.subject.trace
                whole = spelt_as(draft, draft.with_module(draft.module))
                self.keep_as_draft(partial(run, whole), helpers.pop_all())
                self._subject = self.subject._replace(origin=whole, trace=whole)

    @property
    def trace(self) -> Trace:
        """The trace that is shown, named by the module if there is one."""
        trace: Trace = run(self.subject.trace)
        return trace

    @property
    def diff(self) -> Diff | None:
        """The comparison in the Diff tab, or None if no other trace is open."""
        comparison = self.page(DiffPage).comparison
        return None if comparison is None else run(comparison)

    @redraws
    def load(
        self, source: files.Source | Trace | Diff, module: ModuleSource = None, lines: Lines | None = None
    ) -> None:
        """Show another trace, named by `module`. The same path again keeps your place.

        `lines=(start, stop)` shows only those lines of a file. One that is too large opens at its start.
        """
        given = _module_argument(module)
        modules = [] if given is None else [given]
        is_text = isinstance(source, str) and not files.names_a_file(source) and " " in source
        diff = named("diff", source)
        excerpt: Content = ""
        if isinstance(source, Trace | Diff):
            call = diff.a if isinstance(source, Diff) else named("given" if modules else "trace", source)
            call = call.with_module(given) if modules else call
            trace = call if isinstance(source, Trace) and not modules else named("trace", call)
        elif is_text:
            trace = named("trace", api.wasm.parse(named("text", source), *modules))
        else:
            trace, excerpt = read_what_fits(source, modules, lines, partial(self._show_lines, source))
        run(trace)
        self.show_subject(
            Subject(trace, trace, given, excerpt=excerpt), source, text=str(source) if is_text else None
        )
        if isinstance(source, Diff):
            self.page(DiffPage).compare(diff.b, source.rule)
            self._visit(DiffPage.tab)

    def open_file(self, path: os.PathLike[str]) -> None:
        self.show_subject(self.read(path), path)

    def read(self, source: files.Source) -> Subject:
        origin, excerpt = read_what_fits(source, [], None, partial(self._show_lines, source))
        return self._under_present_module(origin)._replace(excerpt=excerpt)

    def _show_lines(self, source: files.Source, lines: Lines) -> None:
        self.load(source, self.module_source.path or self.trace.module, lines)

    def read_paste(self, text: str) -> Subject:
        return self._under_present_module(named("trace", api.wasm.parse(named("text", text))))

    def _under_present_module(self, origin: Call) -> Subject:
        """Keep the module if it fits the new trace. It is read again, since it may have been rebuilt."""
        run(origin)
        path = self.module_source.path
        module = _module_argument(path) if path and path.is_file() else self.subject.module
        if module is None:
            module = _module_argument(self.trace.module)
        try:
            return _named_by(origin, module)
        except wasm.ModuleMismatchError as error:
            assert module is not None
            aside: Content = [f"{error.mismatch}, so it is set aside. ", self._use_anyway(run(module))]
            is_sample = any(path == sample for _, sample in _SAMPLES.values())
            return Subject(origin, origin, set_aside="" if is_sample else aside)

    def make_pages(self, subject: Subject) -> Sequence[TabPage[Any]]:
        return [*(kind(self) for kind in _PAGES), self._recorder]

    def show_subject(self, *arguments: Any, **options: Any) -> None:
        super().show_subject(*arguments, **options)
        self._show_module()

    @redraws
    def use_module(self, module: ModuleSource, *, partial: bool = False) -> None:
        """Name the events by this module, or with None by none. `partial` accepts one that fits only some."""
        try:
            renamed = _named_by(self.subject.origin, _module_argument(module), partial)
            self._subject = renamed._replace(excerpt=self.subject.excerpt)
        except wasm.ModuleMismatchError as error:
            raise offering(error, Piece("Was it rebuilt since?"), self._use_anyway(module)) from None
        self._show_module()

    def _use_anyway(self, module: ModuleSource) -> Piece:
        title = "For a trace that covers several modules"
        return Piece(
            "Use it where it fits", action=partial(self.use_module, module, partial=True), title=title
        )

    def _show_module(self) -> None:
        module = self.trace.module
        self.module_source.opened(module and (module.binary.path or module))

    def _summarise(self) -> None:
        trace, aside = self.trace, self.subject.set_aside
        if drafts.is_draft():
            self._summary.value = f"{plural(len(trace.events), 'event')}. {_DRAFT_NOTE}"
            return
        notes = [note for note in (self.subject.excerpt, aside, *trace.notes) if note]
        self._notes.value = [["\n" * bool(row), note] for row, note in enumerate(notes)]
        summary: list[Content] = [plural(len(trace.events), "event"), ", "]
        skipped = f"{plural(trace.skipped_count, 'line')} skipped"
        summary.append(
            Piece(skipped, action=partial(self.show_tab, SkippedPage.tab)) if trace.skipped_count else skipped
        )
        if faults := len(trace.heap_faults):
            summary += [
                ", ",
                Piece(plural(faults, "heap fault"), "error", partial(self.show_tab, FaultsPage.tab)),
            ]
        if frame := user_frame(trace.trap_stack):
            summary += [
                ", ",
                Piece(f"a trap in {frame_text(frame)}", "error", partial(self.show_event, None)),
            ]
        if untraced := len(trace.untraced_writes):
            words = f"{plural(untraced, 'load')} after an untraced write"
            summary += [", ", Piece(words, action=partial(self.show_tab, MemoryPage.tab))]
        self._summary.value = [*summary, f". {trace.outcome}" if trace.outcome else ""]

    @redraws
    def filter(self, text: str) -> None:
        """Filter the open tab's rows, or go to the events if the filter suits only them.

        After `show_history`, `show_memory` or `compare`, the events come first. `filter_text` always acts on
        the open tab. A mistake is raised, and the rows stay as they were.
        """
        table = self._shown_table
        attempts = [partial(self.show_events, text)]
        if table and table.arrangement.answer.columns:
            attempts.insert(bool(self._visited_tab), partial(table.filter, text))
        mistakes = []
        for attempt in attempts:
            try:
                return attempt()
            except FilterError as mistake:
                mistakes.append(mistake)
        raise mistakes[0]

    @redraws
    def reveal(self, label: Any) -> None:
        """Choose the open tab's row with this label, or if it has none, the event with this id.

        After `show_history`, `show_memory` or `compare`, the label is an event's id. `selected` always acts
        on the open tab.
        """
        table = self._shown_table
        if table and not self._visited_tab and (label is None or table.has(label)):
            super().reveal(label)
        else:
            self.show_event(label)

    @redraws
    def show_events(self, text: str) -> None:
        """Go to the events and filter them."""
        with self._back_on_error():
            self.open_page(EventsPage).table.filter(text)

    @redraws
    def show_event(self, event: int | None) -> None:
        """Go to the events and choose the one with this id. With None, any trap is described."""
        with self._back_on_error():
            self.open_page(EventsPage)
            super().reveal(event)

    @contextmanager
    def _back_on_error(self) -> Iterator[None]:
        tab, visited = self.tab_area.current, self._visited_tab
        try:
            yield
        except ExplorerError:
            self.tab_area.open(tab)
            self._visited_tab = visited
            raise

    @redraws
    def show_history(self, address: int, width: int = 1, memory: int = 0, event: int | None = None) -> None:
        """List every access to these bytes, with `event` chosen."""
        page = self.page(HistoryPage)
        page.place.point(self.trace, address, width, memory, event)
        self._visit(page.tab)
        if page.table.has(event):
            super().reveal(event)

    @redraws
    def show_memory(self, address: int, event: int | None = None, memory: int = 0, width: int = 1) -> None:
        """Show these bytes as they stood after `event`, by default the last."""
        self.page(MemoryPage).point(address, event, memory, width)
        self._visit(MemoryPage.tab)

    @redraws
    def compare(self, other: files.Source | Trace, rule: str | None = None) -> None:
        """Show another trace beside this one, at their first difference."""
        self.page(DiffPage).compare(other, rule)
        self._visit(DiffPage.tab)

    @redraws
    def show_tab(self, title: str) -> None:
        """Open one of `tabs`."""
        super().show_tab(title)
        self._visited_tab = ""

    def _visit(self, tab: str) -> None:
        self.tab_area.open(tab)
        self._visited_tab = "" if self._is_in_event else tab
        self.settle()

    @traitlets.observe("tab")
    def _end_visit(self, change: dict[str, Any]) -> None:
        if change["new"] != self._visited_tab:
            self._visited_tab = ""


def _module_argument(module: ModuleSource) -> Call | None:
    if isinstance(module, str | os.PathLike):
        return file_argument(module)
    return None if module is None else named("module", module)


def _named_by(origin: Call, module: Call | None, is_partial: bool = False) -> Subject:
    if module is None and not run(origin).module:
        return Subject(origin, origin)
    trace = named("named", origin.with_module(module, **({"partial": True} if is_partial else {})))
    run(trace)
    return Subject(origin, trace, module)
