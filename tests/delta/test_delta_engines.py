"""Delta tables that other engines wrote: deltalake here, and Sail in tests/delta."""

import datetime
import json
import os
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from support.arrow_values import assert_rows_match
from support.binary import REPOSITORY

SEEDS = range(int(os.environ.get("TARN_RANDOM_SEEDS", "2")))
SAIL_TABLES = sorted(path.parent for path in (REPOSITORY / "tests/delta").glob("*/expected.json"))

LEAVES = {
    "text": pa.array(["a/b=c %20+é", "z" * 70]),
    "byte": pa.array([-128, 127], pa.int8()),
    "short": pa.array([-32768, 1], pa.int16()),
    "int": pa.array([-(2**31), 1], pa.int32()),
    "long": pa.array([-(2**63), 2**63 - 1]),
    "float": pa.array([0.1, float("nan")], pa.float32()),
    "double": pa.array([-1e-7, float("inf")]),
    "flag": pa.array([False, True]),
    "bytes": pa.array([b"\0\xff\\", b"abc"]),
    "price": pa.array([Decimal("0.05"), Decimal("999.99")]),
    "wide": pa.array([Decimal("1E-9"), Decimal("12345678901234567890.123456789")]),
    "day": pa.array([datetime.date(1, 1, 1), datetime.date(9999, 12, 31)]),
    "instant": pa.array([-1, 1_234_567], pa.timestamp("us", "UTC")),
    "clock": pa.array([-1001, 1_234_567], pa.timestamp("us")),
}


@pytest.fixture(scope="module")
def client(module_server):
    return module_server.connect()


def with_null_row(columns):
    padded = {name: pa.concat_arrays([a, pa.nulls(1, a.type)]) for name, a in columns.items()}
    return pa.table({"id": [0, 1, 2], **padded})


@pytest.mark.parametrize("layout", ["plain", "partitioned", "struct statistics"])
def test_every_type_and_its_pruning(client, tmp_path, layout):
    nested = {
        "list": pa.array([[1, None], []]),
        "record": pa.array([{"a": 1, "b": ["x"]}, {"a": None, "b": None}]),
        "pairs": pa.array([[("k", 1.5)], []], pa.map_(pa.string(), pa.float64())),
    }
    rows = with_null_row(LEAVES | nested)
    as_struct = {"writeStatsAsStruct": "true", "writeStatsAsJson": "false"}
    properties = {f"delta.checkpoint.{key}": value for key, value in as_struct.items()}
    write_deltalake(
        tmp_path,
        rows,
        partition_by=list(LEAVES) if layout == "partitioned" else None,
        configuration=properties if layout == "struct statistics" else None,
    )
    if layout == "struct statistics":
        DeltaTable(tmp_path).create_checkpoint()
    found = client.rows(f"SELECT * FROM delta_scan('{tmp_path}') ORDER BY id")
    assert_rows_match(found, rows)
    for place, name in enumerate(rows.column_names):
        tests = {f"= '{row[place]}'": row[0] for row in found[:2] if name in LEAVES}
        for test, number in (tests | ({"IS NULL": "2"} if name in LEAVES else {})).items():
            sql = f"""SELECT id FROM delta_scan('{tmp_path}') WHERE "{name}" {test}"""
            assert client.rows(sql) == [(number,)], sql


def test_history_agrees_with_the_writer(client, tmp_path):
    write_deltalake(tmp_path, pa.table({"id": [1, 2]}))
    DeltaTable(tmp_path).delete("id = 1")
    rows = client.rows(f"SELECT version, operation, parameters FROM delta_history('{tmp_path}')")
    assert [(int(version), name, json.loads(given)) for version, name, given in rows] == [
        (commit["version"], commit["operation"], commit["operationParameters"])
        for commit in DeltaTable(tmp_path).history()
    ]


class Model:
    """Changes a table with deltalake, and keeps each version's rows in Python."""

    def __init__(self, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.schema = pa.schema({"id": pa.int64(), "part": pa.string(), "n": pa.int32()})
        self.rows, self.next_id, self.versions = [], 0, {}
        mapping = ["none", "name", "none", "id"][seed % 4]
        self.steps = [self.append, self.append, self.delete, self.checkpoint, self.overwrite]
        if mapping == "none":
            self.steps += [self.update, self.compact, self.add_column, self.restore]
        self.append(
            partition_by=self.random.choice([None, ["part"]]),
            configuration={"delta.columnMapping.mode": mapping},
        )
        self.note_version()

    def note_version(self):
        self.table = DeltaTable(self.folder)
        self.versions[self.table.version()] = pa.Table.from_pylist(self.rows, self.schema)

    def step(self):
        self.random.choice(self.steps)()
        self.note_version()

    def append(self, mode="append", **options):
        rows = []
        for _ in range(self.random.randint(1, 6)):
            row = {name: self.random.choice([None, *range(9)]) for name in self.schema.names}
            part = self.random.choice([None, "a", "b c", "é/%"])
            rows.append(row | {"id": self.next_id, "part": part})
            self.next_id += 1
        write_deltalake(self.folder, pa.Table.from_pylist(rows, self.schema), mode=mode, **options)
        self.rows = self.rows + rows

    def overwrite(self):
        self.rows = []
        self.append("overwrite")

    def add_column(self):
        self.schema = self.schema.append(pa.field(f"c{self.next_id}", pa.int64()))
        self.append(schema_mode="merge")

    def delete(self):
        rest = self.random.randrange(3)
        self.table.delete(f"id % 3 = {rest}")
        self.rows = [row for row in self.rows if row["id"] % 3 != rest]

    def update(self):
        first = self.random.randrange(self.next_id)
        self.table.update({"n": "20", "part": "'u'"}, predicate=f"id >= {first}")
        self.rows = [r | {"n": 20, "part": "u"} if r["id"] >= first else r for r in self.rows]

    def restore(self):
        alike = [v for v, rows in self.versions.items() if rows.schema == self.schema]
        if len(alike) > 1:
            version = self.random.choice(alike[:-1])
            self.table.restore(version)
            self.rows = self.versions[version].to_pylist()

    def compact(self):
        self.table.optimize.compact()

    def checkpoint(self):
        self.table.create_checkpoint()


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_changes_against_a_model(client, tmp_path, seed):
    def check(version, options):
        scan = f"delta_scan('{tmp_path}'{options})"
        rows = model.versions[version]
        columns = ", ".join(rows.column_names)  # deltalake reorders them when it adds one.
        assert_rows_match(client.rows(f"SELECT {columns} FROM {scan} ORDER BY id"), rows)
        least, part = model.random.randrange(9), model.random.choice(["a", "é/%"])
        filters = {
            f"n >= {least}": lambda row: row["n"] is not None and row["n"] >= least,
            f"part = '{part}' OR n IS NULL": lambda row: row["part"] == part or row["n"] is None,
            f"part IS NULL AND id > {least}": lambda row: row["part"] is None and row["id"] > least,
        }
        for condition, passes in filters.items():
            count = client.value(f"SELECT count(*) FROM {scan} WHERE {condition}")
            assert int(count) == sum(map(passes, rows.to_pylist())), condition

    model = Model(tmp_path, seed)
    for _ in range(10):
        model.step()
        check(max(model.versions), "")
    for version in model.versions:
        check(version, f", version = {version}")


@pytest.mark.parametrize("folder", SAIL_TABLES, ids=lambda folder: folder.name)
def test_tables_that_sail_wrote(start_server, folder):
    client = start_server(folder.parent, workers=1).connect()
    for version, expected in json.loads((folder / "expected.json").read_text()).items():
        scan = f"delta_scan('{folder.name}', version = {version})"
        rows = client.rows(f"SELECT to_json(t) FROM {scan} AS t ORDER BY id")
        assert [json.loads(row) for (row,) in rows] == expected
