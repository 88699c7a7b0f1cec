"""DECLARE, FETCH, MOVE and CLOSE, and what happens to a cursor between its fetches."""

import itertools
import random

import pytest

from support import wire as w
from support.conversation import errors, exchange, letters, values
from support.wire import SYNC, bind, describe, execute, parse, run

FIVE = "SELECT i FROM generate_series(1, 5) AS i"
ENDLESS_ROWS = "SELECT value FROM range(1000000000000000)"
ENDLESS_WORK = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = value % 11"
LIST = "SELECT name, is_holdable, is_binary FROM pg_cursors ORDER BY 1"

CONVERSATIONS = {
    "a cursor needs a block unless it is held": [
        f"DECLARE c CURSOR FOR {FIVE}",
        run(f"DECLARE c CURSOR WITHOUT HOLD FOR {FIVE}") + SYNC,
        f"DECLARE c CURSOR FOR {FIVE}; FETCH 2 c",
        "FETCH c",
        f"DECLARE c CURSOR WITH HOLD FOR {FIVE}",
        "FETCH c",
    ],
    "bad declarations": [
        f"DECLARE c SCROLL NO SCROLL CURSOR WITH HOLD FOR {FIVE}",
        "DECLARE c CURSOR WITH HOLD FOR SELECT missing",
        "DECLARE c CURSOR WITH HOLD FOR DELETE FROM t",
        "DECLARE c CURSOR WITH HOLD FOR SELECT 1 INTO t",
        f"DECLARE c INSENSITIVE CURSOR WITH HOLD FOR {FIVE}",
        f"DECLARE c CURSOR WITH HOLD FOR {FIVE}",
        "FETCH ABSOLUTE c",
        "CLOSE d",
    ],
    "a direction's word can be a name": [
        f'BEGIN; DECLARE next CURSOR FOR {FIVE}; DECLARE "Next" CURSOR FOR VALUES (9)',
        'FETCH next; FETCH NEXT next; FETCH FORWARD FROM next; MOVE IN next; FETCH "Next"',
    ],
    "a binary cursor yields to Bind": [
        f"BEGIN; DECLARE c BINARY CURSOR FOR {FIVE}; FETCH c",
        run("FETCH c") + bind(results=[1]) + execute() + describe("P", "c") + execute("c", 1),
    ],
    "a cursor keeps its parameters": [
        "BEGIN",
        run("DECLARE c CURSOR FOR SELECT $1::text, generate_series(1, $2::int)", "x" * 40, 3),
        describe("P", "c") + run("SELECT $1::text", "y" * 40) + run("FETCH ALL c"),
    ],
    "portals and cursors share their names": [
        "BEGIN",
        parse(FIVE) + bind(portal="p") + execute("p", 1) + SYNC,
        f"FETCH p; DECLARE c CURSOR FOR {FIVE}",
        execute("p", 1) + execute("c", 2) + execute("c") + w.close("P", "c"),
        "CLOSE p",
        LIST,
    ],
    "a suspended FETCH has moved its cursor all the way": [
        f"BEGIN; DECLARE c CURSOR FOR {FIVE}",
        parse("FETCH 3 c") + bind(portal="p") + execute("p", 1) + run("FETCH c") + run("CLOSE c"),
        execute("p"),
    ],
    "a portal cannot fetch from itself": [parse("FETCH p") + bind(portal="p") + execute("p")],
    "a prepared FETCH follows the name": [
        f"BEGIN; DECLARE c CURSOR FOR {FIVE}",
        parse("FETCH c", "s") + describe("S", "s"),
        "CLOSE c; DECLARE c CURSOR FOR SELECT 'a' AS a, true AS b",
        bind(statement="s", results=[0, 1]) + describe("P") + execute(),
    ],
    "a held cursor outlives its transaction and its table": [
        f"CREATE TEMP TABLE t AS SELECT i, ARRAY[i, NULL] AS a FROM ({FIVE}) AS f",
        "BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR TABLE t; FETCH 2 c",
        "DECLARE d NO SCROLL CURSOR WITH HOLD FOR TABLE t; FETCH 2 d; COMMIT; DROP TABLE t",
        "BEGIN; FETCH c; ROLLBACK; FETCH BACKWARD ALL c; FETCH ALL d",
        "SELECT missing",
        "FETCH LAST c",
    ],
    "a held cursor needs its commit": [
        f"BEGIN; DECLARE c CURSOR WITH HOLD FOR {FIVE}; ROLLBACK; FETCH c",
        "BEGIN; CREATE TEMP TABLE t (a integer)",
        f"DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (i - 3) FROM ({FIVE}) AS f",
        "COMMIT",
        "TABLE t",
        LIST,
    ],
    "a savepoint closes later cursors and moves none back": [
        f"BEGIN; DECLARE c CURSOR FOR {FIVE}; SAVEPOINT s; DECLARE d CURSOR FOR {FIVE}",
        f"SAVEPOINT r; DECLARE e CURSOR FOR {FIVE}; RELEASE r; FETCH 2 c; FETCH e",
        "SELECT missing",
        "FETCH c",
        "ROLLBACK TO s; FETCH c",
        LIST,
    ],
    "a cursor that has failed stays so": [
        f"BEGIN; DECLARE c NO SCROLL CURSOR FOR {FIVE}; SAVEPOINT s; MOVE PRIOR c",
        "ROLLBACK TO s; FETCH c",
        "ROLLBACK TO s; CLOSE c",
    ],
    "a cursor on the catalogs does not see what follows its first fetch": [
        "BEGIN; DECLARE c CURSOR FOR SELECT name FROM pg_cursors UNION ALL SELECT 'last'",
        f"FETCH c; DECLARE d CURSOR FOR {FIVE}; FETCH ALL c",
    ],
    "CLOSE ALL and DISCARD ALL": [
        f"DECLARE c CURSOR WITH HOLD FOR {FIVE}; DECLARE d BINARY CURSOR WITH HOLD FOR {FIVE}",
        LIST,
        run("CLOSE ALL") + SYNC,
        f"DECLARE c SCROLL CURSOR WITH HOLD FOR {FIVE}",
        "SELECT name, statement, is_scrollable, creation_time <= now() FROM pg_cursors",
        "DISCARD ALL",
        LIST,
    ],
}

DIRECTIONS = ["", "NEXT", "PRIOR", "FIRST", "LAST", "ALL", "FORWARD", "BACKWARD"]
DIRECTIONS += ["FORWARD ALL", "BACKWARD ALL"]
DIRECTIONS += [
    f"{word} {count}"
    for word in ("", "FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE")
    for count in (0, 1, -1, 3, -3, 7, -8, 9)
]


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_as_in_postgresql(pair, name):
    pair.agree(*CONVERSATIONS[name])


@pytest.mark.parametrize(("scroll", "rows"), [("SCROLL", 7), ("SCROLL", 0), ("", 7)])
def test_every_direction(pair, scroll, rows):
    exchange(pair.tarn, "SET batch_rows = 2")
    moves = [f"{verb} {way} c" for verb in ("FETCH", "MOVE") for way in DIRECTIONS] * 3
    random.Random(rows).shuffle(moves)
    declaration = f"DECLARE c {scroll} CURSOR FOR SELECT * FROM generate_series(1, {rows}) AS i"
    assert not errors(pair.agree("BEGIN", declaration, *moves))


def test_every_direction_without_scroll(pair):
    for start, verb in itertools.product((0, 2, 9), ("FETCH", "MOVE")):
        opening = f"ROLLBACK; BEGIN; DECLARE c NO SCROLL CURSOR FOR {FIVE}; MOVE {start} c"
        pair.agree(*[f"{opening}; {verb} {way} c; FETCH c" for way in DIRECTIONS])


def test_a_cursor_keeps_its_snapshot_of_a_stored_table(open_wire):
    wire, other = open_wire(), open_wire()
    exchange(wire, "CREATE TABLE kept AS SELECT value AS a FROM range(1000)", "SET batch_rows = 1")
    opening = exchange(
        wire,
        "BEGIN; INSERT INTO kept VALUES (1000)",
        "DECLARE begun CURSOR FOR TABLE kept; DECLARE held CURSOR WITH HOLD FOR TABLE kept",
        "FETCH begun; SAVEPOINT s; TRUNCATE kept; ROLLBACK TO s; UPDATE kept SET a = -1",
        "FETCH ALL begun; DROP TABLE kept; COMMIT",
    )
    assert not errors(exchange(other, "VACUUM"))
    expected = [str(number) for number in range(1001)]
    assert values(opening) == expected
    assert values(exchange(wire, "FETCH ALL held")) == expected


@pytest.mark.threaded
def test_suspended_portals_survive_what_stops_other_statements(open_wire):
    wire = open_wire()
    sparse = f"{ENDLESS_ROWS} WHERE value % 1000 = 0"  # Its workers are still reading ahead.
    exchange(wire, f"BEGIN; DECLARE c CURSOR FOR {sparse}; FETCH c; SAVEPOINT s")
    exchange(wire, parse(ENDLESS_ROWS), bind(portal="p"), execute("p", 1), "SAVEPOINT s")
    wire.cancel()
    wire.send(w.query(ENDLESS_WORK))
    assert wire.read()[0] == "T"
    wire.cancel()
    assert w.kinds(wire.read_until()) == "EZ"
    answers = exchange(wire, "ROLLBACK TO s; SET statement_timeout = 30", ENDLESS_WORK)
    assert errors(answers) == ["57014"]
    answers = exchange(wire, "ROLLBACK TO s; MOVE 998 c; FETCH c", execute("p", 1))
    assert values(answers) == ["999000", "1"]


@pytest.mark.threaded
def test_the_timeout_is_for_each_fetch_and_for_the_commit(open_wire):
    wire, other = open_wire(), open_wire()
    exchange(wire, f"SET statement_timeout = 200; BEGIN; DECLARE c CURSOR FOR {ENDLESS_ROWS}")
    exchange(other, "SET statement_timeout = 210", ENDLESS_WORK)
    assert values(exchange(wire, "FETCH c", "SET statement_timeout = 20")) == ["0"]
    assert errors(exchange(wire, "MOVE ALL c", "ROLLBACK")) == ["57014"]
    held = f"SET statement_timeout = 20; DECLARE c CURSOR WITH HOLD FOR {ENDLESS_WORK}"
    assert errors(exchange(wire, held, "FETCH c")) == ["57014", "34000"]


def test_only_scroll_and_hold_keep_many_rows(start_server, open_wire):
    wire = open_wire(start_server(workers=1, memory="32m", spill_limit="8m"))
    rows = "SELECT value, repeat(value::text, 100) FROM range(100000)"
    answers = exchange(wire, f"BEGIN; DECLARE c CURSOR FOR {rows}; FETCH ABSOLUTE 99999 c")
    assert values(answers) == ["99998"]
    assert errors(exchange(wire, "FETCH PRIOR c", "ROLLBACK")) == ["55000"]
    answers = exchange(
        wire,
        f"DECLARE c SCROLL CURSOR FOR {rows}; MOVE ALL c",
        f"DECLARE c CURSOR WITH HOLD FOR {rows}",
        "SELECT count(*) FROM pg_cursors",
    )
    assert (errors(answers), values(answers)) == (["53100", "53100"], ["0"])


def test_an_error_points_into_the_whole_text(open_wire):
    sql = "SELECT 'é'; DECLARE c CURSOR FOR SELECT missing"
    answers = open_wire().query(sql)
    assert letters(answers) == "TDCEZ"
    assert w.fields(answers[-2][1])["P"] == str(sql.index("missing") + 1)
