"""A damaged Parquet file gives one clear error, and never a crash, a hang or a huge allocation."""

import os
import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import parquet_files as raw
from support.client import QueryError
from support.parquet_files import select

SEVEN = struct.pack("<i", 7)
LARGEST = 2**31 - 1
OPTIONAL = {3: 1}


@pytest.fixture
def server(module_server):
    return module_server


def assert_fails(client, path, sqlstate, cause):
    error = client.error(select(path))
    assert error.sqlstate == sqlstate, error.message
    assert path.name in error.message
    assert cause in error.message.replace(str(path), "")
    return error


def assert_chunk_fails(client, path, sqlstate, cause):
    assert 'row group 0, column "c"' in assert_fails(client, path, sqlstate, cause).message


@pytest.mark.parametrize(
    ("physical", "element", "body"),
    [
        (raw.INT32, {6: 15}, struct.pack("<i", 300)),
        (raw.INT32, {6: 12}, struct.pack("<i", -1)),
        (raw.INT32, {6: 5, 8: 2}, struct.pack("<i", 100)),
        (raw.INT64, {6: 5, 8: 18}, struct.pack("<q", -(10**18))),
        (raw.FIXED, {2: 2, 6: 5, 8: 4}, struct.pack(">h", 10_000)),
        (raw.BYTE_ARRAY, {6: 5, 8: 38}, raw.prefixed(b"\x01" + bytes(16))),
        (raw.INT32, {6: 7}, struct.pack("<i", 86_400_001)),
        (raw.INT64, {6: 9}, struct.pack("<q", 2**62)),
        (raw.INT96, {}, struct.pack("<qi", 0, LARGEST)),
    ],
)
def test_values_outside_their_type(client, tmp_path, physical, element, body):
    path = raw.write_column(tmp_path / "t.parquet", physical, 1, raw.page(1, body), element=element)
    assert_chunk_fails(client, path, "XX001", "out of range")


def test_text_must_be_utf8(client, tmp_path):
    # The halves of a character are not text, though they are when joined.
    cases = [[b"\xff"], [b"a" * 200 + b"\xe6\x9d"], [b"\xc3", b"\xa9"], [b"\xc3", b"a" * 0xA9]]
    encodings = [None, "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
    for number, strings in enumerate(cases):
        for encoding in encodings:
            path = tmp_path / f"{number}{encoding}.parquet"
            table = pa.table({"c": pa.array(strings).view(pa.string())})
            pq.write_table(table, path, use_dictionary=not encoding, column_encoding=encoding)
            assert_chunk_fails(client, path, "22021", "UTF8")


DAMAGED_CHUNKS = {
    "outside the file": (raw.page(1, SEVEN), {"chunk": {7: 2**62}}),
    "more than its column": (raw.page(1, SEVEN, header={3: LARGEST}), {}),
    "snappy data do not hold": (raw.page(1, SEVEN, header={2: LARGEST}), {"chunk": {4: 1}}),
    "zstd data do not hold": (
        raw.page(1, pa.compress(SEVEN, "zstd", asbytes=True), header={2: 10**6}),
        {"chunk": {4: 6}},
    ),
    "brotli data is damaged": (raw.page(1, SEVEN), {"chunk": {4: 4}}),
    "gzip data is damaged": (raw.page(1, SEVEN), {"chunk": {4: 2}}),
    "checksum": (raw.page(1, SEVEN, header={4: 1}), {}),
    "more rows": (raw.page(2, SEVEN * 2), {}),
    "before the last row": (raw.page(0, b""), {}),
    "end early": (raw.dictionary_page(LARGEST, SEVEN), {}),
    "needs a dictionary": (raw.page(1, b"\1\2\0", encoding=8), {}),
    "two dictionaries": (raw.dictionary_page(1, SEVEN) * 2, {}),
    "an entry": (raw.dictionary_page(1, SEVEN) + raw.page(1, b"\1\2\1", encoding=8), {}),
    "levels": (raw.page(1, raw.prefixed(b"\2\2") + SEVEN), {"element": OPTIONAL}),
    "count none": (
        raw.page(1, raw.prefixed(b"\2\0")),
        {"element": OPTIONAL, "chunk": {12: {3: 0}}},
    ),
    "page header": (b"\x9c" * 100_000, {}),  # Structs within structs.
}


def test_damaged_chunks(client, tmp_path):
    for number, (cause, (pages, changes)) in enumerate(DAMAGED_CHUNKS.items()):
        path = raw.write_column(tmp_path / f"{number}.parquet", raw.INT32, 1, pages, **changes)
        assert_chunk_fails(client, path, "XX001", cause)


def test_unsupported_features_are_named(client, tmp_path):
    def write(name, encoding=0, **changes):
        pages = raw.page(1, SEVEN, encoding)
        return raw.write_column(tmp_path / f"{name}.parquet", raw.INT32, 1, pages, **changes)

    assert_chunk_fails(client, write("a", encoding=10), "0A000", "ALP")
    assert_chunk_fails(client, write("b", chunk={4: 3}), "0A000", "lzo")
    assert_fails(client, write("c", footer={8: {1: {}}}), "0A000", "encrypted")
    path = write("d")
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PARE"))
    assert_fails(client, path, "0A000", "encrypted")


def test_claims_beyond_the_budget(start_server, tmp_path):
    client = start_server(workers=1, memory="32m").connect()
    pages = raw.page(1, bytes(1000), header={2: LARGEST})
    path = raw.write_column(tmp_path / "page.parquet", raw.INT32, 1, pages, chunk={4: 4})
    assert_chunk_fails(client, path, "53200", "memory budget")
    path = tmp_path / "footer.parquet"
    with path.open("wb") as file:
        file.seek(10**8)
        file.write(struct.pack("<I", 10**8 - 4) + b"PAR1")
    assert_fails(client, path, "53200", "memory budget")


def test_what_is_not_a_file(client, tmp_path):
    os.mkfifo(tmp_path / "pipe.parquet")
    assert "pipe.parquet" in client.error(select(tmp_path / "pipe.parquet")).message
    assert client.error(select(tmp_path / "absent.parquet")).sqlstate == "58P01"


def sample_file(path, version, compression):
    numbers = [None if n % 7 == 0 else n * n for n in range(60)]
    texts = [None if n is None else f"text number {n % 13}" for n in numbers]
    encodings = {
        "plain": "PLAIN",
        "delta": "DELTA_BINARY_PACKED",
        "split": "BYTE_STREAM_SPLIT",
        "text": "PLAIN",
        "lengths": "DELTA_LENGTH_BYTE_ARRAY",
        "prefixes": "DELTA_BYTE_ARRAY",
    }
    columns = dict.fromkeys(["plain", "delta", "split"], numbers)
    columns |= dict.fromkeys(["text", "lengths", "prefixes", "coded"], texts)
    columns["flag"] = [None if n is None else n % 3 == 0 for n in numbers]
    columns["decimal"] = pa.array(numbers, pa.decimal128(20, 2))
    columns["list"] = [None if t is None else [[t] * (len(t) % 3), None] for t in texts]
    entries = [
        None if n is None else [(k, {"a": n, "b": "x"}) for k in range(n % 3)] for n in numbers
    ]
    record = pa.struct({"a": pa.int64(), "b": pa.string()})
    columns["map"] = pa.array(entries, pa.map_(pa.int8(), record))
    pq.write_table(
        pa.table(columns),
        path,
        compression=compression,
        data_page_version=version,
        use_dictionary=["coded", "decimal"],
        column_encoding=encodings,
        store_schema=False,
    )
    return path.read_bytes()


def test_truncated_files(client, tmp_path):
    whole = sample_file(tmp_path / "whole.parquet", "1.0", "snappy")
    for length in [0, 4, 11, 12, *random.Random(1).sample(range(len(whole)), 20)]:
        path = tmp_path / f"cut{length}.parquet"
        path.write_bytes(whole[:length])
        assert_fails(client, path, "XX001", "Parquet file")
    path = tmp_path / "headless.parquet"
    path.write_bytes(whole[-100:])
    assert_fails(client, path, "XX001", "more than the file holds")


@pytest.mark.parametrize(
    ("version", "compression"),
    [("1.0", "none"), ("2.0", "none"), ("1.0", "snappy"), ("2.0", "zstd"), ("1.0", "lz4")],
)
def test_flipped_bytes_give_an_error_or_rows(client, tmp_path, version, compression):
    whole = sample_file(tmp_path / "whole.parquet", version, compression)
    rng = random.Random(version + compression)
    failures = 0
    for attempt in range(int(os.environ.get("TARN_PARQUET_FLIPS", "150"))):
        damaged = bytearray(whole)
        for at in rng.sample(range(len(whole)), rng.randint(1, 3)):
            damaged[at] = rng.choice([0, 0x7F, 0xFF, damaged[at] ^ 1 << rng.randrange(8)])
        path = tmp_path / f"flipped{attempt}.parquet"
        path.write_bytes(damaged)
        try:
            assert len(client.rows(select(path))) in (0, 60)
        except QueryError as error:
            failures += 1
            assert error.sqlstate in ("XX001", "22021", "0A000"), error.message
            assert error.sqlstate == "0A000" or path.name in error.message
        path.unlink()
    assert failures > 0
