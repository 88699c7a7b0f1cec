"""Measures tarn: a new server for each query, timed at the client."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

import psycopg

from bench import server
from bench.case import Case, Dataset
from bench.measurement import Measurement, Rows, measure

DEFAULT = "default"
CACHE_OFF = "cache off"
AMPLE = "ample memory"


def measure_tarn(case: Case, workers: int) -> dict[str, Measurement]:
    """Measures the case as it is, without the column cache, and in each of its variants."""
    setups = {DEFAULT: None, CACHE_OFF: "SET column_cache = off", **case.variants}
    runs = {label: _measure_on_new_server(case, workers, setup) for label, setup in setups.items()}
    if case.memory_mib:
        runs[AMPLE] = _measure_on_new_server(replace(case, memory_mib=None), workers, None)
    return runs


@contextlib.contextmanager
def connect_to_new_server(dataset: Dataset, workers: int) -> Iterator[psycopg.Connection]:
    with server.started(dataset.folder, workers) as running, _connect(running) as connection:
        yield connection


def _connect(running: server.Running) -> psycopg.Connection:
    return psycopg.connect(running.conninfo, autocommit=True, prepare_threshold=None)


def _measure_on_new_server(case: Case, workers: int, setup: str | None) -> Measurement:
    try:
        with (
            server.started(case.dataset.folder, workers, case.memory_mib) as running,
            _connect(running) as connection,
        ):
            if setup:
                connection.execute(setup)
            measurement = measure(lambda: _rows(connection.execute(case.sql)))
            measurement.peak_resident_kib = server.peak_resident_kib(running.pid)
            spills = connection.execute("SELECT spilled_bytes FROM system.queries")
            measurement.most_spilled_bytes = max(spilled for (spilled,) in spills)
            if case.sql.startswith("COPY"):
                return measurement
            plan = "\n".join(row[0] for row in connection.execute(f"EXPLAIN ANALYZE {case.sql}"))
    except (psycopg.Error, OSError) as error:
        return Measurement(failure=str(error))
    measurement.pool_growth = _counter(plan, "Pool growth")
    measurement.page_faults = _counter(plan, "Page faults")
    return measurement


def _rows(cursor: psycopg.Cursor) -> Rows:
    return cursor.fetchall() if cursor.description else []


def _counter(plan: str, name: str) -> str:
    found = re.search(rf"^{name}: (.+)$", plan, re.MULTILINE)
    return found[1] if found else "?"
