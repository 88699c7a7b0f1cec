"""`sql` and DuckDB's other spellings in the Python package. DuckDB gives the expected rows."""

import datetime as dt

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tarn
from support.binary import BINARY

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setenv("TARN_LIBRARY", str(BINARY.with_name("libtarn.so")))
    with tarn.connect(tmp_path, workers=2) as connection:
        yield connection


def a_session(db):
    sales = pd.DataFrame({"k": [1, 2, 2], "mixed": [1, "a", None]})
    Names = pl.DataFrame({"k": [1, 2], "name": ["x", "y"]}).lazy()  # noqa: N806
    extra = hidden = pa.table({"n": [5]})
    totals = db.sql("SELECT name, count(*) AS n FROM sales JOIN Names USING (k) GROUP BY 1")
    both = db.sql("SELECT name, totals.n * extra.n AS m FROM totals, extra ORDER BY 1")
    assert all(frame is not None for frame in (sales, Names, extra, hidden, totals))
    db.sql("CREATE TABLE kept AS FROM sales WHERE k = 2")
    db.sql("CREATE TABLE hidden AS SELECT 6 AS n")
    return [
        both.columns,
        both.fetchall(),
        both.df().to_dict("list"),
        both.pl().rows(),
        both.to_arrow_table().to_pydict(),
        db.sql("SELECT mixed FROM sales").fetchall(),
        db.sql("INSERT INTO kept VALUES (3, 'b') RETURNING k").fetchall(),
        db.sql("SELECT count(*) FROM kept WHERE k > ?", params=[1]).fetchall(),
        db.sql("SHOW TABLES").fetchall(),
        db.sql("FROM hidden").fetchall(),
    ]


def test_a_session_goes_as_in_duckdb(db):
    assert a_session(db) == a_session(duckdb.connect())


def test_a_cursor_has_duckdbs_names_too(db):
    assert db.execute("SELECT 1 AS a").df().to_dict("list") == {"a": [1]}
    assert db.execute("SELECT 1 AS a").pl().rows() == [(1,)]


def test_a_change_runs_once_however_often_its_rows_are_read(db):
    assert db.sql("CREATE TEMP TABLE t (n integer)") is None
    added = db.sql("WITH one AS (SELECT 1) INSERT INTO t FROM one RETURNING n")
    assert added.fetchall() == added.fetchall() == db.sql("FROM t").fetchall() == [(1,)]


def test_showing_an_endless_query_reads_only_its_start(db, capsys):
    db.sql("SELECT value, nullif(repeat(E'日\\n', value::int), '') AS s FROM range(3)").show(2)
    assert capsys.readouterr().out.splitlines() == [
        "┌───────┬──────┐",
        "│ value │ s    │",
        "├───────┼──────┤",
        "│     0 │ NULL │",
        "│     1 │ 日\\n │",
        "└───────┴──────┘",
        "(first 2 rows)",
    ]
    assert repr(db.sql("FROM range(1000000000000000)")).endswith("(first 40 rows)")
    pair = db.sql("FROM range(2)")
    assert [pair.fetchone() for _ in range(3)] == [(0,), (1,), None]


def test_a_variable_is_a_table_only_for_its_statement_or_view(db):
    frame = pa.table({"n": [0]})
    db.sql("BEGIN")
    with pytest.raises(tarn.DataError, match="division by zero"):
        db.sql("SELECT 1 / n FROM frame").fetchall()
    db.sql("ROLLBACK")
    with pytest.raises(tarn.ProgrammingError, match='"frame" does not exist'):
        db.execute("FROM frame")
    db.sql("CREATE VIEW v AS FROM frame")
    assert db.execute("FROM v").fetch_arrow_table() == frame


def test_a_column_named_view_keeps_no_frame(db):
    for n in (1, 2):
        frame = pa.table({"view": [n]})
        assert db.sql("SELECT view FROM frame").fetch_arrow_table() == frame


def test_a_query_keeps_the_frames_and_values_that_it_was_given(db):
    frame, values = pa.table({"n": [1]}), [10]
    first = db.sql("SELECT n + ? AS m FROM frame", values)
    frame, values[0] = pa.table({"n": [2]}), 20
    assert db.sql("FROM frame, first").fetchall() == [(frame["n"][0].as_py(), 11)]
    assert first.fetchall() == [(11,)]


def test_variables_that_differ_in_case_are_two_tables(db):
    frame, Frame = pa.table({"n": [1]}), pa.table({"n": [2]})  # noqa: N806, F841
    assert db.sql('FROM frame a, "Frame" b').fetchall() == [(1, 2)]


@pytest.mark.usefixtures("db")
def test_the_module_has_a_connection_of_its_own():
    tarn.sql("CREATE TEMP TABLE remembered AS SELECT 7")
    assert tarn.sql("FROM remembered").fetchall() == [(7,)]


def test_a_series_and_its_periods_keep_their_meaning(db):
    months = pd.period_range("2025-01", periods=2, freq="M", name="month")
    db.register("t", pd.Series([3, 4], months, name="n"))
    assert db.sql("SELECT month, n FROM t").fetchall() == [
        (dt.datetime(2025, 1, 1), 3),
        (dt.datetime(2025, 2, 1), 4),
    ]
