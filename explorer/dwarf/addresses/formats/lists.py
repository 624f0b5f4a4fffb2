"""Text that has no frames: lists of addresses, names and source lines, and numbers in running text."""

import re

from explorer.dwarf.addresses.formats.frame import HEX, Formats, Frame

_WORD = re.compile(
    rf"(?:0[xX])?(?P<address>{HEX})|(?P<file>\S+\.[A-Za-z][\w+]*):(?P<line>\d{{1,9}})(?::\d{{1,9}})?:?"
    rf"|(?P<function>[A-Za-z_.$(<].*?)(?:\+(?P<offset>0[xX]{HEX}|\d{{1,19}}))?"
)
_PLAIN_NAME = re.compile(r"[\w.$@:~]+")
_SEPARATORS = re.compile(r"[\s,;\[\]'\"]+")
_LOOSE = re.compile(
    rf"(?<![\w.$@])(?P<function>[\w.$@]{{1,500}})\+0x(?P<offset>{HEX})"
    rf"|\b(?:0[xX]|(?=[0-9a-fA-F]{{8}}))(?P<address>{HEX})"
)


def _item(word: str, match: re.Match[str]) -> Frame:
    if match["address"]:
        return Frame(text=word, address=int(match["address"], 16), is_return=None)
    if match["file"]:
        return Frame(text=word, file=match["file"], line=int(match["line"]), is_return=None)
    offset = int(match["offset"], 10 if match["offset"].isdigit() else 16) if match["offset"] else None
    return Frame(
        text=word,
        function=match["function"],
        offset=offset,
        counts_from="function",
        is_return=None,
        is_certain=offset is not None,
    )


def _listed(lines: list[str], at: int) -> list[Frame]:
    """Read a line of nothing but addresses. As for addr2line, bare digits are hex."""
    words = list(filter(None, _SEPARATORS.split(lines[at])))
    frames = []
    for word in words:
        match = _WORD.fullmatch(word)
        if not match or (
            match["function"] and not (match["offset"] and _PLAIN_NAME.fullmatch(match["function"]))
        ):
            return []
        frames.append(_item(word, match))
    # Beside numbers with 0x, a short one without is a row's number.
    if len(words) > 1 and any(word.lower().startswith("0x") for word in words):
        return [frame for frame in frames if not (frame.text.isdigit() and len(frame.text) < 8)]
    return frames


def _named(lines: list[str], at: int) -> Frame | None:
    """Read a line that may be one function's name, which can hold spaces and commas."""
    line = lines[at].strip()
    match = _WORD.fullmatch(line)
    is_name = match and match["function"] and "0x" not in match["function"]
    if not (match and is_name and re.search(r"^\S+$|::|\w[(<]|operator", line)):
        return None
    # Among other lines it may be a title or a prompt.
    is_alone = len(lines) < 4 and sum(map(bool, lines)) == 1
    return _item(line, match)._replace(is_certain=is_alone or bool(match["offset"]))


def _loose(lines: list[str], at: int) -> list[Frame]:
    return [
        Frame(
            offset=int(match["offset"], 16),
            function=match["function"],
            counts_from="function",
            is_return=None,
            is_certain=False,
        )
        if match["function"]
        else Frame(address=int(match["address"], 16), is_return=None, is_certain=False)
        for match in _LOOSE.finditer(lines[at])
    ]


FORMATS: Formats = [("", _listed), ("", _named), ("", _loose)]
