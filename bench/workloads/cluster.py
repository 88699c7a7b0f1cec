"""tarn.ray on nodes of one CPU each, against one process with as many workers, and Ray Data."""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import loopback, report
from bench.case import Case, Options, Outcome, Workload, add_rows_option, format_count, parse_count
from bench.measurement import Answer, same_answer, to_answer
from bench.server import BINARY
from bench.workloads import group_by, tpch

TPCH_QUERIES = ("q1", "q3", "q9", "q18")
SMALLER_BY = 10  # The second input on which the driver's memory is measured.


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "100M", "the table")
    add = parser.add_argument
    add("--checkout", type=Path, metavar="DIR", help="apache/datafusion-benchmarks, for TPC-H")
    add("--scale", type=float, default=1, metavar="N", help="TPC-H's scale factor (%(default)s)")
    add(
        "--partitions",
        type=parse_count,
        default=16,
        metavar="N",
        help="at which the stages' bytes are measured (%(default)s)",
    )
    add(
        "--limit",
        type=int,
        default=120,
        metavar="SECONDS",
        help="how long Ray Data may take (%(default)s); 0 leaves it out",
    )


def cases(options: Options) -> list[Case]:
    found = group_by.cases(options.data, options.rows)[:2]
    if options.checkout:
        suite = tpch.cases(options.data, options.scale, options.checkout)
        found += [case for case in suite if case.name in TPCH_QUERIES]
    return found


def first_run_alone(case: Case, workers: int) -> tuple[float, Answer]:
    import tarn

    with tarn.connect(case.dataset.folder, workers=workers) as connection:
        start = time.perf_counter()
        rows = connection.execute(case.sql).fetchall()
        return time.perf_counter() - start, to_answer(rows)


def study(chosen: list[Case], options: Options) -> Outcome:
    from bench.ray_race import Findings, Query, Request

    os.environ.setdefault("TARN_LIBRARY", str(BINARY.with_name("libtarn.so")))
    sizes = [max(options.rows // SMALLER_BY, 1), options.rows]
    growing = [group_by.cases(options.data, rows)[1] for rows in sizes]
    for case in chosen + growing:
        case.dataset.prepare()
    alone = [first_run_alone(case, options.workers) for case in chosen]

    def queries(cases: list[Case]) -> list[Query]:
        return [Query(case.sql, case.dataset.folder.resolve()) for case in cases]

    request = Request(
        queries(chosen), queries(growing), options.workers, options.partitions, options.limit
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "findings")
        program = "from bench import ray_race; ray_race.main()"
        command = loopback.command_line([sys.executable, "-c", program, str(path)])
        subprocess.run(command, input=pickle.dumps(request), stdout=sys.stderr, check=True)
        findings: Findings = pickle.loads(path.read_bytes())

    times, stages, passed = [], [], True
    for case, (seconds, answer), run in zip(chosen, alone, findings.runs, strict=True):
        agrees = all(same_answer(answer, each) for each in run.answers)
        passed &= agrees
        cells = [f"{each:.2f}" for each in (seconds, run.first_seconds, run.hot_seconds)]
        ratio = f"{run.first_seconds / seconds:.2f}x" if agrees else "wrong"
        times.append([case.name, *cells, ratio, run.ray_data])
        stages += [[case.name, *stage] for stage in run.stages]
    memory = [
        [format_count(rows), f"{before / 1024:.0f}", f"{peak / 1024:.0f}"]
        for rows, (before, peak) in zip(sizes, findings.driver_kib, strict=True)
    ]
    header = ["Query", "One process, first", "Ray, first", "Ray, hot", "First / first", "Ray Data"]
    parts = [
        f"Starting tarn in the workers: {findings.start_seconds:.2f} s. "
        f"A query of two stages over few rows: {findings.overhead_seconds * 1000:.0f} ms.",
        report.table(header, times),
        report.table(["Rows", "Driver before, MiB", "At its peak, MiB"], memory),
        report.table(["Query", "Stage", "Scanned", "Shuffled", "Time in tasks"], stages),
    ]
    return Outcome("\n\n".join(parts), passed)


WORKLOAD = Workload(
    summary="GROUP BY on a Ray cluster on this machine, and the bytes that its stages move",
    add_options=add_options,
    cases=cases,
    default_workers=2,
    races_peers=False,
    study=study,
)
