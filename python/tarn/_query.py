"""What `sql` gives: rows that can be shown and fetched any number of times, as in DuckDB."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tarn._display import as_text
from tarn._frames import Conversions
from tarn._parameters import Parameters
from tarn._result import Row
from tarn._sql_text import split_statements, words
from tarn._types import to_rows
from tarn._variables import frames_named_in, registered

if TYPE_CHECKING:
    from tarn._connection import Connection
    from tarn._cursor import Cursor

SHOWN_ROWS = 40

_QUERY_STARTS = {"select", "from", "with", "values", "table", "pivot", "unpivot", "summarize"}
_SIGNS_OF_CHANGE = {"into", "update", "delete"}


class Query(Conversions):
    """Each use runs the query again, and leaves nothing running on the connection."""

    def __init__(self, read: Callable[[int | None], pa.Table]) -> None:
        self._read = read  # Gives at least that many rows if there are so many, or all for None.
        self._rows_to_fetch: Iterator[Row] | None = None

    @property
    def columns(self) -> list[str]:
        return list(self._read(0).column_names)

    def fetch_arrow_table(self) -> pa.Table:
        return self._read(None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._read(None).__arrow_c_stream__(requested_schema)

    def __iter__(self) -> Iterator[Row]:
        return (row for batch in self._read(None).to_batches() for row in to_rows(batch))

    def fetchall(self) -> list[Row]:
        return list(self)

    def fetchone(self) -> Row | None:
        """The row after the one that it gave last."""
        if self._rows_to_fetch is None:
            self._rows_to_fetch = iter(self)
        return next(self._rows_to_fetch, None)

    def show(self, max_rows: int = SHOWN_ROWS) -> None:
        print(as_text(self._read(max_rows + 1), max_rows))

    def __repr__(self) -> str:
        return as_text(self._read(SHOWN_ROWS + 1), SHOWN_ROWS)


def start_query(
    connection: Connection, sql: str, parameters: Parameters | None, variables: dict[str, Any]
) -> Query | None:
    frames = frames_named_in(sql, variables)
    if isinstance(parameters, list | dict):  # The caller may change them before the query runs.
        parameters = parameters.copy()

    def read(wanted: int | None) -> pa.Table:
        with (
            registered(connection, frames, sql),
            contextlib.closing(connection.cursor()) as cursor,
        ):
            return _first_rows(cursor.execute(sql, parameters), wanted)

    if _only_reads(sql):
        return Query(read)
    table = read(None)
    return Query(lambda _: table) if table.num_columns else None


def _only_reads(sql: str) -> bool:
    """In doubt it says no, which only makes a query run early and once."""
    found = [word[0].lower() for word in words(sql)]
    is_query = bool(found) and found[0] in _QUERY_STARTS and _SIGNS_OF_CHANGE.isdisjoint(found)
    return is_query and len(split_statements(sql)) == 1


def _first_rows(cursor: Cursor, wanted: int | None) -> pa.Table:
    if wanted is None:
        return cursor.fetch_arrow_table()
    reader, batches = cursor.fetch_record_batch(), []
    while wanted > 0 and (batch := next(reader, None)) is not None:
        batches.append(batch)
        wanted -= batch.num_rows
    return pa.Table.from_batches(batches, reader.schema)
