"""Parquet files read as the values that were written, whatever the type, encoding and layout."""

import decimal
import functools
import itertools
import shutil
import struct

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import parquet_files as raw
from support.arrow_values import UNITS_PER_SECOND
from support.parquet_files import assert_reads_as, select

ROWS = 500
CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NULL_PATTERNS = {
    "required": lambda rng, rows: np.zeros(rows, bool),
    "none": lambda rng, rows: np.zeros(rows, bool),
    "scattered": lambda rng, rows: rng.random(rows) < 0.3,
    "runs": lambda rng, rows: np.arange(rows) // 150 % 2 == 0,
    "all": lambda rng, rows: np.ones(rows, bool),
}
# For each encoding, the physical types that it can hold.
ENCODINGS = {
    "DELTA_BINARY_PACKED": {"INT32", "INT64"},
    "DELTA_LENGTH_BYTE_ARRAY": {"BYTE_ARRAY"},
    "DELTA_BYTE_ARRAY": {"BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"},
    "BYTE_STREAM_SPLIT": {"INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"},
    "RLE": {"BOOLEAN"},
}


@pytest.fixture
def server(module_server):
    return module_server


def integers(rng, name):
    limits = np.iinfo(name)
    values = rng.integers(limits.min, limits.max, ROWS, dtype=name, endpoint=True)
    values[:3] = [limits.min, limits.max, 0]
    values[ROWS // 2 :] >>= np.arange(ROWS // 2, dtype=name) // 32  # Deltas of many widths.
    return pa.array(values)


def decimals(rng, precision, scale):
    largest = 10**precision - 1
    numbers = [int.from_bytes(rng.bytes(16), "big") % (2 * largest) - largest for _ in range(ROWS)]
    numbers[:4] = [largest, -largest, 0, -1]
    return pa.array(
        [decimal.Decimal(f"{n}e-{scale}") for n in numbers], pa.decimal128(precision, scale)
    )


@functools.cache
def every_type():
    rng = np.random.default_rng(1)
    columns = {name: integers(rng, name) for name in INTEGERS}
    columns["bool"] = pa.array((rng.random(ROWS) < 0.5) | (np.arange(ROWS) > 400))
    for name in ["float16", "float32", "float64"]:
        values = rng.normal(0, 100, ROWS)
        values[:6] = [np.nan, np.inf, -np.inf, -0.0, 0.0, 1e-7]
        columns[name] = pa.array(values.astype(name))
    texts = ["aé東😀"[n % 4] * (n % 17 if n % 9 else n) for n in rng.integers(0, 300, ROWS)]
    columns["text"] = pa.array(texts)
    columns["bytes"] = pa.array([rng.bytes(n % 20) for n in range(ROWS)])
    for width in [3, 16]:
        columns[f"fixed{width}"] = pa.array([rng.bytes(width) for _ in texts], pa.binary(width))
    for precision, scale in [(2, 2), (9, 2), (18, 0), (19, 4), (38, 10)]:
        columns[f"decimal{precision}"] = decimals(rng, precision, scale)
    columns["date"] = pa.array(rng.integers(-100_000, 100_000, ROWS, dtype="int32"), pa.date32())
    columns["time_ms"] = pa.array(rng.integers(0, 86_400_000, ROWS, dtype="int32"), pa.time32("ms"))
    for unit, zone in [("ms", None), ("us", "UTC"), ("ns", None)]:
        second = UNITS_PER_SECOND[unit]
        moments = rng.integers(-4 * 10**9 * second, 4 * 10**9 * second, ROWS)
        columns[f"timestamp_{unit}"] = pa.array(moments, pa.timestamp(unit, zone))
        if unit != "ms":
            columns[f"time_{unit}"] = pa.array(moments % (86_400 * second), pa.time64(unit))
    return pa.table(columns)


def with_nulls(table, pattern):
    mask = NULL_PATTERNS[pattern](np.random.default_rng(2), table.num_rows)
    table = table.take(pa.array(np.arange(table.num_rows), mask=mask))
    fields = [field.with_nullable(pattern != "required") for field in table.schema]
    return table.cast(pa.schema(fields))


def encoding_options(path, table, encoding):
    if encoding == "dictionary":
        return {}
    if encoding == "fallback":
        return {"dictionary_pagesize_limit": 300}
    pq.write_table(table.slice(0, 0), path)
    suited = [
        c.name
        for c in pq.ParquetFile(path).schema
        if c.physical_type in ENCODINGS.get(encoding, ())
    ]
    return {"use_dictionary": False, "column_encoding": dict.fromkeys(suited, encoding)}


@pytest.mark.parametrize("encoding", ["PLAIN", "dictionary", "fallback", *ENCODINGS])
def test_every_type_in_every_layout(client, tmp_path, encoding):
    layouts = itertools.product(["1.0", "2.0"], NULL_PATTERNS)
    for number, (version, pattern) in enumerate(layouts):
        table = with_nulls(every_type(), pattern)
        path = tmp_path / f"{version}_{pattern}.parquet"
        options = encoding_options(path, table, encoding)
        if encoding in ENCODINGS:
            table = table.select(list(options["column_encoding"]))
        pq.write_table(
            table,
            path,
            compression=CODECS[(number + number // len(CODECS) + len(encoding)) % len(CODECS)],
            data_page_version=version,
            row_group_size=430,
            data_page_size=1,
            write_batch_size=141,
            write_page_checksum=number % 2 == 0,
            **options,
        )
        assert_reads_as(client, path, table)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_pages_that_straddle_reads(client, tmp_path, version):
    rng = np.random.default_rng(3)
    numbers = np.repeat(rng.integers(0, 2**62, 35_000), rng.integers(1, 4, 35_000))
    texts = pa.array(numbers >> (numbers % 60)).cast(pa.string())
    gaps = rng.random(len(numbers)) < 0.00005
    table = pa.table(
        {"n": pa.array(numbers, mask=gaps), "s": texts, "prefixed": texts, "d": numbers}
    )
    path = tmp_path / "long.parquet"
    pq.write_table(
        table,
        path,
        data_page_version=version,
        write_batch_size=999,
        data_page_size=50_000,
        dictionary_pagesize_limit=50_000,
        use_dictionary=["n", "s"],
        column_encoding={"prefixed": "DELTA_BYTE_ARRAY", "d": "DELTA_BINARY_PACKED"},
    )
    # Comparing this many cells as text is slow.
    client.execute(f"COPY ({select(path)}) TO '{tmp_path}/read.arrow'")
    assert pa.ipc.open_file(tmp_path / "read.arrow").read_all().equals(table)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_files_from_duckdb(client, tmp_path, version):
    # Without dictionaries, version 2 uses the delta encodings and byte-stream-split.
    names = ["int32", "int64", "uint64", "bool", "float64", "text", "bytes", "decimal38"]
    table = with_nulls(every_type().select(names), "scattered")
    path = tmp_path / "duckdb.parquet"
    with duckdb.connect() as connection:
        connection.register("source", table)
        connection.execute(
            f"COPY source TO '{path}' (parquet_version {version}, dictionary_size_limit 1)"
        )
    assert_reads_as(client, path, table)


def test_other_storages(client, tmp_path):
    table = every_type().select(["decimal2", "decimal9", "decimal18", "timestamp_ns"])
    table = table.append_column("nothing", pa.nulls(ROWS))
    path = tmp_path / "other.parquet"
    pq.write_table(table, path, store_decimal_as_integer=True, use_deprecated_int96_timestamps=True)
    assert_reads_as(client, path, table)


def test_int96_beyond_the_range_of_nanoseconds(client, tmp_path):
    days = [-719_162, 2_932_896]  # The years 1 and 9999.
    table = pa.table(
        {"t": pa.array([day * 86_400 * 10**6 + 1 for day in days], pa.timestamp("us"))}
    )
    body = b"".join(struct.pack("<qi", 1999, day + 2_440_588) for day in days)
    path = raw.write_column(tmp_path / "t.parquet", raw.INT96, 2, raw.page(2, body))
    assert_reads_as(client, path, table.rename_columns(["c"]))


@pytest.mark.parametrize(
    ("physical", "element", "body", "expected"),
    [
        (raw.BYTE_ARRAY, {6: 4}, raw.prefixed(b"red"), "red"),
        (raw.BYTE_ARRAY, {6: 19}, raw.prefixed(b"{}"), "{}"),
        (raw.BYTE_ARRAY, {10: {999: {}}}, raw.prefixed(b"a"), "\\x61"),
        (raw.BYTE_ARRAY, {6: 5, 7: 2, 8: 5}, raw.prefixed(b"\xff\x00"), "-2.56"),
        (raw.BYTE_ARRAY, {6: 5, 8: 30}, raw.prefixed(b"\xff" * 20), "-1"),
        (raw.INT32, {6: 13}, b"\xff" * 4, "4294967295"),
        (raw.INT32, {6: 7}, struct.pack("<i", 1500), "00:00:01.5"),
        (raw.INT64, {6: 9}, struct.pack("<q", -1), "1969-12-31 23:59:59.999+00"),
        (raw.INT64, {6: 6}, struct.pack("<q", 7), "7"),
        (
            raw.FIXED,
            {2: 12, 6: 21},
            struct.pack("<3I", 14, 3, 4),
            "1 year 2 mons 3 days 00:00:00.004",
        ),
        (
            raw.FIXED,
            {2: 16, 10: {14: {}}},
            bytes(range(240, 256)),
            "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff",
        ),
    ],
)
def test_annotations_of_other_writers(client, tmp_path, physical, element, body, expected):
    path = raw.write_column(tmp_path / "t.parquet", physical, 1, raw.page(1, body), element=element)
    assert client.value(select(path)) == expected


def test_a_page_header_longer_than_the_window(client, tmp_path):
    pages = raw.page(1, struct.pack("<i", 7), header={99: bytes(300_000)})
    assert (
        client.value(select(raw.write_column(tmp_path / "t.parquet", raw.INT32, 1, pages))) == "7"
    )


def test_a_chunk_size_that_omits_the_dictionary_header(client, tmp_path):
    data = raw.page(1, b"\1\2\0", encoding=8)
    pages = raw.dictionary_page(1, struct.pack("<i", 7)) + data
    changes = {"chunk": {7: 4 + len(data)}, "footer": {6: b"parquet-mr"}}
    path = raw.write_column(tmp_path / "t.parquet", raw.INT32, 1, pages, **changes)
    assert client.value(select(path)) == "7"


def test_unsupported_columns_do_not_stop_the_others(client, tmp_path):
    unknown = raw.Leaf(99, [], 1)
    number = raw.Leaf(raw.INT32, [struct.pack("<i", 7)], 1)
    fields = [raw.field("odd", unknown), raw.group("empty"), raw.field("n", number)]
    path = raw.write_fields(tmp_path / "t.parquet", 1, *fields)
    assert client.value(select(path, ["n"])) == "7"
    for column, cause in {"odd": "physical type", "empty": "without fields"}.items():
        error = client.error(select(path, [column]))
        assert (error.sqlstate, cause in error.message) == ("0A000", True)


def test_decimals_of_over_38_digits_are_exact_or_refused(client, tmp_path):
    texts = ["0", "0.1", "-1234.5678", "-" + "9" * 38, "0.00000000000000000001", None]
    table = pa.table({"d": pa.array(texts).cast(pa.decimal256(76, 38))})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path)
    error = client.error(select(path))
    assert (error.sqlstate, "wide_decimals_as_double" in error.hint) == ("22003", True)
    rounded = client.rows(f"FROM read_parquet('{path}', wide_decimals_as_double = true)")
    assert [d and float(d) for (d,) in rounded] == [text and float(text) for text in texts]

    long = "-" + "9" * 20 + "." + "1" * 18
    texts = [long, "0.1", None]
    for kind in (pa.decimal256(76, 38), pa.decimal256(50, 18)):
        table = pa.table({"d": pa.array(texts).cast(kind)})
        pq.write_table(table, path, bloom_filter_options={"d": True})
        assert client.value(f"SELECT count(*) FROM '{path}' WHERE d = 0.1") == "1"
        assert client.value(f"SELECT min(d) FROM '{path}'") == long
        client.execute(f"COPY (FROM '{path}') TO '{tmp_path}/copy.parquet'")
        assert pq.read_table(tmp_path / "copy.parquet").to_pylist() == table.to_pylist()


def test_infinities_are_shared_with_duckdb(client, tmp_path):
    rows = """SELECT v::date AS d, v::timestamp AS t, v::timestamp_ms AS m
        FROM (VALUES ('-infinity'), ('2020-01-01'), ('infinity')) s(v), range(50)"""
    with duckdb.connect() as peer:
        peer.execute(f"COPY ({rows}) TO '{tmp_path}/t.parquet'")
        client.execute(f"COPY (FROM '{tmp_path}/t.parquet') TO '{tmp_path}/copy.parquet'")
        for value in ("'-infinity'", "'infinity'", "'2020-01-01'"):
            count = f"SELECT count(*) FROM '{{}}' WHERE d = {value} AND t = {value} AND m = {value}"
            assert client.value(count.format(tmp_path / "t.parquet")) == "50"
            assert peer.sql(count.format(tmp_path / "copy.parquet")).fetchall() == [(50,)]


def test_json_columns(client, tmp_path):
    def write(name, *texts):
        pq.write_table(pa.table({"j": pa.array(texts, pa.json_())}), tmp_path / name)
        return f"'{tmp_path / name}'"

    good = write("good.parquet", '{"a":  [1, 2]}', None)
    assert client.rows(f"SELECT j, j -> 'a' ->> 1, pg_typeof(j) FROM {good}") == [
        ('{"a":  [1, 2]}', "2", "json"),
        (None, None, "json"),
    ]
    assert client.error(f"SELECT j FROM {write('bad.parquet', '{')}").sqlstate == "22P02"


def test_binary_as_string(client, tmp_path):
    path = tmp_path / "t.parquet"
    fixed = pa.array([b"c"], pa.binary(1))
    pq.write_table(pa.table({"b": [b"a"], "l": [[b"b"]], "f": fixed, "bad": [b"\xff"]}), path)
    as_text = f"read_parquet('{path}', binary_as_string = true)"
    for _ in range(2):  # The cache keeps the two readings apart.
        assert client.rows(f"SELECT b, l[1], f FROM {as_text}") == [("a", "b", "\\x63")]
        assert client.rows(f"SELECT b, l[1] FROM '{path}'") == [("\\x61", "\\x62")]
    assert client.error(f"SELECT bad FROM {as_text}").sqlstate == "22021"


def test_bit_packed_levels(client, tmp_path):
    # They fill each byte from its highest bit.
    body = bytes([0b10100000, 0b01000000]) + struct.pack("<3i", 1, 2, 3)
    pages = raw.page(10, body, header={5: {1: 10, 2: 0, 3: 4, 4: 4}})
    path = raw.write_column(tmp_path / "t.parquet", raw.INT32, 10, pages, element={3: 1})
    assert_reads_as(client, path, pa.table({"c": [1, None, 2, *[None] * 6, 3]}))


def test_a_rewritten_file_is_read_afresh(client, tmp_path):
    for value in range(3):
        path = tmp_path / "t.parquet"
        pq.write_table(pa.table({"a": [value] * (value + 1)}), path)
        assert client.rows(select(path)) == [(str(value),)] * (value + 1)


@pytest.fixture
def apache_files(shared, tmp_path):
    """Apache's test files, copied to where the server may read."""
    for path in (shared / "parquet-testing").glob("*.parquet"):
        shutil.copyfile(path, tmp_path / path.name)
    return tmp_path


def test_apache_test_files(client, apache_files):
    paths = sorted(apache_files.glob("*.parquet"))
    # pyarrow refuses the first, and wraps the far dates of the second.
    skipped = {"incorrect_map_schema.parquet", "int96_from_spark.parquet"}
    assert paths
    for path in paths:
        if "corrupt-checksum" in path.name:
            assert "checksum" in client.error(select(path)).message.rsplit(": ", 1)[1]
        elif path.name not in skipped:
            assert_reads_as(client, path, pq.ParquetFile(path).read())


def test_a_map_whose_keys_are_optional(client, apache_files):
    value = client.value(select(apache_files / "incorrect_map_schema.parquet"))
    assert value == "{parent=another, name=report}"


def test_int96_from_spark(client, apache_files):
    rows = client.rows(select(apache_files / "int96_from_spark.parquet"))
    assert (rows[2], rows[5]) == (("9999-12-31 03:00:00",), ("290000-12-30 23:00:00",))
