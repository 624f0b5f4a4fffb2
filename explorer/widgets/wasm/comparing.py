"""The tab that shows two traces side by side."""

from dataclasses import replace
from functools import partial

from explorer import samples, wasm
from explorer.core import files
from explorer.core.errors import one_of
from explorer.wasm import Diff, Trace
from explorer.widgets.parts import (
    Call,
    Choice,
    Column,
    Content,
    Facts,
    Piece,
    Record,
    Source,
    Table,
    Text,
    Tracked,
    api,
    file_argument,
    hex_text,
    named,
    plural,
    records_of,
    run,
    untracked,
)
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.columns import VALUE, name_column
from explorer.widgets.wasm.page import Page

_MARKS = {"differs": "error", "omitted": "muted", "uncompared": "warning"}
_HEADLINES = {
    "same": "No real difference.",
    "different": "The runs differ.",
    "unknown": "Cannot tell whether the runs agree.",
}


class DiffPage(Page):
    tab = "Diff"
    table: Table
    _other = Tracked[Call | None]()

    def build(self) -> None:
        self._takes_module = False
        self._latest: tuple[tuple[Call, Call, str], Call] | None = None
        sample = {"wordcount under TurboFan": samples.path("wasm/wordcount.turbofan.txt.gz")}
        self.source = Source(on_open=self.compare, on_clear=self._clear, samples=sample, label="Other trace")
        self._rule = Choice("Rule", wasm.RULES)
        self.source.tools.parts = [*self.source.tools.parts, self._rule]
        self._runs, self._verdict = Facts(), Text()
        self.table = Table(
            "Pairs",
            key=["stream", "a", "b"],
            mark=lambda pair: _MARKS.get(pair["verdict"], ""),
            height=12,
            empty="Open another trace of the same program to see where the two part.",
            facets=["verdict", "reason", "stream"],
        )
        self._lines = Facts()
        self.parts = [self.source, self._runs, self._verdict, self.table, self._lines]
        self.derive(self._list_pairs, self._runs, self._verdict, self.table)
        self.derive(self._show_lines, self._lines)

    def compare(self, other: files.Source | Trace | Call, rule: str | None = None) -> None:
        rule = one_of("rule", rule or self._rule.value, wasm.RULES)
        is_loaded = isinstance(other, Trace | Call)
        call = named(
            "other", other if isinstance(other, Trace | Call) else api.wasm.load(file_argument(other))
        )
        run(call)
        if not self.source.holds(other):
            self.table.select(None)
        self._other, self._takes_module, self._rule.value = call, not is_loaded, rule
        self.source.opened(other)

    def _clear(self) -> None:
        self._other = self._latest = None
        self.source.opened(None)

    @property
    def comparison(self) -> Call | None:
        """The call of `diff` for what the controls hold. It is run once, however often it is asked for."""
        if self._other is None:
            return None
        inputs = trace, other, rule = self.host.subject.trace, self._other, self._rule.value
        if self._latest is None or self._latest[0] != inputs:
            self._latest = inputs, named("comparison", api.wasm.diff(trace, self._named(other), rule))
        return self._latest[1]

    def _named(self, other: Call) -> Call:
        """A trace that was opened from a file is named by the first one's module, if that fits."""
        if not self._takes_module or not self.host.trace.module:
            return other
        with_names = other.with_module(self.host.subject.trace.module)
        try:
            run(with_names)
        except wasm.ModuleMismatchError:
            return other
        return with_names

    def _list_pairs(self) -> None:
        if (comparison := self.comparison) is None:
            self._verdict.value, self._verdict.style = "", ""
            self._runs.show([])
            self.table.show(None)
            return
        diff = run(comparison)
        columns = [*self._side(comparison, "a"), Column("reason"), *self._side(comparison, "b")]
        is_new = self.table.show(comparison.pairs, columns)
        self._verdict.value, self._verdict.style = (
            self._said(diff),
            "note" if diff.verdict == "same" else "warning",
        )
        self._runs.show({row.id: _run_text(row) for row in records_of(diff.runs)})
        with untracked():
            if is_new and diff.first and not self.table.selected and not self.table.box.value:
                self.table.select(diff.first.pair)

    def _side(self, comparison: Call, side: str) -> list[Column]:
        trace: Trace = getattr(run(comparison), side)
        number = Column("b", title="The event in the other trace")
        if side == "a":
            number = Column(
                "a",
                dress=lambda pair, text: text and self.link(pair["a"], str(pair["a"])),
                title="The event in this trace",
            )
        columns = [
            Column("kind"),
            name_column(trace) if trace.function_names else Column("function"),
            *[Column("printed_function")] * (run(comparison).rule == "v8" and trace.module is not None),
            Column("address", hex_text),
            *[Column("global_index")] * bool(trace.events["global_index"].notna().any()),
            VALUE,
        ]
        return [
            number,
            *(replace(c, name=f"{c.name}_{side}", derive=comparison.column(c.name, side)) for c in columns),
        ]

    def _said(self, diff: Diff) -> Content:
        counts = diff.pairs["verdict"].value_counts()
        said: list[Content] = [_HEADLINES[diff.verdict]]
        if diff.first:
            first = Piece("Go to the first", action=partial(self.table.select, diff.first.pair))
            differences = self._count(plural(counts["differs"], "difference"), "differs")
            said += [" ", differences, ". ", first, f" ({diff.first.reason})."]
        elif diff.verdict == "same":
            said.append(f" {plural(counts['same'], 'pair')} of events compared.")
        for verdict, words in (("omitted", "traced in one run only"), ("uncompared", "not comparable")):
            if counts[verdict]:
                said += [" ", self._count(f"{counts[verdict]:,} {words}", verdict), "."]
        return said + [f"\n{note}" for note in diff.notes]

    def _count(self, text: str, verdict: str) -> Piece:
        return Piece(text, action=partial(self.table.filter, f'verdict == "{verdict}"'))

    def _show_lines(self) -> None:
        pair, facts = self.table.selected, []
        for side in "ab":
            if pair and pair[side] is not None and self.comparison is not None:
                trace = getattr(run(self.comparison), side)
                event = cells.event_record(trace, pair[side])
                text = Piece(trace.text(event.id, quick=True) or "", "muted")
                facts.append(
                    (f"{side}: {trace.name}, line {event['line']}", [cells.summary(trace, event), "\n", text])
                )
        self._lines.show(facts)


def _run_text(row: Record) -> Content:
    command = " ".join(filter(None, [row["name"], row["export"], row["arguments"]]))
    outcome = row["outcome"] or Piece("its arguments and outcome were not recorded", "muted")
    return [Piece(command, "code"), f", under {row['tier']}" if row["tier"] else "", "; ", outcome]
