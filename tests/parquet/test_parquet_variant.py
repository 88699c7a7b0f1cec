"""VARIANT columns, whole and shredded. The bytes follow the specification's VariantEncoding.md."""

import json
import random
import struct

import duckdb
import pytest

from support import parquet_files as raw
from support.parquet_files import OPTIONAL, field, group, select

VARIANT = {10: {16: {1: 1}}}
KEYS = b"\x01\x02\x00\x01\x03" + b"abb"


@pytest.fixture
def server(module_server):
    return module_server


def primitive(number, data=b""):
    return bytes([number << 2]) + data


def binaries(values, levels):
    return raw.Leaf(raw.BYTE_ARRAY, [raw.prefixed(value) for value in values], levels)


def write_whole(path, values):
    metadata = field("metadata", binaries([KEYS] * len(values), len(values)))
    column = group("c", field("value", binaries(values, len(values))), metadata, element=VARIANT)
    return raw.write_fields(path, len(values), column)


VALUES = {
    primitive(0): "null",
    primitive(1): "true",
    primitive(2): "false",
    primitive(3, b"\xff"): "-1",
    primitive(4, struct.pack("<h", -300)): "-300",
    primitive(5, struct.pack("<i", 70_000)): "70000",
    primitive(6, struct.pack("<q", -(2**63))): "-9223372036854775808",
    primitive(7, struct.pack("<d", 0.1)): "0.1",
    primitive(8, struct.pack("<Bi", 2, -150)): "-1.50",
    primitive(9, struct.pack("<Bq", 0, 10**17)): str(10**17),
    primitive(10, b"\x26" + (10**38 - 1).to_bytes(16, "little")): "0." + "9" * 38,
    primitive(11, struct.pack("<i", -1)): '"1969-12-31"',
    primitive(12, struct.pack("<q", 1)): '"1970-01-01T00:00:00.000001+00:00"',
    primitive(13, struct.pack("<q", 10**6)): '"1970-01-01T00:00:01"',
    primitive(14, struct.pack("<f", 0.1)): "0.1",
    primitive(15, raw.prefixed(b"\0\xff")): '"\\\\x00ff"',
    primitive(16, raw.prefixed('é"'.encode())): '"é\\""',
    primitive(17, struct.pack("<q", 61 * 10**6)): '"00:01:01"',
    primitive(18, struct.pack("<q", 1999)): '"1970-01-01T00:00:00.000001+00:00"',
    primitive(19, struct.pack("<q", -1)): '"1969-12-31T23:59:59.999999"',
    primitive(20, bytes(range(16))): '"00010203-0405-0607-0809-0a0b0c0d0e0f"',
    b"\x0dn/a": '"n/a"',
    b"\x02\x00\x00": "{}",
    b"\x03\x00\x00": "[]",
    # The values are not in their keys' order.
    b"\x02\x02\x00\x01\x01\x00\x02\x04\x08": '{"a": false, "bb": true}',
    # Wide counts, keys and offsets.
    b"\x5a\x01\0\0\0" + b"\x01\0" + b"\0\0\0\x01\0\0" + b"\x00": '{"bb": null}',
    b"\x17\x01\0\0\0" + b"\0\0\x01\0" + b"\x04": "[true]",
}


def test_every_kind_of_value(client, tmp_path):
    path = write_whole(tmp_path / "t.parquet", list(VALUES))
    assert [cell for (cell,) in client.rows(select(path))] == list(VALUES.values())
    assert client.value(f"SELECT DISTINCT pg_typeof(c) FROM '{path}'") == "variant"


def test_a_partly_shredded_object(client, tmp_path):
    # The rows: {"a": 7, "bb": true}, {"a": "x"}, {}, 5, a missing value, and NULL.
    rest = binaries(
        [b"\x02\x01\x01\x00\x01\x04", primitive(3, b"\5")], [(0, n) for n in (2, 1, 1, 2, 1, 0)]
    )
    untyped = binaries([b"\x05x"], [(0, n) for n in (2, 3, 2, 1, 1, 0)])
    typed = raw.Leaf(raw.INT32, [struct.pack("<i", 7)], [(0, n) for n in (3, 2, 2, 1, 1, 0)])
    shredded = group("a", field("value", untyped, OPTIONAL), field("typed_value", typed, OPTIONAL))
    column = group(
        "c",
        field("metadata", binaries([KEYS] * 5, [(0, 1)] * 5 + [(0, 0)])),
        field("value", rest, OPTIONAL),
        group("typed_value", shredded, repetition=OPTIONAL),
        repetition=OPTIONAL,
        element=VARIANT,
    )
    path = raw.write_fields(tmp_path / "t.parquet", 6, column)
    expected = ['{"a": 7, "bb": true}', '{"a": "x"}', "{}", "5", "null", None]
    assert [cell for (cell,) in client.rows(select(path))] == expected


def random_document(rng, depth):
    shape = rng.choice(["object", "object", "array", "scalar"]) if depth > 0 else "scalar"
    if shape == "object":
        return {
            key: random_document(rng, depth - 1) for key in rng.sample("abcd", rng.randint(0, 4))
        }
    if shape == "array":
        return [random_document(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice([None, True, -rng.randrange(10**6), 2.5, "é", "long " * 20])


@pytest.mark.parametrize(
    "shredding", [None, "BIGINT", "VARCHAR[]", "STRUCT(a BIGINT, b STRUCT(c VARCHAR)[])"]
)
def test_variants_from_duckdb(client, tmp_path, shredding):
    rng = random.Random(shredding or "")
    documents = [random_document(rng, 3) for _ in range(200)]
    path = tmp_path / "t.parquet"
    options = f"(FORMAT parquet, SHREDDING {{v: '{shredding}'}})" if shredding else ""
    duckdb.execute(
        f"COPY (SELECT unnest($1)::JSON::VARIANT AS v) TO '{path}' {options}",
        [[json.dumps(document) for document in documents]],
    )
    assert [json.loads(cell or "null") for (cell,) in client.rows(select(path))] == documents


def nested_arrays(depth):
    value = primitive(0)
    for _ in range(depth):
        value = b"\x07\x01" + struct.pack("<2H", 0, len(value)) + value
    return value


DAMAGED = {
    b"": "XX001",
    primitive(6, b"\1"): "XX001",
    primitive(8, struct.pack("<Bi", 39, 1)): "XX001",
    primitive(16, b"\xff" * 4): "XX001",
    primitive(40): "0A000",
    b"\x05\xff": "22021",
    b"\x02\x01\x02\x00\x01\x00": "XX001",  # A key that the metadata lacks.
    b"\x03\x01\x05\x01\x00": "XX001",  # An offset beyond the end.
    b"\x13\xff\xff\xff\xff": "XX001",
    nested_arrays(2000): "54001",
}


def test_damaged_variants(client, tmp_path):
    for number, (value, sqlstate) in enumerate(DAMAGED.items()):
        error = client.error(select(write_whole(tmp_path / f"{number}.parquet", [value])))
        assert (error.sqlstate, 'column "c"' in error.message) == (sqlstate, True), value[:20]
