"""Lists, maps and structs: the layouts of older writers, long values, and damaged levels."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import parquet_files as raw
from support.parquet_files import OPTIONAL, REPEATED, assert_reads_as, field, group, select

LIST, MAP, MAP_KEY_VALUE = {6: 3}, {6: 1}, {6: 2}


@pytest.fixture
def server(module_server):
    return module_server


def numbers(values, levels, **options):
    return raw.Leaf(raw.INT32, [struct.pack("<i", value) for value in values], levels, **options)


def repeated(name, *children, element=None):
    return group(name, *children, repetition=REPEATED, element=element)


def optional(element, *children):
    return group("c", *children, repetition=OPTIONAL, element=element)


# Three rows: two elements, none, and NULL.
PAIR = numbers([1, 2], [(0, 2), (1, 2), (0, 1), (0, 0)])
BARE_PAIR = numbers([1, 2], [(0, 1), (1, 1), (0, 0), (0, 0)])
WITH_NULL = numbers([1], [(0, 3), (1, 2), (0, 1), (0, 0)])
INNER = [(0, 3), (2, 3), (1, 2), (0, 1), (0, 0)]
STRUCTS = '[{"x":1},{"x":2}]'

# The examples of the specification's backward-compatibility rules.
LAYOUTS = [
    (field("c", BARE_PAIR, REPEATED), ["[1,2]", "[]", "[]"]),
    (repeated("c", field("x", BARE_PAIR)), [STRUCTS, "[]", "[]"]),
    (optional(LIST, field("x", PAIR, REPEATED)), ["[1,2]", "[]", None]),
    (
        optional(LIST, repeated("element", field("x", PAIR), field("y", WITH_NULL, OPTIONAL))),
        ['[{"x":1,"y":1},{"x":2,"y":null}]', "[]", None],
    ),
    (
        optional(
            LIST, repeated("array", field("array", numbers([1, 2], INNER), REPEATED), element=LIST)
        ),
        ["[[1,2],[]]", "[]", None],
    ),
    (
        optional(
            LIST, repeated("list", field("x", numbers([1, 2], INNER, bit_packed=True), REPEATED))
        ),
        ['[{"x":[1,2]},{"x":[]}]', "[]", None],
    ),
    (optional(LIST, repeated("array", field("x", PAIR))), [STRUCTS, "[]", None]),
    (optional(LIST, repeated("c_tuple", field("x", PAIR))), [STRUCTS, "[]", None]),
    (optional(LIST, repeated("bag", field("x", WITH_NULL, OPTIONAL))), ["[1,null]", "[]", None]),
    (
        optional(MAP, repeated("map", field("k", PAIR), field("v", PAIR), element=MAP_KEY_VALUE)),
        ['{"1":1,"2":2}', "{}", None],
    ),
    (
        optional(
            MAP_KEY_VALUE, repeated("map", field("key", PAIR), field("value", WITH_NULL, OPTIONAL))
        ),
        ['{"1":1,"2":null}', "{}", None],
    ),
    (optional(MAP, repeated("key_value", field("key", PAIR))), ["[1,2]", "[]", None]),
    (optional({10: {999: {}}}, field("x", PAIR, REPEATED)), ['{"x":[1,2]}', '{"x":[]}', None]),
]


def test_the_layouts_of_older_writers(client, tmp_path):
    for number, (column, expected) in enumerate(LAYOUTS):
        path = raw.write_fields(tmp_path / f"{number}.parquet", 3, column)
        assert [cell for (cell,) in client.rows(f"SELECT to_json(c) FROM '{path}'")] == expected


def test_the_last_of_a_map_s_equal_keys_counts(client, tmp_path):
    maps = [[("a", 1), ("b", 2), ("a", 3), ("a", 4)], None, [("a", 5)], [("b", 6), ("b", None)]]
    kind = pa.map_(pa.string(), pa.int32())
    pq.write_table(pa.table({"m": pa.array(maps, kind)}), tmp_path / "t.parquet")
    settled = [entries and list(dict(entries).items()) for entries in maps]
    assert_reads_as(client, tmp_path / "t.parquet", pa.table({"m": pa.array(settled, kind)}))


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_rows_that_straddle_pages_steps_and_segments(client, tmp_path, version):
    rng = np.random.default_rng(1)
    lengths = rng.integers(0, 3, 40_000)
    lengths[[5, 30_719]] = 20_000
    offsets = np.concatenate([[0], lengths.cumsum()])
    values = np.arange(offsets[-1])
    texts = pa.array(values + 10**15, mask=values % 7 == 0).cast(pa.string())
    table = pa.table(
        {
            "start": offsets[:-1],
            "length": lengths,
            "n": pa.LargeListArray.from_arrays(offsets, values),
            "s": pa.LargeListArray.from_arrays(offsets, pa.StructArray.from_arrays([texts], ["t"])),
        }
    )
    path = tmp_path / "t.parquet"
    options = {"data_page_size": 20_000, "dictionary_pagesize_limit": 50_000}
    pq.write_table(table, path, data_page_version=version, **options)
    misplaced = f"SELECT count(*) FROM '{path}' WHERE cardinality(n) <> length OR n[1] <> start"
    assert client.value(misplaced) == "0"
    assert client.rows(
        f"""SELECT count(*), count(*) FILTER ((s).t IS NOT DISTINCT FROM
                   CASE WHEN n % 7 <> 0 THEN (n + 1000000000000000)::text END)
            FROM (SELECT unnest(n) AS n, unnest(s) AS s FROM '{path}')"""
    ) == [(str(len(values)),) * 2]


def test_a_row_may_go_on_in_the_next_page(client, tmp_path):
    parts = [numbers([1], [(0, 1)]), numbers([2], [(1, 1)]), numbers([3, 4], [(1, 1), (0, 1)])]
    pages = b"".join(part.page((1, 1))[1] for part in parts)
    changes = {"element": {3: REPEATED}, "chunk": {5: 4}}
    path = raw.write_column(tmp_path / "t.parquet", raw.INT32, 2, pages, **changes)
    assert client.rows(select(path)) == [("{1,2,3}",), ("{4}",)]


FIELD_QUERIES = [
    "SELECT s.a, s.b, s.inner.c, s.inner, s.l, s FROM t",
    "SELECT id FROM t WHERE s.a BETWEEN 90 AND 120 OR s.inner.c IS NULL",
    "SELECT id FROM t WHERE s.a = 101 AND s.b IS NOT NULL",
    "SELECT count(*) FROM t WHERE s.a IS NULL",
    "SELECT s.b, count(*) FROM t GROUP BY ROLLUP (s.b)",
    "SELECT x.s.a, y.s.inner.c FROM t x FULL JOIN t y ON x.s.a = y.id + 150",
    "SELECT (r).b, (i).c FROM (SELECT s AS r, s.inner AS i FROM t ORDER BY id DESC LIMIT 9)",
    "SELECT (s).a, n FROM (SELECT s, unnest(s.l), rank() OVER (ORDER BY id) AS n FROM t)",
    "SELECT id FROM t x WHERE EXISTS (SELECT FROM t y WHERE y.s.a = x.s.inner.c)",
    "SELECT (s).a FROM (SELECT DISTINCT s FROM t UNION ALL SELECT s FROM t)",
]


def write_records(path, a_type, **options):
    records = [
        {"a": n if n % 5 else None, "b": f"a long text {n % 3}", "inner": {"c": n}, "l": [n, 1]}
        | ({"inner": None, "b": None} if n % 7 == 0 else {})
        for n in range(200)
    ]
    fields = {"b": pa.string(), "inner": pa.struct({"c": pa.int32()}), "l": pa.list_(pa.int32())}
    kind = pa.struct(({"a": a_type} if a_type else {}) | fields)
    column = pa.array([None if n % 11 == 0 else r for n, r in enumerate(records)], kind)
    pq.write_table(pa.table({"id": range(200), "s": column}), path, row_group_size=50, **options)


def test_fields_read_apart_are_those_of_the_whole(client, tmp_path):
    write_records(tmp_path / "a1.parquet", pa.int32(), write_page_index=True)
    write_records(tmp_path / "a2.parquet", pa.int64(), use_dictionary=False)
    write_records(tmp_path / "b.parquet", None)
    for files in ["a1.parquet", "a*.parquet", "*.parquet"]:
        for query in FIELD_QUERIES:
            table = f"(SELECT * FROM '{tmp_path / files}')"
            apart, whole = (
                sorted(client.rows(f"WITH t AS {how} {table} {query}"), key=repr)
                for how in ["NOT MATERIALIZED", "MATERIALIZED"]
            )
            assert apart, query
            assert apart == whole, query


def test_a_field_is_read_without_the_others(client, tmp_path):
    cut_short = numbers([], 1)
    column = group("s", field("good", numbers([7], 1)), field("bad", cut_short))
    path = raw.write_fields(tmp_path / "t.parquet", 1, column)
    assert client.value(f"SELECT s.good FROM '{path}'") == "7"
    assert 'column "s.bad"' in client.error(f"SELECT s.bad FROM '{path}'").message


def test_deep_nesting(client, tmp_path):
    def write(depth):
        column = field("x", numbers([7], [(0, depth)]), REPEATED)
        for _ in range(depth - 1):
            column = repeated("array", column, element=LIST)
        return raw.write_fields(tmp_path / f"{depth}.parquet", 1, group("c", column, element=LIST))

    assert client.value(select(write(120))) == "{" * 120 + "7" + "}" * 120
    for depth in [200, 255]:
        assert "deeply nested" in client.error(select(write(depth))).message


DAMAGED_LEVELS = {
    "middle of a row": field("c", numbers([1, 2], [(1, 1), (0, 1)]), REPEATED),
    "before the last row": field("c", numbers([1, 2], [(0, 1), (1, 1)]), REPEATED),
    "more rows": field("c", numbers([], [(0, 0)] * 3), REPEATED),
    "levels are damaged": optional(LIST, field("x", numbers([], [(0, 3)] * 2), REPEATED)),
    "do not fit together": repeated(
        "c", field("x", numbers([1, 2], [(0, 1)] * 2)), field("y", numbers([], [(0, 0)] * 2))
    ),
    "NULL key": optional(
        MAP,
        repeated(
            "key_value",
            field("key", numbers([], [(0, 2)] * 2), OPTIONAL),
            field("value", numbers([1, 2], [(0, 2)] * 2)),
        ),
    ),
}


def test_damaged_levels(client, tmp_path):
    for number, (cause, column) in enumerate(DAMAGED_LEVELS.items()):
        error = client.error(select(raw.write_fields(tmp_path / f"{number}.parquet", 2, column)))
        assert error.sqlstate == "XX001"
        assert f'{number}.parquet": row group 0, column "c"' in error.message
        assert cause in error.message
