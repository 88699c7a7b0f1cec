"""What execution does besides answering: strategies, row order, and memory."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.threaded

ROWS = 1_200_000


def analyze(client, sql):
    return "\n".join(line for (line,) in client.rows(f"EXPLAIN ANALYZE {sql}"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("execution")
    rng = np.random.default_rng(1)
    ids = rng.integers(-(2**63), 2**63, ROWS)
    columns = {
        "many": ids,
        "runs": np.repeat(ids[: ROWS // 4], 4),
        "few": ids[rng.integers(0, 5000, ROWS)].astype(np.float64),
        "dense": rng.integers(-50, 50, ROWS),
        "word": pa.array(["red", "green", None]).take(rng.integers(0, 3, ROWS)),
    }
    pq.write_table(pa.table(columns), folder / "t.parquet", row_group_size=200_000)
    return folder


@pytest.mark.parametrize(
    ("key", "setting", "expected"),
    [
        ("dense", "auto", "Strategy: array"),
        ("word, dense", "auto", "Strategy: array"),
        ("few + dense % 2", "auto", "Strategy: hash"),
        ("many", "auto", "Strategy: radix"),
        ("runs", "auto", r"Runs: 3\d{5}\b"),
        ("many", "hash", "Strategy: hash"),
        ("dense", "radix", "Strategy: radix"),
    ],
)
def test_the_strategy_follows_the_data(folder, start_server, key, setting, expected):
    client = start_server(folder, workers=2, memory="1g").connect()
    client.set(aggregate_strategy=setting)
    assert re.search(expected, analyze(client, f"SELECT count(*) FROM t GROUP BY {key}"))


@pytest.mark.parametrize("strategy", ["auto", "hash", "radix"])
@pytest.mark.parametrize("key", ["many", "runs"])
def test_partitioned_groups_read_back(folder, start_server, key, strategy):
    ids, counts = np.unique(pq.read_table(folder / "t.parquet")[key], return_counts=True)
    client = start_server(folder, workers=3, memory="400m").connect()
    client.set(aggregate_strategy=strategy)
    sql = f"SELECT count(*), sum(k), max(n) FROM (SELECT {key} k, count(*) n FROM t GROUP BY 1)"
    assert client.rows(sql) == [(str(len(ids)), str(sum(ids.tolist())), str(counts.max()))]


def test_a_hot_run_does_not_grow_the_pool(folder, start_server):
    client = start_server(folder, workers=1).connect()
    sql = "SELECT count(*) FROM (SELECT count(*), many FROM t GROUP BY many)"
    assert "Pool growth: 0 B" not in analyze(client, sql)
    assert "Pool growth: 0 B" in analyze(client, sql)


def test_rows_keep_their_order_on_many_workers(start_server):
    client = start_server(workers=4).connect()
    client.set(batch_rows=50, morsel_rows=700)
    rows = client.rows("SELECT value FROM range(120000) WHERE value % 5000 < 3000")
    assert [int(value) for (value,) in rows] == [n for n in range(120000) if n % 5000 < 3000]


def test_a_large_sort_is_in_order_throughout(folder, start_server):
    client = start_server(folder, workers=3).connect()
    table = pq.read_table(folder / "t.parquet", filters=[("dense", ">=", 42)])
    order = [("word", "descending"), ("dense", "ascending"), ("many", "ascending")]
    expected = table.sort_by(order)["many"].to_pylist()
    rows = client.rows(
        "SELECT many FROM t WHERE dense >= 42 ORDER BY word DESC NULLS LAST, dense, many"
    )
    assert [int(value) for (value,) in rows] == expected


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT string_agg(repeat('x', 1000), '') FROM range(60000) GROUP BY value % 2",
        "SELECT repeat('x', 30000000 + value::int) AS s FROM range(3) ORDER BY s",
    ],
)
def test_an_exhausted_budget_fails_only_the_query(start_server, sql):
    client = start_server(workers=2, memory="24m").connect()
    for _ in range(2):
        assert client.error(sql).sqlstate == "53200"
        grouped = "SELECT count(*) FROM (SELECT value * 7919 FROM range(500000) GROUP BY 1)"
        assert client.value(grouped) == "500000"


def test_a_group_too_large_for_one_step_is_sorted_stably(client):
    # Nine in ten rows share three keys, so that the first split leaves a long run.
    def key(i):
        return i % 3 if i % 10 else i * 7919 % 1000003 * 1000

    rows = 300_000
    found = client.rows(
        f"""SELECT string_agg(i::text, ',' ORDER BY
                CASE WHEN i % 10 > 0 THEN i % 3 ELSE i * 7919 % 1000003 * 1000 END)
            FROM range({rows}) AS r(i)"""
    )
    assert found[0][0].split(",") == [str(i) for i in sorted(range(rows), key=key)]
