"""Random nested records, written by Python, Polars and DuckDB, come back from read_json unchanged.

TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import datetime
import json
import os
import random

import duckdb
import polars
import pyarrow as pa

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "12").split(":")))
CHARACTERS = 'ab "\\/\n\t\x01{}[],:é€😀'


def random_text(rng):
    return "".join(rng.choices(CHARACTERS, k=rng.choice([0, 1, 5, 14, 15, 40])))


def random_float(rng):
    if rng.random() < 0.5:
        return round(rng.uniform(-1e4, 1e4), rng.randrange(12))
    return rng.uniform(-1, 1) * 10.0 ** rng.randrange(-30, 14)


SCALARS = [
    (pa.bool_(), lambda rng: rng.random() < 0.5),
    (pa.int64(), lambda rng: rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
    (pa.float64(), random_float),
    (pa.string(), random_text),
    (pa.date32(), lambda rng: datetime.date.fromordinal(rng.randrange(400_000, 900_000))),
]


def random_struct(rng, depth):
    return pa.struct(
        (f"{random_text(rng)}k{i}", random_type(rng, depth + 1)) for i in range(rng.randint(1, 6))
    )


def random_type(rng, depth):
    if depth > 3 or rng.random() < 0.6:
        return rng.choice(SCALARS)[0]
    return (
        pa.list_(random_type(rng, depth + 1)) if rng.random() < 0.5 else random_struct(rng, depth)
    )


def random_object(rng, struct):
    fields = rng.sample(list(struct), len(struct)) if rng.random() < 0.2 else struct
    return {field.name: random_value(rng, field.type) for field in fields if rng.random() < 0.9}


def random_value(rng, kind):
    if rng.random() < 0.1:
        return None
    if pa.types.is_struct(kind):
        return random_object(rng, kind)
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_type) for _ in range(rng.randrange(4))]
    return dict(SCALARS)[kind](rng)


def without_nulls(value):
    """A key that is absent reads as NULL."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else value


def write(rng, writer, records, struct, path):
    is_array = rng.random() < 0.5
    table = pa.Table.from_pylist(records, pa.schema(struct))
    if writer == "polars":
        frame = polars.from_arrow(table)
        (frame.write_json if is_array else frame.write_ndjson)(path)
    elif writer == "duckdb":
        with duckdb.connect() as connection:
            connection.register("records", table)
            connection.execute(f"COPY records TO '{path}' (FORMAT json, ARRAY {is_array})")
    else:
        style = {"indent": rng.choice([None, 2]), "ensure_ascii": rng.random() < 0.5}
        values = [records] if is_array else records
        text = "\n".join(json.dumps(value, default=str, **style) for value in values)
        path.write_text(text, encoding=rng.choice(["utf-8", "utf-16"]))


def test_records_come_back_unchanged(client, tmp_path):
    for seed in SEEDS:
        rng = random.Random(seed)
        struct = random_struct(rng, 0)
        records = [random_object(rng, struct) for _ in range(rng.choice([10, 200]))]
        write(rng, ("python", "polars", "duckdb")[seed % 3], records, struct, tmp_path / "r.json")
        rows = client.rows("SELECT to_json(r) FROM 'r.json' r")
        assert without_nulls([json.loads(row) for (row,) in rows]) == without_nulls(records), seed
