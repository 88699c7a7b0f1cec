"""Random Arrow tables, flat and nested, for the tests that read and write files.

table = random_table(random.Random(seed), rows=200)
"""

import decimal
import math

import pyarrow as pa

from support.arrow_values import UNITS_PER_SECOND

INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64()]
INTEGERS += [pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
# Those that pyarrow, Polars and DuckDB all write without changing a value.
COMMON_LEAVES = [
    *INTEGERS,
    *(pa.bool_(), pa.float32(), pa.float64(), pa.string(), pa.string(), pa.binary(), pa.date32()),
    *(pa.decimal128(4, 1), pa.decimal128(18, 3), pa.decimal128(38, 10), pa.time64("us")),
    *(pa.timestamp("ms"), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.timestamp("ns")),
]
ALL_LEAVES = [
    *COMMON_LEAVES,
    *(pa.float16(), pa.binary(3), pa.binary(20), pa.time32("ms"), pa.time64("ns"), pa.null()),
    *(pa.timestamp("ms", "UTC"), pa.timestamp("ns", "UTC")),
]
KEYS = [pa.string(), pa.string(), pa.int16(), pa.int64(), pa.date32(), pa.decimal128(38, 10)]
PIECES = [
    "a",
    "b",
    "tarn",
    "é",
    "東京",
    "😀",
    " ",
    ",",
    '"',
    "'",
    "\\",
    "{",
    ")",
    "=",
    "NULL",
    "\n",
]


def random_table(rng, rows, *, columns=8, depth=3, leaves=ALL_LEAVES):
    """`rng` is a random.Random. Types nest up to `depth` deep."""
    fields = [random_field(rng, f"c{n}", rng.randint(0, depth), leaves) for n in range(columns)]
    return pa.table([random_array(rng, field, rows) for field in fields], pa.schema(fields))


def random_field(rng, name, depth, leaves=ALL_LEAVES):
    def child(child_name):
        return random_field(rng, child_name, depth - rng.choice([1, 1, 2]), leaves)

    shape = rng.choice(["list", "list", "struct", "map"]) if depth > 0 else "leaf"
    if shape == "list":
        kind = pa.list_(child("element"))
    elif shape == "struct":
        kind = pa.struct([child(f"f{n}") for n in range(rng.choice([1, 2, 2, 3, 9 // depth]))])
    elif shape == "map":
        kind = pa.map_(rng.choice(KEYS), child("value"))
    else:
        kind = rng.choice(leaves)
    return pa.field(name, kind, nullable=pa.types.is_null(kind) or rng.random() < 0.75)


def random_array(rng, field, rows):
    kind = field.type
    null_share = rng.choice([0, 0, 0.05, 0.3, 0.3, 0.9]) if field.nullable else 0
    nulls = [rng.random() < null_share for _ in range(rows)]
    mask = pa.array(nulls, pa.bool_())
    if pa.types.is_struct(kind):
        children = [random_array(rng, child, rows) for child in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=mask)
    if pa.types.is_nested(kind):
        return _random_lists(rng, kind, nulls, mask)
    distinct = [_random_value(rng, kind) for _ in range(min(rows, rng.choice([1, 5, 200])))]
    values = [None if is_null else rng.choice(distinct) for is_null in nulls]
    return (
        pa.array(values, pa.float32()).cast(kind)
        if kind == pa.float16()
        else pa.array(values, kind)
    )


def _random_lists(rng, kind, nulls, mask):
    longest = rng.choice([1, 3, 3, 6])
    lengths = [0 if is_null else rng.randint(0, longest) for is_null in nulls]
    if lengths and not nulls[0]:
        lengths[0] = rng.choice([0, 70])  # More than a word of validity bits.
    if pa.types.is_map(kind):
        choices = list(dict.fromkeys(_random_value(rng, kind.key_type) for _ in range(80)))
        key_lists = [rng.sample(choices, min(length, len(choices))) for length in lengths]
        lengths = [len(keys) for keys in key_lists]
    offsets = [0]
    for length in lengths:
        offsets.append(offsets[-1] + length)
    if not pa.types.is_map(kind):
        elements = random_array(rng, kind.value_field, offsets[-1])
        return pa.ListArray.from_arrays(offsets, elements, kind, mask=mask)
    keys = pa.array([key for keys in key_lists for key in keys], kind.key_type)
    items = random_array(rng, kind.item_field, offsets[-1])
    return pa.MapArray.from_arrays(offsets, keys, items, kind, mask=mask)


def _between(rng, low, high):
    """Often an extreme, and often small."""
    return rng.choice([low, high, rng.randint(low, high), rng.randint(max(low, -9), 99)])


def _random_value(rng, kind):
    if pa.types.is_null(kind):
        return None
    if pa.types.is_boolean(kind):
        return rng.random() < 0.5
    if pa.types.is_integer(kind):
        low = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
        return _between(rng, low, low + 2**kind.bit_width - 1)
    if pa.types.is_floating(kind):
        special = rng.choice([math.nan, math.inf, -math.inf, -0.0, 0.0])
        return special if rng.random() < 0.1 else rng.gauss(0, 100)
    if pa.types.is_decimal(kind):
        largest = 10**kind.precision - 1
        return decimal.Decimal(f"{_between(rng, -largest, largest)}e-{kind.scale}")
    if pa.types.is_string(kind):
        return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 8, 30])))
    if pa.types.is_binary(kind):
        return rng.randbytes(rng.choice([0, 1, 12, 13, 40]))
    if pa.types.is_fixed_size_binary(kind):
        return rng.randbytes(kind.byte_width)
    if pa.types.is_date(kind):
        return _between(rng, -100_000, 100_000)
    second = UNITS_PER_SECOND[kind.unit]
    if pa.types.is_time(kind):
        return _between(rng, 0, 86_400 * second - 1)
    return _between(rng, -4 * 10**9 * second, 4 * 10**9 * second)
