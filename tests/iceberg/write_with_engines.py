"""Writes the Iceberg tables beside this file with engines too large to install for each run.

    pip install pysail==0.7.2 pyspark-client==4.1.3 chdb==4.5.1
    python tests/iceberg/write_with_engines.py sail|clickhouse

Iceberg records full paths, so the tables are written at /srv/example and then copied. Each one's
expected.json holds the rows that its engine reads, by snapshot.
"""

import json
import os
import shutil
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
WRITTEN = Path("/srv/example")

ROWS = "SELECT id, CAST(id % 2 AS INT) AS p, nullif(concat('s', id), 's5') AS s FROM range({}, {})"
SAIL_TABLE = """CREATE TABLE t (id BIGINT, p INT, s STRING) USING iceberg {} LOCATION '@'
    TBLPROPERTIES ('format-version' = '{}', 'write.delete.mode' = 'merge-on-read',
                   'write.update.mode' = 'merge-on-read')"""
SAIL = {
    "sail-equalities": [
        SAIL_TABLE.format("", 2),
        "INSERT INTO t " + ROWS.format(0, 12),
        "DELETE FROM t WHERE id % 5 = 0",
        "INSERT INTO t " + ROWS.format(4, 7),
    ],
    "sail-vectors": [
        SAIL_TABLE.format("PARTITIONED BY (p)", 3),
        "INSERT INTO t " + ROWS.format(0, 12),
        "DELETE FROM t WHERE id % 5 = 0",
        "UPDATE t SET s = 'changed' WHERE id = 7",
    ],
    "sail-variant": [
        """CREATE TABLE t USING iceberg LOCATION '@' TBLPROPERTIES ('format-version' = '3')
        AS SELECT id, parse_json(concat('{"a":[1,', id, ']}')) AS v FROM range(2)"""
    ],
}
CLICKHOUSE = {
    "clickhouse-positions": [
        """CREATE TABLE t (id Int64, p Int32, s Nullable(String))
        ENGINE = IcebergLocal('@/') PARTITION BY p""",
        "INSERT INTO t SELECT number, number % 2, toString(number) FROM numbers(12)",
        "ALTER TABLE t DELETE WHERE id % 5 = 0",
        "ALTER TABLE t UPDATE s = 'changed' WHERE id = 7",
    ]
}


def write(name, statements, run):
    folder = WRITTEN / name
    expected = {}
    run("DROP TABLE IF EXISTS t")
    for statement in statements:
        run(statement.replace("@", str(folder)))
        *older, newest = sorted(folder.glob("metadata/*.json"), key=lambda f: f.stat().st_mtime_ns)
        metadata = json.loads(newest.read_text())
        names = ", ".join(field["name"] for field in metadata["schemas"][-1]["fields"])
        if (snapshot := metadata.get("current-snapshot-id") or -1) > 0:
            expected[snapshot] = sorted(run(f"SELECT {names} FROM t"), key=str)
    for path in older:
        path.unlink()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    shutil.copytree(folder, FOLDER / name)


def write_with_sail():
    from pysail.spark import SparkConnectServer
    from pyspark.sql import SparkSession

    def run(sql):
        rows = spark.sql(sql).collect()
        return [[v.toPython() if hasattr(v, "toPython") else v for v in row] for row in rows]

    server = SparkConnectServer("127.0.0.1")
    server.start()
    address = "sc://{}:{}".format(*server.listening_address)
    spark = SparkSession.builder.remote(address).getOrCreate()
    for name, statements in SAIL.items():
        write(name, statements, run)
    spark.stop()
    server.stop()


def write_with_clickhouse():
    from chdb.session import Session

    def run(sql):
        return [
            json.loads(line) for line in str(session.query(sql, "JSONCompactEachRow")).splitlines()
        ]

    os.chdir(WRITTEN.parent)  # It writes only below its working directory.
    session = Session()
    run("SET allow_experimental_insert_into_iceberg = 1")
    run("SET output_format_json_quote_64bit_integers = 0")
    for name, statements in CLICKHOUSE.items():
        write(name, statements, run)


if __name__ == "__main__":
    {"sail": write_with_sail, "clickhouse": write_with_clickhouse}[sys.argv[1]]()
