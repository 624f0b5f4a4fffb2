"""The kernel that users hold: a device file, and the reading of error reports against it."""

import pandas as pd

from explorer.ascend.device_file import DeviceFile
from explorer.ascend.locating import locate
from explorer.ascend.patterns import PatternSource, read_patterns
from explorer.core.memory import if_any_is_out_of_memory


@if_any_is_out_of_memory("delete the tables and files that you no longer need")
class Kernel(DeviceFile):
    """One Ascend device ELF file, as `ascend.load` returns it.

    `data` holds the whole file in memory. The tables, such as `functions` and `instructions`, are each built
    on first use.
    """

    def with_patterns(self, patterns: PatternSource, *, pattern_radix: str | None = None) -> "Kernel":
        """Return the same kernel with its instructions named by another pattern table."""
        extra = read_patterns(patterns, pattern_radix)
        if extra == self.patterns:
            return self
        return Kernel(self.data, self._name, self.file_offset, self.chip, extra)

    def locate(self, report: str, entry: str | None = None) -> pd.DataFrame:
        """Return the failing instruction of each core of an AI Core error report. See `ascend.locate`."""
        return locate(self, report, entry)
