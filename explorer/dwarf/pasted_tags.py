"""A pasted list of tag codes as a table."""

import re
from collections.abc import Iterator

import pandas as pd

from explorer.core import limits
from explorer.core.errors import DecodeError, ExplorerError
from explorer.dwarf.tags import Tag, decode_tag

_METADATA_NODE = re.compile(r"!\{\s*(?:i(?:32|64)\s+(-?\d+))?")
_COMMENT = re.compile(r"#.*|//.*")
_WORD = re.compile(r"[^\s,;\[\](){}\"'\ufeff]+")
_TYPES = {"name": "str", "code": "int64", "version": "int64", "sulong_name": "str", "is_descriptor": "bool"}


def decode_tags(text: str) -> pd.DataFrame:
    """A row for each code or tag name in `text`. Of an old LLVM metadata node, the first operand counts."""
    if not isinstance(text, str):
        raise ExplorerError(f"decode_tags takes text, not {type(text).__name__}; decode_tag takes a number")
    limits.PASTE.check(len(text))
    words = []
    tags: dict[str, Tag] = {}
    for number, line in enumerate(text.splitlines(), 1):
        for word in _words(line):
            try:
                tags[word] = tags.get(word) or decode_tag(word)
            except ExplorerError as error:
                raise DecodeError(str(error), line=number) from None
            words.append(word)
    distinct = pd.DataFrame(map(vars, tags.values()), pd.Index(tags, "str", name="text"), list(_TYPES))
    return distinct.astype(_TYPES).loc[words].reset_index()


def _words(line: str) -> Iterator[str]:
    if node := _METADATA_NODE.search(line):
        yield from filter(None, [node[1]])
    else:
        yield from _WORD.findall(_COMMENT.sub("", line))
