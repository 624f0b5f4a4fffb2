"""A native image: its classes, their maps, and the objects of its image heap."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.binary import container_format, read_binary
from explorer.core import progress
from explorer.core.columns import categorical, nullable
from explorer.core.errors import DecodeError, ExplorerError, whole_number
from explorer.core.files import Source, source_name
from explorer.core.memory import if_any_is_out_of_memory, if_out_of_memory
from explorer.core.results import cached_result
from explorer.refmap import matching
from explorer.refmap.anchors import find_anchors
from explorer.refmap.code_arrays import Code, find_arrays
from explorer.refmap.code_table import CodeTable, read_code_table
from explorer.refmap.crashes import Log, crashes_of
from explorer.refmap.headers import Headers
from explorer.refmap.heap import Heap, inference_error
from explorer.refmap.hub_fields import Table, find_map_field, find_monitor_field, find_tables
from explorer.refmap.objects import SIZELESS_KINDS, find_objects, reference_size
from explorer.refmap.strings import Strings
from explorer.refmap.tables import TableEntry
from explorer.refmap.walking import Visitor, Walk, walk

_SECTION = ".svm_heap"
_KINDS = ("instance", *SIZELESS_KINDS.values(), "array", "hybrid", "unknown")
# Far beyond real names; a damaged length must not turn megabytes into each class's name.
_LONGEST_NAME = 2000


def recognises(source: Source) -> bool:
    """Return whether `source` is a GraalVM program or library with an image heap."""
    try:
        is_program = container_format(source) in ("elf", "mach-o", "pe")
        return is_program and read_binary(source, want=lambda section: False).section(_SECTION) is not None
    except ExplorerError:
        return False


@if_out_of_memory("delete the tables and files that you no longer need")
def load(path: Source) -> "Image":
    """Open a native image and infer its layout from the data. The image is only read, never run."""
    name = source_name(path)
    binary = read_binary(path, want=lambda section: section.name == _SECTION)
    section = binary.section(_SECTION)
    if section is None:
        raise ExplorerError(
            f"{name} has no {_SECTION} section, so it is no GraalVM native image, or a packed one "
            "(upx -d unpacks those)"
        )
    if section.data is None:
        causes = "; ".join(problem.message for problem in binary.problems) or "it has no bytes in this file"
        raise DecodeError(
            f"the {_SECTION} section of {name} cannot be read: {causes}", offset=section.file_offset
        )
    if not 8 <= len(section.data) < 1 << 32:
        raise ExplorerError(
            f"the image heap of {name} has {len(section.data):,} bytes; it must be 8 B to 4 GiB"
        )
    progress.announce("Inferring the image's layout")
    # Read together, code of an odd length could leave the heap unaligned, and ten times slower to search.
    sections = read_binary(path, want=lambda section: section.is_code).sections
    codes = [Code(one.address, one.data) for one in sections if one.is_code and one.data is not None]
    code = max(codes, key=lambda one: len(one.data), default=None)
    return Image(name, Heap(section.data), section.file_offset, code)


@dataclass(frozen=True)
class Layout:
    """What was inferred. Offsets are from the start of the object named."""

    heap_file_offset: int
    bias: int
    reference_shift: int
    header_shift: int
    header_offset: int
    array_length_offset: int
    byte_array_data_offset: int
    string_value_offset: int
    hub_name_offset: int
    hub_map_offset: int
    hub_monitor_offset: int | None
    compressed_map_offsets: bool
    table_position: int


@if_any_is_out_of_memory("delete the tables and files that you no longer need")
class Image:
    """A GraalVM native image, with its classes, objects and reference maps, as `load` returns it.

    A *position* is an offset in the image heap. At run time it lies at the heap base + `layout.bias` +
    position.
    """

    def __init__(self, name: str, heap: Heap, file_offset: int, code: Code | None = None) -> None:
        self.name = name
        self._code_section = code
        self.heap = heap
        self.anchors = anchors = find_anchors(heap)
        self.hubs, self.heap_objects = find_objects(heap, anchors)
        self._headers = Headers(heap, self.hubs, self.heap_objects)
        self.reference_size = reference_size(self.hubs, anchors)
        self.string_reader = Strings(heap, anchors, self.hubs, self.heap_objects)
        field = find_map_field(heap, anchors, self.hubs, self._tables("instance"))
        self.table = field.table.data
        self.layout = Layout(
            file_offset,
            anchors.encoding.bias,
            anchors.encoding.reference_shift,
            anchors.encoding.header_shift,
            anchors.encoding.header_offset,
            anchors.arrays.length_offset,
            anchors.arrays.data_offset,
            anchors.string_value_offset,
            anchors.hub_name_offset,
            field.offset,
            find_monitor_field(heap, self.hubs, field),
            field.is_compressed_offset,
            field.table.position,
        )
        self._entries = field.table.entries
        self._classes = self._list_classes(field.indices)

    def __repr__(self) -> str:
        counts = f"{len(self._classes):,} classes, {len(self._entries):,} maps"
        return f"<Image {self.name}: {counts}, {self.reference_size}-byte references>"

    def _tables(self, kind: str) -> list[Table]:
        return list(
            find_tables(self.heap, self.anchors, self.hubs, self.heap_objects, kind, self.reference_size)
        )

    def _list_classes(self, indices: np.ndarray) -> pd.DataFrame:
        hubs, monitor_field = self.hubs, self.layout.hub_monitor_offset
        strings = hubs.encoding.target(self.heap.word(hubs.position + self.layout.hub_name_offset))
        names = pd.array(self.string_reader.texts(strings, _LONGEST_NAME), dtype="str")
        words = hubs.layout_word
        is_array = pd.Series(names).str.startswith("[").to_numpy()
        tests = [hubs.instance_size > 0, *(words == word for word in SIZELESS_KINDS), is_array, words < 0]
        monitors = self.heap.field(hubs.position + (monitor_field or 0), 2)
        offsets = {entry.start: entry.offsets for entry in self._entries}
        return pd.DataFrame(
            {
                "name": names,
                "byte_size": nullable(hubs.instance_size, hubs.instance_size == 0),
                "map_index": indices,
                "offsets": [list(offsets.get(index, ())) for index in indices.tolist()],
                "monitor_offset": nullable(monitors, (monitors == 0) | (monitor_field is None)),
                "kind": categorical(np.select(tests, range(len(tests)), len(tests)), _KINDS),
                "instances": np.bincount(self.heap_objects.hub, minlength=len(names)),
                "position": hubs.position,
            }
        )

    @cached_result
    def classes(self) -> pd.DataFrame:
        """A table with a row for each class, with its size, its map and the offsets of its references."""
        return self._classes

    @cached_result
    def maps(self) -> pd.DataFrame:
        """A table of the instance maps, with the names of the classes that share each."""
        frame = _map_frame(self._entries)
        users = self._classes.groupby("map_index")["name"].agg(list).to_dict()
        names = [users.get(index, []) for index in frame["map_index"].tolist()]
        return frame.assign(class_count=list(map(len, names)), classes=names)

    @cached_property
    def _stack_table(self) -> Table:
        progress.announce("Reading the stack maps")
        tables = self._tables("stack")
        # A few bytes can be a table by chance.
        rivals = [table for table in tables if len(table.data) >= min(len(self.heap) // 500, 2000)]
        if len(rivals) != 1:
            raise inference_error("stack table", f"{len(rivals)} byte arrays are tables of stack maps")
        return rivals[0]

    @property
    def stack_table(self) -> bytes:
        """The bytes of the table that holds all the stack maps."""
        return self._stack_table.data

    @cached_result
    def stack_maps(self) -> pd.DataFrame:
        """A table of the stack maps, with the methods that use each.

        The methods are missing if the image's code table cannot be read.
        """
        entries = self._stack_table.entries
        try:
            users = self.code_table.methods_by_stack_map()
            methods: list[list[str] | None] = [users.get(entry.start, []) for entry in entries]
        except DecodeError:
            methods = [None] * len(entries)
        return _map_frame(entries).assign(
            compressed=[sum(len(run.offsets) for run in one.runs if run.compressed) for one in entries],
            derived=[sum(run.derived_from is not None for run in one.runs) for one in entries],
            methods=pd.Series(methods, dtype=object),
        )

    @cached_property
    def code_table(self) -> CodeTable:
        """The decoded code table, on which `safepoints`, `lookup` and `backtrace` rest."""
        progress.announce("Reading the code table")
        return read_code_table(find_arrays(self), self._code_section)

    @property
    def code_form(self) -> str:
        """The form of the code table, from "A" to "E"."""
        return self.code_table.chains.form

    @cached_result
    def safepoints(self) -> pd.DataFrame:
        """A table of the addresses that have a stack map, each with its frame size and its method."""
        return self.code_table.safepoints()

    def lookup(self, addresses: int | Iterable[int]) -> pd.DataFrame:
        """Return a row for each inline frame at these addresses of the file. Depth 0 is the innermost.

        Only a safepoint has a line, inlined calls and a stack map; any other address gives its method.
        """
        is_several = isinstance(addresses, Iterable) and not isinstance(addresses, str | bytes)
        listed = [whole_number(one, "an address") for one in (addresses if is_several else [addresses])]  # type: ignore[union-attr]
        if listed and not 0 <= min(listed) <= max(listed) < 1 << 64:
            raise ExplorerError("an address must be from 0 to 0xffffffffffffffff")
        return self.code_table.lookup(np.array(listed, np.uint64))[1]

    def backtrace(self, log: Log) -> pd.DataFrame:
        """Return a row for each inline frame of a crash log's failing thread, as the code table gives it.

        `log` is a log's text or path, or one `Crash`; the column `crash` numbers its dumps. A log whose
        instruction bytes, names or frame sizes are those of another build is refused.
        """
        tables = [matching.backtrace(self.code_table, crash) for crash in crashes_of(log)]
        return pd.concat([one.assign(crash=number) for number, one in enumerate(tables)], ignore_index=True)

    @cached_result
    def strings(self) -> pd.DataFrame:
        """A table of the Strings in the image heap, each with its `position`, `length` and whole `text`."""
        positions = self.heap_objects.position[self.heap_objects.hub == self.string_reader.hub]
        texts = pd.Series(self.string_reader.texts(positions), dtype="str")
        return pd.DataFrame({"position": positions, "length": texts.str.len(), "text": texts})

    @cached_result
    def objects(self) -> pd.DataFrame:
        """A table of every object in the image heap. `class_id` is its class's label in `classes`."""
        objects = self.heap_objects
        codes, names = pd.factorize(self._classes["name"])
        return pd.DataFrame(
            {
                "position": objects.position,
                "class_name": categorical(codes[objects.hub], names),
                "byte_size": objects.byte_size,
                "class_id": objects.hub,
            }
        )

    def class_id(self, name: str | int) -> int:
        """Return the label in `classes` of the class with this name. A label is returned as it is."""
        if not isinstance(name, str):
            if (label := whole_number(name, "a class")) not in range(len(self._classes)):
                raise ExplorerError(f"there is no class {label}; the image has {len(self._classes):,}")
            return label
        labels = np.flatnonzero(self._classes["name"] == name).tolist()
        if len(labels) > 1:
            raise ExplorerError(f"several classes are named {name}; give one of their labels, {labels}")
        if not labels:
            names = self._classes["name"]
            near = names[names.str.endswith(f".{name}")].tolist() or get_close_matches(name[:200], names, 1)
            hint = f"; did you mean {' or '.join(near[:3])}?" if near else ""
            raise ExplorerError(f"the image has no class named {name!r:.200}{hint}")
        return labels[0]

    def fixed_size(self, label: int) -> int | None:
        """Return the size of a class's instances, or for an array the size before its elements."""
        return int(self.hubs.instance_size[label] + self.hubs.data_offset[label]) or None

    def walk(self, name: str | int, *, base: int = 0, visitor: Visitor | None = None) -> Walk:
        """Walk a class's map, checking its slots against the size of its instances."""
        label = self.class_id(name)
        index, size = self._classes["map_index"].iat[label], self.fixed_size(label)
        return walk(
            self.table,
            index,
            reference_size=self.reference_size,
            base=base,
            visitor=visitor,
            object_size=size,
        )

    def class_of(self, header: int, heap_base: int | None = None) -> str:
        """Return the name of the class that an object's header word names.

        If the heap base is given, the word may also be the full address of a hub.
        """
        return self._classes["name"].iat[self.header_class_id(header, heap_base)]

    def header_class_id(self, header: int, heap_base: int | None = None) -> int:
        """Return the label in `classes` of the class that `class_of` names."""
        return self._headers.class_id(header, heap_base)

    def forwarded_to(self, header: int, heap_base: int = 0) -> int | None:
        """Return the address of an object's copy if this 64-bit header is forwarded, and otherwise None."""
        return self._headers.forwarded_to(header, heap_base)


def _map_frame(entries: list[TableEntry]) -> pd.DataFrame:
    offsets = [entry.offsets for entry in entries]
    return pd.DataFrame(
        {
            "map_index": [entry.start for entry in entries],
            "byte_size": [entry.end - entry.start for entry in entries],
            "slots": list(map(len, offsets)),
            "offsets": offsets,
        }
    )
