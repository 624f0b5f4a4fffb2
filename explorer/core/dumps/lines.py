"""A pasted text with the shell's and the debugger's prompts set aside."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from explorer.core import progress
from explorer.core.errors import DecodeError
from explorer.core.pastes import clean_text

T = TypeVar("T")
Numbered = list[tuple[int, str]]

_BATCH = 128
_ENVIRONMENT = r"(?:\([\w.-]{1,40}\) )?"
_PROMPTS = (
    r"\((?:gdb|lldb|msdebug)\)|(?:pwndbg|gef)[>➤]|>>>|In \[\d+\]:",
    r"PS [^>\n]{1,200}>|[A-Z]:\\[^>\n]{0,200}>",
    _ENVIRONMENT + r"(?:\[?[\w.-]{1,40}@[^$#%\n]{1,200}|~[\w/.-]{0,200} ?|(?:ba|z)?sh-[\d.]{1,9})[$#%]",
    _ENVIRONMENT + r"[$%❯](?=\s|$)",
    r"(?:[#>!] ?)?(?=(?:xxd|od|hexdump|hd) )",
)
# The look-ahead spares the lines of the dump itself all the alternatives.
_PROMPT = re.compile(rf"\n[ \t]*+(?![0-9a-fA-Fx]++[\s:,])(?:```.*|(?:{'|'.join(_PROMPTS)})(.*))")
_COMMENT = re.compile(r"#.*|//.*|-(?<!\S-)-[ \t].*|/\*(?s:.*?)(?:\*/|\Z)")


@dataclass(frozen=True)
class Lines:
    text: str
    """Prompts are blanked, so that the other lines keep their numbers."""
    commands: str
    """What was typed at the prompts, a line each. It settles what the output alone leaves open."""
    radix: str | None = None
    """The radix of the values, if the user has chosen one."""
    address_radix: str | None = None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return (pair for pair in enumerate(self.every, 1) if pair[1].strip())

    def ran(self, pattern: str) -> bool:
        return re.search(pattern, self.commands) is not None

    @cached_property
    def every(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def without_comments(self) -> "Lines":
        if not any(sign in self.text for sign in "#/-"):
            return self
        return replace(self, text=_COMMENT.sub(self._blank, self.text))

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def _blank(self, match: re.Match[str]) -> str:
        comment = match[0]
        if comment.startswith("/*") and not comment.endswith("*/"):
            raise DecodeError("the comment that starts here never ends", line=self.line_at(match.start()))
        return " " + "\n" * comment.count("\n")


def batches(lines: list[T]) -> Iterator[tuple[int, list[T]]]:
    """Several lines at a time, with the position of the first, reporting progress."""
    starts = range(0, len(lines), _BATCH)
    for start in progress.track(starts, "Reading the dump", len(starts)):
        yield start, lines[start : start + _BATCH]


def split_lines(text: str, radix: str | None = None, address_radix: str | None = None) -> Lines:
    text = clean_text(text, "the dump")
    pieces = _PROMPT.split(f"\n{text}")
    commands = (command[:200] for command in pieces[1::2] if command)
    return Lines("\n".join(pieces[::2])[1:], "\n".join(commands), radix, address_radix)
