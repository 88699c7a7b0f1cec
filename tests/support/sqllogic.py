"""Reads and runs files in sqllogictest format.

Records are separated by blank lines, and may follow lines of `#` comments:

    query II [rowsort]        One letter for each column. Then the SQL, `----` and a line for
                              each row: cells in PostgreSQL's text format with a space between,
                              NULL for NULL, (empty) for '' and \\n for a line break.
    statement ok              Then the SQL.
    statement error 22012 by  A SQLSTATE, text that the message contains, or both. Then the SQL.
    skipif postgres           Before a record that uses a feature or a meaning of tarn's own.
    fixed batch_rows ...      The runner leaves these settings at their defaults in this file;
                              `fixed all` stands for every setting. A fixed max_workers is 1.
    tarn only                 The whole file is skipped on PostgreSQL.
"""

import difflib
import itertools
import re
from dataclasses import dataclass, field

from support.client import QueryError

SETTINGS = (
    "batch_rows",
    "morsel_rows",
    "max_workers",
    "aggregate_strategy",
    "column_cache",
    "operator_memory",
    "rewrites",
)

_QUERY = re.compile(r"query (?P<letters>[A-Z]+)(?: (?P<order>rowsort|nosort))?")
_ERROR = re.compile(r"statement error(?: (?P<sqlstate>[0-9FHPX][0-9A-Z]{4}))?(?: (?P<text>.+))?")
_DIFF_LINES = 40


class FormatError(Exception):
    """A test file that cannot be read."""


@dataclass
class Statement:
    def check(self, outcome):
        if isinstance(outcome, QueryError):
            return f"failed with {outcome}"
        return None


@dataclass
class Failure:
    sqlstate: str | None
    text: str | None

    def check(self, outcome):
        wanted = " ".join(filter(None, (self.sqlstate, self.text)))
        if not isinstance(outcome, QueryError):
            return f"expected the error {wanted}\nbut it succeeded: {outcome.rows[:5]}"
        if (
            self.sqlstate not in (None, outcome.sqlstate)
            or (self.text or "") not in outcome.message
        ):
            return f"expected the error {wanted}\nbut it failed with {outcome}"
        return None


@dataclass
class Query:
    column_count: int
    any_order: bool
    lines: list[str]

    def check(self, outcome):
        if isinstance(outcome, QueryError):
            return f"failed with {outcome}"
        if len(outcome.columns) != self.column_count:
            return f"expected {self.column_count} columns, got {len(outcome.columns)}"
        expected, actual = self.lines, [_format_row(row) for row in outcome.rows]
        if self.any_order:
            expected, actual = sorted(expected), sorted(actual)
        return compare(expected, actual)


@dataclass
class Record:
    line: int
    sql: str
    expectation: Statement | Failure | Query  # Its check(outcome) gives the problem, or None.
    tarn_only: bool = False


@dataclass
class Script:
    name: str
    records: list[Record] = field(default_factory=list)
    fixed_settings: set[str] = field(default_factory=set)
    tarn_only: bool = False


def parse(name, text):
    script = Script(name)
    numbered = enumerate(text.split("\n"), start=1)
    for is_block, block in itertools.groupby(numbered, key=lambda entry: bool(entry[1].strip())):
        if is_block:
            _parse_block(script, list(block))
    if not script.records:
        raise FormatError(f"{name}: the file has no records")
    return script


def run(script, execute, *, on_postgres=False):
    """Runs each record through `execute(sql)` and returns a report for each that fails."""
    reports = []
    for record in script.records:
        if on_postgres and record.tarn_only:
            continue
        try:
            outcome = outcome_of(execute, record.sql)
        except (ConnectionError, TimeoutError) as error:
            return [*reports, f"{script.name}:{record.line}: {error}"]
        if problem := record.expectation.check(outcome):
            reports.append(f"{script.name}:{record.line}:\n{record.sql}\n{problem}")
    return reports


def compare(expected, actual):
    """A report of how two lists of lines differ, or None."""
    if expected == actual:
        return None
    diff = difflib.unified_diff(expected, actual, "expected", "actual", lineterm="")
    return "\n".join(["wrong rows", *itertools.islice(diff, _DIFF_LINES)])


def outcome_of(execute, sql):
    try:
        return execute(sql)
    except QueryError as error:
        return error


def _format_row(row):
    cells = ("NULL" if cell is None else cell or "(empty)" for cell in row)
    return " ".join(cells).replace("\n", "\\n").rstrip()


def _parse_block(script, block):
    tarn_only = False
    for index, (number, line) in enumerate(block):
        words = line.split()
        where = f"{script.name}:{number}"
        if line.startswith("#"):
            continue
        if words == ["skipif", "postgres"]:
            tarn_only = True
        elif words == ["tarn", "only"]:
            script.tarn_only = True
        elif words[0] == "fixed":
            script.fixed_settings |= _parse_settings(where, words[1:])
        else:
            body = [text for _, text in block[index + 1 :]]
            sql, expectation = _parse_record(where, line.rstrip(), body)
            script.records.append(Record(number, sql, expectation, tarn_only))
            return
    if tarn_only:
        raise FormatError(f"{where}: skipif must be followed by its record")


def _parse_settings(where, names):
    if names == ["all"]:
        return set(SETTINGS)
    if not names or not set(names) <= set(SETTINGS):
        raise FormatError(f"{where}: fixed takes all, or some of {', '.join(SETTINGS)}")
    return set(names)


def _parse_record(where, header, body):
    if query := _QUERY.fullmatch(header):
        if "----" not in body:
            raise FormatError(f"{where}: a query needs a line of ---- before its rows")
        split = body.index("----")
        lines = [line.rstrip() for line in body[split + 1 :]]
        expectation = Query(len(query["letters"]), query["order"] == "rowsort", lines)
        body = body[:split]
    elif "----" in body:
        raise FormatError(f'{where}: only a query has rows, and "{header}" does not start one')
    elif header == "statement ok":
        expectation = Statement()
    elif (error := _ERROR.fullmatch(header)) and any(error.groups()):
        expectation = Failure(error["sqlstate"], error["text"])
    else:
        raise FormatError(f'{where}: "{header}" does not start a record')
    if not body:
        raise FormatError(f"{where}: the record has no SQL")
    return "\n".join(body), expectation
