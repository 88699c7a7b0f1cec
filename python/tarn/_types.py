"""Where Arrow's types and Python's differ: PEP 249's type objects, and intervals."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

import pyarrow as pa

from tarn._errors import bad_value

DAYS_PER_MONTH = 30  # As PostgreSQL compares intervals.
EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
MICROSECOND = timedelta(microseconds=1)


class TypeFamily:
    """Equals each of its types, as `Cursor.description` gives them."""

    def __init__(self, *tests: Callable[[pa.DataType], bool]) -> None:
        self._tests = tests

    def __eq__(self, other: object) -> bool:
        if isinstance(other, pa.DataType):
            return other in self
        return other is self

    def __contains__(self, kind: pa.DataType) -> bool:
        return any(test(kind) for test in self._tests)

    def __hash__(self) -> int:
        return id(self)


NUMBER = TypeFamily(pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
DATETIME = TypeFamily(pa.types.is_temporal)


def to_rows(batch: pa.RecordBatch) -> list[tuple[Any, ...]]:
    if batch.num_columns == 0:
        return [()] * int(batch.num_rows)
    try:
        return list(zip(*map(to_values, batch.columns), strict=True))
    except (OverflowError, ValueError) as error:
        raise bad_value(
            f"a value does not fit its Python type ({error}); cast it to text"
        ) from None


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def with_durations(kind: pa.DataType) -> pa.DataType:
    """The type with a duration for each interval, at any depth."""
    if pa.types.is_interval(kind):
        return pa.duration("us")
    if pa.types.is_map(kind):
        return pa.map_(with_durations(kind.key_type), with_durations(kind.item_type))
    if not pa.types.is_list(kind) and not pa.types.is_struct(kind):
        return kind
    fields = [kind.field(i) for i in range(kind.num_fields)]
    fields = [field.with_type(with_durations(field.type)) for field in fields]
    return pa.list_(fields[0]) if pa.types.is_list(kind) else pa.struct(fields)


def to_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if isinstance(column, pa.Array):  # pyarrow makes these several times more slowly.
        if pa.types.is_date32(column.type):
            return _to_dates(column)
        if pa.types.is_timestamp(column.type) and column.type.unit == "us":
            return _to_datetimes(column)
    values: list[Any] = column.to_pylist()
    if with_durations(column.type) == column.type:
        return values
    return [_with_timedeltas(value) for value in values]


def _to_dates(column: pa.Array) -> list[date | None]:
    days, to_date = column.view(pa.int32()).to_pylist(), date.fromordinal
    return [None if day is None else to_date(day + EPOCH_ORDINAL) for day in days]


def _to_datetimes(column: pa.Array) -> list[datetime | None]:
    # A zone's `fromutc` takes the time in UTC, labelled with that zone.
    zone = pa.scalar(0, column.type).as_py().tzinfo
    epoch, times = datetime(1970, 1, 1, tzinfo=zone), column.view(pa.int64()).to_pylist()
    values = [None if time is None else epoch + MICROSECOND * time for time in times]
    return values if zone is None else [value and zone.fromutc(value) for value in values]


def _with_timedeltas(value: Any) -> Any:
    if isinstance(value, pa.MonthDayNano):
        days = value.months * DAYS_PER_MONTH + value.days
        return timedelta(days=days, microseconds=value.nanoseconds // 1000)
    if isinstance(value, dict):
        return {name: _with_timedeltas(field) for name, field in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_with_timedeltas, value))
    return value
