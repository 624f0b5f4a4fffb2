"""Crash reports against a Mach-O program and its dSYM.

The reports have the layout of macOS 14's, with addresses from a build for which LLVM gives the answers.
"""

import json
import re
import shutil

import pytest

from explorer import DwarfExplorer, dwarf
from tests.binary.builds import built, holder_of_dwarf
from tests.dwarf.test_lookup import symbolized
from tests.support import needs

LINKED_AT, LOADED_AT = 0x100000000, 0x104E8C000


def stack(arch):
    """The offsets of a stop in record, and of the return addresses of the calls that lead to it."""
    listing = needs.run("llvm-objdump-19", "-d", "--no-show-raw-insn", built(f"{arch}/shop"))
    calls = [
        r"<_restock>:.*?<_record>",
        r"<__ZN4shop4sell\w+>:.*?<_restock>",
        r"<_main>:.*?<__ZN4shop4sell\w+>",
    ]
    found = [re.search(rf"{call}\n(\w+):", listing, re.DOTALL)[1] for call in [r"<_record>:", *calls]]
    return [int(address, 16) - LINKED_AT for address in found]


def uuid(arch):
    return needs.run("llvm-dwarfdump-19", "--uuid", built(f"{arch}/shop")).split()[1].lower()


def expected(arch, returns=True):
    addresses = [LINKED_AT + offset - (returns and number > 0) for number, offset in enumerate(stack(arch))]
    return [
        (row[0], row[2]) for chain in symbolized(holder_of_dwarf(f"{arch}/shop"), addresses) for row in chain
    ]


def as_text(arch):
    frames = [
        f"{n:<4}{'shop':30}\t{LOADED_AT + at:#18x} {LOADED_AT:#x} + {at}" for n, at in enumerate(stack(arch))
    ]
    return "\n".join(
        [
            "Thread 0 Crashed::  Dispatch queue: com.apple.main-thread",
            *frames,
            f"4   {'dyld':30}\t       0x18d1a50e0 start + 2360",
            "",
            "Binary Images:",
            f"{LOADED_AT:#18x} - {LOADED_AT + 0x3FFF:#18x} shop (*) <{uuid(arch)}> /Users/USER/*/shop",
        ]
    )


def as_json(arch):
    report = {
        "threads": [
            {"triggered": True, "frames": [{"imageOffset": at, "imageIndex": 0} for at in stack(arch)]}
        ],
        "usedImages": [{"arch": arch, "base": LOADED_AT, "uuid": uuid(arch), "name": "shop"}],
    }
    return json.dumps({"app_name": "shop", "bug_type": "309"}) + "\n" + json.dumps(report, indent=2)


def places(frame):
    return list(frame.dropna(subset="found_by")[["function", "line"]].itertuples(index=False, name=None))


@pytest.mark.slow
@pytest.mark.parametrize("report", [as_text, as_json])
@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_report_resolves_against_the_program_its_dsym_or_a_universal_file(arch, report):
    assert [name for name, _ in expected(arch)][-4:] == ["shortfall", "restock", "sell", "main"]
    sources = [f"{arch}/shop", f"{arch}/shop.dSYM", "universal/shop", "universal/shop.dSYM"]
    for source in [*map(built, sources), holder_of_dwarf(f"{arch}/shop").read_bytes()]:
        assert places(dwarf.load(source).backtrace(report(arch))) == expected(arch)


@pytest.mark.parametrize("report", [as_text, as_json])
def test_the_uuid_finds_a_renamed_file_and_refuses_another_build(tmp_path, report):
    shutil.copy(holder_of_dwarf("arm64/shop"), tmp_path / "version-1")
    assert places(dwarf.load(tmp_path / "version-1").backtrace(report("arm64"))) == expected("arm64")
    frame = dwarf.load(built("revised/shop")).backtrace(report("arm64"))
    assert frame["entry"].isna().all()
    assert frame["note"][0].endswith("another build")


@pytest.mark.parametrize("start", [f"-l {LOADED_AT:#x}", f"-s {LOADED_AT - LINKED_AT:#x}"])
def test_the_command_line_of_atos(start):
    addresses = " ".join(hex(LOADED_AT + offset) for offset in stack("arm64"))
    command = f"% atos -arch arm64 -o 'My Builds/shop.dSYM/Contents/Resources/DWARF/shop' {start} {addresses}"
    assert places(dwarf.load(built("universal/shop")).backtrace(command)) == expected("arm64", returns=False)
    assert not places(dwarf.load(built("arm64/libshop.dylib")).backtrace(command))


def test_a_pasted_report_chooses_the_explorers_slice():
    view = DwarfExplorer(built("universal/shop"))
    for arch in ("arm64", "x86_64"):
        view.backtrace(as_text(arch))
        assert view.info.name == f"shop({arch})"
        assert places(view.frame) == expected(arch)


@pytest.mark.parametrize("name", ["x86_64-gnu/shop.exe", "link/shop.debug"])
def test_an_offset_into_a_windows_module_counts_from_its_base(name):
    info = dwarf.load(built(name))
    offset = info.symbols.set_index("name")["address"]["restock"] - 0x140000000
    frame = info.backtrace(f"    #0 0x7ff6a1b2{offset:04x}  (C:\\work\\shop.exe+{offset:#x})")
    assert frame["function"].tolist()[-1] == "restock"
