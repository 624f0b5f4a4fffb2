"""Logs and code tables of the made-up image. test_real_crashes.py has the real ones."""

import json
import pickle
import random
from contextlib import suppress

import pytest

import explorer
from explorer import ExplorerError, RefMapExplorer, refmap, samples
from explorer.samples.refmap import build_image
from explorer.samples.refmap.build_image import HEAP_BASE, STACK_POINTER, HeapWriter, Shape
from explorer.widgets.choose import UnknownInputError
from tests.support.screen import Screen, plain

IMAGE = samples.path("refmap/shop.elf")
LOG = samples.path("refmap/segfault.log").read_text()
CALLER = STACK_POINTER + 48
BEYOND_TOP = "0x00007f3a6407ff00"


@pytest.fixture(scope="module")
def image():
    return refmap.load(IMAGE)


def with_table(index, entries, chains, **options):
    heap = HeapWriter(Shape())
    build_image.add_code(heap, (index, bytes.fromhex(entries), bytes.fromhex(chains)), **options)
    return refmap.load(heap.elf())


ONE_CALL = "01 0a 21 a0 00 0a 00 00 00 00 00"


@pytest.mark.parametrize(
    ("form", "chains"),
    [
        ("A", "03 02 02 3e 03 00 00 18 01"),
        ("B", "02 02 42 00 00 1b"),
        ("D", "02 02 44 05 08 00 00 1d 07 0a"),
        ("E", "02 44 20 00 1d 20"),
    ],
)
def test_each_form(form, chains):
    image = with_table(bytes(4), ONE_CALL, chains, has_method_table=form == "E")
    assert image.code_form == form
    assert image.lookup([0x42000A]).values.tolist() == [
        [0x42000A, 0, "shop.Order.price", 31, 32, 10],
        [0x42000A, 1, "shop.Till.total", 12, 32, 10],
    ]


def test_a_form_in_doubt_is_refused():
    image = with_table(bytes(4), ONE_CALL, "02 02 44 08 00 00 1d 0a", has_method_table=False)
    with pytest.raises(ExplorerError, match="B and C both fit"):
        image.lookup(0x42000A)
    assert image.stack_maps.methods.isna().all()


def test_entry_stubs_tell_form_c_from_b(monkeypatch):
    stubs = "com.oracle.svm.core.code.IsolateEnterStub"
    monkeypatch.setattr(build_image, "METHODS", [(stubs, "enter"), ("shop.Order", "price")])
    heap = HeapWriter(Shape(), build_image.FIELDS | {stubs: (0, 0)})
    tables = bytes(4), bytes.fromhex(ONE_CALL), bytes.fromhex("02 02 44 08 00 00 05 0a")
    build_image.add_code(heap, tables, has_method_table=False)
    image = refmap.load(heap.elf())
    assert (image.code_form, image.lookup(0x42000A).line.tolist()) == ("C", [31, 0])


def test_an_address_at_no_safepoint_has_only_its_method(image):
    inside, outside = image.lookup([0x421013, 0x10]).to_dict("records")
    assert (inside["method"], inside["frame_size"]) == ("shop.Till.total", 48)
    assert (inside["line"], inside["stack_map"], outside["frame_size"]) == (None, None, None)
    assert image.stack_maps.set_index("map_index").methods[10] == ["shop.Till.total"]


@pytest.mark.slow
def test_a_damaged_table_is_read_or_refused():
    chooser, outcomes = random.Random(1), set()
    for _ in range(25):
        tables = list(map(bytearray, build_image.code_table()))
        table = chooser.choice(tables)
        table[chooser.randrange(len(table))] = chooser.choice([0, 1, 3, 0x2F, 0xFF])
        heap = HeapWriter(Shape())
        build_image.add_code(heap, tuple(map(bytes, tables)))
        try:
            outcomes.add(len(refmap.load(heap.elf()).lookup([0x421010, 0x422345])) > 1)
        except ExplorerError as error:
            outcomes.add("code table" in str(error) and "refused")
    assert outcomes == {True, "refused"}


def test_a_log_cut_anywhere_invents_no_fault(image):
    sound, judged = LOG.replace(BEYOND_TOP, "0x00007f3a64001a40"), 0
    for cut in range(0, len(sound), 61):
        for part in (sound[:cut], sound[cut:]):
            with suppress(ExplorerError):
                assert not refmap.lay_stack(image, part + "\n").is_broken.any()
                judged += 1
    assert judged > 15


def test_a_log_alone():
    (crash,) = pickle.loads(pickle.dumps(refmap.read_log(samples.path("refmap/segfault.log"))))
    assert crash.frames[["frame", "depth", "method", "file", "line"]].values.tolist()[1:3] == [
        [1, 0, "shop.Order.price", "Order.java", 31],
        [1, 1, "shop.Till.total", "Till.java", 12],
    ]
    assert crash.registers == {"RSP": STACK_POINTER, "R14": HEAP_BASE, "RIP": 0x420234}
    assert crash.chunks.top.tolist() == [0x7F3A64002000]
    with pytest.raises(ExplorerError, match="no GraalVM crash log"):
        refmap.read_log("Fatal error: out of cheese\n")


@pytest.mark.parametrize(
    ("value", "status", "is_broken"),
    [
        (0x7F3A64001FF8, "in a chunk's used part", False),
        (0x7F3A64002000, "beyond a chunk's top", True),
        (0x7F3A64080000, "in no listed chunk", False),
        (0x7F3A64000010, "impossible", True),
        (0xDEADBEEFDEADBEE8, "impossible", True),
        (8, "impossible", True),
        (HEAP_BASE + 8, "impossible", True),
        (HEAP_BASE, "null", False),
    ],
)
def test_a_pointer_outside_the_image_heap(image, value, status, is_broken):
    slot = refmap.lay_stack(image, LOG.replace(BEYOND_TOP, f"{value:#018x}")).iloc[-1]
    assert (slot.frame, slot.offset, slot.status, slot.is_broken) == (1, 32, status, is_broken)


def test_each_dump_has_its_own_heap_base(image):
    other = LOG.replace("7f3a", "7f2a").replace("7ffc9e", "7ffc8e")
    slots = refmap.lay_stack(image, LOG + other)
    assert slots.status.tolist() == ["valid", "in a chunk's used part", "beyond a chunk's top"] * 2
    assert slots.crash.tolist() == [0, 0, 0, 1, 1, 1]
    assert refmap.lay_frame(image, LOG + other, sp=CALLER - 0x10000000).slots.status[1] == slots.status[1]


def test_the_code_table_gives_a_frame_its_map(image):
    assert refmap.lay_frame(image, LOG, sp=CALLER).walk.index == 10
    for arguments, message in [
        ({"index": 2, "sp": CALLER}, "has stack map 10 in the code table, not 2"),
        ({"index": 10}, "at no safepoint"),
        ({"index": 10, "sp": CALLER + 8}, "inside a frame"),
    ]:
        with pytest.raises(ExplorerError, match=message):
            refmap.lay_frame(image, LOG, **arguments)


@pytest.mark.parametrize(("old", "new"), [(":31", ":32"), ("price", "cost"), ("size=48", "size=64")])
def test_another_build_is_refused(image, old, new):
    with pytest.raises(ExplorerError, match="another build"):
        refmap.lay_frame(image, LOG.replace(old, new), 10, sp=CALLER)


def test_the_address_that_had_no_map_is_looked_up(image):
    log = "ip: 0x421013  sp: 0x7ffc9e21b6d0  info:\nFatal error: No reference map information found\n"
    assert image.backtrace(log).method.tolist() == ["shop.Till.total"]
    assert "0x421013, in shop.Till.total," in refmap.stack_verdict(image, log + LOG.partition("\n")[2])


def test_a_walk_that_went_astray_is_left_out(image):
    astray = f"  SP {CALLER + 8:#018x} IP 0x0000000006600908 size=?       IP is not within Java code.\n"
    again = "  Starting the stack walk in a possible caller (sp + 8):\n"
    log = LOG.replace("  i  SP", f"{astray}{again}  i  SP")
    assert image.backtrace(log).equals(image.backtrace(LOG))


def test_a_forwarded_header(image):
    assert image.forwarded_to(0x04800400_E0E0E0E4, HEAP_BASE) == 0x7F3A64002000
    with pytest.raises(ExplorerError, match=r"forwarded.*0x7f3a64002000"):
        refmap.lay(image, "0x7f3a64001a40: 0x04800400e0e0e0e4\n", heap_base=HEAP_BASE)
    unshifted = Shape(header_size=8, header_shift=0, reference_size=8, reference_shift=0, length_offset=12)
    wide = refmap.load(HeapWriter(unshifted).elf())
    assert wide.forwarded_to(0x24002006, HEAP_BASE) == 0x7F3A64002000
    assert wide.forwarded_to(0x24002002, HEAP_BASE) is None


@pytest.mark.parametrize(
    "text",
    [
        "# A fatal error has been detected\nRegisters:\nTop of Stack: (sp=0x7000)\n0x7000: 0x41600000\n",
        "Program received signal SIGSEGV\n0x401000 in main ()\n(gdb) x/wx $sp\n0x7000:\t0x41600000\n",
        "12:00:01 start\n12:00:02 the header was\n41600000\n",
    ],
)
def test_no_log_is_shown_as_instructions(text):
    with suppress(UnknownInputError):
        assert not isinstance(explorer.explore(text), explorer.AscendExplorer)


def test_from_a_log_alone_to_the_broken_slot():
    screen = Screen(explorer.explore(LOG))
    assert screen.rows("Log details")[1]["method"] == "shop.Order.price"
    screen.choose("List", "heap chunks")
    assert screen.rows("Log details")[0]["top"] == "0x7f3a64002000"
    screen.type("File", str(IMAGE))
    assert "1 of 3 slots is broken" in screen.text
    assert "The innermost frame, in shop.Till.total, is at no safepoint" in screen.text
    assert screen.explorer.selection["offset"] == 32
    assert "offset 32" in plain(screen.state("stepper")["text"])
    screen.select("Stack slots", 0)
    assert "offset 20" in plain(screen.state("stepper")["text"])


@pytest.mark.parametrize("field", ["Log or gdb rows", "Map bytes"])
def test_a_log_pasted_beside_an_image_needs_nothing_typed(field):
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Crash dump")
    screen.click("Paste")
    screen.type(field, LOG)
    assert screen.explorer.frame.is_broken.tolist() == [False, False, True]


def test_an_object_opens_at_its_broken_slot():
    view = RefMapExplorer(IMAGE)
    view.lay(samples.path("refmap/crash.log").read_text(), 0x7F3A64001A40)
    assert "1 of 4 slots is broken" in Screen(view).text
    assert view.selection["offset"] == 8


def test_a_long_string_is_found_and_read_to_its_end():
    heap = HeapWriter(Shape())
    heap.array(heap.string("a" * 4500 + "needle"))
    screen = Screen(RefMapExplorer(heap.elf()))
    screen.tab("Strings")
    screen.type("Filter", "needle")
    assert screen.explorer.frame.length.tolist() == [4506]
    screen.type("Part", 2)
    assert "a" * 500 + "needle" in screen.text.split("\n")


def test_links_keep_a_typed_filter():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Objects")
    screen.type("Filter", "Order")
    screen.follow("shop.Customer")
    screen.click("Previous object")
    assert screen.explorer.filter_text == "Order"
    screen.tab("Code")
    screen.type("Filter", "total")
    for index, row in ((10, 3), (2, 1)):
        screen.tab("Stack maps")
        screen.select("Stack maps", row)
        screen.follow("used by 1 method")
        assert screen.explorer.filter_text == f"total and stack_map == {index}"


@pytest.mark.parametrize("width", [72, 80, 90, None])
def test_a_log_that_is_wrapped_or_in_a_quoted_string(width):
    log = samples.path("refmap/segfault.log").read_text()
    pieces = (line[at : at + width] for line in log.split("\n") for at in range(0, len(line) + 1, width))
    pasted = "\n".join(pieces) if width else json.dumps(log)
    slots = refmap.lay_stack(refmap.load(samples.path("refmap/shop.elf")), pasted)
    assert slots.status.tolist() == ["valid", "in a chunk's used part", "beyond a chunk's top"]
    assert refmap.read_log(pasted)[0].frames.line.dropna().tolist() == [31, 12, 5]


def test_the_registers_alone_are_a_log():
    registers = "\n".join(LOG.split("\n")[2:4])
    assert refmap.read_log(registers)[0].registers == {"RSP": STACK_POINTER}
    view = explorer.explore(registers)
    Screen(view).choose("List", "registers")
    assert view.frame["name"].tolist() == ["RSP"]
