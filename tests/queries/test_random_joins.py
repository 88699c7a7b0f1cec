"""Compares tarn with DuckDB on seeded random joins and subqueries over random Parquet files.

TARN_RANDOM_SEEDS=100 runs seeds 0 to 99, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone. A failure
shows the query and a shrunk form of it. DuckDB has faults too: let PostgreSQL decide a dispute.
"""

import os
import random
from collections import Counter
from decimal import Decimal

import duckdb
import pytest

from support.binary import CPU_LEVELS, cpu_supports
from support.client import QueryError
from support.fragment import shrink
from support.join_tables import random_tables
from support.random_join import JoinMaker
from support.random_table import write_files

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "6").split(":")))
QUERIES_PER_SEED = 40
LARGE_EVERY = 5
MOST_ROWS = 20_000  # Python compares every cell.
NUMBER_OIDS = {20, 21, 23, 700, 701, 1700}


def random_settings(rng, large):
    return {
        "batch_rows": rng.choice([2048, 2048, 257, 64] + [1, 2, 3, 7] * (not large)),
        "morsel_rows": rng.choice([100_000, 1000, 333] + [1, 4] * (not large)),
        "max_workers": rng.randint(1, 4),
        "join_prefetch": rng.choice(["auto", "on", "off"]),
        "column_cache": rng.choice(["on", "on", "off"]),
        "operator_memory": rng.choice(["'64kB'", "'200kB'"] if large else ["'1kB'"]),
    }


def to_cell(value, is_number):
    """Numbers compare by value, whatever their types, and NaN equals itself."""
    if value is None:
        return None
    if not is_number:
        return str(value)
    number = Decimal(value)
    return "NaN" if number.is_nan() else number


def oracle_rows(oracle, sql):
    """None if DuckDB cannot run the query, or its result is too large."""
    try:
        rows = oracle.execute(sql).fetchmany(MOST_ROWS + 1)
    except duckdb.Error:
        return None
    return rows if len(rows) <= MOST_ROWS else None


def to_bag(rows):
    return Counter(tuple(to_cell(v, isinstance(v, int | float | Decimal)) for v in r) for r in rows)


def find_problem(client, sql, expected_rows):
    """None if tarn gives the rows. Otherwise the kind of problem, and its details."""
    try:
        result = client.execute(sql)
    except QueryError as error:
        return error.sqlstate, error.message
    numbers = [oid in NUMBER_OIDS for oid in result.type_oids]
    actual = Counter(tuple(map(to_cell, row, numbers)) for row in result.rows)
    expected = to_bag(expected_rows)
    if actual == expected:
        return None
    missing, extra = (list(bag.elements())[:5] for bag in (expected - actual, actual - expected))
    return "wrong rows", f"missing {missing}, extra {extra}"


def describe_failure(client, oracle, query, problem):
    def problem_of(sql):
        expected = oracle_rows(oracle, sql)
        return None if expected is None else find_problem(client, sql, expected)

    smallest = shrink(query, lambda sql: (problem_of(sql) or [None])[0] == problem[0])
    return f"{query}\n{problem}\nshrunk: {smallest}\n{problem_of(smallest)}"


def load_oracle(tables):
    # A shrunk query may have lost a join's condition. The limit ends it before it fills the disk.
    config = {"threads": 1, "memory_limit": "500MB", "temp_directory": ""}
    # An internal error in one query would otherwise make DuckDB refuse all later ones.
    oracle = duckdb.connect(config={**config, "disable_database_invalidation": True})
    for name, table in tables.items():
        oracle.from_arrow(table).create(name)
    return oracle


def random_queries(seed, tables):
    """Pairs of a query and the settings to run it under."""
    rng, maker = random.Random(seed), JoinMaker(seed, tables)
    for index in range(QUERIES_PER_SEED):
        large = index % LARGE_EVERY == LARGE_EVERY - 1
        yield maker.query(large), random_settings(rng, large)


def variants(settings, number):
    """With and without rewrites. Each has too little memory for every third query."""
    for turn, rewrites in enumerate(("on", "off")):
        spills = number % 3 == turn
        yield {**settings, "rewrites": rewrites} | ({} if spills else {"operator_memory": 0})


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_joins(seed, tmp_path, start_server):
    tables = random_tables(seed)
    for name, table in tables.items():
        write_files(f"{seed} {name}", table, tmp_path / name)
    level = CPU_LEVELS[seed % len(CPU_LEVELS)]
    env = {"TARN_CPU_LEVEL": level} if cpu_supports(level) else {}
    client = start_server(workers=4, env=env).connect()
    compared = 0
    with load_oracle(tables) as oracle:
        for query, settings in random_queries(seed, tables):
            expected = oracle_rows(oracle, str(query))
            if expected is None:
                continue
            compared += 1
            for variant in variants(settings, compared):
                client.set(**variant)
                where = f"seed {seed} in {tmp_path}: {variant}"
                print(f"{where}\n{query}")  # Shows the last query if the server dies.
                if problem := find_problem(client, str(query), expected):
                    failure = describe_failure(client, oracle, query, problem)
                    pytest.fail(f"{where}\n{failure}", pytrace=False)
    assert compared >= QUERIES_PER_SEED * 0.7
