"""The crash reports of macOS and iOS, as text or as JSON, and the lines that atos prints."""

import json
import re

from explorer.core.errors import DecodeError
from explorer.dwarf.addresses.formats.frame import ADDRESS, HEX, NUMBER, Formats, Frame, frame_of, line_at

_REPORT = re.compile(rf"^\s*{NUMBER}\s+(?P<module>[^\s:](?:[^\t:]*?\S)?)\s+{ADDRESS} (?P<rest>\S.*)")
_SYMBOL = re.compile(
    r"(?P<function>.+?)(?: \(in (?P<module>[^()]+)\))?(?: \+ (?P<distance>\d{1,19}))?"
    r"(?:\s+\((?P<file>[^()]+):(?P<line>\d{1,9})\))?(?: \[inlined\])?"
)
_ATOS = re.compile(r"^\s*(?:\d+\s+)?(?P<rest>\S.* \(in [^()]+\) (?:\+ \d+|\([^()]+:\d+\)))$")
_IMAGE = re.compile(rf"^\s*0x({HEX}) -\s+0x({HEX}) .*?<([0-9a-fA-F-]{{32,36}})> (.+)")
_ATOS_COMMAND = re.compile(rf"\batos\b.*? -[ls]\s+(?:0[xX])?({HEX})(.*)")
_ATOS_FILE = re.compile(r"""\s-o\s+("[^"]*"|'[^']*'|(?:\\.|\S)+)""")


def _report(lines: list[str], at: int) -> Frame | None:
    start = _REPORT.match(lines[at])
    symbol = _SYMBOL.fullmatch(start["rest"]) if start else None
    if not start or not symbol or not (symbol["distance"] or symbol["module"] or symbol["file"]):
        return None
    frame = frame_of(start, symbol, is_return=int(start["number"]) > 0)
    # With no symbol at hand, the distance counts from the image, which is given by its address or name.
    if symbol["distance"] and re.fullmatch(rf"0x{HEX}|0|{re.escape(start['module'])}", symbol["function"]):
        return frame._replace(function=None, offset=int(symbol["distance"]))
    return frame._replace(lists_inlined="[inlined]" in lines[at] + line_at(lines, at - 1))


def _atos(lines: list[str], at: int) -> Frame | None:
    start = _ATOS.match(lines[at])
    if not start or not (symbol := _SYMBOL.fullmatch(start["rest"])):
        return None
    offset = int(symbol["distance"]) if symbol["distance"] else None
    return frame_of(symbol, offset=offset, counts_from="function", lists_inlined=offset is None)


def _atos_command(lines: list[str], at: int) -> list[Frame]:
    """Read the addresses that atos was asked about, which count from a load address or a slide."""
    if not (command := _ATOS_COMMAND.search(lines[at])):
        return []
    file = _ATOS_FILE.search(lines[at])
    module = file[1].strip("\"'").replace("\\ ", " ").rstrip("/") if file else None
    words = [word for word in command[2].split() if re.fullmatch(rf"(?:0[xX]|(?=\w{{8}})){HEX}", word)]
    offsets = [(word, int(word, 16) - int(command[1], 16)) for word in words]
    return [
        Frame(text=word, address=int(word, 16), offset=offset, module=module)
        for word, offset in offsets
        if offset >= 0
    ]


def _build_id(uuid: str) -> str | None:
    """A report gives zeros for an image that it knows nothing of."""
    return uuid.replace("-", "").lower() if uuid.strip("0-") else None


def with_images(frames: list[Frame], lines: list[str]) -> list[Frame]:
    """Give frames their file and offset from the report's list of images; a frame may name only a bundle."""
    listed = filter(None, (_IMAGE.match(line) for line in lines if "> " in line))
    images = [(int(match[1], 16), int(match[2], 16), _build_id(match[3]), match[4]) for match in listed]

    def placed(frame: Frame) -> Frame:
        for low, last, build_id, path in images:
            if frame.address is not None and low <= frame.address <= last and low:
                return frame._replace(
                    module=path, offset=frame.address - low, counts_from="module", build_id=build_id
                )
        return frame

    return list(map(placed, frames)) if images else frames


def json_frames(text: str) -> list[Frame]:
    """Read an .ips file, which is a line of JSON and then the report as another JSON value."""
    if '"usedImages"' not in text:
        return []
    start = text.find("\n{") + 1
    try:
        report = json.JSONDecoder().raw_decode(text, start)[0]
        return [
            Frame(
                text_line=text.count("\n", 0, start) + 1,
                text=json.dumps(frame),
                number=number,
                offset=int(frame["imageOffset"]) % (1 << 64),
                function=str(frame.get("symbol", "")) or None,
                module=str(report["usedImages"][frame["imageIndex"]].get("name", "???")),
                build_id=_build_id(str(report["usedImages"][frame["imageIndex"]].get("uuid", ""))),
                is_return=number > 0,
                lists_inlined=any(near.get("inline") for near in thread["frames"][max(number - 1, 0) :][:2]),
            )
            for thread in report["threads"]
            for number, frame in enumerate(thread["frames"])
        ]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = "this crash report's JSON is damaged or cut short; paste the whole file"
        raise DecodeError(cause, line=text.count("\n", 0, start) + 1) from None


FORMATS: Formats = [(" 0x", _report), ("\t0x", _report), (" (in ", _atos), ("atos", _atos_command)]
