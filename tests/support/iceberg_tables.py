"""Builds Iceberg tables by hand, with what no writer that installs here can be made to write.

Types and schemas are Iceberg's JSON. A row maps field ids to values, and so does a struct. Dates
and timestamps are the numbers that hold them. pyiceberg supplies the transforms and the bounds.
"""

import json
import math
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.conversions import to_bytes
from pyiceberg.transforms import parse_transform
from pyiceberg.types import NestedField
from pyroaring import BitMap64

from bench.iceberg_tables import pairs, write_manifest, write_manifest_list

DATA, POSITIONS, EQUALITIES = range(3)
PATH_ID, POSITION_ID = 2147483546, 2147483545

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz_ns": pa.timestamp("ns", "UTC"),
    "decimal(9, 2)": pa.decimal128(9, 2),
    "decimal(20, 2)": pa.decimal128(20, 2),
}


def column(field_id, name, kind, **more):
    more = {key.replace("_", "-"): value for key, value in more.items()}
    return {"id": field_id, "name": name, "type": kind, "required": False, **more}


def record(*fields):
    return {"type": "struct", "fields": list(fields)}


def shape(kind):
    return "simple" if isinstance(kind, str) else kind["type"]


def simple_fields(fields):
    """Those that are no containers, and lie in none but structs."""
    for each in fields:
        if shape(each["type"]) == "struct":
            yield from simple_fields(each["type"]["fields"])
        elif shape(each["type"]) == "simple":
            yield each


def value_of(row, field_id):
    """That of one of the simple fields."""
    if field_id in row:
        return row[field_id]
    found = (value_of(inner, field_id) for inner in row.values() if isinstance(inner, dict))
    return next((value for value in found if value is not None), None)


def _arrow_field(name, field_id, kind, nullable=True):
    if shape(kind) == "struct":
        arrow = pa.struct(_arrow_fields(kind["fields"]))
    elif shape(kind) == "list":
        arrow = pa.list_(_arrow_field("element", kind["element-id"], kind["element"]))
    elif shape(kind) == "map":
        key = _arrow_field("key", kind["key-id"], kind["key"], nullable=False)
        arrow = pa.map_(key, _arrow_field("value", kind["value-id"], kind["value"]))
    else:
        arrow = ARROW_TYPES[kind]
    return pa.field(name, arrow, nullable, {"PARQUET:field_id": str(field_id)})


def _arrow_fields(fields):
    return [_arrow_field(each["name"], each["id"], each["type"]) for each in fields]


def _by_name(value, kind):
    if value is None or shape(kind) == "simple":
        return value
    if shape(kind) == "list":
        return [_by_name(element, kind["element"]) for element in value]
    if shape(kind) == "map":
        return [(key, _by_name(item, kind["value"])) for key, item in value]
    return {each["name"]: _by_name(value.get(each["id"]), each["type"]) for each in kind["fields"]}


def _iceberg_type(kind):
    return NestedField(1, "x", kind).field_type


def _is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def _bounds(values, kind):
    ordered = [value for value in values if value is not None and not _is_nan(value)]
    if not ordered:
        return None, None
    return to_bytes(kind, min(ordered)), to_bytes(kind, max(ordered))


def _metrics(fields, rows):
    nulls, nans, lower, upper = {}, {}, {}, {}
    for each in simple_fields(fields):
        values = [value_of(row, each["id"]) for row in rows]
        nulls[each["id"]] = values.count(None)
        nans[each["id"]] = sum(map(_is_nan, values))
        ends = _bounds(values, _iceberg_type(each["type"]))
        if ends[0] is not None:
            lower[each["id"]], upper[each["id"]] = ends
    names = "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"
    return dict(zip(names, map(pairs, (nulls, nans, lower, upper)), strict=True))


def deletion_vector(positions):
    bitmap = BitMap64(positions)
    bitmap.run_optimize()
    body = b"\xd1\xd3\x39\x64" + bitmap.serialize()
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


@dataclass(eq=False)
class TableFile:
    entry: dict  # Its record in a manifest, without the partition.
    spec_id: int
    partition: tuple
    rows: list = field(default_factory=list)
    sequence: int | None = None  # Its commit's, unless it is set before.

    @property
    def path(self):
        return self.entry["file_path"]


class HandMadeTable:
    """The methods that write a file return it, and the next commit adds it."""

    def __init__(self, folder, fields, spec=(), version=3, prefix="", **avro_options):
        self.folder = Path(folder)
        self.prefix = prefix  # Of each recorded path.
        self.avro_options = avro_options
        (self.folder / "metadata").mkdir(parents=True)
        self.files = []
        self._names = 0
        self.metadata = {
            "format-version": version,
            "table-uuid": "00000000-0000-0000-0000-000000000000",
            "location": self.recorded(self.folder),
            "last-sequence-number": 0,
            "last-updated-ms": 0,
            "last-column-id": 999,
            "schemas": [],
            "partition-specs": [],
            "snapshots": [],
            "properties": {},
        }
        self.set_schema(fields)
        self.set_spec(spec)

    def recorded(self, path):
        return self.prefix + str(path)

    def set_schema(self, fields):
        schemas = self.metadata["schemas"]
        self.metadata["current-schema-id"] = len(schemas)
        schemas.append(json.loads(json.dumps({"schema-id": len(schemas), **record(*fields)})))

    @property
    def fields(self):
        return self.metadata["schemas"][-1]["fields"]

    def set_spec(self, terms):
        """Each term is a field id and a transform."""
        specs = self.metadata["partition-specs"]
        self.metadata["default-spec-id"] = self.spec_id = len(specs)
        fields = [
            {"name": f"p{i}", "field-id": 1000 + i, "source-id": source, "transform": transform}
            for i, (source, transform) in enumerate(terms)
        ]
        specs.append({"spec-id": len(specs), "fields": fields})

    def _terms(self, spec_id):
        """Each transform, with its field's id and last type."""
        schemas = self.metadata["schemas"]
        kinds = {f["id"]: f["type"] for each in schemas for f in simple_fields(each["fields"])}
        for term in self.metadata["partition-specs"][spec_id]["fields"]:
            source = term["source-id"]
            yield parse_transform(term["transform"]), source, _iceberg_type(kinds[source])

    def partition_of(self, row):
        terms = self._terms(self.spec_id)
        return tuple(each.transform(kind)(value_of(row, source)) for each, source, kind in terms)

    # ---- Files

    def _new_path(self, name):
        self._names += 1
        return self.folder / name.format(self._names)

    def add(self, path, row_count, spec_id, partition, rows=(), **entry):
        entry = {
            "file_path": self.recorded(path),
            "file_format": "PARQUET",
            "record_count": row_count,
            "file_size_in_bytes": path.stat().st_size,
            **entry,
        }
        self.files.append(TableFile(entry, spec_id, partition, list(rows)))
        return self.files[-1]

    def _write(self, fields, rows, spec_id, partition, metrics=True, group_rows=None, **entry):
        path = self._new_path("{}.parquet")
        named = [_by_name(row, record(*fields)) for row in rows]
        table = pa.Table.from_pylist(named, pa.schema(_arrow_fields(fields)))
        pq.write_table(table, path, row_group_size=group_rows, store_schema=False)
        entry |= _metrics(fields, rows) if metrics else {}
        return self.add(path, len(rows), spec_id, partition, rows, **entry)

    def append(self, rows, fields=None, **options):
        """Writes a file for each partition."""
        parts = {}
        for row in rows:
            parts.setdefault(repr(self.partition_of(row)), []).append(row)
        return [
            self._write(
                fields or self.fields, part, self.spec_id, self.partition_of(part[0]), **options
            )
            for part in parts.values()
        ]

    def delete_positions(self, targets, **options):
        """`targets` maps files of one partition to positions."""
        fields = [column(PATH_ID, "file_path", "string"), column(POSITION_ID, "pos", "long")]
        places = sorted((file.path, place) for file in targets for place in targets[file])
        rows = [{PATH_ID: path, POSITION_ID: place} for path, place in places]
        file = next(iter(targets))
        return self._write(fields, rows, file.spec_id, file.partition, content=POSITIONS, **options)

    def delete_vectors(self, targets):
        """Writes one Puffin file, whose footer lists no blob."""
        path = self._new_path("{}.puffin")
        blobs = [deletion_vector(positions) for positions in targets.values()]
        footer = b'{"blobs":[]}'
        ending = b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1"
        path.write_bytes(b"PFA1" + b"".join(blobs) + ending)
        return [
            self.add(
                path,
                len(targets[file]),
                file.spec_id,
                file.partition,
                content=POSITIONS,
                file_format="PUFFIN",
                referenced_data_file=file.path,
                content_offset=4 + sum(map(len, blobs[:i])),
                content_size_in_bytes=len(blobs[i]),
            )
            for i, file in enumerate(targets)
        ]

    def delete_equal(self, ids, rows, spec_id=0, partition=(), fields=None, **options):
        options |= {"content": EQUALITIES, "equality_ids": ids}
        return self._write(fields or self.fields, rows, spec_id, partition, **options)

    # ---- Commits

    def _write_manifest(self, files):
        kinds = [each.result_type(kind) for each, _, kind in self._terms(files[0].spec_id)]

        def stored(value, kind):
            return value if value is None or isinstance(value, int) else to_bytes(kind, value)

        def entry(file):
            values = map(stored, file.partition, kinds)
            partition = {f"p{i}": value for i, value in enumerate(values)}
            own = None if file.sequence == files[0].sequence else file.sequence
            data_file = {**file.entry, "partition": partition}
            return {"status": 1, "sequence_number": own, "data_file": data_file}

        def summary(values, kind):
            lower, upper = _bounds(values, kind)
            flags = {"contains_null": None in values, "contains_nan": any(map(_is_nan, values))}
            return {**flags, "lower_bound": lower, "upper_bound": upper}

        path = self._new_path("metadata/{}.avro")
        has_bytes = {"string", "binary", "float", "double", "decimal"}
        avro_kinds = ["bytes" if str(kind).split("(")[0] in has_bytes else "long" for kind in kinds]
        write_manifest(path, avro_kinds, map(entry, files), **self.avro_options)
        partitions = zip(*(file.partition for file in files), strict=True)
        return {
            "manifest_path": self.recorded(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": files[0].spec_id,
            "content": min(files[0].entry.get("content", DATA), 1),
            "sequence_number": files[0].sequence,
            "added_files_count": len(files),
            "added_rows_count": sum(file.entry["record_count"] for file in files),
            "partitions": list(map(summary, partitions, kinds)),
        }

    def commit(self, manifest_files=1000):
        """Writes all manifests anew. The snapshot's id, sequence number and second are the same."""
        number = self.metadata["last-sequence-number"] = self.metadata["last-sequence-number"] + 1
        groups = {}
        for file in self.files:
            file.sequence = number if file.sequence is None else file.sequence
            groups.setdefault((file.spec_id, "content" in file.entry), []).append(file)
        self.manifests = [
            self._write_manifest(files[first : first + manifest_files])
            for files in groups.values()
            for first in range(0, len(files), manifest_files)
        ]
        path = self._new_path("metadata/snap-{}.avro")
        write_manifest_list(path, reversed(self.manifests), **self.avro_options)
        self.metadata["current-snapshot-id"] = number
        self.metadata["snapshots"].append(
            {
                "snapshot-id": number,
                "parent-snapshot-id": number - 1 or None,
                "sequence-number": number,
                "timestamp-ms": 1000 * number,
                "schema-id": self.metadata["current-schema-id"],
                "manifest-list": self.recorded(path),
            }
        )
        return self.save()

    def save(self):
        path = self._new_path("metadata/v{}.metadata.json")
        path.write_text(json.dumps(self.metadata))
        return path

    def scan(self, options=""):
        return f"iceberg_scan('{self.folder}'{options and ', '}{options})"
