"""Arrow IPC files and streams, against pyarrow, Polars and DuckDB."""

import os
import random
import uuid
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from support.arrow_values import assert_rows_match, assert_same_values
from support.client import QueryError
from support.random_arrow import COMMON_LEAVES, random_table

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "3").split(":")))
MICROSECOND_LEAVES = [kind for kind in COMMON_LEAVES if kind != pa.timestamp("ns")]


def write(path, table, rows=None, **options):
    opener = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    with opener(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=rows)


def read(path):
    table = (pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file)(path).read_all()
    table.validate(full=True)
    return table


def column_of(client, name, column="c"):
    return [cell for (cell,) in client.rows(f"SELECT {column} FROM '{name}'")]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tables_are_read(client, tmp_path, seed):
    rng = random.Random(seed)
    table = random_table(rng, rows=150).slice(rng.randrange(20))
    name = rng.choice(["t.arrow", "t.arrows"])
    write(
        tmp_path / name, table, rng.choice([37, None]), compression=(None, "lz4", "zstd")[seed % 3]
    )
    client.set(batch_rows=rng.choice([13, 2048]))
    assert_rows_match(client.rows(f"FROM '{name}'"), table)
    assert_rows_match(client.rows(f"SELECT c6, c2 FROM '{name}'"), table.select(["c6", "c2"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tables_go_round(client, tmp_path, seed):
    rng = random.Random(seed)
    table = random_table(rng, rows=100, leaves=MICROSECOND_LEAVES)
    pl.from_arrow(table).write_ipc(
        tmp_path / "polars.ipc", compression=rng.choice(["uncompressed", "lz4"])
    )
    write(tmp_path / "duck.arrows", pa.table(duckdb.from_arrow(table)))
    options = (
        f"(COMPRESSION {('none', 'lz4', 'zstd')[seed % 3]}, BATCH_SIZE {rng.choice([33, 500])})"
    )
    client.execute(f"COPY (FROM 'polars.ipc') TO 'a.arrows' {options}")
    client.execute(f"COPY (FROM 'duck.arrows') TO 'b.feather' {options}")
    assert_same_values(read(tmp_path / "a.arrows"), table)
    assert_same_values(read(tmp_path / "b.feather"), table)
    by_polars = pl.read_ipc(tmp_path / "b.feather").to_arrow(compat_level=pl.CompatLevel.oldest())
    assert_same_values(by_polars, table)


def test_every_type_is_read(client, tmp_path):
    long = "longer than twelve bytes"
    uuid_text = "f0e1d2c3-0000-4000-8000-0123456789ab"
    lists = pa.list_(pa.dictionary(pa.uint8(), pa.string()))
    cases = [
        (pa.large_string(), long, "text", long),
        (pa.string_view(), long, "text", long),
        (pa.binary_view(), b"\xff", "bytea", "\\xff"),
        (pa.large_binary(), b"\0", "bytea", "\\x00"),
        (pa.uuid(), uuid.UUID(uuid_text).bytes, "uuid", uuid_text),
        (pa.json_(), '{"a" : 1}', "json", '{"a" : 1}'),
        (pa.bool8(), 7, "boolean", "t"),
        (pa.decimal32(5, 2), Decimal("-1.25"), "numeric", "-1.25"),
        (pa.decimal64(12, 2), Decimal("-1.25"), "numeric", "-1.25"),
        (pa.decimal256(38, 1), Decimal("-1.5"), "numeric", "-1.5"),
        (pa.decimal256(76, 38), Decimal("-1.5"), "numeric", "-1.5" + "0" * 17),
        (pa.decimal128(3, -2), Decimal("12300"), "numeric", "12300"),
        (pa.date64(), -86_400_000, "date", "1969-12-31"),
        (pa.time32("s"), 61, "time without time zone", "00:01:01"),
        (pa.timestamp("s", "Asia/Tokyo"), 1, "timestamp with time zone", "1970-01-01 00:00:01+00"),
        (pa.duration("s"), 90_000, "interval", "25:00:00"),
        (pa.duration("ns"), 1999, "interval", "00:00:00.000001"),
        (
            pa.month_day_nano_interval(),
            (14, -2, 3000),
            "interval",
            "1 year 2 mons -2 days +00:00:00.000003",
        ),
        (pa.large_list(pa.int32()), [1, None], "integer[]", "{1,NULL}"),
        (pa.list_(pa.int32(), 2), [1, None], "integer[]", "{1,NULL}"),
        (pa.list_view(pa.int32()), [1, None], "integer[]", "{1,NULL}"),
        (pa.large_list_view(pa.string_view()), [long], "text[]", f'{{"{long}"}}'),
        (pa.dictionary(pa.int64(), pa.string()), long, "text", long),
        (lists, ["a", None, "a"], "text[]", "{a,NULL,a}"),
        (pa.run_end_encoded(pa.int16(), pa.string()), long, "text", long),
    ]
    arrays = {
        f"c{n}": pa.array([None, value, value], kind) for n, (kind, value, *_) in enumerate(cases)
    }
    write(tmp_path / "t.arrow", pa.table(arrays))
    for name, (kind, _, sql_type, text) in zip(arrays, cases, strict=True):
        rows = client.rows(f"SELECT pg_typeof({name}), {name} FROM read_arrow('t.arrow')")
        assert rows == [(sql_type, None), (sql_type, text), (sql_type, text)], kind


def test_types_that_are_written(client, tmp_path):
    key = uuid.UUID("f0e1d2c3-0000-4000-8000-0123456789ab")
    client.execute(f"""COPY (SELECT '{key}'::uuid, '[1]'::jsonb, interval '1 mon 2 days 3 sec',
        1.50::numeric(4, 2), 'a'::char(2), NULL) TO 't.arrow'""")
    table = read(tmp_path / "t.arrow")
    kinds = [pa.uuid(), pa.json_(), pa.month_day_nano_interval(), pa.decimal128(4, 2)]
    assert table.schema.types == [*kinds, pa.string(), pa.string()]
    values = [column[0].as_py() for column in table.columns]
    assert values == [key, "[1]", (1, 2, 3 * 10**9), Decimal("1.50"), "a ", None]
    client.execute("COPY (SELECT 1 AS a WHERE false) TO 'empty.arrow'")
    assert read(tmp_path / "empty.arrow") == pa.table({"a": pa.array([], pa.int32())})
    assert client.rows("FROM 'empty.arrow'") == []
    assert client.error("COPY (SELECT interval '3000000 hours') TO 't.arrow'").sqlstate == "22008"


@pytest.mark.threaded
def test_one_large_batch_is_read_in_parts(client, tmp_path):
    numbers = pa.array(range(140_001))
    texts = pc.if_else(pc.equal(pc.bit_wise_and(numbers, 7), 5), None, numbers.cast(pa.string()))
    lists = pa.ListArray.from_arrays(pa.array(range(140_002), pa.int32())[3:], texts)
    table = pa.table({"n": numbers[3:], "s": pa.StructArray.from_arrays([texts[3:], lists], "tl")})
    write(tmp_path / "t.arrow", table)
    client.execute("COPY (FROM 't.arrow') TO 'copy.arrow'")
    assert read(tmp_path / "copy.arrow") == table


@pytest.mark.threaded
def test_dictionaries_grow_and_are_replaced(client, tmp_path):
    dictionaries = [["a"], ["a", "b"], ["a", "b", None, "c"], ["x", "y"], ["x", "y", "z"], ["q"]]
    codes = [pa.repeat(pa.scalar(len(values) - 1, pa.int8()), 70_000) for values in dictionaries]
    chunks = map(pa.DictionaryArray.from_arrays, codes, dictionaries)
    table = pa.table({"c": pa.chunked_array(chunks)})
    write(tmp_path / "t.arrows", table, emit_dictionary_deltas=True)
    write(tmp_path / "t.arrow", table[:140_000], emit_dictionary_deltas=True)
    query = "SELECT c, count(*) FROM '{}' GROUP BY c ORDER BY c"
    assert client.rows(query.format("t.arrows")) == [(value, "70000") for value in "abcqyz"]
    assert client.rows(query.format("t.arrow")) == [(value, "70000") for value in "ab"]


def test_the_old_framing(client, tmp_path):
    version = pa.ipc.MetadataVersion.V4
    write(
        tmp_path / "t.arrows",
        pa.table({"c": [1]}),
        use_legacy_format=True,
        metadata_version=version,
    )
    assert column_of(client, "t.arrows") == ["1"]


def test_a_column_that_sql_cannot_hold_spares_the_others(client, tmp_path):
    union = pa.UnionArray.from_dense(
        pa.array([0], pa.int8()), pa.array([0], pa.int32()), [pa.array(["a"])]
    )
    wide = pa.array([10**38], pa.decimal256(50, 0))
    far = pa.array([2**62], pa.timestamp("s"))
    bad_text = pa.array([b"\xc3"]).view(pa.string())
    write(
        tmp_path / "t.arrow", pa.table({"u": union, "w": wide, "f": far, "b": bad_text, "c": [7]})
    )
    assert column_of(client, "t.arrow") == ["7"]
    for column, sqlstate in (("u", "0A000"), ("w", "22003"), ("f", "22008"), ("b", "22021")):
        error = client.error(f"SELECT {column} FROM 't.arrow'")
        assert (error.sqlstate, f'"{column}"' in error.message) == (sqlstate, True), error.message


def test_nested_nulls_take_the_other_files_type(client, tmp_path):
    write(tmp_path / "0.arrow", pa.table({"c": [[], [None]]}))
    write(tmp_path / "1.arrow", pa.table({"c": [[1]]}))
    assert column_of(client, "0.arrow") == ["{}", "{NULL}"]
    assert column_of(client, "*.arrow", "c[1] + 1") == [None, None, "2"]


def test_polars_integers_of_128_bits(client, tmp_path):
    pl.DataFrame({"c": pl.Series([-(2**100), None], dtype=pl.Int128)}).write_ipc(tmp_path / "t.ipc")
    assert column_of(client, "t.ipc") == [str(-(2**100)), None]


def test_copies_keep_nanoseconds(client, tmp_path):
    nanos = [1_000_000_001, None, 7]
    zoned = pa.map_(pa.int8(), pa.struct([("at", pa.timestamp("ns", "UTC"))]))
    table = pa.table(
        {
            "t": pa.array(nanos, pa.timestamp("ns")),
            "of_day": pa.array(nanos, pa.time64("ns")),
            "deep": pa.array([[(1, {"at": n})] for n in nanos], zoned),
        }
    )
    write(tmp_path / "t.arrow", table)
    client.execute("COPY (FROM 't.arrow' WHERE t IS NULL OR t < now()) TO 'a.parquet'")
    client.execute("COPY (FROM 'a.parquet') TO 'b.arrows'")
    assert read(tmp_path / "b.arrows").equals(table)

    # INT96 reaches beyond the years that nanoseconds can count.
    pq.write_table(table, tmp_path / "old.parquet", use_deprecated_int96_timestamps=True)
    client.execute("COPY (SELECT t FROM 'old.parquet') TO 'c.arrow'")
    assert read(tmp_path / "c.arrow")["t"].equals(table["t"].cast("timestamp[us]", safe=False))


def test_offsets_and_codes_are_checked(client, tmp_path):
    def numbers(*values):
        return pa.array(values, pa.int32()).buffers()[1].to_pybytes()

    long = "longer than twelve bytes"
    for array, sound, damaged in (
        (pa.array(["abc", "de", "f"]), numbers(0, 3, 5, 6), numbers(0, 5, 3, 6)),
        (pa.array(["abc", "de", "f"]), numbers(0, 3, 5, 6), numbers(0, 3, 5, 600)),
        (pa.array([[9] * 3, [9] * 2, [9]]), numbers(0, 3, 5, 6), numbers(0, 3, 7, 6)),
        (pa.array([long], pa.string_view()), b"long" + numbers(0, 0), b"long" + numbers(0, 1)),
        (pa.array(list("abcab")).dictionary_encode(), numbers(2, 0, 1), numbers(3, 0, 1)),
        (pc.run_end_encode(pa.array(list("aaabbc"))), numbers(3, 5, 6), numbers(3, 2, 6)),
    ):
        path = tmp_path / "t.arrows"
        write(path, pa.table({"c": array}))
        before, _, after = path.read_bytes().rpartition(sound)
        path.write_bytes(before + damaged + after)
        error = client.error("FROM 't.arrows'")
        assert (error.sqlstate, 'column "c"' in error.message) == ("XX001", True), error.message


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_gives_rows_or_an_error_that_names_the_file(start_server, tmp_path, seed):
    client, rng = start_server(memory="64m").connect(), random.Random(seed)
    path = tmp_path / ("t.arrow", "t.arrows")[seed % 2]
    write(path, random_table(rng, rows=5, columns=3), compression=(None, None, "lz4")[seed % 3])
    sound = path.read_bytes()
    path.write_bytes(sound[:-9])
    assert client.error(f"FROM '{path.name}'").sqlstate == "XX001"
    for _ in range(100):
        data = bytearray(sound)
        data[rng.randrange(len(data) // 4) * 4 + rng.choice([0, 0, 3])] = rng.choice(
            [0, 1, 9, 127, 255]
        )
        path.write_bytes(data)
        try:
            client.execute(f"FROM '{path.name}' LIMIT 100")
        except QueryError as error:
            assert path.name in error.message or error.sqlstate in ("53200", "0A000")
