"""The 22 queries derived from TPC-H, read from a checkout of apache/datafusion-benchmarks.

Figures from these runs are not official TPC results.
"""

import argparse
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from bench.case import Case, Dataset, Workload

QUERY_NUMBERS = range(1, 23)

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|.""", re.DOTALL)
_CREATE_VIEW = re.compile(r"create\s+view\s+(.+?)\s*\bas\b(.+)", re.IGNORECASE | re.DOTALL)
_DROP_VIEW = re.compile(r"drop\s+view\b", re.IGNORECASE)
_WITH = re.compile(r"with\b", re.IGNORECASE)


def statements(script: str) -> list[str]:
    """The statements of a script, without its comments."""
    texts = [""]
    for token in _TOKEN.findall(script):
        if token == ";":
            texts.append("")
        else:
            texts[-1] += " " if token.startswith(("--", "/*")) else token
    return [text.strip() for text in texts if text.strip()]


def single_query(script: str) -> str:
    """The one query of a script, with the views that the script creates as WITH items."""
    items, queries = [], []
    for statement in statements(script):
        if view := _CREATE_VIEW.match(statement):
            items.append(f"{view[1]} AS ({view[2]})")
        elif not _DROP_VIEW.match(statement):
            queries.append(statement)
    if len(queries) != 1:
        raise ValueError(f"expected one query besides views, found {len(queries)}")
    if not items:
        return queries[0]
    own_items = _WITH.match(queries[0])
    rest = "," + queries[0][own_items.end() :] if own_items else "\n" + queries[0]
    return f"WITH {', '.join(items)}{rest}"


def generate(folder: Path, scale: float) -> None:
    # The environment's own commands are not on the PATH unless it has been activated.
    program = shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts")) or "tpchgen-cli"
    options = ["--quiet", f"--scale-factor={scale}", f"--output-dir={folder}"]
    subprocess.run([program, "parquet", *options], check=True)


def query_path(checkout: Path, number: int) -> Path:
    return checkout / "tpch" / "queries" / f"q{number}.sql"


def cases(data: Path, scale: float, checkout: Path) -> list[Case]:
    dataset = Dataset(data / f"tpch-{scale:g}", lambda into: generate(into, scale))
    return [
        Case(
            f"q{number}",
            dataset,
            single_query(query_path(checkout, number).read_text()),
            referee="duckdb",
        )
        for number in QUERY_NUMBERS
    ]


def parse_checkout(text: str) -> Path:
    for number in QUERY_NUMBERS:
        if not (path := query_path(Path(text), number)).is_file():
            raise argparse.ArgumentTypeError(f"there is no file {path}")
    return Path(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkout", type=parse_checkout, help="a checkout of apache/datafusion-benchmarks")
    add("--scale", type=float, default=5, metavar="N", help="the scale factor (%(default)s)")


WORKLOAD = Workload(
    summary="the 22 queries of TPC-H",
    add_options=add_options,
    cases=lambda options: cases(options.data, options.scale, options.checkout),
    default_workers=2,
)
