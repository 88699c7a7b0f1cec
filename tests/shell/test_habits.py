"""What people type from habit: DuckDB's spellings work, and other slips get a hint."""

import subprocess

import duckdb
import pytest

from support.binary import run_cli

SETUP = "CREATE TABLE t AS SELECT 1 AS id; CREATE SCHEMA s; CREATE TEMP VIEW v AS SELECT 1 a, 2 b"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Sales.csv").write_text(
        'id,Order Date,qty,price\n1,31.01.2025 x,2,"$1,200.50"\n2,01.02.2025 x,NA,$3\n'
    )
    (tmp_path / "data").write_text("a,b\n" + "1,2\n" * 10)
    return tmp_path


def plain(folder, sql):
    return run_cli("--format", "plain", "-c", SETUP, "-c", sql, cwd=folder)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, qty FROM Sales.csv",
        'SELECT sales.id FROM "Sales.csv"',
        'SELECT id FROM read_csv("Sales.csv")',
        "SELECT column_name FROM (DESCRIBE Sales.csv)",
        "CREATE VIEW w AS SELECT id FROM Sales.csv; FROM w",
        "CREATE TABLE s.csv AS SELECT 7; FROM s.csv",
        "SELECT name, column_names[1], temporary::int FROM (SHOW ALL TABLES) ORDER BY 1",
        "SELECT q50 FROM (SUMMARIZE SELECT DATE '2025-01-01' + range::int FROM range(3))",
        "SELECT count(database_name) FROM (SHOW DATABASES)",
        "SELECT current::int FROM (SHOW SCHEMAS) WHERE schema_name = 's'",
        "LOAD parquet; SET threads = 1; SELECT current_setting('threads')",
        "SET preserve_insertion_order = false; SELECT 1",
        "PREPARE p AS SELECT (2 IN $1)::int; EXECUTE p([1, 2])",
    ],
)
def test_it_gives_duckdbs_rows(folder, monkeypatch, sql):
    monkeypatch.chdir(folder)
    with duckdb.connect() as peer:
        peer.execute(SETUP)
        rows = peer.execute(sql).fetchall()
    result = plain(folder, sql)
    assert result.stdout.splitlines() == ["\t".join(map(str, row)) for row in rows], result.stderr


def test_an_interval_takes_a_parameter(folder):
    sql = "INSTALL httpfs; PREPARE p(integer) AS SELECT INTERVAL $1 DAY; EXECUTE p(3)"
    assert plain(folder, sql).stdout == "3 days\n"


@pytest.mark.parametrize(
    ("sql", "sqlstate", "hint"),
    [
        ("FROM Sales", "42P01", "write 'Sales.csv'"),
        ("FROM 'sale.csv'", "58P01", "Did you mean 'Sales.csv'?"),
        ("FROM 'data'", "XX001", "read_csv"),
        ("SELECT sum(qty) FROM Sales.csv", "42883", "TRY_CAST(x AS numeric)"),
        ("SELECT qty::int FROM Sales.csv", "22P02", "TRY_CAST"),
        ("SELECT price::numeric FROM Sales.csv", "22P02", "translate(x, '$%,', '')"),
        ('SELECT "Order Date"::date FROM Sales.csv', "2200", "strptime"),
        ("FROM read_csv('Sales.csv', types = {'qty': 'int'})", "22P02", "nullstr"),
        ('FROM t WHERE id::text = "North"', "42703", "write 'North'"),
        ("SELECT date_trunc(month, now())", "42703", "write 'month'"),
        ("SELECT filename FROM Sales.csv", "42703", "filename = true"),
        ("SELECT rowid FROM t", "42703", "row_number()"),
        ("SELECT id FROM t, t AS u", "42702", '"t" and "u" both'),
        ("SELECT id, count(*) FROM t", "42803", "GROUP BY ALL"),
        ("SELECT Order Date FROM Sales.csv", "42601", '"Order" is a name or starts one'),
        ("SELECT * FROM order", "42601", '"order" is a name'),
        ("SELECT `id` FROM t", "42601", "backticks"),
        ("SELECT TOP 5 * FROM t", "42601", "LIMIT 5"),
        ("SELECT year(now()) year, 1", "42601", "write AS"),
        ("SELECT date_format(now(), '%Y')", "42883", 'Did you mean "strftime"?'),
        ("FROM sniff_csv('Sales.csv')", "42883", "tarn_functions()"),
        ("COPY t FROM 'Sales.csv' (DATEFORMAT '%d.%m.%Y')", "42601", "FROM read_csv"),
        ("SHOW t", "42704", "DESCRIBE"),
        ("SET memory_limit = '1GB'", "42704", "as tarn starts"),
        ("ATTACH 'shop.db'", "0A000", "tarn open"),
        ("PRAGMA table_info('t')", "0A000", "DESCRIBE"),
        ("SET VARIABLE x = 1", "0A000", "current_setting"),
        ("CREATE TABLE u (id serial)", "0A000", "row_number()"),
        ("CREATE MATERIALIZED VIEW m AS FROM t", "0A000", "CREATE OR REPLACE TABLE"),
        ("FROM nothing.csv", "42P01", None),
        ("SELECT 1 FROM t WHERE ORDER BY 1", "42601", None),
        ("LOAD spatial", "0A000", None),
    ],
)
def test_a_slip_gets_a_hint(folder, sql, sqlstate, hint):
    error, _, given = plain(folder, sql).stderr.partition("HINT:")
    assert error.startswith(f"ERROR:  {sqlstate}")
    assert hint in given if hint else not given


def test_duckdbs_dot_commands_are_other_names(folder):
    script = (
        ".mode csv\nCREATE TABLE t AS SELECT t\n.a FROM (SELECT 1 a) t;\n.tables\n.quit\nSELECT 1;"
    )
    assert run_cli(cwd=folder, stdin=script).stdout == "Schema,Name,Type\npublic,t,table\n"
    assert "unknown command .import" in run_cli("-c", ".import a b").stderr


def test_variables_are_psqls(postgres_server):
    script = """\\set ON_ERROR_STOP on
        \\set who 'O''Brien; ' x
        \\set copy :n
        SELECT :n + :copy, :'who', ':n', 1::int AS :"who", (ARRAY[5, 6])[2:nope] -- :n
        FROM (SELECT 2 AS nope) t;
        \\unset n
        \\echo :n :copy :'who' :"who"
        \\set quoted :'who'
        SELECT :quoted AS who;
    """
    address = f"host=127.0.0.1 port={postgres_server.port} user=oracle dbname=postgres"
    psql = ["psql", "-X", "--csv", "-v", "n=3", address]
    expected = subprocess.run(psql, input=script, capture_output=True, text=True, check=True)
    result = run_cli("--format", "csv", "-v", "n=3", stdin=script)
    assert result.stdout.splitlines()[1:] == expected.stdout.splitlines()[1:]
    assert ",O'Brien; x," in result.stdout.splitlines()[0]


def test_a_quoted_variable_takes_no_prefix():
    result = run_cli("-v", "v=\\', 2 --", "-c", "SELECT E:'v'")
    assert 'type "e" does not exist' in result.stderr


def test_the_configuration_that_a_bare_server_suggests_is_sound(folder):
    suggested = run_cli("server").stderr.partition("machine: ")[2]
    (folder / "config.yaml").write_text(suggested)
    assert run_cli("server", "--config", "config.yaml", "--check", cwd=folder).returncode == 0
