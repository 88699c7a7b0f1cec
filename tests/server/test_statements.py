"""What the SQL files cannot show of statements: tags, notices, files, connections and memory."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.client import QueryError
from support.profiles import chunks, kept_row_groups
from support.server import wait_until

SCRIPT = [
    "CREATE TEMP TABLE t (a integer)",
    "INSERT INTO t SELECT generate_series(1, 5000)",
    "INSERT INTO t VALUES (NULL)",
    "UPDATE t SET a = -a WHERE a % 2 = 0",
    "UPDATE t SET a = 1 WHERE false",
    "DELETE FROM t WHERE a > 10",
    "CREATE TEMP TABLE u AS TABLE t",
    "CREATE TEMP TABLE IF NOT EXISTS u AS TABLE t",
    "CREATE TEMP TABLE e AS TABLE t WITH NO DATA",
    "SELECT 1 AS a INTO TEMP s",
    "CREATE TEMP VIEW v AS TABLE t",
    "DELETE FROM u",
    "TRUNCATE t",
    "ANALYZE t",
    "DROP VIEW v",
    "DROP TABLE t, u, e, s",
]


@pytest.fixture
def hits(tmp_path):
    columns = {"n": [1, 2, 2, None], "s": ["b", None, None, "a"], "f": [0.5, 1.5, 2.5, 3.5]}
    pq.write_table(pa.table(columns), tmp_path / "hits.parquet")
    return tmp_path / "hits.parquet"


def test_command_tags_are_those_of_postgres(client, postgres):
    for sql in SCRIPT:
        assert client.execute(sql).tag == postgres.execute(sql).tag, sql


def test_a_skipped_statement_gives_a_notice():
    assert 'table "t" does not exist, skipping' in run_cli("-c", "DROP TABLE IF EXISTS t").stderr
    quiet = run_cli("-c", "SET client_min_messages = warning; DROP TABLE IF EXISTS t")
    assert (quiet.returncode, quiet.stderr) == (0, "")


@pytest.mark.usefixtures("hits")
def test_temporary_names_hide_a_table_from_their_own_connection_only(server, client):
    client.execute("CREATE TEMP VIEW earlier AS SELECT * FROM hits")
    client.execute("CREATE TEMP VIEW hits AS SELECT * FROM hits WHERE n = 2")
    counts = "SELECT (SELECT count(*) FROM hits), (SELECT count(*) FROM public.hits)"
    assert client.rows(counts) == [("2", "4")]
    assert client.value("SELECT count(*) FROM earlier") == "4"
    assert client.rows("SHOW TABLES") == [("earlier",), ("hits",)]
    assert client.error("TABLE erlier").hint == 'Did you mean "earlier"?'
    other = server.connect()
    assert other.rows(counts) == [("4", "4")]
    assert other.error("TABLE earlier").sqlstate == "42P01"


def test_a_datastore_is_never_changed(client, hits):
    for sql in (
        "DROP TABLE hits",
        "DROP TABLE IF EXISTS hits",
        "TRUNCATE hits",
        "DELETE FROM hits",
    ):
        assert client.error(sql).sqlstate == "0A000"
    assert hits.exists()


def test_a_view_notices_that_its_file_has_other_columns(client, hits):
    client.execute("CREATE TEMP VIEW v AS SELECT * FROM hits")
    pq.write_table(pa.table({"other": [1]}), hits)
    error = client.error("SELECT * FROM v")
    assert (error.sqlstate, error.position) == ("55000", 15)


@pytest.mark.parametrize("body", ["SELECT a FROM {0}", "SELECT x.a FROM {0} x, {0} y"])
def test_views_within_views_have_a_limit(client, body):
    client.execute("SET rewrites = off; CREATE TEMP VIEW v0 AS SELECT 1 AS a")
    with pytest.raises(QueryError, match="54001"):
        for i in range(300):
            client.execute(f"CREATE TEMP VIEW v{i + 1} AS " + body.format(f"v{i}"))


@pytest.mark.threaded
def test_memory_is_charged_and_given_back(start_server):
    server = start_server(workers=2, memory="96m", spill_limit="8m")
    create = "CREATE TEMP TABLE {} AS SELECT repeat('x', 200) || value AS s FROM range(230000)"
    first, second = server.connect(), server.connect()
    first.execute(create.format("a"))
    assert first.error(create.format("b")).sqlstate == "53100"
    assert first.value("SELECT count(s) FROM a") == "230000"
    first.execute("DROP TABLE a")
    first.execute(create.format("b"))
    first.close()

    def fits():
        try:
            return second.execute(create.format("c"))
        except QueryError:
            return None

    wait_until(fits)


def test_small_inserts_share_a_part(client):
    client.execute("CREATE TEMP TABLE t (a integer)")
    client.execute(";".join(f"INSERT INTO t VALUES ({i})" for i in range(100)))
    assert client.rows("TABLE t") == [(str(i),) for i in range(100)]
    assert kept_row_groups(client, "TABLE t") == (1, 1)


def test_a_bare_numeric_column_keeps_every_digit(client):
    client.execute("CREATE TEMP TABLE t (a numeric); INSERT INTO t VALUES (1), (NULL)")
    client.execute("INSERT INTO t VALUES (2.5); UPDATE t SET a = '0.125' WHERE a IS NULL")
    assert client.rows("TABLE t ORDER BY a") == [("0.125",), ("1.000",), ("2.500",)]


def test_describe_has_the_columns_of_duckdb(client, hits):
    for subject in ("hits", "TABLE hits", "'hits.parquet'", "SELECT * FROM hits"):
        result = client.execute(f"DESCRIBE {subject}")
        assert result.columns == duckdb.sql(f"DESCRIBE '{hits}'").columns
        assert [row[:2] for row in result.rows] == [
            ("n", "bigint"),
            ("s", "text"),
            ("f", "double precision"),
        ]
    client.execute("CREATE TEMP TABLE t (a integer DEFAULT 1 + 2 NOT NULL, b date)")
    assert client.rows('SELECT column_name, "null", "default" FROM (DESCRIBE t)') == [
        ("a", "NO", "1 + 2"),
        ("b", "YES", None),
    ]


def test_summarize_agrees_with_duckdb(client, hits):
    assert client.execute("SUMMARIZE hits").columns == duckdb.sql(f"SUMMARIZE '{hits}'").columns
    sql = f"""SELECT column_name, min, max, approx_unique::text, avg::decimal(9, 3)::text,
                     std::decimal(9, 3)::text, count::text, null_percentage::text
              FROM (SUMMARIZE SELECT * FROM '{hits}')"""
    assert client.rows(sql) == duckdb.sql(sql).fetchall()


def test_summarize_takes_any_type_and_no_rows(client):
    kinds = """true, 'a'::char(2), '1'::json, '1'::jsonb, [1], {'a': 1}, MAP {1: 2}, now(), 1.5,
               interval '1 day', 'x'::bytea, gen_random_uuid(), time '1:00', 1::real, NULL"""
    assert client.rows(f"SELECT count FROM (SUMMARIZE SELECT {kinds})") == [("1",)] * 15
    empty = "SELECT min, count, null_percentage FROM (SUMMARIZE SELECT 1 WHERE false)"
    assert client.rows(empty) == [(None, "0", None)]


@pytest.mark.usefixtures("hits")
def test_the_cache_can_be_filled_and_emptied(client):
    assert client.value("SELECT pg_prewarm('public.hits')") == "4"
    assert chunks(client, "TABLE hits")[:2] == (3, 0)
    assert int(client.value("SELECT drop_cache()")) >= 3
    assert client.value("SELECT drop_cache()") == "0"
    assert chunks(client, "TABLE hits")[:2] == (0, 3)
    assert client.error("SELECT pg_prewarm('nope')").sqlstate == "42P01"
