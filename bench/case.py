"""What a workload is made of: queries, and the data that they read."""

import argparse
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.measurement import Answer

# Says whether an engine, given by its name, has answered rightly.
Judge = Callable[[str, Answer], bool]


@dataclass(frozen=True)
class Dataset:
    """A folder in which each NAME.parquet is the table NAME."""

    folder: Path
    generate: Callable[[Path], None]  # Fills an empty folder.

    def prepare(self) -> None:
        """Generates the files unless they exist, and reads them into the page cache."""
        if not self.folder.exists():
            print(f"Generating {self.folder}", file=sys.stderr)
            partial = self.folder.with_name(self.folder.name + ".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            self.generate(partial)
            partial.rename(self.folder)
        for path in filter(Path.is_file, self.folder.iterdir()):
            with path.open("rb") as file:
                while file.read(1 << 22):
                    pass

    def tables(self) -> dict[str, Path]:
        return {path.stem: path.resolve() for path in sorted(self.folder.glob("*.parquet"))}


@dataclass(frozen=True)
class Case:
    """One query of a workload."""

    name: str
    dataset: Dataset
    sql: str
    # The same query for each peer that does not take `sql` as it stands.
    peer_sql: Mapping[str, str] = field(default_factory=dict)
    # Further runs of tarn: a label, and the statement that sets the run up.
    variants: Mapping[str, str] = field(default_factory=dict)
    # Peers that cannot run the query, each with the reason.
    skipped_peers: Mapping[str, str] = field(default_factory=dict)
    # The cases of one group share a geometric mean.
    group: str = ""
    # The peer whose answer stands. Without one, the majority's does.
    referee: str | None = None
    # Takes the place of comparing answers.
    judge: Judge | None = None
    # Added to both times of a ratio.
    added_seconds: float = 0
    # Every engine's limit.
    memory_mib: int | None = None


@dataclass(frozen=True)
class Outcome:
    """What a part of a benchmark found."""

    report: str  # Markdown.
    passed: bool  # Whether its answers were right.


Options = argparse.Namespace


@dataclass(frozen=True)
class Workload:
    summary: str
    add_options: Callable[[argparse.ArgumentParser], object]
    cases: Callable[[Options], list[Case]]
    default_workers: int = 1
    default_memory: str | None = None
    races_peers: bool = True
    # A measurement of tarn alone, which follows the race. Takes the cases that were chosen.
    study: Callable[[list[Case], Options], Outcome] | None = None


def parse_count(text: str) -> int:
    found = re.fullmatch(r"([1-9][0-9]*)([km]?)", text.lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a count such as 500, 20k or 10M")
    return int(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]]


def parse_mib(text: str) -> int:
    found = re.fullmatch(r"([1-9][0-9]*)([mg])", text.lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a size such as 512m or 2g")
    return int(found[1]) * {"m": 1, "g": 1024}[found[2]]


def format_count(count: int) -> str:
    """The shortest text that parse_count reads as `count`."""
    for suffix, unit in (("M", 1_000_000), ("k", 1000)):
        if count % unit == 0:
            return f"{count // unit}{suffix}"
    return str(count)


def add_rows_option(parser: argparse.ArgumentParser, default: str, table: str) -> None:
    meaning = f"rows of {table} ({default})"
    parser.add_argument("--rows", type=parse_count, default=default, metavar="N", help=meaning)
