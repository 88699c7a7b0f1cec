"""How types look from outside: their OIDs, and the hints for a name that does not exist."""

import pytest

OIDS = {
    "'a'::varchar(3)": 1043,
    "'a'::char(3)": 1042,
    "'1'::json": 114,
    "'1'::jsonb": 3802,
    "ARRAY[1]": 1007,
    "ARRAY[[1.5]]": 1231,
    "ARRAY['a'::varchar]": 1015,
    "ARRAY[NULL]": 1009,
    "[1::utinyint]": 1005,
    "ROW(1, 2)": 2249,
    "ARRAY[ROW(1, 2)]": 2287,
    "MAP {1: 2}": 25,
    "1::oid": 26,
    "current_user": 19,
    "'a'::\"char\"": 18,
    "ARRAY[1::regclass]": 2210,
    "'1'::int2vector": 22,
    "ARRAY['1'::oidvector]": 1013,
    "pg_typeof(1)": 2206,
    "pg_sleep(0)": 2278,
    "'::1'::inet": 869,
}


def test_columns_have_the_oids_of_postgres(client):
    assert client.execute("SELECT " + ", ".join(OIDS)).type_oids == list(OIDS.values())


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("uper('a')", 'Did you mean "upper"?'),
        ("string_ag('a', ',')", 'Did you mean "string_agg"?'),
        ("row_numbr()", 'Did you mean "row_number"?'),
        ("1::intger", 'Did you mean "integer"?'),
        ("repeat(1, 2, 3)", "It takes (s text, times "),
    ],
)
def test_a_wrong_name_or_call_gets_a_hint(client, expression, hint):
    assert hint in client.error(f"SELECT {expression}").hint


def test_a_type_that_doubles_at_each_level_is_refused(client):
    levels = "".join(f", t{n + 1} AS (SELECT ROW(r, r) r FROM t{n})" for n in range(40))
    assert client.error(f"WITH t0 AS (SELECT 1 r){levels} SELECT r FROM t40").sqlstate == "54001"


def test_a_stored_table_keeps_the_types_of_the_catalogs(start_server):
    writer = start_server().connect()
    writer.execute('CREATE TABLE t (o oid, n name, c "char", a inet, t timetz, l inet[])')
    writer.execute(
        "INSERT INTO t VALUES (4294967295, 'x', 'y', '9.0.0.1', '01:02+03', '{::1}'),"
        " (1, 'x', '', '10.0.0.1/8', '23:00+00', '{}')"
    )
    result = start_server().connect().execute("SELECT * FROM t WHERE a < '10.0.0.0/8'")
    assert result.type_oids == [26, 19, 18, 869, 1266, 1041]
    assert result.rows == [("4294967295", "x", "y", "9.0.0.1", "01:02:00+03", "{::1}")]


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_a_file_of_columns_refuses_a_type_that_it_lacks(client, ending):
    error = client.error(f"COPY (SELECT ARRAY['pg_class'::regclass]) TO 'out.{ending}'")
    assert error.sqlstate == "0A000"
