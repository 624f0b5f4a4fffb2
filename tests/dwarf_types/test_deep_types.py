"""Types that nest far enough to be read ahead give the answers that the language's rules give."""

import struct

import pytest

from explorer import interop
from explorer.dwarf.types.deep_types import DEEP
from tests.dwarf_types.building import load_c, load_cpp
from tests.dwarf_types.test_damage import FIRST, reference, with_variable

LEVELS = 3 * DEEP
# Each level is 8 bytes of its own, with a hole after `tag`, and then the next.
WAYS = {
    ".in": "struct s{inner} in;",
    ".in[0]": "volatile t{inner} in[1];",
    ".u": "union {{ t{inner} u; }};",
}


@pytest.mark.parametrize("step", WAYS)
def test_nested_structs(tmp_path, step):
    source = f"typedef struct s{LEVELS} {{ int last; const char text[4]; }} t{LEVELS};"
    for n in reversed(range(LEVELS)):
        source += f"typedef struct s{n} {{ char tag; int n; {WAYS[step].format(inner=n + 1)} }} t{n};"
    info = load_c(tmp_path, f"{source} t0 v = {{ {step * LEVELS}.last = 7 }};")
    innermost = "v" + step * LEVELS
    expected = {
        f"v{step * n}.{name}": 8 * n + offset
        for n in range(LEVELS)
        for name, offset in (("tag", 0), ("n", 4))
    }
    expected |= {f"{innermost}.last": 8 * LEVELS, f"{innermost}.text": 8 * LEVELS + 4}

    leaves = info.globals("v").query("is_leaf or hidden_elements > 0")
    start = int(leaves["address"].iloc[0])
    assert list(zip(leaves["name"], leaves["address"] - start, strict=True)) == list(expected.items())
    assert info.globals(f"{innermost}.last")["value"].tolist() == ["7"]
    found = info.globals_at([start + 8 * n + 1 for n in range(LEVELS + 1)])
    assert found["name"].tolist() == [*(f"v{step * n}" for n in range(LEVELS)), f"{innermost}.last"]
    assert found["kind"].tolist() == ["padding"] * LEVELS + ["field"]

    rows = info.layout("s0", expand=True).frame
    opened = 1 if "[" in step else LEVELS
    assert rows[rows["kind"] == "hole"]["offset"].tolist() == [8 * n + 1 for n in range(opened)]


@pytest.mark.parametrize("flags", [(), ("-fdebug-types-section",)])
def test_a_chain_of_bases(tmp_path, flags):
    source = "struct c0 { int m0; };"
    source += "".join(f"struct c{n} : c{n - 1} {{ int m{n}; }};" for n in range(1, LEVELS))
    info, name = load_cpp(tmp_path, f"{source} c{LEVELS - 1} v;", flags=flags), f"c{LEVELS - 1}"
    expected = [(f"m{n}", 4 * n) for n in range(LEVELS)]

    fields = info.globals("v")[1:]
    offsets = fields["address"] - fields["address"].min()
    assert list(zip(fields["name"].str.removeprefix("v."), offsets, strict=True)) == expected
    rows = info.layout(name, expand=True).frame.query("kind == 'member'")
    assert list(zip(rows["name"], rows["offset"], strict=True)) == expected
    converted = interop.from_dwarf(info, name)
    for member in reversed(expected):
        assert (converted.members[-1].name, converted.members[-1].offset) == member
        converted = converted.members[0].type


def test_each_array_of_a_nest_is_named_with_the_dimensions_below_it():
    lengths = [2 if n % 30 == 10 else 1 for n in range(LEVELS)]
    arrays = (
        b"\7" + reference(FIRST + 15 * (n + 1)) + b"\x08" + struct.pack("<Q", length) + b"\0"
        for n, length in enumerate(lengths)
    )
    rows = with_variable(b"".join(arrays) + b"\2e\0\4\0").globals().drop_duplicates("depth")
    brackets = [f"[{length}]" for length in lengths]
    assert rows["type"].tolist() == ["e" + "".join(brackets[n:]) for n in range(LEVELS + 1)]
