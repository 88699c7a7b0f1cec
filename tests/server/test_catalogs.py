"""pg_catalog and information_schema: their columns, rows and OIDs, and the cost of reading."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.server import config_text

OWN_SCHEMAS = "('pg_catalog', 'information_schema')"

# information_schema's domains count as their base types, which is how results show them.
LAYOUTS = f"""
    SELECT nspname || '.' || relname, relkind, CASE relkind WHEN 'r' THEN c.oid END,
           array_agg(attname::text ORDER BY attnum),
           array_agg(coalesce(base.typname, t.typname)::text ORDER BY attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_type base ON base.oid = t.typbasetype
    WHERE nspname IN {OWN_SCHEMAS} GROUP BY 1, 2, 3"""

# No value has these types in tarn, and their columns are always NULL.
SHOWN_AS_TEXT = ("anyarray", "pg_lsn", "pg_ndistinct", "pg_dependencies", "pg_mcv_list")

DEFINITIONS = """
    CREATE SCHEMA shop;
    CREATE TABLE shop.orders (
        id bigint NOT NULL, n integer DEFAULT 7, s smallint, price numeric(12, 2) NOT NULL,
        r real, d double precision, note text, code varchar(10), flag char(3), day date,
        at timestamp(3), atz timestamptz, clock time, span interval, short interval(2),
        ok boolean, tags text[], counts integer[], raw bytea, key uuid, doc jsonb);
    CREATE TABLE shop."Odd name" ("A b" integer);
    CREATE VIEW shop.cheap AS SELECT id, price, code, tags FROM shop.orders WHERE price < 5;
    CREATE VIEW shop.both_ AS SELECT id FROM shop.cheap, shop."Odd name";
    COMMENT ON SCHEMA shop IS 'the shop';
    COMMENT ON TABLE shop.orders IS 'all orders';
    COMMENT ON COLUMN shop.orders.price IS 'in euros';
    COMMENT ON VIEW shop.cheap IS 'under five';
"""

IN_SHOP = "(SELECT oid FROM pg_namespace WHERE nspname = 'shop')"

SAME_ROWS = [
    f"""SELECT relname, relkind, relam, relnatts, relpersistence, relhasindex, relhasrules,
               relreplident, relispartition, relchecks, relacl, reloptions, relispopulated
        FROM pg_class WHERE relnamespace = {IN_SHOP}""",
    f"""SELECT relname, attname, attnum, atttypid, atttypmod, attlen, attbyval, attalign,
               attstorage, attnotnull, atthasdef, attidentity, attgenerated, attisdropped,
               attcollation, attstattarget, attislocal
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = {IN_SHOP} AND attnum > 0""",
    f"""SELECT relname, adnum, pg_get_expr(adbin, adrelid)
        FROM pg_attrdef JOIN pg_class c ON c.oid = adrelid WHERE relnamespace = {IN_SHOP}""",
    f"""SELECT coalesce(relname, 'shop'), classoid, objsubid, description
        FROM pg_description LEFT JOIN pg_class c ON c.oid = objoid
        WHERE relnamespace = {IN_SHOP} OR objoid = {IN_SHOP}""",
    f"""SELECT DISTINCT v.relname, rulename, t.relname
        FROM pg_depend JOIN pg_rewrite r ON r.oid = objid AND classid = 'pg_rewrite'::regclass
        JOIN pg_class v ON v.oid = ev_class JOIN pg_class t ON t.oid = refobjid
        WHERE v.relnamespace = {IN_SHOP}""",
    "SELECT tablename, hasindexes, tablespace FROM pg_tables WHERE schemaname = 'shop'",
    "SELECT tableoid, xmin IS NULL FROM pg_am WHERE amname = 'heap'",
    "SELECT viewname FROM pg_views WHERE schemaname = 'shop'",
    "SELECT relname, n_live_tup FROM pg_stat_user_tables WHERE schemaname = 'shop'",
    """SELECT table_name, table_type, is_typed FROM information_schema.tables
       WHERE table_schema = 'shop'""",
    """SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type,
              character_maximum_length, character_octet_length, numeric_precision,
              numeric_precision_radix, numeric_scale, datetime_precision, udt_schema, udt_name,
              interval_type, dtd_identifier, is_identity, is_generated
       FROM information_schema.columns WHERE table_schema = 'shop'""",
    """SELECT object_name, collection_type_identifier, data_type, udt_name, dtd_identifier
       FROM information_schema.element_types WHERE object_schema = 'shop'""",
    """SELECT table_name, constraint_type, check_clause
       FROM information_schema.table_constraints
       NATURAL JOIN information_schema.check_constraints WHERE table_schema = 'shop'""",
    """SELECT view_name, table_schema, table_name FROM information_schema.view_table_usage
       WHERE view_schema = 'shop'""",
    """SELECT table_name, privilege_type, is_grantable, with_hierarchy, grantee = current_user
       FROM information_schema.role_table_grants WHERE table_schema = 'shop'""",
    """SELECT name, setting, unit, vartype, context FROM pg_settings
       WHERE name IN ('statement_timeout', 'max_index_keys', 'bytea_output')""",
    """SELECT * FROM pg_timezone_names WHERE name IN
       ('UTC', 'Asia/Kolkata', 'Europe/Paris', 'Australia/Sydney', 'America/Argentina/Salta')""",
    "SELECT * FROM pg_timezone_abbrevs WHERE abbrev IN ('CET', 'CEST', 'EST', 'EDT', 'Z')",
]


@pytest.fixture(scope="module")
def shop(module_server, postgres_server):
    """Connections to tarn and PostgreSQL, each in a transaction that has made the same objects."""
    with module_server.connect() as tarn, postgres_server.connect() as postgres:
        for client in (tarn, postgres):
            client.rows(f"BEGIN; SET LOCAL statement_timeout = '2min'; {DEFINITIONS}")
        yield tarn, postgres


@pytest.mark.usefixtures("postgres_15")
def test_every_relation_has_the_columns_of_postgres(module_server, postgres):
    expected = {name: rest for name, *rest in postgres.rows(LAYOUTS)}
    client = module_server.connect()
    layouts = client.rows(LAYOUTS)
    assert len(layouts) > 100
    for name, *layout in layouts:
        kind, oid, columns, types = expected[name]
        for missing in SHOWN_AS_TEXT:
            types = types.replace(missing, "text")
        assert layout == [kind, oid, columns, types.replace("_pg_statistic", "text")], name
        client.rows(f"SELECT count(*) FROM {name}; SELECT * FROM {name}")


@pytest.mark.parametrize("query", SAME_ROWS)
@pytest.mark.usefixtures("postgres_15")
def test_rows_are_those_of_postgres(shop, query):
    tarn, postgres = (sorted(client.rows(query), key=repr) for client in shop)
    assert tarn == postgres != []


@pytest.mark.usefixtures("postgres_15")
def test_types_are_those_of_postgres(module_server, postgres):
    query = """SELECT oid, typname, typnamespace, typlen, typbyval, typtype, typcategory,
                      typispreferred, typdelim, typelem, typarray, typinput, typoutput, typreceive,
                      typsend, typalign, typstorage, typcollation FROM pg_type"""
    assert set(module_server.connect().rows(query)) - set(postgres.rows(query)) == set()


def test_functions_are_listed_with_their_signatures(module_server):
    rows = module_server.connect().rows(
        """SELECT proname, prokind, proargtypes, prorettype, proretset FROM pg_proc
           WHERE proname IN ('repeat', 'bool_and', 'row_number', 'int4recv') ORDER BY 1"""
    )
    assert rows == [
        ("bool_and", "a", "16", "16", "f"),
        ("int4recv", "f", "2281", "23", "f"),
        ("repeat", "f", "25 20", "25", "f"),
        ("row_number", "w", "", "20", "f"),
    ]


def oids(client):
    query = "SELECT relname, oid FROM pg_class UNION ALL SELECT nspname, oid FROM pg_namespace"
    return {name: int(oid) for name, oid in client.rows(query)}


def test_oids_outlast_renames_and_restarts(start_server, tmp_path):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "plain.parquet")
    server = start_server()
    client = server.connect()
    client.rows("CREATE SCHEMA s; CREATE TABLE s.t (a int); CREATE VIEW v AS SELECT 1")
    before = oids(client)
    assert all(16384 <= before[name] < 2**31 for name in ("s", "t", "v", "plain"))
    assert len(set(before.values())) == len(before)
    client.rows("ALTER TABLE s.t RENAME TO u; ALTER SCHEMA s RENAME TO r")
    server.stop()
    before["u"], before["r"] = before.pop("t"), before.pop("s")
    assert oids(start_server().connect()) == before


def test_tables_that_hash_alike_get_different_oids(client, tmp_path):
    for name in ("t3317", "t31373"):
        pq.write_table(pa.table({f"in_{name}": [1]}), tmp_path / f"{name}.parquet")
    found = oids(client)
    assert abs(found["t3317"] - found["t31373"]) == 2
    for name in ("t3317", "t31373"):
        query = f"SELECT attname FROM pg_attribute WHERE attrelid = '{name}'::regclass"
        assert client.value(query) == f"in_{name}"


def test_a_session_sees_its_own_objects_alone(server):
    first, second = server.connect(), server.connect()
    query = f"""SELECT table_schema, table_name, table_type FROM information_schema.tables
                WHERE table_schema NOT IN {OWN_SCHEMAS} ORDER BY 1"""
    first.rows("BEGIN; CREATE TABLE t (a int); CREATE TEMP TABLE t (b int)")
    assert first.rows(query) == [
        ("pg_temp_1", "t", "LOCAL TEMPORARY"),
        ("public", "t", "BASE TABLE"),
    ]
    visible = "SELECT relpersistence FROM pg_class WHERE relname = 't' AND pg_table_is_visible(oid)"
    assert first.rows(visible) == [("t",)]
    assert first.rows("SELECT b FROM pg_temp_1.t") == []
    assert second.rows(query) == []
    first.rows("ROLLBACK")
    assert first.rows(query) == []


def test_pg_catalog_comes_first_unless_the_path_places_it(client):
    client.rows("CREATE TABLE public.pg_am AS SELECT 'mine' AS amname")
    assert client.rows("SELECT min(amname) FROM pg_am") == [("btree",)]
    assert client.rows("SHOW TABLES") == [("pg_am",)]
    client.rows("SET search_path = public, pg_catalog")
    assert client.rows("SELECT min(amname) FROM pg_am") == [("mine",)]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM pg_class",
        "DROP TABLE pg_class",
        "ALTER TABLE pg_class RENAME TO x",
        "CREATE TABLE pg_catalog.x (a int)",
        "CREATE VIEW information_schema.x AS SELECT 1",
    ],
)
def test_catalogs_cannot_be_changed(module_server, statement):
    assert module_server.connect().error(statement).sqlstate == "42501"


def test_every_name_from_other_datastores_can_be_queried(start_server, tmp_path):
    others = "".join(
        f"  {name}:\n    kind: pivotlake\n    location: {json.dumps(str(tmp_path / name))}\n"
        for name in ("lake", "pond")
    )
    config = config_text(tmp_path / "main").replace("users:", others + "users:")
    client = start_server(config=config).connect(dbname="db")
    client.rows("CREATE SCHEMA pond")
    client.rows("CREATE SCHEMA lake.raw")
    for name in ("public", "pond", "lake.public", "lake.raw", "pond.public"):
        client.rows(f"CREATE TABLE {name}.t AS SELECT '{name}' AS home")
    listed = client.rows(
        "SELECT table_catalog, table_schema FROM information_schema.tables WHERE table_name = 't'"
    )
    homes = {}
    for database, schema in listed:
        [(homes[schema],)] = client.rows(f'SELECT home FROM "{schema}".t')
        assert client.rows(f'SELECT home FROM {database}."{schema}".t') == [(homes[schema],)]
    assert homes == {
        "public": "public",
        "pond": "pond",
        "lake": "lake.public",
        "lake.raw": "lake.raw",
        "pond.public": "pond.public",
    }


def test_information_schema_shows_only_what_is_granted(server):
    admin = server.connect()
    admin.rows("CREATE USER reader PASSWORD 'hunter2'")
    admin.rows("CREATE TABLE shown (a int); CREATE TABLE hidden (a int)")
    admin.rows("GRANT SELECT ON shown TO reader")
    assert admin.rows("SELECT relacl FROM pg_class WHERE relname = 'shown'") == [
        ("{tester=arwdDxt/tester,reader=r/tester}",)
    ]
    everything = str(admin.rows("SELECT * FROM pg_authid, pg_shadow, pg_roles"))
    assert "reader" in everything and "hunter2" not in everything and "SCRAM" not in everything
    admin.rows("SET ROLE reader")
    for view in ("tables", "columns", "table_privileges"):
        query = f"SELECT table_name FROM information_schema.{view} WHERE table_schema = 'public'"
        assert admin.rows(query) == [("shown",)]


def test_a_damaged_file_hides_no_other(client, tmp_path):
    pq.write_table(pa.table({"x": [1, 2]}), tmp_path / "good.parquet")
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 and no more")
    assert client.rows(
        "SELECT relname, relnatts, reltuples FROM pg_class WHERE relnamespace = 2200 ORDER BY 1"
    ) == [("bad", "0", "-1"), ("good", "1", "2")]
    assert client.rows(
        "SELECT table_name, data_type FROM information_schema.columns WHERE table_schema = 'public'"
    ) == [("good", "bigint")]


@pytest.mark.parametrize(
    ("query", "opened"),
    [
        ("SELECT relname, relkind, relowner FROM pg_class", 0),
        ("SELECT * FROM information_schema.tables", 0),
        ("SELECT * FROM pg_description", 0),
        ("SELECT * FROM pg_class WHERE relname = 't7'", 1),
        ("SELECT * FROM pg_attribute WHERE attrelid = 't7'::regclass", 1),
        ("SELECT * FROM information_schema.columns WHERE table_name LIKE 't_7'", 1),
        (
            """SELECT attname, typname FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid
               JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
               LEFT JOIN pg_description ON objoid = c.oid AND objsubid = attnum
               WHERE nspname LIKE 'public' AND relname LIKE 't7' AND attnum > 0""",
            1,
        ),
    ],
)
def test_only_the_footers_that_matter_are_read(client, tmp_path, query, opened):
    for number in range(20):
        pq.write_table(pa.table({"x": [number]}), tmp_path / f"t{number}.parquet")
    assert client.rows(query) != []
    footers = client.value("SELECT count(*) FROM system.memory_blocks WHERE kind = 'metadata'")
    assert int(footers) == opened
