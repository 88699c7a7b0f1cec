"""The three experiments of docs/memory-latency.md, as tarn's own profile measures them."""

import argparse
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from bench import line_chart, report
from bench.case import (
    Case,
    Dataset,
    Options,
    Outcome,
    Workload,
    add_rows_option,
    format_count,
    parse_count,
)
from bench.join_tables import WIDE, Tables
from bench.tarn import connect_to_new_server
from bench.workloads import nested_loop

ROUNDS = 2
LOOP_SHRINKAGES = (800, 400, 200, 100)  # The loop's right side has so many times fewer rows than r.
MIB = 2**20

Node = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    name: str
    across: str  # What grows from one point to the next.
    setting: str = ""
    values: tuple[str, ...] = ("tarn",)


GROUPING = Experiment("group-by", "Possible keys", "aggregate_strategy", ("hash", "radix", "auto"))
JOIN = Experiment("hash-join", "Build rows", "join_prefetch", ("off", "on", "auto"))
LOOP = Experiment("nested-loop", "Pairs")

GROUPING_SQL = "SELECT sum(n) FROM (SELECT k, count(*) AS n FROM r GROUP BY k)"
JOIN_SQL = "SELECT count(*) FROM r JOIN s USING (k)"


@dataclass(frozen=True)
class Point(Case):
    experiment: Experiment = LOOP
    size: int = 0
    work: int = 0  # Rows or pairs.
    answer: int = 0


@dataclass(frozen=True)
class Result:
    point: Point
    profiles: dict[str, Node]  # The fastest under each of the experiment's values.
    is_right: bool

    def nanoseconds(self, value: str) -> float:
        return float(self.profiles[value]["Execution Time"]) * 1e6 / self.point.work

    def table(self, value: str) -> str:
        sized = (node for node in nodes(self.profiles[value]["Plan"]) if "Table Size" in node)
        node = max(sized, key=lambda node: node["Table Size"])
        return f"{node['Table Size'] / MIB:.2f} MiB, {node['Fits In']}"


def nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)


def cases(options: Options) -> list[Case]:
    rows: int = options.rows
    points: list[Case] = []

    def add(experiment: Experiment, dataset: Dataset, sql: str, **counts: Any) -> None:
        name = f"{experiment.name}-{format_count(counts['size'])}"
        points.append(Point(name, dataset, sql, experiment=experiment, **counts))

    for keys in options.sizes:
        dataset = Tables(WIDE, rows, keys).dataset(options.data)
        add(GROUPING, dataset, GROUPING_SQL, size=keys, work=rows, answer=rows)
        add(JOIN, dataset, JOIN_SQL, size=keys, work=rows, answer=rows)
    no_tables = Dataset(options.data / "nested-loop", lambda _: None)
    for side in (max(1, rows // shrinkage) for shrinkage in LOOP_SHRINKAGES):
        sql = nested_loop.query("count(*)", side, nested_loop.PREDICATES["modulo"])
        pairs = nested_loop.sides(side)[0] * side
        add(LOOP, no_tables, sql, size=pairs, work=pairs, answer=nested_loop.modulo_matches(side))
    return points


def measure(connection: psycopg.Connection, point: Point) -> Result:
    """Each value's first run checks the answer, and warms the cache and the pool."""
    print(f"Running {point.name}", file=sys.stderr)
    profiles, is_right = {}, True
    for value in point.experiment.values:
        if point.experiment.setting:
            connection.execute(f"SET {point.experiment.setting} = {value}")
        is_right &= connection.execute(point.sql).fetchall() == [(point.answer,)]
        explain = f"EXPLAIN (ANALYZE, FORMAT json) {point.sql}"
        runs = [connection.execute(explain).fetchall()[0][0][0] for _ in range(ROUNDS)]
        profiles[value] = min(runs, key=lambda run: run["Execution Time"])
    return Result(point, profiles, is_right)


def cells(result: Result) -> dict[str, str]:
    experiment = result.point.experiment
    row = {experiment.across: f"{result.point.size:,}"}
    if experiment is LOOP:
        [profile] = result.profiles.values()
        row["ns for each pair"] = f"{result.nanoseconds('tarn'):.3f}"
        row["Peak memory"] = f"{profile['Peak Memory'] / MIB:.2f} MiB"
        row["Page faults"] = f"{profile['Page Faults']:,}"
        return row
    for value in experiment.values[: 2 if experiment is GROUPING else 1]:
        row[f"Table, `{value}`"] = result.table(value)
    for value, profile in result.profiles.items():
        row[f"ns a row, `{value}`"] = f"{result.nanoseconds(value):.1f}"
        if "Memory Stalls" in profile:
            row[f"Stalled, `{value}`"] = f"{profile['Memory Stalls']:.0%}"
    return row


def draw(experiment: Experiment, results: list[Result]) -> str:
    labels = [f"{result.point.size:,}" for result in results]
    if experiment is LOOP:
        peaks = [result.profiles["tarn"]["Peak Memory"] / MIB for result in results]
        return line_chart.render("Peak memory, MiB", experiment.across, labels, {"tarn": peaks})
    series = {value: [each.nanoseconds(value) for each in results] for value in experiment.values}
    title = f"Nanoseconds for each row, by {experiment.setting}"
    return line_chart.render(title, experiment.across, labels, series)


def study(chosen: list[Case], options: Options) -> Outcome:
    results: list[Result] = []
    points = [point for point in chosen if isinstance(point, Point)]
    for dataset, neighbours in itertools.groupby(points, key=lambda point: point.dataset):
        dataset.prepare()
        with connect_to_new_server(dataset, options.workers) as connection:
            results += [measure(connection, point) for point in neighbours]

    sections = [f"Wrong answer: {each.point.name}" for each in results if not each.is_right]
    if sections:
        return Outcome("\n".join(sections), passed=False)
    for experiment in (GROUPING, JOIN, LOOP):
        own = [result for result in results if result.point.experiment is experiment]
        if not own:
            continue
        rows = [cells(result) for result in own]
        table = report.table(list(rows[0]), [list(row.values()) for row in rows])
        sections.append(f"{experiment.name}\n\n{table}")
        if options.charts:
            (options.charts / f"latency-{experiment.name}.svg").write_text(draw(experiment, own))
    return Outcome("\n\n".join(sections), passed=True)


def add_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "20M", "r, which is grouped and probes s")
    parser.add_argument(
        "--sizes",
        type=parse_count,
        nargs="+",
        default=[1000, 10_000, 100_000, 1_000_000, 10_000_000],
        metavar="N",
        help="how many keys there are (1k 10k 100k 1M 10M)",
    )
    parser.add_argument("--charts", type=Path, metavar="DIR", help="draw latency-*.svg there")


WORKLOAD = Workload(
    summary="what memory costs a grouping, a hash join and a nested loop, by tarn's profile",
    add_options=add_options,
    cases=cases,
    races_peers=False,
    study=study,
)
