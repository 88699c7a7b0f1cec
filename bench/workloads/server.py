"""tarn as a server, beside PostgreSQL: round trips, streaming, idle clients and a crowd of them."""

import argparse
import contextlib
import re
import resource
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from bench import postgres, report, server
from bench.case import Case, Dataset, Options, Outcome, Workload, add_rows_option, parse_count
from bench.server import Running

Figures = dict[str, str]  # By title.

EVENTS = """
    SELECT n AS id, (n * 7919 % 1000)::integer AS kind, (n * 31 % 10007)::float8 / 8 AS amount,
           'user-' || n % 100003 AS name, timestamp '2024-01-01' + n * interval '1 second' AS at
    FROM generate_series(1, {rows}::bigint) AS n
"""
POINT_QUERY = "SELECT * FROM events WHERE id = {id};"
LONG_QUERY = "SELECT count(DISTINCT md5(name || id)) FROM events"
# Each script's weight and text.
MIXED = [
    (30, "SELECT 1;"),
    (40, "\\set id random(1, :rows)\n" + POINT_QUERY.format(id=":id")),
    (
        20,
        "\\set id random(1, :rows)\n"
        "SELECT kind, sum(amount) FROM events WHERE id BETWEEN :id AND :id + 20000"
        " GROUP BY kind ORDER BY 2 DESC LIMIT 10;",
    ),
    (4, "SELECT relname FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid);"),
    (
        5,
        "BEGIN; SET LOCAL statement_timeout = '10min';\n"
        "CREATE TEMP TABLE few AS SELECT * FROM events WHERE id <= 1000;\n"
        "SELECT count(*) FROM few AS a JOIN few AS b USING (kind); ROLLBACK;",
    ),
    (1, "SELECT * FROM events WHERE id <= 50000;"),
]
READY = b"Z\0\0\0\5I"
MIB = 2**20


def connect(target: Running) -> psycopg.Connection:
    return psycopg.connect(target.conninfo, autocommit=True)


def resident_bytes(pid: int) -> int:
    """Of a process and its children. A page that several share counts once."""
    pids = [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
    total = 0
    for each in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found = re.search(r"Pss: +(\d+) kB", Path(f"/proc/{each}/smaps_rollup").read_text())
            total += int(found[1]) * 1024 if found else 0
    return total


def pgbench(target: Running, scripts: list[tuple[int, str]], *flags: str) -> str:
    """Transactions a second. Any client's error fails the run."""
    with tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder:
        command = [str(postgres.program("pgbench")), "--no-vacuum", *flags]
        for number, (weight, text) in enumerate(scripts):
            Path(folder, str(number)).write_text(text)
            command.append(f"--file={folder}/{number}@{weight}")
        done = subprocess.run(
            [*command, target.conninfo], capture_output=True, text=True, check=False
        )
    rate = re.search(r"^tps = ([\d.]+)", done.stdout, re.MULTILINE)
    if done.returncode != 0 or not rate or re.search(r"failed transactions: [1-9]", done.stdout):
        raise RuntimeError(f"pgbench failed: {done.stderr[:2000]}")
    return f"{float(rate[1]):,.0f}"


def measure_idle(target: Running, options: Options) -> Figures:
    before = resident_bytes(target.pid)
    with contextlib.ExitStack() as stack:
        for _ in range(options.connections):
            stack.enter_context(connect(target)).execute("SELECT 1")
        after = resident_bytes(target.pid)
    title = f"{options.connections:,} idle connections"
    return {
        f"{title}, MiB in all": f"{after / MIB:,.0f}",
        f"{title}, MiB added": f"{(after - before) / MIB:,.0f}",
    }


def measure_round_trips(target: Running, options: Options) -> Figures:
    return {
        f"`select 1`, {mode}, per second": pgbench(
            target, [(1, "select 1;")], f"--protocol={mode}", f"--time={options.seconds}"
        )
        for mode in ("simple", "extended", "prepared")
    }


def drain(target: Running, sql: str, rows: int) -> None:
    """Reads the answer without parsing it, so that the server sets the pace."""
    with contextlib.closing(connect(target)) as connection:
        connection.pgconn.send_query(sql.encode())
        with socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as wire:
            buffer, tail = bytearray(MIB), b""
            while not tail.endswith(READY):
                select.select([wire], [], [])
                count = wire.recv_into(buffer)
                if count == 0:
                    break
                tail = (tail + buffer[max(count - 200, 0) : count])[-200:]
    if not tail.endswith(b" %d\0" % rows + READY):
        raise RuntimeError(f"the answer to {sql} ended with {tail!r}")


def measure_streaming(target: Running, options: Options) -> Figures:
    psql = [str(postgres.program("psql")), "-XAt", "--output=/dev/null", target.conninfo]
    ways: dict[str, Callable[[], object]] = {
        "SELECT, unparsed": lambda: drain(target, "TABLE events", options.rows),
        "COPY, unparsed": lambda: drain(target, "COPY events TO STDOUT", options.rows),
        "psql with FETCH_COUNT": lambda: subprocess.run(
            [*psql, "--set=FETCH_COUNT=50000", "--command=SELECT * FROM events"], check=True
        ),
    }
    figures = {}
    for title, run in ways.items():
        times = []
        for _ in range(3):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        figures[f"All rows by {title}, seconds"] = f"{min(times):.2f}"
    return figures


def time_point_queries(target: Running, options: Options) -> list[float]:
    times: list[float] = []
    with connect(target) as connection:
        end = time.perf_counter() + options.seconds
        while (start := time.perf_counter()) < end or len(times) < 2:
            wanted = len(times) * 1_000_003 % options.rows + 1
            found = connection.execute(POINT_QUERY.format(id="%s"), [wanted]).fetchall()
            times.append(time.perf_counter() - start)
            if [row[0] for row in found] != [wanted]:
                raise RuntimeError(f"the row {wanted} came back as {found}")
            time.sleep(0.002)
    return times


def measure_fairness(target: Running, options: Options) -> Figures:
    ended = threading.Event()

    def keep_busy(connection: psycopg.Connection) -> None:
        with contextlib.suppress(psycopg.errors.QueryCanceled):
            while not ended.is_set():
                connection.execute(LONG_QUERY)

    with connect(target) as busy, ThreadPoolExecutor() as threads:
        long_query = threads.submit(keep_busy, busy)
        try:
            times = time_point_queries(target, options)
        finally:
            ended.set()
            busy.cancel()
        long_query.result()
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    return {
        f"A point query beside a long one, {name}, ms": f"{percentiles[index] * 1000:.1f}"
        for name, index in (("median", 49), ("99th percentile", 98))
    }


def measure_crowd(target: Running, options: Options) -> Figures:
    seconds = options.crowd_seconds or options.seconds
    flags = [f"--client={options.clients}", f"--time={seconds}", f"--define=rows={options.rows}"]
    title = f"{options.clients} mixed clients"
    figures = {}
    with ThreadPoolExecutor() as threads:
        rate = threads.submit(pgbench, target, MIXED, "--protocol=extended", *flags)
        for share in (0.2, 0.4, 0.6, 0.8):
            time.sleep(seconds * 0.2)
            mebibytes = resident_bytes(target.pid) / MIB
            figures[f"{title}, MiB after {seconds * share:g} s"] = f"{mebibytes:,.0f}"
        return {f"{title} without an error, per second": rate.result(), **figures}


# Idle connections come first, while the server holds nothing else.
MEASURES = {
    "idle": measure_idle,
    "select-1": measure_round_trips,
    "stream": measure_streaming,
    "fairness": measure_fairness,
    "crowd": measure_crowd,
}


def measure(name: str, target: Running, chosen: list[Case], options: Options) -> Figures:
    figures: Figures = {}
    for case in chosen:
        print(f"Running {case.name} on {name}", file=sys.stderr)
        figures |= MEASURES[case.name](target, options)
    return figures


def load_postgres(target: Running, rows: int) -> None:
    with connect(target) as connection:
        connection.execute(f"CREATE TABLE events AS {EVENTS.format(rows=rows)}")
        connection.execute("CREATE INDEX ON events (id)")
        connection.execute("VACUUM (FREEZE, ANALYZE) events")


def study(chosen: list[Case], options: Options) -> Outcome:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    dataset = chosen[0].dataset
    dataset.prepare()
    with server.started(dataset.folder, options.workers) as tarn:
        own = measure("tarn", tarn, chosen, options)
    settings = {
        "max_connections": options.connections + options.clients + 10,
        "shared_buffers": f"{max(options.rows // 7000, 16)}MB",  # Holds the table and its index.
    }
    with postgres.started("bench", settings) as peer:
        if any(case.name not in ("idle", "select-1") for case in chosen):
            load_postgres(peer, options.rows)
        other = measure("PostgreSQL", peer, chosen, options)
    rows = [[title, figure, other[title]] for title, figure in own.items()]
    return Outcome(report.table(["", "tarn", "PostgreSQL"], rows), passed=True)


def cases(options: Options) -> list[Case]:
    def generate(folder: Path) -> None:
        copy = f"COPY ({EVENTS.format(rows=options.rows)}) TO 'events.parquet'"
        command = [str(server.BINARY.resolve()), "-c", copy]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)

    dataset = Dataset(options.data / f"events-{options.rows}", generate)
    return [Case(name, dataset, sql="") for name in MEASURES]


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "10M", "events")
    for name, default, meaning in (
        ("seconds", 10, "how long each timed part runs (%(default)s)"),
        ("crowd-seconds", None, "how long the crowd runs, if not as long as the others"),
        ("clients", 64, "clients in the crowd (%(default)s)"),
        ("connections", 1000, "idle connections (%(default)s)"),
    ):
        parser.add_argument(
            f"--{name}", type=parse_count, default=default, metavar="N", help=meaning
        )


WORKLOAD = Workload(
    summary="tarn beside PostgreSQL under many clients",
    add_options=add_options,
    cases=cases,
    default_workers=2,
    races_peers=False,
    study=study,
)
