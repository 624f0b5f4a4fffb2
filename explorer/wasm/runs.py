"""What a recording knows beyond its events: how the program was run, its instances, and how it ended."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Frame(NamedTuple):
    """One Wasm frame of a trap's stack. `position` is the instruction's offset in the user's module file."""

    function: int
    position: int
    instance: int | None = None


@dataclass(frozen=True)
class Run:
    """How a program was recorded and how it ended.

    `ending` is "returned", "exited", "trapped", "failed" (an uncaught error or a signal) or "cut" (a limit).
    """

    program: str
    args: tuple[str, ...]
    tier: str
    ending: str
    export: str | None = None
    """The function that was called, if a module was run directly."""
    result: str | None = None
    """What the export returned, as JavaScript prints it."""
    exit_code: int | None = None
    trap: str | None = None
    """The engine's message, such as "memory access out of bounds". A script may have caught the trap."""
    stack: tuple[Frame, ...] = ()
    """The frames at the trap, innermost first."""
    limit: str | None = None
    """The limit that cut the run short, such as "the time limit of 60 s"."""
    outcome: str = ""
    """The ending in words, with what the program wrote to stderr."""
    traced: tuple[str, ...] = ()
    """Which of "memory", "calls" and "globals" were traced."""
    inlining: bool = False
    instrumented: bool = False
    module_hash: str | None = None
    """A SHA-256 of the module's code and data, if one was run directly."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Run":
        """Rebuild the record from the JSON in which it was saved."""
        tuples: dict[str, Any] = {name: tuple(fields[name]) for name in ("args", "traced")}
        tuples["stack"] = tuple(Frame(*frame) for frame in fields["stack"])
        return cls(**fields | tuples)


class Instance(NamedTuple):
    """One instantiation of a module during a recording."""

    module_hash: str
    """A SHA-256 of the module's code and data."""
    memories: tuple[int, ...]
    """A number for each of its memories. Instances that share a memory have the same number for it."""
    is_complete: bool
    """Whether its bulk and atomic writes were all recorded."""
    memory_base: int | None = None
    """Where a side module's data was put."""

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Instance":
        """Rebuild the record from the JSON in which it was saved."""
        module_hash, memories, is_complete, base = fields
        return cls(str(module_hash), tuple(map(int, memories)), bool(is_complete), base and int(base))
