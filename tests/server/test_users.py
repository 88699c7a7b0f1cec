"""CREATE, ALTER and DROP USER, and the file that keeps their work."""

import json
import stat

import pytest

from support.binary import run_cli
from support.logins import TRUSTED, can_log_in, configuration, log_in, serve, with_password
from support.server import USER


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("users")


@pytest.fixture(scope="module")
def server(folder):
    with serve(folder, log="debug", users={"fixed": with_password("hush")}) as server:
        yield server
    assert "hush" not in server.log()


@pytest.fixture(scope="module")
def admin(server):
    return server.connect()


def test_a_user_is_made_changed_renamed_and_dropped(server, admin, folder):
    assert admin.execute("CREATE USER ann WITH PASSWORD 'hush1'").tag == "CREATE ROLE"
    file = folder / "_tarn" / "users.yaml"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "SCRAM-SHA-256$4096:" in file.read_text() and "hush" not in file.read_text()
    with log_in(server, "ann", "hush1") as ann:
        assert ann.value("SHOW is_superuser") == "off"
        assert ann.execute("ALTER USER current_user PASSWORD 'hush2'").tag == "ALTER ROLE"
        for sql in (
            "ALTER USER ann SUPERUSER",
            "ALTER USER ann PASSWORD 'hush' SUPERUSER",
            "ALTER USER ann RENAME TO bea",
            "ALTER USER fixed PASSWORD 'hush'",
            "CREATE USER other",
            "DROP USER fixed",
            f"GRANT {USER} TO ann",
        ):
            assert ann.error(sql).sqlstate == "42501", sql
    assert not can_log_in(server, "ann", "hush1")
    admin.execute("ALTER ROLE ann RENAME TO bea")
    assert can_log_in(server, "bea", "hush2") and not can_log_in(server, "ann", "hush2")
    assert admin.execute("DROP USER bea").tag == "DROP ROLE"
    assert not can_log_in(server, "bea", "hush2")


@pytest.mark.parametrize(
    ("sql", "gets_in"),
    [
        ("CREATE USER u", True),
        ("CREATE ROLE u LOGIN", True),
        ("CREATE ROLE u", False),
        ("CREATE ROLE u; ALTER ROLE u LOGIN", False),
        ("CREATE USER u NOLOGIN", False),
        ("CREATE USER u PASSWORD NULL", False),
        ("CREATE USER u PASSWORD ''", False),
        ("CREATE USER u PASSWORD 'hush'; ALTER USER u PASSWORD NULL", False),
    ],
)
def test_who_needs_no_password(server, admin, sql, gets_in):
    admin.execute(sql)
    assert can_log_in(server, "u") == gets_in
    admin.execute("DROP USER u")


def test_an_administrator_with_a_password_makes_no_trusted_user(server):
    with log_in(server, "fixed", "hush") as admin:
        admin.execute("CREATE USER u SUPERUSER CONNECTION LIMIT -1")
        assert not can_log_in(server, "u")
        admin.execute("ALTER USER u PASSWORD 'new'")
        assert can_log_in(server, "u", "new")
        admin.execute("DROP USER u")


def test_a_client_may_send_a_verifier_in_place_of_the_password(server, admin):
    verifier = admin.pgconn.encrypt_password(b"hush", b"v", b"scram-sha-256").decode()
    admin.execute(f"CREATE USER v PASSWORD '{verifier}'")
    assert can_log_in(server, "v", "hush") and not can_log_in(server, "v", verifier)


@pytest.mark.parametrize(
    ("sql", "sqlstate"),
    [
        ("CREATE USER fixed", "42710"),
        ("CREATE USER pg_x", "42939"),
        ("CREATE USER public", "42939"),
        (f"CREATE USER {'x' * 64}", "42622"),
        ("CREATE USER x SUPERUSER READONLY", "22023"),
        ("CREATE USER x LOGIN NOLOGIN", "42601"),
        ("CREATE USER x VALID UNTIL 'infinity'", "0A000"),
        ("CREATE USER x IN ROLE nobody", "42704"),
        ("CREATE USER x IN ROLE x", "0LP01"),
        ("ALTER USER nobody LOGIN", "42704"),
        ("ALTER USER fixed NOLOGIN", "55000"),
        ("DROP USER nobody", "42704"),
        ("DROP ROLE pg_read_all_data", "42939"),
        # None of these may quote the password.
        ("CREATE USER x PASSWORD hush", "42601"),
        ("CREATE USER x PASWORD 'hush'", "42601"),
        ("CREATE USER x 'hush'", "42601"),
        ("CREATE USER 'hush'", "42601"),
        ("CREATE USER x PASSWORD 'hush", "42601"),
        ("CREATE USER x PASSWORD 'a'hush'", "42601"),
        ("CREATE USER x PASSWORD 'a'; hush", "42601"),
        ("SELECT \"; CREATE USER x PASSWORD 'hush'", "42601"),
        ("CREAT USER x PASSWORD $$hush$$", "42601"),
        ("CREATE USER x PASSWORD 'SCRAM-SHA-256$hush'", "22023"),
    ],
)
def test_refusals(server, admin, sql, sqlstate):
    error = admin.error(sql)
    assert error.sqlstate == sqlstate and "hush" not in f"{error.message} {error.hint}"
    assert not can_log_in(server, "x", sslmode="disable")


def test_if_exists_and_if_not_exists(admin):
    assert admin.execute("DROP USER IF EXISTS nobody").tag == "DROP ROLE"
    assert admin.execute("CREATE USER IF NOT EXISTS fixed").tag == "CREATE ROLE"


def test_no_system_table_shows_a_secret(admin):
    admin.execute("CREATE USER shown PASSWORD 'hush'")
    admin.pgconn.prepare(b"kept", b"ALTER USER shown PASSWORD 'hush'")
    assert admin.value("SELECT statement FROM pg_prepared_statements") == "ALTER USER shown"
    for table in ("system.queries", "system.connections", "pg_stat_activity", "pg_authid"):
        text = repr(admin.rows(f"SELECT * FROM {table}"))
        assert "hush" not in text and "SCRAM-SHA-256$" not in text, table


def test_the_shell_has_no_users():
    assert "only a server has users" in run_cli("-c", "CREATE USER u").stderr


# ---- The metastore

BEFORE = """\
# Kept by hand.
datastores:
  extra: {kind: pivotlake, location: extra}   # Relative.
"""
USERS = """\
users:
  old: {auth: {method: password, password: {env: OLD_PASSWORD}}}
"""
AFTER = """\

# The bucket.
secrets:
  keys: {type: s3, access_key_id: id, secret_access_key: {env: OLD_PASSWORD}}
"""
IN_ONE_LINE = json.dumps(
    {
        "users": {"old": with_password({"env": "OLD_PASSWORD"})},
        "datastores": {"extra": {"kind": "pivotlake", "location": "extra"}},
    }
)


@pytest.mark.parametrize("text", [BEFORE + USERS + AFTER, IN_ONE_LINE])
def test_the_metastore_keeps_users_and_all_else(tmp_path, text):
    file = tmp_path / "metastore.yaml"
    file.write_text(text)
    options = {"metastore": {"kind": "file", "path": str(file)}, "env": {"OLD_PASSWORD": "old"}}
    with serve(tmp_path, **options) as server:
        server.connect().execute(
            """CREATE ROLE "null"; CREATE USER "a: é #" PASSWORD 'new' IN ROLE "null";
               CREATE TABLE extra.t AS SELECT 7; GRANT SELECT ON extra.t TO "null" """
        )
    written = file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and "env: OLD_PASSWORD" in written
    assert text == IN_ONE_LINE or (written.startswith(BEFORE) and written.endswith(AFTER))
    with serve(tmp_path, **options) as server:
        with log_in(server, "'a: é #'", "new") as new:
            assert new.value("TABLE extra.t") == "7"
            assert new.value("SHOW is_superuser") == "off"
        with log_in(server, "old", "old") as old:
            assert old.value("SHOW is_superuser") == "on"


def test_a_name_cannot_be_in_both_files(tmp_path):
    (tmp_path / "m.yaml").write_text(json.dumps({"users": {USER: TRUSTED}}))
    metastore = {"kind": "file", "path": "m.yaml"}
    (tmp_path / "c.yaml").write_text(configuration(tmp_path, metastore=metastore))
    process = run_cli("server", "--config", "c.yaml", cwd=tmp_path)
    assert f'm.yaml:1: "users.{USER}": the configuration has a user of' in process.stderr


def test_two_servers_lose_none_of_each_others_users(tmp_path):
    with serve(tmp_path) as first, serve(tmp_path) as second:
        first.connect().execute("CREATE USER a")
        second.connect().execute("CREATE USER b")
        assert can_log_in(second, "a") and can_log_in(second, "b")


def test_stored_users_are_not_trusted_on_an_open_address(tmp_path):
    with serve(tmp_path) as server:
        server.connect().execute("CREATE USER a")
    users = {USER: with_password("hush")}
    (tmp_path / "c.yaml").write_text(configuration(tmp_path, users, {"bind": "0.0.0.0:0"}))
    process = run_cli("server", "--check", "--config", tmp_path / "c.yaml")
    assert process.returncode == 1 and 'without a password, as "a"' in process.stderr
