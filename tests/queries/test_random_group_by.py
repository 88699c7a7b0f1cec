"""Compares tarn with DuckDB on seeded random GROUP BY queries over random Parquet files.

DuckDB gets the rows from memory, so the answer does not rest on its Parquet reader.
TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import math
import os
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from support.binary import CPU_LEVELS, cpu_supports
from support.client import QueryError
from support.random_query import QueryMaker
from support.random_table import random_columns, to_table, write_files

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "24").split(":")))
# A seed's table has the size at its place in this cycle.
ROW_COUNTS = (3000, 40, 20_000, 1, 700, 5000, 400_000, 0, 2049, 300, 70_000, 9000)
QUERIES_PER_TABLE = 12
# Python compares every cell, so queries on larger tables return few rows.
MOST_ROWS_RETURNED = 10_000


def random_settings(rng, rows):
    small = rows <= MOST_ROWS_RETURNED
    return {
        "batch_rows": rng.choice([2048, 2048, 1000, 257] + [1, 3, 64] * small),
        "morsel_rows": rng.choice([5000, 30_000, 200_000] + [10, 333] * small),
        "max_workers": rng.randint(1, 4),
        "aggregate_strategy": rng.choice(["auto", "auto", "hash", "radix"]),
        "operator_memory": rng.choice(["0", "0", "'1MB'"] + ["'64kB'"] * small),
        "column_cache": rng.choice(["on", "on", "off"]),
        "rewrites": rng.choice(["on", "on", "on", "off"]),
    }


def parse_cells(texts, arrow_type):
    """Reads tarn's text as values of the type that DuckDB gave the column."""
    if pa.types.is_boolean(arrow_type):
        parse = {"t": True, "f": False}.__getitem__
    elif pa.types.is_integer(arrow_type) or pa.types.is_decimal(arrow_type):
        parse = Decimal
    elif pa.types.is_binary(arrow_type):
        return [text and bytes.fromhex(text.removeprefix("\\x")) for text in texts]
    elif pa.types.is_time(arrow_type):
        moments = pa.array([text and f"1970-01-01 {text}" for text in texts], pa.string())
        return moments.cast(pa.timestamp("us")).cast(arrow_type).to_pylist()
    else:
        return pa.array(texts, pa.string()).cast(arrow_type).to_pylist()
    return [text and parse(text) for text in texts]


def to_rows(columns):
    """Makes NaN equal to itself. The two zeros are equal already, and either may name a group."""
    return list(zip(*(["NaN" if v != v else v for v in column] for column in columns), strict=True))


def close(left, right):
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9, abs_tol=1e-12)
    return left == right


def difference(query, result, table):
    """Says how tarn's result differs from DuckDB's table, if it does."""
    if (len(result.rows), len(result.columns)) != table.shape:
        return f"expected {table.shape} rows and columns, got {len(result.rows)} rows"
    expected = to_rows(column.to_pylist() for column in table.columns)
    actual = to_rows(
        parse_cells([row[index] for row in result.rows], column.type)
        for index, column in enumerate(table.columns)
    )
    exact = table.num_columns - query.inexact_columns
    if not query.ordered:
        by_key = {row[:exact]: row for row in actual}
        actual = [by_key.get(row[:exact]) for row in expected]
    for wanted, got in zip(expected, actual, strict=True):
        if got is None:
            return f"the row {wanted} is missing"
        if wanted[:exact] != got[:exact] or not all(map(close, wanted[exact:], got[exact:])):
            return f"expected {wanted}\n     got {got}"
    return None


def load_oracle(table):
    oracle = duckdb.connect(config={"threads": 1})
    oracle.execute("SET TimeZone = 'UTC'")
    oracle.from_arrow(table).create("t")
    return oracle


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_group_by(seed, tmp_path, start_server):
    rng = random.Random(seed)
    rows = ROW_COUNTS[seed % len(ROW_COUNTS)]
    few_rows = rows > MOST_ROWS_RETURNED
    columns = random_columns(seed, rows, 5 if few_rows else 9)
    table = to_table(columns)
    write_files(seed, table, tmp_path / "t")
    # The draw does not depend on the machine, so that a seed gives the same settings everywhere.
    level = rng.choice(CPU_LEVELS)
    env = {"TARN_CPU_LEVEL": level} if cpu_supports(level) else {}
    client = start_server(workers=4, env=env).connect()
    maker = QueryMaker(seed, "t", columns)
    with load_oracle(table) as oracle:
        for _ in range(QUERIES_PER_TABLE):
            query, settings = maker.query(few_rows=few_rows), random_settings(rng, rows)
            expected = oracle.sql(query.sql).to_arrow_table()
            client.set(**settings)
            try:
                problem = difference(query, client.execute(query.sql), expected)
            except (QueryError, ConnectionError, TimeoutError) as error:
                problem = f"failed with {error}"
            if problem:
                types = ", ".join(f"{column.name} {column.kind.type}" for column in columns)
                setup = " ".join(f"SET {name} = {value};" for name, value in settings.items())
                where = f"seed {seed}: {rows} rows in {tmp_path / 't'} {env}"
                pytest.fail(f"{where}\n{types}\n{setup}\n{query.sql}\n{problem}", pytrace=False)
