"""The part of the workload `ray` that runs on its cluster, in a process that reaches only loopback.

`main` reads a pickled Request from standard input, and writes Findings to the file of its argument.
"""

import os
import pickle
import re
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import tarn.ray
from bench import ray_cluster
from bench.measurement import RUNS, Answer, to_answer
from bench.server import peak_resident_kib
from bench.workloads.group_by import ARTICLE_QUERY

STORE_BYTES = 3 << 30
MEMORY_PER_CPU = 6 << 30
FEW_ROWS = "SELECT sum(value) FROM range(1000000)"


@dataclass
class Query:
    sql: str
    folder: Path


@dataclass
class Request:
    raced: list[Query]
    growing: list[Query]  # One query over more and more rows.
    nodes: int
    partitions: int  # For the stages' bytes. The race has one for each node.
    limit_seconds: int


@dataclass
class Run:
    first_seconds: float
    hot_seconds: float
    answers: list[Answer]
    stages: list[list[str]]
    ray_data: str = ""


@dataclass
class Findings:
    start_seconds: float
    overhead_seconds: float
    runs: list[Run]
    driver_kib: list[tuple[int, int]]  # Before each growing query, and at its peak.


def timed(sql: str, folder: Path | None = None, **options: Any) -> tuple[float, Answer]:
    start = time.perf_counter()
    table = tarn.ray.query(sql, folder, progress=False, **options)
    seconds = time.perf_counter() - start
    return seconds, to_answer(list(zip(*(each.to_pylist() for each in table.columns), strict=True)))


def race(query: Query) -> Run:
    seconds, answers = zip(*(timed(query.sql, query.folder) for _ in range(RUNS)), strict=True)
    return Run(seconds[0], min(seconds[1:]), list(answers), [])


def measure_stages(query: Query, partitions: int) -> list[list[str]]:
    text = tarn.ray.explain(query.sql, query.folder, partitions, analyze=True, progress=False)
    pattern = r"^Stage (\d+: \d+ tasks?).*?^  Scanned: (.*?)\n  \w+: (.*?)\n  Time: (.*?) in all"
    return [list(found) for found in re.findall(pattern, text, re.DOTALL | re.MULTILINE)]


def driver_memory(query: Query) -> tuple[int, int]:
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from the present size.
    before = peak_resident_kib(os.getpid())
    timed(query.sql, query.folder)
    return before, peak_resident_kib(os.getpid())


def race_ray_data(query: Query, run: Run, limit_seconds: int) -> None:
    import ray.data

    def give_up(*_: object) -> NoReturn:
        raise TimeoutError

    ray.data.DataContext.get_current().enable_progress_bars = False
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(limit_seconds)
    start = time.perf_counter()
    try:
        hits = ray.data.read_parquet(str(query.folder / "hits.parquet"))
        run.answers.append(to_answer([(hits.groupby("UserID").count().count(),)]))
        run.ray_data = f"{time.perf_counter() - start:.1f}"
    except TimeoutError:
        run.ray_data = f"over {limit_seconds}"
    except ray.exceptions.RayError as error:
        run.ray_data = f"failed with {type(error).__name__}"
    finally:
        signal.alarm(0)


def find(request: Request) -> Findings:
    # A worker imports tarn in its first task, and Ray may not use every node at once.
    start_seconds, _ = timed("SELECT count(*) FROM range(100000000) WHERE value % 7 = value % 11")
    overhead_seconds = min(timed(FEW_ROWS)[0] for _ in range(10))
    runs = [race(query) for query in request.raced]
    driver_kib = [driver_memory(query) for query in request.growing]
    for query, run in zip(request.raced, runs, strict=True):
        run.stages = measure_stages(query, request.partitions)
    for query, run in zip(request.raced, runs, strict=True):
        if query.sql == ARTICLE_QUERY and request.limit_seconds:
            race_ray_data(query, run, request.limit_seconds)
    return Findings(start_seconds, overhead_seconds, runs, driver_kib)


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    with ray_cluster.started(request.nodes, STORE_BYTES, MEMORY_PER_CPU):
        Path(sys.argv[1]).write_bytes(pickle.dumps(find(request)))
