"""Delta's log: replay, checkpoints, time travel, paths and damage, on tables built by hand."""

import json
import os
import shutil

import pytest

from support.delta_tables import HandTable, changed, field, metadata, protocol, removal
from support.remote import rows_of

ID = field("id", "long")
UUID = "80a083e8-7026-4e79-81be-64bd76c43a11"


@pytest.fixture(scope="module")
def client(module_server):
    return module_server.connect()


@pytest.fixture
def table(tmp_path):
    return HandTable(tmp_path / "t")


def ids(client, scan):
    return [int(cell) for (cell,) in client.rows(f"SELECT id FROM {scan}")]


def grow(table, count):
    """Version N holds the ids 0 to N. Gives the actions that make up the last."""
    actions = [protocol(), metadata(ID)]
    for number in range(count):
        actions.append(table.add(f"{number}.parquet", {"id": [number]}))
        table.commit(*(actions if number == 0 else actions[-1:]))
    return actions


def clean_up(table, versions):
    for version in versions:
        table.commit_path(version).unlink()


def test_the_newest_action_on_a_file_counts(client, table):
    a, b, c = (table.add(f"{n}.parquet", {"id": [n]}) for n in range(3))
    table.commit({"commitInfo": {}}, protocol(), metadata(ID))
    table.commit(a, b, {"txn": {"appId": "x", "version": 1}}, {"unheardOf": [1]})
    table.commit(removal(a), c, {"cdc": {"path": "_change_data/absent.parquet"}})
    table.commit(a, changed(b, dataChange=False))
    table.commit(removal(a), removal(b), removal(c))
    found = [ids(client, table.scan_with(f"version = {version}")) for version in range(5)]
    assert [sorted(version) for version in found] == [[], [0, 1], [1, 2], [0, 1, 2], []]
    assert client.execute(f"SELECT * FROM {table.scan}").columns == ["id"]


def test_other_files_in_the_log_are_passed_over(client, table):
    grow(table, 2)
    for name in (
        f"{2:020}.json.tmp",
        f".{2:020}.json",
        f"{1:020}.crc",
        "2.json",
        "9" * 20 + ".json",
    ):
        (table.log / name).write_text("nonsense")
    (table.log / f"{0:020}.{5:020}.compacted.json").write_text("nonsense")
    (table.log / "_staged_commits").mkdir()
    assert ids(client, table.scan) == [0, 1]


def write_checkpoint(table, kind, actions):
    start = f"{table.version:020}.checkpoint"
    actions = [*actions, {"remove": {"path": "0.parquet.old"}}]
    if kind == "classic":
        table.write_parquet(f"{start}.parquet", actions)
    elif kind == "parts":
        for part in range(3):
            table.write_parquet(f"{start}.{part + 1:010}.{3:010}.parquet", actions[part::3])
    elif kind == "json":
        table.write_json(f"{start}.{UUID}.json", [{"checkpointMetadata": {}}, *actions])
    else:
        sidecars = [
            table.write_parquet(f"_sidecars/s {n}.parquet", actions[2 + n :: 2]) for n in (0, 1)
        ]
        write = table.write_json if kind.endswith("json") else table.write_parquet
        write(f"{start}.{kind}", [*actions[:2], *sidecars])


@pytest.mark.parametrize(
    "kind", ["classic", "parts", "json", "parquet", f"{UUID}.parquet", f"{UUID}.json"]
)
def test_a_checkpoint_stands_for_the_commits_up_to_it(client, table, kind):
    actions = grow(table, 4)
    write_checkpoint(table, kind, actions)
    clean_up(table, range(4))
    assert sorted(ids(client, table.scan)) == [0, 1, 2, 3]
    table.commit(removal(actions[3]), table.add("4.parquet", {"id": [4]}))
    assert sorted(ids(client, table.scan)) == [0, 2, 3, 4]
    assert sorted(ids(client, table.scan_with("version = 3"))) == [0, 1, 2, 3]
    error = client.error(f"SELECT * FROM {table.scan_with('version = 2')}")
    assert error.sqlstate == "22023"
    assert "cleaned out of its log" in error.message
    assert error.hint == "The oldest checkpoint is of version 3."


@pytest.mark.parametrize("fault", ["missing part", "empty", "cut", "no sidecar", "no metadata"])
def test_an_unusable_checkpoint_gives_way_to_the_commits(client, table, fault):
    actions = grow(table, 3)
    kind = {"missing part": "parts", "no sidecar": "parquet"}.get(fault, "classic")
    write_checkpoint(table, kind, actions[2:] if fault == "no metadata" else actions)
    victim = max(table.log.glob("_sidecars/*" if fault == "no sidecar" else "*.parquet"))
    if fault in ("empty", "cut"):
        victim.write_bytes(victim.read_bytes()[: 100 * (fault == "cut")])
    elif fault != "no metadata":
        victim.unlink()
    assert ids(client, table.scan) == [0, 1, 2]
    clean_up(table, [0])
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == ("58P01" if fault == "no sidecar" else "XX001")
    assert ("commit 0 is missing" if fault == "missing part" else victim.name) in error.message


def test_a_gap_is_an_error_and_never_an_older_version(client, table):
    grow(table, 4)
    assert ids(client, table.scan) == [0, 1, 2, 3]
    clean_up(table, [2])
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == "XX001"
    assert "commit 2 is missing" in error.message
    assert ids(client, table.scan_with("version = 1")) == [0, 1]


def test_a_table_that_is_written_anew_is_not_taken_for_the_old_one(client, table):
    grow(table, 2)
    assert ids(client, table.scan) == [0, 1]
    shutil.rmtree(table.folder)
    table = HandTable(table.folder)
    table.commit(protocol(), metadata(ID), table.add("7.parquet", {"id": [7]}))
    table.commit(table.add("8.parquet", {"id": [8]}))
    assert ids(client, table.scan) == [7, 8]


# ---- Time travel


def at(client, table, instant):
    return len(ids(client, table.scan_with(f"timestamp = {instant}"))) - 1


def set_file_times(table, seconds):
    for version, second in enumerate(seconds):
        os.utime(table.commit_path(version), (second, second))


def test_time_goes_by_the_commit_files(client, table):
    grow(table, 4)
    set_file_times(table, [1000, 2000, 1500, 86400])
    times = ["1000", "1999.999", "2000", "2000.001", "86399", "4e9"]
    assert [at(client, table, f"to_timestamp({time})") for time in times] == [0, 0, 1, 2, 2, 3]
    assert client.rows(
        f"SELECT version, extract(epoch FROM timestamp)::real FROM delta_history('{table.folder}')"
    ) == [("3", "86400"), ("2", "2000.001"), ("1", "2000"), ("0", "1000")]
    assert at(client, table, "DATE '1970-01-02'") == 3
    client.execute("BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'")
    assert at(client, table, "'1970-01-02 08:59'") == 2
    client.execute("ROLLBACK")
    error = client.error(f"SELECT * FROM {table.scan_with('timestamp = to_timestamp(999)')}")
    assert error.sqlstate == "22023"
    assert error.hint == "Its oldest is version 0, of 1970-01-01 00:16:40+00."


@pytest.mark.parametrize("first_recorded", [0, 3])
def test_a_time_in_the_commit_outranks_that_of_its_file(client, table, first_recorded):
    add = table.add("0.parquet", {"id": [0]})
    for version in range(70):
        info = {"inCommitTimestamp": 1000 * (100 + version)} if version >= first_recorded else {}
        named = metadata(ID, field(f"v{version}", "long"))
        table.commit({"commitInfo": info}, protocol(), named, add)
    set_file_times(table, [100 + v if v < first_recorded else 10**9 for v in range(70)])
    for version in (0, 2, 3, 4, 35, 36, 68, 69):
        for second in (100 + version, 100.9 + version):
            scan = table.scan_with(f"timestamp = to_timestamp({second})")
            assert client.execute(f"SELECT * FROM {scan}").columns[1] == f"v{version}"
    history = f"delta_history('{table.folder}') WHERE timestamp = to_timestamp(100 + version)"
    assert client.value(f"SELECT count(*) FROM {history}") == "70"
    assert (
        client.error(f"FROM {table.scan_with('timestamp = to_timestamp(99)')}").sqlstate == "22023"
    )


def test_history_takes_any_commit_info(client, table):
    info = {"operation": "WRITE", "operationParameters": {"mode": "Append"}, "readVersion": "?"}
    table.commit(protocol("unheardOf"), metadata(ID), {"commitInfo": info})
    table.commit()
    columns = (
        "version, operation, parameters ->> 'mode', read_version, commit_info -> 'readVersion'"
    )
    assert client.rows(f"SELECT {columns} FROM delta_history('{table.folder}')") == [
        ("1", None, None, None, None),
        ("0", "WRITE", "Append", None, '"?"'),
    ]


@pytest.mark.parametrize(
    ("options", "sqlstate", "message"),
    [
        ("version = 2", "22023", "has no version 2"),
        ("version = -1", "22023", 'option "version" must be a whole number'),
        ("timestamp = 'soon'", "22023", 'option "timestamp" must be a timestamp'),
        ("timestamp = 20240131", "22023", 'option "timestamp" must be a timestamp'),
        ("version = 0, timestamp = now()", "22023", "not both"),
        ("versoin = 0", "42601", 'delta_scan has no option "versoin"'),
    ],
)
def test_bad_options(client, table, options, sqlstate, message):
    grow(table, 2)
    error = client.error(f"SELECT * FROM {table.scan_with(options)}")
    assert error.sqlstate == sqlstate
    assert message in error.message


# ---- Paths


def test_paths_are_uri_references(client, table, tmp_path):
    names = [
        "a b/100%.parquet",
        "k=%2F/é+#?.parquet",
        *(f"../out side/{n}.parquet" for n in range(4)),
    ]
    adds = [table.add(name, {"id": [number]}) for number, name in enumerate(names)]
    for number, start in enumerate(["", "file:", "file://", "file://localhost"]):
        adds[2 + number]["add"]["path"] = f"{start}{tmp_path}/out%20side/{number}.parquet"
    table.commit(protocol(), metadata(ID), *adds)
    assert ids(client, table.scan) == [0, 1, 2, 3, 4, 5]
    assert ids(client, f"delta_scan('file://{table.folder}/')") == [0, 1, 2, 3, 4, 5]
    spelled_otherwise = ["a b/100%.parquet", f"file://{tmp_path}/out%20side/%30.parquet"]
    table.commit(*({"remove": {"path": path}} for path in spelled_otherwise))
    assert ids(client, table.scan) == [1, 3, 4, 5]


@pytest.mark.parametrize("way", ["absolute", "dots", "vector", "commit", "sidecar", "log", "table"])
def test_the_log_cannot_name_what_sql_could_not(start_server, tmp_path, way):
    outside = HandTable(tmp_path / "outside")
    secret = grow(outside, 1)[2]
    table = HandTable(tmp_path / "served" / "t")
    actions = grow(table, 1)
    if way in ("absolute", "dots"):
        start = outside.folder if way == "absolute" else "%2E%2E/../outside"
        table.commit(changed(secret, path=f"{start}/0.parquet"))
    elif way == "vector":
        path, [vector] = outside.write_vectors([0])
        vector |= {"storageType": "p", "pathOrInlineDv": str(path)}
        table.commit(changed(actions[2], deletionVector=vector))
    elif way == "commit":
        table.commit_path(1).symlink_to(outside.commit_path(0))
    elif way == "sidecar":
        write_checkpoint(table, "parquet", actions)
        (table.log / "_sidecars").rename(outside.folder / "sidecars")
        (table.log / "_sidecars").symlink_to(outside.folder / "sidecars")
    elif way == "log":
        shutil.rmtree(table.log)
        table.log.symlink_to(outside.log)
    client = start_server(table.folder.parent, workers=1).connect()
    assert client.error(f"FROM {(outside if way == 'table' else table).scan}").sqlstate == "42501"


# ---- Refusals and damage


def test_a_folder_without_a_log_is_no_table(client, tmp_path):
    for function in ("delta_scan", "delta_history"):
        error = client.error(f"SELECT * FROM {function}('{tmp_path}')")
        assert (error.sqlstate, error.message) == (
            "58P01",
            f'there is no Delta table at "{tmp_path}"',
        )


@pytest.mark.parametrize(
    ("action", "named"),
    [
        (protocol("deletionVectors", "catalogManaged"), 'reader feature "catalogManaged"'),
        (protocol(version=4), "reader version 4"),
        (changed(metadata(ID), format={"provider": "orc"}), 'format "orc"'),
        (metadata(ID, properties={"delta.columnMapping.mode": "guess"}), 'mode "guess"'),
    ],
)
def test_what_would_give_wrong_rows_is_refused_by_name(client, table, action, named):
    writing_only = changed(protocol(version=2), writerFeatures=["unheardOf"])
    table.commit(writing_only, metadata(ID), table.add("0.parquet", {"id": [0]}))
    table.commit(action)
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == "0A000"
    assert named in error.message
    assert ids(client, table.scan_with("version = 0")) == [0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"add": {"path": "a", "si', '0001.json": a line is not a JSON object'),
        ("[]", "a line is not a JSON object"),
        ({"add": {"size": 1}}, "a file has no path"),
        ({"add": {"path": "a"}}, 'file "a" has no valid size'),
        ({"add": {"path": "a%00", "size": 1}}, "holds a NUL"),
        ({"protocol": {}}, '"minReaderVersion" is missing'),
        (metadata(ID, ID), 'two columns named "id"'),
        (metadata({"name": "id"}), '"id" has no type'),
        (metadata(ID, partition_by=["day"]), 'partition column "day" is not in its schema'),
    ],
)
def test_damage_is_named(client, table, line, message):
    grow(table, 1)
    table.commit_path(1).write_text(line if isinstance(line, str) else json.dumps(line))
    error = client.error(f"SELECT * FROM {table.scan}")
    assert error.sqlstate == "XX001"
    assert message in error.message


@pytest.mark.unsanitized
def test_the_list_of_files_is_held_only_once(table):
    """Their statistics take 20 MB, and a count opens none of them."""
    stats = json.dumps({"numRecords": 2, "padding": "x" * 10_000})
    table.commit(protocol(), metadata(ID))
    for first in range(0, 2000, 50):
        numbers = range(first, first + 50)
        table.commit(*({"add": {"path": f"{n}", "size": 1, "stats": stats}} for n in numbers))
    count = f"SELECT count(*) FROM {table.scan}"
    assert rows_of(count, {}, "--memory", "32m", "--workers", "2") == [["4000"]]
