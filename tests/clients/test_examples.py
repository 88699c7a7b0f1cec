"""Runs the examples of docs/clients.md."""

import re
import sys

import pytest

from support.binary import REPOSITORY
from support.server import USER
from support.target import JAVA

pytestmark = [pytest.mark.unsanitized, pytest.mark.parametrize("target", ["tarn"], indirect=True)]

PAGE = (REPOSITORY / "docs" / "clients.md").read_text()
EXAMPLES = re.findall(r"^## ([^\n]+)\n(?:(?!^## ).)*?^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)
RUNNERS = {"sh": ["sh", "-e"], "python": [sys.executable], "java": JAVA}


@pytest.mark.parametrize(("title", "language", "code"), EXAMPLES, ids=[e[0] for e in EXAMPLES])
def test_an_example_runs(target, tmp_path, title, language, code):
    # Not every client reads PGOPTIONS, so the table is in the default schema too.
    for schema in ("public", target.schema):
        target.execute(
            f"CREATE OR REPLACE TABLE {schema}.sales AS SELECT 'Oslo' AS city, 7 AS amount"
        )
    path = tmp_path / f"Example.{language}"
    path.write_text(re.sub(r"\bme\b", USER, code).replace("5440", str(target.port)))
    try:
        printed = target.run(*RUNNERS[language], path, cwd=tmp_path).stdout
    finally:
        target.execute("DROP TABLE public.sales")
    assert ("processed: 40/40" if title == "pgbench" else "Oslo") in printed
