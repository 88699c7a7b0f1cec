"""Queries that run in stages, inside one process: their answers, and the cuts that EXPLAIN shows.

An answer must be the one that the same query gives without stages, which the other tests check.
"""

import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.server import Server

ROWS = 6000


def write_tables(folder):
    ids = range(ROWS)
    floats = [0.0, -0.0, float("nan"), -float("nan"), 1.5, None, float("inf")]
    facts = {
        "id": pa.array(ids, pa.int64()),
        "k": pa.array([None if i % 31 == 0 else i * 7919 % 500 for i in ids], pa.int32()),
        "hot": pa.array([i % 9 if i % 5 == 0 else 4 for i in ids], pa.int16()),
        "s": [None if i % 17 == 0 else f"{'long enough text ' * (i % 3)}{i % 41}" for i in ids],
        "f": [floats[i % len(floats)] for i in ids],
        "d": pa.array([Decimal(i % 97) / 4 for i in ids], pa.decimal128(30, 2)),
        "span": [i % 50 for i in ids],
        "tags": [[i % 3, i % 4][: i % 3] for i in ids],
    }
    pq.write_table(pa.table(facts), folder / "facts.parquet", row_group_size=250)
    keys = [None if i % 50 == 0 else i + 200 for i in range(600)]
    dims = {"k": pa.array(keys, pa.int64()), "w": [i % 13 for i in range(600)]}
    pq.write_table(pa.table(dims), folder / "dims.parquet", row_group_size=50)


@pytest.fixture(scope="module")
def staged_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    write_tables(folder)
    with Server(folder, workers=2) as server:
        yield server


@pytest.fixture
def client(staged_server):
    with staged_server.connect() as connected:
        connected.set(partitions=0, partition_min_rows=0, statement_timeout=10_000)
        yield connected


# The order of these results is defined.
ORDERED = [
    "SELECT * FROM facts",
    "SELECT id, s FROM facts WHERE k < 9 LIMIT 50 OFFSET 30",
    "SELECT id FROM facts OFFSET 5990",
    "SELECT id FROM facts ORDER BY hot",
    "SELECT id FROM facts ORDER BY s DESC NULLS LAST, f",
    "SELECT id FROM facts ORDER BY tags, span * interval '1h' DESC, d",
    "SELECT id FROM facts WHERE id < 0 ORDER BY k",
    "SELECT * FROM facts ORDER BY hot DESC LIMIT 7 OFFSET 3",
    "SELECT id FROM facts ORDER BY k FETCH FIRST 3 ROWS WITH TIES",
    "SELECT id FROM facts WHERE k = 3 UNION ALL SELECT 1 UNION ALL SELECT count(*) FROM dims"
    " UNION ALL SELECT w FROM dims",
    "SELECT first(id), last(s), arg_max(id, hot), string_agg(s, ''), mode(k) FROM facts",
    "SELECT first(id), last(id), arg_min(id, hot) FROM (SELECT * FROM facts ORDER BY s)",
    "SELECT k, first(s), last(id), arg_max(id, hot) FROM facts GROUP BY k ORDER BY k",
    "SELECT k, array_agg(id), median(d) FROM facts GROUP BY k ORDER BY k",
    "SELECT hot, count(DISTINCT k), array_agg(id), first(id) FROM facts GROUP BY hot ORDER BY 1",
    "SELECT hot, count(DISTINCT k), first(id), last(id) FROM facts GROUP BY hot ORDER BY 1",
    "SELECT hot, count(DISTINCT k) AS n FROM facts GROUP BY hot ORDER BY n DESC, hot LIMIT 2",
    "SELECT s, count(*) AS n FROM facts GROUP BY s ORDER BY n DESC, s LIMIT 4",
    "SELECT id FROM facts TABLESAMPLE BERNOULLI (5) REPEATABLE (7)",
    "SELECT id, sum(k) OVER (ORDER BY hot ROWS 2 PRECEDING) FROM facts",
    "SELECT id, lag(id) OVER (PARTITION BY k ORDER BY hot) FROM facts",
    "SELECT id, count(*) OVER (PARTITION BY hot, s) FROM facts LIMIT 3000",
    "SELECT count(*) FROM (SELECT DISTINCT k FROM facts LIMIT 20)",
    "SELECT min(n) > 9 FROM (SELECT count(*) AS n FROM facts GROUP BY k LIMIT 20)",
    "SELECT count(*) FROM (SELECT id FROM facts GROUP BY id LIMIT 90) JOIN facts USING (id)",
    "SELECT count(*), count(DISTINCT id) FROM (SELECT id, random() AS r FROM facts ORDER BY r)",
    "SELECT sum(n) FROM (SELECT count(*) AS n FROM facts GROUP BY floor(random() * 50))",
    "SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY floor(random() * 50)) AS r FROM facts)"
    " WHERE r > 0",
    "WITH r AS (SELECT id, random() AS x FROM facts)"
    " SELECT count(*) FROM r AS a JOIN r AS b USING (x, id)",
    "SELECT count(DISTINCT t) FROM (SELECT now() + id * interval '0' AS t FROM facts)",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    " SELECT count(*) FROM (SELECT 1 FROM n WHERE i < (SELECT sum(k) FROM facts) LIMIT 5)",
]

UNORDERED = [
    "SELECT f = 0, count(*) FROM facts GROUP BY f",
    "SELECT count(*) FROM facts GROUP BY"
    " CASE WHEN id % 3 = 0 THEN span * interval '24 hours' ELSE span * interval '1 day' END",
    "SELECT count(*) FROM facts GROUP BY (hot || repeat(' ', id::int % 3))::bpchar, tags",
    "SELECT count(*) FROM facts GROUP BY ('[' || hot || repeat('.0', id::int % 2) || ']')::jsonb",
    "SELECT id, count(*), max(s) FROM facts GROUP BY id",
    "SELECT hot, s, avg(d), count(k) FROM facts GROUP BY ROLLUP (hot, s)",
    *(
        f"SELECT id, w FROM facts AS a {kind} JOIN dims AS b ON {condition}"
        for kind in ("INNER", "LEFT", "RIGHT", "FULL")
        for condition in ("a.k = b.k", "a.d = b.w AND a.k < b.k - 600", "id < b.k - 790")
    ),
    "SELECT b.k, count(*) FROM facts AS a LEFT JOIN dims AS b ON a.k = b.k GROUP BY b.k",
    "SELECT a.k, count(*) FROM facts AS a FULL JOIN dims AS b ON a.k = b.k GROUP BY a.k",
    "SELECT count(*) FROM facts AS a JOIN dims AS b ON a.k IS NOT DISTINCT FROM b.k",
    "SELECT count(*) FROM facts AS a JOIN dims AS b ON a.k = b.k OR a.id = b.w",
    "SELECT count(*) FROM facts AS a JOIN facts AS b ON a.k = b.k AND a.hot = b.hot"
    " JOIN (SELECT hot, k FROM facts GROUP BY hot, k) AS c ON c.k = a.k AND c.hot = a.hot",
    "SELECT id, k IN (SELECT k FROM dims), k NOT IN (SELECT k FROM dims WHERE k > 0) FROM facts",
    "SELECT id, k IN (SELECT k FROM dims WHERE w > 99) FROM facts",
    "SELECT id FROM facts WHERE (k, hot) NOT IN (SELECT k, w FROM dims)",
    "SELECT w FROM dims WHERE EXISTS (SELECT FROM facts WHERE facts.k = dims.k)",
    "SELECT w FROM dims WHERE NOT EXISTS (SELECT FROM facts WHERE facts.k > dims.k)",
    "SELECT id, b.k FROM facts AS a ASOF LEFT JOIN dims AS b ON a.hot = b.w AND a.id >= b.k",
    "SELECT b.k, id FROM dims AS b ASOF JOIN facts AS a ON b.k >= a.id",
    "SELECT sum(id * x) FROM (SELECT id, lag(id) OVER (PARTITION BY k) AS x FROM facts)",
    "SELECT id FROM facts QUALIFY row_number() OVER (PARTITION BY s ORDER BY hot) <= 3",
    "SELECT id FROM facts QUALIFY rank() OVER (PARTITION BY hot ORDER BY k) <= 2",
    "SELECT k FROM facts EXCEPT ALL SELECT k FROM dims",
    "WITH t AS (SELECT k, count(*) AS n FROM facts GROUP BY k)"
    " SELECT a.k FROM t AS a JOIN t AS b USING (k) WHERE a.n < (SELECT max(n) FROM t)",
    "WITH RECURSIVE g AS (SELECT k, max(w) AS w FROM dims GROUP BY k), r(k) AS"
    " (SELECT k FROM g WHERE w = 1 UNION SELECT r.k + w FROM r JOIN g USING (k)) SELECT k FROM r",
    "SELECT relname, count(*) FROM pg_class JOIN facts ON id = length(relname) GROUP BY 1",
    "SELECT hot, count(has_table_privilege('facts', CASE WHEN id >= 0 THEN 'select' END))"
    " FROM facts GROUP BY hot",
]


@pytest.mark.threaded
@pytest.mark.parametrize(("partitions", "min_rows"), [(1, 0), (3, 0), (16, 1000)])
def test_same_answers(client, partitions, min_rows):
    for sql in ORDERED + UNORDERED:
        arrange = list if sql in ORDERED else lambda rows: sorted(rows, key=repr)
        client.set(partitions=0)
        expected = client.execute(sql)
        client.set(partitions=partitions, partition_min_rows=min_rows)
        actual = client.execute(sql)
        assert (actual.columns, actual.type_oids) == (expected.columns, expected.type_oids), sql
        is_same = arrange(actual.rows) == arrange(expected.rows)
        assert is_same, sql


def test_an_error_in_a_task_is_the_query_s(client):
    client.set(partitions=3)
    error = client.error("SELECT k, sum(1 / (id - 4321)) FROM facts GROUP BY k")
    assert error.sqlstate == "22012"
    assert client.value("SELECT count(DISTINCT hot) FROM facts") == "9"


def test_a_sample_of_keys_does_not_fail_on_rows_that_the_scan_skips(start_server, tmp_path):
    path = tmp_path / "t.parquet"
    rows = {"id": range(2000), "s": [f"{'old' if i < 1900 else 'new'} {i}" for i in range(2000)]}
    options = {"row_group_size": 100, "compression": "none", "write_page_checksum": True}
    pq.write_table(pa.table(rows), path, write_statistics=["id"], **options)
    path.write_bytes(path.read_bytes().replace(b"old ", b"bad "))
    client = start_server().connect()
    client.set(partitions=3, partition_min_rows=0)
    sql = "SELECT s FROM t WHERE id >= 1800 GROUP BY s"
    assert client.error(sql).sqlstate == "XX001"
    assert len(client.rows(sql.replace("1800", "1900"))) == 100


def test_a_task_can_be_cancelled(client):
    client.set(partitions=3, statement_timeout=50)
    assert client.error("SELECT sum(value % 7) FROM range(100000000000000)").sqlstate == "57014"


# ---- EXPLAIN


def nodes(node):
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)


def explained(client, sql, node_type):
    [plan] = json.loads(client.value(f"EXPLAIN (PARTITIONS 4, FORMAT json) {sql}"))
    return [node for node in nodes(plan["Plan"]) if node["Node Type"] == node_type]


def exchanges(client, sql):
    stages = explained(client, sql, "Stage")
    return sorted(stage["Exchange"][0].split()[0] for stage in stages if "Exchange" in stage)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT id + 1 FROM facts UNION ALL SELECT k FROM dims", []),
        ("SELECT sum(k) FROM facts", ["gather"]),
        ("SELECT k, count(*) FROM facts GROUP BY k", ["hash"]),
        ("SELECT * FROM facts ORDER BY k", ["broadcast", "range"]),
        ("SELECT k FROM facts ORDER BY k LIMIT 3", ["gather"]),
        ("SELECT id FROM facts JOIN dims USING (k)", ["hash", "hash"]),
        # Rows that lie together already are not sent again.
        ("SELECT k, s, count(*) FROM facts JOIN dims USING (k) GROUP BY 1, 2", ["hash", "hash"]),
        ("SELECT rank() OVER (PARTITION BY k ORDER BY count(*)) FROM facts GROUP BY k", ["hash"]),
        (
            "SELECT n, w FROM (SELECT k, count(*) AS n FROM facts GROUP BY k) JOIN dims USING (k)",
            ["hash", "hash"],
        ),
        # What may differ in a second run is first kept whole.
        (
            "SELECT 1 FROM (SELECT id, random() AS r FROM facts) JOIN dims ON r = w",
            ["forward", "hash", "hash"],
        ),
    ],
)
def test_exchanges(client, sql, expected):
    assert exchanges(client, sql) == expected


def test_a_small_side_is_broadcast_and_still_filters_the_scan(client):
    sql = "SELECT id FROM facts JOIN dims USING (k) WHERE w = 1"
    assert not any("Key Filters" in scan for scan in explained(client, sql, "Seq Scan"))
    client.set(partition_min_rows=1000)
    assert exchanges(client, sql) == ["broadcast"]
    assert any("Key Filters" in scan for scan in explained(client, sql, "Seq Scan"))


def test_a_grouping_reduces_first_unless_its_key_is_unique(client):
    assert len(explained(client, "SELECT k, min(s) FROM facts GROUP BY k", "Aggregate")) == 2
    assert len(explained(client, "SELECT id, min(s) FROM facts GROUP BY id", "Aggregate")) == 1


def test_a_sample_shows_that_groups_are_few(client):
    client.set(partition_min_rows=200)
    assert exchanges(client, "SELECT s, count(*) FROM facts GROUP BY s ORDER BY s") == ["gather"]
    assert exchanges(client, "SELECT k, count(*) FROM facts GROUP BY k") == ["hash"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT rank() OVER (ORDER BY k) FROM facts", "a window has no PARTITION BY"),
        ("SELECT median(k) FROM facts", "an aggregate needs all the rows"),
        ("SELECT 1 FROM facts FULL JOIN dims ON id < w", "needs an equality"),
    ],
)
def test_a_single_task_has_its_reason(client, sql, reason):
    lines = [line for (line,) in client.rows(f"EXPLAIN (PARTITIONS 4) {sql}")]
    assert "1 task" in lines[0]
    assert "Not split: " in lines[1] and reason in lines[1]
    assert reason in client.value(f"EXPLAIN (PARTITIONS 4, FORMAT html) {sql}")


def test_a_temporary_table_is_read_on_the_driver(client):
    client.execute("CREATE TEMP TABLE mine AS SELECT * FROM dims")
    stages = explained(client, "SELECT id FROM facts JOIN mine USING (k)", "Stage")
    assert sum("on the driver" in stage["Title"] for stage in stages) == 1
    assert stages[0]["Tasks"] == 4


@pytest.mark.parametrize(
    ("statement", "sqlstate"),
    [
        ("(PARTITIONS 0) SELECT 1", "22023"),
        ("(PARTITIONS 5000) SELECT 1", "22023"),
        ("(PARTITIONS many) SELECT 1", "22023"),
        ("(PARTITIONS) SELECT 1", "22023"),
        ("(PARTITIONS 2, ANALYZE) SELECT 1", "0A000"),
        ("(PARTITIONS 2) CREATE TEMP TABLE t AS SELECT 1", "0A000"),
    ],
)
def test_bad_options(client, statement, sqlstate):
    assert client.error(f"EXPLAIN {statement}").sqlstate == sqlstate
