"""Every reader of pasted text takes the same dirt, and has the same limit."""

import gzip

import pytest

from explorer import DecodeError, LimitError, ascend, dwarf, parse_dump, refmap, samples, wasm
from explorer.core.pastes import clean_text
from explorer.interop.literals import parse_literal
from explorer.refmap.notation import parse_offsets
from tests.support.needs import run


def sample(name):
    return samples.path(name).read_text()


def csv(frame):
    return frame.to_csv()


TRACE = gzip.decompress(samples.path("wasm/wordcount.liftoff.txt.gz").read_bytes()).decode()
READERS = {
    "dump": (parse_dump, "00000000: 0200 2040  .. @\n00000004: 0000 6041  ..`A\n"),
    "code": (lambda text: csv(ascend.sweep(text)), "# two words\n40200002\n41600000\n"),
    "patterns": (lambda text: csv(ascend.pattern_table(patterns=text + "\n")), sample("ascend/patterns.csv")),
    "log": (lambda text: csv(ascend.load_log(text)), sample("ascend/instr_log.dump")),
    "report": (
        lambda text: csv(ascend.load(samples.path("ascend/synthetic.o"))[0].locate(text)),
        sample("ascend/report.txt"),
    ),
    "backtrace": (
        lambda text: csv(dwarf.load(samples.path("dwarf/inventory")).backtrace(text)),
        sample("dwarf/backtrace.txt"),
    ),
    "tags": (lambda text: csv(dwarf.decode_tags(text)), "0x11 0x2e\n19\n"),
    "crash log": (
        lambda text: csv(refmap.lay_frame(refmap.load(samples.path("refmap/shop.elf")), text, 0).slots),
        sample("refmap/crash.log"),
    ),
    "offsets": (parse_offsets, "8 16\n24\n"),
    "literal": (parse_literal, "[1, 2,\n 3]\n"),
    "trace": (lambda text: csv(wasm.parse(text).events), "\n".join(TRACE.split("\n")[:20]) + "\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_readers_agree_on_what_is_dirt(name, tmp_path):
    read, text = READERS[name]
    (tmp_path / "text").write_text(text)
    coloured = run("grep", "--color=always", "-E", "[0-9]|$", tmp_path / "text")
    assert "\x1b[" in coloured
    expected = read(text)
    for changed in (coloured, text.replace("\n", "\r"), text.replace(" ", "\xa0")):
        assert read(changed) == expected
    assert read("\ufeff" + coloured.replace("\n", "\r\n")) == expected
    with pytest.raises(LimitError):
        read(text + " " * (64 << 20))


@pytest.mark.parametrize("name", ["log", "backtrace", "crash log", "trace"])
def test_a_log_may_hold_a_stray_nul(name):
    read, text = READERS[name]
    assert read(text + "\0\n") == read(text)
    with pytest.raises(DecodeError, match="UTF-16"):
        read(text.encode("utf-16").decode("latin-1"))


def test_lines_keep_their_numbers():
    assert clean_text("a\r\r\nb\rc\x0cd\x1b]8;;x\x07\x1b(B\x1b[m\r\n", "it") == "a\nb\nc\x0cd\n"
    with pytest.raises(DecodeError, match="line 2:"):
        dwarf.decode_tags("17\x0c\u2028\r\nnonsense")
