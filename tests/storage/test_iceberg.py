"""tarn's tables as Iceberg tables: pyiceberg reads them, and agrees about their metadata."""

import datetime as dt
import itertools
import json
import math
import shutil
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import write_manifest
from pyiceberg.table import StaticTable
from pyiceberg.transforms import parse_transform

from support.server import Server

UUID = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
LONG_TEXT = "é" * 100


class Store:
    """A datastore that tarn serves and pyiceberg reads."""

    def __init__(self, root, client):
        self.root = root
        self.client = client
        self.execute = client.execute
        self.rows = client.rows

    def folder(self, name):
        (folder,) = (self.root / "_tarn" / "tables").glob(f"{name}-*")
        return folder

    def table(self, name):
        return StaticTable.from_metadata(str(self.folder(name)))

    def outside_rows(self, name, **options):
        rows = self.table(name).scan(**options).to_arrow().to_pylist()
        return sorted((tuple(row.values()) for row in rows), key=lambda row: row[0])

    def check(self, name, expected):
        """Both engines have these rows of integers and text, whose first column is their key."""
        assert self.outside_rows(name) == expected
        as_text = [tuple(None if v is None else str(v) for v in row) for row in expected]
        assert [tuple(row) for row in self.rows(f"select * from {name} order by 1")] == as_text

    def plan(self, query):
        return "\n".join(line for (line,) in self.rows(f"explain {query}"))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    root = tmp_path_factory.mktemp("lake").resolve()
    with Server(root, workers=2) as server:
        yield Store(root, server.connect())


# A type, Iceberg's name for it, and two values: as SQL, and as pyiceberg gives them.
SCALARS = [
    ("boolean", "boolean", {"false": False, "true": True}),
    ("tinyint", "int", {"-128": -128, "127": 127}),
    ("smallint", "int", {"-32768": -32768, "32767": 32767}),
    ("integer", "int", {"-2147483648": -(2**31), "2147483647": 2**31 - 1}),
    ("bigint", "long", {str(-(2**63)): -(2**63), str(2**63 - 1): 2**63 - 1}),
    ("utinyint", "int", {"0": 0, "255": 255}),
    ("usmallint", "int", {"0": 0, "65535": 65535}),
    ("uinteger", "long", {"0": 0, "4294967295": 2**32 - 1}),
    ("ubigint", "decimal(20, 0)", {"0": 0, str(2**64 - 1): 2**64 - 1}),
    ("numeric(5,2)", "decimal(5, 2)", {"-1.29": Decimal("-1.29"), "1.28": Decimal("1.28")}),
    ("numeric(18,0)", "decimal(18, 0)", {"-1": -1, "9" * 18: 10**18 - 1}),
    ("numeric(38,0)", "decimal(38, 0)", {"-" + "9" * 38: 1 - 10**38, "5": 5}),
    ("real", "float", {"-1.5": -1.5, "Infinity": math.inf}),
    ("double precision", "double", {"-1e300": -1e300, "0.1": 0.1}),
    ("text", "string", {"": "", LONG_TEXT: LONG_TEXT}),
    ("varchar(20)", "string", {"a ": "a ", "longer than twelve": "longer than twelve"}),
    ("char(3)", "string", {"a": "a  ", "a\t": "a\t "}),
    ("bytea", "binary", {r"\x00": b"\x00", r"\xff00": b"\xff\x00"}),
    ("uuid", "uuid", {str(uuid.UUID(int=1)): uuid.UUID(int=1), str(UUID): UUID}),
    ("date", "date", {"1969-12-31": dt.date(1969, 12, 31), "2024-02-29": dt.date(2024, 2, 29)}),
    ("time", "time", {"00:00": dt.time(), "23:59:59.999999": dt.time.max}),
    (
        "timestamp",
        "timestamp",
        {"0001-01-01": dt.datetime.min, "9999-12-31 23:59:59.999999": dt.datetime.max},
    ),
    (
        "timestamptz",
        "timestamptz",
        {
            "1970-01-01 01:00+02": dt.datetime(1969, 12, 31, 23, tzinfo=dt.timezone.utc),
            "2024-05-06 07:08+00": dt.datetime(2024, 5, 6, 7, 8, tzinfo=dt.timezone.utc),
        },
    ),
    (
        "interval",
        "string",
        {"9 days": "9 days", "1 mon -2 days 0.000001 s": "1 mon -2 days +00:00:00.000001"},
    ),
    ("json", "string", {'{"b" :1,"b":2}': '{"b" :1,"b":2}', "null": "null"}),
    ("jsonb", "string", {"9": "9", "10.0": "10.0"}),
]


def literal(text, sql_type):
    return f"cast('{text}' as {sql_type})"


def create_typed(store, name, types, rows):
    """Makes a table of a key and these types. It gives back what it was given, in those types."""
    names = ["k"] + [f"c{i}" for i in range(len(types))]
    columns = ", ".join(f"{n} {t}" for n, t in zip(names, ["integer", *types], strict=True))
    values = "values " + ", ".join(f"({k}, {', '.join(row)})" for k, row in enumerate(rows))
    store.execute(f"create table {name} ({columns}); insert into {name} {values}")
    assert store.rows(f"select * from {name} order by k") == store.rows(values)
    type_names = ", ".join(f"pg_typeof({n})" for n in names)
    given = f"({values}) as given({', '.join(names)})"
    assert store.rows(f"select {type_names} from {name}") == store.rows(
        f"select {type_names} from {given}"
    )


@pytest.fixture(scope="module")
def scalars(store):
    columns = [[literal(text, t) for text in values] + [f"null::{t}"] for t, _, values in SCALARS]
    create_typed(store, "scalars", [t for t, _, _ in SCALARS], list(zip(*columns, strict=True)))
    return store.table("scalars")


def test_every_scalar_type_is_read_alike(store, scalars):
    found = scalars.scan().to_arrow()
    for i, (sql_type, iceberg_type, values) in enumerate(SCALARS):
        assert str(scalars.schema().find_type(f"c{i}")) == iceberg_type
        assert found[f"c{i}"].to_pylist() == [*values.values(), None], sql_type


def test_bounds_never_hide_a_value(store, scalars):
    (task,) = scalars.scan().plan_files()
    for i, (sql_type, iceberg_type, values) in enumerate(SCALARS):
        field = scalars.schema().find_field(f"c{i}")
        lower = from_bytes(field.field_type, task.file.lower_bounds[field.field_id])
        upper = from_bytes(field.field_type, task.file.upper_bounds[field.field_id])
        assert task.file.null_value_counts[field.field_id] == 1
        for k, (text, value) in enumerate(values.items()):
            assert lower <= as_number_or_bytes(value) <= upper, (sql_type, iceberg_type)
            if sql_type != "json":
                query = f"select k from scalars where c{i} = {literal(text, sql_type)}"
                assert store.client.value(query) == str(k), sql_type


def as_number_or_bytes(value):
    """As pyiceberg holds bounds and partitions."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1970, 1, 1), value)
    if isinstance(value, dt.datetime):
        return (value.replace(tzinfo=None) - dt.datetime(1970, 1, 1)) // dt.timedelta(
            microseconds=1
        )
    if isinstance(value, dt.date):
        return (value - dt.date(1970, 1, 1)).days
    return value.bytes if isinstance(value, uuid.UUID) else value


def test_members_of_nested_types_are_stored_as_columns_are(store):
    record = "struct(u ubigint, v varchar(3), i interval, part struct(j jsonb, t tinyint))"
    cases = [
        ("uinteger[]", "[4294967295, null]", [2**32 - 1, None]),
        ("interval[][]", "[[interval '-1 day'], []]", [["-1 days"], []]),
        ("map(text, ubigint)", "map {'a': 1, 'b': null}", [("a", 1), ("b", None)]),
        ("variant", "{'a': [1, 2]}", '{"a": [1, 2]}'),
        (
            record,
            "{'u': 7, 'v': 'abc', 'i': interval '1 hour', 'part': {'j': '[1]'::jsonb, 't': 2}}",
            {"u": 7, "v": "abc", "i": "01:00:00", "part": {"j": "[1]", "t": 2}},
        ),
    ]
    types = [sql_type for sql_type, _, _ in cases]
    rows = [[f"cast({sql} as {t})" for t, sql, _ in cases], [f"null::{t}" for t in types]]
    create_typed(store, "nested", types, rows)
    assert store.outside_rows("nested") == [
        (0, *(v for _, _, v in cases)),
        (1, *[None] * len(cases)),
    ]
    store.execute("alter table nested rename column c4 to r")
    query = "select (r).i, (r).part.t from nested where (r).u = 7"
    assert [tuple(row) for row in store.rows(query)] == [("01:00:00", "2")]
    assert "0 of 1 files" in store.plan("select k from nested where (r).part.t = 3")


def test_a_computed_numeric_keeps_its_digits(store):
    store.execute("create table digits as select cast('1.5' as numeric) as n")
    assert store.client.value("select n from digits") == "1.5"
    assert store.outside_rows("digits") == [(Decimal("1.5"),)]


def test_nan_and_infinite_times_are_not_pruned_away(store):
    store.execute(
        "create table odd (k int, f float8, d date, t timestamp)"
        " partitioned by (month(d), hour(t)); insert into odd values"
        " (0, 'NaN', 'infinity', '-infinity'), (1, 1, 'infinity', '-infinity')"
    )
    assert store.client.value("select k from odd where f > 5") == "0"
    assert (
        store.client.value("select count(*) from odd where d > '9999-1-1' and t < '1-1-1 BC'")
        == "2"
    )
    assert store.outside_rows("odd", row_filter="f is nan", selected_fields=["k"]) == [(0,)]


def test_changes_to_rows(store):
    store.execute("create table changed (k bigint not null, v text) sorted by (k)")
    store.check("changed", [])
    model = {}
    for start in range(0, 100, 10):
        store.execute(
            f"insert into changed select value, 'v' || value from range({start}, {start + 10})"
        )
        model |= {k: f"v{k}" for k in range(start, start + 10)}
    store.check("changed", sorted(model.items()))
    before, snapshot = sorted(model.items()), store.table("changed").current_snapshot().snapshot_id

    store.execute("delete from changed where k < 10 or k % 7 = 0")
    model = {k: v for k, v in model.items() if k >= 10 and k % 7}
    store.check("changed", sorted(model.items()))
    store.execute("update changed set v = null where k between 35 and 45")
    model = {k: None if 35 <= k <= 45 else v for k, v in model.items()}
    store.check("changed", sorted(model.items()))
    store.execute("compact changed final")
    store.check("changed", sorted(model.items()))

    table = store.table("changed")
    summary = table.current_snapshot().summary
    assert len(table.scan().plan_files()) == int(summary["total-data-files"]) == 1
    assert int(summary["total-records"]) == len(model)
    assert [field.source_id for field in table.sort_order().fields] == [1]
    assert store.outside_rows("changed", snapshot_id=snapshot) == before
    store.execute("truncate changed")
    store.check("changed", [])


def test_changes_to_columns(store):
    store.execute(
        "create table altered (k int, a text, b smallint); insert into altered values (1, 'x', 5)"
    )
    snapshot = store.table("altered").current_snapshot().snapshot_id
    store.execute("alter table altered rename column a to c; alter table altered drop column b")
    store.execute("alter table altered add column a int; alter table altered add column b text")
    store.execute("insert into altered values (2, 'y', 3, 'z')")
    store.check("altered", [(1, "x", None, None), (2, "y", 3, "z")])
    store.execute("alter table altered add column d int not null default 9")
    store.execute("comment on table altered is 'a \"table\"'; comment on column altered.d is 'é'")
    store.check("altered", [(1, "x", None, None, 9), (2, "y", 3, "z", 9)])

    table = store.table("altered")
    field = table.schema().find_field("d")
    assert (field.required, field.doc, table.properties["comment"]) == (True, "é", 'a "table"')
    assert store.outside_rows("altered", snapshot_id=snapshot) == [(1, "x", 5)]
    old = store.rows(f"select a, pg_typeof(b) from altered at (version => {snapshot})")
    assert [tuple(row) for row in old] == [("x", "smallint")]


@pytest.mark.parametrize(
    "term",
    ["{}", "bucket(1000, {})", "truncate(7, {})", "year({})", "month({})", "day({})", "hour({})"],
)
def test_partitions_are_those_that_pyiceberg_computes(store, scalars, term):
    name = "by_" + (term.split("(")[0] if "(" in term else "identity")
    transform = {"by_bucket": "bucket[1000]", "by_truncate": "truncate[7]"}.get(name, name[3:])
    transform = parse_transform(transform)
    left_out = {"interval", "json", "jsonb"}
    if name == "by_truncate":  # Their lowest values would overflow.
        left_out |= {"integer", "bigint", "numeric(38,0)"}
    columns = {
        f"c{i}": values
        for i, (sql_type, _, values) in enumerate(SCALARS)
        if sql_type not in left_out and transform.can_transform(scalars.schema().find_type(f"c{i}"))
    }
    definitions = ", ".join(f"{c} {SCALARS[int(c[1:])][0]}" for c in columns)
    terms = ", ".join(map(term.format, columns))
    store.execute(
        f"create table {name} (k int, {definitions}) partitioned by ({terms});"
        f"insert into {name} select k, {', '.join(columns)} from scalars"
    )
    table = store.table(name)
    rows = scalars.scan().to_arrow().to_pylist()
    tasks = table.scan().plan_files()
    assert len(tasks) == len(rows)
    for task in tasks:
        row = rows[from_bytes(table.schema().find_type("k"), task.file.lower_bounds[1])]
        for place, column in enumerate(columns):
            function = transform.transform(table.schema().find_type(column))
            expected = function(as_number_or_bytes(row[column]))
            if isinstance(expected, float):  # pyiceberg decodes Avro's doubles to 32 bits.
                expected = pa.scalar(expected, pa.float32()).as_py()
            assert as_number_or_bytes(task.file.partition[place]) == expected, column
    query = f"select k, {', '.join(columns)} from {{}} order by k"
    assert store.rows(query.format(name)) == store.rows(query.format("scalars"))
    for column, values in columns.items():
        for k, text in enumerate(values):
            value = literal(text, SCALARS[int(column[1:])][0])
            assert store.client.value(f"select k from {name} where {column} = {value}") == str(k)


def test_files_that_are_ruled_out_are_not_opened(store):
    store.execute(
        "create table pruned (k bigint, day date) partitioned by (day, bucket(4, k));"
        "insert into pruned select value, date '2024-01-01' + (value / 100)::int from range(300)"
    )
    for condition, files in [
        ("day = '2024-01-02'", 4),
        ("k = 150", 1),
        ("k in (50, 150)", 4),
        ("k < 0", 0),
    ]:
        query = f"select k from pruned where {condition} order by k"
        assert f"({files} of 12 files)" in store.plan(query)
        pruned = store.rows(query)
        store.client.set(pruning="off")
        assert pruned == store.rows(query)
        store.client.set(pruning="on")
    assert store.outside_rows("pruned", row_filter="day > '2024-01-02'", selected_fields=["k"]) == [
        (k,) for k in range(200, 300)
    ]
    path = store.client.value("select _file from pruned where k = 0")
    shutil.move(path, store.root / "elsewhere")
    assert store.client.value("select sum(k) from pruned where k >= 298") == "597"
    assert path in store.client.error("select sum(k) from pruned").message


def write_parts(store, folder, *tables):
    (store.root / folder).mkdir()
    for number, columns in enumerate(tables):
        pq.write_table(pa.table(columns), store.root / folder / f"{number}.parquet")


def test_adopted_files_are_read_by_name(store):
    first = {"v": ["a", "b"], "k": pa.array([1, 2], pa.int32()), "p": [7, 7]}
    write_parts(store, "parts", first, {"K": [3], "p": [8], "unused": [{"a": [0]}]})
    store.execute(
        "create table adopted (k bigint, v text, p bigint)"
        " with (partition_by = 'p', with_pre_existing_parquets = 'parts')"
    )
    store.check("adopted", [(1, "a", 7), (2, "b", 7), (3, None, 8)])
    assert "1 of 2 files" in store.plan("select v from adopted where k = 3")
    store.execute("alter table adopted rename column k to id; alter table adopted drop column v")
    store.execute("alter table adopted add column v int; delete from adopted where id = 3")
    store.check("adopted", [(1, 7, None), (2, 7, None)])


def test_files_that_do_not_fit_are_not_adopted(store):
    with_id = pa.schema([pa.field("k", pa.int32(), metadata={"PARQUET:field_id": "5"})])
    write_parts(store, "unfit", {"k": [1, 2, None], "s": ["long", "", ""]})
    write_parts(store, "numbered", pa.table({"k": [1]}, with_id))
    for columns, options, sqlstate in [
        ("k int", "'unfit'", "42804"),
        ("s varchar(2)", "'unfit'", "42804"),
        ("s jsonb", "'unfit'", "42804"),
        ("k bigint not null", "'unfit'", "23502"),
        ("s text", "'unfit', partition_by = 's'", "22023"),
        ("k int", "'numbered'", "0A000"),
    ]:
        error = store.client.error(
            f"create table refused ({columns}) with (with_pre_existing_parquets = {options})"
        )
        assert (error.sqlstate, "0.parquet" in error.message) == (sqlstate, True), columns


@pytest.mark.parametrize("codec", ["deflate", "zstandard", "bzip2"])
def test_a_manifest_that_pyiceberg_wrote_is_read(store, codec):
    store.execute(
        f"create table {codec} (k int, s text) partitioned by (s);"
        f"insert into {codec} values (1, 'a'), (2, null)"
    )
    table = store.table(codec)
    snapshot = table.current_snapshot()
    (manifest,) = snapshot.manifests(table.io)
    entries = manifest.fetch_manifest_entry(table.io)
    table.io.delete(manifest.manifest_path)
    output = table.io.new_output(manifest.manifest_path)
    with write_manifest(
        2, table.spec(), table.schema(), output, snapshot.snapshot_id, codec
    ) as writer:
        for entry in entries:
            writer.add_entry(entry)
    store.check(codec, [(1, "a"), (2, None)])
    assert "1 of 2 files" in store.plan(f"select k from {codec} where s is null")


def test_damaged_metadata_is_named(store):
    store.execute("create table damaged (k int); insert into damaged values (1)")
    table = store.table("damaged")
    folder = store.folder("damaged") / "metadata"
    newest = [p for p in folder.glob("*-*.metadata.json") if json.loads(p.read_text())["snapshots"]]
    assert table.current_snapshot() and len(newest) == 1
    for path, statement in itertools.product(
        [*newest, *folder.glob("*.avro")],
        ["select * from damaged", "delete from damaged where k = 1"],
    ):
        sound = path.read_bytes()
        path.write_bytes(sound[:-20])
        error = store.client.error(statement)
        assert (error.sqlstate, path.name in error.message) == ("XX001", True)
        path.write_bytes(sound)
    store.check("damaged", [(1,)])


def test_a_commit_mends_the_paths_of_a_moved_table(tmp_path, start_server):
    old, new = tmp_path.resolve() / "old", tmp_path.resolve() / "new"
    old.mkdir()
    server = start_server(old)
    store = Store(old, server.connect())
    write_parts(store, "parts", {"k": [1]})
    store.execute("create table t (k bigint) with (with_pre_existing_parquets = 'parts')")
    store.execute("insert into t values (2)")
    server.stop()
    old.rename(new)
    store = Store(new, start_server(new).connect())
    assert store.client.value("select sum(k) from t") == "3"
    store.execute("insert into t values (3)")
    store.check("t", [(1,), (2,), (3,)])
