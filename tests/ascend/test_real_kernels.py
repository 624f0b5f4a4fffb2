"""Kernels from published packages. The expected figures were counted with the vendor's full tables."""

import numpy as np
import pytest
from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile

from explorer import ascend
from tests.ascend.inputs import cells, package, real_kernel

SPARSE_CONV = "ascend950/sparse_conv3d/SparseConv3d_4090"


@pytest.mark.parametrize(
    ("member", "chip", "functions", "instructions", "flow"),
    [
        (SPARSE_CONV, "950", [1, 1, 1], 832, [18, 0, 4]),
        ("ascend950/sparse_inverse_conv3d/SparseInverseConv3d_6c76", "950", [1, 0, 2], 243, [11, 0, 3]),
        ("ascend950/fused_bias_leaky_relu_v2/FusedBiasLeakyReluV2_a364", "950", [1, 1, 0], 605, [10, 0, 3]),
        ("ascend950/sparse_matmul/SparseMatmul_c032", "950", [2, 1, 1], 6417, [349, 0, 6]),
        (
            "ascend950/roiaware_maxpool3d_grad/RoiawareMaxpool3dGrad_ae04",
            "950",
            [6, 11, 0],
            5359,
            [238, 1, 22],
        ),
        ("ascend910b/sparse_conv3d/SparseConv3d_4090", "910B", [1, 0, 0], 721, [87, 0, 2]),
        (
            "ascend910b/roiaware_maxpool3d_grad/RoiawareMaxpool3dGrad_ae04",
            "910B",
            [6, 0, 0],
            4940,
            [573, 1, 11],
        ),
        ("ascend910b/sparse_matmul/SparseMatmul_86e3", "910B", [2, 0, 0], 5495, [623, 0, 4]),
        (
            "ascend310p/multi_scale_deformable_attn/MultiScaleDeformableAttn_27a6",
            "310P",
            [4, 0, 0],
            276,
            [8, 0, 4],
        ),
    ],
)
def test_counts(member, chip, functions, instructions, flow):
    (kernel,) = ascend.load(real_kernel(member))
    assert (kernel.chip, len(kernel.instructions)) == (chip, instructions)
    assert kernel.functions["mode"].value_counts()[["scalar", "simd", "simt"]].tolist() == functions
    assert kernel.mix().sum()[["branch", "call", "return"]].tolist() == flow


def test_the_addresses_that_trap_msdebug():
    expected = [
        (0xA4, 0x4020000D, "JUMPCI", 4, 0xD8, "branch", 4, False),
        (0x1C8, 0x07260650, "MOVI", 4, None, "call", 8, True),
        (0x640, 0x15520000, "VF", 8, 0x1300, "other", 4, True),
        (0x71C, 0x15321400, "VF_SIMT", 8, 0x868, "other", 4, True),
        (0x888, 0x000E011D, "IADD.i", 16, None, "other", 8, True),
        (0x8A0, 0x01260160, "SIMT_BRANCH", 8, 0x12A8, "branch", 8, False),
        (0xA60, 0x418E019C, "ISETP", 8, None, "return", 4, True),
        (0x132C, 0x40400108, "VST", 4, None, "call", 4, True),
    ]
    rows = ascend.load(real_kernel(SPARSE_CONV))[0].instructions
    rows = rows[rows["address"].isin([row[0] for row in expected])]
    ours = ("address", "word", "name", "byte_size", "target")
    assert cells(rows, *ours, "msdebug_kind", "msdebug_size", "msdebug_differs") == expected


@pytest.mark.parametrize(("name", "count"), [("mx-driving-a5", 114), ("mx-driving", 265), ("dgl-ascend", 50)])
def test_every_sweep_ends_with_its_function_and_every_target_is_an_instruction(name, count):
    paths = package(name).rglob("libdgl.so" if name == "dgl-ascend" else "*.o")
    kernels = [kernel for path in paths for kernel in ascend.load(path)]
    assert len(kernels) == count
    for kernel in kernels:
        rows, functions = kernel.instructions, kernel.functions
        assert not kernel.problems and not rows["cut_off"].any()
        assert rows.groupby("function")["byte_size"].sum().tolist() == functions["byte_size"].tolist()
        assert "assumed" not in set(functions["mode_from"])
        assert rows["target"].dropna().isin(rows["address"]).all()
        assert (
            kernel.calls["target"].notna().all() and kernel.calls["target"].isin(functions["address"]).all()
        )
        always_known = rows["name"].str.fullmatch(r"JUMPI|JUMPCI?|JUMPCMP.*|SIMT_BRANCH", na=False)
        assert rows["target"][always_known].notna().all()


def test_nearly_every_instruction_has_a_name_and_a_unit():
    paths = [*package("mx-driving").rglob("*.o"), *package("mx-driving-a5").rglob("*.o")]
    counts = {chip: np.zeros(3) for chip in ascend.CHIPS}
    for path in [*paths, *package("dgl-ascend").rglob("libdgl.so")]:
        for kernel in ascend.load(path):
            counts[kernel.chip] += kernel.instructions[["word", "name", "unit"]].count().to_numpy()
    for chip, (total, names, units) in counts.items():
        assert names / total >= (0.85 if chip == "310P" else 0.995) and units == total
    total, names, _ = sum(counts.values())
    assert names / total >= 0.995


def test_a_report_without_a_name_finds_its_entry_among_many():
    for path in sorted(package("mx-driving").rglob("*.o"))[::8]:
        with path.open("rb") as stream:
            symbols = list(ELFFile(stream).get_section_by_name(".symtab").iter_symbols())
        entry = max(
            (s for s in symbols if s["st_info"]["type"] == "STT_FUNC" and s.name.startswith(path.stem)),
            key=lambda symbol: symbol["st_value"],
        )
        start = 0x12C0C2E05000 + entry["st_value"]
        unit = "aicore" if entry.name.endswith("_aic") else "aivec"
        report = f"there is an {unit} error, core id is 3, pc start: {start:#x}, current: {start + 8:#x}"
        found = ascend.load(path)[0].locate(report)
        assert cells(found, "function", "address")[0] == (entry.name, entry["st_value"] + 8)


def test_functions_are_the_frames_that_pyelftools_reads():
    for path in sorted(package("mx-driving-a5").rglob("*.o"))[::4]:
        with path.open("rb") as stream:
            entries = ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False).CFI_entries()
        frames = [
            (each["initial_location"], each["address_range"]) for each in entries if isinstance(each, FDE)
        ]
        assert cells(ascend.load(path)[0].functions, "address", "byte_size") == sorted(frames)


def test_a_stripped_kernel_is_recovered_from_its_launches():
    (whole,) = ascend.load(real_kernel(SPARSE_CONV))
    bare = bytearray(whole.data)
    for section in (whole.binary.section(".symtab"), whole.binary.section(".debug_frame")):
        bare[section.file_offset : section.file_offset + section.byte_size] = bytes(section.byte_size)
    columns = ("address", "byte_size", "mode")
    assert cells(ascend.load(bare)[0].functions, *columns) == cells(whole.functions, *columns)
