"""Scans of Parquet files: pruning, the column cache, streaming in a small budget, and range()."""

import datetime
import os
import random
import re
import struct

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.profiles import scan_facts

ROWS = 100_000
GROUP_ROWS = 10_000
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1


def mixed_table():
    """Columns that rise with the row, so that statistics differ, with patches of NULL and NaN."""
    rng = np.random.default_rng(1)
    row = np.arange(ROWS)
    real = row / 8.0
    real[(row // 7000 % 3 == 1) & (row % 50 == 0)] = np.nan
    real[80_000:90_000] = np.nan
    patchy = (row // GROUP_ROWS == 3) | ((row > 55_000) & (row % 11 == 0))
    return pa.table(
        {
            "id": row,
            "step": pa.array(row // 9000, pa.int16(), mask=patchy),
            "noise": pa.array(rng.integers(-50, 50, ROWS), pa.int32(), mask=row % 13 == 0),
            "wide": np.repeat(rng.integers(0, 40, ROWS // 4), 4) << 40,
            "measure": pa.array(real, mask=row % 997 == 0),
            "word": pa.array([f"a longer word {i // 6000:02}" for i in row], mask=patchy[::-1]),
            "flag": pa.array(row > 45_000, mask=patchy),
            "day": pa.array(row // 1000, pa.int32()).cast(pa.date32()),
        }
    )


CONSTANTS = {
    "id": lambda rng: rng.choice([-1, 0, 9999, 10_000, 30_720, 61_439, 99_999, 100_000]),
    "step": lambda rng: rng.randint(-1, 12),
    "noise": lambda rng: rng.randint(-51, 50),
    "wide": lambda rng: rng.randint(0, 40) << 40,
    "measure": lambda rng: f"'{rng.choice(['NaN', '-0', 'Infinity', '1250', '7000.5'])}'::float8",
    "word": lambda rng: f"'a longer word {rng.randint(0, 17):02}'",
    "flag": lambda rng: rng.choice(["true", "false"]),
    "day": lambda rng: (
        f"DATE '{datetime.date(1970, 1, 1) + datetime.timedelta(rng.randrange(99))}'"
    ),
}
OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]


def random_condition(rng, depth):
    if depth > 0 and rng.random() < 0.7:
        left, right = (random_condition(rng, depth - 1) for _ in range(2))
        return f"{rng.choice(['', '', 'NOT '])}(({left}) {rng.choice(['AND', 'OR'])} ({right}))"
    column = rng.choice(list(CONSTANTS))

    def constant():
        return "NULL" if rng.random() < 0.08 else CONSTANTS[column](rng)

    negation = rng.choice(["", "NOT "])
    return rng.choice(
        [
            f"{column} {rng.choice(OPERATORS)} {constant()}",
            f"{column} {rng.choice(OPERATORS)} {constant()}",
            f"{constant()} {rng.choice(OPERATORS)} {column}",
            f"{column} {negation}IN ({constant()}, {constant()}, {constant()})",
            f"{column} IS {negation}NULL",
            rng.choice([f"{negation}flag", "id % 7 = 0"]),
        ]
    )


def scan_report(client, sql):
    scan = scan_facts(client, sql)
    groups = scan["Row Groups"] - scan["Row Groups Pruned"]
    return {"groups": groups, "cached": scan["Chunks Cached"], "decoded": scan["Chunks Decoded"]}


@pytest.fixture(scope="module")
def mixed():
    return mixed_table()


@pytest.mark.parametrize(
    ("group_rows", "settings"),
    [
        (GROUP_ROWS, {"column_cache": "on"}),
        (ROWS, {"column_cache": "on", "morsel_rows": 7001, "batch_rows": 500}),
        (ROWS, {"column_cache": "off", "morsel_rows": 20_000}),
    ],
)
def test_filters_agree_with_duckdb(client, tmp_path, mixed, group_rows, settings):
    pq.write_table(mixed, tmp_path / "t.parquet", row_group_size=group_rows)
    oracle = duckdb.connect(config={"threads": 1})
    oracle.register("source", mixed)
    oracle.execute("CREATE TABLE t AS SELECT * FROM source")
    oracle.execute("PRAGMA disable_optimizer")  # So that no answer rests on DuckDB's own pruning.
    client.set(**settings)
    rng = random.Random(str(settings))
    for _ in range(50):
        condition = random_condition(rng, rng.randint(0, 2))
        sql = f"SELECT count(*), sum(id), sum(wide), sum(step), max(word) FROM t WHERE {condition}"
        expected = [None if cell is None else str(cell) for cell in oracle.sql(sql).fetchall()[0]]
        assert list(client.rows(sql)[0]) == expected, sql


@pytest.mark.parametrize(
    ("condition", "groups"),
    [
        ("id < 0", 0),
        ("id = 10000", 1),
        ("25000 > id", 3),
        ("id IN (5, 99999)", 2),
        ("id < 5 OR id > 85000", 3),
        ("NOT (id >= 10000 AND id < 90000)", 2),
        ("step IS NULL", 6),
        ("step IS NOT NULL", 9),
        ("word < 'a longer word 01'", 1),
        ("NOT flag", 4),
        ("day = DATE '1970-01-15'", 1),
        ("id % 2 = 0", 10),
    ],
)
def test_row_groups_are_pruned(client, tmp_path, mixed, condition, groups):
    pq.write_table(mixed, tmp_path / "t.parquet", row_group_size=GROUP_ROWS)
    assert scan_report(client, f"SELECT sum(noise) FROM t WHERE {condition}")["groups"] == groups


def test_only_needed_chunks_are_decoded_and_only_once(client, tmp_path, mixed):
    pq.write_table(mixed, tmp_path / "t.parquet", row_group_size=GROUP_ROWS)
    assert scan_report(client, "SELECT count(*) FROM t")["decoded"] == 0
    # The statistics decide the condition in all row groups but one.
    sql = "SELECT sum(noise) FROM t WHERE id >= 65000"
    assert scan_report(client, sql) == {"groups": 4, "cached": 0, "decoded": 5}
    assert scan_report(client, sql) == {"groups": 4, "cached": 5, "decoded": 0}
    sql = "SELECT sum(wide) FROM t WHERE id % 100000 = 12345"
    assert scan_report(client, sql) == {"groups": 10, "cached": 1, "decoded": 10}
    client.set(column_cache="off")
    assert scan_report(client, sql) == {"groups": 10, "cached": 0, "decoded": 11}


def test_earlier_conditions_guard_later_ones(client, tmp_path, mixed):
    pq.write_table(mixed, tmp_path / "t.parquet")
    expected = sum(value in (1, 2) for value in mixed["noise"].to_pylist())
    for guard in ("noise <> 0", "noise + 1 <> 1"):
        sql = f"SELECT count(*) FROM t WHERE {guard} AND 100 / noise >= 50"
        assert client.value(sql) == str(expected)
    assert client.error("SELECT count(*) FROM t WHERE 100 / noise >= 50").sqlstate == "22012"


def test_rows_keep_their_order(client, tmp_path, mixed):
    pq.write_table(mixed, tmp_path / "t.parquet", row_group_size=40_000)
    client.set(morsel_rows=3000)
    for _ in ("cold", "hot"):
        rows = client.rows("SELECT id FROM t WHERE id % 9 = 0")
        assert [int(cell) for (cell,) in rows] == list(range(0, ROWS, 9))


def test_a_replaced_file_is_not_served_stale(client, tmp_path):
    path = tmp_path / "t.parquet"
    for value in (1, 2, 3):
        pq.write_table(pa.table({"x": [value] * 1000}), tmp_path / "next")
        os.replace(tmp_path / "next", path)
        assert client.value("SELECT sum(x) FROM t") == str(value * 1000)


def test_false_statistics_are_an_error(client, tmp_path):
    path = tmp_path / "t.parquet"
    largest = 0x1122334455
    pq.write_table(pa.table({"x": [1, 2, largest]}), path, compression="none")
    data = path.read_bytes()
    footer = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
    lie = data[footer:].replace(struct.pack("<q", largest), struct.pack("<q", 2))
    path.write_bytes(data[:footer] + lie)
    error = client.error("SELECT x, count(*) FROM t GROUP BY x")
    assert error.sqlstate == "XX001"
    assert "t.parquet" in error.message
    assert "statistics" in error.message


@pytest.mark.parametrize("group_rows", [100_000, 3_000_000])
def test_a_file_larger_than_the_budget_is_scanned(start_server, tmp_path, group_rows):
    values = np.random.default_rng(2).integers(0, 2**40, 3_000_000)
    pq.write_table(
        pa.table({"a": values, "b": values[::-1]}),
        tmp_path / "t.parquet",
        row_group_size=group_rows,
        use_dictionary=False,
        compression="none",
    )
    client = start_server(workers=2, memory="24m").connect()
    expected = str(values[values[::-1] < 2**39].sum())
    for _ in range(2):
        assert client.value(f"SELECT sum(a) FROM t WHERE b < {2**39}") == expected


def test_memory_does_not_grow_with_the_file_when_nothing_is_cached(client, tmp_path):
    client.set(column_cache="off", max_workers=1, pruning="off")
    peaks = []
    for rows in (150_000, 900_000):
        numbers = pa.array(np.arange(rows) * 10**12)
        table = pa.table({"number": numbers, "word": numbers.cast(pa.string())})
        pq.write_table(table, tmp_path / "t.parquet", row_group_size=rows, use_dictionary=False)
        plan = client.rows("EXPLAIN ANALYZE SELECT max(number), max(word) FROM t")
        peaks += map(float, re.findall(r"Peak memory: ([\d.]+) MiB", str(plan)))
    assert peaks[1] < peaks[0] * 1.25


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_cached_text_outlives_its_reader(client, tmp_path, encoding):
    # Pages of long strings, and pages of short ones with a few long ones among them.
    words = [f"{i:0{40 if i // 9000 % 2 or i % 50 == 0 else 1}}" for i in range(40_000)]
    words[::777] = [None] * len(words[::777])
    pq.write_table(
        pa.table({"a": words, "b": words[::-1]}),
        tmp_path / "t.parquet",
        use_dictionary=encoding is None,
        dictionary_pagesize_limit=20_000,
        column_encoding=encoding,
        max_rows_per_page=4000,
    )
    for column, values in (("a", words), ("b", words[::-1]), ("a", words)):
        joined = client.value(f"SELECT string_agg(coalesce({column}, '-'), ',') FROM t")
        assert joined == ",".join(value or "-" for value in values)


@pytest.mark.parametrize(
    ("first", "last", "step"),
    [
        (0, 10_000, 7),
        (5, 5, 1),
        (5, 0, 1),
        (20, -20, -8),
        (INT64_MAX - 5, INT64_MAX, 1),
        (INT64_MIN + 6, INT64_MIN, -3),
        (INT64_MIN, INT64_MAX, INT64_MAX),
        (INT64_MAX, INT64_MIN, INT64_MIN),
    ],
)
def test_series_are_exact(client, first, last, step):
    client.set(morsel_rows=100, batch_rows=16)
    arguments = ", ".join(f"'{number}'::bigint" for number in (first, last, step))
    past_last = last + (1 if step > 0 else -1)
    for function, end in (("range", last), ("generate_series", past_last)):
        expected = list(range(first, end, step))
        sql = f"SELECT v FROM {function}({arguments}) AS t(v)"
        assert [int(v) for (v,) in client.rows(sql)] == expected
        filtered = client.rows(f"{sql} WHERE v > 1000 AND v % 2 = 0")
        assert [int(v) for (v,) in filtered] == [v for v in expected if v > 1000 and v % 2 == 0]


def test_a_series_needs_a_step(client):
    assert client.error("SELECT * FROM range(1, 10, 0)").sqlstate == "22023"
