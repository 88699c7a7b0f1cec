"""Owners, grants, roles and files. The outcomes are PostgreSQL's wherever it has the statement."""

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.client import QueryError
from support.logins import TRUSTED, log_in, make_certificate, serve, with_password
from support.server import USER

DENIED = "42501"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("privileges")
    pq.write_table(pa.table({"n": [1]}), folder / "plain.parquet")
    (folder / "password").write_text("hush")
    return folder


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    folder = tmp_path_factory.mktemp("allowed")
    (folder / "a.csv").write_text("n\n5\n")
    return folder


@pytest.fixture(scope="module")
def server(folder, elsewhere):
    users = {
        "ann": {**TRUSTED, "admin": False},
        "bob": {**TRUSTED, "admin": False},
        "reader": {**TRUSTED, "read_only": True},
        "secret": with_password({"file": "password"}),
    }
    keys = {"tls": make_certificate(folder, "tls"), "allowed_paths": [str(elsewhere)]}
    with serve(folder, users=users, server=keys) as server:
        yield server


@pytest.fixture(scope="module")
def admin(server):
    client = server.connect()
    client.execute("CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS SELECT a FROM t")
    return client


@pytest.fixture(scope="module")
def ann(server, admin):
    return server.connect(user="ann")


@pytest.fixture(scope="module")
def bob(server, admin):
    return server.connect(user="bob")


def may(client, sql):
    """Tries the statement, and undoes it."""
    try:
        client.execute("BEGIN; " + sql)
    except QueryError as error:
        assert error.sqlstate == DENIED, error
        return False
    finally:
        client.execute("ROLLBACK")
    return True


READS = [
    "TABLE t",
    "TABLE v",
    "TABLE plain",
    "SELECT count(*) FROM t",
    "SELECT (SELECT 1 FROM t) WHERE false",
    "WITH unused AS (TABLE t) SELECT 1",
    "SELECT * FROM t AT (TIMESTAMP => now())",
    "EXPLAIN TABLE t",
    "DESCRIBE t",
    "SUMMARIZE t",
    "SELECT pg_prewarm('t')",
    "CREATE TEMP TABLE c AS TABLE t",
    "CREATE TEMP TABLE c (LIKE t)",
    "CREATE TEMP VIEW c AS TABLE t; TABLE c",
]
MERGE = "MERGE INTO t USING (SELECT 2 AS b) AS s ON a = b WHEN "
CHANGES = {
    "INSERT INTO t VALUES (2)": "INSERT",
    "INSERT INTO t VALUES (2) RETURNING a": "INSERT, SELECT",
    "UPDATE t SET a = 1 + 1": "UPDATE",
    "UPDATE t SET a = a + 1": "UPDATE, SELECT",
    "DELETE FROM t": "DELETE",
    "DELETE FROM t WHERE a = 1": "DELETE, SELECT",
    "TRUNCATE t": "TRUNCATE",
    MERGE + "MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (b)": "SELECT, DELETE, INSERT",
}
FOR_OWNERS = [
    "DROP TABLE t CASCADE",
    "DROP VIEW v",
    "ALTER TABLE t ADD b int",
    "ALTER TABLE t RENAME TO u",
    "ALTER TABLE t OWNER TO current_user",
    "CREATE OR REPLACE TABLE t AS SELECT 2 AS a",
    "CREATE OR REPLACE VIEW v AS SELECT 2 AS a",
    "COMMENT ON TABLE t IS 'x'",
    "COMPACT t",
    "ANALYZE t",
    "GRANT SELECT ON t TO bob",
    "GRANT SELECT ON plain TO bob",
    "GRANT CREATE ON SCHEMA public TO bob",
    "DROP SCHEMA public CASCADE",
    "ALTER SCHEMA public RENAME TO p",
    "CREATE SCHEMA s",
    "SELECT drop_cache()",
    f"DROP OWNED BY {USER}",
]


@pytest.mark.parametrize("sql", READS)
def test_reading_needs_a_grant(server, admin, ann, sql):
    assert not may(ann, sql)
    with log_in(server, "reader") as reader:
        assert may(reader, sql)


@pytest.mark.parametrize(("sql", "needed"), CHANGES.items())
def test_a_change_needs_just_its_privileges(admin, sql, needed):
    assert may(admin, f"GRANT {needed} ON t TO ann; SET ROLE ann; {sql}")
    for one in needed.split(", "):
        grants = f"GRANT ALL ON t TO ann; REVOKE {one} ON t FROM ann"
        assert not may(admin, f"{grants}; SET ROLE ann; {sql}")
    assert not may(admin, f"GRANT ALL ON t TO reader; SET ROLE reader; {sql}")


@pytest.mark.parametrize("sql", FOR_OWNERS)
def test_no_grant_makes_an_owner(admin, sql):
    grants = "GRANT ALL ON t, v, plain TO ann; GRANT ALL ON SCHEMA public TO ann"
    assert may(admin, f"{grants}; {sql}")
    assert not may(admin, f"{grants}; SET ROLE ann; {sql}")


def test_vacuum_and_copy_are_checked(ann):
    for sql in ("VACUUM", "VACUUM t", "COPY t TO STDOUT", "COPY t FROM STDIN"):
        assert ann.error(sql).sqlstate == DENIED, sql


def test_copy_over_an_encrypted_connection_names_no_file(server, admin):
    admin.execute("CREATE TABLE loaded (a int); GRANT INSERT, SELECT ON loaded TO bob")
    data = b"1234567\n" * 20000
    with psycopg.connect(server.conninfo(user="bob"), sslmode="require") as bob:
        with bob.cursor().copy("COPY loaded FROM STDIN") as copy:
            copy.write(data)
        with bob.cursor().copy("COPY loaded TO STDOUT") as copy:
            assert b"".join(copy) == data


def test_system_tables_show_only_what_may_be_read(admin, ann):
    for table in ("tables", "columns", "table_files", "snapshots"):
        sql = f"SELECT count(*) FROM system.{table} WHERE {table}::text LIKE '%public%'"
        if table in ("columns", "table_files"):
            sql = f"SELECT count(*) FROM system.{table} WHERE bytes > 0"
        assert (ann.value(sql), admin.value(sql) > "0") == ("0", True), table


def test_grants_follow_names_and_end_with_their_table_or_user(server, admin):
    admin.execute("CREATE USER cy; CREATE TABLE g AS SELECT 1; GRANT SELECT ON g, plain TO cy")
    admin.execute("ALTER TABLE g RENAME TO h; ALTER USER cy RENAME TO di")
    di = server.connect(user="di")
    assert may(di, "TABLE h") and may(di, "TABLE plain")
    admin.execute("CREATE OR REPLACE TABLE h AS SELECT 2")
    assert may(di, "TABLE h")
    assert not may(admin, "DROP TABLE h; CREATE TABLE h (a int); SET ROLE di; TABLE h")
    admin.execute("DROP USER di; CREATE USER di")
    assert not may(di, "TABLE public.h") and not may(server.connect(user="di"), "TABLE h")


def test_a_revoke_reaches_open_transactions_and_prepared_statements(admin, ann):
    admin.execute("GRANT SELECT ON t TO PUBLIC")
    ann.execute("PREPARE p AS TABLE t; BEGIN; EXECUTE p")
    admin.execute("REVOKE SELECT ON t FROM PUBLIC")
    assert ann.error("EXECUTE p").sqlstate == DENIED
    ann.execute("ROLLBACK")


def test_schemas(admin):
    made = (
        "CREATE SCHEMA s; CREATE TABLE s.x (a int); GRANT SELECT ON ALL TABLES IN SCHEMA s TO ann;"
    )
    usage = made + "GRANT USAGE ON SCHEMA s TO ann;"
    assert not may(admin, made + "SET ROLE ann; TABLE s.x")
    assert may(admin, usage + "SET ROLE ann; TABLE s.x")
    assert not may(admin, usage + "SET ROLE ann; CREATE TABLE s.y (a int)")
    assert not may(admin, "SET ROLE ann; CREATE TABLE y (a int)")
    later = "CREATE TABLE s.y (a int); SET ROLE ann; TABLE s.y"
    defaults = "ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT ON TABLES TO ann;"
    assert not may(admin, usage + later) and may(admin, usage + defaults + later)


def test_a_view_has_its_owners_rights(admin, ann, bob):
    admin.execute("CREATE SCHEMA AUTHORIZATION ann; GRANT SELECT ON v TO ann")
    ann.execute(
        """CREATE VIEW mine AS SELECT a, current_user AS who FROM v;
           GRANT USAGE ON SCHEMA ann TO bob; GRANT SELECT ON mine TO bob"""
    )
    assert bob.rows("TABLE ann.mine") == [("1", "bob")]
    assert not may(bob, "TABLE v") and not may(ann, "TABLE t")
    assert not may(ann, f"ALTER VIEW mine OWNER TO {USER}")
    admin.execute("REVOKE SELECT ON v FROM ann")
    assert not may(bob, "TABLE ann.mine") and not may(admin, "TABLE ann.mine")
    ann.execute("DROP SCHEMA ann CASCADE")


@pytest.mark.parametrize(
    "view",
    [
        "FROM notes WHERE id < 3",
        "FROM notes JOIN readers USING (id) WHERE who = current_user",
        "FROM notes WHERE id IN (SELECT id FROM readers WHERE who = current_user)",
        "FROM notes, readers WHERE notes.id + 0.0 BETWEEN readers.id AND readers.id",
    ],
)
def test_no_expression_of_a_reader_meets_the_rows_that_a_view_hides(admin, view):
    admin.execute(
        f"""BEGIN; CREATE TABLE readers AS FROM (VALUES (1, 'ann'), (2, 'ann')) r (id, who);
            CREATE TABLE notes AS FROM (VALUES (1, '7'), (2, '8'), (3, 'hidden')) n (id, note);
            CREATE VIEW shown WITH (security_barrier) AS SELECT notes.id, note {view};
            GRANT SELECT ON shown TO ann; SET LOCAL ROLE ann"""
    )
    try:
        for sql in (
            "SELECT id FROM shown WHERE note::int = 7",
            "SELECT id FROM shown JOIN range(8) ON note::int = value",
            "SELECT id FROM shown WHERE note::int IN (SELECT value FROM range(8))",
            "SELECT id FROM shown ORDER BY note::int LIMIT 1",
            "SELECT value FROM range(2) WHERE EXISTS (FROM shown WHERE note::int = 8 - value * 2 "
            "OR note::int = 7 * value) AND value > 0",
        ):
            assert admin.rows(sql) == [("1",)], sql
        # A condition that cannot fail still reaches the scan, and the barrier costs no step.
        plan = [line for (line,) in admin.rows("EXPLAIN FROM shown WHERE note = '7'")]
        assert any("Filter:" in line and "note = '7'" in line for line in plan), plan
        assert not any("Limit" in line for line in plan)
        plan = admin.rows("EXPLAIN FROM shown WHERE note::int = 7")
        assert ("readers" in view) == plan[0][0].startswith(("Filter", "Project")), plan
    finally:
        admin.execute("ROLLBACK")


def test_an_owner_cannot_be_dropped(admin):
    admin.execute(
        """CREATE ROLE a; CREATE ROLE b; CREATE SCHEMA o AUTHORIZATION a;
           CREATE TABLE o.x (a int); ALTER TABLE o.x OWNER TO a"""
    )
    assert admin.error("DROP ROLE a").sqlstate == "2BP01"
    admin.execute("REASSIGN OWNED BY a TO b; DROP ROLE a")
    assert may(admin, "SET ROLE b; DROP TABLE o.x")
    admin.execute("DROP OWNED BY b; DROP ROLE b")
    assert admin.error("DROP SCHEMA o").sqlstate == "3F000"


def test_roles(server, admin):
    admin.execute(
        """CREATE ROLE staff; CREATE ROLE team IN ROLE staff; CREATE USER eve;
           GRANT SELECT ON t TO staff; GRANT team TO eve"""
    )
    eve = server.connect(user="eve")
    assert may(eve, "TABLE t") and not may(eve, "TABLE v")
    for sql in (f"SET ROLE {USER}", "SET SESSION AUTHORIZATION ann"):
        assert not may(eve, sql)
    assert not may(eve, f"SELECT set_config('role', '{USER}', false)")
    with pytest.raises(ConnectionError, match="permission denied to set role"):
        log_in(server, "eve", options=f"-c role={USER}")
    eve.execute("SET ROLE staff; RESET ALL")
    assert eve.rows("SELECT current_user, session_user") == [("staff", "eve")]
    admin.execute("REVOKE team FROM eve")
    assert not may(eve, "TABLE public.t")
    eve.execute("RESET ROLE")
    admin.execute("GRANT pg_read_all_data TO eve")
    assert may(eve, "TABLE v") and not may(eve, "DELETE FROM t")


def test_session_authorization(admin):
    who = "SELECT current_user, session_user, current_setting('is_superuser')"
    for back in ("RESET SESSION AUTHORIZATION", "SET SESSION AUTHORIZATION DEFAULT", "DISCARD ALL"):
        admin.execute("SET SESSION AUTHORIZATION ann")
        assert admin.rows(who) == [("ann", "ann", "off")]
        assert not may(admin, "SET ROLE bob")
        admin.execute(back)
        assert admin.rows(who) == [(USER, USER, "on")]
    admin.execute("BEGIN; SET LOCAL ROLE ann; COMMIT")
    assert admin.rows(who) == [(USER, USER, "on")]


INQUIRIES = {
    "has_table_privilege('ann', 't', 'INSERT')": "t",
    "has_table_privilege('ann', 'public.t', 'select')": "f",
    "has_table_privilege('ann', 't'::regclass, 'SELECT, INSERT')": "t",
    "has_table_privilege('ann', 't', 'INSERT WITH GRANT OPTION')": "f",
    "has_table_privilege('t', 'DELETE WITH GRANT OPTION')": "t",
    "has_table_privilege('public', 't', 'INSERT')": "f",
    "has_table_privilege('ann', 'pg_class', 'SELECT')": "t",
    "has_table_privilege(1::oid, 'SELECT')": None,
    "has_column_privilege('ann', 't', 'a', 'INSERT')": "t",
    "has_column_privilege('t'::regclass, 1::int2, 'SELECT')": "t",
    "has_any_column_privilege('ann', 't', 'UPDATE')": "f",
    "has_schema_privilege('ann', 'public', 'USAGE')": "t",
    "has_schema_privilege('ann', 'public', 'CREATE')": "f",
    "has_database_privilege('ann', current_database(), 'CONNECT')": "t",
    "has_database_privilege('ann', current_database(), 'CREATE')": "f",
    "pg_has_role('ann', 'bob', 'MEMBER')": "f",
    "pg_has_role('bob', 'USAGE')": "t",
    "(SELECT pg_has_role('ann', oid, 'MEMBER') FROM pg_roles WHERE rolname = 'ann')": "t",
}


def test_inquiries(admin):
    admin.execute("BEGIN; GRANT INSERT ON t TO ann")
    answers = {call: admin.value(f"SELECT {call}") for call in INQUIRIES}
    admin.execute("ROLLBACK")
    assert answers == INQUIRIES
    for call, sqlstate in {
        "has_table_privilege('t', 'USAGE')": "22023",
        "has_table_privilege('nothing', 'SELECT')": "42P01",
        "has_table_privilege('nobody', 't', 'SELECT')": "42704",
        "has_schema_privilege('nothing', 'USAGE')": "3F000",
        "has_column_privilege('t', 'z', 'SELECT')": "42703",
    }.items():
        assert admin.error(f"SELECT {call}").sqlstate == sqlstate, call


# ---- Files


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM 'plain.parquet'",
        "SELECT * FROM read_parquet('*.parquet')",
        "SELECT * FROM read_csv('missing.csv')",
        "SELECT * FROM parquet_metadata('plain.parquet')",
        "COPY (SELECT 1) TO 'out.csv'",
        "CREATE TEMP TABLE c (n int); COPY c FROM 'plain.parquet'",
        "CREATE TABLE c (n bigint) WITH (with_pre_existing_parquets = '.')",
    ],
)
def test_only_an_administrator_names_files(admin, sql):
    assert not may(admin, f"GRANT CREATE ON SCHEMA public TO ann; SET ROLE ann; {sql}")


def test_a_name_reaches_and_reveals_only_the_files_that_a_path_may(
    server, admin, folder, elsewhere
):
    (folder / "sales.csv").write_text("n\n5\n")
    outside = elsewhere.parent / "outside.csv"
    outside.write_text("n\n6\n")
    assert admin.value("FROM sales.csv") == "5"
    for user, source, sqlstate in [
        ("ann", "sales.csv", "42P01"),
        ("ann", "sales", "42P01"),
        ("ann", "'sale.csv'", DENIED),
        (USER, f'"{outside}"', "42P01"),
        (USER, f"'{outside.with_stem('outsid')}'", DENIED),
    ]:
        with (
            psycopg.connect(server.conninfo(user=user)) as client,
            pytest.raises(psycopg.Error) as caught,
        ):
            client.execute(f"FROM {source}")
        assert caught.value.sqlstate == sqlstate, source
        assert ".csv" not in (caught.value.diag.message_hint or ""), source


def test_a_view_may_lend_a_file_under_a_further_root(admin, elsewhere):
    view = f"CREATE VIEW f AS FROM '{elsewhere}/a.csv'; GRANT SELECT ON f TO ann"
    assert may(admin, f"{view}; SET ROLE ann; TABLE f")
    assert not may(admin, f"FROM '{elsewhere}/../a.csv'")


@pytest.mark.parametrize("name", ["password", "tls.key", "_tarn/users.yaml"])
def test_not_even_an_administrator_reaches_secrets(admin, folder, elsewhere, name):
    admin.execute("CREATE USER IF NOT EXISTS stored PASSWORD 'hush'")
    secret = folder / name
    soft, hard = elsewhere / f"soft-{secret.name}", elsewhere / f"hard-{secret.name}"
    soft.symlink_to(secret)
    hard.hardlink_to(secret)
    before = secret.read_bytes()
    for path in (secret, soft, hard):
        assert not may(admin, f"FROM read_csv('{path}')")
        assert not may(admin, f"FROM read_csv('{path}*')")
        assert not may(admin, f"COPY (SELECT 1) TO '{path}'")
    assert secret.read_bytes() == before
