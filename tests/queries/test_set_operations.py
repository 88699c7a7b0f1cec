"""Set operations and recursion: random queries against PostgreSQL, and large or endless ones."""

import os
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(int(os.environ.get("TARN_RANDOM_SEEDS", "2")))
QUERIES_PER_SEED = 40
OPERATIONS = [
    f"{name}{suffix}"
    for name in ("UNION", "UNION", "INTERSECT", "EXCEPT")
    for suffix in ("", " ALL")
]


class QueryMaker:
    """Makes queries with the integer columns a and b. `outer` lists what else they may read."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0

    def name(self):
        self.names += 1
        return f"t{self.names}"

    def value(self, columns):
        return self.rng.choice([*columns, str(self.rng.randrange(6))])

    def condition(self, table, outer):
        column = f"{table}.{self.rng.choice('ab')}"
        if self.rng.random() < 0.15:
            return f"{column} IS {self.rng.choice(['', 'NOT '])}NULL"
        return f"{column} {self.rng.choice(['=', '<', '>=', '<>'])} {self.value(outer)}"

    def leaf(self, outer):
        step, count = self.rng.randrange(1, 6), self.rng.choice([0, 1, 4, 9])
        return (
            f"SELECT nullif(g * {step} % 7, 6) AS a, (g + {self.value(outer)}) % 3 AS b"
            f" FROM generate_series(1, {count}) g(g)"
        )

    def set_operation(self, depth, outer):
        text = f"({self.query(depth, outer)})"
        for _ in range(self.rng.randrange(1, 3)):
            text += f" {self.rng.choice(OPERATIONS)} ({self.query(depth, outer)})"
        return text

    def filtered(self, depth, outer):
        t = self.name()
        columns = self.rng.choice(["a, b", "b AS a, a AS b", "a, a AS b", "a, 1 AS b"])
        return (
            f"SELECT {columns} FROM ({self.query(depth, outer)}) {t}"
            f" WHERE {self.condition(t, outer)}"
        )

    def limited(self, depth, outer):
        limit, offset = self.rng.randrange(5), self.rng.randrange(2)
        return (
            f"SELECT * FROM ({self.query(depth, outer)}) {self.name()}"
            f" ORDER BY a, b LIMIT {limit} OFFSET {offset}"
        )

    def ranked(self, depth, outer):
        call = self.rng.choice(["rank()", "count(a)", "max(a)"])
        return (
            f"SELECT ({call} OVER (PARTITION BY b ORDER BY a))::int AS a, b"
            f" FROM ({self.query(depth, outer)}) {self.name()}"
        )

    def joined(self, depth, outer):
        s, t, kind = self.name(), self.name(), self.rng.choice(["", "LEFT", "RIGHT", "FULL"])
        return (
            f"SELECT {s}.a, {t}.b FROM ({self.query(depth, outer)}) {s}"
            f" {kind} JOIN ({self.query(depth, outer)}) {t} ON {s}.a = {t}.a"
        )

    def lateral(self, depth, outer):
        s, t = self.name(), self.name()
        return (
            f"SELECT {s}.a, {t}.b FROM ({self.query(depth, outer)}) {s},"
            f" LATERAL ({self.query(depth, [*outer, f'{s}.a'])}) {t}"
        )

    def shared(self, depth, outer):
        t = self.name()
        return (
            f"WITH {t} AS ({self.query(depth, outer)})"
            f" SELECT * FROM {t} WHERE {self.condition(t, outer)}"
            f" {self.rng.choice(OPERATIONS)} SELECT b, a FROM {t}"
        )

    def recursive(self, depth, outer):
        r, t = self.name(), self.name()
        other = self.query(depth, outer)
        source = self.rng.choice(
            [
                f"{r} JOIN ({other}) {t} ON {r}.a = {t}.b",
                f"({other}) {t} RIGHT JOIN {r} ON {r}.a = {t}.a",
                f"{r}, LATERAL ({self.limited(depth, [*outer, f'{r}.a'])}) {t}",
            ]
        )
        step = (
            f"SELECT {self.rng.choice(['', 'DISTINCT'])} {t}.a, {r}.b, {r}.depth + 1"
            f" FROM {source} WHERE {r}.depth < 3"
        )
        if self.rng.random() < 0.3:
            step += " ORDER BY 1, 2 LIMIT 3"
        return (
            f"WITH RECURSIVE {r}(a, b, depth) AS (SELECT *, 0 FROM ({self.query(depth, outer)}) {t}"
            f" UNION {self.rng.choice(['', 'ALL'])} ({step})) SELECT a, b FROM {r}"
        )

    def query(self, depth, outer):
        if depth == 0 or self.rng.random() < 0.15:
            return self.leaf(outer)
        forms = [self.set_operation, self.recursive, self.filtered] * 2
        forms += [self.limited, self.ranked, self.joined, self.lateral, self.shared]
        return self.rng.choice(forms)(depth - 1, outer)


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_queries(seed, client, postgres):
    postgres.execute("SET jit = off")
    maker = QueryMaker(seed)
    for _ in range(QUERIES_PER_SEED):
        sql = maker.query(3, [])
        expected = Counter(postgres.execute(sql).rows)
        for rewrites, rows in (("on", maker.rng.choice([2, 2048])), ("off", 3)):
            client.set(rewrites=rewrites, batch_rows=rows, morsel_rows=rows)
            print(f"rewrites {rewrites}, batches of {rows}: {sql}")
            assert Counter(client.execute(sql).rows) == expected


def test_thousands_of_branches_keep_their_order(client):
    sql = " UNION ALL ".join(f"SELECT {number}" for number in range(3000))
    assert client.execute(sql).rows == [(str(number),) for number in range(3000)]


def test_too_long_a_chain_of_excepts_is_refused(client):
    sql = " EXCEPT ".join(f"SELECT {number}" for number in range(3000))
    assert client.error(sql).sqlstate == "54001"


def test_an_endless_recursion_may_have_two_limited_readers(client):
    sql = """WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n * 10 FROM t)
             (SELECT * FROM t LIMIT 2) UNION ALL (SELECT -n FROM t LIMIT 2 OFFSET 3)"""
    assert client.execute(sql).rows == [("1",), ("10",), ("-1000",), ("-10000",)]


@pytest.mark.parametrize(
    "joins",
    [
        "t JOIN range(100000) a ON a.value = n",
        "range(100000) a JOIN t ON a.value = n",
        "t LEFT JOIN range(100000) a ON a.value = n",
        "range(100000) b, t, range(50000) a WHERE a.value = n AND b.value = n",
        "t WHERE n IN (SELECT value FROM range(100000))",
    ],
)
def test_a_limit_ends_an_endless_recursion_that_is_joined(client, joins):
    client.execute("SET statement_timeout = '20s'")
    sql = f"""WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t)
              SELECT n FROM {joins} LIMIT 3"""
    assert client.execute(sql).rows == [("1",), ("2",), ("3",)]


def test_an_endless_recursion_can_be_cancelled(client):
    client.execute("SET statement_timeout = '100ms'")
    sql = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t"
    assert client.error(sql).sqlstate == "57014"


@pytest.mark.threaded
def test_a_join_filters_the_scans_of_a_union(tmp_path, client):
    for name, keys in (("even", range(0, 9000, 2)), ("odd", range(1, 9000, 2))):
        pq.write_table(pa.table({"k": pa.array(keys, pa.int32())}), tmp_path / f"{name}.parquet")
    sql = """SELECT sum(k) FROM (FROM 'even.parquet' UNION ALL FROM 'odd.parquet') t
             JOIN (VALUES (10), (4001), (9500)) v(k) USING (k)"""
    assert client.execute(sql).rows == [("4011",)]
    plan = [line for (line,) in client.execute(f"EXPLAIN {sql}").rows]
    assert sum("Key filters: #0" in line for line in plan) == 2


@pytest.mark.threaded
def test_a_wide_recursion_finds_each_row_once(client):
    modulus, seen, frontier = 100003, set(), {1}
    while frontier:
        seen |= frontier
        frontier = {(n * factor + 1) % modulus for n in frontier for factor in (2, 3)} - seen
    client.set(morsel_rows=2048)
    sql = f"""WITH RECURSIVE t(n) AS (
                  SELECT 1 UNION SELECT (n * f + 1) % {modulus} FROM t, (VALUES (2), (3)) v(f))
              SELECT count(*), sum(n) FROM t"""
    assert client.execute(sql).rows == [(str(len(seen)), str(sum(seen)))]


def test_steps_take_no_more_memory_and_build_their_join_once(client):
    def analyze(steps):
        sql = f"""EXPLAIN ANALYZE WITH RECURSIVE t(n) AS (
                      SELECT 1 UNION ALL
                      SELECT DISTINCT n + 1 FROM t JOIN generate_series(0, 9) g ON g = n % 10
                      WHERE n < {steps})
                  SELECT count(*) FROM t"""
        return [line for (line,) in client.execute(sql).rows]

    client.set(max_workers=1)
    short, long = analyze(50), analyze(5000)
    assert [line for line in short if line.startswith("Peak memory")] == [
        line for line in long if line.startswith("Peak memory")
    ]
    assert any("Scan generate_series" in line and "actual rows=10," in line for line in long)


def test_a_recursion_that_keeps_growing_runs_out_of_room(start_server):
    client = start_server(workers=2, memory="32m", spill_limit="32m").connect()
    sql = """WITH RECURSIVE t(s) AS (
                 SELECT repeat('x', 200) UNION ALL SELECT s || g FROM t, generate_series(1, 9) g)
             SELECT count(*) FROM t"""
    assert client.error(sql).sqlstate == "53100"
    assert client.value("SELECT 1") == "1"
