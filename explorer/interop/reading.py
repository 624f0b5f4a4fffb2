"""A C load from a foreign object, by the rules of Sulong's LLVMInteropReadNode of 2020."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from explorer.core.errors import ExplorerError, one_of, whole_number
from explorer.core.scalars import BYTE_SIZES
from explorer.core.steps import Span, Step
from explorer.interop import surprises
from explorer.interop.conversion import MANAGED_POINTER, NATIVE_ADDRESS, Converted, convert, reinterpret
from explorer.interop.errors import ForeignReadError
from explorer.interop.foreign import brief, has_member, read_element, read_member
from explorer.interop.types import Array, Member, Struct, Type, Untyped, Value

LOADS = tuple(BYTE_SIZES)
_UNSIGNED = (1 << 64) - 1


class Request(NamedTuple):
    """The arguments of `read`."""

    value: Any
    type: Array | Struct | None
    offset: int
    load: str


@dataclass(frozen=True)
class Read:
    """The outcome of a load from a foreign object, with the `steps` that led to it.

    `result` is "number", "native address" or "managed pointer". `value` is the number or the address, or the
    object that a managed pointer points at.
    """

    value: Any
    path: str
    """Where the read ended; for joined bytes, the first of them."""
    steps: list[Step] = field(repr=False)
    warnings: list[str]
    result: str
    bits: int | None = field(repr=False)
    exact: bool = field(repr=False)
    """Whether Sulong kept the bits, as against converting by value."""
    pointee: str | None = field(repr=False)
    """The name of the type that a managed pointer carries."""
    request: Request = field(repr=False, compare=False)

    @property
    def text(self) -> str:
        """The outcome in words, such as "42 (0x2a)"."""
        if self.result == MANAGED_POINTER:
            return f"{self.pointee + ' ' if self.pointee else ''}pointer to {brief(self.value)}"
        if self.result == NATIVE_ADDRESS:
            return f"native address {self.value:#x}"
        return f"{self.value!r} ({self.bits:#x})"


def read(value: Any, type: Array | Struct | None, offset: int, load: str) -> Read:
    """Return what Sulong gives for a C load from the foreign object `value`.

    `type` is the type that the pointer to the object carries, `offset` is the number of bytes past that
    pointer, and `load` is the kind of the load, such as "i32". A load that Sulong refuses raises
    `ForeignReadError`.
    """
    access = _Access(Request(value, type, check_request(type, offset, load), load))
    try:
        return access.untyped() if type is None else access.typed(type)
    except ForeignReadError as error:
        error.path, error.steps = access.path, access.steps
        raise


def check_request(type: object, offset: int, load: str) -> int:
    """The offset as a Python int."""
    one_of("load", load, LOADS)
    if not isinstance(type, Array | Struct | None):
        raise ExplorerError(f"type must be None, an array(...) or a struct(...), not {brief(type)}")
    if not -(1 << 63) <= (offset := whole_number(offset, "offset")) < 1 << 63:
        raise ExplorerError("offset must fit in a signed 64-bit number")
    return offset


class _Access:
    """One load on its way from the pointer's object down to a value."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.holder, self.offset, self.load = request.value, request.offset, request.load
        self.load_size = BYTE_SIZES[self.load]
        self.rest = self.offset
        self.path = ""
        self.span = Span(self.offset, self.offset + self.load_size, "load")
        self.steps: list[Step] = []
        self.warnings: list[str] = []

    def untyped(self) -> Read:
        self._step("load", f"Load {self.load} at offset {self.offset}, through a pointer with no type.")
        index = self._choose_element(self.load_size, "With no type, elements have the load's size")
        self._warn(surprises.dropped_remainder(self.offset, self.load))
        return self._convert(self._fetch(index, last=True), Value("unknown", None))

    def typed(self, pointee: Array | Struct) -> Read:
        self._step("load", f"Load {self.load} at offset {self.offset} of {pointee.name}.")
        type: Type = pointee
        key: Member | int
        while isinstance(type, Array | Struct):
            if isinstance(type, Struct):
                key = self._choose_member(type)
                type = key.type
            elif not type.element_size:
                raise ForeignReadError(f"the elements of {type.name} have no size to divide by", "/ by zero")
            else:
                key = self._choose_element(type.element_size, f"In {type.name}")
                type = type.element
            if isinstance(type, Array | Struct):
                self._descend(key)
        if isinstance(type, Untyped):
            raise ForeignReadError(f"{self.path} is of type {type.name}, which Sulong leaves without a type")
        return self._read_last(key, type)

    def _read_last(self, key: Member | int, type: Value) -> Read:
        if self.rest:
            cause = f"offset {self.offset} is inside {self.path}, which starts at {self.offset - self.rest}"
            raise ForeignReadError(cause, f"cannot read from non-structured type with offset {self.rest}")
        if isinstance(key, Member):
            value = self._fetch(key, last=True)
            self._warn(surprises.of_member(key, type, self.load))
            return self._convert(value, type)
        if type.byte_size == self.load_size:
            return self._convert(self._fetch(key, last=True), type)
        if type.kind == "i8":
            return self._join_bytes(key)
        raise ForeignReadError(
            f"{self.load} is not the size of an element of type {type.name}, and only i8 elements are joined",
            f"Cannot read {self.load_size} byte(s) from foreign object of element size {type.byte_size}",
        )

    def _choose_member(self, struct: Struct) -> Member:
        member = struct.member_at(self.rest)
        if member is None:
            where = "in padding of" if 0 <= self.rest < struct.byte_size else "outside"
            cause = f"offset {self.offset} is {where} {self.path or struct.name}, where no member is"
            raise ForeignReadError(cause, "invalid struct access")
        text = f"In {struct.name}, the first member that holds offset {self.rest} is {member.name}"
        self._enter(f".{member.name}", self.rest - member.offset, member.byte_size)
        self._step("choose member", f"{text}, at {member.offset}.")
        return member

    def _descend(self, key: Member | int) -> None:
        if isinstance(key, Member) and key.inherited and not has_member(self.holder, key.name):
            self.path = self.path.removesuffix(f".{key.name}")
            self._step("enter base", "GraalVM 25.0 reads the members of a class's base from the same object.")
        else:
            self.holder = self._fetch(key, last=False)

    def _choose_element(self, size: int, opening: str) -> int:
        dividend = self.rest & _UNSIGNED
        index, rest = divmod(dividend, size)
        self._enter(f"[{index}]", rest, size)
        self._step("choose element", f"{opening}: {dividend} ÷ {size} gives index {index}, remainder {rest}.")
        return index

    def _enter(self, part: str, rest: int, size: int) -> None:
        self.path += part
        self.rest = rest
        start = self.offset - rest
        self.span = Span(start, start + size if size else self.offset + self.load_size, self.path)

    def _fetch(self, key: Member | int, *, last: bool) -> Any:
        if isinstance(key, Member):
            action, value = "read member", read_member(self.holder, key.name, last=last)
        else:
            action, value = "read element", read_element(self.holder, key, last=last)
        shown = brief(value)
        self._step(action, f"Read {self.path} from the foreign object: {shown}.", read=shown)
        return value

    def _join_bytes(self, first: int) -> Read:
        path, bits = self.path, 0
        array_path = path[: path.rindex("[")]
        for place in range(self.load_size):
            if place and first + place >= len(self.holder):
                self.span = Span(self.offset + place, self.offset + self.load_size, "zero fill")
                self._warn([surprises.zero_fill(place, self.load_size)])
                break
            self.path = f"{array_path}[{first + place}]"
            self.span = Span(self.offset + place, self.offset + place + 1, self.path)
            element = self._fetch(first + place, last=True)
            byte = convert(element, "i8", "i8")
            self._warn(surprises.of_conversion(element, "i8", "i8", byte))
            bits |= (byte.bits or 0) << 8 * place
        self.path, self.span = path, Span(self.offset, self.offset + self.load_size, "load")
        return self._finish(
            "join bytes", reinterpret(bits, self.load, "The bytes are joined, the first lowest")
        )

    def _convert(self, value: Any, declared: Value) -> Read:
        converted = convert(value, declared.kind, self.load)
        self._warn(surprises.of_conversion(value, declared.kind, self.load, converted))
        pointee = declared.pointee if converted.exact else None
        return self._finish("convert exactly" if converted.exact else "convert loosely", converted, pointee)

    def _finish(self, action: str, converted: Converted, pointee: str | None = None) -> Read:
        value, result, bits, exact, how = converted
        done = Read(value, self.path, self.steps, self.warnings, result, bits, exact, pointee, self.request)
        text = done.text
        self._step(action, f"{how}. The result is {text}.", result=text)
        return done

    def _warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.warnings.append(warning)
            self.steps.append(
                Step("warn", self.span, f"{warning[0].upper()}{warning[1:]}.", self._state(), True)
            )

    def _step(self, action: str, text: str, **more: object) -> None:
        self.steps.append(Step(action, self.span, text, self._state() | more))

    def _state(self) -> dict[str, object]:
        return {"load": self.load, "offset": self.offset, "path": self.path or None, "rest": self.rest}
