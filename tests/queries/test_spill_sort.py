"""Sorts and windows that do not fit in memory give DuckDB's answers."""

import re

import duckdb
import pytest

from support.server import Server

ROWS = 6000
TABLE = f"""
    SELECT i AS id, (hash(i) % 1000003)::bigint AS shuffled, 7 AS same,
           CASE WHEN hash(i, 1) % 10 > 0 THEN 0 WHEN i % 3 > 0 THEN i END AS skewed,
           CASE WHEN i % 4 > 0 THEN 0 ELSE i % 37 END AS part, i // 400 AS day,
           CASE WHEN i % 11 > 0 THEN repeat('long ', 20) || hash(i, 2) % 900 END AS word,
           repeat(md5(i::text), CASE WHEN i % 1500 = 0 THEN 9000 ELSE 1 END) AS wide
    FROM range({ROWS}) AS t(i)
"""
UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spill_sort")


@pytest.fixture(scope="module")
def oracle(folder):
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(f"CREATE TABLE t AS {TABLE}")
    connection.execute(f"COPY t TO '{folder}/t.parquet' (ROW_GROUP_SIZE 2048)")
    return connection


@pytest.fixture(scope="module")
def shared_server(folder, oracle):
    with Server(folder, workers=3) as server:
        yield server


@pytest.fixture
def cramped(shared_server):
    with shared_server.connect() as client:
        client.set(operator_memory="'64kB'", morsel_rows=500, batch_rows=200)
        yield client


def spilled_bytes(client, sql, node):
    plan = "\n".join(row[0] for row in client.rows(f"EXPLAIN ANALYZE {sql}"))
    found = re.search(rf"{node}\b(?:(?!->).)*?Spilled: ([\d.]+) (\w+)", plan, re.DOTALL)
    return float(found[1]) * UNITS[found[2]] if found else 0


def as_text(rows):
    return [tuple(None if cell is None else str(cell) for cell in row) for row in rows]


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ("id", ""),
        ("id DESC", "LIMIT 2500 OFFSET 2000"),
        ("shuffled", "LIMIT 3000"),
        ("same", ""),
        ("skewed DESC NULLS FIRST", ""),
        ("word DESC NULLS LAST", "LIMIT 2500 OFFSET 2000"),
        ("wide", ""),
    ],
)
def test_a_sort_is_stable(cramped, oracle, keys, limit):
    sql = f"SELECT id, word, wide FROM t ORDER BY {keys}"
    expected = oracle.execute(f"{sql}, id {limit}").fetchall()
    assert cramped.rows(f"{sql} {limit}") == as_text(expected)
    assert spilled_bytes(cramped, f"{sql} {limit}", "Sort") > 0


def test_a_small_limit_does_not_spill(cramped):
    assert spilled_bytes(cramped, "SELECT * FROM range(50000) ORDER BY -value LIMIT 9", "Sort") == 0


CALLS = """
    rank() OVER w, dense_rank() OVER w, (percent_rank() OVER w * 1e6 + 0.25)::int,
    (cume_dist() OVER w * 1e6 + 0.25)::int, sum(shuffled) OVER w, max(word) OVER w,
    count(DISTINCT word) OVER w, count(*) OVER (w RANGE BETWEEN 90 PRECEDING AND 5 FOLLOWING),
    min(shuffled) OVER (w GROUPS BETWEEN 30 PRECEDING AND 2 FOLLOWING EXCLUDE TIES),
    row_number() OVER u, ntile(7) OVER u, lag(word, 700) OVER u, lead(wide || '!') OVER u,
    first_value(word) OVER u, nth_value(word, 300) OVER u,
    last_value(word) OVER (u ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),
    quantile_disc(shuffled, 0.5) OVER (u ROWS 100 PRECEDING),
    count(DISTINCT word) OVER (u ROWS 100 PRECEDING),
    lag(word IGNORE NULLS) OVER u, min(word) OVER (u ROWS BETWEEN 900 PRECEDING AND 9 FOLLOWING),
    sum(skewed) OVER (u ROWS BETWEEN 800 PRECEDING AND 790 PRECEDING),
    quantile_disc(word, 0.3) OVER (u ROWS 700 PRECEDING),
    sum(DISTINCT shuffled % 999) OVER (u ROWS 700 PRECEDING)
"""


@pytest.mark.threaded
@pytest.mark.parametrize("partition", ["", "PARTITION BY part", "PARTITION BY day, same"])
def test_windows(cramped, oracle, partition):
    sql = f"""SELECT id, word, {CALLS} FROM t
              WINDOW w AS ({partition} ORDER BY shuffled), u AS ({partition} ORDER BY part, id)"""
    assert sorted(cramped.rows(sql), key=lambda row: int(row[0])) == as_text(
        oracle.execute(f"{sql} ORDER BY id").fetchall()
    )
    assert spilled_bytes(cramped, sql, "Window") > 0


@pytest.mark.parametrize(
    "select",
    [
        "id, row_number() OVER (ORDER BY word NULLS LAST, id)",
        "ntile(9) OVER (ORDER BY shuffled)",
        "id, word, row_number() OVER (), max(word) OVER (), quantile_disc(shuffled, 0.5) OVER ()",
        "id, count(*) OVER (PARTITION BY word), max(wide) OVER (PARTITION BY word)",
    ],
)
def test_windows_without_some_keys_or_columns(cramped, oracle, select):
    sql = f"SELECT {select} FROM t"
    assert sorted(cramped.rows(sql), key=str) == sorted(
        as_text(oracle.execute(sql).fetchall()), key=str
    )
    assert spilled_bytes(cramped, sql, "Window") > 0


def test_more_distinct_values_than_one_run_holds(start_server):
    client = start_server(workers=2).connect()
    client.set(operator_memory="'64kB'")
    sql = """
        SELECT sum(kinds * k), sum(middle::bigint) FROM (
            SELECT k, count(DISTINCT v) FILTER (k % 3 > 0) OVER (ORDER BY k) AS kinds,
                   quantile_disc(v, 0.5) OVER (ORDER BY k // 4000) AS middle
            FROM (SELECT range AS k, nullif(range * 7919 % 20011, 5)::text AS v FROM range(40000)))
    """
    assert client.rows(sql) == as_text(duckdb.execute(sql).fetchall())


@pytest.mark.unsanitized
@pytest.mark.parametrize("key", ["value", "-value", "value / 999990", "value * 7919 % 1000003"])
def test_rows_are_written_about_once(start_server, key):
    """A split writes again only the extents that it cuts, which are few in ranges of this size."""
    client = start_server(workers=1).connect()
    client.set(operator_memory="'12MB'")
    sql = f"SELECT {key} AS k FROM range(1000000) ORDER BY k OFFSET 999999"
    assert 0.9 < spilled_bytes(client, sql, "Sort") / (16 * 1_000_000) < 1.3


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("rows", "calls"),
    [
        (
            1_000_000,
            "rank() OVER w * k, sum(v) OVER w, lag(v, 400000) OVER w, "
            "max(v) OVER (w ROWS 50 PRECEDING)",
        ),
        (
            150_000,
            "count(DISTINCT v // 2) OVER w, quantile_disc(k, 0.5) OVER (w ROWS 3000 PRECEDING), "
            "count(DISTINCT k // 2) OVER (w ROWS 3000 PRECEDING), length(max(long) OVER w)",
        ),
        (
            600_000,
            "quantile_disc(k, 0.5) OVER (), row_number() OVER (), count(long) OVER (), "
            "length(max(long) OVER ())",
        ),
    ],
    ids=["streams", "ids", "totals"],
)
def test_one_partition_larger_than_the_budget(start_server, rows, calls):
    server = start_server(workers=2, memory="16m")
    sql = f"""
        SELECT sum(a), sum(b), sum(c), sum(d) FROM (
            SELECT {calls}
            FROM (SELECT range * 7919 % 1000003 AS k, range AS v,
                         repeat('long ', 6) || range AS long
                  FROM range({rows}))
            WINDOW w AS (ORDER BY k)) AS t(a, b, c, d)
    """
    assert server.connect().rows(sql) == as_text(duckdb.execute(sql).fetchall())
    with open(f"/proc/{server.process.pid}/status") as status:
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
    assert peak_kib < 40 * 1024
