"""psycopg2, which writes parameters into simple queries as literals."""

import contextlib
import io
import math

import psycopg2
import psycopg2.extras
import pytest
from psycopg2 import errors

from support.client_values import CREATE_TABLE, NULL_ROW, ROW

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def db(target):
    with contextlib.closing(psycopg2.connect(target.conninfo())) as connection:
        psycopg2.extras.register_uuid(conn_or_curs=connection)
        yield connection


def rows(db, sql, *parameters):
    with db.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall()


def test_every_type_comes_back(db):
    db.cursor().execute(CREATE_TABLE)
    psycopg2.extras.execute_values(db.cursor(), "INSERT INTO every_type VALUES %s", [ROW, NULL_ROW])
    full, empty = rows(db, "SELECT * FROM every_type ORDER BY c0")
    assert tuple(bytes(v) if isinstance(v, memoryview) else v for v in full) == ROW
    assert empty == NULL_ROW


def test_tuples_lists_and_odd_floats_are_literals(db, orders):
    assert rows(db, "SELECT id FROM orders WHERE customer IN %s", ("O'Neil", "x")) == [(2,)]
    assert rows(db, "SELECT id FROM orders WHERE id = ANY(%s)", []) == []
    assert rows(db, "SELECT %s, 1 -%s", -math.inf, -1) == [(-math.inf, 2)]


def test_a_block_commits_or_rolls_back(db, orders, target):
    with db, db.cursor() as cursor:
        cursor.executemany("DELETE FROM orders WHERE id = %s", [(1,), (9,)])
        assert cursor.rowcount == 1
    with pytest.raises(errors.UndefinedTable) as raised, db, db.cursor() as cursor:
        cursor.execute("DELETE FROM orders")
        cursor.execute("TABLE absent")
    assert raised.value.diag.message_primary == 'relation "absent" does not exist'
    assert target.execute("SELECT id FROM orders ORDER BY id") == [("2",), ("3",)]


def test_reset_forgets_the_session(db):
    db.autocommit = True
    db.set_session(isolation_level="REPEATABLE READ")
    db.cursor().execute("CREATE TEMP TABLE scratch (a integer); SET statement_timeout = '1min'")
    assert rows(db, "SHOW transaction_isolation") == [("repeatable read",)]
    db.reset()
    assert rows(db, "SHOW statement_timeout") == [("0",)]
    with pytest.raises(errors.UndefinedTable):
        rows(db, "TABLE scratch")


@pytest.mark.parametrize("held", [False, True])
def test_a_named_cursor_streams(db, held):
    with db.cursor("numbers", withhold=held) as cursor:
        cursor.execute("SELECT n FROM generate_series(1, %s) AS n", [5000])
        assert cursor.fetchone() == (1,)
        if held:
            db.commit()
        assert [n for (n,) in cursor] == list(range(2, 5001))


def test_copy_goes_both_ways(db, orders):
    cursor, out = db.cursor(), io.StringIO()
    cursor.copy_from(io.StringIO("4\ta\\tb\n5\t\\N\n"), "orders", columns=("id", "customer"))
    query = "SELECT id, customer, amount FROM orders WHERE id > 3 ORDER BY id"
    cursor.copy_expert(f"COPY ({query}) TO STDOUT WITH CSV HEADER", out)
    assert out.getvalue() == "id,customer,amount\n4,a\tb,0.00\n5,,0.00\n"


def test_columns_are_in_the_information_schema(db, orders, target):
    columns = """
        SELECT column_name, data_type, is_nullable FROM information_schema.columns
        WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position LIMIT 2
    """
    assert rows(db, columns, target.schema, "orders") == [
        ("id", "integer", "NO"),
        ("customer", "character varying", "YES"),
    ]
