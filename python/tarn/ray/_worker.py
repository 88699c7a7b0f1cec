"""What runs in a Ray worker. Its process keeps one engine, and so its pool and its column cache."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import ray
from adbc_driver_manager import Error

from tarn._connection import Connection, connect
from tarn._frames import distinct_names
from tarn._tasks import Outputs, TaskError, run_task

# A task's outputs lie outside the engine's budget until Ray has stored them.
ENGINE_MEMORY_SHARE = 2 / 3
# Ray does not count the memory of an idle worker.
IDLE_SECONDS = 60


class _Engine:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._size = (0, 0)
        self._closing: threading.Timer | None = None

    @contextmanager
    def of_size(self, cpus: int, memory: int) -> Iterator[Connection]:
        with self._lock:
            if self._closing:
                self._closing.cancel()
            if self._connection is None or self._size != (cpus, memory):
                self._close()
                self._connection = connect(workers=cpus, memory=str(memory))
                self._size = (cpus, memory)
            try:
                yield self._connection
            finally:
                self._closing = threading.Timer(IDLE_SECONDS, self._close_when_free)
                self._closing.daemon = True
                self._closing.start()

    def _close_when_free(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()


_engine = _Engine()


def run(code: bytes, gives_block: bool, inputs: Sequence[pa.Buffer]) -> list[Any]:
    """The task's report and then its outputs, or the arguments of a TaskError alone."""
    granted = ray.get_runtime_context().get_assigned_resources()
    budget = int(granted["memory"] * ENGINE_MEMORY_SHARE)
    try:
        with _engine.of_size(int(granted["CPU"]), budget) as connection:
            return to_values(run_task(connection, code, inputs), gives_block)
    except TaskError as error:
        return [error.args]
    except Error as error:
        return [TaskError("58000", f"the worker cannot start its engine: {error}").args]


def to_values(outputs: Outputs, gives_block: bool) -> list[Any]:
    if gives_block:
        return [outputs.report, to_block(pa.ipc.open_stream(outputs.items[0]).read_all())]
    return [outputs.report, *outputs.items]


def to_block(table: pa.Table) -> pa.Table:
    """A Dataset's columns must differ in name, so a second `a` becomes `a_1`."""
    return table.rename_columns(distinct_names(table.column_names))
