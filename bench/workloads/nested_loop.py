"""Joins of two series with no equality between them, and the memory that streaming one takes."""

import os
import subprocess
import time
from pathlib import Path

from bench import report
from bench.case import Case, Dataset, Options, Outcome, Workload, add_rows_option
from bench.server import BINARY, peak_resident_kib

SIZE_RATIO = 20  # Of the right side to the left.
MODULUS = 1000
PREDICATES = {
    "modulo": f"(t1.value + t2.value) % {MODULUS} = 0",
    "other-constants": "(t1.value + t2.value) % 977 = 13",
    "linear": "(t1.value * 3 + t2.value * 7) % 1009 < 2",
    "product": "(t1.value * t2.value) % 4999 = 1",
    "difference": "(t2.value - t1.value) % 640 = -5",
    "inequality": "t1.value > t2.value",
    "band": "t2.value BETWEEN t1.value * 20 - 50 AND t1.value * 20 + 50",
}
SORTABLE = ("inequality", "band")
PEER_SERIES = {
    "duckdb": "(SELECT range AS value FROM range({}))",
    "duckdb-native": "(SELECT range AS value FROM range({}))",
    "clickhouse": "(SELECT toInt64(number) AS value FROM numbers({}))",
}


def sides(rows: int) -> tuple[int, int]:
    return max(1, rows // SIZE_RATIO), rows


def query(columns: str, rows: int, predicate: str, series: str = "range({})") -> str:
    left, right = map(series.format, sides(rows))
    return f"SELECT {columns} FROM {left} AS t1 JOIN {right} AS t2 ON {predicate}"


def cases(data: Path, rows: int) -> list[Case]:
    no_tables = Dataset(data / "nested-loop", lambda _: None)
    totals = "count(*), sum(t1.value)"
    return [
        Case(
            name,
            no_tables,
            query(totals, rows, predicate),
            {peer: query(totals, rows, predicate, series) for peer, series in PEER_SERIES.items()},
            skipped_peers={"polars": "its SQL has no table of consecutive numbers"},
            group="ranges" if name in SORTABLE else "arithmetic",
        )
        for name, predicate in PREDICATES.items()
    ]


def modulo_matches(rows: int) -> int:
    left, right = sides(rows)
    return sum(len(range(-value % MODULUS, right, MODULUS)) for value in range(left))


def stream(_chosen: list[Case], options: Options) -> Outcome:
    """Reads the whole result of the first predicate from the command line."""
    sql = query("*", options.rows, PREDICATES["modulo"])
    command = [str(BINARY), "--format", "csv", "--workers", str(options.workers), "-c", sql]
    start = time.perf_counter()
    lines = peak_kib = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        while process.stdout and (chunk := process.stdout.read(1 << 16)):
            lines += chunk.count(b"\n")
            peak_kib = max(peak_kib, peak_resident_kib(process.pid))
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    passed = process.returncode == 0 and lines - 1 == modulo_matches(options.rows)
    figures = {
        "tarn --format csv -c": "modulo",
        "Rows": f"{lines - 1:,}" if passed else "wrong",
        "Seconds": f"{time.perf_counter() - start:.3f}",
        "CPU seconds": f"{usage.ru_utime + usage.ru_stime:.3f}",
        "Peak resident": f"{peak_kib / 1024:.1f} MiB" if peak_kib else "-",
        "Page faults": f"{usage.ru_minflt + usage.ru_majflt:,}",
    }
    return Outcome(report.table(list(figures), [list(figures.values())]), passed)


WORKLOAD = Workload(
    summary="joins with no equality",
    add_options=lambda parser: add_rows_option(
        parser, "200k", f"the right side, which has {SIZE_RATIO} times those of the left"
    ),
    cases=lambda options: cases(options.data, options.rows),
    default_workers=2,
    study=stream,
)
