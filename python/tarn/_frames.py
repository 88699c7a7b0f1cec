"""Results as pandas and Polars data frames, and what those need on their way in."""

from __future__ import annotations

import itertools
import sys
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyarrow.dataset import Dataset, Scanner

from tarn._types import is_arrow, to_values, with_durations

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


class Conversions:
    """The forms of a whole result, under ADBC's names and DuckDB's."""

    def fetch_arrow_table(self) -> pa.Table:
        raise NotImplementedError

    def to_arrow_table(self) -> pa.Table:
        return self.fetch_arrow_table()

    def fetch_df(self) -> pandas.DataFrame:
        return _to_pandas(self.fetch_arrow_table())

    def fetch_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(_for_frames(self.fetch_arrow_table()))

    df = fetchdf = to_df = fetch_df
    pl = fetch_polars
    arrow = to_arrow_table


def _to_pandas(table: pa.Table) -> pandas.DataFrame:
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


def is_tabular(data: object) -> bool:
    kinds = (Dataset, Scanner, *_classes("polars", "LazyFrame"))
    return not isinstance(data, type) and (is_arrow(data) or isinstance(data, kinds))


def as_arrow(data: Any) -> Any:
    """Prepares what pandas and Polars would export wrongly, or not at all."""
    if isinstance(data, _classes("polars", "LazyFrame")):
        return data.collect()
    if isinstance(data, _classes("polars", "Series") + _classes("pandas", "Series")):
        data = data.to_frame()
    return _from_pandas(data) if isinstance(data, _classes("pandas", "DataFrame")) else data


def _classes(module: str, name: str) -> tuple[Any, ...]:
    """No class, if the module has not been imported."""
    return (getattr(sys.modules[module], name),) if module in sys.modules else ()


def _from_pandas(frame: pandas.DataFrame) -> pa.Table:
    """An unnamed index, as a filtered frame has, is left out."""
    names, columns = list(frame.columns), [column for _, column in frame.items()]
    if any(name is not None for name in frame.index.names):
        for level, name in enumerate(frame.index.names):
            names.append(f"level_{level}" if name is None else name)
            columns.append(frame.index.get_level_values(level).to_series())
    return pa.table(
        [_from_series(column) for column in columns], distinct_names(list(map(str, names)))
    )


def _from_series(column: pandas.Series[Any]) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, _classes("pandas", "PeriodDtype")):  # Arrow has only its ordinal.
        column = column.dt.start_time
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # Numbers among words, as from a spreadsheet.
        return pa.array(column.astype("string"), from_pandas=True)


def _for_frames(table: pa.Table) -> pa.Table:
    return pa.table(
        [_plain(column) for column in table.columns], distinct_names(table.column_names)
    )


def _plain(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Data frames have no type for months, and their functions of text do not take JSON."""
    if getattr(column.type, "extension_name", None) == "arrow.json":
        return column.cast(column.type.storage_type)
    plain_type = with_durations(column.type)
    return column if plain_type == column.type else pa.array(to_values(column), plain_type)


def distinct_names(names: list[str]) -> list[str]:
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
