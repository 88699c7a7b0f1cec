"""What the Parquet tests share: comparing a scan with Arrow data, and files that no writer makes.

A struct is a dict from field id to value, with the ids of the specification's parquet.thrift.
"""

import datetime
import decimal
import struct
import uuid

import numpy as np
import pyarrow as pa

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
EPOCH = datetime.datetime(1970, 1, 1)
UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def select(path, columns=None):
    names = ", ".join(f'"{name}"' for name in columns) if columns else "*"
    return f"SELECT {names} FROM read_parquet('{path}')"


def assert_reads_as(client, path, table):
    rows = client.rows(select(path, table.column_names))
    assert len(rows) == table.num_rows
    for position, field in enumerate(table.schema):
        cells = [row[position] for row in rows]
        if pa.types.is_floating(field.type):  # Either side may pick any digits that round-trip.
            parse = float if field.type == pa.float64() else lambda cell: float(np.float32(cell))
            cells = [cell and repr(parse(cell)) for cell in cells]
        expected = _texts(table.column(position))
        wrong = next((row for row, cell in enumerate(cells) if cell != expected[row]), None)
        assert wrong is None, f"{field}, row {wrong}: {cells[wrong]!r}, not {expected[wrong]!r}"


def _texts(column):
    kind = column.type
    if pa.types.is_floating(kind):
        return [None if v is None else repr(v) for v in column.cast(pa.float64()).to_pylist()]
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        numbers = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
        return [None if number is None else _time_text(number, kind) for number in numbers]
    return [None if value is None else _text(value) for value in column.to_pylist()]


def _time_text(number, kind):
    micros = number * 10**6 // UNITS_PER_SECOND[kind.unit]
    moment = EPOCH + datetime.timedelta(microseconds=micros)
    text = moment.isoformat(" ", "microseconds").rstrip("0").rstrip(".")
    if pa.types.is_time(kind):
        return text.split(" ")[1]
    return text + "+00" if kind.tz else text


def _text(value):
    if isinstance(value, bool):
        return "t" if value else "f"
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    assert isinstance(value, int | str | datetime.date | uuid.UUID)
    return str(value)


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def _thrift(value):
    """The compact protocol's type number and bytes."""
    if isinstance(value, bool):
        return (1 if value else 2), b""
    if isinstance(value, int):
        return 6, varint(value * 2 if value >= 0 else -value * 2 - 1)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        items = [_thrift(item) for item in value]
        header = bytes([0xF0 | items[0][0]]) + varint(len(items))
        return 9, header + b"".join(data for _, data in items)
    fields = [(number, *_thrift(field)) for number, field in value.items() if field is not None]
    return 12, b"".join(bytes([kind]) + varint(n * 2) + data for n, kind, data in fields) + b"\0"


def page(count, body, encoding=0, header=None):
    """A version 1 data page."""
    fields = {1: 0, 2: len(body), 3: len(body), 5: {1: count, 2: encoding, 3: 3, 4: 3}}
    return _thrift(fields | (header or {}))[1] + body


def dictionary_page(count, body):
    return page(count, body, header={1: 2, 5: None, 7: {1: count, 2: 0}})


def prefixed(*strings):
    return b"".join(struct.pack("<I", len(string)) + string for string in strings)


def write_column(path, physical, rows, pages, *, element=None, chunk=None, footer=None):
    """Writes one required column "c". The dicts replace fields of the structs that they name."""
    size = len(pages)
    metadata = {1: physical, 2: [0], 3: [b"c"], 4: 0, 5: rows, 6: size, 7: size, 9: 4}
    schema = [{4: b"root", 5: 1}, {1: physical, 3: 0, 4: b"c"} | (element or {})]
    group = {1: [{2: 0, 3: metadata | (chunk or {})}], 2: size, 3: rows}
    tail = _thrift({1: 1, 2: schema, 3: rows, 4: [group], 7: [{1: {}}]} | (footer or {}))[1]
    path.write_bytes(b"PAR1" + pages + tail + struct.pack("<I", len(tail)) + b"PAR1")
    return path
