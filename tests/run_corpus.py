"""Runs SQLite's sqllogictest corpus on tarn, and reports the pass rate and the kinds of failure."""

import argparse
import collections
import contextlib
import gc
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support import pipelined, sqllogic, sqllogic_corpus
from support.postgres import Postgres
from support.server import Server

DEFAULT_PATTERNS = ["select[123].test", "random/*/*.test"]
TARGET_PERCENT = 99.9
SERVER_LOST = "the server died or hung"


@dataclass
class Miss:
    record: sqllogic.Record
    problem: str
    postgres_too: bool = False

    def kind(self):
        summary = re.sub(r'"[^"]*"', '"..."', self.problem.split("\n")[0])
        return summary + (" (PostgreSQL fails too)" if self.postgres_too else "")


@dataclass
class FileReport:
    name: str
    record_count: int
    statements: list[sqllogic.Record]  # What builds the tables.
    misses: list[Miss]


def run_file(path):
    """Runs one file on a server and a datastore of its own."""
    script = sqllogic_corpus.parse(str(path), path.read_text(encoding="utf-8"))
    return run_script(script)


def run_script(script):
    records = script.records
    outcomes, misses = [], []
    with tempfile.TemporaryDirectory(prefix="tarn-corpus-") as datastore:
        try:
            with Server(datastore) as server:
                outcomes = pipelined.outcomes(server, [record.sql for record in records])
        except AssertionError as error:
            if len(outcomes) == len(records):
                raise
            print(f"{script.name}: {error}", file=sys.stderr)
    for record, outcome in zip(records, outcomes, strict=False):
        if problem := record.expectation.check(outcome):
            misses.append(Miss(record, problem))
    misses += [Miss(record, SERVER_LOST) for record in records[len(outcomes) :]]
    statements = [each for each in records if isinstance(each.expectation, sqllogic.Statement)]
    return FileReport(script.name, len(records), statements, misses)


def retry_on_postgres(report, client):
    """Notes which misses PostgreSQL shares, by running them among the file's statements."""
    misses = {miss.record.line: miss for miss in report.misses}
    records = {record.line: record for record in report.statements}
    records |= {line: miss.record for line, miss in misses.items()}
    client.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    for line, record in sorted(records.items()):
        problem = record.expectation.check(sqllogic.outcome_of(client.execute, record.sql))
        if line in misses:
            misses[line].postgres_too = problem is not None


def print_kinds(reports, example_count):
    kinds = collections.defaultdict(list)
    for report in reports:
        for miss in report.misses:
            kinds[miss.kind()].append((report.name, miss))
    for kind, misses in sorted(kinds.items(), key=lambda entry: -len(entry[1])):
        print(f"{len(misses):,} x {kind}")
        misses.sort(key=lambda entry: len(entry[1].record.sql))
        for name, miss in misses[:example_count]:
            lines = [f"{name}:{miss.record.line}", miss.record.sql, *miss.problem.split("\n")[1:]]
            print("".join(f"    {line}\n" for line in lines))


def print_rate(title, reports):
    total = sum(report.record_count for report in reports)
    passed = total - sum(len(report.misses) for report in reports)
    percent = 100 * passed / total if total else 0
    print(f"{title}: {passed:,} of {total:,} records in {len(reports)} files pass ({percent:.4f}%)")
    return percent


def print_summary(reports, example_count):
    """Returns the percentage of records that pass."""
    print_kinds(reports, example_count)
    folders = collections.defaultdict(list)
    for report in reports:
        folders[Path(report.name).parent.name].append(report)
    for folder, members in sorted(folders.items()):
        print_rate(folder, members)
    return print_rate("total", reports)


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/sqllogictest",
        description=__doc__,
        epilog=f"The exit status is 1 if fewer than {TARGET_PERCENT}% of the records pass.",
    )
    parser.add_argument("checkout", type=Path, help="the corpus's folder, which holds test/")
    parser.add_argument(
        "patterns",
        nargs="*",
        default=DEFAULT_PATTERNS,
        help=f"files under test/ (default: {' '.join(DEFAULT_PATTERNS)})",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="files to run at once")
    parser.add_argument("--examples", type=int, default=1, help="failures to show of each kind")
    parser.add_argument(
        "--postgres", action="store_true", help="try each failed record on PostgreSQL too"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    arguments.files = []
    for pattern in arguments.patterns:
        matches = sorted((arguments.checkout / "test").glob(pattern))
        if not matches:
            parser.error(f"no file matches {arguments.checkout / 'test' / pattern}")
        arguments.files += matches
    return arguments


def main():
    arguments = parse_arguments()
    # Records hold no cycles, and looking for them would take much of the runner's time.
    with ProcessPoolExecutor(arguments.jobs, initializer=gc.disable) as pool:
        try:
            reports = list(pool.map(run_file, arguments.files))
        except sqllogic.FormatError as error:
            sys.exit(str(error))
    if arguments.postgres:
        with Postgres() as postgres, contextlib.closing(postgres.connect()) as client:
            for report in reports:
                if report.misses:
                    retry_on_postgres(report, client)
    sys.exit(print_summary(reports, arguments.examples) < TARGET_PERCENT)


if __name__ == "__main__":
    main()
