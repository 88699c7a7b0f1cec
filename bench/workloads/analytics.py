"""Sorts, windows, ROLLUP and medians over one table of sales.

Each query ends in a few numbers that depend on all of its work, so that no engine can skip any and
the time is not that of sending rows.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bench.case import Case, Dataset, Workload, add_rows_option
from bench.parquet import write_table
from bench.workloads.group_by import random_ids, random_names

SEED = 4
ROWS_PER_CUSTOMER = 10
# `id` is unique, so each order is complete.
SORTS = {"integer": "id", "double": "price, id", "text": "name, id", "columns": "shop, day, id"}
WINDOWS = {
    "rank": "rank() OVER (PARTITION BY {key} ORDER BY amount)",
    "lag": "amount - lag(amount, 2) OVER (PARTITION BY {key} ORDER BY id)",
    "running": "sum(amount) OVER (PARTITION BY {key} ORDER BY id)",
    "moving": "max(amount) OVER (PARTITION BY {key} ORDER BY id ROWS 100 PRECEDING)",
}
KEYS = {"few": "shop", "many": "customer"}


def write_sales(path: Path, rows: int) -> None:
    rng = np.random.default_rng(SEED)
    customers = max(1, rows // ROWS_PER_CUSTOMER)
    ids, names = random_ids(rng, customers), random_names(rng, customers)

    def columns(part: slice) -> dict[str, Any]:
        count = part.stop - part.start
        customer = rng.integers(0, customers, count)
        shop = rng.integers(0, 1000, count, dtype=np.int32)
        return {
            "id": random_ids(rng, count),
            "region": shop // 50,
            "shop": shop,
            "day": rng.integers(0, 365, count, dtype=np.int32),
            "customer": ids[customer],
            "name": names.take(customer).cast(pa.string()),
            "amount": rng.integers(1, 100_000, count, dtype=np.int32),
            "price": rng.lognormal(3, 1, count),
        }

    write_table(path, rows, columns)


def queries(rows: int) -> dict[str, dict[str, str]]:
    """By group, then by name."""
    tail = max(0, rows - 3)
    return {
        # An offset this deep keeps an engine from sorting only the first rows.
        "sort": {
            name: f"SELECT id, amount FROM sales ORDER BY {keys} OFFSET {tail}"
            for name, keys in SORTS.items()
        },
        "window": {
            f"{name}-{size}": "SELECT count(w), sum(w * (day % 7)) "
            f"FROM (SELECT day, {call.format(key=key)} AS w FROM sales) AS t"
            for name, call in WINDOWS.items()
            for size, key in KEYS.items()
        },
        "rollup": {
            size: "SELECT count(*), max(n), sum(total), sum(level) FROM (SELECT count(*) AS n, "
            f"sum(amount) AS total, grouping({keys}) AS level "
            f"FROM sales GROUP BY ROLLUP ({keys})) AS t"
            for size, keys in {"few": "region, shop, day", "many": "region, shop, customer"}.items()
        },
        "median": {"all": "SELECT median(price) FROM sales"}
        | {
            size: f"SELECT sum(m) FROM (SELECT median(price) AS m FROM sales GROUP BY {key}) AS t"
            for size, key in KEYS.items()
        },
    }


def cases(data: Path, rows: int) -> list[Case]:
    sales = Dataset(
        data / f"analytics-{rows}", lambda into: write_sales(into / "sales.parquet", rows)
    )
    return [
        Case(f"{group}-{name}", sales, sql, group=group, referee="duckdb")
        for group, by_name in queries(rows).items()
        for name, sql in by_name.items()
    ]


WORKLOAD = Workload(
    summary="sorts, windows, ROLLUP and medians",
    add_options=lambda parser: add_rows_option(parser, "10M", "the table"),
    cases=lambda options: cases(options.data, options.rows),
    default_workers=2,
)
