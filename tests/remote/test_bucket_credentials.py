"""Where credentials come from, where they go, and which URLs a client of the server may name."""

import base64
import json
import subprocess
import urllib.parse

import pytest

from support.buckets import ACCESS_KEY, MINIO, REGION, SECRET_KEY
from support.faulty_proxy import FaultyProxy, Reply, s3_error
from support.remote import error_of, rows_of
from support.server import config_text

ANY_BUCKET = "['s3://', 'gs://']"


@pytest.fixture
def mock():
    with FaultyProxy() as started:
        yield started


def key_of(request):
    return request.headers.get("Authorization", "=/").split("=")[1].split("/")[0]


def secrets_text(**secrets):
    return f"secrets: {json.dumps(secrets)}\n"


def test_the_longest_scope_that_covers_a_url_decides(mock, configured):
    def secret(name, **more):
        keys = {"access_key_id": name, "secret_access_key": "s"}
        return {"type": "s3", "endpoint": mock.endpoint, **keys, **more}

    text = secrets_text(
        inner=secret("inner", scope="s3a://logs/eu/"),
        rest=secret("rest"),
        outer=secret("outer", scope="s3://logs"),
        open={"type": "s3", "endpoint": mock.endpoint, "scope": "s3://open", "anonymous": True},
    )
    client = configured(text, allowed_paths=ANY_BUCKET).connect()
    mock.inject(lambda _: Reply(), times=None)
    for place in ("logs/eu/a", "logs/europe/a", "logs2/eu/a", "open/a"):
        client.execute(f"COPY (SELECT 1) TO 's3://{place}'")
    assert [key_of(request) for request in mock.requests] == ["inner", "outer", "rest", ""]


@pytest.mark.skipif(not MINIO, reason="moto finds no bucket in this host's name")
def test_the_bucket_can_go_into_the_host_name(bucket, proxy, configured):
    secrets = bucket.secrets(endpoint=f"http://localhost:{proxy.port}", path_style=False)
    client = configured(secrets, allowed_paths=ANY_BUCKET).connect()
    bucket.put("a.csv", b"n\n1\n")
    assert client.rows(f"FROM '{bucket.url}/*.csv'") == [("1",)]
    assert proxy.requests[-1].path == "/a.csv"


def test_profiles_are_read_from_the_shared_files(bucket, tmp_path):
    url = bucket.put("a.csv", b"n\n1\n")
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        "[default]\naws_access_key_id=other\n"
        f"[work]\r\n# A note\r\n  aws_access_key_id = {ACCESS_KEY}\r\n"
        f"  aws_secret_access_key = {SECRET_KEY}\r\n"
    )
    (tmp_path / ".aws/config").write_text(
        f"[profile work]\nregion = {REGION}\ns3 =\n  aws_session_token = nested\n"
        "[profile single]\nsso_session = a\n"
    )
    env = {"AWS_ENDPOINT_URL_S3": bucket.endpoint, "HOME": str(tmp_path)}
    env |= {"AWS_CONFIG_FILE": "", "AWS_SHARED_CREDENTIALS_FILE": ""}
    sql = f"FROM '{url}'"
    assert rows_of(sql, {**env, "AWS_PROFILE": "work"}) == [["1"]]
    assert 'no secret key in AWS profile "default"' in error_of(sql, env)
    assert 'uses "sso_session"' in error_of(sql, {**env, "AWS_PROFILE": "single"})
    assert 'profile "gone" has no keys' in error_of(sql, {**env, "AWS_PROFILE": "gone"})


def test_an_instance_gives_keys_and_new_ones_when_they_are_refused(mock, configured):
    tokens = iter(["old", "new"])

    def keys(request):
        assert request.headers["X-aws-ec2-metadata-token"] == "pass"
        fields = {"AccessKeyId": "role", "SecretAccessKey": "s", "Token": next(tokens)}
        return Reply(body=json.dumps({**fields, "Expiration": "2999-01-01T00:00:00Z"}).encode())

    mock.inject(lambda _: Reply(body=b"pass"), method="PUT", path="/api/token", times=None)
    mock.inject(lambda _: Reply(body=b"web\n"), path="security-credentials/$", times=None)
    mock.inject(keys, path="security-credentials/web$", times=None)
    mock.inject(lambda _: s3_error(400, "ExpiredToken"), path="/logs/", skip=1)
    mock.inject(lambda _: Reply(), path="/logs/", times=None)
    secret = {"type": "s3", "endpoint": mock.endpoint, "instance_metadata": mock.endpoint}
    client = configured(secrets_text(role=secret), allowed_paths=ANY_BUCKET).connect()
    for _ in range(3):
        client.execute("COPY (SELECT 1) TO 's3://logs/a'")
    sent = [r.headers["x-amz-security-token"] for r in mock.requests if r.path == "/logs/a"]
    assert sent == ["old", "old", "new", "new"]


def test_a_web_identity_is_exchanged_for_keys(mock, tmp_path):
    (tmp_path / "token").write_text("a+b\n")
    fields = "<AccessKeyId>pod</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
    reply = Reply(body=f"<R><Credentials>{fields}</Credentials></R>".encode())
    mock.inject(lambda _: reply, times=None)
    env = {"AWS_ENDPOINT_URL": mock.endpoint, "AWS_ROLE_ARN": "arn:aws:iam::1:role/r"}
    env["AWS_WEB_IDENTITY_TOKEN_FILE"] = str(tmp_path / "token")
    rows_of("COPY (SELECT 1) TO 's3://logs/a'", env)
    form = dict(urllib.parse.parse_qsl(mock.requests[0].body.decode()))
    assert (form["WebIdentityToken"], form["RoleArn"]) == ("a+b", env["AWS_ROLE_ARN"])
    assert key_of(mock.requests[1]) == "pod"


# ---- GCS, as a mock of its XML API


def serve_gcs(mock, token_life):
    def token(_):
        name = f"token-{sum(request.path == '/token' for request in mock.requests)}"
        return Reply(body=json.dumps({"access_token": name, "expires_in": token_life}).encode())

    def read(request):
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        headers = {"Content-Range": f"bytes {first}-{last}/4", "x-goog-generation": 17}
        return Reply(206, b"n\n1\n"[first : last + 1], {**headers, "ETag": '"e"'})

    entry = '<Key>a.csv</Key><Generation>17</Generation><ETag>"e"</ETag><Size>4</Size>'
    listing = f"<ListBucketResult><Contents>{entry}</Contents></ListBucketResult>"
    mock.inject(token, path="/token$", times=None)
    mock.inject(lambda _: Reply(body=listing.encode()), path="list-type", times=None)
    mock.inject(read, path="/logs/a.csv", times=None)


def gcs_client(configured, mock, path, **fields):
    path.write_text(json.dumps({**fields, "token_uri": f"{mock.endpoint}/token"}, indent="\t"))
    secret = {"type": "gcs", "endpoint": mock.endpoint, "credentials_file": str(path)}
    return configured(secrets_text(google=secret), allowed_paths=ANY_BUCKET).connect()


def unbase64(text):
    return base64.urlsafe_b64decode(text + "==")


def test_a_service_account_signs_for_one_token(mock, configured, tmp_path):
    key = tmp_path / "key.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "1024"], check=True, capture_output=True)
    serve_gcs(mock, token_life=3600)
    account = {"type": "service_account", "client_email": "a@b", "private_key": key.read_text()}
    client = gcs_client(configured, mock, tmp_path / "account.json", **account)
    assert client.rows("FROM 'gs://logs/*.csv' UNION FROM 'gs://logs/a.csv'") == [("1",)]

    login, *others = mock.requests
    assert {request.headers["Authorization"] for request in others} == {"Bearer token-1"}
    form = dict(urllib.parse.parse_qsl(login.body.decode()))
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    signed, _, signature = form["assertion"].rpartition(".")
    sign = ["openssl", "dgst", "-sha256", "-sign", key]
    assert unbase64(signature) == subprocess.check_output(sign, input=signed.encode())
    claims = json.loads(unbase64(signed.split(".")[1]))
    assert (claims["iss"], claims["aud"]) == ("a@b", f"{mock.endpoint}/token")
    assert claims["exp"] - claims["iat"] == 3600


def test_a_users_token_is_renewed_when_it_expires(mock, configured, tmp_path):
    revoked = Reply(400, b'{"error": "invalid_grant"}')
    mock.inject(lambda _: revoked, path="/token$")
    serve_gcs(mock, token_life=0)
    user = {"client_id": "i", "client_secret": "s", "refresh_token": "1//r"}
    client = gcs_client(configured, mock, tmp_path / "user.json", type="authorized_user", **user)
    error = client.error("FROM 'gs://logs/a.csv'")
    assert "invalid_grant" in error.message and 'secret "google"' in error.hint
    assert client.rows("FROM 'gs://logs/a.csv'") == [("1",)]
    form = dict(urllib.parse.parse_qsl(mock.requests[0].body.decode()))
    assert form == {"grant_type": "refresh_token", **user}
    tokens = [r.headers["Authorization"] for r in mock.requests if r.path != "/token"]
    assert len(set(tokens)) == len(tokens) > 1


def test_an_emulator_is_sent_no_credentials(mock, tmp_path, start_server):
    serve_gcs(mock, token_life=3600)
    env = {"STORAGE_EMULATOR_HOST": mock.endpoint}
    env["GOOGLE_APPLICATION_CREDENTIALS"] = str(tmp_path / "unread.json")
    assert rows_of("FROM 'gs://logs/a.csv'", env) == [["1"]]
    user = {"type": "authorized_user", "token_uri": f"{mock.endpoint}/token"}
    user |= dict.fromkeys(["client_id", "client_secret", "refresh_token"], "x")
    (tmp_path / "user.json").write_text(json.dumps(user))
    config = config_text(tmp_path).replace("server:\n", f"server:\n  allowed_paths: {ANY_BUCKET}\n")
    config += secrets_text(google={"type": "gcs", "credentials_file": "user.json"})
    assert start_server(config=config, env=env).connect().value("FROM 'gs://logs/a.csv'") == "1"
    assert all("Authorization" not in request.headers for request in mock.requests)


# ---- Over the network


def test_only_urls_under_an_allowed_root_can_be_named(bucket, proxy, mock, configured):
    roots = f"['{bucket.url}/open/', '{mock.endpoint}/open']"
    client = configured(bucket.through(proxy).secrets(), allowed_paths=roots).connect()
    bucket.put("open/a.csv", b"n\n1\n")
    for allowed in ("open/a.csv", "open/*.csv", "open/**", "open"):
        assert client.rows(f"FROM read_csv('s3a://{bucket.name}/{allowed}')") == [("1",)]
    proxy.reset()

    keys = ["a", "open2/a", "open/../a", "open/./a", "open/..\\a", "*/a", "{open2,x}/a", "open/.."]
    paths = ["/a", "/open2", "/open/../a", "/open/%2e%2E/a", "/open/..%2fa", "/open/..;/a"]
    refused = [f"{bucket.url}/{key}" for key in keys] + [mock.endpoint + path for path in paths]
    refused += [f"{bucket.url}0/open/a", f"{mock.endpoint}@127.0.0.1:{proxy.port}/open/a"]
    for url in refused:
        for sql in (f"FROM read_csv('{url}')", f"COPY (SELECT 1) TO '{url}'"):
            error = client.error(sql)
            assert (error.sqlstate, "server.allowed_paths" in error.hint) == ("42501", True), sql
    assert proxy.requests == mock.requests == []


def test_the_standard_credential_files_cannot_be_named(start_server, tmp_path):
    (tmp_path / "keys").write_text("[default]\n")
    client = start_server(env={"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys")}).connect()
    assert client.error("FROM read_csv('keys')").sqlstate == "42501"
    assert client.error("COPY (SELECT 1) TO 'keys'").sqlstate == "42501"
