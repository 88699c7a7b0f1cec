"""The DB-API cursor: ADBC's, with more placeholders, quicker rows and interruption."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
from adbc_driver_manager import ArrowArrayStreamHandle, dbapi

from tarn._errors import check_no_nul, misuse, show_details
from tarn._frames import Conversions, as_arrow
from tarn._interrupt import interruptibly
from tarn._parameters import Parameters, bind, number_question_marks
from tarn._result import Result, Row
from tarn._types import is_arrow

if TYPE_CHECKING:
    from typing_extensions import Self

    from tarn._connection import Connection

T = TypeVar("T")


class Cursor(Conversions, dbapi.Cursor):
    """Runs statements and holds the last one's result. For one thread at a time."""

    def __init__(self, connection: Connection, *args: Any, **kwargs: Any) -> None:
        self._result: Result | None = None
        self._working = threading.RLock()  # Its connection may be closed from any thread.
        self._note_closed = connection._note_closed
        super().__init__(connection, *args, **kwargs)

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if not self._working.acquire(blocking=False):
            self.adbc_cancel()
            self._working.acquire()
        try:
            if not self._closed:
                super().close()
                self._note_closed(self._stmt)
        finally:
            self._working.release()

    def execute(self, operation: str | bytes, parameters: Parameters | None = None) -> Self:
        """Runs a statement, as far as its first rows. Without parameters it may be several.

        A sequence gives the values of `?` or of `$1`, and a mapping those of `$name`.
        """
        sql, values = bind(_text(operation), [() if parameters is None else parameters])
        self._call(lambda: self._query(sql, values), sql)
        return self

    def executemany(self, operation: str | bytes, seq_of_parameters: Iterable[Any]) -> None:
        """Runs a statement for each row of a list, an Arrow table or a data frame: all or none."""
        sql, runs = _text(operation), 1
        if is_arrow(seq_of_parameters):
            sql, values = number_question_marks(sql), as_arrow(seq_of_parameters)
        elif rows := list(seq_of_parameters):
            sql, values = bind(sql, rows)
            if values is None:  # Arrow has no rows without columns.
                runs = len(rows)
        else:
            values, runs = None, 0
        self._call(lambda: self._update(sql, values, runs), sql)

    def executescript(self, operation: str) -> None:
        sql = _text(operation)
        self._call(lambda: self._update(sql, None, 1), sql)

    def adbc_ingest(self, table_name: str, data: Any, *args: Any, **kwargs: Any) -> int:
        check_no_nul(table_name, "a table's name")
        ingest = super().adbc_ingest
        rows = as_arrow(data)
        return self._call(lambda: ingest(table_name, rows, *args, **kwargs))

    @property
    def description(self) -> list[tuple[Any, ...]] | None:
        if self._result is None or not self._result.schema:
            return None
        return [(field.name, field.type, *[None] * 5) for field in self._result.schema]

    @property
    def rownumber(self) -> int | None:
        return None if self._result is None else self._result.rows_read

    def fetchone(self) -> Row | None:
        result = self._open_result()
        return result.take_row() if self._has_more(result) else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self._rows(), self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        result = self._open_result()
        rows: list[Row] = []
        while self._has_more(result):
            rows += result.take_rows()
        return rows

    def fetch_arrow_table(self) -> pa.Table:
        return self._call(self._open_result().read_table)

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """The rest of the result as a stream, which lasts until the cursor's next statement."""
        result = self._open_result()
        return pa.RecordBatchReader.from_batches(result.schema, self._batches(result))

    def fetch_arrow(self) -> ArrowArrayStreamHandle:
        handle = ArrowArrayStreamHandle()
        self.fetch_record_batch()._export_to_c(handle.address)
        return handle

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.fetch_record_batch().__arrow_c_stream__(requested_schema)

    def _call(self, work: Callable[[], T], sql: str = "") -> T:
        """Waits for the engine. A failure or an interruption ends the result."""
        with self._working:
            self._check_open()
            try:
                return interruptibly(work, self.adbc_cancel)
            except BaseException as error:
                self._clear()
                if isinstance(error, dbapi.Error):
                    show_details(error, sql)
                raise

    def _check_open(self) -> None:
        if self._closed:
            raise misuse("the cursor is closed", "24000")

    def _clear(self) -> None:
        super()._clear()
        self._last_query, self._rowcount = None, -1
        result, self._result = self._result, None
        if result is not None:
            result.close()

    def _set_up(self, sql: str, values: Any) -> None:
        self.adbc_statement.set_sql_query(sql)
        if values is not None:
            self._bind(values)

    def _query(self, sql: str, values: Any) -> None:
        self._clear()
        self._set_up(sql, values)
        stream, self._rowcount = self.adbc_statement.execute_query()
        self._result = Result(stream)
        self._result.advance()

    def _update(self, sql: str, values: Any, runs: int) -> None:
        self._clear()
        self._set_up(sql, values)
        self._rowcount = sum(self.adbc_statement.execute_update() for _ in range(runs))

    def _open_result(self) -> Result:
        self._check_open()
        if self._result is None:
            raise misuse("there is no result to fetch; execute a query first", "24000")
        return self._result

    def _has_more(self, result: Result) -> bool:
        if result is not self._result:
            raise misuse("the result is closed", "24000")
        if not result.has_rows_at_hand and not result.has_ended:
            self._call(result.advance)
        return result.has_rows_at_hand

    def _rows(self) -> Iterator[Row]:
        result = self._open_result()
        while self._has_more(result):
            yield result.take_row()

    def _batches(self, result: Result) -> Iterator[pa.RecordBatch]:
        while self._has_more(result):
            yield result.take_batch()


def _text(operation: str | bytes) -> str:
    sql = operation.decode() if isinstance(operation, bytes) else operation
    if not isinstance(sql, str):
        raise TypeError(f"a statement must be text, not {type(sql)}")
    check_no_nul(sql, "a statement")
    return sql
