"""Runs one text of SQL on a driver of its own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from tarn._connection import connect
from tarn._errors import misuse
from tarn._interrupt import while_waiting
from tarn._parameters import Parameters
from tarn._sql_text import split_statements
from tarn._tasks import scheduled_by
from tarn.ray._progress import is_watched
from tarn.ray._resources import check_resources, choose_resources
from tarn.ray._scheduler import Scheduler
from tarn.ray._start import ensure_connected


class Outcome(NamedTuple):
    parts: list[Any]  # References to the rows, if tasks have made them.
    table: pa.Table  # The rows otherwise.
    row_count: int  # Of a statement that writes.


def run(
    sql: str,
    location: str | os.PathLike[str] | None,
    partitions: int | None,
    *,
    makes_blocks: bool = False,
    parameters: Parameters | None = None,
    settings: Mapping[str, object] | None = None,
    cpus: int | None = None,
    memory: float | str | None = None,
    progress: bool | None = None,
) -> Outcome:
    check_resources(partitions, cpus, memory)
    with connect(location) as driver:
        for name, value in (settings or {}).items():
            driver.execute("SELECT set_config(?, ?, false)", [name, str(value)])
        ensure_connected()
        resources = choose_resources(partitions, cpus, memory)
        shows_progress = is_watched() if progress is None else progress
        scheduler = Scheduler(resources, makes_blocks, shows_progress)
        with scheduled_by(driver, resources.partitions, scheduler), while_waiting(scheduler.lend):
            cursor = driver.execute(sql, parameters)
            table = cursor.fetch_arrow_table()
        return Outcome(scheduler.parts, table, cursor.rowcount)


def only_statement(sql: str) -> str:
    """The text without its semicolon, to be made a part of another statement."""
    statements = split_statements(sql)
    if len(statements) != 1:
        raise misuse(f"the text must hold one statement, not {len(statements)}", "42601")
    return statements[0]
