"""A location that Pivot writes: tarn reads all of it, and changes nothing there."""

import fcntl
import json
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.buckets import Bucket
from support.datastore import attempt, contents, files, rows
from support.faulty_proxy import FaultyProxy, Reply, s3_error
from support.pivot_location import MANIFEST, PivotLocation
from support.server import Server, wait_until

FORMATS = ["iceberg", None]


def orders(*ids):
    return pa.table({"id": pa.array(ids, pa.int64()), "item": [f"item {i}" for i in ids]})


def config(pivot, own=None, **keys):
    stores = {"shop": {"kind": "pivotlake", "location": str(pivot), "default": True, **keys}}
    if own:
        stores["mine"] = {"kind": "pivotlake", "location": str(own)}
    users = {
        "tester": {"auth": {"method": "trust"}},
        "guest": {"auth": {"method": "trust"}, "admin": False},
    }
    return json.dumps(
        {"server": {"bind": "127.0.0.1:0"}, "workers": 2, "datastores": stores, "users": users}
    )


def copy_statement(text):
    return re.search(r"CREATE TABLE .* AS SELECT [^;\n]*", text)[0]


@pytest.fixture(scope="module", params=FORMATS)
def shop(request, tmp_path_factory):
    """A server on a location that no test changes, with Pivot's lock held and eager upkeep."""
    base = tmp_path_factory.mktemp("shop")
    pivot = PivotLocation(base / "pivot", request.param)
    pivot.create("orders", orders(1, 2))
    pivot.append("orders", orders(3))
    pivot.create("gone", orders(9))
    pivot.drop("gone")
    pivot.create_schema("Sales Ops")
    pivot.create_schema("empty")
    pivot.create("it's", orders(4), "Sales Ops")
    pq.write_table(orders(5), pivot.root / "plain.parquet")
    text = config(pivot.root, base / "own", compact_interval="5ms", vacuum_interval="5ms")
    with (pivot.root / ".pivot.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = contents(pivot.root), set(pivot.root.rglob("*"))
        with Server(base, config=text) as server:
            server.pivot, server.client = pivot, server.connect()
            yield server
        assert (contents(pivot.root), set(pivot.root.rglob("*"))) == before
        assert "could not" not in server.log()


def test_every_form_of_a_name_finds_the_table(shop):
    for name in ["orders", "main.orders", "public.ORDERS", "shop.orders", "shop.main.orders"]:
        assert shop.client.value(f"select sum(id) from {name}") == "6"
    assert shop.client.rows('select * from "Sales Ops"."it\'s"') == [("4", "item 4")]
    assert shop.client.value("select id from plain") == "5"
    assert shop.client.error("select * from gone").sqlstate == "42P01"
    assert shop.client.error("select * from order_s").hint == 'Did you mean "orders"?'
    folder = shop.pivot.folder("orders").name
    assert shop.client.error(f'select * from "{folder}"').sqlstate == "42P01"


def test_the_catalogs_show_it(shop):
    query = shop.client.rows
    mine = "table_schema in ('public', 'Sales Ops', 'empty')"
    assert query(
        f"select table_schema, table_name, table_type, is_insertable_into "
        f"from information_schema.tables where {mine} order by 2"
    ) == [
        ("Sales Ops", "it's", "BASE TABLE", "NO"),
        ("public", "orders", "BASE TABLE", "NO"),
        ("public", "plain", "BASE TABLE", "NO"),
    ]
    assert query("select oid from pg_namespace where nspname = 'public'") == [("2200",)]
    assert query("select 'empty'::regnamespace, current_schema()") == [("empty", "public")]
    assert query(
        "select attname, format_type(atttypid, atttypmod), attnotnull from pg_attribute "
        "where attrelid = 'orders'::regclass order by attnum"
    ) == [("id", "bigint", "f"), ("item", "text", "f")]
    folder = shop.pivot.folder("orders")
    size = str(sum(path.stat().st_size for path in folder.glob("*.parquet")))
    assert query(
        "select reltuples, pg_relation_size(oid) from pg_class where relname = 'orders' "
        "and relnamespace = 2200"
    ) == [("3", size)]
    assert query(
        "select id, total_rows, bytes, kind, location from system.tables "
        "where datastore = 'shop' and name = 'orders'"
    ) == [(folder.name, "3", size, "foreign", str(folder))]
    assert query(
        "select row_count, min_max_stats->'id'->>'max' from system.table_files "
        f"where table_id = '{folder.name}' order by 1"
    ) == [("1", "3"), ("2", "2")]
    assert query(
        f"select name, bytes > 0 from system.columns where table_id = '{folder.name}'"
    ) == [("id", "t"), ("item", "t")]
    listed = run_cli("open", shop.pivot.root, "--format", "csv", "-c", r"\d orders").stdout
    assert "id,bigint" in listed


def test_time_travel(shop):
    first = 1 if shop.pivot.is_iceberg else 0
    assert shop.client.value(f"select count(*) from orders at (version => {first})") == "2"
    assert shop.client.error("select * from orders at (version => 77)").sqlstate == "22023"


CHANGES = [
    "insert into orders values (7, 'x')",
    "update orders set id = 1",
    "delete from orders",
    "merge into orders using plain on false when not matched then do nothing",
    "copy orders from stdin",
    "truncate orders",
    "compact orders",
    "drop table orders",
    "alter table orders add column c int",
    "comment on table orders is 'x'",
    "create or replace table orders (i int)",
]


def test_a_change_is_refused_with_a_statement_that_copies_the_table(shop):
    client = shop.client
    for sql in CHANGES:
        error = client.error(sql)
        assert error.sqlstate == "0A000", sql
        assert error.message == 'cannot change table "orders", which Pivot keeps'
        assert copy_statement(error.hint) == (
            "CREATE TABLE mine.public.orders AS SELECT * FROM shop.public.orders"
        )
    for _ in range(2):  # The second copy needs another name.
        client.execute(copy_statement(client.error('delete from "Sales Ops"."it\'s"').hint))
    client.execute('update mine."it\'s_2" set id = 8')
    assert client.rows('select * from mine."it\'s_2"') == [("8", "item 4")]


def test_nothing_new_is_made_there(shop):
    for sql in [
        "create table fresh (i int)",
        "create table empty.fresh as select 1",
        "create view fresh as select 1",
        "create schema fresh",
        "drop schema empty",
        "alter schema empty rename to other",
        "grant select on orders to guest",
        "grant select on plain to guest",
        "grant usage on schema empty to guest",
        f"copy orders to '{shop.pivot.root}/out.csv'",
    ]:
        error = shop.client.error(sql)
        assert (error.sqlstate, "which Pivot keeps" in error.message) == ("0A000", True), sql
    for sql in [
        "create table if not exists orders (i int)",
        "create schema if not exists main",
        "drop table if exists empty.missing",
        "vacuum",
        "vacuum orders",
        "analyze",
        "analyze orders",
        "create temp table fresh as select * from orders; drop table fresh",
    ]:
        shop.client.execute(sql)


def test_privileges_hold(shop):
    guest = shop.connect(user="guest")
    assert guest.error("select * from orders").sqlstate == "42501"
    assert guest.error("delete from orders").sqlstate == "42501"
    assert guest.rows("select * from system.table_files") == []
    shop.client.execute("create view mine.few as select id from orders where id > 2")
    shop.client.execute("grant select on mine.few to guest")
    assert guest.rows("select * from mine.few") == [("3",)]
    shop.client.execute("create user reader; grant pg_read_all_data to reader")
    assert shop.connect(user="reader").value("select count(*) from orders") == "3"


def test_the_shell_names_a_copy_that_works_in_another_folder(shop, tmp_path):
    refused = attempt(shop.pivot.root, "delete from orders")
    assert attempt(tmp_path, copy_statement(refused.stderr)).returncode == 0
    assert rows(tmp_path, "select sum(id) from orders") == [("6",)]


def test_a_location_that_has_moved_is_read_where_it_is(shop, tmp_path):
    shutil.copytree(shop.pivot.root, tmp_path / "moved")
    [(path,)] = rows(tmp_path / "moved", "select _file from orders where id = 3")
    assert path.startswith(str(tmp_path.resolve()))
    statement = copy_statement(attempt(tmp_path / "moved", "delete from orders").stderr)
    assert rows(tmp_path, f"select _file from {statement.partition(' FROM ')[2]} where id = 3") == [
        (path,)
    ]


@pytest.mark.threaded
@pytest.mark.parametrize("table_format", ["iceberg", "delta"])
def test_later_commits_show_but_not_within_a_transaction(start_server, tmp_path, table_format):
    pivot = PivotLocation(tmp_path / "pivot", table_format)
    pivot.create("orders", orders(1))
    server = start_server(config=config(pivot.root, table_format=table_format))
    held, client = server.connect(), server.connect()
    assert held.value("begin; select count(*) from orders") == "1"
    pivot.append("orders", orders(2))
    pivot.create("later", orders(3))
    assert client.value("select count(*) + (select id from later) from orders") == "5"
    pivot.drop("orders")
    assert client.error("select * from orders").sqlstate == "42P01"
    assert held.value("select count(*) from orders") == "1"
    assert held.error("select * from later").sqlstate == "42P01"
    held.execute("rollback")

    # With no datastore of tarn's own, the hint names one to add.
    assert "metastore" in client.error("create user anyone").hint
    hint = client.error("delete from later").hint
    assert hint.startswith('Add a datastore "own"')
    text = config(pivot.root, tmp_path / "own").replace('"mine"', '"own"')
    assert start_server(config=text).connect().execute(copy_statement(hint)).tag == "SELECT 1"


def test_a_long_history_is_listed_once_in_an_interval(start_server, tmp_path):
    pivot = PivotLocation(tmp_path / "pivot", "iceberg")
    pivot.create("orders", orders(1))
    for number in range(1000):
        (pivot.folder("orders") / "metadata" / f"old-{number}.avro").touch()
    slow, quick = (
        start_server(
            config=json.dumps(json.loads(config(pivot.root)) | {"datastore_refresh_interval": time})
        ).connect()
        for time in ("100000h", "20ms")
    )
    count = "select count(*) from orders"
    assert slow.value(count) == quick.value(count) == "1"
    pivot.append("orders", orders(2))
    wait_until(lambda: quick.value(count) == "2")
    assert slow.value(count) == "1"


@pytest.mark.parametrize("table_format", FORMATS)
def test_an_unreadable_table_does_not_hide_the_others(start_server, tmp_path, table_format):
    pivot = PivotLocation(tmp_path / "pivot", table_format)
    for name in ["good", "damaged", "deleted"]:
        pivot.create(name, orders(1))
    for path in pivot.folder("damaged").rglob("*.json"):
        path.write_text("{")
    shutil.rmtree(pivot.folder("deleted"))
    pivot.manifest["schemas"][0]["table_ids"]["nowhere"] = "0" * 32
    pivot.save()
    client = start_server(config=config(pivot.root)).connect()
    assert client.rows(
        "select name, total_rows from system.tables where datastore = 'shop' order by 1"
    ) == [("damaged", None), ("deleted", None), ("good", "1"), ("nowhere", None)]
    assert client.rows(
        "select distinct table_name from information_schema.columns where table_schema = 'public'"
    ) == [("good",)]
    assert client.error("select * from damaged").sqlstate == "XX001"
    assert 'table "deleted" has no version in' in client.error("select * from deleted").message
    assert 'no location for table "nowhere"' in client.error("select * from nowhere").message


def test_what_pivot_adds_to_delta(tmp_path):
    """Unsigned types, a sort order, NULLs where none are declared, and a file adopted in place."""
    pivot = PivotLocation(tmp_path / "pivot", None)
    pivot.create("t", orders(1))
    adopted = tmp_path / "adopted.parquet"
    pq.write_table(pa.table({"u": pa.array([2**64 - 1, None], pa.uint64())}), adopted)
    override = {"pivot.logicalTypeOverride": "UInt64"}
    fields = [
        {"name": "u", "type": "long", "nullable": False, "metadata": override},
        {"name": "k", "type": "string", "nullable": True, "metadata": {}},
    ]
    table = {"id": "x", "partitionColumns": ["k"], "configuration": {"pivot.sortBy": "k,u"}}
    file = {"path": str(adopted), "size": adopted.stat().st_size, "partitionValues": {"k": "a"}}
    actions = [
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
        {"metaData": table | {"schemaString": json.dumps({"type": "struct", "fields": fields})}},
        {"add": file},
    ]
    [commit] = (pivot.folder("t") / "_delta_log").glob("*.json")
    commit.write_text("\n".join(map(json.dumps, actions)))
    assert rows(pivot.root, "select u, k, u is null from t") == [
        (str(2**64 - 1), "a", "f"),
        ("", "a", "t"),
    ]
    assert rows(
        pivot.root,
        "select sorting_keys, partition_key, partition, total_rows, attnotnull "
        "from system.tables join system.table_files on id = table_id, pg_attribute "
        "where name = 't' and attrelid = 't'::regclass and attname = 'u'",
    ) == [("k,u", "k", "k=a", "2", "f")]


def test_main_stays_the_default_beside_schemas_with_tarns_names(tmp_path):
    pivot = PivotLocation(tmp_path, None)
    for number, schema in enumerate(["main", "public", "system"]):
        if number > 0:
            pivot.create_schema(schema)
        pivot.create("t", orders(number), schema)
    names = ["t", "main.t", "public.t", '"default".system.t', '"default.system".t']
    query = "select " + ", ".join(f"(select id from {name})" for name in names)
    assert rows(tmp_path, query) == [("0", "0", "1", "2", "2")]
    assert rows(tmp_path, "set search_path = public; select id from t")[-1] == ("1",)
    assert rows(tmp_path, "select schemaname from pg_tables where tablename = 't' order by 1") == [
        ("default.system",),
        ("main",),
        ("public",),
    ]


@pytest.mark.parametrize(("name", "text"), [(MANIFEST, '{"version": 0}'), (".pivot.lock", "123")])
def test_an_empty_location_is_pivots_too(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert rows(tmp_path, "select count(*) from pg_tables where schemaname = 'public'") == [("0",)]
    assert "which Pivot keeps" in attempt(tmp_path, "create table t (i int)").stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "json"),
        ("[]", '"version" is missing'),
        ('{"version": 1, "table_format": "hudi"}', 'the table format "hudi" is not supported'),
        ('{"version": 1, "schemas": [{"name": "a", "table_ids": []}]}', '"table_ids" is not'),
    ],
)
def test_a_damaged_manifest_is_named_and_nothing_is_written(tmp_path, text, message):
    (tmp_path / MANIFEST).write_text(text)
    errors = attempt(tmp_path, "create table t (i int)").stderr
    assert MANIFEST in errors
    assert message in errors
    assert [path.name for path in tmp_path.iterdir()] == [MANIFEST]


def test_naming_the_other_format_is_an_error(tmp_path):
    PivotLocation(tmp_path / "pivot", None)
    (tmp_path / "c.yaml").write_text(config(tmp_path / "pivot", table_format="iceberg"))
    errors = run_cli("server", "--check", "--config", tmp_path / "c.yaml").stderr
    assert '"table_format" is iceberg, but Pivot keeps delta tables' in errors


@pytest.mark.parametrize("table_format", FORMATS)
def test_a_location_in_a_bucket(bucket, proxy, start_server, tmp_path, table_format):
    pivot = PivotLocation(tmp_path / "pivot", table_format)
    pivot.create("orders", orders(1))
    url = bucket.put_folder("lake/v1", pivot.root)
    text = config(url + "/", tmp_path / "own", compact_interval="5ms", vacuum_interval="5ms")
    text = json.dumps(json.loads(text) | {"datastore_refresh_interval": "50ms"})
    client = start_server(config=text, env=bucket.through(proxy).env()).connect()
    assert client.rows("select tablename from pg_tables where schemaname = 'public'") == [
        ("orders",)
    ]
    pivot.append("orders", orders(2))
    # As Pivot does, it publishes a version only after the files that it names.
    for path in sorted(files(pivot.root), key=lambda path: path.suffix == ".json"):
        key = f"lake/v1/{path.relative_to(pivot.root)}"
        if not bucket.keys(key):
            bucket.put(key, path.read_bytes())
    wait_until(lambda: client.value("select sum(id) from orders") == "3")
    assert client.execute(copy_statement(client.error("delete from orders").hint)).tag == "SELECT 2"
    assert client.error("create table fresh (i int)").sqlstate == "0A000"
    assert client.error(f"copy orders to '{url}/out.csv'").sqlstate == "0A000"
    client.execute("vacuum")
    assert {request.method for request in proxy.requests} <= {"GET", "HEAD"}


@pytest.mark.parametrize("hint", [None, "00000000000000001400", "00000000000000009999", "x"])
def test_the_hint_only_says_where_a_long_listing_starts(tmp_path, hint):
    """The store is a mock that has 2,500 versions of a table, and gives out none of them."""
    names = [f"t/metadata/v{number:020}.metadata.json" for number in range(1, 2501)]
    manifest = {
        "version": 1,
        "table_format": "iceberg",
        "schemas": [{"name": "main", "table_ids": {"t": "t"}}],
        "table_locations": {"t": "t"},
    }
    objects = {MANIFEST: json.dumps(manifest), "t/metadata/pivot-version-hint.text": hint}
    listed = []

    def answer(request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        if "list-type" not in query:
            text = objects.get(url.path.removeprefix("/b/"))
            return (
                Reply(200, text.encode(), {"ETag": '"1"'}) if text else s3_error(404, "NoSuchKey")
            )
        after = query.get("continuation-token") or query.get("start-after", "")
        found = [
            name for name in names if name > after and name.startswith(query.get("prefix", ""))
        ]
        page = found[: min(int(query.get("max-keys", 1000)), 1000)]
        listed.extend(page)
        body = "".join(f"<Contents><Key>{name}</Key><Size>1</Size></Contents>" for name in page)
        if len(page) < len(found):
            body += "<IsTruncated>true</IsTruncated>"
            body += f"<NextContinuationToken>{page[-1]}</NextContinuationToken>"
        return Reply(200, f"<ListBucketResult>{body}</ListBucketResult>".encode())

    with FaultyProxy() as store:
        store.inject(answer, times=None)
        env = Bucket(None, "b", store.endpoint).env()
        assert names[-1] in attempt("s3://b", "select * from t", env=env).stderr
    assert (names[1200] in listed) == (hint != "00000000000000001400")
