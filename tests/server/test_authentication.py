"""Passwords, verifiers and TLS."""

import base64
import hashlib
import hmac
import re
import shutil
import signal
import ssl
import struct
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

from support import wire
from support.binary import run_cli
from support.logins import (
    TRUSTED,
    can_log_in,
    configuration,
    encode,
    log_in,
    make_certificate,
    scram_keys,
    serve,
    with_password,
    with_verifier,
)
from support.server import USER, wait_until

SALT = b"0123456789abcdef"

UNVERIFIED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
UNVERIFIED.check_hostname = False
UNVERIFIED.verify_mode = ssl.CERT_NONE

# libpq prepares each in its own way, so a login shows that the two sides agree.
UNICODE_PASSWORDS = [
    "I\u00adX",  # Mapped to nothing.
    "\u2168\u00a0e\u0301",  # A compatibility form, a space and an accent.
    "\u00aa\u0007",  # These are refused, and so used as they are.
    "\u0627\u00aa\u0628",
    "\ufb01\U0001f511",
    "\u00ad",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("logins")


@pytest.fixture(scope="module")
def tls(folder):
    return make_certificate(folder, "server")


@pytest.fixture(scope="module")
def server(folder, tls):
    salted, client_key, server_key = scram_keys("hush", SALT, 100)
    keys = f"{encode(hashlib.sha256(client_key).digest())}:{encode(server_key)}"
    (folder / "password").write_text("hush\n")
    users = {
        "plain": with_password("hush"),
        "postgres": with_verifier(f"SCRAM-SHA-256$100:{encode(SALT)}${keys}"),
        "pivot": with_verifier(f"pivot-scram-sha-256$100:{encode(SALT)}${encode(salted)}"),
        "variable": with_password({"env": "A_PASSWORD"}),
        "file": with_password({"file": "password"}),
        "barred": with_password("hush", login=False),
        **{f"u{n}": with_password(text) for n, text in enumerate(UNICODE_PASSWORDS)},
    }
    with serve(folder, users=users, server={"tls": tls}, env={"A_PASSWORD": "hush"}) as server:
        yield server
        assert "hush" not in server.log()


@pytest.fixture
def raw(server):
    with closing(wire.Wire(server)) as connection:
        yield connection


def encrypt(raw, extra=b""):
    raw.send(wire.packet(wire.SSL_REQUEST), extra)
    assert raw.input.read(1) == b"S"
    raw.input.close()
    raw.socket = UNVERIFIED.wrap_socket(raw.socket)
    raw.input = raw.socket.makefile("rb")


def initial_response(text, mechanism="SCRAM-SHA-256"):
    body = wire.strings(mechanism) + struct.pack("!I", len(text)) + text.encode()
    return wire.message("p", body)


def ask(raw, user):
    """The mechanisms on offer."""
    raw.send(wire.startup_packet(user=user))
    kind, body = raw.read()
    assert (kind, body[:4]) == ("R", struct.pack("!I", 10))
    return body[4:].decode().strip("\0").split("\0")


def challenge(raw, user, header="n,,", mechanism="SCRAM-SHA-256"):
    ask(raw, user)
    raw.send(initial_response(header + "n=,r=nonce", mechanism))
    return raw.read()[1][4:].decode()


def answer(raw, first, password, binding=b"n,,"):
    nonce, salt, iterations = (part[2:] for part in first.split(","))
    _, client_key, _ = scram_keys(password, base64.b64decode(salt), int(iterations))
    final = f"c={encode(binding)},r={nonce}"
    transcript = f"n=,r=nonce,{first},{final}".encode()
    signature = hmac.digest(hashlib.sha256(client_key).digest(), transcript, "sha256")
    proof = bytes(a ^ b for a, b in zip(client_key, signature, strict=True))
    raw.send(wire.message("p", f"{final},p={encode(proof)}".encode()))


@pytest.mark.parametrize("user", ["plain", "postgres", "pivot", "variable", "file"])
def test_only_the_right_password_gets_in(server, user):
    with log_in(server, user, "hush", sslmode="disable") as client:
        assert client.value("SELECT current_user") == user
    with pytest.raises(ConnectionError, match=f'password authentication failed for user "{user}"'):
        log_in(server, user, "hush!", sslmode="disable")


def test_a_role_without_login_is_refused(server):
    with pytest.raises(ConnectionError, match="is not permitted to log in"):
        log_in(server, "barred", "hush")


def test_passwords_are_prepared_as_libpq_does(server):
    for n, password in enumerate(UNICODE_PASSWORDS):
        assert can_log_in(server, f"u{n}", password, sslmode="disable"), ascii(password)
    assert can_log_in(server, "u0", "IX", sslmode="disable")


def test_an_unknown_user_looks_like_a_wrong_password(server):
    def attempt(user):
        with closing(wire.Wire(server)) as raw:
            first = challenge(raw, user)
            answer(raw, first, "wrong")
            return re.fullmatch(r"r=nonce\S{24},s=(\S{22}==),i=4096", first)[1], raw.fatal()

    known, unknown = attempt("plain"), attempt("ghost")
    assert (known, unknown) == (attempt("plain"), attempt("ghost"))
    assert len({known[0], unknown[0], attempt("other")[0]}) == 3
    assert known[1]["C"] == "28P01"
    assert {key: text.replace("ghost", "plain") for key, text in unknown[1].items()} == known[1]


MALFORMED = [
    wire.message("Q", wire.strings("SELECT 1")),
    wire.message("p"),
    b"p" + struct.pack("!I", 3),
    b"p" + struct.pack("!I", 1 << 20),
    wire.message("p", wire.strings("SCRAM-SHA-256") + struct.pack("!I", 99) + b"n,,n=,r=x"),
    initial_response("n,,n=,r=x", "PLAIN"),
    initial_response("p=tls-server-end-point,,n=,r=x", "SCRAM-SHA-256-PLUS"),
    initial_response("n,a=other,n=,r=x"),
    initial_response("n,,m=must,n=,r=x"),
    initial_response("n,,n=,r="),
    initial_response("n,,n=,r=x") + wire.message("p", b"c=biws,r=x,p=" + b"A" * 43 + b"="),
]


@pytest.mark.parametrize("sent", MALFORMED, ids=range(len(MALFORMED)))
def test_a_malformed_exchange_is_a_protocol_violation(raw, sent):
    assert ask(raw, "plain") == ["SCRAM-SHA-256"]
    raw.send(sent)
    assert raw.fatal()["C"] == "08P01"


MISTAKES = [
    "{method: hush}",
    "{method: password, password: a,hush}",
    "{method: password, password: *hush}",
    "{method: password, password: {hush}}",
    "{method: password, password: 'hush}",
    "{method: scram-sha-256, verifier: hush}",
    "{method: scram-sha-256, verifier: SCRAM-SHA-256$1:hush$hush}",
    "hush",
]


@pytest.mark.parametrize("auth", MISTAKES)
def test_an_error_in_the_configuration_quotes_no_secret(tmp_path, auth):
    (tmp_path / "c.yaml").write_text(f"users:\n  u:\n    auth: {auth}\n")
    process = run_cli("server", "--config", "c.yaml", cwd=tmp_path)
    assert process.returncode == 1 and "c.yaml:" in process.stderr
    assert "hush" not in process.stderr + process.stdout


# ---- TLS


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_the_password_is_bound_to_a_verified_certificate(server, tls, version):
    options = {"sslmode": "verify-full", "sslrootcert": tls["cert"], "channel_binding": "require"}
    with log_in(server, "plain", "hush", ssl_max_protocol_version=version, **options) as client:
        text = "x" * 300_000
        assert client.value(f"SELECT '{text}'") == text
        assert len(client.rows("SELECT repeat('y', 1000) FROM range(8000)")) == 8000


def test_a_connection_knows_its_ends_and_its_cipher(server, raw):
    encrypt(raw)
    raw.start()
    cipher, _, bits = raw.socket.cipher()
    ends = [*raw.socket.getsockname(), *raw.socket.getpeername()]
    answer = raw.query(
        """SELECT ssl, version, cipher, bits, inet_client_addr(), inet_client_port(),
           inet_server_addr(), inet_server_port() FROM pg_stat_ssl WHERE pid = pg_backend_pid()"""
    )
    expected = ["t", raw.socket.version(), cipher, bits, *ends]
    assert wire.cells(dict(answer)["D"]) == [str(cell).encode() for cell in expected]
    with log_in(server, USER, sslmode="disable") as clear:
        own = "SELECT ssl, bits FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
        assert clear.rows(own) == [("f", None)]


def test_a_binding_to_another_certificate_is_refused(raw):
    encrypt(raw)
    header = "p=tls-server-end-point,,"
    first = challenge(raw, "plain", header, "SCRAM-SHA-256-PLUS")
    answer(raw, first, "hush", header.encode() + bytes(32))
    assert raw.fatal()["M"] == "SCRAM channel binding check failed"


def test_a_client_that_missed_the_offer_to_bind_is_refused(raw):
    encrypt(raw)
    assert ask(raw, "plain") == ["SCRAM-SHA-256-PLUS", "SCRAM-SHA-256"]
    raw.send(initial_response("y,,n=,r=x"))
    assert raw.fatal()["C"] == "28000"


def test_clear_text_does_not_pass_into_the_session(raw):
    encrypt(raw, extra=wire.startup_packet())
    assert raw.fatal()["C"] == "08P01"


def test_queries_in_one_burst_are_all_answered(raw):
    encrypt(raw)
    raw.start()
    raw.send(wire.message("Q", wire.strings("SELECT 1 -- " + "x" * 5000)) * 20)
    assert [wire.kinds(raw.read_until()) for _ in range(20)] == ["TDCZ"] * 20


@pytest.mark.threaded
def test_a_cancel_request_may_be_encrypted(server, raw):
    encrypt(raw)
    raw.start()
    raw.send(wire.message("Q", wire.strings("SELECT * FROM range(1000000000000)")))
    raw.read_until("D")
    with closing(wire.Wire(server)) as other:
        encrypt(other)
        other.send(wire.packet(wire.CANCEL_REQUEST, raw.key))
        assert wire.fields(dict(raw.read_until())["E"])["C"] == "57014"


def test_tls_can_be_required(tmp_path):
    tls = make_certificate(tmp_path, "a", ["ed25519"])  # Which has no channel binding.
    users = {"u": with_password("hush")}
    with serve(tmp_path, users=users, server={"tls": {**tls, "require": True}}) as server:
        with pytest.raises(ConnectionError, match="this server requires TLS"):
            log_in(server, USER, sslmode="disable")
        with closing(wire.Wire(server)) as raw:
            encrypt(raw)
            answer(raw, challenge(raw, "u", "y,,"), "hush", b"y,,")
            assert raw.read_until()[-1][0] == "Z"


def test_a_key_must_be_the_certificates(tmp_path, tls):
    mixed = {"cert": tls["cert"], "key": make_certificate(tmp_path, "other")["key"]}
    (tmp_path / "c.yaml").write_text(configuration(tmp_path, server={"tls": mixed}))
    for check in ([], ["--check"]):
        process = run_cli("server", "--config", tmp_path / "c.yaml", *check)
        assert process.returncode == 1 and "is not the key of the certificate" in process.stderr


@pytest.mark.unsanitized
def test_an_idle_encrypted_connection_takes_under_100_kib(server):
    def resident_kib():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1])

    count = 64
    before = resident_kib()
    with ExitStack() as stack:
        for _ in range(count):
            raw = stack.enter_context(closing(wire.Wire(server)))
            encrypt(raw)
            raw.start()
        assert (resident_kib() - before) / count < 100


# ---- Reloading


@pytest.mark.threaded
def test_a_reload_takes_users_and_certificate_together_or_not_at_all(tmp_path):
    old, new = make_certificate(tmp_path, "old"), make_certificate(tmp_path, "new")
    live = {name: str(tmp_path / name) for name in ("cert", "key")}
    for name in live:
        shutil.copy(old[name], live[name])

    def admits(user, tls):
        return can_log_in(server, user, sslmode="verify-ca", sslrootcert=tls["cert"])

    with serve(tmp_path, users={"ann": TRUSTED}, server={"tls": live}) as server:
        server.connect().execute("CREATE USER stored; CREATE TABLE t (a int)")
        ann = psycopg.connect(server.conninfo(user="ann"), autocommit=True)
        server.config_path.write_text(configuration(tmp_path, {"bob": TRUSTED}, {"tls": live}))
        shutil.copy(new["cert"], live["cert"])
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "is not the key of the certificate" in server.log())
        assert admits("ann", old) and not admits("bob", old)

        shutil.copy(new["key"], live["key"])
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: admits("bob", new))
        assert admits("stored", new) and not admits("ann", new) and not admits("bob", old)
        with ann, pytest.raises(psycopg.errors.InsufficientPrivilege):
            ann.execute("SELECT * FROM public.t")
