"""Each limit of docs/limits.md refuses what passes it, in little memory and CPU time."""

import gzip
import struct
import zipfile

import openpyxl
import pyarrow as pa
import pytest

from support import parquet_files as raw
from support import wire as w
from support.capped import capped_server, listed
from support.client import QueryError

FAR = 100_000  # So many levels would overflow any stack.


def nested(opening, middle, closing, depth=FAR):
    return opening * depth + middle + closing * depth


NESTINGS = {
    "parentheses": ("SELECT ", "(", "1", ")"),
    "NOT": ("SELECT ", "NOT ", "true", ""),
    "operators": ("SELECT ", "", "1", " + 1"),
    "casts": ("SELECT ", "", "1", "::int"),
    "calls": ("SELECT ", "abs(", "1", ")"),
    "CASE": ("SELECT ", "CASE WHEN true THEN ", "1", " END"),
    "subqueries": ("SELECT ", "(SELECT ", "1", ")"),
    "FROM": ("", "SELECT * FROM (", "SELECT 1", ")"),
    "WITH": ("", "WITH a AS (", "SELECT 1", ") TABLE a"),
    "joins": ("", "", "SELECT 1 FROM (SELECT)", " CROSS JOIN (SELECT)"),
}

# The SQLSTATE, a part of the message, and the statement.
DEEP = {
    "JSON": ("54001", "1000 levels", f"SELECT repeat('[', {FAR})::jsonb"),
    "jsonpath": ("54001", "1000 parts", f"SELECT jsonb_path_query('1', repeat('(', {FAR}) || '$')"),
    "types": ("54001", "deeply nested", "SELECT NULL::" + nested("struct(a ", "int", ")", 200)),
    "groups": ("2201B", "too complex", f"SELECT 'a' ~ (repeat('(', {FAR}) || repeat(')', {FAR}))"),
    "rows": ("54001", "deeply nested", "SELECT ({0}) < ({0})".format(listed("random()", 3000))),
}
LARGE = {
    "result columns": ("54011", "32767", f"SELECT {listed('1', 32_768)}"),
    "table columns": ("54011", "32767", f"CREATE TABLE t ({listed('c{0} int', 32_768)})"),
    "parameters": ("54000", "65535", "PREPARE p AS SELECT $65536"),
    "subqueries": ("54001", "1000 subqueries", f"SELECT {listed('(SELECT 1)', 1001)}"),
    "EXCEPT": ("54001", "1000 INTERSECT", listed("SELECT 1", 1002, " EXCEPT ")),
    "materialized": (
        "54001",
        "1000 materialized",
        f"WITH {listed('t{0} AS MATERIALIZED (SELECT 1)', 1001)} "
        + listed("FROM t{0}", 1001, " UNION ALL "),
    ),
    "doubling aliases": (
        "54001",
        "too complex",
        f"SELECT value AS a0, {listed('a{0} + a{0} AS a{1}', 99)} FROM range(2)",
    ),
    "windows": (
        "54001",
        "200 different",
        f"SELECT {listed('rank() OVER (ORDER BY value + {0})', 201)} FROM range(2)",
    ),
    "grouping sets": ("54001", "4096", "SELECT 1 GROUP BY " + listed("ROLLUP (1)", 13)),
    "value": ("54000", "too large", "SELECT repeat('ab', 1000000000)"),
    "LIKE": ("54000", "4096", "SELECT repeat('a', 999999) LIKE '%' || repeat('a_', 9999) || 'b%'"),
    "backtracking": ("2201B", "too complex", "SELECT repeat('a', 5000) || '!' ~ '^(a+)+$'"),
    "search": ("2201B", "too complex", "SELECT repeat('ab', 99999) || '!1' ~ '[a-z]+b[0-9]'"),
    "distance": ("54000", "too long", "SELECT levenshtein(repeat('a', 9999), repeat('b', 9999))"),
}


@pytest.fixture
def server(start_server):
    return capped_server(start_server, cpu_seconds=10, memory="64m")


def check_refusals(client, cases):
    for name, (sqlstate, words, sql) in cases.items():
        error = client.error(sql)
        assert (name, error.sqlstate) == (name, sqlstate)
        assert words in error.message, name


def test_sql_nests_to_its_limit_and_no_further(client):
    for name, (start, *parts) in NESTINGS.items():
        assert client.value(start + nested(*parts, depth=200)), name
        error = client.error(start + nested(*parts))
        assert (name, error.message) == (name, "statement is nested more than 1000 levels deep")


def test_deep_values_and_patterns(client):
    check_refusals(client, DEEP)


@pytest.mark.unsanitized
def test_large_statements_and_values(client):
    check_refusals(client, LARGE)


def test_views_nest_to_their_limit_and_no_further(client):
    body = nested("abs(", "a", ")", depth=100)
    client.execute("CREATE TEMP VIEW v0 AS SELECT -1 AS a")
    with pytest.raises(QueryError, match="views are nested more than 500 levels"):
        for i in range(6):
            client.execute(f"CREATE TEMP VIEW v{i + 1} AS SELECT {body} AS a FROM v{i}")
    assert client.value("SELECT a FROM v4") == "1"


def test_a_message_is_refused_by_its_length_alone(server, client, dial):
    for kind, limit in [(b"Q", 2**28), (b"P", 2**28), (b"B", 2**28), (b"d", 2**28), (b"D", 10_000)]:
        wire = dial(server)
        wire.send(kind + struct.pack("!I", limit + 1))
        error = wire.fatal()
        assert error["C"] == "08P01" and f"{limit} bytes" in error["M"], kind
    wire = dial(server, start=False)
    wire.send(w.startup_packet(application_name="x" * 10_000)[:8])
    assert wire.fatal()["C"] == "08P01"
    assert client.value("SELECT 1") == "1"


def test_long_text_is_searched_like_short_text(client):
    words = "|".join(f"w{i}x" for i in range(50))
    text = "repeat('w7y ', 20000) || 'w42x w7x'"
    assert client.value(f"SELECT substring({text} FROM '{words}')") == "w42x"
    assert client.value(f"SELECT regexp_count({text}, 'w([0-9]+)x')") == "2"
    assert client.value(f"SELECT {text} ~ 'x w7y'") == "f"


@pytest.mark.unsanitized
def test_a_statement_beyond_the_budget(client):
    assert client.error("SELECT 1 IN (" + "1," * 5_000_000 + "1)").sqlstate == "53200"
    assert client.value("SELECT 1") == "1"


@pytest.mark.unsanitized
def test_deep_and_wide_files(client, tmp_path):
    (tmp_path / "deep.json").write_text(nested('{"a":', "1", "}"))
    assert "at most 1000" in client.error("FROM 'deep.json'").message
    (tmp_path / "wide.csv").write_text("1," * 40_000 + "1\n")
    assert "more than 32768 columns" in client.error("FROM 'wide.csv'").message


@pytest.mark.unsanitized
@pytest.mark.parametrize(("name", "opening"), [("row.csv.gz", b"a\n"), ("row.json.gz", b'{"a":"')])
def test_a_row_that_unpacks_to_gigabytes(client, tmp_path, name, opening):
    (tmp_path / name).write_bytes(gzip.compress(opening) + gzip.compress(b"a" * 2**22) * 1000)
    assert client.error(f"SELECT count(*) FROM '{name}'").sqlstate == "53200"


@pytest.mark.unsanitized
def test_a_parquet_page_that_unpacks_to_a_gigabyte(client, tmp_path):
    for codec, number in {"gzip": 2, "zstd": 6}.items():
        body = pa.compress(bytes(2**22), codec, asbytes=True) * 256
        pages = raw.page(2**28, body, header={2: 2**30})
        raw.write_column(tmp_path / f"{codec}.parquet", raw.INT32, 2**28, pages, chunk={4: number})
        assert client.error(f"SELECT sum(c) FROM '{codec}.parquet'").sqlstate == "53200", codec


@pytest.mark.unsanitized
def test_an_arrow_buffer_that_unpacks_beyond_the_budget(client, tmp_path):
    size = 80 * 2**20
    table = pa.table({"c": pa.repeat(0, size // 8)})
    path = tmp_path / "zeros.arrow"
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table)
    assert client.error("SELECT sum(c) FROM 'zeros.arrow'").sqlstate == "53200"

    false_claim = path.read_bytes().replace(struct.pack("<q", size), struct.pack("<q", 2**40))
    (tmp_path / "claim.arrow").write_bytes(false_claim)
    assert (
        "claims more than it can hold" in client.error("SELECT sum(c) FROM 'claim.arrow'").message
    )


@pytest.mark.unsanitized
def test_a_cell_that_unpacks_beyond_its_workbook(client, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["filler"])
    book.save(tmp_path / "small.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "small.xlsx") as small,
        zipfile.ZipFile(tmp_path / "cell.xlsx", "w", zipfile.ZIP_DEFLATED) as large,
    ):
        for name in small.namelist():
            large.writestr(name, small.read(name).replace(b"filler", b"a" * 20 * 2**20))
    assert "over 200 times the size" in client.error("FROM 'cell.xlsx'").message
