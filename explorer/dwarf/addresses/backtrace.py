"""Looks up the frames of a pasted backtrace or log."""

from itertools import groupby

import numpy as np
import pandas as pd

from explorer.core.columns import optional_integers
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.answers import NO_CODE, Answer, Answers
from explorer.dwarf.addresses.formats import find_frames
from explorer.dwarf.addresses.function_names import name_parts
from explorer.dwarf.addresses.line_code import base_name
from explorer.dwarf.addresses.load_bias import likely_biases
from explorer.dwarf.addresses.placing import OTHER_BUILD, Placer
from explorer.dwarf.addresses.symbols import read_bias

_OF_ONE_PLACE = ["address", "entry", "qualified_name", "symbol", "section_offset"]
_ARGUMENTS = r"(?<=[\w)} ])(?<!\boperator)<.*>$"


def backtrace_frame(
    code: AddressMap, text: str, bias: int | str | None, returns: bool | None, module: str | None
) -> pd.DataFrame:
    """Return the table of `DebugInfo.backtrace`. `attrs["biases"]` holds the load bias of each run."""
    placer = Placer(code, find_frames(text), returns, module)
    given = None if bias is None else read_bias(bias)
    shifts = likely_biases(code, placer) if given is None else [given] * len(placer.frames)
    found = Answers(code, placer.place_all(shifts))
    answers = list(filter(_is_worth_a_row, found.all()))
    if bias is None and not any(answer.found_by == "address" for answer in answers):
        answers = [_with_other_build(code, answer) for answer in answers]
    misfits = {shifts[a.placed.asked] for a in answers if (a.note or "").endswith(OTHER_BUILD)}
    answers = [_doubted(a) if shifts[a.placed.asked] in misfits else a for a in answers]
    # A frame that lost its answer needs one row, however many inlined calls it had.
    answers = [answer for answer, _ in groupby(answers)]
    used = [shifts[answer.placed.asked] for answer in answers]
    frame = _table(found.chains.table, answers)
    frame["runtime_address"] = frame["address"] + np.array(used, np.uint64)
    in_code = [shift for shift, answer in zip(used, answers, strict=True) if answer.found_by]
    biases = tuple(dict.fromkeys(in_code or used[:1] or [given or 0]))
    frame.attrs.update(bias=biases[0], biases=biases)
    return frame


def _doubted(answer: Answer) -> Answer:
    """In a run of another build, an answer stands only as far as the frame's own text bears it out."""
    frame = answer.placed.frame
    if answer.note or frame.line or frame.is_return is None:
        return answer
    if name_parts(frame.function):
        return answer._replace(note=f"other frames do not fit, so the line is unsure{OTHER_BUILD}")
    return Answer(answer.placed, note=f"other frames do not fit{OTHER_BUILD}")


def _is_worth_a_row(answer: Answer) -> bool:
    frame = answer.placed.frame
    # Running text is full of zeros, which in firmware or an object would seem to be code.
    return frame.is_certain or (answer.found_by is not None and frame.address != 0)


def _with_other_build(code: AddressMap, answer: Answer) -> Answer:
    """When no bias fits, a function that this file does have shows that the text is of another build."""
    name = answer.placed.frame.function
    if answer.note == NO_CODE and answer.placed.frame.is_return and not name and _may_move(code):
        return answer._replace(note="nothing in the text ties this frame to a file; give the load bias")
    if answer.note == NO_CODE and answer.link and name and code.names.resembling(name):
        return answer._replace(link=None, note=f"no load bias puts this address in {name}{OTHER_BUILD}")
    return answer


def _may_move(code: AddressMap) -> bool:
    binary = code.names.opened[0]
    return binary.has_final_addresses and (binary.image_base is not None or binary.kind != "executable")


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
    # The copies may be different instances of a template.
    table.loc[is_unsure, "function"] = table["function"][is_unsure].str.replace(_ARGUMENTS, "", regex=True)
    table.loc[np.array([not answer.has_one_name for answer in answers], bool), "function"] = None
    table["is_return"] = np.array([answer.placed.is_return for answer in answers], bool)
    table["frame"] = optional_integers((frame.number for frame in printed), "Int64")
    table["text_line"] = np.array([frame.text_line for frame in printed], np.int64)
    table["text"] = pd.array([frame.text for frame in printed], "str")
    return table
