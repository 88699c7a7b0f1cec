"""Page indexes, Bloom filters and dictionaries skip rows, and never change an answer.

TARN_RANDOM_SEEDS=100 runs seeds 0 to 99, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import collections
import datetime
import decimal
import math
import operator
import os
import random
import re
import uuid

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.client import QueryError
from support.profiles import chunks, kept_row_groups

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
GROUP_ROWS = 2048
ROWS = 3 * GROUP_ROWS
PAGE_ROWS = 128
STEPS = 200
EPOCH = datetime.datetime(1969, 12, 31, 23, 59, 59)


def rising_float(step):
    return {0: -math.inf, 100: -0.0, 101: 0.0, STEPS - 1: math.inf}.get(step, (step - 100) / 4)


def moment(step):
    return EPOCH + datetime.timedelta(milliseconds=step * 11)


def exact(scale, unit):
    return lambda step: decimal.Decimal((step - 100) * unit).scaleb(-scale)


# Arrow's type, SQL's type, and the value at each step. Values rise with their steps.
COLUMNS = {
    "tiny": (pa.int8(), "int", lambda step: step - 100),
    "small": (pa.int16(), "bigint", lambda step: (step - 100) * 300),
    "big": (pa.int64(), "bigint", lambda step: (step - 100) << 40),
    "u32": (pa.uint32(), "bigint", lambda step: step * 21_000_000),
    "u64": (pa.uint64(), "ubigint", lambda step: step * 9 * 10**16),
    "single": (pa.float32(), "real", rising_float),
    "widened": (pa.float32(), "float8", rising_float),
    "double": (pa.float64(), "float8", rising_float),
    "cents": (pa.decimal128(7, 2), "numeric(7,2)", exact(2, 37)),
    "huge": (pa.decimal128(30, 4), "numeric(30,4)", exact(4, 10**20)),
    "day": (pa.date32(), "date", lambda step: EPOCH.date() + datetime.timedelta(step - 100)),
    "millis": (pa.timestamp("ms"), "timestamp", moment),
    "micros": (pa.timestamp("us"), "timestamp", moment),
    "nanos": (pa.timestamp("ns"), "timestamp", moment),
    "word": (pa.string(), "text", lambda step: chr(40 + step) * 2 if step else ""),
    "long": (pa.string(), "text", lambda step: f"{chr(97 + step // 20)}{'é' * 150}{step:03}"),
}


def random_steps(rng):
    """Pages differ in their ranges, and row groups in which steps of those they have."""
    climbs = rng.choice([1, 3, 3, 7])
    null_share = rng.choice([0, 0, 0.1])
    null_page = rng.choice([None, rng.randrange(ROWS // PAGE_ROWS)])
    steps = []
    for row in range(ROWS):
        step = (row * climbs * STEPS // ROWS + rng.randrange(6)) % STEPS
        step = min(step - step % 3 + row // GROUP_ROWS, STEPS - 1)
        is_null = row // PAGE_ROWS == null_page or rng.random() < null_share
        steps.append(None if is_null else step)
    return steps


def random_columns(rng):
    columns = {"id": list(range(ROWS))}
    for name, (arrow_type, _, value_at) in COLUMNS.items():
        values = [value_at(step) for step in range(STEPS)]
        columns[name] = [None if step is None else values[step] for step in random_steps(rng)]
        if pa.types.is_floating(arrow_type):
            first = rng.randrange(ROWS - 300)
            for row in range(first, first + rng.choice([0, 1, 300])):
                columns[name][row] = rng.choice([math.nan, -math.nan])
    return columns


def write_with_pyarrow(table, path, rng):
    pq.write_table(
        table,
        path,
        row_group_size=GROUP_ROWS,
        max_rows_per_page=PAGE_ROWS,
        data_page_size=rng.choice([300, 1 << 20]),
        write_batch_size=50,
        data_page_version=rng.choice(["1.0", "2.0"]),
        store_decimal_as_integer=rng.random() < 0.5,
        dictionary_pagesize_limit=rng.choice([2000, 1 << 20]),
        write_page_index=True,
        bloom_filter_options={name: {"ndv": STEPS} for name in COLUMNS},
    )


def write_with_polars(table, path, rng):
    page_bytes = rng.choice([256, 1024])
    pl.from_arrow(table).write_parquet(path, row_group_size=GROUP_ROWS, data_page_size=page_bytes)


def write_with_duckdb(table, path, rng):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("t", table)
        version = rng.choice(["V1", "V2"])
        options = f"ROW_GROUP_SIZE {GROUP_ROWS}, PARQUET_VERSION {version}"
        connection.execute(f"COPY t TO '{path}' ({options})")


def order_key(value):
    """As in PostgreSQL, NaN equals NaN and follows every number."""
    return (1, 0) if value != value else (0, value)


COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# The rows for which a condition is true, and those for which it is false.
Condition = collections.namedtuple("Condition", "sql true false")


def condition_on(rows_by_value, sql, test):
    """`test` gives True, False or None for a value."""
    rows = {True: set(), False: set(), None: set()}
    for value, its_rows in rows_by_value.items():
        rows[test(value)].update(its_rows)
    return Condition(sql, rows[True], rows[False])


def random_test(rng, index):
    name = rng.choice(list(COLUMNS))
    arrow_type, sql_type, value_at = COLUMNS[name]

    def constant():
        if pa.types.is_floating(arrow_type) and rng.random() < 0.3:
            value = rng.choice([math.nan, 0.0, -0.0])
        else:
            value = value_at(rng.randrange(STEPS))
        return f"$${value}$$::{sql_type}", order_key(value)

    def strictly(sql, test):
        return condition_on(index[name], sql, lambda v: None if v is None else test(order_key(v)))

    (text, key), (other_text, other_key) = constant(), constant()
    symbol = rng.choice(["=", "=", "=", *COMPARISONS])
    kind = rng.random()
    if kind < 0.1:
        return condition_on(index[name], f"{name} IS NULL", lambda value: value is None)
    if kind < 0.3:
        return strictly(f"{name} IN ({text}, {other_text})", lambda v: v in (key, other_key))
    if kind < 0.6 and name == "long":
        return strictly(f"long LIKE '%{key[1][-3:]}'", lambda v: v == key)
    return strictly(f"{name} {symbol} {text}", lambda v: COMPARISONS[symbol](v, key))


def random_condition(rng, index, depth):
    if depth == 0:
        return random_test(rng, index)
    a, b = (random_condition(rng, index, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            Condition(f"({a.sql}) AND ({b.sql})", a.true & b.true, a.false | b.false),
            Condition(f"({a.sql}) OR ({b.sql})", a.true | b.true, a.false & b.false),
            Condition(f"NOT ({a.sql})", a.false, a.true),
        ]
    )


def index_rows(values):
    rows_by_value = collections.defaultdict(list)
    for row, value in enumerate(values):
        rows_by_value[value].append(row)
    return rows_by_value


def explain(client, sql):
    return "\n".join(line for (line,) in client.rows(f"EXPLAIN ANALYZE {sql}"))


def skipped(client, sql):
    """How many rows or row groups each means skipped."""
    found = re.findall(r"skipped by ([\w ]+): (\d+)", explain(client, sql))
    return {means: int(count) for means, count in found}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("write", "means"),
    [
        (write_with_pyarrow, {"Bloom filters", "page indexes"}),
        (write_with_polars, {"page indexes"}),
        (write_with_duckdb, {"Bloom filters"}),
    ],
    ids=["pyarrow", "polars", "duckdb"],
)
def test_random_filters_keep_their_rows(client, tmp_path, write, means, seed):
    rng = random.Random(f"{write.__name__} {seed}")
    columns = random_columns(rng)
    types = {"id": pa.int64()} | {name: column[0] for name, column in COLUMNS.items()}
    write(pa.table(columns, pa.schema(types)), tmp_path / "t.parquet", rng)
    index = {name: index_rows(values) for name, values in columns.items()}
    used = set()
    for _ in range(40):
        condition = random_condition(rng, index, rng.choice([0, 0, 1, 2]))
        # The columns must stay in step, though their pages end at different rows.
        totals = "count(*), coalesce(sum(id), 0), coalesce(sum(id * tiny), 0), max(long)"
        sql = f"SELECT {totals} FROM 't.parquet' WHERE {condition.sql}"
        rows = condition.true
        products = (row * (columns["tiny"][row] or 0) for row in rows)
        longest = max(filter(None, (columns["long"][row] for row in rows)), default=None)
        expected = (str(len(rows)), str(sum(rows)), str(sum(products)), longest)
        client.set(column_cache="off", pruning="on", morsel_rows=rng.choice([500, 100_000]))
        used.update(skipped(client, sql))
        for setting in ({}, {"column_cache": "on"}, {"pruning": "off"}):
            client.set(**setting)
            assert tuple(client.rows(sql)[0]) == expected, (setting, sql)
    assert used >= means


def write_paged(path, **options):
    """Ten pages in each of two columns, whose values show the page that they are in."""
    table = pa.table({"id": range(1000), "note": [f"note number {i:04}" for i in range(1000)]})
    options |= {"compression": "none", "use_dictionary": False, "write_page_checksum": True}
    pq.write_table(table, path, max_rows_per_page=100, **options)


def test_skipped_pages_are_not_read(client, tmp_path):
    path = tmp_path / "t.parquet"
    write_paged(path, write_page_index=True)
    data = bytearray(path.read_bytes())
    for value in (b"note number 0250", (250).to_bytes(8, "little")):
        at = data.index(value)
        length = 150 * len(value)  # Well into the next page, header and all.
        data[at : at + length] = bytes(length)
    path.write_bytes(data)
    sql = "SELECT note FROM 't.parquet' WHERE id IN (50, 777)"
    assert client.rows(sql) == [("note number 0050",), ("note number 0777",)]
    client.set(column_cache="off")
    assert skipped(client, sql) == {"page indexes": 800}
    client.set(pruning="off")
    assert client.error(sql).sqlstate == "XX001"


def test_pages_without_an_index_are_passed_over_by_their_headers(client, tmp_path):
    path = tmp_path / "t.parquet"
    write_paged(path)
    path.write_bytes(path.read_bytes().replace(b"number 0250", b"damaged ..."))
    client.set(column_cache="off", morsel_rows=100)
    assert client.value("SELECT note FROM 't.parquet' WHERE id = 777") == "note number 0777"
    assert client.error("SELECT note FROM 't.parquet' WHERE id = 201").sqlstate == "XX001"


def test_a_selective_query_gets_hot_when_it_is_repeated(client, tmp_path):
    write_paged(tmp_path / "t.parquet", write_page_index=True)
    sql = "SELECT note FROM 't.parquet' WHERE id = 777"
    assert [chunks(client, sql) for _ in range(3)] == [(0, 2, 2), (0, 2, 0), (2, 0, 0)]


def test_damaged_indexes_never_crash(client, tmp_path):
    path = tmp_path / "t.parquet"
    write_paged(path, write_page_index=True, bloom_filter_options={"id": {"ndv": 8}})
    data = path.read_bytes()
    start = data.index(b"note number 0999", data.index(b"note number 0998")) + 16
    end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    client.set(column_cache="off")
    rng = random.Random(1)
    outcomes = collections.Counter()
    for number in range(150):
        damaged = bytearray(data)
        damaged[rng.randrange(start, end)] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        (tmp_path / f"{number}.parquet").write_bytes(damaged)
        try:
            client.rows(f"SELECT note FROM '{number}.parquet' WHERE id = 777 AND note > 'a'")
            outcomes["read"] += 1
        except QueryError as error:
            outcomes[error.sqlstate] += 1
    assert outcomes["read"] > 100
    assert set(outcomes) <= {"read", "XX001"}


def uuid_at(number):
    return uuid.UUID(int=number << 120).bytes


# A column's type, its values, one of them and one that lies among them.
PRESENT_AND_ABSENT = [
    (pa.int8(), [-9, -3, 9], "-3", "-4"),
    (pa.uint16(), [1, 40_000, 65_535], "40000", "40001"),
    (pa.uint32(), [1, 2**31 + 1, 2**32 - 1], "2147483649", "2147483650"),
    (pa.int32(), [1, 3, 9], "3::bigint", "4::bigint"),
    (pa.int32(), [1, 3, 9], "3.0", "4.0"),
    (pa.float32(), [-1, -0.0, 1], "0::real", "0.5::real"),
    (pa.float32(), [-1, 0.25, 1], "0.25::float8", "0.5::float8"),
    (pa.float64(), [-1, 0.0, 1], "'-0'", "0.5"),
    (pa.decimal128(5, 1), [-9, -3, 9], "-3.000", "-3.1"),
    (pa.decimal128(25, 1), [-9, -3, 9], "-3", "-4"),
    (pa.time32("ms"), [0, 1001, 5000], "'00:00:01.001'", "'00:00:01.0011'"),
    (pa.binary(2), [b"aa", b"bb", b"zz"], "'bb'", "'bc'"),
    (pa.uuid(), [*map(uuid_at, (1, 0x90, 0xFF))], f"'90{'0' * 30}'", f"'91{'0' * 30}'"),
]


def test_bloom_filters_are_asked_in_the_stored_type(client, tmp_path):
    columns = {f"c{i}": pa.array(case[1], case[0]) for i, case in enumerate(PRESENT_AND_ABSENT)}
    filters = {name: {"ndv": 100} for name in columns}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", bloom_filter_options=filters)
    for name, (_, _, present, absent) in zip(columns, PRESENT_AND_ABSENT, strict=True):
        sql = f"SELECT count(*) FROM 't.parquet' WHERE {name} = "
        assert client.value(sql + present) == "1", sql + present
        assert skipped(client, sql + absent) == {"Bloom filters": 1}, sql + absent


def test_bloom_filters_serve_a_column_that_other_files_widen(client, tmp_path):
    for name, arrow_type in (("a", pa.int16()), ("b", pa.decimal128(12, 2)), ("c", pa.int64())):
        table = pa.table({"x": pa.array([-9, -3, 9], arrow_type)})
        filters = {"x": {"ndv": 100}}
        pq.write_table(table, tmp_path / f"{name}.parquet", bloom_filter_options=filters)
    sql = "SELECT count(*) FROM '*.parquet' WHERE x = "
    assert client.value(sql + "-3") == "3"
    assert skipped(client, sql + "-3.5") == {"Bloom filters": 3}


def test_dictionaries_rule_out_row_groups(client, tmp_path):
    groups = [["a", "m", "z"], ["a", "n", "z"], ["a", None, "z"], ["0", "5", "z"]]
    table = pa.table({"x": [word for group in groups for word in group * 20]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=60)
    client.set(column_cache="off")
    for condition, rows, groups_skipped in [
        ("x = 'n'", 20, 3),
        ("upper(x) LIKE 'M%'", 20, 3),
        ("coalesce(x, 'q') = 'q'", 20, 3),
        ("x BETWEEN '0' AND '9' AND x::int = 5", 20, 0),
    ]:
        sql = f"SELECT count(*) FROM 't.parquet' WHERE {condition}"
        assert client.value(sql) == str(rows)
        assert skipped(client, sql).get("dictionaries", 0) == groups_skipped, condition


def test_a_dictionary_that_was_given_up_rules_out_nothing(client, tmp_path):
    words = ["a", "z"] * 500 + [f"word {i}" for i in range(200)]
    options = {"dictionary_pagesize_limit": 100, "write_batch_size": 10}
    pq.write_table(pa.table({"x": words}), tmp_path / "t.parquet", **options)
    assert client.value("SELECT count(*) FROM 't.parquet' WHERE x = 'word 150'") == "1"


def test_pruning_can_be_turned_off(client, tmp_path):
    write_paged(tmp_path / "t.parquet", write_page_index=True, row_group_size=500)
    sql = "SELECT note FROM 't.parquet' WHERE id = 777"
    assert kept_row_groups(client, sql) == (1, 2)
    client.set(pruning="off")
    assert kept_row_groups(client, sql) == (2, 2)
    assert skipped(client, sql) == {}
