"""Results come back whole from another process, and the manual's recipe runs as it is printed."""

import inspect
import pickle
import shutil
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

from benchmarks.many_files import save_scripts
from explorer import ExplorerError, ascend, binary, dwarf, interop, parse_dump, refmap, samples, wasm
from tests import test_results
from tests.test_results import tables_of, text

SUBJECTS = [make for name, make in vars(test_results).items() if name.startswith("for_")]


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.slow
@pytest.mark.parametrize("make", SUBJECTS)
def test_a_used_subject_gives_the_same_tables_after_pickling(make):
    subject, arguments, _ = make()
    unused = copied(subject)
    expected = {name: get().to_csv() for name, get in tables_of(subject, arguments)}
    for copy in (unused, copied(subject)):
        assert {name: get().to_csv() for name, get in tables_of(copy, arguments)} == expected


def other_results():
    info, image = dwarf.load(samples.path("dwarf/inventory")), refmap.load(samples.path("refmap/shop.elf"))
    entry, loaded = int(info.find("restock").index[0]), test_results.trace()
    struct = interop.from_dwarf(info, "item")
    position = int(refmap.references(image)["position"].iloc[0])
    yield from (info, info.layout("item"), info.entry(entry), info.trail(entry), dwarf.decode_tag(0x11))
    yield from (loaded, loaded.heat_map(), wasm.diff(loaded, test_results.trace("turbofan")))
    yield from (
        image,
        refmap.object_at(image, position),
        image.walk(0),
        *refmap.read_log(text("refmap/crash.log")),
    )
    yield from (struct, interop.read(interop.example(struct), struct, 0, "i32"), interop.array("i32", 2))
    yield from (*ascend.load(samples.path("ascend/synthetic.o")), parse_dump("de ad be ef"))
    yield binary.read_binary(samples.path("dwarf/inventory"))
    yield wasm.load(samples.path("wasm/accounts.txt.gz"), samples.path("wasm/accounts.wasm"))


def test_every_result_and_all_its_public_attributes_pickle():
    for result in other_results():
        for name in (name for name in dir(result) if not name.startswith("_")):
            with suppress(ExplorerError):
                value = getattr(result, name)
                if not inspect.isroutine(value):
                    assert type(copied(value)) is type(value), name
        copy = copied(result)
        assert type(copy) is type(result)
        assert repr(copy) == repr(result) or " object at 0x" in repr(result)


def error_kinds(kind=ExplorerError):
    return {kind}.union(*map(error_kinds, kind.__subclasses__()))


@pytest.mark.parametrize("kind", sorted(error_kinds(), key=str))
def test_every_error_keeps_its_message_and_attributes(kind):
    given = {"position": 1, "line": 7, "fitting_lines": 9, "readings": {"words": {"width": 4}}}
    parameters = inspect.signature(kind.__init__).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD][1:]
    optional = {p.name: given[p.name] for p in parameters if p.name in given and p.name not in needed}
    error = kind(*(given.get(name, name) for name in needed or ["cause"]), **optional).advising("try less")
    copy = copied(error)
    assert (type(copy), str(copy), repr(vars(copy))) == (kind, str(error), repr(vars(error)))


def test_a_pickled_layout_leaves_its_file_behind():
    info = dwarf.load(samples.path("dwarf/inventory"))
    for entry in info.structs().index[:8]:
        layout = info.layout(entry, expand=True)
        assert b"Index" not in pickle.dumps(info.layout(entry))
        assert copied(layout).lines(16) == layout.lines(16)
        assert copied(layout).lines(opened=[]) == info.layout(entry).lines()


@pytest.mark.slow
@pytest.mark.parametrize("script", ["survey.py", "survey_on_dask.py"])
def test_the_recipe_runs_as_printed(script, tmp_path):
    save_scripts(tmp_path)
    (modules := tmp_path / "modules").mkdir()
    (tmp_path / "gap.c").write_text("struct gap { char c; long l; } gap;")
    subprocess.run(["gcc", "-g", "-c", "gap.c", "-o", modules / "a.ko"], cwd=tmp_path, check=True)
    shutil.copy(modules / "a.ko", modules / "b.ko")
    (modules / "c.ko").write_text("no module")
    subprocess.run([sys.executable, script, "modules"], cwd=tmp_path, check=True, timeout=300)
    found = pd.read_parquet(tmp_path / "survey.parquet")
    assert found["binary"].str[-4:].tolist() == ["a.ko", "b.ko", "c.ko"]
    assert found["wasted_bytes"][:2].tolist() == [7, 7]
    assert found["error"].notna().tolist() == [False, False, True]
