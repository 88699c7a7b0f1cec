"""The ADBC driver, through adbc-driver-manager, with pyarrow as the judge of its arrays."""

import datetime as dt
import threading
import uuid
from decimal import Decimal

import adbc_driver_manager as manager
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_manager import dbapi

from tests.support.binary import BINARY

pytestmark = pytest.mark.unsanitized  # Python cannot load a sanitized library.

ENDLESS = "SELECT * FROM generate_series(1, 1000000000000)"


def connect(location, autocommit=True, **options):
    return dbapi.connect(
        driver=str(BINARY.with_name("libtarn.so")),
        entrypoint="AdbcDriverTarnInit",
        db_kwargs={"uri": str(location), "workers": "2", **options},
        autocommit=autocommit,
    )


@pytest.fixture
def connection(tmp_path):
    with connect(tmp_path) as opened:
        yield opened


@pytest.fixture
def cursor(connection):
    with connection.cursor() as opened:
        yield opened


def fetch(cursor, sql, parameters=None):
    table = cursor.execute(sql, parameters).fetch_arrow_table()
    table.validate(full=True)
    return table


def sqlstate_of(action, *arguments, **keywords):
    with pytest.raises(manager.Error) as caught:
        action(*arguments, **keywords)
    return caught.value.sqlstate


# ---- Types

INTEGERS = [getattr(pa, f"{u}int{bits}")() for u in ("", "u") for bits in (8, 16, 32, 64)]
KEPT = [
    *((kind, [1, None, 100]) for kind in (*INTEGERS, pa.float32(), pa.float64())),
    (pa.bool_(), [True, None, False]),
    (pa.decimal128(9, 2), [Decimal("-1.25"), None, 3]),
    (pa.decimal128(38, 0), [10**37, None, -1]),
    (pa.string(), ["é", None, "longer than twelve bytes"]),
    (pa.binary(), [b"\0\xff", None, b""]),
    (pa.date32(), [dt.date(1, 1, 1), None, dt.date(2024, 2, 29)]),
    (pa.time64("us"), [dt.time(0), None, dt.time(23, 59, 59, 1)]),
    (pa.timestamp("us"), [0, None, -1]),
    (pa.timestamp("us", "UTC"), [0, None, -1]),
    (pa.month_day_nano_interval(), [(1, 2, 3000), None, (0, 0, 0)]),
    (pa.uuid(), [uuid.UUID(int=1).bytes, None, uuid.UUID(int=2**127).bytes]),
    (pa.json_(), ['{"a": 1}', None, "[]"]),
    (pa.list_(pa.bool_()), [[True, None, False], None, []]),
    (pa.list_(pa.list_(pa.string())), [[["a"], None], None, [[]]]),
    (pa.struct({"a": pa.int32(), "B": pa.string()}), [{"a": 1, "B": "x"}, None, {}]),
    (pa.map_(pa.string(), pa.int64()), [[("k", 1), ("l", None)], None, []]),
]


def test_every_type_comes_back_as_it_went_in(cursor):
    columns = {f"c{i}": pa.array(values * 1500, kind) for i, (kind, values) in enumerate(KEPT)}
    table = pa.table(columns).slice(5)
    assert cursor.adbc_ingest("t", table, temporary=True) == len(table)
    cursor.execute("SET batch_rows = 1001")  # So that pieces meet within a byte of a bitmap.
    assert fetch(cursor, "TABLE t").equals(table)
    assert fetch(cursor, "SELECT * FROM t LIMIT 0").schema == table.schema
    assert cursor.connection.adbc_get_table_schema("t") == table.schema


def test_other_layouts_give_their_values(cursor):
    words = ["a", None, "longer than twelve bytes"]
    lists = [[1, 2], None, [3, 4]]
    table = pa.table(
        {
            "large": pa.array(words, pa.large_string()),
            "view": pa.array(words, pa.string_view()),
            "codes": pa.array(words).dictionary_encode(),
            "runs": pa.array(words, pa.run_end_encoded(pa.int32(), pa.string())),
            "coded_list": pa.array([words, None, []], pa.list_(pa.dictionary("int8", "string"))),
            "fixed": pa.array(lists, pa.list_(pa.int8(), 2)),
            "list_view": pa.array(lists, pa.large_list_view(pa.int8())),
            "small": pa.array([1, None, 2], pa.decimal32(5, 1)),
            "seconds": pa.array([1, None, 2], pa.timestamp("s", "Asia/Tokyo")),
            "nothing": pa.nulls(3),
            "empty": pa.array([[], None, [None]]),
        }
    )
    cursor.adbc_ingest("t", table.slice(1), temporary=True)
    assert fetch(cursor, "TABLE t").to_pylist() == table.slice(1).to_pylist()
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    assert sqlstate_of(cursor.adbc_ingest, "u", pa.table({"u": union})) == "0A000"


def test_a_polars_frame(cursor):
    frame = pl.DataFrame({"i": [2**100], "c": ["x"]}, {"i": pl.Int128, "c": pl.Categorical})
    cursor.adbc_ingest("t", frame, temporary=True)
    assert cursor.execute("TABLE t").fetchall() == [(2**100, "x")]


def test_missing_and_repeated_names_are_replaced(cursor):
    cursor.adbc_ingest("t", pa.table([[1], [2], [3]], names=["a", "", "a"]), temporary=True)
    assert fetch(cursor, "TABLE t").to_pylist() == [{"a": 1, "column1": 2, "a_1": 3}]


def test_types_that_arrow_lacks_are_text(cursor):
    cursor.execute("SELECT 'pg_class'::regclass, ARRAY['int'::regtype], '01:02+03'::timetz, NULL")
    assert cursor.fetchall() == [("pg_class", ["integer"], "01:02:00+03", None)]


def test_a_long_result_comes_in_order_in_large_batches(cursor):
    table = fetch(cursor, "SELECT i, repeat('x', 500) FROM generate_series(1, 40000) AS t(i)")
    assert table["i"].to_pylist() == list(range(1, 40001))
    assert 1 < table["i"].num_chunks < 10


@pytest.fixture(scope="module")
def wide_rows():
    kept = [i for i in range(200000) if i % 11]
    nullable, lists = [i % 7 or None for i in kept], [[i, None] for i in kept]
    texts = ["x" * 300 + str(i % 3) for i in kept]
    return pa.table({"i": kept, "n": nullable, "l": lists, "s": texts})


@pytest.mark.parametrize("batches_before_another_statement", [None, 0, 3, 10])
def test_batches_that_the_workers_fill_keep_their_order(
    connection, cursor, wide_rows, batches_before_another_statement
):
    cursor.execute("SET morsel_rows = 5000")
    reader = cursor.execute("""SELECT i, nullif(i % 7, 0) AS n, [i, NULL] AS l,
        repeat('x', 300) || i % 3 AS s FROM range(200000) AS t(i) WHERE i % 11 > 0
        """).fetch_record_batch()
    batches = [reader.read_next_batch() for _ in range(batches_before_another_statement or 0)]
    if batches_before_another_statement is not None:
        with connection.cursor() as other:
            assert other.execute("SELECT 1").fetchall() == [(1,)]
    table = pa.Table.from_batches([*batches, *reader])
    table.validate(full=True)
    assert table.equals(wide_rows)


# ---- Statements


def test_parameters(cursor):
    cursor.execute("CREATE TABLE t (a int, d date)")
    cursor.executemany("INSERT INTO t VALUES ($1, $2)", [(1, "2024-01-01"), (2, None)])
    assert cursor.rowcount == 2
    assert cursor.execute("SELECT a FROM t WHERE d = $1", ["2024-01-01"]).fetchall() == [(1,)]
    assert cursor.execute("SELECT $1::int, $2", [None, b"\0"]).fetchall() == [(None, b"\0")]
    for wanted in ([], [2]):
        cursor.execute("SELECT a FROM t WHERE a = ANY($1)", [wanted])
        assert cursor.fetchall() == [(a,) for a in wanted]
    rows = pa.record_batch({"x": [1, 2, 3]})
    assert fetch(cursor, "SELECT $1 * 2 AS y", rows).to_pydict() == {"y": [2, 4, 6]}
    assert sqlstate_of(cursor.execute, "SELECT $1 * 2 AS y") == "42P02"
    assert sqlstate_of(cursor.execute, "SELECT $1, $2", [1]) == "42P02"


def test_executemany_is_one_transaction(cursor):
    cursor.execute("CREATE TABLE t (a int NOT NULL)")
    with pytest.raises(dbapi.IntegrityError):
        cursor.executemany("INSERT INTO t VALUES ($1)", [(1,), (None,)])
    assert cursor.execute("TABLE t").fetchall() == []


def test_schemas_without_running(cursor):
    sql = "SELECT 1 + $1 AS a WHERE current_date > $2"
    assert cursor.adbc_prepare(sql) == pa.schema({"$1": pa.int32(), "$2": pa.date32()})
    assert cursor.adbc_execute_schema(sql, [1.5, "2024-01-01"]) == pa.schema({"a": pa.float64()})


def test_errors_have_details(cursor):
    with pytest.raises(dbapi.ProgrammingError) as caught:
        cursor.execute("SELECT round(true)")
    details = {key if isinstance(key, str) else key.decode(): v for key, v in caught.value.details}
    assert caught.value.sqlstate == "42883"
    assert details["position"] == b"8"
    assert details["hint"].startswith(b"It takes")


def test_cancel(cursor):
    cursor.execute(ENDLESS)
    cursor.adbc_cancel()
    assert sqlstate_of(cursor.fetch_arrow_table) == "57014"
    done = threading.Event()

    def cancel():
        while not done.wait(0.02):
            cursor.connection.adbc_cancel()

    thread = threading.Thread(target=cancel)
    thread.start()
    try:
        assert sqlstate_of(cursor.execute, f"SELECT count(*) FROM ({ENDLESS}) t") == "57014"
    finally:
        done.set()
        thread.join()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_transactions(tmp_path, cursor):
    with connect(tmp_path, autocommit=False) as writer, writer.cursor() as writing:
        writing.adbc_ingest("t", pa.table({"a": [1]}))
        assert sqlstate_of(cursor.execute, "TABLE t") == "42P01"
        assert sqlstate_of(writer.adbc_get_table_schema, "missing") == "42P01"
        writer.commit()
        writing.execute("INSERT INTO t VALUES (2)")
        writer.rollback()
        writing.execute("INSERT INTO t VALUES (3)")
        assert sqlstate_of(writing.execute, "SELECT 1 / 0") == "22012"
        assert sqlstate_of(writer.commit) == "25P02"
        writing.execute("INSERT INTO t VALUES (4)")
    assert cursor.execute("TABLE t").fetchall() == [(1,)]


def test_ingest_modes(cursor):
    name = 'Odd "name"'
    first, second = pa.table({"a": [1], "b": [2]}), pa.table({"b": [3], "a": pa.nulls(1)})
    cursor.execute("CREATE SCHEMA s")

    def ingest(data, mode):
        cursor.adbc_ingest(name, data, mode, catalog_name="tarn", db_schema_name="s")
        return cursor.execute('SELECT * FROM s."Odd ""name""" ORDER BY b').fetchall()

    assert sqlstate_of(ingest, first, "append") == "42P01"
    assert ingest(first, "create_append") == [(1, 2)]
    assert sqlstate_of(ingest, first, "create") == "42P07"
    assert ingest(second, "append") == [(1, 2), (None, 3)]
    assert ingest(second, "create_append") == [(1, 2), (None, 3), (None, 3)]
    assert ingest(first.slice(0, 0), "replace") == []


def test_a_failing_source_changes_nothing(cursor):
    batch = pa.record_batch({"a": [1]})

    def batches():
        yield batch
        raise ValueError("the source broke")

    with pytest.raises(manager.Error, match="the source broke"):
        cursor.adbc_ingest("t", pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert sqlstate_of(cursor.execute, "TABLE t") == "42P01"


# ---- Metadata and options


def test_info(connection):
    info = connection.adbc_get_info()
    assert info["vendor_name"] == info["driver_name"] == "tarn"
    assert info["driver_version"] == info["vendor_version"]
    assert info["driver_adbc_version"] == 1001000
    stream = connection.adbc_connection.get_info([3, 4, 9999])
    table = pa.RecordBatchReader.from_stream(stream).read_all()
    table.validate(full=True)
    assert table.to_pydict() == {"info_name": [3, 4], "info_value": [True, False]}


def test_objects(connection, cursor):
    cursor.execute(
        "CREATE TABLE t (a int NOT NULL, b text); COMMENT ON COLUMN t.b IS 'note';"
        "CREATE VIEW v AS TABLE t; CREATE SCHEMA s; CREATE TEMP TABLE x (c int)"
    )
    assert connection.adbc_get_table_types() == ["BASE TABLE", "VIEW", "LOCAL TEMPORARY"]

    def schemas(**filters):
        table = connection.adbc_get_objects(**filters).read_all()
        table.validate(full=True)
        (catalog,) = table.to_pylist()
        assert catalog["catalog_name"] == "tarn"
        found = catalog["catalog_db_schemas"]
        return found and {each["db_schema_name"]: each["db_schema_tables"] for each in found}

    assert schemas(depth="catalogs") is None
    assert schemas(depth="db_schemas", db_schema_filter="_") == {"s": None}
    assert schemas(depth="tables", table_types_filter=["VIEW"])["public"] == [
        {"table_name": "v", "table_type": "VIEW", "table_columns": None, "table_constraints": None}
    ]
    everything = schemas()
    assert everything["s"] == []
    columns = everything["public"][0]["table_columns"]
    assert [(c["column_name"], c["xdbc_nullable"], c["remarks"]) for c in columns] == [
        ("a", 0, None),
        ("b", 1, "note"),
    ]
    assert schemas(column_name_filter="z")["public"][0]["table_columns"] == []
    assert connection.adbc_get_objects(catalog_filter="other").read_all().num_rows == 0


def test_options(tmp_path, connection, cursor):
    assert sqlstate_of(connect, tmp_path, memory="much") == "22023"
    with pytest.raises(dbapi.NotSupportedError, match='unknown option "colour"'):
        connect(tmp_path, colour="red")
    assert connection.adbc_database.get_option("workers") == "2"
    assert connection.adbc_current_catalog == "tarn"
    cursor.execute('CREATE SCHEMA "S"')
    connection.adbc_current_db_schema = "S"
    assert connection.adbc_current_db_schema == "S"
    connection.adbc_connection.set_options(**{"adbc.connection.readonly": "true"})
    assert sqlstate_of(cursor.execute, "CREATE TABLE t (a int)") == "25006"
    for target in (connection.adbc_database, connection.adbc_connection, cursor.adbc_statement):
        for value in (1, 1.5, b"x"):
            with pytest.raises(dbapi.NotSupportedError, match='"key" must be given as text'):
                target.set_options(key=value)
        for get in (target.get_option_int, target.get_option_float, target.get_option_bytes):
            with pytest.raises(manager.Error, match='NOT_FOUND: option "key"'):
                get("key")
