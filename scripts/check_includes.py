#!/usr/bin/env python3
"""Checks that each folder of src/ includes only from itself and from the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. Folders that share a layer do not include from each other.
LAYERS = (
    ("base",),
    ("kernel",),
    ("sched",),
    ("io",),
    ("vector",),
    ("sql",),
    ("expr",),
    ("table",),
    ("text", "ipc"),
    ("parquet", "xlsx"),
    ("lake",),
    ("catalog",),
    ("plan",),
    ("exec",),
    ("engine",),
    ("pgwire", "library"),
    ("adbc",),
    ("cli",),  # The command starts the server, so it lies above the other front ends.
)
LAYER_OF = {folder: layer for layer, folders in enumerate(LAYERS) for folder in folders}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def violations(source: Path) -> Iterator[str]:
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        name = path.relative_to(source)
        folder = name.parts[0]
        if folder not in LAYER_OF:
            yield f"{name}: {folder} has no place among the layers"
            continue
        for number, target in _includes(path):
            other = target.parts[0]
            if ".." in target.parts:
                yield f"{name}:{number}: {target} must be named by its path from src"
            elif other != folder and LAYER_OF.get(other, -1) >= LAYER_OF[folder]:
                yield f"{name}:{number}: {folder} may not include from {other}"


def _includes(path: Path) -> Iterator[tuple[int, Path]]:
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n")
    for number, line in enumerate(lines, start=1):
        if include := INCLUDE.match(line):
            yield number, Path(include[1])


def main() -> int:
    found = list(violations(Path(__file__).resolve().parents[1] / "src"))
    for violation in found:
        print(f"src/{violation}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
