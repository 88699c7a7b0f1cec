"""The rest of a query's result, which can be read as rows, batches or a table, in any mixture."""

from typing import Any

import pyarrow as pa
from adbc_driver_manager import ArrowArrayStreamHandle

# Unlike pyarrow's reader, this one raises PEP 249's errors, with their SQLSTATE.
from adbc_driver_manager._reader import AdbcRecordBatchReader

from tarn._types import to_rows

Row = tuple[Any, ...]

# So that one row of a large batch costs little.
ROWS_CONVERTED_AT_ONCE = 1024
# So that the lists of a batch's columns stay small beside its rows.
ROWS_CONVERTED_IN_BULK = 16384


class Result:
    """`advance` and `read_table` wait for the engine; nothing else does."""

    def __init__(self, stream: ArrowArrayStreamHandle) -> None:
        self._reader = AdbcRecordBatchReader._import_from_c(stream.address)
        self.schema: pa.Schema = self._reader.schema
        self.rows_read = 0
        self.has_ended = False
        self._batch: pa.RecordBatch = None
        self._position = self._length = 0
        self._converted: list[Row] = []  # The rows from that position on, in reverse.

    def close(self) -> None:
        self._reader.close()

    @property
    def has_rows_at_hand(self) -> bool:
        return self._position < self._length

    def advance(self) -> None:
        """Gets more rows if none are at hand, unless the result has ended."""
        while not self.has_rows_at_hand and not self.has_ended:
            try:
                self._batch = self._reader.read_next_batch()
                self._position, self._length = 0, self._batch.num_rows
            except StopIteration:
                self.has_ended = True

    def take_row(self) -> Row:
        if not self._converted:
            self._converted = to_rows(self._batch.slice(self._position, ROWS_CONVERTED_AT_ONCE))
            self._converted.reverse()
        self._position += 1
        self.rows_read += 1
        return self._converted.pop()

    def take_rows(self) -> list[Row]:
        """Those at hand, or as many of them as are worth converting at once."""
        rows = to_rows(self._batch.slice(self._position, ROWS_CONVERTED_IN_BULK))
        self._position, self._converted = self._position + len(rows), []
        self.rows_read += len(rows)
        return rows

    def take_batch(self) -> pa.RecordBatch:
        rest = self._batch.slice(self._position)
        self._position, self._converted = self._length, []
        self.rows_read += rest.num_rows
        return rest

    def read_table(self) -> pa.Table:
        batches = [self.take_batch()] if self.has_rows_at_hand else []
        if not self.has_ended:
            rest = self._reader.read_all()
            self.has_ended = True
            self.rows_read += rest.num_rows
            batches += rest.to_batches()
        return pa.Table.from_batches(batches, self.schema)
