"""Remakes synthetic.o and instr_log.dump: `python build.py`, with clang and lld installed."""

import struct
import subprocess
import tempfile
from pathlib import Path

from explorer import ascend

HERE = Path(__file__).parent
LOAD_ADDRESS = 0x10D00000
ROWS, TILES = 6, 4


def assemble() -> bytes:
    """The ELF containers of AArch64 and Ascend differ only in the machine and the flags."""
    with tempfile.TemporaryDirectory() as folder:
        linked = Path(folder, "synthetic.o")
        command = ["clang", "--target=aarch64-linux-gnu", "-gdwarf-4", "-nostdlib", "-static", "-fuse-ld=lld"]
        command += ["-Wl,-N,-Ttext=0,-e,synthetic_gather_0,--build-id=none", "synthetic.s", "-o", str(linked)]
        subprocess.run(command, cwd=HERE, check=True)
        image = bytearray(linked.read_bytes())
    struct.pack_into("<H", image, 18, 0x1029)
    struct.pack_into("<I", image, 48, 0x990000)
    return bytes(image)


def invent_log(kernel: ascend.Kernel) -> str:
    """One made-up run: every row copies some tiles and launches the SIMD function."""
    symbols, code = kernel.binary.symbols, kernel.instructions
    at = dict(zip(symbols.names(), symbols.address.tolist(), strict=True))
    clamp, _, scatter, scale = (code[code["function"] == name] for name in kernel.functions["name"])

    def between(start: str, end: str) -> list:
        return [code[code["address"].between(at[start], at[end], inclusive="left")]]

    row = [*between("each_row", "each_tile"), clamp, *between("each_tile", "after_tiles") * TILES]
    row += [*between("after_tiles", "next_row"), scale]
    run = [*between("synthetic_gather_0", "each_row"), *(row + between("next_row", "last_row")) * (ROWS - 1)]
    run += [*row, *between("last_row", "scatter_simt_entry"), scatter]
    lines: list[str] = []
    for cycle, each in enumerate((each for piece in run for each in piece.itertuples()), 400):
        pipe = "RVECEX" if each.mode != "scalar" else "SCALAR" if each.kind == "other" else "FC"
        binary = f"{each.bits:0{2 * min(each.byte_size, 8)}x}" + " 0000000000000001" * (each.byte_size == 16)
        place = f"[info] [{cycle:08}] (PC: {LOAD_ADDRESS + each.address:#x}) {pipe:8}"
        mnemonic = each.name if isinstance(each.name, str) else ""
        lines.append(f"{place} : (Binary: 0x{binary}) (ID: {len(lines):06}) {mnemonic}".rstrip() + "\n")
    return "".join(lines)


if __name__ == "__main__":
    (HERE / "synthetic.o").write_bytes(assemble())
    (HERE / "instr_log.dump").write_text(invent_log(ascend.load(HERE / "synthetic.o")[0]))
