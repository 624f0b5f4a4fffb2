"""Small inputs built from the sources beside them."""

from pathlib import Path

__all__ = ["path"]


def path(name: str) -> Path:
    """Return the path of a bundled sample, such as `path("wasm/wordcount.wasm")`."""
    return Path(__file__).parent / name
