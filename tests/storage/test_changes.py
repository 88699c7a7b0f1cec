"""INSERT, UPDATE, DELETE, MERGE and COMPACT: their meaning, and the files that they leave."""

import itertools
import os
import random

import pyarrow.parquet as pq
import pytest

from support import sqllogic
from support.binary import REPOSITORY
from support.client import QueryError
from support.server import Server, config_text

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
LAYOUTS = {
    "temporary": "CREATE TEMP TABLE t {}",
    "plain": "CREATE TABLE t {}",
    "arranged": "CREATE TABLE t {} PARTITIONED BY (bucket(3, id), flag) SORTED BY (word DESC, n)",
}
COLUMNS = "(id integer NOT NULL, n bigint DEFAULT 7, word text, flag boolean)"


def live_files(client):
    return {path for (path,) in client.rows("SELECT DISTINCT _file FROM t")}


def column_of(path, name):
    return pq.ParquetFile(path).read([name])[name].to_pylist()


def test_stored_tables_change_as_temporary_ones_do(client):
    text = (REPOSITORY / "tests/sql/changes.test").read_text().replace("TEMP ", "")
    assert sqllogic.run(sqllogic.parse("changes.test", text), client.execute) == []


# ---- Against PostgreSQL


def random_source(rng):
    first = rng.randrange(300)
    numbers = f"generate_series({first}, {first + rng.randrange(60)}, {rng.randint(1, 3)}) i"
    return (
        f"(SELECT i AS id, nullif(i * {rng.randrange(99)} % 11, 3) AS n, "
        f"nullif(repeat('w', i % 16) || i % 5, 'w1') AS word, nullif(i % 3, 2) = 0 AS flag "
        f"FROM {numbers}) s"
    )


def random_condition(rng):
    low = rng.randrange(300)
    return rng.choice(
        [
            f"t.id BETWEEN {low} AND {low + rng.randrange(40)}",
            f"t.id % 9 = {low % 9}",
            f"t.n = {low % 11} AND t.flag",
            f"t.word IS NULL OR t.id = {low}",
            f"t.id IN (SELECT id + {low % 5} FROM t WHERE n = {low % 11})",
            f"NOT EXISTS (SELECT FROM t o WHERE o.id = t.id + 1) AND t.id > {low}",
        ]
    )


def random_assignment(rng):
    return rng.choice(
        [
            "n = t.n + 1",
            "n = DEFAULT, flag = NOT t.flag",
            "id = t.id + 3, word = t.word || 'x'",
            "id = nullif(t.id, 100)",
            "n = 50 / (t.id - 200)",
            "n = (SELECT count(*) FROM t o WHERE o.word = t.word)",
        ]
    )


def random_change(rng):
    source, where, assigned = random_source(rng), random_condition(rng), random_assignment(rng)
    joined = rng.choice(["s.id = t.id", "s.id / 2 = t.id"])
    merge = f"MERGE INTO t USING {source} ON {joined} WHEN"
    returning = rng.choice(["", " RETURNING t.*"])
    return rng.choice(
        [
            f"INSERT INTO t SELECT * FROM {source}{returning}",
            f"INSERT INTO t (word, id) SELECT word, id FROM {source}{returning}",
            f"UPDATE t SET {assigned} WHERE {where}{returning}",
            f"UPDATE t SET {assigned} FROM {source} WHERE {joined}{returning}",
            f"DELETE FROM t WHERE {where}{returning}",
            f"DELETE FROM t USING {source} WHERE {joined} AND s.flag{returning}",
            f"{merge} MATCHED AND s.n > t.n THEN UPDATE SET word = s.word, flag = s.flag "
            "WHEN MATCHED AND s.flag THEN DELETE "
            "WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.n, s.word)",
            f"{merge} NOT MATCHED AND s.n > 4 THEN INSERT (id) VALUES (s.id)",
        ]
    )


def outcome(connection, sql):
    try:
        result = connection.execute(sql)
    except QueryError as error:
        return error.sqlstate
    return result.tag, result.columns, sorted(result.rows, key=repr)


@pytest.mark.threaded
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_changes_match_postgres(client, postgres, layout, seed):
    rng = random.Random(f"{layout} {seed}")
    client.set(batch_rows=rng.choice([7, 2048]), morsel_rows=rng.choice([20, 100_000]))
    client.execute(LAYOUTS[layout].format(COLUMNS))
    postgres.execute(LAYOUTS["temporary"].format(COLUMNS))
    for step in range(30):
        steps = [random_change(rng)]
        if step % 10 == 5:
            steps = ["BEGIN", *steps, random_change(rng), rng.choice(["COMMIT", "ROLLBACK"])]
        if step % 15 == 14:
            client.execute(rng.choice(["COMPACT t", "COMPACT t FINAL"]))
        for sql in [*steps, "SELECT * FROM t"]:
            assert outcome(client, sql) == outcome(postgres, sql), (steps, sql)


@pytest.mark.parametrize("layout", ["temporary", "plain"])
def test_a_volatile_condition_is_decided_once(client, layout):
    client.execute(LAYOUTS[layout].format(COLUMNS))
    client.execute("INSERT INTO t (id) SELECT * FROM range(70000)")
    changed = client.rows(
        "UPDATE t SET n = random() * 1e9 + 8 WHERE random() < 0.1 RETURNING id, n"
    )
    assert 6000 < len(changed) < 8000
    assert sorted(client.rows("SELECT id, n FROM t WHERE n <> 7")) == sorted(changed)
    deleted = int(client.execute("DELETE FROM t WHERE random() < 0.5").tag.split()[1])
    left = str(70000 - deleted)
    assert client.rows("SELECT count(*), count(DISTINCT id) FROM t") == [(left, left)]


def test_columns_may_have_the_names_of_the_hidden_ones(client):
    client.execute("CREATE TABLE t (_pos integer, _file_number text)")
    client.execute("INSERT INTO t VALUES (5, 'a'), (6, 'b'), (7, 'c')")
    client.execute("UPDATE t SET _pos = 0 WHERE _file_number = 'b'")
    client.execute("DELETE FROM t WHERE _pos = 5")
    assert client.rows("SELECT * FROM t") == [("7", "c"), ("0", "b")]


# ---- Files


def test_only_files_with_a_changed_row_are_written_again(client, tmp_path):
    client.execute("CREATE TABLE t (id integer, n integer)")
    files = []
    for first in (0, 100, 200):
        client.execute(f"INSERT INTO t SELECT value, 0 FROM range({first}, {first + 100})")
        files += live_files(client) - set(files)

    assert client.execute("UPDATE t SET n = 1 WHERE id = 150").tag == "UPDATE 1"
    [rewritten] = live_files(client) - {files[0], files[2]}
    assert column_of(rewritten, "id") == [*range(100, 150), *range(151, 200), 150]
    assert pq.ParquetFile(rewritten).num_row_groups == 1

    on_disk = set(tmp_path.rglob("*.parquet"))
    assert client.execute("DELETE FROM t WHERE id < 100").tag == "DELETE 100"
    assert live_files(client) == {rewritten, files[2]}
    assert set(tmp_path.rglob("*.parquet")) == on_disk


@pytest.mark.threaded
@pytest.mark.parametrize("layout", ["plain", "arranged"])
def test_more_new_rows_than_are_held_in_memory(client, layout):
    client.execute(LAYOUTS[layout].format(COLUMNS))
    client.execute("INSERT INTO t (id, word) SELECT value, 'w' FROM range(30000)")
    merge = (
        "MERGE INTO t USING range(10000, 40000) s (id) ON s.id = t.id "
        "WHEN MATCHED AND s.id % 4 = 0 THEN DELETE "
        "WHEN MATCHED THEN UPDATE SET n = 1, word = lpad(s.id::text, 500) "
        "WHEN NOT MATCHED THEN INSERT VALUES (s.id, 2, lpad(s.id::text, 500))"
    )
    assert client.execute(merge).tag == "MERGE 30000"
    groups = (
        "SELECT n, count(*), min(id), max(id) FROM t "
        "WHERE word IN ('w', lpad(id::text, 500)) GROUP BY n ORDER BY n"
    )
    assert client.rows(groups) == [
        ("1", "15000", "10001", "29999"),
        ("2", "10000", "30000", "39999"),
        ("7", "10000", "0", "9999"),
    ]


def test_a_failed_statement_leaves_no_file(client, tmp_path):
    client.execute("CREATE TABLE t (id bigint NOT NULL)")
    client.execute("INSERT INTO t VALUES (1)")
    on_disk = set(tmp_path.rglob("*.parquet"))
    failing = "INSERT INTO t SELECT nullif(value, 599999) FROM range(600000)"
    assert client.error(failing).sqlstate == "23502"
    assert client.rows("SELECT * FROM t") == [("1",)]
    assert set(tmp_path.rglob("*.parquet")) == on_disk


def test_a_file_holds_one_partition_in_order(client):
    client.execute("CREATE TABLE t (k text, n integer) WITH (partition_by = 'k', sort_by = 'n')")
    client.execute(
        "INSERT INTO t SELECT nullif(repeat('partition', (value % 3)::int), ''), "
        "nullif(value * 7919 % 5000, 17) FROM range(9000)"
    )
    files = live_files(client)
    assert [len(set(column_of(path, "k"))) for path in files] == [1, 1, 1]
    for path in files:
        numbers = column_of(path, "n")
        assert numbers == sorted(numbers, key=lambda n: -1 if n is None else n)


def test_compact_merges_each_partition(client):
    client.execute("CREATE TABLE t (k integer, n integer) PARTITIONED BY (k)")
    for n in range(4):
        client.execute(f"INSERT INTO t VALUES (1, {n}), (NULL, {n})")
    assert client.execute("COMPACT t").tag == "COMPACT"
    files = live_files(client)
    assert [column_of(path, "n") for path in files] == [[0, 1, 2, 3]] * 2
    client.execute("COMPACT t FINAL")
    assert live_files(client) == files


@pytest.mark.parametrize("direction", ["ASC NULLS FIRST", "DESC NULLS LAST"])
def test_final_compaction_sorts_more_than_fits_in_memory(tmp_path, direction):
    config = config_text(tmp_path, workers=1, memory="64m").replace(
        "    default: true\n", "    default: true\n    compact: false\n    compact_bytes: 256k\n"
    )
    with Server(tmp_path, config=config) as server:
        client = server.connect()
        client.execute(f"CREATE TABLE t (key bigint, n bigint) SORTED BY (key {direction})")
        client.execute(
            "INSERT INTO t SELECT nullif(value * 7919 % 300007, 5), value FROM range(600000)"
        )
        totals = "SELECT count(*), count(key), sum(key), sum(n), sum(key * n) FROM t"
        before = client.rows(totals)
        client.execute("COMPACT t FINAL")
        assert client.rows(totals) == before
        files = live_files(client)

    ranges = []
    for path in files:
        keys = [key for key in column_of(path, "key") if key is not None]
        assert keys == sorted(keys, reverse="DESC" in direction)
        ranges.append((min(keys), max(keys)))
    assert len(ranges) > 2
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(ranges)))
