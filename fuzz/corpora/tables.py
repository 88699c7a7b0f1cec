"""Seeds from the tables that the tests keep: log entries, metadata, manifests and vectors."""

import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from pyroaring import BitMap64

DATASTORES = Path(__file__).parents[2] / "tests" / "datastores"
DELTA_TABLES = DATASTORES.with_name("delta")
ICEBERG_TABLES = DATASTORES.with_name("iceberg")
PUFFIN_START_BYTES = 8  # Its magic, and the first vector's length.
AVRO_MAGIC = b"Obj\1"
AVRO_SYNC_BYTES = 16


def log_entries() -> Iterator[bytes]:
    """What follows each entry's checksum, with the number that fuzz_catalog.c expects."""
    grants = b'"grants":[{"to":-1,"privileges":"arU","maker":3,"files":"f"}],"id":'
    for path in sorted(DATASTORES.glob("*/_tarn/log/*.json")):
        entry = re.sub(rb'^.*?"number":\d+', b'"number":2', path.read_bytes(), count=1)
        yield entry
        yield entry.replace(b'"id":', grants, 1)


def _read_count(file: io.BytesIO) -> int:
    number, shift = 0, 0
    while (byte := file.read(1)[0]) >= 128:
        number, shift = number | (byte & 127) << shift, shift + 7
    return (number | byte << shift) >> 1


def _read_bytes(file: io.BytesIO) -> bytes:
    return file.read(_read_count(file))


def _count(number: int) -> bytes:
    rest, encoded = number << 1, b""
    while rest >= 128:
        rest, encoded = rest >> 7, encoded + bytes([rest & 127 | 128])
    return encoded + bytes([rest])


def _counted(data: bytes) -> bytes:
    return _count(len(data)) + data


def _laid_bare(avro: bytes) -> bytes:
    """An Avro file of one block without its compression and checksum, which hide the records."""
    file = io.BytesIO(avro.removeprefix(AVRO_MAGIC))
    header = {_read_bytes(file): _read_bytes(file) for _ in range(_read_count(file))}
    end_of_header, sync = file.read(1), file.read(AVRO_SYNC_BYTES)
    record_count, records = _read_count(file), _read_bytes(file)
    if header.pop(b"avro.codec", None) == b"deflate":
        records = zlib.decompress(records, -zlib.MAX_WBITS)
    header.pop(b"tarn.records-crc32", None)
    pairs = b"".join(_counted(key) + _counted(value) for key, value in header.items())
    block = _count(record_count) + _counted(records) + sync
    return AVRO_MAGIC + _count(len(header)) + pairs + end_of_header + sync + block


def iceberg_files() -> Iterator[bytes]:
    """A table's metadata, and one of its Avro files or deletion vectors."""
    for folder in sorted(ICEBERG_TABLES.glob("*/metadata")):
        metadata = max(folder.glob("*.metadata.json")).read_bytes()
        for avro in sorted(folder.glob("*.avro")):
            yield metadata + b"\0" + _laid_bare(avro.read_bytes())
        for puffin in sorted(folder.parent.rglob("*.puffin")):
            yield metadata + b"\0" + puffin.read_bytes()[PUFFIN_START_BYTES:]
    for positions in (range(0, 20_000, 3), range(60_000, 70_000)):
        bitmap = BitMap64(positions)
        bitmap.run_optimize()
        yield b"\0\xd1\xd3\x39\x64" + bitmap.serialize()
    for folder in sorted(DATASTORES.rglob("metadata")):
        metadata = max(folder.glob("*.metadata.json")).read_bytes()
        for avro in sorted(folder.glob("*.avro")):
            yield metadata + b"\0" + avro.read_bytes()
            yield metadata + b"\0" + _laid_bare(avro.read_bytes())


def delta_logs() -> Iterator[bytes]:
    """A table's commits as one, alone and with each checkpoint or file of deletion vectors."""
    for log in sorted(DELTA_TABLES.glob("*/_delta_log")):
        commits = b"\n".join(path.read_bytes() for path in sorted(log.glob("*.json")))
        yield commits
        for path in sorted([*log.rglob("*.parquet"), *log.parent.rglob("*.bin")]):
            yield commits + b"\0" + path.read_bytes()


def pivot_manifests() -> Iterator[bytes]:
    yield b'{"version": 0}'
    yield (
        b'{"version": 3, "table_format": "iceberg",'
        b' "schemas": [{"name": "main", "table_ids": {"a": "1", "b\\u00e9": "2"}}, {"name": "s"}],'
        b' "table_locations": {"1": "1", "2": "deep/er"},'
        b' "dropped_tables": [{"id": "3", "location": "3", "dropped_at_ms": 1, "retention_ms": 2}]}'
    )
