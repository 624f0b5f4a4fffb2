"""Removes what logs, build servers and Markdown put before each line of a trace."""

import re

from explorer.dwarf.addresses.formats.frame import line_at

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )"
_KINDS = (
    r" {0,3}>|#",  # A quotation or a comment.
    r"#\d+ \d+\.\d+",  # Docker's build step and its seconds, which would pass for a frame's number.
    r"[\w.-]{1,80} +\|",  # Docker Compose.
    # A time, with the host and program of syslog, the stream of Kubernetes, or a level in brackets.
    rf"\[?{_DATE}?{_TIME}\]?(?: [\w.-]+ [\w.@/-]+\[\d+\]:| std(?:out|err) [FP]|(?: \[[A-Za-z][\w .-]*\])*)",
)
# Only one space goes, since indentation tells a frame's later lines from other text.
_PREFIX = re.compile(rf"(?:(?:{'|'.join(_KINDS)})(?: |$|(?=\t))|>){{1,8}}")
_NUMBER = re.compile(r"\d{1,9}:(?: |$)")


def without_prefixes(lines: list[str]) -> list[str]:
    """Return the lines as the tool printed them."""
    lines = [line[found.end() :] if (found := _PREFIX.match(line)) else line for line in lines]
    # CTest starts every line with the test's number. Frames' numbers look the same, but do not repeat.
    numbers = [found[0].strip() if (found := _NUMBER.match(line)) else "" for line in lines]
    return [
        line[len(number) + 1 :]
        if number in (line_at(numbers, at - 1), line_at(numbers, at + 1)) and number
        else line
        for at, (line, number) in enumerate(zip(lines, numbers, strict=True))
    ]
