"""Many users at once: sharing the workers and the memory, and the cost of idle connections."""

import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import wire as w
from support.server import wait_until
from support.workloads import ENDLESS_WORK, many_groups, resident_mib, start_running

# It keeps over 34 MB, and never ends.
HOG = (
    "SELECT count(*) FROM range(1000000000000000) a JOIN "
    "(SELECT repeat('x', 1000) || value AS s, value FROM range(36000)) b "
    "ON a.value = b.value AND s > a.value::text"
)


def waiting_count(client):
    return int(client.value("SELECT count(*) FROM system.queries WHERE state = 'waiting'"))


@pytest.mark.threaded
def test_a_query_gets_its_turns_among_endless_ones(start_server, dial):
    server = start_server(workers=1)
    for _ in range(4):
        start_running(dial(server), ENDLESS_WORK)
    assert server.connect().value("SELECT sum(value % 3) FROM range(3000000)") == "3000000"


@pytest.mark.threaded
def test_a_sleeping_query_holds_no_worker(start_server, dial):
    server = start_server(workers=1)
    for _ in range(3):
        start_running(dial(server), "SELECT pg_sleep(3600)")
    assert server.connect().value("SELECT sum(value % 3) FROM range(3000000)") == "3000000"


@pytest.mark.threaded
@pytest.mark.parametrize(
    "sql",
    [
        many_groups(1_500_000),
        # The planner expects a few rows from each list, and so a light query.
        "SELECT max(n) FROM (SELECT count(*) n FROM range(15) a, "
        "generate_series(a.value * 100000, a.value * 100000 + 99999) g(v) GROUP BY v * 1000003)",
    ],
    ids=["foreseen", "unforeseen"],
)
def test_queries_that_fit_only_alone_all_succeed(start_server, sql):
    server = start_server(workers=2, memory="48m")
    clients = [server.connect() for _ in range(6)]
    with ThreadPoolExecutor(len(clients)) as threads:
        assert list(threads.map(lambda client: client.value(sql), clients)) == ["1"] * 6


@pytest.mark.threaded
def test_a_waiting_query_can_be_seen_passed_and_stopped(start_server, dial):
    server = start_server(workers=2, memory="64m")
    client, hog, canceled, patient = server.connect(), dial(server), dial(server), dial(server)
    hog.send(w.message("Q", w.strings("SET operator_memory = '60MB'")))  # Or it would make room.
    hog.read_until()
    start_running(hog, HOG)
    wait_until(lambda: client.value("SELECT max(memory_bytes) > 34e6 FROM system.queries") == "t")
    for wire in (canceled, patient):
        wire.send(w.message("Q", w.strings(many_groups(1_500_000))))
    wait_until(lambda: waiting_count(client) == 2)
    client.set(statement_timeout=100)
    assert client.error(many_groups(1_500_000)).sqlstate == "57014"
    client.set(statement_timeout=0)

    for wire in (canceled, hog):
        client.value(f"SELECT pg_cancel_backend({wire.pid})")
        assert w.kinds(wire.read_until()).endswith("EZ")
    assert w.kinds(patient.read_until()) == "TDCZ"


@pytest.mark.threaded
def test_nobody_waits_for_an_open_cursor(start_server):
    server = start_server(workers=2, memory="128m")
    owner, other = server.connect(), server.connect()
    owner.execute("BEGIN; DECLARE c CURSOR FOR SELECT value FROM range(1500000) ORDER BY -value")
    assert owner.value("FETCH c") == "1499999"
    assert owner.value(many_groups(2_000_000)) == other.value(many_groups(2_000_000)) == "1"
    assert owner.value("FETCH c") == "1499998"


@pytest.mark.unsanitized
def test_idle_connections_give_back_their_stacks_and_buffers(server, client):
    count = min(100, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)
    sql = f"SELECT {'abs(' * 100}1{')' * 100}, repeat('x', 60000)"
    client.rows(sql)
    before = resident_mib(server)
    for _ in range(count):
        server.connect().rows(sql)
    wait_until(lambda: (resident_mib(server) - before) * 1024 / count < 80)


def state_of(client, wire):
    rows = client.rows(f"SELECT state FROM system.connections WHERE pid = {wire.pid}")
    return rows[0][0] if rows else None


@pytest.mark.threaded
@pytest.mark.parametrize("form", ["{}", "COPY ({}) TO STDOUT"])
@pytest.mark.parametrize("stop", ["cancel", "timeout"])
def test_a_query_ends_though_its_client_has_stopped_reading(module_server, dial, form, stop):
    wire = dial(module_server)
    wire.query(f"SET statement_timeout = {300 if stop == 'timeout' else 0}")
    wire.send(w.query(form.format("SELECT repeat('x', 100000) FROM range(1000000000)")))
    assert wire.read()[0] in "TH"
    if stop == "cancel":
        wire.cancel()
    with module_server.connect() as client:
        wait_until(lambda: state_of(client, wire) == "idle")
    *rows, (_, error), _ = wire.read_until()
    assert w.fields(error)["C"] == "57014"
    assert all(body.count(b"x") == 100000 for _, body in rows)


@pytest.mark.threaded
def test_a_change_that_has_committed_cannot_be_cancelled(module_server, dial):
    wire = dial(module_server)
    wire.query("CREATE TEMP TABLE t (a bigint)")
    wire.send(w.query("INSERT INTO t FROM range(5000) RETURNING repeat('x', 4000)"))
    assert wire.read()[0] == "T"
    wire.cancel()
    assert wire.read_until()[-2] == ("C", b"INSERT 0 5000\0")


@pytest.mark.threaded
def test_a_sleep_ends_when_its_client_leaves(module_server, dial):
    wire = dial(module_server)
    start_running(wire, "SELECT pg_sleep(3600)")
    wire.close()
    with module_server.connect() as client:
        wait_until(lambda: state_of(client, wire) is None)


@pytest.mark.threaded
def test_a_sleep_in_a_cursor_has_the_timeout_of_its_fetch(module_server):
    with module_server.connect() as client:
        client.execute(
            """BEGIN; SET statement_timeout = 200; DECLARE short CURSOR FOR SELECT pg_sleep(0.3);
               RESET statement_timeout; DECLARE long CURSOR FOR SELECT pg_sleep(3600)"""
        )
        assert client.rows("FETCH short") == [("",)]
        assert client.error("SET statement_timeout = 20; FETCH long").sqlstate == "57014"
