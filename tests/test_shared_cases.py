"""Runs the reference cases that lie beside the repository, in ../shared/cases.

A case is skipped only when tarn says that it does not support what the case needs.
"""

import json
import re
from decimal import Decimal

import pytest

from support.client import QueryError

# These rise as features land, so that a case that passed cannot turn into a skipped one.
MINIMUM_PASSED = {"sql": 116, "files": 44}

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")


def by_value(rows):
    return [[Decimal(c) if c and NUMBER.fullmatch(c) else c for c in row] for row in rows]


def is_unsupported(error):
    lacks_function = error.sqlstate == "42883" and error.message.startswith("function ")
    return error.sqlstate == "0A000" or lacks_function


def judge(client, case):
    """Returns "passed", "skipped" or what went wrong."""
    expected = case.get("sqlstate") or case["rows"]
    try:
        rows = client.rows(case["sql"])
    except QueryError as error:
        if error.sqlstate == expected:
            return "passed"
        return "skipped" if is_unsupported(error) else f"expected {expected}\nfailed with {error}"
    if "rows" in case and by_value(rows) == by_value(expected):
        return "passed"
    return f"expected {expected}\ngot {rows[:20]}"


@pytest.mark.parametrize("batch_rows", [2048, 3])
@pytest.mark.parametrize("suite", MINIMUM_PASSED)
def test_cases(suite, batch_rows, shared, start_server):
    cases = json.loads((shared / "cases" / f"{suite}.json").read_text(encoding="utf-8"))
    client = start_server(workers=2, cwd=shared / "cases" / "files").connect()
    client.set(batch_rows=batch_rows)
    verdicts = [judge(client, case) for case in cases]
    failures = [
        f"{case['name']}: {case['sql']}\n{verdict}"
        for case, verdict in zip(cases, verdicts, strict=True)
        if verdict not in ("passed", "skipped")
    ]
    print(f"{verdicts.count('passed')} passed, {verdicts.count('skipped')} skipped")
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
    assert verdicts.count("passed") >= MINIMUM_PASSED[suite]
