"""No commit to a bucket is lost or doubled, and no vacuum breaks a table, whatever requests do."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import datastore
from support.bucket_store import ENTRY, PREFIX, Gate, outcome, refuse
from support.client import QueryError
from support.faulty_proxy import Reply, s3_error
from support.server import wait_until

INSERT_REQUESTS = 10


@pytest.fixture
def store(bucket_store):
    bucket_store.run("CREATE TABLE t (n int)")
    return bucket_store


@pytest.fixture
def background():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def stored(store):
    return [int(text) for text in store.values("FROM t ORDER BY n")]


def warm_client(store, **options):
    """One behind the proxy, whose server has tested the store and committed the row 0."""
    client = store.serve(proxied=True, **options).connect()
    client.execute("INSERT INTO t VALUES (0)")
    store.proxy.reset()
    return client


# ---- Faults at every request of a commit


@pytest.mark.parametrize(
    "fault", ["503", "lose_reply", *["500", "drop", "cut"] * datastore.is_long_run()]
)
def test_a_passing_fault_at_any_request_changes_nothing(store, fault):
    client = warm_client(store)
    for n in range(1, INSERT_REQUESTS + 1):
        rule = store.proxy.inject(fault, skip=n - 1)
        client.execute(f"INSERT INTO t VALUES ({n})")
        assert rule.fired == 1
        store.proxy.reset()
    assert stored(store) == list(range(INSERT_REQUESTS + 1))
    assert store.exported_row_count("t") == INSERT_REQUESTS + 1
    assert store.entry_numbers() == list(range(1, INSERT_REQUESTS + 3))


def test_an_outage_from_any_request_on_commits_as_it_says(store):
    client = warm_client(store, refresh="1ms")
    outcomes = set()
    for n in range(1, INSERT_REQUESTS + 1):
        store.proxy.inject("drop", skip=n - 1)
        store.proxy.inject(refuse, skip=n - 1, times=None)
        sqlstate = outcome(client, f"INSERT INTO t VALUES ({n})")
        store.proxy.reset()
        count = client.value(f"SELECT count(*) FROM t WHERE n = {n}")
        outcomes.add((sqlstate, count))
    assert outcomes == {("58030", "0"), ("08007", "0"), ("08007", "1"), (None, "1")}
    rows = stored(store)
    client.execute("VACUUM FULL")
    assert stored(store) == rows
    assert len(store.keys(r"\.parquet")) == store.exported_row_count("t") == len(rows)


def test_a_conflict_reply_is_tried_again(store):
    client = warm_client(store)
    conflict = s3_error(409, "ConditionalRequestConflict")
    rule = store.proxy.inject(lambda _: conflict, method="PUT", path=ENTRY, times=2)
    client.execute("INSERT INTO t VALUES (1)")
    assert (rule.fired, stored(store)) == (2, [0, 1])


def test_a_lost_reply_is_not_committed_twice_if_the_store_drops_metadata(store):
    client = warm_client(store)
    store.proxy.inject("lose_reply", method="PUT", path=ENTRY)
    store.proxy.inject(lambda _: Reply(200, headers={"ETag": '"1"'}), method="HEAD", times=None)
    assert outcome(client, "INSERT INTO t VALUES (1)") == "08007"
    assert stored(store) == [0, 1]


def test_an_entry_that_listings_leave_out_is_not_taken_for_committed(bucket_store):
    nothing = Reply(200, b"<ListBucketResult></ListBucketResult>")
    bucket_store.proxy.inject(lambda _: nothing, path="list-type", times=None)
    client = bucket_store.serve(proxied=True).connect()
    for _ in ("its own entry", "one that has the number already"):
        error = client.error("CREATE TABLE t (n int)")
        assert error.sqlstate == "08007" and "does not list it" in error.message


def test_a_stalled_commit_can_be_cancelled_until_its_entry_is_sent(store, background):
    client = warm_client(store)
    gate = Gate()
    store.proxy.inject(gate, method="PUT", path=r"\.avro")
    inserting = background(outcome, client, "INSERT INTO t VALUES (1)")
    gate.wait()
    client.pgconn.get_cancel().cancel()
    assert inserting.result() == "57014"
    gate.open()
    assert stored(store) == [0]


def test_a_store_that_ignores_conditions_is_read_but_not_written(store):
    # The header is signed, so the proxy cannot take it out.
    def overwrite(request):
        if "If-None-Match" in request.headers:
            store.bucket.delete(request.path.split("/", 2)[2])

    store.proxy.inject(overwrite, method="PUT", times=None)
    client = store.serve(proxied=True).connect()
    before = store.keys()
    for sql in ("INSERT INTO t VALUES (1)", "DROP TABLE t"):
        error = client.error(sql)
        assert error.sqlstate == "0A000" and "If-None-Match" in error.message
    assert client.rows("FROM t") == []
    assert store.keys() == before


# ---- Requests that arrive late


def insert_in_doubt(store, client, n):
    """Gives the put of its entry, which has not arrived."""
    for fault in ("500", refuse):
        store.proxy.inject(fault, method="PUT", path=ENTRY)
    assert outcome(client, f"INSERT INTO t VALUES ({n})") == "08007"
    return next(request for request in reversed(store.proxy.requests) if request.fault)


def test_an_entry_that_arrives_late_finds_its_files(store):
    client = warm_client(store)
    late = insert_in_doubt(store, client, 1)
    assert store.deliver(late) == 200
    assert client.rows("FROM t ORDER BY n") == [("0",), ("1",)]
    assert stored(store) == [0, 1]


def test_an_entry_cannot_arrive_after_a_vacuum_has_taken_its_files(store):
    late = insert_in_doubt(store, warm_client(store), 1)
    store.run("VACUUM FULL")
    assert len(store.keys(r"\.parquet")) == 1
    assert store.deliver(late) == 412
    assert stored(store) == [0]


def test_a_hint_that_arrives_late_does_not_go_back(store):
    client = warm_client(store)
    store.proxy.inject(refuse, method="PUT", path="version-hint")
    client.execute("INSERT INTO t VALUES (1)")
    late = store.proxy.requests[-1]
    client.execute("INSERT INTO t VALUES (2)")
    assert store.deliver(late) == 412
    assert store.exported_row_count("t") == 3


def test_a_number_that_was_trimmed_cannot_be_committed_again(store, background):
    client = warm_client(store)
    reader = store.serve(refresh="1ms").connect()
    assert reader.rows("FROM t") == [("0",)]
    gate = Gate()
    store.proxy.inject(gate, method="PUT", path=ENTRY)
    stale = background(outcome, client, "INSERT INTO t VALUES (1)")
    gate.wait()
    comments = [f"COMMENT ON SCHEMA public IS '{n}'" for n in range(126)]
    store.run(*comments, "INSERT INTO t VALUES (2)", "VACUUM FULL")
    assert store.entry_numbers()[0] == 65
    gate.open()
    assert stale.result() == "08007"
    assert store.entry_numbers()[:2] == [3, 65]
    for each in (client, reader):
        assert each.rows("FROM t ORDER BY n") == [("0",), ("2",)]
    assert stored(store) == [0, 2]


# ---- Races


def test_the_loser_of_a_race_commits_after_the_winner(store, background):
    client = warm_client(store)
    gates = [Gate(), Gate()]
    for gate in gates:
        store.proxy.inject(gate, method="PUT", path=ENTRY)
    losing = background(outcome, client, "INSERT INTO t VALUES (1)")
    for n, gate in enumerate(gates, 2):
        gate.wait()
        store.run(f"INSERT INTO t VALUES ({n})")
        gate.open()
    assert losing.result() is None
    assert stored(store) == [0, 1, 2, 3]
    turns = [request.method for request in store.proxy.requests if "turn-wanted" in request.path]
    assert turns == ["PUT", "DELETE"]
    assert len(store.keys(r"-snap\.avro")) == 4


def test_a_commit_waits_for_a_turn_that_is_wanted(store, background):
    client = warm_client(store)
    marker = f"{PREFIX}/_tarn/log/turn-wanted"
    store.bucket.put(marker, b"")
    waiting = background(outcome, client, "COMMENT ON TABLE t IS 'after'")
    wait_until(lambda: len(store.proxy.requests) >= 3)
    assert all("list-type" in request.path for request in store.proxy.requests[:3])
    store.bucket.delete(marker)
    assert waiting.result() is None


def test_two_identical_changes_do_not_pass_for_one(store):
    first, second = store.serve().connect(), store.serve().connect()
    for client in (first, second):
        client.execute("BEGIN; DROP TABLE t")
    assert [outcome(client, "COMMIT") for client in (first, second)] == [None, "40001"]


# ---- Vacuum


def test_killed_writers_leave_whole_commits_and_orphans_for_a_vacuum(store):
    store.run("INSERT INTO t VALUES (0)")
    moments = [r"\.parquet", r"-snap\.avro", ENTRY, r"/v\d+\.metadata", "version-hint"]
    for n, path in enumerate(moments, 1):
        store.proxy.reset()
        rule = store.proxy.inject("hang", method="PUT", path=path)
        writer = store.start(f"INSERT INTO t VALUES ({n})", proxied=True)
        wait_until(lambda rule=rule: rule.fired)
        writer.kill()
        datastore.finish(writer)
    assert stored(store) == [0, 4, 5]
    store.run("VACUUM")
    assert (len(store.keys(r"\.parquet")), store.exported_row_count("t")) == (5, 3)
    store.run("VACUUM FULL")
    assert (len(store.keys(r"\.parquet")), len(store.keys(r"-snap\.avro"))) == (3, 1)
    assert stored(store) == [0, 4, 5]


def open_reader_and_writer(store, server):
    store.run("INSERT INTO t VALUES (1)")
    reader, writer = server.connect(), server.connect()
    writer.execute("BEGIN; INSERT INTO t VALUES (2)")
    reader.execute("BEGIN; SELECT 1")
    return reader, writer


@pytest.mark.parametrize("vacuum", ["VACUUM FULL", "VACUUM"])
def test_a_vacuum_spares_its_own_process_and_the_retention(store, vacuum):
    server = store.serve()
    reader, writer = open_reader_and_writer(store, server)
    other = (server if vacuum == "VACUUM FULL" else store.serve()).connect()
    other.execute("UPDATE t SET n = 10")
    other.execute(vacuum)
    assert reader.rows("FROM t") == [("1",)]
    writer.execute("COMMIT")
    assert stored(store) == [2, 10]


@pytest.mark.parametrize(("retention", "sqlstate"), [("4h", "40001"), ("1ms", "72000")])
def test_transactions_that_a_vacuum_has_passed_fail_clearly(store, retention, sqlstate):
    reader, writer = open_reader_and_writer(store, store.serve(snapshot_retention=retention))
    store.run("UPDATE t SET n = 10", "VACUUM FULL")
    for error in (reader.error("FROM t"), writer.error("COMMIT")):
        assert error.sqlstate == sqlstate and "snapshot too old" in error.message
    assert reader.rows("ROLLBACK; FROM t") == [("10",)]


def test_a_commit_that_beats_a_vacuum_keeps_its_files(store, background):
    writer = store.serve().connect()
    writer.execute("BEGIN; INSERT INTO t VALUES (1)")
    store.run("CREATE VIEW v AS SELECT 1")
    gate = Gate()
    store.proxy.inject(gate, method="PUT", path=ENTRY)
    vacuuming = background(store.run, "VACUUM FULL", proxied=True)
    gate.wait()
    writer.execute("COMMIT")
    gate.open()
    vacuuming.result()
    assert stored(store) == [1]


def test_retention_goes_by_the_clock_of_the_store(store):
    """Entries 1 to 3 seem old, so a reader may be at entry 3 or at any later one."""
    changes = ["CREATE TABLE old AS SELECT 1", "DROP TABLE old"]
    store.run(*changes, "CREATE TABLE recent AS SELECT 2", "DROP TABLE recent")
    store.proxy.inject(store.backdate(3), method="GET", path="list-type", times=None)
    store.run("VACUUM", proxied=True)
    assert store.keys("/old-") == []
    assert len(store.keys(r"/recent-.*\.parquet")) == 1
    entries = store.entry_numbers()
    store.run("VACUUM", proxied=True)
    assert store.entry_numbers() == entries


# ---- All at once


def insert_until(stopping, client, numbers, outcomes):
    while not stopping.is_set():
        n = next(numbers)
        outcomes[n] = outcome(client, f"INSERT INTO t VALUES ({n}), (-{n})")
        try:
            assert client.value("SELECT coalesce(sum(n), 0) FROM t") == "0"
        except QueryError as error:
            assert error.sqlstate in ("40001", "58030"), error


@pytest.mark.threaded
@pytest.mark.parametrize("seed", datastore.random_seeds(1))
def test_two_servers_lose_nothing_beside_faults_compaction_and_vacuum(store, background, seed):
    chance = random.Random(seed)
    for fault in ("500", "503", "drop", "lose_reply", "cut", refuse):
        store.proxy.inject(
            fault, times=None, skip=chance.randrange(30, 90), every=chance.randrange(60, 200)
        )
    keys = {"compact": "true", "compact_interval": "100ms", "compact_min_files": 4}
    servers = [store.serve(proxied=True, refresh="20ms", **keys) for _ in range(2)]
    stopping, numbers, outcomes = threading.Event(), itertools.count(1), {}
    writers = [
        background(insert_until, stopping, server.connect(), numbers, outcomes)
        for server in servers * 2
    ]
    try:
        for goal in range(8, 100 if seed else 20, 8):
            wait_until(lambda goal=goal: len(outcomes) >= goal or any(w.done() for w in writers))
            vacuumed = outcome(chance.choice(servers).connect(), "VACUUM FULL")
            assert vacuumed in (None, "58030", "08007")
    finally:
        stopping.set()
    for writer in writers:
        writer.result()
    for server in servers:
        server.stop()
    assert set(outcomes.values()) <= {None, "58030", "08007"}
    found = [n for n in stored(store) if n > 0]
    assert len(found) == len(set(found))
    assert {n for n, sqlstate in outcomes.items() if sqlstate is None} <= set(found)
    assert all(outcomes[n] in (None, "08007") for n in found)
