import os
import shutil
from pathlib import PureWindowsPath

import pytest

from explorer.binary import read_binary
from explorer.binary.companions import dwo_paths, find_debug_file, find_shared_file, local_path
from tests.dwarf.writer import elf
from tests.support import needs


def stripped(folder, source, *options):
    folder.mkdir(parents=True, exist_ok=True)
    needs.run("gcc", "-g", *options, "-xc", "-", "-o", "prog", input=source, cwd=folder)
    needs.run("objcopy", "--only-keep-debug", "prog", "prog.debug", cwd=folder)
    needs.run("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog", cwd=folder)
    return folder / "prog"


@pytest.mark.parametrize(
    ("name", "found"), [("link/prog", "link/prog.debug"), ("link/in-subdir", "link/.debug/in-subdir.debug")]
)
def test_by_debuglink_also_through_a_symbolic_link(case, tmp_path, name, found):
    (tmp_path / "alias").symlink_to(case(name))
    assert find_debug_file(read_binary(tmp_path / "alias")).path == case(found)


def test_by_build_id_under_one_folder_or_several_and_from_bytes(case, tmp_path):
    binary = read_binary(case("link/by-id").read_bytes())
    for folders in (str(case("link/root")), [tmp_path, case("link/root")]):
        assert find_debug_file(binary, folders).build_id == binary.build_id
    assert find_debug_file(binary) is None
    assert binary.build_id.hex() in binary.problems[0].message


def test_in_a_package_that_was_unpacked_rather_than_installed(case, tmp_path):
    shutil.copytree(case("link/root"), tmp_path / "usr/lib/debug")
    (tmp_path / "usr/bin").mkdir()
    assert find_debug_file(read_binary(shutil.copy(case("link/by-id"), tmp_path / "usr/bin")))


@pytest.mark.parametrize(("option", "evidence"), [("sha1", "build ID"), ("none", "CRC")])
def test_a_debug_file_from_another_build_is_refused_and_the_search_goes_on(tmp_path, option, evidence):
    program = stripped(tmp_path / "new", "int main() { return 1; }", f"-Wl,--build-id={option}")
    stripped(tmp_path / "old", "int main() { return 2; }", f"-Wl,--build-id={option}")
    right = shutil.move(tmp_path / "new/prog.debug", tmp_path)
    shutil.copy(tmp_path / "old/prog.debug", tmp_path / "new")
    binary = read_binary(program)
    assert find_debug_file(binary) is None
    assert f"another build: its {evidence}" in binary.problems[0].message
    assert str(find_debug_file(binary, tmp_path).path) == right


@pytest.mark.parametrize(("name", "shared"), [("dwz/alt-a", "alt.common"), ("dwz/sup-a", "sup.common")])
def test_a_shared_file_from_another_build_is_refused(case, tmp_path, name, shared):
    assert find_shared_file(read_binary(case(name))).path == case(f"dwz/{shared}")
    shutil.copy(case("gcc-v5-O2"), tmp_path / shared)
    binary = read_binary(shutil.copy(case(name), tmp_path))
    assert find_shared_file(binary) is None
    assert "another build" in binary.problems[0].message


def test_only_regular_files_are_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    links = [(".gnu_debuglink", b"pipe\0\0\0\0crc!"), (".gnu_debugaltlink", b"pipe\0id")]
    (tmp_path / "prog").write_bytes(elf(links))
    binary = read_binary(tmp_path / "prog")
    assert (find_debug_file(binary), find_shared_file(binary)) == (None, None)
    assert dwo_paths(binary, "pipe", str(tmp_path)) == []


def test_a_dwo_is_found_after_its_build_tree_has_moved(tmp_path):
    for path in ("bin/prog", "obj/main.dwo"):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_bytes(elf([]))
    found = dwo_paths(read_binary(tmp_path / "bin/prog"), "obj/main.dwo", "/gone/build")
    assert found == [tmp_path / "obj/main.dwo"]


def test_a_wasm_module_names_its_debug_file(case, tmp_path):
    shutil.copy(case("cross/wasm32.wasm"), tmp_path / "full.wasm")
    needs.run("llvm-strip-19", "--strip-debug", "full.wasm", "-o", "app.wasm", cwd=tmp_path)
    with (tmp_path / "app.wasm").open("ab") as stream:
        stream.write(b"\0\x1e\x13external_debug_info\x09full.wasm")
    assert find_debug_file(read_binary(tmp_path / "app.wasm")).name == "full.wasm"
    shutil.copy(case("cross/wasm32.o"), tmp_path / "full.wasm")
    assert find_debug_file(read_binary(tmp_path / "app.wasm")) is None


@pytest.mark.parametrize("recorded", ["//server/share/a.c", r"\\server\share\a.c", r"\/server/share\a.c"])
def test_a_recorded_path_never_names_a_server_to_windows(recorded):
    assert PureWindowsPath(recorded).drive
    assert PureWindowsPath(local_path(recorded)) == PureWindowsPath("/server/share/a.c")
