"""Steps that one task does alone among a few workers, and that many workers share."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.threaded

WORKERS = 20


@pytest.fixture
def client(start_server):
    return start_server(workers=WORKERS, memory="2g").connect()


def write(path, **columns):
    pq.write_table(pa.table(columns), path, row_group_size=10_000, use_dictionary=False)


@pytest.mark.parametrize("copies", [1, 2])
def test_a_direct_join_table_over_a_wide_range(copies, client, tmp_path):
    rng = np.random.default_rng(copies)
    distinct = rng.choice(12_000_000, 140_000, replace=False)
    keys = rng.permutation(np.repeat(distinct, copies))
    probes = np.concatenate([distinct[::2], rng.integers(0, 12_000_000, 600_000)])
    write(tmp_path / "build.parquet", k=keys, v=keys % 1000)
    write(tmp_path / "probe.parquet", k=probes)
    client.set(morsel_rows=10_000)
    sql = "SELECT count(*), sum(v) FROM probe JOIN build USING (k)"
    matches = probes[np.isin(probes, distinct)]
    assert client.rows(sql) == [(str(len(matches) * copies), str((matches % 1000).sum() * copies))]
    assert "Table: direct" in str(client.rows(f"EXPLAIN ANALYZE {sql}"))


@pytest.mark.parametrize("order", ["", "ORDER BY n DESC"])
def test_tasks_whose_input_ends_before_their_gates_close(order, client, tmp_path):
    # Only the first row group has enough groups to end a trial. Key 1 stands out in no other, so it
    # wins only if every task has counted it.
    rng = np.random.default_rng(1)
    parts = [np.r_[np.repeat([1, 2, 3], [900, 930, 800]), rng.integers(9, 2**40, 7370)]]
    parts += [np.r_[1, 1, 1, np.repeat(rng.integers(9, 2**40, 769), 13)] for _ in range(WORKERS)]
    keys = np.concatenate([rng.permutation(part) for part in parts]) * 1_000_003
    write(tmp_path / "t.parquet", k=keys)
    client.set(morsel_rows=16_000)
    sql = f"SELECT k, count(*) AS n FROM t GROUP BY k {order} LIMIT 3"
    rows = [(int(key), int(count)) for key, count in client.rows(sql)]
    assert len(set(rows)) == 3
    assert all(count == (keys == key).sum() for key, count in rows)
    assert not order or [count for _, count in rows] == [900 + 3 * WORKERS, 930, 800]


def test_all_memory_comes_back_from_the_tasks_accounts(client):
    held = "SELECT memory_bytes FROM system.queries WHERE state = 'running'"
    before = client.value(held)
    client.set(morsel_rows=5000)
    groups = "SELECT DISTINCT value * 1000003 FROM range(300000)"
    assert client.value(f"SELECT count(*) FROM ({groups} ORDER BY 1 OFFSET 1)") == "299999"
    assert int(client.value(held)) < int(before) + 64 * 1024


def test_the_plan_does_not_depend_on_who_took_the_samples(client, start_server, tmp_path):
    rng = np.random.default_rng(2)
    write(tmp_path / "a.parquet", k=rng.integers(0, 5000, 60_000), v=rng.integers(0, 99, 60_000))
    write(tmp_path / "b.parquet", k=rng.integers(0, 5000, 50_000), w=rng.integers(0, 99, 50_000))
    sql = "EXPLAIN SELECT count(*) FROM a JOIN b USING (k) WHERE v % 7 = 1 AND w % 2 = 0"
    assert client.rows(sql) == start_server(workers=1).connect().rows(sql)
    samples = "SELECT count(*) FROM system.memory_blocks WHERE kind = 'sample'"
    assert int(client.value(samples)) > 0
