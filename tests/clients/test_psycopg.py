"""psycopg 3, which uses the extended protocol through libpq."""

import threading
from datetime import date
from decimal import Decimal

import psycopg
import pytest
from psycopg import errors
from psycopg.types import TypeInfo
from psycopg.types.json import Jsonb

from support.client_values import CREATE_TABLE, INJECTION, NULL_ROW, ROW, VALUES


@pytest.fixture
def db(target):
    with psycopg.connect(target.conninfo()) as connection:
        yield connection


def value(db, sql, *parameters):
    [(cell,)] = db.execute(sql, parameters or None).fetchall()
    return cell


def test_a_query_describes_its_columns(db, orders):
    cursor = db.execute("SELECT * FROM orders WHERE id = %s", [1])
    assert cursor.fetchall() == [(1, "Zoë", Decimal("12.50"), date(2024, 2, 29), True)]
    assert [(column.name, column.type_display) for column in cursor.description] == [
        ("id", "int4"),
        ("customer", "varchar(20)"),
        ("amount", "numeric(10,2)"),
        ("placed", "date"),
        ("paid", "bool"),
    ]


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_every_type_comes_back(db, placeholder):
    db.execute(CREATE_TABLE)
    insert = f"INSERT INTO every_type VALUES ({', '.join([placeholder] * len(ROW))})"
    db.cursor().executemany(insert, [ROW, NULL_ROW])
    cursor = db.execute("SELECT * FROM every_type ORDER BY c0", binary=placeholder == "%b")
    assert cursor.fetchall() == [ROW, NULL_ROW]


def test_parameters_take_their_types_from_the_query(db, orders):
    assert value(db, "SELECT id FROM orders WHERE placed = %s", "2024-03-01") == 2
    assert value(db, "SELECT sum(amount) FROM orders WHERE id = ANY(%s)", [1, 3]) == Decimal("12.5")
    assert value(db, "SELECT id FROM orders ORDER BY id LIMIT %s OFFSET %s", 1, 2) == 3
    assert value(db, "SELECT count(*) FROM orders WHERE customer = %s", INJECTION) == 0
    assert value(db, "SELECT %s::regclass = 'orders'::regclass", "ORDERS") is True
    assert value(db, "SELECT %s -> 'a'", Jsonb({"a": [1, None]})) == [1, None]


def test_a_prepared_statement_sees_changes_and_survives_a_rollback(db, orders):
    count = "SELECT count(*) FROM orders WHERE id > %s"
    for extra in range(8):
        assert value(db, count, 1) == 2 + extra
        db.execute("INSERT INTO orders (id) VALUES (%s)", [10 + extra])
    db.rollback()
    assert value(db, count, 1) == 2


def test_a_nested_transaction_undoes_only_itself(db, orders, target):
    with db.transaction():
        assert db.execute("UPDATE orders SET paid = %s WHERE id < %s", [True, 3]).rowcount == 2
        with pytest.raises(errors.NotNullViolation), db.transaction():
            db.execute("DELETE FROM orders")
            db.execute("INSERT INTO orders (id) VALUES (%s)", [None])
        assert target.execute("SELECT count(*) FROM orders WHERE paid") == [("1",)]
    assert target.execute("SELECT count(*) FROM orders WHERE paid") == [("2",)]


def test_a_transaction_has_the_modes_of_its_connection(db, orders):
    db.read_only, db.isolation_level = True, psycopg.IsolationLevel.SERIALIZABLE
    assert value(db, "SELECT count(*) FROM orders") == 3
    with pytest.raises(errors.ReadOnlySqlTransaction):
        db.execute("DELETE FROM orders")


def test_an_error_fails_the_transaction(db, orders):
    with pytest.raises(errors.UndefinedColumn) as raised:
        db.execute("SELECT absent FROM orders WHERE id = %s", [1])
    assert raised.value.diag.statement_position == "8"
    with pytest.raises(errors.InFailedSqlTransaction):
        db.execute("SELECT %s", [1])
    db.rollback()
    with pytest.raises(errors.InvalidTextRepresentation):
        db.execute("SELECT * FROM orders WHERE id = %s", ["one"])


def test_an_error_undoes_its_pipeline(db, orders):
    db.autocommit = True
    with pytest.raises(errors.DivisionByZero), db.pipeline():
        db.execute("DELETE FROM orders WHERE id = %s", [1])
        db.execute("SELECT 1 / %s", [0])
    assert value(db, "SELECT count(*) FROM orders") == 3


def test_a_named_cursor_streams_beside_other_queries(db):
    with db.cursor("numbers") as cursor:
        cursor.execute("SELECT n FROM generate_series(1, %s::integer) AS n", [5000])
        assert cursor.fetchmany(2) == [(1,), (2,)]
        assert value(db, "SELECT 7") == 7
        cursor.scroll(8)
        assert [n for (n,) in cursor] == list(range(11, 5001))


@pytest.mark.parametrize("form", ["text", "binary"])
def test_copy_carries_every_type_both_ways(db, form):
    db.execute(CREATE_TABLE)
    cursor = db.execute("SELECT * FROM every_type")
    types = [column.type_code for column in cursor.description]
    assert len(types) == len(VALUES)
    with cursor.copy(f"COPY every_type FROM STDIN (FORMAT {form})") as copy:
        copy.set_types(types)
        copy.write_row(ROW)
        copy.write_row(NULL_ROW)
    assert cursor.rowcount == 2
    with cursor.copy(f"COPY (TABLE every_type ORDER BY c0) TO STDOUT (FORMAT {form})") as copy:
        copy.set_types(types)
        assert list(copy.rows()) == [ROW, NULL_ROW]


def test_a_query_can_be_cancelled(db):
    db.autocommit = True
    ended = threading.Event()

    def cancel_until_ended():
        while not ended.wait(0.02):
            db.cancel_safe()

    canceller = threading.Thread(target=cancel_until_ended)
    canceller.start()
    try:
        with pytest.raises(errors.QueryCanceled):
            db.execute("SELECT pg_sleep(%s)", [30])
    finally:
        ended.set()
        canceller.join()


def test_notices_and_changed_settings_reach_the_client(db):
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute("DROP TABLE IF EXISTS absent")
    assert notices == ['table "absent" does not exist, skipping']
    db.execute("SELECT set_config('TimeZone', %s, false)", ["Asia/Tokyo"])
    assert db.info.timezone.key == "Asia/Tokyo"
    db.rollback()
    assert db.info.parameter_status("TimeZone") == "UTC"


def test_types_can_be_looked_up(db):
    info = TypeInfo.fetch(db, "integer")
    assert (info.name, info.oid, info.array_oid, info.regtype) == ("int4", 23, 1007, "integer")
    assert TypeInfo.fetch(db, "hstore") is None


@pytest.mark.parametrize("target", ["tarn"], indirect=True)
def test_pivot_stats_says_what_a_query_took(db):
    notices = []
    db.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_primary)))
    db.execute("SET pivot_stats = true; SELECT * FROM range(3); RESET pivot_stats; SELECT 1")
    [(severity, message)] = notices
    assert severity == "INFO" and message.startswith("rows=3, time=")
