"""Random histories of an Iceberg table, with evolution and all three kinds of deletes, against a
model that applies the specification's rules row by row.

TARN_RANDOM_SEEDS=100 runs seeds 0 to 99, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import copy
import datetime as dt
import itertools
import json
import math
import operator
import random
from decimal import Decimal

import pytest

from support.datastore import random_seeds
from support.iceberg_tables import (
    EQUALITIES,
    PATH_ID,
    POSITION_ID,
    HandMadeTable,
    column,
    record,
    shape,
    simple_fields,
    value_of,
)

EPOCH = dt.datetime(1970, 1, 1)
HOUR = 3600 * 10**6
KEY = 1  # The id of a column that numbers the rows, and never changes.

NUMBERS = [-1000, -11, -10, -1, 0, 1, 9, 10, 11, 500]
DAYS = [-366, -365, -31, -1, 0, 30, 31, 364, 365, 19782]
VALUES = {
    "int": NUMBERS,
    "long": [*NUMBERS, 2**40],
    "float": [-1.5, 0.0, 2.25, math.nan],
    "double": [-1.5, 0.0, 2.25, 1024.5, math.nan],
    "string": ["", "a", "ab", "abc", "abd", "b", "éé", "ééé", "a text that is not inline"],
    "date": DAYS,
    "timestamp": [day * 24 * HOUR + rest for day in DAYS for rest in (0, HOUR, 24 * HOUR - 1)],
    "decimal(9, 2)": [Decimal(number).scaleb(-2) for number in NUMBERS],
    "decimal(20, 2)": [Decimal(number).scaleb(-2) for number in NUMBERS],
}
PROMOTIONS = {"int": "long", "float": "double", "decimal(9, 2)": "decimal(20, 2)"}
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def transforms(kind):
    if kind in ("float", "double"):
        return ["identity", "void"]
    if kind in ("date", "timestamp"):
        return ["identity", "bucket[3]", "year", "month", "day", *["hour"] * (kind != "date")]
    return ["identity", "void", "bucket[3]", "truncate[2]", "truncate[10]"]


def as_json(value, kind):
    """As to_json gives it, and as a schema gives a default."""
    if value is None:
        return None
    if shape(kind) == "struct":
        return {each["name"]: as_json(value[each["id"]], each["type"]) for each in kind["fields"]}
    if shape(kind) == "list":
        return [as_json(element, kind["element"]) for element in value]
    if shape(kind) == "map":
        return {key: as_json(item, kind["value"]) for key, item in value}
    if kind == "date":
        return (EPOCH + dt.timedelta(days=value)).date().isoformat()
    if kind == "timestamp":
        return (EPOCH + dt.timedelta(microseconds=value)).isoformat()
    return "NaN" if value != value else value


def order_key(value):
    return (True, 0) if value != value else (False, value)


def paths(fields, above=None):
    """The simple fields, each with the SQL that names it."""
    for each in fields:
        sql = f"({above}).{each['name']}" if above else each["name"]
        if shape(each["type"]) == "struct":
            yield from paths(each["type"]["fields"], sql)
        elif shape(each["type"]) == "simple":
            yield sql, each


def field_lists(kind):
    """Of every struct in the type."""
    if shape(kind) == "struct":
        yield kind["fields"]
        for each in kind["fields"]:
            yield from field_lists(each["type"])
    elif shape(kind) != "simple":
        yield from field_lists(kind.get("element") or kind["value"])


class History:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.ids = itertools.count(KEY + 1)
        self.keys = itertools.count()
        self.defaults = {}
        self.vectors = {}  # The positions in each vector's entry.
        self.fields = [column(KEY, "k", "long")]
        for _ in range(4):
            self.add_field(self.fields, depth=0, may_default=False)
        self.table = HandMadeTable(folder, self.fields, prefix=self.random.choice(["", "file:"]))

    # ---- Evolution

    def new_type(self, depth):
        choice = self.random.choice(["simple"] * (3 + depth) + ["struct", "list", "map"])
        if depth == 3 or choice == "simple":
            return self.random.choice(list(VALUES))
        if choice == "struct":
            fields = []
            for _ in range(2):
                self.add_field(fields, depth + 1, may_default=False)
            return record(*fields)
        inner = {"element-id": next(self.ids), "element": self.new_type(depth + 1)}
        if choice == "list":
            return {"type": "list", **inner}
        key = {"key-id": next(self.ids), "key": "string"}
        return {"type": "map", **key, "value-id": inner["element-id"], "value": inner["element"]}

    def free_name(self, fields):
        """There are few, so that one often comes back for another field."""
        taken = {each["name"] for each in fields}
        return self.random.choice([name for name in "abcdefghijlmn" if name not in taken][:2])

    def add_field(self, fields, depth, may_default):
        new = column(next(self.ids), self.free_name(fields), self.new_type(depth))
        if may_default and shape(new["type"]) == "simple" and self.random.random() < 0.5:
            value = self.defaults[new["id"]] = self.random.choice(VALUES[new["type"]][:3])
            shown = as_json(value, new["type"])
            new["initial-default"] = str(shown) if isinstance(shown, Decimal) else shown
        fields.insert(self.random.randint(0, len(fields)), new)

    def evolve_schema(self):
        for _ in range(3):
            fields = self.random.choice(
                list(field_lists({"type": "struct", "fields": self.fields}))
            )
            chosen = self.random.choice([each for each in fields if each["id"] != KEY])
            change = self.random.choice(["add", "drop", "rename", "promote", "promote", "shuffle"])
            if change == "add" and len(fields) < 8:
                self.add_field(fields, depth=1, may_default=True)
            elif change == "drop" and len(fields) > 1 + (fields is self.fields):
                fields.remove(chosen)
            elif change == "rename":
                chosen["name"] = self.free_name(fields)
            elif change == "promote" and shape(chosen["type"]) == "simple":
                chosen["type"] = PROMOTIONS.get(chosen["type"], chosen["type"])
            else:
                self.random.shuffle(fields)
        self.table.set_schema(self.fields)
        terms = self.table.metadata["partition-specs"][-1]["fields"]
        if {term["source-id"] for term in terms} - {f["id"] for f in simple_fields(self.fields)}:
            self.evolve_spec()

    def evolve_spec(self):
        fields = list(simple_fields(self.fields))
        chosen = self.random.choices(fields, k=self.random.choice([0, 1, 1, 1, 2]))
        self.table.set_spec([(f["id"], self.random.choice(transforms(f["type"]))) for f in chosen])

    # ---- Changes to rows

    def new_value(self, kind):
        if self.random.random() < 0.15:
            return None
        if shape(kind) == "struct":
            return {each["id"]: self.new_value(each["type"]) for each in kind["fields"]}
        if shape(kind) == "list":
            return [self.new_value(kind["element"]) for _ in range(self.random.randint(0, 2))]
        if shape(kind) == "map":
            return [
                (key, self.new_value(kind["value"])) for key in "xy"[self.random.randint(0, 2) :]
            ]
        return self.random.choice(VALUES[kind])

    def options(self):
        return {"metrics": self.random.random() < 0.6, "group_rows": self.random.choice([3, 100])}

    def append(self):
        rows = [
            {each["id"]: self.new_value(each["type"]) for each in self.fields}
            | {KEY: next(self.keys)}
            for _ in range(self.random.randint(1, 14))
        ]
        self.table.append(rows, **self.options())

    def data_files(self):
        return [file for file in self.table.files if "content" not in file.entry]

    def some_places(self, file):
        return self.random.sample(
            range(len(file.rows)), self.random.randint(1, len(file.rows) // 2 + 1)
        )

    def backdate(self, file):
        """An entry may have an earlier sequence number than its commit, as after a rewrite."""
        if self.random.random() < 0.2:
            file.sequence = self.random.randint(1, self.table.metadata["last-sequence-number"])

    def delete_positions(self):
        first = self.random.choice(self.data_files())
        targets = {
            file: self.some_places(file)
            for file in self.data_files()
            if file is first or (self.share_partition(file, first) and self.random.random() < 0.5)
        }
        self.backdate(self.table.delete_positions(targets, **self.options()))

    def delete_vectors(self):
        chosen = set(self.random.choices(range(len(self.data_files())), k=2))
        targets = {self.data_files()[i]: self.some_places(self.data_files()[i]) for i in chosen}
        replaced = {file.path for file in targets}
        self.table.files = [
            file
            for file in self.table.files
            if file.entry.get("referenced_data_file") not in replaced
        ]
        self.vectors |= zip(self.table.delete_vectors(targets), targets.values(), strict=True)

    def delete_equal(self):
        top = {each["id"] for each in self.fields}
        fields = [
            each["id"]
            for each in simple_fields(self.fields)
            if each["type"] not in ("float", "double")
            and (each["id"] in top or each["id"] not in self.defaults)
        ]
        ids = self.random.sample(fields, min(len(fields), self.random.randint(1, 2)))
        file = self.random.choice(self.data_files())
        rows = [
            self.project(row, record(*self.fields)) for row in self.random.choices(file.rows, k=2)
        ]
        scope = (file.spec_id, file.partition) if self.random.random() < 0.6 else (0, ())
        self.backdate(self.table.delete_equal(ids, rows, *scope, **self.options()))

    # ---- The model

    def project(self, value, kind):
        if value is None or shape(kind) == "simple":
            return value
        if shape(kind) == "list":
            return [self.project(element, kind["element"]) for element in value]
        if shape(kind) == "map":
            return [(key, self.project(item, kind["value"])) for key, item in value]
        return {
            each["id"]: self.project(
                value.get(each["id"], self.defaults.get(each["id"])), each["type"]
            )
            for each in kind["fields"]
        }

    @staticmethod
    def share_partition(a, b):
        return (a.spec_id, repr(a.partition)) == (b.spec_id, repr(b.partition))

    def deleted_places(self, file):
        later = [each for each in self.table.files if each.sequence >= file.sequence]
        for each in later:
            if each.entry.get("referenced_data_file") == file.path:
                return set(self.vectors[each])
        rows = (row for each in later for row in each.rows)
        return {row[POSITION_ID] for row in rows if row.get(PATH_ID) == file.path}

    def key_of(self, row, field_id):
        for schema in reversed(self.table.metadata["schemas"]):
            if any(each["id"] == field_id for each in simple_fields(schema["fields"])):
                return value_of(self.project(row, schema), field_id)
        raise AssertionError(field_id)

    def is_deleted_by_key(self, file, row):
        for each in self.table.files:
            if each.entry.get("content") != EQUALITIES or each.sequence <= file.sequence:
                continue
            terms = self.table.metadata["partition-specs"][each.spec_id]["fields"]
            if any(t["transform"] != "void" for t in terms) and not self.share_partition(
                each, file
            ):
                continue
            keys = [
                [self.key_of(r, i) for i in each.entry["equality_ids"]] for r in [row, *each.rows]
            ]
            if keys[0] in keys[1:]:
                return True
        return False

    def live_rows(self):
        rows = []
        for file in self.data_files():
            deleted = self.deleted_places(file)
            rows += [
                self.project(row, record(*self.fields))
                for place, row in enumerate(file.rows)
                if place not in deleted and not self.is_deleted_by_key(file, row)
            ]
        return sorted(rows, key=lambda row: row[KEY])

    def step(self):
        """Commits a few changes, and gives the columns and rows after them."""
        changes = [self.append, self.append, self.evolve_schema, self.evolve_spec]
        if self.table.metadata["snapshots"]:
            changes += [self.delete_positions, self.delete_vectors, self.delete_equal]
        for change in self.random.choices(changes, k=3):
            change()
        if not self.table.files:
            self.append()
        self.table.commit(manifest_files=self.random.choice([1, 4, 100]))
        return copy.deepcopy(self.fields), self.live_rows()


def random_condition(rng, fields):
    """As SQL, and as a test of a row."""
    sql, chosen = rng.choice(list(paths(fields)))
    kind = chosen["type"]
    first, second = rng.choices(VALUES[kind], k=2)
    name = rng.choice([*OPERATORS, "=", "in", "is null", "is not null"])
    if name.startswith("is"):
        return (
            f"{sql} {name}",
            lambda row: (value_of(row, chosen["id"]) is None) == (name == "is null"),
        )

    def test(row):
        value = value_of(row, chosen["id"])
        if value is None or name == "in":
            return value is not None and order_key(value) in (order_key(first), order_key(second))
        return OPERATORS[name](order_key(value), order_key(first))

    operand = f"'{as_json(first, kind)}'"
    return f"{sql} {name} " + (
        f"({operand}, '{as_json(second, kind)}')" if name == "in" else operand
    ), test


def check_snapshot(client, rng, scan, fields, rows):
    found = client.rows(f"select to_json(t) from {scan} t order by k")
    expected = [as_json(row, record(*fields)) for row in rows]
    assert [json.loads(text, parse_float=Decimal) for (text,) in found] == expected
    keys = [str(row[KEY]) for row in rows]
    ends = (keys[0], keys[-1]) if keys else (None, None)
    assert client.rows(f"select count(*), min(k), max(k) from {scan}") == [(str(len(keys)), *ends)]
    assert client.value(f"select count(*) from {scan}") == str(len(keys))
    assert [k for (k,) in client.rows(f"select k from {scan} order by k desc limit 3")] == keys[
        :-4:-1
    ]
    for sql, each in paths(fields):
        count = sum(value_of(row, each["id"]) is not None for row in rows)
        assert client.value(f"select count({sql}) from {scan}") == str(count), sql
    for _ in range(10):
        condition, test = random_condition(rng, fields)
        found = client.rows(f"select k from {scan} where {condition} order by k")
        assert [int(k) for (k,) in found] == [row[KEY] for row in rows if test(row)], condition


@pytest.mark.threaded
@pytest.mark.parametrize("seed", random_seeds(3))
def test_every_snapshot_has_the_rows_of_the_model(module_server, tmp_path, seed):
    history = History(tmp_path, seed)
    snapshots = [history.step() for _ in range(6)]
    client = module_server.connect()
    for number, (fields, rows) in enumerate(snapshots, 1):
        scan = history.table.scan(f"snapshot_id = {number}" if number < len(snapshots) else "")
        check_snapshot(client, history.random, scan, fields, rows)
    client.close()
