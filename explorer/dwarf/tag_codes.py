"""A pasted list of tag codes as a table."""

import re
from collections.abc import Iterator

import pandas as pd

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.pastes import clean_text
from explorer.dwarf.spec.tags import Tag, decode_tag

_METADATA_NODE = re.compile(r"!\{\s*(?:i(?:32|64)\s+(-?\d+))?")
# Comments, a title such as "Tag codes:", and the type that LLVM writes before an operand.
_NOT_A_CODE = re.compile(r"#.*|//.*|/\*.*?(?:\*/|$)|^[^\d_]*:\s*$|\bi(?:32|64)\b")
_MODULE = re.compile(r"; ModuleID|target triple|!llvm\.dbg\.cu")
_WORD = re.compile(r"[^\s,;\[\](){}\"']+")
_TYPES = {"name": "str", "code": "int64", "version": "int64", "sulong_name": "str", "is_descriptor": "bool"}


def decode_tags(text: str) -> pd.DataFrame:
    """A row for each code or tag name in `text`. Of an old LLVM metadata node, the first operand counts."""
    if not isinstance(text, str):
        raise ExplorerError(f"decode_tags takes text, not {type(text).__name__}; decode_tag takes a number")
    text = clean_text(text, "the list of tags")
    words, is_module = [], bool(_MODULE.search(text))
    tags: dict[str, Tag] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for word in _words(line, is_module):
            try:
                tags[word] = tags.get(word) or decode_tag(word)
            except ExplorerError as error:
                raise DecodeError(str(error), line=number) from None
            words.append(word)
    distinct = pd.DataFrame(map(vars, tags.values()), pd.Index(tags, "str", name="text"), list(_TYPES))
    return distinct.astype(_TYPES).loc[words].reset_index()


def _words(line: str, is_module: bool) -> Iterator[str]:
    """In a whole LLVM module, only the metadata holds tags."""
    if node := _METADATA_NODE.search(line):
        yield from filter(None, [node[1]])
    elif not is_module:
        yield from _WORD.findall(_NOT_A_CODE.sub("", line))
