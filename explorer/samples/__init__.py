"""Small inputs built from the sources beside them."""

from pathlib import Path


def path(name: str) -> Path:
    """Where a bundled sample is, such as `path("wasm/wordcount.wasm")`."""
    return Path(__file__).parent / name
