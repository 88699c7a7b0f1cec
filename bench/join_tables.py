"""The tables of the hash join experiment: a large `r` whose column `k` probes a smaller `s`.

Keys are numbered, and `s` holds those from 0 up. Each file is written once, and linked into the
folder of every cell that reads it.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.case import Dataset, add_rows_option, parse_count
from bench.parquet import ROW_GROUP_ROWS, write_table

SEED = 1
EXTRA_COLUMNS = ("c0", "c1", "c2", "c3")
MOST_GROUP_BYTES = 64 * 2**20

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Key:
    name: str
    width: int  # In bytes.
    values: Callable[[Numbers], pa.Array]  # Different numbers give different keys.
    in_order: bool = True  # Whether `r` cycles through the keys, or draws them at random.


def _scramble(numbers: Numbers) -> pa.Array:
    """Looks random, and is one-to-one because each step can be undone."""
    bits = numbers.astype(np.uint64) + np.uint64(1)
    for odd in np.random.default_rng(SEED).integers(0, 2**64, 3, np.uint64) | np.uint64(1):
        bits *= odd
        bits ^= bits >> np.uint64(31)
    return pa.array(bits.view(np.int64))


def text_key(name: str, width: int) -> Key:
    """Numbers padded with zeros, so that keys differ only at their ends."""
    return Key(name, width, lambda n: pc.ascii_lpad(pc.cast(n, pa.string()), width, "0"))


INT = Key("int", 4, lambda numbers: pa.array(numbers, pa.int32()))
WIDE = Key("wide", 8, _scramble, in_order=False)
TEXT = {width: text_key(f"text{width}", width) for width in (8, 16, 32, 64)}


@dataclass(frozen=True)
class Tables:
    key: Key
    r_rows: int
    s_rows: int
    one_in: int = 1  # One row of `r` in so many finds a match.
    copies: int = 1  # The rows of `s` for each of its keys.

    @property
    def s_keys(self) -> int:
        return max(1, self.s_rows // self.copies)

    def matching_r_rows(self) -> int:
        return -(-self.r_rows // self.one_in)

    def dataset(self, data: Path) -> Dataset:
        root = data / "hash-join"
        r = f"r-{self.key.name}-{self.r_rows}-keys{self.s_keys}-1in{self.one_in}"
        s = f"s-{self.key.name}-{self.s_rows}-keys{self.s_keys}"

        def generate(into: Path) -> None:
            _link(root / "files" / f"{r}.parquet", self._write_r, into / "r.parquet")
            _link(root / "files" / f"{s}.parquet", self._write_s, into / "s.parquet")

        return Dataset(root / f"{r}-{s}", generate)

    def _write_r(self, path: Path) -> None:
        rng = np.random.default_rng(SEED)

        def columns(part: slice) -> dict[str, pa.Array]:
            # Block 0 is the keys of `s`, and the other blocks lie above them.
            place, block = np.divmod(np.arange(part.start, part.stop), self.one_in)
            if not self.key.in_order:
                place = rng.integers(0, self.s_keys, len(place))
                rng.shuffle(block)
            return {"k": self.key.values(block * self.s_keys + place % self.s_keys)}

        write_table(path, self.r_rows, columns, self._group_rows())

    def _write_s(self, path: Path) -> None:
        rng = np.random.default_rng(SEED)
        words = pa.array([f"payload {number:03}" for number in range(1000)])

        def columns(part: slice) -> dict[str, pa.Array]:
            rows = np.arange(part.start, part.stop)
            return {
                "k": self.key.values(rows % self.s_keys),
                "v": pa.array(rng.integers(0, 1_000_000, len(rows))),
                **{c: words.take(rng.integers(0, len(words), len(rows))) for c in EXTRA_COLUMNS},
            }

        write_table(path, self.s_rows, columns, self._group_rows())

    def _group_rows(self) -> int:
        return min(ROW_GROUP_ROWS, MOST_GROUP_BYTES // self.key.width)


def _link(shared: Path, write: Callable[[Path], None], link: Path) -> None:
    if shared.exists():
        os.link(shared, link)
    else:
        write(link)
        shared.parent.mkdir(exist_ok=True)
        os.link(link, shared)


def add_size_options(parser: argparse.ArgumentParser) -> None:
    add_rows_option(parser, "50M", "r, which should be the larger table")
    parser.add_argument(
        "--sizes",
        type=parse_count,
        nargs="+",
        default=[1000, 100_000, 10_000_000],
        metavar="N",
        help="rows of s (1k 100k 10M)",
    )
