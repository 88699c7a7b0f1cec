"""parquet_schema and its relatives give what DuckDB's functions of the same names give."""

import datetime
import decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Columns that tarn spells in its own way.
OWN_SPELLING = {"logical_type", "sql_type", "encodings"}


@pytest.fixture
def files(tmp_path):
    table = pa.table(
        {
            "n": pa.array([3, None, 1], pa.uint8()),
            "text": ["b", "é", "a"],
            "flag": [True, False, None],
            "price": pa.array([decimal.Decimal("1.50"), None, -2], pa.decimal128(9, 2)),
            "at": [datetime.datetime(2026, 1, 2, 3, 4, 5)] * 3,
            "tags": [[{"id": 1}], [], None],
        }
    )
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2, write_page_index=True)
    duckdb.execute(f"COPY (SELECT 7 AS x FROM range(9)) TO '{tmp_path}/b.parquet' (FIELD_IDS auto)")
    return tmp_path / "*.parquet"


def cell_text(value):
    if isinstance(value, bool):
        return "t" if value else "f"
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    return None if value is None else str(value)


@pytest.mark.parametrize("name", ["schema", "metadata", "file_metadata", "kv_metadata"])
def test_against_duckdb(client, files, name):
    source = f"parquet_{name}('{files}')"
    names = client.execute(f"SELECT * FROM {source}").columns
    listed = ", ".join(f'"{column}"' for column in names if column not in OWN_SPELLING)
    expected = duckdb.execute(f"SELECT {listed} FROM {source}").fetchall()
    assert expected
    rows = client.rows(f"SELECT {listed} FROM {source}")
    assert rows == [tuple(map(cell_text, row)) for row in expected]


def test_types_and_encodings(client, files):
    assert client.rows(
        f"""SELECT logical_type, sql_type FROM parquet_schema('{files}')
            WHERE name IN ('n', 'price', 'at', 'tags', 'id')"""
    ) == [
        ("IntType(bitWidth=8, isSigned=0)", "utinyint"),
        ("DecimalType(scale=2, precision=9)", "numeric(9,2)"),
        ("TimestampType(isAdjustedToUTC=0, unit=MICROS)", "timestamp without time zone"),
        ("ListType()", "struct(id bigint)[]"),
        (None, "bigint"),
    ]
    encodings = f"SELECT DISTINCT encodings FROM parquet_metadata('{files}') WHERE column_id = 1"
    assert client.value(encodings) == "PLAIN, RLE, RLE_DICTIONARY"
