"""Results as pandas and Polars data frames, and what those need on their way in."""

from __future__ import annotations

import itertools
import sys
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tarn._types import to_values, with_durations

if TYPE_CHECKING:
    import pandas
    import polars

_NULLABLE_DTYPES = {
    pa.bool_(): "boolean",
    pa.int8(): "Int8",
    pa.int16(): "Int16",
    pa.int32(): "Int32",
    pa.int64(): "Int64",
}


def to_pandas(table: pa.Table) -> pandas.DataFrame:
    import pandas

    table = _for_frames(table)
    columns = [_decimals_as_numbers(column) for column in table.columns]
    frame = pa.table(columns, table.column_names).to_pandas(date_as_object=False)
    # Left to itself, pandas makes floats of integers with a NULL, and so rounds 64-bit keys.
    for name, column in zip(table.column_names, columns, strict=True):
        if column.null_count and (dtype := _NULLABLE_DTYPES.get(column.type)):
            frame[name] = column.to_pandas(
                types_mapper={column.type: pandas.api.types.pandas_dtype(dtype)}.get
            )
    return frame


def to_polars(table: pa.Table) -> polars.DataFrame:
    import polars

    return polars.DataFrame(_for_frames(table))


def without_row_labels(data: Any) -> Any:
    """pandas would export the unnamed index of a filtered frame as a column."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        is_named = any(name is not None for name in data.index.names)
        return pa.Table.from_pandas(data, preserve_index=is_named)
    return data


def _for_frames(table: pa.Table) -> pa.Table:
    return pa.table([_plain(column) for column in table.columns], _apart(table.column_names))


def _plain(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Data frames have no type for months, and their functions of text do not take JSON."""
    if getattr(column.type, "extension_name", None) == "arrow.json":
        return column.cast(column.type.storage_type)
    plain_type = with_durations(column.type)
    return column if plain_type == column.type else pa.array(to_values(column), plain_type)


def _apart(names: list[str]) -> list[str]:
    """`count(*), count(x)` gives two columns of one name. They become count and count_1."""
    taken, result = set(names), list[str]()
    for name in names:
        others = (f"{name}_{number}" for number in itertools.count(1))
        result.append(next(n for n in others if n not in taken) if name in result else name)
        taken.add(result[-1])
    return result


def _decimals_as_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Sums and averages are numeric, which pandas would hold as objects that it cannot plot."""
    if not pa.types.is_decimal(column.type):
        return column
    if column.type.scale == 0:
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    # Arrow's direct cast does not always give the nearest float.
    return column.cast(pa.string()).cast(pa.float64())
