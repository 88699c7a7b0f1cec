"""Compares tarn with DuckDB on the 22 queries of TPC-H at a tiny scale.

TARN_TPCH_CHECKOUT names a checkout of apache/datafusion-benchmarks, which has the queries.
"""

import os
import re
from pathlib import Path

import duckdb
import pytest

from bench.measurement import same_answer, to_answer
from bench.suites import query_path
from bench.workloads import tpch
from support.server import Server

CHECKOUT = os.environ.get("TARN_TPCH_CHECKOUT")
SCALE = 0.03

pytestmark = [
    pytest.mark.threaded,
    pytest.mark.skipif(not CHECKOUT, reason="TARN_TPCH_CHECKOUT is not set"),
]


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    tpch.generate(folder, SCALE)
    with Server(folder, workers=3) as server, duckdb.connect(config={"threads": 1}) as oracle:
        for path in folder.glob("*.parquet"):
            oracle.read_parquet(str(path)).create(path.stem)
        yield server.connect(), oracle


def in_order(rows):
    return [to_answer([row])[0] for row in rows]


@pytest.mark.parametrize("number", tpch.QUERY_NUMBERS)
def test_query(engines, number):
    client, oracle = engines
    sql = tpch.single_query(query_path(Path(CHECKOUT), "tpch", number).read_text())
    # So few orders include none as large as query 18 asks for.
    sql = re.sub(r"sum\(l_quantity\) > \d+", "sum(l_quantity) > 280", sql)
    expected = oracle.execute(sql).fetchall()
    assert expected and expected[0][0] is not None, "at this scale the query selects nothing"
    for batch_rows, morsel_rows in ((2048, 131_072), (100, 5000)):
        client.set(batch_rows=batch_rows, morsel_rows=morsel_rows)
        actual = client.rows(sql)
        assert same_answer(in_order(actual), in_order(expected)), (actual[:5], expected[:5])
