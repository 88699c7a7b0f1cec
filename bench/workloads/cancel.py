"""How soon a cancellation takes effect: long statements of every kind, stopped at many moments.

The moments and the delays are in the server's CPU time on one worker, so a busy machine does not
blur them. The delay by the clock is shown too, since only it includes waits for the disk.
"""

import argparse
import contextlib
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench import server
from bench.case import Case, Dataset, Options, Outcome, Workload, add_rows_option, format_count

GOAL_SECONDS = 0.1
POLL_SECONDS = 0.002
MOMENTS = 8

# {rows} is the size of the table, {terms} a hundredth of that, and {out} an empty folder.
STATEMENTS = {
    "scan": "SELECT max(md5(s)) FROM t",
    "group": "SELECT max(n) FROM (SELECT s, count(*) AS n FROM t GROUP BY s)",
    "group-one-table": """SET LOCAL aggregate_strategy = hash;
        SELECT max(n) FROM (SELECT k, count(*) AS n FROM t GROUP BY k)""",
    "quantile": "SELECT median(k), percentile_disc(0.3) WITHIN GROUP (ORDER BY s) FROM t",
    "mode": "SELECT mode() WITHIN GROUP (ORDER BY s) FROM t",
    "ordered-aggregate": "SELECT length(string_agg(s, ',' ORDER BY k)) FROM t",
    "hash-join": "SELECT max(a.s || b.s) FROM t AS a FULL JOIN t AS b USING (k)",
    "join-one-key": "SELECT max(a.s || b.s) FROM t AS a JOIN t AS b ON a.k % 2 = b.k + 2",
    "range-join": "SELECT count(*) FROM t AS a JOIN t AS b ON a.k BETWEEN b.k AND b.k + 2",
    "loop-join": "SELECT count(*) FROM t, range(50) AS r(i) WHERE (id * i) % 1000003 = 1",
    "sort": "SELECT * FROM t ORDER BY s OFFSET {rows}",
    "sort-ties": "SELECT * FROM t ORDER BY id % 2, repeat('x', 40) || id % 3 OFFSET {rows}",
    "top-rows": "SELECT max(s) FROM (SELECT s FROM t ORDER BY k LIMIT {rows} / 4)",
    "window": """SELECT max(a), max(b) FROM (SELECT median(id) OVER w AS a, min(id) OVER w AS b
        FROM t WINDOW w AS (ORDER BY k ROWS 1000 PRECEDING))""",
    "recursion": """WITH RECURSIVE r(k) AS (SELECT k FROM t UNION SELECT k / 2 FROM r
        WHERE k % 8 = 0) SELECT count(*) FROM r""",
    "spill": """SET LOCAL operator_memory = '16MB'; SELECT max(n) FROM (SELECT row_number() OVER
        (ORDER BY s) AS n FROM (SELECT DISTINCT a.s FROM t AS a JOIN t AS b USING (k)))""",
    "patterns": "SELECT max(regexp_replace(s, '(\\d)(\\d|x)', '\\2\\1', 'g')) FROM t",
    "backtracking": """SELECT count(*) FROM t
        WHERE id < {terms} / 50 AND repeat('a', 16) || id ~ '^(a+)+\\1[b-z]'""",
    "long-values": "SELECT max(md5(upper(repeat(s, 2000)))) FROM t WHERE id < {terms} / 10",
    "huge-value": "SELECT length(replace(repeat('ab', {rows} * 10), 'a', 'xy'))",
    "huge-match": "SELECT length(regexp_replace(repeat('ab', {rows} * 2), 'a|c', 'xy', 'g'))",
    "huge-list": "SELECT cardinality(list_distinct(list_sort(array_agg(k)))) FROM t",
    "huge-json": "SELECT length(json_agg(id)::jsonb::text) FROM t",
    "series": "SELECT max(i) FROM generate_series(1, {rows} * 100) AS g(i)",
    "read-csv": "SELECT max(s) FROM '{data}/t.csv.gz'",
    "read-json": "SELECT max(s) FROM '{data}/t.json'",
    "write-parquet": "COPY t TO '{out}/t.parquet' (COMPRESSION gzip)",
    "write-csv": "COPY t TO '{out}/t.csv.zst'",
    "write-partitions": """COPY (SELECT *, id % 100 AS p FROM t) TO '{out}/parts'
        (FORMAT parquet, PARTITION_BY (p), OVERWRITE)""",
    "create-table": "CREATE TABLE made SORTED BY (k) AS FROM t",
    "temporary-table": "CREATE TEMP TABLE made AS FROM t; UPDATE made SET k = k + 1",
}


def long_texts(terms: int) -> dict[str, str]:
    """Statements whose time goes on parsing and planning."""
    many, few = range(terms * 4), range(max(terms // 50, 2))
    items = ", ".join(f"'{i}'" for i in many)
    rows = ", ".join(f"({i}, {i} + 1)" for i in many)
    columns = ", ".join(f"max(id % {i + 2})" for i in few)
    joins = " ".join(f"JOIN range(9) AS r{i}(id) USING (id)" for i in few[:200])
    return {
        "long-in-list": f"SELECT 1 FROM t WHERE s IN ({items})",
        "long-values-list": f"SELECT max(b) FROM (VALUES {rows}) AS v(a, b)",
        "many-branches": " UNION ALL ".join(f"SELECT s FROM t WHERE id = {i}" for i in few),
        "many-columns": f"SELECT {columns} FROM range(9) AS r(id)",
        "many-joins": f"SELECT count(*) FROM range(9) AS r(id) {joins}",
    }


def generate(folder: Path, rows: int) -> None:
    import duckdb

    table = f"""SELECT i AS id, (hash(i) >> 2)::BIGINT AS k, 'customer-' || hash(i) AS s
        FROM range({rows}) AS r(i)"""
    for name in ("t.parquet", "t.csv.gz", "t.json"):
        duckdb.execute(f"COPY ({table}) TO '{folder / name}'")


def cases(options: Options) -> list[Case]:
    rows, terms = options.rows, options.rows // 100
    dataset = Dataset(
        options.data.resolve() / f"cancel-{format_count(rows)}", lambda into: generate(into, rows)
    )
    names = {"rows": rows, "terms": terms, "data": dataset.folder, "out": dataset.folder / "out"}
    texts = {name: sql.format(**names) for name, sql in STATEMENTS.items()} | long_texts(terms)
    return [Case(name, dataset, sql) for name, sql in texts.items()]


@dataclass(frozen=True)
class Delay:
    cpu: float
    clock: float
    moment: float


class Runner:
    """Runs a statement on a thread of its own, in a transaction that is rolled back."""

    def __init__(self, connection: psycopg.Connection, process_id: int) -> None:
        self.connection = connection
        self.cpu_clock = (~process_id << 3) | 2  # As clock_getcpuclockid gives it on Linux.

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self.cpu_clock)

    @contextlib.contextmanager
    def started(self, sql: str) -> Iterator[Future[object]]:
        self.connection.execute("SELECT drop_cache(); BEGIN")
        with ThreadPoolExecutor(1) as thread:
            yield thread.submit(self.connection.execute, sql.encode())
        self.connection.execute("ROLLBACK")

    def whole_seconds(self, sql: str) -> float:
        with self.started(sql) as running:
            start = self.cpu_seconds()
            running.result()
            return self.cpu_seconds() - start

    def cancel_at(self, sql: str, moment: float) -> Delay:
        """A statement that ends regardless has kept its client waiting just as long."""
        with self.started(sql) as running:
            start = self.cpu_seconds()
            while self.cpu_seconds() - start < moment and not running.done():
                time.sleep(POLL_SECONDS)
            clock = time.perf_counter()
            self.connection.cancel()
            cpu = self.cpu_seconds()
            with contextlib.suppress(psycopg.errors.QueryCanceled):
                running.result()
            return Delay(self.cpu_seconds() - cpu, time.perf_counter() - clock, moment)


def study_case(case: Case, options: Options) -> tuple[str, bool]:
    """A row of the report, and whether the goal was met."""
    with (
        server.started(case.dataset.folder, options.workers) as running,
        psycopg.connect(running.conninfo, autocommit=True, prepare_threshold=None) as connection,
    ):
        runner = Runner(connection, running.pid)
        try:
            whole = runner.whole_seconds(case.sql)
        except psycopg.Error as error:
            return f"| {case.name} | failed: {error.diag.message_primary} | | | |", False
        moments = [whole * (i + 0.3) / options.moments for i in range(options.moments)]
        delays = [runner.cancel_at(case.sql, moment) for moment in moments]
    worst = max(delays, key=lambda delay: delay.cpu)
    clock = max(delay.clock for delay in delays)
    cells = [f"{seconds * 1000:.0f}" for seconds in (whole, worst.cpu, worst.moment, clock)]
    row = f"| {case.name} | {' | '.join(cells)} |"
    print(row, file=sys.stderr)
    return row, worst.cpu <= GOAL_SECONDS


def study(chosen: list[Case], options: Options) -> Outcome:
    dataset = chosen[0].dataset
    dataset.prepare()
    (dataset.folder / "out").mkdir(exist_ok=True)
    try:
        results = [study_case(case, options) for case in chosen]
    finally:
        for made in ("out", "_tarn"):
            shutil.rmtree(dataset.folder / made, ignore_errors=True)
    heading = [
        "| Statement | Whole, CPU ms | Worst delay, CPU ms | At | Worst by the clock, ms |",
        "|---|--:|--:|--:|--:|",
    ]
    rows = [row for row, _ in results]
    return Outcome("\n".join(heading + rows), all(is_met for _, is_met in results))


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "10M", "the table")
    meaning = f"how often each statement is cancelled ({MOMENTS})"
    parser.add_argument("--moments", type=int, default=MOMENTS, metavar="N", help=meaning)


WORKLOAD = Workload(
    summary="how soon long statements of every kind heed a cancellation",
    add_options=add_options,
    cases=cases,
    races_peers=False,
    study=study,
)
