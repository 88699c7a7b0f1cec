"""iceberg_scan over tables that are built by hand: what is rare, damaged, refused or very large."""

import json
import random
import struct
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from bench.iceberg_tables import pairs, write_iceberg_table
from support.iceberg_tables import HandMadeTable, column, record

ID = column(1, "id", "long")
NOTE = column(2, "note", "string")


@pytest.fixture(scope="module")
def client(module_server):
    return module_server.connect()


def numbered(*numbers):
    return [{1: number, 2: f"note {number}"} for number in numbers]


def ids(client, table, condition="true"):
    rows = client.rows(f"select id from {table.scan()} where {condition} order by id")
    return [int(id_) for (id_,) in rows]


def objects(client, table):
    return [json.loads(text) for (text,) in client.rows(f"select to_json(t) from {table.scan()} t")]


def plan(client, query):
    return "\n".join(line for (line,) in client.rows(f"explain {query}"))


def add_arrow(table, columns, partition=(), **entry):
    """A data file with any types. `columns` maps field ids to arrays."""
    schema = pa.schema(
        pa.field(f"c{number}", values.type, metadata={"PARQUET:field_id": str(number)})
        for number, values in columns.items()
    )
    rows = pa.table(list(columns.values()), schema=schema)
    path = table.folder / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, path, row_group_size=50_001)
    return table.add(path, len(rows), table.spec_id, partition, **entry)


# ---- Metadata


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz"])
@pytest.mark.parametrize("prefix", ["file://", "file://localhost"])
def test_codecs_and_spellings_of_paths(client, tmp_path, codec, prefix):
    table = HandMadeTable(tmp_path / "a%20b", [ID, NOTE], prefix=prefix, codec=codec)
    table.append(numbered(1, 2))
    table.commit()
    assert ids(client, table) == [1, 2]


def test_version_1_may_name_its_manifests(client, tmp_path):
    header = {"metadata": {"partition-spec-id": "1"}}
    table = HandMadeTable(tmp_path, [ID, NOTE], version=1, **header)
    table.set_spec([(1, "identity")])
    table.append(numbered(1, 2))
    table.commit()
    snapshot = table.metadata["snapshots"][0]
    del snapshot["manifest-list"]
    snapshot["manifests"] = [manifest["manifest_path"] for manifest in table.manifests]
    table.save()
    assert ids(client, table, "id > 1") == [2]


@pytest.mark.parametrize(
    ("entry", "snapshot", "version", "message"),
    [
        ({"file_format": "ORC"}, {}, 3, 'data files of format "ORC"'),
        ({"file_format": "AVRO", "content": 1}, {}, 3, 'delete files of format "AVRO"'),
        ({"key_metadata": b"key"}, {}, 3, "encrypted tables"),
        ({}, {"key-id": "k"}, 3, "encrypted tables"),
        ({}, {}, 4, "format version 4"),
    ],
)
def test_what_is_not_implemented_is_named(client, tmp_path, entry, snapshot, version, message):
    table = HandMadeTable(tmp_path, [ID], version=version)
    table.append(numbered(1), **entry)
    table.commit()
    table.metadata["snapshots"][0] |= snapshot
    table.save()
    error = client.error(f"from {table.scan()}")
    assert error.sqlstate == "0A000"
    assert message in error.message


@pytest.mark.parametrize("kind", ["data", "positions", "vector", "equalities", "list"])
def test_no_path_leads_past_the_guard(client, tmp_path, kind):
    table = HandMadeTable(tmp_path, [ID])
    (data,) = table.append(numbered(1, 2))
    table.commit()
    if kind == "positions":
        table.delete_positions({data: [0]})
    elif kind == "vector":
        table.delete_vectors({data: [0]})
    elif kind == "equalities":
        table.delete_equal([1], numbered(1))
    table.files[-1].entry["file_path"] = outside = f"{tmp_path}/../../beyond-the-server"
    table.commit()
    if kind == "list":
        table.metadata["snapshots"][-1]["manifest-list"] = outside
        table.save()
    assert client.error(f"from {table.scan()}").sqlstate == "42501"


# ---- Types


def test_types_of_version_3(client, tmp_path):
    fields = [column(1, "t", "timestamp_ns"), column(2, "z", "timestamptz_ns")]
    table = HandMadeTable(tmp_path, fields, [(1, "identity")])
    table.append([{1: -1, 2: -1}, {1: 1999, 2: 86400 * 10**9}])
    table.set_schema([*fields, column(3, "u", "unknown"), column(4, "g", "geometry(OGC:CRS84)")])
    table.commit()
    assert client.rows(f"select t, z, u from {table.scan()} where t < '1970-01-01'") == [
        ("1969-12-31 23:59:59.999999", "1969-12-31 23:59:59.999999+00", None)
    ]
    query = f"select t from {table.scan()} where z = '1970-01-02'"
    assert client.value(query) == "1970-01-01 00:00:00.000001"
    assert "(1 of 2 files)" in plan(client, query)
    assert '"geometry(OGC:CRS84)" is not' in client.error(f"select g from {table.scan()}").message
    table.delete_equal([1], [{1: -1}], fields=fields)
    table.files[-1].spec_id, table.files[-1].partition = 0, (-1,)
    table.commit()
    assert "nanoseconds" in client.error(f"select t from {table.scan()}").message


def test_a_date_is_promoted_to_a_timestamp(client, tmp_path):
    table = HandMadeTable(tmp_path, [column(1, "t", "date")], [(1, "month")])
    table.append([{1: 0}, {1: 1}, {1: 40}])
    table.commit()
    table.set_schema([column(1, "t", "timestamp_ns")])
    table.save()
    query = f"select t from {table.scan()} where t > '1970-01-02'"
    assert client.rows(query) == [("1970-02-10 00:00:00",)]
    assert "(1 of 2 files)" in plan(client, query)


def test_initial_defaults(client, tmp_path):
    text = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
    point = record(column(20, "x", "int", initial_default=1), column(21, "y", "int"))
    numbers = {"type": "list", "element-id": 22, "element": "int"}
    counts = {"type": "map", "key-id": 23, "key": "string", "value-id": 24, "value": "long"}
    defaults = [
        ("boolean", True, True),
        ("binary", "00ff", "\\x00ff"),
        ("uuid", text, text),
        ("time", "22:31:08.5", "22:31:08.5"),
        (
            "timestamptz_ns",
            "2017-11-16T22:31:08.123456789+00:00",
            "2017-11-16T22:31:08.123456+00:00",
        ),
        (point, {}, {"x": 1, "y": None}),
        (numbers, [1, None], [1, None]),
        (counts, {"keys": ["a"], "values": [2]}, {"a": 2}),
    ]
    table = HandMadeTable(tmp_path, [ID])
    table.append(numbered(1))
    added = [column(i, f"c{i}", d[0], initial_default=d[1]) for i, d in enumerate(defaults, 2)]
    table.set_schema([ID, *added])
    table.commit()
    assert list(objects(client, table)[0].values()) == [1, *(d[2] for d in defaults)]
    assert client.value(f"select (c7).x from {table.scan()}") == "1"
    table.set_schema([ID, column(2, "d", "date", initial_default="soon")])
    table.save()
    assert "initial default of field 2" in client.error(f"from {table.scan()}").message


def test_a_partition_stands_in_for_a_column_that_the_file_lacks(client, tmp_path):
    table = HandMadeTable(tmp_path, [ID, NOTE], [(2, "identity")])
    table.append([*numbered(1, 2), {1: 3}], fields=[ID])
    table.commit()
    assert [row["note"] for row in objects(client, table)] == ["note 1", "note 2", None]


def test_bytes_without_a_label_are_what_the_table_says(client, tmp_path):
    table = HandMadeTable(tmp_path, [column(1, "u", "uuid"), NOTE])
    high, low = uuid.UUID(int=2**127), uuid.UUID(int=1)
    as_java_orders = {"lower_bounds": pairs({1: high.bytes}), "upper_bounds": pairs({1: low.bytes})}
    uuids = pa.array([high.bytes, low.bytes], pa.binary(16))
    add_arrow(table, {1: uuids, 2: pa.array([b"a", b"b"])}, **as_java_orders)
    table.commit()
    assert client.rows(f"from {table.scan()} where u = '{high}'") == [(str(high), "a")]
    add_arrow(table, {2: pa.array([b"\xff"])})
    table.commit()
    assert client.error(f"from {table.scan()}").sqlstate == "22021"


def test_the_types_of_pivot(client, tmp_path):
    halves = record(column(4, "metadata", "binary"), column(5, "value", "binary"))
    fields = [column(1, "small", "int"), column(2, "large", "long"), column(3, "v", halves)]
    table = HandMadeTable(tmp_path, fields)
    table.metadata["properties"]["pivot.logical-types"] = '{"1":"Int8","2":"UInt64","3":"Variant"}'
    variant = pa.array([{"metadata": b"\x01\x00\x00", "value": b"\x0c\x2a"}])
    columns = {1: pa.array([-8], pa.int8()), 2: pa.array([2**64 - 1], pa.uint64()), 3: variant}
    wrapped = pairs({2: struct.pack("<q", -1)})
    add_arrow(table, columns, lower_bounds=wrapped, upper_bounds=wrapped)
    table.commit()
    assert client.rows(f"from {table.scan()} where large > 5") == [("-8", str(2**64 - 1), "42")]


# ---- Pruning


def test_manifests_that_are_ruled_out_are_not_read(client, tmp_path):
    table = HandMadeTable(tmp_path, [ID, NOTE], [(1, "truncate[10]"), (2, "bucket[1000]")])
    table.append(numbered(5, 15, 25, 35, 45, 55))
    table.commit(manifest_files=1)
    for manifest in table.manifests[:2] + table.manifests[3:]:
        Path(manifest["manifest_path"]).unlink()
    assert ids(client, table, "id between 20 and 29") == [25]
    assert ids(client, table, "note = 'note 25' or note = 'none'") == [25]
    assert ids(client, table, "id is null") == []
    assert client.error(f"from {table.scan()}").sqlstate == "58P01"


def test_an_unknown_transform_prunes_nothing_but_scopes_deletes(client, tmp_path):
    table = HandMadeTable(tmp_path, [ID, NOTE], [(1, "truncate[10]")])
    table.append([{1: 1, 2: "a"}, {1: 11, 2: "a"}], metrics=False)
    table.commit()
    table.delete_equal([2], [{2: "a"}], partition=(0,))
    table.commit()
    table.metadata["partition-specs"][0]["fields"][0]["transform"] = "zorder"
    table.save()
    assert ids(client, table, "id > 0") == [11]


@pytest.mark.threaded
def test_very_many_files_are_opened_only_by_the_scan(client, tmp_path):
    write_iceberg_table(tmp_path, 2100)
    source = f"iceberg_scan('{tmp_path}')"
    assert client.rows(f"select count(*), sum(id) from {source}") == [("21000", "2194500")]
    for path in tmp_path.glob("data/day=1[0-4]/*"):
        path.unlink()
    top = client.rows(f"select id, _pos, right(_file, 20) from {source} order by id desc limit 2")
    assert top == [("209", "9", f"day=20/0000{i}.parquet") for i in range(2)]
    assert client.value(f"select count(*) from {source}") == "21000"
    assert client.value(f"select count(note) from {source} where day >= 0") == "21000"
    assert "Scan" in plan(client, f"from {source}")
    assert len(client.rows(f"from {source} limit 5")) == 5
    few = "(select value + 75 as id from range(1)) few"
    assert client.value(f"select count(*) from {source} join {few} using (id)") == "100"
    assert client.error(f"select sum(id) from {source}").sqlstate == "58P01"


# ---- Deletes

ROW_COUNT = 300_000


@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["positions", "vector", "equalities"])
def test_shortcuts_pass_over_deleted_rows(client, tmp_path, kind):
    # A stretch of each of Roaring's kinds, a whole row group, and both ends.
    rng = random.Random(0)
    deleted = {0, *rng.sample(range(65536), 50), *rng.sample(range(65536, 131072), 5000)}
    deleted |= {*range(150_000, 200_010), ROW_COUNT - 1}
    numbers = pa.array(range(ROW_COUNT))
    table = HandMadeTable(tmp_path, [ID, NOTE, column(3, "run", "long")])
    runs = pc.divide(numbers, 100_000)
    data = add_arrow(table, {1: numbers, 2: numbers.cast("string"), 3: runs})
    table.commit()
    before = f"select count(*), sum(id), max(note) from {table.scan('snapshot_id = 1')}"
    whole = client.rows(before)
    places = pa.array(sorted(deleted))
    if kind == "vector":
        table.delete_vectors({data: deleted})
    elif kind == "equalities":
        add_arrow(table, {1: places}, content=2, equality_ids=[1])
    else:
        add_arrow(
            table, {2147483546: pa.repeat(data.path, len(places)), 2147483545: places}, content=1
        )
    table.commit()

    live = [i for i in range(ROW_COUNT) if i not in deleted]
    source = table.scan()
    early = sum(i < 100_000 for i in live)
    for (columns, rest), expected in {
        ("count(*), count(id), min(id), max(id)", ""): [len(live), len(live), 1, live[-1]],
        ("sum(id), sum(_pos)", ""): [sum(live), sum(live)],
        ("count(*)", "where id >= 100000"): [len(live) - early],
        ("count(*)", "group by run order by run limit 1"): [early],
        ("note, run", "order by id desc limit 1"): [live[-1], 2],
        ("id", "limit 1 offset 100000"): [live[100_000]],
        ("count(*)", "where 1000000 / id > 0"): [len(live)],
        ("count(*)", "tablesample system (99.9) where id between 150000 and 200009"): [0],
        ("count(*)", "join range(149990, 200020) on value = id"): [20],
    }.items():
        query = f"select {columns} from {source} {rest}"
        assert client.rows(query) == [tuple(map(str, expected))], query
    assert client.rows(before) == whole


def test_damaged_deletes_are_named(client, tmp_path):
    table = HandMadeTable(tmp_path, [ID, NOTE])
    (data,) = table.append(numbered(1, 2))
    table.commit()

    def message():
        table.commit()
        error = client.error(f"from {table.scan()}")
        assert error.sqlstate == "XX001"
        del table.files[1:]
        return error.message

    table.delete_positions({data: [2]})
    assert "deletes row 2 of a file with 2 rows" in message()
    table.delete_vectors({data: [2**32]})
    assert f"deletes row {2**32} of a file with 2 rows" in message()
    table.delete_vectors({data: [0]})[0].entry["record_count"] = 2
    assert "but its manifest says 2" in message()
    table.delete_vectors({data: [0]})[0].entry["content_offset"] = 10**6
    assert "beyond the end" in message()
    table.delete_vectors({data: [0]})
    table.delete_vectors({data: [1]})
    assert "more than one deletion vector" in message()
    (vector,) = table.delete_vectors({data: [0]})
    contents = bytearray(Path(vector.path).read_bytes())
    contents[vector.entry["content_size_in_bytes"] - 2] ^= 1
    Path(vector.path).write_bytes(contents)
    assert "checksum does not match" in message()
    table.delete_equal([2], numbered(1), fields=[ID])
    assert 'lacks column "note"' in message()
    table.delete_equal([9], numbered(1))
    assert "compares field 9" in message()
