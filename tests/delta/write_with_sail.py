"""Writes the Delta tables beside this file with Sail, an engine too large to install for each run.

    pip install pysail==0.7.2 pyspark-client==4.1.3
    python tests/delta/write_with_sail.py

Each table's expected.json holds the rows that Sail itself reads at each version.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path

from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession
from pyspark.sql.types import VariantVal

FOLDER = Path(__file__).resolve().parent

NUMBERS = (
    "SELECT id, concat('row ', id) AS note, CAST(id % 2 AS INT) AS part FROM range({}, {}, 1, 1)"
)
NESTED = """
    SELECT id, CAST(id % 2 AS INT) AS part,
           named_struct('a', id, 'inner', named_struct('b', concat('b', id))) AS record,
           array(named_struct('x', id), named_struct('x', -id)) AS list,
           map('k', named_struct('y', id * 2)) AS pairs
    FROM range({}, {}, 1, 1)"""
NESTED_COLUMNS = """(id BIGINT, part INT, record STRUCT<a: BIGINT, inner: STRUCT<b: STRING>>,
    list ARRAY<STRUCT<x: BIGINT>>, pairs MAP<STRING, STRUCT<y: BIGINT>>)"""


def create(columns: str, properties: dict[str, str], partitioning: str = "") -> str:
    pairs = ", ".join(f"'delta.{key}' = '{value}'" for key, value in properties.items())
    return (
        f"CREATE TABLE t {columns} USING delta {partitioning} LOCATION '@' TBLPROPERTIES ({pairs})"
    )


def mapped(mode: str) -> list[str]:
    properties = {"columnMapping.mode": mode, "enableDeletionVectors": "true"}
    return [
        create(NESTED_COLUMNS, properties, "PARTITIONED BY (part)"),
        "INSERT INTO t " + NESTED.format(0, 6),
        "DELETE FROM t WHERE id IN (1, 4)",
    ]


TABLES = {
    "vectors": [
        create(
            "(id BIGINT, note STRING, part INT)",
            {
                "enableDeletionVectors": "true",
                "enableInCommitTimestamps": "true",
                "checkpointPolicy": "v2",
                "checkpointInterval": "3",
            },
        ),
        "INSERT INTO t " + NUMBERS.format(0, 12),
        "DELETE FROM t WHERE id IN (0, 5, 11)",
        "DELETE FROM t WHERE id % 4 = 2",
        "UPDATE t SET note = 'changed' WHERE id = 7",
    ],
    "mapped_by_name": mapped("name"),
    "mapped_by_id": mapped("id"),
    "widened": [
        create("(id INT, x FLOAT, day DATE, price DECIMAL(5,2))", {"enableTypeWidening": "true"}),
        "INSERT INTO t VALUES (1, 0.5, DATE '2024-02-29', 1.25)",
        "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
        "ALTER TABLE t ALTER COLUMN x TYPE DOUBLE",
        "ALTER TABLE t ALTER COLUMN price TYPE DECIMAL(20,4)",
        "INSERT INTO t VALUES (5000000000, 0.1, DATE '2024-03-01', 1.2345)",
    ],
    "variant": [
        create("(id INT, doc VARIANT)", {"appendOnly": "false"}),
        """INSERT INTO t SELECT id, parse_json(doc)
           FROM VALUES (1, '{"a": 1, "b": [true, "x"]}'), (2, '{"a": 2.5}'),
                       (3, NULL) v(id, doc)""",
    ],
}


def plain(value: object) -> object:
    if isinstance(value, VariantVal):
        return value.toPython()
    return float(value) if isinstance(value, Decimal) else str(value)


def write(spark: SparkSession, folder: Path, statements: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    versions = {}
    for statement in statements:
        spark.sql(statement.replace("@", str(folder))).collect()
        version = int(max(folder.glob("_delta_log/" + "[0-9]" * 20 + ".json")).stem)
        table = spark.read.format("delta").load(str(folder)).orderBy("id")
        versions[version] = [row.asDict(recursive=True) for row in table.collect()]
    spark.sql("DROP TABLE t").collect()
    for checksum in folder.glob("_delta_log/*.crc"):
        checksum.unlink()
    first = min(folder.glob("_delta_log/*.json"))  # Its commitInfo says where the table was made.
    first.write_text(first.read_text().replace(str(FOLDER), ""))
    (folder / "expected.json").write_text(json.dumps(versions, default=plain) + "\n")


def main() -> None:
    server = SparkConnectServer("127.0.0.1")
    server.start()
    spark = SparkSession.builder.remote(
        "sc://{}:{}".format(*server.listening_address)
    ).getOrCreate()
    for name, statements in TABLES.items():
        write(spark, FOLDER / name, statements)
    spark.stop()
    server.stop()


if __name__ == "__main__":
    main()
