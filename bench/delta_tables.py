"""Generates Delta tables of very many files, to measure how long they take to plan."""

import json
import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROWS_PER_FILE = 10
FILES_PER_DAY = 100
COLUMNS = {"id": "long", "amount": "double", "note": "string", "day": "integer"}

_TEXT_MAP = pa.map_(pa.string(), pa.string())
_CHECKPOINT_FIELDS = {
    "protocol": [("minReaderVersion", pa.int32()), ("minWriterVersion", pa.int32())],
    "metaData": [
        ("id", pa.string()),
        ("format", pa.struct([("provider", pa.string()), ("options", _TEXT_MAP)])),
        ("schemaString", pa.string()),
        ("partitionColumns", pa.list_(pa.string())),
        ("configuration", _TEXT_MAP),
    ],
    "add": [
        ("path", pa.string()),
        ("partitionValues", _TEXT_MAP),
        ("size", pa.int64()),
        ("modificationTime", pa.int64()),
        ("dataChange", pa.bool_()),
        ("stats", pa.string()),
    ],
}


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _opening_actions() -> list[dict[str, Any]]:
    fields = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in COLUMNS.items()]
    metadata = {
        "id": "00000000-0000-4000-8000-000000000000",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": _compact({"type": "struct", "fields": fields}),
        "partitionColumns": ["day"],
        "configuration": {},
    }
    return [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]


def _add_day(folder: Path, day: int, file_count: int) -> list[dict[str, Any]]:
    """A day's files are links to one, so that the table is quick to make and small on a disk."""
    ids = range(day * ROWS_PER_FILE, (day + 1) * ROWS_PER_FILE)
    rows: dict[str, list[Any]] = {
        "id": list(ids),
        "amount": [i / 4 for i in ids],
        "note": [f"note {i}" for i in ids],
    }
    stats = {
        "numRecords": ROWS_PER_FILE,
        "minValues": {name: min(values) for name, values in rows.items()},
        "maxValues": {name: max(values) for name, values in rows.items()},
        "nullCount": dict.fromkeys(rows, 0),
    }
    ending = "6f1c2a9e-52b7-4c0d-9e3a-7d41b8f05c62-c000.snappy.parquet"
    paths = [f"day={day}/part-{number:05}-{ending}" for number in range(file_count)]
    first = folder / paths[0]
    first.parent.mkdir()
    pq.write_table(pa.table(rows), first)
    for path in paths[1:]:
        os.link(first, folder / path)
    add = {
        "partitionValues": {"day": str(day)},
        "size": first.stat().st_size,
        "modificationTime": 0,
        "dataChange": True,
        "stats": _compact(stats),
    }
    return [{"add": {"path": path, **add}} for path in paths]


def write_delta_table(
    folder: Path, file_count: int, commit_count: int = 100, has_checkpoint: bool = False
) -> None:
    """A filter such as `day = 7` or `id = 75` leaves FILES_PER_DAY files."""
    log = folder / "_delta_log"
    log.mkdir(parents=True)
    actions = _opening_actions()
    for day, first in enumerate(range(0, file_count, FILES_PER_DAY)):
        actions += _add_day(folder, day, min(FILES_PER_DAY, file_count - first))
    ends = [2 + file_count * (version + 1) // commit_count for version in range(commit_count)]
    for version, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        lines = "".join(_compact(action) + "\n" for action in actions[start:end])
        (log / f"{version:020}.json").write_text(lines)
    if has_checkpoint:
        version = commit_count - 1
        schema = pa.schema({name: pa.struct(fields) for name, fields in _CHECKPOINT_FIELDS.items()})
        rows = pa.Table.from_pylist(actions, schema)
        pq.write_table(rows, log / f"{version:020}.checkpoint.parquet")
        (log / "_last_checkpoint").write_text(_compact({"version": version, "size": len(actions)}))
