"""Seeded random tables, written as Parquet files with random writer options."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MICROS_PER_DAY = 86_400_000_000
AWKWARD_TEXT = ["", " ", "a", "a ", "A", "it's", "é", "東京", "😀", "x" * 12, "x" * 13, "x" * 300]


@dataclass(frozen=True)
class Kind:
    type: pa.DataType
    values: Callable  # Takes a numpy generator, the type and a count. The values may repeat.
    sql_type: str | None = None  # What a literal is cast to, where a bare one will not do.
    summable: bool = False
    has_extremes: bool = True  # Whether PostgreSQL has min and max for it.


@dataclass
class Column:
    name: str
    kind: Kind
    values: pa.Array


def _between(rng, low, high, count, dtype=np.int64):
    """Values from low to high inclusive: a dense range somewhere, or scattered with both ends."""
    if rng.random() < 0.5 and count <= high - low:
        start = [max(low, -(count // 2)), low, high - count + 1][rng.integers(3)]
        return np.arange(count, dtype=dtype) + np.array(start, dtype)
    values = rng.integers(low, high, count, dtype, endpoint=True)
    values[:3] = np.array([0, low, high], dtype)[:count]
    return values


def _booleans(_rng, arrow_type, count):
    return pa.array(np.arange(count) % 2 == 0, arrow_type)


def _integers(rng, arrow_type, count):
    limits = np.iinfo(str(arrow_type))
    return pa.array(_between(rng, limits.min, limits.max, count, limits.dtype))


def _floats(rng, arrow_type, count):
    """Quarters, whose sums are exact in any order."""
    values = _between(rng, -(2**20), 2**20, count) / 4
    if rng.random() < 0.7:
        special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf]
        values[: len(special)] = rng.permutation(special)[:count]
    return pa.array(values).cast(arrow_type)


def _decimals(rng, arrow_type, count):
    limit = 10 ** min(arrow_type.precision, 18) - 1
    low = _between(rng, -limit, limit, count)
    high = low >> 63
    if arrow_type.precision > 18 and rng.random() < 0.5:
        reach = 10**arrow_type.precision // 2**64 - 1
        high = rng.integers(-reach, reach, count)
    words = pa.py_buffer(np.column_stack([low, high]))
    return pa.Array.from_buffers(arrow_type, count, [None, words])


def _dates(rng, arrow_type, count):
    return pa.array(_between(rng, -300_000, 300_000, count, np.int32)).view(arrow_type)


def _times(rng, arrow_type, count):
    return pa.array(_between(rng, 0, MICROS_PER_DAY - 1, count)).view(arrow_type)


def _timestamps(rng, arrow_type, count):
    reach = 50_000 * MICROS_PER_DAY // (1000 if arrow_type.unit == "ms" else 1)
    return pa.array(_between(rng, -reach, reach, count)).view(arrow_type)


def _text(rng, arrow_type, count):
    """Lengths on both sides of the 12 bytes that a string view holds, with shared prefixes."""
    longest = [0, 8, 14, 70][rng.integers(4)]
    letter = "xя"[rng.integers(2)]
    lengths = rng.integers(0, longest, count, endpoint=True).tolist()
    values = [f"{letter * length}{number}" for number, length in enumerate(lengths)]
    if rng.random() < 0.5:
        values[: len(AWKWARD_TEXT)] = rng.permutation(AWKWARD_TEXT).tolist()[:count]
    return pa.array(values, arrow_type)


def _bytes(rng, arrow_type, count):
    """Few different bytes, so that many values differ only by trailing zeros."""
    data = rng.choice(np.array([0, 0, 1, 255], np.uint8), count + 20).tobytes()
    lengths = rng.integers(0, 20, count).tolist()
    return pa.array([data[at : at + length] for at, length in enumerate(lengths)], arrow_type)


def _uuids(rng, arrow_type, count):
    storage = pa.Array.from_buffers(
        pa.binary(16), count, [None, pa.py_buffer(rng.bytes(16 * count))]
    )
    return pa.ExtensionArray.from_storage(arrow_type, storage)


KINDS = [
    Kind(pa.bool_(), _booleans, has_extremes=False),
    *(
        Kind(pa.type_for_alias(f"{sign}int{bits}"), _integers, summable=True)
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    ),
    Kind(pa.float32(), _floats, "real"),  # Its sum depends on the order of the rows.
    Kind(pa.float64(), _floats, "double precision", summable=True),
    *(
        Kind(pa.decimal128(precision, scale), _decimals, summable=True)
        for precision, scale in ((9, 2), (18, 4), (26, 6))
    ),
    Kind(pa.date32(), _dates, "date"),
    Kind(pa.time64("us"), _times, "time"),
    Kind(pa.timestamp("ms"), _timestamps, "timestamp"),
    Kind(pa.timestamp("us", "UTC"), _timestamps, "timestamptz"),
    Kind(pa.binary(), _bytes, has_extremes=False),
    Kind(pa.uuid(), _uuids, "uuid", has_extremes=False),
    # The commonest keys come up more often.
    *[Kind(pa.string(), _text, "text")] * 5,
    *[Kind(pa.int64(), _integers, summable=True)] * 2,
]


def _in_runs(rng, values, longest):
    """Repeats each value in a run, and keeps the length."""
    ends = np.cumsum(rng.integers(1, longest, len(values), endpoint=True))
    return values[np.searchsorted(ends, np.arange(len(values)), side="right")]


def _picks(rng, rows, distinct):
    """Which of `distinct` values each row takes."""
    uniform = rng.integers(0, distinct, rows)
    match rng.choice(["uniform", "uniform", "skewed", "sorted", "runs", "changing"]):
        case "skewed":
            return (rng.random(rows) ** 6 * distinct).astype(np.int64)
        case "sorted":
            return np.sort(uniform)
        case "runs":
            return _in_runs(rng, uniform, rng.choice([3, 8, 500]))
        case "changing":  # What the first rows show does not hold for the rest.
            calm = (np.arange(rows) < rows // 3) == (rng.random() < 0.5)
            return np.where(calm, _in_runs(rng, uniform % 5, 50), uniform)
    return uniform


def _column(rng, name, rows, distinct):
    kind = KINDS[rng.integers(len(KINDS))]
    null_share = rng.choice([0, 0.02, 0.5, 1], p=[0.5, 0.3, 0.17, 0.03])
    nulls = _in_runs(rng, rng.random(rows) < null_share, rng.choice([1, 1, 300]))
    picks = pa.array(_picks(rng, rows, distinct), mask=nulls)
    return Column(name, kind, kind.values(rng, kind.type, distinct).take(picks))


def random_columns(seed, rows, count):
    """`count` columns of `rows` rows. The first two draw on more values than there are rows."""
    rng = np.random.default_rng(seed)
    sizes = [2 * rows + 1] * 2 + rng.choice([1, 2, 7, 7, 100, 3000], count - 2).tolist()
    return [_column(rng, f"c{index}", rows, size) for index, size in enumerate(sizes)]


def to_table(columns):
    fields = [pa.field(c.name, c.kind.type, nullable=c.values.null_count > 0) for c in columns]
    return pa.table([column.values for column in columns], schema=pa.schema(fields))


def write_files(seed, table, folder):
    """Splits the table among up to four files, which may be empty, each with its own options."""
    rng = random.Random(seed)
    folder.mkdir()
    cuts = [0, *sorted(rng.choices(range(len(table) + 1), k=rng.randint(0, 3))), len(table)]
    for index in range(len(cuts) - 1):
        part = table[cuts[index] : cuts[index + 1]]
        pq.write_table(
            part,
            folder / f"{index}.parquet",
            row_group_size=len(part) // rng.choice([1, 1, 2, 7]) + 1,
            compression=rng.choice(["none", "snappy", "zstd", "lz4", "gzip"]),
            use_dictionary=[name for name in table.column_names if rng.random() < 0.7],
            dictionary_pagesize_limit=rng.choice([200, 10_000, 1 << 20]),
            data_page_size=rng.choice([100, 10_000, 1 << 20]),
            write_batch_size=rng.choice([77, 1024]),
            data_page_version=rng.choice(["1.0", "2.0"]),
            write_statistics=rng.random() < 0.8,
            write_page_index=rng.random() < 0.3,
            store_decimal_as_integer=rng.random() < 0.5,
        )
