"""The tab that shows two traces side by side."""

from functools import partial

from explorer import samples, wasm
from explorer.core import files
from explorer.core.errors import one_of
from explorer.wasm import Diff, Trace
from explorer.wasm.comparison.verdicts import RULES
from explorer.widgets.parts import Choice, Column, Content, Facts, Piece, Record, Source, Table, Text, plural
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.page import Page

_MARKS = {"differs": "error", "omitted": "muted", "uncompared": "warning"}


class DiffPage(Page):
    tab = "Diff"
    table: Table

    def build(self) -> None:
        self.other: Trace | None = None
        self.diff: Diff | None = None
        sample = {"wordcount under TurboFan": samples.path("wasm/wordcount.turbofan.txt.gz")}
        self.source = Source(on_open=self.compare, samples=sample, label="Other trace")
        self._rule = Choice("Rule", RULES, lambda rule: self.fill(self.host.trace))
        self.source.tools.parts = [*self.source.tools.parts, self._rule]
        self._verdict = Text()
        self.table = Table(
            "Pairs",
            [
                Column("a", render=partial(self._side, "a"), right=False, title="This trace"),
                Column("b", render=partial(self._side, "b"), right=False, title="The other trace"),
                Column("reason"),
            ],
            on_select=self._show_lines,
            mark=lambda pair: _MARKS.get(pair["verdict"], ""),
            height=12,
            empty="Open another trace of the same program to see where the two part.",
            facets=["verdict", "reason", "stream"],
            code="diff.pairs",
        )
        self._lines = Facts()
        self.parts = [self.source, self._verdict, self.table, self._lines]

    def compare(self, other: files.Source | Trace, rule: str | None = None) -> None:
        rule = one_of("rule", rule or self._rule.value, RULES)
        loaded = other if isinstance(other, Trace) else self._load(other)
        self.show(wasm.diff(self.host.trace, loaded, rule))
        self.source.opened(other)

    def _load(self, source: files.Source) -> Trace:
        trace = wasm.load(source)
        try:
            return trace.with_module(self.host.trace.module)
        except wasm.ModuleMismatchError:
            return trace

    def fill(self, trace: Trace) -> None:
        if self.other is None:
            return
        try:
            self.show(wasm.diff(trace, self.other, self._rule.value))
        except wasm.IncomparableError as error:
            if self.diff:
                self.table.show(self.diff.pairs.iloc[:0])
            self._verdict.value, self._verdict.style = str(error), "warning"

    def show(self, diff: Diff) -> None:
        self.diff, self.other, self._rule.value = diff, diff.b, diff.rule
        self.table.show(diff.pairs, keep_filter=False)
        self._lines.show([])
        counts = diff.pairs["verdict"].value_counts()
        said: list[Content] = ["No difference." if diff.rule == "v8" else "No real difference."]
        if diff.first:
            first = partial(self.table.select, diff.first.pair)
            differences = self._count(plural(counts["differs"], "difference"), "differs")
            said = [differences, ". ", Piece("Go to the first", action=first), f" ({diff.first.reason})."]
            first()
        for verdict, words in (("omitted", "traced in one run only"), ("uncompared", "not comparable")):
            if counts[verdict]:
                said += [" ", self._count(f"{counts[verdict]:,} {words}", verdict), "."]
        said += [f" {note}" for note in diff.notes]
        self._verdict.value, self._verdict.style = said, "warning" if diff.first else "note"

    def _count(self, text: str, verdict: str) -> Piece:
        return Piece(text, action=partial(self.table.filter, f'verdict == "{verdict}"'))

    def _side(self, side: str, pair: Record) -> Content:
        if (event := pair[side]) is None:
            return Piece("—", "muted")
        trace = getattr(self.diff, side)
        number = self.link(event, str(event)) if side == "a" else Piece(str(event), "muted")
        return [number, " ", cells.summary(trace, cells.event_record(trace, event))]

    def _show_lines(self, pair: Record) -> None:
        traces = {side: getattr(self.diff, side) for side in "ab" if pair[side] is not None}
        self._lines.show(
            (
                f"{side}: {trace.name}, line {trace.events['line'].iloc[pair[side]]}",
                trace.text(pair[side], quick=True) or "",
            )
            for side, trace in traces.items()
        )
