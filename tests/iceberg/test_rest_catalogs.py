"""Datastores that an Iceberg REST catalog keeps."""

import json
import re
import socket
import time

import pyarrow as pa
import pytest
from pyiceberg.catalog.rest import RestCatalog as RestClient

from support.binary import run_cli
from support.rest_catalog import RefusalError, RestCatalog

ODD = 'a/b?c&d=%20 +é"'
NEVER = "100000h"
COUNT = "select count(*) from sales.orders"


def numbers(*values):
    return pa.table({"n": pa.array(values, pa.int64())})


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with RestCatalog(tmp_path_factory.mktemp("catalog")) as catalog:
        catalog.create(("sales",), "orders", numbers(1, 2, 3))
        catalog.create(("sales",), "Returns", numbers(4))
        catalog.create(("sales", "eu", "north"), "orders", numbers(5))
        catalog.create((ODD, "x.y"), ODD, numbers(6))
        catalog.create(("main",), "bare", numbers(7))
        yield catalog


@pytest.fixture
def catalog(filled):
    filled.reset()
    return filled


@pytest.fixture
def serve(start_server, tmp_path):
    """Connects to a server that has the catalog as `lake`, beside a default datastore."""

    def start(uri, interval=NEVER, secret=None, **keys):
        config = {
            "server": {"bind": "127.0.0.1:0"},
            "workers": 2,
            "datastore_refresh_interval": interval,
            "datastores": {
                "lake": {"kind": "iceberg", "uri": uri, **keys},
                "home": {"kind": "pivotlake", "location": str(tmp_path), "default": True},
            },
            "users": {"tester": {"auth": {"method": "trust"}}},
        }
        if secret:
            config["datastores"]["lake"]["secret"] = "login"
            config["secrets"] = {"login": {"type": "iceberg", **secret}}
        return start_server(config=json.dumps(config), env={"TARN_HTTP_ATTEMPTS": "2"}).connect()

    return start


def shell(uri, sql, *flags, **env):
    return run_cli("open", "--kind", "iceberg", uri, "--format", "csv", *flags, "-c", sql, env=env)


def answer(*arguments, **env):
    process = shell(*arguments, **env)
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()[1:]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def test_pyiceberg_accepts_the_test_server(catalog):
    catalog.tokens, catalog.warehouse, catalog.overrides = set(), "w", {"prefix": "p"}
    client = RestClient(
        "c",
        uri=catalog.uri,
        warehouse="w",
        credential=":".join(catalog.client),
        **{"oauth2-server-uri": f"{catalog.uri}/v1/oauth/tokens"},
    )
    assert client.list_namespaces(("sales", "eu")) == [("sales", "eu", "north")]
    assert ("sales", "Returns") in client.list_tables("sales")
    assert client.load_table((ODD, "x.y", ODD)).scan().to_arrow() == numbers(6)


@pytest.mark.parametrize(
    "overrides", [{}, {"prefix": "ws/main%7Cw", "namespace-separator": "%1E"}], ids=str
)
def test_names_at_any_depth(catalog, overrides):
    catalog.overrides, catalog.page_size = overrides, 1
    names = [
        "sales.returns",
        "sales.eu.north.orders",
        '"sales.eu.north".orders',
        '"default".sales.eu.north.orders',
        f"{quoted(ODD + '.x.y')}.{quoted(ODD)}",
        "bare",
    ]
    query = "select " + ", ".join(f"(select n from {name})" for name in names)
    assert answer(catalog.uri + "/", query) == ["4,5,5,5,6,7"]


def test_only_what_a_query_names_is_asked_for_and_only_once(catalog, serve):
    client = serve(catalog.uri)
    assert client.value("select 1") == "1"
    assert catalog.requests == []
    for _ in range(2):
        assert client.value("select count(*) from lake.sales.orders") == "3"
    assert [path for path in catalog.paths() if path != "/v1/namespaces"] == [
        "/v1/config",
        "/v1/namespaces/sales/tables",
        "/v1/namespaces/sales/tables/orders",
    ]
    assert client.rows(
        "select schemaname, tablename from pg_tables where schemaname like 'lake%' order by 1, 2"
    ) == [
        ("lake", "bare"),
        (f"lake.{ODD}.x.y", ODD),
        ("lake.sales", "Returns"),
        ("lake.sales", "orders"),
        ("lake.sales.eu.north", "orders"),
    ]
    assert sum("/tables/" in path for path in catalog.paths()) == 1
    assert client.rows(
        "select column_name, data_type from information_schema.columns where table_name = 'Returns'"
    ) == [("n", "bigint")]
    assert sum("/tables/" in path for path in catalog.paths()) == 2
    assert client.rows("select type, data_path from system.datastores where name = 'lake'") == [
        ("iceberg", catalog.uri)
    ]
    assert client.value("select total_rows from system.snapshots where table_name = 'bare'") == "1"
    assert sum("/tables/" in path for path in catalog.paths()) == 3
    client.execute("select drop_cache()")
    client.execute("table lake.bare")
    assert sum("/tables/" in path for path in catalog.paths()) == 4


def test_writes_are_refused_with_a_statement_that_copies(catalog, serve, tmp_path):
    client = serve(catalog.uri)
    error = client.error("insert into lake.sales.eu.north.orders values (1)")
    assert error.message == 'cannot change table "orders", which an Iceberg catalog keeps'
    client.execute(error.hint.partition(": ")[2])
    client.execute("create view both_kinds as select * from orders, lake.sales.returns r(m)")
    assert client.rows("select * from both_kinds") == [("5", "4")]
    assert client.error("create table lake.sales.t (i int)").sqlstate == "0A000"
    assert client.execute("copy orders to 'out.csv'").tag == "COPY 1"

    copy = re.search("CREATE TABLE [^;\n]*", shell(catalog.uri, "truncate bare").stderr)[0]
    copied = run_cli("open", tmp_path / "new", "--format", "csv", "-c", copy, "-c", "table bare")
    assert copied.stdout.split()[-1] == "7"


@pytest.mark.threaded
def test_commits_show_after_the_interval_but_not_within_a_transaction(serve, tmp_path):
    (tmp_path / "lake").mkdir()
    with RestCatalog(tmp_path / "lake") as catalog:
        table = catalog.create(("a",), "t", numbers(1))
        client = serve(catalog.uri, interval="1ms")
        assert client.value("begin; select count(*) from lake.a.t") == "1"
        table.append(numbers(2))
        catalog.create(("b",), "t", numbers(3))
        assert client.value("select count(*) from lake.a.t") == "1"
        client.execute("commit")
        assert client.value("select count(*) + (select n from lake.b.t) from lake.a.t") == "5"

        # A snapshot that has been rolled back is in the table's metadata, but is not its present.
        table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()
        later = "at (timestamp => now() + interval '1 hour')"
        assert client.value(f"select count(*) from lake.a.t {later}") == "1"


def test_the_catalogs_configuration_and_the_users(catalog):
    catalog.warehouse = "s3://w/a b"
    catalog.defaults = {"header.X-One": "default", "header.X-Two": "default", "prefix": "no"}
    catalog.overrides = {"header.X-Three": "override", "prefix": "p"}
    flags = ["--warehouse", catalog.warehouse, "--property", "rest-page-size=1"]
    flags += ["--property", "header.X-Two=a=b", "--property=header.X-Three=user"]
    assert answer(catalog.uri, COUNT, *flags) == ["3"]
    headers = catalog.requests[-1].headers
    assert [headers[f"X-{n}"] for n in ("One", "Two", "Three")] == ["default", "a=b", "override"]
    assert headers["X-Iceberg-Access-Delegation"] == "vended-credentials"
    assert catalog.requests[1].fields == {"pageSize": "1"}
    errors = shell(catalog.uri, COUNT, "--warehouse", "other").stderr
    assert "HTTP 404: Unknown warehouse" in errors
    assert "Check --warehouse" in errors


@pytest.mark.parametrize("reply", [(400, {}, {}), (200, {"namespaces": [["sales"], ["x"]]}, {})])
def test_a_catalog_without_nesting(catalog, reply):
    catalog.intercept = lambda request: "parent" in request.fields and reply
    query = "select nspname from pg_namespace where nspname ~ 'sales|x$'"
    assert answer(catalog.uri, query) == ["sales"]


def test_a_token(catalog, serve):
    catalog.tokens = {"right"}
    assert answer(catalog.uri, COUNT, PIVOT_ICEBERG_TOKEN="right") == ["3"]
    assert "Check PIVOT_ICEBERG_TOKEN or" in shell(catalog.uri, COUNT).stderr
    assert serve(catalog.uri, secret={"token": "right"}).value("select n from lake.bare") == "7"
    error = serve(catalog.uri, secret={"token": "hunter2"}).error("select n from lake.bare")
    assert (error.sqlstate, error.hint.endswith('Check the secret "login".')) == ("28000", True)
    assert "hunter2" not in error.message


def test_client_credentials_and_their_renewal(catalog, serve):
    def issued():
        return [request for request in catalog.requests if request.path.endswith("/tokens")]

    catalog.tokens = set()
    secret = {"credential": ":".join(catalog.client), "oauth2_scope": "ROLE:ALL"}
    client = serve(catalog.uri, secret=secret)
    assert client.value("select n from lake.bare") == "7"
    assert [request.fields["scope"] for request in issued()] == ["ROLE:ALL"]

    catalog.tokens, catalog.token_seconds = set(), 0  # Revoked, and the next ends at once.
    assert client.value("select n from lake.sales.returns") == "4"
    tokens = [request.headers["Authorization"] for request in catalog.requests[-4:]]
    assert tokens[0] is tokens[2] is None
    assert tokens[1] != tokens[3]

    errors = shell(catalog.uri, COUNT, PIVOT_ICEBERG_CREDENTIAL="id:hunter2").stderr
    assert "could not get a token from" in errors
    assert "HTTP 401: Unknown client" in errors
    assert "hunter2" not in errors


@pytest.mark.parametrize(("name", "value"), [("TOKEN", "hunter2"), ("CREDENTIAL", "id:hunter2")])
def test_a_refusal_that_repeats_the_login_is_not_quoted(catalog, name, value):
    catalog.intercept = lambda request: (401, {"error": {"message": "hunter2 is wrong"}}, {})
    errors = shell(catalog.uri, COUNT, **{f"PIVOT_ICEBERG_{name}": value}).stderr
    assert "HTTP 401" in errors and "hunter2" not in errors


def test_credentials_go_only_to_the_host_that_they_are_for(catalog, tmp_path):
    with RestCatalog(tmp_path) as other:
        other.tokens = catalog.tokens = set()
        catalog.overrides = {"uri": other.uri, "oauth2-server-uri": f"{other.uri}/tokens"}
        catalog.token_seconds = 0
        login = {"PIVOT_ICEBERG_CREDENTIAL": ":".join(catalog.client)}
        assert answer(catalog.uri, COUNT, **login) == ["3"]
        catalog.intercept = lambda request: (307, {}, {"Location": other.uri + request.path})
        assert "HTTP 307" in shell(catalog.uri, COUNT, **login).stderr
        assert "HTTP 307" in shell(catalog.uri, COUNT, PIVOT_ICEBERG_TOKEN="t").stderr
        assert other.requests == []

        catalog.reset()
        catalog.tokens = other.tokens
        login["PIVOT_ICEBERG_OAUTH2_SERVER_URI"] = f"{other.uri}/sso/tokens"
        assert answer(catalog.uri, COUNT, **login) == ["3"]
        assert other.paths() == ["/sso/tokens"]
        assert "s3cr" not in repr([(r.fields, str(r.headers)) for r in catalog.requests])


def test_what_cannot_be_read_does_not_hide_the_rest(catalog):
    def forbid(request):
        if request.path.endswith(("/Returns", "north/tables")):
            raise RefusalError(403, "Not yours")

    catalog.intercept = forbid
    query = "select table_name from information_schema.columns where table_schema ~ 'sales'"
    process = shell(catalog.uri, query)
    assert process.stdout.split() == ["table_name", "orders"]
    assert process.stderr.count("WARNING") == 1
    assert 'could not list namespace "sales.eu.north"' in process.stderr
    assert 'could not load table "Returns"' in shell(catalog.uri, "table sales.returns").stderr


def test_a_catalog_that_is_down_spares_the_other_datastores(serve):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = serve(f"http://127.0.0.1:{unused.getsockname()[1]}")
        client.execute("create table t as select 1")
        assert client.value("select count(*) from pg_tables where tablename = 't'") == "1"
        error = client.error("select * from lake.a.t")
        assert (error.sqlstate, error.message.startswith('datastore "lake": ')) == ("58030", True)
        assert '"uri"' in error.hint


def test_a_catalog_that_stalls_can_be_cancelled(serve):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = serve(f"http://127.0.0.1:{silent.getsockname()[1]}")
        client.set(statement_timeout=50)
        assert client.error("select * from lake.a.t").sqlstate == "57014"


@pytest.mark.parametrize(
    ("ending", "body", "message"),
    [
        ("/config", b"<html>", "the reply is not a JSON object"),
        ("/namespaces", {"namespaces": ["sales"]}, "a namespace is not a JSON array"),
        ("/namespaces", {"next-page-token": "same"}, "the catalog gave one page twice"),
        ("/tables", {"identifiers": [{}]}, '"name" is missing'),
        ("/orders", {}, '"metadata" is missing'),
        (
            "/orders",
            {"metadata": {"location": "/t"}, "config": {"scan-planning-mode": "server"}},
            '("scan-planning-mode") is not supported',
        ),
    ],
)
def test_replies_that_cannot_be_used(catalog, ending, body, message):
    catalog.intercept = lambda request: request.path.endswith(ending) and (200, body, {})
    assert message in shell(catalog.uri, COUNT).stderr


def test_vended_credentials_serve_only_their_table(bucket, proxy, serve, tmp_path):
    keys = bucket.iceberg_properties()
    (tmp_path / "lake").mkdir()
    with RestCatalog(tmp_path / "lake", bucket.url, **keys) as catalog:
        tables = {name: catalog.create(("a",), name, numbers(1, 2)) for name in "stu"}
        wrong = keys | {"s3.secret-access-key": "wrong"}
        ends = {"s3.session-token-expires-at-ms": str(int(time.time() * 1000))}
        catalog.table_extras = {
            "s": {"config": keys},
            "t": {
                "config": wrong,
                "storage-credentials": [
                    {"prefix": bucket.url, "config": wrong},
                    {"prefix": tables["t"].location(), "config": keys | ends},
                ],
            },
            "u": {"config": {"s3.endpoint": catalog.uri}},
        }
        own = bucket.through(proxy).env()
        assert answer(catalog.uri, "select sum(s.n * t.n) from a.s, a.t", **own) == ["9"]
        assert len(proxy.requests) == 0

        # Without vended keys the process's own are used, and they stay with their own endpoint.
        assert answer(catalog.uri, "select sum(s.n * u.n) from a.s, a.u", **own) == ["9"]
        assert len(proxy.requests) > 0
        assert all(path.startswith("/v1/") for path in catalog.paths())

        # Keys that are about to end are asked for again, whatever the interval.
        client = serve(catalog.uri, properties=keys)
        catalog.requests.clear()
        for _ in range(2):
            assert client.value("select count(*) from lake.a.s, lake.a.t, lake.a.u") == "8"
        loads = [path[-1] for path in catalog.paths() if "/tables/" in path]
        assert sorted(loads) == ["s", "t", "t", "u"]
