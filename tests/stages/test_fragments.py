"""Plans that travel to another process with a share of a table, pinned to the planned files."""

import csv
import gzip
import io
import itertools
import json
import os
import shutil
import tempfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from support.binary import REPOSITORY, run_cli
from support.buckets import SECRET_KEY
from support.delta_tables import HandTable, field, inline_vector, metadata, protocol
from support.faulty_proxy import FaultyProxy, Reply
from support.iceberg_tables import HandMadeTable, column
from support.pivot_location import PivotLocation
from support.relay import Relay, RelayError
from support.remote import parquet_bytes
from support.rest_catalog import RestCatalog

COUNTS = (1, 3, 16)


@pytest.fixture
def relay(tmp_path):
    return Relay(tmp_path)


def numbers(start, end):
    return pa.table({"n": pa.array(range(start, end), pa.int64())})


def texts(values):
    return [str(value) for value in values]


def in_one_process(relay, sql):
    process = run_cli("--format", "csv", "-c", sql, cwd=relay.home, env=relay.driver_env)
    assert process.returncode == 0, process.stderr
    return [row[0] for row in csv.reader(io.StringIO(process.stdout))][1:]


def check_shares(relay, source, pieces, before=""):
    """The shares must give the table's rows in their order. It has that many pieces, if known."""
    sql = f"{before} SELECT to_json(t)::text FROM {source} AS t"
    expected = in_one_process(relay, sql)
    assert expected
    for count in COUNTS:
        shares = relay.shares(sql, count)
        assert [row for share in shares for row in share] == expected
        assert pieces is None or len(shares) == min(count, pieces)


# ---- Shares add up


@pytest.mark.parametrize(
    ("source", "pieces"),
    [
        ("range(1000)", 1000),
        ("generate_series(7, -7, -2)", 8),
        ("generate_series(-9223372036854775808, 9223372036854775807, 4611686018427387904)", 4),
    ],
)
def test_series(relay, source, pieces):
    check_shares(relay, source, pieces)


def test_a_table_without_rows_has_one_share(relay):
    pq.write_table(numbers(0, 0), relay.home / "a.parquet")
    (relay.home / "a.csv").write_text("n\n")
    for source in ("range(0)", "'a.parquet'", "'a.csv'"):
        assert relay.shares(f"SELECT count(*) FROM (SELECT * FROM {source} OFFSET 0)", 3) == [["0"]]


def test_one_parquet_file_splits_evenly_by_row_groups(relay):
    pq.write_table(numbers(0, 4800), relay.home / "a.parquet", row_group_size=100)
    for count in COUNTS:
        shares = relay.shares("SELECT n FROM 'a.parquet'", count)
        size = 4800 // count
        assert shares == [texts(range(start, start + size)) for start in range(0, 4800, size)]


def test_shares_are_balanced_by_rows_and_not_by_files(relay):
    ends = [0, 900, *range(1000, 1900, 100)]
    for number, (start, end) in enumerate(itertools.pairwise(ends)):
        pq.write_table(numbers(start, end), relay.home / f"{number}.parquet")
    assert list(map(len, relay.shares("SELECT n FROM '*.parquet'", 2))) == [900, 900]


def write_unlike_files(home):
    """Each share would come to other columns and types by itself."""
    for number in range(6):
        folder = home / "sales" / f"day={'x' if number == 5 else number}"
        folder.mkdir(parents=True)
        columns = {"n": pa.array(range(number, number + 4), pa.int16() if number else pa.float64())}
        if number % 2:
            columns = {f"only{number}": [{"a": [number]}] * 4, **columns, "raw": [b"ab"] * 4}
        pq.write_table(pa.table(columns), folder / "0.parquet", row_group_size=2)


def test_parquet_files_keep_the_columns_of_the_whole_table(relay):
    write_unlike_files(relay.home)
    options = (
        "union_by_name = true, filename = true, file_row_number = true, binary_as_string = true"
    )
    check_shares(relay, f"read_parquet('sales/*/*.parquet', {options})", 12)
    check_shares(
        relay, "read_parquet('sales/day=[024]/*.parquet', hive_types = {'day': 'int2'})", 6
    )
    check_shares(relay, "parquet_metadata('sales/*/*.parquet')", 6)


def test_errors_name_files_of_other_shares(relay):
    pq.write_table(pa.table({"n": [1], "m": [2]}), relay.home / "a.parquet")
    pq.write_table(pa.table({"n": ["x"]}), relay.home / "b.parquet")
    with pytest.raises(
        RelayError, match=r'"m" is in file "a.parquet", but not in file "b.parquet"'
    ):
        relay.run(relay.write("SELECT m FROM '*.parquet'", 2)[1:])
    with pytest.raises(
        RelayError, match=r'bigint in file "a.parquet", but text in file "b.parquet"'
    ):
        relay.run(relay.write("SELECT n FROM '*.parquet'", 2)[1:])


CSV_ROWS = [f'{n};{n % 28 + 1:02}/{n % 12 + 1:02}/2024;"a\n{n};é";{n},5;NA' for n in range(400)]
CSV_TEXT = "\n".join(["A title", "n;day;note;price;late", *CSV_ROWS, "0.5;;;;text", ""])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "windows-1252"])
def test_csv_splits_at_the_surveys_boundaries_with_its_types(relay, encoding):
    (relay.home / "a.csv").write_bytes(CSV_TEXT.encode(encoding))
    check_shares(relay, "read_csv('a.csv', buffer_size = 500, nullstr = 'NA')", 16)


def test_csv_options_and_many_files(relay):
    for number in range(4):
        lines = [f"{n},{n:02}.2024.03,{'x' if n == 9 else n}" for n in range(1, 20)]
        (relay.home / f"{number}.csv").write_text("\n".join([f"a,b,c{number % 2}", *lines]))
    options = "types = ['numeric(5, 1)', 'date', 'int2'], dateformat = '%d.%Y.%m'"
    check_shares(
        relay,
        f"read_csv('*.csv', {options}, ignore_errors = true, union_by_name = true, filename = 'f')",
        4,
    )


def test_an_ambiguous_csv_column_fails_as_in_one_process(relay):
    (relay.home / "a.csv").write_text("n,day\n1,01/02/2024\n")
    assert relay.rows("SELECT n FROM 'a.csv'", 1) == ["1"]
    with pytest.raises(RelayError, match=r'line 2, column "day": "01/02/2024" is ambiguous'):
        relay.rows("SELECT day FROM 'a.csv'", 1)


def test_a_compressed_file_is_one_piece(relay):
    for name in "ab":
        (relay.home / f"{name}.csv.gz").write_bytes(gzip.compress(CSV_TEXT.encode()))
    check_shares(relay, "read_csv('*.csv.gz', buffer_size = 500)", 2)
    lines = "".join(json.dumps({"n": n, "pad": "x" * 5000}) + "\n" for n in range(300))
    (relay.home / "a.json.gz").write_bytes(gzip.compress(lines.encode()))
    check_shares(relay, "(SELECT n FROM 'a.json.gz')", 1)


def test_json(relay):
    records = [{"n": n, "pad": "x" * 5000, "at": "2024-01-02T03:04:05Z"} for n in range(300)]
    (relay.home / "a.json").write_text("\n".join(map(json.dumps, records)))
    (relay.home / "b.json").write_text('[{"N": 0.5, "deep": {"a": [1, null]}}]')
    zone = "SET timezone = 'Asia/Tokyo';"
    check_shares(relay, "(SELECT n, at, deep FROM read_json('*.json'))", 4, zone)
    check_shares(relay, "read_json('*.json', columns = {'n': 'real'})", 4)
    check_shares(relay, "read_json_objects('b.json')", 1)


def test_arrow(relay):
    feather.write_feather(numbers(0, 300_000), relay.home / "a.arrow", compression="uncompressed")
    feather.write_feather(pa.table({"n": [0.0]}), relay.home / "b.arrow")
    check_shares(relay, "(SELECT n FROM '*.arrow' WHERE n::bigint % 9973 = 0)", 4)


def test_workbooks(relay):
    for name, value in (("a", 1), ("b", "text"), ("c", 3)):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("second")
        for row in (["n", "m"], [value, 2]):
            sheet.append(row)
        book.save(relay.home / f"{name}.xlsx")
    check_shares(relay, "read_xlsx('*.xlsx', sheet = 'second')", 3)


def test_stored_tables(relay):
    inserts = "".join(f"INSERT INTO t SELECT {n}, {{'a': {n}}} FROM range(3);" for n in range(5))
    changes = "ALTER TABLE t RENAME n TO m; ALTER TABLE t ADD z text; DELETE FROM t WHERE m = 2"
    script = f"CREATE TABLE t (n int, s struct(a int)); {inserts} {changes}"
    assert run_cli("open", relay.home, "-c", script).returncode == 0
    assert sorted(relay.rows("SELECT m + s.a + _pos FROM t WHERE z IS NULL", 3)) == sorted(
        texts(2 * n + place for n in (0, 1, 3, 4) for place in range(3))
    )


LAKE_TABLES = sorted(
    path.parent
    for kind in ("iceberg", "delta")
    for path in REPOSITORY.glob(f"tests/{kind}/*/*.json")
)


@pytest.mark.parametrize("folder", LAKE_TABLES, ids=lambda folder: folder.name)
def test_tables_of_other_engines(relay, folder):
    shutil.copytree(folder, relay.home / "t")
    moved = "iceberg_scan('t', allow_moved_paths = true)"
    check_shares(relay, moved if folder.parent.name == "iceberg" else "delta_scan('t')", None)


def write_iceberg(folder, file_count):
    """Each file has 4 rows, of which each kind of delete takes some."""
    table = HandMadeTable(
        folder, [column(1, "n", "long"), column(2, "part", "int")], [(2, "identity")]
    )
    rows = [{1: n, 2: n // 4} for n in range(4 * file_count)]
    files = table.append(rows)
    table.commit()
    table.delete_positions({files[0]: [1]})
    table.delete_vectors({files[1]: [0, 3], files[-1]: [2]})
    table.delete_equal([1], [{1: 8}], partition=(2,))
    table.set_spec([])
    table.delete_equal([1], [{1: 13}, {1: 4 * file_count - 1}], spec_id=1)
    table.commit()
    deleted = {1, 4, 7, 8, 13, 4 * file_count - 2, 4 * file_count - 1}
    return table, [n for n in range(4 * file_count) if n not in deleted]


def write_delta(folder, file_count):
    table = HandTable(folder)
    adds = [
        table.add(f"{n}.parquet", {"n": range(4 * n, 4 * n + 4)}, partitionValues={"part": str(n)})
        for n in range(file_count)
    ]
    adds[0]["add"]["deletionVector"] = inline_vector([1])
    adds[-1]["add"]["deletionVector"] = table.write_vectors([0, 2])[1][0]
    columns = metadata(field("n", "long"), field("part", "integer"), partition_by=["part"])
    table.commit(protocol("deletionVectors"), columns, *adds)
    deleted = {1, 4 * file_count - 4, 4 * file_count - 2}
    return table, [n for n in range(4 * file_count) if n not in deleted]


@pytest.mark.parametrize("write", [write_iceberg, write_delta])
def test_deletes_go_with_their_files(relay, write):
    _, live = write(relay.home / "t", 70)
    scan = "iceberg_scan('t')" if write is write_iceberg else "delta_scan('t')"
    for count in COUNTS:
        assert relay.rows(f"SELECT n FROM {scan} WHERE part = n / 4", count) == texts(live)
        # With so many files and no column to read, the driver opens none.
        assert len(relay.rows(f"SELECT 1 FROM {scan}", count)) == len(live)


@pytest.mark.parametrize("table_format", ["iceberg", "delta"])
def test_pivot_locations(relay, table_format):
    location = PivotLocation(relay.home, table_format)
    location.create("t", numbers(0, 3))
    location.append("t", numbers(3, 5))
    assert sorted(relay.shares("SELECT n FROM t", 3)) == [texts([0, 1, 2]), texts([3, 4])]


# ---- What a share holds


def write_many_files(home, count):
    for number in range(count):
        (home / "t" / f"k={number}").mkdir(parents=True)
        pq.write_table(numbers(10 * number, 10 * number + 10), home / f"t/k={number}/0.parquet")
        (home / f"t/k={number}/0.csv").write_text(f"n\n{number}\n")


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_worker_needs_only_its_own_files(relay, ending):
    write_many_files(relay.home, 64)
    sql = f"SELECT sum(k) FROM 't/*/*.{ending}'"
    whole = relay.write(sql, 1)[0].stat().st_size
    fragments = relay.write(sql, 16)
    assert max(path.stat().st_size for path in fragments) < whole / 4
    for folder in sorted((relay.home / "t").iterdir())[4:]:
        shutil.rmtree(folder)
    assert relay.run(fragments[:1]) == [["220" if ending == "parquet" else "22"]]  # 0, 1, 10, 11


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT n FROM 't/*/*.parquet' WHERE n = 35", ["35"]),
        ("SELECT n FROM 't/*/*.csv' WHERE k = 3", ["3"]),
        ("SELECT count(*) FROM 't/*/*.parquet' WHERE n >= 35", ["45"]),
    ],
)
def test_files_that_are_ruled_out_or_answered_are_not_sent(relay, sql, expected):
    write_many_files(relay.home, 8)
    fragments = relay.write(sql, 3)
    for number in (0, 1, 2, 4, 5, 6, 7):
        shutil.rmtree(relay.home / "t" / f"k={number}")
    assert relay.run(fragments) == [expected]


def test_a_worker_skips_by_statistics_the_files_that_the_driver_has_not_opened(relay):
    """Only the first 200 exist."""
    table = HandTable(relay.home / "t")
    model = table.add("0.parquet", {"n": [0]})["add"]
    for number in range(1, 200):
        os.link(table.folder / "0.parquet", table.folder / f"{number}.parquet")

    def add(number):
        bound = {"n": number // 200}
        stats = {"numRecords": 1, "minValues": bound, "maxValues": bound, "nullCount": {"n": 0}}
        return {"add": model | {"path": f"{number}.parquet", "stats": json.dumps(stats)}}

    table.commit(protocol(), metadata(field("n", "long")), *map(add, range(2100)))
    assert relay.rows(f"SELECT n FROM {table.scan} ORDER BY n LIMIT 1", 1) == ["0"]
    with pytest.raises(RelayError, match=r"58P01: .*/t/\d+.parquet"):
        relay.rows(f"SELECT n FROM {table.scan}", 1)


def test_a_damaged_file_matters_only_if_the_scan_needs_it(relay):
    write_many_files(relay.home, 3)
    (relay.home / "t/k=1/0.parquet").write_text("not Parquet at all")
    assert relay.shares("SELECT sum(n) FROM 't/*/*.parquet' WHERE k <> 1", 3) == [["45"], ["245"]]
    with pytest.raises(RelayError, match=r"k=1/0.parquet"):
        relay.write("SELECT sum(n) FROM 't/*/*.parquet'", 3)


def test_rows_are_fetched_as_in_the_whole_table(relay):
    rows = range(60_000)
    columns = {"n": rows, "rank": [n * 7919 % 60_000 for n in rows]}
    columns |= {name: [f"{name}{n}" for n in rows] for name in "abcdef"}
    pq.write_table(pa.table(columns), relay.home / "a.parquet", row_group_size=5000)
    top = (
        "SELECT a || b || c || d || e || f FROM 'a.parquet' WHERE n >= 15000 ORDER BY rank LIMIT 1"
    )
    assert any("Fetch" in line for line in in_one_process(relay, f"EXPLAIN {top}"))
    firsts = [min(rows[at : at + 15_000], key=columns["rank"].__getitem__) for at in rows[::15_000]]
    assert relay.rows(top, 3) == ["".join(f"{name}{n}" for name in "abcdef") for n in firsts[1:]]


def test_blocks_are_sampled_as_in_the_whole_table(relay):
    pq.write_table(numbers(0, 250_000), relay.home / "a.parquet", row_group_size=20_000)
    sample = "SELECT n FROM 'a.parquet' TABLESAMPLE SYSTEM (30) REPEATABLE (5) WHERE n % 100 = 0"
    assert relay.rows(sample, 3) == in_one_process(relay, sample)


# ---- The session


def test_the_worker_has_the_drivers_zone_clock_and_names(relay):
    sql = """SET timezone = 'America/New_York'; SET integer_division = off;
        SELECT concat_ws(' ', to_timestamp(value * 1e9::float8), (value + 1) / 2, current_user,
            now() + value * interval '0') FROM range(2)"""
    rows = [row.split(" tarn ") for row in relay.rows(sql, 2)]
    assert [row[0] for row in rows] == ["1969-12-31 19:00:00-05 0.5", "2001-09-08 21:46:40-04 1"]
    assert rows[0][1] == rows[1][1]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT relname FROM pg_class", "reads a table that only this process can reach"),
        ("SELECT value::oid::regclass FROM range(3)", "calls a function that needs the connection"),
        ("SELECT pg_cancel_backend(value::int) FROM range(3)", "needs the connection"),
    ],
)
def test_what_cannot_travel_is_refused(relay, sql, reason):
    with pytest.raises(RelayError, match=f"0A000: .*{reason}"):
        relay.write(sql, 1)


# ---- Pinning, and bad fragments


def replace_keeping_size_and_time(path, data):
    before = path.stat()
    assert len(data) == before.st_size
    path.with_suffix(".new").write_bytes(data)
    os.utime(path.with_suffix(".new"), ns=(before.st_atime_ns, before.st_mtime_ns))
    path.with_suffix(".new").replace(path)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("a.parquet", parquet_bytes(n=[1]), parquet_bytes(n=[2])), ("a.csv", b"n\n1\n", b"n\n2\n")],
    ids=["parquet", "csv"],
)
def test_a_replaced_or_missing_file_is_named(relay, name, old, new):
    path = relay.home / name
    path.write_bytes(old)
    fragments = relay.write(f"SELECT n FROM '{name}'", 1)
    assert relay.run(fragments) == [["1"]]
    replace_keeping_size_and_time(path, new)
    with pytest.raises(RelayError, match=f'55000: file "{path}" is not the version'):
        relay.run(fragments)
    path.unlink()
    with pytest.raises(RelayError, match=f'58P01: could not open file "{path}"'):
        relay.run(fragments)


def test_a_copy_on_another_device_is_held_to_its_size_and_time(relay):
    original = relay.home / "original.csv"
    original.write_text("n\n1\n")
    link = relay.home / "a.csv"
    link.symlink_to(original)
    fragments = relay.write("SELECT n FROM 'a.csv'", 1)
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == original.stat().st_dev:
        pytest.skip("there is no second device")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as mirror:
        copy = Path(shutil.copy2(original, mirror))
        link.unlink()
        link.symlink_to(copy)
        assert relay.run(fragments) == [["1"]]
        os.utime(copy, ns=(0, original.stat().st_mtime_ns + 1))
        with pytest.raises(RelayError, match=r"55000: .*a.csv"):
            relay.run(fragments)


def test_a_later_commit_is_not_seen(relay):
    table, live = write_iceberg(relay.home / "t", 4)
    fragments = relay.write(f"SELECT n FROM {table.scan()}", 1)
    table.append([{1: 99, 2: 0}])
    table.commit()
    shutil.rmtree(table.folder / "metadata")
    assert relay.run(fragments) == [texts(live)]


def test_another_version_is_refused_before_anything_else(relay):
    [path] = relay.write("SELECT value FROM range(3)", 1)
    version = run_cli("--version").stdout.split()[1]
    path.write_bytes(path.read_bytes().replace(version.encode(), b"77.1", 1)[:40])
    with pytest.raises(RelayError, match=f"55000: .* has tarn {version} .* sender has tarn 77.1 "):
        relay.run([path])


def test_damage_is_noticed(relay):
    [path] = relay.write("SELECT value FROM range(3)", 1)
    sound = path.read_bytes()
    flipped = sound[:-9] + bytes([sound[-9] ^ 1]) + sound[-8:]
    for damaged in (b"", sound[:-1], sound + b"\0", flipped, b"SELECT 1"):
        path.write_bytes(damaged)
        with pytest.raises(RelayError, match=r"22P03: .* is damaged"):
            relay.run([path])


# ---- Objects and credentials


def test_objects_split_and_are_held_to_their_etags(relay, bucket):
    relay.driver_env = relay.worker_env = bucket.env()
    bucket.put("a.csv", CSV_TEXT.encode())
    for number in range(3):
        bucket.put(f"{number}.parquet", parquet_bytes(n=[number]))
    check_shares(relay, f"read_csv('{bucket.url}/a.csv', buffer_size = 500)", 16)
    fragments = relay.write(f"SELECT n FROM '{bucket.url}/*.parquet'", 3)
    assert relay.run(fragments) == [["0"], ["1"], ["2"]]
    assert not any(SECRET_KEY.encode() in path.read_bytes() for path in fragments)

    bucket.put("1.parquet", parquet_bytes(n=[7]))
    with pytest.raises(RelayError, match=r"55000: .*1.parquet"):
        relay.run(fragments)


def test_a_configured_secret_goes_only_where_it_is_needed(relay, bucket):
    bucket.put("a.parquet", parquet_bytes(n=[1]))
    relay.config += bucket.secrets()
    [local] = relay.write("SELECT value FROM range(3)", 1)
    assert SECRET_KEY.encode() not in local.read_bytes()

    fragments = relay.write(f"SELECT n FROM '{bucket.url}/a.parquet'", 1)
    assert relay.run(fragments) == [["1"]]
    bucket.delete("a.parquet")
    with pytest.raises(RelayError, match=r"a.parquet") as failure:
        relay.run(fragments)
    assert SECRET_KEY not in str(failure.value)


def test_vended_keys_reach_the_worker(relay, bucket, tmp_path):
    keys = bucket.iceberg_properties()
    (tmp_path / "lake").mkdir()
    with RestCatalog(tmp_path / "lake", bucket.url, **keys) as catalog:
        catalog.create(("a",), "t", numbers(0, 2)).append(numbers(2, 3))
        catalog.table_extras = {"t": {"config": keys}}
        lake = f"datastores:\n  lake: {json.dumps({'kind': 'iceberg', 'uri': catalog.uri})}\n"
        relay.config = relay.config.replace("datastores:\n", lake)
        fragments = relay.write("SELECT n FROM lake.a.t", 3)
    assert relay.run(fragments) == [["0", "1"], ["2"]]


def test_a_web_address_keeps_its_query_out_of_results(relay):
    data = b"n\n1\n"

    def reply(request):
        assert request.path.endswith("?token=hidden")
        extent = {"Content-Range": f"bytes 0-{len(data) - 1}/{len(data)}", "ETag": '"a"'}
        if request.headers.get("Range") == "bytes=0-0":
            return Reply(206, data[:1], {**extent, "Content-Range": f"bytes 0-0/{len(data)}"})
        return Reply(206, data, extent)

    with FaultyProxy() as site:
        site.inject(reply, times=None)
        url = f"{site.endpoint}/a.csv"
        sql = f"SELECT n || filename FROM read_csv('{url}?token=hidden', filename = true)"
        assert relay.rows(sql, 1) == [f"1{url}"]
