"""ASOF joins, pivots and samples over files that are too large for the .test scripts."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def events(rng, rows):
    times = rng.permutation(3 * rows)[:rows] * (30_000 // rows)
    return pa.table(
        {
            "id": np.arange(rows),
            "k": pa.array(rng.integers(0, 20, rows), mask=rng.random(rows) < 0.05),
            "tag": [f"a rather long tag {i}" for i in rng.integers(0, 3, rows)],
            "t": pa.array(times, mask=rng.random(rows) < 0.05),
            "stamp": [f"a moment in time {t:07}" for t in times],
            "x": times / 8,
        }
    )


@pytest.mark.parametrize("op", [">=", ">", "<=", "<"])
def test_asof_agrees_with_duckdb(client, tmp_path, op):
    rng = np.random.default_rng(1)
    oracle = duckdb.connect(config={"threads": 1})
    for name, rows in [("l", 10_000), ("r", 5000)]:
        table = events(rng, rows)
        pq.write_table(table, tmp_path / f"{name}.parquet", row_group_size=3000)
        oracle.register(name, table)
    for kind, keys, order in [
        ("", [], "t"),
        ("LEFT", ["k"], "t"),
        ("", ["tag", "k"], "x"),
        ("LEFT", ["tag"], "stamp"),
    ]:
        on = " AND ".join([f"l.{key} = r.{key}" for key in keys] + [f"l.{order} {op} r.{order}"])
        sql = (
            "SELECT concat_ws(' ', count(*), count(r.id), sum(l.id * r.id))"
            f" FROM l ASOF {kind} JOIN r ON {on}"
        )
        assert client.value(sql) == oracle.execute(sql).fetchone()[0], sql


@pytest.mark.parametrize("method", ["BERNOULLI (30)", "SYSTEM (30)", "reservoir(90000)"])
def test_a_seed_fixes_the_sample(client, tmp_path, method):
    table = pa.table({"id": np.arange(300_000)})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=70_000)
    sql = "SELECT count(*), sum(id) FROM t TABLESAMPLE " + method + " REPEATABLE ({})"
    expected = client.rows(sql.format(1))
    assert 45_000 < int(expected[0][0]) < 135_000
    assert client.rows(sql.format(2)) != expected
    client.set(max_workers=1, batch_rows=333, morsel_rows=5001, column_cache="off")
    assert client.rows(sql.format(1)) == expected


def test_a_system_sample_keeps_whole_blocks(client, tmp_path):
    pq.write_table(pa.table({"id": np.arange(128 * 2048)}), tmp_path / "t.parquet")
    sizes = "SELECT count(*) AS n FROM t TABLESAMPLE SYSTEM (50) GROUP BY id / 2048"
    assert client.rows(f"SELECT min(n), count(*) < 128 FROM ({sizes})") == [("2048", "t")]


def test_nested_pivots_find_their_values_once(client):
    sql = "SELECT 1 AS v"
    for _ in range(30):
        sql = f"SELECT a + 1 AS v FROM (PIVOT (SELECT 'a' AS k, v FROM ({sql})) ON k USING max(v))"
    assert client.value(sql) == "31"
