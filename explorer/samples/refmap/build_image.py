"""Writes shop.elf, a made-up image heap in the shape of a native image's, and two logs to go with it.

Real images take tens of megabytes. Build line: python build_image.py
"""

import struct
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

HEAP_BASE = 0x7F3A_4000_0000
STACK_POINTER = 0x7FFC_9E21_B6D0
STACK_TABLE = bytes.fromhex("0000 20020000 7f020000 280100040000 c000020000 10021104040120020000")
CRASHED_FRAME_MAP = 10

# Each instance class: its reference fields, then its 4-byte numbers. All but Integer get a monitor slot.
FIELDS = {
    "java.lang.Object": (0, 0),
    "java.lang.String": (1, 2),
    "java.lang.Integer": (0, 1),
    "java.lang.Thread": (5, 4),
    "java.lang.Throwable": (4, 1),
    "java.util.ArrayList": (1, 2),
    "java.util.HashMap": (2, 3),
    "java.util.HashMap$Node": (3, 1),
    "shop.Customer": (2, 0),
    "shop.Order": (3, 2),
}
SIZELESS = {"int": 1, "java.lang.Runnable": 2, "java.lang.Number": 3}
HUB_SIZE = 96

CODE_ADDRESS, CODE_SIZE = 0x42_0000, 0x1_0000
METHODS = [("shop.Till", "total"), ("shop.Order", "price"), ("shop.Main", "main")]
# At each offset in the code: the size of a method that starts there, or a stack map and the inlined calls.
FRAME_SIZES = {0: 48, 0x2000: 16}
SAFEPOINTS = {0x1010: (CRASHED_FRAME_MAP, [(1, 31), (0, 12)]), 0x1080: (2, [(0, 14)]), 0x2345: (0, [(2, 5)])}
CODE_INFO = "com.oracle.svm.core.code.ImageCodeInfo"


@dataclass(frozen=True)
class Shape:
    """The choices in which GraalVM builds differ. The defaults are those of a build with 4-byte headers."""

    header_size: int = 4
    header_offset: int = 0
    header_shift: int = 2
    reference_size: int = 4
    reference_shift: int = 3
    bias: int = 0x80000
    length_offset: int = 4
    name_offset: int = 32
    layout_offset: int = 44
    monitor_offset: int = 52
    map_offset: int = 60
    compressed_map_offsets: bool = True


class HeapWriter:
    def __init__(self, shape: Shape, fields: dict[str, tuple[int, int]] = FIELDS) -> None:
        self.shape, self.data = shape, bytearray(64)
        self.data_offset = shape.length_offset + 4
        self.slots: dict[str, list[int]] = {"java.lang.Class": [shape.name_offset]}
        self.monitors: dict[str, int] = {}
        array = self.data_offset << 8
        self.layouts = SIZELESS | {"java.lang.Class": 0xC0000003 | HUB_SIZE << 8, "[B": 0xE0000000 | array}
        self.layouts["[Ljava.lang.Object;"] = 0xA0000000 | array | shape.reference_size.bit_length() - 1
        for name, (references, numbers) in fields.items():
            self._lay_out(name, references, numbers)
        self.hubs = {name: len(self.data) + row * HUB_SIZE for row, name in enumerate(self.layouts)}
        for _ in self.hubs:
            self.allocate("java.lang.Class", HUB_SIZE)
        self.code = b""
        self._describe_classes(STACK_TABLE)

    def add_classes(self, fields: dict[str, tuple[int, int]], arrays: list[str]) -> None:
        """Adds classes at the heap's end, and a new table of maps in place of the old one."""
        self.put(self.table_position, 1)
        for name, (references, numbers) in fields.items():
            self._lay_out(name, references, numbers)
        self.layouts |= dict.fromkeys(arrays, self.layouts["[Ljava.lang.Object;"])
        self.hubs |= {name: self.allocate("java.lang.Class", HUB_SIZE) for name in [*fields, *arrays]}
        self._describe_classes()

    def _lay_out(self, name: str, references: int, numbers: int) -> None:
        size = self.shape.reference_size
        self.slots[name] = [self.shape.header_size + size * row for row in range(references)]
        end = self.shape.header_size + size * references + 4 * numbers
        if name not in ("java.lang.Integer", "java.lang.String"):
            self.monitors[name] = end + -end % size
            self.slots[name].append(self.monitors[name])
            end = self.monitors[name] + size
        self.layouts[name] = end + -end % 8

    def _describe_classes(self, stack_table: bytes = b"") -> None:
        shape, maps = self.shape, {name: self._map(self.slots.get(name, [])) for name in self.hubs}
        indices, table = {}, b""
        for encoded in dict.fromkeys([bytes(4), *maps.values()]):
            indices[encoded], table = len(table), table + encoded
        self.table_position = self.byte_array(table) + self.data_offset
        if stack_table:
            self.stack_table = self.byte_array(stack_table)
        for name, hub in self.hubs.items():
            index = indices[maps[name]]
            if shape.compressed_map_offsets:
                index = (shape.bias + self.table_position + index) >> 2
            if not any(self.data[hub + shape.name_offset :][:4]):
                self.refer(hub + shape.name_offset, self.string(name))
            self.put(hub + shape.layout_offset, self.layouts[name])
            self.put(hub + shape.map_offset, index)
            self.put(hub + shape.monitor_offset, self.monitors.get(name, 0), 2)

    def _map(self, slots: list[int]) -> bytes:
        adjacent = groupby(enumerate(slots), lambda pair: pair[1] - pair[0] * self.shape.reference_size)
        runs = [[slot for _, slot in run] for _, run in adjacent]
        return struct.pack("<i", len(runs)) + b"".join(struct.pack("<ii", run[0], len(run)) for run in runs)

    def put(self, position: int, value: int, width: int = 4) -> None:
        self.data[position : position + width] = value.to_bytes(width, "little")

    def reference(self, target: int | None) -> int:
        return 0 if target is None else (target + self.shape.bias) >> self.shape.reference_shift

    def refer(self, position: int, target: int | None) -> None:
        self.put(position, self.reference(target), self.shape.reference_size)

    def header(self, name: str) -> int:
        return (self.hubs[name] + self.shape.bias) << self.shape.header_shift

    def allocate(self, name: str, size: int) -> int:
        position = len(self.data)
        self.data += bytes(size + -size % 8)
        # Real headers differ in their flags, too.
        flags = (position // 8) % (8 << self.shape.header_shift) & 0b10010
        self.put(position + self.shape.header_offset, self.header(name) | flags)
        return position

    def new(self, name: str, *targets: int | None) -> int:
        position = self.allocate(name, self.layouts[name])
        for slot, target in zip(self.slots[name], targets, strict=False):
            self.refer(position + slot, target)
        return position

    def byte_array(self, contents: bytes) -> int:
        position = self.allocate("[B", self.data_offset + len(contents))
        self.put(position + self.shape.length_offset, len(contents))
        self.data[position + self.data_offset : position + self.data_offset + len(contents)] = contents
        return position

    def array(self, *targets: int | None, name: str = "[Ljava.lang.Object;") -> int:
        size = self.shape.reference_size
        position = self.allocate(name, self.data_offset + size * len(targets))
        self.put(position + self.shape.length_offset, len(targets))
        for row, target in enumerate(targets):
            self.refer(position + self.data_offset + size * row, target)
        return position

    def string(self, text: str) -> int:
        wide = max(map(ord, text), default=0) > 0xFF
        position = self.new(
            "java.lang.String", self.byte_array(text.encode("utf-16-le" if wide else "latin-1"))
        )
        self.put(position + self.shape.header_size + self.shape.reference_size + 4, wide, 1)
        return position

    def elf(self) -> bytes:
        names = b"\0.svm_heap\0.shstrtab\0.text\0\0\0\0\0\0"
        code_at = 64 + len(self.data)
        names_at = code_at + len(self.code)
        header = b"\x7fELF\2\1\1" + bytes(9)
        header += struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 0, names_at + len(names), 0, 64, 0, 0, 64, 4, 2)
        sections = bytes(64) + struct.pack("<IIQQQQIIQQ", 1, 1, 3, 64, 64, len(self.data), 0, 0, 8, 0)
        sections += struct.pack("<IIQQQQIIQQ", 11, 3, 0, 0, names_at, len(names), 0, 0, 1, 0)
        sections += struct.pack("<IIQQQQIIQQ", 21, 1, 6, CODE_ADDRESS, code_at, len(self.code), 0, 0, 8, 0)
        return header + self.data + self.code + names + sections


def fill_shop(heap: HeapWriter) -> dict[str, int]:
    """Adds a map of orders, and returns the positions of some objects."""
    customer = heap.new("shop.Customer", heap.string("Café Zürich"), heap.string("東京"))
    items = heap.new("java.util.ArrayList", heap.array(heap.string("tea"), heap.string("cups"), None))
    order = heap.new("shop.Order", customer, items, heap.hubs["shop.Order"])
    last = heap.new("java.util.HashMap$Node", heap.string("order-2"), None, None)
    node = heap.new("java.util.HashMap$Node", heap.string("order-1"), order, last)
    heap.new("java.util.HashMap", heap.array(None, node))
    return {"customer": customer, "items": items, "order": order, "node": node}


def code_table() -> tuple[bytes, bytes, bytes]:
    """Returns the index, the entries and the chains of inlined calls, in the form of GraalVM 24."""
    offsets = sorted({*range(0, CODE_SIZE, 128), *SAFEPOINTS})
    index = entries = chains = b""
    for offset, following in zip(offsets, [*offsets[1:], offsets[-1]], strict=True):
        flags, fields = 0, b""
        if offset % 256 == 0:
            index += struct.pack("<I", len(entries))
        if offset in FRAME_SIZES:
            flags, fields = 0x01, bytes([FRAME_SIZES[offset] | 1])
        if offset in SAFEPOINTS:
            stack_map, calls = SAFEPOINTS[offset]
            flags, fields = 0xA0, struct.pack("<Hi", stack_map, len(chains))
            for depth, (method, line) in enumerate(calls, 1):
                chains += bytes([2 * method, 2 * (line + 3) - (depth == len(calls)), 0])
        entries += bytes([flags, following - offset]) + fields
    return index, entries, chains


def add_code(heap: HeapWriter, tables: tuple[bytes, bytes, bytes], *, has_method_table: bool = True) -> None:
    """Adds code, which is all no-ops, and the object that holds its table."""
    classes, strings = "[Ljava.lang.Class;", "[Ljava.lang.String;"
    heap.add_classes({CODE_INFO: (7, 4), "shop.Till": (0, 0), "shop.Main": (0, 0)}, [classes, strings])
    index, entries, chains = map(heap.byte_array, tables)
    owners = heap.array(*(heap.hubs[owner] for owner, _ in METHODS), name=classes)
    names = heap.array(*(heap.string(name) for _, name in METHODS), name=strings)
    rows = b"".join(struct.pack("<HH", row, row) for row in range(len(METHODS)))
    methods = heap.byte_array(rows) if has_method_table else None
    info = heap.new(CODE_INFO, index, entries, heap.stack_table, chains, owners, names, methods)
    heap.put(info + 32, CODE_ADDRESS, 8)
    heap.put(info + 40, CODE_SIZE, 8)
    heap.code = b"\x90" * CODE_SIZE


def shop_image() -> tuple[HeapWriter, dict[str, int]]:
    """Returns the writer of shop.elf, and the positions of some objects."""
    heap = HeapWriter(Shape())
    shop = fill_shop(heap)
    add_code(heap, code_table())
    return heap, shop


def segfault_log(heap: HeapWriter, shop: dict[str, int]) -> str:
    """A segfault in the layout of GraalVM 25. The caller's third slot points beyond its chunk's top."""
    chunk, sp = HEAP_BASE + 0x2400_0000, STACK_POINTER
    caller = [0, 7, heap.reference(shop["order"]) << 32, chunk + 0x1A40, chunk + 0x7FF00, 0x42_2345]
    words = [f"{word:#018x}" for word in [0, 0, 0, 0, 0, 0x42_1010, *caller, 0, 0, 0, 0]]
    rows = "\n".join(f"  {sp + 8 * at:#018x}: {' '.join(words[at : at + 4])}" for at in range(0, 16, 4))
    return f"""[ [ SegfaultHandler caught a segfault in thread 0x00007f3a70000800 ] ]

General purpose register values:
  RSP {sp:#018x} points into the stack for thread 0x00007f3a70000800
  R14 {HEAP_BASE:#018x} is the heap base
  RIP 0x0000000000420234 points into AOT compiled code shop.Till.total(Till.java)

Top of stack (sp={sp:#018x}):
{rows}

Stacktrace for the failing thread 0x00007f3a70000800 (A=AOT compiled, i=inlined):
  A  SP {sp:#018x} IP 0x0000000000420234 size=48    shop.Till.total(Till.java)
  i  SP {sp + 48:#018x} IP 0x0000000000421010 size=48    shop.Order.price(Order.java:31)
  A  SP {sp + 48:#018x} IP 0x0000000000421010 size=48    shop.Till.total(Till.java:12)
  A  SP {sp + 96:#018x} IP 0x0000000000422345 size=16    shop.Main.main(Main.java:5)

Runtime information:
  Heap base: {HEAP_BASE:#018x}
  AOT compiled code: {CODE_ADDRESS:#018x} - {CODE_ADDRESS + CODE_SIZE - 1:#018x}

Heap chunks: E=eden, S=survivor, O=old, F=free; A=aligned chunk, U=unaligned chunk; T=to space
  |{chunk:#018x}|{chunk + 0x838:#018x}, {chunk + 0x2000:#018x}, {chunk + 0x80000:#018x}|  1%|  O|A| |0
"""


def crash_log(heap: HeapWriter, shop: dict[str, int]) -> str:
    """An order made at run time, whose second reference is off by 8; and the frame that holds it."""
    address, start = HEAP_BASE + 0x2400_1A40, HEAP_BASE + heap.shape.bias
    fields = (heap.reference(shop["customer"]), heap.reference(shop["items"] + 8), 0x2400_1B00 >> 3)
    order = struct.pack("<8I", heap.header("shop.Order"), *fields, 2, 1250, 0, 0)
    frame = struct.pack(
        "<6Q", 0, 7, heap.reference(shop["order"]) << 32, start + shop["node"], address + 1, 0
    )

    def rows(data: bytes, at: int) -> list[str]:
        pairs = enumerate(struct.iter_unpack("<QQ", data))
        return [f"  {at + 16 * row:#018x}: {low:#018x} {high:#018x}" for row, (low, high) in pairs]

    lines = [f"Heap base: {HEAP_BASE:#018x}", "", "Object:", *rows(order, address), ""]
    return "\n".join([*lines, f"Top of stack (sp={STACK_POINTER:#018x}):", *rows(frame, STACK_POINTER), ""])


if __name__ == "__main__":
    writer, positions = shop_image()
    Path(__file__).with_name("shop.elf").write_bytes(writer.elf())
    Path(__file__).with_name("crash.log").write_text(crash_log(writer, positions))
    Path(__file__).with_name("segfault.log").write_text(segfault_log(writer, positions))
