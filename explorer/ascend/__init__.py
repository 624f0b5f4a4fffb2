"""Ascend AI Core code: single words, dumps, kernels, crash reports and simulator logs."""

from explorer.ascend.classifying import classify, explain
from explorer.ascend.flow import mark_loops
from explorer.ascend.kernel import Kernel
from explorer.ascend.loading import load, recognises
from explorer.ascend.locating import locate
from explorer.ascend.logs import hottest, load_log
from explorer.ascend.patterns import pattern_table
from explorer.ascend.sweeping import sweep

__all__ = [
    "Kernel",
    "classify",
    "explain",
    "hottest",
    "load",
    "load_log",
    "locate",
    "mark_loops",
    "pattern_table",
    "recognises",
    "sweep",
]
