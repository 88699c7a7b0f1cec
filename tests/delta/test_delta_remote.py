"""Delta tables in a bucket and on a web server, and the requests that reading them takes."""

import json
from urllib.parse import unquote

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from support.binary import run_cli
from support.delta_tables import HandTable, changed, field, metadata, protocol, removal
from support.faulty_proxy import FaultyProxy, Reply

pytestmark = pytest.mark.threaded


def connect(configured, bucket):
    return configured(bucket.secrets(), allowed_paths=json.dumps([bucket.url])).connect()


def ids(client, url, options=""):
    return [
        int(n) for (n,) in client.rows(f"SELECT id FROM delta_scan('{url}'{options}) ORDER BY 1")
    ]


@pytest.fixture
def table(tmp_path):
    """Version N holds the ids 0 to N, up to 20. The log starts at a checkpoint of version 15."""
    table = HandTable(tmp_path / "local")
    actions = [protocol("deletionVectors"), metadata(field("id", "long"))]
    _, vectors = table.write_vectors(*[[1]] * 21)
    for number, vector in enumerate(vectors):
        add = table.add(f"k=a b%/{number}.parquet", {"id": [number, -1]}, deletionVector=vector)
        actions.append(add)
        table.commit(add)
        if number < 15:
            table.commit_path(number).unlink()
        elif number in (15, 18):
            sidecar = table.write_parquet(f"_sidecars/{number}.parquet", actions[2:])
            table.write_parquet(f"{number:020}.checkpoint.parquet", [*actions[:2], sidecar])
    table.actions = actions
    (table.log / "_last_checkpoint").write_text('{"version": 15}')
    return table


def test_a_bucket_is_asked_only_for_what_is_new(configured, bucket, proxy, table):
    def requests_of_query(expected):
        proxy.reset()
        assert ids(client, url) == expected
        return [request.path.rpartition("/")[2] for request in proxy.requests]

    url = bucket.put_folder("t", table.folder)
    client = connect(configured, bucket.through(proxy))
    first = requests_of_query(list(range(21)))
    assert [request.method for request in proxy.requests] == ["GET"] * len(first)
    assert sum(name.endswith(".bin") for name in first) == 1
    assert sorted(name for name in first if name.endswith(".json")) == [
        f"{version:020}.json" for version in (19, 20)
    ]
    requests_of_query(list(range(21)))  # The column cache keeps what is read twice.
    hint, listing = requests_of_query(list(range(21)))
    assert hint == "_last_checkpoint"
    assert f"{15:020}" in proxy.requests[1].path, listing

    bucket.put(f"t/_delta_log/{21:020}.json", json.dumps(removal(table.actions[-1])))
    assert requests_of_query(list(range(20)))[2:] == [f"{21:020}.json"]

    for hint in ('{"version": 18}', '{"version": 19}', '{"version": 99}', '{"vers', None):
        key = "t/_delta_log/_last_checkpoint"
        bucket.put(key, hint) if hint else bucket.delete(key)
        assert ids(client, url) == list(range(20))
        assert ids(client, url, ", version = 16") == list(range(17))
    assert ids(client, url, ", timestamp = 'infinity'") == list(range(20))
    assert client.value(f"SELECT count(*) FROM delta_history('{url}')") == "7"
    assert client.error(f"FROM delta_scan('{url}/absent')").sqlstate == "58P01"


def test_deltalake_in_a_bucket_and_files_from_its_root(configured, bucket, tmp_path):
    url, options = f"{bucket.url}/t", bucket.delta_options()
    rows = pa.table({"id": [0, 1], "part": ["a b", "é/%"]})
    write_deltalake(url, rows, partition_by=["part"], storage_options=options)
    DeltaTable(url, storage_options=options).create_checkpoint()
    other = HandTable(tmp_path / "other")
    adds = [other.add(f"{n}.parquet", {"id": [n]}) for n in (2, 3)]
    bucket.put_folder("adopted files", other.folder)
    paths = ["/adopted%20files/2.parquet", f"s3a://{bucket.name}/adopted%20files/3.parquet"]
    lines = [json.dumps(changed(add, path=path)) for add, path in zip(adds, paths, strict=True)]
    bucket.put(f"t/_delta_log/{1:020}.json", "\n".join(lines))
    client = connect(configured, bucket)
    assert ids(client, url) == [0, 1, 2, 3]
    bucket.put(f"t/_delta_log/{2:020}.json", json.dumps(changed(adds[0], path="s3://other/a")))
    error = client.error(f"FROM delta_scan('{url}')")
    assert (error.sqlstate, error.message) == ("42501", 'permission denied for URL "s3://other/a"')


def test_a_web_server_need_not_list(table):
    def serve(request):
        path = table.folder / unquote(request.path.removeprefix("/t/"))
        if not path.is_file():
            return Reply(404)
        data = path.read_bytes()
        headers = {"ETag": '"1"'}
        if "Range" not in request.headers:
            return Reply(200, data, headers)
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        last = min(last, len(data) - 1)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return Reply(206, data[first : last + 1], headers)

    def count(source):
        process = run_cli("--format", "csv", "-c", f"SELECT count(*) FROM {source}")
        assert process.returncode == 0, process.stderr
        return int(process.stdout.split()[1])

    for _ in range(20):
        table.commit()
    table.commit(removal(table.actions[-1]))
    with FaultyProxy() as server:
        server.inject(serve, times=None)
        assert count(f"delta_scan('{server.endpoint}/t')") == 20
        assert count(f"delta_scan('{server.endpoint}/t', version = 16)") == 17
        assert count(f"delta_history('{server.endpoint}/t')") == 27
        server.reset()
        server.inject(lambda _: Reply(200, b"<html>"), times=None)
        assert (
            "answers for any name" in run_cli("-c", f"FROM delta_scan('{server.endpoint}')").stderr
        )
