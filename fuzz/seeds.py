"""Writes the starting inputs: `seeds.py FOLDER [TARGET...]` fills FOLDER/TARGET."""

import itertools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from corpora import files, server, sql, tables

SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "arrow": files.arrow_files,
    "calls": sql.calls,
    "catalog": tables.log_entries,
    "config": server.configurations,
    "csv": files.csv_files,
    "delta": tables.delta_logs,
    "exchange": files.exchange_streams,
    "fragment": sql.fragments,
    "http": server.http_requests,
    "iceberg": tables.iceberg_files,
    "json": sql.json_texts,
    "json_file": lambda: itertools.chain(files.json_files(), (b"\0" + t for t in sql.json_texts())),
    "parquet": lambda: itertools.chain(files.parquet_files(), files.variant_files()),
    "parquet_query": files.queried_parquet_files,
    "pivot": tables.pivot_manifests,
    "query": sql.scripts,
    "remote": server.cloud_documents,
    "snappy": files.snappy_streams,
    "sql": sql.statements,
    "text": sql.typed_texts,
    "wire": server.conversations,
    "xlsx": files.workbook_parts,
    "zone": files.zone_files,
}


def write_seeds(inputs: Iterable[bytes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(data)


def main() -> None:
    for target in sys.argv[2:] or SEEDS:
        write_seeds(SEEDS[target](), Path(sys.argv[1]) / target)


if __name__ == "__main__":
    main()
