"""Writes Iceberg's metadata directly, and generates tables of very many files to plan."""

import json
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

Record = dict[str, Any]

ROWS_PER_FILE = 10
FILES_PER_DAY = 100
FIRST_PARTITION_FIELD = 1000


def _field(name: str, field_id: int, kind: Any) -> Record:
    return {"name": name, "field-id": field_id, "type": ["null", kind], "default": None}


def _record(name: str, *fields: Record) -> Record:
    return {"type": "record", "name": name, "fields": list(fields)}


def _array(items: Any) -> Record:
    return {"type": "array", "items": items}


def _metrics(name: str, field_id: int, kind: str) -> Record:
    pair = _record(f"{name}_pair", {"name": "key", "type": "int"}, {"name": "value", "type": kind})
    return _field(name, field_id, _array(pair))


def pairs(values: Mapping[int, Any]) -> list[Record]:
    """A map by field id, as manifests hold one."""
    return [{"key": key, "value": value} for key, value in values.items()]


def write_manifest(
    path: Path, partition_kinds: Sequence[Any], entries: Iterable[Record], **options: Any
) -> None:
    """The partition's fields are named p0, p1 and so on. `options` are fastavro's."""
    partition = [
        _field(f"p{i}", FIRST_PARTITION_FIELD + i, kind) for i, kind in enumerate(partition_kinds)
    ]
    data_file = _record(
        "data_file",
        _field("content", 134, "int"),
        _field("file_path", 100, "string"),
        _field("file_format", 101, "string"),
        _field("partition", 102, _record("partition", *partition)),
        _field("record_count", 103, "long"),
        _field("file_size_in_bytes", 104, "long"),
        _metrics("column_sizes", 108, "long"),
        _metrics("value_counts", 109, "long"),
        _metrics("null_value_counts", 110, "long"),
        _metrics("nan_value_counts", 137, "long"),
        _metrics("lower_bounds", 125, "bytes"),
        _metrics("upper_bounds", 128, "bytes"),
        _field("key_metadata", 131, "bytes"),
        _field("equality_ids", 135, _array("int")),
        _field("referenced_data_file", 143, "string"),
        _field("content_offset", 144, "long"),
        _field("content_size_in_bytes", 145, "long"),
    )
    schema = _record(
        "manifest_entry",
        _field("status", 0, "int"),
        _field("sequence_number", 3, "long"),
        _field("data_file", 2, data_file),
    )
    with path.open("wb") as file:
        fastavro.writer(file, schema, entries, **options)


def write_manifest_list(path: Path, manifests: Iterable[Record], **options: Any) -> None:
    summary = _record(
        "summary",
        _field("contains_null", 509, "boolean"),
        _field("contains_nan", 518, "boolean"),
        _field("lower_bound", 510, "bytes"),
        _field("upper_bound", 511, "bytes"),
    )
    schema = _record(
        "manifest_file",
        _field("manifest_path", 500, "string"),
        _field("manifest_length", 501, "long"),
        _field("partition_spec_id", 502, "int"),
        _field("content", 517, "int"),
        _field("sequence_number", 515, "long"),
        _field("added_files_count", 504, "int"),
        _field("added_rows_count", 512, "long"),
        _field("partitions", 507, _array(summary)),
    )
    with path.open("wb") as file:
        fastavro.writer(file, schema, manifests, **options)


# ---- A table of very many files

_COLUMNS = [
    ("id", "long", pa.int64()),
    ("amount", "double", pa.float64()),
    ("note", "string", pa.string()),
    ("day", "int", pa.int32()),
]


def _add_day(folder: Path, day: int, file_count: int) -> Record:
    """A manifest of a day's files, which are all links to one."""
    ids = range(day * ROWS_PER_FILE, (day + 1) * ROWS_PER_FILE)
    columns = [ids, [float(i) for i in ids], [f"note {i:08}" for i in ids], [day] * len(ids)]
    schema = pa.schema(
        pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})
        for number, (name, _, kind) in enumerate(_COLUMNS, 1)
    )
    paths = [folder / "data" / f"day={day}" / f"{i:05}.parquet" for i in range(file_count)]
    paths[0].parent.mkdir(parents=True)
    pq.write_table(pa.table(columns, schema=schema), paths[0])
    for path in paths[1:]:
        os.link(paths[0], path)

    def bounds(i: int) -> list[Record]:
        values = struct.pack("<q", i), struct.pack("<d", i), f"note {i:08}".encode(), day_bytes
        return pairs(dict(enumerate(values, 1)))

    def counts(count: int) -> list[Record]:
        return pairs(dict.fromkeys(range(1, len(_COLUMNS) + 1), count))

    day_bytes = struct.pack("<i", day)
    shared = {
        "file_format": "PARQUET",
        "partition": {"p0": day},
        "record_count": ROWS_PER_FILE,
        "file_size_in_bytes": paths[0].stat().st_size,
        "column_sizes": counts(100),
        "value_counts": counts(ROWS_PER_FILE),
        "null_value_counts": counts(0),
        "lower_bounds": bounds(ids[0]),
        "upper_bounds": bounds(ids[-1]),
    }
    manifest = folder / "metadata" / f"day-{day}.avro"
    entries = ({"status": 1, "data_file": {**shared, "file_path": str(path)}} for path in paths)
    write_manifest(manifest, ["int"], entries, codec="deflate")
    summary = {"contains_null": False, "lower_bound": day_bytes, "upper_bound": day_bytes}
    return {
        "manifest_path": str(manifest),
        "manifest_length": manifest.stat().st_size,
        "partition_spec_id": 0,
        "sequence_number": 1,
        "added_files_count": file_count,
        "added_rows_count": file_count * ROWS_PER_FILE,
        "partitions": [summary],
    }


def write_iceberg_table(folder: Path, file_count: int) -> None:
    """A filter such as `day = 7` leaves FILES_PER_DAY files and one manifest. So does `id = 75`,
    but only after all manifests have been read. A copy needs `allow_moved_paths`."""
    folder = folder.resolve()
    (folder / "metadata").mkdir(parents=True)
    manifests = [
        _add_day(folder, day, min(FILES_PER_DAY, file_count - first))
        for day, first in enumerate(range(0, file_count, FILES_PER_DAY))
    ]
    manifest_list = folder / "metadata" / "snap-1.avro"
    write_manifest_list(manifest_list, reversed(manifests), codec="deflate")
    fields = [
        {"id": number, "name": name, "type": kind, "required": False}
        for number, (name, kind, _) in enumerate(_COLUMNS, 1)
    ]
    by_day = {"source-id": 4, "field-id": FIRST_PARTITION_FIELD, "transform": "identity"}
    snapshot = {"snapshot-id": 1, "sequence-number": 1, "timestamp-ms": 0}
    metadata = {
        "format-version": 2,
        "table-uuid": "00000000-0000-0000-0000-000000000000",
        "location": str(folder),
        "last-sequence-number": 1,
        "last-updated-ms": 0,
        "last-column-id": len(fields),
        "current-schema-id": 0,
        "schemas": [{"type": "struct", "schema-id": 0, "fields": fields}],
        "default-spec-id": 0,
        "partition-specs": [{"spec-id": 0, "fields": [{"name": "day", **by_day}]}],
        "current-snapshot-id": 1,
        "snapshots": [{**snapshot, "manifest-list": str(manifest_list)}],
    }
    (folder / "metadata" / "v1.metadata.json").write_text(json.dumps(metadata))
