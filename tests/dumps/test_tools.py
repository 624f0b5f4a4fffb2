"""parse_dump against what the real tools print."""

import random
import re

import pytest

from explorer import DecodeError, parse_dump
from explorer.core.dumps import parse_dumps
from tests.support.needs import run, tool

CODE = bytes.fromhex("0200204000006041")
CONTENTS = {
    "code": CODE,
    "every byte": bytes(range(256)),
    "repeats": CODE * 2 + bytes(96) + b"\xff\x80 between \n\\|<>#" + b"ab\x01\x99" * 32,
    "repeats to the end": CODE * 2 + b"\x01" + bytes(111),
    "text like hex": b"\x01\x99beefdeadbeef00" + b"ab cd 12 34 5678" + b"deadbeef 1234567" + b"cafe",
    "long": random.Random(0).randbytes(2032) + bytes(160) + random.Random(1).randbytes(4501),
    "spaces": b"\x00\x99a" + b" " * 19,
    **{f"{n} bytes": (CODE + random.Random(n).randbytes(n))[:n] for n in (9, 15, 16, 17, 18, 19, 31, 1001)},
}
COMMANDS = [
    *(f"xxd {flags}" for flags in ("", "-p", "-e", "-g1", "-g4", "-g8", "-u", "-a", "-i", "-b", "-d")),
    *(f"xxd {flags}" for flags in ("-c8", "-c32", "-e -g2", "-g0")),
    *(f"hexdump {flags}" for flags in ("", "-C", "-v", "-x", "-d", "-o", "-b", "-c")),
    *(f"od {flags}" for flags in ("", "-x", "-b", "-c", "-d", "-tx1", "-tx4", "-tx8", "-to4", "-Ax")),
    *(f"od {flags}" for flags in ("-Ax -tx1z", "-Ax -tx4", "-Ax -tx2z", "-Ad -tx1", "-An -v -tx1")),
    *(f"od {flags}" for flags in ("-tu1", "-td1", "-td2", "-td4", "-tu4", "-td8", "-Ax -tx4 -w4")),
]


def dump(tmp_path, command, data):
    (tmp_path / "data").write_bytes(data)
    return run(*command.split(), "data", cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_dump_tools(tmp_path, command):
    for name, data in CONTENTS.items():
        text = dump(tmp_path, command, data)
        # Its closing address, 0000011, fits the partly filled last value in decimal too.
        is_open = name == "9 bytes" and re.fullmatch("od -t[xodu][48]", command)
        assert parse_dump(text, address_radix="octal" if is_open else None).data == data, name
        saved = f"\ufeffMy kernel, second try\n\nme@box:~/k$ {command} data\n{text}me@box:~/k$ \n"
        assert parse_dump(saved.replace("\n", "\r\n")).data == data, name


@pytest.mark.parametrize("command", ["xxd", "xxd -e", "hexdump", "hexdump -C", "od", "od -Ax -tx1z"])
def test_spacing_and_case_do_not_matter(tmp_path, command):
    for name, data in CONTENTS.items():
        text = dump(tmp_path, command, data)
        indented = "".join(f"    {line.rstrip()}\n\n" for line in text.splitlines())
        for changed in (indented, text.strip(), text.upper()):
            assert parse_dump(changed).data == data, name


@pytest.mark.parametrize("command", ["xxd -s32", "hexdump -s32", "hexdump -C -s32", "od -j32", "od -Ad -j32"])
def test_start_address(tmp_path, command):
    found = parse_dump(dump(tmp_path, command, bytes(range(100))))
    assert (found.address, found.data) == (32, bytes(range(32, 100)))


@pytest.mark.parametrize("command", ["xxd", "xxd -e", "hexdump", "hexdump -C", "od", "od -Ax -tx4"])
def test_a_missing_line_is_an_error(tmp_path, command):
    lines = dump(tmp_path, command, bytes(range(96))).splitlines()
    text = "\n".join(lines[:2] + lines[3:])
    with pytest.raises(DecodeError, match=r"line 3: the address is 0x30.*end at 0x20"):
        parse_dump(text)
    assert [(run.address, len(run.data)) for run in parse_dumps(text)] == [(0, 32), (48, 48)]


def test_a_repeat_with_no_addresses_is_an_error(tmp_path):
    with pytest.raises(DecodeError, match=r"line 2: '\*' stands for"):
        parse_dump(dump(tmp_path, "od -An -tx1", bytes(64)))


def test_the_command_settles_what_the_output_leaves_open(tmp_path):
    small = bytes([1, 0, 0, 0, 8, 0, 0, 0])
    for command, data in [("xxd -g4", small), ("od -An -tx4", small), ("od -x", bytes(64) + b"tail")]:
        assert parse_dump(f"$ {command} data\n{dump(tmp_path, command, data)}").data == data
    assert parse_dump(dump(tmp_path, "xxd -g4", bytes(range(16))), order="memory").data == bytes(range(16))
    with pytest.raises(DecodeError, match="more than one radix"):
        parse_dump(dump(tmp_path, "od -x", bytes(64) + b"tail"))


@pytest.mark.parametrize("command", ["xxd -e", "xxd -g4"])
def test_a_partial_group_gives_the_order_away(tmp_path, command):
    for data in (b"\x01\x02", bytes(range(1, 7)), bytes(range(128, 151)), b"abcdefghijklmnop|"):
        assert parse_dump(dump(tmp_path, command, data)).data == data


@pytest.mark.parametrize("command", ["xxd -e", "xxd -g4"])
def test_one_letter_in_a_long_dump_gives_the_order_away(tmp_path, command):
    data = bytes(range(16)) * 50 + b"a" + bytes(range(1, 16)) + bytes(range(16)) * 200
    lines = dump(tmp_path, command, data).splitlines()
    assert parse_dump("\n".join(lines)).data == data
    lines[60] = lines[60][:-1] + "?"
    assert parse_dump("\n".join(lines)).data == data


@pytest.mark.parametrize("command", ["xxd", "hexdump", "hexdump -C", "od"])
def test_damage_deep_in_a_long_dump_is_found(tmp_path, command):
    lines = dump(tmp_path, command, random.Random(0).randbytes(8000)).splitlines()
    for changed in ([], [lines[200][:11] + "z" + lines[200][12:]], [lines[100]]):
        with pytest.raises(DecodeError, match="line 201"):
            parse_dump("\n".join(lines[:200] + changed + lines[201:]))


def assemble(tmp_path, source, target="x86_64"):
    (tmp_path / "a.s").write_text(source)
    run("clang", "-c", f"--target={target}-linux-gnu", "a.s", cwd=tmp_path)
    run("llvm-objcopy", "-O", "binary", "-j", ".text", "a.o", "a.bin", cwd=tmp_path)
    return (tmp_path / "a.bin").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["objdump -s -j .text", "llvm-objdump -s -j .text", "readelf -x .text", "llvm-readelf -x .text"],
)
def test_section_dumps(tmp_path, command):
    for name, data in CONTENTS.items():
        assemble(tmp_path, f".byte {','.join(map(str, data))}\n")
        found = parse_dump(run(*command.split(), "a.o", cwd=tmp_path))
        assert found.data == data, name
        assert found.format == " ".join(command.removeprefix("llvm-").split()[:2])


X86 = "f: push %rbp\n movabs $0x1122334455667788,%rax\n fadd %st(1)\n call h\n .zero 32\ng: dec %eax\n ret\n"


@pytest.mark.parametrize(
    ("command", "target", "source"),
    [
        ("objdump -dr", "x86_64", X86),
        ("llvm-objdump -dr", "x86_64", X86),
        ("llvm-objdump-19 -d", "aarch64", "f: add w0, w0, 5\n fadd s0, s0, s1\n ret\n"),
        ("llvm-objdump-19 -d", "riscv64", "f: addi a0, a0, 5\n lui a0, 0x12345\n ret\n"),
    ],
)
def test_disassembly(tmp_path, command, target, source):
    code = assemble(tmp_path, source, target)
    assert parse_dump(run(*command.split(), "a.o", cwd=tmp_path)).data == code
    with pytest.raises(DecodeError, match="shows no bytes"):
        parse_dump(run(*command.split(), "--no-show-raw-insn", "a.o", cwd=tmp_path))


BUFFER = CODE + b"dead beef 12 34 " + bytes(range(200, 216))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    source = f"unsigned char buffer[] = {{{','.join(map(str, BUFFER))}}}; int main() {{ return buffer[0]; }}"
    (folder / "a.c").write_text(source)
    run("gcc", "-g", "-no-pie", "a.c", cwd=folder)
    return folder / "a.out", int(re.search(r"(\w+) D buffer", run("nm", folder / "a.out"))[1], 16)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["x/40xb", "x/20xh", "x/10xw", "x/5xg", "p/x"])
def test_gdb(program, command):
    text = run("gdb", "-batch", program[0], "-ex", f"{command} buffer")
    for pasted in (text, f"(gdb) {command} buffer\n{text.expandtabs()}(gdb) "):
        found = parse_dump(pasted)
        assert (found.data, found.address) == (BUFFER, 0 if command == "p/x" else program[1])


@pytest.mark.slow
@pytest.mark.parametrize("command", ["x/40ub", "x/2ub", "x/10dw", "x/8tb", "x/4ow", "x/2fg", "x/3i", "x/s"])
def test_gdb_formats_that_are_not_hex_are_refused(program, command):
    text = run("gdb", "-batch", program[0], "-ex", f"{command} buffer+2")
    for pasted in (text, text.expandtabs()):
        with pytest.raises(DecodeError, match="line 1"):
            parse_dump(pasted)


def test_gdb_disassembly(program):
    listing = parse_dump(run("gdb", "-batch", program[0], "-ex", "disassemble /r main"))
    memory = parse_dump(run("gdb", "-batch", program[0], "-ex", f"x/{len(listing.data)}xb main"))
    assert (listing.data, listing.address) == (memory.data, memory.address)
    assert listing.data[0] == 0x55 and listing.data[-1] == 0xC3


def test_lldb(program):
    tool("lldb")
    reads = ["x -c 40", "x/10xw", "x/5xg", "x/40xb", "x/40tb", "x -f y -c 40", "x -f uint32_t[] -s 8 -c 5"]
    commands = ["b main", "run", *(f"{read} {program[1]}" for read in reads)]
    session = run("lldb", "-b", program[0], *(word for command in commands for word in ("-o", command)))
    outputs = session.split("(lldb) x")[1:]
    assert len(outputs) == len(reads)
    for output in outputs:
        found = parse_dump("(lldb) x" + output)
        assert (found.data, found.address) == (BUFFER, program[1])
