"""COPY to a workbook, as openpyxl and tarn read it back."""

import datetime as dt
import zipfile

import openpyxl
import pytest

from support.binary import run_cli

CELLS = [
    ("1", 1),
    ("-12.50", -12.5),
    ("1e300::double", 1e300),
    ("0.1::real", 0.1),
    ("999999999999999", 999999999999999),
    ("1000000000000001", "1000000000000001"),
    ("'NaN'::double", "NaN"),
    ("true", True),
    ("NULL", None),
    ("DATE '2024-02-29'", dt.datetime(2024, 2, 29)),
    ("DATE '1900-03-01'", dt.datetime(1900, 3, 1)),
    ("DATE '1900-02-28'", "1900-02-28"),
    ("TIMESTAMP 'infinity'", "infinity"),
    ("TIMESTAMP '2024-03-05 14:07:01.25'", dt.datetime(2024, 3, 5, 14, 7, 1, 250000)),
    ("TIMESTAMPTZ '2024-07-01 12:00Z'", dt.datetime(2024, 7, 1, 14)),
    ("TIME '14:07'", dt.time(14, 7)),
    ("INTERVAL '2 months'", "2 mons"),
    ("[1, 2]", "{1,2}"),
    ("'=1+1'", "=1+1"),
    ("""E' <a & "b">\\r\\n日 '""", ' <a & "b">\r\n日 '),
]


def copy(folder, query, options="FORMAT xlsx"):
    sql = f"SET TimeZone = 'Europe/Oslo'; COPY ({query}) TO 'out.xlsx' ({options})"
    return run_cli("-c", sql, cwd=folder)


def test_each_type_becomes_its_kind_of_cell(tmp_path):
    query = "SELECT " + ", ".join(f"{sql} AS a" for sql, _ in CELLS * 2)
    assert copy(tmp_path, query, "SHEET 'P&L'").stderr == ""
    assert zipfile.ZipFile(tmp_path / "out.xlsx").testzip() is None
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["P&L"].rows
    assert [cell.value for cell in row] == [value for _, value in CELLS * 2]
    assert {cell.value for cell in header} == {"a"}
    assert "f" not in {cell.data_type for cell in row}


def test_rows_keep_their_order_across_pieces(tmp_path):
    copy(tmp_path, "SELECT value, repeat(md5(value::text), 4) FROM range(6000)", "HEADER false")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True).active
    assert [row[0] for row in sheet.values] == list(range(6000))


def test_what_xml_cannot_hold_comes_back(tmp_path):
    text = "'_x0041' || chr(1) || '_x0041_ _x0041' || chr(65535)"
    copy(tmp_path, f"SELECT {text} AS s, 1 AS n")
    result = run_cli("--format", "plain", "-c", f"SELECT s = {text} FROM 'out.xlsx'", cwd=tmp_path)
    assert result.stdout == "t\n"


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("SELECT 1", "SHEET 'a/b'", "cannot name a sheet"),
        ("SELECT repeat('😀', 16384)", "HEADER", "row 2, column 1: a cell can hold at most 32767"),
        ("SELECT NULL FROM range(1048576)", "HEADER", "at most 1048576 rows"),
    ],
)
def test_what_a_sheet_cannot_hold_leaves_no_file(tmp_path, query, options, message):
    assert message in copy(tmp_path, query, options).stderr
    assert list(tmp_path.iterdir()) == []


def test_copy_from_takes_a_workbook_by_its_ending(tmp_path):
    copy(tmp_path, "SELECT 7 AS n, DATE '2024-02-29' AS day")
    sql = "CREATE TEMP TABLE t (a integer, b date); COPY t FROM 'out.xlsx'; FROM t"
    assert run_cli("--format", "plain", "-c", sql, cwd=tmp_path).stdout == "7\t2024-02-29\n"
