"""Compares random typed expressions and queries with PostgreSQL: values, types and SQLSTATEs.

TARN_RANDOM_SEEDS=100 runs seeds 0 to 99, which is 100,000 queries, and TARN_RANDOM_SEEDS=17:18 runs
seed 17 alone. With `-s`, each seed prints what its queries gave and which rules excused them.
"""

import os
import random

import pytest

from support.binary import TIMEOUT_SECONDS
from support.random_sql.judge import Judge
from support.random_sql.queries import QueryMaker
from support.random_sql.tables import load_into_postgres, load_into_tarn, random_tables

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "3").split(":")))
QUERIES_PER_SEED = 1000
QUERIES_PER_SETTINGS = 20
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "Europe/London"]


def random_settings(rng):
    return {
        "timezone": f"'{rng.choice(ZONES)}'",
        "batch_rows": rng.choice([1, 3, 7, 2048, 2048]),
        "morsel_rows": rng.choice([4, 131072]),
        "max_workers": rng.choice([1, 1, 3]),
        "rewrites": rng.choice(["on", "on", "on", "off"]),
        "aggregate_strategy": rng.choice(["auto", "auto", "hash", "radix"]),
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.usefixtures("postgres_15")
def test_same_as_postgres(seed, tmp_path, start_server, postgres):
    rng = random.Random(seed)
    tables = random_tables(rng)
    load_into_postgres(postgres, tables)
    tarn = start_server(workers=3, memory="1g").connect()
    load_into_tarn(tarn, tables, rng, tmp_path, "TABLE" if seed % 3 else "VIEW")
    judge, maker = Judge(postgres, tarn), QueryMaker(rng)
    for client in (postgres, tarn):
        client.set(statement_timeout=TIMEOUT_SECONDS * 1000 // 4)
    reports = []
    for _ in range(QUERIES_PER_SEED // QUERIES_PER_SETTINGS):
        settings = random_settings(rng)
        tarn.set(**settings)
        postgres.set(timezone=settings["timezone"])
        for _ in range(QUERIES_PER_SETTINGS):
            if report := judge.check(maker.query()):
                reports.append(f"{report}\n  with {settings}")
    print(f"seed {seed}: {dict(judge.tally)}")
    if reports:
        pytest.fail("\n".join(sorted(reports, key=len)), pytrace=False)
    assert judge.tally["too slow for PostgreSQL"] <= 2
    assert judge.tally["errors"] >= QUERIES_PER_SEED * 0.07
    assert judge.tally["values"] >= QUERIES_PER_SEED * 0.6
