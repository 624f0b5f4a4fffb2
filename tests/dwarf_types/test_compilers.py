"""Layouts of random types, against what the compiler itself says of them."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from elftools.elf.elffile import ELFFile

from explorer import dwarf
from tests.dwarf_types.building import build
from tests.support import needs

SEED = int(os.environ.get("LAYOUT_SEED", "1"))
INTEGERS = {"char": 8, "unsigned char": 8, "short": 16, "unsigned": 32, "int": 32, "long long": 64}
OTHERS = [
    "double {}",
    "long double {}",
    "void *{}",
    "float {}[3]",
    "short {}[2][3]",
    "int (*{})(int)",
    "enum e {}",
]


def random_structs(rng, count=40):
    """The source, and for each type its keyword and whether each member is a bit-field."""
    lines, types = ["enum e { E0, E1 };"], {}
    for number in range(count):
        members, body = {}, []
        for name in (f"m{place}" for place in range(rng.randint(1, 8))):
            integer, choice = rng.choice(list(INTEGERS)), rng.random()
            members[name] = choice < 0.4
            if members[name]:
                body.append(
                    f"{integer} {name} : {rng.randint(1, INTEGERS[integer] - 1)};"
                    + "int : 0;" * (choice < 0.03)
                )
            elif choice < 0.55 and number:
                body.append(f"const t{rng.randrange(min(number, 8))} {name}{rng.choice(['', '[2]'])};")
            else:
                body.append(rng.choice([*OTHERS, *[integer + " {}"] * 5]).format(name) + ";")
        keyword = rng.choice(["struct"] * 4 + ["union"])
        attribute = rng.choice(["", "", "", "__attribute__((packed))", "__attribute__((aligned(32)))"])
        lines.append(f"typedef {keyword} {attribute} s{number} {{ {' '.join(body)} }} t{number};")
        types[f"t{number}"] = members
    for name, members in types.items():
        lines.append(f"unsigned {name}_size = sizeof({name});")
        for member, is_bit_field in members.items():
            place = f"{{ __builtin_offsetof({name}, {member}), sizeof((({name} *) 0)->{member}) }}"
            lines.append(
                f"{name} {name}_{member} = {{ .{member} = -1 }};"
                if is_bit_field
                else f"unsigned {name}_{member}[] = {place};"
            )
        lines.append(f"{name} {name}_instance;")
    return "\n".join(lines), types


def stored_values(path):
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        symbols = [
            s for s in elf.get_section_by_name(".symtab").iter_symbols() if isinstance(s["st_shndx"], int)
        ]
        data = {number: elf.get_section(number).data() for number in {s["st_shndx"] for s in symbols}}
        values = {s.name: data[s["st_shndx"]][s["st_value"] :][: s["st_size"]] for s in symbols}
        return values, "little" if elf.little_endian else "big"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        *(f"{compiler} -gdwarf-{version}" for compiler in ("gcc", "clang") for version in (2, 4, 5)),
        "gcc -m32 -gdwarf-3",
        "gcc -fdebug-types-section",
        "clang -glldb",
        "clang --target=powerpc-linux-gnu -gdwarf-2",
        "clang --target=powerpc64-linux-gnu -gdwarf-5",
        "clang --target=s390x-linux-gnu -glldb",
        "clang --target=thumbv7m-none-eabi -fshort-enums -gdwarf-4",
    ],
)
def test_c_layouts_are_the_compilers(tmp_path, command):
    source, types = random_structs(random.Random(f"{SEED} {command}"))
    compiler, *flags = command.split()
    path = build(tmp_path, compiler, {"types.c": source}, "-c", "-w", *flags)
    values, order = stored_values(path)
    info = dwarf.load(path)
    structs = info.structs()
    for name, members in types.items():
        layout = info.layout(name)
        assert layout.size == int.from_bytes(values[f"{name}_size"], order)
        unused = np.ones(8 * layout.size, bool)
        rows = layout.frame[layout.frame["kind"] == "member"].set_index("name")
        assert sorted(rows.index) == sorted(members)
        for member, is_bit_field in members.items():
            stored = values[f"{name}_{member}"]
            if is_bit_field:
                bits = np.flatnonzero(np.unpackbits(np.frombuffer(stored, np.uint8), bitorder=order))
                start, size = bits[0], len(bits)
            else:
                start, size = (8 * int.from_bytes(stored[at : at + 4], order) for at in (0, 4))
            assert (rows["bit_offset"][member], rows["bit_size"][member]) == (start, size), (name, member)
            unused[start : start + size] = False
        gaps = layout.frame[layout.frame["kind"] != "member"]
        listed = [
            bit for gap in gaps.itertuples() for bit in range(gap.bit_offset, gap.bit_offset + gap.bit_size)
        ]
        assert listed == np.flatnonzero(unused).tolist()
        assert structs["wasted_bytes"][layout.entry] == unused.reshape(-1, 8).all(axis=1).sum()


def random_classes(rng, count=14):
    """The source of some classes, and for each the names of its members and of all its virtual bases."""
    lines, classes = [], {}
    for name in (f"C{number}" for number in range(count)):
        bases = {
            base: rng.random() < 0.5
            for base in rng.sample(list(classes), min(len(classes), rng.randint(0, 3)))
        }
        members = [f"{name}_{place}" for place in range(rng.choice([0, 0, 1, 1, 2, 3]))]
        body = [
            f"{rng.choice(['char', 'char', 'short', 'int', 'double', 'long double'])} {member};"
            for member in members
        ]
        body += [f"virtual void {name}_method() {{}}"] * (rng.random() < 0.4) + [f"{name}() {{}}"] * (
            rng.random() < 0.3
        )
        listed = ", ".join("virtual " * is_virtual + base for base, is_virtual in bases.items())
        lines.append(f"struct {name} {':' * bool(bases)} {listed} {{ {' '.join(body)} static int shared; }};")
        virtual = {base for base, is_virtual in bases.items() if is_virtual}.union(
            *(classes[base][1] for base in bases)
        )
        classes[name] = members, virtual
    return lines, classes


# A base that is there twice cannot be cast to, and is given as -1.
PROLOGUE = """extern "C" int printf(const char *, ...);
template <class B, class D> long place(D &d) {
    if constexpr (requires { static_cast<B *>(&d); }) return (char *) static_cast<B *>(&d) - (char *) &d;
    else return -1;
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["g++", "g++ -gdwarf-4 -fdebug-types-section", "clang++ -fstandalone-debug"]
)
def test_cpp_layouts_are_the_compilers(tmp_path, command):
    rng, lines, expected = random.Random(f"{SEED} {command}"), [PROLOGUE], {}
    for space in (f"n{number}" for number in range(12)):
        source, classes = random_classes(rng)
        lines += [
            f"namespace {space} {{",
            *source,
            *(f"{name} the_{name};" for name in classes),
            "void show() {",
        ]
        for name, (members, virtual) in classes.items():
            facts = {"size": f"sizeof({name})"} | {base: f"place<{base}>(the_{name})" for base in virtual}
            facts |= {member: f"(char *) &the_{name}.{member} - (char *) &the_{name}" for member in members}
            lines += [
                f'printf("{space}::{name} {key} %ld\\n", (long) ({value}));' for key, value in facts.items()
            ]
        lines.append("} int shown = (show(), 0); }")
    compiler, *flags = command.split()
    program = build(
        tmp_path, compiler, {"classes.cpp": "\n".join([*lines, "int main() {}"])}, "-w", "-std=c++20", *flags
    )
    for name, key, value in map(str.split, needs.run(str(program)).splitlines()):
        expected.setdefault(name, {})[key] = int(value)
    info, placed, unplaced = dwarf.load(program), 0, 0
    for name, facts in expected.items():
        layout = info.layout(name)
        assert layout.size == facts.pop("size")
        rows = layout.frame[layout.frame["kind"].isin(["member", "virtual base"])]
        found = {row.name: row.bit_offset for row in rows.itertuples() if not row.name.startswith("_vptr")}
        assert found.keys() == facts.keys()
        for key, offset in facts.items():
            if pd.isna(found[key]):
                assert "_" not in key
                unplaced += 1
            elif offset >= 0:
                assert found[key] == 8 * offset, (name, key)
                placed += "_" not in key
    assert placed > 5 * unplaced


RUST = """
#![allow(warnings)]
use std::{mem::{size_of, MaybeUninit}, ptr::addr_of};
struct Mixed { a: u8, b: u64, c: u16, d: [u8; 3], e: (), f: Option<u32>, g: &'static str }
#[repr(C)] struct Kept { a: u8, b: u64, c: u16 }
#[repr(C, packed)] struct Packed { a: u8, b: u64 }
union Either { a: u8, b: [u16; 3] }
enum Message { Quit, Move { x: u8, y: u64 }, Write(String), Colour(u8, u16) }
macro_rules! show { ($t:ident: $($f:ident)*) => {
    let room = MaybeUninit::<$t>::uninit();
    let start = room.as_ptr();
    println!("{} size {}", stringify!($t), size_of::<$t>());
    $(let field = unsafe { addr_of!((*start).$f) } as usize;
      println!("{} {} {}", stringify!($t), stringify!($f), field - start as usize);)*
} }
fn main() {
    show!(Mixed: a b c d e f g); show!(Kept: a b c); show!(Packed: a b); show!(Either: a b); show!(Message:);
    for message in &[Message::Move { x: 1, y: 2 }, Message::Write(String::new()), Message::Colour(1, 2)] {
        let at = |name, field: usize| println!("Message {name} {}", field - message as *const _ as usize);
        match message {
            Message::Move { x, y } => { at("Move.x", x as *const _ as _); at("Move.y", y as *const _ as _) }
            Message::Write(text) => at("Write.__0", text as *const _ as _),
            Message::Colour(a, b) => {
                at("Colour.__0", a as *const _ as _); at("Colour.__1", b as *const _ as _)
            }
            Message::Quit => {}
        }
    }
}
"""


def test_rust_layouts_are_the_compilers(tmp_path):
    program = build(tmp_path, "rustc", {"shapes.rs": RUST})
    info, facts = dwarf.load(program), [line.split() for line in needs.run(str(program)).splitlines()]
    assert len(facts) == 24
    for name, key, value in facts:
        layout = info.layout(f"shapes::{name}")
        offsets = layout.frame.set_index("path")["bit_offset"] // 8
        assert (layout.size if key == "size" else offsets[key]) == int(value), (name, key)
    variants = info.layout("shapes::Message").frame.query("kind == 'variant'")
    assert variants["name"].tolist() == ["Quit", "Move", "Write", "Colour"]
    assert not info.structs()["name"].str.startswith("shapes::Message::").any()
