"""The code table and the log reader, against what real images print when they crash."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer import ExplorerError, refmap
from explorer.refmap.code_arrays import find_arrays
from explorer.refmap.code_table import read_code_table
from tests.refmap.real_pairs import CLOSURE, LIBRARIES, pair, planted

NAMED_FRAME = re.compile(r"SP (?:0x)?(\w{16}) R?IP (?:0x)?\w{16} .* (\S+)\([^:)]*(?::(\d+))?\)")
every_pair = pytest.mark.parametrize("name", [*CLOSURE, *LIBRARIES])


def printed_calls(log):
    failing = re.split(r"\nThread 0x", log)[0]
    return [(int(sp, 16), name, int(line or -1)) for sp, name, line in NAMED_FRAME.findall(failing)]


def without_names(log):
    return re.sub(r"(?m)(IP \w{16,18}(?: size=\d+)?) .*\)$", r"\1", log)


@pytest.mark.parametrize(
    ("name", "form"),
    [("2020", "A"), ("21.0", "A"), ("h2gis", "B"), ("crashs", "D"), ("25.0", "E"), ("mesmo", "E")],
)
def test_the_code_table_names_what_the_log_names(name, form):
    image, log = pair(name)
    assert image.code_form == form
    frames = image.backtrace(without_names(log))
    assert frames.query("frame > 0").stack_map.notna().all()
    ours = frames.dropna(subset="stack_map").fillna({"line": -1})
    theirs = [call for call in printed_calls(log) if call[0] in ours.sp.tolist()]
    assert len(theirs) > 5
    assert list(zip(ours.sp, ours.method, ours.line, strict=True)) == theirs
    assert image.backtrace(log).stack_map.equals(frames.stack_map)


@every_pair
def test_a_log_alone(name):
    _, log = pair(name)
    (crash,) = refmap.read_log(log)
    frames = crash.frames.dropna(subset="method").fillna({"line": -1})
    assert list(zip(frames.sp, frames.method, frames.line, strict=True)) == printed_calls(log)
    assert crash.heap_base == int(re.search(r"(?:Heap base:|R14) (?:0x)?(\w{16})", log)[1], 16)
    assert len(crash.registers) == (18 if name in CLOSURE else 0)
    assert len(crash.chunks) > 0
    assert explorer.explore(log).frame.equals(crash.frames)


@every_pair
def test_no_slot_of_a_sound_process_is_broken(name):
    image, log = pair(name)
    assert refmap.lay_stack(image, log).query("frame > 0 and is_broken").empty


@every_pair
def test_the_stack_maps_in_use_are_those_of_the_table(name):
    image, _ = pair(name)
    assert set(image.safepoints.stack_map) | {0} == set(image.stack_maps.map_index)


@pytest.mark.parametrize("name", ["2020", "21.0", "h2gis", "25.0"])
def test_a_cut_or_decorated_log_is_still_this_build(name):
    image, log = pair(name)
    whole = image.backtrace(log)
    stamped = "\ufeffstarting\r\n" + "".join(f"2026-03-01T12:00:01Z {line}\r\n" for line in log.split("\n"))
    assert image.backtrace(stamped).equals(whole)
    assert refmap.lay_stack(image, stamped).equals(refmap.lay_stack(image, log))
    middle = list(NAMED_FRAME.finditer(log))[5].start()
    for cut in range(middle, middle + 200, 23):
        assert set(image.backtrace(log[:cut]).ip) <= set(whole.ip)
        assert refmap.read_log(log[cut:])[0].registers == {}


def test_several_dumps_keep_their_own_heap_bases():
    logs = [pair(name)[1] for name in ("h2gis", "crashs", "2020", "mesmo", "25.0", "21.0")]
    apart = [refmap.read_log(log)[0] for log in logs]
    together = refmap.read_log("".join(logs))
    assert [(one.heap_base, one.cause, len(one.frames)) for one in together] == [
        (one.heap_base, one.cause, len(one.frames)) for one in apart
    ]


@pytest.mark.parametrize(
    ("image", "log"), [("2020", "21.0"), ("21.0", "2020"), ("25.0", "2020"), ("2020", "25.0")]
)
def test_another_build_is_refused(image, log):
    with pytest.raises(ExplorerError, match="another build"):
        refmap.lay_stack(pair(image)[0], pair(log)[1])


def test_one_other_instruction_byte_is_refused():
    image, log = pair("25.0")
    changed = re.sub(r"(\n> 0x\w{16}: 0x)(\w\w) ", lambda m: f"{m[1]}{int(m[2], 16) ^ 1:02x} ", log)
    with pytest.raises(ExplorerError, match=r"another build.*instruction bytes"):
        image.backtrace(changed)


def test_a_planted_pointer_is_found():
    log, slot = planted()
    broken = refmap.lay_stack(pair("25.0")[0], log).query("is_broken")
    assert broken[["frame", "offset", "status"]].values.tolist() == [[slot.frame, slot.offset, "impossible"]]


@pytest.mark.parametrize("name", ["crashs", "mesmo"])
def test_the_code_is_found_without_the_field_that_points_at_it(name):
    image = pickle.loads(pickle.dumps(pair(name)[0]))
    arrays = replace(find_arrays(image), words=np.zeros(1, np.uint64))
    start = {"crashs": 0x69000, "mesmo": 0x40000}[name]  # The symbol __svm_code_section, as nm -D lists it.
    assert read_code_table(arrays, image._code_section).code.address == start
