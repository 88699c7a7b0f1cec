"""The 22 queries derived from TPC-H, read from a checkout of apache/datafusion-benchmarks.

Figures from these runs are not official TPC results.
"""

import re
from pathlib import Path

from bench.case import Case, Dataset, Workload
from bench.suites import add_suite_options, query_path, run_generator, statements

QUERY_NUMBERS = range(1, 23)

_CREATE_VIEW = re.compile(r"create\s+view\s+(.+?)\s*\bas\b(.+)", re.IGNORECASE | re.DOTALL)
_DROP_VIEW = re.compile(r"drop\s+view\b", re.IGNORECASE)
_WITH = re.compile(r"with\b", re.IGNORECASE)


def single_query(script: str) -> str:
    """The one query of a script, with the views that the script creates as WITH items."""
    items, queries = [], []
    for statement in statements(script):
        if view := _CREATE_VIEW.match(statement):
            items.append(f"{view[1]} AS ({view[2]})")
        elif not _DROP_VIEW.match(statement):
            queries.append(statement)
    if len(queries) != 1:
        raise ValueError(f"expected one query besides views, found {len(queries)}")
    if not items:
        return queries[0]
    own_items = _WITH.match(queries[0])
    rest = "," + queries[0][own_items.end() :] if own_items else "\n" + queries[0]
    return f"WITH {', '.join(items)}{rest}"


def generate(folder: Path, scale: float) -> None:
    run_generator(["tpchgen-cli", "parquet"], folder, scale)


def cases(data: Path, scale: float, checkout: Path) -> list[Case]:
    dataset = Dataset(data / f"tpch-{scale:g}", lambda into: generate(into, scale))
    return [
        Case(
            f"q{number}",
            dataset,
            single_query(query_path(checkout, "tpch", number).read_text()),
            referee="duckdb",
        )
        for number in QUERY_NUMBERS
    ]


WORKLOAD = Workload(
    summary="the 22 queries of TPC-H",
    add_options=lambda parser: add_suite_options(parser, "tpch", QUERY_NUMBERS, 5),
    cases=lambda options: cases(options.data, options.scale, options.checkout),
    default_workers=2,
)
