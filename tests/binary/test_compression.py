import struct
import zlib

import pyarrow as pa
import pytest

from explorer import LimitError
from explorer.binary import read_binary
from tests.dwarf.writer import elf
from tests.support import needs

PACKERS = {1: zlib.compress, 2: lambda data: pa.compress(data, "zstd", asbytes=True)}
CONTENTS = bytes(range(256)) * 4000


def compressed(method, stream, declared):
    data = bytearray(elf([(".debug_info", struct.pack("<I4xQQ", method, declared, 1) + stream)]))
    struct.pack_into("<Q", data, len(data) - 2 * 64 + 8, 0x800)
    return bytes(data)


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
@pytest.mark.parametrize("name", ["gcc-v5-O2", "obj/gcc-i386.o"])
def test_a_compressed_copy_reads_as_the_original(case, tmp_path, name, method):
    needs.run("objcopy", f"--compress-debug-sections={method}", case(name), tmp_path / "packed")
    plain, packed = read_binary(case(name)), read_binary(tmp_path / "packed")
    info = packed.section(".debug_info")
    assert info.compression == method
    assert info.stored_size < info.byte_size
    for section in plain.sections:
        assert packed.data(section.name).tobytes() == plain.data(section.name).tobytes()


def test_zstd_in_several_frames_as_parallel_linkers_write_it():
    stream = PACKERS[2](CONTENTS) + PACKERS[2](b"tail")
    assert (
        read_binary(compressed(2, stream, len(CONTENTS) + 4)).data(".debug_info").tobytes()
        == CONTENTS + b"tail"
    )


@pytest.mark.parametrize("method", PACKERS)
@pytest.mark.parametrize(
    ("declared", "kept", "message"),
    [
        (10, None, "more than the 10 bytes"),
        (len(CONTENTS) + 1, None, "less than"),
        (8 << 30, None, "cannot hold"),
        (len(CONTENTS), -9, "damaged"),
    ],
)
def test_a_false_header_or_a_cut_stream_leaves_the_section_out(method, declared, kept, message):
    binary = read_binary(compressed(method, PACKERS[method](CONTENTS)[:kept], declared))
    assert binary.section(".debug_info").data is None
    assert message in binary.problems[0].message


def test_an_unknown_method_is_named():
    assert "type 7" in read_binary(compressed(7, b"data", 4)).problems[0].message


def test_a_section_over_the_limit_is_refused():
    with pytest.raises(LimitError, match=r"8,589,934,592 bytes.*\.debug_info"):
        read_binary(compressed(1, PACKERS[1](b""), (8 << 30) + 1))


@pytest.mark.parametrize("method", PACKERS)
def test_a_bomb_with_an_honest_header_is_refused(method):
    with pytest.raises(LimitError, match="200 times"):
        read_binary(compressed(method, PACKERS[method](bytes(65 << 20)), 65 << 20))
