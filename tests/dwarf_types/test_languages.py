"""Types that are not whole bytes of eight bits. Expected values are those that the sources declare."""

import gzip
import re
from pathlib import Path

import pytest

from explorer import DwarfExplorer, dwarf
from tests.dwarf_types.building import build
from tests.support import needs

HERE = Path(__file__).parent / "languages"


def recorded(name):
    return dwarf.load(gzip.decompress((HERE / f"{name}.o.gz").read_bytes()))


def bit_places(info, variable):
    """The first bit and the size of each field, counted from the variable's start."""
    whole, *fields = info.globals(variable).itertuples()
    return [(8 * (field.address - whole.address) + field.bit_offset, field.bit_size) for field in fields]


def test_packed_arrays_have_elements_of_bits():
    ada, pascal = recorded("pk"), recorded("sets")
    assert bit_places(ada, "pk__fl") == [(number, 1) for number in range(8)]
    assert bit_places(ada, "pk__sm") == [(3 * number, 3) for number in range(5)]
    assert bit_places(pascal, "bits") == [(3 * number, 3) for number in range(12)]
    assert "8 elements of 1 bit" in str(ada.layout("pk__flags"))


def test_every_packed_element_that_touches_a_byte_is_at_its_address():
    found = recorded("pk").globals_at("pk__sm+1", every=True)
    assert found["name"].tolist() == ["pk__sm[2]", "pk__sm[3]", "pk__sm[4]"]


def test_base_types_with_a_size_in_bits():
    info = recorded("packed")
    assert bit_places(info, "gr") == [(0, 1), (1, 3), (4, 12)]
    assert info.layout("Reg").size == 2
    assert info.layout("Reg").frame["bit_size"].tolist() == [1, 3, 12]
    assert info.globals("gu.c")["byte_size"].tolist() == [0]


def test_a_set_is_not_its_element():
    assert recorded("sets").globals("st")[["type", "byte_size"]].values.tolist() == [["set of Byte", 32]]


def test_what_cannot_be_laid_out_says_so():
    frame = recorded("sets").globals("text")
    assert frame["byte_size"].isna().all()
    assert frame["note"].tolist() == ["its size is not known"]


def test_variants_chosen_by_ranges():
    notes = recorded("pk").layout("pk__var").frame.set_index("name")["note"]
    assert notes[["x", "y"]].tolist() == ["discriminant -1", "discriminant 1 to 5, 9"]


def test_negative_discriminants(tmp_path):
    if "1.6" in needs.run("rustc", "--version").split()[1][:3]:
        pytest.skip("this rustc takes no discriminant on a variant with fields")
    tags = [255, -1, 200, -200, 40000, -40000]
    variants = ", ".join(f"V{number}(u8) = {tag}" for number, tag in enumerate(tags))
    source = f"#[repr(i32)] pub enum Wide {{ {variants} }} #[no_mangle] pub static W: Wide = Wide::V1(1);"
    info = dwarf.load(build(tmp_path, "rustc", {"wide.rs": source}, "--crate-type=lib", "--emit=obj"))
    assert list(map(int, re.findall(r"discriminant (-?\d+)", str(info.layout("Wide"))))) == tags
    assert info.table("variant", "discr_value")["discr_value"].tolist() == tags


@pytest.fixture(scope="module")
def c2000(tmp_path_factory):
    path = tmp_path_factory.mktemp("c2000") / "c2000.o"
    needs.run("clang", "--target=i386-linux", "-c", HERE / "c2000.s", "-o", path)
    data = bytearray(path.read_bytes())
    data[18] = 141
    return dwarf.load(bytes(data))


def test_sizes_and_addresses_in_units_of_16_bits(c2000):
    assert c2000.globals(depth=0)["byte_size"].tolist() == [2, 1, 4]
    found = c2000.globals_at([0x101, 0x102, 0x107])
    assert found[["name", "offset", "matches"]].values.tolist() == [
        ["hook", 1, 1],
        ["count", 0, 1],
        ["both.p", 1, 1],
    ]
    layout = c2000.layout("pair")
    assert layout.frame[["offset", "bytes", "bit_size"]].values.tolist() == [
        [0, 1, 16],
        [1, 1, 16],
        [2, 2, 32],
    ]
    assert layout.summary == "4 units of 16 bits; a hole of 1 unit"
    assert c2000.structs()["wasted_bytes"].tolist() == [1]
    view = DwarfExplorer(c2000)
    view.show_layout("pair")
    assert view.tab == "Layouts"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("weak", ["int table[2] = {1}", "int table[20] = {1}"])
def test_a_strong_variable_beats_a_weak_one(tmp_path, order, weak):
    sources = [
        ("weak.c", f"__attribute__((weak)) {weak}; int main(void) {{}}"),
        ("strong.c", "int table[8] = {3};"),
    ]
    program = build(tmp_path, "gcc", dict(sources[::order]))
    size = int(re.search(r"(\w+) D table", needs.run("nm", "-S", program))[1], 16)
    found = dwarf.load(program).globals("table", depth=0)
    assert found[["type", "byte_size", "unit_name"]].values.tolist() == [["int[8]", size, "strong.c"]]
    assert found["note"].isna().all()


def test_rival_definitions_of_one_size_are_not_passed_off_as_settled(tmp_path):
    sources = {
        "weak.c": "__attribute__((weak)) int level = 1; int main(void) {}",
        "strong.c": "float level = 2;",
    }
    assert "another type" in dwarf.load(build(tmp_path, "gcc", sources)).globals("level")["note"][0]


@pytest.mark.slow
def test_a_core_file_is_called_one(tmp_path):
    program = build(tmp_path, "gcc", {"main.c": "int main(void) {}"})
    needs.run("gdb", "-batch", "-nx", "-ex", "starti", "-ex", "gcore dumped", program, cwd=tmp_path)
    (message,) = dwarf.load(tmp_path / "dumped").problems["message"]
    assert "core file" in message and "open the program" in message and "-g" not in message
