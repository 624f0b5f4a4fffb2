"""A *shape* is what an entry means for memory, however a compiler chose to write it down."""

import numpy as np

from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code

UNKNOWN = -1
MOST_BITS = 1 << 56  # so that sums of sizes and offsets cannot overflow

# The role of each tag. Those from FIELD on are the parts of a struct.
OTHER, ALIAS, SCALAR, UNSPECIFIED, POINTER, MEMBER_POINTER, FUNCTION, ARRAY, RANGE, STRUCT = range(10)
FIELD, BASE, VARIANTS = range(10, 13)
_TAGS = {
    ALIAS: "typedef template_alias const_type volatile_type restrict_type atomic_type immutable_type "
    "shared_type packed_type",
    SCALAR: "base_type enumeration_type string_type set_type file_type dynamic_type",
    UNSPECIFIED: "unspecified_type",
    POINTER: "pointer_type reference_type rvalue_reference_type",
    MEMBER_POINTER: "ptr_to_member_type",
    FUNCTION: "subroutine_type",
    ARRAY: "array_type",
    RANGE: "subrange_type generic_subrange",
    STRUCT: "structure_type class_type union_type interface_type",
    FIELD: "member",
    BASE: "inheritance",
    VARIANTS: "variant_part variant",
}
ROLES = np.zeros(1 << 16, np.int8)
for _role, _names in _TAGS.items():
    ROLES[[tag_code(name) for name in _names.split()]] = _role

FUNCTION_TAGS = [tag_code("subprogram"), tag_code("inlined_subroutine")]
# By tag: the entry's `type` is that of what it holds, and says nothing of its own size.
IS_CONTAINER = np.isin(np.arange(1 << 16), [tag_code("set_type"), tag_code("file_type")])

# The attributes that matter, and the slot that each is read into.
_ATTRIBUTES = (
    *("name", "type", "byte_size", "bit_size", "bit_offset", "data_bit_offset", "data_member_location"),
    *("declaration", "signature", "specification", "encoding", "count", "upper_bound", "lower_bound"),
    *("alignment", "virtuality", "artificial", "byte_stride", "bit_stride", "discr_value", "GNU_vector"),
    "data_location",
)
SLOT_COUNT = len(_ATTRIBUTES)
NAME, TYPE, BYTE_SIZE, BIT_SIZE, BIT_OFFSET, DATA_BIT_OFFSET, LOCATION = range(7)
DECLARATION, SIGNATURE, SPECIFICATION, ENCODING, COUNT, UPPER_BOUND, LOWER_BOUND = range(7, 14)
ALIGNMENT, VIRTUALITY, ARTIFICIAL, BYTE_STRIDE, BIT_STRIDE, DISCRIMINANT, VECTOR, INDIRECT = range(
    14, SLOT_COUNT
)
SLOTS = np.full(1 << 16, -1, np.int8)
SLOTS[[attribute_code(name) for name in _ATTRIBUTES]] = range(SLOT_COUNT)
SLOTS[attribute_code("abstract_origin")] = SIGNATURE  # both make an entry stand for another
SLOTS[attribute_code("string_length")] = INDIRECT  # both leave the value's extent to run time
SLOT = np.dtype([("kind", np.int64), ("value", np.int64), ("raw", np.int64)])

# Flags of an entry itself.
STATIC, VIRTUAL, BIT_FIELD, DECLARED, COMPILER_MADE = (1 << bit for bit in range(5))
# Flags that a class takes over from its bases, and the last two from its members as well.
HAS_VTABLE, HAS_VIRTUAL_BASES, LACKS_BASE, LACKS_DEFINITION = (1 << bit for bit in range(5, 9))
ENDLESS = 1 << 9  # it holds itself, or nests past the limit
AWAITS_STORAGE = 1 << 10  # an old bit-field, until its type has given the size of its storage unit
PLACED_BY_BIT = 1 << 11  # a member with no size of its own, which takes only the bits of its type's value

SHAPE = np.dtype(
    [
        ("fingerprint", np.int64),  # equal for copies; it leaves out a type's own name
        ("bit_size", np.int64),  # of a base, its `data_bits`
        ("data_bits", np.int64),  # of a struct: up to the end of its last member, without virtual bases
        ("value_bits", np.int64),  # of a type such as Zig's u3, whose value does not fill its bytes
        ("bit_offset", np.int64),  # of a member
        ("count", np.int64),  # of an array's elements, or a range's values
        ("stride", np.int64),  # in bits, from one element to the next
        ("bare", np.int32),  # the type under typedefs and qualifiers, defined if it is anywhere; or -1
        ("alignment", np.int32),  # in bytes; inferred, since DWARF states only what the source did
        ("flags", np.int16),
        ("role", np.int8),  # of `bare`
        # The rest is the state of the walk.
        ("own_role", np.int8),
        ("child", np.int32),  # the next to look at
        ("key", np.int64),
        ("link", np.int64),  # the key of the type to look at first, or 0
        ("outer_stride", np.int64),  # that which an array's previous dimension stated
        ("unsized_at", np.int64),  # the offset of the last member whose size is unknown
    ],
    align=True,
)
