"""Files at http:// and https:// URLs, from servers of every quality."""

import ssl
import subprocess

import pytest

from support.faulty_proxy import FaultyProxy, Reply
from support.remote import error_of, parquet_bytes, rows_of

TABLE = parquet_bytes(n=range(30000))
TOTAL = [[str(sum(range(30000)))]]


@pytest.fixture
def site():
    with FaultyProxy() as started:
        yield started


def ranges_of(data, **headers):
    def reply(request):
        if "Range" not in request.headers:
            return Reply(200, data, headers)
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        extent = f"bytes {first}-{last}/{len(data)}"
        return Reply(206, data[first : last + 1], {"Content-Range": extent, **headers})

    return reply


def total_at(url):
    return f"SELECT sum(n) FROM '{url}'"


@pytest.mark.parametrize(
    "headers", [{"ETag": 'W/"a"'}, {"Last-Modified": "Sat, 01 Mar 2025 12:00:00 GMT"}]
)
def test_ranges_are_tied_to_a_version(site, headers):
    site.inject(ranges_of(TABLE, **headers), times=None)
    assert rows_of(total_at(f"{site.endpoint}/a b%21.parquet"), {}) == TOTAL
    assert all("Range" in r.headers and r.path == "/a%20b%21.parquet" for r in site.requests)

    site.reset()
    site.inject(ranges_of(TABLE, **headers))
    site.inject(ranges_of(TABLE, **dict.fromkeys(headers, '"b"')), times=None)
    assert "changed while" in error_of(total_at(f"{site.endpoint}/a.parquet"), {})


@pytest.mark.parametrize("reply", [lambda _: Reply(200, TABLE, {"ETag": '"a"'}), ranges_of(TABLE)])
def test_without_ranges_or_versions_the_file_is_fetched_once(site, reply):
    site.inject(reply, times=None)
    assert rows_of(total_at(f"{site.endpoint}/a.parquet"), {}) == TOTAL
    assert len(site.requests) == 2


def test_a_download_that_is_cut_starts_again(site):
    site.inject(lambda _: Reply(200, TABLE), times=None)
    with FaultyProxy(site.port) as proxy:
        rule = proxy.inject("cut", skip=1)
        assert rows_of(total_at(f"{proxy.endpoint}/a.parquet"), {}) == TOTAL
    assert rule.fired == 1


def test_a_server_may_stop_heeding_ranges(site):
    site.inject(ranges_of(TABLE, ETag='"a"'))
    site.inject(lambda _: Reply(200, TABLE, {"ETag": '"a"'}), times=None)
    assert rows_of(total_at(f"{site.endpoint}/a.parquet"), {}) == TOTAL


@pytest.mark.parametrize("first", [0, len(TABLE) - 1])
def test_another_range_than_was_asked_for_is_an_error(site, first):
    site.inject(ranges_of(TABLE, ETag='"a"'))
    headers = {"ETag": '"a"', "Content-Range": f"bytes {first}-{first}/{len(TABLE)}"}
    site.inject(lambda _: Reply(206, b"x", headers), times=None)
    assert "than was asked for" in error_of(total_at(f"{site.endpoint}/a.parquet"), {})


def test_a_redirect_takes_no_credentials_along(site):
    with FaultyProxy() as other:
        other.inject(ranges_of(TABLE, ETag='"a"'), times=None)
        site.inject(lambda _: Reply(302, headers={"Location": f"{other.endpoint}/b"}), times=None)
        url = f"http://me:hush@127.0.0.1:{site.port}/a.parquet"
        assert (
            rows_of(total_at(url), {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"})
            == TOTAL
        )
    assert site.requests[0].headers["Authorization"].startswith("Basic ")
    assert all("Authorization" not in request.headers for request in other.requests)


def test_a_query_is_no_part_of_a_files_name(site):
    site.inject(ranges_of(b"n\n1\n", ETag='"a"'), times=None)
    assert rows_of(f"SELECT a.* FROM '{site.endpoint}/a.csv?to=k=1/b.json'", {}) == [["1"]]
    assert site.requests[0].path == "/a.csv?to=k=1/b.json"


def test_redirects_end(site):
    site.inject(lambda _: Reply(302, headers={"Location": "/again"}), times=None)
    assert "redirects more than" in error_of(total_at(f"{site.endpoint}/a.parquet"), {})


def test_a_signed_url_works_and_its_signature_is_never_shown(bucket, configured):
    def signed(key):
        place = {"Bucket": bucket.name, "Key": key}
        return bucket.client.generate_presigned_url("get_object", place)

    bucket.put("a.csv", b"n\n1\n")
    bucket.put("n.parquet", parquet_bytes(n=[1]))
    bucket.put("bad.parquet", b"n\n1\n")
    server = configured("log: debug\n", allowed_paths=f"['{bucket.endpoint}']")
    client = server.connect()
    assert client.rows(f"SELECT a.n FROM '{signed('a.csv')}'") == [("1",)]
    client.execute("CREATE TABLE t (n int)")
    assert client.execute(f"COPY t FROM '{signed('n.parquet')}'").tag == "COPY 1"
    shown = [
        client.rows(f"EXPLAIN (ANALYZE, VERBOSE) FROM '{signed('a.csv')}'"),
        client.error(f"FROM '{signed('bad.parquet')}'").message,
        client.error(f"FROM '{signed('missing.csv')}'").message,
        client.error(f"COPY t FROM '{signed('missing.csv')}'").message,
        client.error(f"COPY t TO '{signed('a.csv')}'").message,
        client.error(f"COPY t FROM '{signed('a.csv')}' (HEADER false)").message,
        server.log(),
    ]
    assert "X-Amz" not in str(shown)


@pytest.mark.parametrize(
    "call", ["iceberg_scan('{}')", "iceberg_scan('{}/v1.metadata.json')", "delta_scan('{}')"]
)
def test_a_damaged_table_is_named_without_the_password_of_its_url(site, call):
    damaged = ranges_of(b"{ not: valid", ETag='"a"')
    site.inject(damaged, path=r"(hint\.text|metadata\.json|0{20}\.json)$", times=None)
    url = site.endpoint.replace("://", "://me:hunter2@") + "/t"
    message = error_of("FROM " + call.format(url), {}).splitlines()[0]
    assert "XX001" in message and f"{site.endpoint}/t/" in message and "hunter2" not in message


def test_certificates_are_verified(site, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    unset = dict.fromkeys(["AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"], "")
    with FaultyProxy(tls=tls) as secure:
        secure.inject(lambda _: Reply(302, headers={"Location": site.endpoint}), path="/down")
        secure.inject(ranges_of(TABLE, ETag='"a"'), times=None)
        sql = total_at(f"{secure.endpoint}/a.parquet")
        assert "set SSL_CERT_FILE" in error_of(sql, unset)
        for variable in unset:
            trusting = {**unset, variable: str(certificate)}
            assert rows_of(sql, trusting) == TOTAL
        assert "SSL" in error_of(sql.replace("127.0.0.1", "localhost"), trusting)
        assert "not https://" in error_of(total_at(f"{secure.endpoint}/down"), trusting)
    assert site.requests == []


def test_other_schemes_are_refused_by_name():
    assert 'scheme "abfss" is not supported' in error_of("FROM 'abfss://a/b.parquet'", {})
