"""Checks that the runner of SQLite's corpus reads its format and notices wrong answers."""

import os
import subprocess
import sys

import pytest

from support import sqllogic, sqllogic_corpus
from support.binary import REPOSITORY, TIMEOUT_SECONDS
from support.client import Result

INTEGER, BOOLEAN = 23, 16
ROWS = [("9", "1"), ("10", None)]
HASH = "4 values hashing to 8430af67cf7a215a0d07ed2392884589"  # printf '9\n1\n10\nNULL\n' | md5sum


def problem(text, rows, oid=INTEGER):
    *_, record = sqllogic_corpus.parse("t.test", text).records
    width = len(rows[0])
    return record.expectation.check(Result(["c"] * width, [oid] * width, rows, ""))


@pytest.mark.parametrize(
    ("letter", "cell", "oid", "expected"),
    [
        ("I", "-7.9", INTEGER, "-7"),
        ("I", "-0.5", INTEGER, "0"),
        ("I", "4294967297", INTEGER, "1"),
        ("I", "abc", INTEGER, "0"),
        ("I", "t", BOOLEAN, "1"),
        ("R", "1.23456e+02", INTEGER, "123.456"),
        ("R", "2", INTEGER, "2.000"),
        ("R", None, INTEGER, "NULL"),
        ("T", "", INTEGER, "(empty)"),
        ("T", "t\té", INTEGER, "t@@@"),
    ],
)
def test_letters_convert_values(letter, cell, oid, expected):
    assert problem(f"query {letter}\nq\n----\n{expected}", [(cell,)], oid) is None


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("query II nosort\nq\n----\n9\n1\n10\nNULL", True),
        ("query II nosort\nq\n----\n10\nNULL\n9\n1", False),
        ("query II rowsort\nq\n----\n10\nNULL\n9\n1", True),
        ("query II rowsort\nq\n----\n10\n1\n9\nNULL", False),
        ("query II valuesort\nq\n----\n1\n10\n9\nNULL", True),
        ("query II\nq\n----\n9\n1", False),
        ("query II\nq", False),
        ("query I\nq\n----\n9\n1\n10\nNULL", False),
        (f"hash-threshold 3\n\nquery II\nq\n----\n{HASH}", True),
        (f"hash-threshold 3\n\nquery II rowsort\nq\n----\n{HASH}", False),
        (f"hash-threshold 4\n\nquery II\nq\n----\n{HASH}", False),
        ("query I nosort a\nq\n----\n5\n\nquery II nosort b\nq\n----\n9\n1\n10\nNULL", True),
        ("query I nosort a\nq\n----\n5\n\nquery II nosort a\nq\n----\n9\n1\n10\nNULL", False),
        ("statement error\nq", False),
    ],
)
def test_only_the_stated_answer_passes(text, passes):
    assert (problem(text, ROWS) is None) == passes


def test_records_are_chosen_as_for_postgres():
    text = """\
onlyif mysql # Why.
halt

skipif mysql
skipif postgresql
statement ok
skipped

# A comment.
skipif mysql
statement ok
first

onlyif PostgreSQL
statement ok
second

halt

statement ok
too late
"""
    records = sqllogic_corpus.parse("t.test", text).records
    assert [(record.line, record.sql) for record in records] == [(11, "first"), (15, "second")]


def test_an_unknown_record_is_refused():
    with pytest.raises(sqllogic.FormatError, match=r"t\.test:2"):
        sqllogic_corpus.parse("t.test", "\nquery X\nq")


@pytest.mark.parametrize(
    ("last", "status", "lines"),
    [
        ("SELECT a FROM t", 0, ["total: 4 of 4 records"]),
        ("SELECT a + 1 FROM t", 1, ["1 x wrong rows", "a.test:11", "total: 3 of 4 records"]),
        ("SELECT a / 0 FROM t", 1, ["1 x failed with 22012", "total: 3 of 4 records"]),
    ],
)
def test_the_command_reports_failures(tmp_path, last, status, lines):
    (tmp_path / "test").mkdir()
    (tmp_path / "test" / "a.test").write_text(
        "statement ok\nCREATE TEMP TABLE t(a INTEGER)\n\n"
        "statement error\nSELECT b FROM t\n\n"
        "statement ok\nINSERT INTO t VALUES (NULL), (7)\n\n\n"
        f"query I rowsort\n{last}\n----\n7\nNULL\n"
    )
    command = [sys.executable, REPOSITORY / "tests" / "run_corpus.py", tmp_path, "*.test"]
    process = subprocess.run(
        [*command, "--jobs=1"],
        env=os.environ | {"PYTHONPATH": str(REPOSITORY)},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert process.returncode == status, process.stderr
    for line in lines:
        assert line in process.stdout
