"""Stored schemas, tables and views: their statements beside PostgreSQL's, their history, and the
system tables."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.client import QueryError
from support.server import config_text

# Each gives the same tag, rows or SQLSTATE in PostgreSQL.
SCRIPT = """
CREATE SCHEMA shop
CREATE SCHEMA shop
CREATE SCHEMA IF NOT EXISTS shop
CREATE SCHEMA pg_mine
CREATE SCHEMA other
CREATE TABLE nowhere.t (a int)
SET search_path = shop, other
SELECT current_schema
CREATE TABLE t (a int NOT NULL, b text DEFAULT 'x', c timestamp(0), n numeric)
CREATE TABLE t (a int)
CREATE TABLE twice (a int, a int)
CREATE TABLE bad (a int DEFAULT 'x')
INSERT INTO t (a, c, n) VALUES (1, '2020-01-01 00:00:00.7', 1.5), (2, NULL, 3)
TABLE t
CREATE VIEW v AS SELECT a, b FROM t
CREATE VIEW w (x) AS SELECT * FROM v
CREATE TABLE other.t AS SELECT a + 10 AS a FROM t
SET search_path = other, shop
TABLE t
TABLE w
SELECT other.t.a, shop.t.b FROM t JOIN shop.t ON other.t.a = shop.t.a + 10 ORDER BY 1
ALTER TABLE shop.t RENAME TO u
ALTER TABLE u RENAME a TO z
ALTER TABLE u RENAME b TO z
ALTER VIEW v RENAME COLUMN a TO y
ALTER TABLE u ADD a int NOT NULL DEFAULT 7, ADD d date
ALTER TABLE u ADD e int NOT NULL
ALTER TABLE u ADD COLUMN IF NOT EXISTS a text
ALTER TABLE u SET SCHEMA other
TABLE other.u
TABLE w
ALTER TABLE u DROP z
ALTER TABLE u ALTER z TYPE bigint
ALTER TABLE u DROP c, DROP IF EXISTS none, ALTER a TYPE text USING a || '!', ALTER a DROP DEFAULT
ALTER TABLE u ALTER d SET NOT NULL
ALTER TABLE u ALTER d TYPE int
ALTER TABLE u ALTER d SET DEFAULT '2021-02-03', ALTER a DROP NOT NULL
INSERT INTO u (z) VALUES (3)
INSERT INTO u (b) VALUES ('y')
SELECT * FROM u ORDER BY z
CREATE TABLE copied (LIKE u INCLUDING DEFAULTS, extra int)
INSERT INTO copied (z) VALUES (4)
TABLE copied
CREATE INDEX ON u (z DESC, lower(b))
CREATE INDEX ON u (none)
COMMENT ON COLUMN u.z IS 'key'
COMMENT ON VIEW u IS 'no view'
COMMENT ON SCHEMA shop IS 'ours'
CREATE OR REPLACE VIEW shop.v AS SELECT 1
CREATE TEMP TABLE u AS SELECT z FROM u
ALTER TABLE u ADD k int DEFAULT 5, ALTER z TYPE text
SELECT * FROM u ORDER BY z
DROP TABLE u
DROP TABLE u
DROP VIEW u
ALTER SCHEMA shop RENAME TO store
SELECT * FROM store.w ORDER BY x
TRUNCATE u, copied
TABLE store.w
ALTER TABLE u DROP b CASCADE
TABLE store.w
DROP TABLE IF EXISTS none, nowhere.none
DROP SCHEMA other
DROP SCHEMA store, other CASCADE
CREATE TABLE t (a int)
RESET search_path
"""


def outcome(client, sql):
    try:
        result = client.execute(sql)
    except QueryError as error:
        return error.sqlstate
    return result.tag, result.rows


def run(*arguments, **options):
    return run_cli(*map(str, arguments), "--format", "csv", **options)


def last_lines(folder, sql, count=1):
    done = run("open", folder, "-c", sql)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-count:]


def test_definitions_behave_as_in_postgres(client, postgres):
    for sql in SCRIPT.strip().splitlines():
        assert outcome(client, sql) == outcome(postgres, sql), sql


def test_a_table_is_read_as_it_was(tmp_path):
    folder = tmp_path / "new"
    last_lines(folder, "CREATE TABLE t AS SELECT 1 AS a")
    last_lines(folder, "ALTER TABLE t ADD b int; INSERT INTO t VALUES (2, 3)")
    [row] = last_lines(
        folder, "SELECT snapshot_id, committed_at FROM system.snapshots WHERE NOT is_current"
    )
    snapshot, time = row.split(",")
    for clause in (
        "AT (VERSION => 1)",
        f"FOR VERSION AS OF {snapshot}",
        f"old AT (TIMESTAMP => '{time}')",
        f"FOR SYSTEM_TIME AS OF '{time}' AS old",
    ):
        assert last_lines(folder, f"FROM t {clause}", 3) == ["a", "1"]
    assert "no snapshot" in run("open", folder, "-c", "FROM t AT (VERSION => 9)").stderr


def test_system_tables_describe_adopted_and_written_files(tmp_path):
    (tmp_path / "raw").mkdir()
    pq.write_table(pa.table({"k": [1, 1], "v": [5, 9]}), tmp_path / "raw/a.parquet")
    options = "with_pre_existing_parquets = 'raw', partition_by = 'k', sort_by = 'v'"
    last_lines(tmp_path, f"CREATE TABLE t (k bigint, v bigint) WITH ({options})")
    last_lines(tmp_path, "INSERT INTO t VALUES (2, 4); COMMENT ON TABLE t IS 'mine'")
    tables = """SELECT name, kind, partition_key, sorting_keys, total_rows, comment
        FROM system.tables WHERE schema = 'public' ORDER BY name DESC LIMIT 1"""
    assert last_lines(tmp_path, tables) == ["t,table,k,v,3,mine"]
    files = """SELECT partition, min_max_stats->'v'->>'max' FROM system.table_files
        WHERE table_name = 't' ORDER BY 1"""
    assert last_lines(tmp_path, files, 2) == ["k=1,9", "k=2,4"]
    chunk = pq.read_metadata(tmp_path / "raw/a.parquet").row_group(0).column(1)
    columns = "SELECT bytes FROM system.columns WHERE (table_name, name) = ('raw', 'v')"
    assert last_lines(tmp_path, columns) == [str(chunk.total_compressed_size)]
    assert "already exists" in run("open", tmp_path, "-c", "CREATE TABLE raw (a int)").stderr


def test_partitions_are_spelt_as_in_iceberg_paths(tmp_path):
    terms = "year(a), month(b), day(c), hour(d)"
    columns = ", ".join(f"{name} timestamp" for name in "abcd")
    last_lines(tmp_path, f"CREATE TABLE t ({columns}) PARTITIONED BY ({terms})")
    for time in ["1969-12-31 23:30", "2025-07-01 05:00"]:
        last_lines(tmp_path, f"INSERT INTO t SELECT x, x, x, x FROM (SELECT timestamp '{time}' x)")
    assert last_lines(tmp_path, "SELECT partition FROM system.table_files ORDER BY 1", 2) == [
        "a_year=1969/b_month=1969-12/c_day=1969-12-31/d_hour=1969-12-31-23",
        "a_year=2025/b_month=2025-07/c_day=2025-07-01/d_hour=2025-07-01-05",
    ]


def test_a_network_client_adopts_only_what_it_may_read(client, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    sql = f"CREATE TABLE t (a int) WITH (with_pre_existing_parquets = '{outside}')"
    assert client.error(sql).sqlstate == "42501"


def test_replacing_a_table_keeps_its_views(tmp_path):
    sql = """CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS FROM t;
        CREATE OR REPLACE TABLE t AS SELECT a + 1 AS a, 0 AS b FROM t; FROM v"""
    assert last_lines(tmp_path, sql, 2) == ["a", "2"]


def test_tables_without_a_datastore_leave_nothing_behind(tmp_path):
    sql = "CREATE TABLE t AS FROM read_csv('/dev/stdin'); SELECT sum(a) FROM t"
    done = run("-c", sql, stdin="a\n1\n2\n", cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert done.stdout.splitlines()[-1:] == ["3"], done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["TABLE", "UNLOGGED TABLE"])
def test_the_join_experiment_runs_as_written(tmp_path, kind):
    sql = f"""set work_mem = '2GB'; set max_parallel_workers_per_gather = 0;
        drop table if exists r; create {kind} r (k text, c0 text); create {kind} s (k text);
        insert into r select to_char(generate_series(0, 4999) % 2000, '099999999'), 'hello world';
        insert into s select to_char(generate_series(0, 999), '099999999');
        analyze; select pg_prewarm('r'); select count(*) from r join s using (k);"""
    assert last_lines(tmp_path, sql) == ["3000"]


def test_a_pivot_fills_a_table(tmp_path):
    pivot = "PIVOT (SELECT 1 AS a, 'x' AS k, 2 AS v) ON k USING sum(v)"
    sql = f"CREATE TABLE t AS {pivot}; INSERT INTO t {pivot}; FROM t"
    assert last_lines(tmp_path, sql, 3) == ["a,x", "1,2", "1,2"]


def test_analyze_counts_what_a_sample_misses(client):
    key = "(CASE WHEN value < 50000 THEN 0 ELSE value END * 7919)::text"
    client.execute(f"CREATE TABLE t AS SELECT {key} AS k FROM range(100000); ANALYZE t")
    [(top,), *_] = client.rows("EXPLAIN SELECT k FROM t GROUP BY k")
    assert int(top.split("rows=")[1].rstrip(")")) == pytest.approx(50001, rel=0.05)


def test_names_reach_a_second_datastore(start_server, tmp_path):
    stores = f"""datastores:
  old: {{kind: pivotlake, location: "{tmp_path}/old"}}
"""
    config = config_text(tmp_path / "new").replace("datastores:\n", stores)
    client = start_server(config=config).connect()
    client.execute("CREATE SCHEMA old.x; CREATE TABLE old.x.t AS SELECT 1 AS a")
    client.execute("ALTER TABLE old.x.t SET SCHEMA main")
    client.execute("CREATE TABLE t AS SELECT a + 1 AS a FROM old.t")
    client.execute("CREATE VIEW v AS SELECT old.t.a, u.a AS b FROM old.main.t, t u")
    assert client.rows("TABLE v") == [("1", "2")]
