"""Kernels that the tests write, and the bundled sample."""

import gc
import os

import pytest

from explorer import ExplorerError, ascend, samples
from tests.ascend.inputs import (
    END,
    NOP,
    OTHER,
    RET,
    SAMPLE,
    SEND,
    SIMT_END,
    WEAK,
    cells,
    code,
    constant,
    elf,
    jump,
    launch,
)
from tests.support.needs import run

SMALL = elf(code(jump(1), END), [("small_0", 0, 8)], chip="910B")


def test_the_sample():
    (kernel,) = ascend.load(SAMPLE)
    assert (kernel.name, kernel.chip, kernel.entries) == ("synthetic", "950", {"synthetic_gather_0": 0x18})
    assert cells(kernel.functions, "name", "mode", "mode_from", "found_in") == [
        ("clamp_index", "scalar", "call", "symbol and .debug_frame"),
        ("synthetic_gather_0", "scalar", "last instruction", "symbol and .debug_frame"),
        ("scatter_simt_entry", "simt", "name", "symbol and .debug_frame"),
        ("sub_200", "simd", "launch", ".debug_frame"),
    ]
    assert cells(kernel.calls, "name", "callee") == [
        ("CALL", "clamp_index"),
        ("VF", "sub_200"),
        ("VF_SIMT", "scatter_simt_entry"),
    ]
    assert kernel.callers("sub_200")["caller"].tolist() == ["synthetic_gather_0"]
    assert kernel.mix().loc["scatter_simt_entry"].tolist() == [2, 0, 1, 0, 5]
    assert (
        kernel.mix("name").loc["sub_200"].to_dict().items()
        >= {"SEND": 1, "VLD": 1, "VMAX": 1, "VST": 1}.items()
    )
    assert kernel.instructions["byte_size"].sum() == kernel.functions["byte_size"].sum()


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("f_simt_entry.3", (0, 0), ("simt", "name")),
        ("f.vector.thread", (0,), ("simd", "name")),
        ("f_vector_thread$local", (0,), ("simd", "name")),
        ("f_mix_aiv", (SEND,), ("scalar", "name")),
        ("helper", (0, 0, 0x0626001C, 0), ("simt", "last instruction")),
        ("helper", (0x06A60000, SEND), ("simd", "last instruction")),
        ("helper", (0x06A60000, RET), ("scalar", "last instruction")),
        ("helper", (OTHER,), ("scalar", "assumed")),
    ],
)
def test_how_the_mode_is_known(name, words, expected):
    (kernel,) = ascend.load(elf(code(*words), [(name, 0, 4 * len(words))]))
    assert cells(kernel.functions, "mode", "mode_from") == [expected]


def test_a_launch_outranks_the_last_instruction():
    (kernel,) = ascend.load(elf(code(*launch(10, 2), END, NOP, 0x15000000, END), frames=[(0, 36), (40, 8)]))
    assert cells(kernel.functions, "mode", "mode_from", "instructions")[1] == ("simd", "launch", 2)


def test_a_file_without_symbols_or_frames():
    text = code(*launch(12, 4, 0x15200000, 0x15E0001C), END, NOP, 0, 0, 0x418E019C, 0, *SIMT_END, 0)
    (kernel,) = ascend.load(elf(text))
    assert cells(kernel.functions, "address", "byte_size", "mode", "mode_from", "found_in") == [
        (0, 36, "scalar", "assumed", "no record"),
        (48, 16, "simt", "launch", "launch"),
    ]


def test_aliases_and_repeated_names():
    symbols = [("alias", 0, 4, WEAK), ("main_0", 0, 4), ("twin", 4, 4, WEAK), ("twin", 8, 0, WEAK)]
    (kernel,) = ascend.load(elf(code(END, RET, RET), symbols))
    assert cells(kernel.functions, "name", "byte_size") == [("main_0", 4), ("twin@4", 4), ("twin@8", 4)]


def test_a_constant_is_not_taken_from_the_function_before():
    (kernel,) = ascend.load(elf(code(*constant(4, 1), 0x40024000, END), [("a", 0, 12), ("b", 12, 8)]))
    assert kernel.instructions["target"].isna().all()


def test_an_unlinked_object_has_no_made_up_targets():
    text = code(0x40400000, 0x40400000, *constant(4, 0), 0x40424000, jump(1), END, RET)
    symbols = [("main", 0, 32), ("helper", 32, 4), ("elsewhere", None, 0)]
    relocations = [(0, 283, 2, 0), (4, 283, 3, 0), (8, 296, 3, 0)]
    (kernel,) = ascend.load(elf(text, symbols, chip="910B", relocations=relocations))
    flow = kernel.instructions[kernel.instructions["kind"].isin(["call", "branch"])]
    assert cells(flow, "address", "target") == [(0, 32), (4, None), (20, None), (24, 28)]


def test_a_chip_without_a_table_is_named_and_not_decoded():
    (kernel,) = ascend.load(elf(code(END), [("f", 0, 4)], chip="310B"))
    assert kernel.chip == "310B"
    assert cells(kernel.functions, "name", "mode", "instructions") == [("f", None, None)]
    with pytest.raises(ExplorerError, match="no instruction table for chip 310B"):
        _ = kernel.instructions
    assert ascend.load(SMALL, chip="Ascend310P3")[0].chip == "310P"


def test_kernels_in_a_host_file(tmp_path):
    (tmp_path / "k.o").write_bytes(SMALL)
    (tmp_path / "host.s").write_text("""
        .section .aicore_binary,"a"; .byte 1; .incbin "k.o"; .incbin "k.o"
        .section .ascend.kernel.ascend910b3.gather,"a"; .zero 20; .incbin "k.o"
        .data; .globl _binary_scale_o_start; .byte 1; _binary_scale_o_start: .incbin "k.o"
        .section .note.GNU-stack
    """)
    run("gcc", "-shared", "-nostdlib", "host.s", "-o", "host.so", cwd=tmp_path)
    kernels = ascend.load(tmp_path / "host.so")
    assert sorted(kernel.name for kernel in kernels) == ["gather", "scale", "small_0", "small_0"]
    assert {kernel.data for kernel in kernels} == {SMALL}
    assert ascend.recognises(tmp_path / "host.so")


def test_a_kernel_across_two_chunks_and_a_damaged_neighbour():
    whole, cut = ascend.load(bytes((16 << 20) - 9) + SMALL + SMALL[:-1])
    assert (whole.data, whole.is_damaged, cut.is_damaged) == (SMALL, False, True)
    with pytest.raises(ExplorerError, match="cut off"):
        _ = cut.functions


def test_other_files_are_refused():
    for data in (b"", b"41600000", SMALL.replace(b"\x29\x10", b"\x3e\x00", 1)):
        assert not ascend.recognises(data)
        with pytest.raises(ExplorerError, match="holds no Ascend kernel"):
            ascend.load(data)
    assert ascend.recognises(SAMPLE) and ascend.recognises(samples.path("ascend/instr_log.dump"))


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_no_file_stays_open(tmp_path):
    path = tmp_path / "k.o"
    path.write_bytes(SMALL)
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    kernels = [ascend.load(path)[0] for _ in range(100)]
    assert len(os.listdir("/proc/self/fd")) <= before
    path.write_bytes(b"")
    assert kernels[0].instructions["name"].tolist() == ["JUMPC", "END"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda kernel: ascend.sweep(kernel.data), "an ELF file.*load"),
        (lambda kernel: ascend.hottest(kernel.instructions), "from load_log.*lacks cycle"),
        (lambda kernel: ascend.mark_loops(ascend.classify(1)), "lacks address, target"),
        (lambda kernel: ascend.locate(SAMPLE, "pc start: 0, current: 4"), "that load returns"),
        (lambda kernel: kernel.function_at("main"), "must be an integer"),
    ],
)
def test_one_result_passed_for_another(call, message):
    with pytest.raises(ExplorerError, match=message):
        call(ascend.load(SAMPLE)[0])
