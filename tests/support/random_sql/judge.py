"""Runs a query on both engines and says how the outcomes differ.

Numbers compare by value and all else by its text. A difference is excused only by one of RULES.
"""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from support.client import QueryError
from support.random_sql.syntax import shrink

NUMERIC_OID = 1700
TIMED_OUT = "57014"
SHRUNK_DIFFERENCES = 3  # Shrinking is slow, and one fault tends to show many times.


@dataclass
class Difference:
    kind: str
    details: str


def outcome(client, text):
    try:
        return client.execute(text)
    except QueryError as error:
        return error


def comparable_rows(result):
    """A numeric's scale is fixed before the query runs (docs/sql.md), so its zeros may differ."""
    if NUMERIC_OID not in result.type_oids:
        return result.rows
    numerics = [oid == NUMERIC_OID for oid in result.type_oids]

    def by_value(cell, numeric):
        return Decimal(cell) if numeric and cell is not None else cell

    return [tuple(map(by_value, row, numerics)) for row in result.rows]


def compare(expected, actual, ordered):
    states = [getattr(side, "sqlstate", "rows") for side in (expected, actual)]
    if states[0] != states[1]:
        messages = [getattr(side, "message", "rows") for side in (expected, actual)]
        return Difference("expected {}, got {}".format(*states), " / ".join(messages))
    if isinstance(expected, QueryError):
        return None
    if expected.type_oids != actual.type_oids:
        return Difference("types", f"expected {expected.type_oids}, got {actual.type_oids}")
    wanted, got = comparable_rows(expected), comparable_rows(actual)
    if wanted == got:
        return None
    missing, extra = Counter(wanted) - Counter(got), Counter(got) - Counter(wanted)
    if missing or extra:
        return Difference("rows", f"missing {list(missing)[:3]}, extra {list(extra)[:3]}")
    return Difference("order", f"expected {wanted}, got {got}") if ordered else None


def error_of_another_row(postgres, query, expected, actual):
    """Rows may fail in different ways, and SQL does not say which row comes first."""
    if not (isinstance(expected, QueryError) and isinstance(actual, QueryError)):
        return False
    outcomes = (outcome(postgres, str(text)) for text in query.row_by_row)
    return any(getattr(other, "sqlstate", None) == actual.sqlstate for other in outcomes)


def infinity_among_other_fields(_postgres, _query, _expected, actual):
    """`infinity` must stand alone (docs/sql/time.md). PostgreSQL 15 reads what is with it."""
    refused = re.search(r'"(.*infinity.*)"', getattr(actual, "message", ""), re.IGNORECASE)
    alone = refused and refused[1].strip().lower() in ("infinity", "-infinity")
    return refused and not alone and actual.sqlstate == "22007"


RULES = [error_of_another_row, infinity_among_other_fields]


class Judge:
    """`tally` counts what the queries gave, and how often each rule excused a difference."""

    def __init__(self, postgres, tarn):
        self.postgres, self.tarn = postgres, tarn
        self.tally = Counter()

    def check(self, query):
        """None if the engines agree, and otherwise a report."""
        expected, actual = self._run(query.text)
        if getattr(expected, "sqlstate", None) == TIMED_OUT:  # Nested joins can multiply rows.
            self.tally["too slow for PostgreSQL"] += 1
            return None
        self.tally[_classify(expected)] += 1
        difference = compare(expected, actual, query.ordered)
        if isinstance(expected, QueryError) and not _may_fail(query, expected):
            return f"the generator is at fault: {query.text}\n  {expected}"
        if not difference:
            return None
        for rule in RULES:
            if rule(self.postgres, query, expected, actual):
                self.tally[rule.__name__] += 1
                return None

        def difference_of(text):
            return compare(*self._run(text), query.ordered)

        def differs_alike(text):
            return getattr(difference_of(text), "kind", None) == difference.kind

        self.tally["differences"] += 1
        shrinks = self.tally["differences"] <= SHRUNK_DIFFERENCES
        smallest = shrink(query.text, differs_alike) if shrinks else query.text
        return f"{smallest}\n  {difference.kind}: {(difference_of(smallest) or difference).details}"

    def _run(self, query):
        text = str(query)
        return outcome(self.postgres, text), outcome(self.tarn, text)


def _may_fail(query, error):
    return query.may_be_invalid or (query.row_by_row and not error.sqlstate.startswith("42"))


def _classify(result):
    if isinstance(result, QueryError):
        return "errors"
    return "values" if any(row[-1] is not None for row in result.rows) else "empty or NULL"
