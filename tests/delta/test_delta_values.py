"""Delta's columns, partition values, statistics and deletion vectors, on tables built by hand."""

import datetime
import json
import math
from decimal import Decimal

import pyarrow as pa
import pytest

from support.delta_tables import (
    HandTable,
    changed,
    field,
    inline_vector,
    metadata,
    protocol,
    record,
    removal,
)

ID = field("id", "long")


@pytest.fixture(scope="module")
def client(module_server):
    return module_server.connect()


@pytest.fixture
def table(tmp_path):
    return HandTable(tmp_path / "t")


def as_json(client, scan):
    return [json.loads(row) for (row,) in client.rows(f"SELECT to_json(t) FROM {scan} AS t")]


# ---- Columns


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_are_renamed_dropped_and_added_at_every_depth(client, table, mode):
    def stored(number, kind):
        # In `id` mode the names in the file lead astray.
        name = f"p{number}" if mode == "name" else f"p{number ^ 1}"
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    def mapped(name, number, kind="long"):
        return field(name, kind, physical=f"p{number}", id=number)

    def pair(first):
        return pa.struct([stored(first, pa.int64()), stored(first + 1, pa.int64())])

    def evolved(first):
        return record(mapped("new", first + 100), mapped("b", first + 1), mapped("a", first))

    schema = pa.schema(
        [
            stored(2, pa.int64()),
            stored(3, pair(10)),
            stored(4, pa.list_(pair(12))),
            stored(5, pa.map_(pa.string(), pair(14))),
        ]
    )
    rows = pa.table([[1], [(2, 3)], [[(4, 5), None]], [[("k", (6, 7))]]], schema=schema)
    columns = [
        mapped("p2", 20),  # Its name is the physical one of a column that has been dropped.
        mapped("r", 3, evolved(10)),
        mapped("l", 4, {"type": "array", "elementType": evolved(12)}),
        mapped("m", 5, {"type": "map", "keyType": "string", "valueType": evolved(14)}),
        mapped("part", 30),
    ]
    stats = {"numRecords": 1, "minValues": {"p3": {"p10": 2, "p11": 3}}}
    table.commit(
        protocol("columnMapping"),
        metadata(*columns, partition_by=["part"], properties={"delta.columnMapping.mode": mode}),
        table.add("0.parquet", rows, stats, partitionValues={"p30": "8"}),
    )
    assert as_json(client, table.scan) == [
        {
            "p2": None,
            "r": {"new": None, "b": 3, "a": 2},
            "l": [{"new": None, "b": 5, "a": 4}, None],
            "m": {"k": {"new": None, "b": 7, "a": 6}},
            "part": 8,
        }
    ]
    assert client.rows(f"SELECT (r).b, (r).new FROM {table.scan} WHERE (r).a = 2") == [("3", None)]
    (table.folder / "0.parquet").unlink()
    assert client.rows(f"SELECT part FROM {table.scan} WHERE (r).b = 2") == []


def test_mapping_counts_only_if_the_protocol_has_it(client, table):
    properties = {"delta.columnMapping.mode": "name"}
    columns = metadata(field("id", "long", physical="other", id=1), properties=properties)
    table.commit(protocol(), columns, table.add("0.parquet", {"ID": [1], "other": [2]}))
    assert client.value(f"SELECT id FROM {table.scan}") == "1"
    table.commit(protocol(version=2))
    assert client.value(f"SELECT id FROM {table.scan}") == "2"


@pytest.mark.parametrize(
    ("before", "stored", "after", "text"),
    [
        ("byte", pa.scalar(-5, pa.int8()), "long", "-5"),
        ("byte", pa.scalar(127, pa.int8()), "decimal(4,1)", "127.0"),
        ("integer", pa.scalar(2**31 - 1, pa.int32()), "double", "2147483647"),
        ("float", pa.scalar(0.1, pa.float32()), "double", "0.10000000149011612"),
        ("long", pa.scalar(-(2**63)), "decimal(22,2)", "-9223372036854775808.00"),
        ("decimal(3,2)", pa.scalar(Decimal("1.25")), "decimal(30,4)", "1.2500"),
        ("date", pa.scalar(datetime.date(2024, 2, 29)), "timestamp_ntz", "2024-02-29 00:00:00"),
    ],
)
def test_widened_types(client, table, before, stored, after, text):
    change = {"delta.typeChanges": [{"fromType": before, "toType": after}]}
    columns = [field("x", after, **change), field("l", {"type": "array", "elementType": after})]
    bound = {"x": 0.1 if before == "float" else str(stored)}
    rows = {"x": pa.array([stored]), "l": pa.array([[stored.as_py()]], pa.list_(stored.type))}
    add = table.add("0.parquet", rows, {"minValues": bound, "maxValues": bound})
    table.commit(protocol("typeWidening"), metadata(*columns), add)
    assert client.rows(f"SELECT x, l[1] FROM {table.scan} WHERE x = '{text}'") == [(text, text)]


def test_a_column_that_cannot_be_read_spoils_no_other(client, table):
    narrowed = {"delta.typeChanges": [{"fromType": "long", "toType": "integer"}]}
    columns = [field("i", record(field("x", "interval day"))), field("n", "integer", **narrowed)]
    add = table.add("0.parquet", {"id": [1], "n": [1]})
    table.commit(protocol("typeWidening"), metadata(ID, field("v", "void"), *columns), add)
    assert client.rows(f"SELECT id, v FROM {table.scan}") == [("1", None)]
    for column, named in (("i", '"interval day"'), ("n", '"fromType": "long"'), ("*", "interval")):
        error = client.error(f"SELECT {column} FROM {table.scan}")
        assert error.sqlstate == "0A000"
        assert named in error.message


def test_int96_timestamps_are_instants(client, table):
    rows = {"t": pa.array([10**6], pa.timestamp("us"))}
    add = table.add("0.parquet", rows, writing={"use_deprecated_int96_timestamps": True})
    table.commit(protocol(), metadata(field("t", "timestamp")), add)
    sql = f"BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'; SELECT t FROM {table.scan}"
    assert client.value(sql) == "1970-01-01 09:00:01+09"
    client.execute("ROLLBACK")


def test_a_variant_needs_no_annotation(client, table):
    empty_keys, seven = b"\1\0\0", b"\x0c\x07"
    plain = [{"value": seven, "metadata": empty_keys}, None]
    shredded = [{"metadata": empty_keys, "value": None, "typed_value": "x"}]
    shredded.append({"metadata": empty_keys, "value": seven, "typed_value": None})
    adds = [
        table.add(f"{number}.parquet", {"v": values, "r": [{"v": value} for value in values]})
        for number, values in enumerate([plain, shredded])
    ]
    columns = metadata(field("v", "variant"), field("r", record(field("v", "variant"))))
    table.commit(protocol("variantType", "variantShredding"), columns, *adds)
    expected = [{"v": value, "r": {"v": value}} for value in (7, None, "x", 7)]
    assert as_json(client, table.scan) == expected


def test_pivots_unsigned_columns_and_broken_promises(client, table):
    declared = {8: "short", 16: "integer", 32: "long", 64: "long"}
    columns = [
        field(f"u{bits}", kind, nullable=False, **{"pivot.logicalTypeOverride": f"UInt{bits}"})
        for bits, kind in declared.items()
    ]
    rows = {f"u{b}": pa.array([2**b - 1, 5, None], getattr(pa, f"uint{b}")()) for b in declared}
    stats = {"numRecords": 3, "minValues": {"u64": -1}, "maxValues": {"u64": 5}}
    table.commit(protocol(), metadata(*columns), table.add("0.parquet", rows, stats))
    largest = tuple(str(2**bits - 1) for bits in declared)
    assert client.rows(f"SELECT * FROM {table.scan} WHERE u64 > 5") == [largest]
    assert client.value(f"SELECT count(*) FROM {table.scan} WHERE u8 IS NULL") == "1"


# ---- Partition values

PARTITION_VALUES = [
    ("string", 'a/b=%20 "é"\n', 'a/b=%20 "é"\n'),
    ("string", "null", "null"),
    ("string", "", None),
    ("string", None, None),
    ("integer", "", None),
    ("integer", "__HIVE_DEFAULT_PARTITION__", None),
    ("byte", "-128", "-128"),
    ("long", "9223372036854775807", "9223372036854775807"),
    ("boolean", "false", "f"),
    ("float", "1.0E10", "1e+10"),
    ("double", "-Infinity", "-Infinity"),
    ("double", "inf", "Infinity"),
    ("double", "NaN", "NaN"),
    ("decimal(20,9)", "-1E-9", "-0.000000001"),
    ("date", "0001-01-01", "0001-01-01"),
    ("timestamp", "2024-02-29 01:02:03", "2024-02-29 01:02:03+00"),
    ("timestamp", "2024-02-29T01:02:03.000004Z", "2024-02-29 01:02:03.000004+00"),
    ("timestamp_ntz", "1969-12-31 23:59:59.5", "1969-12-31 23:59:59.5"),
    ("binary", "\0\1aé", "\\x000161c3a9"),
    ("binary", "\\u0000\\u00FF", "\\x00ff"),
]


@pytest.mark.parametrize("has_checkpoint", [False, True])
def test_partition_values_of_every_type(client, table, has_checkpoint):
    names = [f"p{number}" for number in range(len(PARTITION_VALUES))]
    kinds, written, expected = zip(*PARTITION_VALUES, strict=True)
    values = dict(zip(names, written, strict=True))
    add = table.add("p0=astray/0.parquet", {"id": [1], "p0": ["astray"]}, partitionValues=values)
    columns = metadata(*map(field, names, kinds), ID, partition_by=names)
    table.commit(protocol("timestampNtz"), columns, add)
    if has_checkpoint:
        table.write_parquet(f"{0:020}.checkpoint.parquet", [protocol(), columns, add])
        table.commit_path(0).unlink()
    assert client.rows(f"SELECT * FROM {table.scan}") == [(*expected, "1")]


def test_a_partition_value_of_the_wrong_type_is_damage(client, table):
    add = table.add("0.parquet", {"x": [1]}, partitionValues={"id": "one"})
    table.commit(protocol(), metadata(ID, field("x", "long"), partition_by=["id"]), add)
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == "XX001"
    assert 'file "0.parquet": partition column "id"' in error.message


# ---- Statistics


def instants(*microseconds):
    return pa.array(microseconds, pa.timestamp("us", "UTC"))


WIDE = Decimal("12345678901234567890.123456789")
EPOCH = "1970-01-01T00:00:00.000Z"


@pytest.mark.parametrize(
    ("kind", "values", "least", "most", "kept", "pruned"),
    [
        ("long", [3, 2**62 + 1], 3, 2**62 + 1, f"x > {2**62}", f"x > {2**62 + 1}"),
        ("string", ["abcdef"], "abc", "abc", "x = 'abcdef'", "x >= 'abd'"),
        ("string", ["ab😀z"], "ab", "ab\ufffd", "x = 'ab😀z'", "x < 'ab'"),
        ("string", ["ab\x7fz"], "ab", "ab\x7f", "x = E'ab\\x7fz'", "x = 'b'"),
        ("timestamp", instants(999), EPOCH, EPOCH, "x > 'epoch'", "x >= '1970-01-01 0:0:0.001'"),
        ("timestamp", instants(-999), EPOCH, EPOCH, "x < 'epoch'", "x < '1969-12-31 23:59:59'"),
        ("double", [1.0, math.nan], 1.0, 1.0, "x > 5", "x < 0.5"),
        ("double", [1.0, math.nan], 1.0, "NaN", "x = 'NaN'", "x < 0.5"),
        ("double", [1.0, math.inf], 1.0, None, "x > 1e300", "x < 0.5"),
        ("decimal(29,9)", [WIDE], float(WIDE), float(WIDE), f"x = {WIDE}", "x < 1e19"),
        ("boolean", [False], False, False, "NOT x", "x"),
        (
            "date",
            [datetime.date(2024, 2, 29)],
            "2024-02-29",
            "?",
            "x > '2024-1-1'",
            "x < '2024-1-1'",
        ),
    ],
)
def test_bounds_allow_for_what_writers_cut(client, table, kind, values, least, most, kept, pruned):
    stats = {"numRecords": len(values), "minValues": {"x": least}, "maxValues": {"x": most}}
    table.commit(
        protocol(), metadata(field("x", kind)), table.add("0.parquet", {"x": values}, stats)
    )
    assert client.value(f"SELECT count(*) FROM {table.scan} WHERE {kept}") == "1"
    (table.folder / "0.parquet").unlink()
    assert client.value(f"SELECT count(*) FROM {table.scan} WHERE {pruned}") == "0"
    assert client.error(f"SELECT x FROM {table.scan} WHERE {kept}").sqlstate == "58P01"


def test_statistics_as_a_struct_prune_too(client, table):
    bounds = pa.struct([("id", pa.int64()), ("t", pa.timestamp("us", "UTC"))])
    counts = pa.struct([("id", pa.int64())])
    parsed = pa.struct({"numRecords": pa.int64(), "minValues": bounds, "nullCount": counts})
    stats = {"numRecords": 1, "minValues": {"id": 5, "t": 10**6}, "nullCount": {"id": 0}}
    actions = [protocol(), metadata(ID, field("t", "timestamp"))]
    actions.append({"add": {"path": "absent.parquet", "size": 1, "stats_parsed": stats}})
    table.write_parquet(f"{0:020}.checkpoint.parquet", actions, stats_parsed=parsed)
    pruned = "id < 5 OR id IS NULL OR t < '1970-01-01 00:00:01'"
    assert client.rows(f"SELECT * FROM {table.scan} WHERE {pruned}") == []
    assert client.error(f"SELECT * FROM {table.scan} WHERE id = 5").sqlstate == "58P01"


@pytest.mark.parametrize(
    "stats", ["", '{"numRecords":12', "[]", '{"minValues":{"id":9},"maxValues":{"id":0}}']
)
def test_statistics_that_make_no_sense_are_ignored(client, table, stats):
    table.commit(
        protocol(), metadata(ID), changed(table.add("0.parquet", {"id": [5]}), stats=stats)
    )
    assert client.value(f"SELECT count(*) FROM {table.scan} WHERE id = 5") == "1"


# ---- Deletion vectors


def test_vectors_of_every_storage(client, table):
    count = 70_000
    deleted = [{0, 5, count - 1}, set(range(100, 66_000)), set(range(1, count, 3)), {7}]
    _, shared = table.write_vectors(*deleted[:2], prefix="ab")
    path, [absolute] = table.write_vectors(deleted[2])
    absolute |= {"storageType": "p", "pathOrInlineDv": f"file:{path}"}
    vectors = [*shared, absolute, inline_vector(deleted[3])]
    adds = [
        table.add(f"{n}.parquet", {"id": range(count)}, partitionValues={"n": str(n)})
        for n in range(len(vectors))
    ]
    opening = [protocol("deletionVectors"), metadata(ID, field("n", "long"), partition_by=["n"])]
    table.commit(*opening, *adds)
    thinned = [changed(add, deletionVector=v) for add, v in zip(adds, vectors, strict=True)]
    table.commit(*thinned[:2], *map(removal, adds), *thinned[2:])
    left = [set(range(count)) - rows for rows in deleted]
    expected = [tuple(map(str, (len(ids), sum(ids), min(ids), max(ids)))) for ids in left]
    sql = f"SELECT count(*), sum(id), min(id), max(id) FROM {table.scan} GROUP BY n ORDER BY n"
    assert client.rows(sql) == expected
    table.write_parquet(f"{1:020}.checkpoint.parquet", [*opening, *thinned, *map(removal, adds)])
    assert client.rows(sql) == expected
    assert client.value(f"SELECT count(*) FROM {table.scan_with('version = 0')}") == str(4 * count)


def test_wide_bounds_answer_nothing(client, table):
    stats = {
        "numRecords": 4,
        "minValues": {"id": 1},
        "maxValues": {"id": 9},
        "nullCount": {"id": 1},
    }
    vector = inline_vector([0, 2, 3])
    add = table.add("0.parquet", {"id": [1, 5, None, 9]}, stats, deletionVector=vector)
    table.commit(protocol("deletionVectors"), metadata(ID), add)
    summary = f"SELECT count(*), count(id), min(id), max(id) FROM {table.scan}"
    assert client.rows(summary) == [("1", "1", "5", "5")]
    assert client.rows(f"SELECT id FROM {table.scan} ORDER BY id DESC LIMIT 1") == [("5",)]


@pytest.mark.parametrize(
    ("changes", "flipped_byte", "sqlstate", "message"),
    [
        ({}, -5, "XX001", "checksum"),
        ({}, 0, "0A000", "format version 3"),
        ({"cardinality": 1}, None, "XX001", "it deletes 2 rows, but the log says 1"),
        ({"offset": 99}, None, "XX001", "beyond the end of its file"),
        ({"pathOrInlineDv": "~" * 20}, None, "XX001", "not valid Z85"),
        ({"pathOrInlineDv": "0" * 20}, None, "58P01", "deletion_vector_00000000-0000"),
        ({"storageType": "x"}, None, "XX001", 'storage type "x"'),
        (inline_vector([3]), None, "XX001", 'deletion vector of file "0.parquet"'),
    ],
)
def test_a_damaged_vector_never_lets_rows_back(
    client, table, changes, flipped_byte, sqlstate, message
):
    path, [vector] = table.write_vectors([0, 1])
    if flipped_byte is not None:
        contents = bytearray(path.read_bytes())
        contents[flipped_byte] ^= 2
        path.write_bytes(contents)
    add = table.add("0.parquet", {"id": [1, 2, 3]}, deletionVector=vector | changes)
    table.commit(protocol("deletionVectors"), metadata(ID), add)
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == sqlstate
    assert message in error.message
