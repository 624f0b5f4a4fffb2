"""Formats whose tools cannot run here. Their shapes follow published reports; the values are our own."""

import json

import pytest

from explorer import DecodeError, dwarf, samples
from explorer.dwarf.addresses.function_names import name_parts, names_agree
from tests.backtraces.building import places

SLIDE = 0x104A00000
IMAGES = f"""
Thread 0 crashed with ARM Thread State (64-bit):
    x0: 0x0000000000400150   fp: 0x000000016cf6d270   lr: 0x0000000000400150

Binary Images:
       {SLIDE:#x} -        {SLIDE + 0xFFFF:#x} +org.example.shop (1.0) <{"00" * 16}> /Applications/inventory
"""
# The sample's own backtrace has record at 0x400150, called from restock at 0x40019e.
EXPECTED = [("record", 11), ("round_to_boxes", 15), ("shortfall", 21), ("restock", 28)]


@pytest.fixture(scope="module")
def info():
    return dwarf.load(samples.path("dwarf/inventory"))


@pytest.mark.parametrize(
    ("shape", "end"),
    [
        ("{n}   inventory      \t{at:#018x} {base:#x} + {offset}", ""),
        ("{n}   inventory      \t       {at:#x} inventory + {offset}", ""),
        ("{n}   inventory      \t       {at:#x} {name} + {within}", ""),
        ("{n}   inventory      \t       {at:#x} {name} + {within} (stock.c:{line})", ""),
        ("{n}   inventory   {at:#018x} {name} (in inventory) (stock.c:{line})", ""),
        ("{n}   org.example.shop   {at:#018x} {name} + {within}", IMAGES),
        ("#{n:02} pc {stepped:016x}  /data/app/inventory ({name}+{within})", ""),
        (" #{n} {at:#018x} {name} /src/stock.c:{line}:3", "llvm"),
        (" {n}: {at:#x} {name}(int) [/usr/bin/inventory]", "llvm"),
    ],
)
def test_crash_reports(info, shape, end):
    starts = info.symbols.set_index("name")["address"]
    # In these the first frame is a return address too.
    first = 0x400150 + (end == "llvm")
    lines = [
        shape.format(
            n=n,
            at=SLIDE + address - 0x400000,
            base=SLIDE,
            offset=address - 0x400000,
            stepped=address - n,
            name=name,
            within=address - starts[name],
            line=line,
        )
        for n, (name, address, line) in enumerate([("record", first, 11), ("restock", 0x40019E, 28)])
    ]
    table = info.backtrace("Thread 0 Crashed:\n" + "\n".join(lines) + end.removeprefix("llvm"))
    assert places(table) == EXPECTED
    assert table["note"].isna().all()


def test_an_ips_file(info):
    frames = [
        {"imageOffset": 0x150, "imageIndex": 1},
        {"imageOffset": 0x19E, "symbol": "restock", "imageIndex": 1},
    ]
    frames.append({"imageOffset": 0x150, "symbol": "start", "imageIndex": 0})
    report = {"threads": [{"frames": frames}], "usedImages": [{"name": "dyld"}, {"name": "inventory"}]}
    text = '{"app_name":"inventory"}\n' + json.dumps(report, indent=2)
    assert places(info.backtrace(text)) == EXPECTED
    assert info.backtrace(text)["note"].iloc[-1] == "in another file: dyld"
    with pytest.raises(DecodeError, match="cut short"):
        info.backtrace(text[:-9])


def test_atos(info):
    text = "record (in inventory) (stock.c:11)\nrestock (in inventory) + 0\nstart (in dyld) + 520"
    table = info.backtrace(text)
    assert table["function"].fillna("").tolist() == ["record", "restock", ""]
    assert table["found_by"].fillna("").tolist() == ["line", "address", ""]


def test_frames_are_read_with_no_binary():
    table = dwarf.read_frames(samples.path("dwarf/backtrace.txt").read_text())
    assert table.loc[4, ["frame", "address", "function", "file", "line"]].tolist() == [
        *(4, 0x4002C7, "shop::Till::sell", "./till.cpp", 47)
    ]


def test_esp_idf_and_a_list_of_one(info):
    assert places(info.backtrace("Backtrace: 0x00400150:0x3ffb1230 0x0040019d:0x3ffb1250")) == EXPECTED
    assert places(info.backtrace("[0x400150]")) == EXPECTED[:1]


def test_a_wrong_line_is_pointed_out(info):
    row = info.backtrace("#0  0x0000000000400150 in record () at stock.c:40").iloc[0]
    assert row["line"] == 11 and "says line 40" in row["note"]


@pytest.mark.parametrize(
    ("printed", "own", "agree"),
    [
        ("std::pair<int, int> ns::make<int>(int) const", "ns::make<int>", True),
        ("A::operator<(A const&) const", "A::operator<", True),
        ("bool operator< <int>(int)", "operator< <int>", True),
        ("A::operator<<(int)", "A::operator<", False),
        ("A::operator->()", "A::operator-", False),
        ("A::operator unsigned long() const", "A::operator long unsigned int", True),
        ("main::{lambda(int)#1}::operator()(int) const", "operator()", True),
        ("(anonymous namespace)::A::run() [clone .isra.0]", "(anonymous namespace)::A::run", True),
        ("A::run()", "B::run", False),
        ("A::~A()", "A::A", False),
        ("_ZN1A3runEv.cold", "A::run", True),
        ("<app::Bag<u8> as app::Pick>::pick::h95f6c8f39201b3f0", "app::{impl#0}::pick", True),
        ("app::main::{{closure}}", "app::main::{closure#0}", True),
        ("app::main::{{closure}}", "app::main", False),
        ("-[Shop sell:]", "-[Shop buy:]", False),
    ],
)
def test_names(printed, own, agree):
    assert names_agree(name_parts(printed), name_parts(own)) == agree
