"""Frame sizes against what the compilers report with -fstack-usage."""

import pytest

from explorer import dwarf
from tests.unwind.builds import compiled

TARGETS = [
    "aarch64-linux",
    "thumbv7m-none-eabi",
    "armv7-none-eabi",
    "riscv32",
    "riscv64",
    "arm64-apple-macos",
]


@pytest.mark.parametrize("options", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
@pytest.mark.parametrize("compiler", ["gcc", *(f"clang --target={target}" for target in TARGETS)])
def test_sizes_are_those_that_the_compiler_reports(compiler, options):
    path = compiled(f"{compiler} {options} -g -fstack-usage -c", "frames.c")
    reported = [line.split("\t") for line in path.with_suffix(".su").read_text().splitlines()]
    expected = {place.rpartition(":")[2]: (int(size), kind == "dynamic") for place, size, kind in reported}
    if compiler == "gcc":
        # gcc counts the 16 bytes that it adds to the size asked of alloca, to align it, as part of the frame.
        expected["grown"] = (expected["grown"][0] - 16, True)
    info = dwarf.load(path)
    rows = info.stack_use()
    assert {row.name: (row.byte_size, row.is_dynamic) for row in rows.itertuples()} == expected
    assert [name for name, (_, is_dynamic) in expected.items() if is_dynamic] == ["grown", "varying"]
    assert info.rows(rows["entry"])["name"].tolist() == rows["name"].tolist()
    assert rows["byte_size"].is_monotonic_decreasing


def test_a_frame_that_cannot_be_followed_is_unknown():
    info = dwarf.load(compiled("clang --target=i686-w64-windows-gnu -O0 -g -c", "frames.c"))
    row = info.stack_use().set_index("name").loc["large"]
    assert row[["byte_size", "is_dynamic"]].isna().all()
