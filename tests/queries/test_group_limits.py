"""GROUP BY under a limit, and with one very common key, on tables that reach each shortcut.

The groups are compared with DuckDB's. TARN_RANDOM_SEEDS works as in test_random_group_by.py.
"""

import os
import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
ROWS = 40_000
KEYS = ["skewed", "drifting", "even", "visit", "phrase", "maybe", "skewed::float8"]
KEYS += ["visit, phrase", "skewed, amount % 2"]
SCORES = ["count(*)", "count(*)", "count(maybe)", "count(*) FILTER (WHERE amount > 3)"]
SCORES += ["sum(amount)", "sum(amount::bigint)", "sum(amount - 2)", "count(DISTINCT maybe)"]
SCORES += ["count(DISTINCT even)"] * 3
OTHERS = ["count(*)", "max(phrase)", "sum(maybe)", "first(even)", "count(DISTINCT amount)"]


def write_table(seed, path, rows=ROWS):
    rng = np.random.default_rng(seed)

    def skewed():
        return (rng.random(rows) ** 4 * rows * 10).astype(np.int64) * 1_000_003

    phrases = [f"phrase {'that is long ' * (n % 3)}{n}" if n % 5 else str(n) for n in skewed()]
    table = pa.table(
        {
            "skewed": skewed(),
            # The leaders of each quarter are unknown to the others.
            "drifting": skewed() + np.arange(rows) * 4 // rows,
            "even": rng.integers(0, rows, rows) * 1_000_003,
            "visit": skewed()[np.cumsum(rng.random(rows) < 0.2) % rows],
            "phrase": np.where(rng.random(rows) < 0.8, "", phrases),
            "maybe": pa.array(skewed(), mask=rng.random(rows) < 0.3),
            "amount": rng.integers(0, 10, rows).astype(np.int32),
        }
    )
    pq.write_table(table, path, row_group_size=rows // 4, use_dictionary=seed % 2 == 0)
    oracle = duckdb.connect(config={"threads": 1})
    oracle.from_arrow(table).create("t")
    return oracle


def as_text(oracle, sql):
    return oracle.sql(f"SELECT COLUMNS(*)::text FROM ({sql})").fetchall()


def random_grouping(rng):
    keys = rng.choice(KEYS)
    shown = keys.replace("::float8", "::float8::bigint")
    where = rng.choice(["", "", "WHERE amount <> 5"])
    items = f"{rng.choice(SCORES)} AS score, {rng.choice(OTHERS)}, {shown}"
    return f"SELECT {items} FROM t {where} GROUP BY {keys}", keys.count(",") + 1


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_limited_groups_are_exact_and_the_best(seed, tmp_path, start_server):
    rng = random.Random(seed)
    oracle = write_table(seed, tmp_path / "t.parquet")
    client = start_server(workers=9).connect()
    for _ in range(14):
        grouping, key_count = random_grouping(rng)
        groups = as_text(oracle, f"{grouping} ORDER BY ALL DESC NULLS FIRST")
        known = set(groups)
        every_column = ", ".join(f"{i + 1} DESC" for i in range(key_count + 2))
        for order in ("", "ORDER BY score DESC", f"ORDER BY {every_column}"):
            settings = {
                "batch_rows": rng.choice([2048, 257, 64]),
                "morsel_rows": rng.choice([400, 2000, 16_000, 16_000]),
                "max_workers": rng.choice([1, 2, 3, 9, 9]),
                "aggregate_strategy": rng.choice(["auto"] * 5 + ["radix", "hash"]),
                "rewrites": rng.choice(["on"] * 7 + ["off"]),
            }
            client.set(**settings)
            limit, offset = rng.choice([1, 3, 10, 200]), rng.choice([0, 0, 2])
            sql = f"{grouping} {order} LIMIT {limit} OFFSET {offset}"
            rows = [tuple(row) for row in client.rows(sql)]
            best, case = groups[offset : offset + limit], (sql, settings)
            assert len(set(rows)) == len(best), case
            assert set(rows) <= known, case
            if order:
                assert [row[0] for row in rows] == [row[0] for row in best], case
            if "," in order:
                assert rows == best, case


@pytest.mark.parametrize(
    ("key", "order", "keeps_out", "reads_twice"),
    [
        ("even", "", True, False),
        ("skewed", "ORDER BY count(*) DESC", True, False),
        ("skewed", "ORDER BY sum(amount) DESC", True, False),
        ("drifting", "ORDER BY count(*) DESC", True, True),
        ("drifting", "ORDER BY count(DISTINCT even) DESC", True, True),
        ("skewed", "ORDER BY count(DISTINCT maybe) DESC", False, False),
        ("even", "ORDER BY count(*) DESC", False, False),
        ("skewed", "ORDER BY count(*)", False, False),
        ("skewed + (random() * 0)::bigint", "ORDER BY count(*) DESC", False, False),
    ],
)
def test_a_limit_keeps_rows_out_where_it_can(
    key, order, keeps_out, reads_twice, tmp_path, start_server
):
    write_table(1, tmp_path / "t.parquet")
    client = start_server(workers=1).connect()
    client.set(morsel_rows=16_000)
    plan = str(client.rows(f"EXPLAIN ANALYZE SELECT {key} FROM t GROUP BY 1 {order} LIMIT 3"))
    assert ("kept out by the limit" in plan) == keeps_out
    assert ("Input passes: 2" in plan) == reads_twice


def test_the_input_may_end_during_a_prolonged_trial(tmp_path, start_server):
    # Leaders that stand out, but not from each other, and then no more new keys.
    keys = [n % 400 for n in range(8000)] + list(range(400, 5000))
    keys += [399] * 30_000
    table = pa.table({"k": [key * 1_000_003 for key in keys]})
    pq.write_table(table, tmp_path / "t.parquet", use_dictionary=False)
    client = start_server(workers=1).connect()
    client.set(morsel_rows=16_000)
    counts = client.rows("SELECT count(*) FROM t GROUP BY k ORDER BY 1 DESC LIMIT 2")
    assert counts == [("30020",), ("20",)]


def test_a_common_key_among_many_others(tmp_path, start_server):
    oracle = write_table(0, tmp_path / "t.parquet", rows=120_000)
    client = start_server(workers=2).connect()
    for key in ("CASE WHEN amount < 7 THEN 0 ELSE even END", "phrase || repeat('.', 9)", "phrase"):
        grouping = f"SELECT {key} AS k, count(*) n, sum(amount) s, first(even) f FROM t GROUP BY k"
        sql = f"SELECT count(*), max(n), sum(n * s), sum(f), max(k) FROM ({grouping}) AS groups"
        assert [tuple(row) for row in client.rows(sql)] == as_text(oracle, sql)
