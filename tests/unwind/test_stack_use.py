"""Frame sizes against what the compilers report with -fstack-usage."""

import pytest

from explorer import ExplorerError, dwarf
from tests.support import needs
from tests.unwind.builds import compiled

TARGETS = [
    "aarch64-linux",
    "thumbv7m-none-eabi",
    "armv7-none-eabi",
    "riscv32",
    "riscv64",
    "arm64-apple-macos",
]


def reported(path):
    lines = [line.split("\t") for line in path.with_suffix(".su").read_text().splitlines()]
    return {place.rpartition(":")[2]: (int(size), kind == "dynamic") for place, size, kind in lines}


@pytest.mark.slow
@pytest.mark.parametrize("options", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
@pytest.mark.parametrize("compiler", ["gcc", *(f"clang --target={target}" for target in TARGETS)])
def test_sizes_are_those_that_the_compiler_reports(compiler, options):
    path = compiled(f"{compiler} {options} -g -fstack-usage -c", "frames.c")
    expected = reported(path)
    if compiler == "gcc":
        # gcc counts the 16 bytes that it adds to the size asked of alloca, to align it, as part of the frame.
        expected["grown"] = (expected["grown"][0] - 16, True)
    info = dwarf.load(path)
    rows = info.stack_use()
    assert {row.name: (row.byte_size, row.is_dynamic) for row in rows.itertuples()} == expected
    assert [name for name, (_, is_dynamic) in expected.items() if is_dynamic] == ["grown", "varying"]
    assert info.rows(rows["entry"])["name"].tolist() == rows["name"].tolist()
    assert rows["byte_size"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("compiler", "names"),
    [
        ("gcc -fstack-clash-protection", "huge varying aligned checked fetching"),
        ("gcc -fstack-clash-protection -O2 -fno-omit-frame-pointer", "huge varying aligned checked"),
        ("gcc -m32", "huge checked"),
        ("clang --target=aarch64-w64-windows-gnu", "huge varying checked"),
    ],
)
def test_probed_and_aligned_frames(compiler, names):
    path = compiled(f"{compiler} -g -fstack-usage -c", "probed.c")
    rows, expected = dwarf.load(path).stack_use().set_index("name"), reported(path)
    for name in names.split():
        assert (rows.byte_size[name], rows.is_dynamic[name]) == expected[name], name


def test_an_i386_callee_that_pops_a_word_leaves_the_size_unknown():
    rows = dwarf.load(compiled("gcc -m32 -g -c", "probed.c")).stack_use()
    assert rows["name"][rows["byte_size"].isna()].tolist() == ["fetching"]


def test_wasm_is_refused():
    with pytest.raises(ExplorerError, match="the engine sizes its stack frames"):
        dwarf.load(compiled("clang --target=wasm32 -g -c", "frames.c")).stack_use()


def test_thumb_functions_from_gnu_as_start_at_even_addresses(tmp_path):
    body = ".thumb_func; .type {0}, %function\n{0}: push {{{1}, lr}}\npop {{{1}, pc}}\n.size {0}, .-{0}\n"
    (tmp_path / "a.s").write_text(".thumb\n" + body.format("first", "r4") + body.format("second", "r4-r6"))
    assembler = needs.debian("binutils-arm-none-eabi") / "usr/bin/arm-none-eabi-as"
    needs.run(assembler, "--gdwarf-5", "a.s", "-o", "a.o", cwd=tmp_path)
    info = dwarf.load(tmp_path / "a.o")
    assert info.table("subprogram", "low_pc")["low_pc"].tolist() == [1, 5]
    assert info.lookup([0, 4, 6])["function"].tolist() == ["first", "second", "second"]
    assert info.stack_use()[["name", "byte_size"]].to_numpy().tolist() == [["second", 16], ["first", 8]]
    assert info.verify().empty


def test_an_assembled_function_with_too_large_a_size_ends_with_its_unit(tmp_path):
    # newlib's strcmp counts the code before its entry point in its size.
    early = ".thumb\n1: nop\nnop\n.global {0}; .type {0}, %function\n{0}: nop\nbx lr\n.size {0}, .-1b\n"
    (tmp_path / "a.s").write_text(early.format("first"))
    (tmp_path / "b.c").write_text("void second(void) {}")
    assembler = needs.debian("binutils-arm-none-eabi") / "usr/bin/arm-none-eabi-as"
    needs.run(assembler, "--gdwarf-5", "a.s", "-o", "a.o", cwd=tmp_path)
    needs.run("clang", "--target=thumbv7m-none-eabi", "-g", "-c", "b.c", cwd=tmp_path)
    needs.run("ld.lld", "-Ttext=0x100", "-e", "first", "a.o", "b.o", "-o", "a.elf", cwd=tmp_path)
    info = dwarf.load(tmp_path / "a.elf")
    rows = info.lookup([0x104, 0x106, 0x108])[["function", "line"]]
    assert rows.to_numpy().tolist() == [["first", 5], ["first", 6], ["second", 1]]
    assert info.verify().empty


def test_a_frame_that_cannot_be_followed_is_unknown():
    info = dwarf.load(compiled("clang --target=i686-w64-windows-gnu -O0 -g -c", "frames.c"))
    row = info.stack_use().set_index("name").loc["large"]
    assert row[["byte_size", "is_dynamic"]].isna().all()
