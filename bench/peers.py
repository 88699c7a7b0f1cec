"""Measures the other engines, each query in a new process that loads only one of them."""

import json
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from bench.case import Case
from bench.measurement import RUNS, Measurement, Rows, time_run

Tables = dict[str, Path]
Execute = Callable[[str], Rows]


@dataclass(frozen=True)
class Peer:
    title: str
    package: str  # Its name on PyPI.
    connect: Callable[[Tables, int], Execute]  # Takes the tables and a thread count.
    reads_parquet: bool = True  # Only those that do are raced by default and count in the ratios.
    limit_memory: str | None = None  # Statements that take `mib` and a `folder` to spill in.


def measure_peer(name: str, case: Case, threads: int, limit_seconds: float) -> Measurement:
    """A run that takes longer than the limit is stopped, and is the peer's last."""
    if name in case.skipped_peers:
        return Measurement(failure=case.skipped_peers[name], note="skipped")
    # Where tarn spills too.
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        limit = PEERS[name].limit_memory if case.memory_mib else None
        setup = limit and limit.format(mib=case.memory_mib, folder=_literal(Path(folder)))
        return _measure_apart(name, case, setup, threads, limit_seconds)


def _measure_apart(
    name: str, case: Case, setup: str | None, threads: int, limit_seconds: float
) -> Measurement:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    arguments = (
        name,
        case.dataset.tables(),
        setup,
        case.peer_sql.get(name, case.sql),
        threads,
        sender,
    )
    process = context.Process(target=_measure_here, args=arguments)
    with receiver:
        with sender:
            process.start()
        try:
            return _collect(receiver, limit_seconds)
        except EOFError:
            return Measurement(failure="its process died")
        finally:
            process.kill()
            process.join()


def _measure_here(
    name: str, tables: Tables, setup: str | None, sql: str, threads: int, parent: Connection
) -> None:
    """Sends None when it is ready, then each run. The text of an error ends that early."""
    try:
        execute = PEERS[name].connect(tables, threads)
        if setup:
            execute(setup)
        parent.send(None)
        for _ in range(RUNS):
            parent.send(time_run(lambda: execute(sql)))
    except Exception as error:  # Each peer has its own errors.
        parent.send(f"{type(error).__name__}: {error}")


def _collect(child: Connection, limit_seconds: float) -> Measurement:
    if failure := child.recv():
        return Measurement(failure=failure)
    measurement = Measurement()
    while len(measurement.seconds) < RUNS and child.poll(limit_seconds):
        run = child.recv()
        if isinstance(run, str):
            return Measurement(failure=run)
        measurement.add(*run)
    if not measurement.seconds:
        limit = f"{limit_seconds:g}"
        return Measurement(failure=f"over the limit of {limit} s", note=f"> {limit}")
    return measurement


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _duckdb(tables: Tables, threads: int, relation: str = "VIEW") -> Execute:
    import duckdb

    connection = duckdb.connect(config={"threads": threads})
    connection.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    for name, path in tables.items():
        connection.execute(f"CREATE {relation} {name} AS FROM read_parquet({_literal(path)})")
    return lambda sql: connection.execute(sql).fetchall()


def _duckdb_native(tables: Tables, threads: int) -> Execute:
    return _duckdb(tables, threads, "TABLE")


def _clickhouse(tables: Tables, threads: int) -> Execute:
    from chdb.session import Session

    session = Session()
    session.query(f"SET max_threads = {threads}, max_parsing_threads = {threads}")
    session.query("SET use_parquet_metadata_cache = 1")
    session.query("SET join_use_nulls = 1")  # An outer join pads with zeros otherwise.
    # So that a decimal arrives as one, with its scale.
    session.query("SET output_format_json_quote_decimals = 1")
    session.query("SET output_format_decimal_trailing_zeros = 1")
    for name, path in tables.items():
        session.query(f"CREATE VIEW {name} AS SELECT * FROM file({_literal(path)}, Parquet)")

    def execute(sql: str) -> Rows:
        return map(json.loads, session.query(sql, "JSONCompactEachRow").bytes().splitlines())

    return execute


def _datafusion(tables: Tables, threads: int) -> Execute:
    os.environ["TOKIO_WORKER_THREADS"] = str(threads)
    from datafusion import SessionConfig, SessionContext

    config = SessionConfig().with_target_partitions(threads)
    context = SessionContext(
        config.set("datafusion.sql_parser.enable_ident_normalization", "false")
    )
    for name, path in tables.items():
        context.register_parquet(name, str(path))

    def execute(sql: str) -> Rows:
        table = context.sql(sql).to_arrow_table()
        return zip(*(column.to_pylist() for column in table.columns), strict=True)

    return execute


def _polars(tables: Tables, threads: int) -> Execute:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    context = polars.SQLContext({name: polars.scan_parquet(path) for name, path in tables.items()})
    return lambda sql: context.execute(sql, eager=False).collect().rows()


_DUCKDB_LIMIT = "SET memory_limit = '{mib}MiB'; SET temp_directory = {folder}"

PEERS = {
    "duckdb": Peer("DuckDB", "duckdb", _duckdb, limit_memory=_DUCKDB_LIMIT),
    "clickhouse": Peer("ClickHouse", "chdb-core", _clickhouse),
    "datafusion": Peer("DataFusion", "datafusion", _datafusion),
    "polars": Peer("Polars", "polars", _polars),
    "duckdb-native": Peer("DuckDB, own tables", "duckdb", _duckdb_native, reads_parquet=False),
}
