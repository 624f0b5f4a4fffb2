import itertools

import pytest

from explorer import ExplorerError, wasm
from tests.wasm.recorded import line, module, named, rows, text, trace

LIFTOFF, TURBOFAN = "wordcount.node26.liftoff", "wordcount.node26.turbofan"


def edited(name, edit):
    lines = text(name).splitlines(keepends=True)
    edit(lines)
    return wasm.parse("".join(lines))


@pytest.mark.parametrize("with_module", [False, True])
def test_inlining_is_a_mismatch_for_v8_and_no_real_difference(with_module):
    a, b = trace(LIFTOFF, with_module), trace(TURBOFAN, with_module)
    effects = wasm.diff(a, b)
    assert effects.first is None and effects.frame.empty and effects.uncompared.empty
    printed = (
        [line.split()[2].split(":")[0] for line in text(name).splitlines()] for name in (LIFTOFF, TURBOFAN)
    )
    mismatches = [row for row, (left, right) in enumerate(zip(*printed, strict=True)) if left != right]
    v8 = wasm.diff(a, b, rule="v8")
    assert (v8.first.a, v8.first.b, v8.first.reason) == (2, 2, "function")
    assert v8.frame.a.tolist() == mismatches


@pytest.mark.slow
@pytest.mark.parametrize("program", ["atomics", "bulk", "calls", "f16", "globals", "mem64", "simd", "widths"])
def test_no_engine_or_tier_changes_the_effects(program):
    for a, b in itertools.combinations(named(program), 2):
        assert wasm.diff(trace(a), trace(b)).first is None, (a, b)


@pytest.mark.parametrize("node", ["node20", "node24", "node26"])
def test_atomics_are_listed_apart(node):
    a, b = trace(f"atomics.{node}.liftoff"), trace(f"atomics.{node}.turbofan")
    known = wasm.diff(a, b, module=module("atomics"))
    assert rows(known.omitted, "a", "b") == [(event, None) for event in (1, 2, 3, 4)]
    bare = wasm.diff(b, a)
    assert rows(bare.omitted if node == "node26" else bare.uncompared, "b") == [1, 2, 3, 4]
    assert (known.verdict, bare.verdict) == ("unknown", "unknown")
    assert rows(wasm.diff(a, b, "v8").frame, "reason") == ["direction"] + ["only in a"] * 4


def test_an_atomic_is_not_paired_with_the_plain_load_after_it():
    def loads(tier, *positions):
        site = "{} func: 0:{:#x} load from 0000000000000016 val: i32:1 / 00000001\n"
        return wasm.parse("".join(site.format(tier, position) for position in positions))

    result = wasm.diff(loads("liftoff", *[0x10] * 200, 0x20), loads("turbofan", 0x20))
    assert result.first is None and rows(result.uncompared, "a") == list(range(200))


@pytest.mark.parametrize("node", ["node20", "node24", "node26"])
def test_a_missing_or_changed_store_is_one_difference(node):
    a, name = trace(f"wordcount.{node}.liftoff"), f"wordcount.{node}.turbofan"
    dropped = wasm.diff(a, edited(name, lambda lines: lines.pop(697)))
    assert rows(dropped.frame, "a", "b", "reason") == [(697, None, "only in a")]

    def change(lines):
        lines[697] = lines[697].replace("i8:0 / 0x0", "i8:1 / 0x1").replace("i8:0 / 00", "i8:1 / 01")

    changed = wasm.diff(a, edited(name, change))
    assert rows(changed.frame, "a", "b", "reason", "bits_a", "bits_b") == [(697, 697, "value", 0, 1)]


def test_a_shorter_run_differs_where_it_ends():
    first = wasm.diff(trace("optimise.node22.liftoff"), trace("optimise.node16.liftoff")).first
    assert (first.a, first.b, first.reason) == (11, None, "only in a")


def test_realigns_after_a_long_gap():
    result = wasm.diff(trace(LIFTOFF), edited(LIFTOFF, lambda lines: lines.__delitem__(slice(300, 900))))
    assert result.first.a == 300 and len(result.frame) < 650


@pytest.mark.parametrize("rule", ["effects", "v8"])
def test_lost_bits_are_not_comparable(rule):
    cut = wasm.diff(trace("widths.node20.liftoff"), trace("widths.node26.liftoff"), rule)
    assert cut.first is None and rows(cut.uncompared, "a") == [35, 36, 37, 38, 39]
    floats = wasm.diff(trace("globals.node26.liftoff"), trace("globals.node26.turbofan"), rule)
    assert floats.first is None
    assert rows(floats.uncompared, "a") == [*range(6, 16), *(range(18, 26) if rule == "effects" else ())]


def test_bytes_are_compared_and_not_numbers():
    nans = wasm.diff(trace("optimise.node22.liftoff"), trace("optimise.node22.turbofan"), "v8")
    assert rows(nans.frame, "reason", "bits_a", "bits_b") == [("NaN payload", 0x7FC00001, 0x7FC00002)]
    zero = "liftoff func 0:0x10 mem 0 f32.store to 0000000000000000 val: f32:{}"
    signs = wasm.diff(wasm.parse(zero.format("0 / 0x0")), wasm.parse(zero.format("-0 / 0x80000000")), "v8")
    assert signs.first.reason == "value"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tier": "turbofan"}, None),
        ({"position": 0x99}, None),
        ({"function": 1}, "function"),
        ({"memory": 1}, "memory"),
        ({"kind": "store"}, "direction"),
        ({"type": "i64"}, "type"),
        ({"address": 8}, "address"),
        ({"value": 2}, "value"),
    ],
)
def test_the_fields_that_v8_compares(change, reason):
    fields = {"kind": "load", "address": 4, "type": "i32", "value": 1}
    first = wasm.diff(wasm.parse(line(**fields)), wasm.parse(line(**fields | change)), "v8").first
    assert (first and first.reason) == reason


def test_memory_and_globals_have_no_order_between_them():
    access, global_ = line("load", 4, "i32", 1), "liftoff func 0:0x20 global.set 0 val: i32:{}\n"
    a = wasm.parse(access + global_.format(1))
    assert wasm.diff(a, wasm.parse(global_.format(1) + access), "v8").first is None
    assert wasm.diff(a, wasm.parse(global_.format(2) + access), "v8").first.stream == "globals"
    assert rows(wasm.diff(a, wasm.parse(access)).omitted, "reason") == ["not traced in the other run"]


def test_refusals():
    with pytest.raises(ExplorerError, match="'effects', 'v8'"):
        wasm.diff(trace(LIFTOFF), trace(LIFTOFF), "V8")
    with pytest.raises(ExplorerError, match="same flags"):
        wasm.diff(trace(LIFTOFF), trace("calls.node26.liftoff"))


def test_an_access_lost_on_its_first_visit_is_no_atomic():
    # Inlining hides that TurboFan prints this position on later visits.
    lost = edited("wordcount.node24.turbofan", lambda lines: lines.pop(2))
    result = wasm.diff(trace("wordcount.node24.liftoff"), lost)
    assert rows(result.frame, "a", "b", "reason") == [(2, None, "only in a")] and result.uncompared.empty


def test_a_run_may_end_with_an_atomic():
    site = "{} func: 0:{:#x} load from {:016} val: i32:1 / 00000001\n"
    plain, atomic = site.format("liftoff", 0x10, 16), site.format("liftoff", 0x20, 32)
    result = wasm.diff(wasm.parse((plain + atomic) * 3), wasm.parse(plain.replace("liftoff", "turbofan") * 3))
    assert result.first is None and rows(result.uncompared, "a") == [1, 3, 5]


def test_atomics_vanish_when_a_run_changes_tier():
    site = "{} func: 0:{:#x} load from {:016} val: i32:1 / 00000001\n"
    plain, atomic = site.format("liftoff", 0x10, 16), site.format("liftoff", 0x20, 32)
    liftoff, optimised = wasm.parse((atomic + plain) * 6), plain.replace("liftoff", "turbofan")
    result = wasm.diff(liftoff, wasm.parse((atomic + plain) * 3 + optimised * 3))
    assert result.first is None and rows(result.uncompared, "a") == [6, 8, 10]
    lost = wasm.diff(liftoff, wasm.parse((atomic + plain) * 5 + optimised))
    assert rows(lost.frame, "a", "reason") == [(10, "only in a")]
