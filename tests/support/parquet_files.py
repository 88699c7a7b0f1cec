"""What the Parquet tests share: comparing a scan with Arrow data, and files that no writer makes.

A struct is a dict from field id to value, with the ids of the specification's parquet.thrift.
"""

import dataclasses
import struct

from support.arrow_values import assert_rows_match

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)


def select(path, columns=None):
    names = ", ".join(f'"{name}"' for name in columns) if columns else "*"
    return f"SELECT {names} FROM read_parquet('{path}')"


def assert_reads_as(client, path, table):
    assert_rows_match(client.rows(select(path, table.column_names)), table)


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
    row_group = {1: [{2: 0, 3: metadata | (chunk or {})}], 2: size, 3: rows}
    return _write_file(
        path, pages, {1: 1, 2: schema, 3: rows, 4: [row_group], 7: [{1: {}}]} | (footer or {})
    )


def _write_file(path, pages, footer):
    tail = _thrift(footer)[1]
    path.write_bytes(b"PAR1" + pages + tail + struct.pack("<I", len(tail)) + b"PAR1")
    return path


@dataclasses.dataclass
class Leaf:
    """Plain values, and either a (repetition, definition) pair for each entry or their number."""

    physical: int
    values: list[bytes]
    levels: list[tuple[int, int]] | int
    bit_packed: bool = False

    def page(self, highest_levels):
        count = self.levels if isinstance(self.levels, int) else len(self.levels)
        body = b""
        for kind, highest in enumerate(highest_levels):
            if highest > 0:
                body += self._encode([pair[kind] for pair in self.levels], highest.bit_length())
        encoding = 4 if self.bit_packed else 3
        header = {5: {1: count, 2: 0, 3: encoding, 4: encoding}}
        return count, page(count, body + b"".join(self.values), header=header)

    def _encode(self, levels, bits):
        if not self.bit_packed:
            return prefixed(b"".join(bytes([2, level]) for level in levels))
        digits = "".join(f"{level:0{bits}b}" for level in levels)
        return bytes(int(digits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(digits), 8))


def field(name, leaf, repetition=REQUIRED, element=None):
    return {1: leaf.physical, 3: repetition, 4: name.encode()} | (element or {}), leaf


def group(name, *children, repetition=REQUIRED, element=None):
    return {3: repetition, 4: name.encode(), 5: len(children)} | (element or {}), children


def write_fields(path, rows, *fields):
    """Writes one row group of any schema, which `field` and `group` describe."""
    schema, chunks, pages = [], [], bytearray()

    def walk(node, repetition, definition):
        element, below = node
        schema.append(element)
        levels = (repetition + (element[3] == REPEATED), definition + (element[3] != REQUIRED))
        if not isinstance(below, Leaf):
            for child in below:
                walk(child, *levels)
            return
        count, data = below.page(levels)
        place = {6: len(data), 7: len(data), 9: 4 + len(pages)}
        chunks.append({2: 0, 3: {1: below.physical, 2: [0], 4: 0, 5: count} | place})
        pages.extend(data)

    walk(group("root", *fields), 0, 0)
    row_group = {1: chunks, 2: len(pages), 3: rows}
    return _write_file(path, bytes(pages), {1: 1, 2: schema, 3: rows, 4: [row_group]})
