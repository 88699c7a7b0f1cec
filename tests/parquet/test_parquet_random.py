"""Random tables, written with random options by other engines, read back as they were.

TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import os
import random

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.arrow_values import assert_rows_match
from support.parquet_files import assert_reads_as
from support.random_arrow import COMMON_LEAVES, random_table

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "4").split(":")))
ENCODINGS = {
    "BOOLEAN": ["PLAIN", "RLE"],
    "INT32": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT64": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT96": ["PLAIN"],
    "FLOAT": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "DOUBLE": ["PLAIN", "BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}


@pytest.fixture
def server(module_server):
    return module_server


def field_columns(table):
    """Every field of the structs, at any depth, named as SQL reaches it."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def assert_reads_whole_and_by_field(client, path, table):
    assert_reads_as(client, path, table)
    fields = field_columns(table)
    listed = ", ".join(f"t.{name}" for name in fields.column_names)
    assert_rows_match(client.rows(f"SELECT {listed} FROM '{path}' t"), fields)


def row_count(rng):
    return rng.choice([1, 64, 130, 300])


@pytest.mark.parametrize("seed", SEEDS)
def test_from_pyarrow(client, tmp_path, seed):
    rng = random.Random(seed)
    table = random_table(rng, row_count(rng))
    path = tmp_path / "t.parquet"
    layout = {
        "store_decimal_as_integer": rng.random() < 0.5,
        "use_compliant_nested_type": rng.random() < 0.5,
    }
    pq.write_table(table.slice(0, 0), path, **layout)
    leaves = [leaf for leaf in pq.ParquetFile(path).schema if rng.random() < 0.6]
    encodings = {leaf.path: rng.choice(ENCODINGS[leaf.physical_type]) for leaf in leaves}
    pq.write_table(
        table,
        path,
        compression=rng.choice(["none", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        row_group_size=rng.choice([50, 1000]),
        data_page_size=rng.choice([1, 500, 10**6]),
        write_batch_size=rng.choice([7, 100, 1024]),
        dictionary_pagesize_limit=rng.choice([100, 10**6]),
        use_dictionary=[c.path for c in pq.ParquetFile(path).schema if c.path not in encodings],
        column_encoding=encodings,
        write_page_checksum=rng.random() < 0.5,
        write_page_index=rng.random() < 0.5,
        **layout,
    )
    assert_reads_whole_and_by_field(client, path, table)


@pytest.mark.parametrize("seed", SEEDS)
def test_from_polars(client, tmp_path, seed):
    rng = random.Random(f"polars {seed}")
    table = random_table(rng, row_count(rng), columns=5, leaves=COMMON_LEAVES)
    path = tmp_path / "t.parquet"
    options = {
        "compression": rng.choice(["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        "statistics": rng.random() < 0.5,
        "row_group_size": rng.choice([50, 1000]),
        "data_page_size": rng.choice([200, 10**6]),
    }
    try:
        polars.from_arrow(table).write_parquet(path, **options)
    except polars.exceptions.ComputeError as error:
        if "required parquet column 'key'" not in str(error):
            raise
        pytest.skip("Polars cannot write this table's maps")
    # Polars may have made a map a list of structs, so the file gives the shapes.
    assert_reads_whole_and_by_field(client, path, pq.read_table(path))


@pytest.mark.parametrize("seed", SEEDS)
def test_from_duckdb(client, tmp_path, seed):
    rng = random.Random(f"duckdb {seed}")
    table = random_table(rng, row_count(rng), columns=5, leaves=COMMON_LEAVES)
    path = tmp_path / "t.parquet"
    options = {
        "compression": rng.choice(["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        "parquet_version": rng.choice(["v1", "v2"]),
        "dictionary_size_limit": rng.choice([1, 10, 10_000]),
    }
    listed = ", ".join(f"{name} {value}" for name, value in options.items())
    duckdb.register("source", table)
    duckdb.execute(f"COPY source TO '{path}' ({listed})")
    assert_reads_whole_and_by_field(client, path, table)
