"""The server's configuration: what it accepts, and how it names what it refuses."""

import re
import socket
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.client import Client
from support.faulty_proxy import FaultyProxy
from support.logins import make_certificate

USERS = "users: {pivot: {auth: {method: trust}}}\n"
ANY_PORT = "server: {bind: '127.0.0.1:0'}\n"

CURRENT_LAYOUT = """\
memory: 256m
workers: 3
datastore_refresh_interval: 30s
server:
  bind: 127.0.0.1:0
datastores:
  other: {kind: pivot, location: ./other, compact: false, vacuum: false, default_schema: main}
  shop: {kind: pivotlake, location: ./data, default: true}
users:
  first: &trusted
    auth: {method: trust}
  pivot: *trusted
"""

OLD_LAYOUT = """\
server:
  bind: 127.0.0.1:0
  memory: 256MB
  workers: 3
  refresh_interval: 1m
metastore:
  datastores:
    shop:
      kind: delta
      location: data
  users:
    pivot:
      auth:
        method: trust
"""


EVERY_KEY_OF_PIVOT = """\
memory: 80%
workers: 12
spill_directory: spill
datastore_refresh_interval: 500ms
log: info,dispatch=debug
disk_cache: {dir: cache, size: 10GB, max_objects: 100}
network_bandwidth: 12.5gbit
server: {bind: '127.0.0.1:6432', tls: {cert: CERTIFICATE, key: KEY_FILE}}
metastore: {kind: file, path: empty.yaml}
datastores:
  shop: {kind: pivotlake, location: data, default: true, table_format: iceberg,
         default_schema: main, compact: true, compact_bytes: 128m, compact_merge_bytes: 1g,
         compact_min_files: 2, compact_parallelism: 3, vacuum: false}
  history: {kind: pivot, location: 's3a://history/v1/', table_format: deltalake}
  finance: {kind: iceberg, uri: 'MOCK', warehouse: w, secret: login, properties: {a: 1}}
secrets:
  keys: {type: s3, scope: 's3://history/', region: eu-north-1, endpoint: 'MOCK',
         access_key_id: i, secret_access_key: k}
  open: {type: s3, anonymous: true, endpoint: 'MOCK'}
  google: {type: gcs, scope: 'gs://b', credentials_file: empty.yaml}
  login: {type: iceberg, credential: 'a:b', oauth2_server_uri: 'MOCK/t', oauth2_scope: s}
  token: {type: iceberg, token: t}
users:
  a: {auth: {method: trust}}
  b: {auth: {method: password, password: p}}
  c:
    auth:
      method: scram-sha-256
      verifier: pivot-scram-sha-256$4096:c2FsdA==$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=
"""


@pytest.fixture
def hits(tmp_path):
    (tmp_path / "data").mkdir()
    pq.write_table(pa.table({"UserID": [7, 8, 7]}), tmp_path / "data" / "hits.parquet")


def refusal(tmp_path, contents):
    """The message with which the server refuses to start."""
    (tmp_path / "c.yaml").write_bytes(contents.encode(errors="surrogateescape"))
    process = run_cli("server", "--config", "c.yaml", cwd=tmp_path)
    assert (process.returncode, process.stdout) == (1, "")
    return process.stderr.splitlines()[0]


@pytest.mark.parametrize(
    "text",
    [CURRENT_LAYOUT, OLD_LAYOUT, "\ufeff" + CURRENT_LAYOUT.replace("\n", "\r\n")],
    ids=["current", "old", "bom-crlf"],
)
def test_layouts(start_server, hits, text):
    server = start_server(config=text)
    assert "3 workers and 256.0 MiB" in server.log()
    assert server.connect(user="pivot").value("SELECT sum(UserID) FROM hits") == "22"


def test_the_articles_configuration_and_query(start_server, hits, shared):
    workloads = (shared / "workloads.md").read_text()
    text = re.search(r"```yaml\n(.*?)```", workloads, re.DOTALL)[1]
    sql = re.search(r'-c "(SELECT .*)"', workloads)[1]
    server = start_server(config=text.replace(":5440", ":0"))
    assert server.connect(user="pivot", dbname="pivot").value(sql) == "2"


def test_memory_is_a_share_of_the_machine(start_server):
    def budget_mib(line):
        log = start_server(config=line + ANY_PORT + USERS).log()
        amount, unit = re.search(r"([\d.]+) ([MGT])iB", log).groups()
        return float(amount) * 1024 ** "MGT".index(unit)

    whole = budget_mib("memory: 100%\n")
    assert budget_mib("memory: 10%\n") == pytest.approx(whole * 0.1, rel=0.1)
    assert budget_mib("") == pytest.approx(whole * 0.6, rel=0.1)
    assert budget_mib("memory: 1000t\n") == pytest.approx(whole, rel=0.1)


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    ("bind", "host"), [("localhost", "127.0.0.1"), ("localhost", "::1"), ("[::1]", "::1")]
)
def test_addresses(start_server, bind, host):
    if host == "::1" and not has_ipv6():
        pytest.skip("this machine has no IPv6")
    server = start_server(config=f"server: {{bind: '{bind}:0'}}\n" + USERS)
    assert server.host == bind
    with Client(f"host={host} port={server.port} user=pivot gssencmode=disable") as client:
        assert client.value("SELECT 1") == "1"


def test_trust_beyond_loopback_needs_the_opt_in(tmp_path):
    for address in ("0.0.0.0:0", "[::]:0"):
        message = refusal(tmp_path, f"server:\n  bind: '{address}'\n" + USERS)
        assert message.startswith('tarn: c.yaml:2: "server.bind": other machines could connect')
    # The port is taken, so the server gets as far as binding and yet exposes nothing.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"0.0.0.0:{taken.getsockname()[1]}"
        opted_in = f"server: {{bind: '{address}', allow_remote_trust: true}}\n"
        assert f"could not listen on {address}" in refusal(tmp_path, opted_in + USERS)


def test_clients_may_name_the_configurations_neighbour_but_not_itself(start_server):
    server = start_server(cwd=tempfile.gettempdir())  # The configuration lies under this.
    neighbour = server.config_path.with_name("t.parquet")
    pq.write_table(pa.table({"n": [1]}), neighbour)
    client = server.connect()
    assert client.value(f"SELECT * FROM read_parquet('{neighbour}')") == "1"
    assert client.error(f"SELECT * FROM read_parquet('{server.config_path}')").sqlstate == "42501"


def catalog(keys):
    return f"datastores: {{d: {{kind: iceberg, {keys}}}}}"


def store(keys):
    return f"datastores:\n  d:\n    kind: pivotlake\n    {keys}\n"


def auth(keys):
    return f"users:\n  u:\n    auth:\n      {keys}\n"


REFUSALS = [
    ("", '1: no "users"'),
    ("workers: 1\nusers:\n", '2: "users": no "users"'),
    ("just text", "1: expected lines"),
    ("\nworker: 2", '2: "worker": unknown key'),
    ("server:\n  prot: 1", '2: "server.prot": unknown key'),
    ("workers: 1\n\nworkers: 2", '3: duplicate key "workers", first given on line 1'),
    ("users:\n  a: {}\n  a: {}", '3: duplicate key "users.a"'),
    ("memory: 1g\nserver:\n  memory: 1g", '3: "server.memory": conflicts with "memory" on line 1'),
    ("workers:", '1: "workers": the value is missing'),
    ("workers: [1]", '1: "workers": expected a single value'),
    ("workers: 0", '1: "workers": expected a whole number from 1 to 1024, not "0"'),
    ("workers: 4294967297", '1: "workers": expected a whole number'),
    ("memory: 1.5g", '1: "memory": expected a size'),
    ("memory: 1m", '1: "memory": expected a size of at least 2m'),
    ("memory: 101%", '1: "memory": expected 1% to 100%'),
    ("server: 5432", '1: "server": expected lines'),
    ("server: {bind: 127.0.0.1}", '1: "server.bind": expected an address and port'),
    ("server: {bind: '127.0.0.1:65536'}", '1: "server.bind": expected an address and port'),
    ("server: {bind: '[:1'}", '1: "server.bind": expected an address and port'),
    ("server: {startup_timeout: 0s}", '1: "server.startup_timeout": expected an interval'),
    ("server:\n  tls: {cert: a}", '2: "server.tls": the key "key" is missing'),
    ("server: {allowed_paths: /tmp}", '1: "server.allowed_paths": expected a list'),
    ("server: {allowed_paths: [gone]}", '1: "server.allowed_paths": there is no folder "gone"'),
    ("secrets: {a: {type: ftp}}", '1: "secrets.a": expected "type" to be s3, gcs or iceberg'),
    ("secrets: {a: {type: s3, access_key_id: k}}", '1: "secrets.a": expected both'),
    ("secrets: {a: {type: s3, scope: 'gs://b'}}", '1: "secrets.a.scope": expected a location'),
    ("secrets: {a: {type: s3}, b: {type: s3}}", '1: "secrets.b": "a" has the same scope'),
    ("secrets: {a: {type: iceberg}}", '1: "secrets.a": expected either "token" or "credential"'),
    ("metastore: {kind: file}", '1: "metastore": the key "path" is missing'),
    ("log: verbose", '1: "log": expected off, error, warn, info, debug or trace, not "verbose"'),
    ("log_format: xml", '1: "log_format": expected logfmt or json, not "xml"'),
    ("server: {statement_timeout: 5}", '1: "server.statement_timeout": expected an interval'),
    ("server: {idle_session_timeout: 600h}", '1: "server.idle_session_timeout": expected at most'),
    (store("default: true"), '2: "datastores.d": the key "location" is missing'),
    (store("default: maybe"), '4: "datastores.d.default": expected true or false'),
    (store("location: ftp://b/p"), '4: "datastores.d.location": expected a folder or a file://'),
    (store("uri: http://c"), '4: "datastores.d.uri": this key goes only with "kind: iceberg"'),
    (store("table_format: hudi"), '4: "datastores.d.table_format": expected iceberg or delta'),
    (
        store("table_format: delta\n    location: ."),
        '4: "datastores.d.table_format": tarn writes only iceberg',
    ),
    (store("compact_bytes: big"), '4: "datastores.d.compact_bytes": expected a size such as 64m'),
    ("datastores: {d: {kind: iceberg}}", '1: "datastores.d": the key "uri" is missing'),
    ("datastores: {d: {kind: hive}}", '1: "datastores.d.kind": expected pivotlake or iceberg'),
    (catalog("uri: c"), '1: "datastores.d.uri": expected a URL that starts with http://'),
    (catalog("uri: 'http://a:b@c'"), '1: "datastores.d.uri": the URL cannot hold a user name'),
    (catalog("compact: true"), '1: "datastores.d.compact": this key goes only with "kind: pivotl'),
    (catalog("uri: 'http://c', secret: s"), '1: "datastores.d.secret": there is no secret of this'),
    (
        catalog("uri: 'http://c', secret: s") + "\nsecrets: {s: {type: s3}}",
        '1: "datastores.d.secret": the secret "s" has type s3, not iceberg',
    ),
    (
        catalog("uri: 'http://c', warehouse: a, properties: {warehouse: b}"),
        '1: "datastores.d.properties.warehouse": "warehouse" is given both by this and by another',
    ),
    (
        catalog("uri: 'http://c', properties: {rest.sigv4-enabled: true}"),
        '1: "datastores.d": logging in to a catalog by "sigv4" is not supported',
    ),
    (
        "datastores:\n  a: &s {kind: pivot, location: x}\n  b: *s",
        '1: "datastores": one of them needs "default: true"',
    ),
    (
        "datastores:\n  a: {kind: pivot, location: x, default: true}\n  b: {default: true}",
        '3: "datastores.b.default": conflicts with "datastores.a.default" on line 2',
    ),
    ("users: {u: {}}", '1: "users.u": the key "auth" is missing'),
    (auth("method: password"), '3: "users.u.auth": the key "password" is missing'),
    (auth("method: ident"), '4: "users.u.auth.method": expected password, scram-sha-256, trust'),
    (auth("password: hush"), '3: "users.u.auth": the key "method" is missing'),
    (auth("{method: trust, password: x}"), '3: "users.u.auth": the key "password" goes only with'),
    (auth("password: ''"), '4: "users.u.auth.password": the value is empty'),
    (auth("password: {env: NO_SUCH}"), '4: "users.u.auth.password": the environment variable'),
    ("users: {pg_u: {auth: {method: trust}}}", '1: "users.pg_u": this name is reserved'),
    ("server:\n\tbind: x", "2: invalid YAML"),
    ("workers: 1\n# caf\udce9 noir", "2: invalid YAML"),
    ("workers: 1\n---\nmemory: 1g", "2: a second YAML document"),
    ("server: &s {bind: *s}", '1: "server.bind": there is no such anchor'),
    ('"a\\0b": 1', "1: text cannot hold a NUL"),
    ("[" * 100 + "]" * 100, "1: nested too deeply"),
]


@pytest.mark.parametrize(("contents", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_the_file_line_and_key(tmp_path, contents, message):
    assert refusal(tmp_path, contents).startswith(f"tarn: c.yaml:{message}")


def test_aliases_cannot_multiply_without_limit(tmp_path):
    levels = [f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    assert "more than 100000 values" in refusal(tmp_path, "\n".join(["k0: &a0 x", *levels]))


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    for path, reason in ((tmp_path / "none.yaml", "No such file"), (tmp_path, "Is a directory")):
        process = run_cli("server", "--config", path)
        assert process.returncode == 1 and f'"{path}": {reason}' in process.stderr


def test_pivots_variable_sets_the_default_share_of_memory(start_server):
    def budget(**options):
        size, unit = re.search(r"([\d.]+) (\w)iB of memory", start_server(**options).log()).groups()
        return float(size) * 1024 ** "KMGT".index(unit)

    share = {"PIVOT_MEMORY_PCT": "30"}
    assert budget(env=share) == pytest.approx(budget() / 2, rel=0.1)
    assert budget(env=share, memory="64m") == 64 * 1024
    errors = run_cli("-c", "select 1", env={"PIVOT_MEMORY_PCT": "all"}).stderr
    assert "PIVOT_MEMORY_PCT: expected a whole number from 1 to 100" in errors


def test_every_key_of_pivot_is_taken(tmp_path):
    files = make_certificate(tmp_path, "server")
    text = EVERY_KEY_OF_PIVOT.replace("CERTIFICATE", str(files["cert"]))
    text = text.replace("KEY_FILE", str(files["key"]))
    (tmp_path / "empty.yaml").write_text("{}")
    with FaultyProxy() as mock:
        (tmp_path / "c.yaml").write_text(text.replace("MOCK", mock.endpoint))
        process = run_cli("server", "--config", "c.yaml", "--check", cwd=tmp_path)
    assert (process.returncode, process.stderr, mock.requests) == (0, "", [])


def test_a_key_that_is_null_is_unset(tmp_path):
    (tmp_path / "c.yaml").write_text(
        USERS + "workers: null\ndisk_cache: ~\nmetastore: null\nserver: {tls: null}\n"
        "secrets: {s: {type: s3, scope: null, region: null, endpoint: null}}\n"
        "datastores: {d: {kind: pivot, location: ., compact_bytes: null}}\n"
    )
    process = run_cli("server", "--config", "c.yaml", "--check", cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    assert 'the key "location" is missing' in refusal(tmp_path, store("location: null"))


@pytest.mark.parametrize("scheme", ["file://", "file://localhost", "FILE:"])
def test_every_spelling_of_a_file_url_is_one_location(tmp_path, hits, scheme):
    sql = "SELECT count(*) FROM hits"
    process = run_cli("open", f"{scheme}{tmp_path}/data", "--format", "csv", "-c", sql)
    assert process.stdout.split() == ["count", "3"], process.stderr
