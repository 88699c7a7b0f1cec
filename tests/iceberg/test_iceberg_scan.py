"""iceberg_scan and iceberg_snapshots over tables that other engines wrote."""

import datetime as dt
import gzip
import json
import shutil
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import parse_transform
from pyiceberg.types import LongType, StringType

from support.binary import run_cli
from support.iceberg_tables import HandMadeTable, column
from support.remote import parquet_bytes

FIXTURES = Path(__file__).parent
UUID = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("warehouse").as_uri()
    catalog = SqlCatalog("tests", uri="sqlite:///:memory:", warehouse=warehouse)
    catalog.create_namespace("n")
    return catalog


@pytest.fixture(scope="module")
def client(module_server):
    return module_server.connect()


def scan(table, options=""):
    return f"iceberg_scan('{table.location()}'{options and ', '}{options})"


def folder_of(table):
    return Path(table.location().removeprefix("file://"))


def objects(client, source, order="1"):
    rows = client.rows(f"select to_json(t) from (from {source} order by {order}) t")
    return [json.loads(text) for (text,) in rows]


def plan(client, query):
    return "\n".join(line for (line,) in client.rows(f"explain {query}"))


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("*/*.json")))
def test_each_snapshot_has_the_rows_that_its_engine_reads(client, tmp_path, name):
    folder = shutil.copytree(FIXTURES / name, tmp_path / name)
    for snapshot, expected in json.loads((folder / "expected.json").read_text()).items():
        source = f"iceberg_scan('{folder}', allow_moved_paths = true, snapshot_id = {snapshot})"
        assert sorted((list(row.values()) for row in objects(client, source)), key=str) == expected
        assert client.value(f"select count(*) from {source}") == str(len(expected))
    error = client.error(f"from iceberg_scan('{folder}')")
    assert error.sqlstate == "42501"  # The recorded folder is beyond the server's.


SCALARS = [
    (pa.bool_(), True, "t", "boolean"),
    (pa.int32(), -7, "-7", "integer"),
    (pa.int64(), 2**40, str(2**40), "bigint"),
    (pa.float32(), 1.5, "1.5", "real"),
    (pa.float64(), 0.1, "0.1", "double precision"),
    (pa.decimal128(20, 3), Decimal("-1.250"), "-1.250", "numeric"),
    (pa.date32(), dt.date(1969, 12, 31), "1969-12-31", "date"),
    (pa.time64("us"), dt.time(1, 2, 3, 4), "01:02:03.000004", "time without time zone"),
    (
        pa.timestamp("us"),
        dt.datetime(2024, 2, 29),
        "2024-02-29 00:00:00",
        "timestamp without time zone",
    ),
    (pa.timestamp("us", "UTC"), 0, "1970-01-01 00:00:00+00", "timestamp with time zone"),
    (pa.string(), "é" * 20, "é" * 20, "text"),
    (pa.binary(), b"\xff\x00", r"\xff00", "bytea"),
    (pa.binary(2), b"ab", r"\x6162", "bytea"),
    (pa.uuid(), UUID.bytes, str(UUID), "uuid"),
]


@pytest.mark.parametrize("version", [1, 2])
def test_every_scalar_type_is_read_and_found(catalog, client, version):
    rows = pa.table({f"c{i}": pa.array([s[1], None], s[0]) for i, s in enumerate(SCALARS)})
    table = catalog.create_table(
        f"n.s{version}", rows.schema, properties={"format-version": version}
    )
    assert client.rows(f"from {scan(table)}") == []
    table.append(rows)
    for i, (_, _, text, kind) in enumerate(SCALARS):
        query = f"select c{i}, pg_typeof(c{i}) from {scan(table)} where c{i} = '{text}'"
        assert client.rows(query) == [(text, kind)]


@pytest.fixture(scope="module")
def evolved(catalog):
    """Three snapshots, with a tag on the first and a branch that grew from it."""
    point = pa.struct([("x", pa.int32()), ("y", pa.string())])
    schema = pa.schema([("id", pa.int32()), ("points", pa.list_(point))])
    table = catalog.create_table("n.evolved", schema)
    table.append(pa.Table.from_pylist([{"id": 1, "points": [{"x": 1, "y": "old"}]}], schema))
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(first, "first").create_branch(first, "side").commit()
    with table.update_schema() as update:
        update.update_column("id", LongType())
        update.rename_column("points.element.x", "z")
        update.delete_column("points.element.y")
    with table.update_schema() as update:
        update.add_column(("points", "element", "y"), StringType())
    schema = table.schema().as_arrow()
    table.append(pa.Table.from_pylist([{"id": 2**40, "points": [{"z": 2, "y": "new"}]}], schema))
    table.append(pa.Table.from_pylist([{"id": 3, "points": []}], schema), branch="side")
    return table


def test_time_travel(client, evolved):
    past = [{"id": 1, "points": [{"x": 1, "y": "old"}]}]
    first = {"id": 1, "points": [{"z": 1, "y": None}]}
    present = [first, {"id": 2**40, "points": [{"z": 2, "y": "new"}]}]
    snapshot = evolved.snapshots()[0]
    time = dt.datetime(1970, 1, 1) + dt.timedelta(milliseconds=snapshot.timestamp_ms)
    for options, expected in {
        "": present,
        "branch = 'main'": present,
        "timestamp = '2999-01-01'": present,  # The last snapshot is another branch's.
        f"snapshot_id = {snapshot.snapshot_id}": past,
        f"snapshot_from_id => {snapshot.snapshot_id}": past,
        f"snapshot_from_timestamp = timestamp '{time}'": past,
        "tag = 'first'": past,
        "ref = 'first'": past,
        "version = 1": past,
        "version = '1', metadata_compression_codec = 'gzip'": past,
        "branch = 'side'": [first, {"id": 3, "points": []}],
    }.items():
        assert objects(client, scan(evolved, options)) == expected, options


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("snapshot_id = 5", "has no snapshot 5"),
        ("timestamp = '2000-01-01'", "has no snapshot from that time or earlier"),
        ("tag = 'side'", 'has no tag "side"'),
        ("branch = 'first'", 'has no branch "first"'),
        ("tag = 'first', snapshot_id = 5", "give only one of"),
        ("version = 99", 'has no metadata of version "99"'),
        ("snapshot = 1", '"snapshot"'),
    ],
)
def test_a_bad_option_is_named(client, evolved, options, message):
    assert message in client.error(f"from {scan(evolved, options)}").message


def test_snapshots_are_listed(client, evolved):
    rows = objects(client, f"iceberg_snapshots('{evolved.metadata_location}')")
    names = "snapshot_id", "parent_id", "manifest_list", "operation", "schema_id"
    assert [[row[name] for name in names] for row in rows] == [
        [each.snapshot_id, each.parent_snapshot_id, each.manifest_list, "append", each.schema_id]
        for each in evolved.snapshots()
    ]
    marks = [(row["is_current"], row["refs"]) for row in rows]
    assert marks == [(False, ["first"]), (True, ["main"]), (False, ["side"])]


def test_a_folder_leads_to_its_newest_metadata(client, evolved, tmp_path):
    metadata = shutil.copytree(folder_of(evolved), tmp_path / "t") / "metadata"
    versions = sorted(metadata.glob("*.json"))
    count = f"select count(*) from iceberg_scan('{tmp_path}/t/', allow_moved_paths = true"
    shutil.copy(versions[1], metadata / f"{versions[-1].name[:6]}rival.metadata.json")
    assert "cannot tell whether" in client.error(f"{count})").message

    shutil.copy(versions[0], metadata / "v1.metadata.json")
    shutil.copy(versions[1], metadata / "v2.metadata.json")
    (metadata / "version-hint.text").write_text("1\n")
    assert client.value(f"{count})") == "1"
    (metadata / "v3.gz.metadata.json").write_bytes(gzip.compress(versions[-1].read_bytes()))
    assert client.value(f"{count})") == "2"

    shutil.copy(versions[1], metadata / "rev-7.json")
    assert client.value(f"{count}, version = 7, version_name_format = 'rev-%s%s.json')") == "1"
    (metadata / "version-hint.text").write_text("../../secret")
    assert "does not name a version" in client.error(f"{count})").message
    assert "no Iceberg table" in client.error(f"from iceberg_scan('{tmp_path}')").message


def test_the_folder_is_not_read_as_plain_files(client, evolved):
    assert "iceberg_scan" in client.error(f"from '{folder_of(evolved)}'").hint


def test_a_table_of_tarn_is_read_wherever_it_lies(client, tmp_path, start_server):
    own = start_server(tmp_path).connect()
    own.execute("create table t as select 1::tinyint as a, {'b': 'text'} as r")
    (folder,) = tmp_path.glob("_tarn/tables/t-*")
    copy = shutil.copytree(folder, tmp_path / "copy")
    own.execute("drop table t")
    assert objects(client, f"iceberg_scan('{copy}')") == [{"a": 1, "r": {"b": "text"}}]


TIMES = [dt.datetime(2023 + i // 4, 1 + i // 2 % 2, 1 + i % 2, i) for i in range(8)]


@pytest.mark.parametrize(
    ("source", "transform", "condition", "ids", "files"),
    [
        ("s", "identity", "s = 'b-2'", [2], "1 of 8"),
        ("s", "truncate[1]", "s > 'c-4'", [5, 6, 7], "2 of 4"),
        ("id", "truncate[2]", "id between 3 and 4", [3, 4], "2 of 4"),
        ("id", "bucket[1000]", "id in (1, 6)", [1, 6], "2 of 8"),
        ("t", "year", "extract(year from t) = 2024", [4, 5, 6, 7], "1 of 2"),
        ("t", "month", "t < '2023-02-01'", [0, 1], "1 of 4"),
        ("t", "day", "t::date = '2024-01-02'", [5], "1 of 8"),
        ("t", "hour", "t >= '2024-02-02 07:00'", [7], "1 of 8"),
    ],
)
def test_partitions_prune_without_metrics(
    catalog, client, source, transform, condition, ids, files
):
    rows = pa.table({"id": range(8), "s": [f"{'abcd'[i // 2]}-{i}" for i in range(8)], "t": TIMES})
    properties = {"write.metadata.metrics.default": "none"}
    table = catalog.create_table(f"n.{uuid.uuid4().hex}", rows.schema, properties=properties)
    with table.update_spec() as update:
        update.add_field(source, parse_transform(transform), "part")
    table.append(rows)
    query = f"select id from {scan(table)} where {condition} order by id"
    assert [int(id_) for (id_,) in client.rows(query)] == ids
    assert f"({files} files)" in plan(client, query)


def test_files_without_ids_are_read_by_the_name_mapping(catalog, client, tmp_path):
    rows = pa.Table.from_pylist([{"a": 1, "r": {"x": 2, "y": 3}}])
    pq.write_table(rows, tmp_path / "plain.parquet")
    table = catalog.create_table("n.mapped", rows.schema)
    table.add_files([str(tmp_path / "plain.parquet")])
    with table.update_schema() as update:
        update.rename_column("a", "b")
        update.rename_column("r.x", "z")
    assert objects(client, scan(table)) == [{"b": 1, "r": {"z": 2, "y": 3}}]
    assert client.value(f"select (r).z from {scan(table)}") == "2"
    table.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
    assert "no name mapping" in client.error(f"from {scan(table)}").message


@pytest.mark.threaded
def test_a_table_in_a_bucket(bucket, proxy, configured, tmp_path):
    table = HandMadeTable(tmp_path / "t", [column(1, "id", "long")], [(1, "truncate[10]")])
    table.recorded = lambda path: f"{bucket.url}/{path.relative_to(tmp_path)}"
    files = table.append([{1: i} for i in range(60)])
    table.commit()
    table.delete_positions({files[0]: [0]})
    table.delete_vectors({files[1]: [0]})
    table.delete_equal([1], [{1: 20}], partition=(20,))
    table.commit(manifest_files=1)
    bucket.put_folder("t", table.folder)
    client = configured(bucket.through(proxy).secrets(), allowed_paths=f"[{bucket.url}]").connect()
    source = f"iceberg_scan('{bucket.url}/t')"
    assert client.value(f"select sum(id) from {source} where id >= 50") == "545"
    assert len({each.path for each in proxy.requests if each.path.endswith(".avro")}) == 2
    assert client.rows(f"select count(*), sum(id) from {source}") == [("57", str(1770 - 30))]


@pytest.mark.parametrize(
    ("marker", "function"),
    [("metadata/v1.metadata.json", "iceberg_scan"), ("_delta_log/0.json", "delta_scan")],
)
def test_a_datastore_takes_no_lakes_folder_for_plain_files(tmp_path, bucket, marker, function):
    for name in ("sales/day=1/removed.parquet", "plain/a.parquet"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(parquet_bytes(n=[1]))
    for name in (f"sales/{marker}", "plain/metadata/notes.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("{}")
    for location in (tmp_path, bucket.put_folder("lake", tmp_path)):
        scripts = ["-c", "SELECT string_agg(name, ' ') FROM system.tables WHERE kind = 'files'"]
        scripts += ["-c", "FROM sales"]
        process = run_cli("open", location, "--format", "csv", *scripts, env=bucket.env())
        assert process.stdout.split()[1:] == ["plain"], process.stderr
        assert "0A000" in process.stderr and function in process.stderr
