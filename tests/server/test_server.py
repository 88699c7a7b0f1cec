"""The PostgreSQL protocol, and how the server copes with clients, failures and signals."""

import signal
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import wire as w
from support.binary import BINARY, TIMEOUT_SECONDS, run_cli
from support.profiles import chunks
from support.server import USER, config_text, wait_until
from support.workloads import (
    ENDLESS_ROWS,
    ENDLESS_WORK,
    many_groups,
    resident_mib,
    start_running,
    stat_field,
)

real_memory = pytest.mark.skipif(
    BINARY.exists() and any(hook in BINARY.read_bytes() for hook in (b"__asan_", b"__tsan_")),
    reason="a sanitizer's own memory hides the server's",
)


def request_cancel(dial, server, key):
    canceller = dial(server, start=False)
    canceller.send(w.packet(w.CANCEL_REQUEST, key))
    assert canceller.read() is None


# ---- Start-up


def test_start_up_declines_encryption_and_reports_parameters(server, dial):
    wire = dial(server, start=False)
    for request in (w.GSSENC_REQUEST, w.SSL_REQUEST):
        wire.send(w.packet(request))
        assert wire.input.read(1) == b"N"
    messages = wire.start(application_name="report", client_encoding="'utf-8'")
    assert w.kinds(messages) == "R" + "S" * 13 + "KZ"
    reported = w.parameters(messages)
    assert reported.pop("server_version").startswith("15.18 ")
    assert reported == {
        "application_name": "report",
        "client_encoding": "UTF8",
        "DateStyle": "ISO, MDY",
        "default_transaction_read_only": "off",
        "in_hot_standby": "off",
        "integer_datetimes": "on",
        "IntervalStyle": "postgres",
        "is_superuser": "on",
        "server_encoding": "UTF8",
        "session_authorization": USER,
        "standard_conforming_strings": "on",
        "TimeZone": "UTC",
    }


def test_a_newer_protocol_is_negotiated_down(server, dial):
    messages = dial(server, start=False).start(w.VERSION_3_0 + 2, **{"_pq_.zip": "on"})
    assert messages[0] == ("v", struct.pack("!II", w.VERSION_3_0, 1) + b"_pq_.zip\0")
    assert messages[-1] == ("Z", b"I")


def test_start_up_options_become_the_defaults(server):
    options = r"-c batch_rows=7 --max-workers=1 -capplication_name=a\ b"
    with psycopg.connect(server.conninfo(), options=options, autocommit=True) as connection:
        connection.execute("SET batch_rows = 9; RESET ALL")
        names = ("batch_rows", "max_workers", "application_name")
        shown = [connection.execute(f"SHOW {name}").fetchone()[0] for name in names]
    assert shown == ["7", "1", "a b"]


def test_any_database_name_connects(server):
    client = server.connect(dbname="Anything")
    assert client.rows("SELECT current_database(), current_user") == [("Anything", USER)]


def test_a_bad_start_up_ends_only_that_connection(server, client, dial):
    cases = [
        (w.startup_packet(user="pivot"), "28000", '"pivot"'),
        (w.startup_packet(user=""), "28000", "no user"),
        (w.startup_packet(TimeZone="Europe/Atlantis"), "22023", "Europe/Atlantis"),
        (w.startup_packet(client_encoding="LATIN1"), "0A000", "LATIN1"),
        (w.startup_packet(replication="database"), "0A000", "replication"),
        (w.startup_packet(colour="red"), "42704", "colour"),
        (w.startup_packet(options="-c batch_rows=0"), "22023", "batch_rows"),
        (w.startup_packet(options="-c"), "42601", "-c"),
        (w.startup_packet(version=2 << 16), "0A000", "2.0"),
        (w.packet(w.VERSION_3_0, b"user\0\xff\0\0"), "22021", "user"),
        (w.packet(w.VERSION_3_0), "08P01", "layout"),
        (w.packet(w.VERSION_3_0, b"user\0"), "08P01", "layout"),
        (w.packet(w.VERSION_3_0, b"user\0tester"), "08P01", "layout"),
        (w.packet(w.VERSION_3_0, b"user\0tester\0"), "08P01", "layout"),
        (w.packet(w.VERSION_3_0, b"user\0tester\0\0more"), "08P01", "layout"),
        (struct.pack("!I", 3), "08P01", "length"),
        (b"GET / HTTP/1.1\r\n\r\n", "08P01", "length"),
    ]
    for data, sqlstate, text in cases:
        wire = dial(server, start=False)
        wire.send(data)
        error = wire.fatal()
        assert error["C"] == sqlstate and text in error["M"], data
    assert client.value("SELECT 1") == "1"


def test_a_silent_client_is_dropped_but_an_idle_one_stays(configured, dial):
    server = configured(startup_timeout="500ms")
    idle = server.connect()
    assert dial(server, start=False).read() is None
    assert idle.value("SELECT 1") == "1"


def test_a_full_server_refuses_clients_but_hears_cancel_requests(configured, dial):
    server = configured(max_connections=1)
    first = dial(server)
    second = dial(server, start=False)
    second.send(w.startup_packet())
    assert second.fatal()["C"] == "53300"

    start_running(first, ENDLESS_WORK)
    request_cancel(dial, server, first.key)
    assert w.kinds(first.read_until()) == "EZ"
    first.send(w.message("X"))
    assert first.read() is None
    assert server.connect().value("SELECT 1") == "1"


# ---- Queries


def test_statements_answer_in_turn_until_one_fails(server, dial):
    wire = dial(server)
    messages = wire.query(
        "VALUES (1), (2); SET batch_rows = 5; SHOW batch_rows; SELECT x; SELECT 3"
    )
    assert w.kinds(messages) == "TDDC" + "C" + "TDC" + "EZ"
    assert [body for kind, body in messages if kind == "C"] == [b"SELECT 2\0", b"SET\0", b"SHOW\0"]
    assert w.kinds(wire.query("SELECT 1; SELECT FROM FROM")) == "EZ"
    for nothing in ("", " ; ;", "-- a comment"):
        assert w.kinds(wire.query(nothing)) == "IZ"


def test_an_error_has_its_fields(server, dial):
    wire = dial(server)
    error = w.fields(wire.query("SELECT 'é', nope")[0][1])
    assert [error[code] for code in "SVCP"] == ["ERROR", "ERROR", "42703", "13"]
    error = w.fields(wire.query("SET aggregate_strategy = quick")[0][1])
    assert error["H"] == "Available values: auto, hash, radix."


def test_columns_have_postgresql_types(client, tmp_path):
    expected = {  # The OID, length and modifier, from pg_type and pg_attribute.
        pa.bool_(): (16, 1, -1),
        pa.int8(): (21, 2, -1),
        pa.uint8(): (21, 2, -1),
        pa.int16(): (21, 2, -1),
        pa.uint16(): (23, 4, -1),
        pa.int32(): (23, 4, -1),
        pa.uint32(): (20, 8, -1),
        pa.int64(): (20, 8, -1),
        pa.uint64(): (1700, -1, 1310724),
        pa.decimal128(15, 2): (1700, -1, 983046),
        pa.float32(): (700, 4, -1),
        pa.float64(): (701, 8, -1),
        pa.string(): (25, -1, -1),
        pa.binary(): (17, -1, -1),
        pa.date32(): (1082, 4, -1),
        pa.time64("us"): (1083, 8, -1),
        pa.timestamp("us"): (1114, 8, -1),
        pa.timestamp("us", "UTC"): (1184, 8, -1),
    }
    columns = {f"c{i}": pa.nulls(1, kind) for i, kind in enumerate(expected)}
    pq.write_table(pa.table(columns), tmp_path / "kinds.parquet")
    result = client.pgconn.exec_(b"SELECT * FROM kinds")
    found = [(result.ftype(i), result.fsize(i), result.fmod(i)) for i in range(result.nfields)]
    assert found == list(expected.values())
    assert client.rows("SELECT * FROM kinds") == [(None,) * len(expected)]


def test_results_and_queries_larger_than_the_buffers_arrive_whole(client):
    assert client.rows("SELECT value FROM range(50000)") == [(str(n),) for n in range(50000)]
    text = "0123456789" * 50000
    assert client.rows(f"SELECT '{text}', '', NULL FROM range(3)") == [(text, "", None)] * 3


def test_explain_is_one_column_of_text(client):
    for command in ("EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN (ANALYZE off, FORMAT text)"):
        result = client.execute(f"{command} SELECT count(*) FROM range(10) GROUP BY value")
        assert (result.columns, result.type_oids, result.tag) == (["QUERY PLAN"], [25], "EXPLAIN")
        assert ("page faults" in str(result.rows).lower()) == (command == "EXPLAIN ANALYZE")
    assert client.error("EXPLAIN ANALYZE SELECT 1 / value FROM range(3)").sqlstate == "22012"
    assert client.error("EXPLAIN (FORMAT xml) SELECT 1").sqlstate == "0A000"


def test_transactions_have_true_tags_and_status(server, dial):
    wire = dial(server)
    steps = [  # As PostgreSQL 15 answers.
        ("COMMIT", "NCZ", b"COMMIT\0", b"I"),
        ("BEGIN", "CZ", b"BEGIN\0", b"T"),
        ("START TRANSACTION", "NCZ", b"START TRANSACTION\0", b"T"),
        ("SELEC 1", "EZ", None, b"E"),
        ("SELECT 1", "EZ", None, b"E"),
        ("COMMIT", "CZ", b"ROLLBACK\0", b"I"),
        ("BEGIN READ ONLY; END", "CCZ", b"COMMIT\0", b"I"),
        ("SET client_min_messages = error; ROLLBACK", "CCZ", b"ROLLBACK\0", b"I"),
    ]
    for sql, kinds, tag, status in steps:
        messages = wire.query(sql)
        assert (w.kinds(messages), dict(messages).get("C"), messages[-1][1]) == (kinds, tag, status)


def test_changed_parameters_are_reported_again(server, dial):
    wire = dial(server)
    assert w.parameters(wire.query("BEGIN; SET application_name = x")) == {"application_name": "x"}
    assert w.parameters(wire.query("SET application_name = x")) == {}
    assert w.parameters(wire.query("ROLLBACK")) == {"application_name": ""}


def test_psycopg_works_in_its_default_mode(server):
    with psycopg.connect(server.conninfo()) as connection:
        assert connection.execute("SELECT 1, 'a', 0.5::float8").fetchall() == [(1, "a", 0.5)]
        assert connection.execute("SELECT %s", [2]).fetchone() == (2,)


def test_a_malformed_message_ends_only_that_connection(server, client, dial):
    for data in (
        w.message("?"),
        w.message("\0"),
        w.message("Q"),
        w.message("Q", b"SELECT 1"),
        w.message("Q", b"SELECT 1\0 more\0"),
        b"Q" + struct.pack("!I", 3),
        b"Q" + struct.pack("!I", 2**31),
        b"S" + struct.pack("!I", 10001),
    ):
        wire = dial(server)
        wire.send(data)
        assert wire.fatal()["C"] == "08P01", data
    assert client.value("SELECT 1") == "1"


@pytest.mark.threaded
def test_clients_run_side_by_side(server):
    def work(divisor):
        with server.connect() as client:
            sql = f"SELECT count(*) FROM (SELECT DISTINCT value % {divisor} FROM range(20000))"
            return {client.value(sql) for _ in range(5)}

    divisors = range(100, 112)
    with ThreadPoolExecutor(len(divisors)) as threads:
        assert list(threads.map(work, divisors)) == [{str(divisor)} for divisor in divisors]


# ---- Stopping queries, clients and the server


@pytest.mark.threaded
def test_a_cancel_request_needs_the_key_and_stops_one_statement(server, dial):
    wire = dial(server)
    request_cancel(dial, server, wire.key)  # Nothing is running, so it has no effect.
    wire.query("SET statement_timeout = '300ms'")
    start_running(wire, ENDLESS_WORK)
    request_cancel(dial, server, wire.key[:7] + bytes([wire.key[7] ^ 1]))
    error = w.fields(wire.read_until()[0][1])
    assert (error["C"], error["M"]) == ("57014", "canceling statement due to statement timeout")

    wire.query("RESET statement_timeout")
    start_running(wire, ENDLESS_WORK)
    request_cancel(dial, server, wire.key)
    error = w.fields(wire.read_until()[0][1])
    assert (error["C"], error["M"]) == ("57014", "canceling statement due to user request")
    assert w.kinds(wire.query("SELECT 1")) == "TDCZ"


@pytest.mark.threaded
@pytest.mark.parametrize("sql", [ENDLESS_WORK, ENDLESS_ROWS], ids=["computing", "mid-result"])
def test_a_client_that_vanishes_takes_its_query_along(server, client, dial, sql):
    before = server.descriptor_count()
    wire = dial(server)
    start_running(wire, sql)
    assert client.value("SELECT 1") == "1"
    wire.close()
    # The server closes its side last, after the query has stopped and been freed.
    wait_until(lambda: server.descriptor_count() == before)
    assert client.value("SELECT 1") == "1"
    wait_until(lambda: server.log().count('error="connection to client lost"') == 1)


def long_result(mib):
    return f"SELECT string_agg(repeat('x', 1024), '') FROM range({mib * 1024})"


def test_an_exhausted_budget_fails_only_the_statement(start_server):
    client = start_server(workers=2, memory="16m").connect()
    for sql in (long_result(20), f"SELECT '{'x' * 20 * 2**20}'"):
        error = client.error(sql)
        assert error.sqlstate == "53200" and "16.0 MiB" in error.message
        assert client.value(many_groups(1000)) == "1"


@real_memory
def test_an_exhausted_budget_leaves_no_memory_behind(start_server):
    server = start_server(workers=2, memory="128m")
    client = server.connect()
    client.value(many_groups(1000))
    before = resident_mib(server)
    assert client.error(long_result(140)).sqlstate == "53200"
    assert resident_mib(server) < before + 8


def write_wide_numbers(path, rows):
    numbers = pa.array(range(0, rows * 2**40, 2**40), pa.int64())
    pq.write_table(pa.table({"n": numbers}), path, row_group_size=100_000, use_dictionary=False)


@real_memory
def test_a_damaged_file_leaves_no_memory_behind_and_spares_the_cache(start_server, tmp_path):
    write_wide_numbers(tmp_path / "good.parquet", 200_000)
    path = tmp_path / "bad.parquet"
    write_wide_numbers(path, 3_000_000)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(29).column(0).data_page_offset)
        file.write(b"\xff" * 100)
    server = start_server(tmp_path, workers=2)
    client = server.connect()
    client.value("SELECT sum(n) FROM good")
    before = resident_mib(server)
    assert client.error("SELECT n FROM bad ORDER BY n").sqlstate == "XX001"
    assert resident_mib(server) < before + 8
    assert chunks(client, "SELECT sum(n) FROM good") == (2, 0, 0)


@real_memory
def test_a_client_that_vanishes_leaves_no_memory_behind(server, client, dial):
    client.value(many_groups(1000))
    before = resident_mib(server)
    wire = dial(server)
    start_running(wire, "SELECT value, value * 3 FROM range(4000000) ORDER BY -value")
    wait_until(lambda: resident_mib(server) > before + 32)
    wire.close()
    wait_until(lambda: resident_mib(server) < before + 8)


def test_a_client_that_vanishes_stops_its_create_table_as(start_server, tmp_path, dial):
    server = start_server(tmp_path)
    wire = dial(server)
    endless = "SELECT value FROM range(1000000000000000) WHERE value % 1000000007 = 0"
    wire.send(w.message("Q", w.strings(f"CREATE TABLE t AS {endless}")))
    wait_until((tmp_path / "_tarn").exists)
    while_running = server.descriptor_count()
    wire.close()
    wait_until(lambda: server.descriptor_count() < while_running)
    assert server.connect().error("FROM t").sqlstate == "42P01"


def test_a_file_is_blamed_only_for_a_page_beyond_the_whole_budget(start_server, tmp_path):
    client = start_server(tmp_path, memory="16m").connect()

    def error_for(mib):
        pq.write_table(pa.table({"s": ["x" * mib * 2**20]}), tmp_path / f"{mib}.parquet")
        error = client.error(f"SELECT s FROM '{mib}.parquet'")
        assert error.sqlstate == "53200"
        return error.message

    assert error_for(15) == "out of memory: the budget of 16.0 MiB is used up"
    assert error_for(20).startswith('file "20.parquet": row group 0, column "s": a page claims')


def test_a_small_budget_uses_fewer_workers_rather_than_fail(start_server):
    client = start_server(workers=256, memory="48m").connect()
    sql = "SELECT count(*) FROM (SELECT value % 1000 FROM range(40000000) GROUP BY 1)"
    assert client.value(sql) == "1000"
    assert "Workers: 4'" in str(client.rows("EXPLAIN ANALYZE SELECT 1"))


@real_memory
def test_an_idle_server_gives_memory_back(configured):
    server = configured(idle_memory_timeout="300ms")
    client = server.connect()
    before = resident_mib(server)
    client.value(many_groups(4 * 10**6))
    status = Path(f"/proc/{server.process.pid}/status").read_text().split()
    assert int(status[status.index("VmHWM:") + 1]) / 1024 > before + 24
    wait_until(lambda: resident_mib(server) < before + 8)


@real_memory
def test_hot_queries_take_few_page_faults(server, client):
    def faults():
        before = stat_field(server, 10)
        client.rows("SELECT value, 'some text' FROM range(20000)")
        return stat_field(server, 10) - before

    assert min(faults() for _ in range(5)) < 10


@pytest.mark.threaded
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_stops_the_server_whatever_its_clients_do(configured, dial, stop):
    server = configured(drain_timeout="100ms" if stop == signal.SIGTERM else "1h")
    starting, idle, computing, reading = dial(server, start=False), *(dial(server) for _ in "abc")
    start_running(reading, ENDLESS_ROWS)
    start_running(computing, ENDLESS_WORK)
    server.process.send_signal(stop)
    for wire in (starting, idle, computing):
        assert wire.fatal()["C"] == "57P01"
    assert server.process.wait(TIMEOUT_SECONDS) == 0  # Though `reading` has read nothing.


def test_a_port_in_use_is_one_clear_error(server, tmp_path):
    address = f"127.0.0.1:{server.port}"
    (tmp_path / "second.yaml").write_text(config_text(tmp_path, bind=address))
    process = run_cli("server", "--config", tmp_path / "second.yaml")
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr.startswith(f"tarn: could not listen on {address}: the port is already")


def test_a_mistyped_location_shows_in_the_hint(start_server, tmp_path):
    error = start_server(tmp_path / "nope", cwd=tmp_path).connect().error("TABLE hits")
    assert error.sqlstate == "42P01"
    assert f'there is no folder "{tmp_path / "nope"}"' in error.hint
