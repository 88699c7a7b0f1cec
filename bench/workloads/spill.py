"""A grouping, a join, a window and a DISTINCT, each far larger than the memory that it is given."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from bench.case import Case, Dataset, Workload, add_rows_option
from bench.join_tables import TEXT, Tables
from bench.parquet import write_table
from bench.workloads import group_by, hash_join

# The outer queries use every row's result, so that no engine can leave work out.
WINDOW_QUERY = (
    "SELECT count(*) AS total_rows, sum(n * (UserID % 10)) AS total "
    "FROM (SELECT UserID, row_number() OVER (ORDER BY UserID) AS n FROM hits) AS numbered"
)
DISTINCT_QUERY = (
    "SELECT count(*) AS names, sum(length(UserName)) AS characters "
    "FROM (SELECT DISTINCT UserName FROM hits) AS users"
)


def write_distinct_names(path: Path, rows: int) -> None:
    rng = np.random.default_rng(group_by.SEED)

    def columns(part: slice) -> dict[str, pa.Array]:
        return {"UserName": group_by.random_names(rng, part.stop - part.start).cast(pa.string())}

    write_table(path, rows, columns)


def cases(data: Path, rows: int) -> list[Case]:
    ids = group_by.hits(data, rows, "shuffled", group_by.write_shuffled)
    keys = Tables(TEXT[16], r_rows=rows // 2, s_rows=rows // 10).dataset(data)
    names = Dataset(
        data / f"distinct-names-{rows // 2}",
        lambda into: write_distinct_names(into / "hits.parquet", rows // 2),
    )
    return [
        Case("group-by", ids, group_by.ARTICLE_QUERY),
        Case("join", keys, hash_join.COUNT_QUERY),
        Case("window", ids, WINDOW_QUERY),
        Case("distinct", names, DISTINCT_QUERY),
    ]


WORKLOAD = Workload(
    summary="queries that do not fit in memory",
    add_options=lambda parser: add_rows_option(
        parser, "100M", "the ids; the names and r have half as many, and s a tenth"
    ),
    cases=lambda options: cases(options.data, options.rows),
    default_memory="256m",
)
