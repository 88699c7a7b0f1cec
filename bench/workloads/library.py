"""tarn without a server: how soon the command starts, and how fast Python gets rows as Arrow."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench import report
from bench.case import Case, Dataset, Options, Outcome, Workload, add_rows_option, format_count
from bench.measurement import RUNS
from bench.parquet import write_table
from bench.server import BINARY
from bench.workloads.group_by import random_ids, random_names

STARTS = 50
QUERIES = {
    "numbers": "SELECT id, visitor, price FROM t",
    "text": "SELECT country, name FROM t",
    "all": "SELECT * FROM t",
}


def generate(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(1)
    countries = random_names(rng, 200).cast(pa.string())

    def columns(part: slice) -> dict[str, pa.Array]:
        count = part.stop - part.start
        return {
            "id": np.arange(part.start, part.stop),
            "visitor": random_ids(rng, count),
            "price": pa.array(rng.random(count), mask=rng.random(count) < 0.1),
            "country": countries.take(rng.integers(0, len(countries), count)),
            "name": random_names(rng, count).cast(pa.string()),
        }

    write_table(folder / "t.parquet", rows, columns)


def cases(options: Options) -> list[Case]:
    folder = options.data.resolve() / f"library-{format_count(options.rows)}"
    dataset = Dataset(folder, lambda into: generate(into, options.rows))
    return [Case(name, dataset, sql) for name, sql in QUERIES.items()]


def start_up() -> str:
    command = [str(BINARY), "-c", "select 1"]
    seconds = []
    for _ in range(STARTS):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - start)
    # The peak of a child of this process would include this process's memory.
    timed = subprocess.run(["time", "--format=%M", *command], capture_output=True, check=True)
    median_ms, peak_mib = statistics.median(seconds) * 1000, int(timed.stderr) / 1024
    return f"`tarn -c 'select 1'`: {median_ms:.1f} ms (median of {STARTS}), {peak_mib:.1f} MiB"


def best_fetch(fetch: Callable[[], pa.Table]) -> tuple[float, pa.Table]:
    seconds = []
    for _ in range(RUNS):
        table = None  # Freeing the last result is not part of the time.
        start = time.perf_counter()
        table = fetch()
        seconds.append(time.perf_counter() - start)
    return min(seconds), table


def study_case(case: Case, workers: int) -> tuple[list[str], bool]:
    """A row of the report, and whether the engines fetched the same table."""
    import duckdb

    import tarn

    with duckdb.connect(config={"threads": workers}) as peer:
        peer.read_parquet(str(case.dataset.tables()["t"])).create_view("t")
        theirs, expected = best_fetch(lambda: peer.sql(case.sql).to_arrow_table())
    cells, agree = [case.name, f"{theirs:.3f}"], True
    with tarn.connect(case.dataset.folder, workers=workers) as connection:
        for cache in ("off", "on"):
            connection.execute(f"SET column_cache = {cache}")
            ours, table = best_fetch(lambda: connection.execute(case.sql).fetch_arrow_table())
            agree &= table.cast(expected.schema).equals(expected)
            cells += [f"{ours:.3f}", f"{theirs / ours:.2f}x" if agree else "wrong"]
    return cells, agree


def study(chosen: list[Case], options: Options) -> Outcome:
    os.environ.setdefault("TARN_LIBRARY", str(BINARY.with_name("libtarn.so")))
    chosen[0].dataset.prepare()
    results = [study_case(case, options.workers) for case in chosen]
    header = ["Columns", "DuckDB, s", "tarn, cache off", "Speed-up", "tarn, hot", "Speed-up"]
    table = report.table(header, [cells for cells, _ in results])
    return Outcome(f"{start_up()}\n\n{table}", all(agree for _, agree in results))


WORKLOAD = Workload(
    summary="the command's start, and fetching rows into Python as Arrow",
    add_options=lambda parser: add_rows_option(parser, "10M", "the table"),
    cases=cases,
    races_peers=False,
    study=study,
)
