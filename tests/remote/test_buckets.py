"""Reading and writing files in a real S3-compatible server."""

import gzip
import io
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.faulty_proxy import s3_error
from support.remote import error_of, parquet_bytes, rows_of


def test_each_format_is_read_from_a_url(bucket):
    bucket.put("a.parquet", parquet_bytes(n=[1, 2]))
    bucket.put("a.csv", b"n\n10\n20\n")
    bucket.put("a.csv.gz", gzip.compress(b"n\n100\n"))
    bucket.put("a.json", b'{"n": 1000}\n')
    sources = [
        f"'{bucket.url}/a.parquet'",
        f"read_parquet('S3A://{bucket.name}/a.parquet')",
        f"read_csv('{bucket.url}/a.csv')",
        f"'{bucket.url}/a.csv.gz'",
        f"read_json('{bucket.url}/a.json')",
    ]
    sums = ", ".join(f"(SELECT sum(n) FROM {source})" for source in sources)
    assert rows_of(f"SELECT {sums}", bucket.env()) == [["3", "3", "30", "100", "1000"]]


def test_keys_may_have_any_character(bucket):
    names = ["a b", "a+b", "a%20b", "a&b=<c>", "größe☃", "a#b", "a?b", "a~!$(),;@:", "a\x01b"]
    for number, name in enumerate(names):
        bucket.put(f"{name}/{name}.csv", f"n\n{number}\n".encode())
    each = " UNION ALL ".join(f"SELECT n FROM '{bucket.url}/{n}/{n}.csv'" for n in names[:6])
    assert rows_of(each, bucket.env()) == [[str(number)] for number in range(6)]
    listed = f"SELECT filename FROM read_csv('{bucket.url}/*/*', filename => true) ORDER BY n"
    assert rows_of(listed, bucket.env()) == [[f"{bucket.url}/{n}/{n}.csv"] for n in names]


def test_globs_match_as_on_a_disk(bucket, tmp_path):
    keys = ["t/a", "t/ab", "t/b", "t/_hidden", "t/x/a", "t/x-y/a", "t/x/y/a", "t/x.csv/p", "tt/a"]
    for number, key in enumerate(keys):
        path = tmp_path / f"{key}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"n\n{2**number}\n")
    root = bucket.put_folder("root", tmp_path)
    bucket.put("root/t/empty/", b"")
    patterns = ["t", "t/", "t/*", "t/*.csv", "t/a*.csv", "t/?.csv", "t/[ab].csv", "t/{a,b,c}.csv"]
    patterns += ["t*/a.csv", "t/*/a.csv", "t/**", "**/a.csv", "t/x*/", "*/x/*/a.csv", "t/_*"]

    def sums(folder):
        parts = ", ".join(f"(SELECT sum(n) FROM read_csv('{folder}/{p}'))" for p in patterns)
        return rows_of(f"SELECT {parts}", bucket.env())

    assert sums(root) == sums(tmp_path)
    assert "no file matches" in error_of(f"FROM '{root}/t/z*.csv'", bucket.env())
    assert "no file matches" in error_of(f"FROM '{root}/t/z.csv'", bucket.env())


def test_partitions_take_one_listing_and_no_request_for_sizes(bucket, proxy):
    for day in range(6):
        bucket.put(f"t/year=2024/day={day}/0.parquet", parquet_bytes(n=[day]))
    sql = f"SELECT year, sum(n * day) FROM '{bucket.url}/t/*/*/*.parquet' GROUP BY 1"
    assert rows_of(sql, bucket.through(proxy).env()) == [["2024", "55"]]
    listings = [request for request in proxy.requests if "list-type" in request.path]
    reads = [request for request in proxy.requests if request not in listings]
    assert len(listings) == 1
    assert all(read.headers["If-Match"] and read.headers["Range"] != "bytes=0-0" for read in reads)


def test_an_empty_object_is_an_empty_file(bucket):
    url = bucket.put("empty.parquet", b"")
    assert "Parquet" in error_of(f"FROM '{url}'", bucket.env())


def test_copy_writes_and_reads_objects(bucket, tmp_path):
    script = f"""
        COPY (SELECT i FROM range(3) t(i)) TO '{bucket.url}/out/a b.parquet';
        COPY (SELECT 7 AS i) TO '{bucket.url}/out/a.csv' (HEADER);
        COPY (SELECT 7 WHERE false) TO '{bucket.url}/out/none.json';
        CREATE TABLE t (i bigint);
        COPY t FROM '{bucket.url}/out/a b.parquet';
        COPY t FROM '{bucket.url}/out/a.csv' (HEADER);
        SELECT sum(i) FROM t"""
    assert rows_of(script, bucket.env(), cwd=tmp_path)[-1] == ["10"]
    assert pq.read_table(io.BytesIO(bucket.get("out/a b.parquet"))) == pa.table({"i": [0, 1, 2]})
    assert bucket.get("out/a.csv") == b"i\n7\n"
    assert bucket.get("out/none.json") == b""


@pytest.mark.parametrize(
    ("ending", "message"), [("", "it is a bucket"), ("/", "it is a bucket"), ("/a/", "a folder")]
)
def test_copy_needs_a_key(bucket, ending, message):
    assert message in error_of(f"COPY (SELECT 1) TO '{bucket.url}{ending}'", bucket.env())


def test_partitioned_copy_has_the_modes_that_a_disk_has(bucket):
    def copy(keys, mode=""):
        rows = f"SELECT k, 1 AS n FROM unnest(ARRAY{keys}) t(k)"
        return f"COPY ({rows}) TO '{bucket.url}/p' (FORMAT parquet, PARTITION_BY (k){mode});"

    def after(statement):
        counts = f"SELECT k, sum(n) FROM read_parquet('{bucket.url}/p') GROUP BY k ORDER BY k"
        return [row for row in rows_of(statement + counts, bucket.env()) if len(row) == 2]

    assert after(copy([1, 2])) == [["1", "1"], ["2", "1"]]
    assert "is not empty" in error_of(copy([3]), bucket.env())
    bucket.put("p/notes.txt", b"kept")
    assert after(copy([2, 3], ", APPEND")) == [["1", "1"], ["2", "2"], ["3", "1"]]
    assert after(copy([1, 4], ", OVERWRITE")) == [["1", "1"], ["4", "1"]]
    assert bucket.keys() == ["p/k=1/data_0.parquet", "p/k=4/data_0.parquet", "p/notes.txt"]


def test_a_partitioned_copy_that_fails_leaves_nothing(bucket, proxy):
    proxy.inject("403", method="PUT", path="k%3D2")
    sql = f"COPY (SELECT k, 1 AS n FROM range(5) t(k)) TO '{bucket.url}/p' (PARTITION_BY (k))"
    assert "denied" in error_of(sql, bucket.through(proxy).env())
    assert bucket.keys() == []


@pytest.mark.unsanitized
def test_partitions_that_outgrow_memory_wait_on_disk(bucket):
    rows = "SELECT i % 8 AS k, i, repeat('x', 1000) AS s FROM range(16000) t(i)"
    sql = f"COPY ({rows}) TO '{bucket.url}/p' (FORMAT csv, HEADER false, PARTITION_BY (k))"
    small = ("--memory", "64m", "--workers", "1")
    assert "spill" in error_of(sql, bucket.env(), *small, "--spill-limit", "1m")
    rows_of(sql, bucket.env(), *small)
    lines = (b"%d,%s\n" % (i, b"x" * 1000) for i in range(3, 16000, 8))
    assert len(bucket.keys()) == 8
    assert bucket.get("p/k=3/data_0.csv") == b"".join(lines)


LARGE = "SELECT i, repeat('x', 1000) FROM range(9000) t(i)"


def open_uploads(bucket):
    return bucket.client.list_multipart_uploads(Bucket=bucket.name).get("Uploads", [])


@pytest.mark.threaded
def test_a_large_file_goes_in_parts_whatever_replies_are_lost(bucket, proxy):
    rules = [
        proxy.inject("503", method="PUT", path="partNumber=1&"),
        proxy.inject("lose_reply", method="PUT", path="partNumber=2&"),
        proxy.inject("lose_reply", method="POST", path="uploadId"),
    ]
    sql = f"COPY ({LARGE}) TO '{bucket.url}/large.csv' (HEADER false)"
    rows_of(sql, bucket.through(proxy).env())
    assert [rule.fired for rule in rules] == [1, 1, 1]
    assert bucket.get("large.csv") == b"".join(b"%d,%s\n" % (i, b"x" * 1000) for i in range(9000))


def test_an_upload_that_fails_under_status_200_is_aborted(bucket, proxy):
    bucket.put("large.csv", b"old")
    failure = s3_error(200, "InternalError", "It broke.")
    rule = proxy.inject(lambda _: failure, method="POST", path="uploadId", times=None)
    env = {**bucket.through(proxy).env(), "TARN_HTTP_ATTEMPTS": "2"}
    assert "It broke." in error_of(f"COPY ({LARGE}) TO '{bucket.url}/large.csv'", env)
    assert rule.fired == 2
    assert (proxy.requests[-1].method, proxy.requests[-1].status) == ("DELETE", 204)
    assert open_uploads(bucket) == []
    assert bucket.get("large.csv") == b"old"


def test_an_object_that_changes_during_a_query_is_an_error(bucket, proxy):
    def version(seed):
        return b"n\n" + random.Random(seed).randbytes(500).hex().encode() + b"\n"

    url = bucket.put("a.csv", version(1))
    proxy.inject(lambda _: bucket.put("a.csv", version(2)), skip=1)
    message = error_of(f"FROM '{url}'", bucket.through(proxy).env())
    assert f'file "{url}" changed while it was being read' in message


def test_a_server_sees_an_object_that_was_replaced(bucket, configured):
    client = configured(bucket.secrets(), allowed_paths=f"[{bucket.url}]").connect()
    for number in (1, 2):
        url = bucket.put("a.parquet", parquet_bytes(n=[number]))
        assert client.rows(f"FROM '{url}'") == [(str(number),)]
