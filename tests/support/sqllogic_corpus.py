"""Reads the files of SQLite's sqllogictest corpus, as they are marked for PostgreSQL.

They differ from tarn's own files in how a query states its answer:

    query IRT [SORT] [LABEL]  Each letter converts a column as an ODBC driver would. SORT is
                              nosort, rowsort or valuesort. Queries with one label must agree.
                              After `----` comes a line for each value, or, for more values than
                              the threshold, `N values hashing to MD5`.
    hash-threshold N          Sets that threshold; 0 means never.
    skipif ENGINE             Before a record, as is `onlyif ENGINE`.
    halt                      Ends the file.
"""

import hashlib
import re
from dataclasses import dataclass

from support.client import QueryError
from support.sqllogic import Failure, FormatError, Query, Record, Script, Statement, compare

ENGINE = "postgresql"
DEFAULT_HASH_THRESHOLD = 8

_QUERY = re.compile(r"query ([IRT]+)(?: (nosort|rowsort|valuesort)(?: (\S+))?)?\s*")
_THRESHOLD = re.compile(r"hash-threshold (\d+)\s*")
_LEADING_INTEGER = re.compile(r"\s*[-+]?\d+")
_LEADING_REAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_UNPRINTABLE = re.compile(rb"[^ -~]")
_BOOLEAN_OID = 16


def _as_integer(text):
    """The driver reads the leading digits into 32 bits, so a fraction is cut off."""
    if len(text) < 10 and text.isdecimal():
        return str(int(text))
    digits = _LEADING_INTEGER.match(text)
    return str((int(digits[0]) + 2**31) % 2**32 - 2**31) if digits else "0"


def _as_real(text):
    number = _LEADING_REAL.match(text)
    return f"{float(number[0]) if number else 0:.3f}"


def _as_text(text):
    return _UNPRINTABLE.sub(b"@", text.encode(errors="surrogateescape")).decode() or "(empty)"


_CONVERSIONS = {"I": _as_integer, "R": _as_real, "T": _as_text}


@dataclass
class CorpusQuery(Query):
    letters: str
    sorts_values: bool
    hash_threshold: int
    contradicts_label: bool

    def check(self, outcome):
        if isinstance(outcome, QueryError) or len(outcome.columns) != self.column_count:
            return super().check(outcome)
        if self.contradicts_label:
            return "the file gives its label another answer"
        return compare(self.lines, self._lines_of(outcome))

    def _lines_of(self, result):
        conversions = [_CONVERSIONS[letter] for letter in self.letters]
        rows = [
            [
                "NULL" if cell is None else convert(cell)
                for convert, cell in zip(conversions, row, strict=True)
            ]
            for row in _with_booleans_as_digits(result)
        ]
        if self.any_order:
            rows.sort()
        values = [value for row in rows for value in row]
        if self.sorts_values:
            values.sort()
        if 0 < self.hash_threshold < len(values):
            digest = hashlib.md5("\n".join([*values, ""]).encode(), usedforsecurity=False)
            return [f"{len(values)} values hashing to {digest.hexdigest()}"]
        return values


def _with_booleans_as_digits(result):
    if _BOOLEAN_OID not in result.type_oids:
        return result.rows
    digits = {(_BOOLEAN_OID, "t"): "1", (_BOOLEAN_OID, "f"): "0"}
    return [
        [digits.get((oid, cell), cell) for oid, cell in zip(result.type_oids, row, strict=True)]
        for row in result.rows
    ]


def parse(name, text):
    script = Script(name)
    hash_threshold = DEFAULT_HASH_THRESHOLD
    labels = {}
    for number, applies, header, body in _blocks(text):
        split = body.index("----") if "----" in body else len(body)
        if query := _QUERY.fullmatch(header):
            letters, order, label = query.groups()
            lines = body[split + 1 :]
            # A skipped query gives its label an answer too, if it has one.
            contradicts = label and (applies or lines) and labels.setdefault(label, lines) != lines
            if not applies:
                continue
            expectation = CorpusQuery(
                column_count=len(letters),
                any_order=order == "rowsort",
                lines=lines,
                letters=letters,
                sorts_values=order == "valuesort",
                hash_threshold=hash_threshold,
                contradicts_label=bool(contradicts),
            )
        elif not applies:
            continue
        elif threshold := _THRESHOLD.fullmatch(header):
            hash_threshold = int(threshold[1])
            continue
        elif header.split() == ["halt"]:
            break
        elif header.split() == ["statement", "ok"]:
            expectation = Statement()
        elif header.split() == ["statement", "error"]:
            expectation = Failure(None, None)
        else:
            raise FormatError(f'{name}:{number}: "{header}" does not start a record')
        script.records.append(Record(number, "\n".join(body[:split]), expectation))
    return script


def _blocks(text):
    """Yields each record's line number, whether it is for ENGINE, its header and its body."""
    header, body, applies, start = None, [], True, 0
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        if not line or line.isspace():
            if header:
                yield start, applies, header, body
            header, body, applies = None, [], True
        elif line[0] == "#":
            continue
        elif header:
            body.append(line)
        elif line.startswith(("skipif ", "onlyif ")):
            condition, engine = line.split(maxsplit=2)[:2]
            applies &= (engine.lower() == ENGINE) == (condition == "onlyif")
        else:
            header, start = line, number
