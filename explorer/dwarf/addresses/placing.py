"""Turns what a frame says of its place into an address in the file."""

import os
import re
from functools import cache, cached_property
from typing import NamedTuple

from explorer.binary.relocation_kinds import EM_ARM
from explorer.core.errors import ExplorerError
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.formats.debuggers import SIGNAL_HANDLER
from explorer.dwarf.addresses.formats.frame import Frame
from explorer.dwarf.addresses.line_code import base_name
from explorer.dwarf.addresses.places import Place, find_places, is_hex_name, symbol_places
from explorer.dwarf.addresses.symbols import ADDRESS_LIMIT, Symbol

OTHER_FILE = "in another file: "
OTHER_BUILD = "; this looks like another build"
PAGE = 4096

# A kernel counts the padding after a function in its size.
_MOST_PADDING = 64
_MOST_GUESSED_NAMES = 200
_TRAMPOLINES = (
    SIGNAL_HANDLER,
    "__restore_rt",
    "__restore",
    "_sigtramp",
    "__kernel_rt_sigreturn",
    "runtime.sigpanic",
)
_C_LIBRARY = re.compile(r"lib(?:c|pthread)[.-]")
_NAMELESS_FILE = re.compile("<bytes>|debuginfo|[0-9a-f]{16,}")
_NAMELESS_MODULE = re.compile(r"<\w+>|[0-9a-f]{8}|")


class Placed(NamedTuple):
    """A frame with its address in the file, if it has one. `asked` counts the frames of the text."""

    asked: int
    frame: Frame
    address: int | None = None
    function: int = -1
    is_return: bool = False
    note: str | None = None
    needs_proof: bool = False
    """Whether the frame may be in another file, so that only its function's name can show it to be here."""


class Placer:
    """Places the frames of one text. `module` is what the text calls the file, if not by its own name."""

    def __init__(
        self, code: AddressMap, frames: list[Frame], returns: bool | None, module: str | None
    ) -> None:
        self._code, self._names, self._returns = code, code.names, returns
        self._binary = self._names.opened[0]
        self._stems = {_stem(module)} if module else self._own_stems()
        self._symbols = cache(lambda name: self._names.called(name) or self._names.demangled_as(name))
        self._typed = cache(self._find_typed)
        self._is_named_in_text = any(
            _stem(name) in self._stems for name in {f.module for f in frames} if name
        )
        self.frames = [
            frame._replace(is_return=False) if frame.is_return and self._is_interrupted(frames, at) else frame
            for at, frame in enumerate(frames)
        ]

    def place_all(self, biases: list[int]) -> list[Placed]:
        """Place each frame under its bias. A typed name or source line may stand for several places."""
        placed = [
            each
            for asked, frame in enumerate(self.frames)
            for each in self._place(asked, frame, biases[asked])
        ]
        # Go prints inlined calls with no offset, before the frame that holds them.
        for at in range(len(placed) - 2, -1, -1):
            inner, outer = placed[at : at + 2]
            is_inlined = inner.frame.counts_from == "function" and inner.frame.offset is None
            if is_inlined and inner.frame.lists_inlined and outer.frame.lists_inlined and not inner.note:
                placed[at] = inner._replace(address=outer.address, is_return=outer.is_return)
        return placed

    def is_foreign(self, frame: Frame) -> bool:
        """Tell whether the text puts a frame in another file."""
        if frame.module is None or self._has_same_build_id(frame):
            return False
        stem = _stem(frame.module)
        if self._binary.code_file_offset is not None:
            if _NAMELESS_MODULE.fullmatch(stem):
                return self._is_named_in_text
            # A bundler adds a hash to the name.
            stem = stem if self._is_named_in_text else re.sub(r"[_.](?=\D*\d)\w{8,}$", "", stem)
        return bool(self._stems) and stem not in self._stems

    def needs_proof(self, frame: Frame) -> bool:
        """Tell whether a frame's offset could be in any file, because this one has no name to compare."""
        is_offset = frame.counts_from == "module" and frame.offset is not None
        return is_offset and not self._stems and not self._has_same_build_id(frame)

    def exact_places(self, frame: Frame) -> list[Place]:
        """Return the places that a frame's offset can stand for, which no load bias moves."""
        if frame.offset is None or frame.counts_from not in ("module", "function"):
            return []
        if frame.counts_from == "module":
            # Tools differ on whether a program that is linked at a fixed address counts from there.
            return [Place(frame.offset + self._image_base * (frame.offset < self._image_base))]
        fitting = [symbol for symbol in self._symbols(frame.function or "") if _fits(symbol, frame)]
        return list(dict.fromkeys(symbol_places(self._code, fitting, frame.offset)))

    def _place(self, asked: int, frame: Frame, bias: int) -> list[Placed]:
        found: list[Place] | str
        if frame.note:
            found = frame.note
        elif self.is_foreign(frame):
            found = OTHER_FILE + base_name(frame.module or "")
        elif frame.build_id and self._binary.build_id and self._stems and not self._has_same_build_id(frame):
            found = "the text gives another build ID" + OTHER_BUILD
        elif frame.is_return is None and frame.address is not None and is_hex_name(self._code, frame.text):
            found = self._typed(frame.text)
        elif frame.is_return is None and frame.address is None:
            found = self._listed(frame)
        else:
            found = self._printed(frame, bias)
        if isinstance(found, str) or not found:
            return [Placed(asked, frame, note=found if isinstance(found, str) else None)]
        return [self._stepped_back(asked, frame, place) for place in found]

    def _printed(self, frame: Frame, bias: int) -> list[Place] | str:
        is_wasm = self._binary.code_file_offset is not None
        if frame.counts_from.startswith("wasm") or (
            is_wasm and frame.address and frame.is_return is not None
        ):
            return self._in_wasm(frame)
        places = self.exact_places(frame)
        if len(places) > 1 and frame.address is not None:
            places = [place for place in places if place.address == (frame.address - bias) % ADDRESS_LIMIT]
        if len({place.address for place in places}) == 1:
            return places[:1]
        if frame.offset is not None and not places and self._symbols(frame.function or ""):
            return f"this file's {frame.function} has another size or place{OTHER_BUILD}"
        if frame.address is not None:
            return [Place((frame.address - bias) % ADDRESS_LIMIT)]
        if frame.offset is None or (places and frame.line):
            return []
        return f"this file has {len(places) or 'no'} symbols named {frame.function}"

    def _in_wasm(self, frame: Frame) -> list[Place] | str:
        start, symbols = self._binary.code_file_offset, self._binary.symbols
        offset = frame.offset if frame.address is None else frame.address
        if start is None:
            return "in a Wasm module, which this file is not"
        if offset is None:
            return []
        address = (offset - start) % ADDRESS_LIMIT
        # A module has a symbol for each function, in the order of their indices.
        if (index := frame.function_index) is not None:
            low, size = (
                int(part[index]) if index < len(symbols) else 0
                for part in (symbols.address, symbols.byte_size)
            )
            address = low + offset if frame.counts_from == "wasm function" else address
            if not low <= address < low + size:
                return f"this file's function {index} is not at that offset{OTHER_BUILD}"
        return [Place(address)]

    def _listed(self, frame: Frame) -> list[Place] | str:
        offset = "" if frame.offset is None else f"+{frame.offset}"
        text = f"{frame.file}:{frame.line}" if frame.file else f"{frame.function}{offset}"
        # Any line of a long log may look like a name, and a search is slow.
        if not frame.is_certain and self._typed.cache_info().currsize > _MOST_GUESSED_NAMES:
            return (
                symbol_places(self._code, self._symbols(frame.function), frame.offset) if frame.offset else []
            )
        return self._typed(text)

    def _find_typed(self, text: str) -> list[Place] | str:
        try:
            return find_places(self._code, text)
        except ExplorerError as error:
            return error.message

    def _stepped_back(self, asked: int, frame: Frame, place: Place) -> Placed:
        address = place.address
        is_thumb = self._binary.machine == EM_ARM and address & 1 == 1
        if self._returns is not None:
            is_return = self._returns
        elif frame.is_return is None:
            # No instruction starts at an odd address, so this one came from the link register.
            is_return = is_thumb and frame.address is not None
        else:
            is_stopped = frame.signal_address is not None and (frame.signal_address - address) % PAGE == 0
            is_return = frame.is_return and not is_stopped and self._binary.code_file_offset is None
        address = (address - is_return * (1 + is_thumb)) % ADDRESS_LIMIT
        return Placed(asked, frame, address, place.function, is_return, None, self.needs_proof(frame))

    def _is_interrupted(self, frames: list[Frame], at: int) -> bool:
        """Tell whether a frame stands under a signal handler's, and so made no call."""
        if at == 0:
            return False
        above = frames[at - 1]
        if above.function is not None or above.address is None:
            return above.function in _TRAMPOLINES
        if self._binary.kind == "executable" and not self.is_foreign(above):
            return any(symbol.symbol in _TRAMPOLINES for symbol in self._names.starting_at(above.address))
        # glibc's trampoline has no public name. It is aligned, and stands alone between other files' frames.
        is_libc = [bool(_C_LIBRARY.match(base_name(f.module or ""))) for f in frames[max(at - 2, 0) : at]]
        return is_libc[-1] and not any(is_libc[:-1]) and above.address % 16 == 0

    def _has_same_build_id(self, frame: Frame) -> bool:
        own = self._binary.build_id
        return bool(frame.build_id and own and own.hex().startswith(frame.build_id.lower()))

    @cached_property
    def _image_base(self) -> int:
        if not self._binary.has_final_addresses or not self._binary.placed:
            return 0
        if self._binary.image_base is not None:
            return self._binary.image_base
        first = self._binary.placed[0]
        # A file of debug data alone may keep no offsets, but the headers before the first section are short.
        return (
            max(first.address - first.file_offset, 0) // PAGE * PAGE
            if first.file_offset
            else first.address >> 24 << 24
        )

    def _own_stems(self) -> set[str]:
        """There are none if the file came as bytes or is named after its build ID."""
        stems = {_stem(self._binary.name.removesuffix(f"({self._binary.arch})"))}
        stems |= {_stem(os.path.realpath(self._binary.path))} if self._binary.path else set()
        return set() if len(self._names.opened) > 1 or any(map(_NAMELESS_FILE.fullmatch, stems)) else stems


def _stem(name: str) -> str:
    """Return what stays of a file's name through versions, debug copies and the kernel's spelling."""
    return re.split(r"\.(?:so|ko|debug|dbg|elf|wasm|dylib|dSYM|app|exe|dll|EXE|DLL)\b", base_name(name))[
        0
    ].replace("-", "_")


def _fits(symbol: Symbol, frame: Frame) -> bool:
    """Tell whether a symbol can be the one that a frame counts from."""
    offset, size = frame.offset or 0, frame.function_size
    # A program is moved by whole pages.
    if frame.address is not None and (frame.address - offset - symbol.address) % PAGE:
        return False
    if not symbol.byte_size:
        return True
    return offset <= symbol.byte_size if size is None else 0 <= size - symbol.byte_size <= _MOST_PADDING
