"""Which entry function a core of an error report was running."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from explorer.ascend.device_file import DeviceFile

_HALVES = {"aivec": "_mix_aiv", "aicore": "_mix_aic"}
_PAGE = 1 << 12


class Entry(NamedTuple):
    kernel: DeviceFile
    name: str
    address: int


def entries_of(kernels: Sequence[DeviceFile]) -> list[Entry]:
    """A kernel that a library holds twice counts once."""
    sound = {kernel.data: kernel for kernel in reversed(kernels) if not kernel.is_damaged}
    return [Entry(kernel, *each) for kernel in reversed(sound.values()) for each in kernel.entries.items()]


def named(entries: list[Entry], names: Sequence[str], core_type: str | None) -> list[Entry]:
    """Those that go by the first of `names` that any does, and suit the core. No names rule out none."""
    if names:
        entries = next(filter(None, (_called(entries, name, core_type) for name in names)), [])
    if core_type is None:
        return entries
    half = _HALVES[core_type]
    return [e for e in entries if e.name.endswith(half) or e.name == _without_half(e.name)] or entries


def likeliest(entries: list[Entry], start: int, distance: int) -> list[Entry]:
    """Those that the core's addresses leave open, the likeliest first."""
    entries = [entry for entry in entries if can_reach(entry, distance)] or entries
    # An entry that is loaded alone starts a page, so a round start rules nothing out.
    aligned = [entry for entry in entries if can_start(entry, start)]
    if aligned and start % _PAGE:
        return aligned
    return sorted(entries, key=lambda entry: entry not in aligned)


def can_start(entry: Entry, start: int) -> bool:
    """Kernels are loaded at page boundaries, so `pc start` has the low bits of its entry's address."""
    return (start - entry.address) % _PAGE == 0


def can_reach(entry: Entry, distance: int) -> bool:
    """An entry runs its own code and shared helpers, never another entry's."""
    function = entry.kernel.function_at(entry.address + distance)
    entries = DeviceFile.entries.original(entry.kernel)
    return function is not None and entries.get(function, entry.address) == entry.address


def _called(entries: list[Entry], name: str, core_type: str | None) -> list[Entry]:
    whole = _without_half(name)
    found = [each for each in entries if _without_half(each.name) == whole]
    # A report may leave out the tiling key that ends an entry's name, or give the file's name.
    keyed = re.compile(rf"{re.escape(whole)}_\d+(?:_mix_ai[cv])?")
    found = found or [each for each in entries if keyed.fullmatch(each.name) or each.kernel.name == whole]
    return [each for each in found if each.name == name and core_type is None] or found


def _without_half(name: str) -> str:
    return re.sub(r"_mix_ai[cv]$", "", name)
