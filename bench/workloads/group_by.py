"""GROUP BY with more groups than the cache holds, and its neighbours: few groups, text keys."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.case import Case, Dataset, Workload, add_rows_option
from bench.parquet import write_table

SEED = 1
# The proportions of ClickBench's UserID. Together they make a visit about 4 rows long.
USERS_PER_ROW = 0.176
FIRST_VISIT_SHARE = 0.75

ARTICLE_QUERY = "SELECT count(*) FROM (SELECT COUNT(*), UserID FROM hits GROUP BY UserID)"
STRATEGIES = {name: f"SET aggregate_strategy = {name}" for name in ("hash", "radix")}


def user_count(rows: int) -> int:
    return max(1, round(rows * USERS_PER_ROW))


def visiting_users(rng: np.random.Generator, rows: int) -> NDArray[np.int64]:
    """The user number of each row, in runs of skewed length. Every user appears."""
    users = user_count(rows)
    visits = round(users / FIRST_VISIT_SHARE)
    is_first = np.arange(visits) < users
    rng.shuffle(is_first[1:])
    users_so_far = np.cumsum(is_first)
    visitor = np.where(is_first, users_so_far - 1, rng.integers(0, users_so_far))

    # Each visit has one row, and the other rows are dealt out by log-normal weights.
    weights = np.cumsum(rng.lognormal(sigma=1.2, size=visits))
    dealt = np.rint(weights / weights[-1] * (rows - visits)).astype(np.int64)
    return np.repeat(visitor, 1 + np.diff(dealt, prepend=0))


def random_ids(rng: np.random.Generator, count: int) -> NDArray[np.int64]:
    return rng.integers(-(2**63), 2**63, size=count, dtype=np.int64)


def random_names(rng: np.random.Generator, count: int) -> pa.Array:
    """Text of mixed lengths up to 24 bytes, most of it too long to sit inside a string view."""
    numbers = rng.integers(0, 2**63, size=count) >> rng.integers(0, 16, size=count)
    digits = pc.cast(numbers, pa.large_string())
    return pc.binary_replace_slice(digits, 0, 0, "user-")


def user_ids(rows: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(SEED)
    return random_ids(rng, user_count(rows))[visiting_users(rng, rows)]


def write_clustered(path: Path, rows: int) -> None:
    ids = user_ids(rows)
    write_table(path, rows, lambda part: {"UserID": ids[part]})


def write_shuffled(path: Path, rows: int) -> None:
    ids = user_ids(rows)
    np.random.default_rng(SEED).shuffle(ids)
    write_table(path, rows, lambda part: {"UserID": ids[part]})


def write_few_groups(path: Path, rows: int) -> None:
    rng = np.random.default_rng(SEED)
    keys = {
        "DeviceID": pa.array(random_ids(rng, 10)),
        "RegionID": pa.array(random_ids(rng, 10_000)),
        "Browser": random_names(rng, 100).cast(pa.string()),
    }

    def columns(part: slice) -> dict[str, pa.Array]:
        count = part.stop - part.start
        return {name: key.take(rng.integers(0, len(key), count)) for name, key in keys.items()}

    write_table(path, rows, columns)


def write_user_names(path: Path, rows: int) -> None:
    rng = np.random.default_rng(SEED)
    names = random_names(rng, user_count(rows))
    users = visiting_users(rng, rows)
    rng.shuffle(users)
    write_table(path, rows, lambda part: {"UserName": names.take(users[part]).cast(pa.string())})


def hits(data: Path, rows: int, name: str, write: Callable[[Path, int], None]) -> Dataset:
    folder = data / f"group-by-{rows}" / name
    return Dataset(folder, lambda into: write(into / "hits.parquet", rows))


def counts_query(key: str) -> str:
    """A query that uses the count of every group, so that no engine can drop the counting."""
    return (
        "SELECT count(*) AS total_groups, max(n) AS largest, sum(n) AS total_rows "
        f"FROM (SELECT count(*) AS n, {key} FROM hits GROUP BY {key}) AS counts"
    )


def cases(data: Path, rows: int) -> list[Case]:
    clustered = hits(data, rows, "clustered", write_clustered)
    shuffled = hits(data, rows, "shuffled", write_shuffled)
    few_groups = hits(data, rows, "few-groups", write_few_groups)
    user_names = hits(data, rows, "user-names", write_user_names)
    with_alias = {"polars": ARTICLE_QUERY + " AS counts"}
    return [
        Case("clustered", clustered, ARTICLE_QUERY, with_alias, STRATEGIES),
        Case("shuffled", shuffled, ARTICLE_QUERY, with_alias, STRATEGIES),
        Case("clustered-counts", clustered, counts_query("UserID")),
        Case("shuffled-counts", shuffled, counts_query("UserID")),
        Case("groups-10", few_groups, counts_query("DeviceID")),
        Case("groups-10000", few_groups, counts_query("RegionID")),
        Case("text-few", few_groups, counts_query("Browser")),
        Case("text-many", user_names, counts_query("UserName")),
    ]


WORKLOAD = Workload(
    summary="GROUP BY with more groups than the cache holds",
    add_options=lambda parser: add_rows_option(parser, "100M", "the table"),
    cases=lambda options: cases(options.data, options.rows),
)
