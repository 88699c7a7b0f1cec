"""Runs the cases of the reference folder beside the repository, where there is one."""

import json
import re
from decimal import Decimal

import pytest

from support.client import QueryError

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")


def by_value(rows):
    return [[Decimal(c) if c and NUMBER.fullmatch(c) else c for c in row] for row in rows]


def fault_of(client, case):
    """None if the case passes."""
    expected = case.get("sqlstate") or case["rows"]
    try:
        rows = client.rows(case["sql"])
    except QueryError as error:
        return None if error.sqlstate == expected else f"expected {expected}\nfailed with {error}"
    if "rows" in case and by_value(rows) == by_value(expected):
        return None
    return f"expected {expected}\ngot {rows[:20]}"


@pytest.mark.parametrize("batch_rows", [2048, pytest.param(3, marks=pytest.mark.unsanitized)])
@pytest.mark.parametrize("suite", ["sql", "files"])
def test_cases(suite, batch_rows, shared, start_server):
    cases = json.loads((shared / "cases" / f"{suite}.json").read_text(encoding="utf-8"))
    assert cases
    client = start_server(workers=2, cwd=shared / "cases" / "files").connect()
    client.set(batch_rows=batch_rows)
    faults = [f"{c['name']}: {c['sql']}\n{fault}" for c in cases if (fault := fault_of(client, c))]
    if faults:
        pytest.fail("\n\n".join(faults), pytrace=False)
