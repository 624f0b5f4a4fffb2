"""The bounds-checked reader for small jobs. Bulk work belongs in compiled functions."""

from typing import Literal

from explorer.core.errors import DecodeError

ByteOrder = Literal["little", "big"]

# Linkers pad LEB128 numbers, but never this far; the cap keeps damage from costing quadratic time.
_LONGEST_LEB128 = 32


class Reader:
    """A cursor over `data`. Errors call the data `name`."""

    def __init__(
        self,
        data: bytes | memoryview,
        position: int = 0,
        *,
        end: int | None = None,
        order: ByteOrder = "little",
        name: str = "the data",
    ) -> None:
        self.data = data
        self.position = position
        self.end = len(data) if end is None else min(end, len(data))
        self.order = order
        self.name = name

    @property
    def remaining(self) -> int:
        return max(self.end - self.position, 0)

    def error(self, cause: str) -> DecodeError:
        return DecodeError(f"{self.name} {cause}", offset=self.position)

    def skip(self, count: int) -> None:
        if self.position < 0 or not 0 <= count <= self.remaining:
            raise self.error(f"is cut off: {count:,} bytes are needed and {self.remaining:,} are left")
        self.position += count

    def take(self, count: int) -> bytes:
        self.skip(count)
        return bytes(self.data[self.position - count : self.position])

    def unsigned(self, width: int) -> int:
        return int.from_bytes(self.take(width), self.order)

    def signed(self, width: int) -> int:
        return int.from_bytes(self.take(width), self.order, signed=True)

    def uleb128(self) -> int:
        value = 0
        for shift in range(0, 7 * _LONGEST_LEB128, 7):
            byte = self.unsigned(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise self.error("holds a LEB128 number that never ends")

    def sleb128(self) -> int:
        start = self.position
        value = self.uleb128()
        return sign_extend(value, 7 * (self.position - start))

    def c_string(self) -> bytes:
        """The bytes up to the next NUL, which is consumed."""
        start, window = self.position, 128
        while (length := bytes(self.data[start : min(start + window, self.end)]).find(0)) < 0:
            if window >= self.remaining:
                raise self.error("holds a string that never ends")
            window *= 8
        return self.take(length + 1)[:-1]


def sign_extend(value: int, bits: int) -> int:
    """The low `bits` bits of `value` as a two's complement number."""
    sign = 1 << (bits - 1)
    return ((value & (2 * sign - 1)) ^ sign) - sign
