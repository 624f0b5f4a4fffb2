"""Contiguous code, one instruction after another."""

import pandas as pd

from explorer.ascend.chips import mode_code
from explorer.ascend.decoding import Stretch, decode
from explorer.ascend.matching import table_for
from explorer.ascend.pasted import Code, read_code
from explorer.ascend.patterns import PatternSource
from explorer.core.dumps import Dump
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.memory import if_out_of_memory


@if_out_of_memory("sweep a part of the code at a time")
def sweep(
    source: Code | list[Dump] | pd.DataFrame,
    chip: str = "950",
    mode: str = "scalar",
    address: int | None = None,
    patterns: PatternSource = None,
    *,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
    pattern_radix: str | None = None,
) -> pd.DataFrame:
    """Decode contiguous code in one instruction set, and return a row for each instruction.

    `source` is bytes, a dump or a saved table. A dump keeps its own addresses unless `address` is given.
    `attrs["reading"]` says how the text was read. Text with two readings raises `AmbiguousError`, which says
    which of the keyword arguments settle it.
    """
    table = table_for(chip, patterns, pattern_radix)
    code = mode_code(table.chip, mode)
    dumps = read_code(source, order, radix=radix, address_radix=address_radix)
    address = dumps[0].address if address is None else whole_number(address, "address")
    shift = address - dumps[0].address
    stretches = [Stretch(dump.address + shift, dump.data, code) for dump in dumps]
    if not all(0 <= stretch.address <= (1 << 64) - max(len(stretch.code), 1) for stretch in stretches):
        raise ExplorerError(f"code at address {address:#x} does not fit in 64-bit addresses")
    frame = decode(table, stretches).frame()
    frame.attrs["reading"] = dumps[0].reading
    return frame
