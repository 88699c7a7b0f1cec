"""The Python package, on the library of the build under test."""

import contextlib
import datetime as dt
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tarn
from support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS, environment, run_cli

pytestmark = pytest.mark.unsanitized

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 < 0"
ENDLESS_AFTER_ROWS = "SELECT value FROM range(1000000000000000) WHERE value / 1000000 = 0"


@pytest.fixture(autouse=True)
def library(monkeypatch):
    monkeypatch.setenv("TARN_LIBRARY", str(BINARY.with_name("libtarn.so")))


@pytest.fixture
def db(tmp_path):
    with tarn.connect(tmp_path, workers=2) as connection:
        yield connection


def rows(connection, sql, parameters=None):
    return connection.execute(sql, parameters).fetchall()


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_rows_of_times_are_those_of_pyarrow(db, zone):
    db.execute(f"SET TimeZone = '{zone}'")
    sql = """SELECT t, t::timestamp AS local, t::date AS day FROM (
        SELECT start + nullif(value, 5) * interval '30 minutes 0.000001 seconds' AS t
        FROM (VALUES (timestamptz '2024-11-03 03:00Z'), ('1883-11-18 12:00Z')) s (start), range(9)
    ) ORDER BY t"""
    expected = [tuple(row.values()) for row in db.execute(sql).fetch_arrow_table().to_pylist()]
    cursor = db.execute(sql)
    assert repr([cursor.fetchone(), *cursor.fetchall()]) == repr(expected)
    assert cursor.rownumber == len(expected)


def test_read_only(db, tmp_path, tmp_path_factory):
    db.execute("CREATE TABLE t AS SELECT 1 AS a")
    before = sorted(tmp_path.rglob("*"))
    with tarn.connect(tmp_path, read_only=True) as reader, reader.adbc_clone() as clone:
        reader.execute("SET default_transaction_read_only = off")
        for sql in [
            "INSERT INTO t VALUES (2)",
            "UPDATE t SET a = 2",
            "DELETE FROM t",
            "TRUNCATE t",
            "DROP TABLE t",
            "ALTER TABLE t ADD b text",
            "CREATE TABLE u AS FROM t",
            "CREATE VIEW v AS FROM t",
            "CREATE SCHEMA s",
            "COMMENT ON TABLE t IS 'x'",
            "VACUUM",
            f"COPY t TO '{tmp_path}/plain.parquet'",
            f"COPY (SELECT a, 1 AS b FROM t) TO '{tmp_path}' (PARTITION_BY b, OVERWRITE)",
        ]:
            for connection in (reader, clone):
                with pytest.raises(tarn.Error) as raised:
                    connection.execute(sql)
                assert raised.value.sqlstate == "25006", sql
        reader.execute("ANALYZE t")
        reader.execute("COPY t TO ?", [tmp_path_factory.mktemp("elsewhere") / "t.csv"])
        reader.register("frame", pa.table({"a": [1, 2]}))
        assert rows(reader, "SELECT a FROM t JOIN frame USING (a)") == [(1,)]
        reader.unregister("frame")
    assert sorted(tmp_path.rglob("*")) == before


def test_a_parameter_names_the_file_to_write(db, tmp_path):
    path = str(tmp_path / "it's.parquet")
    db.execute("COPY (SELECT ? + 1 AS a) TO ?", [1, path])
    assert rows(db, "FROM read_parquet(?)", [path]) == [(2,)]
    db.execute("CREATE TEMP TABLE t AS SELECT 3 AS a")
    db.execute("COPY t TO $path (FORMAT csv)", {"path": str(tmp_path / "t")})
    assert (tmp_path / "t").read_text() == "a\n3\n"
    for value in (None, 1):
        with pytest.raises(tarn.Error, match="the path of COPY must be text"):
            db.execute("COPY t TO ?", [value])


def test_the_version_is_the_engines():
    assert run_cli("--version").stdout == f"tarn {tarn.__version__}\n"


def test_tables_are_the_files_of_the_location_or_working_directory(tmp_path, monkeypatch):
    pq.write_table(pa.table({"UserID": [7, 7, 9]}), tmp_path / "hits.parquet")
    sql = "SELECT count(*) FROM (SELECT COUNT(*), UserID FROM hits GROUP BY UserID)"
    assert rows(tarn.connect(tmp_path), sql) == [(2,)]
    monkeypatch.chdir(tmp_path)
    assert rows(tarn.connect(memory="64m"), sql) == [(2,)]


def test_a_bad_option_or_library_is_named(monkeypatch):
    with pytest.raises(tarn.Error, match="plenty"):
        tarn.connect(memory="plenty")
    monkeypatch.setenv("TARN_LIBRARY", "absent.so")
    with pytest.raises(tarn.InterfaceError, match="absent"):
        tarn.connect()


@pytest.mark.parametrize(
    ("sql", "parameters", "row"),
    [
        ("SELECT ?, ?||'b' LIMIT?", (1, "a", 1), (1, "ab")),
        ("SELECT $2, $1, $2", [1, 2], (2, 1, 2)),
        ("SELECT $b, $a, $b, '$a'", {"a": 1, "b": 2, "unused": 3}, (2, 1, 2, "$a")),
        ("SELECT '''?', E'\\'?', $$?$$, $q$ $1 $q$, ? AS \"?\"", [1], ("'?", "'?", "?", " $1 ", 1)),
        ("SELECT /* ? /* ' */ ? */ ? AS a$1 -- ? '\n, ?", [1, 2], (1, 2)),
        ("""SELECT '{"a": 1}'::jsonb ? $1""", ["a"], (True,)),
        ("""SELECT '{"a": 1}'::jsonb ? 'b'""", (), (False,)),
        ("SELECT repeat('a', ?), DATE '2024-02-28' + ?", [2, 1], ("aa", dt.date(2024, 2, 29))),
        ("SELECT DATE '2024-01-01' < ?, 2 = ANY(?)", ["2024-1-2", [1, 2]], (True, True)),
    ],
)
def test_placeholders(db, sql, parameters, row):
    assert rows(db, sql, parameters) == [row]


def test_rows_may_have_no_columns(db):
    assert db.execute("SELECT FROM range(3000)").fetchall() == [()] * 3000


def test_values_come_back_as_they_went(db):
    moment = dt.datetime(2024, 2, 29, 1, 2, 3, 4)
    values = (
        *(None, True, -(2**31), 2**31, -(2**63), 2**63, 1.5, Decimal("1.10")),
        *("'; é\\", b"\0\xff", uuid.UUID(int=5), [1, None], {"a": 1}),
        *(moment, moment.date(), moment.time(), moment.replace(tzinfo=dt.timezone.utc)),
        dt.timedelta(days=-3, microseconds=7),
    )
    assert rows(db, "SELECT " + ", ".join("?" * len(values)), values) == [values]


@pytest.mark.parametrize(
    ("sql", "parameters", "kind", "sqlstate"),
    [
        ("SELEC 1", None, tarn.ProgrammingError, "42601"),
        ("SELECT * FROM absent", None, tarn.ProgrammingError, "42P01"),
        ("SELECT 1 / value FROM range(2)", None, tarn.DataError, "22012"),
        ("SELECT 1 / (value - 900000) FROM range(1000000)", None, tarn.DataError, "22012"),
        ("SELECT $a", {"b": 1}, tarn.ProgrammingError, "07001"),
        ("SELECT ?", "a", tarn.ProgrammingError, "07001"),
        ("SELECT ?", [object()], tarn.DataError, "22000"),
        ("SELECT 1\0 WHERE false", None, tarn.ProgrammingError, "22021"),
    ],
)
def test_errors_have_a_class_and_a_sqlstate(db, sql, parameters, kind, sqlstate):
    cursor = db.cursor()
    with pytest.raises(kind) as caught:
        cursor.execute(sql, parameters).fetch_arrow_table()
    assert caught.value.sqlstate == sqlstate
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_an_error_can_be_sent_to_another_process(db):
    with pytest.raises(tarn.DataError) as caught:
        db.execute("SELECT 1 / 0")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.sqlstate) == (tarn.DataError, str(caught.value), "22012")


def test_errors_say_what_to_do(db):
    with pytest.raises(tarn.ProgrammingError, match=r"HINT: .*value"):
        db.execute("SELECT valeu FROM range(1)")
    with pytest.raises(TypeError, match="give a data frame"):
        db.register("t", {"n": [1]})


def test_an_error_points_at_its_place(db):
    with pytest.raises(tarn.ProgrammingError) as caught:
        db.execute("SELECT 1,\n'日本', nope,\n2")
    assert str(caught.value).split("\n")[1:] == ["LINE 2: '日本', nope,", " " * 16 + "^"]


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        ("SELECT ?", None),
        ("SELECT 1 WHERE 1 = ? AND true", {"a": 1}),
        ("SELECT $a", [1]),
        ("SELECT %s", [1]),
        ("SELECT :a", {"a": 1}),
    ],
)
def test_placeholders_of_the_wrong_style_get_a_hint(db, sql, parameters):
    with pytest.raises(tarn.ProgrammingError, match=r"HINT: Write \? or \$1"):
        db.execute(sql, parameters)


def test_the_values_of_other_libraries_are_parameters(db, tmp_path):
    moment = dt.datetime(2024, 1, 2, 3, 4, 5)
    for value, expected in [
        (np.datetime64("2024-01-02"), moment.date()),
        (np.datetime64(moment, "ns"), moment),
        (np.array([moment], "datetime64[ns]"), [moment]),
        (pd.NaT, None),
        (pd.NA, None),
        (pd.Series([1, 2]), [1, 2]),
        (pl.Series(["a"]), ["a"]),
        (range(2), [0, 1]),
        (tmp_path, str(tmp_path)),
    ]:
        assert rows(db, "SELECT ?", [value]) == [(expected,)]
    assert rows(db, "SELECT repeat('a', ?), ?", np.array([2, 3])) == [("aa", 3)]
    db.execute("CREATE TEMP TABLE t (s text, x float)")
    frame = pd.DataFrame({"s": ["a", None], "x": [1, np.nan]})
    db.executemany("INSERT INTO t VALUES (?, ?)", frame.itertuples(index=False))
    assert rows(db, "SELECT s, x::text FROM t") == [("a", "1"), (None, "NaN")]


def test_a_location_is_read_as_other_libraries_read_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    tarn.connect(":memory:").execute("CREATE TABLE t (n int)")
    assert not list(tmp_path.iterdir())
    (tmp_path / "home").mkdir()
    tarn.connect("~/lake").execute("CREATE TABLE t (n int)")
    assert rows(tarn.connect(b"home/lake"), "FROM t") == []
    with pytest.raises(tarn.ProgrammingError, match="NUL"):
        tarn.connect("home\0/lake")


def test_data_frames_get_columns_that_they_can_compute_with(db):
    sql = """SELECT count(*), count(k), 0 AS count_1, max(k), sum(k), avg(g) * 0.3 AS part,
            sum(k) * 10000 AS huge, bool_or(k > 0), '{}'::jsonb AS j, [INTERVAL '1 month'] AS spans
        FROM (VALUES (1, 9007199254740993), (2, NULL)) t(g, k) GROUP BY g ORDER BY g"""
    frame = db.execute(sql).fetch_df()
    assert list(frame)[:3] == ["count", "count_2", "count_1"]
    assert frame["max"].tolist() == frame["sum"].tolist() == [9007199254740993, pd.NA]
    assert frame["part"].tolist() == [0.3, 0.6]
    assert list(map(str, frame.dtypes[["huge", "bool_or"]])) == ["float64", "boolean"]
    bears = db.execute(sql).fetch_polars()
    assert bears.columns == list(frame) and bears["j"].dtype == pl.String
    assert bears["spans"][0].to_list() == rows(db, sql)[0][-1] == [dt.timedelta(30)]


@pytest.mark.filterwarnings("error")
def test_a_connection_and_its_cursor_may_be_collected_together():
    connection = tarn.connect(workers=1)
    cycle = [connection, connection.execute("FROM range(1000000)")]
    cycle.append(cycle)
    handle = connection.adbc_connection
    del connection, cycle
    gc.collect()
    with pytest.raises(tarn.Error):
        handle.get_table_types()


def test_a_connection_may_be_closed_while_threads_use_it(db):
    def query_until_closed():
        with pytest.raises(tarn.ProgrammingError, match="closed"):
            while True:
                with contextlib.suppress(tarn.OperationalError):
                    db.execute(ENDLESS)

    with ThreadPoolExecutor() as threads:
        running = [threads.submit(query_until_closed) for _ in range(3)]
        time.sleep(0.1)
        db.close()
        for each in running:
            each.result()


@pytest.mark.parametrize("parameters", [None, [1], [1, 2, 3]])
def test_a_wrong_number_of_parameters_is_refused(db, parameters):
    cursor = db.execute("SELECT $1, $2", [1, 2])
    with pytest.raises(tarn.ProgrammingError):
        cursor.execute("SELECT $1, $2", parameters)
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_ways_of_fetching_go_on_from_each_other(db):
    cursor = db.execute("SELECT value AS n FROM range(3000000)")
    assert [column[:2] for column in cursor.description] == [("n", tarn.NUMBER)]
    assert (cursor.fetchone(), next(cursor), cursor.fetchmany(2)) == ((0,), (1,), [(2,), (3,)])
    batch = cursor.fetch_record_batch().read_next_batch()
    assert batch["n"][0].as_py() == 4
    assert cursor.fetchone() == (4 + len(batch),)
    assert np.array_equal(cursor.fetch_arrow_table()["n"], np.arange(5 + len(batch), 3000000))
    assert (cursor.rownumber, cursor.fetchone(), cursor.fetchall()) == (3000000, None, [])


def test_a_reader_keeps_its_cursor_until_the_next_statement(db):
    assert db.execute("FROM range(300000)").fetch_record_batch().read_all().num_rows == 300000
    cursor = db.execute("FROM range(300000)")
    reader = cursor.fetch_record_batch()
    assert pa.table(cursor.execute("SELECT 1 AS a")).to_pylist() == [{"a": 1}]
    with pytest.raises(tarn.ProgrammingError, match="closed"):
        reader.read_all()


def test_data_frames_go_in_and_come_out(db):
    db.register("pandas", pd.DataFrame({"k": [0, 3, 1, 2], "a": list("wzxy")}).query("k > 0"))
    db.register('The "bears"', pl.DataFrame({"k": [1, 2], "b": [0.5, None]}))
    db.register("arrow", pa.table({"k": [9]}))
    db.register("arrow", pa.table({"k": [1, 2]}).to_reader())
    sql = '''SELECT *, k * INTERVAL '1 day' AS d
        FROM pandas JOIN "The ""bears""" USING (k) JOIN arrow USING (k) ORDER BY k'''
    days = [dt.timedelta(1), dt.timedelta(2)]
    expected = {"k": [1, 2], "a": ["x", "y"], "b": [0.5, None], "d": days}
    assert db.execute(sql).fetch_polars().to_dict(as_series=False) == expected
    pd.testing.assert_frame_equal(
        db.execute(sql).fetch_df(), pd.DataFrame(expected), check_dtype=False
    )
    db.unregister('The "bears"')
    with pytest.raises(tarn.ProgrammingError, match="bears"):
        db.execute(sql)


def test_pandas_and_polars_take_the_connection(db):
    pd.DataFrame({"n": [1, 2]}).to_sql("t", db, index=False)
    assert pd.read_sql("SELECT sum(n)::int AS s FROM t", db).to_dict("list") == {"s": [3]}
    assert pl.read_database("SELECT n FROM t ORDER BY n", db)["n"].to_list() == [1, 2]
    assert pl.DataFrame({"n": [3]}).write_database("u", db, engine="adbc") == 1


def test_executemany_is_all_or_nothing(db):
    assert db.execute("CREATE TABLE t (n smallint, s text)").description is None
    insert = "INSERT INTO t VALUES (?, ?)"
    assert db.executemany(insert, ((n, None) for n in (1, 2))).rowcount == 2
    assert db.executemany(insert, pa.table({"n": [3], "s": ["c"]})).rowcount == 1
    assert db.executemany(insert, []).rowcount == 0
    assert db.executemany("UPDATE t SET s = $s WHERE n = $n", [{"n": 1, "s": "a"}]).rowcount == 1
    with pytest.raises(tarn.DataError):
        db.executemany(insert, [(4, "d"), (99999, "e")])
    with pytest.raises(tarn.ProgrammingError, match="length"):
        db.executemany(insert, [(4, "d"), (5,)])
    assert rows(db, "FROM t ORDER BY n") == [(1, "a"), (2, None), (3, "c")]


def test_transactions(db, tmp_path):
    db.execute("CREATE TABLE t (n int)")
    db.commit()
    for number, end in ((1, db.commit), (-1, db.rollback)):
        db.execute("BEGIN")
        db.execute("INSERT INTO t VALUES (?)", [number])
        end()
    with tarn.connect(tmp_path, autocommit=False) as manual:
        manual.execute("INSERT INTO t VALUES (-2)")
        manual.rollback()
        manual.execute("INSERT INTO t VALUES (2)")
        assert rows(db, "FROM t") == [(1,)]
    with pytest.raises(ZeroDivisionError), tarn.connect(tmp_path, autocommit=False) as manual:
        manual.execute("INSERT INTO t VALUES (-3)")
        raise ZeroDivisionError
    db.execute("INSERT INTO t VALUES (3) RETURNING n")
    assert rows(db.adbc_clone(), "FROM t ORDER BY n") == [(1,), (2,), (3,)]


def test_closed_things_raise_and_tables_outlive_them(db):
    table = db.execute("SELECT repeat('x', 20) AS s").fetch_arrow_table()
    cursor = db.execute("FROM range(1000000)")
    db.close()
    for use in (cursor.fetchone, lambda: cursor.execute("SELECT 1"), db.cursor, db.commit):
        with pytest.raises(tarn.ProgrammingError, match="closed"):
            use()
    assert table.to_pylist() == [{"s": "x" * 20}]


@pytest.mark.parametrize("sql", [ENDLESS, ENDLESS_AFTER_ROWS])
def test_ctrl_c_ends_the_query_and_not_the_connection(db, sql):
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT]).start()
        db.execute(sql).fetch_arrow_table()
    assert rows(db, "SELECT 1") == [(1,)]


def test_another_thread_can_interrupt(db):
    with ThreadPoolExecutor() as threads:
        running = threads.submit(db.execute, ENDLESS)
        while not running.done():
            time.sleep(0.01)
            db.interrupt()
    assert running.exception().sqlstate == "57014"
    assert rows(db, "SELECT 1") == [(1,)]


def test_threads_share_a_connection_or_an_engine(db):
    def total(count):
        connection = db.adbc_clone() if count % 2 else db
        return rows(connection, "SELECT sum(value) FROM range(?)", [count])[0][0]

    counts = range(5000, 5040)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(total, counts)) == [sum(range(count)) for count in counts]


def test_queries_run_after_a_fork_and_at_exit(tmp_path):
    program = """if True:
        import atexit, os, tarn
        db = tarn.connect()
        unfinished = db.execute("FROM range(2000000)")
        if os.fork() == 0:
            print(tarn.connect().execute("SELECT 1").fetchone(), flush=True)
            raise SystemExit
        assert os.wait()[1] == 0
        atexit.register(lambda: print(db.execute("SELECT 2").fetchone()))
    """
    process = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", "-c", program],
        cwd=tmp_path,
        env=environment({"PYTHONPATH": str(REPOSITORY / "python")}),
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert (process.stdout, process.stderr, process.returncode) == (b"(1,)\n(2,)\n", b"", 0)


def test_a_location_in_a_bucket(bucket, monkeypatch):
    for name in os.environ.keys() - environment().keys():
        monkeypatch.delenv(name)
    for name, value in environment(bucket.env()).items():
        monkeypatch.setenv(name, value)
    with tarn.connect(f"{bucket.url}/shop") as db:
        db.execute("CREATE TABLE t AS SELECT 7 AS n")
    with tarn.connect(f"{bucket.url}/shop") as db:
        assert db.execute("FROM t").fetchall() == [(7,)]
    with pytest.raises(tarn.OperationalError, match="the bucket does not exist"):
        tarn.connect("s3://absent/shop")
