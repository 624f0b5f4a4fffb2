import numpy as np
import pytest

from explorer.core.compiler import compiled
from explorer.core.intrinsics import count_bits, load_word, prefetch, store_word
from explorer.dwarf.index.attribute_column import strings_at


@compiled
def move_word(data, source, target):
    prefetch(data, source << 40)
    word = load_word(data, source)
    store_word(data, target, word)
    return word, count_bits(word)


def test_a_word_is_eight_bytes_at_any_place():
    data = np.frombuffer(bytearray(b"\0\1\3\7\0\0\0\0\xff........"), np.uint8)
    assert move_word(data, 1, 9) == (0xFF00000000070301 - 2**64, 14)
    assert data[9:].tobytes() == b"\1\3\7\0\0\0\0\xff"


@pytest.mark.parametrize(
    ("size", "source", "target"), [(16, 9, 0), (16, -1, 0), (16, 0, 9), (16, 0, -8), (3, 0, 0)]
)
def test_a_word_that_is_not_wholly_in_the_array_raises(size, source, target):
    with pytest.raises(IndexError):
        move_word(np.zeros(size, np.uint8), source, target)


def test_strings_of_every_length_are_copied_up_to_the_end_of_the_pool():
    text = "\1é\1" + "abc\x7f" * 10
    data = np.frombuffer(bytearray(b"x\0" + text.encode() + b"\0"), np.uint8)
    starts = [0, 1, 2, *range(5, len(data))]
    expected = [data[start:].tobytes().partition(b"\0")[0].decode() for start in starts]
    assert strings_at(data, np.array(starts)).tolist() == expected
