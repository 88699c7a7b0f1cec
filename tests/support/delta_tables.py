"""Builds Delta tables by hand, after PROTOCOL.md, for what no writer that installs here makes."""

import json
import struct
import uuid
import zlib
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

_Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
_VECTOR_MAGIC = 1681511377
_TEXT_MAP = pa.map_(pa.string(), pa.string())


def _struct(**fields):
    return pa.struct(fields.items())


_VECTOR = _struct(
    storageType=pa.string(),
    pathOrInlineDv=pa.string(),
    offset=pa.int32(),
    sizeInBytes=pa.int32(),
    cardinality=pa.int64(),
)
_ADD = {
    "path": pa.string(),
    "partitionValues": _TEXT_MAP,
    "size": pa.int64(),
    "stats": pa.string(),
    "deletionVector": _VECTOR,
}
_OTHER_ACTIONS = {
    "remove": _struct(path=pa.string(), deletionVector=_VECTOR),
    "protocol": _struct(minReaderVersion=pa.int32(), readerFeatures=pa.list_(pa.string())),
    "metaData": _struct(
        id=pa.string(),
        schemaString=pa.string(),
        partitionColumns=pa.list_(pa.string()),
        configuration=_TEXT_MAP,
    ),
    "sidecar": _struct(path=pa.string(), sizeInBytes=pa.int64()),
}


def field(name, kind, nullable=True, **metadata):
    """`physical` and `id` stand for the keys of column mapping."""
    keys = {"physical": "delta.columnMapping.physicalName", "id": "delta.columnMapping.id"}
    metadata = {keys.get(key, key): value for key, value in metadata.items()}
    return {"name": name, "type": kind, "nullable": nullable, "metadata": metadata}


def record(*fields):
    return {"type": "struct", "fields": list(fields)}


def protocol(*features, version=None):
    action = {"minReaderVersion": version or (3 if features else 1), "minWriterVersion": 7}
    return {"protocol": action | ({"readerFeatures": list(features)} if features else {})}


def metadata(*fields, partition_by=(), properties=None):
    action = {
        "id": "5d2c8f0e-3b1a-4c7d-9e6f-0a1b2c3d4e5f",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps(record(*fields)),
        "partitionColumns": list(partition_by),
        "configuration": properties or {},
    }
    return {"metaData": action}


def changed(action, **changes):
    return {kind: members | changes for kind, members in action.items()}


def removal(add):
    return {"remove": {key: add["add"].get(key) for key in ("path", "deletionVector")}}


def z85(data):
    data += bytes(-len(data) % 4)
    numbers = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(_Z85[n // 85**power % 85] for n in numbers for power in range(4, -1, -1))


def _serialized(rows):
    bitmap = BitMap64(rows)
    bitmap.run_optimize()
    return struct.pack("<I", _VECTOR_MAGIC) + bitmap.serialize()


def _descriptor(storage, text, rows):
    return {
        "storageType": storage,
        "pathOrInlineDv": text,
        "sizeInBytes": len(_serialized(rows)),
        "cardinality": len(rows),
    }


def inline_vector(rows):
    return _descriptor("i", z85(_serialized(rows)), rows)


class HandTable:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.log = self.folder / "_delta_log"
        self.log.mkdir(parents=True)
        self.version = -1
        self.scan = self.scan_with()

    def scan_with(self, *options):
        return f"delta_scan({', '.join([repr(str(self.folder)), *options])})"

    def commit_path(self, version):
        return self.log / f"{version:020}.json"

    def commit(self, *actions):
        self.version += 1
        self.write_json(self.commit_path(self.version).name, actions)

    def write_json(self, name, actions):
        (self.log / name).write_text("".join(json.dumps(action) + "\n" for action in actions))

    def write_parquet(self, name, actions, **more_of_add):
        """A checkpoint, a part of one or a sidecar. Gives the action that names the last."""
        schema = pa.schema({"add": _struct(**_ADD, **more_of_add), **_OTHER_ACTIONS})
        path = self.log / name
        path.parent.mkdir(exist_ok=True)
        pq.write_table(pa.Table.from_pylist(actions, schema), path)
        return {"sidecar": {"path": quote(path.name), "sizeInBytes": path.stat().st_size}}

    def add(self, name, rows, stats=None, writing=None, **members):
        """Writes a data file, and gives the action that adds it."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(rows), path, **(writing or {}))
        action = {"path": quote(name), "partitionValues": {}, "size": path.stat().st_size}
        return {"add": action | ({"stats": json.dumps(stats)} if stats else {}) | members}

    def write_vectors(self, *row_sets, prefix=""):
        """Writes one file of deletion vectors, and gives its path and their descriptors."""
        name = uuid.uuid4()
        contents, descriptors = b"\1", []
        for rows in row_sets:
            descriptor = _descriptor("u", prefix + z85(name.bytes), rows)
            descriptors.append(descriptor | {"offset": len(contents)})
            data = _serialized(rows)
            contents += struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data))
        path = self.folder / prefix / f"deletion_vector_{name}.bin"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)
        return path, descriptors
