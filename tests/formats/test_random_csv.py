"""Random tables, written as CSV by other programs in random dialects, must come back as they were.

Parts are tiny, so that their boundaries fall within quotes, line ends and characters.
TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import csv
import datetime
import gzip
import os
import random
import struct

import duckdb
import polars
import pyarrow as pa
import pyarrow.csv
import pytest

from support.binary import cpu_supports

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "12").split(":")))
PIECES = ["a", "word ", "é", "日本", '"', '""', ",", ";", "\t", "|", "\n", "\r\n", "\n7,x,8\n", "'"]
EPOCH = datetime.datetime(1970, 1, 1)


def random_double(rng):
    shape = rng.randrange(4)
    if shape == 0:
        return struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
    if shape == 1:
        return round(rng.uniform(-1000, 1000), rng.randrange(5))
    return rng.random() * 10 ** rng.randint(-4, 12)


def random_text(rng):
    return "x" + "".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 40]))) + rng.choice('z"')


def random_timestamp(rng):
    return EPOCH + datetime.timedelta(microseconds=rng.randrange(-(10**15), 4 * 10**15))


# How to make a value, its type, and how to read tarn's text of it.
KINDS = [
    (lambda rng: rng.randrange(-(2**63), 2**63) >> rng.randrange(64), pa.int64(), int),
    (random_double, pa.float64(), float),
    (random_text, pa.string(), str),
    (lambda rng: rng.random() < 0.5, pa.bool_(), {"t": True, "f": False}.get),
    (lambda rng: random_timestamp(rng).date(), pa.date32(), datetime.date.fromisoformat),
    (random_timestamp, pa.timestamp("us"), datetime.datetime.fromisoformat),
]


def write_with_python(table, path, delimiter, rng):
    with path.open("w", newline="", encoding="utf-8") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerow(table.column_names)
        writer.writerows(row.values() for row in table.to_pylist())


def write_with_pyarrow(table, path, delimiter, rng):
    quoting = rng.choice(["needed", "all_valid"])
    options = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_style=quoting)
    pyarrow.csv.write_csv(table, path, options)


def write_with_polars(table, path, delimiter, rng):
    polars.from_arrow(table).write_csv(
        path,
        separator=delimiter,
        line_terminator=rng.choice(["\n", "\r\n", "\r"]),
        quote_style=rng.choice(["necessary", "always", "non_numeric"]),
        include_bom=rng.random() < 0.3,
        decimal_comma=delimiter == ";" and rng.random() < 0.5,
    )


def write_with_duckdb(table, path, delimiter, rng):
    escape = rng.choice('"\\')
    duckdb.from_arrow(table).write_csv(str(path), sep=delimiter, escapechar=escape)


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("write", "level"),
    [
        (write_with_python, "baseline"),
        (write_with_pyarrow, "avx2"),
        (write_with_polars, None),
        (write_with_duckdb, None),
    ],
)
def test_round_trip(write, level, start_server, tmp_path):
    env = {"TARN_CPU_LEVEL": level} if level and cpu_supports(level) else None
    client = start_server(workers=2, env=env).connect()
    for seed in SEEDS:
        rng = random.Random(f"{write.__name__} {seed}")
        kinds = rng.choices(KINDS, k=rng.randint(1, 6))
        count = rng.choice([1, 5, 60, 300])
        columns = {"id": pa.array(range(count))}
        for i, (make, kind, _) in enumerate(kinds):
            values = [None if rng.random() < 0.15 else make(rng) for _ in range(count)]
            columns[f"c{i}"] = pa.array(values, kind)
        table = pa.table(columns)
        path = tmp_path / f"{seed}.csv"
        write(table, path, rng.choice(",;\t|"), rng)
        # A lone 1.234 is ambiguous between semicolons.
        has_comma = write is write_with_polars and b";" in path.read_bytes()[:9]
        options = "" if has_comma else ", decimal_separator = '.'"
        if rng.random() < 0.2:
            path.write_bytes(gzip.compress(path.read_bytes()))

        size = rng.choice([7, 64, 500, 100_000])
        sql = f"FROM read_csv('{path.name}', buffer_size = {size}{options})"
        result = client.execute(sql)
        readers = [int] + [read for _, _, read in kinds]
        found = [
            [cell and read(cell) for read, cell in zip(readers, row, strict=True)]
            for row in result.rows
        ]
        assert result.columns == table.column_names, sql
        assert found == [list(row.values()) for row in table.to_pylist()], sql
