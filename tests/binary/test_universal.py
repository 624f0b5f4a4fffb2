"""A universal program answers as its slices do when each is a file of its own."""

import pandas as pd
import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf
from tests.binary.builds import built
from tests.support.screen import Screen

ARCHS = ["x86_64", "arm64"]


@pytest.fixture(scope="module")
def whole():
    return dwarf.load(built("universal/shop"))


def test_each_slice_is_a_source(whole):
    assert whole.entries["source"].unique().tolist() == [f"shop.dSYM({arch})" for arch in ARCHS]
    assert list(whole.slices) == ARCHS
    for arch in ARCHS:
        thin = dwarf.load(built(f"{arch}/shop"))
        assert not thin.slices
        for one in (whole.slices[arch], dwarf.load(built("universal/shop"), arch=arch)):
            assert one.entries.drop(columns="source").equals(thin.entries.drop(columns="source"))
            assert one.globals().equals(thin.globals())


@pytest.mark.parametrize("name", ["universal/shop", "x86_64/shop"])
def test_an_architecture_that_is_not_there_is_refused(name):
    with pytest.raises(ExplorerError, match="no slice for 'ppc'; it is for x86_64"):
        dwarf.load(built(name), arch="ppc")


@pytest.mark.parametrize(
    "ask",
    [
        lambda info: info.lookup(iter(range(0x100000400, 0x100000600, 4))),
        lambda info: info.backtrace("restock+0x30"),
        lambda info: info.variables_at("restock+0x30"),
        lambda info: info.line_addresses("stock.c:15"),
        lambda info: info.globals(),
        lambda info: info.globals_at("store+0x54"),
    ],
)
def test_every_slice_answers_for_its_own_addresses(whole, ask):
    answer = ask(whole)
    for arch in ARCHS:
        thin = dwarf.load(built(f"{arch}/shop"))
        ours, expected = answer[answer["source"] == f"shop({arch})"].reset_index(drop=True), ask(thin)
        plain = [name for name in expected.columns if not name.endswith("entry")]
        pd.testing.assert_frame_equal(
            ours[plain], expected[plain], check_dtype=False, check_categorical=False
        )
        for name in set(expected.columns) - set(plain):
            rows = whole.rows(ours[name].dropna())
            assert set(rows["source"]) == {f"shop.dSYM({arch})"}
            assert rows["offset"].tolist() == thin.rows(expected[name].dropna())["offset"].tolist()


def test_an_entry_or_a_unit_settles_the_slice(whole):
    thin = dwarf.load(built("arm64/shop"))
    assert whole.lines(2).drop(columns=["source", "entry"]).equals(thin.lines(0).drop(columns="entry"))
    ours, theirs = (info.find("restock", "subprogram").index[-1] for info in (whole, thin))
    assert whole.ranges(ours).drop(columns="source").equals(thin.ranges(theirs))
    ledger = whole.find("ledger").index[-1]
    assert whole.globals(variable=ledger)["entry"].tolist() == [ledger]
    with pytest.raises(ExplorerError, match="there is no unit 4"):
        whole.lines(4)


def test_the_explorer_shows_one_slice_at_a_time():
    screen = Screen(DwarfExplorer(built("universal/shop")))
    for arch in ARCHS:
        screen.choose("Slice", arch)
        screen.tab("Globals")
        expected = dwarf.load(built(f"{arch}/shop")).globals()
        assert set(screen.explorer.frame["address"]) <= set(expected["address"])
        assert f".slices['{arch}']" in screen.explorer.code.replace('"', "'")
    screen.explorer.load(built("arm64/shop"))
    assert "Slice" not in screen.text
