"""Many files as one table: finding them, matching their columns, and the columns in their paths."""

import datetime
import math
import os
import resource
import subprocess
import threading
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import BINARY, TIMEOUT_SECONDS, run_cli
from support.profiles import kept_row_groups


@pytest.fixture
def write(tmp_path):
    """Writes a Parquet file under the server's working directory."""

    def write_file(name, **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, row_group_size=3)
        return path

    return write_file


def column(client, sql):
    return [cell for (cell,) in client.rows(sql)]


def assert_fails(client, sql, sqlstate, *parts):
    error = client.error(sql)
    assert error.sqlstate == sqlstate, (sql, error)
    for part in parts:
        assert part in f"{error.message} {error.hint}"


# ---- Finding files


def test_patterns_lists_and_folders(client, write, tmp_path):
    names = ["d/a1", "d/a2", "d/b1", "d/sub/c1", "d/spark.parquet/part-0", "odd[1]", "{x}"]
    for name in names:
        write(f"{name}.parquet", v=[name.rsplit("/", 1)[-1]])
    write("d/sub/000000_0", v=["hive"])
    litter = ["_SUCCESS", ".a.parquet", "a1.parquet.crc", "_temporary/0.parquet", ".git/0.parquet"]
    for name in [*litter, "spark.parquet/_SUCCESS", "sub/README", "sub/notes.json"]:
        (tmp_path / "d" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "d" / name).write_text("not data")
    cases = {
        "'d/*.parquet'": "a1 a2 b1 part-0",
        "'d/*'": "a1 a2 b1",
        "'d/?1.parquet'": "a1 b1",
        "'d/[!a]1.parquet'": "b1",
        "'d/{b1,a{2,3},sub/c*}.parquet'": "a2 b1 c1",
        "'d/**/*.parquet'": "a1 a2 b1 part-0 c1",
        "'d'": "a1 a2 b1 part-0 hive c1",
        "'d/s*/'": "part-0 hive c1",
        "'d/spark.parquet'": "part-0",
        "'odd[1].parquet'": "odd[1]",
        "'{x}.parquet'": "{x}",
        "parquet_scan(['d/b1.parquet', 'd/a' || '*', 'd/b1.parquet'])": "b1 a1 a2 b1",
    }
    for source, expected in cases.items():
        assert column(client, f"SELECT v FROM {source}") == expected.split(), source

    assert_fails(client, "FROM read_parquet(['d/a1.parquet', 'd/z*'])", "58P01", '"d/z*"')
    assert_fails(client, "FROM read_parquet(['d/a1.parquet', NULL])", "22023", "NULL")
    assert_fails(client, "FROM read_parquet([]::text[])", "22023", "empty")
    assert_fails(client, "FROM read_parquet(1)", "42883")
    assert_fails(client, f"FROM '{'{a,b}' * 20}'", "54000", "alternatives")
    (tmp_path / "d" / "sub" / "loop").symlink_to(".")
    assert_fails(client, "FROM 'd/sub'", "54000", "loop")
    (tmp_path / "d" / "_delta_log").mkdir()
    assert_fails(client, "FROM 'd'", "0A000", "Delta Lake")


def test_options(client, write):
    write("t.parquet", v=[5, 6, 7, 8, 9])
    for sign in ("=", ":=", "=>"):
        source = f"read_parquet('t.parquet', filename {sign} 1 < 2, FILE_ROW_NUMBER {sign} true)"
        rows = client.rows(f"FROM {source} WHERE v = 6 OR file_row_number > 3")
        assert rows == [("6", "1", "t.parquet"), ("9", "4", "t.parquet")]
    assert client.execute("FROM read_parquet('t.parquet', filename = src)").columns == ["v", "src"]
    for option, sqlstate, part in [
        ("filename = 'V'", "42701", "another name"),
        ("filenames = true", "42601", 'Did you mean "filename"?'),
        ("union_by_name = 'perhaps'", "22023", "true or false"),
        ("filename = true, filename = true", "42601", "more than once"),
        ("filename = (SELECT true)", "0A000", "constant"),
    ]:
        assert_fails(client, f"FROM read_parquet('t.parquet', {option})", sqlstate, part)


def test_every_path_is_confined(start_server, write, tmp_path):
    write("in/a.parquet", v=[1])
    write("in/linked/a.parquet", v=[1])
    (tmp_path / "in/linked/b.parquet").symlink_to(write("out/b.parquet", v=[2]))
    os.mkfifo(tmp_path / "in/pipe")
    client = start_server(tmp_path / "in").connect()
    paths = ["['a.parquet', '../out/b.parquet']", "'../out'", "'{.,../out}/*'", "'linked'"]
    for function in ("read_parquet", "read_csv", "read_json", "read_xlsx", "read_arrow"):
        for path in [*paths, "'linked/*'"]:
            assert_fails(client, f"FROM {function}({path})", "42501")
    for path in [*paths[:3], "'linked/*'", "'../absent/*'"]:
        assert_fails(client, f"FROM glob({path})", "42501")
    assert_fails(client, "FROM 'pipe'", "42809", "not a regular file")


def test_glob_lists_what_duckdb_does(client, write, tmp_path, monkeypatch):
    for name in ["d/b.parquet", "d/a.csv", "d/e/c.parquet"]:
        write(name, v=[1])
    monkeypatch.chdir(tmp_path)
    for pattern in ["'d/*'", "'d/**'", "'d/**/*.parquet'", "'d'", "'no*'", "['d/b*', 'd/?.*']"]:
        sql = f"SELECT file FROM glob({pattern})"
        assert client.rows(sql) == duckdb.sql(sql).fetchall()
    assert client.rows("SELECT g.f FROM glob('d/*') g (f) WHERE f LIKE '%v'") == [("d/a.csv",)]
    assert_fails(client, "FROM glob(1)", "42883")
    assert_fails(client, "FROM glob(NULL)", "22023")


def test_the_shell_reads_a_pipe(write, tmp_path):
    contents = write("t.parquet", v=[1, 2]).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[contents], daemon=True).start()
    process = run_cli("-c", "SELECT sum(v) * 111 FROM 'pipe'", cwd=tmp_path)
    assert "333" in process.stdout, process.stderr
    assert "nothing came through" in run_cli("-c", "FROM '/dev/stdin'").stderr


def test_more_files_than_descriptors(write, tmp_path):
    original = write("original.parquet", v=[1, 2])
    for number in range(500):
        (tmp_path / f"many/k={number}").mkdir(parents=True)
        os.link(original, tmp_path / f"many/k={number}/0.parquet")
    process = subprocess.run(
        [BINARY, "-c", "SELECT sum(v * k) FROM 'many'"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert str(3 * sum(range(500))) in process.stdout, process.stderr


# ---- Columns


def test_columns_are_matched_by_name(client, write):
    write("0.parquet", id=[1], ID=[2], Note=pa.nulls(1))
    write("1.parquet", note=["x"], ID=[4], id=[3])
    write("2.parquet", Id=[5], NOTE=pa.nulls(1), ID=[6])
    write("3.parquet", id=pa.array([], pa.string()))
    result = client.execute("FROM '*.parquet'")
    assert result.columns == ["id", "ID", "Note"]
    assert result.rows == [("1", "2", None), ("3", "4", "x"), ("5", "6", None)]


def test_files_that_disagree_are_named(client, write):
    write("0.parquet", a=[1], b=[2], c=[3])
    write("1.parquet", a=[4], b=["x"], d=[5])
    assert client.value("SELECT b FROM '1.parquet'") == "x"  # Now it is in the cache.
    assert column(client, "SELECT a FROM '*.parquet'") == ["1", "4"]
    for name, sqlstate in [("b", "42804"), ("c", "42703"), ("d", "42703")]:
        parts = [f'column "{name}"', '"0.parquet"', '"1.parquet"']
        assert_fails(client, f"SELECT {name} FROM '*.parquet'", sqlstate, *parts)
    assert client.execute("FROM '*.parquet' LIMIT 0").columns == ["a", "b", "c"]
    united = "SELECT c, d FROM read_parquet('*.parquet', union_by_name = true)"
    assert client.rows(united) == [("3", None), (None, "5")]
    assert client.rows(f"{united} WHERE d IS NULL") == [("3", None)]


def test_a_star_has_the_first_files_columns(client, write):
    write("t/k=1/0.parquet", a=[1])
    write("t/k=2/0.parquet", added=[7], a=[2])
    assert client.rows("FROM 't' ORDER BY a") == [("1", "1"), ("2", "2")]
    assert client.value("SELECT added FROM 't' WHERE k = 2") == "7"


def test_union_by_name_widens_across_kinds(client, write):
    naive, aware = pa.array([0, 1], pa.timestamp("s")), pa.array([2], pa.timestamp("s", "UTC"))
    write("0.parquet", n=[9, 10], f=[math.nan] * 2, b=["x", "y"], t=naive, s=[{"x": 9}, {"x": 10}])
    write("1.parquet", n=["a"], f=["b"], b=[b"\xff"], t=aware, s=[{"x": "c"}])
    source = "read_parquet('*.parquet', union_by_name = true)"
    assert client.rows(f"SELECT n, f, b, t, s.x FROM {source}") == [
        ("9", "NaN", "\\x78", "1970-01-01 00:00:00+00", "9"),
        ("10", "NaN", "\\x79", "1970-01-01 00:00:01+00", "10"),
        ("a", "b", "\\xff", "1970-01-01 00:00:02+00", "c"),
    ]
    for condition in ("n = '9'", "n < '2'", "s.x = '10'", "f < 'a' AND t > '1970-01-01'"):
        assert client.value(f"SELECT count(*) FROM {source} WHERE {condition}") == "1"
    assert client.rows(f"SELECT min(n), max(n) FROM {source}") == [("10", "a")]


WIDENINGS = [
    ("smallint", (-128, pa.int8()), (255, pa.uint8())),
    ("bigint", (-(2**31), pa.int32()), (2**40, pa.int64())),
    ("bigint", (-1, pa.int16()), (2**32 - 1, pa.uint32())),
    ("numeric", (-1, pa.int8()), (2**64 - 1, pa.uint64())),
    ("numeric", (Decimal("1.125"), pa.decimal128(4, 3)), (10**19, pa.decimal128(20, 0))),
    ("numeric", (Decimal("0.25"), pa.decimal128(3, 2)), (2**63 - 1, pa.int64())),
    ("numeric", (Decimal("0.5"), pa.decimal128(38, 10)), (10**27, pa.decimal128(38, 0))),
    ("real", (0.5, pa.float32()), (32767, pa.int16())),
    ("double precision", (0.5, pa.float32()), (2**24 + 1, pa.int32())),
    ("double precision", (0.1, pa.float64()), (0.5, pa.float32())),
    ("double precision", (0.1, pa.float64()), (2**48, pa.int64())),
    ("double precision", (0.1, pa.float64()), (Decimal("2.35"), pa.decimal128(20, 2))),
]


def test_numbers_widen(client, write):
    for number, (type_name, *sides) in enumerate(WIDENINGS):
        for side, (value, stored) in enumerate(sides):
            write(f"{number}/{side}.parquet", v=pa.array([value, None, value], stored))
            client.rows(f"FROM '{number}/{side}.parquet'")  # Caches it in its own type.
        values = [Decimal(str(value)) for value, _ in sides]
        rows = client.rows(f"SELECT v, pg_typeof(v) FROM '{number}' WHERE v IS NOT NULL")
        assert [(Decimal(v), name) for v, name in rows[::2]] == [(v, type_name) for v in values]
        for value in values:
            assert client.value(f"SELECT count(*) FROM '{number}' WHERE v = {value}") == "2"
        assert client.value(f"SELECT count(*) FROM '{number}' WHERE v > {values[0]}") == "2"


def test_other_widenings(client, write):
    day, noon = datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 12)
    write("0.parquet", t=[day], f=pa.array([math.nan], pa.float32()), big=[2**53 + 1], n=[None])
    write("1.parquet", t=[noon], f=[1.0], big=[0.5], n=[None])
    early = "SELECT t FROM '*.parquet' WHERE t BETWEEN '2024-02-28' AND '2024-02-29 06:00'"
    assert client.value(early) == "2024-02-29 00:00:00"
    assert client.value("SELECT f FROM '*.parquet' WHERE f > 5") == "NaN"
    assert client.value("SELECT count(n) FROM '*.parquet'") == "0"
    assert_fails(client, "SELECT big FROM '*.parquet'", "22003", "0.parquet", str(2**53 + 1))


def test_nested_members_widen(client, write):
    small = pa.struct([("a", pa.int8()), ("Tags", pa.list_(pa.null()))])
    records = pa.array([{"a": -1, "Tags": [None]}, None], small)
    counts = pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8()))
    write("0.parquet", s=records, m=counts, l=[[{"x": 1}], None])
    counts = pa.array([[("k", 0.5)]], pa.map_(pa.string(), pa.float64()))
    write("1.parquet", s=[{"tags": ["t"], "b": True, "A": 300}], m=counts, l=[[{"x": "one"}]])
    assert client.rows("SELECT to_jsonb(s), m['k'] FROM '*.parquet'") == [
        ('{"a": -1, "b": null, "Tags": [null]}', "1"),
        (None, None),
        ('{"a": 300, "b": true, "Tags": ["t"]}', "0.5"),
    ]
    assert_fails(client, "SELECT l FROM '*.parquet'", "42804", "0.parquet", "1.parquet")


# ---- Partitions


def test_partitions_match_duckdb(client, write, tmp_path):
    folders = [
        "year=null/day=NULL/zip=4/shop=NULL",
        "year=2023/day=2023-12-31/zip=007/shop=a%2Fb",
        "year=-5/day=2024-01-01/zip=10/shop=K%C3%B6ln+50%",
        "year=NULL/day=__HIVE_DEFAULT_PARTITION__/zip=3/shop=",
    ]
    for number, folder in enumerate(folders):
        write(f"t/{folder}/0.parquet", v=[number] * 4)
    source = f"read_parquet('{tmp_path}/t/**/*.parquet', filename = true)"
    with duckdb.connect() as peer:
        expected = peer.sql(f"SELECT COLUMNS(*)::text FROM {source}")
        result = client.execute(f"FROM {source}")
        assert (result.columns, result.rows) == (expected.columns, expected.fetchall())
    types = "SELECT DISTINCT pg_typeof(year), pg_typeof(day), pg_typeof(zip) FROM t"
    assert client.rows(types) == [("bigint", "date", "text")]
    assert kept_row_groups(client, "SELECT v FROM t WHERE year > 0") == (2, 8)
    assert column(client, "SELECT DISTINCT v FROM t WHERE upper(shop) = 'A/B'") == ["1"]


def test_a_damaged_partition_fails_only_the_queries_that_need_it(client, write):
    for key in "abc":
        path = write(f"t/k={key}/0.parquet", v=[ord(key)])
        if key != "b":
            path.write_bytes(path.read_bytes()[:-1])
    for condition in ("k = 'b'", "upper(k) = 'B' AND v > 0", "k NOT IN ('a', 'c')"):
        assert client.rows(f"FROM 't' WHERE {condition}") == [("98", "b")]
    for query in ("count(*) FROM 't'", "max(v) FROM t", "v FROM t WHERE k > 'a' AND v = 1"):
        assert_fails(client, f"SELECT {query}", "XX001", "/0.parquet")
    assert_fails(client, "FROM 't/k=[ac]/*'", "XX001", "k=a/0.parquet")


def test_the_timeout_stops_the_reading_of_footers(client, write, tmp_path):
    """Had all been read, the error would be that of the last, which is not Parquet."""
    write("0.parquet", v=[1])
    (tmp_path / "1.parquet").write_text("not data")
    paths = "list_transform(range(5000), n -> if(n < 4999, '0.parquet', '1.parquet'))"
    client.set(statement_timeout=1)
    assert_fails(client, f"FROM read_parquet({paths})", "57014", "timeout")


def test_partition_options(client, write):
    write("t/k=01/at=2024-01-01 10%3A00%3A00.50/0.parquet", v=[1])
    write("t/k=2/at=2024-01-02 00%3A00%3A00/0.parquet", v=[2])

    def read(options):
        return client.rows(f"FROM read_parquet('t', {options}) LIMIT 1")[0]

    assert read("hive_partitioning = true") == ("1", "2024-01-01 10:00:00.5", "01")
    assert read("hive_partitioning = false") == ("1",)
    assert read("hive_types_autocast = false") == ("1", "2024-01-01 10:00:00.50", "01")
    assert read("hive_types = {'K': 'decimal(3,1)', 'at': DATE}") == ("1", "2024-01-01", "1.0")
    for types, sqlstate, part in [
        ("{'at': 'int'}", "22P02", 'partition key "at"'),
        ("{'z': 'int'}", "42703", '"z"'),
        ("{'k': 'intt'}", "42704", "intt"),
        ("['int']", "22023", "struct"),
    ]:
        assert_fails(client, f"FROM read_parquet('t', hive_types = {types})", sqlstate, part)

    write("t/loose.parquet", v=[3])
    assert client.execute("FROM 't'").columns == ["v"]
    assert column(client, "SELECT k FROM t") == ["01", "2", None]
    assert_fails(client, "FROM read_parquet('t', hive_partitioning = 1)", "42703", "loose.parquet")
    write("bad/k=%FF/0.parquet", v=[1])
    assert_fails(client, "FROM 'bad'", "22021", "k=%FF")


def test_boolean_keys(client):
    rows = "SELECT * FROM (VALUES (1, true, 'no'), (2, false, 'f'), (3, NULL, 'no')) t(v, b, s)"
    client.execute(f"COPY ({rows}) TO 't' (FORMAT parquet, PARTITION_BY (b, s))")
    assert client.rows("FROM 't' ORDER BY v") == client.rows(rows)
    assert client.value("SELECT v FROM 't' WHERE b") == "1"


def test_a_key_that_the_files_hold_too(client, write):
    write("t/k=1/0.parquet", k=["7"], v=[0])
    assert client.rows("FROM 't'") == [("7", "0")]
    asked = "SELECT *, pg_typeof(k) FROM read_parquet('t', hive_partitioning = true)"
    assert client.rows(asked) == [("1", "0", "text")]


def test_datastore_tables(start_server, write, tmp_path):
    write("store=1/grown/0.parquet", a=pa.array([1], pa.int32()))
    write("store=1/grown/1.parquet", A=[2**40], b=["new"])
    write("store=1/grown/backup/0.parquet", a=[9])
    write("store=1/spark.parquet/_k=x/part-0.parquet", a=[1])
    client = start_server(tmp_path / "store=1").connect()
    assert client.rows("FROM grown") == [("1", None), (str(2**40), "new")]
    assert client.rows("FROM spark") == [("1", "x")]
