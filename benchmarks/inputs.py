"""Real inputs for the benchmarks, kept in the user's cache folder."""

import re
import subprocess
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


def input_folder() -> Path:
    folder = user_cache_path("lowlevel-explorer") / "benchmarks"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def output_of(*command: str | Path, cwd: str | None = None) -> str:
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def debug_python() -> Path:
    path = Path("/usr/bin/python3.11d")
    if not path.is_file():
        raise FileNotFoundError("install Debian's python3.11-dbg")
    return path


def _extract_largest(package: str, pattern: str, path: Path) -> None:
    """Download a Debian package, and keep as `path` the largest of its files that fit a pattern."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        output_of("apt-get", "download", package, cwd=scratch)
        output_of("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), scratch)
        max(Path(scratch).glob(pattern), key=lambda file: file.stat().st_size).rename(path)


def ceph_osd() -> Path:
    """Return the largest file of Debian's ceph-osd-dbg package: 30 million entries in zlib sections."""
    path = input_folder() / "ceph-osd"
    if not path.is_file():
        _extract_largest("ceph-osd-dbg", "usr/lib/debug/.build-id/*/*.debug", path)
    return path


def vmlinux() -> Path:
    """The kernel of Debian's newest linux-image-6.1 cloud-amd64-dbg package: 14.3 million entries."""
    path = input_folder() / "vmlinux"
    if not path.is_file():
        _extract_largest(_kernel_package(), "usr/lib/debug/boot/vmlinux-*", path)
    return path


def kernel_modules() -> list[Path]:
    """The modules of the same package as `vmlinux`."""
    folder = input_folder() / "modules"
    if not folder.is_dir():
        _extract_largest(_kernel_package(), "usr/lib/debug/lib/modules/*", folder)
    return sorted(folder.rglob("*.ko"))


def _kernel_package() -> str:
    listed = output_of("apt-cache", "search", "--names-only", r"^linux-image-6\.1\..*-cloud-amd64-dbg$")
    names = [line.split()[0] for line in listed.splitlines()]
    if not names:
        raise FileNotFoundError("apt knows no linux-image-6.1 cloud-amd64-dbg package, as Debian 12 has")
    return max(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
