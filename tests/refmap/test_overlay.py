import struct

import pytest

from explorer import ExplorerError, refmap, samples
from explorer.samples.refmap.build_image import (
    CRASHED_FRAME_MAP,
    HEAP_BASE,
    STACK_POINTER,
    HeapWriter,
    Shape,
    fill_shop,
)

HEAP = HeapWriter(Shape())
SHOP = fill_shop(HEAP)
LOG = samples.path("refmap/crash.log").read_text()
ORDER_ADDRESS = 0x7F3A64001A40


@pytest.fixture(scope="module")
def image():
    return refmap.load(samples.path("refmap/shop.elf"))


def test_an_object_of_the_image_heap(image):
    slots = refmap.object_at(image, SHOP["order"]).slots
    assert slots["role"].tolist() == ["field", "field", "field", "monitor"]
    assert slots["status"].tolist() == ["valid", "valid", "valid", "null"]
    assert slots["class_name"].tolist()[:3] == ["shop.Customer", "java.util.ArrayList", "java.lang.Class"]
    assert slots["position"].tolist()[:2] == [SHOP["customer"], SHOP["items"]]
    assert slots["text"][2] == "shop.Order"


def test_the_elements_of_an_array_are_slots(image):
    array = refmap.object_at(image, refmap.object_at(image, SHOP["items"]).slots["position"][0])
    assert array.slots["offset"].tolist() == [8, 12, 16]
    assert array.slots["text"].tolist()[:2] == ["tea", "cups"]
    assert refmap.object_at(image, array.slots["position"][0]).text == "tea"


@pytest.mark.parametrize("log", [LOG, LOG.replace("\n", "\r\n"), "\ufeff" + LOG.upper().replace("0X", "0x")])
def test_an_object_in_a_log_takes_its_class_from_its_header(image, log):
    overlay = refmap.lay(image, log, address=ORDER_ADDRESS)
    assert overlay.class_name == "shop.Order"
    assert overlay.slots["status"].tolist() == ["valid", "not an object", "outside the image heap", "null"]
    assert overlay.walk.addresses[0] == ORDER_ADDRESS + 4


def test_old_logs_have_no_0x(image):
    rows = "\n".join(LOG.replace("0x", "").splitlines()[3:5])
    assert refmap.lay(image, rows).class_name == "shop.Order"


def test_slots_past_the_pasted_bytes_are_not_null(image):
    overlay = refmap.lay(image, bytes(10), "shop.Order")
    assert overlay.slots["status"].tolist() == ["null", *["not in the dump"] * 3]
    assert overlay.slots["value"].isna().tolist() == [False, True, True, True]


def test_a_frame_needs_the_heap_base_for_its_full_pointers(image):
    slots = refmap.lay_frame(image, LOG, CRASHED_FRAME_MAP, sp=STACK_POINTER).slots
    assert slots["status"].tolist() == ["valid", "valid", "misaligned"]
    assert slots["class_name"].tolist()[:2] == ["shop.Order", "java.util.HashMap$Node"]
    rows = LOG[LOG.index("Top of stack") :]
    assert refmap.lay_frame(image, rows, CRASHED_FRAME_MAP).slots["status"][1] == "needs the heap base"


def test_a_whole_log_gives_its_stack_pointer_and_heap_base(image):
    at, *above = map(str.strip, LOG.splitlines()[-3:])
    below = f"{STACK_POINTER - 16:#018x}: 0x0000000000000001 0x0000000000000001"
    log = f"""[ [ SegfaultHandler caught a segfault in thread 0x000055d0c8a012c0 ] ]
General purpose register values:
  RAX 0x00007f3a40080a80 points into the image heap (read-only)
  R8  0x0000000000000001 is an unknown value

Printing instructions (ip=0x000055d0c7e41f10):
  0x000055d0c7e41f00: 0x48 0x8b 0x47 0x08 0x48 0x85 0xc0 0x74 0x05 0xcc 0xcc 0xcc 0x90 0x90 0x90 0x90
> 0x000055d0c7e41f10: 0x8b 0x00 0xc3 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc 0xcc

Top of stack (sp={STACK_POINTER:#018x}):
  {below}
> {at}
  {above[0]}
  {above[1]}

VM thread locals for the failing thread 0x000055d0c8a012c0:
  0 (8 bytes): JNIThreadLocalEnvironment.jniFunctions = (bytes)
    0x000055d0c8a012c0: 0x00007f3a40466010
  8 (8 bytes): StackOverflowCheckImpl.stackBoundaryTL = (Word) 1 (0x0000000000000001)

Stacktrace for the failing thread 0x000055d0c8a012c0 (A=AOT compiled, J=JIT compiled):
  A  SP {STACK_POINTER:#018x} IP 0x000055d0c7e41f10 size=48    shop.Till.add(Till.java:12)

Heap settings and statistics:
  Heap base: {HEAP_BASE:#018x}
  Object reference size: 4
"""
    assert refmap.lay_frame(image, log, CRASHED_FRAME_MAP).slots["status"].tolist() == [
        "valid",
        "valid",
        "misaligned",
    ]


def test_an_address_in_a_register_leads_to_its_object(image):
    address = HEAP_BASE + HEAP.shape.bias + SHOP["order"]
    assert refmap.object_at(image, address, heap_base=HEAP_BASE).position == SHOP["order"]


def test_a_derived_pointer_may_point_inside_its_object(image):
    order = HEAP_BASE + HEAP.shape.bias + SHOP["order"]
    frame = struct.pack("<7Q", 0, 0, order + 5, order, 0, order + 16, order + 16)
    slots = refmap.lay_frame(image, frame, 21, heap_base=HEAP_BASE).slots.set_index("offset")
    assert slots["status"].to_dict() == {
        8: "null",
        24: "valid",
        40: "valid",
        16: "valid",
        48: "not an object",
    }


def test_the_address_of_a_hub_gives_its_class(image):
    assert image.class_of(HEAP_BASE + HEAP.shape.bias + HEAP.hubs["[B"], HEAP_BASE) == "[B"


def test_maps_list_the_classes_that_share_them(image):
    shared = image.maps.set_index("map_index").loc[16]
    assert (shared["offsets"], shared["classes"]) == (
        [4],
        ["java.lang.Object", "java.lang.String", "shop.Till", "shop.Main"],
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda image: refmap.lay(image, LOG), "give the address"),
        (lambda image: refmap.lay(image, LOG, address=0x1000), "not among them"),
        (lambda image: refmap.lay(image, bytes(16)), "names no class"),
        (lambda image: refmap.lay(image, b"\0"), "header needs"),
        (lambda image: refmap.object_at(image, SHOP["order"] + 8), "8 bytes into the shop.Order"),
        (lambda image: refmap.object_at(image, 1 << 70), "outside"),
        (lambda image: refmap.object_at(image, 0), "no object"),
        (lambda image: image.walk("Order"), "did you mean shop.Order"),
    ],
)
def test_mistakes_are_explained(image, call, message):
    with pytest.raises(ExplorerError, match=message):
        call(image)


ROWS = "\n".join(LOG.splitlines()[3:5]) + "\n"
NOISE = [
    "12:00:01.123 [main] DEBUG start\n1: first thing\n",
    "  8 (32 bytes): pinnedTLAB = (bytes)\n    00007fb1c0000b18: 0000000000000000 0000000000000000\n",
    "  0 (8 bytes): jniFunctions = (bytes)\n    0x00000211435422c0: 0x0000021145866010\n",
    '(gdb) x/i $pc\n=> 0x55d0c7e41f10 <add+16>:\tmov    (%rax),%eax\n(gdb) x/s 0x1234\n0x1234:\t"tea"\n',
    "  0x000055d0c7e41f00: 0x48 0x8b 0x4\n",
    "(gdb) x/gx $rax\n0x7f3a64001a40:\t0x0001014000201780\n(gdb) bt\n",
]


@pytest.mark.parametrize("rows", [ROWS, ROWS.replace("0x", "")])
@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("prefix", ["", "2024-03-01T12:00:01.1234567Z ", "Mar 01 12:00:01 shop[12]: "])
def test_rows_are_found_among_other_output(image, rows, noise, prefix):
    log = "".join(prefix + line for line in (noise + rows + noise).splitlines(keepends=True))
    slots = refmap.lay(image, log, address=ORDER_ADDRESS).slots
    assert slots["value"].tolist() == [0x10140, 0x1014E, 0x4800360, 0]


def test_a_row_may_have_a_remark(image):
    assert refmap.lay(image, ROWS.replace("\n", "  <- this one\n", 1)).walk.base == ORDER_ADDRESS


@pytest.mark.parametrize("digits", range(1, 16))
def test_a_cut_row_gives_no_bytes(image, digits):
    cut = ROWS[: ROWS.rindex(": 0x") + len(": 0x") + digits]
    assert len(refmap.lay(image, cut).data) == 16
