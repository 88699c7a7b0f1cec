"""A datastore's files: the log, damage, vacuum, backups, moves, and those of earlier versions."""

import shutil

import pytest

from support import datastore
from support.binary import REPOSITORY, run_cli
from support.power_loss import operations
from support.server import wait_until

SETUP = ["CREATE TABLE t AS SELECT 1 AS x", "INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)"]


@pytest.fixture
def store(tmp_path):
    datastore.run(tmp_path / "store", *SETUP)
    return tmp_path / "store"


def total(folder):
    return datastore.rows(folder, "SELECT sum(x) FROM t")[0][0]


def test_reading_writes_nothing(store, tmp_path):
    trace = tmp_path / "trace"
    datastore.run(store, "BEGIN; FROM t; COMMIT", env={"TARN_IO_TRACE": str(trace)})
    datastore.run(tmp_path, "BEGIN; SELECT 1; COMMIT", "VACUUM", env={"TARN_IO_TRACE": str(trace)})
    assert operations(trace) == []


def test_a_commit_of_one_row_takes_eight_syncs(store, tmp_path):
    trace = tmp_path / "trace"
    datastore.run(store, "INSERT INTO t VALUES (4)", env={"TARN_IO_TRACE": str(trace)})
    assert [operation for operation, *_ in operations(trace)].count("sync") == 8


def test_the_log_stays_short_and_an_idle_server_catches_up(store, start_server):
    client = start_server(store).connect()
    assert client.value("SELECT sum(x) FROM t") == "6"
    comments = [f"COMMENT ON SCHEMA public IS '{number}'" for number in range(200)]
    datastore.run(store, *comments, "INSERT INTO t VALUES (4)")
    assert len(datastore.entries(store)) <= 3 * 64
    assert datastore.entries(store)[0].stem.lstrip("0") != "1"
    assert client.value("SELECT sum(x) FROM t") == "10"


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_the_bounds_of_a_file_admit_its_infinities(tmp_path, kind):
    datastore.run(
        tmp_path,
        f"CREATE TABLE t (c {kind}); INSERT INTO t VALUES ('-infinity'), ('2020-01-01');"
        "INSERT INTO t VALUES ('-infinity'); INSERT INTO t VALUES ('infinity')",
    )
    conditions = ["= '-infinity'", "<= '-infinity'", "> '-infinity'", "= 'infinity'"]
    counts = ", ".join(f"(SELECT count(*) FROM t WHERE c {each})" for each in conditions)
    assert datastore.rows(tmp_path, f"SELECT {counts}") == [("2", "2", "2", "1")]


# ---- Damage


def test_damage_that_leaves_table_metadata_well_formed_is_noticed(store):
    for path in datastore.table_folder(store, "t").glob("metadata/tarn-*.metadata.json"):
        path.write_text(path.read_text().replace('"name":"x"', '"name":"y"'))
    before = datastore.contents(store)
    for statement in ("FROM t", "INSERT INTO t VALUES (4)", "VACUUM FULL"):
        errors = datastore.attempt(store, statement).stderr
        assert "XX001" in errors and ".metadata.json" in errors and "checksum" in errors
    assert datastore.contents(store) == before


DAMAGE = {
    "changed": lambda data: data.replace(b'"name":"t"', b'"name":"u"'),
    "cut": lambda data: data[:-9],
    "empty": lambda _: b"",
}


def check_refused(store, *words):
    before = datastore.contents(store)
    for sql in ("FROM t", "INSERT INTO t VALUES (4)", "VACUUM FULL"):
        process = datastore.attempt(store, sql)
        assert process.returncode == 1, sql
        assert all(word in process.stderr for word in words), process.stderr
    assert datastore.contents(store) == before


@pytest.mark.parametrize("position", [0, -1])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_named_and_left_alone(store, damage, position):
    entry = datastore.entries(store)[position]
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    check_refused(store, entry.name, "damaged")


def test_a_missing_entry_is_named(store):
    entry = datastore.entries(store)[1]
    entry.unlink()
    check_refused(store, entry.name, "damaged")


def test_an_entry_under_another_number_is_damage(store):
    first, second, third = datastore.entries(store)
    shutil.copy(second, third)
    check_refused(store, third.name, "holds entry 2")
    assert first.exists()


def test_a_lost_log_is_not_an_empty_datastore(store):
    shutil.rmtree(store / "_tarn" / "log")
    check_refused(store, "_tarn/log", "damaged")


def test_damaged_table_metadata_is_named_and_left_alone(store):
    (datastore.table_folder(store, "t") / "metadata" / "v3.metadata.json").write_text("{")
    check_refused(store, ".metadata.json")


def test_a_newer_format_is_refused(store):
    entry = datastore.entries(store)[-1]
    entry.write_text(entry.read_text().replace('{"format":1,', '{"format":2,'))
    check_refused(store, entry.name, "version 2", "newer tarn")


def test_copy_cannot_overwrite_a_stored_file(store):
    process = datastore.attempt(store, f"COPY t TO '{datastore.entries(store)[0]}'")
    assert "tables are stored there" in process.stderr
    assert total(store) == "6"


# ---- Vacuum


def test_vacuum_keeps_recent_snapshots_unless_told(store):
    table = datastore.table_folder(store, "t")
    datastore.run(store, "DELETE FROM t WHERE x < 3", "VACUUM", "VACUUM ANALYZE t")
    assert len(datastore.exported(table)["snapshots"]) == 4
    assert len(datastore.files(table / "data")) == 3
    datastore.run(store, "VACUUM t RETAIN 0 HOURS")
    assert len(datastore.exported(table)["snapshots"]) == 1
    assert len(datastore.files(table / "data")) == 1
    assert total(store) == "3"


def test_vacuum_of_one_table_leaves_the_others(store):
    datastore.run(store, "CREATE TABLE u AS FROM t", "DELETE FROM u", "VACUUM FULL t")
    assert len(datastore.files(datastore.table_folder(store, "u") / "data")) == 1


def test_vacuum_removes_only_what_tarn_wrote(store):
    table = datastore.table_folder(store, "t")
    datastore.run(store, f"COPY t TO '{store / 'plain.parquet'}'", "CREATE TABLE u AS FROM t")
    foreign = {table / "data" / "part-0.parquet", table / "metadata" / "notes.txt"}
    for path in foreign:
        path.write_text("someone else's")
    datastore.run(store, "DROP TABLE t, u", "VACUUM")
    assert datastore.files(store) == {*foreign, store / "plain.parquet", *datastore.entries(store)}
    assert list(table.parent.iterdir()) == [table]


def test_vacuum_spares_the_readers_and_writers_of_another_process(store, start_server):
    server = start_server(store)
    reader, writer = server.connect(), server.connect()
    reader.execute("BEGIN; SELECT 1")
    writer.execute("BEGIN; CREATE TABLE u AS SELECT 7 AS x")
    datastore.run(store, "DROP TABLE t", "VACUUM FULL")
    assert reader.value("SELECT sum(x) FROM t") == "6"
    reader.execute("COMMIT")
    writer.execute("COMMIT")
    datastore.run(store, "VACUUM")
    assert datastore.rows(store, "FROM u") == [("7",)]
    assert not list(store.glob("_tarn/tables/t-*"))


@pytest.mark.threaded
def test_the_server_compacts_and_vacuums_by_itself(store, start_server):
    config = datastore.config_with(
        store,
        compact_min_files=3,
        compact_interval="10ms",
        vacuum_interval="10ms",
        snapshot_retention="1ms",
    )
    server = start_server(store, config=config)
    data = datastore.table_folder(store, "t") / "data"
    wait_until(lambda: len(list(data.iterdir())) == 1)
    assert server.connect().value("SELECT sum(x) FROM t") == "6"
    assert "could not" not in server.log()


def test_a_starting_server_repairs_what_outside_readers_see(store, start_server):
    metadata = datastore.table_folder(store, "t") / "metadata"
    (metadata / "v3.metadata.json").unlink()
    (metadata / "version-hint.text").write_text("")
    start_server(store)
    wait_until((metadata / "version-hint.text").read_text)
    assert datastore.exported_row_count(metadata.parent) == 3


# ---- Backing up and moving


def test_a_backup_of_a_live_datastore_can_take_its_place(store, tmp_path, start_server):
    client = start_server(store).connect()
    client.execute("CREATE VIEW v AS SELECT sum(x) FROM t")
    client.execute("BEGIN; INSERT INTO t VALUES (100)")
    assert run_cli("backup", store, tmp_path / "backup").returncode == 0
    client.execute("COMMIT")
    assert client.value("FROM v") == "106"

    shutil.rmtree(store / "_tarn")
    shutil.copytree(tmp_path / "backup", store, dirs_exist_ok=True)
    client.execute("VACUUM")
    assert client.value("FROM v") == "6"
    assert datastore.exported_row_count(datastore.table_folder(store, "t")) == 3
    client.execute("INSERT INTO t VALUES (4)")
    assert total(store) == "10"
    assert total(tmp_path / "backup") == "6"


def test_backups_under_load_are_each_one_snapshot(store, tmp_path):
    datastore.run(store, "CREATE TABLE u AS SELECT 0 AS x")
    move = ["UPDATE t SET x = x - 1 WHERE x < 2; UPDATE u SET x = x + 1", "VACUUM FULL"]
    writer = datastore.start(store, *move * 25)
    copies = [tmp_path / f"backup{number}" for number in range(4)]
    results = [run_cli("backup", store, copy) for copy in copies]
    assert datastore.finish(writer).returncode == 0
    for copy, result in zip(copies, results, strict=True):
        assert result.returncode == 0, result.stderr
        assert datastore.rows(copy, "SELECT sum(x) FROM (FROM t UNION ALL FROM u)") == [("6",)]


def test_a_backup_needs_tables_and_an_empty_folder(store, tmp_path):
    assert "is not empty" in run_cli("backup", store, tmp_path).stderr
    assert "nothing has been stored" in run_cli("backup", tmp_path, tmp_path / "copy").stderr
    assert run_cli("backup", store).returncode == 2


def test_a_moved_datastore_works_and_vacuum_mends_its_paths(store, tmp_path):
    moved = store.rename(tmp_path / "moved")
    assert total(moved) == "6"
    datastore.run(moved, "VACUUM")
    metadata = datastore.exported(datastore.table_folder(moved, "t"))
    assert str(moved) in metadata["location"]
    assert str(moved) in metadata["snapshots"][-1]["manifest-list"]
    assert total(moved) == "6"


# ---- Earlier versions


def test_a_datastore_of_format_1_can_be_read_and_changed(tmp_path, start_server):
    shutil.copytree(REPOSITORY / "tests" / "datastores" / "format-1", tmp_path, dirs_exist_ok=True)
    client = start_server().connect()
    assert client.rows("SELECT id, placed, price, note, quantity FROM shop.orders ORDER BY id") == [
        ("1", "2024-02-29", "1.50", "first", None),
        ("2", "2025-01-01", "40.00", None, None),
        ("4", "2025-12-31", None, "none", "7"),
    ]
    assert client.rows(
        "SELECT u, i, j -> 'a', l[3], s.k, extract(epoch FROM t)::int FROM kinds"
    ) == [("18446744073709551615", "1 mon 2 days", "1", "3", "v", "1735787045")]
    assert client.error("FROM dropped").sqlstate == "42P01"
    assert client.error("DROP TABLE shop.orders").sqlstate == "2BP01"
    assert client.error("INSERT INTO shop.orders (note) VALUES ('no id')").sqlstate == "23502"
    client.execute("INSERT INTO shop.orders (id, price) VALUES (5, 1)")
    client.execute("DELETE FROM shop.orders WHERE id = 1")
    client.execute("VACUUM FULL")
    assert client.value("FROM revenue") == "41.00"
