"""Joins at their limits: endless results, huge keys, heavy skew and too little memory."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import wire as w
from support.server import wait_until

pytestmark = pytest.mark.threaded

# Each has more than 10^15 rows, from a smaller side that fits in a small budget.
ENDLESS_JOINS = {
    name: f"FROM range(10000000000000) a {join.format('range(20000) b')}"
    for name, join in {
        "cross": "CROSS JOIN {}",
        "hash": "JOIN {} ON a.value % 2 = b.value % 2",
        "full": "FULL JOIN {} ON a.value % 2 = b.value % 2",
        "loop": "JOIN {} ON (a.value + b.value) % 3 = 0",
        "range": "LEFT JOIN {} ON a.value >= b.value",
    }.items()
}
# No pair passes, so no batch ever leaves the join.
FRUITLESS_JOINS = {
    "hash": ENDLESS_JOINS["hash"] + " AND (a.value + b.value) % 2 = 1",
    "loop": ENDLESS_JOINS["loop"] + " AND (a.value + b.value) % 6 = 1",
}
KINDS = ("INNER", "LEFT", "RIGHT", "FULL")


def expected_count(kind, left, right):
    """The rows of an equality join, from the number of times that each side has each key."""
    count = sum(n * right[key] for key, n in left.items() if key is not None)
    for side, other, keeps in ((left, right, "LEFT"), (right, left, "RIGHT")):
        if kind in (keeps, "FULL"):
            count += sum(n for key, n in side.items() if key is None or key not in other)
    return count


def check_every_kind(client, folder, left_keys, right_keys):
    for name, keys in (("l", left_keys), ("r", right_keys)):
        pq.write_table(pa.table({"k": keys}), folder / f"{name}.parquet")
    counts = {"l": Counter(left_keys), "r": Counter(right_keys)}
    # Without rewrites the sides stay as written, so each table gets built on and probed with.
    for rewrites, (a, b) in (("on", "lr"), ("off", "lr"), ("off", "rl")):
        client.set(rewrites=rewrites)
        for kind in KINDS:
            count = client.value(f"SELECT count(*) FROM {a} {kind} JOIN {b} USING (k)")
            assert int(count) == expected_count(kind, counts[a], counts[b]), (a, kind, rewrites)
        matched = sum(n for key, n in counts[a].items() if key is not None and key in counts[b])
        for word, expected in (("", matched), ("NOT", counts[a].total() - matched)):
            test = f"{word} EXISTS (SELECT FROM {b} WHERE {b}.k = {a}.k)"
            assert int(client.value(f"SELECT count(*) FROM {a} WHERE {test}")) == expected


@pytest.mark.parametrize("join", ENDLESS_JOINS)
def test_limit_stops_an_endless_join(start_server, join):
    client = start_server(workers=2, memory="48m").connect()
    assert len(client.rows(f"SELECT * {ENDLESS_JOINS[join]} LIMIT 5")) == 5
    # These rows would not fit in the budget all at once.
    rows = f"SELECT a.value x, b.value y {ENDLESS_JOINS[join]} LIMIT 5000000"
    assert client.value(f"SELECT count(x + y) FROM ({rows})") == "5000000"


@pytest.mark.parametrize(
    ("join", "rows"),
    [
        *(pytest.param(join, 5000, id=name) for name, join in ENDLESS_JOINS.items()),
        *(pytest.param(join, 0, id=f"fruitless {name}") for name, join in FRUITLESS_JOINS.items()),
    ],
)
def test_a_join_streams_and_stops_when_its_client_leaves(start_server, join, rows):
    server = start_server(workers=2, memory="48m")
    client = server.connect()
    before = server.descriptor_count()
    wire = w.Wire(server)
    wire.start()
    wire.send(w.message("Q", w.strings(f"SELECT * {join}")))
    assert w.kinds(wire.read() for _ in range(1 + rows)) == "T" + "D" * rows
    wire.close()
    # The server closes its side last, after the query has stopped and been freed.
    wait_until(lambda: server.descriptor_count() == before)
    assert client.value("SELECT 1") == "1"


@pytest.mark.parametrize("join", FRUITLESS_JOINS)
def test_a_timeout_stops_a_join_that_finds_nothing(client, join):
    client.set(statement_timeout=50)
    assert client.error(f"SELECT count(*) {FRUITLESS_JOINS[join]}").sqlstate == "57014"


def test_keys_of_megabytes_that_differ_in_one_byte(client, tmp_path):
    def key(length, place):
        return "x" * place + "y" + "x" * (length - place - 1)

    size = 3 * 2**20  # More than a block of the pool.
    first, middle, last = (key(size, place) for place in (0, size // 2, size - 1))
    left = [first, middle, middle, key(2**20, 77), last[:-1], "x", None]
    right = [middle, last, last + "x", key(2**20, 77), key(2**20, 78), "x", None]
    check_every_kind(client, tmp_path, left, right)
    assert client.value("SELECT max(r.k) FROM l JOIN r USING (k)") == key(2**20, 77)


@pytest.mark.parametrize(
    "spell",
    [int, lambda n: n * 1_000_003_019, "key number {}".format],
    ids=["dense", "sparse", "text"],
)
def test_one_key_in_most_rows(client, tmp_path, spell):
    rng = np.random.default_rng(1)
    skewed = np.where(rng.random(150_000) < 0.9, 7, rng.integers(0, 9000, 150_000)).tolist()
    even = [7, 7, *range(0, 12_000, 2)]
    left, right = ([*map(spell, keys), None] for keys in (skewed, even))
    check_every_kind(client, tmp_path, left, right)


@pytest.mark.parametrize(
    "test", ["a.value % 2 IN ({})", "EXISTS ({} WHERE b.value % 2 = a.value % 2)"]
)
def test_a_semi_join_does_not_pay_for_every_pair_of_duplicates(client, test):
    condition = test.format("SELECT b.value % 2 FROM range(1000000) b")
    for rows in (500_000, 2_000_000):  # Either side may be the smaller.
        assert client.value(f"SELECT count(*) FROM range({rows}) a WHERE {condition}") == str(rows)


@pytest.mark.parametrize(
    "condition",
    ["a.value * 3 = b.value * 7", "'key ' || a.value = 'key ' || b.value", "a.value < b.value"],
    ids=["integer", "text", "range"],
)
def test_a_join_with_nowhere_to_spill_fails_alone(start_server, tmp_path, condition):
    client = start_server(workers=2, memory="24m", env={"TMPDIR": f"{tmp_path}/missing"}).connect()
    huge = f"SELECT count(*) FROM range(1000000000) a JOIN range(1000000000) b ON {condition}"
    small = "SELECT count(*) FROM range(100000) a JOIN range(100000) b ON a.value * 2 = b.value * 3"
    for _ in range(2):
        error = client.error(huge)
        assert error.sqlstate == "58030"
        assert f"{tmp_path}/missing" in error.message
        assert client.value(small) == "33334"


@pytest.mark.parametrize(
    ("sql", "sqlstate", "at"),
    [
        ("SELECT value FROM range(2) a, range(2) b", "42702", "value"),
        ("SELECT 1 FROM range(2) a JOIN range(2) b ON b.nothing = 1", "42703", "b.nothing"),
        ("SELECT 1 FROM range(2) a JOIN range(2) b ON a.value = b.value::text", "42883", "="),
        ("SELECT 1 + (SELECT value FROM range(2))", "21000", "(SELECT"),
        ("SELECT (SELECT 1 FROM range(4) b WHERE b.value > a.value) FROM range(4) a", "21000", "("),
    ],
)
def test_an_error_points_at_its_cause(client, sql, sqlstate, at):
    error = client.error(sql)
    assert (error.sqlstate, error.position) == (sqlstate, sql.index(at) + 1)
