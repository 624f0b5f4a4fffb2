from explorer import AscendExplorer, samples
from explorer.widgets.ascend.report_page import ReportPage
from tests.ascend.inputs import CASES, SAMPLE
from tests.ascend.test_reports import MIXED, SINGLE, report
from tests.support.playing import Play
from tests.support.screen import Screen

LOG = samples.path("ascend/instr_log.dump")
PATTERNS = samples.path("ascend/patterns.csv")
REPORT = samples.path("ascend/report.txt").read_text()
RANKS = (CASES / "two-ranks-interleaved.txt").read_text()
LIBRARY = b"!<arch>\n" + MIXED + SINGLE
UNNAMED_REPORT = report(pcs="pc start: 0x12c0a0000000, current: 0x12c0a0000030")
DUMP = "0x10: 0x07000000 0x40200002 0x07260650 0x4020fffd\n0x20: 0x41600000"
TWO_READINGS = "00000000: 01000200 1c00ae00  ........"


def with_report(source, text, **options):
    view = AscendExplorer(source, **options)
    view.locate(text)
    return view


def under_source_lines():
    screen = Screen(AscendExplorer(SAMPLE))
    screen.send("Source lines", "change", True)
    return screen


def follow_the_same_frame(used, fresh):
    """A click in the inline chain is an input that no field holds."""
    if used.explorer.tab != ReportPage.tab:
        return
    page, twin = used.explorer.page(ReportPage), fresh.explorer.page(ReportPage)
    if page._followed and page._followed[0] is page.table.selected:
        fresh.type("Patterns", used.explorer._pattern_box.value)
        fresh.type("Error report", page.host.report.value)
        fresh.send(twin.entry, "change", page.entry.value)
        fresh.explorer.selected = page.table.selected.id
        with fresh.explorer._changing():
            twin._followed = twin.table.selected, page._followed[1]


SCENES = {
    "words": lambda: Screen(AscendExplorer()),
    "dump": lambda: Screen(AscendExplorer(DUMP, "910B")),
    "kernel": lambda: Screen(with_report(SAMPLE, REPORT, patterns=PATTERNS)),
    "library": lambda: Screen(with_report(LIBRARY, UNNAMED_REPORT)),
    "report": lambda: Screen(AscendExplorer(RANKS)),
    "source lines": under_source_lines,
    "log": lambda: Screen(AscendExplorer(LOG)),
}
_TEXTS = {
    "Patterns": ["", "", str(PATTERNS), "no-such-table.csv"],
    "Go to": ["", "clamp", "3c", "scale", "nowhere", "0xfffff"],
    "Error report": ["", REPORT, RANKS, UNNAMED_REPORT, report(name="scale_0"), "pc start: 0x10"],
    "Source folder": ["", "no-such-folder"],
}
_PASTES = ["", "4020000d 0x15e0000515520000", DUMP, TWO_READINGS, "41600000 40200001", "0x4G", REPORT]
PLAYS = {
    "words": Play(
        AscendExplorer,
        _TEXTS | {"Paste": _PASTES, "File": [str(SAMPLE), str(LOG), "no-such-file"]},
        carry_over=follow_the_same_frame,
    ),
    "kernel": Play(lambda: with_report(SAMPLE, REPORT), _TEXTS, ["Samples"], follow_the_same_frame),
    "library": Play(lambda: with_report(LIBRARY, UNNAMED_REPORT), _TEXTS, ["Samples"]),
}
