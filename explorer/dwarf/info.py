"""`DebugInfo`, the object that every question about a program's DWARF is put to."""

import time
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.binary import Problem, container_format
from explorer.binary.companions import DebugDirs
from explorer.binary.tables import section_table, symbol_table
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike, Source, source_name
from explorer.core.memory import if_any_is_out_of_memory, if_out_of_memory
from explorer.core.results import cached_result
from explorer.dwarf import universal
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.backtrace import backtrace_frame
from explorer.dwarf.addresses.line_code import line_code_frame
from explorer.dwarf.addresses.lookup import line_frame, range_frame, symbol_entry
from explorer.dwarf.addresses.places import lookup_typed, only_place
from explorer.dwarf.addresses.symbols import Addresses, AddressNames
from explorer.dwarf.addresses.variables import variable_frame
from explorer.dwarf.attributes.decoder import AttributeDecoder
from explorer.dwarf.attributes.entry import Entry
from explorer.dwarf.attributes.table import attribute_column
from explorer.dwarf.changes.build import Build
from explorer.dwarf.changes.table import diff_frame
from explorer.dwarf.finding import Finder, likeliest, scope_names
from explorer.dwarf.footprint.growth import growth_frame
from explorer.dwarf.footprint.views import Footprint, check_grouping
from explorer.dwarf.globals.table import MAX_ELEMENTS, Globals, with_runtime_addresses
from explorer.dwarf.globals.values import InitialValues
from explorer.dwarf.index import tables
from explorer.dwarf.index.broken_links import dangling_problems
from explorer.dwarf.index.file_tables import header_frame, producer_frame
from explorer.dwarf.index.index import as_ids
from explorer.dwarf.index.loading import Loaded, load_all
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.lines.source_text import SourceText, read_source_text
from explorer.dwarf.macros.table import Macros
from explorer.dwarf.names import search
from explorer.dwarf.names.qualified import qualified_column
from explorer.dwarf.names.trails import Trail, follow_trail, trail_to
from explorer.dwarf.names.type_names import TypeNames
from explorer.dwarf.quality.comparison import change_frame
from explorer.dwarf.quality.coverage import Coverage
from explorer.dwarf.quality.verify import fault_frame
from explorer.dwarf.sizes import size_frame
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types.bulk_names import summaries
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.layout import Expand, Layout, read_layout
from explorer.dwarf.types.structs import struct_frame
from explorer.dwarf.universal import per_slice
from explorer.dwarf.unwind.rows import instruction_frame, unwind_frame
from explorer.dwarf.unwind.rule_text import cfa_at
from explorer.dwarf.unwind.stack_use import stack_frame
from explorer.dwarf.unwind.tables import UnwindTables
from explorer.dwarf.users.referrers import Referrers

Tags = str | int | Iterable[str | int] | None


@if_out_of_memory("load one library or object file at a time, or one slice with arch=")
def load(path: Source, debug_dirs: DebugDirs = None, arch: str | None = None) -> "DebugInfo":
    """Read an ELF, Mach-O, PE, COFF or Wasm file, a .dSYM or an archive, with the files that hold its DWARF.

    Those are looked for beside it and under `debug_dirs`, by default /usr/lib/debug. Of a universal Mach-O
    file every slice is read, or only the one that `arch` names, such as "arm64".
    """
    return DebugInfo(source_name(path), load_all(path, debug_dirs, arch))


@if_out_of_memory("compare single libraries or object files")
def diff(old: "Source | DebugInfo", new: "Source | DebugInfo") -> pd.DataFrame:
    """Return a row for each change to a type, function or variable between two builds.

    `change` is added, removed, resized, moved, retyped, renumbered or realigned. `member` is missing where
    the change is to the whole. `breaks` says whether code that was compiled against the old build is
    affected, and `through` names an exported function or variable by which that code meets the change.
    """

    builds = map(_to_compare, (old, new))
    return diff_frame(*(Build(info.catalogue, info.address_names) for info in builds))


@if_out_of_memory("compare single libraries or object files")
def coverage_changes(old: "Source | DebugInfo", new: "Source | DebugInfo") -> pd.DataFrame:
    """Return a row for each variable of the source whose coverage differs between two builds, losses first.

    `change` is lost, worse, better or gained; or removed or added, if its function has code in one build
    only. A variable's coverage here is the mean over its copies, and its entry is the worst of them.
    """
    return change_frame(_to_compare(old)._coverage, _to_compare(new)._coverage)


def _to_compare(source: "Source | DebugInfo") -> "DebugInfo":
    info = source if isinstance(source, DebugInfo) else load(source)
    if not len(info.index):
        raise ExplorerError(f"{info.name} has no debug information to compare")
    return info


@if_out_of_memory("compare single libraries or object files")
def growth(
    old: "Source | DebugInfo", new: "Source | DebugInfo", by: str = "symbol", within: str = ""
) -> pd.DataFrame:
    """Compare the `footprint` of two builds, with the largest change first.

    Each size has three columns, such as `old_stored_size`, `new_stored_size` and `stored_size_change`.
    What a build lacks has the size 0 there. Rows that did not change are kept, so each column adds up.
    """
    check_grouping(by, within)
    before, after = (one if isinstance(one, DebugInfo) else load(one) for one in (old, new))
    return growth_frame(before._footprint, after._footprint, by, within)


def recognises(source: Source) -> bool:
    """Return whether a path or bytes hold a kind of file that `load` reads."""
    return container_format(source) is not None


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


@if_any_is_out_of_memory(
    "delete the tables and files that you no longer need, or load one library or object file",
    entries="ask for a part with find, children, rows or table(tag)",
    table="ask for fewer tags or attributes",
    find="give a tag, or a longer name",
    lookup="look up fewer addresses at a time",
    globals_at="look up fewer addresses at a time",
    globals="give a path, a depth or a lower max_elements",
    layout="expand fewer levels",
    structs="ask for single types with layout",
    referrers="pass through=False or merge=False",
)
class DebugInfo:
    """A program's debug information, as `dwarf.load` returns it.

    Start with `find` for a name, `layout` for a type, `backtrace` for a crash, or `entries` for everything.
    All of it is held in memory, so the files may be rebuilt or deleted meanwhile.
    """

    def __init__(self, name: str, loaded: Loaded) -> None:
        self.name = name
        self.read_at = time.time()
        """When the file was read, in seconds since the epoch."""
        self.binaries = loaded.binaries
        """The file that was opened, or an archive's members, or a universal file's slices."""
        self.companions = loaded.companions
        self.index = loaded.index
        self.types = TypeNames(self.index)
        self.files = LineTables(self.index)
        self.load_problems = loaded.problems
        """Those of `problems` that loading came upon."""
        self._decoder = AttributeDecoder(self.index, self.types, self.files)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the files and the index. What was worked out from them is worked out again."""
        loaded = Loaded(self.index, self.binaries, self.companions, self.load_problems)
        # Slices can only be cut while the sections still share the index's bytes.
        return DebugInfo, (self.name, loaded), {"read_at": self.read_at, "slices": self.slices}

    def __repr__(self) -> str:
        counts = f"{len(self.index):,} entries in {len(self.index.units):,} units"
        return f"<DebugInfo {self.name}: {counts}{', see .problems' if self.load_problems else ''}>"

    @cached_result
    def entries(self) -> pd.DataFrame:
        """A table with a row for each entry, whose index is the entry's id.

        Its columns are source, unit, offset, parent, depth, tag and name.
        """
        return tables.entry_frame(self.index)

    @cached_result
    def units(self) -> pd.DataFrame:
        """A table with a row for each unit, indexed by the number that `entries.unit` holds.

        The column `entry` is the id of the unit's root entry.
        """
        return tables.unit_frame(self.index)

    @property
    def problems(self) -> pd.DataFrame:
        """A table of what could not be read, with the columns source, where and message.

        Its first use takes a moment, because it checks every name and type.
        """
        problems = self.load_problems + self._dangling + self.files.problems
        problems += self._unwinding.problems + self._macros.problems
        return pd.DataFrame(problems, columns=list(Problem._fields), dtype="str")

    @cached_property
    def _dangling(self) -> list[Problem]:
        return dangling_problems(self.index, self.load_problems)

    @cached_result
    def headers(self) -> pd.DataFrame:
        """A table with a row for each file that was read: the one opened or its members, and companions."""
        return header_frame(self.binaries, self.companions)

    @cached_result
    def sections(self) -> pd.DataFrame:
        """A table of the sections of every file that was read, companions included."""
        return section_table([*self.binaries, *(companion.binary for companion in self.companions)])

    @cached_result
    def symbols(self) -> pd.DataFrame:
        """The symbol table, with C++ and Rust names demangled."""
        return symbol_table(self.address_names.binaries)

    @cached_result
    def producers(self) -> pd.DataFrame:
        """A table of the compilers and options that the units name, the commonest first."""
        return producer_frame(self.units)

    @cached_property
    def slices(self) -> dict[str, "DebugInfo"]:
        """Each slice of a universal Mach-O program, by its architecture. Any other file has none."""
        parts = universal.split(Loaded(self.index, self.binaries, self.companions, self.load_problems))
        return {arch: DebugInfo(part.binaries[0].name, part) for arch, part in parts.items()}

    def slice_of(self, report: str) -> str | None:
        """Return the name in `slices` that a macOS crash report is about, if it tells."""
        return universal.named_in(report, self.binaries) if self.slices else None

    def entry(self, id: int) -> Entry:
        """Return the entry with this id, with its attributes decoded."""
        return self._decoder.entry(self.index.checked(id))

    def rows(self, ids: ArrayLike) -> pd.DataFrame:
        """Return the rows of `entries` with these ids, without making the whole table."""
        wanted = as_ids(ids)
        for extreme in (wanted.min(), wanted.max()) if len(wanted) else ():
            self.index.checked(extreme)
        return tables.entry_frame(self.index, wanted)

    def children(self, id: int) -> pd.DataFrame:
        """Return the rows of `entries` for the direct children of the entry with this id."""
        return tables.entry_frame(self.index, self.index.children(self.index.checked(id)))

    def at_offset(self, offset: int) -> pd.DataFrame:
        """Return the entries that start at an offset. Each section of each source may have one."""
        if not isinstance(offset, int | np.integer):
            raise ExplorerError(f"an offset is an integer, such as 0x2a, not {offset!r}")
        offset = int(offset)
        ids = np.array(self.index.at_offset(offset), np.int64)
        return tables.entry_frame(self.index, ids[self.index.offsets(ids) == offset])

    def type_name(self, id: int) -> str:
        """Return a type as C or C++ would spell it. For an entry that is no type, spell its type."""
        entry = self.index.checked(id)
        return self.types.type_name(entry if self.types.is_type(entry) else self.types.type_of(entry))

    def entry_types(self, rows: pd.DataFrame) -> pd.Series:
        """Return the type that the tree shows for some rows of `entries`; a function's is its signature."""
        return pd.Series(summaries(self.index, self.types, as_ids(rows.index)), rows.index)

    def parent_names(self, rows: pd.DataFrame) -> pd.Series:
        """Return the class, namespace or function of each of some rows of `entries`, or else its parent."""
        return pd.Series(scope_names(self.index, as_ids(rows.index)), rows.index)

    def likeliest(self, rows: pd.DataFrame) -> int | None:
        """Return the id among some rows of `entries` that a search lands on: a definition if possible."""
        return likeliest(self.index, as_ids(rows.index)) if len(rows) else None

    def are_declarations(self, rows: pd.DataFrame) -> pd.Series:
        """Tell which of some rows of `entries` only declare what is defined elsewhere."""
        return pd.Series(self.index.column(rows.index, "declaration").flag, rows.index)

    def trail(self, id: int) -> Trail:
        """Return the tags and names that lead to an entry, by which `follow` finds it in another build."""
        return trail_to(self.index, self.types, self.index.checked(id))

    def follow(self, trail: Trail) -> list[int]:
        """Return the id for each step of a `trail`. The list ends early where this build lacks a step."""
        return follow_trail(self.index, self.types, trail)

    def find(self, name: str, tag: Tags = None, regex: bool = False) -> pd.DataFrame:
        """Return the rows of `entries` with a name, as source code, a debugger or our tables spell it.

        Examples are `locale::classic`, `std::string::append(const char *)`, a mangled name, and Go's `work`
        for `main.work`. If a scope has no member of that name, the members whose names begin with it are
        given. With `regex`, the rows are those whose plain name holds a match. `tag` keeps only the entries
        with one tag or with any of several.
        """
        if not isinstance(name, str):
            raise ExplorerError(f"the name to find must be text, not {type(name).__name__}")
        tags = None if tag is None else list(map(tag_code, _listed(tag)))
        if regex:
            return tables.entry_frame(self.index, search.find_matching(self.index, name, tags))
        ids = self._finder.entries(name, tags)
        return tables.entry_frame(self.index, ids if len(ids) else search.find_begun(self.index, name, tags))

    def macros(self, name: str | None = None, regex: bool = False) -> pd.DataFrame:
        """Return the macros that a build with -g3 records: all, those of a name, or those that match a regex.

        A row is one `#define` or `#undef`, however many units include it. `parameters` is missing for a macro
        that takes none, and `file` and `line` for one from the compiler or its command line.
        """
        return self._macros.frame(name, regex)

    def table(
        self, tag: Tags, attributes: str | Iterable[str | int] = (), *, inherit: bool = True
    ) -> pd.DataFrame:
        """Return the rows of `entries` that have a tag, with a column for each of some attributes.

        A column is named as you spelt its attribute. You may also ask for "type_name" and "qualified_name". A
        reference is given as the id of the entry that it refers to.
        """
        ids = self._with_tag(tag)
        ids = np.arange(len(self.index)) if ids is None else ids
        columns = {name: self._column(ids, name, inherit) for name in _listed(attributes)}
        frame = tables.entry_frame(self.index, ids)
        for name, column in columns.items():
            frame[name] = column
        return frame

    @per_slice
    def lookup(self, addresses: Addresses, bias: int | str = 0) -> pd.DataFrame:
        """Return the function, file, line and column of each inline frame at some addresses.

        Each frame is a row, and the innermost comes first. An address is a number, a name such as "main+0x1c"
        or "ns::f(int)", or a line such as "file.c:120". `bias` is subtracted from numbers first.

        An address that nothing describes has one row of missing values, and an address that several functions
        own has rows for each of them. The column `asked` numbers the addresses in the order in which they
        were given.
        """
        return lookup_typed(self.address_map, addresses, bias)

    @per_slice
    def line_addresses(self, place: str) -> pd.DataFrame:
        """Return the code of a source line such as "file.c:120", in every unit and every inlined copy.

        Each row is a run of addresses, from `low` up to but not including `high`, at which `lookup` gives
        that line. `within` names the function that the code was compiled into.
        """
        return line_code_frame(self.address_map, place)

    @per_slice
    def backtrace(
        self, text: str, bias: int | str | None = None, returns: bool | None = None, module: str | None = None
    ) -> pd.DataFrame:
        """Look up the frames of a pasted backtrace. Each gets its rows of `lookup`, or a `note` on why not.

        With no `bias`, the function names in the text settle it if they can. A return address is looked up
        one byte earlier, inside its call; `returns` overrides what the format says of that. `module` is
        what the text calls this file, if it has been renamed.
        """
        return backtrace_frame(self.address_map, text, bias, returns, module)

    @per_slice
    def variables_at(self, address: int | str, bias: int | str = 0, owner: int = 0) -> pd.DataFrame:
        """Return a row for each variable of each inline frame at an address, with where its value is.

        Where several functions own the address, a name picks its own, and otherwise `owner` picks by the
        number that `lookup` gives.
        """
        place = only_place(self.address_map, address, bias, owner)
        return variable_frame(
            self.address_map, self._decoder, self.types, partial(cfa_at, self._unwinding), *place
        )

    @per_slice
    def unwind(self, address: int | str | None = None, bias: int | str = 0) -> pd.DataFrame:
        """Return the rules of `.eh_frame` and `.debug_frame`: all, or those of the function at an address.

        A row holds from `low` up to but not including `high`. `cfa` says how to work out the canonical frame
        address, and `return_address` and a column for each register say where the caller's values are.
        The instructions that made the row are the `byte_size` bytes at `offset` in `section`.
        """
        return unwind_frame(self._unwinding, self.name, None if address is None else self._one(address, bias))

    @per_slice
    def unwind_instructions(self, address: int | str, bias: int | str = 0) -> pd.DataFrame:
        """Return the call frame instructions of the function at an address, each with its bytes.

        `address` is the `low` of the row of `unwind` that an instruction helps to make.
        """
        return instruction_frame(self._unwinding, self.name, self._one(address, bias))

    @per_slice
    def stack_use(self) -> pd.DataFrame:
        """Return the size of each function's stack frame, with its return address, the largest first.

        `is_dynamic` marks a frame that grows by more than `byte_size` as it runs, as with `alloca`.
        Both are missing where neither the unwind table nor the code settles them.
        """
        return self._stack_use

    @cached_result
    def _stack_use(self) -> pd.DataFrame:
        return stack_frame(self._unwinding, self.address_map, self.name)

    @per_slice
    def lines(self, unit: int) -> pd.DataFrame:
        """Return a unit's line table in the order in which it is stored. `unit` is a row of `units`."""
        return line_frame(self.address_map, unit)

    @per_slice
    def ranges(self, id: int) -> pd.DataFrame:
        """Return the address ranges of an entry's code, each from `low` up to but not including `high`."""
        return range_frame(self.address_map, self.index.checked(id))

    def symbol_entry(self, symbol: str, address: int) -> int | None:
        """Return the id of the function or variable that a row of `symbols` stands for."""
        if self.slices:
            return universal.symbol_entry(self, symbol, address)
        return symbol_entry(self.address_map, self._decoder, symbol, address)

    def source_text(self, file: str, source_dirs: Iterable[PathLike] | PathLike = ()) -> SourceText | None:
        """Return the text of a source file that `lookup` or `lines` names, or None if it is not found.

        It is looked for under `source_dirs`, where it was compiled, and near the binary.
        """
        return read_source_text(file, self.binaries[0], self.files.checksums(file), _listed(source_dirs))

    def layout(self, name_or_id: str | int, expand: Expand = False) -> Layout:
        """Return the `Layout` of a type, which has its members, bases, holes and padding.

        The type is given by its id, or by its plain or qualified name, which may be that of a typedef.
        `expand` adds nested members. It is True for all of them, a number of levels, or paths such as
        "se.load". A name with several layouts raises `AmbiguousTypeError`, which lists them with their ids.
        """
        return read_layout(self.catalogue, name_or_id, expand)

    def structs(self) -> pd.DataFrame:
        """Return a row for each distinct layout of a struct, class or union, the most wasteful first.

        A row's index is the id of the type's entry, which `layout` takes.
        """
        return struct_frame(self.catalogue)

    @per_slice
    def globals(
        self,
        path: str | None = None,
        *,
        max_elements: int = MAX_ELEMENTS,
        depth: int | None = None,
        variable: int | None = None,
        bias: int | str = 0,
        values: bool = True,
    ) -> pd.DataFrame:
        """Return the global and static variables in address order, each followed by its fields.

        A field is named by its path, such as `a.b[0].c`. An array stays one row if it has more than
        `max_elements` elements, counting those of the arrays around it; name it or a slice of it in `path` to
        see inside. `depth` limits the levels under each variable. If several variables share a name,
        `variable` picks one by its `variable_entry`.

        A load `bias` adds the column `runtime_address`. The column `value` is what a field holds before the
        program runs; `values=False` leaves it out, which is quicker.
        """
        frame = self.statics.frame(path, max_elements, depth, variable)
        if values:
            frame.insert(frame.columns.get_loc("type") + 1, "value", self.initial_values(frame))
        return with_runtime_addresses(frame, bias)

    def initial_values(self, rows: pd.DataFrame) -> pd.Series:
        """Return as text the value that the file gives each of some rows of `globals`.

        It is missing for a struct, and where the file does not hold the value or a relocation hides it.
        """
        return pd.Series(self._initial_values.of(rows), rows.index)

    @per_slice
    def globals_at(self, addresses: Addresses, bias: int | str = 0, *, every: bool = False) -> pd.DataFrame:
        """Return a row for each data address, with the innermost field there and the `offset` into it.

        Where fields overlap, `matches` counts them and the first is given. With `every`, each gets a row. A
        load `bias` is subtracted from the numbers that are given, and adds the column `runtime_address`.
        """
        found = self.statics.at(self.address_names.as_array(addresses, bias), every)
        return with_runtime_addresses(found, bias)

    def meanings(self, name: str) -> pd.DataFrame:
        """Return a row of `entries` for each different thing of this name, leaving out its copies.

        Types come first, then functions and global variables, then members and locals.
        """
        return tables.entry_frame(self.index, self._finder.distinct(name))

    def referrers(self, id: int | str, *, through: bool = True, merge: bool = True) -> pd.DataFrame:
        """Return the entries that refer to an entry, given by its id or by a name with one meaning.

        With `through`, a use by way of pointers, qualifiers, arrays and typedefs counts too. With `merge`, so
        do the uses of the entry's copies in other units, and all the copies of one user become one row.
        """
        entry = self._finder.only(id) if isinstance(id, str) else self.index.checked(id)
        return self._referrers.frame(entry, bool(through), bool(merge))

    def sizes(self, by: str = "section") -> pd.DataFrame:
        """Return a table of what takes up the bytes, the largest first.

        `by="section"` measures the sections. The other choices measure the debug entries, grouped by "unit",
        by "tag", by the "file" that declares them, or by the "type" that they repeat.
        """
        return size_frame(self.catalogue, by, self.binaries, [found.binary for found in self.companions])

    @per_slice
    def coverage(self, by: str = "variable") -> pd.DataFrame:
        """Return how many bytes of its scope each local variable and parameter has a location for.

        The rules are those of `llvm-dwarfdump --statistics`, and the functions that lack most come first.
        `by="function"` adds up each function with all that is inlined into it; `by="bucket"` is a histogram.
        """
        return self._coverage.frame(by)

    @per_slice
    def verify(self) -> pd.DataFrame:
        """Return a row for each fault in the debug information: the `check`, the `entry` and a `message`.

        It looks for ranges that overlap or escape, file indices and references that lead to nothing or to
        the wrong kind of entry, and damaged lists, expressions and line tables. A sound file has no rows.
        """
        return self._faults

    @cached_result
    def _faults(self) -> pd.DataFrame:
        return fault_frame(self.address_map)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self.address_map)

    @per_slice
    def footprint(self, by: str = "section", within: str = "") -> pd.DataFrame:
        """Charge each loaded byte once, by "section", "symbol", "file", "function" or "template".

        `byte_size` is the size in memory, `stored_size` what the file or the flash holds of that, and
        `ram_size` what needs RAM. Inlined code counts for the function and the file that it came from.
        Padding and unclaimed bytes are rows too, so each view adds up to the sections. By "folder", the rows
        are the folders and files directly `within` a folder, or the functions and variables of a file.
        """
        check_grouping(by, within)
        return self._footprint.frame(by, within)

    @cached_property
    def _footprint(self) -> Footprint:
        return Footprint(self.address_map, self.catalogue, self.statics.placed)

    @property
    def _finder(self) -> Finder:
        return Finder(self.catalogue, self.statics, lambda: self.address_names.binaries, self.symbol_entry)

    @cached_property
    def _referrers(self) -> Referrers:
        return Referrers(self.catalogue)

    @cached_property
    def _initial_values(self) -> InitialValues:
        return InitialValues(self.catalogue, self.address_names, partial(self.statics.at, every=False))

    @cached_property
    def statics(self) -> Globals:
        """The variables that have a fixed place, on which `globals` and `globals_at` rest."""
        return Globals(self.catalogue, self.address_names)

    @cached_property
    def catalogue(self) -> Catalogue:
        """The catalogue of the program's types, on which `structs` and `layout` rest."""
        return Catalogue(self.index, self.types, self.files)

    @cached_property
    def address_map(self) -> AddressMap:
        """The map from addresses to functions and lines, on which `lookup` rests."""
        if self.slices:
            raise universal.overlap_error(self.name, list(self.slices))
        return AddressMap(self.index, self.files, self.address_names)

    @cached_property
    def address_names(self) -> AddressNames:
        """The symbols of the file and of its debug file, by address and by name."""
        return AddressNames(
            self.binaries, [found.binary for found in self.companions if found.role == "debug"]
        )

    @cached_property
    def _unwinding(self) -> UnwindTables:
        return UnwindTables(
            self.binaries, [found.binary for found in self.companions if found.role == "debug"]
        )

    @cached_property
    def _macros(self) -> Macros:
        return Macros(self.index, self.files)

    def _one(self, address: int | str, bias: int | str) -> int:
        return only_place(self.address_map, address, bias, 0).address

    def _with_tag(self, tag: Tags) -> np.ndarray | None:
        return None if tag is None else self.index.with_tag(*_listed(tag))

    def _column(self, ids: np.ndarray, name: str | int, inherit: bool) -> Any:
        if name == "type_name":
            return self.catalogue.type_names(ids)
        if name == "qualified_name":
            return qualified_column(self.index, ids)
        return attribute_column(self.index, self._decoder, self.files, ids, attribute_code(name), inherit)
