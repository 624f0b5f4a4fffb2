"""Compressed debug sections. Nothing is unpacked past the size that the header declares."""

from collections.abc import Callable
from typing import cast

import numpy as np
from isal import isal_zlib

from explorer.binary.window import Window
from explorer.core.errors import DecodeError

# No valid stream expands more: 258 bytes from two bits for zlib, a 128 KiB run from four bytes for zstd.
_BEST_RATIOS = {"zlib": 1032, "zlib-gnu": 1032, "zstd": 32768}
_INPUT_STEP, _OUTPUT_STEP = 1 << 18, 1 << 22
# The library's stubs declare the class as an instance.
_ZlibError = cast(type[Exception], isal_zlib.error)


def check_claim(method: str, stored_size: int, byte_size: int) -> None:
    """Refuse a false header before any memory is set aside for it."""
    if method not in _BEST_RATIOS:
        raise DecodeError(f"it is compressed by an unknown method ({method})")
    if byte_size > stored_size * _BEST_RATIOS[method]:
        raise DecodeError(f"its header declares {byte_size:,} bytes, which {stored_size:,} cannot hold")


def decompress(packed: Window, method: str, data: np.ndarray, on_step: Callable[[int], None]) -> None:
    """Fill `data`, exactly, from the stream that `packed` holds. `on_step` hears how much is in place."""
    try:
        produced = (_unpack_zstd if method == "zstd" else _unpack_zlib)(packed, data, on_step)
    except (_ZlibError, OSError) as error:
        raise DecodeError(f"its {method} stream is damaged: {error}") from None
    if produced != len(data):
        amount = "more" if produced > len(data) else "less"
        raise DecodeError(f"it unpacks to {amount} than the {len(data):,} bytes that its header declares")


def _unpack_zlib(packed: Window, data: np.ndarray, on_step: Callable[[int], None]) -> int:
    """The stream is read in small steps, so that each is unpacked while it is still in the cache."""
    stream, filled = isal_zlib.decompressobj(), 0
    buffer = np.empty(min(_INPUT_STEP, packed.byte_size), np.uint8)
    for start in range(0, packed.byte_size, _INPUT_STEP):
        packed.read_into(step := buffer[: packed.byte_size - start], start)
        piece = stream.decompress(step.data, len(data) - filled + 1)
        if filled + len(piece) > len(data):
            return filled + len(piece)
        data[filled : filled + len(piece)] = np.frombuffer(piece, np.uint8)
        filled += len(piece)
        on_step(filled)
        if stream.eof:
            return filled
    raise _ZlibError("it ends early")


def _unpack_zstd(packed: Window, data: np.ndarray, on_step: Callable[[int], None]) -> int:
    import pyarrow as pa

    stored = np.empty(packed.byte_size, np.uint8)
    packed.read_into(stored, 0)
    with pa.CompressedInputStream(pa.BufferReader(pa.py_buffer(stored)), "zstd") as stream:
        filled = 0
        while filled < len(data) and (count := stream.readinto(data[filled : filled + _OUTPUT_STEP])):
            filled += count
            on_step(filled)
        return filled + len(stream.read(1))
