"""Seeds in the file formats, written by other libraries."""

import gzip
import itertools
import random
import struct
import tempfile
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

PARQUET_QUERIES = 10  # As in fuzz_parquet_query.c.


def _encoded(text: str) -> Iterator[bytes]:
    yield text.encode()
    yield text.encode("utf-16")
    yield gzip.compress(text.encode(), mtime=0)
    yield pa.compress(text.encode(), "zstd", asbytes=True)


def csv_files() -> Iterator[bytes]:
    rows = (
        ("id", "note", "price", "day", "flag"),
        ("1", '"a ""b""\nc"', "1234.5", "2024-01-31 14:07:00.5", "true"),
        ("-20", " é ", '"1,234.50"', "31/01/2024", "no"),
        ("9007199254740993", "", "1e5", "Jan 31, 2024 2:07 PM +01", ""),
    )
    for options, delimiter, end in itertools.product((8, 41), ",;\t", ("\n", "\r\n")):
        for file in _encoded("".join(delimiter.join(row) + end for row in rows)):
            yield bytes([options]) + file


def json_files() -> Iterator[bytes]:
    records = (
        '{"id": 1, "at": "2024-01-31T14:07:00Z", "tags": ["a", null], "in": {"x": 1.5}}',
        '{"id": 18446744073709551615, "at": "2024-01-31", "tags": [], "in": {"y": [[true]]}}',
        '{"ID": -1e400, "note": "\\u00e9\\n", "tags": [{"a": 1}], "in": null}',
    )
    for count, options in itertools.product((1, 2, 3), (0, 1)):
        for text in ("\n".join(records[:count]), f"[{', '.join(records[:count])}]"):
            yield from (bytes([options]) + file for file in _encoded(text))


def zone_files() -> Iterator[bytes]:
    for name in ("UTC", "Europe/Dublin", "Asia/Tokyo", "America/Nuuk", "Australia/Lord_Howe"):
        yield Path("/usr/share/zoneinfo", name).read_bytes()


def snappy_streams() -> Iterator[bytes]:
    for text in (b"a" * 300, b"abcdefg" * 40, bytes(range(256)) * 3):
        yield pa.compress(text, "snappy", asbytes=True)


def _parquet_columns() -> list[tuple[pa.Array, str]]:
    """Values, and the encoding for them when there is no dictionary."""
    numbers = [None if i % 7 == 0 else i // 3 for i in range(40)]
    texts = [None if n is None else "é" * n for n in numbers]
    decimals = [None if n is None else Decimal(n) for n in numbers]
    return [
        (pa.array(numbers, pa.int64()), "DELTA_BINARY_PACKED"),
        (pa.array(numbers, pa.date32()), "PLAIN"),
        (pa.array(numbers, pa.timestamp("ns")), "PLAIN"),
        (pa.array(numbers, pa.float32()), "BYTE_STREAM_SPLIT"),
        (pa.array(numbers).cast(pa.bool_()), "RLE"),
        (pa.array(decimals, pa.decimal128(25, 3)), "PLAIN"),
        (pa.array(texts), "DELTA_BYTE_ARRAY"),
        (pa.array(texts), "DELTA_LENGTH_BYTE_ARRAY"),
        (pa.array([None if t is None else [[t] * (len(t) % 3), None] for t in texts]), "PLAIN"),
        (pa.array([{"n": n, "s": {"l": [n]}} if n else None for n in numbers]), "PLAIN"),
        (pa.array([[(t or "", 1)] for t in texts], pa.map_(pa.string(), pa.int8())), "PLAIN"),
    ]


def parquet_files(row_numbers: bool = False) -> Iterator[bytes]:
    """With `row_numbers` there is a second column, and small pages that have an index."""
    layouts = itertools.product(
        _parquet_columns(), (True, False), ("1.0", "2.0"), ("none", "snappy")
    )
    for (values, encoding), use_dictionary, version, codec in layouts:
        file = pa.BufferOutputStream()
        pq.write_table(
            pa.table({"c": values} | ({"n": range(len(values))} if row_numbers else {})),
            file,
            use_dictionary=use_dictionary,
            column_encoding=None if use_dictionary else {"c": encoding},
            data_page_version=version,
            compression=codec,
            row_group_size=25,
            store_schema=False,
            write_page_index=row_numbers,
            **({"data_page_size": 1, "write_batch_size": 13} if row_numbers else {}),
        )
        yield file.getvalue().to_pybytes()


def _written_by_duckdb(queries: Iterable[str]) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as db:
        path = Path(folder) / "seed.parquet"
        for query in queries:
            db.execute(f"COPY ({query}) TO '{path}' (COMPRESSION uncompressed)")
            yield path.read_bytes()


def variant_files() -> Iterator[bytes]:
    """DuckDB shreds a variant by its commonest shape, and stores the other values whole."""
    values = ["i", "'é' || i", "[i, NULL]", "{'a': i / 2, 'b': [{'c': DATE '2020-01-01'}]}"]
    return _written_by_duckdb(
        f"SELECT if(i % 4 > 0, ({common})::variant, ({rare})::variant) AS v FROM range(9) t(i)"
        for common, rare in itertools.product(values, repeat=2)
    )


def queried_parquet_files() -> Iterator[bytes]:
    """Each after the number of a query. Those from DuckDB have Bloom filters."""
    kinds = ("utinyint", "int", "double", "decimal(4, 1)", "text")
    filtered = _written_by_duckdb(
        f"SELECT (i % 4 * 3)::{kind} AS c, i // 8 AS n FROM range(40) t(i)" for kind in kinds
    )
    files = [*parquet_files(row_numbers=True), *filtered]
    for query, file in zip(itertools.cycle(range(PARQUET_QUERIES)), files * 3, strict=False):
        yield bytes([query]) + file


def arrow_files() -> Iterator[bytes]:
    numbers = pa.array([None if i % 7 == 0 else i // 3 for i in range(20)])
    texts = pa.array([None if n is None else "é" * 3 * n for n in numbers.to_pylist()])
    lists = [None if n is None else [n, None] for n in numbers.to_pylist()]
    columns = [
        numbers.cast(pa.bool_()),
        numbers.cast(pa.timestamp("s", "UTC")),
        numbers.cast(pa.decimal256(30, 2)),
        texts,
        texts.cast(pa.string_view()),
        texts.dictionary_encode(),
        pc.run_end_encode(texts),
        pa.array(lists, pa.large_list(pa.int8())),
        pa.array(lists, pa.list_(pa.int8(), 2)),
        pa.array(lists, pa.list_view(pa.int8())),
        pa.array([[("k", {"a": 1})], None], pa.map_(pa.string(), pa.struct({"a": pa.int8()}))),
    ]
    openers = (pa.ipc.new_file, pa.ipc.new_stream)
    for values, opener, codec in itertools.product(columns, openers, (None, "lz4", "zstd")):
        file = pa.BufferOutputStream()
        table = pa.table({"c": values})
        with opener(
            file, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)
        ) as writer:
            writer.write_table(table, max_chunksize=12)
        yield file.getvalue().to_pybytes()


def workbook_parts() -> Iterator[bytes]:
    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="[$-409]d &quot;a&quot; h:mm"/></numFmts>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="46"/></cellXfs>'
    )
    strings = "<si><r><t>a_x000D_</t></r><rPh><t>b</t></rPh></si>"
    values = {"n": "45000.5", "s": "0", "str": "a", "b": "1", "e": "#N/A", "d": "2024-01-02T03:04"}
    for (kind, value), style in itertools.product(values.items(), range(3)):
        cell = f'<c r="B2" t="{kind}" s="{style}"><v>{value}</v></c>'
        rows = f'<row><c t="inlineStr"><is><t>a</t></is></c></row><row r="2">{cell}</row>'
        yield f"{styles}\0{strings}\0<sheetData>{rows}</sheetData>".encode()


def exchange_streams() -> Iterator[bytes]:
    """Shapes of streams, with up to three edits in their first kilobyte."""
    chooser = random.Random(1)
    for number in range(140):
        edits = (
            struct.pack(
                "<BHB", chooser.randrange(2), chooser.randrange(1024), chooser.getrandbits(8)
            )
            for _ in range(number % 4)
        )
        yield chooser.randbytes(3) + b"".join(edits)
