"""Stored tables: CREATE TABLE AS, a created table's scan, and small commits after many others."""

import shutil
import statistics
import time

import psycopg

from bench.case import Case, Dataset, Options, Outcome, Workload, add_rows_option, format_count
from bench.tarn import connect_to_new_server
from bench.workloads.analytics import write_sales
from bench.workloads.files import SUMMARIES, literal

RUNS = 3
COMMITS_TIMED = 50
HISTORIES = (10, 10_000)


def cases(options: Options) -> list[Case]:
    dataset = Dataset(
        options.data / f"tables-{format_count(options.rows)}",
        lambda into: write_sales(into / "sales.parquet", options.rows),
    )
    return [
        Case("create", dataset, "CREATE OR REPLACE TABLE created AS SELECT * FROM sales"),
        Case("scan", dataset, f"SELECT {SUMMARIES['sales']} FROM {{}}"),
        Case("commit", dataset, "INSERT INTO events VALUES (1)"),
    ]


def seconds(connection: psycopg.Connection, sql: str, runs: int = RUNS) -> float:
    """The median."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        connection.execute(sql)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duckdb_copy_seconds(dataset: Dataset, workers: int) -> float:
    import duckdb

    output = dataset.folder / "sales.duckdb.copy"
    sql = f"COPY (FROM {literal(dataset.tables()['sales'])}) TO {literal(output)} (FORMAT parquet)"
    times = []
    for _ in range(RUNS):
        with duckdb.connect(config={"threads": workers}) as connection:
            start = time.perf_counter()
            connection.execute(sql)
            times.append(time.perf_counter() - start)
        output.unlink()
    return statistics.median(times)


def study_create(connection: psycopg.Connection, case: Case, options: Options) -> Outcome:
    own, peer = seconds(connection, case.sql), duckdb_copy_seconds(case.dataset, options.workers)
    count = connection.execute("SELECT count(*) FROM created").fetchall()
    report = f"CREATE TABLE AS: {own:.2f} s with its syncs. DuckDB's COPY: {peer:.2f} s."
    return Outcome(report, count == [(options.rows,)])


def study_scan(connection: psycopg.Connection, case: Case, _options: Options) -> Outcome:
    connection.execute("CREATE TABLE IF NOT EXISTS created AS SELECT * FROM sales")
    plain = literal(case.dataset.folder / "sales.copy")
    connection.execute(f"COPY sales TO {plain} (FORMAT parquet)")
    queries = [case.sql.format(source) for source in ("created", f"read_parquet({plain})")]
    # In turn, so that a drift in the machine's speed reaches both.
    rounds = [[seconds(connection, sql, runs=1) for sql in queries] for _ in range(2 * RUNS)]
    table, file = map(statistics.median, zip(*rounds, strict=True))
    answers = [connection.execute(sql).fetchall()[0][:-1] for sql in queries]  # Not the float.
    report = f"Scan of a created table: {table:.3f} s. Of the same rows in a file: {file:.3f} s."
    return Outcome(report, answers[0] == answers[1])


def study_commit(connection: psycopg.Connection, case: Case, _options: Options) -> Outcome:
    connection.execute("CREATE TABLE events (n integer)")
    lines, commits = [], 0
    for history in HISTORIES:
        seconds(connection, case.sql, history - commits)
        median = seconds(connection, case.sql, COMMITS_TIMED)
        commits = history + COMMITS_TIMED
        lines.append(f"A one-row commit after {history:,} others: {median * 1000:.2f} ms.")
    count = connection.execute("SELECT count(*) FROM events").fetchall()
    return Outcome("\n".join(lines), count == [(commits,)])


def study(chosen: list[Case], options: Options) -> Outcome:
    studies = {"create": study_create, "scan": study_scan, "commit": study_commit}
    dataset = chosen[0].dataset
    dataset.prepare()
    try:
        with connect_to_new_server(dataset, options.workers) as connection:
            connection.execute("SET column_cache = off")
            outcomes = [studies[case.name](connection, case, options) for case in chosen]
    finally:
        shutil.rmtree(dataset.folder / "_tarn", ignore_errors=True)
        (dataset.folder / "sales.copy").unlink(missing_ok=True)
    return Outcome(
        "\n".join(outcome.report for outcome in outcomes), all(each.passed for each in outcomes)
    )


WORKLOAD = Workload(
    summary="creating and scanning a stored table, and one-row commits",
    add_options=lambda parser: add_rows_option(parser, "50M", "the table"),
    cases=cases,
    default_workers=2,
    races_peers=False,
    study=study,
)
