"""What a query asks of a bucket, and when. The proxy's log is the judge."""

import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from support.binary import TIMEOUT_SECONDS
from support.faulty_proxy import FaultyProxy
from support.profiles import nodes, profile, scan_facts
from support.server import Server, wait_until

FILES, GROUPS, GROUP_ROWS, PAGE_ROWS = 6, 2, 40_000, 2000
FILE_ROWS = GROUPS * GROUP_ROWS
TAIL_BYTES = 16384  # What is fetched for the footer of a small file.


def parquet_bytes(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, use_dictionary=["kind"], compression="none", **options)
    return sink.getvalue()


def events(first, count):
    ids = np.arange(first, first + count)
    scattered = ids * 2654435761 % 1000000007
    kinds = pa.array(["a", "b", "c"]).take(ids % 3)
    return pa.table({"id": ids, "k": scattered, "v": ids % 1000, "kind": kinds})


class Lake:
    """Files in a bucket, and a server that reaches them through a proxy."""

    def __init__(self, bucket, proxy, folder):
        self.bucket, self.proxy, self.folder = bucket, proxy, folder
        self.rows = events(0, FILES * FILE_ROWS)
        self.files = f"'{bucket.url}/t/*.parquet'"
        self.footers = {}
        for number in range(FILES):
            self.put_parquet(
                f"t/{number}.parquet",
                self.rows.slice(number * FILE_ROWS, FILE_ROWS),
                row_group_size=GROUP_ROWS,
                max_rows_per_page=PAGE_ROWS,
                write_page_index=True,
            )

    def put_parquet(self, key, table, **options):
        data = parquet_bytes(table, **options)
        self.footers[key] = pq.read_metadata(io.BytesIO(data))
        return f"'{self.bucket.put(key, data)}'"

    def server(self, workers=2, **keys):
        config = self.bucket.through(self.proxy).server_config(self.folder, workers=workers, **keys)
        return Server(self.folder, config=config)

    def reads(self):
        """The key, start and end of each ranged request so far."""
        found = []
        for request in self.proxy.requests:
            if asked := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
                found.append((request.path.split("/", 2)[2], int(asked[1]), int(asked[2]) + 1))
        return found

    def fetched_bytes(self):
        return sum(end - start for _, start, end in self.reads())

    def chunks(self):
        """The file, row group and column of each chunk of which over 2 kB were fetched, before
        the tail of its file."""
        found = set()
        for key, start, end in self.reads():
            footer = self.footers[key]
            if end - start == TAIL_BYTES:
                continue
            for group in range(footer.num_row_groups):
                for chunk in map(footer.row_group(group).column, range(footer.num_columns)):
                    first = chunk.dictionary_page_offset or chunk.data_page_offset
                    if min(end, first + chunk.total_compressed_size) - max(start, first) > 2000:
                        found.add((key, group, chunk.path_in_schema))
        return found

    def hold_until(self, count, matches=lambda request: True):
        """Answers none of the next ranged requests that match until `count` of them are waiting."""
        arrived, all_arrived = [], threading.Event()

        def hold(request):
            if "Range" in request.headers and matches(request):
                arrived.append(request)
                if len(arrived) >= count:
                    all_arrived.set()
                if not all_arrived.wait(TIMEOUT_SECONDS / 4):
                    arrived.clear()

        self.proxy.inject(hold, method="GET", times=None)
        return all_arrived


def size_of(request):
    start, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
    return last + 1 - start


def all_chunks(*columns):
    groups = [(f"t/{number}.parquet", group) for number in range(FILES) for group in range(GROUPS)]
    return {(*group, column) for group in groups for column in columns}


@pytest.fixture(scope="module")
def lake(object_server, tmp_path_factory):
    with FaultyProxy(object_server.port) as proxy:
        yield Lake(object_server.new_bucket(), proxy, tmp_path_factory.mktemp("lake"))


@pytest.fixture(scope="module")
def lake_server(lake):
    with lake.server() as started:
        yield started


@pytest.fixture
def client(lake, lake_server):
    with lake_server.connect() as connection:
        connection.execute("SELECT drop_cache()")
        lake.proxy.reset()
        yield connection


def total(lake, column):
    return str(lake.rows[column].to_numpy().sum())


# ---- What is fetched


def test_explain_counts_what_the_proxy_saw(lake, client):
    lake.proxy.inject("503", method="GET", path=r"3\.parquet", skip=1)
    scan = scan_facts(client, f"SELECT sum(k), sum(v) FROM {lake.files}")
    ranged = [request for request in lake.proxy.requests if "Range" in request.headers]
    assert scan["Requests"] == len(ranged) == FILES + FILES * GROUPS + 1
    assert scan["Bytes Fetched"] == sum(request.reply_bytes for request in ranged)
    assert scan["Network Wait"] > 0
    assert len(lake.proxy.requests) == len(ranged) + 1  # The listing.
    assert lake.chunks() == all_chunks("k", "v")


def test_cached_chunks_are_not_fetched_again(lake, client):
    assert client.value(f"SELECT sum(k) FROM {lake.files}") == total(lake, "k")
    lake.proxy.reset()
    sums = client.rows(f"SELECT sum(k), sum(v) FROM {lake.files}")
    assert list(sums[0]) == [total(lake, "k"), total(lake, "v")]
    assert lake.chunks() == all_chunks("v")
    assert scan_facts(client, f"SELECT sum(k), sum(v) FROM {lake.files}")["Requests"] == 0


def test_a_lookup_fetches_one_page_of_each_column(lake, client):
    row = 3 * FILE_ROWS + 12345
    for _ in range(2):
        lake.proxy.reset()
        found = client.rows(f"SELECT k, v FROM {lake.files} WHERE id = {row}")
        assert list(found[0]) == [str(lake.rows[name][row]) for name in ("k", "v")]
        assert lake.chunks() == {("t/3.parquet", 0, name) for name in ("id", "k", "v")}
    assert lake.fetched_bytes() < 3 * PAGE_ROWS * 8 * 1.3
    scan = scan_facts(client, f"SELECT k, v FROM {lake.files} WHERE id = {row}")
    assert scan["Bytes Scanned"] == pytest.approx(3 * PAGE_ROWS * 8, rel=0.02)


def test_columns_are_fetched_only_where_a_row_passes(lake, client):
    row = 4 * FILE_ROWS + GROUP_ROWS + 7
    sql = f"SELECT id, v FROM {lake.files} WHERE k % 2000000000 = {lake.rows['k'][row]}"
    assert list(client.rows(sql)[0]) == [str(row), str(row % 1000)]
    assert lake.chunks() == all_chunks("k") | {("t/4.parquet", 1, "id"), ("t/4.parquet", 1, "v")}


def test_a_condition_that_statistics_prove_fetches_nothing(lake, client):
    assert client.value(f"SELECT sum(v) FROM {lake.files} WHERE id >= 0") == total(lake, "v")
    assert lake.chunks() == all_chunks("v")
    assert len(lake.reads()) == FILES + FILES * GROUPS


def test_only_blocks_of_bloom_filters_are_fetched(lake, client):
    url = f"'{lake.bucket.url}/bloom.parquet'"
    client.execute(
        f"COPY (SELECT value * 7919 % 80000 * 2 AS k FROM range(80000)) TO {url} "
        "(ROW_GROUP_SIZE 20000, BLOOM_FILTER_COLUMNS (k), BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.0001)"
    )
    client.execute(f"FROM {url} LIMIT 0")
    lake.proxy.reset()
    scan = scan_facts(client, f"FROM {url} WHERE k = 80001")
    assert scan["Row Groups Skipped By Bloom Filters"] == 4
    assert lake.fetched_bytes() < 4 * 8192
    assert client.value(f"SELECT count(*) FROM {url} WHERE k IN (80001, 80002)") == "1"


def test_a_limit_fetches_only_the_first_row_group(lake, client):
    assert client.rows(f"SELECT id, v FROM {lake.files} LIMIT 1 OFFSET 5")[0][0] == "5"
    assert lake.chunks() == {("t/0.parquet", 0, "id"), ("t/0.parquet", 0, "v")}


def test_top_rows_fetch_the_other_columns_by_page(lake, client):
    sql = f"SELECT id, v FROM {lake.files} ORDER BY k DESC LIMIT 3"
    document = profile(client, sql)
    counted = [node for node in nodes(document["Plan"]) if "Requests" in node]
    assert sum(node["Requests"] for node in counted) == len(lake.reads())
    assert counted[0]["Bytes Fetched"] < 3 * 2 * 2 * PAGE_ROWS * 8
    best = np.argsort(lake.rows["k"].to_numpy())[::-1][:3]
    assert [list(row) for row in client.rows(sql)] == [[str(i), str(i % 1000)] for i in best]


def test_small_row_groups_share_requests(lake, client):
    url = lake.put_parquet("small.parquet", events(0, 20000), row_group_size=100)
    assert client.value(f"SELECT sum(id + k - k + v - v + length(kind)) FROM {url}") == "200010000"
    assert len(lake.reads()) == 1 + 2 + 4  # For the size, a long footer, and 200 row groups.


# ---- When it is fetched


@pytest.mark.parametrize(
    ("query", "count", "is_counted"),
    [
        ("SELECT count(*) FROM {}", FILES, lambda size: size == TAIL_BYTES),
        ("SELECT sum(k) FROM {}", FILES * GROUPS, lambda size: size > 100_000),
        ("SELECT sum(id) FROM {} WHERE v = 7", FILES * GROUPS, lambda size: size < 5000),
        ("SELECT sum(id) FROM {} JOIN range(9) ON k = value", 4, lambda size: size > TAIL_BYTES),
        ("FROM {} ORDER BY k LIMIT 99", FILES * GROUPS, lambda size: size < 2000),
    ],
    ids=["footers", "chunks", "page indexes", "samples", "late fetches"],
)
@pytest.mark.threaded
def test_requests_are_in_flight_together(lake, client, query, count, is_counted):
    together = lake.hold_until(count, lambda request: is_counted(size_of(request)))
    client.execute(query.format(lake.files))
    assert together.is_set()


@pytest.mark.threaded
def test_a_scan_that_waits_leaves_the_worker_free_and_can_be_cancelled(lake):
    with lake.server(workers=1) as server, ThreadPoolExecutor(1) as thread:
        waiting, other = server.connect(), server.connect()
        waiting.execute(f"SELECT count(*) FROM {lake.files}")
        process = waiting.value("SELECT pg_backend_pid()")
        lake.proxy.reset()
        lake.proxy.inject("hang", method="GET", path=r"\d\.parquet", times=None)
        outcome = thread.submit(waiting.error, f"SELECT sum(k) FROM {lake.files}")
        wait_until(lambda: len(lake.reads()) == FILES * GROUPS)
        assert other.value("SELECT count(*) FROM range(3000000) WHERE value % 3 = 0") == "1000000"
        assert not outcome.done()
        other.execute(f"SELECT pg_cancel_backend({process})")
        assert outcome.result().sqlstate == "57014"
        lake.proxy.reset()
        assert waiting.value(f"SELECT sum(k) FROM {lake.files}") == total(lake, "k")


@pytest.mark.threaded
def test_a_row_group_larger_than_the_budget_is_fetched_once(lake):
    rows = events(0, 800_000)
    url = lake.put_parquet("large.parquet", rows, data_page_size=100_000)
    size = lake.footers["large.parquet"].row_group(0).total_byte_size
    with lake.server(memory="16m") as server:
        client = server.connect()
        lake.proxy.reset()
        expected = [str(rows[name].to_numpy().sum()) for name in ("id", "k", "v")]
        assert list(client.rows(f"SELECT sum(id), sum(k), sum(v) FROM {url}")[0]) == expected
        assert 16 << 20 < lake.fetched_bytes() < size * 1.01
        client.execute("SELECT drop_cache()")
        lake.proxy.reset()
        assert client.value(f"SELECT id + v FROM {url} LIMIT 1 OFFSET 3") == "6"
        assert lake.fetched_bytes() < size / 10


# ---- Files that are read through


def _csv(table, sink):
    pyarrow.csv.write_csv(table, sink)


def _gzip_csv(table, sink):
    plain = io.BytesIO()
    pyarrow.csv.write_csv(table, plain)
    sink.write(pa.Codec("gzip", 1).compress(plain.getvalue()))


def _json(table, sink):
    sink.write("\n".join(map(json.dumps, table.to_pylist())).encode())


@pytest.mark.parametrize(
    ("suffix", "write", "rows"),
    [
        ("csv", _csv, 60_000),
        ("csv.gz", _gzip_csv, 10_000),
        ("json", _json, 2000),
        ("arrow", pyarrow.feather.write_feather, 10_000),
    ],
)
@pytest.mark.threaded
def test_text_and_arrow_files_are_downloaded_once(lake, client, suffix, write, rows):
    stored = 0
    for number in range(4):
        write(lake.rows.slice(number * rows, rows), sink := io.BytesIO())
        lake.bucket.put(f"through/{number}.{suffix}", sink.getvalue())
        stored += len(sink.getvalue())
    sql = f"SELECT sum(id) FROM '{lake.bucket.url}/through/*.{suffix}'"
    together = lake.hold_until(4)
    assert scan_facts(client, sql)["Bytes Fetched"] == stored
    assert together.is_set()
    assert client.value(sql) == str(sum(range(4 * rows)))
    assert lake.fetched_bytes() == stored
    client.set(column_cache="off")
    assert client.value(sql) == str(sum(range(4 * rows)))


# ---- The cap


def test_the_bandwidth_holds_requests_back(lake):
    with lake.server(network_bandwidth="8kbit") as server:
        client = server.connect()
        client.set(statement_timeout=100)
        lake.proxy.reset()
        assert client.error(f"SELECT sum(k) FROM {lake.files}").sqlstate == "57014"
        assert lake.reads() == []
    with lake.server(network_bandwidth="12.5gbit") as server:
        assert server.connect().value(f"SELECT sum(k) FROM {lake.files}") == total(lake, "k")
