"""How words, names and instruction sets are spelled on screen."""

import re
from functools import lru_cache

from explorer.binary import demangle
from explorer.widgets.parts import Column, Piece, hue, shortened

SET_NAMES = {"scalar": "scalar", "simd": "SIMD", "simt": "SIMT"}

_KIND_HUES = {"branch": 0, "call": 1, "return": 2, "launch": 3}
_LONGEST_NAME = 44
# A kernel's name ends with the hash, and keeps a few digits of it.
_BUILD_HASH = re.compile(r"(?<=_)[0-9a-f]{32}(?=_)|(?<=_[0-9a-f]{4})[0-9a-f]{28}(?![0-9a-f])")


def word_text(word: int) -> str:
    return f"{word:08x}"


def kind_badge(kind: str) -> Piece:
    if kind == "other":
        return Piece(kind, "muted")
    return Piece(kind, f"badge {hue(_KIND_HUES.get(kind, 4))}")


@lru_cache(maxsize=4096)
def plain_name(symbol: str) -> str:
    """Return a function's name without its signature or the build's hash."""
    return _BUILD_HASH.sub("…", full_name(symbol, signature=False))


def short_name(symbol: str) -> str:
    """Return the plain name, shortened in the middle, since its end tells entries apart."""
    return shortened(plain_name(symbol), _LONGEST_NAME)


def full_name(symbol: str, *, signature: bool = True) -> str:
    """The compiler appends the marks of an instruction set to a name that is already mangled."""
    stem, *suffix = re.split(r"(_simt_entry|[._]vector[._]thread|_mix_ai[cv]|@)", symbol, maxsplit=1)
    readable = demangle(stem, signature=signature)
    return symbol if readable == stem else f"{readable} {''.join(suffix)}".strip()


def name_piece(symbol: str) -> Piece:
    return Piece(short_name(symbol), title=symbol)


def whole_name_piece(symbol: str) -> Piece:
    """Return the name with nothing cut from its middle, so that a filter finds any part of it."""
    return Piece(plain_name(symbol), title=symbol)


WORD = Column("word", word_text, title="The first four bytes, as a little-endian number in hex")
KIND = Column("kind", kind_badge)
