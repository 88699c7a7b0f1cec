"""Checks that the sqllogictest runner notices wrong answers and malformed files."""

import pytest

from support import sqllogic
from support.client import QueryError, Result

ROWS = Result(["a", "b"], [25, 25], [("2", None), ("1", "")], "SELECT 2")
ERROR = QueryError("22012", "division by zero")


def reports(text, outcome, **options):
    def execute(_sql):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return sqllogic.run(sqllogic.parse("t.test", text), execute, **options)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("# Why.\nquery IT\nq\n----\n2 NULL\n1 (empty)\n", ROWS),
        ("query IT rowsort\nq\n----\n1 (empty)\n2 NULL", ROWS),
        ("statement ok\nq", ROWS),
        ("statement error 22012\nq", ERROR),
        ("statement error by zero\nq", ERROR),
        ("statement error 22012 by zero\nq", ERROR),
    ],
)
def test_right_answers_pass(text, outcome):
    assert reports(text, outcome) == []


@pytest.mark.parametrize(
    ("text", "outcome", "complaint"),
    [
        ("query IT\nq\n----\n1 (empty)\n2 NULL", ROWS, "wrong rows"),
        ("query IT rowsort\nq\n----\n1 NULL\n2 NULL", ROWS, "+1 (empty)"),
        ("query IT rowsort\nq\n----\n1 (empty)\n2 NULL\n2 NULL", ROWS, "-2 NULL"),
        ("query IT\nq\n----", ROWS, "+2 NULL"),
        ("query I\nq\n----\n2 NULL\n1 (empty)", ROWS, "expected 1 columns, got 2"),
        ("query I\nq\n----", ERROR, "failed with 22012"),
        ("statement ok\nq", ERROR, "failed with 22012"),
        ("statement error 22012\nq", ROWS, "it succeeded"),
        ("statement error 22003\nq", ERROR, "failed with 22012"),
        ("statement error 22003 by zero\nq", ERROR, "failed with 22012"),
        ("statement error 22012 overflow\nq", ERROR, "failed with 22012"),
        ("statement error gone\nq", ConnectionError("gone"), "gone"),
    ],
)
def test_wrong_answers_are_reported_with_their_line(text, outcome, complaint):
    [report] = reports("\n\n" + text, outcome)
    assert report.startswith("t.test:3:")
    assert complaint in report


def test_skipif_applies_to_one_record_on_postgres_only():
    text = "skipif postgres\nstatement ok\nq\n\nstatement ok\nq"
    assert len(reports(text, ERROR)) == 2
    assert len(reports(text, ERROR, on_postgres=True)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "# Nothing to run.",
        "statement error\nq",
        "statement ok",
        "statement ok\nq\n----\n1",
        "query I\nq",
        "query I sorted\nq\n----",
        "query I\nq\n----\n1\n\n2",
        "fixed batch_size\n\nstatement ok\nq",
        "skipif postgres\n\nstatement ok\nq",
    ],
)
def test_malformed_files_are_refused(text):
    with pytest.raises(sqllogic.FormatError):
        sqllogic.parse("t.test", text)
