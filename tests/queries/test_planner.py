"""What sqllogictest cannot see of planning: names, positions, files, large and random queries.

The expected names and positions are PostgreSQL's.
"""

import random
import re
import struct
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import parquet_files as raw

NAMES = {
    "1": "?column?",
    "true": "?column?",
    "x": "x",
    "t.x": "x",
    "-x": "?column?",
    "x AS Total": "total",
    'x AS "Total"': "Total",
    "x::text": "x",
    "1::bigint": "int8",
    "1::int::text": "text",
    "1::double precision": "float8",
    "date '2024-01-01'": "date",
    "interval '1' day": "interval",
    "CASE WHEN true THEN x END": "case",
    "CASE WHEN true THEN 1 ELSE x END": "x",
    "(CASE WHEN true THEN 1 END)::int8": "int8",
    "coalesce(x, 1)": "coalesce",
    "count(*)": "count",
    "sum(x)::text": "sum",
    "current_user": "current_user",
}

# The caret marks where the error points.
POSITIONS = [
    "SELECT 1, ^nothing",
    "SELECT ^t.nothing FROM (VALUES (1)) AS t(x)",
    "SELECT 1 FROM ^nowhere",
    "SELECT 1 WHERE ^1 + 1",
    "SELECT 1 ^+ true",
    "SELECT count(*), 1 + ^x FROM (VALUES (1)) AS t(x)",
    "SELECT count(*), ^* FROM (VALUES (1)) AS t(x)",
    "SELECT sum(^count(*))",
    "SELECT 1 + ^count(*) GROUP BY 1",
    "SELECT 1 ORDER BY 1, ^2",
    "SELECT DISTINCT x FROM (VALUES (1)) AS t(x) ORDER BY ^x + 1",
    "SELECT x FROM (VALUES (1)) AS t(x) LIMIT 1 + ^x",
    "SELECT ^'x'::integer",
    "SELECT true^::date",
    "SELECT 1::^nothing",
    "SELECT interval ^'x' day",
    "VALUES (1), (^1, 2)",
    "VALUES (1), (^true)",
    "SELECT ^x FROM (SELECT 1 AS x) AS a, (SELECT 2 AS x) AS b",
    "SELECT * FROM (SELECT 1 AS x) AS a JOIN (SELECT 'y'::text AS y) AS b ON x ^= y",
    "SELECT * FROM (SELECT 1 AS x) AS a JOIN (SELECT 2) AS b ON ^x + 1",
    "SELECT * FROM (SELECT 1 AS x) AS a, (SELECT ^a.x) AS b",
    "SELECT * FROM (SELECT 1 AS x) AS a FULL JOIN LATERAL (SELECT ^x) AS b ON true",
    "WITH t AS (SELECT 1), ^t AS (SELECT 2) SELECT 3",
    "WITH ^t(a, b) AS (SELECT 1) SELECT 2",
    "WITH t AS (SELECT * FROM ^t) SELECT 1",
]


def test_result_names(client):
    result = client.execute(f"SELECT {', '.join(NAMES)} FROM (VALUES (1)) AS t(x) GROUP BY t.x")
    assert result.columns == list(NAMES.values())
    assert client.execute("VALUES (1, 2)").columns == ["column1", "column2"]


def test_error_positions(client):
    actual = {sql: client.error(sql.replace("^", "")).position for sql in POSITIONS}
    assert actual == {sql: sql.index("^") + 1 for sql in POSITIONS}


def test_connection_constants(server):
    client = server.connect(dbname="sales")
    assert client.rows("SELECT current_database(), current_user") == [("sales", "tester")]


@pytest.fixture
def hits(tmp_path):
    table = pa.table({"UserID": [1, 1, 2], "tags": [[1], [], None], "URL": ["a", "b", "c"]})
    pq.write_table(table, tmp_path / "hits.parquet")


@pytest.mark.usefixtures("hits")
def test_results_keep_the_stored_spelling(client):
    for source in ("hits", "public.hits", "'hits.parquet'", "read_parquet('hits.parquet') AS hits"):
        result = client.execute(f"SELECT userid, HITS.url FROM {source} WHERE USERID = 2")
        assert (result.columns, result.rows) == (["UserID", "URL"], [("2", "c")])
    assert client.value("SELECT max(public.hits.userid) FROM hits") == "2"
    assert client.error("SELECT other.hits.userid FROM hits").sqlstate == "42P01"


def test_an_unsupported_column_stops_only_queries_that_need_it(client, tmp_path):
    number = raw.Leaf(raw.INT32, [struct.pack("<i", 7)], 1)
    fields = [raw.field("id", number), raw.group("tags"), raw.field("url", number)]
    raw.write_fields(tmp_path / "hits.parquet", 1, *fields)
    assert client.value("SELECT max(c) FROM (SELECT * FROM hits ORDER BY 1) AS t(a, b, c)") == "7"
    for sql in (
        "SELECT * FROM hits",
        "SELECT count(tags) FROM hits",
        "SELECT tags FROM (SELECT * FROM hits)",
        "SELECT url FROM (SELECT DISTINCT * FROM hits)",
        "SELECT url FROM (SELECT * FROM hits ORDER BY 2)",
    ):
        error = client.error(sql)
        assert (error.sqlstate, '"tags"' in error.message) == ("0A000", True), sql


def test_explain_analyze(client):
    rows = client.rows("EXPLAIN ANALYZE SELECT value % 7, count(*) FROM range(100) GROUP BY 1")
    text = "\n".join(line for (line,) in rows)
    assert re.findall(r"actual rows=(\d+), time=[\d.]+ ms, peak memory=", text) == ["7", "100"]
    closing = {"Execution time", "Workers", "Peak memory", "Pool growth", "Page faults"}
    assert {line.split(": ")[0] for (line,) in rows} >= closing


def test_wide_queries(client):
    items = ", ".join(f"value + {i} AS c{i}" for i in range(5000))
    names = ", ".join(f"c{i}" for i in range(5000))
    sql = f"SELECT {names} FROM (SELECT {items} FROM range(1)) GROUP BY {names}"
    assert client.rows(sql) == [tuple(map(str, range(5000)))]


def test_stacked_projections_do_not_double_in_size(client):
    sql = "SELECT value::float8 AS x FROM range(2)"
    for _ in range(40):
        sql = f"SELECT x + x AS x FROM ({sql})"
    assert client.value(f"SELECT x FROM ({sql}) WHERE x > 0") == str(2**40)


def test_queries_that_multiply_in_size_are_refused(client):
    condition, query = "value = 0", "SELECT 1"
    for _ in range(60):
        condition = f"({condition}) BETWEEN false AND true"
        query = f"SELECT *, * FROM ({query})"
    assert client.error(f"SELECT {condition} FROM range(1)").sqlstate == "54001"
    assert client.error(query).sqlstate == "54011"


def random_expression(rng, depth=2):
    if depth == 0 or rng.random() < 0.45:
        return rng.choice(["a", "b", "c", "a", "b", "c", "2", "NULL::bigint"])
    left, right = (random_expression(rng, depth - 1) for _ in range(2))
    forms = ["({} + {})", "({} - {})", "({} % 3 * {} % 5)", "coalesce({}, {})", "nullif({}, {})"]
    return rng.choice([*forms, "({}::text::bigint + {})"]).format(left, right)


def random_condition(rng):
    left, right = random_expression(rng), random_expression(rng, 1)
    forms = ["{} >= {}", "{} <> {}", "{} IS NULL OR {} > 1", "{} < 9 AND {} IS NOT NULL"]
    return rng.choice(forms).format(left, right)


def random_query(rng, depth):
    """A stack of subqueries, each with the columns a, b and c."""
    if depth == 0:
        return "SELECT value % 4 AS a, nullif(value % 7, 3) AS b, value AS c FROM range(40)"
    items = [f"{random_expression(rng)}::bigint" for _ in range(3)]
    tail = f" WHERE {random_condition(rng)}" if rng.random() < 0.4 else ""
    if rng.random() < 0.3:
        items[2] = f"{rng.choice(['min', 'max', 'count'])}({items[2]})"
        tail += " GROUP BY 1, 2" + rng.choice(["", ", a", " HAVING count(*) > 1"])
    if rng.random() < 0.3:
        tail += f" ORDER BY 2 DESC NULLS LAST, 1, 3 LIMIT {rng.choice(['ALL', 9, 20])}"
        tail += rng.choice(["", " OFFSET 1"])
    columns = ", ".join(f"{item} AS {name}" for item, name in zip(items, "abc", strict=True))
    distinct = "DISTINCT " if rng.random() < 0.15 else ""
    return f"SELECT {distinct}{columns} FROM ({random_query(rng, depth - 1)}) AS t{tail}"


def test_rewrites_keep_the_answers_of_random_queries(client):
    rng = random.Random(1)
    with duckdb.connect() as oracle:
        for _ in range(80):
            sql = random_query(rng, rng.randint(1, 5))
            rows = oracle.sql(sql.replace("range(40)", "range(40) AS r(value)")).fetchall()
            expected = Counter(tuple(None if v is None else str(v) for v in row) for row in rows)
            for rewrites in ("on", "off"):
                client.set(rewrites=rewrites)
                assert Counter(client.rows(sql)) == expected, f"rewrites {rewrites}: {sql}"
