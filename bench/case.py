"""What a workload is made of: queries, and the data that they read."""

import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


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
        for path in self.tables().values():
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


@dataclass(frozen=True)
class Workload:
    default_rows: int
    cases: Callable[[Path, int], list[Case]]  # Takes a folder for its data, and a row count.
