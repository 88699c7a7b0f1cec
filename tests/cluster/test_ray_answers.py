"""A cluster gives the answers of one process.

TARN_RANDOM_SEEDS=5 runs more random queries, each at every number of partitions. TPC-H needs
TARN_TPCH_CHECKOUT, as in tests/queries/test_tpch.py.
"""

import math
import os
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tarn
from bench import join_tables
from bench.suites import query_path
from bench.workloads import group_by, hash_join, nested_loop, tpch
from support import random_query
from support.datastore import is_long_run, random_seeds
from support.join_tables import random_tables
from support.random_join import JoinMaker
from support.random_sql import queries as typed_queries
from support.random_sql import tables as typed_tables
from support.random_table import random_columns, to_table, write_files

PARTITIONS = (1, 3, 16)
SPREAD_ALL = {"partition_min_rows": 0}  # Or such small tables would be left to one task.
CHECKOUT = os.environ.get("TARN_TPCH_CHECKOUT")
QUERIES_PER_SEED = 30 if is_long_run() else 6


def comparable(value):
    """The order of a float's additions differs, and either zero may name a group."""
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else str(value)
    return value


def rows_of(table, ordered):
    def cells(column):  # Python has no infinite times, and fewer years.
        if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
            column = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
        return map(comparable, column.to_pylist())

    def key(row):
        floats = [f"{cell:.4g}" for cell in row if isinstance(cell, float)]
        return repr([cell for cell in row if not isinstance(cell, float)]), floats

    rows = list(zip(*map(cells, table.columns), strict=True))
    return rows if ordered else sorted(rows, key=key)


def is_close(left, right):
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-6, abs_tol=1e-9)
    return left == right


def check(sql, folder, partitions=PARTITIONS, ordered=False):
    """Returns how many rows the query has."""
    with tarn.connect(folder, workers=1) as alone:
        expected = alone.execute(sql).fetch_arrow_table()
    for count in partitions:
        actual = tarn.ray.query(sql, folder, count, settings=SPREAD_ALL)
        where = f"at {count} partitions in {folder}: {sql}"
        assert (actual.schema, len(actual)) == (expected.schema, len(expected)), where
        for got, wanted in zip(rows_of(actual, ordered), rows_of(expected, ordered), strict=True):
            assert all(map(is_close, got, wanted)), f"{got} is not {wanted} {where}"
    return len(expected)


def turn_of(number):
    return PARTITIONS if is_long_run() else [PARTITIONS[number % len(PARTITIONS)]]


def split_into_groups(folder, groups=16):
    for path in folder.glob("*.parquet"):
        table = pq.read_table(path)
        path.unlink()  # It may be a link.
        pq.write_table(table, path, row_group_size=len(table) // groups + 1)


@pytest.mark.parametrize("case", range(4))
def test_group_by_workload(case, tmp_path):
    case = group_by.cases(tmp_path, 100_000)[case]
    case.dataset.prepare()
    split_into_groups(case.dataset.folder)
    assert check(case.sql, case.dataset.folder) == 1


@pytest.mark.parametrize("key", hash_join.KEYS)
def test_hash_join_workload(key, tmp_path):
    dataset = join_tables.Tables(hash_join.KEYS[key], 50_000, 20_000).dataset(tmp_path)
    dataset.prepare()
    split_into_groups(dataset.folder)
    assert check(hash_join.SUM_QUERY, dataset.folder) == 1


def test_nested_loop_workload(tmp_path):
    assert check(nested_loop.query("*", 4000, nested_loop.PREDICATES["modulo"]), tmp_path) == 800


@pytest.fixture(scope="module")
def tpch_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    tpch.generate(folder, 0.03)
    split_into_groups(folder)
    return folder


@pytest.mark.skipif(not CHECKOUT, reason="TARN_TPCH_CHECKOUT is not set")
@pytest.mark.parametrize("number", tpch.QUERY_NUMBERS)
def test_tpch(number, tpch_folder):
    sql = tpch.single_query(query_path(Path(CHECKOUT), "tpch", number).read_text())
    sql = re.sub(r"sum\(l_quantity\) > \d+", "sum(l_quantity) > 280", sql)
    assert check(sql, tpch_folder, turn_of(number), ordered=True) > 0


@pytest.mark.parametrize("seed", random_seeds(1))
def test_random_group_by(seed, tmp_path):
    columns = random_columns(seed, 2000, 9)
    write_files(seed, to_table(columns), tmp_path / "t")
    maker = random_query.QueryMaker(seed, "t", columns)
    for number in range(QUERIES_PER_SEED):
        query = maker.query(few_rows=False)
        check(query.sql, tmp_path, turn_of(number), query.ordered)


@pytest.mark.parametrize("seed", random_seeds(1))
def test_random_joins(seed, tmp_path):
    tables = random_tables(seed)
    for name, table in tables.items():
        write_files(f"{seed} {name}", table, tmp_path / name)
    maker = JoinMaker(seed, tables)
    for number in range(QUERIES_PER_SEED):
        check(str(maker.query(False)), tmp_path, turn_of(number))


class Storing:
    """Makes stored tables where it is told to make temporary ones, which no task could read."""

    def __init__(self, connection):
        self.connection = connection

    def execute(self, sql):
        self.connection.execute(sql.replace("CREATE TEMP ", "CREATE ", 1))


@pytest.mark.parametrize("seed", random_seeds(1))
def test_random_typed_queries(seed, tmp_path, monkeypatch):
    rng, files, folder = random.Random(seed), tmp_path, tmp_path / "tables"
    monkeypatch.chdir(files)
    with tarn.connect(folder) as connection:
        tables = typed_tables.random_tables(rng)
        typed_tables.load_into_tarn(Storing(connection), tables, rng, files, "VIEW")
    maker, compared = typed_queries.QueryMaker(rng), 0
    while compared < QUERIES_PER_SEED:
        query = maker.query()
        # Which row's error comes first is not defined.
        if not query.row_by_row and not query.may_be_invalid:
            check(str(query.text), folder, turn_of(compared), query.ordered)
            compared += 1
