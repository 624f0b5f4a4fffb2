"""Files from Apple's, GNU's and Microsoft's own tools, out of pinned wheels. They are read and never run."""

import re

import numpy as np
import pytest

from explorer import dwarf
from tests.binary.builds import DWARF_FILE
from tests.dwarf.test_corpus import compare
from tests.dwarf.test_lookup import chains, symbolized
from tests.support import needs

OBJC = "_objc.cpython-311-darwin.so"


def pyobjc():
    return needs.wheel("pyobjc-core==12.2.2", "macosx_10_9_universal2") / "objc" / OBJC


def assert_same_as_llvm(info, path):
    compare(info, [path])
    assert info.problems.empty
    ranges = info.table("subprogram", ["low_pc", "high_pc"]).dropna(subset="low_pc").query("low_pc > 0")
    generator = np.random.default_rng(2)
    addresses = generator.integers(ranges["low_pc"].to_numpy(int), ranges["high_pc"].to_numpy(int)).tolist()
    assert len(addresses) > 100
    assert chains(info.lookup(addresses)) == symbolized(path, addresses)


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_universal_bundle_from_xcode_with_its_dsym(tmp_path, arch):
    dsym = pyobjc().with_name(f"{OBJC}.dSYM") / DWARF_FILE / OBJC
    needs.run("llvm-lipo-19", "-thin", arch, dsym, "-output", tmp_path / "thin")
    assert_same_as_llvm(dwarf.load(pyobjc()).slices[arch], tmp_path / "thin")


def test_a_dll_from_mingw():
    folder = needs.debian("gcc-mingw-w64-x86-64-win32-runtime")
    path = next(folder.rglob("libgomp-1.dll"))
    assert_same_as_llvm(dwarf.load(path), path)


@pytest.mark.parametrize("name", ["attach_amd64.dll", "attach_x86.dll"])
def test_a_dll_from_visual_studio(name):
    path = next(needs.wheel("debugpy==1.8.14", "win_amd64").rglob(name))
    info = dwarf.load(path)
    assert name.replace(".dll", ".pdb") in info.problems["message"].item()
    printed = needs.run("llvm-readobj-19", "--coff-exports", "--coff-imports", path)
    expected = re.findall(r"Name: (\S+)\n\s+RVA|Symbol: (\S+)", printed)
    assert sorted(info.symbols["symbol"]) == sorted(map("".join, expected))
