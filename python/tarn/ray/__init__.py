"""Runs tarn's statements on a Ray cluster. Ray schedules, moves data and retries.

>>> import tarn.ray
>>> tarn.ray.query("SELECT region, sum(price) FROM sales GROUP BY 1", "s3://shop/lake")

Every function takes these, and raises what `tarn.connect().execute` would:

- `location`: the datastore, as for `tarn.connect`. Every node must see its files at the same paths.
- `partitions`: about how many tasks each stage has. The default fills the cluster once.
- `parameters`: the values of `?`, `$1` or `$name`.
- `settings`: such as {"timezone": "Asia/Kolkata"}.
- `cpus` and `memory`: what each task asks of Ray, such as 4 and "16g".
- `progress`: whether to show a bar. By default a terminal or a notebook gets one.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import pyarrow as pa
from adbc_driver_manager import Error

try:
    import ray
except ModuleNotFoundError as error:
    if error.name != "ray":
        raise
    message = "tarn.ray needs Ray: install tarn with the extra [ray], or pip install 'ray[data]'"
    raise ModuleNotFoundError(message, name="ray") from None

from tarn._sql_text import quote_name, quote_text
from tarn.ray._statement import only_statement, run
from tarn.ray._worker import to_block

if TYPE_CHECKING:
    from ray.data import Dataset
    from typing_extensions import Unpack

    from tarn._parameters import Parameters

__all__ = ["append", "dataset", "explain", "query", "write_parquet"]

Location = str | os.PathLike[str]


class Options(TypedDict, total=False):
    parameters: Parameters | None
    settings: Mapping[str, object] | None
    cpus: int | None
    memory: float | str | None
    progress: bool | None


def query(
    sql: str,
    location: Location | None = None,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> pa.Table:
    """Runs a statement, or several in one transaction, and returns the last one's rows."""
    outcome = run(sql, location, partitions, **options)
    if not outcome.parts:
        return outcome.table
    streams = [pa.ipc.open_stream(part) for part in ray.get(outcome.parts)]
    batches = [batch for stream in streams for batch in stream]
    return pa.Table.from_batches(batches, streams[0].schema)


def dataset(
    sql: str,
    location: Location | None = None,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> Dataset:
    """As `query`, but the rows stay in the cluster's object store, in a block for each task."""
    import ray.data

    outcome = run(sql, location, partitions, makes_blocks=True, **options)
    if not outcome.parts:
        return ray.data.from_arrow(to_block(outcome.table))
    return ray.data.from_arrow_refs(outcome.parts)


def write_parquet(
    sql: str,
    folder: Location,
    location: Location | None = None,
    partitions: int | None = None,
    *,
    partition_by: str | Sequence[str] = (),
    compression: str | None = None,
    **options: Unpack[Options],
) -> int:
    """Writes a query's rows to a new or empty folder, in a file for each task, and counts them.

    No file appears before all are whole.
    """
    keys = [partition_by] if isinstance(partition_by, str) else partition_by
    how = ["FORMAT parquet", "PER_THREAD_OUTPUT"]
    if keys:
        how.append(f"PARTITION_BY ({', '.join(map(quote_name, keys))})")
    if compression:
        how.append(f"COMPRESSION {quote_text(compression)}")
    path = quote_text(os.fsdecode(folder))
    copy = f"COPY ({only_statement(sql)}\n) TO {path} ({', '.join(how)})"
    try:
        return run(copy, location, partitions, **options).row_count
    except Error as error:
        if error.sqlstate == "58P02":  # The engine's hint names options that only COPY has.
            message = str(error).partition("\nHINT:")[0]
            error.args = (f"{message}\nHINT: Give a new or empty folder.",)
        raise


def append(
    sql: str,
    table: str | Sequence[str],
    location: Location,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> int:
    """Adds a query's rows to a table in one commit, matching columns by name, and counts them.

    `table` is a name, or a schema's name and a table's.
    """
    name = ".".join(map(quote_name, [table] if isinstance(table, str) else table))
    insert = f"INSERT INTO {name} BY NAME ({only_statement(sql)}\n)"
    return run(insert, location, partitions, **options).row_count


def explain(
    sql: str,
    location: Location | None = None,
    partitions: int | None = None,
    *,
    analyze: bool = False,
    **options: Unpack[Options],
) -> str:
    """A statement's stages. With `analyze` it is run, and each shows what it scanned and sent."""
    start = "EXPLAIN ANALYZE" if analyze else "EXPLAIN"
    lines: list[Any] = query(f"{start} {only_statement(sql)}", location, partitions, **options)[0]
    return "\n".join(line.as_py() for line in lines)
