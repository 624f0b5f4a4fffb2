"""Layouts are inferred from made-up image heaps, whose true layout the writer knows."""

import struct
from dataclasses import replace

import pytest

from explorer import ExplorerError, refmap, samples
from explorer.samples.refmap.build_image import (
    FIELDS,
    STACK_TABLE,
    HeapWriter,
    Shape,
    crash_log,
    fill_shop,
    segfault_log,
    shop_image,
)

SMALL_HEADERS = Shape()
WIDE_HEADERS = Shape(header_size=8, length_offset=8, bias=0x200000, compressed_map_offsets=False)
UNSHIFTED = replace(WIDE_HEADERS, header_shift=0, reference_size=8, reference_shift=0, length_offset=12)
SHAPES = [
    SMALL_HEADERS,
    replace(SMALL_HEADERS, compressed_map_offsets=False, name_offset=64, map_offset=8, layout_offset=92),
    WIDE_HEADERS,
    replace(WIDE_HEADERS, header_shift=0),
    replace(WIDE_HEADERS, header_offset=4, bias=0x2000000),
    UNSHIFTED,
    replace(UNSHIFTED, bias=0, compressed_map_offsets=True),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_inferred(shape):
    heap = HeapWriter(shape)
    shop = fill_shop(heap)
    image = refmap.load(heap.elf())
    layout, classes = image.layout, image.classes.set_index("name")
    assert (image.reference_size, layout.bias) == (shape.reference_size, shape.bias)
    assert (layout.hub_map_offset, layout.hub_monitor_offset) == (shape.map_offset, shape.monitor_offset)
    assert layout.compressed_map_offsets == shape.compressed_map_offsets
    assert classes["offsets"].to_dict() == {name: heap.slots.get(name, []) for name in heap.hubs}
    assert classes["byte_size"].dropna().to_dict() == {name: heap.layouts[name] for name in FIELDS}
    assert classes["monitor_offset"].dropna().to_dict() == heap.monitors
    assert image.stack_table == STACK_TABLE
    assert set(refmap.references(image)["status"]) == {"valid"}
    assert refmap.object_at(image, shop["customer"]).slots["text"].tolist()[:2] == ["Café Zürich", "東京"]
    assert image.class_of(heap.header("shop.Order") + 2 << 8 * shape.header_offset) == "shop.Order"


def test_a_node_with_a_4_byte_header_is_laid_out_as_in_oracle_builds():
    node = (
        refmap.load(samples.path("refmap/shop.elf")).classes.set_index("name").loc["java.util.HashMap$Node"]
    )
    assert (node["byte_size"], node["offsets"]) == (24, [4, 8, 12, 20])


def test_the_samples_are_what_their_source_builds():
    heap, shop = shop_image()
    assert segfault_log(heap, shop) == samples.path("refmap/segfault.log").read_text()
    assert crash_log(heap, shop) == samples.path("refmap/crash.log").read_text()
    assert heap.elf() == samples.path("refmap/shop.elf").read_bytes()


def test_a_reference_to_class_is_not_taken_for_a_hub():
    heap = HeapWriter(UNSHIFTED)
    name = heap.string("not.a.Class")
    heap.array(heap.hubs["java.lang.Class"], None, None, None, name, *[None] * 12)
    assert set(refmap.load(heap.elf()).classes["name"]) == set(heap.hubs)


def test_an_identity_hash_that_looks_like_a_header_hides_nothing():
    heap = HeapWriter(SMALL_HEADERS)
    hashed = []
    for identity_hash in (0x1234567, 0x7654321, heap.header("java.lang.Thread"), 0x2468ACE):
        hashed.append(heap.new("java.lang.Integer"))
        heap.put(hashed[-1], heap.header("java.lang.Integer") | 0x10)
        heap.data += struct.pack("<Q", identity_hash)
    heap.array(*hashed, *[None] * 8)
    counts = refmap.load(heap.elf()).classes.set_index("name")["instances"]
    assert (counts["java.lang.Integer"], counts["java.lang.Thread"]) == (4, 0)


def test_noise_between_chunks_is_neither_an_object_nor_hides_any():
    heap = HeapWriter(UNSHIFTED)
    heap.data += bytes(64) + struct.pack("<Q", heap.header("shop.Order")) + b"\1" * 200
    heap.data += struct.pack("<QII", heap.header("[B"), 0, 900) + bytes(64)
    heap.array(*[heap.new("shop.Customer") for _ in range(40)])
    counts = refmap.load(heap.elf()).classes.set_index("name")["instances"]
    assert (counts["shop.Customer"], counts["shop.Order"]) == (40, 0)


def each_hub(heap, offset, value):
    for hub in heap.hubs.values():
        heap.put(hub + offset, value(hub))


def misspell(heap):
    heap.data = heap.data.replace(b"java.lang.String", b"java.lang.Strong")


def copy_map_field(heap):
    each_hub(heap, 80, lambda hub: struct.unpack_from("<I", heap.data, hub + 60)[0])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (misspell, "'anchors'"),
        (lambda heap: each_hub(heap, 32, lambda hub: 0), "'hubs'"),
        (lambda heap: each_hub(heap, 0, lambda hub: 0x999900), "'close the loop'"),
        (lambda heap: each_hub(heap, 44, lambda hub: 16), "'layout word'"),
        (lambda heap: heap.put(heap.table_position + 4, 99), "'candidate tables'"),
        (lambda heap: heap.put(heap.hubs["shop.Order"] + 60, 5), "'index field'.*no field"),
        (copy_map_field, "'index field'.*several"),
    ],
)
def test_a_refusal_names_the_step(damage, message):
    heap = HeapWriter(Shape())
    damage(heap)
    with pytest.raises(ExplorerError, match=message):
        refmap.load(heap.elf())


def test_other_files_are_not_images():
    image = samples.path("refmap/shop.elf").read_bytes()
    other = image.replace(b".svm_heap", b".svm_help")
    assert [refmap.recognises(data) for data in (image, other, b"text")] == [True, False, False]
    with pytest.raises(ExplorerError, match=r"no \.svm_heap section"):
        refmap.load(other)
