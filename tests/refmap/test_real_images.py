"""Native images from pinned wheels. They are read and never run."""

import hashlib
from functools import cache

import pytest

from explorer import ExplorerError, refmap
from tests.support import needs

WHEELS = {
    "nodusdb": ("nodusdb==0.1.1", "manylinux_2_34_x86_64", "nodusdb/bin/linux-x86_64/libnodusdb.so"),
    "saxonche": ("saxonche==13.1.1", "manylinux_2_24_x86_64", "saxonche.libs/libsaxonc-core-he-*"),
    "h2gis": ("h2gis==0.0.3", "any", "h2gis/lib/h2gis.so"),
    "crashs": ("crashs-cbstools-bindings==0.1.1", "manylinux2014_x86_64", "**/libcbs*.so"),
    "mesmo": ("mesmo==0.1.0rc8", "manylinux_2_28_x86_64", "**/*.so"),
}


@cache
def load(name):
    requirement, platform, member = WHEELS[name]
    return refmap.load(next(needs.wheel(requirement, platform).glob(member)))


@pytest.mark.parametrize(
    ("name", "size", "classes", "maps", "digest", "stack_bytes", "stack_maps"),
    [
        ("nodusdb", 8, 8114, 290, "5b6da71f86676d64", 103_498, 11_261),
        ("saxonche", 8, 12696, 423, "da823723571233dc", 376_303, 35_033),
        ("h2gis", 4, 10878, 667, "1128a96e5ae953cf", 485_920, 46_214),
    ],
)
def test_counts(name, size, classes, maps, digest, stack_bytes, stack_maps):
    image = load(name)
    assert (image.reference_size, len(image.classes), len(image.maps)) == (size, classes, maps)
    assert hashlib.sha256(image.table).hexdigest().startswith(digest)
    assert (len(image.stack_table), (image.stack_maps["slots"] > 0).sum()) == (stack_bytes, stack_maps)


@pytest.mark.parametrize(
    ("name", "class_name", "index", "byte_size", "offsets", "monitor"),
    [
        ("nodusdb", "java.lang.String", 4, 32, [8], 0),
        ("nodusdb", "java.lang.Object", 4, 24, [8], 8),
        ("nodusdb", "java.lang.Integer", 0, 16, [], 0),
        ("nodusdb", "java.util.HashMap$Node", 124, 48, [8, 16, 24, 40], 40),
        ("nodusdb", "java.util.ArrayList", 624, 40, [16, 24], 24),
        ("nodusdb", "java.util.LinkedHashMap$Entry", 2148, 64, [8, 16, 24, 40, 48, 56], 56),
        ("nodusdb", "java.lang.ref.WeakReference", 2976, 56, [24, 32, 40], 40),
        ("h2gis", "java.lang.String", 4, 24, [8], 0),
        ("h2gis", "java.lang.Object", 4, 16, [8], 8),
        ("h2gis", "java.lang.Integer", 116, 16, [12], 12),
        ("h2gis", "java.util.HashMap$Node", 200, 32, [8, 12, 16, 24], 24),
        ("h2gis", "java.util.ArrayList", 756, 24, [12, 20], 20),
        ("h2gis", "java.util.LinkedHashMap$Entry", 1248, 40, [8, 12, 16, 24, 28, 32], 32),
        ("h2gis", "java.lang.ref.WeakReference", 3980, 32, [16, 20, 24], 24),
    ],
)
def test_classes(name, class_name, index, byte_size, offsets, monitor):
    row = load(name).classes.fillna({"monitor_offset": 0}).set_index("name").loc[class_name]
    assert (row.map_index, row.byte_size, row.offsets, row.monitor_offset) == (
        index,
        byte_size,
        offsets,
        monitor,
    )
    assert load(name).walk(class_name).offsets == offsets


@pytest.mark.parametrize(("name", "compressed_offsets"), [("crashs", False), ("mesmo", True)])
def test_oracle_builds_with_4_byte_headers(name, compressed_offsets):
    image = load(name)
    node = image.classes.set_index("name").loc["java.util.HashMap$Node"]
    assert (node.byte_size, node.offsets) == (24, [4, 8, 12, 20])
    assert image.layout.compressed_map_offsets == compressed_offsets


@pytest.mark.parametrize("name", WHEELS)
def test_every_reference_lands_on_an_object(name):
    references = refmap.references(load(name))
    assert len(references) > 100_000
    assert set(references["status"]) == {"valid"}


@pytest.mark.parametrize("name", ["nodusdb", "saxonche", "h2gis"])
def test_every_stack_map_is_encoded_back_to_its_bytes(name):
    image = load(name)
    options = {"kind": "stack", "reference_size": image.reference_size}
    walks = (refmap.walk(image.stack_table, index, **options) for index in image.stack_maps["map_index"])
    assert b"".join(refmap.encode(walk.offsets, **options) for walk in walks) == image.stack_table


@pytest.mark.parametrize(
    ("name", "position", "targets", "texts"),
    [
        ("nodusdb", 0xB21808, [0x39C2B8, 0x39C298], ["SST", "Pacific/Guadalcanal"]),
        ("h2gis", 0x244FFA0, [0x1AA45F8, 0x1AA45C8], ["umawk", "Pacific/Wake"]),
    ],
)
def test_a_real_node(name, position, targets, texts):
    node = refmap.object_at(load(name), position)
    assert node.class_name == "java.util.HashMap$Node"
    assert (node.slots["position"].tolist()[:2], node.slots["text"].tolist()[:2]) == (targets, texts)
    assert refmap.lay(load(name), node.data).slots.equals(node.slots)


def test_a_reference_equal_to_1_is_misaligned():
    rows = "0x7f0000001000: 0x000000000065d442 0x0000000000000001\n"
    rows += "0x7f0000001010: 0xffffffffffffff00 0x000000000041c298"
    statuses = refmap.lay(load("nodusdb"), rows).slots["status"].tolist()
    assert statuses == ["misaligned", "outside the image heap", "valid", "not in the dump"]


def test_the_upper_half_of_a_header_counts_unless_it_holds_a_hash():
    assert load("nodusdb").class_of(0x65D442) == "java.util.HashMap$Node"
    assert load("h2gis").class_of(0x2C2AC6C1_07F76200) == "java.util.HashMap$Node"
    with pytest.raises(ExplorerError, match="names no class"):
        load("nodusdb").class_of(0xDEADBEEF_0065D442)


def test_a_windows_dll():
    image = refmap.load(needs.wheel("h2gis==0.0.3", "any") / "h2gis/lib/h2gis.dll")
    assert (image.reference_size, len(image.classes), len(image.maps)) == (4, 10954, 669)
    assert hashlib.sha256(image.table).hexdigest().startswith("a636a639499e6850")
    assert (len(image.stack_table), (image.stack_maps["slots"] > 0).sum()) == (453_599, 43_987)


@pytest.mark.parametrize(("system", "name"), [("windows", "compiler.exe"), ("macos", "compiler")])
def test_programs_for_windows_and_macos(system, name):
    path = needs.npm(f"google-closure-compiler-{system}@20261109.0.0") / name
    assert refmap.recognises(path)
    image = refmap.load(path)
    # A node has a key, a value, the next node and a monitor, around its hash.
    assert image.walk("java.util.HashMap$Node").offsets == [8, 16, 24, 40]
    assert "com.google.javascript.jscomp.Compiler" in image.classes["name"].tolist()
    assert len(image.safepoints) > len(image.stack_maps) > 10_000
