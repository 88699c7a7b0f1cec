"""Groupings that do not fit in memory give DuckDB's answers, and show how they spilled."""

import contextlib
import math
import re

import duckdb
import pytest

from support.server import Server

ROWS = 30_000


def source(rows):
    """`k` has two rows for most values, and `skewed` is 0 in half of the rows."""
    return f"""(
        SELECT i, i * 7919 % {rows // 2 + 1} AS k, i % 2 * (i % 5003) AS skewed, i % 3 AS few,
               nullif(i * 104729 % 30011, 5) AS n,
               'a text that is not inline ' || (i * 31 % 9973)::text AS s
        FROM generate_series(0::bigint, {rows - 1}) g(i)) t"""


def same_cell(text, value):
    if isinstance(value, float):
        return math.isclose(float(text), value, rel_tol=1e-9)
    return text == (None if value is None else str(value))


def check(client, sql):
    """Compares the rows with DuckDB's, and returns the profile."""
    with duckdb.connect(config={"threads": 1}) as oracle:
        expected = oracle.sql(sql).fetchall()
    actual = client.rows(sql)
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        assert all(map(same_cell, got, wanted)), f"expected {wanted}, got {got}"
    profile = "\n".join(row[0] for row in client.rows(f"EXPLAIN ANALYZE {sql}"))
    assert "Spilled:" in profile
    return profile


def digest(sql, columns):
    """One row that depends on every cell of `sql`, and on which cells share a row."""
    cells = ", ".join(f"o{index}" for index in range(columns))
    hashes = f"SELECT md5(concat_ws('|', {cells})) AS h FROM ({sql}) g({cells})"
    return f"SELECT count(*), sum(ascii(h) * ascii(right(h, 1)) + strpos(h, 'a')) FROM ({hashes}) d"


@pytest.fixture(scope="module")
def spilling_server(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    with Server(tmp_path_factory.mktemp("tables"), workers=3, cwd=folder) as server:
        yield server


@pytest.fixture
def tight(spilling_server):
    with contextlib.closing(spilling_server.connect()) as client:
        client.set(operator_memory="'64kB'", morsel_rows=5000)
        yield client


POINTING_STATES = (
    "min(s), max(s), first(s ORDER BY i DESC), arg_max(s, i), string_agg(s, '-'), "
    "array_to_string(array_agg(i ORDER BY s, i), ','), quantile_disc(n, 0.5), "
    "array_to_string(min(s, 2), ',')"
)


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("strategy", "key"), [("auto", "k"), ("auto", "skewed"), ("hash", "s"), ("radix", "skewed")]
)
def test_states_that_point_outside_their_rows(tight, strategy, key):
    tight.set(aggregate_strategy=strategy)
    sql = f"SELECT {key}, count(*), {POINTING_STATES} FROM {source(12_000)} GROUP BY 1"
    profile = check(tight, digest(sql, 10))
    assert key != "skewed" or ("split again" in profile and "sorted on disk: 1" in profile)


def test_a_part_is_split_again(tight):
    """Any two groups are too much, and one split does not give each a part to itself."""
    key = "repeat('x', 70000) || i::text"
    sql = f"SELECT {key}, count(*) FROM generate_series(1, 500) g(i) GROUP BY 1"
    tight.set(batch_rows=16, max_workers=1)
    profile = check(tight, f"SELECT count(*), sum(right(a, 1)::int * b) FROM ({sql}) g(a, b)")
    partitions = int(re.search(r"Partitions: (\d+)", profile)[1])
    assert int(re.search(r"split again: (\d+)", profile)[1]) > partitions


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("SELECT DISTINCT s, few FROM {t}", 2),
        ("SELECT k, sum(n), count(n), min(n) FROM {t} GROUP BY 1", 4),
        ("SELECT i // 4, sum(n), max(s) FROM {t} GROUP BY 1", 3),
        ("SELECT few, count(DISTINCT s), count(DISTINCT k), max(s) FROM {t} GROUP BY 1", 4),
        ("SELECT few, k, sum(n), min(s), quantile_disc(n, 0.5) FROM {t} GROUP BY ROLLUP (1, 2)", 5),
        ("SELECT k FROM {t} UNION SELECT n FROM {t}", 1),
        ("SELECT k FROM {t} EXCEPT ALL SELECT n FROM {t}", 1),
    ],
)
def test_kinds_of_grouping(tight, sql, columns):
    check(tight, digest(sql.format(t=source(ROWS)), columns))


HOLISTIC = (
    "median(n), quantile_disc(n, 0.9), quantile_disc(s, 0.25), mad(n::float8), entropy(s), "
    "mode() WITHIN GROUP (ORDER BY skewed), "
    "mode(CASE WHEN i % 100 = 7 THEN repeat('z', 20) ELSE s END), "
    "md5(string_agg(s, ',')), md5(string_agg(i::text, ',' ORDER BY s DESC, i)), "
    "sum(n::float8 ORDER BY s, i), histogram(n)[77], min(s), count(*)"
)


@pytest.mark.threaded
def test_one_huge_group(tight):
    check(tight, f"SELECT {HOLISTIC} FROM {source(ROWS)}")


@pytest.mark.threaded
def test_a_few_huge_groups(tight):
    profile = check(tight, f"SELECT few, {HOLISTIC} FROM {source(ROWS)} GROUP BY 1 ORDER BY 1")
    assert "Groups sorted on disk: 3" in profile


def test_the_commonest_values_of_huge_groups(tight):
    sql = f"SELECT few, approx_top_k(s, 5), median(n) FROM {source(ROWS)} GROUP BY 1 ORDER BY 1"
    counts = f"SELECT few, s, count(*) AS c FROM {source(ROWS)} GROUP BY 1, 2"
    expected = f"SELECT few, (array_agg(s ORDER BY c DESC, s))[:5] FROM ({counts}) GROUP BY 1"
    assert [row[:2] for row in tight.rows(sql)] == tight.rows(f"{expected} ORDER BY 1")
    assert any("sorted on disk" in row[0] for row in tight.rows(f"EXPLAIN ANALYZE {sql}"))


def test_sketches_are_the_same_when_they_spill(tight):
    sql = f"SELECT skewed % 500, approx_count_distinct(s) FROM {source(ROWS)} GROUP BY 1 ORDER BY 1"
    spilled = tight.rows(sql)
    assert any("Spilled:" in row[0] for row in tight.rows(f"EXPLAIN ANALYZE {sql}"))
    tight.set(operator_memory="'1GB'")
    assert spilled == tight.rows(sql)


@pytest.mark.threaded
def test_a_gate_without_a_ranking_gives_way(tight):
    tight.set(operator_memory="'1MB'", morsel_rows=400)
    key = "CASE WHEN i % 2 = 0 THEN i % 10 ELSE i END * 1000003"
    groups = f"SELECT {key}, count(*), string_agg(repeat(s, 9), '') FROM {source(ROWS)} GROUP BY 1"
    wanted = "CASE WHEN a % 2 = 0 THEN 3000 ELSE 1 END"
    complete = f"bool_and(b = {wanted} AND length(c) > 200 * b)"
    sql = f"SELECT count(*), {complete} FROM ({groups} LIMIT 9) g(a, b, c)"
    assert tight.rows(sql) == [("9", "t")]
    profile = "\n".join(row[0] for row in tight.rows(f"EXPLAIN ANALYZE {sql}"))
    assert "kept out by the limit" in profile
    assert "Spilled:" in profile


@pytest.mark.threaded
def test_a_gate_with_a_ranking_is_abandoned(tight, tmp_path):
    path = tmp_path / "t.parquet"
    key = "CASE WHEN i % 2 = 0 THEN i % 10 ELSE i END * 1000003 AS key"
    duckdb.sql(f"COPY (SELECT {key}, s FROM {source(ROWS)}) TO '{path}'")
    tight.set(operator_memory="'1MB'", morsel_rows=2000)
    groups = f"SELECT key, count(*), md5(string_agg(s, '')) FROM '{path}' GROUP BY 1"
    assert "Input passes: 2" in check(tight, f"{groups} ORDER BY 2 DESC, 1 LIMIT 3")


@pytest.mark.threaded
def test_a_recursion_remembers_rows_on_disk(tight):
    check(
        tight,
        """WITH RECURSIVE r(n, s) AS (
               SELECT i * 97, 'a text that is not inline' FROM generate_series(0, 499) g(i)
               UNION
               SELECT (n + step) % 20011, s FROM r, (VALUES (1), (20008)) v(step))
           SELECT count(*), sum(n), min(s) FROM r""",
    )


@pytest.mark.unsanitized
def test_a_small_budget(start_server):
    client = start_server(workers=2, memory="24m").connect()
    numbers = "generate_series(1::bigint, 2000000) g(i)"
    groups = f"SELECT i * 7919 % 1500007, count(*) AS c FROM {numbers} GROUP BY 1"
    check(client, f"SELECT count(*), max(c), sum(c) FROM ({groups}) g")
    check(client, f"SELECT median(i * 7919 % 1000003) FROM {numbers}")
    texts = "SELECT 'a text that is not inline ' || i::text FROM generate_series(1, 150000) g(i)"
    check(client, f"SELECT count(DISTINCT s), quantile_disc(s, 0.5) FROM ({texts}) t(s)")
