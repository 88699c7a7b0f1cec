"""Joins whose build side does not fit in memory, compared with DuckDB."""

import re

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.server import Server

pytestmark = pytest.mark.threaded

# The ways to spill, as EXPLAIN ANALYZE shows them.
SIGNS = {"once": r"Partitions: \d+\n", "split": "split again: ", "blocks": "Blocks: "}
CONDITIONS = {
    "integer": ("l.k = r.k", "split"),
    "text": ("l.s = r.s", "split"),
    "two keys and a residual": ("l.k = r.k AND l.s = r.s AND (l.id + r.id) % 3 > 0", "split"),
    "nulls equal": ("l.k IS NOT DISTINCT FROM r.k", "split"),
    "heavy key": ("l.heavy = r.heavy", "blocks"),
    "heavy key and a residual": ("l.heavy = r.heavy AND l.id % 97 = r.id % 89 + l.k % 2", "blocks"),
    "range": ("l.t BETWEEN r.t AND r.t + 2", "blocks"),
    "alternatives": ("(l.k = r.k OR l.t = r.t)", "blocks"),
    "loop": ("l.id < 90 AND (l.id * 7 + r.t) % 9001 = 0", "blocks"),
}
PAIRS = "count(*), sum(l.id), sum(r.id), sum(l.id * r.id), sum(length(l.s || r.s))"
MATCH = "EXISTS (SELECT 1 FROM r WHERE {})"
KINDS = [
    *(f"SELECT {PAIRS} FROM l {kind} JOIN r ON {{}}" for kind in ("", "LEFT", "RIGHT", "FULL")),
    f"SELECT count(*), sum(id) FROM l WHERE {MATCH}",
    f"SELECT count(*), sum(id) FROM l WHERE NOT {MATCH}",
    f"SELECT sum(CASE WHEN {MATCH} THEN id ELSE -1 END) FROM l",
]


def make_table(seed, rows, heavy_share):
    rng = np.random.default_rng(seed)
    keys = rng.integers(0, 5000, rows)
    return pa.table(
        {
            "id": np.arange(rows),
            "k": pa.array(keys, mask=rng.random(rows) < 0.02),
            "s": pa.array([f"{'x' * (k % 30)}{k}" for k in keys], mask=rng.random(rows) < 0.02),
            "heavy": np.where(rng.random(rows) < heavy_share, 7, keys),
            "t": rng.permutation(4 * rows)[:rows],
        }
    )


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("join_spill")
    tables = {"l": make_table(1, 2000, 0.005), "r": make_table(2, 3000, 0.9)}
    tables["wide"] = make_table(3, 12_000, 0.001)
    with duckdb.connect(config={"threads": 1}) as oracle:
        for name, table in tables.items():
            pq.write_table(table, folder / f"{name}.parquet")
            oracle.from_arrow(table).create(name)
        with Server(folder, workers=2) as server:
            yield server.connect(), oracle


def check(engines, sql, how, rewrites="off", memory="32kB"):
    """Without rewrites, a join builds on its right side."""
    client, oracle = engines
    client.set(operator_memory=f"'{memory}'", rewrites=rewrites, morsel_rows=500)
    expected = [
        str(value) if value is not None else None for value in oracle.execute(sql).fetchall()[0]
    ]
    assert list(client.rows(sql)[0]) == expected, sql
    plan = explain(client, sql)
    assert "Spilled" in plan
    assert re.search(SIGNS[how], plan), plan
    return plan


def explain(client, sql):
    return "\n".join(line for (line,) in client.rows(f"EXPLAIN ANALYZE {sql}"))


@pytest.mark.parametrize("name", CONDITIONS)
def test_every_kind(engines, name):
    condition, how = CONDITIONS[name]
    memory = "256kB" if name in ("range", "alternatives") else "32kB"  # Their indexes are large.
    for kind in KINDS:
        # Where any match will do, the repeats of a key are not even written.
        is_thinned = name == "heavy key" and "EXISTS" in kind
        check(engines, kind.format(condition), "once" if is_thinned else how, memory=memory)


@pytest.mark.parametrize(("key", "how"), [("k", "split"), ("heavy", "blocks")])
@pytest.mark.parametrize("word", ["", "NOT"])
def test_the_rows_that_are_tested_are_built_on(engines, word, key, how):
    test = f"{word} EXISTS (SELECT 1 FROM wide WHERE wide.{key} = r.{key} AND wide.id > r.id)"
    sql = f"SELECT count(*), sum(id), max(s) FROM r WHERE {test}"
    assert re.search("right (semi|anti)", check(engines, sql, how, "on"), re.IGNORECASE)


def test_probe_rows_that_only_mark_are_thinned(engines):
    test = "EXISTS (SELECT 1 FROM wide WHERE wide.id % 3 = r.k AND wide.id % 2 = r.t % 2)"
    plan = check(engines, f"SELECT count(*), sum(id), max(s) FROM r WHERE {test}", "split", "on")
    assert "right semi" in plan


@pytest.mark.parametrize(
    ("test", "how"),
    [
        ("k IN (SELECT k FROM r)", "split"),
        ("k IN (SELECT k FROM r WHERE k IS NOT NULL)", "split"),
        # Most partitions are empty, which must not make a NULL's mark false.
        ("k IN (SELECT 7 + id % 2 FROM r)", "once"),
        ("k IN (SELECT nullif(heavy, 7 + id % 500) FROM r)", "once"),
        ("t > ANY (SELECT k + 3000 FROM r WHERE r.id > l.id + 900 AND l.id % 40 = 0)", "blocks"),
    ],
)
def test_a_mark_has_three_values(engines, test, how):
    marks = "sum(CASE WHEN m THEN id END), sum(CASE WHEN NOT m THEN id END), count(m)"
    check(engines, f"SELECT {marks} FROM (SELECT id, {test} AS m FROM l)", how)


@pytest.mark.parametrize(
    ("condition", "how"),
    [
        ("l.t >= r.t", "blocks"),
        ("l.t < r.t", "blocks"),
        ("l.k = r.k AND l.t > r.t", "split"),
        ("l.heavy = r.heavy AND l.t <= r.t", "blocks"),
    ],
)
def test_asof(engines, condition, how):
    check(engines, f"SELECT {PAIRS} FROM l ASOF LEFT JOIN r ON {condition}", how)


@pytest.mark.parametrize("rewrites", ["on", "off"])
def test_several_joins_spill_in_one_pipeline(engines, rewrites):
    joins = "wide JOIN l USING (k) FULL JOIN r ON r.s = l.s LEFT JOIN r r2 ON r2.t = wide.t"
    plan = check(engines, f"SELECT {PAIRS}, sum(r2.id) FROM {joins}", "split", rewrites)
    assert plan.count("Partitions: ") == 3


@pytest.mark.parametrize("kind", ["", "LEFT"])
def test_each_step_of_a_recursion_probes_the_spilled_rows(engines, kind):
    step = f"SELECT r.k, depth + 1 FROM walk {kind} JOIN r ON r.t = walk.k WHERE depth < 4"
    walk = f"WITH RECURSIVE walk(k, depth) AS (SELECT k, 0 FROM l UNION ALL {step})"
    check(engines, f"{walk} SELECT count(*), sum(k), sum(depth) FROM walk", "split")


def test_a_spilled_join_still_filters_its_scan(engines):
    sql = "SELECT count(*), max(r.s) FROM wide JOIN r ON wide.id = r.t"
    plan = check(engines, sql, "split", "on")
    assert re.search(r"Scan wide .*actual rows=3000,", plan), plan


@pytest.mark.parametrize("condition", ["a.value % 9000 = r.t", "a.value % 2 + 6 = r.heavy", "true"])
def test_a_limit_stops_an_endless_probe_side(engines, condition):
    client, _ = engines
    client.set(operator_memory="'32kB'", rewrites="off")
    sql = f"SELECT r.s FROM range(10000000000000) a JOIN r ON {condition} LIMIT 3000"
    assert re.search(r"Limit.*rows=3000.*Spilled", explain(client, sql), re.DOTALL)


@pytest.mark.unsanitized
def test_a_build_side_larger_than_the_budget(start_server):
    client = start_server(workers=2, memory="24m").connect()
    side = "(SELECT value, repeat('x', 200) || value * {} AS s FROM range(150000))"
    sql = f"SELECT count(*), sum(a.value) FROM {side.format(2)} a JOIN {side.format(3)} b USING (s)"
    assert list(client.rows(sql)[0]) == ["50000", str(sum(range(0, 150_000, 3)))]
