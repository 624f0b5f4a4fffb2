"""A pasted text as numbered lines, with the shell's and the debugger's prompts set aside."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from explorer.core import progress
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import PASTE

T = TypeVar("T")

_PROMPT = re.compile(
    r"\s*(?:\((?:gdb|lldb|msdebug)\)|(?:pwndbg|gef)[>➤]|>>>|In \[\d+\]:|PS [^>]{1,200}>|[A-Z]:\\[^>]{0,200}>"
    r"|(?:\([\w.-]{1,40}\) )?(?:\[?[\w.-]{1,40}@[^$#%]{1,200}|~[\w/.-]{0,200} ?|(?:ba|z)?sh-[\d.]{1,9})[$#%]"
    r"|(?:\([\w.-]{1,40}\) )?[$%❯](?=\s|$)|(?:[#>!] ?)?(?=(?:xxd|od|hexdump|hd) ))(.*)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


class Lines(NamedTuple):
    numbered: list[tuple[int, str]]
    """Without blank lines and prompts."""
    commands: str
    """What was typed at the prompts, a line each. It settles what the output alone leaves open."""

    def ran(self, pattern: str) -> bool:
        return re.search(pattern, self.commands) is not None


def tracked(lines: list[T]) -> Iterable[T]:
    return progress.track(lines, "Reading the dump", len(lines))


def split_lines(text: str) -> Lines:
    if not isinstance(text, str):
        raise ExplorerError(f"expected the text of a dump, not {type(text).__name__}")
    PASTE.check(len(text))
    if "\0" in text:
        cause = "the text holds NUL characters, so it is binary or UTF-16; save it as UTF-8"
        raise DecodeError(cause, line=text.count("\n", 0, text.index("\0")) + 1)
    text = _COLOUR.sub("", text).replace("\ufeff", "").replace("\xa0", " ")
    numbered, commands = [], []
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if prompt := _PROMPT.match(line):
            commands.append(prompt[1][:200])
        elif line.strip() and not line.startswith("```"):
            numbered.append((number, line))
    return Lines(numbered, "\n".join(commands))
