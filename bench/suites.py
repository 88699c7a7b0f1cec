"""Reads the SQL scripts of the standard suites, from a checkout of apache/datafusion-benchmarks."""

import argparse
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from pathlib import Path

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|.""", re.DOTALL)


def statements(script: str) -> list[str]:
    """The statements of a script, without its comments."""
    texts = [""]
    for token in _TOKEN.findall(script):
        if token == ";":
            texts.append("")
        else:
            texts[-1] += " " if token.startswith(("--", "/*")) else token
    return [text.strip() for text in texts if text.strip()]


def query_path(checkout: Path, suite: str, number: int) -> Path:
    return checkout / suite / "queries" / f"q{number}.sql"


def run_generator(command: list[str], folder: Path, scale: float) -> None:
    # The environment's own commands are not on the PATH unless it has been activated.
    program = shutil.which(command[0], path=sysconfig.get_path("scripts")) or command[0]
    options = ["--quiet", f"--scale-factor={scale}", f"--output-dir={folder}"]
    subprocess.run([program, *command[1:], *options], check=True)


def add_suite_options(
    parser: argparse.ArgumentParser, suite: str, numbers: Iterable[int], scale: float
) -> None:
    def parse_checkout(text: str) -> Path:
        for number in numbers:
            if not (path := query_path(Path(text), suite, number)).is_file():
                raise argparse.ArgumentTypeError(f"there is no file {path}")
        return Path(text)

    add = parser.add_argument
    add("checkout", type=parse_checkout, help="a checkout of apache/datafusion-benchmarks")
    add("--scale", type=float, default=scale, metavar="N", help="the scale factor (%(default)s)")
