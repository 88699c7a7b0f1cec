"""Runs a job's tasks on Ray.

A task is submitted with references to its inputs, so Ray starts it when those exist and moves them
from store to store. The driver fetches only each task's report. A task that fails in tarn returns
its error in the report's place, so Ray neither retries nor logs it, and its readers do nothing.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray import exceptions

import tarn
from tarn._tasks import Job, Task, TaskError
from tarn.ray._progress import Progress
from tarn.ray._resources import Resources
from tarn.ray._worker import to_values

POLL_SECONDS = 0.1
RETRIES = 3  # Of a task whose worker has died, and of a job that has lost an output for good.
CANCEL_SECONDS = 5  # How long tasks get to stop, before their files are removed.

_DEATHS = (exceptions.WorkerCrashedError, exceptions.NodeDiedError, exceptions.OutOfMemoryError)

# The errors that depend on where a task has run: of resources, files and versions.
_SQLSTATES_OF_A_PLACE = ("08", "28", "42501", "53", "55", "58", "XX")


def _define_entry(version: str) -> Callable[..., Any]:
    """Being nested, the function travels as code, and so runs even where tarn is not installed."""

    def tarn_task(code: bytes, gives_block: bool, output_count: int, *inputs: Any) -> Any:
        def run() -> list[Any]:
            if any(each is None for each in inputs):
                return [None]
            try:
                import tarn

                if tarn.__version__ != version:
                    message = f"the worker has tarn {tarn.__version__}, but the driver {version}"
                    return [("55000", message, hint, 0)]
                from tarn.ray import _worker

                tarn.library_path()
            except Exception as error:
                return [("55000", f"the worker cannot load tarn {version}: {error}", hint, 0)]
            return _worker.run(code, gives_block, inputs)

        hint = "Install the driver's version of tarn on every node."
        report, *outputs = run()
        status = (ray.util.get_node_ip_address(), ray.get_runtime_context().get_node_id(), report)
        return (status, *(outputs or [None] * output_count)) if output_count else status

    return tarn_task


@functools.lru_cache(maxsize=1)
def _entry(version: str) -> Any:
    return ray.remote(_define_entry(version))


class _RebuildError(Exception):
    """A task has failed while Ray ran it again for a lost output, and so told nobody why."""


class _Run(NamedTuple):
    stage: int
    number: int
    task: Task | None  # Kept if the retries are the driver's to make.
    retries_left: int


class Scheduler:
    """Keeps a query's result in `parts`: Arrow IPC streams, or with `makes_blocks` tables."""

    def __init__(self, resources: Resources, makes_blocks: bool, shows_progress: bool) -> None:
        self._resources, self._makes_blocks = resources, makes_blocks
        self._shows_progress = shows_progress
        self._attempt: _Attempt | None = None
        self.parts: list[Any] = []

    def lend(self) -> None:
        """A driver that is a Ray task frees its CPUs only while its main thread waits in Ray.

        The job may need them, and is scheduled on another thread.
        """
        if self._attempt and (statuses := self._attempt.statuses()):
            ray.wait(statuses[-1:], timeout=POLL_SECONDS)

    def __call__(self, job: Job) -> None:
        progress = Progress(self._shows_progress)
        try:
            self.parts = self._run_with_retries(job, progress)
        except (*_DEATHS, exceptions.ObjectLostError, _RebuildError) as error:
            message = f"a task was lost {RETRIES + 1} times: {error}"
            raise TaskError("58000", " ".join(message.split())) from None
        finally:
            progress.clear()

    def _run_with_retries(self, job: Job, progress: Progress) -> list[ray.ObjectRef[Any]]:
        def attempt() -> list[ray.ObjectRef[Any]]:
            self._attempt = _Attempt(job, self._resources, self._makes_blocks, progress)
            return self._attempt.run()

        for _ in range(RETRIES):
            try:
                return attempt()
            except _RebuildError:
                continue
            except exceptions.RayError as error:
                if not isinstance(getattr(error, "cause", error), exceptions.ObjectLostError):
                    raise
        return attempt()


class _Attempt:
    """One try at all of a job's tasks."""

    def __init__(
        self, job: Job, resources: Resources, makes_blocks: bool, progress: Progress
    ) -> None:
        self._job, self._resources, self._progress = job, resources, progress
        self._makes_blocks = makes_blocks and job.stages[-1].output_count > 0
        # By stage, task and output.
        self._outputs: list[list[list[Any]]] = [[[]] * stage.task_count for stage in job.stages]
        self._running: dict[ray.ObjectRef[Any], _Run] = {}  # By their reports.
        self._done = 0
        self._total = sum(stage.task_count for stage in job.stages)

    def run(self) -> list[ray.ObjectRef[Any]]:
        try:
            for stage in range(len(self._job.stages)):
                self._start_stage(stage)
            parts = [part for outputs in self._outputs[-1] for part in outputs]
            self._outputs.clear()  # Ray now frees each output once its readers have ended.
            self._wait_for(lambda _: True)
            if self._done < self._total:
                raise _RebuildError("an output could not be made again")
            return parts
        finally:
            self._outputs.clear()
            self._cancel()

    # ---- Starting tasks

    def _start_stage(self, stage: int) -> None:
        for number in range(self._job.stages[stage].task_count):
            self._job.check()
            task = self._job.task(stage, number)
            read = {source.stage for source in task.sources}
            if self._job.stages[stage].runs_on_driver:
                self._wait_for_stages(read)
                self._run_on_driver(stage, task)
            else:
                # A retry of the driver's has other outputs.
                self._wait_for_stages({each for each in read if self._is_retried_here(each)})
                self._submit(stage, number, task, RETRIES)

    def _is_last(self, stage: int) -> bool:
        return stage == len(self._job.stages) - 1

    def _is_retried_here(self, stage: int) -> bool:
        """Ray would also rerun a task to rebuild a lost output, which some have read already."""
        return not self._job.stages[stage].is_repeatable and not self._is_last(stage)

    def _inputs(self, task: Task) -> list[Any]:
        return [
            self._outputs[source.stage][source.first_task + i][source.output]
            for source in task.sources
            for i in range(source.task_count)
        ]

    def _submit(self, stage: int, number: int, task: Task, retries_left: int) -> None:
        output_count = self._job.stages[stage].output_count
        is_retried_here = self._is_retried_here(stage)
        entry = _entry(tarn.__version__).options(
            name=f"tarn stage {stage}",
            num_returns=1 + output_count,
            num_cpus=self._resources.cpus,
            memory=self._resources.memory,
            max_retries=0 if is_retried_here else RETRIES,
        )
        gives_block = self._makes_blocks and self._is_last(stage)
        returned = entry.remote(task.code, gives_block, output_count, *self._inputs(task))
        status, *self._outputs[stage][number] = returned if output_count else [returned]
        self._running[status] = _Run(stage, number, task if is_retried_here else None, retries_left)

    def _run_on_driver(self, stage: int, task: Task) -> None:
        inputs = ray.get(self._inputs(task))
        if any(each is None for each in inputs):
            raise _RebuildError("an output could not be made again")
        outputs = self._job.run_on_driver(stage, inputs)
        report, *values = to_values(outputs, self._makes_blocks and self._is_last(stage))
        self._outputs[stage][0] = [ray.put(value) for value in values]
        self._job.report(stage, 0, report)
        self._done += 1

    # ---- Seeing them end

    def statuses(self) -> list[ray.ObjectRef[Any]]:
        """Of the tasks that have not ended. Any thread may ask."""
        return list(self._running.copy())

    def _wait_for_stages(self, stages: set[int]) -> None:
        if stages:
            self._wait_for(lambda run: run.stage in stages)

    def _wait_for(self, is_awaited: Callable[[_Run], bool]) -> None:
        while any(map(is_awaited, self._running.values())):
            self._job.check()
            self._progress.show(self._done, self._total)
            statuses = self.statuses()
            if ray.wait(statuses, timeout=POLL_SECONDS)[0]:
                for status in ray.wait(statuses, num_returns=len(statuses), timeout=0)[0]:
                    self._take(status)

    def _take(self, status: ray.ObjectRef[Any]) -> None:
        run = self._running.pop(status)
        try:
            address, node_id, report = ray.get(status)
        except _DEATHS:
            if run.task is None or run.retries_left == 0:
                raise
            self._submit(run.stage, run.number, run.task, run.retries_left - 1)
            return
        if isinstance(report, tuple):
            sqlstate, message, hint, position = report
            if sqlstate.startswith(_SQLSTATES_OF_A_PLACE):
                message = f"on node {address} ({node_id[:8]}): {message}"
            raise TaskError(sqlstate, message, hint, position)
        if report is not None:  # Or else the error of a task that it reads is on its way.
            self._job.report(run.stage, run.number, report)
            self._done += 1

    def _cancel(self) -> None:
        """Tasks that end all the same are reported, so that what they have written is removed."""
        running, self._running = self._running, {}
        deadline = time.monotonic() + CANCEL_SECONDS
        for status in reversed(running):
            ray.cancel(status)
        for status, run in running.items():
            with contextlib.suppress(exceptions.RayError, TaskError):
                *_, report = ray.get(status, timeout=max(deadline - time.monotonic(), 0))
                if isinstance(report, bytes):
                    self._job.report(run.stage, run.number, report)
