import os
import random
from contextlib import suppress

import pytest

from explorer import ExplorerError, dwarf, interop, samples
from explorer.binary import read_binary
from explorer.interop import ForeignReadError, from_dwarf, read
from explorer.interop.byte_layout import fields
from explorer.interop.survey import extent
from tests.support import needs

KINDS_C = """
typedef const volatile unsigned short word;
typedef int four __attribute__((vector_size(16)));
typedef struct {
    _Bool flag; word w; _Atomic long counter; long double extended; __int128 huge; _Complex float complex;
    enum { A } choice; int *restrict only; int *plain; void (*call)(void); struct other *opaque;
    short grid[2][3]; four vector; struct { char inner; };
} kinds;
kinds k;
"""
CLASSES_CPP = """
struct Base { int id; static int count; };
struct Derived : Base { int &left; int &&right; char16_t unit; Derived(); };
class Child : public Derived { public: int own; } child;
Derived::Derived() : left(id), right(static_cast<int &&>(id)) {}
"""


def build(folder, compiler, name, source, *flags):
    (folder / name).write_text(source)
    needs.run(compiler, "-c", "-g", *flags, name, "-o", "built.o", cwd=folder)
    return dwarf.load(folder / "built.o")


def members(struct):
    return {member.name: member for member in struct.members}


@pytest.fixture(scope="module")
def info():
    return dwarf.load(samples.path("interop/shapes.o"))


def test_a_struct_from_a_file(info):
    shape = from_dwarf(info, "shape")
    assert [(member.name, member.offset, member.byte_size) for member in shape.members] == [
        ("tag", 0, 1),
        ("w", 8, 8),
        ("pts", 16, 24),
        ("raw", 40, 6),
        ("next", 48, 8),
        ("tail", 56, 0),
    ]
    value = interop.example(shape)
    loads = [(28, "i32"), (60, "i16"), (48, "pointer")]
    assert [read(value, shape, *load).path for load in loads] == [".pts[1].y", ".tail[2]", ".next"]
    assert read(value, shape, 48, "pointer").pointee == "struct shape"


def test_bit_fields_that_share_a_byte_resolve_to_the_first(info):
    sample = from_dwarf(info, "struct sample")
    value = {"ready": 1, "level": 100, "rate": 44100}
    first, later = read(value, sample, 0, "i32"), read(value, sample, 1, "i32")
    assert (first.path, first.value, later.path, later.value) == (".ready", 1, ".rate", 44100)
    assert first.warnings[0].startswith("bit-field read unmasked")


def test_an_enum_has_no_type(info):
    sample = from_dwarf(info, "sample")
    with pytest.raises(ForeignReadError, match="enum channel"):
        read(interop.example(sample), sample, 4, "i32")


@pytest.mark.parametrize(
    ("flags", "long_double"),
    [(["--target=x86_64-linux", "-gdwarf-5"], "fp80"), (["--target=aarch64_be-linux", "-gdwarf-4"], "fp128")],
)
def test_each_kind_of_type(tmp_path, flags, long_double):
    found = members(from_dwarf(build(tmp_path, "clang", "kinds.c", KINDS_C, *flags), "kinds"))
    kinds = {name: getattr(member.type, "kind", type(member.type).__name__) for name, member in found.items()}
    assert kinds == {
        **{
            "flag": "i1",
            "w": "i16",
            "counter": "i64",
            "extended": long_double,
            "huge": None,
            "complex": None,
        },
        **{
            "choice": "Untyped",
            "only": "Untyped",
            "plain": "pointer",
            "call": "pointer",
            "opaque": "pointer",
        },
        **{"grid": "Array", "vector": "Array", "<anonymous>": "Struct"},
    }
    assert [bool(found[name].type.pointee) for name in ("plain", "call", "opaque")] == [False, True, True]
    grid = found["grid"].type
    assert (grid.name, grid.element_size, grid.element.length) == ("short[2][3]", 6, 3)
    assert (found["huge"].byte_size, found["vector"].type.length) == (16, 4)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_base_class_is_a_member(tmp_path, compiler):
    derived = from_dwarf(build(tmp_path, compiler, "classes.cpp", CLASSES_CPP, "-gdwarf-4"), "Derived")
    found = members(derived)
    assert list(found) == ["super (Base)", "left", "right", "unit"]
    assert list(members(found["super (Base)"].type)) == ["id"]
    assert (found["left"].type.kind, type(found["right"].type).__name__) == ("pointer", "Untyped")
    assert read({"super (Base)": {"id": 7}}, derived, 0, "i32").value == 7
    with pytest.raises(ForeignReadError, match="only if the derived type is a class"):
        read({"id": 7}, derived, 0, "i32")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_base_of_a_class_is_stepped_through(tmp_path, compiler):
    child = from_dwarf(build(tmp_path, compiler, "classes.cpp", CLASSES_CPP), "Child")
    done = read({"left": "here"}, child, 8, "pointer")
    assert (done.path, done.value) == (".left", "here")
    assert read({"super (Derived)": {"left": "there"}}, child, 8, "pointer").value == "there"
    assert read(interop.example(child), child, 0, "i32").path == ".super (Base).id"


def test_an_example_has_the_members_of_every_unnamed_union(tmp_path):
    source = "struct pair { union { int a; }; union { int b; }; } pair;"
    pair = from_dwarf(build(tmp_path, "gcc", "pair.c", source), "pair")
    assert interop.outcomes(interop.example(pair), pair, "i32", [0, 4])["outcome"].tolist() == ["ok", "ok"]


@pytest.mark.slow
def test_types_nest_deeper_than_pythons_stack(tmp_path):
    levels = [f"struct s{level + 1} {{ struct s{level} in; }};" for level in range(1500)]
    source = "\n".join(["struct s0 { int x; };", *levels, "struct s1500 deep;"])
    deep = from_dwarf(build(tmp_path, "gcc", "deep.c", source), "s1500")
    value = {"x": 5}
    for _ in levels:
        value = {"in": value}
    assert read(value, deep, 0, "i32").value == 5


@pytest.mark.parametrize(
    ("name", "message"), [("shapes", "no type is named"), ("double", "neither a struct")]
)
def test_what_is_no_struct(info, name, message):
    with pytest.raises(ExplorerError, match=message):
        from_dwarf(info, name)


@pytest.mark.slow
def test_damaged_types():
    data, made = samples.path("interop/shapes.o").read_bytes(), 0
    section = read_binary(data).section(".debug_info")
    for seed in range(int(os.environ.get("EXPLORER_FUZZ_ROUNDS", 100))):
        chance, changed = random.Random(seed), bytearray(data)
        for _ in range(chance.choice([1, 3])):
            changed[section.file_offset + chance.randrange(section.byte_size)] = chance.randrange(256)
        for name in ("shape", "sample"):
            with suppress(ExplorerError):
                struct = from_dwarf(dwarf.load(bytes(changed)), name)
                value = interop.parse_literal(interop.format_literal(interop.example(struct)))
                interop.outcomes(value, struct, "i32", range(64))
                made += bool(fields(struct, extent(value, struct, "i32")))
    assert made


def test_a_struct_that_holds_itself_is_refused(info):
    data = bytearray(samples.path("interop/shapes.o").read_bytes())
    member, point = info.find("x").index[0], info.find("point").index[0]
    start = (
        read_binary(data).section(".debug_info").file_offset
        + info.entry(member).attributes["DW_AT_type"].span.start
    )
    data[start : start + 4] = info.entry(point).offset.to_bytes(4, "little")
    with pytest.raises(ExplorerError, match=r"itself|nest"):
        from_dwarf(dwarf.load(data), "shape")


def test_an_unnamed_struct_goes_by_its_typedef(tmp_path):
    source = "typedef struct { int x; } point; struct path { point stops[2]; } path;"
    info = build(tmp_path, "gcc", "path.c", source)
    assert from_dwarf(info, "point").name == "point"
    assert from_dwarf(info, "path").members[0].type.name == "point[2]"
