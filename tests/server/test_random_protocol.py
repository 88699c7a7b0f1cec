"""Random sequences of protocol messages get PostgreSQL's answers. TARN_RANDOM_SEEDS runs more."""

import os
import random

import pytest

from support import wire as w

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "3").split(":")))
EXCHANGES = 150
STATEMENTS = ["", "", "s1", "s2"]
PORTALS = ["", "", "p1", "p2"]
# These never suspend the INSERT, whose row PostgreSQL would then hide from a Query.
LIMITS = [0, 0, 2, 2, 3]

# No row of these can fail, since tarn computes rows ahead of their fetches.
WITH_PARAMETERS = [
    "SELECT i, i * 2 AS twice FROM generate_series(1, $1::integer) AS i",
    "SELECT a FROM t WHERE a >= $1 ORDER BY a",
    "INSERT INTO t VALUES ($1)",
    "INSERT INTO t VALUES ($1) RETURNING a",
    "DELETE FROM t WHERE a <> $1",
]
PLAIN = [
    *["", "SELEC", "SELECT missing", "SELECT count(*) FROM t", "SHOW application_name"],
    *["BEGIN", "BEGIN", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "SAVEPOINT s"],
    *["ROLLBACK TO s", "RELEASE s", "SET application_name = 'a'", "RESET application_name"],
    *["INSERT INTO t VALUES (1), (2)", "INSERT INTO t VALUES (NULL)", "DEALLOCATE s1"],
    "DECLARE p1 SCROLL CURSOR FOR SELECT a FROM t ORDER BY a",
    "DECLARE p2 SCROLL CURSOR WITH HOLD FOR SELECT a FROM t ORDER BY a",
    *["CLOSE p1", "CLOSE p2", "CLOSE ALL"],
]


def random_messages(rng):
    """One message, or a few that belong together."""
    statement, portal = rng.choice(STATEMENTS), rng.choice(PORTALS)
    sql = rng.choice(WITH_PARAMETERS if rng.random() < 0.5 else PLAIN)
    parameters = [rng.randrange(6)] if "$1" in sql else []
    parse = w.parse(sql, statement)
    bind = w.bind(*parameters, statement=statement, portal=portal, results=[rng.randrange(2)])
    execute = w.execute(portal, rng.choice(LIMITS))
    fresh = w.close("S", statement) + parse + w.close("P", portal) + bind
    # After a Query that fails, PostgreSQL has an unnamed portal that was the Query's own.
    named = portal or "p1"
    resume = w.execute(named, rng.choice(LIMITS))
    return rng.choice(
        [
            *[parse, bind, resume, resume, fresh, fresh + execute, fresh + execute],
            *[w.describe("S", statement), w.describe("P", named), w.close("P", portal)],
            *[w.SYNC, w.SYNC, w.FLUSH, w.query(rng.choice(PLAIN)), w.query(rng.choice(PLAIN))],
            w.query(f"{rng.choice(PLAIN)}; {rng.choice(PLAIN)}"),
            w.query(f"DECLARE c CURSOR FOR VALUES (1), (2); FETCH {rng.randrange(3)} c; CLOSE c"),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_messages(pair, seed):
    rng = random.Random(seed)
    pair.agree("CREATE TEMP TABLE t (a integer NOT NULL)")
    for _ in range(EXCHANGES):
        answers = pair.agree(*[random_messages(rng) for _ in range(rng.randrange(1, 7))])
        if answers[-1] == ("Z", b"E") and rng.random() < 0.7:
            pair.agree(rng.choice(["ROLLBACK TO s", "ROLLBACK; BEGIN; SAVEPOINT s", "COMMIT"]))
