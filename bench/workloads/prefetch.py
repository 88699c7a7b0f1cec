"""Where prefetching pays in a hash join, and whether tarn's own choice finds that out.

A cell is named KEY-SIZE-EXTRA-MATCHES, as text16-100k-2cols-1in4 is.
"""

import argparse
import itertools
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench import report
from bench.case import Case, Options, Outcome, Workload, format_count, parse_count
from bench.join_tables import (
    EXTRA_COLUMNS,
    INT,
    TEXT,
    WIDE,
    Key,
    Tables,
    add_size_options,
    text_key,
)
from bench.measurement import Measurement, time_run
from bench.tarn import connect_to_new_server

SETTINGS = ("off", "on", "auto")
SHORT_KEYS = (INT, WIDE, *TEXT.values())
LONG_KEYS = (text_key("text4kB", 4096), text_key("text1MB", 2**20))
# A table of long keys has as many bytes as one with keys of this width, and so fewer rows.
LONG_KEY_BUDGET_WIDTH = 32
FEWEST_R_ROWS, FEWEST_S_ROWS = 16, 4


@dataclass(frozen=True)
class Cell(Case):
    matches: int = 0  # The count that the tables were made to give.


def query(extra_columns: int) -> str:
    """Uses the extra columns, since a columnar engine would otherwise never read them."""
    used = "".join(f", max(s.{name})" for name in EXTRA_COLUMNS[:extra_columns])
    return f"SELECT count(*){used} FROM r JOIN s USING (k)"


def scaled(key: Key, rows: int, fewest: int) -> int:
    return max(fewest, rows * LONG_KEY_BUDGET_WIDTH // key.width) if key in LONG_KEYS else rows


def cases(data: Path, rows: int, sizes: list[int]) -> list[Case]:
    cells: dict[str, Case] = {}  # By name, since two sizes may scale to the same.
    grid = itertools.product(SHORT_KEYS + LONG_KEYS, sizes, (1, 2, 4), (0, 2, 4))
    for key, size, one_in, extra in grid:
        r_rows, s_rows = scaled(key, rows, FEWEST_R_ROWS), scaled(key, size, FEWEST_S_ROWS)
        tables = Tables(key, r_rows, s_rows, one_in)
        name = f"{key.name}-{format_count(s_rows)}-{extra}cols-1in{one_in}"
        matches = tables.matching_r_rows()
        cells[name] = Cell(name, tables.dataset(data), query(extra), matches=matches)
    return list(cells.values())


def measure_cell(connection: psycopg.Connection, cell: Cell, rounds: int) -> list[Measurement]:
    """A measurement for each setting. They take turns, so that drift touches all alike."""
    print(f"Running {cell.name}", file=sys.stderr)
    warm_up = time_run(lambda: connection.execute(cell.sql).fetchall())[1]
    measurements = [Measurement() for _ in SETTINGS]
    for first, step in itertools.product(range(rounds), range(len(SETTINGS))):
        turn = (first + step) % len(SETTINGS)
        connection.execute(f"SET join_prefetch = {SETTINGS[turn]}")
        measurements[turn].add(*time_run(lambda: connection.execute(cell.sql).fetchall()))
    for each in measurements:
        each.wrong = any(a != warm_up or a[0][0] != cell.matches for a in each.answers)
    return measurements


def render(results: dict[str, list[Measurement]]) -> str:
    header = ["Seconds, hot", *map(str.capitalize, SETTINGS), "On over off", "Auto over the better"]
    rows, losses = [], {}
    for name, measurements in results.items():
        off, on, auto = (measurement.best() for measurement in measurements)
        changes = ["-", "-"]
        if off and on and auto:
            losses[name] = auto / min(on, off)
            changes = [f"{on / off - 1:+.0%}", f"{losses[name] - 1:+.0%}"]
        rows.append([name, *(report.seconds(m, slice(None)) for m in measurements), *changes])
    text = report.table(header, rows)
    if losses:
        worst = max(losses, key=losses.__getitem__)
        mean = statistics.geometric_mean(losses.values())
        text += f"\n\nAuto over the better: {mean - 1:+.1%} as a geometric mean, "
        text += f"and {losses[worst] - 1:+.1%} at worst, in {worst}."
    return text


def study(chosen: list[Case], options: Options) -> Outcome:
    results = {}
    cells = [cell for cell in chosen if isinstance(cell, Cell)]
    for _, group in itertools.groupby(cells, key=lambda cell: cell.dataset.folder):
        neighbours = list(group)
        neighbours[0].dataset.prepare()
        with connect_to_new_server(neighbours[0].dataset, options.workers) as connection:
            for cell in neighbours:
                results[cell.name] = measure_cell(connection, cell, options.rounds)
    return Outcome(render(results), not any(m.wrong for row in results.values() for m in row))


def add_options(parser: argparse.ArgumentParser) -> None:
    add_size_options(parser)
    meaning = "runs under each setting, of which the best counts (%(default)s)"
    parser.add_argument("--rounds", type=parse_count, default=5, metavar="N", help=meaning)


WORKLOAD = Workload(
    summary="tarn's hash join with prefetching on, off and automatic",
    add_options=add_options,
    cases=lambda options: cases(options.data, options.rows, options.sizes),
    races_peers=False,
    study=study,
)
