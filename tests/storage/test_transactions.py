"""What transactions on stored tables see of one another, within a process and between two."""

import concurrent.futures
import os
import signal

import pytest

from support import datastore
from support.power_loss import operations
from support.server import Server, config_text

SETUP = (
    "CREATE SCHEMA s; CREATE TABLE t (id int, x int); INSERT INTO t VALUES (1, 10);"
    "INSERT INTO t VALUES (2, 20); CREATE TABLE u (y int)"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def servers(folder):
    with Server(folder, workers=2) as first, Server(folder, workers=2) as second:
        yield first, second


@pytest.fixture
def pair(servers):
    """Connections to two processes, with the tables of SETUP."""
    with servers[0].connect() as one, servers[1].connect() as two:
        one.execute("DROP SCHEMA IF EXISTS s CASCADE; DROP TABLE IF EXISTS t, u, v, w CASCADE")
        one.execute(SETUP)
        yield one, two


def values(client):
    return [int(x) for (x,) in client.rows("SELECT x FROM t ORDER BY x")]


def test_a_transaction_keeps_the_snapshot_of_its_first_query(pair):
    one, two = pair
    one.execute("BEGIN")
    two.execute("INSERT INTO t VALUES (3, 30)")
    one.execute("SELECT 1")
    two.execute("DELETE FROM t; DROP TABLE u")
    two.execute("VACUUM FULL")
    assert values(one) == [10, 20, 30]
    assert one.value("SELECT count(*) FROM u") == "0"
    one.execute("COMMIT")
    assert values(one) == []
    assert one.error("FROM u").sqlstate == "42P01"


def test_changes_show_only_at_commit_and_all_at_once(pair):
    one, two = pair
    both = "SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM u)"
    one.execute("BEGIN; DELETE FROM t WHERE id = 1; INSERT INTO u VALUES (1)")
    assert one.rows(both) == [("1", "1")]
    assert two.rows(both) == [("2", "0")]
    one.execute("COMMIT")
    assert two.rows(both) == [("1", "1")]


CONFLICTS = [
    ("UPDATE t SET x = 0 WHERE id = 1", "UPDATE t SET x = 1 WHERE id = 1"),
    ("DELETE FROM t WHERE id = 1", "UPDATE t SET x = 1 WHERE id = 1"),
    ("TRUNCATE t", "DELETE FROM t WHERE id = 2"),
    ("ALTER TABLE t ALTER x SET NOT NULL", "INSERT INTO t VALUES (3, NULL)"),
    ("ALTER TABLE t ADD a int", "ALTER TABLE t ADD b int"),
    ("CREATE TABLE v (a int)", "CREATE TABLE v (b int)"),
    ("CREATE TABLE v (a int)", "ALTER TABLE u RENAME TO v"),
    ("DROP SCHEMA s", "CREATE TABLE s.v (a int)"),
    ("DROP TABLE t", "CREATE VIEW s.v AS FROM t"),
    ("DROP TABLE t", "DROP TABLE t"),
    ("CREATE OR REPLACE TABLE t AS FROM t", "INSERT INTO t VALUES (3, 30)"),
    ("CREATE OR REPLACE TABLE t AS FROM t", "UPDATE t SET x = 0"),
]


@pytest.mark.parametrize(("first", "second"), CONFLICTS + [both[::-1] for both in CONFLICTS])
def test_the_second_of_two_conflicting_commits_fails(pair, folder, first, second):
    one, two = pair
    two.execute("BEGIN; SELECT 1")
    one.execute(first)
    before = datastore.files(folder)
    two.execute(f"CREATE TABLE w AS SELECT 1 AS x; {second}")
    assert two.error("COMMIT").sqlstate == "40001"
    assert two.error("FROM w").sqlstate == "42P01"
    assert datastore.files(folder) == before


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("INSERT INTO t VALUES (3, 30)", "INSERT INTO t VALUES (4, 40)", [10, 20, 30, 40]),
        ("INSERT INTO t VALUES (3, 30)", "UPDATE t SET x = x + 1", [11, 21, 30]),
        ("UPDATE t SET x = 11 WHERE id = 1", "DELETE FROM t WHERE id = 2", [11]),
        ("ANALYZE t", "ALTER TABLE t ADD a int", [10, 20]),
        ("DROP TABLE u", "ANALYZE u", [10, 20]),
        ("COMPACT t", "UPDATE t SET x = 11 WHERE id = 1", [11, 20]),
        ("COMPACT t", "CREATE OR REPLACE TABLE t AS FROM t WHERE id = 1", [10]),
        ("INSERT INTO u VALUES (1)", "DROP TABLE u", [10, 20]),
        ("COMPACT t", "ALTER TABLE t ALTER x SET NOT NULL", [10, 20]),
        (
            "COMPACT t|INSERT INTO t VALUES (3, 30)|COMPACT t",
            "DELETE FROM t WHERE id = 1",
            [20, 30],
        ),
        ("COMPACT t|VACUUM FULL", "DELETE FROM t WHERE id = 1", [20]),
    ],
)
def test_changes_that_do_not_conflict_both_commit(pair, first, second, expected):
    one, two = pair
    two.execute(f"BEGIN; {second}")
    for statement in first.split("|"):
        one.execute(statement)
    assert two.execute("COMMIT").tag == "COMMIT"
    one.execute("VACUUM FULL")
    assert values(one) == values(two) == expected


def test_a_compaction_is_taken_back_only_in_the_partition_that_needs_it(pair):
    one, two = pair
    one.execute("CREATE TABLE v (part int, x int) PARTITIONED BY (part)")
    one.execute("INSERT INTO v VALUES (1, 1), (2, 2); INSERT INTO v VALUES (1, 3), (2, 4)")
    two.execute("BEGIN; DELETE FROM v WHERE x = 1")
    one.execute("COMPACT v")
    one.execute("BEGIN; DELETE FROM v WHERE x = 2")
    two.execute("COMMIT")
    one.execute("COMMIT")
    assert one.rows("SELECT x FROM v ORDER BY x") == [("3",), ("4",)]


def test_a_compaction_does_not_hide_a_conflict(pair):
    one, two = pair
    two.execute("BEGIN; UPDATE t SET x = 11 WHERE id = 1")
    one.execute("COMPACT t")
    one.execute("UPDATE t SET x = 12 WHERE id = 1")
    assert two.error("COMMIT").sqlstate == "40001"
    assert values(two) == [12, 20]


@pytest.mark.threaded
def test_a_lone_statement_is_retried_after_a_conflict(pair, servers):
    def count_up(server):
        with server.connect() as client:
            sql = "UPDATE t SET x = x + 1 WHERE id = 1 RETURNING x"
            return [int(client.value(sql)) for _ in range(10)]

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        returned = [x for some in threads.map(count_up, servers * 2) for x in some]
    assert sorted(returned) == list(range(11, 51))


def test_undone_changes_leave_no_files(pair, folder):
    one, _ = pair
    before = set(folder.rglob("*"))
    one.error("CREATE TABLE v AS SELECT 1 / (99999 - i) FROM range(100000) r(i)")
    one.error("INSERT INTO t VALUES (3, 30); SELECT 1 / 0")
    one.execute("BEGIN; CREATE TABLE v AS SELECT 1 AS x; UPDATE t SET x = 0; ROLLBACK")
    one.execute("BEGIN; SAVEPOINT a; UPDATE t SET x = 0; DROP TABLE u; ROLLBACK TO a")
    assert set(folder.rglob("*")) == before
    one.execute("INSERT INTO u VALUES (1); COMMIT")
    assert values(one) == [10, 20]


def test_a_transaction_changes_only_one_datastore(tmp_path, start_server):
    other = f"  other: {{kind: pivotlake, location: {tmp_path / 'other'}}}\nusers:"
    client = start_server(config=config_text(tmp_path).replace("users:", other)).connect()
    client.execute("CREATE TABLE t AS SELECT 1 AS x")
    client.execute("CREATE TABLE other.public.t AS FROM t")
    assert client.error("DELETE FROM t; DELETE FROM other.public.t").sqlstate == "0A000"
    assert client.rows("FROM t UNION ALL FROM other.public.t") == [("1",), ("1",)]


def test_a_slow_committer_does_not_take_the_number_of_a_trimmed_entry(tmp_path):
    store, trace = tmp_path / "store", tmp_path / "trace"
    datastore.run(store, "CREATE TABLE t (x int)")
    datastore.run(store, "INSERT INTO t VALUES (1)", env={"TARN_IO_TRACE": str(trace)})
    publishing = [operation for operation, *_ in operations(trace)].index("rename") + 1
    slow = datastore.start(
        store, "INSERT INTO t VALUES (2)", env={"TARN_IO_FAULT": f"stop:{publishing}"}
    )
    try:
        assert os.WIFSTOPPED(os.waitpid(slow.pid, os.WUNTRACED)[1])
        comments = [f"COMMENT ON SCHEMA public IS '{number}'" for number in range(140)]
        datastore.run(store, *comments, "VACUUM FULL")
    finally:
        slow.send_signal(signal.SIGCONT)
    assert datastore.finish(slow).returncode == 0
    assert datastore.rows(store, "FROM t ORDER BY x") == [("1",), ("2",)]
    datastore.run(store, "VACUUM")
    assert datastore.entries(store)[0].stem.lstrip("0") == "65"


def test_a_read_only_transaction_names_the_statement_that_it_refuses(pair):
    error = pair[0].error("BEGIN READ ONLY; INSERT INTO u VALUES (1)")
    assert error.message == "cannot execute INSERT in a read-only transaction"
