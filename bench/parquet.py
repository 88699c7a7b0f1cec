"""Writes generated tables in the one Parquet layout that all workloads use."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_ROWS = 450_000


def write_table(
    path: Path,
    rows: int,
    columns: Callable[[slice], dict[str, Any]],
    group_rows: int = ROW_GROUP_ROWS,
) -> None:
    """Writes `rows` rows, asking `columns` for the arrays of one row group at a time."""
    groups = (
        pa.table(columns(slice(start, min(start + group_rows, rows))))
        for start in range(0, rows, group_rows)
    )
    first = next(groups)
    with pq.ParquetWriter(path, first.schema, compression="snappy", use_dictionary=True) as writer:
        writer.write_table(first)
        for group in groups:
            writer.write_table(group)
