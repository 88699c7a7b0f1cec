"""Queries over a bucket, with and without a delay on every request, and lakes of very many files.

Each run has a new server, so its caches are empty and it has no connection yet. The same query on
the bucket's own folder gives the answer that the others must have.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bench import server
from bench.case import (
    Case,
    Dataset,
    Options,
    Outcome,
    Workload,
    add_rows_option,
    format_count,
    parse_count,
    parse_mib,
)
from bench.delta_tables import write_delta_table
from bench.iceberg_tables import write_iceberg_table
from bench.measurement import Answer, same_answer, to_answer
from bench.slow_bucket import SlowBucket, serving

FILE_COUNT = 100
CSV_FILE_COUNT = 10
ROW_GROUP_ROWS = 125_000
NOTE_BYTES = 16

# {root} is the folder or the bucket, and {row} a row near the middle.
EVENTS = "'{root}/events/*.parquet'"
EVERY_COLUMN = (
    "sum(id), sum(account % 7), sum(amount), sum(code), max(kind || ''), sum(length(note))"
)
SCANS = {
    "all-columns": f"SELECT {EVERY_COLUMN} FROM {EVENTS}",
    "one-column": f"SELECT sum(amount) FROM {EVENTS}",
    "filter": f"SELECT {EVERY_COLUMN} FROM {EVENTS} WHERE code % 2 = 0",
    "needle": f"FROM {EVENTS} WHERE id % 1000000007 = {{row}}",
    "one-row": f"FROM {EVENTS} WHERE id = {{row}}",
    "limit": f"FROM {EVENTS} LIMIT 10",
    "top-rows": f"FROM {EVENTS} ORDER BY amount DESC, id LIMIT 100",
    "csv": f"SELECT {EVERY_COLUMN} FROM '{{root}}/text/*.csv'",
}

# Each leaves 100 files, but has to read every manifest or commit to find them.
ICEBERG = "iceberg_scan('{root}/t/metadata/v1.metadata.json', allow_moved_paths = true)"
DELTA = "delta_scan('{root}/t')"
LOOKUP = "SELECT count(*), sum(amount) FROM {} WHERE id = 75"


def _events(number: int, rows: int) -> pa.Table:
    """About 42 bytes a row, as Parquet stores them."""
    random = np.random.default_rng(number)
    letters = random.integers(ord("a"), ord("z"), rows * NOTE_BYTES, np.uint8)
    return pa.table(
        {
            "id": np.arange(number * rows, (number + 1) * rows),
            "account": random.integers(0, 1 << 62, rows),
            "amount": random.integers(0, 1 << 40, rows) / 4,
            "code": random.integers(0, 1000, rows, np.int32),
            "kind": pa.array(["click", "view", "order"]).take(random.integers(0, 3, rows)),
            "note": pa.array(letters.view(f"S{NOTE_BYTES}")).cast(pa.string()),
        }
    )


def _write_events(folder: Path, rows: int) -> None:
    for name in ("events", "text"):
        (folder / name).mkdir()
    for number in range(FILE_COUNT):
        table = _events(number, max(rows // FILE_COUNT, 1))
        pq.write_table(
            table,
            folder / "events" / f"{number:03}.parquet",
            row_group_size=ROW_GROUP_ROWS,
            use_dictionary=["code", "kind"],
            write_page_index=True,
        )
        if number < CSV_FILE_COUNT:
            pyarrow.csv.write_csv(table, folder / "text" / f"{number:03}.csv")


def cases(options: Options) -> list[Case]:
    def dataset(name: str, count: int, write: Callable[[Path, int], None]) -> Dataset:
        folder = options.data.resolve() / f"lakes-{name}-{format_count(count)}"
        return Dataset(folder, lambda into: write(into, count))

    events = dataset("events", options.rows, _write_events)
    lakes: dict[str, tuple[str, Callable[[Path, int], None]]] = {
        "iceberg": (ICEBERG, lambda into, files: write_iceberg_table(into / "t", files)),
        "delta": (DELTA, lambda into, files: write_delta_table(into / "t", files)),
        "delta-checkpoint": (
            DELTA,
            lambda into, files: write_delta_table(into / "t", files, has_checkpoint=True),
        ),
    }
    return [Case(name, events, sql) for name, sql in SCANS.items()] + [
        Case(f"plan-{name}", dataset(name, options.files, write), LOOKUP.format(table))
        for name, (table, write) in lakes.items()
    ]


@dataclass(frozen=True)
class Run:
    seconds: float
    answer: Answer
    requests: int
    fetched_bytes: int


def _run(case: Case, root: str, bucket: SlowBucket, options: Options) -> Run:
    sql = case.sql.format(root=root, row=options.rows // 2 + 7)
    with (
        server.started(bucket.folder, options.workers, options.budget, bucket) as running,
        psycopg.connect(running.conninfo, autocommit=True) as connection,
    ):
        bucket.reply_sizes = []
        start = time.perf_counter()
        rows = connection.execute(sql.encode()).fetchall()
        seconds = time.perf_counter() - start
    return Run(seconds, to_answer(rows), len(bucket.reply_sizes), sum(bucket.reply_sizes))


def _study_case(case: Case, options: Options) -> tuple[str, bool]:
    """A row of the report, and whether all answers agreed."""
    case.dataset.prepare()
    folder = case.dataset.folder
    places = [(str(folder), 0), (SlowBucket.url, 0), (SlowBucket.url, options.delay)]
    runs: list[list[Run]] = [[] for _ in places]
    with serving(folder) as bucket:
        assert bucket.keys  # Listed before any clock starts.
        for _ in range(options.rounds):
            for (root, delay_ms), of_place in zip(places, runs, strict=True):
                bucket.delay_seconds = delay_ms / 1000
                of_place.append(_run(case, root, bucket, options))
    local, near, far = (min(of_place, key=lambda run: run.seconds) for of_place in runs)
    agree = all(same_answer(run.answer, local.answer) for of_place in runs for run in of_place)
    cells = [f"{run.seconds:.3f}" for run in (local, near, far)]
    cells += [f"{far.seconds / near.seconds:.2f}x" if agree else "wrong"]
    cells += [f"{far.requests:,}", f"{far.fetched_bytes / 1e6:,.1f}"]
    row = f"| {case.name} | {' | '.join(cells)} |"
    print(row, file=sys.stderr)
    return row, agree


def study(chosen: list[Case], options: Options) -> Outcome:
    heading = [
        f"| Query | Local, s | Bucket, s | With {options.delay} ms, s | Ratio | Requests | MB |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    results = [_study_case(case, options) for case in chosen]
    rows = [row for row, _ in results]
    return Outcome("\n".join(heading + rows), all(agree for _, agree in results))


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "50M", f"the {FILE_COUNT} files together")
    add = parser.add_argument
    add("--delay", type=int, default=30, metavar="MS", help="added to each request (%(default)s)")
    add("--files", type=parse_count, default="100k", metavar="N", help="of a lake (%(default)s)")
    add("--rounds", type=parse_count, default=3, metavar="N", help="runs of each (%(default)s)")
    add("--budget", type=parse_mib, metavar="SIZE", help="tarn's memory, such as 64m")


WORKLOAD = Workload(
    summary="scans of a bucket with and without latency, and planning lakes of very many files",
    add_options=add_options,
    cases=cases,
    default_workers=2,
    races_peers=False,
    study=study,
)
