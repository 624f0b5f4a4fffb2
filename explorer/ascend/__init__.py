"""Ascend AI Core code: single words, dumps, kernels, crash reports and simulator logs."""

from explorer.ascend.chips import CHIPS, chip_table
from explorer.ascend.classifying import TOO_WIDE, classify, explain
from explorer.ascend.failures import findings, read_report
from explorer.ascend.flow import jump_rows, mark_loops
from explorer.ascend.kernel import Kernel
from explorer.ascend.loading import content_kind, load, load_code, recognises
from explorer.ascend.locating import locate
from explorer.ascend.logs import hottest, load_log
from explorer.ascend.msdebug import msdebug_difference
from explorer.ascend.pasted import read_code
from explorer.ascend.patterns import PatternSource, pattern_table, read_patterns
from explorer.ascend.reports import is_report
from explorer.ascend.source import own_frame
from explorer.ascend.source_listing import under_source_lines
from explorer.ascend.sweeping import sweep

__all__ = [
    "CHIPS",
    "TOO_WIDE",
    "Kernel",
    "PatternSource",
    "chip_table",
    "classify",
    "content_kind",
    "explain",
    "findings",
    "hottest",
    "is_report",
    "jump_rows",
    "load",
    "load_code",
    "load_log",
    "locate",
    "mark_loops",
    "msdebug_difference",
    "own_frame",
    "pattern_table",
    "read_code",
    "read_patterns",
    "read_report",
    "recognises",
    "sweep",
    "under_source_lines",
]
