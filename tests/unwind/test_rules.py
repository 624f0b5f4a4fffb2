"""Unwind rows against readelf and LLVM, and the variables that they place against gdb."""

import re

import pytest

from explorer import ExplorerError, dwarf, samples
from tests.support import needs
from tests.unwind.builds import compiled, for_macos, for_windows
from tests.unwind.oracle import assert_same_as_readelf

LINKED = "-nostdlib -static -fuse-ld=lld -Wl,-e,main,--unresolved-symbols=ignore-all"
ARM_NAMES = {"sp": "r13", "lr": "r14"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["libc.so.6", "debug/libstdc++.so.6.0.30"])
def test_real_libraries_read_as_in_readelf(name):
    path = needs.system_file(f"/usr/lib/x86_64-linux-gnu/{name}", "libstdc++6-12-dbg")
    assert assert_same_as_readelf(dwarf.load(path, debug_dirs=[]), path) > 20_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "tables", ["-fasynchronous-unwind-tables -g", "-fno-unwind-tables -fno-asynchronous-unwind-tables -g"]
)
@pytest.mark.parametrize(
    "target", ["thumbv7m-none-eabi", "aarch64-linux", "aarch64_be-linux", "riscv64-linux", "i386-linux"]
)
def test_other_machines_read_as_in_readelf(target, tables):
    path = compiled(f"clang --target={target} -O2 -mno-relax -w {tables} {LINKED}", "frames.c")
    assert assert_same_as_readelf(dwarf.load(path), path, ARM_NAMES if "thumb" in target else {}) > 15


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O2",
        "gcc -O2 -m32 -fno-pic",
        "gcc -O2 -g -gdwarf64 -fno-dwarf2-cfi-asm -fno-asynchronous-unwind-tables",
    ],
)
def test_an_object_is_relocated(command):
    path = compiled(f"{command} -fno-reorder-functions -c", "frames.c")
    assert assert_same_as_readelf(dwarf.load(path), path) > 15


def test_a_stripped_program_keeps_its_table():
    path = compiled("gcc -O2 -s", "frames.c")
    info = dwarf.load(path)
    assert not len(info.index) and assert_same_as_readelf(info, path) > 15
    assert info.stack_use()["byte_size"].max() > 9000


def test_rare_instructions():
    path = compiled("gcc -c", "rare.s")
    info = dwarf.load(path)
    assert assert_same_as_readelf(info, path) == 5
    row = info.unwind("rare").iloc[3]
    assert row[["cfa", "return_address", "rbx", "rbp", "r12", "r15"]].tolist() == [
        *("*(rbp-16)", "undefined", "[rbp-8]", "same", "= CFA-24", "= CFA * 8")
    ]
    printed = re.findall(r"DW_CFA_\w+", needs.run("readelf", "-wf", path))
    ours = info.unwind_instructions(0)["instruction"].tolist()
    assert [name for name in ours if "nop" not in name] == [name for name in printed if "nop" not in name]


def test_each_row_leads_to_its_bytes_in_the_file():
    path = samples.path("dwarf/inventory")
    info, stored = dwarf.load(path), path.read_bytes()
    start, steps = info.binaries[0].section(".eh_frame").file_offset, info.unwind_instructions("restock")
    rows = info.unwind("restock")
    assert len(rows) > 5
    for row in rows.itertuples():
        own = steps[(steps["address"] == row.low) & (steps["part"] == "FDE")]
        assert stored[start + row.offset :][: row.byte_size] == bytes.fromhex(" ".join(own["bytes"]))


@pytest.mark.parametrize(
    "target", ["x86_64-apple-macos", "arm64-apple-macos", "i686-w64-windows-gnu", "x86_64-linux"]
)
def test_the_entries_of_any_object_start_at_its_functions(target):
    options = "-fasynchronous-unwind-tables -fomit-frame-pointer -fdwarf-exceptions -ffunction-sections"
    path = compiled(f"clang --target={target} -O2 -g {options} -c", "frames.c")
    info = dwarf.load(path)
    starts = set(info.unwind()["function_address"])
    listed = needs.run("llvm-dwarfdump-19", "--eh-frame", path).count(" FDE ")
    assert 0 < len(starts) == listed and info.problems.empty
    assert starts <= set(info.symbols.query("type == 'function'")["address"])


@pytest.mark.slow
@pytest.mark.parametrize("build", [lambda: for_macos("x86_64"), lambda: for_windows("i686")])
def test_programs_for_macos_and_windows_read_as_in_llvm(build):
    printed = needs.run("llvm-dwarfdump-19", "--eh-frame", build())
    rows = dwarf.load(build()).unwind()
    expected = {
        int(low, 16): cfa.lower()
        for low, cfa in re.findall(r"^ +(0x\w+): CFA=([^:\s]+)", printed, re.MULTILINE)
    }
    assert len(expected) > 15 and dict(zip(rows["low"], rows["cfa"], strict=True)) == expected


@pytest.mark.slow
def test_other_formats_are_named():
    with pytest.raises(ExplorerError, match="only __unwind_info, in Apple's compact unwind format"):
        dwarf.load(for_macos("arm64")).unwind()
    with pytest.raises(ExplorerError, match=r"only \.pdata"):
        dwarf.load(for_windows("x86_64")).unwind()


def test_discarded_code_is_left_out_even_with_real_code_at_zero():
    options = "-ffunction-sections -Wl,--gc-sections,-Ttext=0 -nostdlib -fuse-ld=lld -Wl,-e,main"
    info = dwarf.load(compiled(f"clang --target=thumbv7m-none-eabi -O2 -g {options}", "frames.c"))
    functions = info.symbols.query("type == 'function'")
    assert 0 in set(functions["address"]) and "large" not in set(functions["name"])
    ends = info.unwind().groupby("function_address")["high"].max()
    assert ends.to_dict() == dict(
        zip(functions["address"], functions["address"] + functions["byte_size"], strict=True)
    )


@pytest.mark.parametrize("options", ["-O0", "-O1"])
def test_a_stack_slot_is_where_gdb_finds_it(options):
    path = compiled(f"gcc {options} -g -no-pie", "frames.c")
    commands = ["break use", "run", "up", 'printf "= %lu %lu %lu %lu\\n", $pc, &bytes, $rsp, $rbp']
    printed = needs.run("gdb", "-q", "-nx", "-batch", *(f"-ex={command}" for command in commands), path)
    address, wanted, *registers = map(int, printed.rpartition("= ")[2].split())
    row = dwarf.load(path).variables_at(address - 1).set_index("name").loc["bytes"]
    base, offset = re.fullmatch(r"\[(rsp|rbp)([-+]\d+)?\]", row["location"]).groups()
    assert row["kind"] == "stack slot" and registers[base == "rbp"] + int(offset or 0) == wanted
