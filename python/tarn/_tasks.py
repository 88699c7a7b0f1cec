"""tarn_cluster.h for Python: jobs, their tasks, and running one.

ctypes lets go of the interpreter's lock during each call, and no output or input is copied.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

import pyarrow as pa

from tarn._connection import Connection
from tarn._interrupt import interruptibly
from tarn._library import library_path


class TaskError(Exception):
    """An error on its way from a task or a scheduler to the statement, which then fails with it."""

    def __init__(self, sqlstate: str, message: str, hint: str = "", position: int = 0) -> None:
        super().__init__(sqlstate, message, hint, position)
        self.sqlstate, self.message, self.hint, self.position = self.args


class Stage(NamedTuple):
    task_count: int
    output_count: int
    runs_on_driver: bool
    is_repeatable: bool


class Source(NamedTuple):
    stage: int
    first_task: int
    task_count: int
    output: int


class Task(NamedTuple):
    code: bytes
    sources: list[Source]


class Outputs(NamedTuple):
    items: list[pa.Buffer]
    report: bytes


# ---- The header's types


class _Error(ctypes.Structure):
    _fields_ = (
        ("sqlstate", c_char * 6),
        ("message", c_char * 512),
        ("hint", c_char * 256),
        ("position", c_int32),
    )

    def to_exception(self) -> TaskError:
        texts = (self.sqlstate, self.message, self.hint)
        sqlstate, message, hint = (text.decode(errors="replace") for text in texts)
        return TaskError(sqlstate, message, hint, self.position)

    def fill(self, error: TaskError) -> None:
        for name in ("sqlstate", "message", "hint"):
            room = getattr(_Error, name).size - 1
            setattr(self, name, getattr(error, name).encode(errors="replace")[:room])
        self.position = error.position


class _Connection(ctypes.Structure):
    _fields_ = (("id", c_uint64),)

    @classmethod
    def of(cls, connection: Connection) -> _Connection:
        return cls(int(connection.adbc_connection.get_option("tarn.connection.id")))


class _Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))

    @classmethod
    def of(cls, data: bytes | pa.Buffer) -> _Bytes:
        """Borrows `data`."""
        buffer = pa.py_buffer(data)
        return cls(buffer.address, buffer.size)

    def copy(self) -> bytes:
        return ctypes.string_at(self.data, self.size)


class _Outputs(ctypes.Structure):
    _fields_ = (
        ("items", POINTER(_Bytes)),
        ("count", c_size_t),
        ("report", _Bytes),
        ("release", ctypes.CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )

    def __del__(self) -> None:
        if self.release:
            self.release(ctypes.addressof(self))

    def share(self) -> Outputs:
        """The buffers keep this object alive."""
        items = [pa.foreign_buffer(i.data, i.size, base=self) for i in self.items[: self.count]]
        return Outputs(items, self.report.copy())


class _Stage(ctypes.Structure):
    _fields_ = tuple(zip(Stage._fields, (c_uint32, c_uint32, c_bool, c_bool), strict=True))


class _Job(ctypes.Structure):
    _fields_ = (("stages", POINTER(POINTER(_Stage))), ("stage_count", c_uint32))


class _Task(ctypes.Structure):
    _fields_ = (("code", _Bytes), ("sources", POINTER(c_uint32 * 4)), ("source_count", c_size_t))


_Scheduler = ctypes.CFUNCTYPE(c_bool, c_void_p, POINTER(_Job), POINTER(_Error))

# ---- Calls


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(library_path())


def _call(name: str, *arguments: Any) -> None:
    function, error = getattr(_library(), name), _Error()
    function.restype = c_bool
    if not function(*arguments, byref(error)):
        raise error.to_exception()


def _run(name: str, *arguments: Any, inputs: Sequence[pa.Buffer]) -> Outputs:
    borrowed, outputs = (_Bytes * len(inputs))(*map(_Bytes.of, inputs)), _Outputs()
    _call(name, *arguments, borrowed, c_size_t(len(inputs)), byref(outputs))
    return outputs.share()


def run_task(connection: Connection, code: bytes, inputs: Sequence[pa.Buffer]) -> Outputs:
    handle = _Connection.of(connection)
    return interruptibly(
        lambda: _run("tarn_run_task", handle, _Bytes.of(code), inputs=inputs), connection.interrupt
    )


class Job:
    """A statement that waits for its tasks. It is for the scheduler's own thread."""

    def __init__(self, job: Any) -> None:
        self._job = job
        stages = (stage.contents for stage in job.contents.stages[: job.contents.stage_count])
        self.stages = [Stage(*(getattr(stage, name) for name in Stage._fields)) for stage in stages]

    def task(self, stage: int, number: int) -> Task:
        task = _Task()
        _call("tarn_job_task", self._job, stage, number, byref(task))
        return Task(task.code.copy(), [Source(*each) for each in task.sources[: task.source_count]])

    def run_on_driver(self, stage: int, inputs: Sequence[pa.Buffer]) -> Outputs:
        return _run("tarn_job_run_task", self._job, stage, inputs=inputs)

    def report(self, stage: int, number: int, report: bytes) -> None:
        _call("tarn_job_report", self._job, stage, number, _Bytes.of(report))

    def check(self) -> None:
        """Raises if the statement has been cancelled."""
        _call("tarn_job_check", self._job)


@contextmanager
def scheduled_by(
    connection: Connection, partitions: int, schedule: Callable[[Job], None]
) -> Iterator[None]:
    """Meanwhile, the connection hands its jobs to `schedule`, which may raise a TaskError."""
    unexpected: list[BaseException] = []

    def call_back(_: object, job: Any, error: Any) -> bool:
        try:
            schedule(Job(job))
        except TaskError as failure:
            error.contents.fill(failure)
            return False
        except BaseException as failure:  # ctypes would print it and carry on.
            unexpected.append(failure)
            error.contents.fill(TaskError("58000", f"the scheduler failed: {failure}"))
            return False
        return True

    handle, scheduler = _Connection.of(connection), _Scheduler(call_back)
    _call("tarn_set_scheduler", handle, partitions, scheduler, None)
    try:
        yield
    except Exception as error:
        raise error from (unexpected.pop() if unexpected else None)
    finally:
        _call("tarn_set_scheduler", handle, partitions, None, None)
