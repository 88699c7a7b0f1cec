"""The cache of remote data on a local disk."""

import io
import os
import random
import resource
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.profiles import scan_facts
from support.server import config_text

FILES, ROWS = 6, 8000
LEDGER = "tarn-cache.ledger"


def put_numbers(bucket, number, first):
    sink = io.BytesIO()
    values = np.arange(first, first + ROWS)
    table = pa.table({"a": values, "b": -values})
    pq.write_table(table, sink, use_dictionary=False, compression="none")
    bucket.put(f"{number}.parquet", sink.getvalue())


class Setup:
    def __init__(self, bucket, proxy, start_server, folder):
        self.bucket, self.proxy, self.start_server = bucket, proxy, start_server
        self.datastore, self.folder = folder, folder / "deep" / "cache"
        for number in range(FILES):
            put_numbers(bucket, number, number * ROWS)

    def start(self, keys=""):
        config = self.bucket.through(self.proxy).server_config(self.datastore, workers=2)
        return self.start_server(config=config + f"disk_cache: {{dir: {self.folder}, {keys}}}\n")

    def sql(self, name="*"):
        return f"SELECT sum(a), sum(b) FROM '{self.bucket.url}/{name}.parquet'"

    def scan(self, client, numbers=range(FILES)):
        """Reads the files without the column cache, and counts the requests for their bytes."""
        client.execute("SELECT drop_cache()")
        self.proxy.reset()
        expected = sum(sum(range(number * ROWS, (number + 1) * ROWS)) for number in numbers)
        rows = client.rows(self.sql(f"[{''.join(map(str, numbers))}]"))
        assert list(rows[0]) == [str(expected), str(-expected)]
        return sum("Range" in request.headers for request in self.proxy.requests)

    def entries(self):
        return [path for path in self.folder.glob("tarn-*") if path.name != LEDGER]

    def held_bytes(self):
        return sum(path.stat().st_size for path in self.entries())


@pytest.fixture
def cache(bucket, proxy, start_server, tmp_path):
    return Setup(bucket, proxy, start_server, tmp_path)


def test_it_outlasts_a_crash_and_is_private(cache):
    server = cache.start()
    assert cache.scan(server.connect()) == 2 * FILES
    server.kill()
    client = cache.start().connect()
    scan = scan_facts(client, cache.sql())
    assert (scan["Requests"], scan["Bytes Fetched"]) == (0, 0)
    assert scan["Bytes From Disk Cache"] > FILES * ROWS * 16
    assert cache.scan(client) == 0
    assert stat.S_IMODE(cache.folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.folder.iterdir()} == {0o600}


def test_a_replaced_object_is_fetched_anew(cache):
    client = cache.start().connect()
    cache.scan(client)
    put_numbers(cache.bucket, 0, 5)
    assert client.rows(cache.sql("0"))[0][0] == str(sum(range(5, ROWS + 5)))


def test_damaged_entries_are_replaced(cache):
    client = cache.start().connect()
    cache.scan(client)
    flipped, cut, emptied, scrambled, swapped, sound = cache.entries()
    data = bytearray(flipped.read_bytes())
    data[len(data) // 2] ^= 1
    flipped.write_bytes(data)
    cut.write_bytes(cut.read_bytes()[:40000])
    emptied.write_bytes(b"")
    scrambled.write_bytes(random.Random(1).randbytes(len(data)))
    swapped.write_bytes(sound.read_bytes())
    (cache.folder / LEDGER).write_bytes(b"\xff" * 24)
    assert cache.scan(client) > 0
    cache.scan(client)
    assert cache.scan(client) == 0


def test_the_oldest_entries_go_and_other_files_stay(cache):
    cache.folder.mkdir(parents=True)
    others = [cache.folder / name for name in ("notes.txt", "tarn." + "0" * 96)]
    lookalike = cache.folder / ("tarn-" + "0" * 96)
    for path in [*others, lookalike]:
        path.write_bytes(b"x" * 1000)
    server = cache.start("max_objects: 2")
    client = server.connect()
    assert [cache.scan(client, [number]) > 0 for number in (0, 1)] == [True, True]
    for number, path in enumerate(sorted(cache.entries(), key=lambda path: path.stat().st_mtime)):
        os.utime(path, (number, number))
    fetched = [cache.scan(client, [number]) > 0 for number in (2, 2, 1, 0)]
    assert fetched == [True, False, False, True]
    assert len(cache.entries()) == 2 + 1
    server.stop()
    cache.start("size: 1k")
    assert cache.entries() == [lookalike]
    assert [path.read_bytes() for path in others] == [b"x" * 1000] * 2


@pytest.mark.threaded
def test_two_servers_share_one_limit(cache):
    clients = [cache.start("size: 400k").connect() for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda client: [cache.scan(client) for _ in range(3)], clients))
    assert 0 < cache.held_bytes() <= 400 << 10
    cache.scan(clients[0], [0])
    assert cache.scan(clients[1], [0]) == 0


def test_a_write_that_fails_only_leaves_the_bytes_out(cache):
    server = cache.start()
    _, most = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (50000, most))
    client = server.connect()
    cache.scan(client)
    assert cache.scan(client) > 0
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
    cache.scan(client)
    assert cache.scan(client) == 0


def test_a_folder_that_cannot_be_made_stops_the_server(cache):
    cache.folder.parent.mkdir()
    cache.folder.touch()
    with pytest.raises(AssertionError, match="could not open the disk cache"):
        cache.start()


def test_checking_a_configuration_leaves_the_folder_alone(tmp_path):
    (tmp_path / "c.yaml").write_text(config_text(tmp_path) + "disk_cache: {dir: cache}\n")
    assert run_cli("server", "--config", "c.yaml", "--check", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "cache").exists()
