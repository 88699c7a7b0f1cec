"""COPY FROM STDIN and TO STDOUT, on the wire and on the command line."""

import io
import struct

import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from support.binary import run_cli
from support.copying import BINARY_END, BINARY_HEADER, binary_file, binary_row, copy_in, copy_out
from support.wire import CANCEL_REQUEST, Wire, fields, kinds, message, packet, strings

TABLE = "CREATE TEMP TABLE t (a integer, b text)"
ONE = struct.pack("!i", 1)

SAMPLE = r"""
CREATE TEMP TABLE s (
    i integer, t text, "odd,name" float8, b boolean, x bytea, l text[], n numeric(5,2));
INSERT INTO s VALUES
    (1, 'plain', 1, true, '\x00', '{a,"b c"}', 1.5),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (-2, '', 1e20, false, '', '{}', 0),
    (3, E'a\tb\nc\rd\\e"f,g|h\b\f\x0b', 'NaN', true, 'a', '{NULL}', -1),
    (4, ' \. ', 0.5, true, 'a', '{é}', 2),
    (5, '\.', 2, true, 'a', '{"\\"}', 3);
INSERT INTO s (i, t) VALUES (6, '\N'), (7, E'a long text whose end has a\ttab'), (8, 'NA')
"""

COPIES_OUT = [
    "s TO STDOUT",
    "s (t) TO STDOUT",
    "s (t) TO STDOUT CSV",
    "s (n, i) TO STDOUT (HEADER)",
    "s TO STDOUT (DELIMITER '|', NULL 'NA')",
    "s TO STDOUT (DELIMITER '-')",
    "s TO STDOUT USING DELIMITERS ',' WITH NULL AS ''",
    "s TO STDOUT (FORMAT csv)",
    "s TO STDOUT WITH CSV HEADER FORCE QUOTE i, t",
    "s TO STDOUT (FORMAT csv, DELIMITER '.', NULL '1', FORCE_QUOTE *)",
    "s TO STDOUT (FORMAT csv, QUOTE '''', ESCAPE '\\', NULL 'NA', HEADER false)",
    "s TO STDOUT (ENCODING 'latin1')",
    "(SELECT '€é' AS é) TO STDOUT (FORMAT csv, HEADER, ENCODING 'WIN1252')",
    "(SELECT '€') TO STDOUT (ENCODING 'latin1')",
    "s TO STDOUT BINARY",
    "BINARY s TO STDOUT",
    "(SELECT * FROM s WHERE false) TO STDOUT (FORMAT binary)",
    "(SELECT * FROM s WHERE false) TO STDOUT (FORMAT csv, HEADER)",
    "(SELECT g, g FROM generate_series(1, 5000) AS g) TO STDOUT",
    "(SELECT 1 / (i - 1) FROM s) TO STDOUT",
    "s TO STDOUT (QUOTE '|')",
    "s TO STDOUT (FORCE_QUOTE *)",
    "s TO STDOUT (FORMAT binary, ESCAPE '|')",
    "s TO STDOUT (FORMAT binary, HEADER)",
    "(INSERT INTO s (i, t) VALUES (9, 'a,b'), (10, NULL) RETURNING t, i) TO STDOUT CSV HEADER",
    "(WITH w AS (SELECT 9 AS k) UPDATE s SET i = -k FROM w WHERE i = k RETURNING i) TO STDOUT",
    "(DELETE FROM s WHERE i IN (-9, 10) RETURNING i * 0, i < 11) TO STDOUT BINARY",
    "(DELETE FROM s WHERE false RETURNING *) TO STDOUT",
    "(DELETE FROM s) TO STDOUT",
    "(SELECT count(*) FROM s) TO STDOUT",
    "missing TO STDOUT",
    "s (missing) TO STDOUT",
    "s TO STDOUT (FORMAT other)",
    "s TO STDOUT (FORMAT binary, DELIMITER ',')",
    "s TO STDOUT (FORMAT csv, HEADER match)",
    "s TO STDOUT (FORMAT csv, FORCE_NULL (t))",
]

ROW = binary_row(ONE, b"x")
BINARY_FILES = [
    binary_file([ONE, b"x"], [None, b""], [ONE, None]),
    binary_file(),
    BINARY_HEADER + ROW,
    BINARY_HEADER[:11] + struct.pack("!II", 0xFFFF, 3) + b"abc" + ROW + BINARY_END,
    BINARY_HEADER[:11] + struct.pack("!II", 0, 30) + b"abc",
    BINARY_HEADER[:11] + struct.pack("!II", 1 << 16, 0) + BINARY_END,
    BINARY_HEADER[:15],
    b"1\tx\n",
    b"",
    binary_file([ONE, b"x"], [ONE]),
    binary_file([ONE, b"x"]) + ROW,
    BINARY_HEADER + ROW + ROW[:-1],
    BINARY_HEADER + ROW[:2] + struct.pack("!i", -2) + bytes(10),
]


@pytest.fixture
def tarn(module_server):
    with module_server.connect() as client:
        client.execute(TABLE)
        yield client


@pytest.fixture
def wire(module_server):
    connection = Wire(module_server)
    connection.start()
    connection.query(TABLE)
    yield connection
    connection.close()


def begin(wire, sql="COPY t FROM STDIN"):
    wire.send(message("Q", strings(sql)))
    return wire.read_until("G")[-1][1]


def count(wire):
    return int(dict(wire.query("SELECT count(*) FROM t"))["D"][6:])


def failure(wire):
    messages = wire.read_until()
    assert kinds(messages) == "EZ"
    return fields(messages[0][1])


def execute(sql):
    parse = message("P", strings("", sql) + bytes(2))
    return parse + message("B", bytes(8)) + message("D", b"P\0") + message("E", bytes(5))


@pytest.mark.usefixtures("postgres_15")
def test_messages_out_match_postgres(tarn, postgres):
    for client in (tarn, postgres):
        client.execute(SAMPLE)
    for sql in COPIES_OUT:
        assert copy_out(tarn, f"COPY {sql}") == copy_out(postgres, f"COPY {sql}"), sql


def test_binary_files_mean_what_they_do_to_postgres(tarn, postgres, tmp_path):
    def load(client, data):
        client.execute(f"DROP TABLE IF EXISTS t; {TABLE}")
        return copy_in(client, "COPY t FROM STDIN BINARY", data, 1), client.rows("TABLE t")

    for data in BINARY_FILES:
        assert load(tarn, data) == load(postgres, data), data
    expected = load(tarn, BINARY_FILES[0])[1]
    tarn.execute(f"COPY t TO '{tmp_path}/rows' (FORMAT binary); TRUNCATE t")
    assert (tmp_path / "rows").read_bytes() == BINARY_FILES[0]
    tarn.execute(f"COPY t FROM '{tmp_path}/rows' (FORMAT binary)")
    assert tarn.rows("TABLE t") == expected


@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["text", "csv", "binary", "arrow", "parquet", "json"])
def test_rows_come_back_over_several_stretches(start_server, kind):
    client = start_server(workers=2, memory="48m").connect()
    rows = (
        "SELECT value::int AS a, repeat(E'a\"\\n\\\\,', (value % 50)::int) AS b FROM range(40000)"
    )
    tag, pieces = copy_out(client, f"COPY ({rows}) TO STDOUT (FORMAT {kind})")
    client.execute("CREATE TABLE t (a integer, b text)")
    loaded = copy_in(client, f"COPY t FROM STDIN (FORMAT {kind})", b"".join(pieces), 70001)
    assert tag == loaded == "COPY 40000"
    summary = "SELECT sum(a::bigint * length(b)), count(DISTINCT b), max(b) FROM"
    assert client.rows(f"{summary} t") == client.rows(f"{summary} ({rows})")


def test_an_error_in_a_late_stretch_names_its_place_and_loads_nothing(start_server):
    wire = Wire(start_server(workers=2, memory="48m"))
    wire.start()
    wire.query("CREATE TABLE t (a integer, b text)")
    text, binary = b"1\t" + b"x" * 100 + b"\n", binary_row(ONE, b"x" * 100)
    for options, data in [
        ("", text * 50000 + b"one\tx\n" + text * 50000),
        ("BINARY", BINARY_HEADER + binary * 50000 + binary_row(b"1", None) + binary * 50000),
    ]:
        begin(wire, f"COPY t FROM STDIN {options}")
        wire.send(message("d", data), message("d", b"more"), message("c"))
        assert 'line 50001, column "a"' in failure(wire)["M"]
        assert count(wire) == 0
    wire.close()


def test_arrow_streams_are_matched_by_position_and_cast(tarn):
    table = pa.table(
        {"x": pa.array([1, None, 3], pa.int8()), "y": pa.array(["p", "q", "p"]).dictionary_encode()}
    )
    data = io.BytesIO()
    with pa.ipc.new_stream(data, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    load = "COPY t FROM STDIN WITH (FORMAT arrow)"
    assert copy_in(tarn, load, data.getvalue()[:-20]) == "XX001"
    assert copy_in(tarn, load, data.getvalue(), 7) == "COPY 3"
    expected = {"a": [1, None, 3], "b": ["p", "q", "p"]}
    _, pieces = copy_out(tarn, "COPY t TO STDOUT (FORMAT arrow)")
    assert pa.ipc.open_stream(b"".join(pieces)).read_all().to_pydict() == expected
    _, pieces = copy_out(tarn, "COPY t TO STDOUT (FORMAT parquet)")
    assert parquet.read_table(io.BytesIO(b"".join(pieces))).to_pydict() == expected


def test_the_response_says_the_format_of_each_column(wire):
    for sql, body in [
        ("COPY t FROM STDIN CSV", b"\0\0\2\0\0\0\0"),
        ("COPY t (b) FROM STDIN BINARY", b"\1\0\1\0\1"),
        ("COPY t FROM STDIN (FORMAT arrow)", b"\1\0\2\0\1\0\1"),
    ]:
        assert begin(wire, sql) == body
        wire.send(message("f", strings("no data")))
        assert failure(wire)["M"] == "COPY from stdin failed: no data"
    for sql in (
        "COPY t (c) FROM STDIN",
        "COPY t FROM STDIN (QUOTE 'x')",
        "COPY t FROM STDIN WHERE c",
    ):
        assert kinds(wire.query(sql)) == "EZ"


def test_a_client_may_take_its_data_back_even_after_the_end_mark(wire):
    begin(wire)
    wire.send(message("d", b"1\tx\n\\.\n"), message("f", strings("changed my mind")))
    assert failure(wire)["C"] == "57014"
    assert count(wire) == 0


def test_copies_follow_each_other_in_one_query(wire):
    begin(wire, "COPY t FROM STDIN; COPY t (a) FROM STDIN WHERE a > 2; COPY t TO STDOUT")
    wire.send(message("d", b"1\t"), message("H"), message("d"), message("S"), message("d", b"x"))
    wire.send(message("c"), message("d", b"2\n3\n"), message("c"))
    messages = wire.read_until()
    assert kinds(messages) == "CGCHddcCZ"
    assert [body for kind, body in messages if kind == "d"] == [b"1\tx\n", b"3\t\\N\n"]


def test_execute_starts_a_copy(wire):
    for data, ending in [(b"1\tx\n", "CZ"), (b"x\tx\n", "EZ")]:
        wire.send(execute("COPY t FROM STDIN"), message("S"))
        assert kinds(wire.read_until("G")) == "12nG"
        wire.send(message("d", data), message("c"), message("S"))
        assert kinds(wire.read_until()) == ending
    wire.send(execute("COPY t TO STDOUT"), message("S"))
    assert kinds(wire.read_until()) == "12nHdcCZ"


@pytest.mark.threaded
def test_cancel_and_timeout_end_a_copy_that_waits_for_data(module_server, wire):
    data = message("d", b"1\tx\n2\ty\n")
    begin(wire)
    wire.send(data[:9])
    canceller = Wire(module_server)
    canceller.send(packet(CANCEL_REQUEST, wire.key))
    assert failure(wire)["C"] == "57014"
    canceller.close()
    wire.send(data[9:], message("c"))
    assert count(wire) == 0
    begin(wire, "SET statement_timeout = 100; COPY t FROM STDIN")
    assert "statement timeout" in failure(wire)["M"]


@pytest.mark.threaded
def test_cancel_ends_an_endless_copy_out(module_server, wire):
    wire.send(
        message("Q", strings("COPY (SELECT repeat('x', 1000) FROM range(1e15::bigint)) TO STDOUT"))
    )
    wire.read_until("d")
    canceller = Wire(module_server)
    canceller.send(packet(CANCEL_REQUEST, wire.key))
    assert fields(wire.read_until()[-2][1])["C"] == "57014"
    canceller.close()


def test_a_query_during_a_copy_ends_the_connection(wire):
    begin(wire)
    wire.send(message("Q", strings("SELECT 1")))
    assert wire.fatal()["C"] == "08P01"


def test_the_command_line_uses_its_own_streams():
    sql = f"{TABLE}; COPY t FROM STDIN CSV HEADER; COPY (SELECT b, a + 1 FROM t) TO STDOUT"
    done = run_cli("--format", "csv", "-c", sql, stdin='a,b\n1,"x\ty"\n2,\n')
    assert (done.stdout, done.stderr) == ("x\\ty\t2\n\\N\t3\n", "")
    assert run_cli("-c", "COPY (SELECT 1) TO STDOUT").stdout == "1\n"
    done = run_cli("-c", f"{TABLE}; COPY t FROM STDIN", stdin="1\tx\ny\tx\n")
    assert '"stdin", line 2, column "a"' in done.stderr
