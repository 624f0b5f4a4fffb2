"""The one cleaner that every reader of pasted text starts with."""

import re

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import PASTE

# Control sequences such as colours (ECMA-48, 5.4), links and titles, and the reset that `tput sgr0` prints.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\r\n]*+(?:\x07|\x1b\\)|\(B)")
# Two files that were joined have a byte order mark in the middle. Web pages add the other two.
_INVISIBLE = {"\ufeff": "", "\u200b": "", "\xa0": " "}
# A terminal's log of Windows text has two returns before each line feed.
_LINE_END = re.compile(r"\r\r?\n|\r")
_UTF_16 = re.compile(r".{0,3}(?:[^\0]\0){3}", re.DOTALL)


def clean_text(text: str, subject: str, *, allow_nul: bool = False) -> str:
    """Return `text` without terminal codes or invisible marks, and with a line feed ending each line.

    Every line keeps its number, so split the result at line feeds alone: `splitlines` also splits at form
    feeds. `subject` names the text in errors. `allow_nul` lets a log hold stray NUL characters.
    """
    if not isinstance(text, str):
        raise ExplorerError(f"{subject} must be text, not {type(text).__name__}")
    PASTE.check(len(text))
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    for mark, replacement in _INVISIBLE.items():
        text = text.replace(mark, replacement)
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    if "\0" in text and (not allow_nul or _UTF_16.match(text)):
        cause = f"{subject} holds NUL characters, so it is binary or UTF-16; save it as UTF-8"
        raise DecodeError(cause, line=text.count("\n", 0, text.index("\0")) + 1)
    return text
