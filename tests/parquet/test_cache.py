"""The column cache: what it admits, keeps and shows, and that it never serves an old file."""

import json
import os
import threading

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from support.profiles import chunks


def write_numbers(path, rows, group_rows=100_000):
    values = np.random.default_rng(rows).integers(0, 2**40, rows)
    options = {"use_dictionary": False, "compression": "none", "row_group_size": group_rows}
    pq.write_table(pa.table({"n": values}), path, **options)
    return values


def test_bulky_text_is_kept_at_its_second_scan(client, tmp_path):
    rows = 30_000
    table = pa.table({"n": range(rows), "long": [f"{row:0600}" for row in range(rows)]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=rows // 2)
    sql = "SELECT sum(n) FROM t WHERE long LIKE '%7'"
    assert [chunks(client, sql) for _ in range(3)] == [(0, 4, 4), (0, 4, 0), (4, 0, 0)]
    assert client.value(sql) == str(sum(range(7, rows, 10)))

    client.execute("SELECT drop_cache()")
    assert chunks(client, sql) == (0, 4, 4)
    client.execute("SELECT drop_cache(); SELECT pg_prewarm('t')")
    assert chunks(client, sql) == (4, 0, 0)


def test_a_large_filtered_scan_is_kept_when_another_query_comes(client, tmp_path):
    values = write_numbers(tmp_path / "t.parquet", 1_200_000, group_rows=1_200_000)
    sql = "SELECT sum(n) FROM t WHERE n % 2 = 0"
    assert [chunks(client, sql) for _ in range(3)] == [(0, 1, 1), (0, 1, 0), (1, 0, 0)]
    assert client.value(sql) == str(values[values % 2 == 0].sum())


def test_one_query_is_one_visit_unless_it_recurses(client, tmp_path):
    kept = "SELECT count(*) FROM system.memory_blocks WHERE kind = 'chunk'"
    values = write_numbers(tmp_path / "t.parquet", 1_200_000, group_rows=1_200_000)
    halves = [f"(SELECT sum(n) FROM t WHERE n % 2 = {rest})" for rest in (0, 1)]
    assert client.value(f"SELECT {' + '.join(halves)}") == str(values.sum())
    assert client.value(kept) == "0"

    client.execute("SELECT drop_cache()")
    client.set(rewrites="off")
    steps = """WITH RECURSIVE r(step) AS (
                   SELECT 0::bigint UNION SELECT step + 1 FROM t JOIN r ON n % 4 = step
                   WHERE n % 2 >= 0)
               SELECT count(*) FROM r"""
    assert client.value(steps) == "5"
    assert client.value(kept) == "1"


def test_large_scans_do_not_flush_the_cache(start_server, tmp_path):
    write_numbers(tmp_path / "small.parquet", 500_000)
    values = write_numbers(tmp_path / "large.parquet", 3_000_000)
    client = start_server(workers=2, memory="32m").connect()
    favourite = "SELECT sum(n) FROM small"
    assert chunks(client, favourite) == (0, 5, 0)
    for copy in range(4):
        (tmp_path / f"copy{copy}.parquet").write_bytes((tmp_path / "large.parquet").read_bytes())
        assert client.value(f"SELECT sum(n) FROM copy{copy}") == str(values.sum())
    assert chunks(client, favourite) == (5, 0, 0)

    # A table that queries come back to does take the place of those that were read once.
    write_numbers(tmp_path / "new.parquet", 1_000_000)
    assert [chunks(client, "SELECT sum(n) FROM new") for _ in range(3)][-1] == (10, 0, 0)


@pytest.mark.threaded
def test_concurrent_queries_decode_each_chunk_once(server, tmp_path):
    write_numbers(tmp_path / "t.parquet", 800_000)
    clients = [server.connect() for _ in range(4)]
    together = threading.Barrier(len(clients))
    reports = []

    def scan(client):
        together.wait()
        reports.append(chunks(client, "SELECT sum(n) FROM t"))

    threads = [threading.Thread(target=scan, args=(client,)) for client in clients]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [sum(column) for column in zip(*reports, strict=True)] == [24, 8, 0]


def test_memory_blocks_shows_the_contents(client, tmp_path):
    rows = 40_000
    rng = np.random.default_rng(3)
    columns = {
        "constant": np.full(rows, 7),
        "dictionary": [f"word {number}" for number in rng.integers(0, 50, rows)],
        "offsets": 10**12 + rng.integers(0, 200, rows),
        "plain": rng.random(rows),
        "runs": np.arange(rows) // 100,
    }
    options = {"row_group_size": rows // 2, "use_dictionary": ["dictionary"]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", **options)
    listing = """SELECT column_name, encoding, row_group, row_count, state, readers, file
                 FROM system.memory_blocks WHERE kind = 'chunk' ORDER BY 1, 3"""
    client.set(column_cache="off")
    client.execute("TABLE t")
    assert client.rows(listing) == []

    client.set(column_cache="on")
    client.execute("TABLE t")
    path = str(tmp_path.resolve() / "t.parquet")
    assert client.rows(listing) == [
        (name, name, group, str(rows // 2), "decompressed_cache", "0", path)
        for name in columns
        for group in "01"
    ]
    plain = "SELECT sum(bytes) FROM tarn.SYSTEM.Memory_Blocks WHERE column_name = 'plain'"
    assert rows * 8 <= int(client.value(plain)) < rows * 10

    client.execute("SELECT drop_cache()")
    states = "SELECT state, count(*) FROM system.memory_blocks GROUP BY 1 ORDER BY 1"
    assert client.rows(states) == [("free", "1"), ("pinned", "1")]
    assert client.error("TABLE system.nothing").sqlstate == "42P01"
    assert client.error("TABLE memory_blocks").sqlstate == "42P01"


@pytest.mark.parametrize("gaps", [[""], [None], ["", None]], ids=["empty", "null", "both"])
def test_sparse_text_reads_the_same_cached_or_not(client, tmp_path, gaps):
    rng = np.random.default_rng(4)
    # The second segment is too full to count as sparse.
    filled = rng.random(70_000) < np.repeat([0.1, 0.6, 0.3], [30_720, 30_720, 8560])
    words = [
        "x" * (row % 30) + str(row % 7) if is_filled else gaps[row % len(gaps)]
        for row, is_filled in enumerate(filled)
    ]
    pq.write_table(pa.table({"w": words}), tmp_path / "t.parquet", use_dictionary=False)
    groups = {(word, str(words.count(word))) for word in set(words)}
    for setting in ("off", "on"):
        client.set(column_cache=setting)
        joined = client.value("SELECT string_agg(coalesce(w, '-'), ',') FROM t")
        assert joined == ",".join("-" if word is None else word for word in words)
        assert set(client.rows("SELECT w, count(*) FROM t GROUP BY w")) == groups
        assert client.value("SELECT count(*) FROM t WHERE w <> ''") == str(filled.sum())
        assert client.value("SELECT count(DISTINCT w) FROM t") == str(len(set(words) - {None}))
    encoding = "SELECT encoding FROM system.memory_blocks WHERE column_name = 'w'"
    assert client.value(encoding) == "dictionary"


@pytest.mark.parametrize("entries", [3, 200, 300, 5000])
def test_conditions_on_coded_text_keep_duckdbs_rows(client, tmp_path, entries):
    rng = np.random.default_rng(entries)
    # The first segment uses few entries, so its codes are narrower than the dictionary needs.
    codes = np.concatenate([rng.integers(0, 3, 31_000), rng.integers(0, entries, 40_000)])
    words = [None if rng.random() < 0.05 else f"w{code}" for code in codes]
    table = pa.table({"n": range(len(words)), "w": words})
    pq.write_table(table, tmp_path / "t.parquet")
    last = f"w{entries - 1}"
    conditions = ["w = 'w1'", "w <> 'w1'", f"w = '{last}'", f"w IS DISTINCT FROM '{last}'"]
    conditions += ["w LIKE '%1'", "w IS NULL", "w < 'w2' OR w IS NULL", "length(w) > 9"]
    for setting in ("off", "on"):
        client.set(column_cache=setting)
        for condition in conditions:
            sql = f"SELECT count(*), coalesce(sum(n), 0) FROM t WHERE {condition}"
            [expected] = duckdb.from_arrow(table).query("t", sql).fetchall()
            assert client.rows(sql) == [tuple(map(str, expected))], condition


def file_bytes(ending, name, value):
    table = pa.table({name: [value] * 100})
    if ending == "json":
        return "".join(json.dumps(row) + "\n" for row in table.to_pylist()).encode()
    sink = pa.BufferOutputStream()
    if ending == "csv":
        pyarrow.csv.write_csv(table, sink)
    else:
        pq.write_table(table, sink, compression="none")
    return sink.getvalue().to_pybytes()


def overwrite(path, data):
    with path.open("r+b") as file:
        file.write(data)


def rename_over(path, data):
    path.with_name("next").write_bytes(data)
    path.with_name("next").replace(path)


def truncate_and_rewrite(path, data):
    path.write_bytes(data)


def delete_and_create(path, data):
    path.unlink()
    path.write_bytes(data)


@pytest.mark.parametrize("ending", ["parquet", "csv", "json"])
def test_a_file_of_the_same_size_and_time_is_not_served_stale(client, tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    path.write_bytes(file_bytes(ending, "c0", 0))
    first = path.stat()
    assert client.value(f"SELECT sum(c0) FROM '{path.name}'") == "0"
    ways = [overwrite, rename_over, truncate_and_rewrite, delete_and_create] * 2
    # The column's name changes too, so that a stale footer or header would show.
    for value, replace in enumerate(ways, start=1):
        replace(path, file_bytes(ending, f"c{value}", value))
        os.utime(path, ns=(first.st_atime_ns, first.st_mtime_ns))
        assert path.stat().st_size == first.st_size
        for _ in ("cold", "hot"):
            assert client.value(f"SELECT sum(c{value}) FROM '{path.name}'") == str(value * 100)
