"""Where Arrow's types and Python's differ: PEP 249's type objects, intervals and data frames."""

import sys
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import pyarrow as pa

from tarn._errors import bad_value

DAYS_PER_MONTH = 30  # As PostgreSQL compares intervals.


class TypeFamily:
    """Equals each of its types, as `Cursor.description` gives them."""

    def __init__(self, *tests: Callable[[pa.DataType], bool]) -> None:
        self._tests = tests

    def __eq__(self, other: object) -> bool:
        if isinstance(other, pa.DataType):
            return any(test(other) for test in self._tests)
        return other is self

    def __hash__(self) -> int:
        return id(self)


NUMBER = TypeFamily(pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
DATETIME = TypeFamily(pa.types.is_temporal)


def to_rows(batch: pa.RecordBatch) -> list[tuple[Any, ...]]:
    try:
        return list(zip(*map(_to_values, batch.columns), strict=True))
    except (OverflowError, ValueError) as error:
        raise bad_value(
            f"a value does not fit its Python type ({error}); cast it to text"
        ) from None


def intervals_as_durations(table: pa.Table) -> pa.Table:
    """Data frames compute with durations, and have no type for months."""
    for index, field in enumerate(table.schema):
        if pa.types.is_interval(field.type):
            durations = pa.array(_to_values(table.column(index)), pa.duration("us"))
            table = table.set_column(index, field.name, durations)
    return table


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def without_row_labels(data: Any) -> Any:
    """pandas would export the unnamed index of a filtered frame as a column."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        is_named = any(name is not None for name in data.index.names)
        return pa.Table.from_pandas(data, preserve_index=is_named)
    return data


def _to_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if pa.types.is_interval(column.type):
        return [None if value is None else _to_timedelta(value) for value in values]
    return values


def _to_timedelta(interval: pa.MonthDayNano) -> timedelta:
    days = interval.months * DAYS_PER_MONTH + interval.days
    return timedelta(days=days, microseconds=interval.nanoseconds // 1000)
