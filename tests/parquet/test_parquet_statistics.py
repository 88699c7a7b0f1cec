"""Statistics prune a row group only where the specification vouches for them."""

import math
import struct

import pytest

from support import parquet_files as raw

OLD_JAVA = {6: b"parquet-mr version 1.8.1 (build 0)"}
OLD_CPP = {6: b"parquet-cpp version 1.5.1-SNAPSHOT"}
NO_ORDERS = {7: None}
TEXT = {6: 0}
NANOS = {10: {8: {1: False, 2: {3: {}}}}}


@pytest.fixture
def server(module_server):
    return module_server


def i32(number):
    return struct.pack("<i", number)


def i64(number):
    return struct.pack("<q", number)


def f64(number):
    return struct.pack("<d", number)


def bounds(low, high):
    return {6: low, 5: high}


def deprecated_bounds(low, high):
    return {2: low, 1: high}


def count_where(client, path, condition):
    return client.value(f"SELECT count(*) FROM read_parquet('{path}') WHERE {condition}")


# Each file holds one value, which meets the condition but which a careless reader would prune.
MISLEADING = {
    "signed order of unsigned": (
        raw.INT32,
        {6: 13},
        i32(5),
        deprecated_bounds(i32(7), i32(9)),
        {},
        "c = 5",
    ),
    "signed order of text": (
        raw.BYTE_ARRAY,
        TEXT,
        raw.prefixed(b"z"),
        deprecated_bounds(b"a", b"b"),
        {},
        "c = 'z'",
    ),
    "no column order": (raw.INT32, {}, i32(5), bounds(i32(7), i32(9)), NO_ORDERS, "c = 5"),
    "unknown column order": (
        raw.INT32,
        {},
        i32(5),
        bounds(i32(7), i32(9)),
        {7: [{9: {}}]},
        "c = 5",
    ),
    "unknown logical type": (
        raw.INT32,
        {10: {99: {}}},
        i32(5),
        bounds(i32(7), i32(9)),
        {},
        "c = 5",
    ),
    "crossed bounds": (raw.INT32, {}, i32(5), bounds(i32(9), i32(7)), {}, "c = 5"),
    "wrong width": (raw.INT32, {}, i32(5), bounds(i64(7), i64(9)), {}, "c = 5"),
    "old Java text": (
        raw.BYTE_ARRAY,
        TEXT,
        raw.prefixed(b"z"),
        bounds(b"a", b"b"),
        OLD_JAVA,
        "c = 'z'",
    ),
    "old C++ decimal": (
        raw.FIXED,
        {2: 1, 6: 5, 8: 2},
        b"\5",
        bounds(b"\7", b"\7"),
        OLD_CPP,
        "c = 5",
    ),
    "half a character": (
        raw.BYTE_ARRAY,
        TEXT,
        raw.prefixed("é".encode()),
        bounds(b"a", b"\xc3"),
        {},
        "c = 'é'",
    ),
    "NaN bound": (raw.DOUBLE, {}, f64(5), bounds(f64(7), f64(math.nan)), {}, "c = 5"),
    "uncounted NaN": (raw.DOUBLE, {}, f64(math.nan), bounds(f64(1), f64(2)), {}, "c > 3"),
    "negative zero": (raw.DOUBLE, {}, f64(0), bounds(f64(-1), f64(-0.0)), {}, "c >= 0"),
    "uncounted NULL": (
        raw.INT32,
        {3: 1},
        raw.prefixed(b"\2\0"),
        bounds(i32(1), i32(2)),
        {},
        "c IS NULL",
    ),
    "nanoseconds before 1970": (
        raw.INT64,
        NANOS,
        i64(-1),
        bounds(i64(-1), i64(-1)),
        {},
        "c < '1970-01-01'",
    ),
    "INT96": (
        raw.INT96,
        {},
        i64(0) + i32(2440588),
        bounds(bytes(12), bytes(12)),
        {},
        "c = '1970-01-01'",
    ),
}


def test_misleading_statistics_are_ignored(client, tmp_path):
    for name, (physical, element, body, statistics, footer, condition) in MISLEADING.items():
        path = raw.write_column(
            tmp_path / f"{name}.parquet",
            physical,
            1,
            raw.page(1, body),
            element=element,
            chunk={12: statistics},
            footer=footer,
        )
        assert count_where(client, path, condition) == "1", name


@pytest.mark.parametrize(
    ("physical", "element", "statistics", "footer", "excluded", "included"),
    [
        (raw.INT32, {}, bounds(i32(7), i32(9)), {}, "c = 5", "c = 8"),
        (raw.INT32, {}, deprecated_bounds(i32(7), i32(9)), NO_ORDERS | OLD_JAVA, "c = 5", "c = 8"),
        (raw.INT32, {6: 13}, bounds(i32(7), i32(-1)), {}, "c = 5", "c = 3000000000"),
        (raw.BYTE_ARRAY, TEXT, bounds(b"b", b"c") | {7: False}, {}, "c = 'd'", "c = 'bb'"),
        (raw.DOUBLE, {}, bounds(f64(1), f64(2)) | {9: 0}, {7: [{2: {}}]}, "c > 3", "c > 1.5"),
        (raw.INT32, {3: 1}, {3: 0}, {}, "c IS NULL", "c = 1"),
    ],
)
def test_sound_statistics_prune(
    client, tmp_path, physical, element, statistics, footer, excluded, included
):
    path = raw.write_column(
        tmp_path / "t.parquet",
        physical,
        2,
        b"not a page",
        element=element,
        chunk={12: statistics},
        footer=footer,
    )
    assert count_where(client, path, excluded) == "0"
    query = f"SELECT count(*) FROM read_parquet('{path}') WHERE {included}"
    assert client.error(query).sqlstate == "XX001"
