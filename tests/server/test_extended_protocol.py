"""Parse, Bind, Describe, Execute and their neighbours, message by message against PostgreSQL."""

import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import wire as w
from support.conversation import errors, exchange, letters, values
from support.wire import FLUSH, SYNC, bind, close, describe, execute, parse, run

INT2, INT4, INT8, TEXT = 21, 23, 20, 25
FIVE = "SELECT i FROM generate_series(1, 5) AS i"
TABLE = "CREATE TEMP TABLE t (a integer NOT NULL, b varchar(7), c numeric(9, 2))"
COUNT = "SELECT count(*) FROM t"
ENDLESS_WORK = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = value % 11"

CONVERSATIONS = {
    "a statement is described before it is bound": [
        TABLE,
        parse("SELECT b, a + 1 AS next, c FROM t WHERE a = $1 AND b = $2 LIMIT $3", "s"),
        describe("S", "s"),
        parse("INSERT INTO t VALUES ($1, $2, $3)", types=[INT8, 0]),
        describe("S"),
    ],
    "format codes are none, one or one each": [
        parse("SELECT $1 AS a, $2 AS b", types=[INT4, INT2]),
        *[
            bind(*parameters, formats=formats, results=results) + describe("P") + execute()
            for parameters, formats in [
                ([1, None], []),
                ([1, 2], [0]),
                ([b"\0\0\1\0", b"\0\2"], [1]),
                ([7, b"\xff\xfe"], [0, 1]),
            ]
            for results in [[], [0], [1], [1, 0]]
        ],
        describe("S"),
    ],
    "a bad Bind is a plain error": [
        parse("SELECT $1 AS a, $2 AS b", "s", [INT4, TEXT]) + SYNC,
        bind(1, statement="s") + SYNC,
        bind(1, 2, statement="s", formats=[0, 0, 0]) + SYNC,
        bind(1, 2, statement="s", formats=[2]) + SYNC,
        bind(1, 2, statement="s", results=[0, 0, 0]) + SYNC,
        bind("x", 2, statement="s") + SYNC,
        bind(1, b"\xff", statement="s") + SYNC,
        bind(1, b"a\0b", statement="s") + SYNC,
        bind(b"\0\0\0\0\0", "", statement="s", formats=[1]) + SYNC,
        bind(statement="missing") + SYNC,
        bind(1, 2, statement="s") + execute(),
    ],
    "a parameter is data": [run("SELECT $1::text", "'; SELECT 1 / 0; -- $2")],
    "a long parameter arrives whole": [run("SELECT length($1::text), $2::int", "é" * 99999, 1)],
    "a limit suspends even at the last row": [
        parse(FIVE) + bind(),
        *[execute(limit=limit) for limit in (2, 3, 1, 1, 0)],
        bind() + execute(limit=1) + execute(limit=-1) + execute(),
    ],
    "a limit means nothing without rows": [
        run(TABLE, limit=1),
        run("INSERT INTO t VALUES (1), (2)", limit=2),
        run("SET application_name = 'x'", limit=1),
        execute(),
    ],
    "a suspended change is complete": [
        TABLE,
        parse("INSERT INTO t VALUES (1), (2), (3) RETURNING a") + bind(portal="p"),
        execute("p", 1) + run(COUNT) + execute("p", 1) + execute("p") + execute("p") + SYNC,
        bind() + execute(limit=1) + SYNC,
        COUNT,
    ],
    "SHOW has rows": [run("SHOW TimeZone", limit=1), execute(), describe("S")],
    "a result may have no columns": [run("SELECT FROM generate_series(1, 3)", limit=2), execute()],
    "an empty query": [run("") + execute() + describe("S"), run("-- nothing\n;"), ""],
    "Parse takes one statement": [parse("SELECT 1; SELECT 2") + SYNC, run("SELECT 1;;")],
    "names are taken and missing": [
        parse(FIVE, "s") + parse(FIVE, "s") + SYNC,
        bind(statement="s", portal="p") + bind(statement="s", portal="p") + SYNC,
        describe("S", "x") + SYNC + describe("P", "x") + SYNC + execute("x") + SYNC,
        close("S", "x") + close("P", "x") + close("S", "s") + parse("SELECT 2", "s"),
    ],
    "a name must be text": [w.message("P", b"\xff\0SELECT 1\0\0\0")],
    "a portal outlives its statement": [
        parse(FIVE, "s") + bind(statement="s", portal="p") + close("S", "s"),
        describe("P", "p") + execute("p"),
    ],
    "a portal ends with its transaction": [
        parse(FIVE) + bind(portal="p") + execute("p", 1) + SYNC + execute("p", 1) + SYNC,
        "BEGIN",
        parse(FIVE) + bind(portal="p") + execute("p", 1) + SYNC + execute("p", 1) + SYNC,
        run("COMMIT") + execute("p", 1),
    ],
    "a portal has the rows of its Bind": [
        TABLE,
        parse(COUNT, "s") + bind(statement="s", portal="p") + run("INSERT INTO t VALUES (1)"),
        execute("p") + bind(statement="s") + execute(),
    ],
    "messages are dropped from an error to the Sync": [
        run("SELECT 1") + run("SELECT missing") + run("SELECT 2") + FLUSH,
        "SELECT 3",
        SYNC + SYNC + run("SELECT 4"),
    ],
    "all up to a Sync is one transaction": [
        TABLE,
        run("INSERT INTO t VALUES (1)") + FLUSH + run("INSERT INTO t VALUES (NULL)") + SYNC,
        run("INSERT INTO t VALUES (2)") + run("COMMIT") + run("INSERT INTO t VALUES (3)"),
        run("SELEC") + SYNC,
        run("INSERT INTO t VALUES (4)") + run("BEGIN") + SYNC + run("ROLLBACK") + SYNC,
        "SELECT a FROM t",
    ],
    "a Query ends the implicit transaction and the unnamed statement": [
        TABLE,
        run("INSERT INTO t VALUES (1)"),
        "SELECT missing",
        run("INSERT INTO t VALUES (2)"),
        "",
        bind() + SYNC,
        "SELECT a FROM t",
    ],
    "a failed block takes only its end": [
        parse(FIVE, "rows") + parse("SET application_name = ''", "none") + run("BEGIN"),
        bind(statement="rows", portal="p") + run("SELECT missing") + SYNC,
        *[
            each + SYNC
            for each in (
                *(parse(FIVE), bind(statement="rows"), execute("p"), describe("P", "p")),
                *(describe("S", "rows"), describe("S", "none"), close("P", "p"), run("COMMIT")),
            )
        ],
    ],
    "some statements cannot share a transaction": [
        run("SELECT 1") + run("DISCARD ALL") + SYNC,
        run("SELECT 1") + run("VACUUM") + SYNC,
        "SET application_name = 'x'",
        run("DISCARD ALL") + run("SELECT missing"),
    ],
    "changed settings are reported once they are settled": [
        run("SET application_name = 'a'") + run("SET application_name = 'b'") + SYNC,
        run("SET application_name = 'c'") + run("SELECT missing") + SYNC,
    ],
    "notices follow client_min_messages": [
        run("DROP TABLE IF EXISTS missing") + run("COMMIT") + run("SET LOCAL TimeZone = 'UTC'"),
        run("SET client_min_messages = warning"),
        run("DROP TABLE IF EXISTS missing") + run("COMMIT"),
        run("SET client_min_messages = error") + run("COMMIT"),
    ],
    "a changed result type is refused": [
        TABLE,
        parse("SELECT * FROM t", "s") + run("ALTER TABLE t ADD d date") + bind(statement="s"),
    ],
    "SQL and the protocol share their statements": [
        parse("SELECT $1::integer AS a", "s") + run("EXECUTE s(1)") + run("DEALLOCATE s"),
        run("PREPARE s AS SELECT $1::text AS b") + bind("x", statement="s") + execute(),
    ],
    "stray COPY messages are ignored": [w.message("d", b"1"), w.message("c"), run("SELECT 1")],
}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_as_in_postgresql(pair, name):
    pair.agree(*CONVERSATIONS[name])


def test_limits_cut_batches_anywhere(pair):
    sql = "SELECT nullif(i % 5, 0), repeat('x', i % 30), 7 FROM generate_series(1, 5000) AS i"
    limits = [1, 63, 1984, 1, 2100, 700, 0]
    answers = pair.agree(parse(sql), bind(), *[execute(limit=limit) for limit in limits])
    assert letters(answers).count("D") == 5000


def test_a_long_pipeline_keeps_its_order(pair):
    runs = [bind(number) + execute() for number in range(500)]
    answers = pair.agree(parse("SELECT $1::integer"), *runs)
    assert values(answers) == [str(number) for number in range(500)]


def test_flush_and_errors_need_no_sync(open_wire):
    wire = open_wire()
    wire.send(run(FIVE, limit=2), FLUSH)
    assert w.kinds(wire.read_until("s")) == "12TDDs"
    wire.send(execute(), parse("SELEC"))
    assert w.kinds(wire.read_until("E")) == "DDDCE"


def test_a_statement_that_waited_without_a_sync_sees_new_rows(open_wire):
    reader, writer = open_wire(), open_wire()
    exchange(writer, "CREATE TABLE arrivals (a integer)")
    reader.send(parse("SELECT count(*) FROM arrivals", "s"), describe("S", "s"), FLUSH)
    reader.read_until("T")
    exchange(writer, "INSERT INTO arrivals VALUES (1)")
    assert values(exchange(reader, bind(statement="s"), execute())) == ["1"]


@pytest.mark.threaded
@pytest.mark.parametrize("limit", [0, 1])
def test_a_change_by_itself_is_run_again_after_a_conflict(open_wire, limit):
    wires = [open_wire() for _ in range(3)]
    exchange(wires[0], f"CREATE TABLE counter{limit} AS SELECT 0 AS n")
    update = run(f"UPDATE counter{limit} SET n = n + $1 RETURNING n", 1, limit=limit)

    def count(wire):
        return [value for _ in range(5) for value in values(exchange(wire, update))]

    with ThreadPoolExecutor() as threads:
        seen = [int(value) for each in threads.map(count, wires) for value in each]
    assert sorted(seen) == list(range(1, 16))


def test_a_conflict_of_several_changes_comes_at_the_sync(open_wire):
    first, second = open_wire(), open_wire()
    exchange(first, "CREATE TABLE contested AS SELECT 0 AS n")
    update = run("UPDATE contested SET n = n + 1")
    first.send(update, FLUSH)
    first.read_until("C")
    exchange(second, update)
    assert errors(exchange(first, update)) == ["40001"]
    assert values(exchange(first, "TABLE contested")) == ["1"]


@pytest.mark.threaded
def test_an_execute_is_cancelled_or_times_out(open_wire):
    wire = open_wire()
    wire.send(run(ENDLESS_WORK, limit=1), SYNC)
    assert w.kinds(wire.read_until("T")) == "12T"  # They are sent once the query takes long.
    wire.cancel()
    assert w.fields(wire.read_until()[0][1])["C"] == "57014"
    answers = exchange(wire, "SET statement_timeout = 20", run(ENDLESS_WORK))
    assert errors(answers) == ["57014"]


@pytest.mark.threaded
def test_clients_that_stop_reading_hold_no_worker_and_can_be_cancelled(open_wire):
    stalled = [open_wire() for _ in range(3)]
    for wire in stalled:
        wire.send(run("SELECT repeat('x', 999) FROM range(1000000000000000)"), SYNC)
        wire.read_until("D")
    assert values(exchange(open_wire(), run("SELECT count(*) FROM range(99999)"))) == ["99999"]
    stalled[0].cancel()
    assert w.fields(stalled[0].read_until()[-2][1])["C"] == "57014"


def test_a_malformed_message_ends_its_connection(open_wire):
    whole = [parse("SELECT $1", "s", [INT4]), bind(1, formats=[0], results=[0])]
    whole += [describe("S"), execute(), close("P")]
    malformed = [w.message("D", b"X\0"), w.message("C", b"\0\0"), w.message("S", b"x")]
    malformed += [w.message("B", b"\0\0\0\0\0\1" + struct.pack("!i", -2) + b"\0\0")]
    malformed += [b"B" + struct.pack("!I", 2**30), b"E" + struct.pack("!I", 10001)]
    for each in whole:
        kind, body = chr(each[0]), each[5:]
        malformed += [w.message(kind, body[:length]) for length in range(len(body))]
        malformed.append(w.message(kind, body + b"\0"))
    bystander = open_wire()
    for each in malformed:
        wire = open_wire()
        wire.send(run("BEGIN"), run(FIVE, limit=1), each)
        assert wire.fatal()["C"] == "08P01", each
    assert values(exchange(bystander, run("SELECT 1"))) == ["1"]


def test_columns_may_follow_from_a_parameter(open_wire, tmp_path):
    path = tmp_path / "numbers.csv"
    path.write_text("a,b\n1,2\n")
    wire = open_wire()
    query = "SELECT * FROM read_csv($1)"
    answers = exchange(wire, parse(query), bind(path, results=[0, 1]), describe("P"), execute())
    assert [column[0] for column in answers[2][1]] == ["a", "b"]
    assert answers[3] == ("D", [b"1", struct.pack("!q", 2)])
    assert errors(exchange(wire, parse(query), describe("S"))) == ["0A000"]
    for sql in (f"EXPLAIN {query}", f"CREATE TEMP TABLE t AS {query}", f"INSERT INTO t {query}"):
        assert not errors(exchange(wire, parse(sql), describe("S"), bind(path), execute())), sql
