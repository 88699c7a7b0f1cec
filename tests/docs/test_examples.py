"""Runs the examples of the README and docs/. tests/support/example_runner.py says how.

Every fenced block of code runs, unless the line before it is <!-- not run: WHY -->. Those that need
Ray run in tests/cluster.
"""

import contextlib
import re
import shutil

import openpyxl
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from support.binary import run_cli
from support.example_runner import ExampleRunner, make_sample, needs_ray, runnable
from support.faulty_proxy import FaultyProxy, Reply
from support.logins import make_certificate
from support.manual import MANUAL, page_name, prose
from support.pivot_location import PivotLocation
from support.rest_catalog import RestCatalog

pytestmark = pytest.mark.unsanitized

BUCKET, SITE, CATALOG = "s3://shop", "https://example.com", "https://catalog.example.com"
SECRETS = dict.fromkeys(["ADMIN_PASSWORD", "CATALOG_TOKEN", "SHOP_KEY_ID", "SHOP_KEY"], "made-up")


def write_workbook(path, table):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for row in [table.column_names, *(list(row.values()) for row in table.to_pylist())]:
        book.active.append(row)
    book.save(path)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    with RestCatalog(tmp_path_factory.mktemp("catalog")) as started:
        yield started


@pytest.fixture(scope="module")
def sample(tmp_path_factory, catalog):
    """What examples/sample.sql makes, and the same sales as other programs write them."""
    folder = tmp_path_factory.mktemp("sample")
    make_sample(folder)
    sales = pq.read_table(folder / "sales.parquet")
    write_workbook(folder / "sales.xlsx", sales)
    for half in (sales[:6], sales[6:]):
        write_deltalake(folder / "delta/sales", half, mode="append")
    location = (folder / "iceberg/sales").as_uri()
    table = catalog.create(("europe",), "sales", sales, location=location)
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audited").commit()
    PivotLocation(folder / "pivot-data", "delta").create("orders", sales)
    make_certificate(folder, "server")
    (folder / "dashboards.password").write_text("made-up\n")
    return folder


@pytest.fixture
def folder(sample, tmp_path):
    return shutil.copytree(sample, tmp_path / "sample")


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if runnable(page) and not needs_ray(page)], ids=page_name
)
def test_the_examples_of_a_page(page, sample, folder, catalog, request):
    stand_ins, variables = {CATALOG: catalog.uri}, dict(SECRETS)
    with contextlib.ExitStack() as servers:
        code = "".join(example.code for example in runnable(page))
        if SITE in code:
            site = servers.enter_context(FaultyProxy())
            site.inject(
                lambda asked: Reply(200, (folder / asked.path[1:]).read_bytes()), times=None
            )
            stand_ins[SITE] = site.endpoint
        if BUCKET in code:
            bucket = request.getfixturevalue("bucket")
            for name in ("by_year", "delta"):
                bucket.put_folder(name, folder / name)
            stand_ins[BUCKET] = bucket.url
            variables |= bucket.env()
        # Iceberg's paths are absolute, so the copy's lead to the original.
        ExampleRunner(folder, stand_ins, variables, other_folders=[sample]).run_page(page)


def test_the_calls_that_tables_quote_give_what_they_say():
    """A table's cell of the form: `call(...)` is `result`."""
    cell = r"\| `(\w+\([^`]*\))` is `([^`]*)` \|"
    claims = [claim for page in MANUAL for claim in re.findall(cell, prose(page))]
    assert claims
    printed = run_cli("--format", "plain", *(f"--command=SELECT {call}" for call, _ in claims))
    assert printed.stdout.splitlines() == [result for _, result in claims]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sql\nSELECT 1 / 0;\n```\n", "failed"),
        ("```sql\nSELECT 1;\n```\n\n```text\nERROR: ...\n```\n", "did not fail"),
        ("```sh\nfalse\ntrue\n```\n", "failed"),
        ("```python\nprint(1)\n```\n\n```text\n2\n```\n", "printed"),
        ("```yaml\nworkers: two\n```\n", "failed"),
        ("```ruby\n1\n```\n", "nothing runs ruby"),
        ("```sh\necho s3://elsewhere\n```\n", "stands in"),
        ("```sh\necho /srv/shop\n```\n", "leaves its folder"),
    ],
)
def test_a_bad_example_is_caught(folder, text, complaint):
    page = folder / "page.md"
    page.write_text(text)
    with pytest.raises((AssertionError, pytest.fail.Exception), match=complaint):
        ExampleRunner(folder).run_page(page)
