"""A network that fails gives the right answer or a clear error, and never holds a statement up."""

import urllib.parse

import pytest

from support.buckets import DIRECT, MINIO, REGION
from support.faulty_proxy import FaultyProxy, Reply, s3_error
from support.remote import error_of, parquet_bytes, rows_of
from support.server import wait_until

checks_signatures = pytest.mark.skipif(not MINIO, reason="moto checks no signatures")
IMPATIENT = {"TARN_HTTP_STALL_MS": "200"}


@pytest.mark.threaded
@pytest.mark.parametrize("fault", ["500", "503", "429", "drop", "cut", "stall", "hang"])
def test_a_fault_that_passes_is_overcome(bucket, proxy, fault):
    for number in range(2):
        bucket.put(f"t/{number}.parquet", parquet_bytes(n=range(1000)))
    rules = [proxy.inject(fault, path="list-type"), proxy.inject(fault, path="1.parquet")]
    env = {**bucket.through(proxy).env(), **IMPATIENT}
    assert rows_of(f"SELECT sum(n) FROM '{bucket.url}/t/*.parquet'", env) == [["999000"]]
    assert [rule.fired for rule in rules] == [1, 1]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("503", "the server is failing or overloaded (HTTP 503 SlowDown)"),
        ("drop", "could not reach"),
        ("cut", "could not reach"),
        ("hang", "the server sent nothing for 200 ms"),
    ],
)
def test_a_fault_that_lasts_is_named(bucket, proxy, fault, message):
    url = bucket.put("a.csv", b"n\n1\n")
    proxy.inject(fault, times=None)
    env = {**bucket.through(proxy).env(), **IMPATIENT, "TARN_HTTP_ATTEMPTS": "2"}
    error = error_of(f"FROM '{url}'", env)
    assert "58030" in error and url in error and message in error
    assert len(proxy.requests) == 2


def test_a_slow_body_is_no_stall_and_one_connection_serves(bucket, proxy):
    url = bucket.put("a.csv", b"n\n" + b"1\n" * 2000)
    proxy.bytes_per_second = 6000
    env = {**bucket.through(proxy).env(), "TARN_HTTP_STALL_MS": "500", "TARN_HTTP_ATTEMPTS": "1"}
    assert rows_of(f"SELECT sum(n) FROM '{url}'", env, "--workers", "1") == [["2000"]]
    assert proxy.requests[0].client_port == proxy.requests[1].client_port


@pytest.mark.threaded
@pytest.mark.parametrize("ending", ["cancel", "timeout"])
def test_a_wait_ends_with_its_statement(bucket, proxy, configured, ending):
    url = bucket.put("a.parquet", parquet_bytes(n=[1]))
    server = configured(bucket.through(proxy).secrets(), allowed_paths=f"[{bucket.url}]")
    client = server.connect()
    client.execute("CREATE TEMP TABLE t (n int)")
    cancel = client.pgconn.get_cancel()

    def never_answer(request):
        if ending == "cancel":
            cancel.cancel()
        wait_until(lambda: request not in proxy.requests)

    if ending == "timeout":
        client.set(statement_timeout=150)
    statements = [(f"FROM '{url}'", 0), (f"FROM '{url}'", 1)]
    statements += [(f"COPY (SELECT 1) TO '{url}2'", 0), (f"COPY t FROM '{url}' (FORMAT csv)", 0)]
    for sql, skip in statements:
        proxy.inject(never_answer, skip=skip)
        assert client.error(sql).sqlstate == "57014"
        assert len(proxy.requests) <= skip + 1
        proxy.reset()
    client.set(statement_timeout=0)
    assert client.rows(f"FROM '{url}'") == [("1",)]


@pytest.mark.threaded
def test_a_timeout_ends_the_waits_of_workers_that_plan(bucket, proxy, configured):
    for name in "ab":
        bucket.put(f"{name}.parquet", parquet_bytes(n=[1]))
    server = configured(bucket.through(proxy).secrets(), allowed_paths=f"[{bucket.url}]")
    client = server.connect()
    client.set(statement_timeout=150)
    proxy.inject("hang", path=r"\.parquet$", times=None)
    assert client.error(f"FROM '{bucket.url}/*.parquet'").sqlstate == "57014"
    footers = [request.path for request in proxy.requests if request.fault]
    assert len(footers) == len(set(footers))  # None was waited out, and then asked for again.


def test_a_listing_is_followed_through_its_pages(bucket, proxy):
    for number in range(5):
        bucket.put(f"t/{number}.csv", b"n\n%d\n" % 2**number)

    def shorten(request):
        query = dict(urllib.parse.parse_qsl(request.path.partition("?")[2]))
        token = query.get("continuation-token")
        more = {"ContinuationToken": token} if token else {}
        arguments = {"Bucket": bucket.name, "Prefix": query["prefix"], "MaxKeys": 2, **more}
        signed = bucket.client.generate_presigned_url("list_objects_v2", arguments)
        with DIRECT.open(signed) as page:
            return Reply(body=page.read())

    rule = proxy.inject(shorten, path="list-type", times=None)
    sql = f"SELECT sum(n) FROM '{bucket.url}/t/*.csv'"
    assert rows_of(sql, bucket.through(proxy).env()) == [["31"]]
    assert rule.fired == 3


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Log in first</html>",
        b"<ListBucketResult><Contents>",
        b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
        b"<ListBucketResult><Contents><Key>other</Key><Size>1</Size></Contents></ListBucketResult>",
    ],
)
def test_a_listing_that_makes_no_sense_is_not_taken_for_an_empty_one(bucket, proxy, body):
    proxy.inject(lambda _: Reply(body=body))
    assert "could not list" in error_of(f"FROM '{bucket.url}/t/*'", bucket.through(proxy).env())


@pytest.mark.parametrize("sql", ["FROM '{}/a.csv'", "FROM '{}/*.csv'", "COPY (SELECT 1) TO '{}/a'"])
def test_a_missing_bucket_says_so(bucket, sql):
    error = error_of(sql.format("s3://no-such-bucket"), bucket.env())
    assert "the bucket does not exist" in error and "AWS_ENDPOINT_URL" in error


@checks_signatures
@pytest.mark.parametrize(
    ("changes", "cause", "setting"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "hush"}, "the keys are not valid", "AWS_SECRET_ACCESS_KEY"),
        ({"AWS_ACCESS_KEY_ID": "hush"}, "the keys are not valid", "AWS_ACCESS_KEY_ID"),
        ({"AWS_ACCESS_KEY_ID": ""}, "access is denied", "anonymous. Set AWS_ACCESS_KEY_ID"),
        ({"AWS_SESSION_TOKEN": "hush"}, "the token has expired", "AWS_SESSION_TOKEN"),
        ({"AWS_REGION": "us-west-2"}, f'is in region "{REGION}"', f"Set AWS_REGION to {REGION}"),
    ],
)
def test_a_refusal_names_its_cause_and_the_setting(bucket, changes, cause, setting):
    url = bucket.put("a.csv", b"n\n1\n")
    error = error_of(f"FROM '{url}'", {**bucket.env(), **changes})
    assert cause in error and setting in error and "hush" not in error


def test_a_refusal_names_the_secret_and_never_its_values(bucket, proxy, configured):
    secrets = bucket.through(proxy).secrets(session_token="hush")
    server = configured(secrets, allowed_paths="['s3://']")
    client = server.connect()
    cases = [
        (s3_error(400, "ExpiredToken", "hush"), "token has expired", '"session_token" from secret'),
        (s3_error(403, "AccessDenied"), "access is denied", 'secret "keys"'),
        (s3_error(400, "Odd", "You sent hush"), "the server refused (HTTP 400 Odd)", ""),
        (
            s3_error(301, "PermanentRedirect", x_amz_bucket_region="ap-south-1"),
            'the bucket is in region "ap-south-1"',
            'Set "region" in secret "keys" to ap-south-1',
        ),
    ]
    for reply, cause, setting in cases:
        proxy.reset()
        proxy.inject(lambda _, reply=reply: reply, times=None)
        error = client.error(f"FROM '{bucket.url}/a.csv'")
        assert cause in error.message and setting in (error.hint or "")
    assert "hush" not in server.log()


@checks_signatures
def test_a_region_that_is_not_given_is_learnt_once(bucket, proxy):
    url = bucket.put("a.csv", b"n\n1\n")
    assert rows_of(f"FROM '{url}'", {**bucket.through(proxy).env(), "AWS_REGION": ""}) == [["1"]]
    first, *rest = (request.headers["Authorization"] for request in proxy.requests)
    assert "/us-east-1/" in first and all(f"/{REGION}/" in later for later in rest)


def test_a_bucket_is_never_followed_to_another_host(bucket, proxy):
    with FaultyProxy() as other:
        proxy.inject(lambda _: Reply(307, headers={"Location": f"{other.endpoint}/a"}))
        error = error_of(f"FROM '{bucket.url}/a.csv'", bucket.through(proxy).env())
        assert "at another endpoint" in error and other.requests == []
