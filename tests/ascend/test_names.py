"""The names and units of instructions that are not control flow."""

import numpy as np
import pytest

from explorer import AmbiguousError, ExplorerError, ascend
from tests.ascend.inputs import END, SAMPLE, cells, code, elf
from tests.support.needs import run


# The words come from published simulator logs, whose own mnemonics are in the comments.
@pytest.mark.parametrize(
    ("word", "chip", "mode", "name", "unit"),
    [
        (0x003BD781, "910B", "scalar", "ADD.s64", "scalar"),  # ADD dtype:S64
        (0x40A01000, "910B", "scalar", "SET_FLAG.MTE2.S", "flow"),  # SET_FLAG PIPE:MTE2, TRIGGER PIPE:SCALAR
        (0x80400000, "910B", "scalar", "MOVEMASK", "vector"),  # MOVEMASK
        (0x02004880, "950", "scalar", "MOV_SPR2X", "scalar"),  # MOV_XD_SPR
        (0x00280008, "950", "simd", "VLD", "vector"),  # RV_VLD
        (0x02000080, "310P", "scalar", "NEG.s64", "scalar"),  # scalar_neg
        (0x04C01FD8, "310P", "scalar", "ST.b64", "scalar"),  # scalar_st_imm(dType:0x3)
        (0x40A20098, "310P", "scalar", "SET_FLAG.S.V", "flow"),  # set_event(SCALAR, VECTOR)
        (0x74401100, "310P", "scalar", None, "mte"),  # mov_out_to_ub
    ],
)
def test_names_agree_with_the_simulator(word, chip, mode, name, unit):
    for found in (ascend.classify(word, chip, mode), ascend.sweep(code(word), chip, mode)):
        assert cells(found, "name", "kind", "unit") == [(name, "other", unit)]


@pytest.mark.parametrize(
    ("chip", "mode"), [("910B", "scalar"), *(("950", m) for m in ("scalar", "simd", "simt"))]
)
def test_the_row_with_most_mask_bits_wins(chip, mode):
    table = ascend.pattern_table(chip).query("mode == @mode and mask < 2**32")
    rows = sorted(cells(table, "name", "kind", "mask", "value"), key=lambda row: -row[2].bit_count())
    noise = np.random.default_rng(1).integers(0, 2**32, (len(rows), 3)).tolist()
    words = [
        value | bits & ~mask for (*_, mask, value), each in zip(rows, noise, strict=True) for bits in each
    ]
    expected = [next(name for name, _, mask, value in rows if word & mask == value) for word in words]
    assert ascend.classify(words, chip, mode)["name"].tolist() == expected


def test_a_name_changes_no_kind_size_or_target():
    found = ascend.sweep(code(0x48000040, END, END), "910B")
    assert cells(found, "name", "kind", "target", "msdebug_differs")[0] == (
        "JUMPCMP.EQ.s64",
        "branch",
        8,
        False,
    )
    found = ascend.classify(0x000E011D)
    assert cells(found, "mode", "byte_size", "simt_name") == [("scalar", 4, "IADD.i")]


def test_each_set_has_its_name():
    found = ascend.classify([0x418E019C, 0x40400108])
    assert cells(found, "scalar_name", "simt_name")[0] == ("BREAK", "ISETP")
    assert cells(found, "scalar_name", "simd_name")[1] == ("CALLI", "VST")


def test_a_users_pattern_wins_however_few_bits_it_has():
    table = "name,mask,value,unit\nMINE,0x80000000,0x80000000,\nCUBED,0xFF000000,0x00000000,cube\n"
    found = ascend.classify([0x80400000, 0x003BD781], "910B", patterns=table)
    assert cells(found, "name", "unit") == [("MINE", "vector"), ("CUBED", "cube")]


def test_the_mix_by_unit():
    (kernel,) = ascend.load(elf(code(0x003BD781, 0x711CB788, 0x20000000, END), [("f", 0, 16)], chip="910B"))
    assert kernel.mix("unit").loc["f"].to_dict() == {"scalar": 1, "mte": 1, "flow": 1, "unknown": 1}


def test_runs_stand_under_the_lines_that_llvm_symbolizer_gives():
    (kernel,) = ascend.load(SAMPLE)
    listing = ascend.under_source_lines(kernel.instructions, kernel)
    assert listing.index[~listing["is_heading"]].equals(kernel.instructions.index)
    headings = listing["name"].where(listing["is_heading"]).ffill()[~listing["is_heading"]]
    addresses = map(hex, kernel.instructions["address"][:46])
    chains = (
        run("llvm-symbolizer-19", "--functions=none", f"--obj={SAMPLE}", *addresses).strip().split("\n\n")
    )
    expected = [next(f for f in chain.split() if "gather" in f).removesuffix(":0") for chain in chains]
    assert headings.tolist() == expected + ["no source line"] * 12
    (bare,) = ascend.load(elf(code(END), [("f", 0, 4)]))
    with pytest.raises(ExplorerError, match="no DWARF"):
        ascend.under_source_lines(bare.instructions, bare)


def test_a_word_in_binary_needs_no_0b():
    bits = f"{END:032b}"
    assert ascend.classify(f"{bits}\n4020000d {bits}")["name"].tolist() == ["END", "JUMPCI", "END"]
    assert ascend.sweep(bits)["word"].tolist() == [END]
    assert len(ascend.classify(bits, order="memory")) == 4
    spaced = "01000001 01100000 00000000 00000000"
    with pytest.raises(AmbiguousError, match="binary or hex"):
        ascend.classify(spaced)
    assert ascend.classify(spaced, radix="binary")["word"].tolist() == [END]
    assert len(ascend.classify(spaced, radix="hex")) == 4


def test_a_dump_can_be_moved_to_address_zero():
    dump = "0x40: 0x40200001 0x41600000"
    assert cells(ascend.sweep(dump, address=0), "address", "target")[0] == (0, 4)
    assert ascend.sweep(dump)["address"][0] == 0x40
