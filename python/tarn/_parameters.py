"""Turns `?` and `$name` into the engine's `$1`, and Python's values into Arrow's."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from tarn._errors import bad_value, misuse
from tarn._sql_text import placeholders

Parameters = Sequence[Any] | Mapping[str, Any]

_PLAIN_TYPES = {type(None), bool, int, float, str, bytes, list, tuple, dict}


def bind(sql: str, rows: Sequence[Parameters]) -> tuple[str, pa.RecordBatch | None]:
    """The statement as the engine takes it, and its values, if it has any."""
    names: list[str] = []
    if isinstance(rows[0], Mapping):
        sql, names = _number_names(sql)
    values = [_in_order(row, names) for row in rows]
    if values[0] and not names:
        sql = number_question_marks(sql)
    if len({len(row) for row in values}) > 1:
        raise misuse("the rows of parameters differ in length", "07001")
    columns = {f"${i}": _to_array(i, each) for i, each in enumerate(zip(*values, strict=True), 1)}
    return sql, pa.record_batch(columns) if columns else None


def number_question_marks(sql: str) -> str:
    """Beside a `$1`, a question mark is left to be an operator of jsonb."""
    found = list(placeholders(sql))
    if any(each[0] != "?" for each in found):
        return sql
    return _replace(sql, [(each, number) for number, each in enumerate(found, 1)])


def _number_names(sql: str) -> tuple[str, list[str]]:
    found = [each for each in placeholders(sql) if each[0] != "?"]
    names = list(dict.fromkeys(each[0][1:] for each in found))
    return _replace(sql, [(each, names.index(each[0][1:]) + 1) for each in found]), names


def _replace(sql: str, numbered: list[tuple[re.Match[str], int]]) -> str:
    pieces, position = [], 0
    for placeholder, number in numbered:
        # The spaces keep `LIMIT?` from becoming one word.
        pieces += [sql[position : placeholder.start()], f" ${number} "]
        position = placeholder.end()
    return "".join(pieces) + sql[position:]


def _in_order(row: Parameters, names: list[str]) -> Sequence[Any]:
    row = _plain(row)  # It may be a row of a NumPy array.
    if isinstance(row, str | bytes) or not isinstance(row, Sequence | Mapping):
        raise misuse(f"parameters must be a sequence or a mapping, not {type(row)}", "07001")
    if not isinstance(row, Mapping):
        return row
    if missing := [name for name in names if name not in row]:
        raise misuse(f"there is no value for the parameter ${missing[0]}", "07001")
    return [row[name] for name in names]


def _plain(value: Any) -> Any:
    """Python's own form of a path, a range, and the values of NumPy, pandas and Polars."""
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, range):
        return list(value)
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    dtype = str(getattr(value, "dtype", ""))
    if dtype in ("datetime64[ns]", "timedelta64[ns]"):
        value = value.astype(dtype.replace("ns", "us"))  # Or they would become integers.
    to_list = getattr(value, "tolist", None) or getattr(value, "to_list", None)
    return to_list() if to_list and not isinstance(value, memoryview) else value


def _to_array(number: int, values: Sequence[Any]) -> pa.Array:
    try:
        values = [_plain(value) for value in values]
        kinds = {type(value) for value in values} - {type(None)}
        if kinds == {int}:
            return _integers(values)
        # pandas marks missing text and times with NaN.
        return pa.array(values, from_pandas=float in kinds and not kinds <= {int, float})
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise bad_value(f"cannot convert parameter {number}: {error}") from None


def _integers(values: Sequence[int | None]) -> pa.Array:
    """Typed as literals are, because many functions take an `integer` but no `bigint`."""
    bits = max(max(value, ~value).bit_length() for value in values if value is not None)
    if bits < 64:
        return pa.array(values, pa.int32() if bits < 32 else pa.int64())
    return pa.array([None if value is None else Decimal(value) for value in values])
