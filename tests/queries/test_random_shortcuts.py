"""Compares the evaluator's and the aggregates' shortcuts with the plain way and with DuckDB.

TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import os
import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.client import QueryError

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
# The Kelvin sign and the dotted I have ASCII letters as their lower case.
FRAGMENTS = [*"aabbc1//. \nAKk\u212a\u0130iéÉяЯпПёЁsſ", "ab", "www.", "http://", "Привет"]


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def text(rng, most):
    return "".join(rng.choices(FRAGMENTS, k=rng.randint(0, most)))


def regex(rng, depth=0):
    atoms = [
        *"aabb/1.ékя",
        "ab",
        "http://",
        r"www\.",
        r"\d",
        r"\w",
        r"\s",
        "[ab]",
        "[^/]",
        "[^а-я]",
    ]
    terms = []
    for _ in range(rng.randint(1, 3)):
        term = rng.choice(atoms)
        if depth < 2 and rng.random() < 0.3:
            branches = (regex(rng, depth + 1) for _ in range(rng.choice([1, 1, 1, 2])))
            term = f"({rng.choice(['', '?:'])}{'|'.join(branches)})"
            terms.append(term + rng.choice(["", "", "", "?"]))
        else:
            terms.append(term + rng.choice([*[""] * 6, *"**++??", "{2}", "{1,2}", "+?"]))
    return "".join(terms)


def regex_call(rng):
    pattern = quote(rng.choice(["", "^"]) + regex(rng) + rng.choice(["", "", "$", ".*$"]))
    replacement = quote(rng.choice([r"\1", r"\1", "", r"<\2\\\&>"]))
    flags = quote(rng.choice(["", "", "", "", *"ginp"]))
    return rng.choice(
        [
            f"s {rng.choice(['~', '~*'])} {pattern}",
            f"regexp_partial_match(s, {pattern}, {flags})",
            f"regexp_replace(s, {pattern}, {replacement}, {flags})",
            f"regexp_extract(s, {pattern}, {rng.randint(0, 2)})",
            f"substring(s FROM {pattern})",
        ]
    )


def like_call(rng):
    parts = rng.choices([*FRAGMENTS, *"%%%%%%%%__", "http://www.ab"], k=rng.randint(0, 4))
    pattern = quote(rng.choice(["", "%"]) + "".join(parts) + rng.choice(["", "%", "%"]))
    part = quote(text(rng, 2))
    return rng.choice(
        [
            f"s LIKE {pattern}",
            f"s ILIKE {pattern}",
            f"lower(s) LIKE {pattern}",
            f"contains(s, {part})",
            f"strpos(s, {part})",
            f"split_part(s, '/', {rng.randint(1, 3)})",
        ]
    )


def write_texts(rng, path):
    openings = ["", "", "http://", "http://www.ab"]
    texts = [rng.choice(openings) + text(rng, rng.choice([4, 12, 50])) for _ in range(400)]
    column = pa.array(texts, mask=np.arange(len(texts)) % 37 == 0)
    pq.write_table(pa.table({"s": column}), path, use_dictionary=False)


def outcome(client, query):
    try:
        return client.rows(query)
    except QueryError as error:
        return error.sqlstate


@pytest.mark.parametrize("seed", SEEDS)
def test_text_shortcuts_change_nothing(seed, module_server, tmp_path):
    rng = random.Random(seed)
    write_texts(rng, path := tmp_path / "texts.parquet")
    with module_server.connect() as quick, module_server.connect() as plain:
        plain.set(rewrites="off")
        for make_call in [regex_call, regex_call, like_call] * 80:
            query = f"SELECT s, {make_call(rng)} FROM '{path}'"
            assert outcome(quick, query) == outcome(plain, query), query


def assert_same_as_duckdb(client, query):
    rows = duckdb.sql(query).fetchall()
    expected = [[None if value is None else str(value) for value in row] for row in rows]
    assert [list(row) for row in client.rows(query)] == expected, query


@pytest.mark.parametrize("seed", SEEDS)
def test_searches_agree_with_duckdb(seed, module_server, tmp_path):
    rng = random.Random(seed)
    write_texts(rng, path := tmp_path / "texts.parquet")
    with module_server.connect() as client:
        assert_same_as_duckdb(client, f"SELECT lower(s), upper(s) FROM '{path}'")
        for _ in range(60):
            kept = rng.choice(["true", "strlen(s) % 3 = 0", "strlen(s) % 16 = 0"])
            query = f"SELECT s, ({like_call(rng)})::text FROM '{path}' WHERE {kept}"
            assert_same_as_duckdb(client, query)


def test_case_of_every_letter(module_server):
    letters = "(SELECT chr(value::int) AS c FROM range(9000) WHERE value > 127) AS letters"
    with module_server.connect() as client:
        assert_same_as_duckdb(
            client,
            "SELECT lower(c), upper(c) FROM (SELECT chr(range::int) AS c FROM range(1400) "
            "WHERE range > 160 AND range <> 223) AS letters",
        )
        capitals = client.rows(f"SELECT c, lower(c) FROM {letters} WHERE lower(c) <> c")
        calls = [
            f"count(*) FILTER (WHERE c ILIKE '%{lower}%' AND c = '{c}')" for c, lower in capitals
        ]
        values = ", ".join(f"('{c}')" for c, _ in capitals)
        counts = client.rows(f"SELECT {', '.join(calls)} FROM (VALUES {values}) AS t(c)")[0]
        assert set(counts) == {"1"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bits", [7, 15, 31, 40, 41, 63])
def test_totals_agree_with_duckdb(bits, seed, module_server, tmp_path):
    """Values lie at both ends of their range, in runs and not, and in few groups."""
    rng = np.random.default_rng(seed)
    rows = 6000
    ends = [-(2**bits), 2**bits - 1]
    kind = {7: pa.int8(), 15: pa.int16(), 31: pa.int32()}.get(bits, pa.int64())
    columns = {
        "k": rng.integers(0, rng.choice([1, 3, 400]), rows),
        "x": pa.array(rng.choice([*ends, 0, 5], rows), kind),
        "small": pa.array(rng.integers(-90_000, -89_750, rows), pa.int32()),
        "tiny": pa.array(rng.integers(-100, 150, rows), pa.int16()),
        "top": pa.array(np.full(rows, ends[1]), kind),
        "runs": pa.array(np.repeat(rng.integers(*ends, rows // 40), 40), kind),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "numbers.parquet")
    calls = (
        "count(*), sum(x), sum(top), sum(runs), min(runs), max(runs), max(x), count(runs), "
        "count(*) FILTER (WHERE x > 0), sum(CASE WHEN x > 0 THEN 2 END), "
        "min(CASE WHEN x = 5 THEN 'five, spelled out' ELSE 'other' END)"
    )
    with module_server.connect() as client:
        assert_same_as_duckdb(client, f"SELECT {calls} FROM '{path}'")
        assert_same_as_duckdb(client, f"SELECT small, tiny FROM '{path}' WHERE x <> 5")
        assert_same_as_duckdb(client, f"SELECT k, {calls} FROM '{path}' GROUP BY k ORDER BY k")


def test_a_condition_that_can_fail_keeps_its_guard(module_server, tmp_path):
    texts = [f"n{i % 1000}" if i % 10 else "none" for i in range(70_000)]
    pq.write_table(pa.table({"s": texts}), path := tmp_path / "t.parquet", use_dictionary=False)
    guarded = "lower(s) NOT LIKE '%one%' AND substr(s, 2)::int = 7 AND s <> 'n8'"
    with module_server.connect() as client:
        assert client.value(f"SELECT count(*) FROM '{path}' WHERE {guarded}") == "70"


@pytest.mark.parametrize("seed", SEEDS)
def test_texts_made_from_few_keys_agree_with_duckdb(seed, module_server, tmp_path):
    """Keys are few, outgrow the small table, outgrow the large one, or never repeat."""
    rng = np.random.default_rng(seed)
    rows = 60_000
    columns = {
        "id": np.arange(rows),
        "a": pa.array(rng.integers(-3, 3, rows), pa.int16(), mask=rng.random(rows) < 0.1),
        "b": pa.array(rng.integers(-2, 2, rows) << 61, mask=np.arange(rows) > 50_000),
        "n": pa.array(rng.integers(0, 5000, rows), pa.int32()),
        "t": pa.array(rng.integers(-(10**11), 10**11, rows), pa.timestamp("us")),
        "w": pa.array(rng.choice(["one", "two", "a rather long word", None], rows)),
        "v": pa.array(rng.choice(["x", "y", "z"], rows)),
    }
    path = tmp_path / "t.parquet"
    coded = True if seed % 2 else ["w", "v"]
    pq.write_table(pa.table(columns), path, use_dictionary=coded, row_group_size=rows // 5)
    texts = [
        "a || '/' || b",
        "concat(a, ' and a longer text ', b, (id > 9000)::text)",
        "w || '-' || v",
        "CASE WHEN n > 99 THEN concat(upper(w), a, v) END",
        "'n' || n",
        "'n' || (id * 2 // 3)",
        "id::text",
        "CASE WHEN id < 9000 THEN repeat('x', n % 900 * 3) END",
        "CASE WHEN a > 0 THEN chr(64 + 6 // a) ELSE b::text END",
        *(f"strftime(t, '{format}')" for format in ("%Y-%m-%d", "%a %p", "%d %I", "%M", "%H:%S")),
    ]
    with module_server.connect() as client:
        client.set(max_workers=1 + seed % 3)
        for made in texts:
            groups = f"SELECT {made} AS s, sum(id) AS ids FROM '{path}' GROUP BY s"
            totals = (
                "count(*), count(s), max(s), sum(ids * length(s)), sum(ids * ascii(right(s, 1)))"
            )
            assert_same_as_duckdb(client, f"SELECT {totals} FROM ({groups}) AS groups")


@pytest.mark.parametrize("zone", ["UTC", "Australia/Lord_Howe"])
def test_a_format_sees_all_the_time_that_it_shows(zone, module_server):
    series = (
        "generate_series(TIMESTAMPTZ '2023-09-30 10:00Z', '2023-10-01 14:00Z', '433.7 s') AS s(t)"
    )
    formats = ["YYYY-MM-DD TZH:TZM", "J AM", "HH12", "HH24 OF", "MI", "SSSS", "SS", "MS"]
    calls = ", ".join(f"to_char({t}, '{f}')" for f in formats for t in ("t", "t::timestamp"))
    with module_server.connect() as quick, module_server.connect() as plain:
        quick.set(timezone=quote(zone))
        plain.set(timezone=quote(zone), rewrites="off")
        query = f"SELECT {calls} FROM {series}"
        assert quick.rows(query) == plain.rows(query)
