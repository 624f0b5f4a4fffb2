"""The parts of the File tab that judge the debug information: coverage of variables, and faults."""

from functools import partial

from explorer import samples
from explorer.core import files
from explorer.dwarf import DebugInfo
from explorer.widgets.dwarf.page import Page
from explorer.widgets.parts import (
    Bar,
    Bars,
    Call,
    Choice,
    Column,
    Content,
    Piece,
    Record,
    Source,
    Split,
    Stack,
    Table,
    Text,
    Tracked,
    api,
    linked,
    plural,
    run,
)

_VIEWS = {"function": "functions, worst first", "variable": "variables", "change": "changes in another build"}
_NO_VARIABLES = "No function with code describes a variable. Build with -g."
_NO_OTHER = "Open another build above, such as one with other optimisations."
_SAMPLES = {"The small program's next revision": samples.path("dwarf/inventory-revised")}
_STYLES = {"lost": "error", "worse": "warning", "better": "good", "gained": "good"}
_count, _share = "{:,}".format, "{:.1%}".format


class CoveragePanel(Stack):
    """The coverage of a page's file as a table and a histogram, or what another build changes in it."""

    other = Tracked[Call | None]()

    def __init__(self, page: Page) -> None:
        self._page = page
        self.view = Choice("List", _VIEWS)
        self._summary = Text(style="muted grow")
        self._source = Source(
            on_open=self.compare,
            on_clear=partial(self._use, None),
            samples=_SAMPLES,
            label="Build to compare",
        )
        self._role = Choice("That build is", {"new": "newer", "old": "older"})
        self._tables = self._make_tables()
        self._chart = Bars("Variables by the share of their scope that has a location")
        self._list, self._body = Stack(), Stack()
        self._both = Split(self._list, self._chart, 0.7)
        super().__init__(Bar(self.view, self._role, self._summary), self._source, self._body)
        self.derive(self._fill, self._body, self._summary)
        self._chart.derive(self._draw, self._chart)

    @property
    def table(self) -> Table:
        """The table that is on screen."""
        return self._tables[self.view.value]

    def compare(self, other: files.Source | DebugInfo) -> None:
        """List the variables whose coverage differs in another build."""
        self._use(self._page.host.loaded("other", other), other)
        self.view.value = "change"

    def _use(self, other: Call | None, source: object = None) -> None:
        self.other = other
        self._source.opened(source)

    def _make_tables(self) -> dict[str, Table]:
        def linking(name: str, entry: str, title: str = "") -> Column:
            return Column(name, dress=lambda row, words: self._page.link(row[entry], words), title=title)

        coverage = Column("coverage", _share, title="The share of the bytes in scope that have a location")
        functions = [
            linking("function", "entry"),
            coverage,
            Column(
                "missing_bytes", _count, title="Bytes in scope without a location, over all its variables"
            ),
            Column("variables", _count, self._variables_link, title="With those of inlined calls"),
            Column("without_location", _count, title="Variables that have no location anywhere"),
        ]
        variables = [
            linking("name", "entry"),
            Column("kind"),
            linking("function", "function_entry"),
            linking("within", "within_entry", "The function that the code was compiled into"),
            coverage,
            Column("scope_bytes", _count, title="0 for a variable that this copy of its function leaves out"),
            Column("covered_bytes", _count),
            Column("entry_value_bytes", _count, title="Covered only if the caller's value can be recovered"),
        ]
        changes = [
            Column("name", dress=self._own_link),
            Column("function"),
            Column("change", lambda change: Piece(change, _STYLES.get(change, "muted"))),
            *(Column(f"{side}_coverage", _share) for side in ("old", "new")),
            *map(Column, ("file", "line", "old_copies", "new_copies")),
        ]
        table = partial(Table, height=11, example="coverage < 0.5", empty=_NO_VARIABLES)
        return {
            "function": table("Coverage of functions", functions, key=["function"]),
            "variable": table(
                "Coverage of variables",
                variables,
                key=["name", "function", "within"],
                facets=["kind"],
                shortcuts={"No location": "covered_bytes == 0"},
            ),
            "change": table(
                "Changes in coverage",
                changes,
                key=["name", "function", "file"],
                facets=["change"],
                example="new_coverage < 0.5",
                empty="No variable's coverage differs between the two builds.",
            ),
        }

    def _fill(self) -> None:
        view, own = self.view.value, self._page.host.call
        self._source.visible = self._role.visible = view == "change"
        self._list.parts = [self.table] if view == "function" else []
        self._body.parts = [self._both if view == "function" else self.table]
        if view != "change":
            self.table.show(own.coverage(view))
            self._summary.value = _summary(run(own))
        elif self.other is None:
            self.table.show(None, empty=_NO_OTHER)
            self._summary.value = ""
        else:
            builds = (own, self.other) if self._role.value == "new" else (self.other, own)
            self.table.show(api.dwarf.coverage_changes(*builds))
            self._summary.value = "From {} to {}.".format(*(run(build).name for build in builds))

    def _draw(self) -> None:
        histogram = self._page.host.info.coverage("bucket")
        series = {name: histogram[name].tolist() for name in ("parameters", "locals")}
        self._chart.show(histogram["bucket"].tolist(), series)

    def _variables_link(self, row: Record, words: Content) -> Content:
        return linked(words, partial(self._list_variables, row["entry"]), "List these variables")

    def _list_variables(self, function: int) -> None:
        self.view.value = "variable"
        self.table.set_filter(f"within_entry == {function}")

    def _own_link(self, row: Record, words: Content) -> Content:
        """The tree shows only the open file."""
        return self._page.link(row["old_entry" if self._role.value == "new" else "new_entry"], words)


def _summary(info: DebugInfo) -> str:
    rows = info.coverage()
    scope, covered, by_entry = (
        int(rows[f"{name}_bytes"].sum()) for name in ("scope", "covered", "entry_value")
    )
    if not scope:
        return ""
    return (
        f"{plural(len(rows), 'variable')}; {covered / scope:.1%} of their bytes in scope have a location, "
        f"or {(covered - by_entry) / scope:.1%} without entry values."
    )


def fault_table(page: Page) -> Table:
    """Return the table for `verify`, whose names and messages lead to their entries."""
    columns = [
        Column("check"),
        Column("entry"),
        Column("name", dress=lambda row, words: page.link(row["entry"], words)),
        Column("message"),
        Column("other_entry", dress=lambda row, words: page.link(row["other_entry"], words)),
    ]
    empty = "No fault was found in the ranges, file indices, references, lists and line tables."
    return Table("Faults", columns, key=["name", "message"], height=11, facets=["check"], empty=empty)
