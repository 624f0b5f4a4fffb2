"""Decoding every published kernel, and reading a long simulator log."""

from pathlib import Path
from typing import Any

from benchmarks.inputs import input_folder
from benchmarks.job import Job
from explorer import ascend, samples
from tests.ascend.inputs import package

_LOG_LINES = 1_200_000
_LOG_LINE = (
    r"\[(?<cycle>\d+)\] *\(PC: 0x(?<address>\w+)\) (?<pipe>\w+) *: \(Binary: 0x\w*(?<word>\w{8})(?: \w+)?\)"
    r"(?: \(ID: (?<id>\d+)\))? ?(?<mnemonic>[\w.]*)(?<operands>.*)"
)


def _kernel_files() -> list[Path]:
    return sorted(path for name in ("mx-driving", "mx-driving-a5") for path in package(name).rglob("*.o"))


def _decode(paths: list[Path]) -> list[Any]:
    """The tables are built on first use, so they are asked for."""
    return [(kernel.functions, kernel.instructions) for path in paths for kernel in ascend.load(path)]


def _symbols_and_frames(paths: list[Path]) -> list[set[tuple[int, int]]]:
    from elftools.dwarf.callframe import FDE
    from elftools.elf.elffile import ELFFile

    found = []
    for path in paths:
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            symbols = elf.get_section_by_name(".symtab").iter_symbols()
            ranges = {(s["st_value"], s["st_size"]) for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
            if elf.get_section_by_name(".debug_frame"):
                entries = elf.get_dwarf_info(relocate_dwarf_sections=False).CFI_entries()
                ranges |= {(e["initial_location"], e["address_range"]) for e in entries if isinstance(e, FDE)}
        found.append(ranges)
    return found


def _long_log() -> Path:
    path = input_folder() / "instr_log.dump"
    if not path.exists():
        sample = samples.path("ascend/instr_log.dump").read_bytes()
        path.write_bytes(sample * (_LOG_LINES // sample.count(b"\n")))
    return path


def _polars_log(path: Path) -> Any:
    import polars as pl

    lines = pl.scan_csv(path, has_header=False, separator="\0", quote_char=None, new_columns=["text"])
    fields = lines.select(pl.col("text").str.extract_groups(_LOG_LINE)).unnest("text")
    typed = fields.with_columns(
        pl.col("cycle", "id").cast(pl.Int64),
        pl.col("address", "word").str.to_integer(base=16),
        pl.col("pipe", "mnemonic").cast(pl.Categorical),
    )
    return typed.collect().to_pandas()


def _log_totals(log: Any) -> list[int]:
    return [len(log), *(int(log[column].sum()) for column in ("cycle", "address", "word", "id"))]


JOBS = [
    Job(
        name="ascend.load of the 379 mx-driving kernels, with all their instructions",
        peer_name="pyelftools, symbols and frames only",
        fetch=_kernel_files,
        ours=_decode,
        peer=_symbols_and_frames,
        our_answer=lambda tables: [
            sorted(f[["address", "byte_size"]].itertuples(index=False, name=None)) for f, _ in tables
        ],
        peer_answer=lambda found: [sorted(ranges) for ranges in found],
        target=1 / 3,
    ),
    Job(
        name="ascend.load_log of 1.2 million lines",
        peer_name="polars regex with casts",
        fetch=_long_log,
        ours=ascend.load_log,
        peer=_polars_log,
        our_answer=_log_totals,
        peer_answer=_log_totals,
        target=2,
    ),
]
