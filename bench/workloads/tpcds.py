"""The 99 queries derived from TPC-DS, read from a checkout of apache/datafusion-benchmarks.

Figures from these runs are not official TPC results.
"""

import re
from pathlib import Path
from string import ascii_lowercase

from bench.case import Case, Dataset, Workload
from bench.suites import add_suite_options, query_path, run_generator, statements

QUERY_NUMBERS = range(1, 100)

# DuckDB departs from PostgreSQL in these unless it is told not to.
DUCKDB_SETUP = """
    SET integer_division = true;
    SET default_null_order = 'nulls_last_on_asc_first_on_desc';
"""


def queries(checkout: Path, number: int) -> dict[str, str]:
    """By name: "q1", or "q14a" and "q14b" where a script has two."""
    script = query_path(checkout, "tpcds", number).read_text()
    # Neither PostgreSQL nor DuckDB takes `date + 14 days`.
    texts = statements(re.sub(r"(\d+) days\)", r"INTERVAL '\1 days')", script))
    suffixes = ascii_lowercase if len(texts) > 1 else [""]
    return {f"q{number}{suffix}": text for suffix, text in zip(suffixes, texts, strict=False)}


def for_duckdb(sql: str) -> str:
    """One query has the alias `at`, which is a reserved word there."""
    return DUCKDB_SETUP + sql.replace(") at,", ') "at",')


def generate(folder: Path, scale: float) -> None:
    run_generator(["tpcgen-cli", "tpcds", "parquet"], folder, scale)


def cases(data: Path, scale: float, checkout: Path) -> list[Case]:
    dataset = Dataset(data / f"tpcds-{scale:g}", lambda into: generate(into, scale))
    return [
        Case(name, dataset, sql, {"duckdb": for_duckdb(sql)}, referee="duckdb")
        for number in QUERY_NUMBERS
        for name, sql in queries(checkout, number).items()
    ]


WORKLOAD = Workload(
    summary="the 99 queries of TPC-DS",
    add_options=lambda parser: add_suite_options(parser, "tpcds", QUERY_NUMBERS, 1),
    cases=lambda options: cases(options.data, options.scale, options.checkout),
    default_workers=2,
)
