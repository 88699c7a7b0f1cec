"""Running a server: the log, the activity tables, metrics, timeouts and signals."""

import http.client
import json
import re
import signal
import socket
import subprocess

import pytest

from support import wire as w
from support.binary import BINARY, TIMEOUT_SECONDS, run_cli
from support.client import Client
from support.server import USER, config_text, wait_until
from support.workloads import ENDLESS_ROWS, ENDLESS_WORK, start_running

GUEST = "  guest: {auth: {method: trust}, admin: false}\n"


def events(server, message):
    """The events of a JSON log that have this message."""
    lines = server.log().split("\n")[:-1]
    parsed = [json.loads(line) for line in lines if "listening on" not in line]
    return [event for event in parsed if event["msg"] == message]


def fetch(address, path, method="GET"):
    connection = http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def metrics_address(server):
    wait_until(lambda: "/healthz" in server.log())
    return re.search(r"address=(\S+)", server.log())[1]


# ---- The log


def test_no_parameter_reaches_the_log_through_an_error(configured, dial):
    server = configured("log_format: json\n")
    wire = dial(server)
    for sql in ("SELECT $1::text::int", "SELECT ($1 || value)::int FROM range(1)"):
        wire.send(w.run(sql, "hush"), w.SYNC)
        assert "hush" in w.fields(dict(wire.read_until())["E"])["M"]
    server.stop()
    assert [event["sqlstate"] for event in events(server, "query")] == ["22P02"] * 2
    assert "hush" not in server.log()


def test_slow_and_failed_queries_are_logged_as_json(configured):
    server = configured("log_format: json\n", slow_query_threshold="100ms")
    client = server.connect()
    awkward = 'SELECT 1/0 /* "é\\\n\x1b level=error */'
    client.error(awkward)
    client.error("CREATE USER ann PASSWORD 'hush' 'hush'")
    client.error("SELECT nothing -- " + "\x01é" * 5000)
    client.set(statement_timeout=150)
    client.error(ENDLESS_WORK)
    server.stop()
    logged = events(server, "query") + events(server, "slow query")
    failed = next(event for event in logged if event["query"] == awkward)
    assert (failed["user"], failed["sqlstate"], failed["error"]) == (
        USER,
        "22012",
        "division by zero",
    )
    slow = events(server, "slow query")[-1]
    assert (slow["level"], slow["state"], slow["query"]) == ("warn", "canceled", ENDLESS_WORK)
    assert slow["duration_ms"] >= 150
    assert "CREATE USER ann <redacted>" in server.log() and "hush" not in server.log()


def test_a_module_has_its_own_level_which_a_reload_changes(configured):
    server = configured("log: warn,dispatch=trace,query=debug\n")
    client = server.connect()
    client.rows("SELECT 'one\nlevel=error'")
    client.error("SELECT 'two")
    config = server.config_path.read_text()
    server.config_path.write_text(config + "nonsense: 1\n")
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "could not reload" in server.log())
    server.config_path.write_text(config.replace("warn,dispatch=trace,query=debug", "info"))
    assert client.value("SELECT pg_reload_conf()") == "t"
    wait_until(lambda: "reloaded" in server.log())
    client.rows("SELECT 'three'")
    server.stop()
    line = r"^time=\S+Z level=debug module=query msg=query pid=\d+ user=tester state=finished .*"
    assert re.search(line + r""" query="SELECT 'one\\nlevel=error'"$""", server.log(), re.M)
    assert "three" not in server.log() and "msg=connected" not in server.log()


def test_a_log_that_nobody_reads_holds_up_nothing(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(config_text(tmp_path, workers=1) + "log: debug\n")
    command = [BINARY, "server", "--config", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            port = int(process.stdout.readline().rpartition(b":")[2])
            with Client(f"host=127.0.0.1 port={port} user={USER}") as client:
                for _ in range(400):  # Each line has 4 KiB.
                    assert client.value("SELECT 1 -- " + "\x01" * 900) == "1"
            process.terminate()
            assert b"dropped_lines=" in process.communicate(timeout=TIMEOUT_SECONDS)[1]
        finally:
            process.kill()


# ---- Activity


@pytest.mark.threaded
def test_the_tables_show_what_each_connection_does(server, client, dial):
    busy, idle, open_, failed = (dial(server) for _ in range(4))
    start_running(busy, ENDLESS_WORK)
    idle.query("SET application_name = 'report'; SELECT * FROM range(5)")
    open_.query("BEGIN")
    failed.query("BEGIN; SELECT 1/0")
    others = "WHERE pid <> pg_backend_pid() ORDER BY pid"
    assert client.rows(
        "SELECT pid, state, application_name, xact_start IS NOT NULL, wait_event, client_addr "
        f"FROM pg_stat_activity {others} LIMIT 3"
    ) == [
        (str(busy.pid), "active", "", "t", None, "127.0.0.1"),
        (str(idle.pid), "idle", "report", "f", "ClientRead", "127.0.0.1"),
        (str(open_.pid), "idle in transaction", "", "t", "ClientRead", "127.0.0.1"),
    ]
    assert client.rows(f"SELECT state, query_count, query FROM system.connections {others}")[3] == (
        "idle in transaction (aborted)",
        "1",
        "BEGIN; SELECT 1/0",
    )
    assert client.rows(
        "SELECT state, row_count, sqlstate, memory_bytes > 0, duration_ms > 0 "
        f"FROM system.queries {others}"
    ) == [
        ("running", "0", None, "t", "t"),
        ("finished", "5", None, "f", "t"),
        ("finished", "0", None, "f", "t"),
        ("failed", "0", "22012", "f", "t"),
    ]


@pytest.mark.threaded
def test_functions_cancel_and_terminate(server, client, dial):
    busy, idle, unread = (dial(server) for _ in range(3))
    start_running(busy, ENDLESS_WORK)
    assert client.value(f"SELECT pg_cancel_backend({busy.pid})") == "t"
    assert w.kinds(busy.read_until()) == "EZ"
    start_running(busy, ENDLESS_WORK)
    start_running(unread, ENDLESS_ROWS)
    everyone = (
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
    )
    assert client.rows(everyone) == [("t",)] * 3
    assert busy.fatal()["C"] == idle.fatal()["C"] == "57P01"
    unread.close()
    wait_until(lambda: client.value("SELECT count(*) FROM system.connections") == "1")
    assert client.value(f"SELECT pg_cancel_backend({busy.pid})") == "f"


def test_only_administrators_see_and_stop_other_users(configured):
    server = configured(GUEST)
    admin, guest = server.connect(), server.connect(user="guest")
    pid = admin.value("SELECT pg_backend_pid()")
    assert guest.rows(f"SELECT usename, state, query FROM pg_stat_activity WHERE pid = {pid}") == [
        (USER, None, "<insufficient privilege>")
    ]
    for table in ("system.queries", "system.connections"):
        assert guest.rows(f"SELECT DISTINCT user_name FROM {table}") == [("guest",)]
        assert admin.value(f"SELECT count(DISTINCT user_name) FROM {table}") == "2"
    for call in (f"pg_cancel_backend({pid})", f"pg_terminate_backend({pid})", "pg_reload_conf()"):
        assert guest.error(f"SELECT {call}").sqlstate == "42501"
    own = server.connect(user="guest").value("SELECT pg_backend_pid()")
    assert guest.value(f"SELECT pg_terminate_backend({own})") == "t"


# ---- Metrics


@pytest.mark.threaded
def test_metrics_are_served_past_callers_that_say_nothing(configured):
    server = configured(metrics_bind="127.0.0.1:0")
    address = metrics_address(server)
    host, port = address.split(":")
    silent = [socket.create_connection((host, port)) for _ in range(80)]
    silent[-1].sendall(b"GET /met")
    client = server.connect()
    client.rows("FROM range(7)")
    client.error("SELECT 1/0")

    status, text = fetch(address, "/metrics")
    samples = dict(line.split(" ") for line in text.splitlines() if line[0] != "#")
    assert status == 200
    assert samples["tarn_connections"] == "1" and samples["tarn_rows_total"] == "7"
    assert samples['tarn_queries_total{state="failed"}'] == "1"
    assert samples['tarn_query_duration_seconds_bucket{le="+Inf"}'] == "2"
    assert fetch(address, "/healthz?probe") == (200, "ok\n")
    assert fetch(address, "/healthz", "HEAD") == (200, "")
    assert fetch(address, "/healthzz")[0] == 404
    assert fetch(address, "/metrics", "DELETE")[0] == 405
    for caller in silent:
        caller.close()


@pytest.mark.parametrize(
    "sql",
    [
        "WITH t(n) AS MATERIALIZED (FROM range(5000)) SELECT sum(n) FROM (FROM t UNION ALL FROM t)",
        "SELECT sum(m) FROM (SELECT median(value) OVER () AS m FROM range(5000))",
    ],
    ids=["written", "mapped"],
)
def test_metrics_count_what_is_spilled(configured, sql):
    server = configured(metrics_bind="127.0.0.1:0")
    client = server.connect()
    client.set(operator_memory="'1kB'")
    client.rows(sql)
    spilled = client.value("SELECT max(spilled_bytes) FROM system.queries")
    _, text = fetch(metrics_address(server), "/metrics")
    assert int(spilled) > 0
    assert f"\ntarn_spilled_bytes_total {spilled}\n" in text and "\ntarn_spill_bytes 0\n" in text


# ---- Timeouts and limits


def test_the_configuration_gives_timeouts_that_a_client_may_change(configured, dial):
    server = configured(statement_timeout="300ms", idle_in_transaction_session_timeout="300ms")
    patient, in_transaction, idle = server.connect(), dial(server), dial(server)
    in_transaction.query("BEGIN")
    idle.query("SET idle_session_timeout = 50")
    assert patient.error(ENDLESS_WORK).sqlstate == "57014"
    assert in_transaction.fatal()["C"] == "25P03"
    assert idle.fatal()["C"] == "57P05"
    patient.execute("SET statement_timeout = 0; RESET ALL")
    assert patient.value("SHOW statement_timeout") == "300ms"


@pytest.mark.threaded
def test_clients_that_never_start_up_lock_nobody_out(configured, dial):
    server = configured(max_connections=2)
    first = server.connect()
    silent = [dial(server, start=False) for _ in range(140)]
    assert server.connect().value("SELECT 1") == first.value("SELECT 1") == "1"
    assert silent[0].fatal()["C"] == "53300"


# ---- Stopping


@pytest.mark.threaded
def test_a_drain_lets_a_transaction_commit(configured, start_server, dial):
    server = configured(metrics_bind="127.0.0.1:0", drain_timeout="1h")
    address = metrics_address(server)
    idle, writer = dial(server), dial(server)
    writer.query("BEGIN; CREATE TABLE t AS SELECT 7 AS n")
    server.process.send_signal(signal.SIGTERM)
    assert idle.fatal()["C"] == "57P01"
    assert fetch(address, "/healthz") == (503, "draining\n")
    with pytest.raises(ConnectionRefusedError):
        dial(server)
    assert w.kinds(writer.query("COMMIT")) == "CZ"
    assert writer.fatal()["C"] == "57P01"
    assert server.process.wait(TIMEOUT_SECONDS) == 0
    assert start_server().connect().value("FROM t") == "7"


@pytest.mark.threaded
def test_a_second_signal_ends_a_drain(configured, dial):
    server = configured(drain_timeout="1h")
    busy = dial(server)
    start_running(busy, ENDLESS_WORK)
    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: "draining" in server.log())
    server.process.send_signal(signal.SIGTERM)
    assert busy.fatal()["C"] == "57P01"
    assert server.process.wait(TIMEOUT_SECONDS) == 0


# ---- The configuration


def test_check_works_beside_a_running_server(server, tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(config_text(tmp_path, bind=f"127.0.0.1:{server.port}"))
    good = run_cli("server", "--check", "--config", path)
    assert (good.returncode, good.stdout) == (0, f"{path} is valid\n")
    path.write_text(config_text(tmp_path) + "log: info,query=loud\n")
    bad = run_cli("server", "--check", "--config", path)
    assert bad.returncode == 1 and '"log": expected off, error, warn' in bad.stderr


def test_a_datastore_has_a_default_schema(start_server, tmp_path):
    config = config_text(tmp_path).replace("default: true", "default_schema: Sales")
    client = start_server(config=config.replace("  default:\n", "  shop:\n")).connect()
    client.execute('CREATE SCHEMA "Sales"; CREATE TABLE t AS SELECT 1 AS n')
    client.execute("CREATE TABLE public.t AS SELECT 2 AS n")
    names = ("t", "shop.t", '"Sales".t', "shop.public.t")
    assert [client.value(f"FROM {name}") for name in names] == ["1", "1", "1", "2"]


def test_transactions_are_numbered_in_order(module_server):
    with module_server.connect() as one, module_server.connect() as other:
        first = int(one.value("BEGIN; SELECT txid_current()"))
        assert int(other.value("SELECT txid_current()")) > first
        assert int(one.value("SELECT txid_current()")) == first
        assert one.value(f"SELECT age('{(first - 5) % 2**32}'::xid)") == "5"
