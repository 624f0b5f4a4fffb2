"""How much memory there is, and the error for running out of it.

In a container an allocation does not fail: the process is killed when it uses the pages. So work that knows
its size calls `check_room` first, which raises `MemoryError` as a failed allocation would.
"""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from explorer.core.errors import LimitError
from explorer.core.results import cached_result

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller that /proc names, for cgroups 2 and 1: the limit's file, and the counter of what is in use
# and cannot be given back, as cached files can.
_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
# Asking the system takes longer than a small answer does.
_ALWAYS_FITS = 16 << 20


def total_bytes() -> int:
    """Return the machine's memory, or a container's limit if that is less."""
    return min(limit for limit, _ in _limits())


def check_room(byte_count: float) -> None:
    """Raise `MemoryError` if so many more bytes cannot fit in the machine or the container."""
    if byte_count > _ALWAYS_FITS and byte_count > min(limit - used for limit, used in _limits()):
        raise MemoryError


def _limits() -> Iterator[tuple[int, int]]:
    """Yield the limit and the use of the machine, and of each control group around this process."""
    yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 1 << 40, 0
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _FILES:
            (limit, used), group = _FILES[controller], Path(path.lstrip("/"))
            for folder in (_GROUPS / controller / part for part in (group, *group.parents)):
                # A container sees only some of the folders, and one without a limit says "max".
                with suppress(OSError, ValueError):
                    counters = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield int((folder / limit).read_text()), int(counters.get(used, 0))


def out_of_memory(subject: str) -> LimitError:
    """Return the error that says there was too little memory for `subject`."""
    return LimitError(
        f"there is not enough memory for {subject}, with {total_bytes() / 2**30:.1f} GiB in all"
    )


def if_out_of_memory(advice: str) -> Callable[[F], F]:
    """Have a function raise a `LimitError` with `advice` in place of a `MemoryError`."""

    def decorate(function: F) -> F:
        @wraps(function)
        def guarded(*positional: Any, **named: Any) -> Any:
            with suppress(MemoryError):
                return function(*positional, **named)
            # Raised out here, the error holds no traceback that keeps the half-made arrays alive.
            raise out_of_memory(function.__qualname__).advising(advice)

        return cast(F, guarded)

    return decorate


def if_any_is_out_of_memory(advice: str, **by_name: str) -> Callable[[C], C]:
    """Apply `if_out_of_memory` to each public method and table of a class; some have advice of their own."""

    def decorate(kind: C) -> C:
        for name, member in inspect.getmembers_static(kind):
            guard = if_out_of_memory(by_name.get(name, advice))
            if name.startswith("_"):
                continue
            if inspect.isfunction(member):
                setattr(kind, name, guard(member))
            elif isinstance(member, cached_result):
                setattr(kind, name, cached_result(guard(member.compute)))
            elif isinstance(member, property) and member.fget:
                setattr(kind, name, member.getter(guard(member.fget)))
        return kind

    return decorate
