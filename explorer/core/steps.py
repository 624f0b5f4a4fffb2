"""How a decoder says where a value came from and what it did with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Span:
    """The bytes from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str = ""


@dataclass(frozen=True)
class Step:
    """One move of a decoder: the bytes it used, a sentence, and its state afterwards."""

    action: str
    span: Span | None
    text: str
    state: Mapping[str, object] = field(default_factory=dict)
    warning: bool = False
