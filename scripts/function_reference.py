#!/usr/bin/env python3
"""Prints docs/sql/functions.md, from the function tables of a tarn binary."""

import argparse
import csv
import io
import itertools
import subprocess
import sys

Row = dict[str, str]

INTRODUCTION = """\
# Functions and operators

`scripts/function_reference.py` writes this page from `SELECT * FROM tarn_functions()`, which lists
every overload. Each example runs as a test, in the time zone UTC.

In a signature, `= 0` gives an argument's default and `...` lets it repeat. Names after the first
mean the same function. Where no function is called `array_x`, that stands for `list_x`.
"""


def read_rows(binary: str) -> list[Row]:
    command = [binary, "--format", "csv", "-c", "SELECT * FROM tarn_functions()"]
    output = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    return list(csv.DictReader(io.StringIO(output)))


def code(text: str) -> str:
    """A code span that can stand in a table's cell."""
    if not text:
        return "(empty)"
    padding = " " if "`" in text else ""
    fence = "``" if "`" in text else "`"
    return fence + padding + text + padding + fence


def table_line(overloads: list[Row]) -> str:
    first = overloads[0]
    names = ", ".join(code(name) for name in [first["name"], *first["aliases"].split()])
    more = f" and {len(overloads) - 1} more" if len(overloads) > 1 else ""
    example = ""
    if first["example"]:
        results = ", ".join(code(line) for line in first["result"].split("\n"))
        example = f"{code(first['example'])} → {results}"
    cells = [names, code(first["signature"]) + more, first["doc"], example]
    return "| " + " | ".join(cell.replace("|", "\\|").replace("\n", " ") for cell in cells) + " |"


def section(topic: str, rows: list[Row]) -> str:
    lines = [f"## {topic}", "", "| Name | Signature | Meaning | Example |", "|---|---|---|---|"]
    rows = sorted(rows, key=lambda row: row["name"])
    for _, overloads in itertools.groupby(rows, key=lambda row: (row["name"], row["doc"])):
        lines.append(table_line(list(overloads)))
    return "\n".join(lines) + "\n"


def page(rows: list[Row]) -> str:
    topics: dict[str, list[Row]] = {}
    for row in rows:
        topics.setdefault(row["topic"], []).append(row)
    return "\n".join([INTRODUCTION, *itertools.starmap(section, topics.items())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="build/tarn")
    sys.stdout.buffer.write(page(read_rows(parser.parse_args().binary)).encode())


if __name__ == "__main__":
    main()
