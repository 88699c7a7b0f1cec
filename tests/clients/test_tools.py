"""The kinds of query with which dashboards and database tools find their way about a server."""

import pytest

pytestmark = pytest.mark.unsanitized

ON_PATH = """
    SELECT CASE trim(parts[n]) WHEN '"$user"' THEN user ELSE trim(parts[n]) END
    FROM string_to_array(current_setting('search_path'), ',') AS parts, generate_series(
        array_lower(string_to_array(current_setting('search_path'), ','), 1),
        array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS n
"""
OWN_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"

CASES = {
    "tables on the search path": (
        f"""SELECT quote_ident(table_name) AS "table" FROM information_schema.tables
            WHERE quote_ident(table_schema) IN ({ON_PATH})
            ORDER BY CASE WHEN table_schema IN ({ON_PATH}) THEN 0 ELSE 1 END, 1""",
        "orders",
    ),
    "columns of a typed name": (
        f"""SELECT column_name AS column, data_type AS type FROM information_schema.columns
            WHERE ordinal_position = 3 AND CASE array_length(parse_ident('Orders'), 1)
                WHEN 2 THEN table_schema = (parse_ident('Orders'))[1]
                ELSE table_name = (parse_ident('Orders'))[1] AND table_schema IN ({ON_PATH}) END""",
        "amount|numeric",
    ),
    "a time series": (
        """SELECT floor(extract(epoch FROM placed::timestamptz) / 86400)::bigint * 86400 AS "time",
               sum(amount)
           FROM orders WHERE placed::timestamptz
               BETWEEN '2024-03-01T00:00:00Z' AND '2024-03-02T00:00:00.5Z' GROUP BY 1""",
        "1709251200|7.25",
    ),
    "tables with comments and sizes": (
        f"""SELECT c.relname, d.description, pg_total_relation_size(c.oid) > 0, s.relid = c.oid
            FROM pg_class AS c
            LEFT JOIN pg_description AS d
                ON (d.objoid, d.objsubid) = (c.oid, 0) AND d.classoid = 'pg_class'::regclass
            LEFT JOIN pg_stat_user_tables AS s ON s.relid = c.oid
            WHERE c.relnamespace = {OWN_SCHEMA} AND c.relkind IN ('r', 'p', 'v', 'f', 'm')""",
        "orders|What was sold|t|t",
    ),
    "columns with comments and keys": (
        """SELECT format('%s', c.udt_name), k.column_name IS NOT NULL, is_identity, is_generated,
               col_description(format('%I.%I', c.table_schema::text, c.table_name::text)
                   ::regclass::oid, c.ordinal_position)
           FROM information_schema.columns AS c
           LEFT JOIN (information_schema.table_constraints
               JOIN information_schema.key_column_usage
                   USING (constraint_name, table_schema, table_name)) AS k
               ON (k.table_name, k.column_name) = (c.table_name, c.column_name)
           WHERE c.table_schema !~ '^information_schema|pg_' AND c.table_schema = current_schema
               AND c.column_name = 'amount'""",
        "numeric|f|NO|NEVER|In euros",
    ),
    "privileges": (
        """SELECT has_schema_privilege(current_user, schemaname, 'usage'),
               has_any_column_privilege(current_user, format('"%s"."%s"', schemaname, tablename),
                   'select') AS select,
               has_table_privilege(quote_ident(schemaname) || '.' || tablename, 'delete')
           FROM pg_tables WHERE schemaname = current_schema""",
        "t|t|t",
    ),
    "whole rows of the catalogs": (
        f"""SELECT attname, kind, written FROM (
                SELECT a.*, format_type(atttypid, atttypmod) AS kind,
                    pg_get_expr(adbin, adrelid, true) AS written, pg_get_partkeydef(c.oid)
                FROM pg_attribute AS a JOIN pg_class AS c ON c.oid = attrelid
                JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
                LEFT JOIN pg_depend ON refobjid = attrelid AND refobjsubid = attnum
                WHERE relnamespace::bigint = {OWN_SCHEMA} AND NOT attisdropped) AS found""",
        "amount|numeric(10,2)|0",
    ),
    "the session": (
        """SELECT usename = session_user, datname = current_database(), state,
               pg_is_in_recovery(), pg_is_other_temp_schema(pg_my_temp_schema())
           FROM pg_stat_activity WHERE pid = pg_backend_pid()""",
        "t|t|active|f|f",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_tool_finds_what_it_looks_for(target, orders, name):
    sql, expected = CASES[name]
    assert ["|".join(map(str, row)) for row in target.execute(sql)] == [expected]
