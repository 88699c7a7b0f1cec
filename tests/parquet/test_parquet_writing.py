"""Parquet files that tarn writes, as pyarrow, Polars and DuckDB read them."""

import json
import math
import os
import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.arrow_values import assert_same_values
from support.random_arrow import ALL_LEAVES, COMMON_LEAVES, random_table
from support.server import Server

SEEDS = range(int(os.environ.get("TARN_RANDOM_SEEDS", "4")))
CODECS = ["uncompressed", "snappy", "zstd", "gzip", "lz4_raw", "brotli"]


class Copier:
    """Runs COPY on one server, always to the same file."""

    def __init__(self, folder, client):
        self.folder, self.client, self.path = folder, client, folder / "out.parquet"

    def statement(self, query, options):
        return f"COPY ({query}) TO 'out.parquet' ({', '.join(['FORMAT parquet', *options])})"

    def write(self, query, *options):
        self.client.execute(self.statement(query, options))
        return pq.ParquetFile(self.path, page_checksum_verification=True)

    def error(self, query, *options):
        return self.client.error(self.statement(query, options))

    def source(self, table, name="source.parquet", **options):
        pq.write_table(table, self.folder / name, **options)
        return pq.read_table(self.folder / name)


@pytest.fixture(scope="module")
def copier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("writing")
    with Server(folder, workers=2) as server:
        yield Copier(folder, server.connect())


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        yield connection


def random_options(rng):
    choices = [
        f"ROW_GROUP_SIZE {rng.choice([7, 100, 5000])}",
        f"DATA_PAGE_ROW_LIMIT {rng.choice([1, 9, 64])}",
        f"DATA_PAGE_SIZE_LIMIT {rng.choice([1, 300])}",
        f"DICTIONARY_SIZE_LIMIT {rng.choice([0, 3, 1000])}",
        "PARQUET_VERSION v2",
        "WRITE_BLOOM_FILTER",
        "WRITE_PAGE_INDEX false",
        "FIELD_IDS auto",
    ]
    return [f"COMPRESSION {rng.choice(CODECS)}", *(c for c in choices if rng.random() < 0.4)]


def chunks(file, leaf=0):
    return [file.metadata.row_group(i).column(leaf) for i in range(file.num_row_groups)]


# ---- Values and types


@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_keeps_types_and_values(copier, seed):
    rng = random.Random(seed)
    table = random_table(rng, rng.choice([1, 150, 300]), leaves=ALL_LEAVES)
    source = copier.source(
        table,
        store_schema=rng.random() < 0.5,
        use_dictionary=rng.random() < 0.7,
        use_deprecated_int96_timestamps=rng.random() < 0.3,
        row_group_size=rng.choice([40, 1000]),
    )
    copy = copier.write("SELECT * FROM 'source.parquet'", *random_options(rng)).read()
    assert copy.schema.equals(source.schema)
    assert_same_values(copy, source)


@pytest.mark.parametrize("seed", SEEDS)
def test_polars_and_duckdb_read_a_copy(copier, duck, seed):
    rng = random.Random(-seed - 1)
    copier.source(random_table(rng, 120, columns=5, leaves=COMMON_LEAVES), store_schema=False)
    copier.write("SELECT * FROM 'source.parquet'", *random_options(rng))
    source = copier.folder / "source.parquet"
    assert pl.read_parquet(copier.path).equals(pl.read_parquet(source))
    copy, original = (duck.sql(f"FROM '{p}'").to_arrow_table() for p in (copier.path, source))
    assert_same_values(copy, original)


def test_the_reference_files_survive_a_copy(copier, shared):
    compared = 0
    for path in sorted((shared / "parquet-testing").glob("*.parquet")):
        if "corrupt" in path.name:
            continue
        (copier.folder / path.name).write_bytes(path.read_bytes())
        query = f"SELECT * FROM '{path.name}'"
        copy = copier.write(query).read()
        assert copier.client.rows("SELECT * FROM 'out.parquet'") == copier.client.rows(query)
        if path.name == "incorrect_map_schema.parquet":  # pyarrow refuses the original.
            continue
        source = pq.read_table(path)
        assert copy.schema.equals(source.schema), path.name
        if not copy.equals(source):  # NaN differs from itself there.
            assert_same_values(copy, source)
        compared += 1
    assert compared > 40


def test_computed_values_of_every_type(copier, duck):
    cells = {
        "true": "BOOLEAN",
        "(-3)::tinyint": "TINYINT",
        "255::utinyint": "UTINYINT",
        "18446744073709551615::ubigint": "UBIGINT",
        "-1.5::numeric(9,1)": "DECIMAL(9,1)",
        "-9999999999999999999::numeric(19,0)": "DECIMAL(19,0)",
        "1.5::real": "FLOAT",
        "'é'::varchar(3)": "VARCHAR",
        "'a'::bytea": "BLOB",
        "'f0000000-0000-0000-0000-000000000001'::uuid": "UUID",
        "date '1901-02-03'": "DATE",
        "time '23:59:59.999999'": "TIME",
        "timestamp '1969-12-31 23:59:59.999999'": "TIMESTAMP",
        "timestamptz '2020-01-01 00:00+02'": "TIMESTAMP WITH TIME ZONE",
        "interval '14 months 3 days 0.004 seconds'": "INTERVAL",
        "'{\"a\": [1]}'::json": "JSON",
        "[[1, NULL], NULL, []]": "INTEGER[][]",
        "{'a': 1, 'b': ['x']}": "STRUCT(a INTEGER, b VARCHAR[])",
        "map(['k'], [2])": "MAP(VARCHAR, INTEGER)",
    }
    query = "SELECT " + ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))
    copier.write(query + " FROM range(20)")
    written = duck.sql(f"FROM '{copier.path}'")
    assert [str(kind) for kind in written.types] == list(cells.values())
    assert written.to_arrow_table().equals(duck.sql(query + " FROM range(20)").to_arrow_table())


def test_variants(copier, duck):
    documents = [None, True, -129, 2**40, 1.25, "é\n", "x" * 70, [], {}, list(range(300))]
    documents += [{"bb": [1, {"a": None}], "c": {"bb": "x"}}, {f"k{i}": i for i in range(300)}]
    rows = ", ".join(f"('{json.dumps(document)}')" for document in documents)
    copier.write(f"SELECT d::jsonb::variant AS v FROM (VALUES {rows}, (NULL)) t(d)")
    assert str(duck.sql(f"FROM '{copier.path}'").types[0]) == "VARIANT"
    *read, _ = duck.sql(f"SELECT v::json FROM '{copier.path}'").fetchall()
    assert [json.loads(text or "null") for (text,) in read] == documents
    assert copier.client.value("SELECT count(v) FROM 'out.parquet'") == str(len(documents))


@pytest.mark.parametrize("text", ["-1 month", "-1 day", "-1 second", "0.0001 second", "1200 hours"])
def test_an_interval_is_never_changed_to_fit(copier, text):
    error = copier.error(f"SELECT [interval '{text}'] AS span")
    assert error.sqlstate == "22000"
    assert 'column "span"' in error.message


def test_no_rows(copier):
    table = copier.write("SELECT value, ['x'] AS l FROM range(0)").read()
    assert (table.num_rows, table.schema.types) == (0, [pa.int64(), pa.list_(pa.string())])


@pytest.mark.parametrize("options", [[], ["PARQUET_VERSION v2"], ["DICTIONARY_SIZE_LIMIT 200000"]])
def test_long_chunks(copier, duck, options):
    """Wide codes, runs, a growing dictionary, and selections of dictionaries."""
    query = """SELECT range AS n, (range - range % 50) * 1000003 AS runs,
        range * 7919 % 9001 AS mid,
        CASE WHEN range % 7 > 0 THEN 'text number ' || range % 300 END AS few,
        'n' || range * range AS many
        FROM range(70000)"""
    duck.execute(f"COPY ({query}) TO '{copier.folder}/source.parquet'")
    query = f"SELECT * FROM '{copier.folder}/source.parquet' WHERE n % 100 <> 3"
    assert copier.write(query, *options).read().equals(duck.sql(query).to_arrow_table())


# ---- Origins

NANOS = [1_000_000_001, -1, None, 1_700_000_000_123_456_789]


@pytest.fixture
def fine(copier):
    fields = [pa.field("id", pa.int32(), nullable=False), ("at", pa.timestamp("ns"))]
    return copier.source(pa.table([[0, 1, 2, 3], NANOS], pa.schema(fields)), "fine.parquet")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT at AS x, at FROM fine WHERE at > '1970-01-01' ORDER BY at DESC LIMIT 5", [3, 0]),
        ("SELECT b.at FROM fine a JOIN fine b ON a.id = b.id + 1 ORDER BY a.id", [0, 1, 2]),
        ("SELECT at FROM fine UNION ALL SELECT at FROM fine WHERE id = 1", [0, 1, 2, 3, 1]),
        ("SELECT at FROM fine QUALIFY row_number() OVER (ORDER BY id) = 2", [1]),
        ("SELECT at, unnest([1, 2]) FROM fine WHERE id = 0", [0, 0]),
        (
            "WITH w AS MATERIALIZED (FROM fine LIMIT 2) "
            "SELECT a.at FROM w a, w b WHERE a.id < b.id",
            [0],
        ),
    ],
)
@pytest.mark.usefixtures("fine")
def test_nanoseconds_pass_through_a_query(copier, query, rows):
    column = copier.write(query).read().column(0)
    assert column.type == pa.timestamp("ns")
    assert column.cast(pa.int64()).to_pylist() == [NANOS[row] for row in rows]


@pytest.mark.usefixtures("fine")
def test_an_origin_ends_where_it_no_longer_holds(copier):
    schema = copier.write(
        """SELECT a.id AS kept, b.id AS outer_side, a.at + interval '1 day' AS computed
        FROM fine a LEFT JOIN fine b ON a.id = b.id + 1"""
    ).schema_arrow
    assert [field.nullable for field in schema] == [False, True, True]
    assert schema.field("computed").type == pa.timestamp("us")
    for query in (
        "SELECT id FROM fine GROUP BY ROLLUP (id)",
        "SELECT id FROM fine UNION ALL SELECT NULL",
        "SELECT (SELECT id FROM fine WHERE id > 9)",
        "SELECT (SELECT b.id FROM fine b WHERE b.id = a.id + 1) FROM fine a",
    ):
        assert copier.write(query).read().column(0).null_count == 1


def test_what_only_the_arrow_schema_says_survives(copier):
    zoned = pa.timestamp("ns", "Asia/Tokyo")
    source = copier.source(
        pa.table(
            {
                "zoned": pa.array([1], zoned),
                "seconds": pa.array([1], pa.timestamp("s", "+01:00")),
                "duration": pa.array([-5], pa.duration("ms")),
                "large": pa.array(["a"], pa.large_string()),
                "category": pa.array(["a"], pa.dictionary(pa.int8(), pa.string())),
                "embedding": pa.array([[1, 2]], pa.list_(pa.float32(), 2)),
                "deep": pa.array([[{"t": 7}]], pa.large_list(pa.struct([("t", zoned)]))),
                "wide": pa.array([1], pa.decimal256(20, 2)),
                "secret": [0],
            }
        )
    )
    computed = """1.5::numeric(5,1) AS n, map(['k'], [[date '2020-01-01']]) AS m, now() AS t,
        {'a': 1::utinyint, 'b': time '01:02'} AS s, gen_random_uuid() AS u, '1'::json AS j"""
    alone = copier.write(f"SELECT {computed}").schema_arrow
    file = copier.write(f"SELECT {computed}, * EXCLUDE (secret) FROM 'source.parquet'")
    copy = file.read()
    assert copy.drop_columns(alone.names).equals(source.drop_columns("secret"))
    assert copy.select(alone.names).schema.equals(alone)
    assert (
        pl.read_parquet(copier.path, columns=["zoned", "m"]).schema["zoned"].time_zone == zoned.tz
    )


def test_codes_are_widened_where_categories_add_up(copier):
    narrow = pa.dictionary(pa.int8(), pa.string())
    parts = [pa.array([f"{letter}{n}" for n in range(100)] * 2, narrow) for letter in "ab"]
    source = copier.source(pa.table({"c": pa.chunked_array(parts)}), row_group_size=200)
    assert copier.write("FROM 'source.parquet' LIMIT 200").read().schema.types == [narrow]
    assert copier.write("FROM 'source.parquet'").read().to_pydict() == source.to_pydict()


# ---- Statistics, indexes and filters


@pytest.mark.parametrize("seed", SEEDS)
def test_statistics_are_those_that_pyarrow_computes(copier, seed):
    rng = random.Random(seed)
    table = random_table(rng, 120, columns=12, depth=1, leaves=COMMON_LEAVES)
    copier.source(table, row_group_size=50, store_decimal_as_integer=True)
    options = [
        "ROW_GROUP_SIZE 50",
        "DATA_PAGE_ROW_LIMIT 8",
        f"DICTIONARY_SIZE_LIMIT {seed % 2 * 99}",
    ]
    file = copier.write("SELECT * FROM 'source.parquet'", *options)
    source = pq.ParquetFile(copier.folder / "source.parquet")
    for leaf in range(file.metadata.num_columns):
        for chunk, original in zip(chunks(file, leaf), chunks(source, leaf), strict=True):
            ours, theirs = chunk.statistics, original.statistics
            assert (chunk.num_values, ours.null_count) == (original.num_values, theirs.null_count)
            if not ours.has_min_max:
                assert not theirs.has_min_max or chunk.physical_type in ("FLOAT", "DOUBLE")
            elif chunk.physical_type == "BYTE_ARRAY":
                assert ours.min <= theirs.min <= theirs.max <= ours.max
                assert len(theirs.min_raw) > 64 or ours.min == theirs.min
                assert len(theirs.max_raw) > 64 or ours.max == theirs.max
            else:
                assert repr((ours.min_raw, ours.max_raw)) == repr((theirs.min_raw, theirs.max_raw))


@pytest.mark.parametrize(
    ("value", "bounds"),
    [
        ("a" * 100, ("a" * 64, "a" * 63 + "b")),
        ("a" + "é" * 50, ("a" + "é" * 31, "a" + "é" * 30 + "ê")),
        ("a" + "\U0010ffff" * 20, ("a" + "\U0010ffff" * 15, "b")),
        ("\U0010ffff" * 20, ("\U0010ffff" * 16, "\U0010ffff" * 20)),
    ],
)
def test_long_text_has_short_bounds(copier, value, bounds):
    [chunk] = chunks(copier.write(f"SELECT '{value}'"))
    assert (chunk.statistics.min, chunk.statistics.max) == bounds


def test_zeros_and_nan(copier, duck):
    query = "SELECT x::float8 AS x FROM (VALUES ('0'), ('0'), ('1'), ('NaN')) t(x)"
    zeros, with_nan = chunks(copier.write(query, "ROW_GROUP_SIZE 2"))
    assert [math.copysign(1, z) for z in (zeros.statistics.min, zeros.statistics.max)] == [-1, 1]
    assert (zeros.has_column_index, with_nan.has_column_index) == (True, False)
    assert duck.sql(f"SELECT count(*) FROM '{copier.path}' WHERE x > 5").fetchall() == [(1,)]


def test_pruning_by_the_page_index_keeps_the_rows(copier):
    rows = """(SELECT value AS up, -value AS down, 'k' || (1000 + value / 10) AS text,
        CASE WHEN value / 300 % 2 = 0 THEN value::numeric(30,1) - 900 END AS gaps
        FROM range(3000))"""
    file = copier.write(f"FROM {rows}", "DATA_PAGE_ROW_LIMIT 100")
    assert all(
        chunks(file, i)[0].has_offset_index and chunks(file, i)[0].has_column_index
        for i in range(4)
    )
    for condition in ("up = 1299", "down >= -100", "text = 'k1120'", "gaps < -1", "gaps IS NULL"):
        found, expected = (
            copier.client.rows(f"SELECT * FROM {source} WHERE {condition}")
            for source in ("'out.parquet'", rows)
        )
        assert found == expected != []


def test_bloom_filters(copier, duck):
    query = "SELECT value * 2 AS n, 'k' || value % 50 * 2 AS k, value AS other FROM range(2000)"
    copier.write(query, "BLOOM_FILTER_COLUMNS (n, k)")

    def excluded(column, values):
        probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{copier.path}', ?, ?)"
        return sum(duck.execute(probe, [column, value]).fetchall()[0][0] for value in values)

    assert excluded("n", range(0, 4000, 200)) == excluded("k", ["k0", "k98"]) == 0
    assert excluded("n", range(1, 4000, 200)) >= 18
    assert excluded("k", ["k1", "k97"]) == 2
    assert excluded("other", [-1]) == 0


# ---- Options


def test_field_ids(copier, duck):
    def ids(option):
        copier.write("SELECT 1 AS a, [{'x': 1}] AS l, map([1], [2]) AS m", f"FIELD_IDS {option}")
        return dict(
            duck.sql(
                f"SELECT field_id, name FROM parquet_schema('{copier.path}') WHERE field_id >= 0"
            ).fetchall()
        )

    assert ids("'auto'") == dict(enumerate(["a", "l", "element", "x", "m", "key", "value"]))
    given = "{A: 7, l: {__duckdb_field_id: 3, element: {x: 4}}, m: {value: 9}}"
    assert ids(given) == {7: "a", 3: "l", 4: "x", 9: "value"}


def test_metadata_and_levels(copier):
    query = "SELECT 'row ' || value * value FROM range(3000)"
    file = copier.write(query, "KV_METADATA {owner: 'me', n: 2}")
    assert file.metadata.metadata == {b"owner": b"me", b"n": b"2"}
    for codec, low, high in [("zstd", -9, 9), ("gzip", 1, 9), ("brotli", 0, 6), ("lz4_raw", 1, 9)]:
        fast, small = (
            chunks(copier.write(query, f"CODEC {codec}", f"COMPRESSION_LEVEL {level}"))[0]
            for level in (low, high)
        )
        assert small.total_compressed_size < fast.total_compressed_size


def test_a_checksum_shows_damage(copier):
    copier.write("SELECT 'intact'", "COMPRESSION none")
    copier.path.write_bytes(copier.path.read_bytes().replace(b"intact", b"broken", 1))
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(copier.path, page_checksum_verification=True)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("COMPRESSION lzo", "must be one of snappy"),
        ("COMPRESSION_LEVEL 3", '"snappy" has no levels'),
        ("CODEC gzip, COMPRESSION_LEVEL 13", "from 1 to 12"),
        ("ROW_GROUP_SIZE 0", "from 1 to"),
        ("ROW_GROUP_SIZE_BYTES 'lots'", "a size such as"),
        ("BLOOM_FILTER_FALSE_POSITIVE_RATIO 1.5", "between 0 and 1"),
        ("BLOOM_FILTER_COLUMNS (z)", 'column "z"'),
        ("FIELD_IDS {a: 1, b: 1}", "field id 1 is given twice"),
        ("FIELD_IDS {a: {element: 1}}", 'column "element"'),
        ("FIELD_IDS {a: 'x'}", "whole numbers"),
        ("KV_METADATA 'x'", "must be like"),
    ],
)
def test_bad_options(copier, option, message):
    assert message in copier.error("SELECT 1 AS a, 2 AS b", option).message
