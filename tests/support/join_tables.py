"""Seeded random tables to join. All have the same columns, in types of differing widths."""

import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa

# The family of each column. `id` is unique, `a` and `b` have few values, `k` is dense, `z` is
# skewed and `w` is sparse.
FAMILIES = {
    **dict.fromkeys(["id", "a", "b", "k", "z"], "int"),
    "w": "wide",
    "s": "text",
    "f": "float",
    "n": "numeric",
    "d": "date",
}
# The columns that have about as many values as a large table has rows.
KEYS = ("id", "k", "z", "w", "s", "f", "n", "d")
TEXTS = ["", "a", "ab", "a ", "x" * 12, "x" * 13, "x" * 12 + "y", "é" * 40]
FIRST_DATE = datetime.date(2020, 1, 1)

_FLOATS = [0.0, 1.0, -0.0, 2.5, float("nan"), 2.0, float("inf"), -1.0]
_WIDES = [0, 1, 2**32 + 1, -(2**63), 2**63 - 1, 2, -1]
_INTEGERS = [pa.int16(), pa.int32(), pa.int64()]
_TYPES = {
    "id": _INTEGERS,
    "a": [pa.int8(), *_INTEGERS],
    "b": _INTEGERS,
    "k": _INTEGERS,
    "z": _INTEGERS,
    "w": [pa.int64()],
    "s": [pa.string()],
    "f": [pa.float32(), pa.float64()],
    "n": [pa.decimal128(9, 1), pa.decimal128(18, 4), pa.decimal128(26, 2)],
    "d": [pa.date32()],
}
# A column's value for each number, the same in every table.
_VALUES = {
    "k": lambda i: i - 2,
    "w": lambda i: _WIDES[i] if i < len(_WIDES) else pow(3, 40 + i, 2**64) - 2**63,
    "s": lambda i: TEXTS[i] if i < len(TEXTS) else f"{'x' * (i % 23)}{i}",
    "f": lambda i: _FLOATS[i] if i < len(_FLOATS) else i / 2,
    "n": lambda i: Decimal(i - 1) / 2,
    "d": lambda i: FIRST_DATE + datetime.timedelta(i),
}


def _numbers(rng, name, rows):
    if name == "id":
        return rng.permutation(rows) if rng.random() < 0.5 else np.arange(rows)
    if name in ("a", "b"):
        return rng.integers(0, 4, rows)
    numbers = rng.integers(0, max(7, int(rows * rng.choice([0.3, 1, 2]))), rows)
    if name == "z":
        numbers[rng.random(rows) < (0.04 if rows > 100 else 0.6)] = 1
    return np.sort(numbers) if rng.random() < 0.2 else numbers


def _column(rng, name, rows):
    null_share = 0 if name == "id" else rng.choice([0, 0.1, 0.3, 1], p=[0.3, 0.4, 0.28, 0.02])
    values = list(map(_VALUES.get(name, int), _numbers(rng, name, rows).tolist()))
    arrow_type = _TYPES[name][rng.integers(len(_TYPES[name]))]
    return pa.array(values, arrow_type, mask=rng.random(rows) < null_share)


def random_tables(seed):
    """Tables by name: an empty one, some of a few rows and some of a few thousand."""
    rng = np.random.default_rng(seed)
    sizes = [0, 1, *rng.integers(3, 13, 5), 40, *rng.integers(500, 5000, 3)]
    tables = {}
    for index, rows in enumerate(sizes):
        columns = {name: _column(rng, name, int(rows)) for name in FAMILIES}
        fields = [pa.field(name, c.type, nullable=c.null_count > 0) for name, c in columns.items()]
        tables[f"t{index}"] = pa.table(columns, schema=pa.schema(fields))
    return tables
