"""The function reference: its examples are true, and its page is current."""

import subprocess
import sys

from support.binary import BINARY, REPOSITORY
from support.client import QueryError


def test_every_example_gives_its_result(client):
    examples = client.rows("SELECT example, result FROM tarn_functions() WHERE example IS NOT NULL")
    assert len(examples) > 500
    wrong = []
    for example, expected in examples:
        try:
            rows = client.rows(example if example.startswith("SELECT ") else f"SELECT {example}")
            found = "\n".join("NULL" if cell is None else cell for (cell,) in rows)
        except QueryError as error:
            found = str(error)
        if found != expected:
            wrong.append(f"{example} gives {found!r}, not {expected!r}")
    assert not wrong, "\n".join(wrong)


def test_every_entry_is_complete(client):
    incomplete = client.rows(
        """SELECT name FROM tarn_functions() GROUP BY name
           HAVING bool_or(signature IS NULL OR doc IS NULL)
               OR count(example) = 0 AND NOT starts_with(name, 'read_')"""
    )
    assert incomplete == []


def test_the_page_is_current():
    script = REPOSITORY / "scripts" / "function_reference.py"
    page = subprocess.run([sys.executable, script, BINARY], check=True, capture_output=True).stdout
    is_current = page == (REPOSITORY / "docs/sql/functions.md").read_bytes()
    assert is_current, "run scripts/function_reference.py > docs/sql/functions.md"
