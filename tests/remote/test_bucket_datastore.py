"""A datastore in a bucket does what one on a disk does, in few requests."""

import re

import pytest
from pyiceberg.table import StaticTable

from support import datastore
from support.binary import REPOSITORY, run_cli
from support.bucket_store import ENTRY, PREFIX, refuse
from support.faulty_proxy import s3_error
from support.remote import parquet_bytes
from support.server import wait_until

TOUR = [
    "CREATE SCHEMA sales",
    "CREATE TABLE sales.t (id int NOT NULL, part int, note text) PARTITIONED BY (part)",
    "INSERT INTO sales.t SELECT i, i % 3, 'n' || i FROM range(12) r(i)",
    "INSERT INTO sales.t VALUES (12, 0, 'late')",
    "UPDATE sales.t SET note = 'changed' WHERE id = 4",
    "DELETE FROM sales.t WHERE id IN (2, 5)",
    "MERGE INTO sales.t USING (VALUES (1), (20)) s(id) ON t.id = s.id"
    " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1, 'merged')",
    "ALTER TABLE sales.t ADD COLUMN extra int DEFAULT 7",
    "CREATE VIEW v AS SELECT part, count(*) AS n FROM sales.t GROUP BY part",
    "BEGIN; CREATE TABLE u AS FROM v; SAVEPOINT s; TRUNCATE u; INSERT INTO u VALUES (9, 9);"
    " ROLLBACK TO s; INSERT INTO sales.t VALUES (21, 2, 'both', 0); COMMIT",
    "COMPACT sales.t FINAL",
    "ANALYZE sales.t",
    "SELECT count(*) FROM sales.t AT (VERSION => 1)",
    "VACUUM FULL",
]
CONTENTS = ["FROM sales.t ORDER BY id", "FROM u ORDER BY part", "FROM v ORDER BY part"]


def kinds(proxy):
    """The requests so far, such as "PUT data", which are then forgotten."""
    names = {
        "list": r"list-type",
        "entry": ENTRY,
        "data": r"\.parquet",
        "hint": r"version-hint",
        "export": r"/v\d+\.metadata",
        "metadata": r"/metadata/",
        "other": "",
    }
    found = [
        f"{request.method} {next(n for n, p in names.items() if re.search(p, request.path))}"
        for request in proxy.requests
    ]
    proxy.reset()
    return found


@pytest.mark.unsanitized
def test_statements_give_what_they_do_on_a_disk(bucket_store, tmp_path):
    assert bucket_store.run(*TOUR) == datastore.run(tmp_path, *TOUR)
    assert bucket_store.run(*CONTENTS) == datastore.run(tmp_path, *CONTENTS)
    on_disk = [str(path) for path in datastore.files(tmp_path)]
    for kind in (r"\.parquet", r"\.avro", r"\.metadata\.json"):
        assert len(bucket_store.keys(kind)) == sum(bool(re.search(kind, p)) for p in on_disk)

    properties = bucket_store.bucket.iceberg_properties()
    table = StaticTable.from_metadata(bucket_store.table_url("t"), properties)
    found = sorted(table.scan().to_arrow()["id"].to_pylist())
    assert found == [0, 3, 4, 6, 7, 8, 9, 10, 11, 12, 20, 21]


def test_plain_files_are_tables_and_can_be_adopted_and_copied(bucket_store):
    bucket = bucket_store.bucket
    bucket.put(f"{PREFIX}/one.parquet", parquet_bytes(n=[1, 2]))
    bucket.put(f"{PREFIX}/many/a.parquet", parquet_bytes(n=[10]))
    bucket.put(f"{PREFIX}/many/b.parquet", parquet_bytes(n=[20]))
    bucket.put("elsewhere/c.parquet", parquet_bytes(n=[300]))
    client = bucket_store.serve().connect()
    assert client.value("SELECT sum(n) FROM (FROM one UNION ALL FROM many)") == "33"
    adopt = "CREATE TABLE {} (n bigint) WITH (with_pre_existing_parquets = '{}')".format
    assert client.error(adopt("far", "/elsewhere")).sqlstate == "42501"
    assert client.error(adopt("far", "../elsewhere")).sqlstate == "22023"
    bucket_store.run(adopt("far", "/elsewhere"))
    client.execute(adopt("near", "many"))
    client.execute(f"COPY far TO '{bucket_store.location}/far.csv'")
    client.execute(f"COPY near FROM '{bucket_store.location}/far.csv' (HEADER)")
    assert bucket_store.values("SELECT sum(n) FROM (FROM near UNION ALL FROM far)") == ["630"]
    client.execute("DROP TABLE near, far")
    client.execute("VACUUM FULL")
    assert bucket_store.keys("/tables/") == []
    assert sum(key.endswith(".parquet") for key in bucket.keys("")) == 4


def test_reading_writes_nothing(bucket_store):
    bucket_store.run("CREATE TABLE t AS SELECT 1 AS n")
    proxy = bucket_store.proxy
    denials = [
        proxy.inject(lambda _: s3_error(403, "AccessDenied"), method=method, times=None)
        for method in ("PUT", "POST", "DELETE")
    ]
    server = bucket_store.serve(proxied=True, vacuum="true", vacuum_interval="10ms")
    client = server.connect()
    assert client.rows("BEGIN; FROM pg_tables; FROM system.snapshots; FROM t") == [("1",)]
    client.execute("COMMIT")
    wait_until(lambda: sum("version-hint" in request.path for request in proxy.requests) >= 3)
    assert [denial.fired for denial in denials] == [0, 0, 0]
    assert "could not" not in server.log()
    assert client.error("INSERT INTO t VALUES (2)").sqlstate == "42501"
    assert client.error("DROP TABLE t").sqlstate == "42501"
    assert client.rows("FROM t") == [("1",)]


def test_a_commit_makes_few_requests_and_a_hot_query_none(bucket_store):
    client = bucket_store.serve(proxied=True).connect()
    client.execute("CREATE TABLE t AS SELECT 1 AS n")
    kinds(bucket_store.proxy)
    client.execute("INSERT INTO t VALUES (2)")
    requests = kinds(bucket_store.proxy)
    del requests[2 : requests.index("PUT metadata")]  # A slow machine lists once more.
    assert requests[:7] == ["GET list", "PUT data", *["PUT metadata"] * 3, "PUT entry", "GET list"]
    assert [*sorted(requests[7:9]), *requests[9:]] == ["GET hint", "PUT export", "PUT hint"]
    assert client.value("SELECT sum(n) FROM t") == "3"
    assert set(kinds(bucket_store.proxy)) == {"GET data"}
    assert client.value("SELECT sum(n) FROM t") == "3"
    assert kinds(bucket_store.proxy) == []


def test_a_rollback_leaves_no_object(bucket_store):
    client = bucket_store.serve().connect()
    client.execute("CREATE TABLE t (n int) PARTITIONED BY (n)")
    before = bucket_store.keys()
    client.execute("BEGIN; INSERT INTO t FROM range(20); CREATE TABLE u AS FROM t")
    assert len(bucket_store.keys(r"\.parquet")) == 21
    client.execute("ROLLBACK")
    assert bucket_store.keys() == before


def test_servers_see_their_own_commits_at_once_and_others_in_time(bucket_store):
    bucket_store.run("CREATE TABLE t AS SELECT 1 AS n")
    slow = bucket_store.serve(refresh="1h")
    reader, writer = slow.connect(), slow.connect()
    quick = bucket_store.serve(refresh="50ms").connect()
    assert quick.value("SELECT count(*) FROM t") == "1"
    writer.execute("INSERT INTO t VALUES (2)")
    assert reader.value("SELECT count(*) FROM t") == "2"
    wait_until(lambda: quick.value("SELECT count(*) FROM t") == "2")
    quick.execute("INSERT INTO t VALUES (3)")
    assert reader.value("SELECT count(*) FROM t") == "2"
    assert writer.execute("UPDATE t SET n = n + 1").tag == "UPDATE 3"
    assert reader.value("SELECT sum(n) FROM t") == "9"


def test_a_datastore_that_is_made_anew_is_not_taken_for_the_old(bucket_store):
    client = bucket_store.serve(refresh="1ms").connect()
    for value in ("1", "2"):
        for key in bucket_store.keys("/_tarn/"):
            bucket_store.bucket.delete(key)
        bucket_store.run(f"CREATE TABLE t AS SELECT {value}")
        assert client.value("FROM t") == value


def test_a_lost_log_is_not_taken_for_an_empty_datastore(bucket_store):
    bucket_store.run("CREATE TABLE t AS SELECT 1")
    for key in bucket_store.keys(ENTRY):
        bucket_store.bucket.delete(key)
    before = bucket_store.keys()
    assert "XX001" in datastore.finish(bucket_store.start("VACUUM FULL")).stderr
    assert bucket_store.keys() == before


def test_backups_go_into_a_bucket_and_out_of_it(bucket_store, tmp_path):
    def back_up(source, destination):
        return run_cli("backup", source, destination, env=bucket_store.bucket.env())

    first, last = tmp_path / "first", tmp_path / "last"
    datastore.run(first, "CREATE TABLE t AS SELECT 1 AS n", "CREATE VIEW v AS SELECT sum(n) FROM t")
    assert back_up(first, bucket_store.location).returncode == 0
    assert "is not empty" in back_up(first, bucket_store.location).stderr
    bucket_store.run("INSERT INTO t VALUES (2)", "VACUUM FULL")
    assert bucket_store.values("FROM v") == ["3"]
    assert back_up(bucket_store.location, last).returncode == 0
    datastore.run(last, "INSERT INTO t VALUES (4)", "VACUUM FULL")
    assert datastore.rows(last, "FROM v") == [("7",)]


def test_storage_format_1_can_be_moved_into_a_bucket(bucket_store):
    folder = REPOSITORY / "tests" / "datastores" / "format-1"
    bucket_store.bucket.put_folder(PREFIX, folder)
    listing = (
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname !~ '^(pg_|inf|sys)'"
    )
    queries = [f"FROM {name} ORDER BY ALL" for (name,) in datastore.rows(folder, listing)]
    assert queries
    assert bucket_store.run("VACUUM FULL", *queries) == datastore.run(folder, *queries)


def test_a_location_cannot_have_an_empty_name(bucket):
    for path in ("//shop", "/a//shop"):
        process = run_cli("open", bucket.url + path, "-c", "SELECT 1", env=bucket.env())
        assert process.returncode == 1 and "two slashes in a row" in process.stderr


def test_a_server_starts_while_a_bucket_is_down_unless_that_is_the_default(
    bucket_store, start_server, tmp_path
):
    bucket_store.run("CREATE TABLE t AS SELECT 7")
    bucket_store.proxy.inject(refuse, times=None)
    with pytest.raises(AssertionError, match="BadRequest"):
        bucket_store.serve(proxied=True)
    old = f"datastores:\n  old: {{kind: pivotlake, location: '{bucket_store.location}'}}\n"
    config = bucket_store.reached(proxied=True).server_config(tmp_path)
    client = start_server(config=config.replace("datastores:\n", old)).connect()
    assert client.value("CREATE TABLE own AS SELECT 1; FROM own") == "1"
    assert client.error("FROM old.t").sqlstate == "58030"

    warnings = []
    client.pgconn.notice_handler = lambda notice: warnings.append(notice.error_message.decode())
    tables = "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables"
    tables += " WHERE schemaname <> 'pg_catalog'"
    assert client.value(tables) == "own"
    assert len(warnings) == 1 and "some tables are not listed" in warnings[0]
    client.execute("ANALYZE")

    bucket_store.proxy.reset()
    assert client.value("FROM old.t") == "7"
    assert client.value(tables) == "own t"
    bucket_store.proxy.inject(refuse, times=None)  # Its log is at hand now, but not its files.
    assert client.value(tables).startswith("own") and len(warnings) == 2
