"""What a subject's module hands to the runner, in its list `JOBS`.

Figures that are not a race go in its list `REPORTS`: functions that return Markdown.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """Each side runs in a process of its own, on what `fetch` returned."""

    name: str
    peer_name: str
    fetch: Callable[[], Any]
    """Finds, downloads or records the input, once. The result must pickle; usually it is a path."""
    ours: Callable[[Any], Any]
    peer: Callable[[Any], Any]
    our_answer: Callable[[Any], Any]
    """Reduces a result, untimed, to something small that must equal the peer's answer."""
    peer_answer: Callable[[Any], Any]
    target: float
    """The least ratio of the peer's time to ours: 5 is five times faster, 1 / 4 is within four times."""
    peer_runs: int = 3
