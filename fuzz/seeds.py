"""Writes starting inputs for the fuzz targets: `seeds.py FOLDER` fills FOLDER/TARGET."""

import itertools
import re
import sys
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SQL_TESTS = Path(__file__).parent.parent / "tests" / "sql"
SCALAR_TYPES, SHAPES = 24, 6  # As in fuzz_text.c.
CALLS = 17  # As in fuzz_calls.c.


def statements() -> Iterator[bytes]:
    for path in sorted(SQL_TESTS.glob("*.test")):
        pattern = rb"^(?:query|statement) [^\n]*\n(.*?)\n(?:----)?$"
        yield from re.findall(pattern, path.read_bytes(), re.MULTILINE | re.DOTALL)


def literals() -> Iterator[bytes]:
    yield from sorted({text for sql in statements() for text in re.findall(rb"'([^']*)'", sql)})


def json_texts() -> Iterator[bytes]:
    return (text for text in literals() if re.search(rb'[\[{"$]', text))


def typed_texts() -> Iterator[bytes]:
    for choice, text in itertools.product(range(SCALAR_TYPES), literals()):
        yield bytes([choice]) + text
    bracketed = [text for text in literals() if text.startswith((b"{", b"[", b"("))]
    nested_choices = itertools.cycle(range(SCALAR_TYPES, SCALAR_TYPES * SHAPES))
    for text in bracketed * SHAPES:
        yield bytes([next(nested_choices)]) + text


def calls() -> Iterator[bytes]:
    """Every call in fuzz_calls.c, with the literals of each call in the tests as its arguments."""
    values = (b"-1234.5", b"2024-03-05 14:07", b"1 year 2 days 03:04")
    found = [re.findall(rb"\(([^()]*'[^()]*)\)", sql) for sql in statements()]
    argument_lists = sorted({tuple(re.findall(rb"'([^']*)'", a)) for a in itertools.chain(*found)})
    for choice, texts in zip(itertools.cycle(range(CALLS)), argument_lists * 3, strict=False):
        yield bytes([choice]) + b"\0".join(texts)
    for choice, value in itertools.product(range(CALLS), values):
        yield bytes([choice]) + value + b"\0FM9,999.00 YYYY-MM-DD %Y"
        yield bytes([choice]) + b"EST5EDT,M3.2.0,J300/2\0" + value
        for template in (b"%-5s %,d %.2f", b"{:>5} {:,} {:.2f}"):
            yield bytes([choice]) + b"\0".join((template, value, b"7", b"1.5"))


def csv_files() -> Iterator[bytes]:
    rows = (
        ("id", "note", "price", "day", "flag"),
        ("1", '"a ""b""\nc"', "1234.5", "2024-01-31 14:07:00.5", "true"),
        ("-20", " é ", '"1,234.50"', "31/01/2024", "no"),
        ("9007199254740993", "", "1e5", "Jan 31, 2024 2:07 PM +01", ""),
    )
    for options, delimiter, end in itertools.product((8, 41), ",;\t", ("\n", "\r\n")):
        yield bytes([options]) + "".join(delimiter.join(row) + end for row in rows).encode()


def zone_files() -> Iterator[bytes]:
    for name in ("UTC", "Europe/Dublin", "Asia/Tokyo", "America/Nuuk", "Australia/Lord_Howe"):
        yield Path("/usr/share/zoneinfo", name).read_bytes()


def snappy_streams() -> Iterator[bytes]:
    for text in (b"a" * 300, b"abcdefg" * 40, bytes(range(256)) * 3):
        yield pa.compress(text, "snappy", asbytes=True)


def parquet_files() -> Iterator[bytes]:
    numbers = [None if i % 7 == 0 else i // 3 for i in range(40)]
    texts = [None if n is None else "é" * n for n in numbers]
    decimals = [None if n is None else Decimal(n) for n in numbers]
    columns = [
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
    layouts = itertools.product(columns, (True, False), ("1.0", "2.0"), ("none", "snappy"))
    for (values, encoding), use_dictionary, version, codec in layouts:
        file = pa.BufferOutputStream()
        pq.write_table(
            pa.table({"c": values}),
            file,
            use_dictionary=use_dictionary,
            column_encoding=None if use_dictionary else encoding,
            data_page_version=version,
            compression=codec,
            row_group_size=25,
            store_schema=False,
        )
        yield file.getvalue().to_pybytes()


def variant_files() -> Iterator[bytes]:
    """DuckDB shreds a variant by its commonest shape, and stores the other values whole."""
    values = ["i", "'é' || i", "[i, NULL]", "{'a': i / 2, 'b': [{'c': DATE '2020-01-01'}]}"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "seed.parquet"
        for common, rare in itertools.product(values, repeat=2):
            value = f"if(i % 4 > 0, ({common})::variant, ({rare})::variant)"
            rows = f"SELECT {value} AS v FROM range(9) t(i)"
            duckdb.execute(f"COPY ({rows}) TO '{path}' (COMPRESSION uncompressed)")
            yield path.read_bytes()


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


def iceberg_files() -> Iterator[bytes]:
    """A table's metadata and one of its Avro files, from the datastore that the tests keep."""
    for folder in sorted(SQL_TESTS.parent.rglob("metadata")):
        for metadata in sorted(folder.glob("*.metadata.json"))[-1:]:
            for avro in sorted(folder.glob("*.avro")):
                yield metadata.read_bytes() + b"\0" + avro.read_bytes()


def main() -> None:
    seeds = {
        "sql": statements(),
        "text": typed_texts(),
        "calls": calls(),
        "zone": zone_files(),
        "json": json_texts(),
        "json_file": (b"\0" + text for text in json_texts()),
        "xlsx": workbook_parts(),
        "arrow": arrow_files(),
        "iceberg": iceberg_files(),
        "csv": csv_files(),
        "snappy": snappy_streams(),
        "parquet": itertools.chain(parquet_files(), variant_files()),
    }
    for target, inputs in seeds.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
