"""COPY FROM, whose CSV and text must mean what they do to PostgreSQL."""

import gzip
import os
import random

import pytest

from support.client import QueryError
from support.copying import copy_in

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
TABLE = "CREATE TEMP TABLE t (a integer, b text, c varchar(3) DEFAULT 'c')"

CASES = [
    ("", b"1\tx\ty\n2\t\\N\t\n\\N\t\\\\N\tz"),
    ("", b"1\t\\t\\n\\101\\x41\\xg\\q\\303\\251\\\n\ty\r\n"),
    ("", b"1\tx\ty\n\\.\nnot read\n"),
    ("", b"1\t\\377\ty\n"),
    ("", b"1\t\\0\ty\n"),
    ("", b"1\t\xff\ty\n"),
    ("", b"1\tx\ty\n2\ta\rb\ty\n"),
    ("", b"1\tx\n"),
    ("", b"1\tx\ty\t\n"),
    ("", b"\tx\ty\n"),
    ("", b"1.0\tx\ty\n"),
    ("", b"3000000000\tx\ty\n"),
    ("", b"1\tx\tlong\n"),
    ("", b" 1 \tx\tab    \n"),
    ("", b""),
    ("(DELIMITER '|', NULL '')", b"1||y\n"),
    ("(ENCODING 'latin1')", b"1\t\xe9\t\xe9\xe9\xe9\n"),
    ("CSV", b'1,"",\n,"a,""b""\nc",x"y"z\n"3", a ,"\\."\n'),
    ("CSV", b'"",x,y\n'),
    ("CSV", b'1,"x,y\n'),
    ("CSV", b"1,x,y\n\n"),
    ("CSV HEADER", b'"h\nh"\r\n1,x,y\r\n'),
    ("CSV HEADER", b"a,b,c"),
    ("(FORMAT csv, HEADER match)", b'a,"b",c\n1,x,y\n'),
    ("(FORMAT csv, HEADER match)", b"a,c,b\n1,x,y\n"),
    ("(FORMAT csv, QUOTE '''', ESCAPE '\\', NULL 'NA')", b"NA,'a\\'\\\\\\b''c','NA'\n"),
    ("(FORMAT csv, FORCE_NULL (a, b), FORCE_NOT_NULL (c))", b'"","",\n'),
    ("CSV WHERE a > 1 AND c = 'y'", b"1,x,y\n2,x,y\n3,x,z\n"),
]


def load_stream(client, target, options, data):
    answer = copy_in(client, f"COPY {target} FROM STDIN {options}", data, piece_bytes=3)
    return answer, client.rows("SELECT * FROM t")


def load(client, path, target, options, data):
    path.write_bytes(data)
    try:
        answer = client.execute(f"COPY {target} FROM '{path}' {options}").tag
    except QueryError as error:
        answer = error.sqlstate
    return answer, client.rows("SELECT * FROM t")


@pytest.fixture
def compare(module_server, postgres, tmp_path):
    client = module_server.connect()

    def check(options, data, target="t", table=TABLE):
        for connection in (client, postgres):
            connection.execute(f"DROP TABLE IF EXISTS t; {table}")
        expected = load_stream(postgres, target, options, data)
        assert load(client, tmp_path / "data", target, options, data) == expected, data[:200]
        client.execute("TRUNCATE t")
        assert load_stream(client, target, options, data) == expected, data[:200]

    yield check
    client.close()


def test_formats_match_postgres(compare):
    for options, data in CASES:
        compare(options, data)
    compare("", b"x\t1\n", target="t (b, a)")
    for data in (b"{abc}\n", b'{a,"ab  ",NULL}\n'):
        compare("", data, table="CREATE TEMP TABLE t (a varchar(2)[])")
    compare("", b"\\N\n", table="CREATE TEMP TABLE t (a integer NOT NULL)")
    compare(
        "CSV",
        b'1.255,yes,2024-02-29,2024-01-01 10:00:00.678+02,"{1,NULL}",\\x41,1 day\n',
        table="CREATE TEMP TABLE t "
        "(a numeric(5,2), b boolean, c date, d timestamptz(1), e integer[], f bytea, g interval)",
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_text_matches_postgres(compare, seed):
    rng = random.Random(seed)
    pieces = ['"', '"', '""', ",", ",", "\n", "\\", "\\N", "x", "7", " "]
    table = "CREATE TEMP TABLE t (a text, b text)"
    for _ in range(60):
        options = rng.choice(["(DELIMITER ',')", "CSV", "(FORMAT csv, ESCAPE '\\')"])
        compare(options, "".join(rng.choices(pieces, k=rng.randrange(9))).encode(), table=table)


@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["csv", "text"])
def test_rows_that_span_lines_survive_being_cut_into_stretches(start_server, tmp_path, kind):
    client = start_server(workers=2, memory="48m").connect()
    text = "repeat(E'a\"\\n\\\\,', (value % 50)::int)"
    client.execute(
        f"COPY (SELECT value, {text} FROM range(40000)) TO 'rows' (FORMAT {kind}, HEADER)"
    )
    client.execute("CREATE TABLE t (value bigint, text text)")
    assert client.execute(f"COPY t FROM 'rows' (FORMAT {kind}, HEADER)").tag == "COPY 40000"
    assert client.value(f"SELECT count(DISTINCT value) FROM t WHERE text = {text}") == "40000"

    line = (tmp_path / "rows").read_bytes().count(b"\n") + 1
    with (tmp_path / "rows").open("a") as file:
        file.write("oops,\n" if kind == "csv" else "oops\t\n")
    error = client.error(f"COPY t FROM 'rows' (FORMAT {kind}, HEADER)")
    assert error.sqlstate == "22P02"
    assert f'"rows", line {line}, column "value"' in error.message
    assert '"oops"' in error.message
    assert client.value("SELECT count(*) FROM t") == "40000"


def test_other_formats_go_through_their_readers(client, tmp_path):
    client.execute("CREATE TABLE t (id smallint, day date, note text DEFAULT 'none')")
    for ending in ("parquet", "arrow"):
        client.execute(f"COPY (SELECT '2024-05-06' AS x, 1::bigint AS y) TO 'f.{ending}'")
        assert client.execute(f"COPY t (day, id) FROM 'f.{ending}'").tag == "COPY 1"
        assert client.error(f"COPY t FROM 'f.{ending}'").sqlstate == "22P04"
    (tmp_path / "f.json").write_text('{"day": "2024-05-06", "id": 1}\n')
    client.execute("COPY t FROM 'f.json'")
    (tmp_path / "more").write_text('{"day": "2024-05-06", "other": 2, "id": 1}\n')
    assert client.error("COPY t FROM 'more' (FORMAT json)").sqlstate == "42703"
    client.execute("COPY t (id, day) FROM 'more' (FORMAT json)")
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(b"1,2024-05-06,none\n"))
    client.execute("COPY t FROM 'f.csv.gz'")
    assert client.rows("SELECT * FROM t") == [("1", "2024-05-06", "none")] * 5


def test_refusals(client, tmp_path, tmp_path_factory):
    client.execute(TABLE)
    (tmp_path / "data").write_text("")
    outside = tmp_path_factory.mktemp("outside") / "data"
    outside.write_text("")
    for rest, sqlstate in {
        "FROM 'missing'": "58P01",
        f"FROM '{outside}'": "42501",
        "(a, z) FROM 'data'": "42703",
        "(a, a) FROM 'data'": "42701",
        "FROM 'data' (FORMAT binary)": "22P04",
        "FROM 'data' (FORMAT csv, FORCE_QUOTE *)": "0A000",
        "FROM 'data' (QUOTE '\"')": "0A000",
        "FROM 'data' (DELIMITER 'ab')": "22023",
        "FROM 'data' (FORMAT csv, DELIMITER '\"')": "22023",
        "FROM 'data' WHERE a IN (SELECT 1)": "0A000",
    }.items():
        assert client.error(f"COPY t {rest}").sqlstate == sqlstate, rest


@pytest.mark.parametrize(
    ("options", "first_row", "loaded"),
    [
        ("", "a,b", 1),
        ("", "a,c", 2),
        ("(HEADER false)", "a,b", 2),
        ("(FORMAT csv)", "a,b", 2),
        ("CSV", "a,b", 2),
    ],
)
def test_a_row_of_the_columns_names_is_a_header_only_beyond_postgres(
    client, tmp_path, options, first_row, loaded
):
    (tmp_path / "rows.csv").write_text(f"{first_row}\nx,y\n")
    client.execute("CREATE TEMP TABLE named (a text, b text)")
    assert client.execute(f"COPY named FROM 'rows.csv' {options}").tag == f"COPY {loaded}"
