"""Shared sums, answers from statistics, inverted conversions, thresholds and late fetches.

Each random query must give DuckDB's answer, with the shortcuts on and off.
TARN_RANDOM_SEEDS=100 runs seeds 0 to 99, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import decimal
import math
import os
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.profiles import kept_row_groups

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
ROWS = 6000
GROUP_ROWS = 750
VIEW = (
    "SELECT *, epoch_ms(seconds * 1000) AS moment, make_date(days) AS day, "
    "DATE '1970-01-01' + days::integer AS added FROM 't.parquet'"
)
ORDERED = ["id", "small", "seconds", "cents", "word", "moment", "day", "added", "small * 3 - 1"]
ORDERED += ["moment::date", "year(moment)", "hour(moment)"]
KEYS = [*ORDERED, "ratio", "-small", "seconds % 7", "date_trunc('hour', moment)", "small > 0"]


def write_table(folder, rng):
    def column(arrow_type, value_at):
        """It rises, falls or wanders, and may have scattered NULLs or a row group of them."""
        slope, spread = rng.choice([1, -1, 0]), rng.choice([2, 40, 200])
        null_share, null_group = rng.choice([0, 0, 0.001, 0.2]), rng.randrange(24)
        return pa.array(
            [
                None
                if rng.random() < null_share or row // GROUP_ROWS == null_group
                else value_at(slope * (row // 60 - 50) + rng.randrange(spread))
                for row in range(ROWS)
            ],
            arrow_type,
        )

    odd_floats = {0: -0.0, 1: 0.0, 7: math.nan, 9: math.inf, 11: -math.inf}
    table = pa.table(
        {
            "id": pa.array(range(ROWS)),
            "small": column(pa.int16(), lambda step: step),
            "seconds": column(pa.int64(), lambda step: step * 900),
            "days": column(pa.uint16(), lambda step: step + 50),
            "cents": column(pa.decimal128(9, 2), lambda step: decimal.Decimal(step * 37) / 100),
            "ratio": column(pa.float64(), lambda step: odd_floats.get(step, step / 4)),
            "word": column(pa.string(), lambda step: f"{step + 50:03}" + "é" * (step % 9)),
            "items": column(pa.list_(pa.int32()), lambda step: [step] * (step % 3)),
        }
    )
    pq.write_table(
        table,
        folder / "t.parquet",
        row_group_size=GROUP_ROWS,
        data_page_size=256,
        write_batch_size=100,
        write_page_index=rng.random() < 0.5,
        write_statistics=rng.random() < 0.9,
    )


def random_condition(rng):
    step = rng.randrange(-60, 120)
    moment = f"TIMESTAMP '1970-01-01' + INTERVAL '{step * 900 + rng.choice([0, 0, 1])} seconds'"
    day = f"DATE '1970-02-20' + {step}"
    op = rng.choice(["<", "<=", ">", ">=", "=", "<>"])
    return rng.choice(
        [
            "true",
            f"id {op} {rng.randrange(ROWS)}",
            f"moment {op} {moment}",
            f"NOT (day {op} {day}) OR small IS NULL",
            f"added {op} {day}",
            f"extract(year FROM moment) {op} {rng.choice([1969, 1970, 1971])}",
            f"moment::date {op} DATE '1970-01-01' + {step // 40}",
            f"day IN ({day}, {day} + 2, DATE '1960-01-01')",
            f"date_trunc('hour', moment) {op} {moment}",
            f"extract(month FROM day) {op} {rng.randrange(1, 6)}",
            f"small * {rng.choice([2, -2, 0])} + 1 {op} {step}",
            f"abs(small) {op} {step}",
            f"cents * 2 {op} {step}",
            "word LIKE '%1%'",
        ]
    )


def random_top(rng):
    keys = [
        f"{key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"
        for key in rng.sample(KEYS, rng.choice([1, 1, 2]))
    ]
    columns = rng.choice(["id", "id, word, cents, moment, len(items), items[1]"])
    source = rng.choice(["v", "v", "v", "v LEFT JOIN (VALUES (1), (2)) AS j(n) ON n = small"])
    order = ", ".join(keys + (["id"] if source != "v" else []))
    start = f"SELECT {columns} FROM {source} WHERE {random_condition(rng)} ORDER BY {order}"
    limit = f" LIMIT {rng.choice([1, 3, 20, 400])} OFFSET {rng.choice([0, 0, 5, 900])}"
    return start + limit, f"{start}, id{limit}"  # Only tarn promises to keep ties in order.


def random_totals(rng):
    calls = [
        f"{rng.choice(['min', 'max', 'count'])}({rng.choice([*ORDERED, '-small', 'abs(small)'])})"
        for _ in range(rng.randrange(3))
    ]
    sql = f"SELECT {', '.join(['count(*)', *calls])} FROM v WHERE {random_condition(rng)}"
    return sql, sql


def random_sums(rng):
    x = rng.choice(["small::int", "seconds", "cents"])
    forms = [x, f"{x} + 3", f"7 - {x}", f"{x} * -5", f"2 * ({x} - 1.25)", f"{x} * 0.5 + 1"]
    sums = ", ".join(f"sum({form})" for form in rng.sample(forms, 4))
    grouping = rng.choice(["", " GROUP BY id % 1000 ORDER BY id % 1000"])
    sql = f"SELECT {sums} FROM v WHERE {random_condition(rng)}{grouping}"
    return sql, sql


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_queries_agree_with_duckdb(client, tmp_path, seed):
    rng = random.Random(seed)
    write_table(tmp_path, rng)
    client.execute(f"CREATE TEMP VIEW v AS {VIEW}")
    oracle = duckdb.connect(config={"threads": 1, "file_search_path": str(tmp_path)})
    oracle.execute(f"CREATE TABLE v AS {VIEW}; PRAGMA disable_optimizer")
    for make_query in [random_top, random_top, random_totals, random_sums] * 25:
        sql, reference = make_query(rng)
        rows = oracle.execute(reference).fetchall()
        expected = [tuple(None if cell is None else str(cell) for cell in row) for row in rows]
        client.set(batch_rows=rng.choice([7, 2048]), morsel_rows=rng.choice([200, 100_000]))
        client.set(column_cache=rng.choice(["on", "on", "off"]))
        for rewrites in ("on", "off"):
            client.set(rewrites=rewrites)
            assert client.rows(sql) == expected, f"rewrites = {rewrites}: {sql}"


@pytest.fixture
def explain(client, tmp_path):
    ids = range(ROWS)
    table = {
        "id": pa.array(ids, pa.int32()),
        "ratio": [math.nan if row == 5 else row / 2 for row in ids],
        "word": [f"word {row}" for row in ids],
    }
    pq.write_table(pa.table(table), tmp_path / "t.parquet", row_group_size=GROUP_ROWS)
    client.execute("CREATE TEMP VIEW t AS SELECT *, make_date(id) AS day FROM 't.parquet'")
    client.set(max_workers=1)
    return lambda sql: "\n".join(line for (line,) in client.rows(f"EXPLAIN ANALYZE {sql}"))


def test_statistics_answer_for_the_row_groups_that_pass_whole(client, explain):
    sql = "SELECT count(*), min(day), max(word) FROM t WHERE day >= '1972-09-27'"
    assert "answered by statistics: 6" in explain(sql)
    assert client.rows(sql) == [("5000", "1972-09-27", "word 5999")]


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz"])
def test_the_date_of_a_timestamp_prunes(kind, client, tmp_path):
    hours = f"SELECT {kind} '1969-12-01 00:00Z' + to_hours(i) AS t FROM range(8192) AS r(i)"
    rows = f"{hours} UNION ALL SELECT 'infinity'::{kind}"
    duckdb.connect().execute(f"COPY ({rows}) TO '{tmp_path}/h.parquet' (ROW_GROUP_SIZE 2048)")
    count = "SELECT count(*) FROM 'h.parquet' WHERE t::date"
    assert kept_row_groups(client, f"{count} = '1969-12-31'")[0] == 1
    assert client.value(f"{count} = '1969-12-31'") == "24"
    assert client.value(f"{count} = 'infinity'") == "1"
    assert client.value(f"{count} < '1969-12-02'") == "24"
    client.set(timezone="'Asia/Tokyo'")
    assert client.value(f"{count} < '1969-12-02'") == ("24" if kind == "timestamp" else "15")


@pytest.mark.parametrize("year", ["extract(year FROM day)", "year(day)", "year(day::timestamp)"])
@pytest.mark.usefixtures("explain")
def test_a_year_prunes(year, client):
    sql = f"SELECT count(*) FROM t WHERE {year} = 1971"
    assert kept_row_groups(client, sql) == (1, 8)
    assert client.value(sql) == "365"


def test_an_infinity_still_has_no_year(client, tmp_path):
    days = "SELECT unnest(['2024-01-01', 'infinity'])::date AS day"
    duckdb.connect().execute(f"COPY ({days}) TO '{tmp_path}/d.parquet'")
    sql = "SELECT count(year(day)), count(*) FILTER (WHERE year(day) > 2000) FROM 'd.parquet'"
    assert client.rows(sql) == [("1", "1")]
    assert client.value("SELECT count(*) FROM 'd.parquet' WHERE year(day) > 2000") == "1"


def test_statistics_do_not_answer_for_floats(client, explain):
    assert "answered" not in explain("SELECT max(ratio) FROM t")
    assert client.value("SELECT max(ratio) FROM t") == "NaN"


def test_a_threshold_skips_all_but_the_best_row_group(client, explain):
    sql = "SELECT word FROM t ORDER BY day DESC LIMIT 2"
    plan = explain(sql)
    assert "Row groups skipped by threshold: 7" in plan
    assert "Fetch" in plan
    assert client.rows(sql) == [("word 5999",), ("word 5998",)]


def test_sums_share_their_work_unless_a_row_overflows(client, explain):
    assert "Aggregates: sum(id), count(id)\n" in explain(
        "SELECT sum(id), sum(id + 1), sum(2 * id) FROM t"
    )
    overflowing = "SELECT sum(id), sum(id + 1), sum(id + 2), sum(id + 2147480000) FROM t"
    assert client.error(overflowing).sqlstate == "22003"


def test_statistics_do_not_answer_with_shortened_text(client, tmp_path):
    rows = "SELECT repeat('a', 300) || i AS word FROM range(3) AS r(i)"
    duckdb.connect().execute(f"COPY ({rows}) TO '{tmp_path}/long.parquet'")
    assert client.rows("SELECT min(word), max(word) FROM 'long.parquet'") == [
        ("a" * 300 + "0", "a" * 300 + "2")
    ]


def test_a_threshold_reaches_each_branch_of_a_union(client, explain):
    sql = "SELECT id FROM t WHERE id < 3000 UNION ALL SELECT id - 2 FROM t ORDER BY id LIMIT 4"
    assert explain(sql).count("Threshold on") == 2
    assert client.rows(sql) == [("-2",), ("-1",), ("0",), ("0",)]


def test_rows_are_fetched_from_tables_in_memory(client, explain):
    client.execute("CREATE TEMP TABLE kept AS SELECT id, word, [id] AS items FROM t")
    sql = "SELECT word, items FROM kept ORDER BY id % 1000 DESC LIMIT 2 OFFSET 1"
    assert "Fetch" in explain(sql)
    assert client.rows(sql) == [("word 1999", "{1999}"), ("word 2999", "{2999}")]
