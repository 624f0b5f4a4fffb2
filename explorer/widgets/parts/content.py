"""Text for the screen. It reaches the page as text nodes, so nothing in it is ever markup."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

HUES = 6

# Controls, lone surrogates, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Piece:
    """A piece of text that may have a style, a tooltip, or an action that makes it a link."""

    text: str
    style: str = ""
    """Any of: code, muted, strong, good, warning, error, badge, lit, quiet (a plain link), or a `hue`."""
    action: Callable[[], object] | None = None
    """Makes the text a link."""
    title: str = ""
    copies: str = ""
    """Makes the text a button that puts this on the clipboard."""


Content = str | Piece | Sequence["Content"]


def pieces(content: Content) -> list[str | Piece]:
    if isinstance(content, str | Piece):
        return [content]
    return [piece for part in content for piece in pieces(part)]


def plain(content: Content) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces(content))


def linked(content: Content, action: Callable[[], object], title: str = "") -> Content:
    """Return the same words, in their own styles, as a link."""
    styled = (Piece(piece) if isinstance(piece, str) else piece for piece in pieces(content))
    return [replace(piece, action=action, title=title or piece.title) for piece in styled if piece.text]


def shortened(text: str, longest: int) -> str:
    """Leave out the middle of a long name or path, since its end is often what tells it from others."""
    return text if len(text) <= longest else f"{text[: longest // 3]}…{text[longest // 3 - longest + 1 :]}"


def printable(text: str, longest: int) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], shortened(text, longest))


def hue(number: int) -> str:
    """The style of one of a few colours that suit both themes."""
    return f"hue{number % HUES}"


def hex_text(value: int) -> str:
    return f"{value:#x}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
