"""Random transactions on two servers that share a datastore, against a simple model."""

import collections
import itertools
import random
import threading
from dataclasses import dataclass, field

import pytest

from support import datastore
from support.client import QueryError
from support.server import Server, wait_until

TABLES = ("a", "b")
PARTS = 3


@dataclass
class Session:
    client: object
    rows: dict | None = None  # (table, part, id) -> value; None outside a transaction.
    seen: dict = field(default_factory=dict)
    savepoints: list = field(default_factory=list)
    began_at: int = 0


class Model:
    """Two transactions must conflict if they change one row, and may if they change one partition.

    No value is written twice, so a row has been changed if it differs.
    """

    def __init__(self, chance):
        self.chance = chance
        self.committed = {}
        self.history = []  # For each commit, the partitions in which it changed or deleted rows.
        self.numbers = itertools.count(1)
        self.outcomes = collections.Counter()

    def change(self, client, rows):
        table, part = self.chance.choice(TABLES), self.chance.randrange(PARTS)
        number = next(self.numbers)
        keys = sorted(key for key in rows if key[:2] == (table, part))
        action = self.chance.choice(["insert", "insert", "update", "update", "delete"])
        if action == "insert" or not keys:
            sql = f"INSERT INTO {table} VALUES ({part}, {number}, {number})"
            rows[table, part, number] = number
        elif action == "update":
            key = self.chance.choice(keys)
            sql = f"UPDATE {table} SET value = {number} WHERE id = {key[2]}"
            rows[key] = number
        else:
            key = self.chance.choice(keys)
            sql = f"DELETE FROM {table} WHERE id = {key[2]}"
            del rows[key]
        assert client.execute(sql).tag.endswith(" 1"), sql

    def check(self, client, rows):
        query = " UNION ALL ".join(f"SELECT '{table}', * FROM {table}" for table in TABLES)
        found = [(table, *map(int, rest)) for table, *rest in client.rows(query)]
        assert sorted(found) == sorted((*key, value) for key, value in rows.items())

    def apply(self, seen, rows):
        for key in seen.keys() - rows.keys():
            del self.committed[key]
        self.committed.update({key: value for key, value in rows.items() if seen.get(key) != value})
        self.history.append({key[:2] for key in replaced(seen, rows)})

    def commit(self, session):
        mine = replaced(session.seen, session.rows)
        theirs = set().union(*self.history[session.began_at :])
        try:
            session.client.execute("COMMIT")
        except QueryError as error:
            if error.sqlstate != "40001" or not theirs & {key[:2] for key in mine}:
                raise
            self.outcomes["conflict"] += 1
        else:
            assert not mine & replaced(session.seen, self.committed), "an update was lost"
            self.outcomes["overlapped" if session.began_at < len(self.history) else "alone"] += 1
            self.apply(session.seen, session.rows)
        session.rows = None

    def step_outside(self, session):
        client = session.client
        action = self.chance.choices(["begin", "change", "compact", "vacuum"], [6, 2, 1, 1])[0]
        if action == "begin":
            client.execute("BEGIN")
            self.check(client, self.committed)
            session.seen, session.rows = dict(self.committed), dict(self.committed)
            session.savepoints, session.began_at = [], len(self.history)
        elif action == "change":
            seen, rows = dict(self.committed), dict(self.committed)
            self.change(client, rows)
            self.apply(seen, rows)
        elif action == "compact":
            client.execute(f"COMPACT {self.chance.choice(TABLES)}")
        else:
            # Expiring a compaction's snapshot would keep an open transaction from taking it back.
            client.execute("VACUUM" if self.chance.random() < 0.5 else "VACUUM RETAIN 1 HOUR")

    def step_inside(self, session):
        client = session.client
        actions = {"change": 8, "check": 2, "commit": 4, "roll back": 1, "save": 1, "return": 1}
        action = self.chance.choices(list(actions), list(actions.values()))[0]
        if action == "change":
            self.change(client, session.rows)
        elif action == "check":
            self.check(client, session.rows)
        elif action == "commit":
            self.commit(session)
        elif action == "roll back":
            client.execute("ROLLBACK")
            session.rows = None
        elif action == "save" or not session.savepoints:
            client.execute(f"SAVEPOINT s{len(session.savepoints)}")
            session.savepoints.append(dict(session.rows))
        else:
            number = self.chance.randrange(len(session.savepoints))
            client.error("INSERT INTO a SELECT 0, 0, 1 / (2 - i) FROM range(3) t(i)")
            client.execute(f"ROLLBACK TO s{number}")
            del session.savepoints[number + 1 :]
            session.rows = dict(session.savepoints[number])


def replaced(seen, rows):
    return {key for key, value in seen.items() if rows.get(key) != value}


def follow_model(servers, seed, steps):
    sessions = [Session(server.connect()) for server in servers * 2]
    for table in TABLES:
        sessions[0].client.execute(
            f"CREATE TABLE {table} (part int, id int, value int) PARTITIONED BY (part)"
        )
    model = Model(random.Random(seed))
    for _ in range(steps):
        session = model.chance.choice(sessions)
        (model.step_outside if session.rows is None else model.step_inside)(session)
    for server in servers:
        model.check(server.connect(), model.committed)
    assert model.outcomes["overlapped"] > 0


@pytest.mark.parametrize("seed", datastore.random_seeds(1))
def test_interleaved_transactions_match_the_model(start_server, seed):
    follow_model([start_server(workers=1), start_server(workers=1)], seed, steps=400)


@pytest.mark.parametrize("seed", datastore.random_seeds(1))
def test_interleaved_transactions_in_a_bucket_match_the_model(bucket_store, seed):
    servers = [bucket_store.serve(refresh="1ms") for _ in range(2)]
    follow_model(servers, seed, steps=400 if seed else 80)


# ---- Transfers that run at once, beside compaction and vacuum, while servers are killed

ACCOUNTS = 4
BALANCED = (
    "SELECT (SELECT sum(balance) FROM accounts WHERE id = 0) + (SELECT count(*) FROM transfers),"
    " (SELECT sum(balance) FROM accounts)"
)


class Teller(threading.Thread):
    """Moves 1 from account 0 to another and records that, until its server dies."""

    def __init__(self, client, numbers, acknowledged):
        super().__init__()
        self.client, self.numbers, self.acknowledged = client, numbers, acknowledged
        self.failure = None
        self.start()

    def run(self):
        try:
            while True:
                self.transfer(next(self.numbers))
                assert self.client.rows(BALANCED) == [("0", "0")]
        except ConnectionError:
            pass
        except Exception as failure:
            self.failure = failure

    def transfer(self, number):
        payee = 1 + number % (ACCOUNTS - 1)
        try:
            self.client.execute(
                "BEGIN; UPDATE accounts SET balance = balance - 1 WHERE id = 0;"
                f"UPDATE accounts SET balance = balance + 1 WHERE id = {payee};"
                f"INSERT INTO transfers VALUES ({number}); COMMIT"
            )
        except QueryError as error:
            if error.sqlstate != "40001":
                raise
        else:
            self.acknowledged.add(number)


@pytest.mark.threaded
@pytest.mark.parametrize("seed", datastore.random_seeds(1))
def test_kills_under_load_lose_no_commit_and_show_no_half(tmp_path, seed):
    chance = random.Random(seed)
    datastore.run(
        tmp_path,
        f"CREATE TABLE accounts AS SELECT i AS id, 0 AS balance FROM range({ACCOUNTS}) t(i)",
        "CREATE TABLE transfers (number int)",
    )
    config = datastore.config_with(
        tmp_path,
        compact_interval="20ms",
        compact_min_files=2,
        vacuum_interval="20ms",
        snapshot_retention="1ms",
    )
    numbers, acknowledged = itertools.count(), set()
    for _ in range(3):
        servers = [Server(tmp_path, config=config) for _ in range(2)]
        tellers = [Teller(server.connect(), numbers, acknowledged) for server in servers * 2]
        try:
            for server in servers:
                wait_for(len(acknowledged) + chance.randrange(1, 20), acknowledged, tellers)
                server.process.kill()
        finally:
            for server in servers:
                server.process.kill()
            for teller in tellers:
                teller.join()
            logs = [server.kill() for server in servers]
        assert [teller.failure for teller in tellers] == [None] * len(tellers)
        # A slow query's line may quote the conflict that it lost.
        lines = [line for log in logs for line in log.splitlines() if "sqlstate=40001" not in line]
        assert not any("could not" in line for line in lines), lines
        assert datastore.rows(tmp_path, BALANCED) == [("0", "0")]
        stored = [int(number) for (number,) in datastore.rows(tmp_path, "FROM transfers")]
        assert len(stored) == len(set(stored))
        assert acknowledged <= set(stored)


def wait_for(count, acknowledged, tellers):
    wait_until(lambda: len(acknowledged) >= count or any(teller.failure for teller in tellers))
