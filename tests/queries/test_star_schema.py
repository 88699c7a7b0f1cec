"""Grouping by a dimension's columns, and conditional aggregates. DuckDB gives the answers."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.profiles import profile

FACTS, ITEMS, SHOPS = 120_000, 6_000, 12

JOINED = "facts JOIN items USING (item) JOIN shops USING (shop)"
BANDS = "CASE WHEN n < 5 THEN 'few' WHEN n < 20 THEN NULL WHEN n < 50 THEN 'some' ELSE 'few' END"
QUERIES = [
    "SELECT brand, colour, size, count(*) FROM facts JOIN items USING (item) GROUP BY ALL",
    "SELECT items.item, brand, sum(n) FROM facts LEFT JOIN items USING (item) GROUP BY ALL",
    f"SELECT size, town, brand, region, sum(n) FROM {JOINED} WHERE n + size > 30 GROUP BY ALL",
    f"SELECT upper(brand), colour || town, count(n) FROM {JOINED} GROUP BY ALL",
    f"SELECT {BANDS}, region, count(*) FROM {JOINED} GROUP BY ALL",
    "SELECT CASE WHEN n > 9 THEN 7 WHEN n > 3 THEN 2 END, count(*) FROM facts GROUP BY ALL",
    f"""SELECT town, sum(CASE WHEN colour = 'red' THEN n END),
               sum(CASE WHEN size > 3 THEN n ELSE 0 END),
               count(CASE WHEN n > 50 THEN NULL ELSE colour END),
               max(CASE WHEN n % 2 = 0 THEN brand ELSE colour END),
               sum(CASE WHEN n < 10 THEN size ELSE n END),
               sum(n) FILTER (size > 2), min(size) FILTER (n > 90)
        FROM {JOINED} GROUP BY ALL""",
]


def with_nulls(rng, values):
    return pa.array(values, mask=rng.random(len(values)) < 0.1)


@pytest.mark.parametrize("sql", QUERIES)
def test_the_rows_are_duckdbs(client, tmp_path, sql):
    rng = np.random.default_rng(2)
    tables = {
        "facts": {
            "item": with_nulls(rng, rng.integers(0, ITEMS + 50, FACTS)),
            "shop": with_nulls(rng, rng.integers(0, SHOPS + 1, FACTS)),
            "n": with_nulls(rng, rng.integers(0, 100, FACTS)),
        },
        "items": {
            "item": np.arange(ITEMS),
            "brand": [f"a brand with a long name {n}" for n in rng.integers(0, 40, ITEMS)],
            "colour": with_nulls(rng, rng.choice(["red", "green", "blue"], ITEMS)),
            "size": with_nulls(rng, rng.integers(0, 7, ITEMS)),
        },
        "shops": {
            "shop": np.arange(SHOPS),
            "town": [f"town {n % 5}" for n in range(SHOPS)],
            "region": [f"region {n % 2}" for n in range(SHOPS)],
        },
    }
    with duckdb.connect() as oracle:
        for name, columns in tables.items():
            pq.write_table(pa.table(columns), tmp_path / f"{name}.parquet")
            oracle.execute(f"CREATE VIEW {name} AS FROM '{tmp_path / name}.parquet'")
        rows = oracle.execute(sql).fetchall()
    expected = [tuple(None if cell is None else str(cell) for cell in row) for row in rows]
    assert sorted(client.rows(sql), key=repr) == sorted(expected, key=repr)


def test_a_dimension_whose_table_has_gaps(client):
    """Wide unique keys beyond L2 get a spread table, whose rows cannot serve as a dictionary."""
    sql = """SELECT name, count(*)
             FROM (SELECT n % 130000 * 900000000007 AS item FROM range(2200000) r(n)) facts
             LEFT JOIN (SELECT n * 900000000007 AS item, 'name ' || n % 7 AS name
                        FROM range(130000) r(n)) items USING (item)
             GROUP BY name ORDER BY name"""
    expected = [(name, str(count)) for name, count in duckdb.sql(sql).fetchall()]
    assert client.rows(sql) == expected


def test_tasks_keep_no_copies_of_a_dimensions_long_text(client):
    sql = """SELECT max(name || 'a'), max(name || 'b'), max(name || 'c')
             FROM (SELECT n % 20000 AS item FROM range(400000) r(n)) facts
             LEFT JOIN (SELECT n AS item, n || repeat('x', 400) AS name
                        FROM range(20000) r(n)) items USING (item)"""
    client.rows("SET operator_memory = '32MB'")
    assert client.rows(sql) == duckdb.sql(sql).fetchall()
    assert profile(client, sql)["Peak Memory"] < 32 << 20
