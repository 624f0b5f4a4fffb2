"""Looks up the frames of a pasted backtrace or log."""

import numpy as np
import pandas as pd

from explorer.core.columns import optional_integers
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.answers import NO_CODE, Answer, Answers
from explorer.dwarf.addresses.formats import find_frames
from explorer.dwarf.addresses.line_code import base_name
from explorer.dwarf.addresses.load_bias import likely_bias
from explorer.dwarf.addresses.placing import OTHER_BUILD, Placer
from explorer.dwarf.addresses.symbols import read_bias

_OF_ONE_PLACE = ["address", "entry", "qualified_name", "symbol", "section_offset"]


def backtrace_frame(
    code: AddressMap, text: str, bias: int | str | None, returns: bool | None, module: str | None
) -> pd.DataFrame:
    """Return the table of `DebugInfo.backtrace`. `attrs["bias"]` holds the load bias that was used."""
    placer = Placer(code, find_frames(text), returns, module)
    shift = likely_bias(code, placer) if bias is None else read_bias(bias)
    found = Answers(code, placer.place_all(shift))
    answers = list(filter(_is_worth_a_row, found.all()))
    if bias is None and not any(answer.found_by == "address" for answer in answers):
        answers = [_with_other_build(code, answer) for answer in answers]
    frame = _table(found.chains.table, answers)
    frame["runtime_address"] = frame["address"] + np.uint64(shift)
    frame.attrs["bias"] = shift
    return frame


def _is_worth_a_row(answer: Answer) -> bool:
    frame = answer.placed.frame
    # Running text is full of zeros, which in firmware or an object would seem to be code.
    return frame.is_certain or (answer.found_by is not None and frame.address != 0)


def _with_other_build(code: AddressMap, answer: Answer) -> Answer:
    """When no bias fits, a function that this file does have shows that the text is of another build."""
    name = answer.placed.frame.function
    if answer.note == NO_CODE and answer.link and name and code.names.resembling(name):
        return answer._replace(link=None, note=f"no load bias puts this address in {name}{OTHER_BUILD}")
    return answer


def _table(looked_up: pd.DataFrame, answers: list[Answer]) -> pd.DataFrame:
    printed = [answer.placed.frame for answer in answers]
    integers = {name: kind for name, kind in (("address", "UInt64"), ("owner", "Int64")) if name in looked_up}
    table = looked_up.astype(integers).reindex([answer.link.row if answer.link else -1 for answer in answers])
    table = table.reset_index(drop=True)
    table["depth"] = table["depth"].fillna(0).astype(np.int64)
    table["asked"] = np.array([answer.placed.asked for answer in answers], np.int64)
    for row, answer in enumerate(answers):
        if answer.has_printed_line and answer.link and not answer.link.stands_at(printed[row]):
            is_same_file = base_name(answer.link.file) == base_name(printed[row].file or "")
            place = answer.link.file if is_same_file else printed[row].file, printed[row].line, None
            table.loc[row, ["file", "line", "column"]] = place
    table["note"] = pd.array([answer.note for answer in answers], "str")
    table["found_by"] = pd.array([answer.found_by for answer in answers], "str")
    table.loc[table["found_by"] == "line", "column"] = None
    is_unsure = np.array([not answer.has_one_place for answer in answers], bool)
    table.loc[is_unsure, table.columns.intersection(_OF_ONE_PLACE)] = None
    table["is_return"] = np.array([answer.placed.is_return for answer in answers], bool)
    table["frame"] = optional_integers((frame.number for frame in printed), "Int64")
    table["text_line"] = np.array([frame.text_line for frame in printed], np.int64)
    table["text"] = pd.array([frame.text for frame in printed], "str")
    return table
